"""OpenDocument text, Jupyter notebooks, Obsidian's canvases, and PDF."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Iterator
from html import unescape
from itertools import groupby, zip_longest
from pathlib import Path

from dog_memory.core.jsonl import Record, object_at, objects_at
from dog_memory.core.programs import find_program, run
from dog_memory.core.text import decode, shorten
from dog_memory.formats.builder import (
    ENCRYPTED,
    GONE,
    HIDDEN,
    LOWERED,
    MAX_COLUMNS,
    RAISED,
    STRUCK,
    NeedsPdfReader,
    TextBuilder,
    Unreadable,
    check_text_size,
    damaged,
    line_of,
    nested,
    plain_text,
    with_plain_newlines,
    without_pictures,
)
from dog_memory.formats.container import Archive, Tag, equation, resolve, whole_number, within
from dog_memory.formats.html import page_text

SKIPPED_TAGS = {
    *("tracked-changes", "scripts", "script", "binary-data", "ruby-text", "note-citation"),
    *("page-number", "page-count", "covered-table-cell"),
    *("list-style", "outline-style", "default-style", "page-layout", "font-face-decls"),  # no text
}
MEANINGFUL = ("text-position", "text-line-through-style", "display")  # of a style's properties
LAYOUT = {
    **dict.fromkeys(["/p", "/h"], TextBuilder.end_paragraph),
    "list-item": TextBuilder.mark_list_item,
    "line-break": TextBuilder.break_line,
    "table-row": TextBuilder.start_row,
    "/table-row": TextBuilder.end_row,
}
SET_ASIDE = {"note": "Notes", "annotation": "Comments"}
DRAWINGS = {"frame", "custom-shape", "rect", "ellipse", "circle", "line", "connector", "caption"}
MAX_VALUES = 2_000_000  # json builds an object for each, many times the size of its text
TIME_LIMIT = 60
COPYING_FORBIDDEN, UNKNOWN_OPTION = 3, 99  # pdftotext's exit statuses
BOXES = "-bbox-layout"
PDF_BOX = re.compile(r'xMin="([-\d.]+)" yMin="([-\d.]+)" xMax="([-\d.]+)" yMax="([-\d.]+)">([^<]*)')
RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"


def read_odt(data: bytes, _encoding: str | None) -> str:
    """The body with its changes accepted, then notes, comments and page margins."""
    archive = Archive(data)
    if list(archive.elements("META-INF/manifest.xml", "encryption-data")):
        raise Unreadable(ENCRYPTED)
    reader = _OpenDocument(archive)
    margins = (
        reader.text(archive.tags("styles.xml", SKIPPED_TAGS))[0] if "styles.xml" in archive else ""
    )
    out = TextBuilder()
    out.add_block(reader.text(archive.tags("content.xml", SKIPPED_TAGS))[0])
    for name, title in SET_ASIDE.items():
        out.add_section(1, title, reader.asides[name].text())
    out.add_section(1, "Headers and footers", margins)
    return out.text()


class _OpenDocument:
    def __init__(self, archive: Archive) -> None:
        self.asides = {name: TextBuilder() for name in SET_ASIDE}
        self._archive = archive
        self._named: dict[str, dict[str, str]] = {}

    def text(self, tags: Iterator[Tag], style: str = "") -> tuple[str, str]:
        """The text up to the end of the open element, and the words that follow that end."""
        out = TextBuilder()
        styles = [style]  # of each open element
        open_paragraphs = 0
        for name, attributes, text in tags:
            if name in SET_ASIDE or name in DRAWINGS:
                inner, text = self.text(tags, GONE if styles[-1] == GONE else "")
                if name in SET_ASIDE:
                    self.asides[name].add_block(inner)
                elif attributes.get("anchor-type") == "as-char" and inner.count("\n") == 1:
                    out.write(f" {inner}")
                else:
                    (out.add_after_paragraph if open_paragraphs else out.add_block)(inner)
            elif name == "style":
                self._learn_style(attributes, within(tags, name))
            elif name == "math":
                out.write(equation(within(tags, name)), styles[-1])
            elif name[0] != "/":
                styles.append(self._style(attributes, styles[-1]))
                self._add_start(out, name, attributes, styles[-1])
            elif len(styles) > 1:
                styles.pop()
            else:
                return out.text(), text
            if name in LAYOUT:
                LAYOUT[name](out)
            open_paragraphs += (name in ("p", "h")) - (name in ("/p", "/h"))
            if open_paragraphs:
                out.write(text, styles[-1])
        return out.text(), ""

    def _add_start(self, out: TextBuilder, name: str, given: dict[str, str], style: str) -> None:
        if name == "h" or (name == "p" and given.get("style-name") == "Title"):
            out.mark_heading(whole_number(given.get("outline-level"), 1))
        elif name in ("s", "tab"):
            out.write(" ", style)
        elif name in ("table-cell", "covered-table-cell"):
            out.start_cell()
            out.span_cell(whole_number(given.get("number-columns-repeated"), 1))
        elif name == "object":
            part = resolve("", given.get("href", "-") + "/content.xml")
            tags = self._archive.tags(part) if part in self._archive else iter(())
            if next(tags, ("",))[0] == "math":
                out.write(equation(tags), style)

    def _style(self, attributes: dict[str, str], outer: str) -> str:
        is_hidden = attributes.get("display") == "none" or attributes.get("is-hidden") == "true"
        if outer == GONE or is_hidden:
            return GONE
        if not (own := self._named.get(attributes.get("style-name", ""))):
            return outer
        shift, stroke, display = map(own.get, MEANINGFUL)
        shift = (shift or "").partition(" ")[0].strip("0.%")
        position = shift and (LOWERED if shift.startswith(("sub", "-")) else RAISED)
        style = nested(STRUCK if stroke not in (None, "none") else "", position)
        return HIDDEN if display == "none" else nested(outer, style)

    def _learn_style(self, attributes: dict[str, str], tags: Iterator[Tag]) -> None:
        properties = dict(self._named.get(attributes.get("parent-style-name", ""), {}))
        for name, own, _ in tags:
            if name == "text-properties":
                properties |= {key: own[key] for key in MEANINGFUL if key in own}
        self._named[attributes.get("name", "?")] = properties


def read_notebook(data: bytes, _encoding: str | None) -> str:
    """Formats 3 and 4: prose, code, and the outputs that are text."""
    notebook = _parse(data, "clear its outputs")
    if "cells" not in notebook and "worksheets" not in notebook:
        raise damaged("it has no cells")
    language = _text(object_at(object_at(notebook, "metadata"), "language_info").get("name"))
    out = TextBuilder()
    for sheet in objects_at(notebook, "worksheets") or [notebook]:
        for cell in objects_at(sheet, "cells"):
            source, level = _text(cell.get("source") or cell.get("input")), cell.get("level")
            if cell.get("cell_type") == "code":
                out.add_code(source, language if language.isalnum() else "")
            elif cell.get("cell_type") == "heading":
                out.add_paragraph(source, level if isinstance(level, int) else 1)
            else:
                out.add_block(source)
            for output in objects_at(cell, "outputs"):
                _add_output(out, output)
    return out.text()


def _add_output(out: TextBuilder, output: Record) -> None:
    forms = object_at(output, "data") or output
    plain = _text(forms.get("text/plain") or forms.get("text"))
    # As in "<Figure size 640x480 with 1 Axes>".
    is_an_object = output.get("output_type") != "stream" and re.fullmatch(r"<[^<>\n]*>", plain)
    if "ename" in output:
        out.add_code(f"{_text(output['ename'])}: {_text(output.get('evalue'))}", "output")
    elif markdown := _text(forms.get("text/markdown")):
        out.add_block(markdown)
    elif plain and not is_an_object:
        out.add_code(plain, "output")
    elif html := _text(forms.get("text/html") or forms.get("html")):
        out.add_block(page_text(html))
    else:
        out.add_code(_text(forms.get("text/latex") or forms.get("latex")), "output")


def read_canvas(data: bytes, _encoding: str | None) -> str:
    """The cards from the top down, with groups as headings; then the arrows between them."""
    canvas = _parse(data if data.strip() else b"{}", "split it")
    out, arrows = TextBuilder(), TextBuilder()
    names = {}
    for card in sorted(objects_at(canvas, "nodes"), key=_position):
        text = _text([card.get(key) for key in ("text", "label", "file", "subpath", "url")]).strip()
        names[_text(card.get("id"))] = shorten(text.partition("\n")[0].lstrip("# "), 60)
        out.add_block(f"# {text}" if text and card.get("type") == "group" else text)
    for edge in objects_at(canvas, "edges"):
        start, end = (names.get(_text(edge.get(key)), "") for key in ("fromNode", "toNode"))
        tail = "<" if edge.get("fromEnd") == "arrow" else ""
        head = "" if edge.get("toEnd") == "none" else ">"
        label = _text(edge.get("label"))
        arrows.add_paragraph(f"{start} {tail}--{head} {end}" + (f": {label}" if label else ""))
    out.add_section(1, "Connections", arrows.text())
    return out.text()


def _position(card: Record) -> list[float]:
    return [each if isinstance(each, (int, float)) else 0 for each in map(card.get, "yx")]


def _parse(data: bytes, remedy: str) -> Record:
    if sum(map(data.count, (b",", b"[", b"{"))) > MAX_VALUES:
        raise Unreadable(f"over the limit of {MAX_VALUES:,} JSON values; {remedy}")
    try:
        value = json.loads(plain_text(data, None), strict=False)
    except RecursionError:
        raise damaged("its JSON is nested too deep") from None
    except ValueError:
        raise damaged("invalid JSON") from None
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    """A notebook holds text as a string or as a list of lines, and with a terminal's colours."""
    lines = value if isinstance(value, list) else [value]
    text = with_plain_newlines("".join(line for line in lines if isinstance(line, str)))
    return without_pictures(re.sub(r"\x1b\[[0-9;]{0,40}[A-Za-z]", "", text))


def read_pdf(data: bytes, _encoding: str | None) -> str:
    """Laid out as on the page, which keeps the rows of a table. Columns of prose come in turn."""
    if b"%PDF-" not in data[:1024]:
        raise damaged("not a PDF")
    try:
        # Files, since older versions read no stdin and a pipe's output has no bound.
        with tempfile.TemporaryDirectory(prefix="dog-") as folder:
            source = Path(folder, "in.pdf")
            source.write_bytes(data)
            pages, laid_out = _pages_of_boxes(_converted(source, BOXES)), []
            if None in pages or not pages:  # Xpdf's program gives no boxes.
                target = _converted(source, "-layout")
                check_text_size(target.stat().st_size)
                laid_out = decode(target.read_bytes(), lossy=True).split("\f")
    except OSError as error:
        problem = f"pdftotext has no room ({error.strerror})"
        raise NeedsPdfReader(f"{problem}; use the Read tool") from None
    text = "\n".join(page or other or "" for page, other in zip_longest(pages, laid_out))
    if not text.strip():
        raise NeedsPdfReader("its pages are images, with no text to extract; use the Read tool")
    text = re.sub(r"-(?<=[a-z]-)\n *(?=[a-z])", "", text)  # a word that a line end divided
    return re.sub(r"\n\n\n+", "\n\n", text).strip("\n") + "\n"


class _Stretch:
    """Words that follow each other on a line. A piece of another size has a box of its own."""

    column = 0

    def __init__(self, markup: str) -> None:
        (*box, _), *words = PDF_BOX.findall(markup.partition("</line>")[0])
        self.left, self.top, self.right, self.bottom = map(float, box)
        runs: list[tuple[str, str]] = []
        end = height = foot = 0.0
        for left, top, right, bottom, text in words:
            style, own_height = "", float(bottom) - float(top)
            if abs(float(left) - end) >= 0.1 * height:
                text = f" {text}"
            elif own_height < 0.85 * height:
                rise = (foot - float(bottom)) / height
                style = RAISED if rise > 0.2 else LOWERED if rise < -0.03 else ""
            if not style:
                height, foot = own_height, float(bottom)
            runs.append((unescape(text), style))
            end = float(right)
        is_plain = not any(style for _, style in runs)
        joined = "".join(text for text, _ in runs) if is_plain else line_of(runs)
        self.text = joined.strip()
        self.height = self.bottom - self.top
        is_wide = len(self.text) < 6 or self.height < self.right - self.left
        self.is_upright = is_wide and end > self.right - self.height


def _pages_of_boxes(boxes: Path) -> list[str | None]:
    pages, size = [], 0
    with boxes.open(encoding="utf-8", errors="replace") as lines:
        for is_on_a_page, markup in groupby(lines, lambda line: "</page>" not in line):
            if is_on_a_page:
                found = "".join(markup).split("<line ")[1:]
                pages.append(_page([_Stretch(each) for each in found if PDF_BOX.match(each)]))
                size += len(pages[-1] or "")
                check_text_size(size)
    return pages


def _page(stretches: list[_Stretch]) -> str | None:
    """None if it is turned, or has a script whose words the boxes spell backwards."""
    upright = [each for each in stretches if each.is_upright]
    turned = [each.text for each in stretches if not each.is_upright]
    words = "".join(each.text for each in stretches)
    if 2 * sum(map(len, turned)) > len(words) or re.search(RIGHT_TO_LEFT, words):
        return None
    rows: list[list[_Stretch]] = []
    for each in sorted(upright, key=lambda each: each.top + each.bottom):
        if not rows or each.top + each.height / 2 > rows[-1][0].bottom:
            rows.append([])
        rows[-1].append(each)
    # In columns of prose, several rows hold two long stretches. CJK characters take three bytes.
    if sum(sum(len(each.text.encode()) >= 30 for each in row) > 1 for row in rows) >= 5:
        rows = [[each] for each in upright]
    elif upright:
        _give_columns(upright)
    lines = []
    for above, row in zip([*rows[:1], *rows], rows):
        line = ""
        for each in sorted(row, key=lambda each: each.left):
            line = (line and f"{line} ").ljust(each.column) + each.text
        is_apart = abs(row[0].top - above[0].top) > 1.8 * row[0].height
        lines += ["", line] if is_apart else [line]
    return "\n".join([*lines, *turned, ""])


def _give_columns(stretches: list[_Stretch]) -> None:
    """Each starts after all that end to its left, so that a cell stands under its heading."""
    margin, reach = min(each.left for each in stretches), 0
    letter = max(sorted(each.height for each in stretches)[len(stretches) // 2] * 0.6, 1)
    edges = [(edge, each) for each in stretches for edge in (each.left, each.right)]
    for edge, each in sorted(edges, key=lambda pair: round(pair[0])):
        if edge == each.left:
            each.column = min(max(reach, round((edge - margin) / letter)), MAX_COLUMNS)
        else:
            reach = max(reach, each.column + len(each.text) + 2)


def _converted(source: Path, option: str) -> Path:
    program, target = find_program("pdftotext"), source.with_name(f"out{option}")
    if program is None:
        raise NeedsPdfReader("pdftotext is not on PATH; install poppler, or use the Read tool")
    command = [program, option, "-enc", "UTF-8", "-eol", "unix", str(source), str(target)]
    status, _, errors = run(command, timeout=TIME_LIMIT)
    if status == 0 or (status == UNKNOWN_OPTION and option == BOXES):
        target.touch()
        return target
    if status is None:
        raise Unreadable(f"pdftotext did not finish in {TIME_LIMIT} seconds; split it")
    if status == COPYING_FORBIDDEN or b"password" in errors.lower():
        raise Unreadable(ENCRYPTED)
    if status in (126, 127):
        raise NeedsPdfReader("pdftotext does not start; reinstall poppler, or use the Read tool")
    raise damaged("pdftotext cannot read it")
