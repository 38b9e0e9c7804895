"""The mirrors of entries: a JSONL file with the history beside it, and the team's folder.

An entry reaches history before it leaves the live file, and the live file is only appended to or
replaced whole, so a crash at any moment loses nothing.
"""

from __future__ import annotations

import os
import sqlite3
import stat
from collections.abc import Collection, Iterator, Sequence

from dog_memory.core import clock, files, jsonl
from dog_memory.core.paths import name_for, names_in
from dog_memory.core.text import encode
from dog_memory.search.index import Selection
from dog_memory.search.words import fold, reads_as_an_order, terms
from dog_memory.store.entry import (
    LOCAL,
    MAX_ENTRY_BYTES,
    TEAM,
    Entry,
    Found,
    as_text,
    cited_files,
    derive_id,
    entry_from,
    id_of,
    is_id,
    is_pattern,
    is_rule,
    lesson_of,
    saved_at,
    without,
)
from dog_memory.store.mirror import Mirror, Patience, convert_if_foreign, digest_of

Condition = tuple[str, list[object]]

REPLACED, FORGOTTEN, WITHDRAWN = "replaced", "forgotten", "withdrawn"
# Marks that few entries have, and by which they are found quickly.
PINNED, RULES, TRIGGERS, PATTERNS, ORDERS = 1, 2, 4, 8, 16
MOST_VALUES = 500  # Of ids or paths in a `Filter`, and of entries that are held at a time.
# A team file is indented, so it is longer than its entry's line.
_MAX_TEAM_FILE_BYTES = 2 * MAX_ENTRY_BYTES
_SELECT = "SELECT row, id, saved, raw FROM entries CROSS JOIN lines USING (row)"


class Filter:
    """Which entries are wanted. Each argument that is given narrows them."""

    def __init__(
        self,
        *,
        tags: Sequence[str] = (),
        files: Sequence[str] = (),
        since: float | None = None,
        mark: int = 0,
        citing: Sequence[str] | None = None,
        ids: Sequence[str] | None = None,
    ) -> None:
        """`files` are parts of paths, guessed ones too. `citing` are whole paths, any will do."""
        self.tags = [fold(tag) for tag in tags]
        self.files = files
        self.since = since
        self.mark = mark
        self.citing = citing
        self.ids = ids
        # Tags that no entry has as they are, and that therefore match inside others.
        self.partial_tags: Collection[str] = ()

    def condition(self, bases: Sequence[str] | None) -> Condition:
        tests: list[tuple[str, Sequence[object]]] = []
        if self.since is not None:
            tests.append(("saved >= ?", [self.since]))
        for tag in self.tags:
            test = "instr(tag, ?)" if tag in self.partial_tags else "tag = ?"
            tests.append((f"row IN (SELECT row FROM tags WHERE {test})", [tag]))
        tests += [("instr(paths, ?)", [path_key(part)]) for part in self.files]
        if self.mark:
            tests.append((f"marks AND marks & {self.mark}", []))
        if bases is not None:
            tests.append((f"base IN ({_places(bases)})", [*map(encode, bases)]))
        if self.ids is not None:
            tests.append((f"id IN ({_places(self.ids[:MOST_VALUES])})", self.ids[:MOST_VALUES]))
        if self.citing is not None:
            keys = [path_key(path) for path in self.citing[:MOST_VALUES]]
            tests.append((f"row IN (SELECT row FROM files WHERE path IN ({_places(keys)}))", keys))
        return " AND ".join(sql for sql, _ in tests), [v for _, values in tests for v in values]


class Entries(Mirror):
    """Every entry of one file, whoever may see it. To read for a project, ask its `Memory`."""

    # `files` has the paths that an entry cites; its `paths` also those that dog only guessed.
    SCHEMA = """
    CREATE TABLE IF NOT EXISTS entries (
        row INTEGER PRIMARY KEY, id UNIQUE, namesake_of, lesson, saved, marks, base, domain, paths);
    CREATE INDEX IF NOT EXISTS by_lesson ON entries (lesson);
    CREATE INDEX IF NOT EXISTS by_time ON entries (saved, row, paths);
    CREATE INDEX IF NOT EXISTS marked ON entries (saved, row, marks) WHERE marks;
    CREATE INDEX IF NOT EXISTS namesakes ON entries (namesake_of) WHERE namesake_of IS NOT NULL;
    CREATE TABLE IF NOT EXISTS tags (tag, row, PRIMARY KEY (tag, row)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS files (path, row, PRIMARY KEY (path, row)) WITHOUT ROWID;
    """
    TABLES = ("entries", "tags", "files")

    def __init__(
        self, path: str, source: str, patience: Patience | None = None, name: str = ""
    ) -> None:
        prefix = TEAM if source == TEAM else "entries"
        super().__init__(path, source, f"{prefix}-{name_for(path)}", patience)
        self.name = name or source
        self.history_path = os.path.join(os.path.dirname(path), "history.jsonl")

    def parse(self, value: Entry | None) -> Entry | None:
        return entry_from(value)

    def selection(
        self,
        wanted: Filter | None = None,
        hidden: Collection[int] = (),
        bases: Sequence[str] | None = None,
    ) -> Selection:
        sql, values = (wanted or Filter()).condition(bases)
        if hidden or self.source == TEAM:  # The team's index has rows for unreadable files too.
            sql = f"{sql or 1} AND row NOT IN ({','.join(map(str, hidden))})"
        return Selection(self.index, sql and f"SELECT row FROM entries WHERE {sql}", values)

    def newest(self, among: Selection, limit: int = -1, oldest_first: bool = False) -> list[Found]:
        order = "ORDER BY saved, row" if oldest_first else "ORDER BY saved DESC, row DESC"
        found = self._select(
            f"WHERE row IN ({_rows(among)} {order} LIMIT ?)", [*among.values, limit]
        )
        return sorted(found, key=lambda each: (each.saved, each.row), reverse=not oldest_first)

    def one_by_one(self, among: Selection) -> Iterator[Found]:
        """Oldest first, without holding them all."""
        found = self.query(f"{_rows(among)} ORDER BY saved, row", among.values)
        for start in range(0, len(found), MOST_VALUES):
            rows = [row for (row,) in found[start : start + MOST_VALUES]]
            yield from map(self.at(rows).__getitem__, rows)

    def count(self, among: Selection) -> int:
        if not among.among:
            return int(self.read(self.index.state).get("documents", 0))
        return int(self.query(f"SELECT count(*) FROM ({among.among})", among.values)[0][0])

    def domains(self, among: Selection) -> list[tuple[str, int, int]]:
        """For each "[Domain]" with which titles start: how many do, and the row of one."""
        sql = f"SELECT domain, count(*), max(row) FROM entries WHERE row IN ({_rows(among)})"
        return self.query(f"{sql} GROUP BY domain", among.values)

    def at(self, rows: Sequence[int]) -> dict[int, Found]:
        listed = ",".join(map(str, rows))
        return {found.row: found for found in self._select(f"WHERE row IN ({listed})")}

    def with_id(self, entry_id: str) -> Found | None:
        found = self._select("WHERE id = ?", [entry_id]) if entry_id.isascii() else []
        return found[0] if found else None

    def with_id_starting(self, start: str) -> list[Found]:
        """Two at the most, which is enough to know whether `start` tells one from the rest."""
        clause = "WHERE id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT 2"
        return self._select(clause, [start]) if start.isascii() else []

    def with_lesson(self, entry: Entry) -> Found | None:
        lesson = lesson_of(entry)
        alike = self._select("WHERE lesson = ?", [digest_of(encode(lesson))])
        return next((found for found in alike if lesson_of(found.entry) == lesson), None)

    def with_title_like(self, title: str) -> list[Found]:
        clause = "WHERE row IN (SELECT row FROM documents WHERE title = ?)"
        return self._select(clause, [" ".join(terms(title))])

    def has_tag(self, tag: str) -> bool:
        return bool(self.query("SELECT 1 FROM tags WHERE tag = ? LIMIT 1", [tag]))

    def has_base_other_than(self, bases: Sequence[str]) -> bool:
        sql = f"SELECT 1 FROM entries WHERE base NOT IN ({_places(bases)}) LIMIT 1"
        return bool(self.query(sql, [*map(encode, bases)]))

    def cites_files(self) -> bool:
        return bool(self.query("SELECT 1 FROM files LIMIT 1"))

    def hidden_rows(self, muted: Collection[str], mine: Sequence[Entries]) -> set[int]:
        """Those that are muted, that repeat another, or of which `mine` have a version as late."""
        theirs = self.query("SELECT row, id, lesson, saved FROM entries ORDER BY id")
        first_with: dict[int, int] = {}
        hidden = {row for row, _, text, _ in theirs if first_with.setdefault(text, row) != row}
        hidden.update(row for row, entry_id, _, _ in theirs if entry_id in muted)
        for index in (each.index for each in mine):
            sql = "SELECT {0}, saved FROM entries WHERE {0} IN ({{}})"
            my_ids = dict(index.select(sql.format("id"), [each[1] for each in theirs]))
            my_lessons = dict(index.select(sql.format("lesson"), [each[2] for each in theirs]))
            hidden.update(
                row
                for row, entry_id, lesson, saved in theirs
                if lesson in my_lessons or my_ids.get(entry_id, -1) >= saved
            )
        return hidden

    def history(self) -> list[Entry]:
        """What was replaced, forgotten or withdrawn, in the order in which it went."""
        entries = map(entry_from, jsonl.read_objects(self.history_path))
        return [entry | {"id": id_of(entry)} for entry in entries if entry]

    def skim(self, wanted: int) -> tuple[list[Found], int]:
        """For when the index is not ready: the last entries and the marked, and about how many.

        Their rows are negative, so as not to be taken for the index's.
        """
        with self.open() as handle:
            lines = [line for line in handle if b"{" in line[:4]]
        marks = (b'"pinned"', b'"kind"', b'"triggers"')
        found = [
            Found(self, row - len(lines), id_of(entry), saved_at(entry), line, entry)
            for row, line in enumerate(lines)
            if row >= len(lines) - wanted or any(mark in line for mark in marks)
            if (entry := entry_from(jsonl.parse_object(line)))
        ]
        return found, len(lines)

    def write(
        self, add: Sequence[Entry] = (), retire: Sequence[Found] = (), reason: str = REPLACED
    ) -> None:
        """Durably append `add`, and move `retire` to history; or do neither. Hold the lock."""
        if not retire:
            return self.append(add)
        # Of lines with one id the first has it, so the others keep theirs by having it written.
        ids = ",".join(f"'{found.id}'" for found in retire)  # An id needs no escaping.
        namesakes = self._select(f"WHERE namesake_of IN ({ids}) AND id NOT IN ({ids})")
        stamp = {"retired": reason, "retired_ts": clock.now()}
        convert_if_foreign(self.history_path)
        size = os.path.getsize(self.history_path) if os.path.exists(self.history_path) else 0
        lines = b"".join(jsonl.line_for(found.entry | stamp) for found in retire)
        files.append_durably(self.history_path, lines)
        unwanted = {found.raw for found in [*retire, *namesakes]}
        try:
            return self.remove(unwanted, [*(each.entry for each in namesakes), *add])
        except Exception:
            with self.open() as live:
                if retire[0].raw in live.read():
                    os.truncate(self.history_path, size)
            raise

    def _select(self, clause: str, values: Sequence[object] = ()) -> list[Found]:
        def found(row: int, entry_id: str, saved: float, raw: bytes) -> Found:
            entry = entry_from(jsonl.parse_object(raw))
            if entry is None:
                raise sqlite3.DatabaseError("the index holds a line that is not an entry")
            return Found(self, row, entry_id, saved, raw, entry)

        return self.read(lambda: [found(*row) for row in self.query(f"{_SELECT} {clause}", values)])

    def _subject(self, record: Entry) -> str:
        return id_of(record)

    def _saved(self, entry: Entry) -> float:
        return saved_at(entry)

    def _index(self, record: Entry, digest: int) -> int:
        db = self.index.db
        entry_id, namesake_of = id_of(record), None
        if db.execute("SELECT 1 FROM entries WHERE id = ?", [entry_id]).fetchone():
            entry_id, namesake_of = derive_id(entry_id, str(digest)), entry_id
        title, body, tags, paths = (record[key] for key in ("title", "body", "tags", "files"))
        cited = cited_files(record)
        row = self.index.add(
            title=title,
            cues="\n".join(record.get("cues", ())),
            tags=" ".join(tags),
            body=" ".join([_after(title, body), *cited]),
            folded="\n".join(map(fold, [title, body, *tags, *paths])),
        )
        values = (
            *(row, entry_id, namesake_of, digest_of(encode(lesson_of(record)))),
            *(self._saved(record), marks_of(record), encode(as_text(record.get("base")))),
            *(encode(domain_of(title)).decode(), "\n".join(map(path_key, paths))),
        )
        db.execute(f"INSERT INTO entries VALUES ({_places(values)})", values)
        db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", [(fold(t), row) for t in tags])
        db.executemany(
            "INSERT OR IGNORE INTO files VALUES (?, ?)", [(path_key(path), row) for path in cited]
        )
        return row


class TeamFolder(Entries):
    """<repo>/.dog/learnings, one entry a file. The files are untrusted input."""

    def __init__(self, root: str, patience: Patience | None = None) -> None:
        super().__init__(os.path.join(root, ".dog", "learnings"), TEAM, patience)
        self._signatures: dict[str, str] | None = None
        self._signature = ""

    def is_linked(self) -> bool:
        return os.path.islink(self.path) or os.path.islink(os.path.dirname(self.path))

    def file_of(self, entry_id: str) -> str:
        return f"{self.path}{os.sep}{entry_id}.json"

    def ids(self) -> list[str]:
        names = [] if self.is_linked() else names_in(self.path)
        return [name[:-5] for name in names if name.endswith(".json") and is_id(name[:-5])]

    def entry_in(self, entry_id: str) -> Entry | None:
        """What the file holds, less what is not a teammate's to set. None if it is unreadable."""
        try:
            status = os.lstat(self.file_of(entry_id))
            if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_TEAM_FILE_BYTES:
                return None
            with open(self.file_of(entry_id), "rb") as handle:
                entry = entry_from(jsonl.parse_object(handle.read()))
        except OSError:
            return None
        if entry is None or len(jsonl.line_for(entry)) > MAX_ENTRY_BYTES:
            return None
        return without(LOCAL, entry) | {"id": entry_id}

    def signature(self) -> str:
        self._listing()
        return self._signature

    def unreadable_places(self) -> list[tuple[str, int]]:
        return [(self.file_of(each), 1) for each in self.ids() if self.entry_in(each) is None]

    def skim(self, wanted: int) -> tuple[list[Found], int]:
        return [], 0

    def _listing(self) -> dict[str, str]:
        if self._signatures is None:
            self._signatures = {each: files.signature(self.file_of(each)) for each in self.ids()}
            listed = "\n".join(map(" ".join, self._signatures.items()))
            self._signature = str(digest_of(listed.encode())) if listed else ""
        return self._signatures

    def _saved(self, entry: Entry) -> float:
        """No entry is later than its file, whatever a teammate's clock said."""
        return min(super()._saved(entry), int(os.path.getmtime(self.file_of(entry["id"]))))

    def _catch_up(self) -> bool:
        db = self.index.db
        wanted = {digest_of(" ".join(pair).encode()): pair[0] for pair in self._listing().items()}
        known = dict(db.execute("SELECT digest, row FROM digests"))
        self._drop([row for digest, row in known.items() if digest not in wanted])
        waiting = [digest for digest in wanted if digest not in known][::-1]
        while waiting:
            digest = waiting.pop()
            if entry := self.entry_in(wanted[digest]):
                self._add(jsonl.line_for(entry), entry, digest)
            else:
                row = self.index.add(title="", body="")
                db.execute("INSERT INTO digests VALUES (?, ?, NULL)", (row, digest))
            if self.patience.is_over():
                break
        unreadable = db.execute("SELECT count(*) FROM digests WHERE subject IS NULL").fetchone()[0]
        self.index.set_state(signature=None if waiting else self.signature(), unreadable=unreadable)
        self.index.commit()
        return True


def marks_of(entry: Entry) -> int:
    marks = {
        PINNED: entry.get("pinned"),
        RULES: is_rule(entry),
        ORDERS: not is_rule(entry) and reads_as_an_order(entry["title"]),
        TRIGGERS: entry.get("triggers"),
        PATTERNS: any(map(is_pattern, cited_files(entry))),
    }
    return sum(mark for mark, has_it in marks.items() if has_it)


def domain_of(title: str) -> str:
    """Of a title in the form "[Domain] Topic"; else empty."""
    domain, bracket, _ = title[1:].partition("]")
    return domain.strip() if title.startswith("[") and bracket else ""


def path_key(path: str) -> str:
    """A path as the `files` table holds it."""
    return fold(path).replace("\\", "/").removeprefix("./")


def _after(title: str, body: str) -> str:
    """The body without the title that was taken from its start, which would count twice."""
    start = title.rstrip("…")
    is_taken = body.startswith(start) and not body[len(start) : len(start) + 1].isalnum()
    return body[len(start) :] if is_taken else body


def _rows(among: Selection) -> str:
    return among.among or "SELECT row FROM entries"


def _places(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))
