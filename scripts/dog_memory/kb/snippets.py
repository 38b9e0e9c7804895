"""Picks the line of a section that answers a query best."""

from __future__ import annotations

from dog_memory.core.text import one_line, shorten
from dog_memory.search.words import terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.search.query import Query

MAX_SNIPPET = 240
_STEP = MAX_SNIPPET // 2


def snippet(text: str, query: Query) -> tuple[int, str]:
    """How many lines precede the best one, and the text from there on."""
    lines = text.split("\n")
    best = max(range(len(lines)), key=lambda number: _worth(lines[number], query))
    line = one_line(lines[best])
    starts = range(0, max(len(line) - _STEP, 1), _STEP)
    start = max(starts, key=lambda at: _worth(line[at : at + MAX_SNIPPET - 20], query))
    following = one_line(" ".join([line[start:], *lines[best + 1 : best + 6]]))
    return best, shorten("…" * bool(start) + following, MAX_SNIPPET)


def _worth(text: str, query: Query) -> tuple[float, bool]:
    held = set(terms(text))
    found = (concept for concept in query.concepts if not held.isdisjoint(concept.weights))
    return sum(concept.rarity for concept in found), bool(held)
