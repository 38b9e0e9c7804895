"""EPUB: the chapters, in the order of the book's spine."""

from __future__ import annotations

from dog_memory.formats import webpage
from dog_memory.formats.archive import Archive, resolve
from dog_memory.formats.builder import TextBuilder
from dog_memory.formats.errors import damaged, encrypted


def extract(data: bytes) -> str:
    archive = Archive(data)
    root = next(archive.elements("META-INF/container.xml", "rootfile"), {})
    package = root.get("full-path")
    if not package:
        raise damaged("it does not list its chapters")
    out = TextBuilder()
    pages: dict[str, str] = {}
    spine: dict[str, None] = {}
    for name, attributes, text in archive.tags(package):
        if name == "title":
            out.add_heading(1, text)
        elif name == "creator":
            out.add_paragraph(text)
        elif name == "item" and not attributes.get("media-type", "").startswith("image/"):
            pages[attributes.get("id", "")] = resolve(package, attributes.get("href", ""))
        elif name == "itemref":
            spine[attributes.get("idref", "")] = None
    chapters = dict.fromkeys(pages[item] for item in spine if item in pages)
    # Books without DRM list their fonts here too, so only an encrypted chapter counts.
    for cipher in archive.elements("META-INF/encryption.xml", "CipherReference"):
        if resolve("", cipher.get("URI", "")) in chapters:
            raise encrypted()
    for chapter in chapters:
        if chapter in archive:
            out.add_block(webpage.extract(archive.read(chapter)))
    return out.text()
