"""The mirror of index.jsonl, which says what was learned from each note, and of what still waits.

index.jsonl has a record for each file, or for each part of a large one. Records are appended, and
a later one overrides an earlier one until `compact` drops it. A queue is written by a scan and
then left alone: a file has left it once all its parts have records, one of them made since that
scan. So recording a batch is one append, whatever the size of the base.
"""

from __future__ import annotations

import os
import zlib
from collections.abc import Collection, Iterator, Sequence

from dog_memory.core import files, jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.jsonl import Record
from dog_memory.core.paths import knowledge_home, name_for, with_tilde
from dog_memory.core.text import encode
from dog_memory.search.index import Selection
from dog_memory.store.bases import Base
from dog_memory.store.entry import SUMMARY, Found, as_list, as_text, saved_at
from dog_memory.store.mirror import Mirror, Patience, convert_if_foreign, digest_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

_DONE_SINCE = """
SELECT path FROM records WHERE base = ?1 {} GROUP BY path
HAVING count(*) >= max(parts) AND max(scan) >= {}
"""


class Summaries(Mirror):
    """Its lock also guards the queues and the runs. Take it before the lock on core memories."""

    SCHEMA = """
    CREATE TABLE IF NOT EXISTS records (
        row INTEGER PRIMARY KEY, base, path, part, parts, hash, scan, UNIQUE (base, path, part));
    CREATE INDEX IF NOT EXISTS in_parts ON records (base, path, parts) WHERE parts > 1;
    CREATE TABLE IF NOT EXISTS queue (
        position INTEGER PRIMARY KEY, base, path, since, UNIQUE (base, path));
    CREATE INDEX IF NOT EXISTS in_order ON queue (base);
    """
    TABLES = ("records",)

    def __init__(self, patience: Patience | None = None) -> None:
        super().__init__(knowledge_home("index.jsonl"), SUMMARY, "summaries", patience)

    def parse(self, value: Record | None) -> Record | None:
        if not value or not all(isinstance(value.get(key), str) for key in ("base", "path")):
            return None
        return {
            **value,
            **{key: encode(as_text(value.get(key))).decode() for key in ("path", "hash")},
            **{key: as_text(value.get(key)) for key in ("ts", "theme", "summary")},
            **{key: _number(value[key]) or 1 for key in ("part", "parts", "line") if key in value},
            "keywords": as_list(value.get("keywords")),
        }

    # What was learned

    def selection(self, bases: Sequence[Base], hidden: Collection[int] = ()) -> Selection:
        keys = [base.key for base in bases]
        ends = "SELECT (SELECT min(base) FROM records), (SELECT max(base) FROM records)"
        [(first, last)] = self.query(ends)
        if first == last and first in keys:
            return Selection(self.index).without(hidden)
        among = f"SELECT row FROM records WHERE base IN ({','.join('?' * len(keys))})"
        return Selection(self.index, among, keys).without(hidden)

    def at(self, rows: Sequence[int]) -> dict[int, Found]:
        """Each record as an entry that cites its note."""
        found = {}
        for row, record in self._records(f"row IN ({','.join(map(str, rows))})").items():
            entry = {**record, "title": record["theme"], "body": record["summary"]}
            entry.update(tags=record["keywords"], files=[record["path"]], commit_sha="")
            name = name_for(with_tilde(f"{record['base']}/{record['path']}"))[:10]
            found[row] = Found(self, row, name, saved_at(record), b"", entry)
        return found

    def records_of(self, base: Base, path: str) -> list[Record]:
        return [*self._records("base = ? AND path = ? ORDER BY part", [base.key, path]).values()]

    def records_since(self, base: Base, scan: int) -> list[Record]:
        clause = "base = ? AND scan >= ? ORDER BY path, part"
        return [*self._records(clause, [base.key, scan]).values()]

    def samples(self, size: int, but: Base) -> dict[str, dict[str, str]]:
        """For each other "base" in the file, some of its paths with their hashes."""
        keys = self.query(
            "SELECT DISTINCT base FROM records WHERE base < ?1 OR base > ?1", [but.key]
        )
        found = (self._records(f"base = ? ORDER BY hash LIMIT {size}", key) for key in keys)
        samples = [list(records.values()) for records in found if records]
        return {some[0]["base"]: {each["path"]: each["hash"] for each in some} for some in samples}

    def has_records(self, base: Base) -> bool:
        return bool(self.query("SELECT 1 FROM records WHERE base = ? LIMIT 1", [base.key]))

    def versions(self, base: Base) -> dict[str, str]:
        """For each file with a record, the `version_of` what it describes."""
        sql = "SELECT path, hash FROM records NOT INDEXED WHERE base = ?"
        return self.read(lambda: dict(self.index.db.execute(sql, [base.key])))

    def recorded_parts(self, base: Base, path: str, version: str, parts: int) -> set[int]:
        sql = "SELECT part FROM records WHERE base = ? AND path = ? AND hash = ? AND parts = ?"
        return {part for (part,) in self.query(sql, [base.key, path, version, parts])}

    def half_learned(self, base: Base) -> set[str]:
        """The files that have records for only some of their parts."""
        sql = "SELECT path FROM records WHERE base = ? AND parts > 1 GROUP BY path"
        return {path for (path,) in self.query(f"{sql} HAVING count(*) < max(parts)", [base.key])}

    def count(self, base: Base, since: int = 0) -> int:
        """How many files were learned or passed over since the scan with this number."""
        sql = f"SELECT count(*) FROM ({_DONE_SINCE.format('', since)})"
        return int(self.query(sql, [base.key])[0][0])

    def compact(self, base: Base, drop: Collection[str] = (), add: Sequence[Record] = ()) -> None:
        """Rewrite it with `add`, less overridden records and those of `drop`. Hold the lock.

        The file is copied line by line, since it can be larger than all else that a scan holds.
        """
        if not (drop or add or self.read(self.index.state).get("has_overridden")):
            return
        convert_if_foreign(self.path)
        files.append_quickly(self.path, b"")
        before = os.stat(self.path)
        self.read(self._is_true_to_the_file)
        paths = {*drop, *(record["path"] for record in add)}
        sql = "SELECT row FROM records WHERE base = ? AND path = ?"
        rows = [row for path in paths for (row,) in self.query(sql, [base.key, path])]
        sql = f"SELECT digest FROM digests WHERE row NOT IN ({','.join(map(str, rows))})"
        wanted = self.read(lambda: {digest for (digest,) in self.index.db.execute(sql)})
        kept = {"size": 0, "checksum": 0, "unreadable": 0}

        def lines() -> Iterator[bytes]:
            with self.open() as handle:
                for raw, value in jsonl.records(handle):
                    if (digest := digest_of(raw)) in wanted:
                        wanted.remove(digest)
                    elif self.parse(value) or jsonl.is_blank(raw):
                        continue
                    else:
                        kept["unreadable"] += 1
                    # The cache knows a line by its bytes, so must compare one that is ended here.
                    line = raw if raw.endswith(b"\n") else raw + b"\n"
                    kept["size"] += len(line)
                    kept["checksum"] = zlib.crc32(raw, kept["checksum"])
                    yield line
            yield from map(jsonl.line_for, add)

        def check() -> None:
            now = os.stat(self.path)
            if (now.st_size, now.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
                raise files.EditedMeanwhileError(f"{self.path} was edited just now. Try again.")

        def catch_up() -> None:
            self._drop(rows)
            self._note_rewritten()
            self.index.set_state(**kept)
            self._catch_up()

        files.remove_leftovers(self.path)
        files.write_atomically(self.path, lines(), check=check)
        self._follow(catch_up)

    # What waits

    def write_queue(self, base: Base, queue: Record) -> None:
        """`queue` has the `scan`, its `paths`, their `sizes`, and those `lost` or synced since."""
        files.remove_leftovers(base.state_path("queue.json"))
        files.write_atomically(base.state_path("queue.json"), jsonl.line_for(queue))

    def queue_of(self, base: Base) -> Record:
        try:
            queue = jsonl.read_json(base.state_path("queue.json"))
        except DogError:
            queue = {}  # The next scan writes it again.
        lists = {key: jsonl.list_at(queue, key) for key in ("paths", "sizes", "lost")}
        return {"scan": _number(queue.get("scan")), **lists}

    def waiting(self, base: Base, limit: int = -1, offset: int = 0) -> list[str]:
        sql = "SELECT path FROM queue WHERE base = ?1 ORDER BY position LIMIT ?2 OFFSET ?3"
        return [path for (path,) in self._ask_queue(base, sql, limit, offset)]

    def pending(self, base: Base) -> int:
        return int(self._ask_queue(base, "SELECT count(*) FROM queue WHERE base = ?1")[0][0])

    def scan_of(self, base: Base) -> int:
        """The number of the scan that wrote the queue. Later scans have higher ones."""
        sql = "SELECT value FROM state WHERE name = 'scan ' || ?1"
        return int(self._ask_queue(base, sql)[0][0])

    def knows(self, base: Base, path: str) -> bool:
        """Whether the file waits or has a record."""
        sql = "SELECT 1 FROM {} WHERE base = ?1 AND path = ?2"
        either = f"{sql.format('queue')} UNION ALL {sql.format('records')} LIMIT 1"
        return bool(self._ask_queue(base, either, path))

    def _ask_queue(self, base: Base, sql: str, *values: object) -> list[Any]:
        def ask() -> list[Any]:
            signature = files.signature(base.state_path("queue.json"))
            if self.index.state().get(f"queue {base.key}") != signature:
                self._read_queue(base, signature)
            return self.query(sql, [base.key, *values])

        return self.read(ask)

    def _read_queue(self, base: Base, signature: str) -> None:
        queue, db = self.queue_of(base), self.index.db
        scan = queue["scan"]
        db.execute("DELETE FROM queue WHERE base = ?", [base.key])
        done = {path for (path,) in db.execute(_DONE_SINCE.format("", scan), [base.key])}
        done.update(map(str, queue["lost"]))
        rows = [(base.key, path, scan) for path in map(str, queue["paths"]) if path not in done]
        db.executemany("INSERT OR IGNORE INTO queue VALUES (NULL, ?, ?, ?)", rows)
        self.index.set_state(**{f"queue {base.key}": signature, f"scan {base.key}": scan})
        self.index.commit()

    def _records(self, clause: str, values: Sequence[object] = ()) -> dict[int, Record]:
        sql = f"SELECT row, raw FROM records CROSS JOIN lines USING (row) WHERE {clause}"
        parsed = (
            (row, self.parse(jsonl.parse_object(raw))) for row, raw in self.query(sql, values)
        )
        return {row: record for row, record in parsed if record}

    def _subject(self, record: Record) -> str:
        return f"{name_for(record['base'])} {record['path']}"

    def _drop_what_changed(self, handle: BinaryIO) -> None:
        super()._drop_what_changed(handle)
        self._note_rewritten()

    def _note_rewritten(self) -> None:
        self.index.db.execute("DELETE FROM state WHERE name LIKE 'queue %'")
        self.index.set_state(has_overridden=False)

    def _index(self, record: Record, digest: int) -> int:
        db = self.index.db
        file, part = (name_for(record["base"]), record["path"]), record.get("part", 1)
        content, parts = _version(record)
        sql = "SELECT row FROM records WHERE base = ? AND path = ?"
        sql += " AND (hash != ? OR parts != ? OR part = ?)"
        if overridden := [row for (row,) in db.execute(sql, [*file, content, parts, part])]:
            self._drop(overridden)
            self.index.set_state(has_overridden=True)
        if "skip" in record:
            row = self.index.add(title="", body="")
        else:
            row = self.index.add(
                title=record["theme"],
                cues="\n".join(record["keywords"]),
                tags=record["path"].rpartition(".")[0],
                body=record["summary"],
            )
        values = (row, *file, part, parts, content, _number(record.get("scan")))
        db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", values)
        done = _DONE_SINCE.format("AND path = ?2", "since")
        db.execute(f"DELETE FROM queue WHERE base = ?1 AND path = ?2 AND EXISTS ({done})", file)
        return row


def version_of(content: str, read_as: str) -> str:
    """A file's hash, and after a space how it was read, unless that was as plain text."""
    return f"{content} {read_as}" if read_as else content


def _version(record: Record) -> tuple[str, int]:
    read_as = encode(as_text(record.get("read_as"))).decode()
    return version_of(record["hash"], read_as), record.get("parts", 1)


def _number(value: object) -> int:
    return value if isinstance(value, int) and 0 <= value < 2**62 else 0
