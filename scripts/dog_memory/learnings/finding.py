"""Lists and searches entries, with filters."""

from __future__ import annotations

from dog_memory.learnings.catalog import Catalog, Stored, path_key
from dog_memory.search import candidates
from dog_memory.search.candidates import Selection
from dog_memory.search.query import Query
from dog_memory.search.rank import rank
from dog_memory.search.words import fold

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from dog_memory.learnings.library import Library
    from dog_memory.search.rank import Hit

# Up to this many entries, every text is read for substrings, so the count of matches is exact.
_ALWAYS_SCANNED = 3000


class Request:
    def __init__(
        self,
        words: str = "",
        *,
        tags: Sequence[str] = (),
        files: Sequence[str] = (),
        since: float | None = None,
        limit: int = 20,
    ) -> None:
        self.words = words
        self.tags = tags
        self.files = files
        self.since = since
        self.limit = limit


class Results:
    def __init__(self, found: list[Stored], total: int, is_exact: bool = True) -> None:
        self.found = found
        self.left_out = max(total - len(found), 0)
        # If not, at least `left_out` were left out.
        self.is_exact = is_exact
        # Whether there was no entry to look through.
        self.is_from_nothing = False


def find(library: Library, catalogs: Sequence[Catalog], request: Request) -> Results:
    """Best match first, or without words newest first."""

    def run() -> Results:
        condition, values = _filter(catalogs, request)
        conditions = {each: f"{library.visible(each, catalogs)}{condition}" for each in catalogs}
        if fold(request.words):
            scopes = {scope_of(each, conditions[each], values): each for each in catalogs}
            results = _search(scopes, request)
        else:
            results = newest(conditions, values, request.limit)
        results.is_from_nothing = not results.found and not any(
            each.count(library.visible(each, catalogs)) for each in catalogs
        )
        return results

    return library.reading(catalogs, run)


def scope_of(catalog: Catalog, condition: str, values: Sequence[object] = ()) -> Selection:
    among = "" if condition == "1" else f"SELECT row FROM entries WHERE {condition}"
    return Selection(catalog.index, among, values)


def newest(conditions: dict[Catalog, str], values: Sequence[object], limit: int) -> Results:
    found: list[Stored] = []
    total = 0
    for catalog, condition in conditions.items():
        latest = f"SELECT row FROM entries WHERE {condition} ORDER BY saved DESC, row DESC LIMIT ?"
        some = catalog.select(f"WHERE row IN ({latest})", [*values, limit])
        found += some
        total += len(some) if len(some) < limit else catalog.count(condition, values)
    # Times are whole seconds, so between two stores the one written last breaks a tie.
    written = {catalog: catalog.source.modified() for catalog in conditions}
    found.sort(key=lambda stored: (stored.saved, written[stored.catalog], stored.row), reverse=True)
    return Results(found[:limit], total)


def stored_for(hits: Sequence[Hit], scopes: dict[Selection, Catalog]) -> list[Stored]:
    return _stored_at([(hit.selection, hit.row) for hit in hits], scopes)


def _stored_at(
    places: Sequence[tuple[Selection, int]], scopes: dict[Selection, Catalog]
) -> list[Stored]:
    by_scope = {
        scope: catalog.at(row for where, row in places if where is scope)
        for scope, catalog in scopes.items()
    }
    return [by_scope[scope][row] for scope, row in places if row in by_scope[scope]]


def _search(scopes: dict[Selection, Catalog], request: Request) -> Results:
    query = Query(request.words, [scope.index for scope in scopes])
    places = [(hit.selection, hit.row) for hit in rank(list(scopes), query, request.limit)]
    is_guess = query.is_all_corrections()
    if len(places) == request.limit and query.documents > _ALWAYS_SCANNED and not is_guess:
        total = sum(candidates.count_at_least(scope, query) for scope in scopes)
        return Results(_stored_at(places, scopes), total, is_exact=False)
    inside_words = [
        (each, row) for each in scopes for row in candidates.substring_rows(each, query)
    ]
    matching = [(each, row) for each in scopes for row in candidates.matching_rows(each, query)]
    ordered = dict.fromkeys(inside_words + places if is_guess else places + inside_words)
    found = _stored_at(list(ordered)[: request.limit], scopes)
    return Results(found, len({*inside_words, *matching}))


def _filter(catalogs: Sequence[Catalog], request: Request) -> tuple[str, list[object]]:
    """SQL to append to a condition on `entries`, and its values."""
    condition = ""
    values: list[object] = []
    if request.since is not None:
        condition += " AND saved >= ?"
        values.append(request.since)
    for tag in map(fold, request.tags):
        is_a_tag = "SELECT 1 FROM tags WHERE tag = ? LIMIT 1"
        is_known = any(each.index.db.execute(is_a_tag, [tag]).fetchall() for each in catalogs)
        test = "tag = ?" if is_known else "instr(tag, ?)"
        condition += f" AND row IN (SELECT row FROM tags WHERE {test})"
        values.append(tag)
    for part in request.files:
        condition += " AND instr(paths, ?)"
        values.append(path_key(part))
    return condition, values
