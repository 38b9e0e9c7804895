"""One file of a base, read. All text leaves through `Note`, and so without its secrets."""

from __future__ import annotations

import hashlib
import os

from dog_memory.core import frontmatter
from dog_memory.core.secrets import redact
from dog_memory.core.text import printable
from dog_memory.formats.reader import (
    NeedsPdfReader,
    Unreadable,
    kind_of,
    read_bytes,
    text_from_bytes,
)
from dog_memory.kb import extracts
from dog_memory.store.bases import Base
from dog_memory.store.exclusions import Exclusions

PRIVATE = "its front matter says `dog: false`"
EMPTY = "it has no text"
# Reasons that mean the file is no source any more. Other troubles may pass.
DELIBERATE = (PRIVATE, EMPTY)


class Note:
    def __init__(self, base: Base, path: str, data: bytes) -> None:
        """Unreadable if the file is to be skipped."""
        self.path = path
        self.hash = content_hash(data)
        self.is_markdown = path.lower().endswith(frontmatter.MARKDOWN)
        # For a PDF that only the model's Read tool can open: why.
        self.needs_reader = ""
        is_document = kind_of(path) != "text"
        extract = extracts.load(base, path, self.hash) if is_document else ""
        self.text = extract or self._read(data, base.encoding)
        self._fields = frontmatter.fields_of(self.text)
        if frontmatter.opts_out(self._fields):
            raise Unreadable(PRIVATE)
        if not self.needs_reader and not self.text.strip():
            raise Unreadable(EMPTY)
        if is_document and self.text and not extract:
            extracts.store(base, path, self.hash, self.text)

    def title(self) -> str:
        return frontmatter.title_in(self._fields) if self.is_markdown else ""

    def keywords(self) -> list[str]:
        return frontmatter.keywords_of(self.text, self._fields) if self.is_markdown else []

    def _read(self, data: bytes, encoding: str | None) -> str:
        try:
            text = text_from_bytes(self.path, data, encoding)
        except NeedsPdfReader as error:
            text, self.needs_reader = "", str(error)
        # A control character could split a secret, so those go first.
        return redact(_plain(text))[0]


def read_note(base: Base, path: str) -> Note:
    """For a path that a scan took some time ago, so that rules and links may have changed."""
    if reason := Exclusions(base.exclude).of_path(path):
        raise Unreadable(reason)
    file = base.file(path)
    if os.path.realpath(file) != os.path.normpath(file):
        raise Unreadable("a link")
    return Note(base, path, read_bytes(file))


def is_private(base: Base, path: str) -> bool:
    try:
        if kind_of(path) == "text":
            read_note(base, path)
    except Unreadable as error:
        return str(error) == PRIVATE
    return False


def how_to_open(base: Base, note: Note) -> str:
    """What stands in for the text of a PDF that `needs_reader`."""
    return (
        f"Open {base.file(note.path)} with the Read tool. It has no text here: {note.needs_reader}."
    )


def content_hash(data: bytes) -> str:
    """The same for a file checked out with either kind of line end."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:12]


def _plain(text: str) -> str:
    """As `printable`, with the lines of the file."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return printable(text.replace("\u2028", " ").replace("\u2029", " "))
