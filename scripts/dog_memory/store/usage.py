"""What became of each learning: the log behind `stats`. It holds times and ids, and no text."""

from __future__ import annotations

import os
import time

from dog_memory.core.files import append_quickly, write_atomically
from dog_memory.core.paths import state_path
from dog_memory.core.text import decode

RECALLED, HELD, OVERRULED, TOLD_AGAIN = "recalled", "held", "overruled", "told_again"
EVENTS = (RECALLED, HELD, OVERRULED, TOLD_AGAIN)
_COMPACT_AT_BYTES = 500_000


def note(event: str, ids: list[str]) -> None:
    lines = "".join(f"{each} 1 {event} {int(time.time())}\n" for each in ids)
    try:
        append_quickly(_path(), lines.encode())
    except OSError:
        return


def counts(since: float = 0) -> dict[str, dict[str, int]]:
    """For each id, how often each of EVENTS happened."""
    found: dict[str, dict[str, int]] = {}
    for (entry_id, event, moment), times in _logged().items():
        if moment >= since:
            found.setdefault(entry_id, dict.fromkeys(EVENTS, 0))[event] += times
    return found


def compact() -> None:
    """Add up the lines of each id. What is noted at that very moment may go uncounted."""
    if os.path.isfile(_path()) and os.path.getsize(_path()) > _COMPACT_AT_BYTES:
        lines = (
            f"{entry_id} {times} {event} 0\n"
            for entry_id, events in counts().items()
            for event, times in events.items()
            if times
        )
        write_atomically(_path(), "".join(lines).encode())


def _logged() -> dict[tuple[str, str, int], int]:
    """A line of just an id and a count is of recalls at an unknown time."""
    logged: dict[tuple[str, str, int], int] = {}
    try:
        with open(_path(), "rb") as handle:
            for fields in map(str.split, decode(handle.read(), lossy=True).splitlines()):
                fields += [RECALLED, "0"] if len(fields) == 2 else []
                if len(fields) == 4 and (fields[1] + fields[3]).isdecimal() and fields[2] in EVENTS:
                    key = fields[0], fields[2], int(fields[3])
                    logged[key] = logged.get(key, 0) + int(fields[1])
    except OSError:
        pass
    return logged


def _path() -> str:
    return state_path("recalls.txt")
