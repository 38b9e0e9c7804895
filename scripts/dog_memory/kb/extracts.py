"""A cache of the redacted text of documents, so that each is unpacked once."""

from __future__ import annotations

import os
import zlib

from dog_memory.core.files import remove, write_atomically
from dog_memory.core.paths import cache_path, name_for, names_in
from dog_memory.core.text import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from dog_memory.store.bases import Base

# Raise this when a format's reader, or the redaction, gives another text.
VERSION = 1


def load(base: Base, path: str, content: str) -> str:
    """Empty if there is none, or if it is damaged."""
    try:
        with open(_file(base, path, content), "rb") as handle:
            checksum, _, text = handle.read().decode().partition("\n")
    except (OSError, ValueError):
        return ""
    return text if checksum == _checksum(text) else ""


def store(base: Base, path: str, content: str, text: str) -> None:
    try:
        write_atomically(_file(base, path, content), encode(f"{_checksum(text)}\n{text}"))
    except OSError:
        return  # The document is unpacked again next time.


def keep_only(base: Base, contents: Iterable[str]) -> None:
    """Delete all but the texts of files with these hashes."""
    names = names_in(_folder(base))
    wanted = set(contents) if names else set()
    try:
        for name in (each for each in names if each.partition("-")[0] not in wanted):
            remove(os.path.join(_folder(base), name))
    except OSError:
        return


def _folder(base: Base) -> str:
    return cache_path(f"extracts-{base.key}")


def _file(base: Base, path: str, content: str) -> str:
    reading = f"{VERSION} {base.encoding} {path.rpartition('.')[2].lower()}"
    return os.path.join(_folder(base), f"{content}-{name_for(reading)}.txt")


def _checksum(text: str) -> str:
    return f"{zlib.crc32(encode(text)):08x}"
