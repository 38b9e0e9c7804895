"""Reads markdown as blocks, with no character changed, and finds texts and sections."""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import lru_cache
from itertools import takewhile

from dog_memory.core import frontmatter
from dog_memory.core.text import normalized

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]|$)")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-+)[ \t]*$")
_MARKER = re.compile(r"[ \t]*(?:[-*+]|[0-9]{1,9}[.)])(?:[ \t]+|$)")
_FENCE = re.compile(r"`{3,}|~{3,}")
_TAG = re.compile(r"</?[A-Za-z][\w-]*(?:\s[^<>]*)?>$")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=。)")
_NUMBERING = re.compile(r"^\W*(?:[0-9]+[.)、])+[0-9]*\s*")
_WORD = re.compile(r"[^\W_]+[+#]*")
_TAG_NAME = re.compile(r"</?([\w-]*)")
_MOST_OPEN = 500
_OPENS, _CLOSES = {"start", "begin"}, {"end"}
# Markers named with these words fence off what people write, or only steer a formatter.
_BY_HAND = {"manual", "custom", "ignore"}
# How a file says that it is generated: in a comment, and in prose, which may speak of other files.
_GENERATED_COMMENT = re.compile(
    r"generated|overwritten|do(?: not|n't) (?:edit|modify)|managed by|source: \.ruler/|生成"
)
_GENERATED_PROSE = re.compile(
    r"^\W*(?:(?:warning|note|caution)\W+)?(?:auto\W?|automatically )?generated (?:by|from|file)"
    r"|this (?:file|document) (?:is|was|will be) (?:auto\w*\W)?(?:auto)?(?:generated|overwritten)"
    r"|do(?: not|n't) (?:edit|modify) this file|[本此]文件.{0,30}生成"
)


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


class Block:
    nested = False  # inside a list item
    closed = True  # false for a fence or comment that runs to the end of the file

    def __init__(
        self, kind: Kind, start: int, end: int, text: str, prefix: str = "", level: int = 0
    ) -> None:
        self.kind, self.level = kind, level
        self.start, self.end = start, end  # `lines[start:end]` is the block
        self.text = text  # without heading marks or list marker
        self.prefix = prefix  # what comes before an item's text: indentation, marker and gap


class Outline:
    def __init__(self, lines: list[str], blocks: list[Block]) -> None:
        self.lines = lines  # with their endings
        self.blocks = blocks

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
    is_fenced = front_matter and bool(plain) and plain[0].rstrip() == "---"
    at = len(split_lines(text[: frontmatter.length_of(text)])) if is_fenced else 0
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
            block.nested = True
        elif block.kind is Kind.ITEM:
            margin = _content_column(block.prefix)
        blocks.append(block)
        at = block.end
    return Outline(lines, blocks)


def _read_block(lines: list[str], at: int, margin: int) -> Block:
    line = lines[at]
    content = line.strip()
    if not margin and indent_of(line) >= 4:
        return _span(Kind.CODE, lines, at, at + 1)
    if fence := _opening_fence(content):
        return _read_fence(lines, at, fence, indent_of(line), margin)
    if content.startswith("<!--"):
        last = next((n for n in range(at, len(lines)) if "-->" in lines[n]), len(lines) - 1)
        return _span(Kind.COMMENT, lines, at, last + 1, closed="-->" in lines[last])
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


def _span(kind: Kind, lines: list[str], start: int, end: int, closed: bool = True) -> Block:
    block = Block(kind, start, end, "\n".join(line.strip() for line in lines[start:end]))
    block.closed = closed
    return block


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
    return _span(Kind.CODE, lines, start, end, closed=bool(margin))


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
    end, is_prose = start + 1, not margin
    while end < len(lines):
        # A divider under a quotation, or under HTML, does not make that a heading.
        is_prose = is_prose and not lines[end - 1].lstrip().startswith((">", "<"))
        if is_prose and _UNDERLINE.match(lines[end]):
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


@lru_cache(maxsize=1 << 16)
def wording(text: str) -> str:
    """`text` less its letter case, wrapping, emphasis and closing punctuation. Order counts."""
    spaced = normalized("NFKC", text).replace("。", "。 ").replace("’", "'")
    return " ".join(filter(None, map(_plain_word, spaced.split())))


def holds(outline: Outline, text: str) -> bool:
    return find_same(outline, text) is not None


def find_same(outline: Outline, text: str) -> Block | None:
    """The block in which `text` begins, if the outline has it as whole sentences."""
    wanted = "".join(phrase for phrase, _ in _phrases(parse_outline(text, front_matter=False)))
    starts: dict[int, Block] = {}
    parts, length = [], 0
    for phrase, block in _phrases(outline):
        starts[length] = block
        parts.append(phrase)
        length += len(phrase)
    whole = "".join(parts)
    for start, block in starts.items():
        end = start + len(wanted)
        if wanted and (end in starts or end == length) and whole.startswith(wanted, start):
            return block
    return None


def _plain_word(word: str) -> str:
    # Punctuation goes before backticks, so the dot of `git add .` stays.
    word = word.strip("*").rstrip(".,;:!。").rstrip("*").replace("`", "")
    return word if word.startswith("-") else word.casefold()  # -v is not -V


def _phrases(outline: Outline) -> list[tuple[str, Block]]:
    """Each sentence, heading and fence, worded plainly and ending in a space."""
    return [
        (plain + " ", block)
        for block in outline.blocks
        if block.kind not in (Kind.FRONT_MATTER, Kind.COMMENT)
        for plain in map(wording, _sentences(block))
        if plain
    ]


def _sentences(block: Block) -> list[str]:
    if block.kind in (Kind.PARAGRAPH, Kind.ITEM):
        return _SENTENCE_END.split(block.text)
    return [f"{block.kind.name} {block.text}"]  # a heading or an example is not a rule


def find_heading(outline: Outline, section: str) -> Block | None:
    """Finds "Testing" as it is, else as "## 3. 🧪 **testing**:". Of several, the highest."""
    headings = outline.of_kind(Kind.HEADING)
    name = _plain_title(section)
    matches = [heading for heading in headings if heading.text == section] or [
        heading for heading in headings if name and _plain_title(heading.text) == name
    ]
    spans = generated_spans(outline)
    return min(matches, key=lambda h: (any(h.start in s for s in spans), h.level), default=None)


def section_body(outline: Outline, heading: Block) -> list[Block]:
    """The blocks under a heading, up to the next one: a subsection is another subject."""
    following = outline.blocks[outline.blocks.index(heading) + 1 :]
    return list(takewhile(lambda block: block.kind is not Kind.HEADING, following))


def generated_spans(outline: Outline) -> list[range]:
    """The lines of each outermost part that a tool marks as its own, with comments or tags."""
    spans: list[range] = []
    openings: list[tuple[str, bool, int]] = []  # name, whether it says START, line
    for block in outline.of_kind(Kind.COMMENT, Kind.TAG):
        words = _WORD.findall(block.text.partition("\n")[0].lower())
        name = next((word for word in words if word not in _OPENS | _CLOSES), "")
        opens, closes = not _OPENS.isdisjoint(words), not _CLOSES.isdisjoint(words)
        ends_name = block.text.removeprefix("<!-").lstrip("<- ").startswith("/")
        if block.kind is Kind.TAG:
            # People write <rules> and <code_style>; tools write <laravel-boost-guidelines>.
            name = tag_name(block)
            if "-" not in name and name.count("_") < 2:
                continue
        if not block.closed or not _BY_HAND.isdisjoint(words[:3]):
            continue
        if not (ends_name or (closes and not opens)):
            openings.append((name, opens and not closes, block.start))
            continue
        # A marker closes the nearest of its name, at best a START. An END may leave the name out.
        recent = openings[-_MOST_OPEN:]
        fitting = [(n == name, is_start, at) for n, is_start, at in recent if n == name or is_start]
        is_named, _, start = max(fitting, default=(False, False, 0))
        if is_named or (fitting and not ends_name):
            while openings and openings[-1][2] >= start:
                openings.pop()
            while spans and spans[-1].start > start:
                spans.pop()
            spans.append(range(start, block.end))
    return spans


def is_generated_file(outline: Outline) -> bool:
    """Whether a notice at its top says that a tool writes the whole file."""
    spans = generated_spans(outline)
    notices = {Kind.COMMENT: _GENERATED_COMMENT, Kind.PARAGRAPH: _GENERATED_PROSE}
    return any(
        notices[block.kind].search(block.text[:1000].lower())
        for block in outline.blocks[:4]
        if block.kind in notices and not any(block.start in span for span in spans)
    )


def _plain_title(title: str) -> str:
    unnumbered = _NUMBERING.sub("", normalized("NFKC", title))
    return " ".join(_WORD.findall(unnumbered.casefold()))


def tag_name(block: Block) -> str:
    match = _TAG_NAME.match(block.text)
    return match[1] if match else ""
