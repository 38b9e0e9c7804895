"""Text on its way in from files and out to terminals and models."""

from __future__ import annotations

import codecs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Literal

BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # ahead of UTF-16 LE, whose mark it begins with
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_UNSAFE = (
    *range(0x09),
    *range(0x0B, 0x20),
    *range(0x7F, 0xA0),
    *range(0x202A, 0x202F),  # These and the next reorder the text around them.
    *range(0x2066, 0x206A),
    *range(0xE0000, 0xE0080),  # Invisible to people, yet read by models.
)
_MADE_SAFE: dict[int, str | None] = {**dict.fromkeys(_UNSAFE), 0x2028: "\n", 0x2029: "\n"}
_NORMALIZED_AT_ONCE = 500
ANY = float("inf")


def wide_encoding(start: bytes) -> str | None:
    """The UTF-16 or UTF-32 codec of a JSON file that begins with `start`, if it is in one."""
    if start[:2] == b'{"':
        return None
    for mark, codec in BYTE_ORDER_MARKS:
        if start.startswith(mark):
            return codec
    zeros = tuple(byte == 0 for byte in start[:4])
    if zeros == (False, True) * 2:
        return "utf-16-le"
    return "utf-16-be" if zeros == (True, False) * 2 else None


def decode(data: bytes) -> str:
    """The text of a JSON file however an editor saved it; ValueError if that cannot be told."""
    try:
        text = data.decode(wide_encoding(data) or "utf-8")
    except UnicodeDecodeError:
        from dog_memory.core.encodings import detect

        text = data.decode(detect(data))
    return text.removeprefix("\ufeff")


def encode(text: str) -> bytes:
    """UTF-8, in which half a surrogate pair becomes the escape that JSON has for it."""
    return text.encode("utf-8", "backslashreplace")


def printable(text: str) -> str:
    """`text` without the characters that drive a terminal."""
    return text.translate(_MADE_SAFE)


def one_line(text: str) -> str:
    return " ".join(printable(" ".join(text.split())).split())


def normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """`unicodedata.normalize` in pieces, since it sorts a run of accents in quadratic time."""
    import unicodedata

    pieces, start = [], 0
    while len(text) - start > _NORMALIZED_AT_ONCE:
        limit = start + _NORMALIZED_AT_ONCE
        space = text.rfind(" ", start + 1, limit)
        end = limit if space < 0 else space
        pieces.append(unicodedata.normalize(form, text[start:end]))
        start = end
    return "".join(pieces) + unicodedata.normalize(form, text[start:])


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, cut at a word where one is near, ending in … if cut."""
    if len(text) <= limit:
        return text
    kept = text[: max(limit - 1, 0)]
    space = kept.rfind(" ", limit * 3 // 4)
    return (kept[:space] if space > 0 else kept).rstrip() + "…"


def fit(
    texts: Iterable[str],
    room: float = ANY,
    *,
    most: float = ANY,
    total: int = 0,
    more: str = "… and {:,} more",
    gap: int = 1,
) -> list[str]:
    """The first `texts` that fit in `room` characters, with `gap` after each; `most` at the most.

    Given their `total`, `more` counts those left out, and comes last within the same room.
    """
    kept: list[str] = []
    for text in texts:
        if len(kept) >= most or len(text) + gap > room:
            break
        kept.append(text)
        room -= len(text) + gap
    while kept and len(kept) < total and len(more.format(total - len(kept))) > room:
        room += len(kept.pop()) + gap
    return [*kept, more.format(total - len(kept))] if len(kept) < total else kept


def counted(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"
