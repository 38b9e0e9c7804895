"""Tells which entries say nearly the same, and which say different things about one subject.

Four kinds of clash can be seen in the words alone: one denies what the other affirms, they give
different numbers, they use opposites, or they choose different things for one purpose.
"""

from __future__ import annotations

import functools
import math
import re
from collections import Counter
from itertools import combinations

from dog_memory.search.query import Query
from dog_memory.search.rank import rank
from dog_memory.search.words import terms, words
from dog_memory.store.memory import LEARNINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from dog_memory.search.candidates import Selection
    from dog_memory.search.rank import Hit
    from dog_memory.store.entry import Entry, Found
    from dog_memory.store.memory import Memory

_MOST_RELATED, _MOST_SENTENCES = 3, 4
_COMPARED_CHARACTERS, _OPENING, _SHORT_OPENING = 800, 400, 200
_RAREST_FILED_SINGLY, _RAREST_FILED_IN_TWOS, _MET_IN_A_FILE, _COMPARED = 6, 4, 6, 6
# Shares of weighted words: of both texts together, and of the shorter text.
_SAME_WORDS, _WITHIN_THE_OTHER = 0.6, 0.85
_SAME_WORDS_UNDER_ONE_TITLE = _SAME_SUBJECT = 0.3
_WORDED_ALIKE = 0.45
_LEAST_SHARED_SUBJECT, _WORTH_READING = 0.6, 0.4

_BETWEEN_WORDS = str.maketrans(dict.fromkeys("!\"$%&'()*,-/:;<=>?@[\\]^`{|}~", " "))
_SENTENCE_END = r"[.!?;](?:\s|$)|[。！？；]|\n(?=\s?[-*\n])"
_CLAUSE_END = r"[,:] |[，：()]| (?:but|because|so|or else|since|and) "
_CONDITION = r"\b(?:if|unless|when)\b"
_DENIAL = (
    r"\b(?:not|never|no longer|no|cannot|avoid|instead of|rather than)\b|n['’]t\b"
    r"|不要|不能|不再|禁止|而不是|不"
)
_CHOICE = r"(?:^|\b(?:always|we|please|only) )(?:use|prefer) |\buses |使用|用"
_VALUE = r"\b(?:with|via|is|are|on|to|in|from) "
_NUMBER = r"(?a)(?<![\w.#/-])v?(\d+(?:\.\d+)*)"
_OPPOSITES = {
    one: other
    for pair in """enable/disable true/false before/after allow/forbid include/exclude
    required/optional safe/unsafe public/private sync/async tabs/spaces ascending/descending
    serial/parallel manually/automatically uppercase/lowercase""".split()
    for one, other in (terms(pair), terms(pair)[::-1])
}
# How rules are phrased, whatever their subject.
_PHRASING = frozenset(terms("always never not no use using prefer make sure need now only instead"))


def related_to(memory: Memory, entry: Entry) -> list[Found]:
    """The learnings that a new one may repeat or contradict."""
    title, opening = entry["title"][:_SHORT_OPENING], entry["body"][:_SHORT_OPENING]
    mine = terms(title), terms(opening)

    def choose(selections: list[Selection]) -> list[Hit]:
        """Goes by the terms that the index holds, since reading each text would slow a save."""
        query = Query(f"{title} {opening}", [each.index for each in selections], is_literal=True)
        hits = rank(selections, query, 2 * _MOST_RELATED, pool=_MOST_RELATED, phrases=False)
        return [
            hit
            for hit in hits
            if likeness(hit.fields[0].split(), hit.fields[3].split()) >= _WORTH_READING
        ]

    def likeness(their_title: list[str], their_body: list[str]) -> float:
        theirs = their_title, their_body[: len(mine[1])]
        return max(_shared(mine[0], theirs[0]), _shared(mine[0] + mine[1], theirs[0] + theirs[1]))

    def is_related(other: Entry) -> bool:
        theirs = other["title"][:_SHORT_OPENING], other["body"][:_SHORT_OPENING]
        is_alike = likeness(*map(terms, theirs)) > 0.5
        return is_alike or bool(clash(Stance(*theirs), Stance(title, opening)))

    found = (each for each in memory.relevant(choose, LEARNINGS) if each.id != entry["id"])
    return [each for each in found if is_related(each.entry)][:_MOST_RELATED]


def compare(entries: Sequence[Entry]) -> tuple[list[tuple[int, int, str]], list[list[int]]]:
    """By position, the latest first: pairs that clash and how, and groups of near duplicates."""
    titles = [entry["title"][:_OPENING] for entry in entries]
    bodies = [entry["body"][:_COMPARED_CHARACTERS] for entry in entries]
    prose = [" ".join(body.split("```")[::2])[:_OPENING] for body in bodies]
    wholes = Texts(list(map(content_of, titles, bodies)))
    openings = Texts(list(map(content_of, titles, prose)))
    subjects = Texts(list(map(content_of, titles)))
    stance = functools.cache(lambda position: Stance(titles[position], prose[position]))
    clashes: dict[int, tuple[int, int, str]] = {}
    alike = []
    for pair in dict.fromkeys([*openings.likely_pairs(), *subjects.likely_pairs()]):
        of_titles, (of_openings, of_shorter) = subjects.overlap(*pair)[0], openings.overlap(*pair)
        if max(of_titles, of_shorter) < _SAME_SUBJECT:
            continue
        if reason := clash(stance(pair[0]), stance(pair[1]), of_openings >= _WORDED_ALIKE):
            clashes.setdefault(pair[1], (*pair, reason))
        elif _is_near_duplicate(*wholes.overlap(*pair), of_titles):
            alike.append(pair)
    latest_first = [clashes[later] for later in sorted(clashes, reverse=True)]
    return latest_first, sorted(grouped(alike), key=max, reverse=True)


def _is_near_duplicate(of_both: float, of_shorter: float, of_titles: float) -> bool:
    is_plausible = of_both >= _SAME_WORDS_UNDER_ONE_TITLE
    return of_both >= _SAME_WORDS or (
        is_plausible and (of_shorter >= _WITHIN_THE_OTHER or of_titles >= _SAME_WORDS)
    )


class Texts:
    """Texts as sets of terms, in which a rare term weighs more than a common one.

    Entries on one subject share rare words. So each is filed under its rarest, and meets only the
    few that were filed there just before it: the work grows with the entries alone.
    """

    def __init__(self, term_sets: Sequence[frozenset[str]]) -> None:
        self._sets = term_sets
        self._counts = Counter(term for each in term_sets for term in each)
        # Being in just one text says no more than being in a pair, which is what is looked for.
        self._weights = {
            term: math.log(2 + len(term_sets) / max(count, 2))
            for term, count in self._counts.items()
        }
        self._totals = [self._weigh(each) for each in term_sets]

    def likely_pairs(self) -> Iterator[tuple[int, int]]:
        """Positions, the earlier first."""
        files: dict[tuple[str, ...], list[int]] = {}
        for position, text in enumerate(self._sets):
            met: list[int] = []
            for label in self._labels(text):
                filed = files.setdefault(label, [])
                met += filed[: -_MET_IN_A_FILE - 1 : -1]
                filed.append(position)
            yield from ((other, position) for other, _ in Counter(met).most_common(_COMPARED))

    def overlap(self, first: int, second: int) -> tuple[float, float]:
        """The weight that two texts share, as a part of both together and of the lighter one."""
        shared = self._weigh(self._sets[first] & self._sets[second])
        if not shared:
            return 0.0, 0.0
        totals = self._totals[first], self._totals[second]
        return shared / (sum(totals) - shared), shared / min(totals)

    def _labels(self, terms: frozenset[str]) -> list[tuple[str, ...]]:
        ranked = sorted((self._counts[term], term) for term in terms)
        rarest = [term for count, term in ranked if count > 1]
        return [
            *([tuple(rarest)] if len(rarest) > 2 else []),
            *combinations(rarest[:_RAREST_FILED_IN_TWOS], 2),
            *combinations(rarest[:_RAREST_FILED_SINGLY], 1),
        ]

    def _weigh(self, terms: frozenset[str]) -> float:
        return math.fsum(map(self._weights.__getitem__, terms))


def grouped(pairs: Sequence[tuple[int, int]]) -> list[list[int]]:
    """The positions that `pairs` link, directly or through others."""
    groups: dict[int, list[int]] = {}
    for pair in pairs:
        smaller, larger = sorted((groups.setdefault(each, [each]) for each in pair), key=len)
        if smaller is not larger:
            larger += smaller
            groups.update(dict.fromkeys(smaller, larger))
    return [sorted(group) for position, group in groups.items() if position == group[0]]


class Claim:
    """The terms of one sentence, by the part that they play."""

    def __init__(self, sentence: str) -> None:
        wording = re.sub(_NUMBER, " ", sentence)
        affirmed, denied = [], []
        for clause in re.split(_CLAUSE_END, wording):
            # What follows "if" is supposed, not claimed.
            before, *after = re.split(_DENIAL, re.split(_CONDITION, clause)[0])
            affirmed.append(before.strip())
            denied += after
        self.affirmed, self.denied = content_of(*affirmed), content_of(*denied)
        self.subject = content_of(re.sub(_DENIAL, " ", wording))
        self.numbers = frozenset(re.findall(_NUMBER, sentence))
        self.chosen, self.values = _following(_CHOICE, affirmed), _following(_VALUE, affirmed)


class Stance:
    """What an entry claims in its title and its first sentences."""

    def __init__(self, title: str, prose: str = "") -> None:
        self.text = f"{title}\n\n{prose}"
        sentences = (" ".join(each.lower().split()) for each in re.split(_SENTENCE_END, self.text))
        distinct = list(dict.fromkeys(filter(None, sentences)))
        self.claims = [Claim(sentence) for sentence in distinct[:_MOST_SENTENCES]]
        self.affirmed = {term for claim in self.claims for term in claim.affirmed}
        self.denied = {term for claim in self.claims for term in claim.denied}
        self.numbers = {number for claim in self.claims for number in claim.numbers}

    def spelled(self, wanted: frozenset[str]) -> str:
        written = {term: word for word, term in words(self.text.lower()) if term in wanted}
        return " ".join(written.values()) or " ".join(sorted(wanted))


def content_of(*texts: str) -> frozenset[str]:
    """The terms that tell what the texts are about."""
    pieces = set(" ".join(texts).translate(_BETWEEN_WORDS).split())
    return frozenset().union(*map(_content_of_piece, pieces))


@functools.cache
def _content_of_piece(piece: str) -> frozenset[str]:
    """A review meets each word many times, and stemming it again would be most of its work."""
    return frozenset(terms(piece)) - _PHRASING


def clash(first: Stance, second: Stance, are_worded_alike: bool = True) -> str:
    """How the two disagree, in a few words; "" if they do not seem to.

    Between entries that are worded alike throughout, any value that differs counts.
    """
    for old in first.claims:
        for new in second.claims:
            if old.subject.isdisjoint(new.subject):
                continue
            found = (
                _denial(old, new, first, second)
                or _denial(new, old, second, first)
                or _other_number(old, new, first, second)
                or _other_word(old, new, first, second, are_worded_alike)
            )
            if found:
                return found
    return ""


def _denial(against: Claim, other: Claim, denier: Stance, affirmer: Stance) -> str:
    disputed = (against.denied - against.affirmed) & (other.affirmed - affirmer.denied)
    if not disputed or other.affirmed <= denier.affirmed:
        return ""
    is_whole = len(disputed) >= _LEAST_SHARED_SUBJECT * len(against.denied)
    is_their_choice = not disputed.isdisjoint(other.chosen)
    if is_whole and (is_their_choice or _are_alike(against.subject, other.subject)):
        return f'one is for and one against "{denier.spelled(disputed)}"'
    return ""


def _other_number(old: Claim, new: Claim, first: Stance, second: Stance) -> str:
    was, now = old.numbers - second.numbers, new.numbers - first.numbers
    # Several numbers that differ tell of different things, as in a list of ports by service.
    is_one_change = len(first.numbers ^ second.numbers) <= 3 and len(was) == len(now) == 1
    if is_one_change and _are_alike(old.subject, new.subject):
        return f"{min(was)} or {min(now)}"
    return ""


def _other_word(old: Claim, new: Claim, first: Stance, second: Stance, any_value: bool) -> str:
    was, now = old.affirmed - second.affirmed, new.affirmed - first.affirmed
    # Taking one rival out of each subject is all that can make them more alike.
    shared, sizes = len(old.subject & new.subject), len(old.subject) + len(new.subject)
    if not was or not now or 2 * shared <= _LEAST_SHARED_SUBJECT * (sizes - 2):
        return ""
    opposed = frozenset(term for term in was if _OPPOSITES.get(term) in now)
    rivals = [
        (opposed, frozenset(_OPPOSITES[term] for term in opposed)),
        (was & old.chosen, now & new.chosen),
    ]
    if any_value:
        rivals.append((was & old.values, now & new.values))
    for one, other in rivals:
        if len(one) == len(other) == 1 and _are_alike(old.subject - one, new.subject - other):
            return f"{first.spelled(one)} or {second.spelled(other)}"
    return ""


def _are_alike(first: frozenset[str], second: frozenset[str]) -> bool:
    return _shared(first, second) > _LEAST_SHARED_SUBJECT


def _shared(first: Iterable[str], second: Iterable[str]) -> float:
    """The part of their telling terms that two texts have in common."""
    one, other = set(first) - _PHRASING, set(second) - _PHRASING
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _following(marker: str, clauses: list[str]) -> frozenset[str]:
    rests = (rest for clause in clauses for rest in re.split(marker, clause)[1:])
    return frozenset(term for rest in rests for term in terms(rest)[:1]) - _PHRASING
