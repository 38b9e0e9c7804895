"""Entries on the same subject as a new one, which it may have made outdated."""

from __future__ import annotations

from dog_memory.search.query import Query
from dog_memory.search.rank import rank
from dog_memory.search.words import terms
from dog_memory.store.memory import LEARNINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.search.candidates import Selection
    from dog_memory.search.rank import Hit
    from dog_memory.store.entry import Entry, Found
    from dog_memory.store.memory import Memory

MAX_RELATED = 3
_LEAST_SHARE = 0.4
_OPENING = 200


def related_to(memory: Memory, entry: Entry) -> list[Found]:
    title, opening = set(terms(entry["title"])), set(terms(entry["body"][:_OPENING]))

    def choose(selections: list[Selection]) -> list[Hit]:
        text = f"{entry['title']} {entry['body'][:_OPENING]}"
        query = Query(text, [each.index for each in selections], is_literal=True)
        hits = rank(selections, query, 2 * MAX_RELATED, pool=MAX_RELATED, phrases=False)
        return [hit for hit in hits if _is_alike(hit, title, opening)]

    found = memory.relevant(choose, LEARNINGS)
    return [each for each in found if each.id != entry["id"]][:MAX_RELATED]


def _is_alike(hit: Hit, title: set[str], opening: set[str]) -> bool:
    """Whether much of one title is in the other entry's title or opening."""
    other_title = set(hit.fields[0].split())
    other_opening = set(hit.fields[3].split()[: _OPENING // 6])
    return any(
        len(heading & text) >= max(min(2, len(heading)), _LEAST_SHARE * len(heading), 1)
        for heading, text in ((title, other_title | other_opening), (other_title, title | opening))
    )
