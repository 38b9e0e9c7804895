"""The one shape in which every file comes out, and the reasons why one does not.

A paragraph is a line, a heading is a markdown heading, a list item starts with a dash, and a table
row is a line with a tab between cells. A power is 10^6 or m², an index x_i or H₂O, and struck
text ~~this~~.
"""

from __future__ import annotations

import io
import re

from dog_memory.core.encodings import BinaryData, UnknownEncoding
from dog_memory.core.errors import DogError
from dog_memory.core.text import counted, decode

MEGABYTE = 1024 * 1024
MAX_TEXT = 20 * MEGABYTE
MAX_UNPACKED = 100 * MEGABYTE
ENCRYPTED = "encrypted; save a copy without the password or DRM"

# The styles that change what text means. What is deleted, or is no part of the text, is GONE.
RAISED, LOWERED, STRUCK, HIDDEN, GONE = "^", "_", "~~", "hidden", "gone"
LONG_ROW = 400  # past this, a table is page layout, and its paragraphs get lines of their own
MIN_COLUMNS, MAX_COLUMNS = 30, 256  # for a run of empty cells, which is no wider than its table
LOOKS_LIKE_MARKUP = r"#{1,6}(?:\s|$)|```|~~~"
SMALL_DIGITS = {RAISED: "⁰¹²³⁴⁵⁶⁷⁸⁹", LOWERED: "₀₁₂₃₄₅₆₇₈₉"}
DATA_URI = r"""(?x) data: (?: image/svg\+xml[\w;=-]{0,40}, (?!<)[^\s"<>)]{40,}
    | [\w/+.-]{0,80} (?:;[\w=.-]{1,80}){0,3} ;base64, (?=[\w+/%]{40}|[\w+/=]+\)) [A-Za-z0-9+/%=]+
      (?:\n[ \t]*[A-Za-z0-9+/=]{60,})* (?:\n[ \t]*[A-Za-z0-9+/=]+(?=[)"'>]))? )"""
DRAWING = r"""(?x) ``` (?: (?:compressed-json|handdrawn-ink|handwritten-ink|tldraw|excalidraw) \n
    | json (?=[ ]!!!_START_OF_TLDRAW|\s{1,9}\{\s{0,9}"type":[ ]?"excalidraw") )
    [^`]* (?:(?<!\n)`[^`]*)* (?:```)?"""
LABEL = r'(?:"text":|:text|:label|:block/content) ?"(.*?)(?<!\\)"'  # in JSON, or Logseq's EDN
SVG = r"<svg\b[^<]*(?:<(?!/?svg)[^<]*)*</svg>"
LONG_SVG = 1000  # a shorter one may well be an example, and costs little


class Unreadable(DogError):  # noqa: N818
    """The file is to be skipped. The message reads well after its name and a colon."""


class NeedsPdfReader(Unreadable):
    """A PDF whose text cannot be extracted here, but which the model's Read tool can open."""


def damaged(detail: str) -> Unreadable:
    return Unreadable(f"damaged ({detail}); open it and save it again")


def check_text_size(size: int) -> None:
    if size > MAX_TEXT:
        raise Unreadable(f"over the limit of {MAX_TEXT // MEGABYTE} MB of text; split it")


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED:
        raise Unreadable(f"over the limit of {MAX_UNPACKED // MEGABYTE} MB unpacked; split it")


def plain_text(data: bytes, encoding: str | None) -> str:
    """With the same lines as the file, each ending in \\n.

    `encoding` is tried only if the bytes are not Unicode.
    """
    try:
        return with_plain_newlines(decode(data, encoding, prose=True).replace("\0", ""))
    except BinaryData as error:
        raise Unreadable(str(error)) from None
    except UnknownEncoding as error:
        tried = f", and it is not {encoding}" if encoding else ""
        raise Unreadable(
            f"{error}{tried}; save it as UTF-8, or name it with `kb add PATH --encoding NAME`"
        ) from None


def with_plain_newlines(text: str) -> str:
    if "\r" not in text:
        return text
    if "\n" not in text:
        return text.replace("\r", "\n")
    # Among \n lines, grep and the Read tool do not count a lone \r as a line end.
    return text.replace("\r\n", "\n").replace("\r", " ")


def without_pictures(text: str) -> str:
    """Pasted pictures and the data of drawings go. Their words stay, and every line its number."""
    if "data:" in text:
        text = re.sub(DATA_URI, lambda uri: "\n" * uri[0].count("\n"), text)
    if "</svg>" in text:
        text = re.sub(SVG, lambda svg: _words_of_svg(svg[0]), text)
    is_data = text[:40].lstrip().startswith("{")
    if is_data and ('"excalidraw"' in text[:40] or ":logseq.tldraw" in text):
        return _words_of_drawing(text)
    if "# Text Elements" in text:  # Obsidian's Excalidraw: a warning, the words with ids, the data
        text = re.sub(r"(?m)^==⚠.*| \^\w{8}$", "", text)
        return re.sub(DRAWING, lambda data: "\n" * data[0].count("\n"), text)
    return re.sub(DRAWING, lambda data: _words_of_drawing(data[0]), text) if "```" in text else text


def _words_of_svg(svg: str) -> str:
    if len(svg) < LONG_SVG:
        return svg
    markup = r"<style[^<]*|<[^<>]*>"
    return re.sub(" +", " ", re.sub(markup, lambda tag: "\n" * tag[0].count("\n") or " ", svg))


def _words_of_drawing(data: str) -> str:
    labels = (re.findall(LABEL, line) for line in data.split("\n"))
    return "\n".join(" ".join(each).replace("\\n", " ").strip() for each in labels)


def operand(text: str) -> str:
    """`text` as one part of a formula: in brackets, unless it is one number or one word."""
    text = text.strip()
    return text if re.fullmatch(r"[-−+]?[\d.]*|[^\W\d]+|\([^()]*\)|.", text) else f"({text})"


def nested(outer: str, inner: str) -> str:
    """The style of text that has both. A power in struck text is still a power."""
    return outer + inner if outer == STRUCK and inner in SMALL_DIGITS else inner or outer


def line_of(runs: list[tuple[str, str]]) -> str:
    """Texts, each with its style, as one."""
    if len(runs) == 1 and not runs[0][1]:
        return runs[0][0]
    out = TextBuilder()
    for run in runs:
        out.write(*run)
    return out.text().removeprefix("\\").rstrip()


def styled(text: str, style: str, before: str, after: str) -> str:
    """`text` spelled so that its style shows, and it does not fuse with the characters around."""
    words = text.strip()
    if words and style == STRUCK:
        return text.replace(words, f"~~{words}~~", 1)
    if words and style == HIDDEN:
        return f" ({counted(len(words.split()), 'hidden word')}:) {words} "
    if not any(map(str.isalnum, words)) or (before.isdigit() and words in ("st", "nd", "rd", "th")):
        return text
    if words.isdecimal() and before.isalpha():  # a search for CO2 still finds CO₂
        return text.translate(str.maketrans("0123456789", SMALL_DIGITS[style]))
    touches = after[:1].isalnum() and not text[-1].isspace()
    return text.replace(words, style + (f"({words})" if touches else operand(words)), 1)


class TextBuilder:
    """Collects text in reading order, and refuses to grow past the limit."""

    def __init__(self) -> None:
        self._out = io.StringIO()
        self._size = self._line_length = self._held_size = 0
        self._gap = ""  # the white space owed before the next word
        self._marker = self._last = self._style = ""
        self._styled: list[str] = []  # held until what follows it is known
        self._deferred: list[str] = []
        self._in_paragraph = self._in_heading = False
        self._rows: list[_Row] = []  # as tables nest
        self._widest = MIN_COLUMNS

    def write(self, text: str, style: str = "") -> None:
        """Continue the paragraph. Line ends in `text` count as spaces."""
        if style == GONE or not text:
            return
        if style in (STRUCK + RAISED, STRUCK + LOWERED):
            text, style = styled(text, style[-1], "", ""), STRUCK
        if self._styled and style != self._style:
            self._end_style("" if style else text)
        if style:
            self._hold(self._styled, text)
            self._style = style
            return
        words = text.strip()
        if self._in_paragraph and text[0].isspace():
            self._gap = self._gap or " "
        if not words:
            return
        marker = self._marker
        if marker.startswith("#"):
            self._gap, self._in_heading = "\n\n", True
        elif self._rows and not self._in_paragraph:
            self._move_to_cell(self._rows[-1])
        if not marker and words[0] in "#`~" and self._starts_line():
            marker = "\\" if re.match(LOOKS_LIKE_MARKUP, words) else ""
        self._emit(marker + words.replace("\r", "").replace("\n", " "))
        self._gap = " " if text[-1].isspace() else ""
        self._marker, self._last, self._in_paragraph = "", text[-1], True

    def mark_heading(self, level: int) -> None:
        if not self._in_paragraph:
            self._marker = "#" * min(max(level, 1), 6) + " "

    def mark_list_item(self) -> None:
        if not self._in_paragraph and not self._marker:
            self._marker = "- "

    def break_line(self) -> None:
        self._end_style()
        if self._in_paragraph:
            self._widen_gap(" " if self._in_short_row() or self._in_heading else "\n")

    def end_paragraph(self) -> None:
        if self._styled:
            self._end_style()
        if self._in_paragraph:
            self._widen_gap(" " if self._in_short_row() and not self._in_heading else "\n")
        self._in_paragraph = self._in_heading = False
        self._marker = self._last = ""
        if self._deferred:
            deferred, self._deferred = self._deferred, []
            for text in deferred:
                self.add_block(text)

    def start_row(self) -> None:
        self.end_paragraph()
        self._gap = "\n"
        self._rows.append(_Row())

    def start_cell(self, further: int = 0) -> None:
        """The next cell, or one `further` columns on, past cells that are not there."""
        self.end_paragraph()
        for row in self._rows[-1:]:
            row.column, row.span = row.column + row.span + further, 1

    def span_cell(self, columns: int) -> None:
        for row in self._rows[-1:]:
            row.span = columns

    def end_row(self) -> None:
        self.end_paragraph()
        del self._rows[-1:]
        self._gap = "\n"

    def add_paragraph(self, text: str, heading_level: int = 0) -> None:
        self.end_paragraph()
        if heading_level:
            self.mark_heading(heading_level)
        self.write(text)
        self.end_paragraph()

    def add_block(self, text: str) -> None:
        """Add finished lines as they are."""
        if text and not text.isspace():
            self.end_paragraph()
            self._gap = "\n\n" if text.startswith("#") else "\n"
            self._emit(text.strip("\n"))
            self._gap = "\n"

    def add_code(self, code: str, language: str = "") -> None:
        """Fence the code, so that its comments are not taken for headings."""
        if code and not code.isspace():
            longest = max((len(run[0]) for run in re.finditer("```+", code)), default=2)
            fence = "`" * (longest + 1)
            self.add_block("\n".join([fence + language, code.strip("\n"), fence]))

    def add_section(self, level: int, title: str, text: str) -> None:
        if text and not text.isspace():
            self.add_paragraph(title, level)
            self.add_block(text)

    def add_after_paragraph(self, text: str) -> None:
        """For a text box, which would otherwise cut the sentence it is anchored in."""
        self._hold(self._deferred, text)

    def text(self) -> str:
        self.end_paragraph()
        text = self._out.getvalue() + "\n" if self._size else ""
        # A fraction that is typed as a raised number over a lowered one.
        return re.sub(r" ?\^(\d+)[/⁄]_(\d+)", r" \1/\2", text) if self._style else text

    def _hold(self, held: list[str], text: str) -> None:
        held.append(text)
        self._held_size += len(text)
        check_text_size(self._held_size)

    def _end_style(self, after: str = "") -> None:
        if self._styled:
            text, self._styled = "".join(self._styled), []
            self.write(styled(text, self._style, self._last, after))

    def _move_to_cell(self, row: _Row) -> None:
        """A tab for each column passed, so that the cell stands under its heading."""
        if row.column > row.written:
            tabs = row.column - (0 if self._starts_line() else row.written)
            self._gap = self._gap.strip(" ") + "\t" * min(tabs, self._widest)
            row.written, row.filled = row.column, row.filled + 1
            if self._widest < row.column < min(row.filled + MIN_COLUMNS, MAX_COLUMNS):
                self._widest = row.column

    def _starts_line(self) -> bool:
        return not self._size or "\n" in self._gap

    def _in_short_row(self) -> bool:
        return bool(self._rows) and self._line_length < LONG_ROW

    def _widen_gap(self, gap: str) -> None:
        if "\n" not in self._gap:
            self._gap = gap

    def _emit(self, text: str) -> None:
        if self._starts_line():
            self._line_length = 0
        text = (self._gap if self._size else self._gap.lstrip("\n")) + text
        self._size += len(text)
        self._line_length += len(text)
        check_text_size(self._size)
        self._out.write(text)


class _Row:
    column, span = -1, 1  # of the open cell
    written = filled = 0  # the column of the last cell with text, and the number of such cells
