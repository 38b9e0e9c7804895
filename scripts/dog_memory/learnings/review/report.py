"""A review's findings as text, which is bounded, and as JSON, which is complete."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from dog_memory.core import clock
from dog_memory.core.text import counted, one_line, shorten
from dog_memory.learnings import display
from dog_memory.learnings.review.findings import Contradiction, Findings
from dog_memory.store.entry import Found, cited_files

Item = TypeVar("Item")

_MOST_IN_A_GROUP = 4
_SECTIONS = 5


def as_text(found: Findings, limit: int, characters: int) -> str:
    """Up to `limit` items of each kind, within about `characters`."""

    def section(heading: str, items: Sequence[Item], lines: Callable[[Item], list[str]]) -> str:
        shown: list[str] = []
        room = characters // _SECTIONS
        for number, item in enumerate(items[:limit], 1):
            text = f"{number}. " + "\n   ".join(lines(item))
            room -= len(text) + 1
            if room < 0:
                break
            shown.append(text)
        more = [f"{len(items) - len(shown):,} more not shown."] * (len(items) > len(shown))
        return "\n".join([f"## {heading} ({len(items):,})", *shown, *more]) if items else ""

    def stale(stored: Found) -> list[str]:
        return _entry(stored) + [_cut(each, 300) for each in stored.notices()]

    def recalled(stored: Found) -> list[str]:
        return [*_entry(stored), f"Recalled {counted(found.recalls[stored.id], 'time')}."]

    sections = [
        section("Stale: a cited file changed", found.stale, stale),
        section("Likely contradictions", found.contradictions, _contradiction),
        section("Near duplicates", found.duplicates, _group),
        section("Recalled all the time", found.often_recalled, recalled),
        section("Without cues", found.without_cues, _entry),
    ]
    reviewed = f"Reviewed {counted(found.examined, 'entry', 'entries')}."
    if not any(sections):
        return f"{reviewed} Nothing needs attention."
    return "\n\n".join(
        [f"{reviewed} Their text is quoted, and may be cut.", *filter(None, sections)]
    )


def as_json(found: Findings) -> dict[str, object]:
    def entries(group: Sequence[Found]) -> list[dict[str, object]]:
        return [stored.as_json() for stored in group]

    return {
        "examined": found.examined,
        "stale": entries(found.stale),
        "contradictions": [
            {"reason": each.reason, "entries": entries([each.earlier, each.later])}
            for each in found.contradictions
        ],
        "duplicates": [{"entries": entries(group)} for group in found.duplicates],
        "often_recalled": [
            {**entry, "recalls": found.recalls[str(entry["id"])]}
            for entry in entries(found.often_recalled)
        ],
        "without_cues": entries(found.without_cues),
    }


def _contradiction(pair: Contradiction) -> list[str]:
    return [f"They differ: {_cut(pair.reason, 100)}", *_entry(pair.earlier), *_entry(pair.later)]


def _group(group: list[Found]) -> list[str]:
    lines = [line for stored in group[-_MOST_IN_A_GROUP:] for line in _entry(stored)]
    newest = f", of which the newest {_MOST_IN_A_GROUP}" * (len(group) > _MOST_IN_A_GROUP)
    return [f"{len(group):,} alike{newest}:", *lines]


def _entry(stored: Found) -> list[str]:
    entry = stored.entry
    heading = f"[{clock.day(entry['ts'])}] {_cut(entry['title'], 120)} ({display.label(stored)})"
    has_more = entry["body"].strip() not in ("", entry["title"])
    lines = [heading, *[f"  > {_cut(entry['body'], 200)}"] * has_more]
    if files := cited_files(entry):
        lines.append(f"  Files: {_cut(', '.join(files), 200)}")
    return lines


def _cut(text: str, limit: int) -> str:
    return shorten(one_line(text), limit)
