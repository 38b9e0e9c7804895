"""Merges two copies of a memory. Nothing goes for being absent, only on the word of a history.

History only grows. An entry that one side has live stays live unless the other side retired it in
a line that the first has not seen; a side that has seen the line and has the entry restored it.
So a merge never depends on clocks, and merging again changes nothing.
"""

from __future__ import annotations

import io
import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from hashlib import sha256
from typing import Any, NamedTuple

from dog_memory.core import clock, jsonl
from dog_memory.store.entries import FORGOTTEN, REPLACED
from dog_memory.store.entry import as_text, derive_id, id_of, lesson_of

Value = dict[str, Any]
_NOT_OF_THE_VERSION = ("id", "conflicts_with", "base", "lost_files", "retired", "retired_ts")


class Record(NamedTuple):
    """A line, its object (empty if it is unreadable), and a digest of what it says."""

    raw: bytes
    value: Value
    version: str

    def changed(self, **keys: str) -> Record:
        return Record(jsonl.line_for(self.value | keys), self.value | keys, self.version)

    def retirement(self) -> str:
        return f"{self.version} {self.value.get('retired')} {self.value.get('retired_ts')}"

    def lesson(self) -> str:
        """The same for versions of an entry that differ only in a pin, a date or the like."""
        return f"{id_of(self.value)} {lesson_of(self.value)}"


class Store(NamedTuple):
    live: list[Record]
    history: list[Record]

    def only(self, is_kept: Callable[[Record], object]) -> Store:
        return Store(list(filter(is_kept, self.live)), list(filter(is_kept, self.history)))


def read_lines(content: bytes, parse: Callable[[Value | None], Value | None]) -> list[Record]:
    lines = []
    for raw, stored in jsonl.records(io.BytesIO(content)):
        value = parse(stored) or {}
        said = {key: value[key] for key in value if key not in _NOT_OF_THE_VERSION}
        if value and not (raw.startswith(b"{") and raw.count(b"\n") == 1):
            raw = jsonl.line_for(value)
        if not jsonl.is_blank(raw):
            version = sha256(json.dumps(said, sort_keys=True).encode()).hexdigest()[:16]
            lines.append(Record(raw.rstrip(b"\n") + b"\n", value, version))
    return lines


def joined(lines: Iterable[Record]) -> bytes:
    return b"".join(line.raw for line in lines)


def versions(lines: Iterable[Record]) -> set[str]:
    return {line.version for line in lines}


def ids(lines: Iterable[Record]) -> set[str]:
    return {id_of(line.value) for line in lines if line.value}


def changes(before: list[Record], after: list[Record]) -> int:
    """How many entries were added, changed or removed."""
    return len(versions(after) - versions(before)) + len(ids(before) - ids(after))


def merge_entries(mine: Store, theirs: Store, synced: Collection[str]) -> Store:
    """`synced` has the versions that were live after this machine's last sync."""
    my_news, their_news = _news(mine.history, theirs.history), _news(theirs.history, mine.history)
    # An editor leaves no history: the entry's known version is gone, and an unknown one is there.
    edited = ids(line for line in mine.live + my_news if line.version not in synced)
    accounted = versions(mine.live + my_news)
    my_news += [
        line.changed(retired=REPLACED, retired_ts=clock.now())
        for line in theirs.live
        if line.version in synced and line.version not in accounted and id_of(line.value) in edited
    ]
    live: dict[str, Record] = {}
    for line in _spared(theirs, my_news, mine) + _spared(mine, their_news, theirs):
        live.setdefault(line.version, line)
    return Store(list(live.values()), theirs.history + my_news)


def _news(history: list[Record], known: list[Record]) -> list[Record]:
    """Equal lines are counted: an entry can go, come back and go again within one second."""
    counts = Counter(line.retirement() for line in known)
    found = []
    for line in history:
        counts[line.retirement()] -= 1
        if counts[line.retirement()] < 0:
            found.append(line)
    return found


def _spared(side: Store, retirements: list[Record], other: Store) -> list[Record]:
    """What is live on `side` and outlasts `retirements` of the `other` that it has not seen."""
    if not retirements:
        return side.live
    gone, live_ids = versions(retirements) - versions(other.live), ids(other.live)
    forgotten = {
        line.lesson()
        for line in retirements
        if line.value.get("retired") == FORGOTTEN and id_of(line.value) not in live_ids
    }
    return [
        line for line in side.live if line.version not in gone and line.lesson() not in forgotten
    ]


def without_purged(store: Store, purged: set[str]) -> Store:
    def is_spared(line: Record) -> bool:
        return purged.isdisjoint((id_of(line.value), as_text(line.value.get("conflicts_with"))))

    return store.only(is_spared) if purged else store


def separate_edits(
    stores: dict[str, Store], published: Collection[str], are_related: Callable[[str, str], bool]
) -> int:
    """Of versions with one id, the `published` one keeps it. Returns how many got a new one."""
    places = [(name, at, line) for name in stores for at, line in enumerate(stores[name].live)]
    holders: dict[str, list[tuple[str, str]]] = {}
    separated = 0
    for name, at, line in sorted(places, key=lambda place: place[2].version not in published):
        entry_id = id_of(line.value)
        others = holders.setdefault(entry_id, [])
        if any(version != line.version and are_related(name, each) for each, version in others):
            new_id = derive_id(entry_id, line.version)
            stores[name].live[at] = line.changed(id=new_id, conflicts_with=entry_id)
            separated += 1
        else:
            others.append((name, line.version))
    return separated
