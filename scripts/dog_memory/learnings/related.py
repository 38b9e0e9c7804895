"""Entries on the same subject as a new one, which it may have made outdated."""

from __future__ import annotations

from dog_memory.learnings.finding import scope_of, stored_for
from dog_memory.search.query import Query
from dog_memory.search.rank import rank
from dog_memory.search.words import terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.learnings.catalog import Stored
    from dog_memory.learnings.library import Library
    from dog_memory.search.rank import Hit
    from dog_memory.store.entry import Entry

MAX_RELATED = 3
_LEAST_SHARE = 0.4
_OPENING = 200


def related_to(library: Library, entry: Entry) -> list[Stored]:
    catalogs = library.learnings()
    title, opening = set(terms(entry["title"])), set(terms(entry["body"][:_OPENING]))

    def search() -> list[Stored]:
        scopes = {scope_of(each, library.visible(each, catalogs)): each for each in catalogs}
        text = f"{entry['title']} {entry['body'][:_OPENING]}"
        query = Query(text, [each.index for each in catalogs], is_literal=True)
        hits = rank(list(scopes), query, 2 * MAX_RELATED, pool=MAX_RELATED, phrases=False)
        found = stored_for([hit for hit in hits if _is_alike(hit, title, opening)], scopes)
        return [stored for stored in found if stored.id != entry["id"]][:MAX_RELATED]

    return library.reading(catalogs, search)


def _is_alike(hit: Hit, title: set[str], opening: set[str]) -> bool:
    """Whether much of one title is in the other entry's title or opening."""
    other_title = set(hit.fields[0].split())
    other_opening = set(hit.fields[3].split()[: _OPENING // 6])
    return any(
        len(heading & text) >= max(min(2, len(heading)), _LEAST_SHARE * len(heading), 1)
        for heading, text in ((title, other_title | other_opening), (other_title, title | opening))
    )
