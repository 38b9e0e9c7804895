"""Finds the rows of one index that are worth scoring, without visiting every match."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator, Sequence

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

    def holding(self, terms: Collection[str]) -> list[int]:
        """Every row that holds one of `terms`."""
        if not terms:
            return []
        if self.index.has_fts5:
            return self.rows("postings", "postings MATCH ?", [_joined("OR", terms)], "")
        return self.rows("documents", _sum_of(dict.fromkeys(terms, 1.0)), [], "")


class Candidate:
    def __init__(self, selection: Selection, row: int) -> None:
        self.selection = selection
        self.row = row


def best_rows(selection: Selection, query: Query, wanted: int) -> set[int]:
    """About `wanted` rows, by the rarest terms first. Common ones are used while rows are few."""
    if query.terms and not selection.index.has_fts5:
        score = _sum_of({term: query.rarity_of(query.frequency[term]) for term in query.terms})
        order = f"ORDER BY {score} DESC, row DESC LIMIT {4 * wanted}"
        return set(selection.rows("documents", score, [], order))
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
    rarest = sorted(set(query.sequence), key=query.frequency.__getitem__)[:8]
    test = "postings MATCH ? AND instr((SELECT folded FROM texts WHERE row = postings.rowid), ?)"
    order = f"ORDER BY rowid DESC LIMIT {wanted}"
    return selection.rows("postings", test, [_joined("AND", rarest), query.folded], order)


def substring_rows(selection: Selection, query: Query, wanted: int = -1) -> list[int]:
    """The newest rows that hold the query anywhere, even inside a word. Reads every text."""
    order = f"ORDER BY row DESC LIMIT {wanted}"
    return selection.rows("texts", "instr(folded, ?)", [query.folded], order)


def count_at_least(selection: Selection, query: Query) -> int:
    """How many rows hold a term of the query, leaving out terms that would take long to count."""
    counted = next(_batches(query, _COUNT_BUDGET), [])
    if not counted or selection.among or not selection.index.has_fts5:
        return len(selection.holding(counted))
    sql = "SELECT count(*) FROM postings WHERE postings MATCH ?"
    return int(selection.index.db.execute(sql, [_joined("OR", counted)]).fetchone()[0])


def _expressions(query: Query) -> Iterator[str]:
    for batch in _batches(query, query.match_budget):
        if query.frequency[batch[0]] > query.match_budget:
            # Among so many matches, the best have the words in a title, cue or tag.
            common = [each for each in query.terms if query.frequency[each] > query.match_budget]
            if len(common) > 1:
                yield f"{{title cues tags}}: {_joined('AND', common)}"
            yield f"{{title cues tags}}: {_joined('OR', batch)}"
        yield _joined("OR", batch)


def _batches(query: Query, budget: int) -> Iterator[list[str]]:
    """The query's terms from rare to common, in groups that match `budget` rows at most."""
    batch: list[str] = []
    matches = 0
    for term in query.terms:
        matches += query.frequency[term]
        if batch and matches > budget and query.documents > budget // 2:
            yield batch
            batch, matches = [], query.frequency[term]
        batch.append(term)
    if batch:
        yield batch


def _sum_of(worths: dict[str, float]) -> str:
    """SQL for the worth of the terms that a row holds, without FTS5. No term has a quote."""
    tests = (f"{worth} * (instr({_ALL_TERMS}, ' {term} ') > 0)" for term, worth in worths.items())
    return f"({' + '.join(tests)})"


def _joined(operator: str, terms: Iterable[str]) -> str:
    return '("' + f'" {operator} "'.join(terms) + '")'
