"""What Word, Excel and PowerPoint files share: links between parts, and text in drawings."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterator

from dog_memory.formats.archive import Archive, resolve
from dog_memory.formats.builder import TextBuilder
from dog_memory.formats.xmlstream import Tag

TITLE_PLACEHOLDERS = {"title", "ctrTitle"}
# The attribute by which each kind of graphic links to the part with its text.
GRAPHIC_LINKS = {"relIds": "dm", "chart": "id"}


class Part:
    """One XML part of an Office file, with its links to others."""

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

    def tags(self, hollow: Collection[str] = ()) -> Iterator[Tag]:
        return _without_copies(self.archive.tags(self.name, hollow))

    def follow(self, link_id: str) -> Part | None:
        _, name = self._links.get(link_id, ("", ""))
        return Part(self.archive, name) if name in self.archive else None

    def linked(self, *kinds: str) -> Iterator[Part]:
        names = dict.fromkeys(name for kind, name in self._links.values() if kind in kinds)
        return (Part(self.archive, name) for name in names if name in self.archive)


def main_part(data: bytes, usual_name: str) -> Part:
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
            _pass_over(tags, name)
            continue
        yield tag


def _pass_over(tags: Iterator[Tag], element: str) -> None:
    """Consume the rest of the element that has just begun."""
    depth, end = 1, "/" + element
    for name, _, _ in tags:
        depth += (name == element) - (name == end)
        if not depth:
            return


def graphic_text(part: Part, tag: str, attributes: dict[str, str]) -> str:
    """The words of a SmartArt diagram, or the titles of a chart."""
    graphic = part.follow(attributes.get(GRAPHIC_LINKS[tag], ""))
    out = TextBuilder()
    for name, _, text in graphic.tags() if graphic else ():
        _add_drawing_tag(out, name, text)
    return out.text()


def drawing_text(part: Part, unwanted_placeholders: Collection[str] = ()) -> str:
    """The text of a slide or of a sheet's drawing, shape by shape, with groups opened in place."""
    out = TextBuilder()
    placeholder = ""
    for name, attributes, text in part.tags(hollow={"timing"}):
        if name == "ph":
            placeholder = attributes.get("type", "")
        elif name in ("/sp", "/pic", "/graphicFrame"):
            placeholder = ""
        elif placeholder in unwanted_placeholders:
            continue
        elif name == "p" and placeholder in TITLE_PLACEHOLDERS:
            out.mark_heading(2)
        elif name in GRAPHIC_LINKS:
            out.add_block(graphic_text(part, name, attributes))
        else:
            _add_drawing_tag(out, name, text)
    return out.text()


def _add_drawing_tag(out: TextBuilder, name: str, text: str) -> None:
    if name == "t":
        out.write(text)
    elif name == "text":  # a comment on a slide
        out.add_paragraph(text)
    else:
        add_layout_tag(out, name)


def add_layout_tag(out: TextBuilder, name: str) -> None:
    """Paragraphs, line breaks and tables, which have the same tags in documents and drawings."""
    if name == "/p":
        out.end_paragraph()
    elif name in ("br", "cr"):
        out.break_line()
    elif name == "tr":
        out.start_row()
    elif name == "tc":
        out.start_cell()
    elif name == "/tr":
        out.end_row()
