"""What became of each learning: the log behind `stats`. It holds times and ids, and no text."""

from __future__ import annotations

import os
import time

from dog_memory.core.files import append_quickly, write_atomically
from dog_memory.core.paths import name_for, state_path
from dog_memory.core.text import decode, fit

RECALLED, HELD, OVERRULED, TOLD_AGAIN = "recalled", "held", "overruled", "told_again"
EVENTS = (RECALLED, HELD, OVERRULED, TOLD_AGAIN)
MOST_BYTES = 500_000
_RECENT_BYTES = 20_000
_WORTH = {RECALLED: 1, HELD: 1, OVERRULED: -1, TOLD_AGAIN: 5}
_HOUR, _DAY, _EVER = 3600, 86400, 10**12


def note(event: str, ids: list[str]) -> None:
    lines = "".join(f"{each} 1 {event} {int(time.time())}\n" for each in ids)
    try:
        append_quickly(_path(), lines.encode())
        _compact()
    except OSError:
        return


def id_of_instructions(project_root: str) -> str:
    """What a rule in a project's instruction files is counted under."""
    return f"instructions-{name_for(project_root)}"


def counts(since: float = 0) -> dict[str, dict[str, int]]:
    """For each id, how often each of EVENTS happened."""
    found: dict[str, dict[str, int]] = {}
    for entry_id, times, event, moment in _logged():
        if moment >= since:
            found.setdefault(entry_id, dict.fromkeys(EVENTS, 0))[event] += times
    return found


def usefulness() -> dict[str, int]:
    """A score for each id that has been of use lately."""
    scores: dict[str, int] = {}
    for entry_id, times, event, _ in _logged(_RECENT_BYTES):
        scores[entry_id] = scores.get(entry_id, 0) + times * _WORTH[event]
    return {entry_id: score for entry_id, score in scores.items() if score > 0}


def _compact() -> None:
    """Add up a full log by the hour, the day or for good. What is noted meanwhile may be lost."""
    if not os.path.isfile(_path()) or os.path.getsize(_path()) <= MOST_BYTES:
        return
    logged, room = sorted(_logged(), key=lambda line: -line[3]), MOST_BYTES * 3 // 4
    month_ago = time.time() - 31 * _DAY
    for lately, earlier in ((_HOUR, _DAY), (_DAY, _EVER), (_EVER, _EVER)):
        sums: dict[tuple[str, str, int], list[int]] = {}
        for entry_id, times, event, moment in logged:
            period = moment // (lately if moment > month_ago else earlier)
            sums.setdefault((entry_id, event, period), [0, moment])[0] += times
        lines = [f"{key[0]} {times} {key[1]} {moment}\n" for key, (times, moment) in sums.items()]
        kept = fit(lines, room, gap=0)
        if len(kept) == len(lines):
            break
    write_atomically(_path(), "".join(reversed(kept)).encode())


def _logged(last_bytes: int = 0) -> list[tuple[str, int, str, int]]:
    """An id, a count, an event and a time. The first two alone are recalls at an unknown time."""
    try:
        with open(_path(), "rb") as handle:
            handle.seek(max(os.path.getsize(_path()) - last_bytes, 0) if last_bytes else 0)
            lines = decode(handle.read(), lossy=True).splitlines()
    except OSError:
        return []
    logged = []
    for fields in map(str.split, lines):
        fields += [RECALLED, "0"] if len(fields) == 2 else []
        if len(fields) == 4 and (fields[1] + fields[3]).isdecimal() and fields[2] in EVENTS:
            logged.append((fields[0], int(fields[1]), fields[2], int(fields[3])))
    return logged


def _path() -> str:
    return state_path("recalls.txt")
