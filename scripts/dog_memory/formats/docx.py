"""Word: the body with its changes accepted, then notes, comments, headers and footers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dog_memory.formats.builder import TextBuilder
from dog_memory.formats.office import (
    GRAPHIC_LINKS,
    Part,
    add_layout_tag,
    graphic_text,
    main_part,
)
from dog_memory.formats.xmlstream import Tag, whole_number

# Deleted and moved-away text, formatting as it was before a change, and readings over kanji.
HOLLOW = {"del", "moveFrom", "pPrChange", "rPrChange", "rt"}
CHARACTERS = {"tab": " ", "ptab": " ", "noBreakHyphen": "-"}
NOTE_REFERENCES = {
    "footnoteReference": "footnote",
    "endnoteReference": "endnote",
    "commentReference": "comment",
}
BODY_OUTLINE_LEVEL = 9


def extract(data: bytes) -> str:
    document = main_part(data, "word/document.xml")
    reader = _Reader(_heading_levels(document))
    out = TextBuilder()
    out.add_block(reader.text(document, document.tags(HOLLOW)))
    for kind in NOTE_REFERENCES.values():
        for part in document.linked(kind + "s"):
            out.add_section(1, kind.title() + "s", reader.notes(part, kind))
    margins = dict.fromkeys(
        reader.text(part, part.tags(HOLLOW)) for part in document.linked("header", "footer")
    )
    out.add_section(1, "Headers and footers", "".join(margins))
    return out.text()


class _Reader:
    def __init__(self, heading_levels: dict[str, int]) -> None:
        self._heading_levels = heading_levels
        self._referenced: set[tuple[str, str]] = set()

    def text(self, part: Part, tags: Iterator[Tag], until: str = "") -> str:
        out = TextBuilder()
        for name, attributes, text in tags:
            if name == until:
                break
            if name == "t":
                out.write(text)
            elif name in CHARACTERS:
                out.write(CHARACTERS[name])
            elif name == "pPr":
                self._mark_paragraph(out, tags)
            elif name == "txbxContent":
                out.add_after_paragraph(self.text(part, tags, "/txbxContent"))
            elif name in GRAPHIC_LINKS:
                out.add_after_paragraph(graphic_text(part, name, attributes))
            elif name == "textpath":  # WordArt
                out.add_after_paragraph(attributes.get("string", ""))
            elif name in NOTE_REFERENCES:
                self._referenced.add((NOTE_REFERENCES[name], attributes.get("id", "")))
            else:
                add_layout_tag(out, name)
        return out.text()

    def notes(self, part: Part, kind: str) -> str:
        """Those that the text refers to: a note goes when its sentence is deleted."""
        out = TextBuilder()
        tags = part.tags(HOLLOW)
        for name, attributes, _ in tags:
            if name == kind and (kind, attributes.get("id", "")) in self._referenced:
                out.add_block(self.text(part, tags, "/" + kind))
        return out.text()

    def _mark_paragraph(self, out: TextBuilder, tags: Iterator[Tag]) -> None:
        properties = _values(tags, "/pPr")
        level = _outline_level(properties, self._heading_levels.get(properties.get("pStyle", "")))
        if level:
            out.mark_heading(level)
        elif properties.get("numId", "0") != "0":
            out.mark_list_item()


def _values(tags: Iterator[Tag], until: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for name, attributes, _ in tags:
        if name == until:
            break
        values[name] = attributes.get("val", "")
    return values


def _outline_level(properties: dict[str, str], inherited: int | None) -> int:
    """The heading level, or 0 for body text."""
    if "outlineLvl" not in properties:
        return inherited or 0
    outline = whole_number(properties["outlineLvl"], BODY_OUTLINE_LEVEL)
    return outline + 1 if outline < BODY_OUTLINE_LEVEL else 0


def _heading_levels(document: Part) -> dict[str, int]:
    """By style id. Word translates ids, but keeps the names of its own styles in English."""
    levels = {"Title": 1, **{f"Heading{level}": level for level in range(1, 10)}}
    for styles in document.linked("styles"):
        tags = styles.tags(HOLLOW)
        for name, attributes, _ in tags:
            if name == "style":
                style = _values(tags, "/style")
                named = re.fullmatch(r"title|heading ([1-9])", style.get("name", "").lower())
                level = int(named[1] or 1) if named else levels.get(style.get("basedOn", ""))
                levels[attributes.get("styleId", "?")] = _outline_level(style, level)
    return levels
