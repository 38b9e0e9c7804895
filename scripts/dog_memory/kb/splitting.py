"""Cuts a text into sections for the index, and into parts for the model."""

from __future__ import annotations

import json
import re
from bisect import bisect_right

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# Changing this renumbers the parts of files that are half learned.
PART_SIZE = 20_000
_SHORTEST_SECTION = 400
_USUAL_SECTION = 2500
_LONGEST_SECTION = 4000
_HEADING = re.compile(r"#{1,6}[ \t]+(?=\S)")
_FENCE = re.compile(r"^[ \t]{0,12}(`{3,}|~{3,})(.*)", re.MULTILINE)


class _Fences:
    """Where the code fences of a text are. `at in fences` if a cut at `at` would split one."""

    def __init__(self, text: str) -> None:
        self._edges: list[int] = []
        opening = ""
        for line in _FENCE.finditer(text) if "```" in text or "~~~" in text else ():
            marker, rest = line.groups()
            if not opening and not (marker[0] == "`" and "`" in rest):
                opening = marker
                self._edges.append(line.start() + 1)
            elif opening and marker.startswith(opening) and not rest.strip():
                opening = ""
                self._edges.append(line.end())

    def __contains__(self, at: int) -> bool:
        return bisect_right(self._edges, at) % 2 == 1


def sections(text: str, has_headings: bool) -> Iterator[tuple[int, str, str]]:
    """Each section's first line, the heading that it falls under, and its text."""
    if len(text) <= _USUAL_SECTION and "\n#" not in text:  # As most notes are.
        marker = _HEADING.match(text) if has_headings else None
        yield 1, _heading(text, marker.end()) if marker else "", text
        return
    fences = _Fences(text)
    start, first, heading, latest = 0, 1, "", ""
    for at, number, piece in _pieces(text):
        marker = _HEADING.match(piece) if has_headings else None
        if marker and at not in fences:
            ends_here = _SHORTEST_SECTION
        else:
            marker = None
            ends_here = _USUAL_SECTION if piece.isspace() and at not in fences else _LONGEST_SECTION
        if at - start >= ends_here:
            yield first, heading, text[start:at]
            start, first, heading = at, number, latest
        if marker:
            latest = _heading(piece, marker.end())
            heading = heading if at > start and heading else latest
    yield first, heading, text[start:]


def parts(text: str) -> list[tuple[int, str]]:
    """Each part's first line and text. A part ends at a heading or a paragraph where it can."""
    fences = _Fences(text)
    found: list[tuple[int, str]] = []
    start, line = 0, 1
    while start < len(text) or not found:
        part = text[start : start + PART_SIZE]
        while (size := json_size(part)) > PART_SIZE:
            part = part[: len(part) * PART_SIZE // size]
        if start + len(part) < len(text):
            ends = (end for end in _ends(part) if start + end not in fences)
            part = part[: next(ends, None) or next(_ends(part), len(part))]
        found.append((line, part))
        start, line = start + len(part), line + part.count("\n")
    return found


def json_size(value: object) -> int:
    """How long `value` is in JSON, in the UTF-16 units by which the client counts."""
    return len(json.dumps(value, ensure_ascii=False).encode("utf-16-le", "replace")) // 2


def estimated_tokens(text: str) -> int:
    """About four ASCII characters make a token, and so does one Chinese character."""
    return len(text) // 4 if text.isascii() else (len(text.encode()) * 3 - len(text)) // 8


def _heading(text: str, start: int) -> str:
    return text[start : start + 200].partition("\n")[0].strip()


def _ends(text: str) -> Iterator[int]:
    """The places in its second half at which to cut `text`, best first."""
    for separator in ("\n#", "\n\n", "\n", " "):
        at = len(text)
        while (at := text.rfind(separator, len(text) // 2, at)) >= 0:
            yield at + len(separator.rstrip("#"))


def _pieces(text: str) -> Iterator[tuple[int, int, str]]:
    """Lines with their offsets and numbers. A very long line comes in several pieces."""
    start, number = 0, 1
    while start < len(text):
        end = text.find("\n", start, start + _LONGEST_SECTION) + 1
        if end:
            yield start, number, text[start:end]
            number += 1
        else:
            piece = text[start : start + _LONGEST_SECTION]
            is_last = len(piece) < _LONGEST_SECTION
            end = start + (len(piece) if is_last else next(_ends(piece), len(piece)))
            yield start, number, text[start:end]
        start = end
