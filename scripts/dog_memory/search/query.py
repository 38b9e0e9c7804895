"""What a query asks for: its concepts, each with the terms that can stand for it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from dog_memory.search.index import FIELDS, Index
from dog_memory.search.lexicon import FILLER, TELLING, kind_of, same_as, similar_to
from dog_memory.search.words import base_forms, fold, is_unspaced, stem, words

MAX_CHARACTERS = 6000
MAX_CONCEPTS = 48
# How many matches FTS5 is asked to rank. More take longer and change almost no result.
MATCH_BUDGET = 5000

# How much another word counts, beside 1 for the word itself.
ABBREVIATION = 0.8
SYNONYM = 0.5
JOINED = 0.8
CORRECTION = 0.8
SINGLE_CHARACTER = 0.3
FILLER_WORTH = 0.75
STRESS = 3  # How many times a stressed word counts.
# A CJK word is counted several times over, in pairs and singly.
UNSPACED_WORTH = 0.6
# Under 1, so that one rare word that is beside the point does not outweigh several apt ones.
RARITY_POWER = 0.8

# A word or two is a request for those very words.
_LEAST_WORDS_TO_REPHRASE = 3
_MAX_CORRECTED_WORDS = 4
_MOST_KEYWORDS = 6


class Concept:
    """One word of the query."""

    def __init__(self, word: str, term: str) -> None:
        self.word = word
        self.term = term
        self.kind = kind_of(word)
        self.weights = {term: 1.0}
        # A character of a longer CJK word adds to a score, but does not make a match.
        self.selects = True
        self.is_corrected = False
        self.stress = 1
        self.holders = 0
        self.rarity = 0.0

    def accept(self, term: str, weight: float) -> None:
        self.weights[term] = max(weight, self.weights.get(term, 0.0))


class Query:
    """A text, weighed against the indexes that will be searched as if they were one.

    `corrects` allows for typos. `is_literal` looks only for the text's rarest words, as they are.
    The words of `stressed`, such as a long text's heading, count several times.
    """

    def __init__(
        self,
        text: str,
        indexes: Sequence[Index],
        *,
        corrects: bool = True,
        is_literal: bool = False,
        stressed: str = "",
    ) -> None:
        self.match_budget = MATCH_BUDGET // 4 if is_literal else MATCH_BUDGET
        if len(text) > MAX_CHARACTERS:  # People put the question before or after what they paste.
            text = f"{text[: MAX_CHARACTERS // 2]} {text[-MAX_CHARACTERS // 2 :]}"
        self.folded = fold(text)
        is_quoted = len(self.folded) > 2 and self.folded[0] + self.folded[-1] in ('""', "''")
        self.is_quoted = is_quoted and self.folded.count(self.folded[0]) == 2
        if self.is_quoted:
            self.folded = self.folded[1:-1]
        self._indexes = indexes
        states = [index.state() for index in indexes]
        self.documents: int = sum(state.get("documents", 0) for state in states)
        self.average_lengths = [
            max(1.0, sum(state.get(field, 0) for state in states) / max(self.documents, 1))
            for field in FIELDS
        ]
        self.highest_rarity = self.rarity_of(1)
        # How many documents hold each term that any of them holds.
        self.frequency: dict[str, int] = {}

        spelled = words(text)
        concepts = _concepts(spelled, self.folded)
        if not is_literal:
            _add_other_words(concepts, spelled)
        self._look_up(term for concept in concepts for term in concept.weights)
        if corrects and not is_literal:
            for concept in self._misspelled(concepts)[:_MAX_CORRECTED_WORDS]:
                self._correct(concept)
        stressed_terms = {term for _, term in words(stressed)}
        for concept in concepts:
            concept.stress = STRESS if concept.term in stressed_terms else 1
            self._weigh(concept)
        self.all_concepts = concepts
        known = [concept for concept in concepts if concept.weights]
        known.sort(key=lambda concept: (not concept.selects, -concept.rarity))
        self.concepts = known[:MAX_CONCEPTS]
        self.sequence = [term for _, term in spelled]
        kept = {concept.term for concept in self.concepts}
        pairs = dict.fromkeys(zip(self.sequence, self.sequence[1:]))
        self.pairs = [pair for pair in pairs if kept.issuperset(pair)]

    def terms(self) -> set[str]:
        """Every term by which a document matches."""
        return {term for concept in self.concepts if concept.selects for term in concept.weights}

    def is_all_corrections(self) -> bool:
        return all(concept.is_corrected for concept in self.concepts)

    def _look_up(self, terms: Iterable[str]) -> None:
        wanted = sorted(set(terms) - self.frequency.keys())
        for index in self._indexes:
            for term, count in index.frequencies(wanted):
                self.frequency[term] = self.frequency.get(term, 0) + count

    def _misspelled(self, concepts: list[Concept]) -> list[Concept]:
        """Unknown words. A sentence has other words to go by, and its short ones are often real."""
        shortest = 4 if len(concepts) <= _MOST_KEYWORDS else 7
        return [
            each
            for each in concepts
            if each.kind == TELLING and self.frequency.keys().isdisjoint(each.weights)
            if shortest <= len(each.word) <= 24 and each.word.isascii() and each.word.isalpha()
            if each.word in self.folded
        ]

    def _correct(self, concept: Concept) -> None:
        """Let known words one slip of the finger away count for an unknown one."""
        word = concept.word
        near = _slips(concept.term) | {stem(each) for each in _likely_slips(word)}
        self._look_up(near)
        found = [term for term in near & self.frequency.keys() if term[0] in word[:2]]
        for term in sorted(found, key=lambda term: (-self.frequency[term], term))[:3]:
            concept.accept(term, CORRECTION)
            concept.is_corrected = True

    def _weigh(self, concept: Concept) -> None:
        concept.weights = {
            term: weight for term, weight in concept.weights.items() if term in self.frequency
        }
        holders = max((self.frequency[term] for term in concept.weights), default=0)
        holders = self.frequency.get(concept.term, holders)
        concept.holders = holders
        concept.rarity = self.rarity_of(holders) * (FILLER_WORTH if concept.kind == FILLER else 1)
        concept.rarity *= concept.stress * (UNSPACED_WORTH if is_unspaced(concept.term[0]) else 1)

    def rarity_of(self, holders: int) -> float:
        odds = (max(self.documents - holders, 0) + 0.5) / (holders + 0.5)
        return math.pow(math.log1p(odds), RARITY_POWER)


def _concepts(spelled: list[tuple[str, str]], folded: str) -> list[Concept]:
    concepts: dict[str, Concept] = {}
    for word, term in spelled:
        if term not in concepts:
            concept = concepts[term] = Concept(word, term)
            if len(term) == 1 and is_unspaced(term) and not _stands_alone(term, folded):
                concept.selects = False
                concept.weights[term] = SINGLE_CHARACTER
    return list(concepts.values())


def _add_other_words(concepts: list[Concept], spelled: list[tuple[str, str]]) -> None:
    for concept in concepts:
        forms = base_forms(concept.word)
        for other in same_as(forms):
            concept.accept(stem(other), ABBREVIATION)
        for other in similar_to(forms) if len(spelled) >= _LEAST_WORDS_TO_REPHRASE else ():
            concept.accept(stem(other), SYNONYM)
    by_term = {concept.term: concept for concept in concepts}
    for (first, first_term), (second, second_term) in dict.fromkeys(zip(spelled, spelled[1:])):
        if (first + second).isascii():
            joined = stem(first + second)
            by_term[first_term].accept(joined, JOINED)
            by_term[second_term].accept(joined, JOINED)


def _stands_alone(character: str, text: str) -> bool:
    before, _, after = text.partition(character)
    return not (is_unspaced(before[-1:]) or is_unspaced(after[:1]))


def _likely_slips(word: str) -> set[str]:
    """`word` with a letter dropped or two swapped, or with its ending mended."""
    cuts = [(word[:at], word[at:]) for at in range(len(word))]
    dropped = {left + right[1:] for left, right in cuts}
    swapped = {left + right[1] + right[0] + right[2:] for left, right in cuts[:-1]}
    return dropped | swapped | _with_another_letter(cuts[-5:], "aeioustnlr")


def _slips(term: str) -> set[str]:
    cuts = [(term[:at], term[at:]) for at in range(1, len(term) + 1)]
    return _with_another_letter(cuts, "abcdefghijklmnopqrstuvwxyz")


def _with_another_letter(cuts: list[tuple[str, str]], letters: str) -> set[str]:
    return {
        left + letter + right[skipped:]
        for left, right in cuts
        for letter in letters
        for skipped in (0, 1)
    }
