"""OpenDocument text, Jupyter notebooks, Obsidian's canvases, and PDF."""

from __future__ import annotations

import json
import os
import re
import tempfile
import textwrap
from collections.abc import Iterator

from dog_memory.core.programs import find_program, run
from dog_memory.core.text import decode, shorten
from dog_memory.formats.builder import (
    ENCRYPTED,
    GONE,
    HIDDEN,
    LOWERED,
    MAX_TEXT,
    RAISED,
    STRUCK,
    TOO_MUCH_TEXT,
    NeedsPdfReader,
    TextBuilder,
    Unreadable,
    damaged,
    plain_text,
    with_plain_newlines,
    without_pictures,
)
from dog_memory.formats.container import Archive, Tag, equation, resolve, whole_number, within
from dog_memory.formats.html import page_text

HOLLOW = {
    *("tracked-changes", "scripts", "script", "binary-data", "ruby-text", "note-citation"),
    *("page-number", "page-count", "covered-table-cell"),
}
SET_ASIDE = {"note": "Notes", "annotation": "Comments"}
DRAWINGS = {"frame", "custom-shape", "rect", "ellipse", "circle", "line", "connector", "caption"}
MAX_VALUES = 2_000_000  # json builds an object for each, many times the size of its text
TIME_LIMIT = 60
COPYING_FORBIDDEN = 3  # pdftotext's exit status


def read_odt(data: bytes, _encoding: str | None) -> str:
    """The body with its changes accepted, then notes, comments and page margins."""
    archive = Archive(data)
    if list(archive.elements("META-INF/manifest.xml", "encryption-data")):
        raise Unreadable(ENCRYPTED)
    reader = _OpenDocument(archive)
    margins = reader.text(archive.tags("styles.xml", HOLLOW))[0] if "styles.xml" in archive else ""
    out = TextBuilder()
    out.add_block(reader.text(archive.tags("content.xml", HOLLOW))[0])
    for name, title in SET_ASIDE.items():
        out.add_section(1, title, reader.asides[name].text())
    out.add_section(1, "Headers and footers", margins)
    return out.text()


class _OpenDocument:
    def __init__(self, archive: Archive) -> None:
        self.asides = {name: TextBuilder() for name in SET_ASIDE}
        self._archive = archive
        self._named: dict[str, str] = {}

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
            if name == "/table-row":
                out.end_row()
            elif name in ("/p", "/h"):
                out.end_paragraph()
            open_paragraphs += (name in ("p", "h")) - (name in ("/p", "/h"))
            if open_paragraphs:
                out.write(text, styles[-1])
        return out.text(), ""

    def _add_start(self, out: TextBuilder, name: str, given: dict[str, str], style: str) -> None:
        if name == "h" or (name == "p" and given.get("style-name") == "Title"):
            out.mark_heading(whole_number(given.get("outline-level"), 1))
        elif name == "list-item":
            out.mark_list_item()
        elif name in ("s", "tab"):
            out.write(" ", style)
        elif name == "line-break":
            out.break_line()
        elif name == "table-row":
            out.start_row()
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
        return self._named.get(attributes.get("style-name", "")) or outer

    def _learn_style(self, attributes: dict[str, str], tags: Iterator[Tag]) -> None:
        style = self._named.get(attributes.get("parent-style-name", ""), "")
        for own in [each for name, each, _ in tags if name == "text-properties"]:
            shift = own.get("text-position", "0").partition(" ")[0].strip("0.%")
            if own.get("display") == "none":
                style = HIDDEN
            elif own.get("text-line-through-style", "none") != "none":
                style = STRUCK
            elif shift:
                style = LOWERED if shift.startswith(("sub", "-")) else RAISED
            elif "text-line-through-style" in own or "text-position" in own:
                style = ""
        self._named[attributes.get("name", "?")] = style


def read_notebook(data: bytes, _encoding: str | None) -> str:
    """Formats 3 and 4: prose, code, and the outputs that are text."""
    notebook = _parse(data, "clear its outputs")
    if "cells" not in notebook and "worksheets" not in notebook:
        raise damaged("it has no cells")
    language = _text(_object(_object(notebook.get("metadata")).get("language_info")).get("name"))
    out = TextBuilder()
    for sheet in _objects(notebook.get("worksheets")) or [notebook]:
        for cell in _objects(sheet.get("cells")):
            source, level = _text(cell.get("source") or cell.get("input")), cell.get("level")
            if cell.get("cell_type") == "code":
                out.add_code(source, language if language.isalnum() else "")
            elif cell.get("cell_type") == "heading":
                out.add_paragraph(source, level if isinstance(level, int) else 1)
            else:
                out.add_block(source)
            for output in _objects(cell.get("outputs")):
                _add_output(out, output)
    return out.text()


def _add_output(out: TextBuilder, output: dict[str, object]) -> None:
    forms = _object(output.get("data")) or output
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
    for card in sorted(_objects(canvas.get("nodes")), key=_position):
        text = _text([card.get(key) for key in ("text", "label", "file", "subpath", "url")]).strip()
        names[_text(card.get("id"))] = shorten(text.partition("\n")[0].lstrip("# "), 60)
        out.add_block(f"# {text}" if text and card.get("type") == "group" else text)
    for edge in _objects(canvas.get("edges")):
        start, end = (names.get(_text(edge.get(key)), "") for key in ("fromNode", "toNode"))
        tail = "<" if edge.get("fromEnd") == "arrow" else ""
        head = "" if edge.get("toEnd") == "none" else ">"
        label = _text(edge.get("label"))
        arrows.add_paragraph(f"{start} {tail}--{head} {end}" + (f": {label}" if label else ""))
    out.add_section(1, "Connections", arrows.text())
    return out.text()


def _position(card: dict[str, object]) -> list[float]:
    return [each if isinstance(each, (int, float)) else 0 for each in map(card.get, "yx")]


def _parse(data: bytes, remedy: str) -> dict[str, object]:
    if sum(map(data.count, (b",", b"[", b"{"))) > MAX_VALUES:
        raise Unreadable(f"over the limit of {MAX_VALUES:,} JSON values; {remedy}")
    try:
        return _object(json.loads(plain_text(data, None), strict=False))
    except RecursionError:
        raise damaged("its JSON is nested too deep") from None
    except ValueError:
        raise damaged("invalid JSON") from None


def _text(value: object) -> str:
    """A notebook holds text as a string or as a list of lines, and with a terminal's colours."""
    lines = value if isinstance(value, list) else [value]
    text = with_plain_newlines("".join(line for line in lines if isinstance(line, str)))
    return without_pictures(re.sub(r"\x1b\[[0-9;]{0,40}[A-Za-z]", "", text))


def _object(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[dict[str, object]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def read_pdf(data: bytes, _encoding: str | None) -> str:
    """Laid out as on the page, which keeps the rows of a table. Columns of prose come in turn."""
    if b"%PDF-" not in data[:1024]:
        raise damaged("not a PDF")
    pages = _pdf_pages(data, "-layout")
    if any(map(_is_in_columns, pages)):
        both = zip(pages, _pdf_pages(data))
        pages = [flowing if _is_in_columns(page) else page for page, flowing in both]
    text = "\n".join(map(textwrap.dedent, pages))
    if not text.strip():
        raise NeedsPdfReader("its pages are images, with no text to extract; use the Read tool")
    text = re.sub(r"-(?<=[a-z]-)\n *(?=[a-z])", "", text)  # a word that a line end divided
    return re.sub(r"\n\n\n+", "\n\n", text).strip("\n") + "\n"


def _is_in_columns(page: str) -> bool:
    """Whether several lines hold two long stretches of words. CJK characters take three bytes."""
    stretches = (re.split(b"  +", line.strip()) for line in page.encode().split(b"\n"))
    return sum(sum(len(each) >= 30 for each in line) > 1 for line in stretches) >= 5


def _pdf_pages(data: bytes, *options: str) -> list[str]:
    """Through files, since older versions read no stdin and a pipe's output has no bound."""
    program = find_program("pdftotext")
    if program is None:
        raise NeedsPdfReader("pdftotext is not on PATH; install poppler, or use the Read tool")
    try:
        with tempfile.TemporaryDirectory(prefix="dog-") as folder:
            source, target = os.path.join(folder, "in.pdf"), os.path.join(folder, "out.txt")
            with open(source, "wb") as file:
                file.write(data)
            command = [program, *options, "-enc", "UTF-8", "-eol", "unix", source, target]
            status, _, errors = run(command, timeout=TIME_LIMIT)
            if os.path.exists(target) and os.path.getsize(target) > MAX_TEXT:
                raise Unreadable(TOO_MUCH_TEXT)
            if status == 0:
                with open(target, "rb") as file:
                    return decode(file.read(), lossy=True).split("\f")
    except OSError as error:
        problem = f"pdftotext has no room ({error.strerror})"
        raise NeedsPdfReader(f"{problem}; use the Read tool") from None
    if status is None:
        raise Unreadable(f"pdftotext did not finish in {TIME_LIMIT} seconds; split it")
    if status == COPYING_FORBIDDEN or b"password" in errors.lower():
        raise Unreadable(ENCRYPTED)
    if status in (126, 127):
        raise NeedsPdfReader("pdftotext does not start; reinstall poppler, or use the Read tool")
    raise damaged("pdftotext cannot read it")
