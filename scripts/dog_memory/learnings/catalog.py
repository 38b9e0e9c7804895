"""The index of one source of entries, kept in step with it.

The index remembers the length and checksum of the part of the source that it has read. If that
part is unchanged, only the rest is read. If not, lines that are gone are dropped and lines that
are new are added. Work is committed in steps, so a build that is cut short resumes.
"""

from __future__ import annotations

import time
import zlib

from dog_memory.core import clock, jsonl
from dog_memory.core.files import Lock, locked
from dog_memory.core.paths import lock_path, name_for
from dog_memory.core.text import encode
from dog_memory.learnings.sources import TEAM, Source
from dog_memory.search.index import Index
from dog_memory.search.words import fold
from dog_memory.store.entry import as_text, cited_files, derive_id, entry_from, id_of, lesson_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import BinaryIO

    from dog_memory.store.entry import Entry

    Progress = Callable[[int, int], None]

# `files` has the paths that an entry cites; its `paths` also those that dog only guessed.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (
    row INTEGER PRIMARY KEY, id UNIQUE, digest UNIQUE, lesson, saved, pinned, base, paths);
CREATE INDEX IF NOT EXISTS by_lesson ON entries (lesson);
CREATE INDEX IF NOT EXISTS by_time ON entries (saved, row, paths);
CREATE INDEX IF NOT EXISTS pinned_only ON entries (saved) WHERE pinned;
CREATE TABLE IF NOT EXISTS lines (row INTEGER PRIMARY KEY, raw);
CREATE TABLE IF NOT EXISTS tags (tag, row, PRIMARY KEY (tag, row)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (path, row, PRIMARY KEY (path, row)) WITHOUT ROWID;
"""
_ENTRIES_PER_COMMIT = 2000
# What a caller in a hurry will read through, to check it or to compare it line by line.
_HURRIED_CHECK_BYTES = 50_000_000
_HURRIED_COMPARE_BYTES = 3_000_000


class Stored:
    """An entry together with the place that holds it."""

    def __init__(self, catalog: Catalog, row: int, entry_id: str, saved: float, raw: bytes) -> None:
        entry = entry_from(jsonl.parse_object(raw))
        if entry is None:
            import sqlite3

            raise sqlite3.DatabaseError("the index holds a line that is not an entry")
        self.catalog = catalog
        self.source = catalog.source
        self.row = row
        self.id = entry["id"] = entry_id
        self.saved = saved
        self.raw = raw
        self.entry: Entry = entry


class Catalog:
    def __init__(self, source: Source, patience: float = 120.0) -> None:
        self.source = source
        prefix = TEAM if source.kind == TEAM else "entries"
        self.index = Index(f"{prefix}-{name_for(source.path)}", _SCHEMA, patience)

    def lock(self) -> Lock:
        """Guards the source and its index alike."""
        return locked(lock_path(self.source.path), self.index.patience)

    def is_current(self) -> bool:
        return bool(self.index.state().get("signature") == self.source.signature())

    def sync(self, progress: Progress | None = None, deadline: float | None = None) -> bool:
        """Catch up with the source. False if the index may still hold entries that are gone.

        At `deadline`, by time.monotonic, it stops, having indexed only the older entries.
        """
        if self.is_current():
            return True
        if self.index.is_temporary:
            return self._catch_up(progress, deadline)
        self.index.close()  # The file may be deleted and made anew while this waits for the lock.
        with self.lock():
            return self.is_current() or self._catch_up(progress, deadline)

    def follow_write(
        self, removed: Sequence[Stored], kept: bytes | None, progress: Progress | None
    ) -> None:
        """Catch up cheaply after the lock's holder appended to the current source.

        If it first rewrote the file, `kept` is what was left once `removed` had gone.
        """
        state = self.index.state()
        if kept is not None:
            self._drop([stored.row for stored in removed])
            self.index.set_state(size=len(kept), checksum=zlib.crc32(kept), signature=None)
            self.index.set_state(unreadable=self.unreadable_lines(), unreadable_at_end=0)
        elif state.get("checksum") == -1:
            self.sync(progress)
            return
        signature = self.source.signature()
        with self.source.open() as handle:
            self._read_on(handle, signature, progress, None)

    def count(self, condition: str = "1", values: Sequence[object] = ()) -> int:
        if condition == "1":
            return int(self.index.state().get("documents", 0))
        sql = f"SELECT count(*) FROM entries WHERE {condition}"
        return int(self.index.db.execute(sql, values).fetchone()[0])

    def unreadable_lines(self) -> int:
        state = self.index.state()
        return int(state.get("unreadable", 0) + state.get("unreadable_at_end", 0))

    def select(self, clause: str = "", values: Sequence[object] = ()) -> list[Stored]:
        """The entries that the SQL `clause` (WHERE, ORDER BY, LIMIT) picks from `entries`."""
        sql = f"SELECT row, id, saved, raw FROM entries CROSS JOIN lines USING (row) {clause}"
        return [Stored(self, *found) for found in self.index.db.execute(sql, values).fetchall()]

    def at(self, rows: Iterable[int]) -> dict[int, Stored]:
        sql = "SELECT row, id, saved, raw FROM entries JOIN lines USING (row) WHERE row IN ({})"
        return {found[0]: Stored(self, *found) for found in self.index.select(sql, list(rows))}

    def with_id(self, entry_id: str) -> Stored | None:
        return next(iter(self.select("WHERE id = ?", [entry_id])), None)

    def with_lesson(self, entry: Entry) -> Stored | None:
        lesson = lesson_of(entry)
        alike = self.select("WHERE lesson = ?", [_digest(encode(lesson))])
        return next((stored for stored in alike if lesson_of(stored.entry) == lesson), None)

    def _catch_up(self, progress: Progress | None, deadline: float | None) -> bool:
        signature = self.source.signature()
        state = self.index.state()
        size = state.get("size", 0)
        with self.source.open() as handle:
            if deadline and size > _HURRIED_CHECK_BYTES:
                return False
            if _checksum(handle, size) != state.get("checksum", 0):
                if deadline and max(size, handle.seek(0, 2)) > _HURRIED_COMPARE_BYTES:
                    return False
                self._drop_what_is_gone(handle)
            self._read_on(handle, signature, progress, deadline)
        return True

    def _drop_what_is_gone(self, handle: BinaryIO) -> None:
        gone = dict(self.index.db.execute("SELECT digest, row FROM entries"))
        handle.seek(0)
        for raw, _ in jsonl.records(handle):
            gone.pop(_digest(raw), None)
        self._drop(list(gone.values()))
        self.index.set_state(size=0, checksum=0, unreadable=0)

    def _drop(self, rows: list[int]) -> None:
        self.index.remove(rows)
        for table in ("entries", "lines", "tags", "files"):
            self.index.select(f"DELETE FROM {table} WHERE row IN ({{}})", rows)

    def _read_on(
        self, handle: BinaryIO, signature: str, progress: Progress | None, deadline: float | None
    ) -> None:
        state = self.index.state()
        size, checksum, unreadable = (
            state.get(key, 0) for key in ("size", "checksum", "unreadable")
        )
        # Unreadable lines at the end may be an entry half written, so they are read again.
        settled = {"size": size, "checksum": checksum, "unreadable": unreadable}
        total = handle.seek(0, 2)
        handle.seek(size)
        added = 0
        for raw, value in jsonl.records(handle):
            size, checksum = size + len(raw), zlib.crc32(raw, checksum)
            entry = entry_from(value)
            if entry is None:
                unreadable += not jsonl.is_blank(raw)
                continue
            is_ended = raw.endswith(b"\n")
            settled = {"size": size, "checksum": checksum if is_ended else -1}
            settled["unreadable"] = unreadable
            is_new = self._add(raw, entry)
            added += is_new
            is_late = is_new and deadline is not None and time.monotonic() > deadline
            if is_late or (is_new and added % _ENTRIES_PER_COMMIT == 0):
                self.index.set_state(signature=None, **settled)
                self.index.commit()
            if is_late and size < total:
                return
            if progress:
                progress(size, total)
        at_end = unreadable - settled["unreadable"]
        self.index.set_state(signature=signature, unreadable_at_end=at_end, **settled)
        self.index.commit()

    def _add(self, raw: bytes, entry: Entry) -> bool:
        db = self.index.db
        digest = _digest(raw)
        if db.execute("SELECT 1 FROM entries WHERE digest = ?", [digest]).fetchone():
            return False
        entry_id = id_of(entry)
        if db.execute("SELECT 1 FROM entries WHERE id = ?", [entry_id]).fetchone():
            entry_id = derive_id(entry_id, str(digest))
        title, body, tags, files = entry["title"], entry["body"], entry["tags"], entry["files"]
        cited = cited_files(entry)
        row = self.index.add(
            title=title,
            cues="\n".join(entry.get("cues", ())),
            tags=" ".join(tags),
            body=" ".join([_after(title, body), *cited]),
            folded="\n".join(map(fold, [title, body, *tags, *files])),
        )
        lesson = _digest(encode(lesson_of(entry)))
        pinned = bool(entry.get("pinned")) and self.source.kind != TEAM
        base = encode(as_text(entry.get("base")))
        saved, paths = clock.parse(entry["ts"]) or 0, "\n".join(map(path_key, files))
        db.execute(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (row, entry_id, digest, lesson, saved, pinned, base, paths),
        )
        db.execute("INSERT INTO lines VALUES (?, ?)", (row, raw))
        db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", [(fold(t), row) for t in tags])
        db.executemany(
            "INSERT OR IGNORE INTO files VALUES (?, ?)", [(path_key(path), row) for path in cited]
        )
        return True


def path_key(path: str) -> str:
    """A path as the `files` table holds it."""
    return fold(path).replace("\\", "/").removeprefix("./")


def _after(title: str, body: str) -> str:
    """The body without the title that was taken from its start, which would count twice."""
    start = title.rstrip("…")
    is_taken = body.startswith(start) and not body[len(start) : len(start) + 1].isalnum()
    return body[len(start) :] if is_taken else body


def _digest(data: bytes) -> int:
    return zlib.crc32(data) << 31 ^ zlib.crc32(data[::-1])


def _checksum(handle: BinaryIO, size: int) -> int | None:
    """Of the first `size` bytes; None if there are fewer."""
    checksum = 0
    while size:
        block = handle.read(min(size, 1 << 20))
        if not block:
            return None
        size, checksum = size - len(block), zlib.crc32(block, checksum)
    return checksum
