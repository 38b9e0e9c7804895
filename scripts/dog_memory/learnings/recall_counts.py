"""How often each entry was recalled for a prompt, a file or a failure."""

from __future__ import annotations

import os

from dog_memory.core.files import append_quickly, write_atomically
from dog_memory.core.paths import state_path

_COMPACT_AT_BYTES = 500_000


def note_recalled(ids: list[str]) -> None:
    try:
        append_quickly(_path(), "".join(f"{each} 1\n" for each in ids).encode())
    except OSError:
        return


def recall_counts() -> dict[str, int]:
    counts: dict[str, int] = {}
    try:
        with open(_path(), encoding="ascii", errors="replace") as handle:
            for line in handle:
                entry_id, _, times = line.strip().partition(" ")
                if times.isdecimal():
                    counts[entry_id] = counts.get(entry_id, 0) + int(times)
    except OSError:
        pass
    return counts


def compact() -> None:
    """Add up the lines of each id. A recall noted at that very moment may go uncounted."""
    if os.path.isfile(_path()) and os.path.getsize(_path()) > _COMPACT_AT_BYTES:
        lines = (f"{entry_id} {times}\n" for entry_id, times in recall_counts().items())
        write_atomically(_path(), "".join(lines).encode())


def _path() -> str:
    return state_path("recalls.txt")
