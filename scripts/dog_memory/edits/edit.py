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
    indent_of,
    marker_of,
    parse_outline,
    wording,
)

MAX_ITEMS = 50  # A longer list is added in one piece, since each item costs a pass over the file.
SPARE_SECTION = "Further rules"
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
    outline = parse_outline(markdown)
    if outline.find(rule):
        return markdown
    kinds = {block.kind for block in outline.blocks}
    # Under the last heading, or in a list that some words introduce, it might seem a part of that.
    if not section and (Kind.HEADING in kinds or {Kind.ITEM, Kind.PARAGRAPH} <= kinds):
        section = SPARE_SECTION
    items = _items_of(rule)
    if not 0 < len(items) <= MAX_ITEMS:
        parts = _kinds_in(rule)
        can_be_item = parts[0] is Kind.PARAGRAPH and Kind.HEADING not in parts
        return _with_text(markdown, section, rule, as_item=can_be_item)
    for item in items:
        markdown = _with_text(markdown, section, item, as_item=True)
    return markdown


def with_prose(markdown: str, section: str, text: str) -> str:
    """Adds `text` as it is written, unless it fits the list with which the named section ends."""
    outline = parse_outline(markdown)
    has_list = _closing_list(_up_to_insertion(outline.section(section)))
    if has_list and (_kinds_in(text) == [Kind.PARAGRAPH] or _items_of(text)):
        return with_rule(markdown, section, text)
    return _with_text(markdown, section, text, as_item=False)


def _kinds_in(text: str) -> list[Kind]:
    return [block.kind for block in parse_outline(text, front_matter=False).blocks]


def _items_of(text: str) -> list[str]:
    """The items of a bullet list, or a lone numbered one, without markers; else nothing."""
    outline = parse_outline(text, front_matter=False)
    tops, lines = [block for block in outline.blocks if not block.nested], outline.lines
    if any(top.kind is not Kind.ITEM or not top.text for top in tops):
        return []
    if len(tops) > 1 and any(_NUMBER.search(top.prefix) for top in tops):
        return []
    ends = [top.start for top in tops[1:]] + [len(lines)]
    return [
        (lines[top.start][len(top.prefix) :] + dedent("".join(lines[top.start + 1 : end]))).strip()
        for top, end in zip(tops, ends)
    ]


def _with_text(markdown: str, section: str, text: str, *, as_item: bool) -> str:
    outline = parse_outline(markdown)
    if outline.find(text):
        return markdown
    lines = _item_lines(text, _usual_bullet(outline)) if as_item else text.split("\n")
    above = _up_to_insertion(outline.section(section) if section else outline.blocks)
    if section and not above:
        # What follows a fence or comment that is never closed would be inside it.
        above = [block for block in outline.blocks if block.closed and not block.generated]
        return _insert(outline, above, _new_heading(outline, section) + lines)
    if not (as_item and above):
        return _insert(outline, above, ["", *lines])
    above = _before_prohibitions(above)
    if items := _closing_list(above):
        is_loose = len(items) > 1 and not any(outline.lines[i.start - 1].strip() for i in items[1:])
        lines = ([""] if is_loose else []) + _item_lines(text, _next_prefix(items))
        if above[-1].kind is Kind.ITEM and "\n" not in text:
            return splice(outline.lines, above[-1].end, above[-1].end, lines)
        return _insert(outline, above, lines)
    gap = _gap_below_headings(outline) if above[-1].kind is Kind.HEADING else [""]
    return _insert(outline, above, gap + lines)


def _up_to_insertion(blocks: list[Block]) -> list[Block]:
    """`blocks` less what new text must come before: a divider, or what opens but does not close."""
    opened = {block.tag for block in blocks if block.tag and not block.text.startswith("</")}
    for at in reversed(range(len(blocks))):
        block = blocks[at]
        is_content = block.nested or block.kind not in (Kind.BREAK, Kind.COMMENT, Kind.TAG)
        ends_element = block.text.startswith("</") and block.tag in opened
        ends_generated = at > 0 and blocks[at - 1].generated
        if block.closed and not block.generated and (is_content or ends_element or ends_generated):
            return blocks[: at + 1]
    return []


def _closing_list(blocks: list[Block]) -> list[Block]:
    """The top-level items of the list with which `blocks` end."""
    tops = (block for block in reversed(blocks) if not block.nested)
    return list(takewhile(lambda block: block.kind is Kind.ITEM, tops))[::-1]


def _before_prohibitions(blocks: list[Block]) -> list[Block]:
    """`blocks` less a closing list under words like "Never:", which would turn a rule around."""
    while (items := _closing_list(blocks)) and (at := blocks.index(items[0]) - 1) > 0:
        lead = blocks[at]
        if lead.kind is not Kind.PARAGRAPH or not _FORBIDS.search(lead.text.rpartition(". ")[2]):
            break
        blocks = blocks[:at]
    return blocks


def _insert(outline: Outline, above: list[Block], lines: list[str]) -> str:
    at = above[-1].end if above else 0
    while not (at or lines[0]):
        del lines[0]  # No gap is needed at the top of a file.
    touches_next = at < len(outline.lines) and outline.lines[at].strip()
    return splice(outline.lines, at, at, [*lines, ""] if touches_next else lines)


def _item_lines(text: str, prefix: str) -> list[str]:
    first, *rest = text.split("\n")
    margin = " " * len(prefix.expandtabs(4))
    return [prefix + first, *(margin + line if line else "" for line in rest)]


def _usual_bullet(outline: Outline) -> str:
    prefixes = (item.prefix for item in outline.of_kind(Kind.ITEM) if item.text and not item.nested)
    bullets = Counter(prefix for prefix in prefixes if not _NUMBER.search(prefix))
    return max(bullets, key=bullets.__getitem__, default="- ")


def _next_prefix(items: list[Block]) -> str:
    """The marker that continues a list. One that repeats its number goes on repeating it."""
    prefix = items[-1].prefix if items[-1].text else items[-1].prefix.rstrip() + " "
    if len(items) > 1 and items[-2].prefix == prefix:
        return prefix
    return _NUMBER.sub(lambda number: str(int(number.group()) + 1)[-9:], prefix)


def _gap_below_headings(outline: Outline) -> list[str]:
    gaps = [
        following.start > block.end
        for block, following in zip(outline.blocks, outline.blocks[1:])
        if block.kind is Kind.HEADING and following.kind is not Kind.HEADING
    ]
    return [""] if gaps.count(True) >= gaps.count(False) else []


def _new_heading(outline: Outline, title: str) -> list[str]:
    """A heading like the file's last of the top level, with the blank lines around it."""
    headings = outline.of_kind(Kind.HEADING)
    if not headings:
        return ["", f"## {title}", ""]
    levels = [heading.level for heading in headings]
    has_title = levels[0] == 1 and levels.count(1) == 1 and not _FORBIDS.match(headings[0].text)
    level = min(levels[1:] if has_title else levels, default=2)
    model = ([heading for heading in headings if heading.level == level] or headings)[-1]
    last_line, marks = outline.lines[model.end - 1].strip(), "#" * level
    is_closed = last_line.endswith(" " + "#" * model.level)
    lines = [f"{marks} {title} {marks}" if is_closed else f"{marks} {title}"]
    if model.end - model.start > 1 and _kinds_in(f"{title}\n===") == [Kind.HEADING]:
        width = len(title) if len(last_line) == len(model.text) else len(last_line)
        lines = [title, "=-"[level - 1] * max(width, 3)]
    above = outline.lines[max(model.start - 2, 0) : model.start]
    is_spacious = model is not outline.blocks[0] and len(above) == 2 and not "".join(above).strip()
    return (["", ""] if is_spacious else [""]) + lines + _gap_below_headings(outline)


def with_replacement(markdown: str, old: str, new: str) -> str | None:
    """None if neither text is there. An empty `new` removes `old`."""
    outline = parse_outline(markdown)
    # A list marker that is quoted with the texts is dropped, and the file's own stays in place.
    if "\n" not in old and len(items := _items_of(new)) == 1:
        new = items[0]
    elif "\n" in old and marker_of(old):
        new = new[len(marker_of(new)) :]
    old = old[len(marker_of(old)) :]
    blocks = outline.of_kind(Kind.ITEM, Kind.PARAGRAPH, Kind.ROW)
    if rules := [block for block in blocks if wording(block.text) == wording(old)]:
        _require_one([rule.start for rule in rules])
        return _replace_rule(outline, rules[0], new)
    done = _occurrences(outline, new)
    spans = _outside(_occurrences(outline, old), done)
    if not spans:
        return markdown if done or outline.find(new) else None
    if _outside(done, spans) and outline.find(new):
        return markdown  # the rule was replaced before; these are mere mentions of its words
    return _replace_words(outline, spans, new)


def _require_one(lines: list[int]) -> None:
    if len(lines) > 1:
        numbers = ", ".join(str(line + 1) for line in sorted(set(lines))[:8])
        raise DogError(
            f'"replaces" is ambiguous: it matches {len(lines)} times (lines {numbers}). '
            "Quote more of the text around it."
        )


def _replace_rule(outline: Outline, rule: Block, new: str) -> str:
    lines, start, end = outline.lines, rule.start, rule.end
    is_set_apart = (
        start > 0 and not "".join(lines[start - 1 : start] + lines[end : end + 1]).strip()
    )
    removed = splice(lines, start - 1 if is_set_apart else start, end, [])
    if not new or parse_outline(removed).find(new):
        return removed
    if outline.find(new) and len(wording(new)) > len(wording(rule.text)):
        return "".join(lines)  # the old rule is a part of the new text
    prefix = rule.prefix or lines[start][: -len(lines[start].lstrip())]
    items = (_items_of(new) if rule.kind is Kind.ITEM else []) or [new]
    return splice(lines, start, end, [line for item in items for line in _item_lines(item, prefix)])


def _replace_words(outline: Outline, spans: list[Span], new: str) -> str:
    starts = [0, *accumulate(map(len, outline.lines))]
    _require_one([bisect_right(starts, start) - 1 for start, _ in spans])
    [(start, end)] = spans
    first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1
    head = outline.lines[first][: start - starts[first]]
    tail = bare(outline.lines[last])[end - starts[last] :]
    if not new:
        left = head + tail.lstrip() if tail.strip() else head.rstrip()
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
