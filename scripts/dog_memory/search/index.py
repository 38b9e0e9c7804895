"""A full-text index in one SQLite file under the cache. It holds nothing that cannot be rebuilt.

The owner may keep tables of its own in the same file, keyed by the rows of `documents`.
"""

from __future__ import annotations

import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from dog_memory.core.errors import BusyError
from dog_memory.core.files import remove
from dog_memory.core.paths import cache_path, make_private_folder
from dog_memory.search.words import terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    from dog_memory.search.query import Query

    Result = TypeVar("Result")

VERSION = 2
FIELDS = ("title", "cues", "tags", "body")
_COLUMNS = ", ".join(FIELDS)

_TABLES = """
CREATE TABLE IF NOT EXISTS documents (
    row INTEGER PRIMARY KEY AUTOINCREMENT, title, cues, tags, body);
CREATE TABLE IF NOT EXISTS texts (row INTEGER PRIMARY KEY, folded);
CREATE TABLE IF NOT EXISTS vocabulary (term PRIMARY KEY, documents) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS state (name PRIMARY KEY, value) WITHOUT ROWID;
"""
_FULL_TEXT = """
CREATE VIRTUAL TABLE IF NOT EXISTS postings USING fts5(
    title, cues, tags, body, content='', tokenize="ascii tokenchars '.+#'")
"""
_WITH_FTS5, _WITHOUT_FTS5 = 1, 2
_MAX_VARIABLES = 900  # Old builds of SQLite take 999 in a statement.
# Reading a page again costs less than the fresh memory that would keep it, but writing does not.
_PAGES_FOR_READING, _PAGES_FOR_WRITING = 24, 500
_UNAVAILABLE = ("locked", "readonly", "unable to open", "disk is full", "I/O error")

_COUNT_BUDGET = 100_000
_ALL_TERMS = "' ' || title || ' ' || cues || ' ' || tags || ' ' || body || ' '"


class Index:
    def __init__(self, name: str, schema: str = "", patience: float = 60.0) -> None:
        """`schema` creates the owner's tables, IF NOT EXISTS. Locks get `patience` seconds."""
        self.path = cache_path(f"{name}.v{VERSION}.db")
        self.patience = patience
        self.is_temporary = False
        self.has_fts5 = True
        self._schema = schema
        self._connection: sqlite3.Connection | None = None
        self._term_changes: Counter[str] = Counter()
        self._size_changes: Counter[str] = Counter()

    @property
    def db(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = self._connect(self.patience)
        return self._connection

    def state(self) -> dict[str, Any]:
        """What `set_state` stored, with `documents` and the total length of each field."""
        return dict(self.db.execute("SELECT name, value FROM state"))

    def set_state(self, **values: object) -> None:
        self.db.executemany("INSERT OR REPLACE INTO state VALUES (?, ?)", values.items())

    def add(
        self, *, title: str, cues: str = "", tags: str = "", body: str, folded: str = ""
    ) -> int:
        """Index a document and return its row. Lines of `cues` are separate phrases.

        `folded`, from words.fold, is what phrases and substrings are looked for in.
        """
        phrases = " | ".join(" ".join(terms(cue)) for cue in cues.splitlines())
        fields = (" ".join(terms(title)), phrases, " ".join(terms(tags)), " ".join(terms(body)))
        row = self.db.execute("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?)", fields).lastrowid
        assert row is not None
        if folded:
            self.db.execute("INSERT INTO texts VALUES (?, ?)", (row, folded))
        if self.has_fts5:
            sql = f"INSERT INTO postings (rowid, {_COLUMNS}) VALUES (?, ?, ?, ?, ?)"
            self.db.execute(sql, (row, *fields))
        self._term_changes.update(self._measure(fields, 1))
        return row

    def remove(self, rows: Iterable[int]) -> None:
        for row, *fields in self.documents(list(rows)):
            if self.has_fts5:
                sql = (
                    f"INSERT INTO postings (postings, rowid, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)"
                )
                self.db.execute(sql, ("delete", row, *fields))
            self.db.execute("DELETE FROM documents WHERE row = ?", (row,))
            self.db.execute("DELETE FROM texts WHERE row = ?", (row,))
            self._term_changes.subtract(self._measure(fields, -1))

    def commit(self) -> None:
        """Make all changes since the last commit visible at once, the owner's included."""
        changes = sorted(self._term_changes.items())
        self.db.executemany(
            "INSERT OR REPLACE INTO vocabulary"
            " VALUES (?1, ?2 + ifnull((SELECT documents FROM vocabulary WHERE term = ?1), 0))",
            changes,
        )
        self.db.executemany(
            "DELETE FROM vocabulary WHERE term = ? AND documents <= 0",
            ((term,) for term, change in changes if change <= 0),
        )
        sizes = self.state()
        self.set_state(**{key: sizes.get(key, 0) + by for key, by in self._size_changes.items()})
        self.db.commit()
        self._term_changes.clear()
        self._size_changes.clear()

    def documents(self, rows: Sequence[int]) -> list[Any]:
        """Each row, followed by the terms of its FIELDS."""
        return self.select("SELECT * FROM documents WHERE row IN ({})", rows)

    def folded_texts(self, rows: Sequence[int]) -> list[tuple[int, str]]:
        return self.select("SELECT * FROM texts WHERE row IN ({})", rows)

    def select(self, sql: str, values: Sequence[object]) -> list[Any]:
        """The rows of `sql`, in which `IN ({})` stands for any number of `values`."""
        found = []
        for start in range(0, len(values), _MAX_VARIABLES):
            some = values[start : start + _MAX_VARIABLES]
            found += self.db.execute(sql.format(",".join("?" * len(some))), some).fetchall()
        return found

    def scrub(self) -> None:
        """Leave no trace of what was removed, which lingers in free pages and in the postings."""
        if self.has_fts5:
            self.db.execute("INSERT INTO postings (postings) VALUES ('delete-all')")
            self.db.execute(f"INSERT INTO postings (rowid, {_COLUMNS}) SELECT * FROM documents")
        self.commit()
        self.db.execute("VACUUM")

    def is_sound(self) -> bool:
        return bool(self.db.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)])

    def close(self) -> None:
        """Drop the connection, and with it whatever was not committed."""
        if self._connection is not None:
            self._connection.close()
        self._connection = None
        self._term_changes.clear()
        self._size_changes.clear()

    def discard(self) -> None:
        """Delete the index, so that its next use starts empty."""
        self.close()
        remove(self.path)
        remove(self.path + "-journal")

    def move_to_memory(self) -> None:
        """Go on with a private copy, for when the file cannot be written."""
        self.close()
        stored = None
        try:
            if not self.is_temporary and os.path.exists(self.path):
                stored = self._connect(patience=0)
                self._connection = sqlite3.connect(":memory:")
                # Taking the read lock fails on a busy file, where a backup would wait for ever.
                stored.execute("BEGIN").execute("SELECT count(*) FROM state").fetchall()
                stored.backup(self._connection)
        except (sqlite3.Error, OSError):
            self.close()
        finally:
            self.is_temporary = True
            if stored:
                stored.close()

    def _measure(self, fields: Sequence[str], sign: int) -> set[str]:
        if not self._size_changes:
            self.db.execute(f"PRAGMA cache_size = {_PAGES_FOR_WRITING}")
        self._size_changes["documents"] += sign
        distinct: set[str] = set()
        for name, field in zip(FIELDS, fields):
            field_terms = field.split()
            self._size_changes[name] += sign * len(field_terms)
            distinct.update(field_terms)
        return distinct - {"|"}

    def _connect(self, patience: float) -> sqlite3.Connection:
        if not self.is_temporary and not os.path.exists(self.path):
            make_private_folder(os.path.dirname(self.path))
            os.close(os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o600))
        db = sqlite3.connect(":memory:" if self.is_temporary else self.path, timeout=patience)
        try:
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute(f"PRAGMA cache_size = {_PAGES_FOR_READING}")
            layout = db.execute("PRAGMA user_version").fetchone()[0] or self._create(db)
        except sqlite3.Error:
            db.close()
            raise
        self.has_fts5 = layout == _WITH_FTS5
        return db

    def _create(self, db: sqlite3.Connection) -> int:
        db.executescript(f"BEGIN IMMEDIATE; {_TABLES} {self._schema}")
        layout: int = db.execute("PRAGMA user_version").fetchone()[0]
        if not layout:
            try:
                db.execute(_FULL_TEXT)
                layout = _WITH_FTS5
            except sqlite3.OperationalError as error:
                if "fts5" not in str(error):
                    raise
                layout = _WITHOUT_FTS5
            db.execute(f"PRAGMA user_version = {layout}")
        db.commit()
        return layout


def frequencies(indexes: Iterable[Index], wanted: Iterable[str]) -> dict[str, int]:
    """How many documents hold each of the `wanted` terms that any holds."""
    found: dict[str, int] = {}
    in_order = sorted(wanted)
    for index in indexes:
        for term, count in index.select("SELECT * FROM vocabulary WHERE term IN ({})", in_order):
            found[term] = found.get(term, 0) + count
    return found


def recovering(
    indexes: Sequence[Index], action: Callable[[], Result], *, in_a_hurry: bool = False
) -> Result:
    """Run `action`, which brings `indexes` up to date and uses them, whatever state they are in.

    Damaged indexes are deleted and built again. Unwritable ones are copied to memory, if there
    is time.
    """
    for attempt in range(3):
        try:
            return action()
        except (sqlite3.Error, OSError, BusyError) as error:
            if attempt == 0 and is_damage(error):
                try:
                    for index in indexes:
                        index.discard()
                    continue
                except OSError:
                    pass
            if in_a_hurry:
                raise
            for index in indexes:
                index.move_to_memory()
    return action()


def is_damage(error: Exception) -> bool:
    return isinstance(error, sqlite3.Error) and not any(why in str(error) for why in _UNAVAILABLE)


def is_busy(error: Exception) -> bool:
    """Whether another process was only in the way."""
    is_locked = isinstance(error, sqlite3.Error) and "locked" in str(error)
    return is_locked or isinstance(error, BusyError)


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
