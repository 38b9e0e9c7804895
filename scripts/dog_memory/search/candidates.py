"""Finds the rows of one index that are worth scoring, without visiting every match."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from dog_memory.search.index import Index
    from dog_memory.search.query import Query

_COUNT_BUDGET = 100_000
_ALL_TERMS = "' ' || title || ' ' || cues || ' ' || tags || ' ' || body || ' '"


class Selection:
    """An index, or the rows of it that the SQL query `among` selects with `values`."""

    def __init__(self, index: Index, among: str = "", values: Sequence[object] = ()) -> None:
        self.index = index
        self.among = among
        self.values = values

    def without(self, rows: Iterable[int]) -> Selection:
        among = self.among or "SELECT row FROM documents"
        listed = ",".join(map(str, rows))
        rest = f"SELECT row FROM ({among}) WHERE row NOT IN ({listed})"
        return Selection(self.index, rest, self.values) if listed else self

    def rows(self, table: str, condition: str, values: Sequence[object], end: str) -> list[int]:
        among = f"AND +{table}.rowid IN ({self.among})" if self.among else ""
        sql = f"SELECT {table}.rowid FROM {table} WHERE {condition} {among} {end}"
        return [row for (row,) in self.index.db.execute(sql, [*values, *self.values])]


def best_rows(selection: Selection, query: Query, wanted: int) -> set[int]:
    """About `wanted` rows, by the rarest terms first. Common ones are used while rows are few."""
    if not selection.index.has_fts5:
        return _by_scanning(selection, query, wanted)
    rows: set[int] = set()
    for expression in _expressions(query):
        order = f"ORDER BY bm25(postings, 3, 4, 3, 1) LIMIT {wanted}"
        rows.update(selection.rows("postings", "postings MATCH ?", [expression], order))
        if len(rows) >= wanted:
            break
    return rows


def phrase_rows(selection: Selection, query: Query, wanted: int) -> list[int]:
    """The newest rows that hold the query's very text."""
    if not selection.index.has_fts5 or not query.sequence:
        return substring_rows(selection, query, wanted)
    if not query.frequency.keys() >= set(query.sequence):
        return []
    holds_text = "instr((SELECT folded FROM texts WHERE row = postings.rowid), ?)"
    return selection.rows(
        "postings",
        f"postings MATCH ? AND {holds_text}",
        [_phrase(query), query.folded],
        f"ORDER BY rowid DESC LIMIT {wanted}",
    )


def substring_rows(selection: Selection, query: Query, wanted: int = -1) -> list[int]:
    """The newest rows that hold the query anywhere, even inside a word. Reads every text."""
    order = f"ORDER BY row DESC LIMIT {wanted}"
    return selection.rows("texts", "instr(folded, ?)", [query.folded], order)


def matching_rows(selection: Selection, query: Query) -> list[int]:
    """Every row that holds a term of the query."""
    if not query.terms():
        return []
    if selection.index.has_fts5:
        return selection.rows("postings", "postings MATCH ?", [_any_of(query.terms())], "")
    padded = [f" {term} " for term in query.terms()]
    return selection.rows("documents", f"({_sum_of_matches(padded)})", padded, "")


def count_at_least(selection: Selection, query: Query) -> int:
    """How many rows hold a term of the query, leaving out terms that would take long to count."""
    counted = next(_batches(query, _COUNT_BUDGET), None)
    if not counted or selection.among or not selection.index.has_fts5:
        return len(matching_rows(selection, query))
    sql = "SELECT count(*) FROM postings WHERE postings MATCH ?"
    return int(selection.index.db.execute(sql, [_any_of(counted)]).fetchone()[0])


def _expressions(query: Query) -> Iterator[str]:
    for batch in _batches(query, query.match_budget):
        if query.frequency[batch[0]] > query.match_budget:
            # Among so many matches, the best have the words in a title, cue or tag.
            common = [each for each in query.terms() if query.frequency[each] > query.match_budget]
            if len(common) > 1:
                yield f"{{title cues tags}}: ({' AND '.join(map(_quoted, common))})"
            yield f"{{title cues tags}}: {_any_of(batch)}"
        yield _any_of(batch)


def _batches(query: Query, budget: int) -> Iterator[list[str]]:
    """The query's terms from rare to common, in groups that match `budget` rows at most."""
    batch: list[str] = []
    matches = 0
    for term in sorted(query.terms(), key=lambda term: (query.frequency[term], term)):
        matches += query.frequency[term]
        if batch and matches > budget and query.documents > budget // 2:
            yield batch
            batch, matches = [], query.frequency[term]
        batch.append(term)
    if batch:
        yield batch


def _by_scanning(selection: Selection, query: Query, wanted: int) -> set[int]:
    terms = sorted(query.terms())
    if not terms:
        return set()
    rarities = [query.rarity_of(query.frequency[term]) for term in terms]
    score = " + ".join(
        f"{rarity} * ((instr({_ALL_TERMS}, ?{number}) > 0)"
        f" + (instr(' ' || title || ' ' || cues || ' ', ?{number}) > 0))"
        for number, rarity in enumerate(rarities, 1)
    )
    order = f"ORDER BY {score} DESC, row DESC LIMIT {4 * wanted}"
    return set(selection.rows("documents", f"{score} > 0", [f" {term} " for term in terms], order))


def _sum_of_matches(padded: list[str]) -> str:
    return " OR ".join(f"instr({_ALL_TERMS}, ?)" for _ in padded)


def _phrase(query: Query) -> str:
    rarest = sorted(set(query.sequence), key=lambda term: query.frequency[term])
    return " AND ".join(map(_quoted, rarest[:8]))


def _any_of(terms: Iterable[str]) -> str:
    return f"({' OR '.join(map(_quoted, terms))})"


def _quoted(term: str) -> str:
    return f'"{term}"'
