"""The one shape in which every document comes out.

A paragraph is a line, a heading is a markdown heading, a list item starts with a dash, and a table
row is a line with a tab between cells.
"""

from __future__ import annotations

import io
import re

from dog_memory.formats.errors import MAX_TEXT, too_much_text

LONG_ROW = 400  # past this, a table is page layout, and its paragraphs get lines of their own
MAX_EMPTY_CELLS = 30
LOOKS_LIKE_MARKUP = re.compile(r"#{1,6}(?:\s|$)|```|~~~")


class TextBuilder:
    """Collects text in reading order, and refuses to grow past the limit."""

    def __init__(self) -> None:
        self._out = io.StringIO()
        self._size = 0
        self._line_length = 0
        self._gap = ""  # the white space owed before the next word
        self._marker = ""
        self._in_paragraph = False
        self._in_heading = False
        self._cells_in_row: list[int] = []  # a count for each open row, as tables nest
        self._deferred: list[str] = []
        self._deferred_size = 0

    def write(self, text: str) -> None:
        """Continue the paragraph. Line ends in `text` count as spaces."""
        words = text.strip()
        if self._in_paragraph and text[:1].isspace():
            self._gap = self._gap or " "
        if not words:
            return
        marker = self._marker
        if marker.startswith("#"):
            self._gap, self._in_heading = "\n\n", True
        if not marker and self._starts_line() and LOOKS_LIKE_MARKUP.match(words):
            marker = "\\"
        self._emit(marker + words.replace("\r", "").replace("\n", " "))
        self._gap = " " if text[-1].isspace() else ""
        self._marker = ""
        self._in_paragraph = True

    def mark_heading(self, level: int) -> None:
        if not self._in_paragraph:
            self._marker = "#" * min(max(level, 1), 6) + " "

    def mark_list_item(self) -> None:
        if not self._in_paragraph and not self._marker:
            self._marker = "- "

    def break_line(self) -> None:
        if self._in_paragraph:
            self._widen_gap(" " if self._in_short_row() or self._in_heading else "\n")

    def end_paragraph(self) -> None:
        if self._in_paragraph:
            self._widen_gap(" " if self._in_short_row() and not self._in_heading else "\n")
        self._in_paragraph = self._in_heading = False
        self._marker = ""
        if self._deferred:
            deferred, self._deferred = self._deferred, []
            for text in deferred:
                self.add_block(text)

    def start_row(self) -> None:
        self.end_paragraph()
        self._widen_gap("\n")
        self._cells_in_row.append(0)

    def start_cell(self, empty_before: int = 0) -> None:
        self.end_paragraph()
        if not self._cells_in_row:
            return
        tabs = min(empty_before + bool(self._cells_in_row[-1]), MAX_EMPTY_CELLS)
        self._gap = (self._gap.strip(" ") + "\t" * tabs)[:MAX_EMPTY_CELLS]
        self._cells_in_row[-1] += 1

    def end_row(self) -> None:
        self.end_paragraph()
        del self._cells_in_row[-1:]
        self._gap = "\n"

    def add_paragraph(self, text: str) -> None:
        self.end_paragraph()
        self.write(text)
        self.end_paragraph()

    def add_heading(self, level: int, text: str) -> None:
        self.end_paragraph()
        self.mark_heading(level)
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
            self.add_heading(level, title)
            self.add_block(text)

    def add_after_paragraph(self, text: str) -> None:
        """For a text box, which would otherwise cut the sentence it is anchored in."""
        self._deferred.append(text)
        self._deferred_size += len(text)
        if self._deferred_size > MAX_TEXT:
            raise too_much_text()

    def text(self) -> str:
        self.end_paragraph()
        return self._out.getvalue() + "\n" if self._size else ""

    def _starts_line(self) -> bool:
        return not self._size or "\n" in self._gap

    def _in_short_row(self) -> bool:
        return bool(self._cells_in_row) and self._line_length < LONG_ROW

    def _widen_gap(self, gap: str) -> None:
        if "\n" not in self._gap:
            self._gap = gap

    def _emit(self, text: str) -> None:
        if self._starts_line():
            self._line_length = 0
        text = (self._gap if self._size else self._gap.lstrip("\n")) + text
        self._size += len(text)
        self._line_length += len(text)
        if self._size > MAX_TEXT:
            raise too_much_text()
        self._out.write(text)
