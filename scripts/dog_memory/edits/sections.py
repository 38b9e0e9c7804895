"""Finds a section by name, and the place in it where new text belongs."""

from __future__ import annotations

import re

from dog_memory.core.text import normalized
from dog_memory.edits.markdown import Block, Kind, Outline

_NUMBERING = re.compile(r"^\W*(?:[0-9]+[.)、])+[0-9]*\s*")
_WORD = re.compile(r"[^\W_]+[+#]*")
_TAG_NAME = re.compile(r"</?([\w-]+)")
_OPENS = re.compile(r"\b(?:start|begin)\b", re.IGNORECASE)
_CLOSES = re.compile(r"\bend\b", re.IGNORECASE)


def find_heading(outline: Outline, section: str) -> Block | None:
    """Finds "Testing" as it is, else as "## 3. 🧪 **testing**:". Of several, the highest."""
    headings = outline.of_kind(Kind.HEADING)
    name = _plain_title(section)
    matches = [heading for heading in headings if heading.text == section] or [
        heading for heading in headings if name and _plain_title(heading.text) == name
    ]
    return min(matches, key=lambda heading: heading.level, default=None)


def section_body(outline: Outline, heading: Block) -> list[Block]:
    """The blocks under a heading, up to the next one: a subsection is another subject."""
    body = []
    for block in outline.blocks[outline.blocks.index(heading) + 1 :]:
        if block.kind is Kind.HEADING:
            break
        body.append(block)
    return body


def content_of(outline: Outline, body: list[Block]) -> list[Block]:
    """`body` without what trails it: a divider, the opening of what follows, a stray fence."""
    kept = {last.start for _, last in generated_spans(outline)}
    opened = {_tag_name(block) for block in body if _is_opening_tag(block)}
    end = len(body)
    while end and body[end - 1].start not in kept and _trails(body[end - 1], opened):
        end -= 1
    return body[:end]


def generated_spans(outline: Outline) -> list[tuple[Block, Block]]:
    """The START and END comments around each part that another tool rewrites."""
    spans, opening = [], None
    for comment in outline.of_kind(Kind.COMMENT):
        if comment.end - comment.start > 1 or not comment.closed:
            continue
        words = comment.text.replace("_", " ")
        opens, closes = bool(_OPENS.search(words)), bool(_CLOSES.search(words))
        if opens and not closes:
            opening = comment
        elif opening and closes and not opens:
            spans.append((opening, comment))
            opening = None
    return spans


def _plain_title(title: str) -> str:
    unnumbered = _NUMBERING.sub("", normalized("NFKC", title))
    return " ".join(_WORD.findall(unnumbered.casefold()))


def _tag_name(block: Block) -> str:
    match = _TAG_NAME.match(block.text)
    return match[1] if match else ""


def _is_opening_tag(block: Block) -> bool:
    return block.kind is Kind.TAG and not block.text.startswith("</")


def _trails(block: Block, opened: set[str]) -> bool:
    if not block.closed:
        return True
    if block.nested:
        return False
    if block.kind is Kind.TAG:
        return _is_opening_tag(block) or _tag_name(block) not in opened
    return block.kind in (Kind.BREAK, Kind.COMMENT)
