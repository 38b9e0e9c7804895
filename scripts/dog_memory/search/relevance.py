"""Decides which documents bear on a text so clearly that they are worth showing unasked.

The evidence for a document must clear a bar that rises with the rare words of the text that it
lacks, unless the text is in the store's own words. docs/benchmarks.md explains the weights.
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
FOUND = {FILLER: 0.3, COMMON: 0.3, TELLING: 1.0}
LACKING = {FILLER: 0.0, COMMON: 0.5, TELLING: 1.0}
TAG, HEADING, ADJACENT_PAIR = 0.8, 0.9, 0.3
BAR = 0.75
# A word that no document holds may be the name of what is to be made, so it says less.
NEW_WORD = 0.7
# A word that this share of the documents hold is the store's own. Such words show that the text
# is about the store's subject, where no one document will explain all of it.
OWN_WORD_SHARE, OWN_WORDS_RELIEF = 0.1, 6.0
# Cues are more ways to match, and a large store has more entries that match by chance.
BAR_WITH_CUES = 1.15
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
    ends = _ends_of(text)
    indexes = [selection.index for selection in selections]
    whole = Query(text, indexes, corrects=False, stressed=ends[0] if ends else "")
    hits = _clearing(selections, whole, caution)
    for end in [] if hits else ends:
        hits += _clearing(selections, Query(end, indexes, corrects=False), caution * BAR_FOR_AN_END)
    return hits


def shares_of_bar(selections: Sequence[Selection], query: Query) -> dict[Hit, float]:
    """The best matches in order, each with its evidence over its bar."""
    if all(concept.kind == FILLER for concept in query.concepts):
        return {}
    hits = rank(selections, query, _MOST_HITS, _POOL, phrases=False)
    return {hit: _evidence(hit, query) / _bar(hit, query) for hit in hits}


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


def _clearing(selections: Sequence[Selection], query: Query, caution: float) -> list[Hit]:
    clear = [hit for hit, share in shares_of_bar(selections, query).items() if share >= caution]
    return [hit for hit in clear if hit.score >= _LEAST_SHARE_OF_BEST * clear[0].score]


def _evidence(hit: Hit, query: Query) -> float:
    kinds = [concept.kind for concept in hit.strengths]
    if TELLING not in kinds and (COMMON not in kinds or len(kinds) < 2):
        return 0.0
    words = sum(
        FOUND[concept.kind] * _rarity(concept, query) * concept.stress * strength
        for concept, strength in hit.strengths.items()
    )
    pairs = ADJACENT_PAIR * min(hit.adjacent_pairs, 3)
    return words + pairs + TAG * hit.tag_share + HEADING * hit.heading_share


def _bar(hit: Hit, query: Query) -> float:
    lacking = [each for each in query.concepts if each.selects and each not in hit.strengths]
    new = [each for each in query.all_concepts if each.selects and not each.weights]
    unexplained = sum(LACKING[each.kind] * _rarity(each, query) for each in lacking)
    unexplained += NEW_WORD * sum(LACKING[each.kind] for each in new)
    unexplained *= math.exp(-OWN_WORDS_RELIEF * _share_of_own_words(query))
    chances = math.pow(query.documents + 10, STORE_SIZE_POWER)
    return BAR * math.sqrt(1 + unexplained) * chances * (BAR_WITH_CUES if hit.fields[1] else 1)


def _share_of_own_words(query: Query) -> float:
    usual = OWN_WORD_SHARE * (query.documents + _IMAGINED_DOCUMENTS)
    said = [each for each in query.all_concepts if each.selects and each.kind != FILLER]
    own = sum(min(each.holders / usual, 1) for each in said if each.kind == TELLING)
    return own / (len(said) + 2)


def _rarity(concept: Concept, query: Query) -> float:
    """From 1 for a word that no document holds down to near 0."""
    documents = query.documents + _IMAGINED_DOCUMENTS
    return math.log(documents / (concept.holders + 1), documents)
