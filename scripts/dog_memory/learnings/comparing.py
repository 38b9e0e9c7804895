"""Tells which entries say nearly the same, and which say different things about one subject.

Four kinds of clash can be seen in the words alone: one denies what the other affirms, they give
different numbers, they use opposites, or they choose different things for one purpose.
"""

from __future__ import annotations

import functools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product

from dog_memory.search.index import Selection
from dog_memory.search.query import Query
from dog_memory.search.rank import Hit, rank
from dog_memory.search.words import terms, words
from dog_memory.store.entry import Entry, Found
from dog_memory.store.memory import LEARNINGS, Memory

_MOST_RELATED, _MOST_SENTENCES = 3, 4
_COMPARED_CHARACTERS, _OPENING, _FIRST_SENTENCE = 800, 200, 100
_RAREST_FILED_SINGLY, _RAREST_FILED_IN_TWOS, _MOST_MET = 6, 4, 6
# Shares of the terms of two texts, where a rare term weighs more.
_SAME_SUBJECT, _WORDED_ALIKE, _SAME_WORDS, _WITHIN_THE_OTHER = 0.3, 0.45, 0.6, 0.85
# Shares of the terms of two sentences.
_WORTH_READING, _RELATED, _ALIKE = 0.4, 0.55, 0.6

_BETWEEN_WORDS = str.maketrans(dict.fromkeys("!\"$%&'()*,-/:;<=>?@[\\]^`{|}~", " "))
# A pattern with these in a set takes as long to compile as the rest of a comparison.
_AS_ASCII = str.maketrans({**dict.fromkeys("。！？；", ". "), "，": ", ", "：": ", ", "’": "'"})
_SENTENCE_END = r"[.!?;](?:\s|$)|\n(?=\s?[-*\n])"
_CLAUSE_END = r"[,:] |[()]| (?:but|because|so|or else|since|and) "
_CONDITION = r"\b(?:if|unless|when)\b"
_DENIAL = (
    r"\b(?:not|never|no longer|no|cannot|avoid|instead of|rather than)\b|n't\b"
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
    title, opening = terms(entry["title"][:_OPENING]), terms(entry["body"][:_OPENING])

    def likeness(their_title: list[str], their_body: list[str]) -> float:
        theirs = their_title + their_body[: len(opening)]
        return max(_shared(title, their_title), _shared(title + opening, theirs))

    def choose(selections: list[Selection]) -> list[Hit]:
        """Goes by the terms that the index holds, since reading each text would slow a save."""
        text = f"{entry['title'][:_OPENING]} {entry['body'][:_OPENING]}"
        query = Query(text, [each.index for each in selections], is_literal=True)
        hits = rank(selections, query, 2 * _MOST_RELATED, pool=_MOST_RELATED, phrases=False)
        return [hit for hit in hits if likeness(hit.title, hit.body) >= _WORTH_READING]

    def is_related(other: Entry) -> bool:
        if likeness(terms(other["title"][:_OPENING]), terms(other["body"][:_OPENING])) > _RELATED:
            return True
        return bool(clash(Stance(other, _FIRST_SENTENCE), Stance(entry, _FIRST_SENTENCE)))

    found = (each for each in memory.relevant(choose, LEARNINGS) if each.id != entry["id"])
    return [each for each in found if is_related(each.entry)][:_MOST_RELATED]


def compare(entries: Sequence[Entry]) -> tuple[list[tuple[int, int, str]], list[list[int]]]:
    """By position, the latest first: pairs that clash and how, and groups of near duplicates."""
    titles = Texts([content_of(each["title"][:_OPENING]) for each in entries])
    wholes = Texts(
        [content_of(f"{e['title']} {e['body']}"[:_COMPARED_CHARACTERS]) for e in entries]
    )
    stance = functools.cache(lambda position: Stance(entries[position]))
    clashes: dict[int, tuple[int, int, str]] = {}
    groups: dict[int, list[int]] = {}
    for earlier, later in sorted({*wholes.likely_pairs(), *titles.likely_pairs()}):
        of_titles, _ = titles.overlap(earlier, later)
        of_both, of_shorter = wholes.overlap(earlier, later)
        if max(of_titles, of_shorter) < _SAME_SUBJECT:
            continue
        is_contained = of_shorter >= _WITHIN_THE_OTHER or of_titles >= _SAME_WORDS
        if reason := clash(stance(earlier), stance(later), of_both >= _WORDED_ALIKE):
            clashes[later] = (earlier, later, reason)
        elif of_both >= (_SAME_SUBJECT if is_contained else _SAME_WORDS) and later not in groups:
            groups[later] = groups.setdefault(earlier, [earlier])
            groups[later].append(later)
    distinct = (sorted(group) for position, group in groups.items() if position == group[0])
    return [clashes[at] for at in sorted(clashes)[::-1]], sorted(distinct, key=max, reverse=True)


class Texts:
    """Texts as sets of terms, in which a rare term weighs more than a common one."""

    def __init__(self, term_sets: Sequence[frozenset[str]]) -> None:
        self._sets = term_sets
        self._counts = Counter(term for each in term_sets for term in each)
        # Being in just one text says no more than being in a pair, which is what is looked for.
        counts, size = self._counts.items(), len(term_sets)
        self._weights = {term: math.log(2 + size / max(count, 2)) for term, count in counts}
        self._totals = [math.fsum(map(self._weights.__getitem__, each)) for each in term_sets]

    def likely_pairs(self) -> Iterator[tuple[int, int]]:
        """Positions, the earlier first.

        Entries on one subject share rare words. So each is filed under its rarest, and meets only
        the few that were filed there just before it: the work grows with the entries alone.
        """
        files: dict[tuple[str, ...], list[int]] = {}
        for position, text in enumerate(self._sets):
            ranked = sorted((self._counts[term], term) for term in text)
            rarest = tuple(term for count, term in ranked if count > 1)
            labels = [rarest] if len(rarest) > 2 else []
            labels += combinations(rarest[:_RAREST_FILED_IN_TWOS], 2)
            met: list[int] = []
            for label in [*labels, *combinations(rarest[:_RAREST_FILED_SINGLY], 1)]:
                met += files.setdefault(label, [])[: -_MOST_MET - 1 : -1]
                files[label].append(position)
            yield from ((other, position) for other, _ in Counter(met).most_common(_MOST_MET))

    def overlap(self, first: int, second: int) -> tuple[float, float]:
        """The weight that two texts share, as a part of both together and of the lighter one."""
        shared = math.fsum(map(self._weights.__getitem__, self._sets[first] & self._sets[second]))
        totals = self._totals[first], self._totals[second]
        return (shared / (sum(totals) - shared), shared / min(totals)) if shared else (0, 0)


class Statement:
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

    def __init__(self, entry: Entry, characters: int = 2 * _OPENING) -> None:
        prose = " ".join(entry.get("body", "")[:_COMPARED_CHARACTERS].split("```")[::2])
        self.text = f"{entry['title'][:_OPENING]}\n\n{prose[:characters]}".translate(_AS_ASCII)
        sentences = (" ".join(each.lower().split()) for each in re.split(_SENTENCE_END, self.text))
        distinct = list(dict.fromkeys(filter(None, sentences)))
        self.statements = [Statement(sentence) for sentence in distinct[:_MOST_SENTENCES]]
        self.affirmed = {term for each in self.statements for term in each.affirmed}
        self.denied = {term for each in self.statements for term in each.denied}
        self.numbers = {number for each in self.statements for number in each.numbers}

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
    for old, new in product(first.statements, second.statements):
        if how := old.subject & new.subject and (
            _denial(old, new, first, second)
            or _denial(new, old, second, first)
            or _other_number(old, new, first, second)
            or _other_word(old, new, first, second, are_worded_alike)
        ):
            return str(how)
    return ""


def _denial(against: Statement, other: Statement, denier: Stance, affirmer: Stance) -> str:
    disputed = (against.denied - against.affirmed) & (other.affirmed - affirmer.denied)
    if not disputed or other.affirmed <= denier.affirmed:
        return ""
    is_whole = len(disputed) >= _ALIKE * len(against.denied)
    is_their_choice = not disputed.isdisjoint(other.chosen)
    if is_whole and (is_their_choice or _shared(against.subject, other.subject) > _ALIKE):
        return f'one is for and one against "{denier.spelled(disputed)}"'
    return ""


def _other_number(old: Statement, new: Statement, first: Stance, second: Stance) -> str:
    was, now = old.numbers - second.numbers, new.numbers - first.numbers
    # Several numbers that differ tell of different things, as in a list of ports by service.
    is_one_change = len(first.numbers ^ second.numbers) <= 3 and len(was) == len(now) == 1
    if is_one_change and _shared(old.subject, new.subject) > _ALIKE:
        return f"{min(was)} or {min(now)}"
    return ""


def _other_word(
    old: Statement, new: Statement, first: Stance, second: Stance, any_value: bool
) -> str:
    was, now = old.affirmed - second.affirmed, new.affirmed - first.affirmed
    if not (was and now):
        return ""
    opposed = frozenset(term for term in was if _OPPOSITES.get(term) in now)
    rivals = [
        (opposed, frozenset(_OPPOSITES[term] for term in opposed)),
        (was & old.chosen, now & new.chosen),
    ]
    if any_value:
        rivals.append((was & old.values, now & new.values))
    for one, other in rivals:
        if len(one) == len(other) == 1 and _shared(old.subject - one, new.subject - other) > _ALIKE:
            return f"{first.spelled(one)} or {second.spelled(other)}"
    return ""


def _shared(first: Iterable[str], second: Iterable[str]) -> float:
    """The part of their telling terms that two texts have in common."""
    one, other = set(first) - _PHRASING, set(second) - _PHRASING
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _following(marker: str, clauses: list[str]) -> frozenset[str]:
    rests = (rest for clause in clauses for rest in re.split(marker, clause)[1:])
    return frozenset(term for rest in rests for term in terms(rest)[:1]) - _PHRASING
