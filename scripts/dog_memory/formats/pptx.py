"""PowerPoint: each slide in the order of the show, followed by its notes and comments."""

from __future__ import annotations

from dog_memory.formats.builder import TextBuilder
from dog_memory.formats.office import drawing_text, main_part

NOTES_PAGE_FURNITURE = {"sldNum", "sldImg", "hdr", "ftr", "dt"}


def extract(data: bytes) -> str:
    show = main_part(data, "ppt/presentation.xml")
    links = dict.fromkeys(
        attributes.get("id", "")
        for name, attributes, _ in show.tags(hollow={"extLst"})
        if name == "sldId"
    )
    out = TextBuilder()
    for number, slide in enumerate(filter(None, map(show.follow, links)), 1):
        out.add_heading(1, f"Slide {number}")
        out.add_block(drawing_text(slide, {"sldNum"}))
        for notes in slide.linked("notesSlide"):
            out.add_section(3, "Notes", drawing_text(notes, NOTES_PAGE_FURNITURE))
        for comments in slide.linked("comments"):
            out.add_section(3, "Comments", drawing_text(comments))
    return out.text()
