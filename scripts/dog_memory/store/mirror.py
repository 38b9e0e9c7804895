"""A JSONL file with its lock and its SQLite cache. Nothing else syncs, repairs or writes either.

The cache remembers the length and checksum of the part of the file that it has read. If that part
is unchanged, only the rest is read. If not, lines that are gone are dropped and lines that are
new are added. Work is committed in steps, so a build that is cut short resumes.
"""

from __future__ import annotations

import io
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Collection, Sequence

from dog_memory.core import files, jsonl
from dog_memory.core.errors import BusyError
from dog_memory.core.jsonl import Record
from dog_memory.search.index import Index, is_damage, recovering

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO, TypeVar

    Result = TypeVar("Result")

OnProgress = Callable[[int, int], None]

# `row` is the line's document in the index. Lines with one `subject` depend on their order.
_LINES = """
CREATE TABLE IF NOT EXISTS lines (row INTEGER PRIMARY KEY, raw);
CREATE TABLE IF NOT EXISTS digests (row INTEGER PRIMARY KEY, digest UNIQUE, subject);
"""
_LINES_PER_COMMIT = 2000
# What a caller in a hurry will read through: to check it, to compare it line by line, and to
# index it in memory.
_HURRIED_CHECK_BYTES = 50_000_000
_HURRIED_COMPARE_BYTES = 3_000_000
_HURRIED_COPY_BYTES = 500_000
_UNENDED = -1  # In place of a checksum: the last line may yet grow.


class Patience:
    """How many seconds a caller waits for a lock, and for indexing; and who hears of progress."""

    def __init__(
        self, lock: float = 120.0, indexing: float | None = None, progress: OnProgress | None = None
    ) -> None:
        self.lock = lock
        self.progress = progress
        self.in_a_hurry = indexing is not None
        self._deadline = time.monotonic() + (float("inf") if indexing is None else indexing)

    def is_over(self) -> bool:
        return time.monotonic() > self._deadline


class Mirror:
    """`with mirror:` holds the lock, which every write needs, and which may be nested."""

    SCHEMA = ""
    TABLES: tuple[str, ...] = ()  # Those of SCHEMA that have a `row`.

    def __init__(self, path: str, source: str, cache_name: str, patience: Patience | None) -> None:
        """`source` is what the file is to the project."""
        self.path = path
        self.source = self.name = source
        self.patience = patience or Patience()
        self.index = Index(cache_name, _LINES + self.SCHEMA, self.patience.lock)
        self.is_being_read = False
        self._locks: list[files.Lock] = []

    def parse(self, value: Record | None) -> Record | None:
        """A stored object in its usual types; None if it is not one of this file's records."""
        raise NotImplementedError

    def _subject(self, record: Record) -> str:
        raise NotImplementedError

    def _index(self, record: Record, digest: int) -> int:
        """Add the record to the index and to TABLES, and return its row."""
        raise NotImplementedError

    def __enter__(self) -> None:
        if not self._locks and not self.index.is_temporary:
            self.index.close()  # Whoever has the lock may delete the cache and make it anew.
        lock = files.locked(self.path, self.patience.lock)
        lock.__enter__()
        self._locks.append(lock)

    def __exit__(self, *_: object) -> None:
        self._locks.pop().__exit__()

    # Reading

    def signature(self) -> str:
        """Changes whenever the content may have; empty if there is nothing."""
        return files.signature(self.path)

    def open(self) -> BinaryIO:
        # A pipe or a device in the file's place would be read for ever.
        return jsonl.open_lines(self.path) if os.path.isfile(self.path) else io.BytesIO()

    def is_current(self) -> bool:
        return bool(self.index.state().get("signature") == self.signature())

    def read(self, action: Callable[[], Result]) -> Result:
        """Run `action`, which only reads, once the cache is up to date. It may be run again."""
        return action() if self.is_being_read else reading([self], lambda _: action())

    def query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        return self.read(lambda: self.index.db.execute(sql, values).fetchall())

    def unreadable_count(self) -> int:
        state = self.read(self.index.state)
        return int(state.get("unreadable", 0) + state.get("unreadable_at_end", 0))

    def unreadable_places(self) -> list[tuple[str, int]]:
        """The file and line number of each."""
        places, number = [], 1
        with self.open() as lines:
            for raw, value in jsonl.records(lines):
                if self.parse(value) is None and not jsonl.is_blank(raw):
                    places.append((self.path, number))
                number += raw.count(b"\n")
        return places

    def examine(self) -> str:
        """Check the cache through and through, mend it, and say how it was found."""
        state = "was missing, built"
        try:
            if os.path.exists(self.index.path):
                if not self.index.is_sound():
                    raise sqlite3.DatabaseError("the cache failed its check")
                state = "up to date" if self._is_true_to_the_file() else "was behind, caught up"
        except sqlite3.Error as error:
            state = "was damaged, rebuilt" if is_damage(error) else "was busy"
            if is_damage(error):
                self.index.discard()
        self.read(lambda: None)
        return "locked or not writable, so kept in memory" if self.index.is_temporary else state

    def _is_true_to_the_file(self) -> bool:
        """An edit can leave the signature as it was, so this compares the content too."""
        if not self.is_current():
            return False
        state = self.index.state()
        with self.open() as handle:
            if state.get("checksum") in (None, _UNENDED, _checksum(handle, state.get("size", 0))):
                return True
        self.index.set_state(signature=None)
        self.index.commit()
        return False

    # Writing

    def append(self, records: Sequence[Record]) -> None:
        """When this returns, `records` are on disk."""
        if not records:
            return
        convert_if_foreign(self.path)
        lines = b"".join(map(jsonl.line_for, records))
        state = self.read(self.index.state)
        is_known = state.get("signature") == self.signature() and state.get("checksum") != _UNENDED
        signature = files.append_durably(self.path, lines)

        def read_on() -> None:
            with self.open() as handle:
                self._read_on(handle, signature)

        self._follow(read_on if is_known else self._catch_up)

    def remove(self, unwanted: Collection[bytes], add: Sequence[Record] = ()) -> None:
        """In one step, take out the records whose bytes are `unwanted`, and append others."""
        state = self.read(self.index.state)
        left: list[tuple[int, int]] = []

        def edit(lines: list[bytes]) -> bytes:
            known = b"".join(lines)
            if not set(lines).issuperset(unwanted):  # A record may be spread over lines.
                lines = [raw for raw, _ in jsonl.records(lines)]
            if not set(lines).issuperset(unwanted):
                raise files.EditedMeanwhileError(f"{self.path} was edited just now. Try again.")
            kept = b"".join(line for line in lines if line not in unwanted)
            is_known = (len(known), zlib.crc32(known)) == (state["size"], state["checksum"])
            left[:] = [(len(kept), zlib.crc32(kept))] if is_known else []
            ending = b"\n" if add and kept[-1:] not in (b"", b"\n") else b""
            return kept + ending + b"".join(map(jsonl.line_for, add))

        def catch_up() -> None:
            if left:  # The rest is as the cache has it, so need not be compared.
                sql = "SELECT row FROM digests WHERE digest IN ({})"
                self._drop([row for (row,) in self.index.select(sql, [*map(digest_of, unwanted)])])
                self.index.set_state(size=left[0][0], checksum=left[0][1])
            self._catch_up()

        rewrite_lines(self.path, edit)
        self._follow(catch_up)

    def scrub(self) -> None:
        """Leave no trace in the cache of what has left the file.

        Deleting the cache is the last resort: whoever has it open would take the next one's
        journal for its own, and Windows would refuse.
        """
        try:
            if not self.index.is_temporary:
                self.sync()
                return self.index.scrub()
        except (sqlite3.Error, OSError):
            pass
        return self.index.discard()

    def _follow(self, catch_up: Callable[[], object]) -> None:
        try:
            catch_up()
        except (sqlite3.Error, OSError):
            self.index.close()  # The file is written, and the next reader catches up.

    # Keeping the cache in step

    def sync(self) -> bool:
        """Catch up with the file. False if the cache may still hold what is gone.

        That happens only in a hurry, when the cache may also be left without the newer lines.
        """
        try:
            return self._sync()
        except (sqlite3.Error, OSError, BusyError) as error:
            can_be_mended = is_damage(error) and os.access(self.index.path, os.W_OK)
            if can_be_mended or not self.patience.in_a_hurry:
                raise
        self.index.close()
        if os.path.getsize(self.path) > _HURRIED_COPY_BYTES:
            return False
        self.index.move_to_memory()
        return self._sync()

    def _sync(self) -> bool:
        if self.is_current():
            return True
        if self.index.is_temporary:
            return self._catch_up()
        with self:
            return self.is_current() or self._catch_up()

    def _catch_up(self) -> bool:
        signature, state = self.signature(), self.index.state()
        size, in_a_hurry = state.get("size", 0), self.patience.in_a_hurry
        with self.open() as handle:
            if in_a_hurry and size > _HURRIED_CHECK_BYTES:
                return False
            if _checksum(handle, size) != state.get("checksum", 0):
                if in_a_hurry and max(size, handle.seek(0, 2)) > _HURRIED_COMPARE_BYTES:
                    return False
                self._drop_what_changed(handle)
            self._read_on(handle, signature)
        return True

    def _drop_what_changed(self, handle: BinaryIO) -> None:
        """Keep only the lines that are still there and that are alone with their subject."""
        known = self.index.db.execute("SELECT digest, subject, row FROM digests").fetchall()
        subjects = {digest: subject for digest, subject, _ in known}
        present: set[int] = set()
        handle.seek(0)
        for raw, value in jsonl.records(handle):
            present.add(digest := digest_of(raw))
            if digest not in subjects and (record := self.parse(value)):
                subjects[digest] = self._subject(record)
        first: dict[str, int] = {}
        shared = {each for key, each in subjects.items() if first.setdefault(each, key) != key}
        self._drop([row for key, each, row in known if key not in present or each in shared])
        self.index.set_state(size=0, checksum=0, unreadable=0)

    def _drop(self, rows: list[int]) -> None:
        self.index.remove(rows)
        for table in ("lines", "digests", *self.TABLES) if rows else ():
            self.index.select(f"DELETE FROM {table} WHERE row IN ({{}})", rows)

    def _read_on(self, handle: BinaryIO, signature: str) -> None:
        state = self.index.state()
        # Unreadable lines at the end may be a record half written, so they are read again.
        settled = {key: state.get(key, 0) for key in ("size", "checksum", "unreadable")}
        size, checksum, unreadable = settled.values()
        total = handle.seek(0, 2)
        handle.seek(size)
        added = 0
        for raw, value in jsonl.records(handle):
            size, checksum = size + len(raw), zlib.crc32(raw, checksum)
            record = self.parse(value)
            if record is None:
                unreadable += not jsonl.is_blank(raw)
                continue
            ending = checksum if raw.endswith(b"\n") else _UNENDED
            settled = {"size": size, "checksum": ending, "unreadable": unreadable}
            is_new = self._add(raw, record, digest_of(raw))
            added += is_new
            is_late = is_new and size < total and self.patience.is_over()
            if is_late or (is_new and added % _LINES_PER_COMMIT == 0):
                self.index.set_state(signature=None, **settled)
                self.index.commit()
            if is_late:
                return
            if self.patience.progress:
                self.patience.progress(size, total)
        at_end = unreadable - settled["unreadable"]
        self.index.set_state(signature=signature, unreadable_at_end=at_end, **settled)
        self.index.commit()

    def _add(self, raw: bytes, record: Record, digest: int) -> bool:
        db = self.index.db
        if db.execute("SELECT 1 FROM digests WHERE digest = ?", [digest]).fetchone():
            return False
        row = self._index(record, digest)
        db.execute("INSERT INTO lines VALUES (?, ?)", (row, raw))
        db.execute("INSERT INTO digests VALUES (?, ?, ?)", (row, digest, self._subject(record)))
        return True


def reading(mirrors: Sequence[Mirror], action: Callable[[list[Any]], Result]) -> Result:
    """Run `action` on those of `mirrors` that could be brought up to date. It may be run again."""

    def synced() -> Result:
        usable = [mirror for mirror in mirrors if mirror.is_being_read or mirror.sync()]
        opened = [mirror for mirror in usable if not mirror.is_being_read]
        for mirror in opened:
            mirror.is_being_read = True
        try:
            return action(usable)
        finally:
            for mirror in opened:
                mirror.is_being_read = False

    in_a_hurry = any(mirror.patience.in_a_hurry for mirror in mirrors)
    return recovering([mirror.index for mirror in mirrors], synced, in_a_hurry=in_a_hurry)


def rewrite_lines(path: str, edit: Callable[[list[bytes]], bytes]) -> None:
    """Replace a JSONL file by `edit(its lines)`, which may be called again. Hold its lock."""
    convert_if_foreign(path)
    files.rewrite(path, lambda content: edit(io.BytesIO(content).readlines()))


def convert_if_foreign(path: str) -> None:
    """Turn a file that an editor saved as UTF-16 or with CR line ends back into UTF-8 lines."""
    if os.path.isfile(path):
        with jsonl.open_lines(path) as lines:
            if isinstance(lines, io.BytesIO):
                files.write_atomically(path, lines.read())


def digest_of(data: bytes) -> int:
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
