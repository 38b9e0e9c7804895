"""Adds and replaces text in markdown, in the file's own style. Doing it twice changes nothing."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from itertools import accumulate, takewhile
from textwrap import dedent

from dog_memory.core.errors import DogError
from dog_memory.edits.markdown import (
    Block,
    Kind,
    Outline,
    bare,
    find_heading,
    generated_spans,
    holds,
    indent_of,
    marker_of,
    parse_outline,
    section_body,
    tag_name,
    wording,
)

MAX_ITEMS = 50  # A longer list is added in one piece, since each item costs a pass over the file.
_NUMBER = re.compile(r"[0-9]+")
_LETTER = "[0-9A-Za-z_\u00c0-\u052f]"  # scripts that put spaces between words
_WORD_EDGE = f"(?!(?<={_LETTER}){_LETTER})"
_FORBIDS = re.compile(
    r"\b(?:never|don['’]?ts?|not|avoid|forbidden|prohibited|banned|bad|wrong|anti-?patterns?)\b"
    r"|[❌🚫⛔禁]|不要|避免",
    re.IGNORECASE,
)

Span = tuple[int, int]


def with_rule(markdown: str, section: str, rule: str) -> str:
    """Adds `rule` as a list item, or each of its items if it is a list."""
    if holds(parse_outline(markdown), rule):
        return markdown
    items = _items_of(rule)
    if not 0 < len(items) <= MAX_ITEMS:
        kinds = [block.kind for block in parse_outline(rule, front_matter=False).blocks]
        can_be_item = kinds[0] is Kind.PARAGRAPH and Kind.HEADING not in kinds
        return _with_text(markdown, section, rule, as_item=can_be_item)
    for item in items:
        markdown = _with_text(markdown, section, item, as_item=True)
    return markdown


def with_prose(markdown: str, section: str, text: str) -> str:
    """Adds `text` as it is written, unless it fits the list with which the section ends."""
    outline = parse_outline(markdown)
    kinds = [block.kind for block in parse_outline(text, front_matter=False).blocks]
    open_list = _closing_list(_blocks_to_follow(outline, section) or [])
    fits_list = kinds == [Kind.PARAGRAPH] or (kinds[:1] == [Kind.ITEM] and _items_of(text))
    if open_list and fits_list:
        return with_rule(markdown, section, text)
    return _with_text(markdown, section, text, as_item=False)


def _items_of(text: str) -> list[str]:
    """The items of a bullet list, or a lone numbered one, without markers; else nothing."""
    outline = parse_outline(text, front_matter=False)
    tops = [block for block in outline.blocks if not block.nested]
    if any(top.kind is not Kind.ITEM or not top.text for top in tops):
        return []
    if len(tops) > 1 and any(map(_is_numbered, tops)):
        return []
    ends = [top.start for top in tops[1:]] + [len(outline.lines)]
    return [_item_text(outline.lines[top.start : end], top.prefix) for top, end in zip(tops, ends)]


def _item_text(lines: list[str], prefix: str) -> str:
    return (lines[0][len(prefix) :] + dedent("".join(lines[1:]))).strip()


def _with_text(markdown: str, section: str, text: str, *, as_item: bool) -> str:
    outline = parse_outline(markdown)
    if holds(outline, text):
        return markdown
    lines = _item_lines(text, _usual_bullet(outline)) if as_item else text.split("\n")
    content = _blocks_to_follow(outline, section)
    if content is None:
        return _with_section(outline, section, lines)
    if as_item:
        content = _before_prohibitions(outline, content)
    if not content:
        return _insert(outline, 0, lines)
    last, items = content[-1], _closing_list(content)
    if as_item and items:
        lines = _item_lines(text, _next_prefix(items))
        is_loose = len(items) > 1 and not any(outline.lines[i.start - 1].strip() for i in items[1:])
        gap = [""] if is_loose else []
        if last.kind is Kind.ITEM and "\n" not in text:
            return splice(outline.lines, last.end, last.end, gap + lines)
    elif as_item and last.kind is Kind.HEADING:
        gap = _blanks_after_heading(outline)
    else:
        gap = [""]
    return _insert(outline, last.end, gap + lines)


def _blocks_to_follow(outline: Outline, section: str) -> list[Block] | None:
    """The heading and content after which text for `section` goes; None if it needs a new one.

    What trails the content is left off: a divider, the opening of what follows, a stray fence.
    """
    heading = find_heading(outline, section) if section else None
    if section and not heading:
        return None
    blocks = [heading, *section_body(outline, heading)] if heading else outline.blocks[:]
    spans = generated_spans(outline)
    for span in spans:
        if blocks and blocks[-1].start in span and blocks[-1].end < span.stop:
            blocks = [block for block in blocks if block.start < span.start]
    ends = {span.stop for span in spans}
    opened = {tag_name(block) for block in blocks if _is_opening_tag(block)}
    while blocks and blocks[-1].end not in ends and _trails(blocks[-1], opened):
        blocks.pop()
    return blocks if blocks or not section else None


def _closing_list(blocks: list[Block]) -> list[Block]:
    """The top-level items of the list with which `blocks` end."""
    tops = (block for block in reversed(blocks) if not block.nested)
    return list(takewhile(lambda block: block.kind is Kind.ITEM, tops))[::-1]


def _before_prohibitions(outline: Outline, blocks: list[Block]) -> list[Block]:
    """`blocks` less a closing list under words like "Never:", which would turn a rule around."""
    spans = generated_spans(outline)
    while items := _closing_list(blocks):
        at = blocks.index(items[0]) - 1
        lead = blocks[max(at, 0)]
        words = re.split(r"[.!?]\s", lead.text)[-1]
        is_label = lead.kind is Kind.PARAGRAPH and words.endswith((":", "：", "**"))
        is_generated = any(lead.start in span for span in spans)
        if is_generated or not (is_label and _FORBIDS.search(words)):
            break
        blocks = blocks[:at]
    return blocks


def _is_opening_tag(block: Block) -> bool:
    return block.kind is Kind.TAG and not block.text.startswith("</")


def _trails(block: Block, opened: set[str]) -> bool:
    if not block.closed:
        return True
    if block.nested:
        return False
    if block.kind is Kind.TAG:
        return _is_opening_tag(block) or tag_name(block) not in opened
    return block.kind in (Kind.BREAK, Kind.COMMENT)


def _with_section(outline: Outline, title: str, lines: list[str]) -> str:
    gap, heading = _new_heading(outline, title)
    section = [*heading, *_blanks_after_heading(outline), *lines]
    # What follows a fence or comment that is never closed would be inside it.
    above = [block for block in outline.blocks if block.closed]
    return _insert(outline, above[-1].end, gap + section) if above else _insert(outline, 0, section)


def _insert(outline: Outline, at: int, lines: list[str]) -> str:
    touches_next = at < len(outline.lines) and outline.lines[at].strip()
    return splice(outline.lines, at, at, [*lines, ""] if touches_next else lines)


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
    starts = [0, *accumulate(map(len, outline.lines))]
    _require_one([bisect_right(starts, start) - 1 for start, _ in spans])
    return _replace_span(outline, starts, spans[0], new)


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
    items = _items_of(new)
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
    items = (_items_of(new) if block.kind is Kind.ITEM else []) or [new]
    lines = [line for item in items if item for line in _item_lines(item, prefix)]
    neighbours = outline.lines[start - 1 : start] + outline.lines[end : end + 1]
    if not lines and start and not "".join(neighbours).strip():
        start -= 1  # or two blank lines would be left where one was
    return splice(outline.lines, start, end, lines)


def _replace_span(outline: Outline, starts: list[int], span: Span, new: str) -> str:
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
    return splice(outline.lines, first, last + 1, lines)


def _occurrences(outline: Outline, text: str) -> list[Span]:
    """Where `text` stands as whole words, however it is wrapped, outside comments."""
    words = text.split()
    if not words:
        return []
    lines = outline.lines[:]
    for block in outline.of_kind(Kind.FRONT_MATTER, Kind.COMMENT):
        for at in range(block.start, block.end):
            lines[at] = "\0" * len(lines[at])  # No match may reach across what it cannot see.
    pattern = _WORD_EDGE + r"\s+".join(map(re.escape, words)) + _WORD_EDGE
    return [match.span() for match in re.finditer(pattern, "".join(lines))]


def _outside(spans: list[Span], covers: list[Span]) -> list[Span]:
    """The spans that lie within none of the covers. Both lists are in order."""
    starts = [start for start, _ in covers]
    return [
        (start, end)
        for start, end in spans
        if not (index := bisect_right(starts, start)) or covers[index - 1][1] < end
    ]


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


def _item_lines(text: str, prefix: str) -> list[str]:
    first, *rest = text.split("\n")
    margin = " " * len(prefix.expandtabs(4))
    return [prefix + first, *(margin + line if line else "" for line in rest)]


def _usual_bullet(outline: Outline) -> str:
    bullets = Counter(
        item.prefix
        for item in outline.of_kind(Kind.ITEM)
        if item.text and not item.nested and not _is_numbered(item)
    )
    return bullets.most_common(1)[0][0] if bullets else "- "


def _is_numbered(item: Block) -> bool:
    return bool(_NUMBER.search(item.prefix))


def _next_prefix(items: list[Block]) -> str:
    """The marker that continues a list. One that repeats its number goes on repeating it."""
    prefix = items[-1].prefix if items[-1].text else items[-1].prefix.rstrip() + " "
    if len(items) > 1 and items[-2].prefix == prefix:
        return prefix
    return _NUMBER.sub(lambda number: str(int(number.group()) + 1)[-9:], prefix)


def _blanks_after_heading(outline: Outline) -> list[str]:
    gaps = [
        following.start > block.end
        for block, following in zip(outline.blocks, outline.blocks[1:])
        if block.kind is Kind.HEADING and following.kind is not Kind.HEADING
    ]
    return [""] if gaps.count(True) >= gaps.count(False) else []


def _new_heading(outline: Outline, title: str) -> tuple[list[str], list[str]]:
    """The blank lines above a new section, and its heading, after the last one of its level."""
    headings = outline.of_kind(Kind.HEADING)
    levels = [heading.level for heading in headings]
    has_title = levels[:1] == [1] and levels.count(1) == 1
    level = min(levels[1:] if has_title else levels, default=2)
    marks = "#" * level
    if not headings:
        return [""], [f"{marks} {title}"]
    model = ([heading for heading in headings if heading.level == level] or headings)[-1]
    above = outline.lines[max(model.start - 2, 0) : model.start]
    is_spacious = model is not outline.blocks[0] and len(above) == 2 and not "".join(above).strip()
    gap = ["", ""] if is_spacious else [""]
    if model.end - model.start > 1 and level <= 2:
        underline = outline.lines[model.end - 1].strip()
        width = len(title) if len(underline) == len(model.text) else len(underline)
        lines = [title, "=-"[level - 1] * max(width, 3)]
        if parse_outline("\n".join(lines)).blocks[0].kind is Kind.HEADING:
            return gap, lines
    is_closed = outline.lines[model.start].rstrip().endswith(" " + "#" * model.level)
    return gap, [f"{marks} {title} {marks}" if is_closed else f"{marks} {title}"]
