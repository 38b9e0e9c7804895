"""Writes to a JSONL file of entries and to the history beside it.

An entry reaches history before it leaves the live file, and the live file is only appended to or
replaced whole, so a crash at any moment loses nothing.
"""

from __future__ import annotations

import os
import sqlite3

from dog_memory.core import clock, jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.files import (
    Lock,
    append_durably,
    locked,
    remove_leftovers,
    replace_keeping_appends,
    write_atomically,
)
from dog_memory.core.paths import lock_path, state_path
from dog_memory.search.index import recovering

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from dog_memory.learnings.catalog import Catalog, Progress, Stored
    from dog_memory.store.entry import Entry

REPLACED, FORGOTTEN, WITHDRAWN = "replaced", "forgotten", "withdrawn"


class Store:
    """Use as `with Store(catalog) as store:`, which locks the file and syncs its index."""

    def __init__(self, catalog: Catalog, progress: Progress | None = None) -> None:
        self.catalog = catalog
        self.path = catalog.source.path
        self._progress = progress
        self._lock = locked(lock_path(self.path))

    def __enter__(self) -> Store:
        if not self.catalog.index.is_temporary:
            self.catalog.index.close()  # Whoever holds the lock may delete the file.
        self._lock.__enter__()
        try:
            _convert_if_foreign(self.path)
            recovering([self.catalog.index], lambda: self.catalog.sync(self._progress))
        except BaseException:
            self._lock.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.__exit__()

    def write(
        self, add: Sequence[Entry] = (), retire: Sequence[Stored] = (), reason: str = REPLACED
    ) -> None:
        """Durably append `add`, and move `retire`, found under this lock, to history."""
        lines = b"".join(map(jsonl.line_for, add))
        was_current = self._is_current()
        kept = None
        if retire:
            stamp = {"retired": reason, "retired_ts": clock.now()}
            history = history_path(self.path)
            _convert_if_foreign(history)
            append_durably(history, b"".join(jsonl.line_for(s.entry | stamp) for s in retire))
            kept = rewrite(self.path, lambda old: _without(old, {s.raw for s in retire}), lines)
        elif lines:
            append_durably(self.path, lines)
        else:
            return
        try:
            # A last line with no end is about to gain one, and so to differ from its indexed copy.
            if was_current and (not kept or kept.endswith(b"\n")):
                self.catalog.follow_write(retire, kept, self._progress)
            else:
                self.catalog.sync(self._progress)
        except (sqlite3.Error, OSError):
            self.catalog.index.close()  # The entries are safe, and the next reader catches up.

    def with_id(self, entry_id: str) -> list[Stored]:
        """The one entry or none, for `write` to retire."""

        def find() -> list[Stored]:
            self.catalog.sync(self._progress)
            return self.catalog.select("WHERE id = ?", [entry_id])

        return recovering([self.catalog.index], find)

    def _is_current(self) -> bool:
        return recovering([self.catalog.index], self.catalog.is_current)


def revising() -> Lock:
    """Held from looking an entry up to changing it, in whichever stores. Take it before theirs."""
    return locked(state_path("locks", "revising"))


def history_path(store_path: str) -> str:
    return os.path.join(os.path.dirname(store_path), "history.jsonl")


def rewrite(path: str, edit: Callable[[list[bytes]], bytes], addition: bytes = b"") -> bytes:
    """Replace the file by `edit(its lines)` and `addition`; return the first. Hold the lock.

    Shell scripts append without the lock, so what arrives meanwhile is carried over.
    """
    _convert_if_foreign(path)
    remove_leftovers(path)
    with jsonl.open_lines(path) as old:
        kept = edit(old.readlines())
        if kept and not kept.endswith(b"\n") and addition:
            addition = b"\n" + addition
        replace_keeping_appends(path, kept + addition, old)
    return kept


def _without(lines: list[bytes], unwanted: set[bytes]) -> bytes:
    if not unwanted.issubset(lines):
        lines = [raw for raw, _ in jsonl.records(lines)]
    if not unwanted.issubset(lines):
        raise DogError("The store was edited while dog was changing it. Try again.")
    return b"".join(line for line in lines if line not in unwanted)


def _convert_if_foreign(path: str) -> None:
    """Turn a file that an editor saved as UTF-16 or with CR line ends back into UTF-8 lines."""
    if not os.path.isfile(path):
        return
    with open(path, "rb") as handle:
        is_foreign = jsonl.is_foreign(handle.read(jsonl.SNIFFED_BYTES))
    if is_foreign:
        with jsonl.open_lines(path) as lines:
            write_atomically(path, lines.read())
