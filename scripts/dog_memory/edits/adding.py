"""Adds text to a section of markdown. Only ever inserts, and adds nothing that is there."""

from __future__ import annotations

from textwrap import dedent

from dog_memory.edits import style
from dog_memory.edits.markdown import Block, Kind, Outline, parse_outline
from dog_memory.edits.sections import content_of, find_heading, section_body
from dog_memory.edits.wording import holds

MAX_ITEMS = 50  # A longer list is added in one piece, since each item costs a pass over the file.


def with_rule(markdown: str, section: str, rule: str) -> str:
    """Adds `rule` as a list item, or each of its items if it is a list."""
    if holds(parse_outline(markdown), rule):
        return markdown
    items = items_of(rule)
    if not 0 < len(items) <= MAX_ITEMS:
        return _with_text(markdown, section, rule, as_item=_can_be_item(rule))
    for item in items:
        markdown = _with_text(markdown, section, item, as_item=True)
    return markdown


def with_prose(markdown: str, section: str, text: str) -> str:
    """Adds `text` as it is written, unless it fits the list with which the section ends."""
    outline = parse_outline(markdown)
    kinds = [block.kind for block in parse_outline(text, front_matter=False).blocks]
    open_list = _closing_list(_content(outline, section) or [])
    fits_list = kinds == [Kind.PARAGRAPH] or (kinds[:1] == [Kind.ITEM] and items_of(text))
    if open_list and fits_list:
        return with_rule(markdown, section, text)
    return _with_text(markdown, section, text, as_item=False)


def items_of(text: str) -> list[str]:
    """The items of a bullet list, or a lone numbered one, without markers; else nothing."""
    outline = parse_outline(text, front_matter=False)
    tops = [block for block in outline.blocks if not block.nested]
    if any(top.kind is not Kind.ITEM or not top.text for top in tops):
        return []
    if len(tops) > 1 and any(map(style.is_numbered, tops)):
        return []
    ends = [top.start for top in tops[1:]] + [len(outline.lines)]
    return [_unmarked(outline.lines[top.start : end], top.prefix) for top, end in zip(tops, ends)]


def _unmarked(lines: list[str], prefix: str) -> str:
    return (lines[0][len(prefix) :] + dedent("".join(lines[1:]))).strip()


def _can_be_item(text: str) -> bool:
    outline = parse_outline(text, front_matter=False)
    return outline.blocks[0].kind is Kind.PARAGRAPH and not outline.of_kind(Kind.HEADING)


def _with_text(markdown: str, section: str, text: str, *, as_item: bool) -> str:
    outline = parse_outline(markdown)
    if holds(outline, text):
        return markdown
    lines = style.as_item(text, style.usual_bullet(outline)) if as_item else text.split("\n")
    content = _content(outline, section)
    if content is None:
        return _with_section(outline, section, lines)
    if not content:
        return _insert(outline, 0, lines)
    last, items = content[-1], _closing_list(content)
    if as_item and items:
        lines = style.as_item(text, style.next_prefix(items))
        gap = [""] if style.is_loose(outline, items) else []
        if last.kind is Kind.ITEM and "\n" not in text:
            return style.splice(outline.lines, last.end, last.end, gap + lines)
    elif as_item and last.kind is Kind.HEADING:
        gap = style.blanks_after_heading(outline)
    else:
        gap = [""]
    return _insert(outline, last.end, gap + lines)


def _content(outline: Outline, section: str) -> list[Block] | None:
    """The section's heading and content, or the file's if none is named; None if it is new."""
    if not section:
        return content_of(outline, outline.blocks)
    heading = find_heading(outline, section)
    return [heading, *content_of(outline, section_body(outline, heading))] if heading else None


def _closing_list(content: list[Block]) -> list[Block]:
    """The top-level items of the list with which `content` ends."""
    items: list[Block] = []
    for block in reversed(content):
        if block.nested:
            continue
        if block.kind is not Kind.ITEM:
            break
        items.append(block)
    return items[::-1]


def _with_section(outline: Outline, title: str, lines: list[str]) -> str:
    gap = style.blanks_after_heading(outline)
    section = [*style.new_heading(outline, title), *gap, *lines]
    # What follows a fence or comment that is never closed would be inside it.
    above = [block for block in outline.blocks if block.closed]
    if not above:
        return _insert(outline, 0, section)
    return _insert(outline, above[-1].end, style.blanks_before_heading(outline) + section)


def _insert(outline: Outline, at: int, lines: list[str]) -> str:
    touches_next = at < len(outline.lines) and outline.lines[at].strip()
    return style.splice(outline.lines, at, at, [*lines, ""] if touches_next else lines)
