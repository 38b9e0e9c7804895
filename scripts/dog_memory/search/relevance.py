"""Decides which documents bear on a text so clearly that they are worth showing unasked.

The evidence for a document must clear a bar that rises with the rare words of the text that it
lacks, unless the text is in the store's own words. docs/benchmarks.md explains the weights.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from dog_memory.search.candidates import Selection, phrase_rows
from dog_memory.search.lexicon import COMMON, FILLER, TELLING
from dog_memory.search.query import Concept, Query
from dog_memory.search.rank import Hit, rank, scored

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
# Cues, a large store and the dense technical words of an error all make for matches by chance.
BAR_WITH_CUES, STORE_SIZE_POWER, BAR_FOR_ERRORS = 1.15, 0.02, 1.2
# A text's ends get a second chance, so they must do better.
BAR_FOR_AN_END = 1.2

_LEAST_SHARE_OF_BEST = 0.65
_MOST_HITS, _POOL = 6, 20
_MOST_NAMING = 4
_WORDS_OF_AN_END = 40
# In a small store every word looks either rare or universal; this many unseen entries temper that.
_IMAGINED_DOCUMENTS = 100


def clearly_relevant(among: Sequence[Selection], text: str, is_error: bool = False) -> list[Hit]:
    """Best first."""
    ends, indexes = _ends_of(text), [selection.index for selection in among]
    whole = Query(text, indexes, corrects=False, stressed=ends[0] if ends else "")
    hits = _clearing(shares_of_bar(among, whole, is_error), 1)
    for end in [] if hits else ends:
        query = Query(end, indexes, corrects=False)
        hits += _clearing(shares_of_bar(among, query, is_error), BAR_FOR_AN_END)
    return hits


def shares_of_bar(among: Sequence[Selection], query: Query, is_error: bool) -> dict[Hit, float]:
    """The best matches in order, each with its evidence over its bar."""
    if all(concept.kind == FILLER for concept in query.concepts):
        return {}
    hits = rank(among, query, _MOST_HITS, _POOL, phrases=False)
    return {hit: _evidence(hit, query) / _bar(hit, query, is_error) for hit in hits}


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


def _clearing(shares: dict[Hit, float], least: float) -> list[Hit]:
    clear = [hit for hit, share in shares.items() if share >= least]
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


def _bar(hit: Hit, query: Query, is_error: bool) -> float:
    lacking = [each for each in query.concepts if each.selects and each not in hit.strengths]
    new = [each for each in query.all_concepts if each.selects and not each.weights]
    unexplained = sum(LACKING[each.kind] * _rarity(each, query) for each in lacking)
    unexplained += NEW_WORD * sum(LACKING[each.kind] for each in new)
    unexplained *= 1 if is_error else math.exp(-OWN_WORDS_RELIEF * _share_of_own_words(query))
    chances = math.pow(query.documents + 10, STORE_SIZE_POWER) * (BAR_FOR_ERRORS if is_error else 1)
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
