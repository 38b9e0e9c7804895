"""The way in: one file to text, or `Unreadable` with the reason."""

from __future__ import annotations

import os
import stat

from dog_memory.formats.errors import (
    MAX_TEXT,
    MAX_UNPACKED,
    NeedsPdfReader,
    Unreadable,
    damaged,
    too_large_unpacked,
    too_much_text,
)
from dog_memory.formats.kinds import document_module, kind_of, why_unsupported
from dog_memory.formats.plain import decode_text

__all__ = [
    "NeedsPdfReader",
    "Unreadable",
    "check_size",
    "kind_of",
    "read_bytes",
    "text_from_bytes",
    "why_unsupported",
]


def read_bytes(file: str) -> bytes:
    """Unreadable for all but a regular file within the limits."""
    try:
        status = os.lstat(file)
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("not a regular file")
        check_size(file, status.st_size)
        with open(file, "rb", buffering=0) as handle:
            return handle.read()
    except OSError as error:
        raise Unreadable(f"cannot be opened ({error.strerror})") from None


def text_from_bytes(name: str, data: bytes, encoding: str | None = None) -> str:
    """`encoding` is the user's setting for files that are not Unicode."""
    check_size(name, len(data))
    kind = kind_of(name)
    if kind == "text":
        return decode_text(data, encoding)
    if kind == "pdf":
        from dog_memory.formats.pdf import extract

        text = extract(data)
    else:
        text = _document_text(document_module(name), data, encoding)
    encoded = text.encode("utf-8", "replace")  # escapes in a document can spell lone surrogates
    if len(encoded) > MAX_TEXT:
        raise too_much_text()
    return encoded.translate(None, b"\0\r").decode("utf-8")


def check_size(name: str, size: int) -> None:
    """Refuse a file by its name and size, before any of it is read."""
    kind = kind_of(name)
    if kind == "unsupported":
        raise Unreadable(why_unsupported(name))
    is_text = kind == "text" or (kind == "document" and document_module(name) == "webpage")
    if is_text and size > MAX_TEXT:
        raise too_much_text()
    if size > MAX_UNPACKED:
        raise too_large_unpacked()


def _document_text(module_name: str, data: bytes, encoding: str | None) -> str:
    from importlib import import_module

    module = import_module(f"{__package__}.{module_name}")
    try:
        if module_name == "webpage":
            text: str = module.extract(data, encoding)
        else:
            text = module.extract(data)
    except MemoryError:
        raise Unreadable("too large for the memory that is free; split it") from None
    except (ValueError, LookupError, ArithmeticError):
        raise damaged("it holds a value that its format does not allow") from None
    return text
