"""One file of a base, read, and cut into sections for the index and into parts for the model.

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
from functools import cached_property

from dog_memory.core import frontmatter
from dog_memory.core.files import remove, write_atomically
from dog_memory.core.paths import cache_path, name_for, names_in
from dog_memory.core.secrets import redact
from dog_memory.core.text import decode, encode, printable
from dog_memory.formats import reader
from dog_memory.formats.reader import NeedsPdfReader, Unreadable, kind_of
from dog_memory.store.summaries import version_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from dog_memory.store.bases import Base

PRIVATE = "its front matter says `dog: false`"
EMPTY = "it has no text"
# Changing this renumbers the parts of files that are half learned.
PART_SIZE = 20_000
# What is made of a document, or of a text of more bytes than this, is kept in the cache.
_QUICKLY_READ = 60_000
_SHORTEST_SECTION = 400
_USUAL_SECTION = 2500
_LONGEST_SECTION = 4000
_HEADING = re.compile(r"#{1,6}[ \t]+(?=\S)")
_FENCE = re.compile(r"^[ \t]{0,12}(`{3,}|~{3,})(.*)", re.MULTILINE)


class Note:
    def __init__(self, base: Base, path: str, data: bytes) -> None:
        """Unreadable if the file is to be skipped."""
        self.path, self.hash = path, content_hash(data)
        self.kind = kind_of(path)
        self.is_markdown = path.lower().endswith(frontmatter.MARKDOWN)
        # Empty if the text is simply the file's. Else it changes when the file is read differently.
        self.read_as = ""
        # For a PDF that only the model's Read tool can open: what to tell it in place of the text.
        self.how_to_open = ""
        is_costly = len(data) > _QUICKLY_READ or self.kind != "text"
        is_cached = is_costly and self._load(base)
        if not is_cached:
            self.text: str = self._read(base, data)
        self.version = version_of(self.hash, self.read_as)
        self._fields = frontmatter.fields_of(self.text)
        if frontmatter.opts_out(self._fields):
            raise Unreadable(PRIVATE)
        if not self.how_to_open and (not self.text or self.text.isspace()):
            raise Unreadable(EMPTY)
        if is_costly and self.text and not is_cached:
            self._store(base)

    def title(self) -> str:
        return frontmatter.title_in(self._fields) if self.is_markdown else ""

    @cached_property
    def keywords(self) -> list[str]:
        return frontmatter.keywords_of(self.text, self._fields) if self.is_markdown else []

    @cached_property
    def spans(self) -> list[tuple[int, int, int]]:
        return spans(self.text)

    def _read(self, base: Base, data: bytes) -> str:
        try:
            text = reader.text_from_bytes(self.path, data, base.encoding)
        except NeedsPdfReader as error:
            text, file = "", base.file(self.path)
            self.how_to_open = f"Open {file} with the Read tool. It has no text here: {error}."
        if self.kind == "pdf":  # Its text depends on the machine's pdftotext.
            self.read_as = f"pdf-{reader.VERSION}"
        elif self.kind != "text" or not _is_verbatim(text, data):
            self.read_as = _checksum(encode(text)).decode()
        # A control character could split a secret, so those go first. Lines stay as they are.
        if not text.replace("\n", "").replace("\t", "").isprintable():
            text = printable(text.replace("\u2028", " ").replace("\u2029", " "))
        return redact(text)[0]

    def _extract_path(self, base: Base) -> str:
        reading = f"{reader.VERSION} {base.encoding} {self.path.rpartition('.')[2].lower()}"
        return cache_path(f"extracts-{base.key}", f"{self.hash}-{name_for(reading)}.txt")

    def _store(self, base: Base) -> None:
        facts = {name: getattr(self, name) for name in ("read_as", "keywords", "spans")}
        data = encode(f"{json.dumps(facts)}\n{self.text}")
        with contextlib.suppress(OSError):
            write_atomically(self._extract_path(base), [_checksum(data), data])

    def _load(self, base: Base) -> bool:
        try:
            with open(self._extract_path(base), "rb") as handle:
                checksum, facts, text = handle.read(8), handle.readline(), handle.read()
        except OSError:
            return False
        if is_whole := checksum == _checksum(text, zlib.crc32(facts)):
            vars(self).update(json.loads(facts), text=decode(text))
        return is_whole


def read_note(base: Base, path: str) -> Note:
    """For a path that a scan took some time ago, so that rules and links may have changed."""
    if reason := base.why_excluded(path):
        raise Unreadable(reason)
    file = base.file(path)
    if os.path.realpath(file) != os.path.normpath(file):
        raise Unreadable("a link")
    return Note(base, path, reader.read_bytes(file))


def keep_extracts(base: Base, hashes: Iterable[str]) -> None:
    """Delete the cached texts of all files but those with these hashes."""
    names = names_in(cache_path(f"extracts-{base.key}"))
    wanted = set(hashes) if names else set()
    with contextlib.suppress(OSError):
        for name in (each for each in names if each.partition("-")[0] not in wanted):
            remove(cache_path(f"extracts-{base.key}", name))


def content_hash(data: bytes) -> str:
    """The same for a file checked out with either kind of line end."""
    plain = data.replace(b"\r\n", b"\n") if b"\r" in data else data
    return hashlib.sha256(plain).hexdigest()[:12]


def _is_verbatim(text: str, data: bytes) -> bool:
    if encode(text) == data:
        return True
    return text.split() == decode(data, lossy=True).replace("\0", "").split()


def _checksum(data: bytes, start: int = 0) -> bytes:
    return b"%08x" % zlib.crc32(data, start)


class _Fences:
    """Where the code fences of a text are. `at in fences` if a cut at `at` would split one."""

    def __init__(self, text: str) -> None:
        self._edges: list[int] = []
        opening = ""
        for line in _FENCE.finditer(text) if "```" in text or "~~~" in text else ():
            marker, rest = line.groups()
            if not opening and not (marker[0] == "`" and "`" in rest):
                opening = marker
                self._edges.append(line.start() + 1)
            elif opening and marker.startswith(opening) and not rest.strip():
                opening = ""
                self._edges.append(line.end())

    def __contains__(self, at: int) -> bool:
        return bisect_right(self._edges, at) % 2 == 1


def sections(text: str, has_headings: bool) -> Iterator[tuple[int, str, str]]:
    """Each section's first line, the heading that it falls under, and its text."""
    if len(text) <= _USUAL_SECTION and "\n#" not in text:  # As most notes are.
        marker = _HEADING.match(text) if has_headings else None
        yield 1, _heading(text, marker.end()) if marker else "", text
        return
    fences = _Fences(text)
    start, first, heading, latest = 0, 1, "", ""
    for at, number, piece in _pieces(text):
        marker = _HEADING.match(piece) if has_headings else None
        if marker and at not in fences:
            ends_here = _SHORTEST_SECTION
        else:
            marker = None
            ends_here = _USUAL_SECTION if piece.isspace() and at not in fences else _LONGEST_SECTION
        if at - start >= ends_here:
            yield first, heading, text[start:at]
            start, first, heading = at, number, latest
        if marker:
            latest = _heading(piece, marker.end())
            heading = heading if at > start and heading else latest
    yield first, heading, text[start:]


def spans(text: str) -> list[tuple[int, int, int]]:
    """Each part's first line, start and end. It ends at a heading or a paragraph where it can."""
    fences = _Fences(text)
    found: list[tuple[int, int, int]] = []
    start, line = 0, 1
    while start < len(text) or not found:
        part = text[start : start + PART_SIZE]
        while (size := json_size(part)) > PART_SIZE:
            part = part[: len(part) * PART_SIZE // size]
        if start + len(part) < len(text):
            ends = (end for end in _ends(part) if start + end not in fences)
            part = part[: next(ends, None) or next(_ends(part), len(part))]
        found.append((line, start, start + len(part)))
        start, line = start + len(part), line + part.count("\n")
    return found


def json_size(value: object) -> int:
    """How long `value` is in JSON, in the UTF-16 units by which the client counts."""
    return len(json.dumps(value, ensure_ascii=False).encode("utf-16-le", "replace")) // 2


def _heading(text: str, start: int) -> str:
    return text[start : start + 200].partition("\n")[0].strip()


def _ends(text: str) -> Iterator[int]:
    """The places in its second half at which to cut `text`, best first."""
    for separator in ("\n#", "\n\n", "\n", " "):
        at = len(text)
        while (at := text.rfind(separator, len(text) // 2, at)) >= 0:
            yield at + len(separator.rstrip("#"))


def _pieces(text: str) -> Iterator[tuple[int, int, str]]:
    """Lines with their offsets and numbers. A very long line comes in several pieces."""
    start, number = 0, 1
    while start < len(text):
        end = text.find("\n", start, start + _LONGEST_SECTION) + 1
        if end:
            yield start, number, text[start:end]
            number += 1
        else:
            piece = text[start : start + _LONGEST_SECTION]
            is_last = len(piece) < _LONGEST_SECTION
            end = start + (len(piece) if is_last else next(_ends(piece), len(piece)))
            yield start, number, text[start:end]
        start = end
