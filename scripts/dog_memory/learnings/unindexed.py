"""A quick look at a store whose index is not ready."""

from __future__ import annotations

from collections import deque

from dog_memory.core import clock, jsonl
from dog_memory.learnings.catalog import Catalog, Stored
from dog_memory.store.entry import entry_from, id_of


def skim(catalog: Catalog, wanted: int) -> tuple[list[Stored], int]:
    """The pinned and the last `wanted` one-line entries, and about how many entries there are."""
    pinned: deque[tuple[int, bytes]] = deque(maxlen=wanted)
    last: deque[tuple[int, bytes]] = deque(maxlen=wanted)
    count = 0
    with catalog.source.open() as lines:
        for line in lines:
            if b"{" in line[:4]:
                count += 1
                last.append((count, line))
                if b'"pinned"' in line and b"true" in line:
                    pinned.append((count, line))
    found = []
    for number, line in dict([*pinned, *last]).items():
        entry = entry_from(jsonl.parse_object(line))
        if entry:
            found.append(Stored(catalog, number, id_of(entry), clock.parse(entry["ts"]) or 0, line))
    return found, count
