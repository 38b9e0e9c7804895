"""OpenDocument text, Jupyter notebooks, Obsidian's canvases, and PDF."""

from __future__ import annotations

import json
import re
import tempfile
import textwrap
from collections import Counter
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from pathlib import Path

from dog_memory.core.programs import find_program, run
from dog_memory.core.text import decode, shorten
from dog_memory.formats.builder import (
    ENCRYPTED,
    GONE,
    HIDDEN,
    LOWERED,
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

HOLLOW = {
    *("tracked-changes", "scripts", "script", "binary-data", "ruby-text", "note-citation"),
    *("page-number", "page-count", "covered-table-cell"),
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
COPYING_FORBIDDEN = 3  # pdftotext's exit status
PDF_WORD = re.compile(
    rb'xMin="([-\d.]+)" yMin="([-\d.]+)" xMax="([-\d.]+)" yMax="([-\d.]+)">([^<]*)'
)
PlacedWord = tuple[float, float, list[tuple[str, str]]]  # its foot, its left edge and its runs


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
        own = self._named.get(attributes.get("style-name", ""), {})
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
    try:
        # Files, since older versions read no stdin and a pipe's output has no bound.
        with tempfile.TemporaryDirectory(prefix="dog-") as folder, ThreadPoolExecutor() as pool:
            source = Path(folder, "in.pdf")
            source.write_bytes(data)
            boxes = pool.submit(_converted, source, "-bbox")
            pages = _pdf_pages(source, "-layout")
            in_columns = list(map(_is_in_columns, pages))
            flowing = _pdf_pages(source) if any(in_columns) else pages
            placed = _placed_words(boxes.result())
            for at, (page, is_flowing) in enumerate(zip(flowing, in_columns)):
                words = next(placed, []) if is_flowing else sorted(next(placed, []))
                pages[at] = _with_powers(page if is_flowing else textwrap.dedent(pages[at]), words)
            placed.close()
    except OSError as error:
        problem = f"pdftotext has no room ({error.strerror})"
        raise NeedsPdfReader(f"{problem}; use the Read tool") from None
    text = "\n".join(pages)
    if not text.strip():
        raise NeedsPdfReader("its pages are images, with no text to extract; use the Read tool")
    text = re.sub(r"-(?<=[a-z]-)\n *(?=[a-z])", "", text)  # a word that a line end divided
    return re.sub(r"\n\n\n+", "\n\n", text).strip("\n") + "\n"


def _is_in_columns(page: str) -> bool:
    """Whether several lines hold two long stretches of words. CJK characters take three bytes."""
    stretches = (re.split(b"  +", line.strip()) for line in page.encode().split(b"\n"))
    return sum(sum(len(each) >= 30 for each in line) > 1 for line in stretches) >= 5


def _placed_words(boxes: Path) -> Generator[list[PlacedWord]]:
    """For each page. pdftotext gives a piece of a word a box of its own where the size changes."""
    words: list[PlacedWord] = []
    end = base_top = base_bottom = 0.0
    with boxes.open("rb") as lines:
        for line in lines:
            if b"</page>" in line:
                yield words
                words = []
            elif box := PDF_WORD.search(line):
                left, top, right, bottom = map(float, box.groups()[:4])
                height, style = base_bottom - base_top, ""
                touches = abs(left - end) < 0.1 * height and top < base_bottom and bottom > base_top
                if not (words and touches):
                    words.append((bottom, left, []))
                elif bottom - top < 0.85 * height:
                    rise = (base_bottom - bottom) / height
                    style = RAISED if rise > 0.2 else LOWERED if rise < -0.03 else ""
                if not style:
                    base_top, base_bottom = top, bottom
                words[-1][2].append((unescape(decode(box[5], lossy=True)), style))
                end = right


def _with_powers(page: str, words: list[PlacedWord]) -> str:
    """With raised and lowered pieces marked. Words of one spelling are told by their order."""
    if all(len(runs) == 1 for _, _, runs in words):
        return page
    spellings: dict[str, list[str]] = {}
    for _, _, runs in words:
        spellings.setdefault("".join(text for text, _ in runs), []).append(line_of(runs))
    counts = Counter(page.split())
    meant = {word: iter(each) for word, each in spellings.items() if len(each) == counts[word]}
    return re.sub(r"\S+", lambda word: next(meant[word[0]]) if word[0] in meant else word[0], page)


def _pdf_pages(source: Path, *options: str) -> list[str]:
    target = _converted(source, *options)
    check_text_size(target.stat().st_size)
    return decode(target.read_bytes(), lossy=True).split("\f")


def _converted(source: Path, *options: str) -> Path:
    program, target = find_program("pdftotext"), source.with_name("out" + "".join(options))
    if program is None:
        raise NeedsPdfReader("pdftotext is not on PATH; install poppler, or use the Read tool")
    command = [program, *options, "-enc", "UTF-8", "-eol", "unix", str(source), str(target)]
    status, _, errors = run(command, timeout=TIME_LIMIT)
    if status == 0 or "-bbox" in options:  # The boxes only refine, and Xpdf's program has none.
        target.touch()
        return target
    if status is None:
        raise Unreadable(f"pdftotext did not finish in {TIME_LIMIT} seconds; split it")
    if status == COPYING_FORBIDDEN or b"password" in errors.lower():
        raise Unreadable(ENCRYPTED)
    if status in (126, 127):
        raise NeedsPdfReader("pdftotext does not start; reinstall poppler, or use the Read tool")
    raise damaged("pdftotext cannot read it")
