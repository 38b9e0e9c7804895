"""Excel: each sheet under its name, row by row, followed by its text boxes and comments."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dog_memory.formats import sheet_dates
from dog_memory.formats.builder import TextBuilder
from dog_memory.formats.errors import MAX_TEXT, too_much_text
from dog_memory.formats.office import Part, drawing_text, main_part
from dog_memory.formats.xmlstream import Tag, whole_number

HOLLOW = {"rPh", "extLst"}  # readings over kanji, and extensions that reuse the names of cell tags
ESCAPED_CHARACTER = re.compile(r"_x([0-9A-Fa-f]{4})_")
COLUMN_LETTERS = re.compile(r"[A-Z]{1,3}")


def extract(data: bytes) -> str:
    workbook = main_part(data, "xl/workbook.xml")
    titles: dict[str, str] = {}
    is_1904 = False
    for name, attributes, _ in workbook.tags(HOLLOW):
        if name == "sheet":
            titles[attributes.get("id", "")] = attributes.get("name", "")
        elif name == "workbookPr":
            is_1904 = attributes.get("date1904") in ("1", "true")
    cells = _Cells(workbook, is_1904)
    out = TextBuilder()
    for link, title in titles.items():
        if sheet := workbook.follow(link):
            out.add_heading(1, title)
            _add_rows(out, sheet, cells)
            for drawing in sheet.linked("drawing"):
                out.add_block(drawing_text(drawing))
            for comments in sheet.linked("comments"):
                out.add_section(2, "Comments", _comments(comments))
    return out.text()


class _Cells:
    """Shows cells, with the tables of strings and formats that a workbook's sheets share."""

    def __init__(self, workbook: Part, is_1904: bool) -> None:
        self._epoch = sheet_dates.EPOCH_1904 if is_1904 else sheet_dates.EPOCH_1900
        self._strings = [
            text for part in workbook.linked("sharedStrings") for text in _strings(part)
        ]
        self._kinds = [kind for part in workbook.linked("styles") for kind in _number_kinds(part)]

    def read(self, cell: dict[str, str], tags: Iterator[Tag]) -> str:
        value = formula = ""
        for name, _, text in tags:
            if name == "/c":
                break
            if name == "is":
                value = _rich_text(tags, "/is")
            elif name == "v" and text:
                value = self._show(text, cell)
            elif name == "f" and text:
                formula = "=" + text  # stands in where a program saved no result
        return value or ("" if cell.get("t") == "str" else formula)

    def _show(self, value: str, cell: dict[str, str]) -> str:
        cell_type = cell.get("t", "n")
        if cell_type == "s":
            return _item(self._strings, value.strip(), "")
        if cell_type == "n":
            kind = _item(self._kinds, cell.get("s", "0"), "number")
            return sheet_dates.show_number(value, kind, self._epoch)
        if cell_type == "b":
            return "TRUE" if value in ("1", "true") else "FALSE"
        if cell_type == "d":
            return value.replace("T", " ").removesuffix("Z").removesuffix(" 00:00:00")
        return _unescape(value)


def _item(items: list[str], index: str, default: str) -> str:
    at = whole_number(index, len(items))
    return items[at] if at < len(items) else default


def _add_rows(out: TextBuilder, sheet: Part, cells: _Cells) -> None:
    column = last_filled = 0
    tags = sheet.tags(HOLLOW)
    for name, attributes, _ in tags:
        if name == "c":
            column = _column(attributes.get("r", "")) or column + 1
            if text := cells.read(attributes, tags):
                out.start_cell(empty_before=max(column - last_filled - 1, 0))
                out.write(text)
                last_filled = column
        elif name == "row":
            out.start_row()
            column = last_filled = 0
        elif name == "/row":
            out.end_row()


def _column(reference: str) -> int:
    """28 for "AB7", and 0 where the cell gives no reference."""
    letters = COLUMN_LETTERS.match(reference)
    column = 0
    for letter in letters[0] if letters else "":
        column = column * 26 + ord(letter) - ord("A") + 1
    return column


def _strings(part: Part) -> Iterator[str]:
    size = 0
    tags = part.tags(HOLLOW)
    for name, _, _ in tags:
        if name == "si":
            text = _rich_text(tags, "/si")
            size += len(text) + len("<si/>")  # so that empty strings too have a limit
            if size > MAX_TEXT:
                raise too_much_text()
            yield text


def _number_kinds(styles: Part) -> Iterator[str]:
    """For each cell style in turn, whether it shows a number as a date, a time or a duration."""
    kinds = dict(sheet_dates.BUILT_IN_KINDS)
    for name, attributes, _ in styles.tags(hollow={"cellStyleXfs", "dxfs", "extLst"}):
        format_id = whole_number(attributes.get("numFmtId"))
        if name == "numFmt":
            kinds[format_id] = sheet_dates.kind_of_format(attributes.get("formatCode", ""))
        elif name == "xf":
            yield kinds.get(format_id, "number")


def _comments(part: Part) -> str:
    out = TextBuilder()
    tags = part.tags(HOLLOW)
    for name, attributes, _ in tags:
        if name == "comment":
            out.add_paragraph(f"{attributes.get('ref', '')}: {_rich_text(tags, '/comment')}")
    return out.text()


def _rich_text(tags: Iterator[Tag], until: str) -> str:
    runs = []
    for name, _, text in tags:
        if name == until:
            break
        if name == "t":
            runs.append(text)
    return _unescape("".join(runs))


def _unescape(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise too_much_text()
    return ESCAPED_CHARACTER.sub(lambda escape: chr(int(escape[1], 16)), text)
