"""What has been learned and what waits: index.jsonl, each base's queue, and their index.

index.jsonl has a record for each file, or for each part of a large one. Records are appended, and
a later one overrides an earlier one until `compact` drops it. A queue is written by a scan and
then left alone: a file has left it once all its parts have records, one of them made since that
scan. So recording a batch is one append, whatever the size of the base.
"""

from __future__ import annotations

import sqlite3

from dog_memory.core import jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.files import Lock, append_durably, locked, remove_leftovers, write_atomically
from dog_memory.core.paths import knowledge_home, lock_path, name_for
from dog_memory.core.text import encode
from dog_memory.learnings.sources import KNOWLEDGE, Source
from dog_memory.search.candidates import Selection
from dog_memory.search.index import Index, recovering
from dog_memory.store.entry import as_list, as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence
    from typing import Any, TypeVar

    from dog_memory.store.bases import Base

    Record = dict[str, Any]
    Result = TypeVar("Result")

# `row` is the record's document, which a file that the model skipped does not have.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS records (
    base, path, part, parts, hash, scan, row UNIQUE, raw, UNIQUE (base, path, part));
CREATE TABLE IF NOT EXISTS queue (position INTEGER PRIMARY KEY, base, path, UNIQUE (base, path));
CREATE INDEX IF NOT EXISTS in_order ON queue (base);
"""
_DONE_SINCE = """
SELECT path FROM records WHERE base = ?1 {} GROUP BY path
HAVING count(*) >= max(parts) AND max(scan) >= ?2
"""


class Ledger:
    def __init__(self, patience: float = 120.0) -> None:
        self.source = Source(knowledge_home("index.jsonl"), KNOWLEDGE)
        self.index = Index("summaries", _SCHEMA, patience)
        self._patience = patience

    def lock(self) -> Lock:
        """Guards index.jsonl, the queues and the runs. Take it before the lock on memories."""
        return locked(lock_path(self.source.path), self._patience)

    def is_current(self) -> bool:
        return bool(self.index.state().get("signature", "") == self.source.signature())

    def reading(self, action: Callable[[], Result], base: Base | None = None) -> Result:
        """Run `action` once the records, and the queue of `base`, are up to date."""

        def synced() -> Result:
            self.sync(base)
            return action()

        return recovering([self.index], synced)

    def sync(self, base: Base | None = None) -> None:
        if self.is_current() and (base is None or self._has_queue(base)):
            return
        if self.index.is_temporary:
            self._catch_up(base)
            return
        with self.lock():
            self._catch_up(base)

    def scope(self, bases: Sequence[Base]) -> Selection:
        """The summaries of `bases`."""
        keys = [base.key for base in bases]
        ends = "SELECT (SELECT min(base) FROM records), (SELECT max(base) FROM records)"
        first, last = self.index.db.execute(ends).fetchone()
        if first == last and first in keys:
            return Selection(self.index)
        among = f"SELECT row FROM records WHERE base IN ({','.join('?' * len(keys))})"
        return Selection(self.index, among, keys)

    def hashes(self, base: Base) -> dict[str, str]:
        """For each file with a record, the hash of the content that it describes."""
        sql = "SELECT path, hash FROM records WHERE base = ?"
        return dict(self.index.db.execute(sql, [base.key]))

    def half_learned(self, base: Base) -> set[str]:
        """The files that have records for only some of their parts."""
        sql = "SELECT path FROM records WHERE base = ? AND parts > 1 GROUP BY path"
        found = self.index.db.execute(f"{sql} HAVING count(*) < max(parts)", [base.key])
        return {path for (path,) in found}

    def count(self, base: Base, since: int = 0) -> int:
        """How many files were learned or passed over since the scan with this number."""
        sql = f"SELECT count(*) FROM ({_DONE_SINCE.format('')})"
        return int(self.index.db.execute(sql, [base.key, since]).fetchone()[0])

    def records_since(self, base: Base, scan: int) -> list[Record]:
        return select(self.index, "base = ? AND scan >= ? ORDER BY path, part", [base.key, scan])

    def knows(self, base: Base, path: str) -> bool:
        """Whether the file waits or has a record."""
        sql = "SELECT 1 FROM {} WHERE base = ? AND path = ? LIMIT 1"
        return any(
            self.index.db.execute(sql.format(table), [base.key, path]).fetchall()
            for table in ("queue", "records")
        )

    def records_of(self, base: Base, path: str) -> list[Record]:
        return select(self.index, "base = ? AND path = ? ORDER BY part", [base.key, path])

    def waiting(self, base: Base, limit: int = -1, offset: int = 0) -> list[str]:
        sql = "SELECT path FROM queue WHERE base = ? ORDER BY position LIMIT ? OFFSET ?"
        return [path for (path,) in self.index.db.execute(sql, [base.key, limit, offset])]

    def pending(self, base: Base) -> int:
        return int(self.index.state().get(f"pending {base.key}", 0))

    def scan_of(self, base: Base) -> int:
        """The number of the scan that wrote the queue. Later scans have higher ones."""
        return int(self.index.state().get(f"scan {base.key}", 0))

    def write_queue(self, base: Base, scan: int, paths: list[str]) -> None:
        remove_leftovers(_queue_file(base).path)
        write_atomically(_queue_file(base).path, jsonl.line_for({"scan": scan, "paths": paths}))

    def append(self, base: Base, records: Sequence[Record]) -> None:
        """Durably add `records` of `base`. The caller holds the lock."""
        if not records:
            return
        lines = [jsonl.line_for(record) for record in records]
        self.reading(lambda: None, base)
        append_durably(self.source.path, b"".join(lines))
        try:
            self._follow_append(base, records, lines)
        except (sqlite3.Error, OSError):
            self.index.close()  # The records are safe, and the next reader catches up.

    def compact(self, base: Base, drop: Collection[str] = (), add: Sequence[Record] = ()) -> None:
        """Rewrite it with `add`, less overridden records and those of `drop`. Hold the lock."""
        from dog_memory.learnings.store import rewrite

        def needed(lines: list[bytes]) -> bytes:
            parsed = [(raw, _checked(value)) for raw, value in jsonl.records(lines)]
            parsed += [(jsonl.line_for(record), _checked(record)) for record in add]
            latest = _latest([(raw, record) for raw, record in parsed if record])
            kept = [
                raw for key, (raw, _) in latest.items() if key[0] != base.key or key[1] not in drop
            ]
            unreadable = [raw for raw, record in parsed if not record and not jsonl.is_blank(raw)]
            return b"".join(raw.rstrip(b"\n") + b"\n" for raw in unreadable + kept)

        overridden = self.reading(self._overridden)
        if drop or add or overridden:
            rewrite(self.source.path, needed)

    def unreadable_lines(self) -> int:
        return int(self.index.state().get("unreadable", 0))

    def _overridden(self) -> int:
        return int(self.index.state().get("overridden", 0))

    def _has_queue(self, base: Base) -> bool:
        return bool(self.index.state().get(f"queue {base.key}") == _queue_file(base).signature())

    def _catch_up(self, base: Base | None) -> None:
        if not self.is_current():
            self._read_records()
        if base and not self._has_queue(base):
            self._read_queue(base)
        self.index.commit()

    def _read_records(self) -> None:
        signature = self.source.signature()
        with self.source.open() as handle:
            lines = [each for each in jsonl.records(handle) if not jsonl.is_blank(each[0])]
        readable = [(raw, record) for raw, value in lines if (record := _checked(value))]
        latest = _latest(readable)
        overridden, unreadable = len(readable) - len(latest), len(lines) - len(readable)
        for *key, raw in self.index.db.execute(
            "SELECT base, path, part, raw FROM records"
        ).fetchall():
            if latest.get((key[0], key[1], key[2]), (None,))[0] == raw:
                del latest[key[0], key[1], key[2]]
            else:
                self._drop("base = ? AND path = ? AND part = ?", key)
        for raw, record in latest.values():
            self._add(raw, record)
        self.index.db.execute("DELETE FROM state WHERE name LIKE 'queue %'")
        self.index.set_state(signature=signature, overridden=overridden, unreadable=unreadable)

    def _read_queue(self, base: Base) -> None:
        source = _queue_file(base)
        signature = source.signature()
        try:
            queue = jsonl.read_json(source.path)
        except DogError:
            queue = {}  # The next scan writes it again.
        scan = _number(queue.get("scan"))
        done = {path for (path,) in self.index.db.execute(_DONE_SINCE.format(""), [base.key, scan])}
        listed = queue["paths"] if isinstance(queue.get("paths"), list) else []
        rows = [(base.key, path) for path in dict.fromkeys(map(str, listed)) if path not in done]
        self.index.db.execute("DELETE FROM queue WHERE base = ?", [base.key])
        self.index.db.executemany("INSERT INTO queue VALUES (NULL, ?, ?)", rows)
        values = {"queue": signature, "scan": scan, "pending": len(rows)}
        self.index.set_state(**{f"{name} {base.key}": value for name, value in values.items()})

    def _follow_append(self, base: Base, records: Sequence[Record], lines: list[bytes]) -> None:
        overridden, pending = self._overridden(), self.pending(base)
        done = _DONE_SINCE.format("AND path = ?3")
        for record, raw in zip(map(_in_usual_types, records), lines):
            file = (base.key, record["path"])
            outdated = "base = ? AND path = ? AND (hash != ? OR parts != ? OR part = ?)"
            overridden += self._drop(outdated, [*file, *_version(record), record.get("part", 1)])
            self._add(raw, record)
            pending -= self.index.db.execute(
                f"DELETE FROM queue WHERE base = ?1 AND path IN ({done})",
                [base.key, self.scan_of(base), record["path"]],
            ).rowcount
        self.index.set_state(signature=self.source.signature(), overridden=overridden)
        self.index.set_state(**{f"pending {base.key}": pending})
        self.index.commit()

    def _add(self, raw: bytes, record: Record) -> None:
        row = None
        if "skip" not in record:
            row = self.index.add(
                title=record["theme"],
                cues="\n".join(record["keywords"]),
                tags=record["path"].rpartition(".")[0],
                body=record["summary"],
            )
        content, parts = _version(record)
        self.index.db.execute(
            "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (*_key(record), parts, content, _number(record.get("scan")), row, raw),
        )

    def _drop(self, condition: str, values: Sequence[object]) -> int:
        rows = self.index.db.execute(f"SELECT row FROM records WHERE {condition}", values)
        self.index.remove([row for (row,) in rows if row])
        return self.index.db.execute(f"DELETE FROM records WHERE {condition}", values).rowcount


def select(index: Index, condition: str, values: Sequence[object]) -> list[Record]:
    found = index.db.execute(f"SELECT raw FROM records WHERE {condition}", values).fetchall()
    return [record for (raw,) in found if (record := _checked(jsonl.parse_object(raw)))]


def _queue_file(base: Base) -> Source:
    return Source(base.state_path("queue.json"), KNOWLEDGE)


def _checked(value: dict[str, Any] | None) -> Record | None:
    """None for a stored object that names no file."""
    names_a_file = value and all(isinstance(value.get(key), str) for key in ("base", "path"))
    return _in_usual_types(value) if value and names_a_file else None


def _in_usual_types(value: dict[str, Any]) -> Record:
    return {
        **value,
        **{key: encode(as_text(value.get(key))).decode() for key in ("path", "hash")},
        **{key: as_text(value.get(key)) for key in ("ts", "theme", "summary")},
        **{key: _number(value[key]) or 1 for key in ("part", "parts", "line") if key in value},
        "keywords": as_list(value.get("keywords")),
    }


def _latest(lines: list[tuple[bytes, Record]]) -> dict[tuple[str, str, int], tuple[bytes, Record]]:
    """The lines that no later one overrides: for each file, the parts of its last version."""
    versions = {_key(record)[:2]: _version(record) for _, record in lines}
    return {
        key: (raw, record)
        for raw, record in lines
        if versions[(key := _key(record))[:2]] == _version(record)
    }


def _key(record: Record) -> tuple[str, str, int]:
    return name_for(record["base"]), record["path"], record.get("part", 1)


def _version(record: Record) -> tuple[str, int]:
    return record["hash"], record.get("parts", 1)


def _number(value: object) -> int:
    return value if isinstance(value, int) and 0 <= value < 2**62 else 0
