"""Decides which documents bear on a text so clearly that they are worth showing unasked.

A document must explain the text: the evidence for it has to clear a bar that rises with each
rare word of the text that it lacks. docs/benchmarks.md says how the weights were chosen.
"""

from __future__ import annotations

import math

from dog_memory.search.candidates import phrase_rows
from dog_memory.search.lexicon import COMMON, FILLER, TELLING
from dog_memory.search.query import Query
from dog_memory.search.rank import rank, scored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from dog_memory.search.candidates import Selection
    from dog_memory.search.query import Concept
    from dog_memory.search.rank import Hit

# The evidence of a word that is there, and how far one that is not raises the bar.
FOUND = {FILLER: 0.7, COMMON: 0.75, TELLING: 1.0}
LACKING = {FILLER: 0.0, COMMON: 0.1, TELLING: 0.2}
TAG, HEADING, ADJACENT_PAIR = 0.3, 0.9, 0.12
BAR = 0.745
# Cues are more ways to match, and a large store has more entries that match by chance.
BAR_WITH_CUES = 1.2
STORE_SIZE_POWER = 0.02
# A text's ends get a second chance, so they must do better.
BAR_FOR_AN_END = 1.2

_LEAST_SHARE_OF_BEST = 0.65
_MOST_HITS = 6
_POOL = 20
_MOST_NAMING = 4
_WORDS_OF_AN_END = 40
# In a small store every word looks either rare or universal; this many unseen entries temper that.
_IMAGINED_DOCUMENTS = 100


def clearly_relevant(selections: Sequence[Selection], text: str, caution: float = 1.0) -> list[Hit]:
    """Best first. `caution` multiplies the bar."""
    hits = _clearing(selections, text, caution)
    for end in [] if hits else _ends_of(text):
        hits += _clearing(selections, end, caution * BAR_FOR_AN_END)
    return hits


def naming(selections: Sequence[Selection], name: str) -> list[Hit]:
    """The documents that hold these very words, if they are few. One word must be in the title."""
    query = Query(f'"{name}"', [selection.index for selection in selections], is_literal=True)
    if not query.sequence or not query.frequency.keys() >= set(query.sequence):
        return []
    places = [
        (selection, phrase_rows(selection, query, _MOST_NAMING + 1)) for selection in selections
    ]
    if sum(len(rows) for _, rows in places) > _MOST_NAMING:
        return []
    hits = [
        hit for selection, rows in places for hit in scored(selection, query, rows, phrases=True)
    ]
    return [
        hit
        for hit in sorted(hits, key=lambda hit: -hit.score)
        if hit.has_phrase and (" " in name or query.sequence[-1] in hit.fields[0].split())
    ]


def _ends_of(text: str) -> list[str]:
    """The first and last lines of a long text: people put the request around what they paste."""
    first, last = text[:1000].partition("\n")[0], text[-1000:].rpartition("\n")[2]
    if len(text[:2000].split()) <= _WORDS_OF_AN_END and len(text) <= 2000:
        return []
    ends = (first.split()[:_WORDS_OF_AN_END], last.split()[-_WORDS_OF_AN_END:])
    return [" ".join(words) for words in ends]


def _clearing(selections: Sequence[Selection], text: str, caution: float) -> list[Hit]:
    query = Query(text, [selection.index for selection in selections], corrects=False)
    if all(concept.kind == FILLER for concept in query.concepts):
        return []
    hits = rank(selections, query, _MOST_HITS, _POOL, phrases=False)
    clear = [hit for hit in hits if _evidence(hit, query) >= caution * _bar(hit, query)]
    return [hit for hit in clear if hit.score >= _LEAST_SHARE_OF_BEST * clear[0].score]


def _evidence(hit: Hit, query: Query) -> float:
    kinds = [concept.kind for concept in hit.strengths]
    if TELLING not in kinds and (COMMON not in kinds or len(kinds) < 2):
        return 0.0
    words = sum(
        FOUND[concept.kind] * _rarity(concept, query) * strength
        for concept, strength in hit.strengths.items()
    )
    pairs = ADJACENT_PAIR * min(hit.adjacent_pairs, 3)
    return words + pairs + TAG * hit.tag_share + HEADING * hit.heading_share


def _bar(hit: Hit, query: Query) -> float:
    unexplained = sum(
        LACKING[concept.kind] * _rarity(concept, query)
        for concept in query.all_concepts
        if concept.selects and concept not in hit.strengths
    )
    chances = math.pow(query.documents + 10, STORE_SIZE_POWER)
    return BAR * (1 + unexplained) * chances * (BAR_WITH_CUES if hit.fields[1] else 1)


def _rarity(concept: Concept, query: Query) -> float:
    """From 1 for a word that no document holds down to near 0."""
    documents = query.documents + _IMAGINED_DOCUMENTS
    return math.log(documents / (concept.holders + 1), documents)
