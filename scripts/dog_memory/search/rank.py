"""Scores documents against a query, and tells which bear on it enough to be shown unasked.

The score is BM25F, with bonuses for how and where the words stand.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from dog_memory.search.index import Candidate, Selection, best_rows, phrase_rows
from dog_memory.search.lexicon import FILLER, TELLING
from dog_memory.search.query import Concept, Query
from dog_memory.search.words import is_unspaced

# For title, cues, tags and body: what an occurrence is worth, and how much length dilutes it.
FIELD_WEIGHTS = ((2.5, 0.5), (4.0, 0.3), (3.0, 0.0), (1.0, 0.75))
SATURATION = 1.4
# Shares of a word's rarity: for standing beside its neighbour in the query, and early in the body.
ADJACENCY, OPENING = 0.15, 0.1
# Shares of a unique word's rarity: for naming a tag, and for saying a whole title or cue.
TAG, HEADING = 0.3, 0.5
_OPENING_TERMS = 25
_MAX_PHRASE_LENGTH = 200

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


class Hit(Candidate):
    """A document with its score. Its fields are lists of terms; cues have | between them."""

    def __init__(self, selection: Selection, query: Query, row: int, fields: Sequence[str]) -> None:
        super().__init__(selection, row)
        self.query = query
        self.title, self.cues, self.tags, self.body = map(str.split, fields)
        self.has_phrase = False
        occurrences = self._occurrences(query)
        # For each concept that it holds: how often, how well its best term fits, and that early.
        held: dict[Concept, tuple[float, float, float]] = {}
        fits: dict[str, float] = {}
        opening = self.body[:_OPENING_TERMS]
        for term, times in occurrences.items():
            for concept, fit in query.senses[term]:
                count, best, early = held.get(concept, (0.0, 0.0, 0.0))
                early = fit if fit > early and term in opening else early
                held[concept] = count + times * fit, max(best, fit), early
                fits[term] = max(fit, fits.get(term, 0.0))
        # These three go from 0 to 1: how fully it holds each concept, how surely the query names a
        # tag, and how much of a title or cue the query says.
        self.strengths = {
            concept: best * count / (count + SATURATION * best)
            for concept, (count, best, _) in held.items()
        }
        named = [fits.get(tag, 0.0) / place for place, tag in enumerate(self.tags, 1)]
        self.tag_share = max(named, default=0.0)
        headings = [set(each.split()) for each in (fields[0], *fields[1].split("|"))]
        self.heading_share = max(
            sum(map(fits.__getitem__, each & fits.keys())) / (len(each) + 1) for each in headings
        )
        # A lone word is the matter itself, where among others it may only say which tool is meant.
        tag_bonus = TAG * self.tag_share if len(query.concepts) > 1 else 0.0
        self.score = query.highest_rarity * (tag_bonus + HEADING * self.heading_share)
        for concept, strength in self.strengths.items():
            self.score += concept.rarity * (strength + OPENING * held[concept][2])
        text = f" {' | '.join(fields)} "
        # The query's neighbours that stand together here too.
        self.pairs = [
            (first, second)
            for first, second in query.pairs
            if first in held and second in held and f" {first.term} {second.term} " in text
        ]
        self.score += ADJACENCY * sum(min(a.rarity, b.rarity) for a, b in self.pairs)

    def _occurrences(self, query: Query) -> dict[str, float]:
        """How often it holds each term of the query, weighted by field and by length."""
        found: dict[str, float] = {}
        fields = (self.title, self.cues, self.tags, self.body)
        for terms, (weight, effect), usual in zip(fields, FIELD_WEIGHTS, query.average_lengths):
            worth = weight / (1 - effect + effect * len(terms) / usual)
            for term in filter(query.senses.__contains__, terms):
                # The first tags name the subject. Later ones were often only mentioned.
                gain = max(worth / (terms.index(term) + 1), 1.0) if terms is self.tags else worth
                found[term] = found.get(term, 0.0) + gain
        return found


def rank(
    among: Sequence[Selection], query: Query, limit: int, pool: int = 40, *, phrases: bool = True
) -> list[Hit]:
    """The best `limit` documents. With `phrases`, those that hold the query's very text lead.

    Each index offers `limit` candidates, and by its size a share of `pool` more.
    """
    hits: list[Hit] = []
    phrases = phrases and _is_phrase(query)
    for selection in among:
        index = selection.index
        wanted = limit + round(pool * query.sizes[index] / max(query.documents, 1))
        rows = best_rows(selection, query, wanted)
        rows.update(phrase_rows(selection, query, wanted) if phrases else ())
        texts = dict(index.folded_texts(list(rows)) if phrases else ())
        for row, *fields in index.documents(list(rows)):
            hit = Hit(selection, query, row, fields)
            hit.has_phrase = row in texts and _holds_whole(texts[row], query.folded)
            if hit.score or hit.has_phrase:
                hits.append(hit)
    hits.sort(key=lambda hit: (hit.has_phrase, round(hit.score, 9), hit.row), reverse=True)
    return hits[:limit]


def _is_phrase(query: Query) -> bool:
    """Whether the text says more than its terms do: it has punctuation, stop words or CJK."""
    text = query.folded
    is_plain = text.replace(" ", "").isalnum() and len(text.split()) == len(query.sequence)
    return (query.is_quoted or not is_plain) and 0 < len(text) <= _MAX_PHRASE_LENGTH


def _holds_whole(text: str, phrase: str) -> bool:
    at = text.find(phrase)
    while at >= 0:
        end = at + len(phrase)
        if not (_joins(text[at - 1 : at], phrase[0]) or _joins(phrase[-1], text[end : end + 1])):
            return True
        at = text.find(phrase, at + 1)
    return False


def _joins(left: str, right: str) -> bool:
    return left.isalnum() and right.isalnum() and not (is_unspaced(left) or is_unspaced(right))


def clearly_relevant(among: Sequence[Selection], text: str, caution: float = 1) -> list[Hit]:
    """Best first: those that clear the bar, and near misses that outrank all of them.

    Each word of the text has a weight: how unlikely it is to be shared by chance. A document's
    evidence is the weight that it holds, and up to 1 each for a named tag, a title or cue that is
    said, and words that stand together. Chance matches grow with the length of the text's vector
    of weights, so the bar is a multiple of that length.
    """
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
