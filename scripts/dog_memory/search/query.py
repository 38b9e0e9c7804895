"""What a query asks for: its concepts, each with the terms that can stand for it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from dog_memory.search.index import FIELDS, Index, frequencies
from dog_memory.search.lexicon import FILLER, SAME, SIMILAR, TELLING, kind_of, others_in
from dog_memory.search.words import fold, is_unspaced, stem, terms, words

MAX_CHARACTERS = 6000
MAX_CONCEPTS = 48
# How many matches FTS5 is asked to rank. More take longer and change almost no result.
MATCH_BUDGET = 5000

# How much another word counts, beside 1 for the word itself.
RESPELLED = 0.8  # A short form, two words written as one, or a typo put right.
SYNONYM = 0.5
SINGLE_CHARACTER = 0.3
FILLER_WORTH = 0.75
STRESS = 3  # How many more mentions a word of a heading counts for.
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
        self.stress = 1.0
        self.holders = 0
        self.rarity = 0.0

    def accept(self, term: str, weight: float) -> None:
        self.weights[term] = max(weight, self.weights.get(term, 0.0))


class Query:
    """A text, weighed against the indexes that will be searched as if they were one.

    `corrects` is for a search that was asked for: it allows for typos, and takes more time in a
    large index. `is_literal` looks only for the text's rarest words, as they are.
    A long text gives its `heading`. Then words count for more if they recur, or stand in that.
    """

    def __init__(
        self,
        text: str,
        indexes: Sequence[Index],
        *,
        corrects: bool = True,
        is_literal: bool = False,
        heading: str = "",
    ) -> None:
        if len(text) > MAX_CHARACTERS:  # People put the question before or after what they paste.
            text = f"{text[: MAX_CHARACTERS // 2]} {text[-MAX_CHARACTERS // 2 :]}"
        self.folded = fold(text)
        is_quoted = len(self.folded) > 2 and self.folded[0] + self.folded[-1] in ('""', "''")
        self.is_quoted = is_quoted and self.folded.count(self.folded[0]) == 2
        if self.is_quoted:
            self.folded = self.folded[1:-1]
        states = [index.state() for index in indexes]
        self.sizes = {index: state.get("documents", 0) for index, state in zip(indexes, states)}
        self.documents: int = sum(self.sizes.values())
        self.average_lengths = [
            max(1.0, sum(state.get(field, 0) for state in states) / max(self.documents, 1))
            for field in FIELDS
        ]
        is_hurried = is_literal or (not corrects and self.documents > MATCH_BUDGET // 2)
        self.match_budget = MATCH_BUDGET // 4 if is_hurried else MATCH_BUDGET
        self.highest_rarity = self.rarity_of(1)

        spelled = words(text)
        self.sequence = [term for _, term in spelled]
        self.all_concepts = _concepts(spelled, self.folded, rephrases=not is_literal)
        wanted = {term for concept in self.all_concepts for term in concept.weights}
        self.frequency = frequencies(indexes, wanted)
        if corrects and not is_literal:
            for concept in self._misspelled()[:_MAX_CORRECTED_WORDS]:
                self._correct(concept)
        mentions = Counter(self.sequence + terms(heading) * STRESS if heading else ())
        for concept in self.all_concepts:
            concept.stress = math.sqrt(mentions[concept.term] or 1)
            self._weigh(concept)
        known = [concept for concept in self.all_concepts if concept.weights]
        self.concepts = sorted(known, key=lambda c: (not c.selects, -c.rarity))[:MAX_CONCEPTS]

        # For each term, the concepts that it can stand for and how well.
        self.senses: dict[str, list[tuple[Concept, float]]] = {}
        for concept in self.concepts:
            for term, weight in concept.weights.items():
                self.senses.setdefault(term, []).append((concept, weight))
        # Every term by which a document matches, from rare to common.
        selecting = {term for each in self.concepts if each.selects for term in each.weights}
        self.terms = sorted(selecting, key=lambda term: (self.frequency[term], term))
        # Neighbours. Pairs of CJK characters overlap, so they already tell what stands together.
        spaced = {each.term: each for each in self.concepts if not is_unspaced(each.term[0])}
        pairs = dict.fromkeys(zip(self.sequence, self.sequence[1:]))
        self.pairs = [(spaced[a], spaced[b]) for a, b in pairs if a in spaced and b in spaced]

    def is_all_corrections(self) -> bool:
        return all(concept.is_corrected for concept in self.concepts)

    def rarity_of(self, holders: int) -> float:
        odds = (max(self.documents - holders, 0) + 0.5) / (holders + 0.5)
        return math.pow(math.log1p(odds), RARITY_POWER)

    def _misspelled(self) -> list[Concept]:
        """Unknown words. A sentence has other words to go by, and its short ones are often real."""
        shortest = 4 if len(self.all_concepts) <= _MOST_KEYWORDS else 7
        return [
            each
            for each in self.all_concepts
            if each.kind == TELLING and self.frequency.keys().isdisjoint(each.weights)
            if shortest <= len(each.word) <= 24 and each.word.isascii() and each.word.isalpha()
            if each.word in self.folded
        ]

    def _correct(self, concept: Concept) -> None:
        """Let known words one slip of the finger away count for an unknown one."""
        near = (term for term in _slips(concept.word, concept.term) if term[0] in concept.word[:2])
        found = frequencies(self.sizes, near)
        for term in sorted(found, key=lambda term: (-found[term], term))[:3]:
            self.frequency[term] = found[term]
            concept.accept(term, RESPELLED)
            concept.is_corrected = True

    def _weigh(self, concept: Concept) -> None:
        known = concept.weights.keys() & self.frequency.keys()
        concept.weights = {term: concept.weights[term] for term in sorted(known)}
        most = max(map(self.frequency.__getitem__, known), default=0)
        concept.holders = self.frequency.get(concept.term, most)
        worth = FILLER_WORTH if concept.kind == FILLER else 1
        worth *= UNSPACED_WORTH if is_unspaced(concept.term[0]) else 1
        concept.rarity = self.rarity_of(concept.holders) * worth * concept.stress


def _concepts(spelled: list[tuple[str, str]], folded: str, rephrases: bool) -> list[Concept]:
    concepts: dict[str, Concept] = {}
    for word, term in spelled:
        if term in concepts:
            continue
        concept = concepts[term] = Concept(word, term)
        if len(term) == 1 and is_unspaced(term) and not _stands_alone(term, folded):
            concept.selects, concept.weights[term] = False, SINGLE_CHARACTER
        for other in others_in(SAME, word) if rephrases else ():
            concept.accept(stem(other), RESPELLED)
        if rephrases and len(spelled) >= _LEAST_WORDS_TO_REPHRASE:
            for other in others_in(SIMILAR, word):
                concept.accept(stem(other), SYNONYM)
    for (first, first_term), (second, second_term) in set(zip(spelled, spelled[1:])):
        if rephrases and (first + second).isascii():
            joined = stem(first + second)
            concepts[first_term].accept(joined, RESPELLED)
            concepts[second_term].accept(joined, RESPELLED)
    return list(concepts.values())


def _stands_alone(character: str, text: str) -> bool:
    before, _, after = text.partition(character)
    return not (is_unspaced(before[-1:]) or is_unspaced(after[:1]))


def _slips(word: str, term: str) -> set[str]:
    """The terms of what `word` would be with one letter dropped, swapped, added or changed."""
    cuts = [(word[:at], word[at:]) for at in range(len(word))]
    near = {left + right[1:] for left, right in cuts}
    near |= {left + right[1] + right[0] + right[2:] for left, right in cuts[:-1]}
    near |= _with_another_letter(cuts[-5:], "aeioustnlr")  # A slip in an ending changes the stem.
    cuts = [(term[:at], term[at:]) for at in range(1, len(term) + 1)]
    return _with_another_letter(cuts, "abcdefghijklmnopqrstuvwxyz").union(map(stem, near))


def _with_another_letter(cuts: list[tuple[str, str]], letters: str) -> set[str]:
    return {a + letter + b[skip:] for a, b in cuts for letter in letters for skip in (0, 1)}
