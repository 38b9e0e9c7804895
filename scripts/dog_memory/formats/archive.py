"""The zip file that holds a document's parts, unpacked a piece at a time within the limit."""

from __future__ import annotations

import io
import posixpath
import zipfile
import zlib
from collections.abc import Collection, Iterator
from urllib.parse import unquote

from dog_memory.formats.errors import (
    MAX_TEXT,
    MAX_UNPACKED,
    Unreadable,
    damaged,
    encrypted,
    too_large_unpacked,
    too_much_text,
)
from dog_memory.formats.xmlstream import Tag, stream_tags

CHUNK_BYTES = 64 * 1024
MAX_PARTS = 50_000
DIRECTORY_ENTRY = b"PK\x01\x02"
OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # also the wrapper of a document with a password
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)


class Archive:
    def __init__(self, data: bytes) -> None:
        if data.startswith(OLD_OFFICE_SIGNATURE):
            if "EncryptedPackage".encode("utf-16-le") in data:
                raise encrypted()
            raise Unreadable("encrypted, or an old Office file renamed; save a plain, current copy")
        if data.count(DIRECTORY_ENTRY) > MAX_PARTS:
            raise Unreadable(f"over the limit of {MAX_PARTS:,} parts; split it")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except ZIP_ERRORS:
            raise damaged("not a whole zip file") from None
        if sum(part.file_size for part in self._zip.infolist()) > MAX_UNPACKED:
            raise too_large_unpacked()
        self._parts = {_key(part.filename): part for part in self._zip.infolist()}
        self._unpacked = 0

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._parts

    def tags(self, name: str, hollow: Collection[str] = ()) -> Iterator[Tag]:
        return stream_tags(self._chunks(name), hollow)

    def elements(self, name: str, wanted: str) -> Iterator[dict[str, str]]:
        """The attributes of each `wanted` element of a part; nothing if there is no such part."""
        if name in self:
            yield from (attributes for tag, attributes, _ in self.tags(name) if tag == wanted)

    def read(self, name: str) -> bytes:
        if self._part(name).file_size > MAX_TEXT:
            raise too_much_text()
        return b"".join(self._chunks(name))

    def _part(self, name: str) -> zipfile.ZipInfo:
        part = self._parts.get(_key(name))
        if part is None:
            raise damaged(f"it has no {name[:80]!r}")
        if part.flag_bits & 1:
            raise encrypted()
        # zipfile bounds what one read may unpack for these two methods only.
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged("it is packed in a way that its format does not allow")
        return part

    def _chunks(self, name: str) -> Iterator[bytes]:
        """Counts every read against the limit, since one part can be linked many times over."""
        part = self._part(name)
        try:
            with self._zip.open(part) as file:
                while chunk := file.read(CHUNK_BYTES):
                    self._unpacked += len(chunk)
                    if self._unpacked > MAX_UNPACKED:
                        raise too_large_unpacked()
                    yield chunk
        except ZIP_ERRORS:
            raise damaged("a part does not unpack as its header says") from None


def resolve(source: str, link: str) -> str:
    """The name of the part that `link`, found in the part `source`, points to."""
    path = posixpath.join("/", posixpath.dirname(source), link.partition("#")[0])
    return posixpath.normpath(path).lstrip("/")


def _key(name: str) -> str:
    """Writers differ in letter case, slashes and percent escapes between a link and its part."""
    return unquote(name).replace("\\", "/").lstrip("/").lower()
