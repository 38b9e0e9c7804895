"""Text files, in whatever encoding they were saved."""

from __future__ import annotations

from dog_memory.core.encodings import BinaryData, StrayBytes, UnknownEncoding, detect
from dog_memory.formats.errors import Unreadable


def decode_text(data: bytes, encoding: str | None) -> str:
    """The text without its byte order mark, and with the same lines, each ending in \\n."""
    try:
        text = data.decode(detect(data, encoding))
    except StrayBytes:
        text = data.decode("utf-8", "replace")
    except BinaryData as error:
        raise Unreadable(str(error)) from None
    except UnknownEncoding as error:
        tried = f", and it is not {encoding}" if encoding else ""
        raise Unreadable(
            f"{error}{tried}; save it as UTF-8, or name it with `kb add PATH --encoding NAME`"
        ) from None
    return with_plain_newlines(text.removeprefix("\ufeff").replace("\0", ""))


def with_plain_newlines(text: str) -> str:
    if "\r" not in text:
        return text
    if "\n" not in text:
        return text.replace("\r", "\n")
    # Among \n lines, grep and the Read tool do not count a lone \r as a line end.
    return text.replace("\r\n", "\n").replace("\r", " ")
