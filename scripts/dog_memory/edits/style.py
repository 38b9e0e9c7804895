"""Writes headings, list items and line endings the way a file already does."""

from __future__ import annotations

import re
from collections import Counter

from dog_memory.edits.markdown import Block, Kind, Outline, bare, parse_outline

_NUMBER = re.compile(r"[0-9]+")


def splice(lines: list[str], start: int, end: int, new: list[str]) -> str:
    """Puts `new`, given without endings, in place of `lines[start:end]`."""
    ending = line_ending(lines, max(end - 1, 0))
    before, after = "".join(lines[:start]), "".join(lines[end:])
    written = "".join(line + ending for line in new)
    lacks_final_newline = bool(lines) and lines[-1] == bare(lines[-1])
    if after or not lacks_final_newline:
        return before + written + after
    if start == len(lines):
        before += ending
    return (before + written).removesuffix("\n").removesuffix("\r")


def line_ending(lines: list[str], near: int) -> str:
    """The ending of the nearest line that has one, so that mixed files stay as they are."""
    for line in reversed(lines[max(near - 1, 0) : near + 1]):
        if ending := line[len(bare(line)) :]:
            return ending
    return "\n"


def as_item(text: str, prefix: str) -> list[str]:
    first, *rest = text.split("\n")
    margin = " " * len(prefix.expandtabs(4))
    return [prefix + first, *(margin + line if line else "" for line in rest)]


def usual_bullet(outline: Outline) -> str:
    bullets = Counter(
        item.prefix
        for item in outline.of_kind(Kind.ITEM)
        if item.text and not item.nested and not is_numbered(item)
    )
    return bullets.most_common(1)[0][0] if bullets else "- "


def is_numbered(item: Block) -> bool:
    return bool(_NUMBER.search(item.prefix))


def next_prefix(items: list[Block]) -> str:
    """The marker that continues a list. One that repeats its number goes on repeating it."""
    prefix = items[-1].prefix if items[-1].text else items[-1].prefix.rstrip() + " "
    if len(items) > 1 and items[-2].prefix == prefix:
        return prefix
    return _NUMBER.sub(lambda number: str(int(number.group()) + 1)[-9:], prefix)


def is_loose(outline: Outline, items: list[Block]) -> bool:
    """Whether the list keeps a blank line between its items."""
    return len(items) > 1 and all(not outline.lines[item.start - 1].strip() for item in items[1:])


def blanks_before_heading(outline: Outline) -> list[str]:
    model = _model_heading(outline)
    if model is None or model is outline.blocks[0]:
        return [""]
    above = outline.lines[max(model.start - 2, 0) : model.start]
    return ["", ""] if len(above) == 2 and not "".join(above).strip() else [""]


def blanks_after_heading(outline: Outline) -> list[str]:
    gaps = [
        following.start > block.end
        for block, following in zip(outline.blocks, outline.blocks[1:])
        if block.kind is Kind.HEADING and following.kind is not Kind.HEADING
    ]
    return [""] if gaps.count(True) >= gaps.count(False) else []


def new_heading(outline: Outline, title: str) -> list[str]:
    level = _section_level(outline)
    model = _model_heading(outline)
    if model and model.end - model.start > 1 and level <= 2:
        underline = outline.lines[model.end - 1].strip()
        width = len(title) if len(underline) == len(model.text) else len(underline)
        lines = [title, "=-"[level - 1] * max(width, 3)]
        if parse_outline("\n".join(lines)).blocks[0].kind is Kind.HEADING:
            return lines
    marks = "#" * level
    is_closed = model is not None and outline.lines[model.start].rstrip().endswith(
        " " + "#" * model.level
    )
    return [f"{marks} {title} {marks}" if is_closed else f"{marks} {title}"]


def _section_level(outline: Outline) -> int:
    """The highest heading level, not counting a heading that is the title of the whole file."""
    levels = [heading.level for heading in outline.of_kind(Kind.HEADING)]
    if levels[:1] == [1] and levels.count(1) == 1:
        levels = levels[1:]
    return min(levels, default=2)


def _model_heading(outline: Outline) -> Block | None:
    headings = outline.of_kind(Kind.HEADING)
    level = _section_level(outline)
    peers = [heading for heading in headings if heading.level == level] or headings
    return peers[-1] if peers else None
