"""OpenDocument text: the body with its changes accepted, then notes, comments and page margins."""

from __future__ import annotations

from collections.abc import Iterator

from dog_memory.formats.archive import Archive
from dog_memory.formats.builder import TextBuilder
from dog_memory.formats.errors import encrypted
from dog_memory.formats.xmlstream import Tag, whole_number

HOLLOW = {
    *("tracked-changes", "scripts", "script", "binary-data", "ruby-text", "note-citation"),
    *("styles", "automatic-styles", "page-number", "page-count"),
}
SET_ASIDE = {"note": "Notes", "annotation": "Comments"}
DRAWINGS = {"frame", "custom-shape", "rect", "ellipse", "circle", "line", "connector", "caption"}


def extract(data: bytes) -> str:
    archive = Archive(data)
    if list(archive.elements("META-INF/manifest.xml", "encryption-data")):
        raise encrypted()
    asides = {name: TextBuilder() for name in SET_ASIDE}
    out = TextBuilder()
    out.add_block(_text(archive.tags("content.xml", HOLLOW), asides)[0])
    for name, title in SET_ASIDE.items():
        out.add_section(1, title, asides[name].text())
    if "styles.xml" in archive:
        margins, _ = _text(archive.tags("styles.xml", HOLLOW), asides)
        out.add_section(1, "Headers and footers", margins)
    return out.text()


def _text(tags: Iterator[Tag], asides: dict[str, TextBuilder], until: str = "") -> tuple[str, str]:
    """The text up to the tag `until`, and the words after that tag, which are the caller's."""
    out = TextBuilder()
    open_paragraphs = 0
    for name, attributes, text in tags:
        if name == until:
            return out.text(), text
        if name in SET_ASIDE:
            note, text = _text(tags, asides, "/" + name)
            asides[name].add_block(note)
        elif name in DRAWINGS:
            drawing, text = _text(tags, asides, "/" + name)
            add = out.add_after_paragraph if open_paragraphs else out.add_block
            add(drawing)
        else:
            _add_layout_tag(out, name, attributes)
        if name in ("p", "h", "/p", "/h"):
            open_paragraphs += -1 if name.startswith("/") else 1
        if open_paragraphs and text:
            out.write(text)
    return out.text(), ""


def _add_layout_tag(out: TextBuilder, name: str, attributes: dict[str, str]) -> None:
    if name in ("/p", "/h"):
        out.end_paragraph()
    elif name == "h":
        out.mark_heading(whole_number(attributes.get("outline-level"), 1))
    elif name == "p" and attributes.get("style-name") == "Title":
        out.mark_heading(1)
    elif name == "list-item":
        out.mark_list_item()
    elif name in ("s", "tab"):
        out.write(" ")
    elif name == "line-break":
        out.break_line()
    elif name == "table-row":
        out.start_row()
    elif name in ("table-cell", "covered-table-cell"):
        out.start_cell()
    elif name == "/table-row":
        out.end_row()
