"""Word, PowerPoint and Excel files, which share their links, runs of text and drawings."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta

from dog_memory.formats.builder import (
    HIDDEN,
    LOWERED,
    RAISED,
    STRUCK,
    TextBuilder,
    check_text_size,
    line_of,
    nested,
)
from dog_memory.formats.container import Archive, Tag, equation, resolve, skip, whole_number, within

# Deleted and moved-away text, formatting as it was before a change, readings over kanji, and
# animations.
SKIPPED_TAGS = {"del", "moveFrom", "pPrChange", "rPrChange", "tcPrChange", "rt", "timing"}
SKIPPED_IN_SHEETS = {"rPh", "extLst"}  # extensions reuse the names of cell tags
MEANINGFUL = {"strike", "dstrike", "vanish", "vertAlign", "baseline"}  # of a run's properties
POSITIONS = {"superscript": RAISED, "subscript": LOWERED}
OFF = ("0", "false", "off", "noStrike")
CHARACTERS = {"t", "tab", "ptab", "noBreakHyphen", "sym", "checkBox"}
# What the codes of the fonts Symbol and Wingdings show.
SYMBOLS = {
    "Symbol": dict(zip("abdelmpqstwDSW£³±´¸¹»®¬¥°", "αβδελμπθστωΔΣΩ≤≥±×÷≠≈→←∞°")),
    "Wingdings": dict(zip("ûüýþ¨àßè", "✗✓☒☑☐→←→")),
}
NOTES = {f"{kind}Reference": kind for kind in ("footnote", "endnote", "comment")}
BODY_OUTLINE_LEVEL = 9
RAISED_HALF_POINTS = 6
# The attribute by which each kind of graphic links to the part with its text.
GRAPHIC_LINKS = {"relIds": "dm", "chart": "id"}
SHARED_TAGS = {"/p", "br", "cr", "tr", "tc", "/tr", "oMath", *GRAPHIC_LINKS}

EPOCH_1900, EPOCH_1904 = datetime(1899, 12, 30), datetime(1904, 1, 1)
ESCAPED_CHARACTER = re.compile(r"_x([0-9A-Fa-f]{4})_")
# As in `0" ms"` and `[$€-407]#,##0.00`. After a last comma, the unit is of thousands.
UNIT = r'(?:"[^"#]*"|\[\$[^\]]*\]|[\\_*][^#]|[$€£¥ ])'
WITH_UNITS = rf"(?=.*[^#0,.])({UNIT}*)[#0,.]*[#0]({UNIT}*)"
SECONDS_A_DAY = 24 * 60 * 60
# The formats that Excel knows by number. From 27 on they are East Asian and Thai, but for 45 to 47.
BUILT_IN_KINDS = {
    **dict.fromkeys([*range(14, 18), 22, *range(27, 37), *range(50, 59), *range(71, 82)], "date"),
    **dict.fromkeys([*range(18, 22), 32, 33, 45, 47, 75, 76, 78, 80], "time"),
    46: "duration",
    79: "duration",
    9: "%",
    10: "%",
}


class Part:
    """One XML part of an Office file, with its links to others."""

    is_graphic = False  # then it is not searched for more graphics, which could lead back to it

    def __init__(self, archive: Archive, name: str) -> None:
        self.archive = archive
        self.name = name
        folder, file = posixpath.split(name)
        self._links = {
            link.get("Id", ""): (
                posixpath.basename(link.get("Type", "")),
                resolve(name, link.get("Target", "")),
            )
            for link in archive.elements(f"{folder}/_rels/{file}.rels", "Relationship")
            if link.get("TargetMode") != "External"
        }

    def tags(self, skipped: Collection[str] = SKIPPED_TAGS) -> Iterator[Tag]:
        return _without_copies(self.archive.tags(self.name, skipped))

    def follow(self, link_id: str) -> Part | None:
        _, name = self._links.get(link_id, ("", ""))
        return Part(self.archive, name) if name in self.archive else None

    def linked(self, *kinds: str) -> Iterator[Part]:
        names = dict.fromkeys(name for kind, name in self._links.values() if kind in kinds)
        return (Part(self.archive, name) for name in names if name in self.archive)


def _main_part(data: bytes, usual_name: str) -> Part:
    archive = Archive(data)
    return next(Part(archive, "").linked("officeDocument"), None) or Part(archive, usual_name)


def _without_copies(tags: Iterator[Tag]) -> Iterator[Tag]:
    """Office writes a shape twice, for new and old readers: keep the first form that has text."""
    has_text: list[bool] = []  # for each open AlternateContent
    for tag in tags:
        name = tag[0]
        if name == "AlternateContent":
            has_text.append(False)
        elif name == "/AlternateContent":
            has_text.pop()
        elif has_text and name == "t":
            has_text = [True] * len(has_text)
        elif has_text and has_text[-1] and name in ("Choice", "Fallback"):
            skip(tags, name)
            continue
        yield tag


def _values(tags: Iterator[Tag], element: str) -> dict[str, str]:
    """The properties in the element that has just begun."""
    return {name: attributes.get("val", "") for name, attributes, _ in within(tags, element)}


def _style(run: dict[str, str]) -> str:
    """What the properties of a run mean for its text, in any of the three programs."""
    if MEANINGFUL.isdisjoint(run):
        return ""
    if run.get("vanish", "0") not in OFF:
        return HIDDEN
    is_struck = any(run.get(name, "0") not in OFF for name in ("strike", "dstrike"))
    shift = run.get("baseline", "").strip("0.%")
    position = POSITIONS.get(run.get("vertAlign", "")) or (shift and RAISED)
    return nested(STRUCK if is_struck else "", LOWERED if shift.startswith("-") else position)


def _add_shared_tag(out: TextBuilder, part: Part, tag: Tag, tags: Iterator[Tag]) -> None:
    """Paragraphs, tables, equations and graphics, which documents and drawings spell alike."""
    name, attributes, _ = tag
    if name == "/p":
        out.end_paragraph()
    elif name in ("br", "cr"):
        out.break_line()
    elif name == "tr":
        out.start_row()
    elif name == "tc":
        out.start_cell()
        if any(attributes.get(merged, "0") not in OFF for merged in ("hMerge", "vMerge")):
            skip(tags, name)  # it lies under another cell
    elif name == "/tr":
        out.end_row()
    elif name == "oMath":
        out.write(f" {equation(within(tags, name))} ")
    elif name in GRAPHIC_LINKS and not part.is_graphic:
        graphic = part.follow(attributes.get(GRAPHIC_LINKS[name], ""))
        if graphic:
            graphic.is_graphic = True
            out.add_after_paragraph(_drawing_text(graphic))


def _drawing_text(part: Part, unwanted: Collection[str] = ()) -> str:
    """The text of a slide, a chart or a diagram, shape by shape, less `unwanted` placeholders."""
    out = TextBuilder()
    placeholder = style = shape = ""
    tags = part.tags()
    for tag in tags:
        name, attributes, text = tag
        if name in SHARED_TAGS:
            _add_shared_tag(out, part, tag, tags)
        elif name in ("t", "text"):  # the second is a comment on a slide
            out.write(text, style)
        elif name in ("rPr", "/r", "/fld"):
            style = _style(attributes)
        elif name in ("sp", "pic", "graphicFrame", "grpSp", "cxnSp", "cm"):
            shape, placeholder = name, ""
            out.end_paragraph()
        elif name in ("ph", "cNvPr"):
            placeholder = attributes.get("type", "")
            if shape and (placeholder in unwanted or attributes.get("hidden", "0") not in OFF):
                skip(tags, shape)
        elif name == "p" and placeholder in ("title", "ctrTitle"):
            out.mark_heading(2)
        elif name == "sld" and attributes.get("show") in OFF:
            out.add_paragraph("(hidden slide)")
    return out.text()


def read_pptx(data: bytes, _encoding: str | None) -> str:
    """Each slide in the order of the show, followed by its notes and comments."""
    show = _main_part(data, "ppt/presentation.xml")
    links = (each.get("id", "") for name, each, _ in show.tags({"extLst"}) if name == "sldId")
    out = TextBuilder()
    for number, slide in enumerate(filter(None, map(show.follow, dict.fromkeys(links))), 1):
        out.add_paragraph(f"Slide {number}", 1)
        out.add_block(_drawing_text(slide, {"sldNum"}))
        for notes in slide.linked("notesSlide"):
            out.add_section(3, "Notes", _drawing_text(notes, {"sldNum", "hdr", "ftr", "dt"}))
        for comments in slide.linked("comments"):
            out.add_section(3, "Comments", _drawing_text(comments))
    return out.text()


def read_docx(data: bytes, _encoding: str | None) -> str:
    """The body with its changes accepted, then notes, comments, headers and footers."""
    document = _main_part(data, "word/document.xml")
    word = _Word(document)
    out = TextBuilder()
    out.add_block(word.text(document, document.tags()))
    for kind in NOTES.values():
        for part in document.linked(kind + "s"):
            out.add_section(1, kind.title() + "s", word.notes(part, kind))
    margins = (word.text(part, part.tags()) for part in document.linked("header", "footer"))
    out.add_section(1, "Headers and footers", "".join(dict.fromkeys(margins)))
    return out.text()


class _Word:
    def __init__(self, document: Part) -> None:
        self._referenced: set[tuple[str, str]] = set()
        self._styles = {f"Heading{n + 1}": {"outlineLvl": str(n)} for n in range(9)}
        self._styles["Title"] = {"outlineLvl": "0"}
        for part in document.linked("styles"):
            tags = part.tags()
            for name, attributes, _ in tags:
                if name == "style":
                    self._styles[attributes.get("styleId", "?")] = self._read_style(tags)

    def text(self, part: Part, tags: Iterator[Tag]) -> str:
        out = TextBuilder()
        paragraph: dict[str, str] = {}
        style = ""
        for tag in tags:
            name, attributes, text = tag
            if name in SHARED_TAGS:
                _add_shared_tag(out, part, tag, tags)
            elif name in CHARACTERS:
                out.write(text if name == "t" else _character(tag, tags), style)
            elif name in ("r", "rPr"):
                run = self._properties(tags, name, "rStyle") if name == "rPr" else {}
                # Text that was raised by hand, and not merely nudged into line.
                if whole_number(run.get("position")) >= RAISED_HALF_POINTS:
                    run["vertAlign"] = "superscript"
                style = _style({**paragraph, **run})
            elif name in ("p", "pPr"):
                paragraph = self._start_paragraph(out, tags) if name == "pPr" else {}
            elif name == "gridSpan":
                out.span_cell(whole_number(attributes.get("val"), 1))
            elif name == "gridBefore":
                out.start_cell(whole_number(attributes.get("val")) - 1)
            elif name == "txbxContent":
                out.add_after_paragraph(self.text(part, within(tags, name)))
            elif name == "textpath":  # WordArt
                out.add_after_paragraph(attributes.get("string", ""))
            elif name in NOTES:
                self._referenced.add((NOTES[name], attributes.get("id", "")))
        return out.text()

    def notes(self, part: Part, kind: str) -> str:
        """Those that the text refers to: a note goes when its sentence is deleted."""
        out = TextBuilder()
        tags = part.tags()
        for name, attributes, _ in tags:
            if name == kind and (kind, attributes.get("id", "")) in self._referenced:
                out.add_block(self.text(part, within(tags, kind)))
        return out.text()

    def _properties(self, tags: Iterator[Tag], element: str, parent: str) -> dict[str, str]:
        own = _values(tags, element)
        return {**self._styles.get(own.get(parent, ""), {}), **own}

    def _read_style(self, tags: Iterator[Tag]) -> dict[str, str]:
        """Word translates the ids of its own styles, but keeps their names in English."""
        style = self._properties(tags, "style", "basedOn")
        if named := re.fullmatch(r"title|heading ([1-9])", style.get("name", "").lower()):
            style["outlineLvl"] = str(int(named[1] or 1) - 1)
        return {key: style[key] for key in (*MEANINGFUL, "outlineLvl", "numId") if key in style}

    def _start_paragraph(self, out: TextBuilder, tags: Iterator[Tag]) -> dict[str, str]:
        """Gives its style's properties. Any others of a run are only those of its end mark."""
        properties = self._properties(tags, "pPr", "pStyle")
        level = whole_number(properties.get("outlineLvl"), BODY_OUTLINE_LEVEL)
        if level < BODY_OUTLINE_LEVEL:
            out.mark_heading(level + 1)
        elif properties.get("numId", "0") != "0":
            out.mark_list_item()
        return self._styles.get(properties.get("pStyle", ""), {})


def _character(tag: Tag, tags: Iterator[Tag]) -> str:
    name, attributes, _ = tag
    if name == "checkBox":
        box = _values(tags, name)
        return "☐ " if box.get("checked", box.get("default", "0")) in OFF else "☒ "
    code = chr(int(attributes.get("char", "20")[-2:], 16))
    symbol = SYMBOLS.get(attributes.get("font", ""), {}).get(code, " ")
    return "-" if name == "noBreakHyphen" else symbol


def read_xlsx(data: bytes, _encoding: str | None) -> str:
    """Each sheet under its name, row by row, followed by its text boxes and comments."""
    workbook = _main_part(data, "xl/workbook.xml")
    sheets: dict[str, dict[str, str]] = {}
    epoch = EPOCH_1900
    for name, attributes, _ in workbook.tags(SKIPPED_IN_SHEETS):
        if name == "sheet":
            sheets[attributes.get("id", "")] = attributes
        elif attributes.get("date1904", "0") not in OFF:
            epoch = EPOCH_1904
    cells = _Cells(workbook, epoch)
    out = TextBuilder()
    for link, about in sheets.items():
        if sheet := workbook.follow(link):
            remark = "" if about.get("state", "visible") == "visible" else " (hidden sheet)"
            out.add_paragraph(about.get("name", "") + remark, 1)
            cells.add_rows(out, sheet.tags(SKIPPED_IN_SHEETS))
            for drawing in sheet.linked("drawing"):
                out.add_block(_drawing_text(drawing))
            for comments in sheet.linked("comments"):
                lines = (f"{at}: {' '.join(text.split())}\n" for at, text in _texts(comments))
                out.add_section(2, "Comments", "".join(lines))
    return out.text()


class _Cells:
    """Shows cells, with the tables of strings and formats that a workbook's sheets share."""

    def __init__(self, workbook: Part, epoch: datetime) -> None:
        self._epoch = epoch
        self._strings = [
            text for part in workbook.linked("sharedStrings") for _, text in _texts(part)
        ]
        styles = (each for part in workbook.linked("styles") for each in _cell_styles(part))
        self._styles = {str(number): each for number, each in enumerate(styles)}

    def add_rows(self, out: TextBuilder, tags: Iterator[Tag]) -> None:
        column = last_filled = 0
        is_hidden = False
        for name, attributes, _ in tags:
            if name == "c":
                column = _column(attributes.get("r", "")) or column + 1
                kind, style = self._styles.get(attributes.get("s", "0"), ("", ""))
                if text := self._read(attributes, kind, tags):
                    out.start_cell(max(column - last_filled - 1, 0))
                    out.write(text, style)
                    last_filled = column
            elif name == "row":
                out.start_row()
                column, last_filled, is_hidden = 0, 0, attributes.get("hidden", "0") not in OFF
            elif name == "/row":
                out.write(" (hidden row)" if is_hidden and last_filled else "")
                out.end_row()

    def _read(self, cell: dict[str, str], kind: str, tags: Iterator[Tag]) -> str:
        value = formula = ""
        for name, _, text in tags:
            if name == "/c":
                break
            if name == "is":
                value = _rich_text(within(tags, name))
            elif name == "v" and text:
                value = self._show(text, cell.get("t", "n"), kind)
            elif name == "f" and text and cell.get("t") != "str":
                formula = "=" + text  # for where a program saved no result
        return value or formula

    def _show(self, value: str, cell_type: str, kind: str) -> str:
        if cell_type == "s":
            return _item(self._strings, value.strip())
        if cell_type == "n":
            return _show_number(value, kind, self._epoch)
        if cell_type == "b":
            return "FALSE" if value in OFF else "TRUE"
        if cell_type == "d":
            return value.replace("T", " ").removesuffix("Z").removesuffix(" 00:00:00")
        return _unescape(value)


def _item(items: list[str], index: str) -> str:
    at = whole_number(index, len(items))
    return items[at] if at < len(items) else ""


def _column(reference: str) -> int:
    """28 for "AB7", and 0 where the cell gives no reference."""
    column = 0
    for letter in reference.rstrip("0123456789")[:3]:
        column = column * 26 + ord(letter) - ord("A") + 1
    return column


def _texts(part: Part) -> Iterator[tuple[str, str]]:
    """Each shared string or comment, after the cell that it belongs to, if any."""
    size = 0
    tags = part.tags(SKIPPED_IN_SHEETS)
    for name, attributes, _ in tags:
        if name in ("si", "comment"):
            text = _rich_text(within(tags, name))
            size += len(text) + len("<si/>")  # so that empty strings too have a limit
            check_text_size(size)
            yield attributes.get("ref", ""), text


def _rich_text(tags: Iterator[Tag]) -> str:
    runs: list[tuple[str, str]] = []
    style = ""
    for name, _, text in tags:
        if name == "t":
            runs.append((_unescape(text), style))
            style = ""
        elif name == "rPr":
            style = _style(_values(tags, name))
    return line_of(runs)


def _unescape(text: str) -> str:
    return ESCAPED_CHARACTER.sub(lambda code: chr(int(code[1], 16)), text)


def _cell_styles(styles: Part) -> Iterator[tuple[str, str]]:
    """For each cell style in turn: how it shows a number, and what its font means."""
    kinds, fonts = dict(BUILT_IN_KINDS), []
    tags = styles.tags({"cellStyleXfs", "dxfs", "extLst"})
    for name, attributes, _ in tags:
        format_id = whole_number(attributes.get("numFmtId"))
        if name == "numFmt":
            kinds[format_id] = _kind_of_format(attributes.get("formatCode", "")[:255])
        elif name == "font":
            fonts.append(_style(_values(tags, name)))
        elif name == "xf":
            yield kinds.get(format_id, ""), _item(fonts, attributes.get("fontId", "0"))


def _kind_of_format(code: str) -> str:
    """One of "date", "time", "duration" and "%", the zeros that pad 00501, or units around `#`."""
    if units := re.fullmatch(WITH_UNITS, code.partition(";")[0]):
        return re.sub(r'[_*].|\[\$|-\w+\]|["\\\]]', "", f"{units[1]}#{units[2]}")
    code = re.sub(r'"[^"]*"|[\\_*].', "", code.lower()).partition(";")[0]
    if re.search(r"\[(h+|m+|s+)\]", code):
        return "duration"
    code = re.sub(r"\[[^\]]*\]|general|standard|am/pm", "", code)
    kinds = {"[yd]|mmm": "date", "[hs]": "time", "m": "date", "%": "%", "^0+$": code}
    return next((kind for sign, kind in kinds.items() if re.search(sign, code)), "")


def _show_number(value: str, kind: str, epoch: datetime) -> str:
    """Dates and times in ISO form, other numbers to the 15 digits that Excel keeps."""
    try:
        number = float(value)
        if kind == "%":
            return f"{number * 100:.15g}%"
        if "#" in kind:
            return kind.replace("#", f"{number:.15g}").strip()
        if not kind.isalpha() or number < 0:
            return value.zfill(len(kind)) if value.isdecimal() else f"{number:.15g}"
        return _show_moment(round(number * SECONDS_A_DAY), kind, epoch)
    except (ValueError, OverflowError):
        return value


def _show_moment(seconds: int, kind: str, epoch: datetime) -> str:
    has_no_day = seconds < SECONDS_A_DAY and (kind == "time" or epoch == EPOCH_1900)
    if kind == "duration" or has_no_day:
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    if epoch == EPOCH_1900 and seconds < 60 * SECONDS_A_DAY:
        seconds += SECONDS_A_DAY  # Excel counts a 29 February 1900 that never was
    return (epoch + timedelta(seconds=seconds)).isoformat(" ").removesuffix(" 00:00:00")
