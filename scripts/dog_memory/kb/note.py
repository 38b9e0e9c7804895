"""One file of a base, read, and cut into parts for the model and into sections for the index.

All text leaves through `Note`, and so without its secrets.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from dog_memory.core import frontmatter
from dog_memory.core.files import remove, signature, write_atomically
from dog_memory.core.paths import cache_path, name_for, names_in
from dog_memory.core.secrets import redact
from dog_memory.core.text import decode, encode, printable
from dog_memory.formats import reader
from dog_memory.formats.builder import NeedsPdfReader, Unreadable
from dog_memory.formats.reader import kind_of
from dog_memory.store.bases import Base
from dog_memory.store.summaries import version_of

PRIVATE = "its front matter says `dog: false`"
EMPTY = "it has no text"
# Changing this renumbers the parts of files that are half learned.
PART_SIZE = 20_000
_QUICKLY_READ_BYTES = 60_000
_SHORTEST_SECTION, _LONGEST_SECTION = 400, 3000
_HEADING = re.compile(r"\n#{1,6}[ \t]+(\S.{0,199})")
_FENCE = re.compile(r"^[ \t]{0,12}(`{3,}|~{3,})(.*)", re.MULTILINE)


class Note:
    """A document or a long text is kept in the cache, so that a batch costs only its own part."""

    def __init__(self, base: Base, path: str, stamp: str, data: bytes | None = None) -> None:
        """`stamp` is the file's signature. Unreadable if the file is to be skipped."""
        self.path, self._base, self._stamp = path, base, stamp
        self.is_markdown = path.lower().endswith(frontmatter.MARKDOWN)
        # For a PDF that only the model's Read tool can open: what to tell it in place of the text.
        self.how_to_open = ""
        self._parts: list[str] = []
        # The start, size and checksum of each part in the cache.
        self._places: list[list[int]] = []
        if data is not None or not self._load():
            self._read(reader.read_bytes(base.file(path)) if data is None else data)
        self.version = version_of(self.hash, self.read_as)

    def part(self, number: int) -> str:
        if not self._parts:
            start, size, checksum = self._places[number - 1]
            with contextlib.suppress(OSError), open(self._extract(), "rb") as handle:
                handle.seek(len(handle.readline()) + start)
                if zlib.crc32(data := handle.read(size)) == checksum:
                    return data.decode()
            self._read(reader.read_bytes(self._base.file(self.path)))
        return self._parts[number - 1]

    def text(self) -> str:
        return "".join(self._parts or map(self.part, range(1, len(self.lines) + 1)))

    def _read(self, data: bytes) -> None:
        kind = kind_of(self.path)
        try:
            text = reader.text_from_bytes(self.path, data, self._base.encoding)
        except NeedsPdfReader as error:
            text, file = "", self._base.file(self.path)
            self.how_to_open = f"Open {file} with the Read tool. It has no text here: {error}."
        self.hash, self.read_as = content_hash(data), _read_as(kind, text, data)
        # A control character could split a secret, so those go first. Lines stay as they are.
        text = redact(printable(text.replace("\u2028", " ").replace("\u2029", " ")))[0]
        fields = frontmatter.fields_of(text)
        if frontmatter.opts_out(fields):
            raise Unreadable(PRIVATE)
        if not self.how_to_open and (not text or text.isspace()):
            raise Unreadable(EMPTY)
        self.title = frontmatter.title_in(fields) if self.is_markdown else ""
        self.keywords = frontmatter.keywords_of(text, fields) if self.is_markdown else []
        self._parts = list(cut(text, PART_SIZE))
        # The first line of each part.
        self.lines = list(accumulate((each.count("\n") for each in self._parts[:-1]), initial=1))
        if text and (kind != "text" or len(data) > _QUICKLY_READ_BYTES):
            self._store()

    def _extract(self) -> str:
        return _extract_path(self._base, self.path, self._stamp)

    def _store(self) -> None:
        parts = list(map(encode, self._parts))
        starts = accumulate(map(len, parts), initial=0)
        self._places = [[at, len(each), zlib.crc32(each)] for at, each in zip(starts, parts)]
        kept = ("hash", "read_as", "title", "keywords", "lines", "_places")
        facts = encode(json.dumps({name: getattr(self, name) for name in kept}) + "\n")
        with contextlib.suppress(OSError):
            write_atomically(self._extract(), [b"%08x" % zlib.crc32(facts), facts, *parts])

    def _load(self) -> bool:
        with contextlib.suppress(OSError), open(self._extract(), "rb") as handle:
            if handle.read(8) == b"%08x" % zlib.crc32(facts := handle.readline()):
                vars(self).update(json.loads(facts))
        return bool(self._places)


def read_note(base: Base, path: str) -> Note:
    """For a path that a scan took some time ago, so that rules and links may have changed."""
    if reason := base.why_excluded(path):
        raise Unreadable(reason)
    file = base.file(path)
    if os.path.realpath(file) != os.path.normpath(file):
        raise Unreadable("a link")
    return Note(base, path, signature(file))


def keep_extracts(base: Base, stamps: Iterable[tuple[str, str]]) -> None:
    """Delete the cached texts of all files but these, each a path with its stamp."""
    folder = cache_path(f"extracts-{base.key}")
    if files := {os.path.join(folder, name) for name in names_in(folder)}:
        with contextlib.suppress(OSError):
            for file in files.difference(_extract_path(base, *each) for each in stamps):
                remove(file)


def _extract_path(base: Base, path: str, stamp: str) -> str:
    reading = name_for(f"{reader.VERSION} {base.encoding} {stamp} {path}")
    return cache_path(f"extracts-{base.key}", f"{reading}.txt")


def content_hash(data: bytes) -> str:
    """The same for a file checked out with either kind of line end."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:12]


def _read_as(kind: str, text: str, data: bytes) -> str:
    """Empty if `text` is simply the file's. Else it changes when the file is read differently."""
    if kind == "pdf":  # Its text depends on the machine's pdftotext.
        return f"pdf-{reader.VERSION}"
    is_verbatim = kind == "text" and (
        encode(text) == data or text.split() == decode(data, lossy=True).replace("\0", "").split()
    )
    return "" if is_verbatim else f"{zlib.crc32(encode(text)):08x}"


def sections(text: str, has_headings: bool) -> Iterator[tuple[int, str, str]]:
    """Each section's first line, the heading that it falls under, and its text."""
    if len(text) <= _LONGEST_SECTION and "\n#" not in text:  # As most notes are.
        found = _HEADING.match(f"\n{text}") if has_headings else None
        yield 1, found[1].strip() if found else "", text
        return
    fences, headings, start = _fences(text), {0: ""}, 0
    for found in _HEADING.finditer(f"\n{text}") if has_headings else ():
        if not _is_fenced(found.start(), fences):
            start = start if found.start() - start < _SHORTEST_SECTION else found.start()
            headings[start] = headings.get(start) or found[1].strip()
    line = 1
    for start, end in zip(headings, [*list(headings)[1:], len(text)]):
        for piece in cut(text[start:end], _LONGEST_SECTION):
            yield line, headings[start], piece
            line += piece.count("\n")


def cut(text: str, size: int) -> Iterator[str]:
    """Pieces of at most `size` in JSON, which end at a heading or a paragraph where they can."""
    if 6 * len(text) + 2 <= size:  # No character takes more than six.
        yield text
        return
    fences, start = _fences(text), 0
    while start < len(text):
        piece = text[start : start + size]
        while (taken := json_size(piece)) > size:
            piece = piece[: len(piece) * size // taken]
        if start + len(piece) < len(text):
            ends = (end for end in _ends(piece) if not _is_fenced(start + end, fences))
            piece = piece[: next(ends, None) or next(_ends(piece), len(piece))]
        yield piece
        start += len(piece)


def json_size(value: object) -> int:
    """How long `value` is in JSON, in the UTF-16 units by which the client counts."""
    return len(json.dumps(value, ensure_ascii=False).encode("utf-16-le", "replace")) // 2


def _ends(text: str) -> Iterator[int]:
    """The places in its second half at which to cut `text`, best first."""
    for separator in ("\n#", "\n\n", "\n", " "):
        at = len(text)
        while (at := text.rfind(separator, len(text) // 2, at)) >= 0:
            yield at + len(separator.rstrip("#"))


def _fences(text: str) -> list[int]:
    """Where fenced code starts and ends, in turn."""
    edges, opening = [], ""
    for line in _FENCE.finditer(text) if "```" in text or "~~~" in text else ():
        marker, rest = line.groups()
        if not opening and not (marker[0] == "`" and "`" in rest):
            opening = marker
            edges.append(line.start() + 1)
        elif opening and marker.startswith(opening) and not rest.strip():
            opening = ""
            edges.append(line.end())
    return edges


def _is_fenced(at: int, fences: list[int]) -> bool:
    return bisect_right(fences, at) % 2 == 1
