"""Replaces one rule, or one run of words, and refuses when it could be either of two."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from dog_memory.core.errors import DogError
from dog_memory.edits import style
from dog_memory.edits.adding import items_of
from dog_memory.edits.markdown import (
    Block,
    Kind,
    Outline,
    bare,
    indent_of,
    marker_of,
    parse_outline,
)
from dog_memory.edits.wording import holds, wording

_WORD = re.compile(r"\S+")
_LETTER = re.compile(r"[0-9A-Za-z_\u00c0-\u052f]")  # scripts that put spaces between words

Span = tuple[int, int]


def with_replacement(markdown: str, old: str, new: str) -> str | None:
    """None if neither text is there. An empty `new` removes `old`. A second call does nothing."""
    outline = parse_outline(markdown)
    old, new = _unmarked(old, new)
    wanted = wording(old)
    rules = [
        block
        for block in outline.of_kind(Kind.ITEM, Kind.PARAGRAPH, Kind.ROW)
        if wording(block.text) == wanted
    ]
    if rules:
        _require_one([rule.start for rule in rules])
        return _replace_rule(outline, rules[0], new)
    done = _occurrences(outline, new)
    spans = _outside(_occurrences(outline, old), done)
    if not spans:
        return markdown if done or holds(outline, new) else None
    if _outside(done, spans) and holds(outline, new):
        return markdown  # the rule was replaced before; these are mere mentions of its words
    starts = _line_starts(outline)
    _require_one([bisect_right(starts, start) - 1 for start, _ in spans])
    return _replace_span(outline, spans[0], new)


def _replace_rule(outline: Outline, rule: Block, new: str) -> str:
    if holds(outline, new) and wording(new) != wording(rule.text):
        rest = _replace_block(outline, rule, "")
        if holds(parse_outline(rest), new):
            return rest  # the new rule is there already, so the old one only has to go
        if len(wording(new)) > len(wording(rule.text)):
            return "".join(outline.lines)  # the old rule is a part of the new text
    return _replace_block(outline, rule, new)


def _unmarked(old: str, new: str) -> tuple[str, str]:
    """Drops a quoted list marker from both texts: the file's own marker stays in place."""
    old_marker = marker_of(old)
    if "\n" in old and not old_marker:
        return old, new
    if "\n" in old:
        return old[len(old_marker) :], new[len(marker_of(new)) :]
    items = items_of(new)
    return old[len(old_marker) :], items[0] if len(items) == 1 else new


def _require_one(lines: list[int]) -> None:
    if len(lines) > 1:
        numbers = ", ".join(str(line + 1) for line in sorted(set(lines))[:8])
        raise DogError(
            f'"replaces" is ambiguous: it matches {len(lines)} times (lines {numbers}). '
            "Quote more of the text around it."
        )


def _replace_block(outline: Outline, block: Block, new: str) -> str:
    start, end = block.start, block.end
    first = outline.lines[start]
    prefix = block.prefix or first[: len(first) - len(first.lstrip())]
    items = (items_of(new) if block.kind is Kind.ITEM else []) or [new]
    lines = [line for item in items if item for line in style.as_item(item, prefix)]
    neighbours = outline.lines[start - 1 : start] + outline.lines[end : end + 1]
    if not lines and start and not "".join(neighbours).strip():
        start -= 1  # or two blank lines would be left where one was
    return style.splice(outline.lines, start, end, lines)


def _replace_span(outline: Outline, span: Span, new: str) -> str:
    starts = _line_starts(outline)
    first, last = bisect_right(starts, span[0]) - 1, bisect_right(starts, span[1] - 1) - 1
    head = outline.lines[first][: span[0] - starts[first]]
    tail = bare(outline.lines[last])[span[1] - starts[last] :]
    if not new:
        head, tail = (head, tail.lstrip()) if tail.strip() else (head.rstrip(), "")
        left = head + tail
        lines = [left] if left[len(marker_of(left)) :].strip() else []
    else:
        top, *rest = (head + new + tail).split("\n")
        is_inside_line = bool(head[len(marker_of(head)) :].strip()) or first == last
        margin = " " * (len(marker_of(top)) or indent_of(top)) if is_inside_line else ""
        lines = [top, *(margin + line if line else "" for line in rest)]
    return style.splice(outline.lines, first, last + 1, lines)


def _line_starts(outline: Outline) -> list[int]:
    return [0, *accumulate(map(len, outline.lines))]


def _occurrences(outline: Outline, text: str) -> list[Span]:
    """Where `text` stands as whole words, however it is wrapped, outside comments."""
    wanted = " ".join(text.split())
    words = list(_visible_words(outline))
    flat = " ".join(word for _, word in words)
    offsets = [0, *accumulate(len(word) + 1 for _, word in words)]

    def position(offset: int) -> int:
        index = bisect_right(offsets, offset) - 1
        return words[index][0] + offset - offsets[index]

    spans = []
    at = flat.find(wanted) if wanted else -1
    while at >= 0:
        end = at + len(wanted)
        if not _splits_word(flat, at) and not _splits_word(flat, end):
            spans.append((position(at), position(end - 1) + 1))
        at = flat.find(wanted, end)
    return spans


def _visible_words(outline: Outline) -> Iterator[tuple[int, str]]:
    starts = _line_starts(outline)
    markdown = "".join(outline.lines)
    for block in outline.blocks:
        if block.kind in (Kind.FRONT_MATTER, Kind.COMMENT):
            yield starts[block.start], "\0"  # no match may reach across what it cannot see
            continue
        for word in _WORD.finditer(markdown, starts[block.start], starts[block.end]):
            yield word.start(), word.group()


def _splits_word(text: str, at: int) -> bool:
    return bool(at and _LETTER.match(text, at - 1) and _LETTER.match(text, at))


def _outside(spans: list[Span], covers: list[Span]) -> list[Span]:
    """The spans that lie within none of the covers. Both lists are in order."""
    starts = [start for start, _ in covers]
    return [
        (start, end)
        for start, end in spans
        if not (index := bisect_right(starts, start)) or covers[index - 1][1] < end
    ]
