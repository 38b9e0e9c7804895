"""Decides which documents bear on a text so clearly that they are worth showing unasked.

Each word of the text has a weight: how unlikely it is to be shared by chance. A document's evidence
is the weight that it holds, and up to 1 each for a named tag, a title or cue that is said, and
words that stand together. Chance matches grow with the length of the text's vector of weights, so
the bar is a multiple of that length.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from dog_memory.search.candidates import Selection
from dog_memory.search.lexicon import FILLER, TELLING
from dog_memory.search.query import Concept, Query
from dog_memory.search.rank import Hit, rank

# These were chosen on the benchmarks' data, so judge a change on other data.
BAR = 0.44
EVERYDAY_WORD = 1 / 3  # Beside 1 for a telling word.
UNSEEN_WORDS = 4  # Added to every text, so that one shared word is seldom enough.
UNSEEN_DOCUMENTS = 100  # Without them, every word of a small store looks rare or universal.
# The bar rises with the chances of a match: more documents, cues, a long text, an error's jargon.
STORE_SIZE_POWER, CAUTION = 0.05, 1.15
# It falls for a text on the store's subject, which shows in telling words that many documents hold.
SHARE_OF_A_SUBJECT, SUBJECT_RELIEF = 0.2, 3

_LEAST_SHARE_OF_BEST = 0.65
_MOST_HITS, _POOL = 6, 20
_WORDS_OF_AN_END = 40


def clearly_relevant(among: Sequence[Selection], text: str, caution: float = 1) -> list[Hit]:
    """Best first: those that clear the bar, and near misses that outrank all of them."""
    shares = shares_of_bar(among, text, caution)
    clear = [hit for hit, share in shares.items() if share >= 1]
    if not clear:
        return []
    near = [hit for hit, share in shares.items() if share >= 0.5 and hit.query is clear[0].query]
    # Each must be near the best of its own index, so that no other index crowds it out.
    best: dict[Selection, float] = {}
    return [
        hit
        for hit in near[: near.index(clear[0])] + clear
        if hit.score >= _LEAST_SHARE_OF_BEST * best.setdefault(hit.selection, hit.score)
    ]


def shares_of_bar(among: Sequence[Selection], text: str, caution: float = 1) -> dict[Hit, float]:
    """The best matches, each with its evidence over its bar. A long text's ends get a new try."""
    ends, indexes = _ends_of(text), [selection.index for selection in among]
    whole = Query(text, indexes, corrects=False, heading=ends[0] if ends else "")
    caution *= CAUTION if ends else 1
    shares = _judged(among, whole, caution)
    if all(share < 1 for share in shares.values()):
        for end in ends:
            alone = _judged(among, Query(end, indexes, corrects=False), caution)
            shares |= {hit: share for hit, share in alone.items() if share >= 1}
    return shares


def _ends_of(text: str) -> list[str]:
    """The first and last lines of a long text: people put the request around what they paste."""
    first, last = text[:1000].partition("\n")[0], text[-1000:].rpartition("\n")[2]
    if len(text[:2000].split()) <= _WORDS_OF_AN_END and len(text) <= 2000:
        return []
    ends = (first.split()[:_WORDS_OF_AN_END], last.split()[-_WORDS_OF_AN_END:])
    return [" ".join(words) for words in ends]


def _judged(among: Sequence[Selection], query: Query, caution: float) -> dict[Hit, float]:
    if all(concept.kind == FILLER for concept in query.concepts):
        return {}
    documents = query.documents + UNSEEN_DOCUMENTS
    weights = {concept: _weight(concept, documents) for concept in query.all_concepts}
    # A long text is searched by some of its words, and the others must not count against it.
    counted = [*query.concepts, *(each for each in query.all_concepts if not each.weights)]
    length = math.sqrt(UNSEEN_WORDS + sum(weights[each] ** 2 for each in counted if each.selects))
    relief = math.exp(SUBJECT_RELIEF * _share_on_the_subject(query, documents))
    bar = caution * BAR * length * documents**STORE_SIZE_POWER / relief
    hits = [hit for each in among for hit in rank([each], query, _MOST_HITS, _POOL, phrases=False)]
    hits.sort(key=lambda hit: -hit.score)
    return {hit: _evidence(hit, weights) / bar / (CAUTION if hit.cues else 1) for hit in hits}


def _weight(concept: Concept, documents: int) -> float:
    rarity = math.log(documents / (concept.holders + 1), documents)  # 1 if no document holds it.
    return rarity * concept.stress * (1 if concept.kind == TELLING else EVERYDAY_WORD)


def _share_on_the_subject(query: Query, documents: int) -> float:
    meant = {each.term: each for each in query.all_concepts if each.selects and each.kind != FILLER}
    said = [meant[term] for term in query.sequence if term in meant]
    telling = [concept.holders for concept in said if concept.kind == TELLING]
    on_it = sum(min(holders / documents / SHARE_OF_A_SUBJECT, 1) for holders in telling)
    return on_it / (len(said) + UNSEEN_WORDS / 2)


def _evidence(hit: Hit, weights: dict[Concept, float]) -> float:
    best = max(concept.kind for concept in hit.strengths)
    if best == FILLER or (best != TELLING and len(hit.strengths) == 1):
        return 0.0
    held = sum(weights[concept] * strength for concept, strength in hit.strengths.items())
    return held + hit.tag_share + hit.heading_share + len(hit.pairs) / (len(hit.pairs) + 3)
