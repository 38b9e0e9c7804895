"""Reads markdown as blocks, with no character changed, and finds texts and sections."""

from __future__ import annotations

import re
from collections import defaultdict
from enum import Enum, auto
from functools import lru_cache
from itertools import accumulate, takewhile

from dog_memory.core import frontmatter
from dog_memory.core.text import normalized

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0]|$)")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-+)[ \t]*$")
_MARKER = re.compile(r"[ \t]*(?:[-*+]|[0-9]{1,9}[.)])(?:[ \t\xa0]+|$)")
_FENCE = re.compile(r"`{3,}(?![^`]*`)|~{3,}")
_TAG = re.compile(r"</?([A-Za-z][\w-]*)(?:\s[^<>]*)?>$")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=。)")
_NUMBERING = re.compile(r"^\W*(?:[0-9]+[.)、])+[0-9]*\s*")
_WORD = re.compile(r"[^\W_]+[+#]*")
_MARKER_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W_a-z]+|>>>|<<<|^/")
_OPENS, _CLOSES = {"start", "begin", ">>>"}, {"end", "stop", "<<<", "/"}
_IN_HEADINGS = ("BEGIN", "END", ">>>", "<<<")
# Markers named with these words fence off what people write, or only steer a formatter.
_BY_HAND = {"manual", "custom", "ignore"}
# People write <rules>, <code_style> and <code-style>. A tool's tag opens with the tool's own name,
# as <laravel-boost-guidelines> does.
_TOPICS = """
    always api architecture bad behavior build code coding commit common communication core critical
    design dev development do error example file general git good hard important key my naming never
    output project response review security style system task team tech test testing user workflow
""".split()
# How a file says that it is generated: in a comment, and in prose, which may speak of other files.
_NOTICE_IN_COMMENT = (
    r"generated|overwritten|do(?: not|n't) (?:edit|modify)|managed by|source: \.ruler/|生成"
)
_NOTICE_IN_PROSE = (
    r"^\W*(?:(?:warning|note|caution)\W+)?(?:auto\W?|automatically )?generated (?:by|from|file\b)"
    r"|this (?:file|document) (?:is|was|will be) (?:auto\w*\W)?(?:auto)?(?:generated|overwritten)"
    r"|do(?: not|n't) (?:edit|modify) this file|[本此]文件.{0,30}生成"
    r"|^\W*(?:auto\W?generated|do not edit)(?: ?[^\w `]|$)"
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
    prefix = ""  # what comes before an item's text: indentation, marker and gap
    level = 0  # of a heading
    nested = False  # inside a list item
    closed = True  # false for a fence or comment that runs to the end of the file
    generated = False  # true from a tool's opening marker up to, but not for, its closing one

    def __init__(self, kind: Kind, lines: list[str], start: int, end: int) -> None:
        self.kind, self.start, self.end = kind, start, end
        self.text = "\n".join(map(str.strip, lines[start:end]))  # less heading marks or list marker

    @property
    def tag(self) -> str:
        return match[1] if (match := _TAG.match(self.text)) else ""


class Outline:
    def __init__(self, lines: list[str], blocks: list[Block]) -> None:
        self.lines = lines  # with their endings
        self.blocks = blocks

    def of_kind(self, *kinds: Kind) -> list[Block]:
        return [block for block in self.blocks if block.kind in kinds]

    def section(self, title: str) -> list[Block]:
        """The heading and the blocks up to the next one; none if there is no such heading.

        "Testing" is found as it is, else as "## 3. 🧪 **testing**:". Of several, the highest.
        """
        headings, name = self.of_kind(Kind.HEADING), _plain_title(title)
        matches = [heading for heading in headings if title and heading.text == title] or [
            heading for heading in headings if name and _plain_title(heading.text) == name
        ]
        if not matches:
            return []
        heading = min(matches, key=lambda each: (each.generated, each.level))
        following = self.blocks[self.blocks.index(heading) + 1 :]
        return [heading, *takewhile(lambda block: block.kind is not Kind.HEADING, following)]

    def find(self, text: str) -> Block | None:
        """The block in which `text` begins, if it is here as whole sentences."""
        wanted = "".join(words for words, _ in parse_outline(text, front_matter=False).sentences())
        sentences = self.sentences()
        whole = "".join(words for words, _ in sentences)
        starts = [0, *accumulate(len(words) for words, _ in sentences)]
        ends = set(starts[1:])
        for start, (_, block) in zip(starts, sentences):
            if wanted and start + len(wanted) in ends and whole.startswith(wanted, start):
                return block
        return None

    def sentences(self) -> list[tuple[str, Block]]:
        """The wording of each, ending in a space. A heading or an example equals no rule."""
        found = []
        for block in self.blocks:
            if block.kind in (Kind.PARAGRAPH, Kind.ITEM):
                found += [(each, block) for each in _SENTENCE_END.split(block.text)]
            elif block.kind not in (Kind.FRONT_MATTER, Kind.COMMENT):
                found.append((f"{block.kind.name} {block.text}", block))
        return [(words + " ", block) for each, block in found if (words := wording(each))]

    def is_generated(self) -> bool:
        """Whether a notice at the top or at the very end says that a tool writes the whole file."""
        pairs = zip([*self.blocks[:1], *self.blocks], self.blocks)
        own = [block for above, block in pairs if not (above.generated or block.generated)]
        return any(map(_is_notice, own[:4] + own[-1:]))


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


@lru_cache(maxsize=1 << 16)
def wording(text: str) -> str:
    """`text` less its letter case, wrapping, emphasis and closing punctuation. Order counts."""
    spaced = normalized("NFKC", text).replace("。", "。 ").replace("’", "'")
    # Punctuation goes before backticks, so the dot of `git add .` stays. And -v is not -V.
    words = (w.strip("*").rstrip(".,;:!。").rstrip("*").replace("`", "") for w in spaced.split())
    return " ".join(word if word[0] == "-" else word.casefold() for word in words if word)


def _plain_title(title: str) -> str:
    return " ".join(_WORD.findall(_NUMBERING.sub("", normalized("NFKC", title)).casefold()))


@lru_cache(maxsize=8)  # Each step of one edit looks at the same text.
def parse_outline(text: str, *, front_matter: bool = True) -> Outline:
    lines = split_lines(text)
    plain = [bare(line) for line in lines]
    is_fenced = front_matter and bool(plain) and plain[0].rstrip() == "---"
    at = len(split_lines(text[: frontmatter.length_of(text)])) if is_fenced else 0
    blocks = [Block(Kind.FRONT_MATTER, plain, 0, at)] if at else []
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
    _mark_generated(blocks)
    return Outline(lines, blocks)


def _kind_of(line: str) -> Kind:
    """The kind of block that a line opens. A paragraph's line may also continue the one above."""
    content = line.strip()
    if _FENCE.match(content):
        return Kind.CODE
    if content.startswith(("<!--", "[//]:")):
        return Kind.COMMENT
    if _HEADING.match(line):
        return Kind.HEADING
    if _is_break(line):
        return Kind.BREAK
    if _MARKER.match(line):
        return Kind.ITEM
    if _TAG.match(content):
        return Kind.TAG
    return Kind.ROW if content.startswith("|") else Kind.PARAGRAPH


def _read_block(lines: list[str], at: int, margin: int) -> Block:
    line, kind = lines[at], _kind_of(lines[at])
    if not margin and indent_of(line) >= 4:
        return Block(Kind.CODE, lines, at, at + 1)
    if kind is Kind.CODE:
        return _read_fence(lines, at, indent_of(line), margin)
    if kind is Kind.ITEM:
        return _read_item(lines, at)
    if kind is Kind.PARAGRAPH:
        return _read_paragraph(lines, at, margin)
    if line.lstrip().startswith("<!--"):
        last = next((n for n in range(at, len(lines)) if "-->" in lines[n]), len(lines) - 1)
        block = Block(kind, lines, at, last + 1)
        block.closed = "-->" in lines[last]
        return block
    block = Block(kind, lines, at, at + 1)
    if kind is Kind.HEADING:
        title = block.text.lstrip("#")
        block.level, unclosed = len(block.text) - len(title), title.rstrip("#")
        block.text = (unclosed if unclosed.endswith((" ", "\t")) else title).strip()
    return block


def _is_break(line: str) -> bool:
    marks = line.replace(" ", "").replace("\t", "")
    return len(marks) >= 3 and marks[0] in "-*_" and not marks.strip(marks[0])


def _content_column(prefix: str) -> int:
    marker_end = len(prefix.rstrip().expandtabs(4))
    gap = len(prefix.expandtabs(4)) - marker_end
    return marker_end + (gap if 1 <= gap <= 4 else 1)


def _read_fence(lines: list[str], start: int, indent: int, margin: int) -> Block:
    """A fence in a list item ends with the item, unless its author plainly closed it later."""
    fence, item_end = next(_FENCE.finditer(lines[start]))[0], None
    for at in range(start + 1, len(lines)):
        content, depth = lines[at].strip(), indent_of(lines[at])
        if item_end is None and content and depth < margin:
            item_end = at
        is_in_line = depth == indent if item_end else depth < (indent if margin else 0) + 4
        if is_in_line and content.startswith(fence) and not content.strip(fence[0]):
            return Block(Kind.CODE, lines, start, at + 1)
        if item_end and _FENCE.match(content, len(marker_of(content))):
            break
    end = item_end or len(lines)
    while not lines[end - 1].strip():
        end -= 1
    block = Block(Kind.CODE, lines, start, end)
    block.closed = bool(margin)
    return block


def _read_item(lines: list[str], start: int) -> Block:
    prefix, end = marker_of(lines[start]), start + 1
    first = lines[start][len(prefix) :].strip()
    if _FENCE.match(first):
        end = _read_fence(lines, start, _content_column(prefix), _content_column(prefix)).end
    else:
        while first and end < len(lines) and _continues(lines[end]):
            end += 1
    block = Block(Kind.ITEM, lines, start, end)
    block.prefix, block.text = prefix, block.text[len(prefix.strip()) :].lstrip()
    return block


def _read_paragraph(lines: list[str], start: int, margin: int) -> Block:
    end, is_prose = start + 1, not margin
    while end < len(lines):
        # A divider under a quotation, or under HTML, does not make that a heading.
        is_prose = is_prose and not lines[end - 1].lstrip().startswith((">", "<"))
        if is_prose and _UNDERLINE.match(lines[end]):
            block = Block(Kind.HEADING, lines, start, end + 1)
            block.text = " ".join(map(str.strip, lines[start:end]))
            block.level = 1 if "=" in lines[end] else 2
            return block
        if not _continues(lines[end]):
            break
        end += 1
    return Block(Kind.PARAGRAPH, lines, start, end)


def _continues(line: str) -> bool:
    return bool(line.strip()) and _kind_of(line) is Kind.PARAGRAPH


def _mark_generated(blocks: list[Block]) -> None:
    """An end marker closes the last START of its name, else any marker of it, else any START."""
    steps = [0] * len(blocks)
    starts: dict[str, list[int]] = defaultdict(list)
    others: dict[str, list[int]] = {}
    latest: list[int] = []
    for at, block in enumerate(blocks):
        words = _marker_words(block)
        if not words or not _BY_HAND.isdisjoint(words[:3]):
            continue
        name = next((word for word in words if word not in _OPENS | _CLOSES), "")
        opens, closes = not _OPENS.isdisjoint(words), not _CLOSES.isdisjoint(words)
        if closes and not opens:
            if opened := starts[name] or others.get(name) or latest:
                steps[opened.pop()] += 1
                steps[at] -= 1
        elif opens and not closes:
            latest = starts[name]
            latest.append(at)
        else:
            others[name] = [at]
    is_below_notice = False
    for block, depth in zip(blocks, accumulate(steps)):
        if not depth and "below" in _marker_words(block) and _is_notice(block):
            is_below_notice = True
        block.generated = depth > 0 or is_below_notice


def _marker_words(block: Block) -> list[str]:
    """The words of what may be a tool's marker: a comment's first line, a tag or a heading."""
    text = block.text
    if block.kind is Kind.TAG:
        is_a_tools = "-" in block.tag and block.tag.lower().partition("-")[0] not in _TOPICS
        return ["end" if text[1] == "/" else "start", block.tag] if is_a_tools else []
    if block.kind is Kind.COMMENT or text.endswith("-->"):
        text = text.split("<!--", 1)[-1].lstrip("- \n").partition("\n")[0]
    elif not (block.kind is Kind.HEADING and text.lstrip("=- ").startswith(_IN_HEADINGS)):
        return []
    return [word.lower() for word in _MARKER_WORD.findall(text)]


def _is_notice(block: Block) -> bool:
    if block.kind is Kind.FRONT_MATTER:
        return frontmatter.field_of(block.text, "generated").lower() == "true"
    notice = _NOTICE_IN_COMMENT if block.kind is Kind.COMMENT else _NOTICE_IN_PROSE
    is_said = block.kind in (Kind.COMMENT, Kind.PARAGRAPH, Kind.HEADING)
    return is_said and bool(re.search(notice, block.text[:1000].lower()))
