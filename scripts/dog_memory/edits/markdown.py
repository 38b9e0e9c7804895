"""Splits markdown into the blocks that matter when editing it, without changing a character."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]|$)")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-+)[ \t]*$")
_MARKER = re.compile(r"[ \t]*(?:[-*+]|[0-9]{1,9}[.)])(?:[ \t]+|$)")
_FENCE = re.compile(r"`{3,}|~{3,}")
_TAG = re.compile(r"</?[A-Za-z][\w-]*(?:\s[^<>]*)?>$")
_YAML_KEY = re.compile(r"[\w\"'-]+[ \t]*:")


class Kind(Enum):
    FRONT_MATTER = auto()
    HEADING = auto()
    PARAGRAPH = auto()
    ITEM = auto()  # a list item's first paragraph; its children are blocks of their own
    ROW = auto()
    CODE = auto()
    COMMENT = auto()
    TAG = auto()  # an HTML or XML tag alone on its line
    BREAK = auto()


@dataclass(frozen=True)
class Block:
    kind: Kind
    start: int  # `lines[start:end]` is the block
    end: int
    text: str  # without heading marks or list marker
    prefix: str = ""  # what comes before an item's text: indentation, marker and gap
    level: int = 0
    nested: bool = False  # inside a list item
    closed: bool = True  # false for a fence or comment that runs to the end of the file


@dataclass(frozen=True)
class Outline:
    lines: list[str]  # with their endings
    blocks: list[Block]

    def of_kind(self, *kinds: Kind) -> list[Block]:
        return [block for block in self.blocks if block.kind in kinds]


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, leaves form feeds and Unicode separators inside their line."""
    return _LINE.findall(text)


def bare(line: str) -> str:
    return line.rstrip("\r\n")


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def marker_of(line: str) -> str:
    """The list marker that opens a line, with the space around it; "" if there is none."""
    match = _MARKER.match(line)
    return match.group() if match and not _is_break(line) else ""


@lru_cache(maxsize=8)  # Each step of one edit looks at the same text.
def parse_outline(text: str, *, front_matter: bool = True) -> Outline:
    lines = split_lines(text)
    plain = [bare(line) for line in lines]
    at = _front_matter_end(plain) if front_matter else 0
    blocks = [_span(Kind.FRONT_MATTER, plain, 0, at)] if at else []
    margin = 0  # the column where the open list item's content starts; 0 outside a list
    while at < len(plain):
        if not plain[at].strip():
            at += 1
            continue
        if indent_of(plain[at]) < margin or _HEADING.match(plain[at]):
            margin = 0
        block = _read_block(plain, at, margin)
        if margin:
            block = replace(block, nested=True)
        elif block.kind is Kind.ITEM:
            margin = _content_column(block.prefix)
        blocks.append(block)
        at = block.end
    return Outline(lines, blocks)


def _front_matter_end(lines: list[str]) -> int:
    if not lines or lines[0].rstrip() != "---":
        return 0
    for at in range(1, len(lines)):
        if lines[at].rstrip() in ("---", "..."):
            # Two thematic breaks around prose are not front matter.
            is_yaml = at == 1 or any(_YAML_KEY.match(line) for line in lines[1:at])
            return at + 1 if is_yaml else 0
    return 0


def _read_block(lines: list[str], at: int, margin: int) -> Block:
    line = lines[at]
    content = line.strip()
    if not margin and indent_of(line) >= 4:
        return _span(Kind.CODE, lines, at, at + 1)
    if fence := _opening_fence(content):
        return _read_fence(lines, at, fence, indent_of(line), margin)
    if content.startswith("<!--"):
        return _read_comment(lines, at)
    if heading := _HEADING.match(line):
        return Block(Kind.HEADING, at, at + 1, _title(content), level=len(heading[1]))
    if _is_break(line):
        return _span(Kind.BREAK, lines, at, at + 1)
    if prefix := marker_of(line):
        return _read_item(lines, at, prefix)
    if _TAG.match(content):
        return _span(Kind.TAG, lines, at, at + 1)
    if content.startswith("|"):
        return _span(Kind.ROW, lines, at, at + 1)
    return _read_paragraph(lines, at, margin)


def _span(kind: Kind, lines: list[str], start: int, end: int) -> Block:
    return Block(kind, start, end, "\n".join(line.strip() for line in lines[start:end]))


def _title(heading: str) -> str:
    title = heading.lstrip("#")
    unclosed = title.rstrip("#")
    return (unclosed if unclosed.endswith((" ", "\t")) else title).strip()


def _is_break(line: str) -> bool:
    marks = line.replace(" ", "").replace("\t", "")
    return len(marks) >= 3 and marks[0] in "-*_" and not marks.strip(marks[0])


def _content_column(prefix: str) -> int:
    marker_end = len(prefix.rstrip().expandtabs(4))
    gap = len(prefix.expandtabs(4)) - marker_end
    return marker_end + (gap if 1 <= gap <= 4 else 1)


def _opening_fence(content: str) -> str:
    match = _FENCE.match(content)
    if not match or (content[0] == "`" and "`" in content[match.end() :]):
        return ""
    return match.group()


def _read_fence(lines: list[str], start: int, fence: str, indent: int, margin: int) -> Block:
    """A fence in a list item ends with the item, unless its author plainly closed it later."""
    item_end = None
    for at in range(start + 1, len(lines)):
        content, depth = lines[at].strip(), indent_of(lines[at])
        if item_end is None and content and depth < margin:
            item_end = at
        closes = content.startswith(fence) and not content.strip(fence[0])
        if item_end is None:
            if closes and depth < (indent if margin else 0) + 4:
                return _span(Kind.CODE, lines, start, at + 1)
        elif closes and depth == indent:
            return _span(Kind.CODE, lines, start, at + 1)
        elif _FENCE.match(content, len(marker_of(content))):
            break
    end = item_end or len(lines)
    while not lines[end - 1].strip():
        end -= 1
    return replace(_span(Kind.CODE, lines, start, end), closed=bool(margin))


def _read_comment(lines: list[str], start: int) -> Block:
    for at in range(start, len(lines)):
        if "-->" in lines[at]:
            return _span(Kind.COMMENT, lines, start, at + 1)
    return replace(_span(Kind.COMMENT, lines, start, len(lines)), closed=False)


def _read_item(lines: list[str], start: int, prefix: str) -> Block:
    first = lines[start][len(prefix) :].strip()
    if fence := _opening_fence(first):
        column = _content_column(prefix)
        end = _read_fence(lines, start, fence, column, column).end
    else:
        end = start + 1
        while first and end < len(lines) and _continues(lines[end]):
            end += 1
    text = "\n".join([first, *(line.strip() for line in lines[start + 1 : end])])
    return Block(Kind.ITEM, start, end, text, prefix=prefix)


def _read_paragraph(lines: list[str], start: int, margin: int) -> Block:
    end = start + 1
    while end < len(lines):
        if not margin and _UNDERLINE.match(lines[end]):
            title = " ".join(line.strip() for line in lines[start:end])
            return Block(Kind.HEADING, start, end + 1, title, level=1 if "=" in lines[end] else 2)
        if not _continues(lines[end]):
            break
        end += 1
    return _span(Kind.PARAGRAPH, lines, start, end)


def _continues(line: str) -> bool:
    content = line.strip()
    return bool(content) and not (
        content.startswith(("<!--", "|"))
        or _opening_fence(content)
        or _HEADING.match(line)
        or _is_break(line)
        or _MARKER.match(line)
        or _TAG.match(content)
    )
