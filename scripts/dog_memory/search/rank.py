"""Scores documents against a query: BM25F, with bonuses for how and where the words stand."""

from __future__ import annotations

from collections.abc import Sequence

from dog_memory.search.candidates import Selection, best_rows, phrase_rows
from dog_memory.search.index import FIELDS
from dog_memory.search.query import Concept, Query
from dog_memory.search.words import is_unspaced

# For title, cues, tags and body: what an occurrence is worth, and how much length dilutes it.
FIELD_WEIGHTS = (2.5, 4.0, 3.0, 1.0)
LENGTH_EFFECTS = (0.5, 0.3, 0.0, 0.75)
SATURATION = 1.4
# Shares of a word's rarity: for standing beside its neighbour in the query, and early in the body.
ADJACENCY = 0.15
OPENING = 0.1
# Shares of a unique word's rarity: for naming a tag, and for saying a whole title or cue.
TAG = 0.3
HEADING = 0.5
_OPENING_TERMS = 25
POOL = 40
_MAX_PHRASE_LENGTH = 200


class Hit:
    def __init__(self, selection: Selection, row: int, fields: Sequence[str]) -> None:
        self.selection = selection
        self.row = row
        # The terms of its title, cues (with | between them), tags and body.
        self.fields = fields
        self.score = 0.0
        # How fully it holds each concept that it holds at all, from 0 to 1.
        self.strengths: dict[Concept, float] = {}
        self.has_phrase = False
        # From 0 to 1: how surely the query names a tag, and how much of a title or cue it says.
        self.tag_share = 0.0
        self.heading_share = 0.0
        # How many pairs of the query's words stand together here too.
        self.adjacent_pairs = 0


def rank(
    selections: Sequence[Selection],
    query: Query,
    limit: int,
    pool: int = POOL,
    *,
    phrases: bool = True,
) -> list[Hit]:
    """The best `limit` documents. With `phrases`, those that hold the query's very text lead."""
    hits: list[Hit] = []
    phrases = phrases and _is_phrase(query)
    for selection in selections:
        rows = best_rows(selection, query, limit + pool)
        rows.update(phrase_rows(selection, query, limit + pool) if phrases else ())
        hits += scored(selection, query, list(rows), phrases=phrases)
    hits.sort(key=lambda hit: (hit.has_phrase, round(hit.score, 9), hit.row), reverse=True)
    return hits[:limit]


def scored(selection: Selection, query: Query, rows: Sequence[int], *, phrases: bool) -> list[Hit]:
    """Those of `rows` that match, in no order."""
    texts = selection.index.folded_texts(rows) if phrases else []
    with_phrase = {row for row, folded in texts if _holds_whole(folded, query.folded)}
    documents = selection.index.documents(rows)
    hits = [Hit(selection, row, fields) for row, *fields in documents]
    for hit in hits:
        hit.has_phrase = hit.row in with_phrase
        _score(hit, query)
    return [hit for hit in hits if hit.score or hit.has_phrase]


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


def _occurrences(hit: Hit, query: Query) -> dict[str, float]:
    """How often the hit holds each term of the query, weighted by field and by length."""
    found: dict[str, float] = {}
    for name, field, weight, effect, usual in zip(
        FIELDS, hit.fields, FIELD_WEIGHTS, LENGTH_EFFECTS, query.average_lengths
    ):
        terms = field.split()
        worth = weight / (1 - effect + effect * len(terms) / usual)
        for term in filter(query.frequency.__contains__, terms):
            # The first tags name the subject. Later ones were often only mentioned.
            gain = max(worth / (terms.index(term) + 1), 1.0) if name == "tags" else worth
            found[term] = found.get(term, 0.0) + gain
    return found


def _score(hit: Hit, query: Query) -> None:
    occurrences = _occurrences(hit, query)
    opening = set(hit.fields[3].split(None, _OPENING_TERMS)[:_OPENING_TERMS])
    shares: dict[str, float] = {}
    for concept in query.concepts:
        if occurrences.keys().isdisjoint(concept.weights):
            continue
        held = {term: share for term, share in concept.weights.items() if term in occurrences}
        count = sum(occurrences[term] * share for term, share in held.items())
        best = max(held.values())
        hit.strengths[concept] = best * count / (count + SATURATION * best)
        early = max([held[term] for term in opening.intersection(held)], default=0.0)
        hit.score += concept.rarity * (hit.strengths[concept] + OPENING * early)
        for term, share in held.items():
            shares[term] = max(share, shares.get(term, 0.0))
    _add_bonuses(hit, query, shares)


def _add_bonuses(hit: Hit, query: Query, shares: dict[str, float]) -> None:
    """`shares` has how well each of the hit's terms stands for a word of the query."""
    title, cues, tags, _ = hit.fields
    named = [shares.get(tag, 0.0) / place for place, tag in enumerate(tags.split(), 1)]
    hit.tag_share = max(named, default=0.0)
    for heading in (title, *cues.split("|")):
        terms = set(heading.split())
        said = sum(shares[term] for term in terms.intersection(shares))
        hit.heading_share = max(hit.heading_share, said / (len(terms) + 1))
    # A lone word is the matter itself, where among others it may only say which tool is meant.
    tag_bonus = TAG * hit.tag_share if len(query.concepts) > 1 else 0.0
    hit.score += query.highest_rarity * (tag_bonus + HEADING * hit.heading_share)
    # Pairs of CJK characters overlap, so they already tell what stands together.
    held = {each.term: each for each in hit.strengths if not is_unspaced(each.term[0])}
    text = f" {' | '.join(hit.fields)} " if len(held) > 1 else ""
    for first, second in query.pairs:
        if first in held and second in held and f" {first} {second} " in text:
            hit.adjacent_pairs += 1
            hit.score += ADJACENCY * min(held[first].rarity, held[second].rarity)
