"""Text on its way in from files and out to terminals and models."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Literal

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


def unicode_codec(data: bytes) -> str:
    """The codec of `data` if it is Unicode: one that reads a byte order mark as U+FEFF."""
    if data[:2] == b'{"':  # each line of a store or a transcript, where the call is half the cost
        return "utf-8"
    codec = json.detect_encoding(data)
    if codec in ("utf-16", "utf-32"):
        return codec + ("-le" if data[0] == 0xFF else "-be")
    # A crash can leave zeros at the start of a UTF-8 file.
    is_wide = codec.endswith("e") and any(data[:4]) and (len(data) <= 4 or 0 in data[4:100])
    return codec if is_wide else "utf-8"


def decode(
    data: bytes, preferred: str | None = None, *, prose: bool = False, lossy: bool = False
) -> str:
    """The text of `data` however it was saved, without its mark; ValueError if that is unclear.

    `preferred` is the codec to try first if it is not Unicode. In `prose` a few stray bytes become
    U+FFFD, and binary data is refused. A `lossy` reading gives what can be read, and never fails.
    """
    try:
        if not prose:
            return data.decode(unicode_codec(data)).removeprefix("\ufeff")
    except UnicodeDecodeError:
        pass
    from dog_memory.core.encodings import StrayBytes, detect

    try:
        text = data.decode(detect(data, preferred))
    except ValueError as error:
        if not (lossy or (prose and isinstance(error, StrayBytes))):
            raise
        text = data.decode(unicode_codec(data), "replace")
    return text.removeprefix("\ufeff")


def decode_for_editing(data: bytes) -> tuple[str, str, bool]:
    """The text with its mark, the codec that gives every byte back, and whether that is certain.

    What cannot be read is carried as by "surrogateescape". ValueError if even ASCII is unsafe.
    """
    from dog_memory.core.encodings import StrayBytes, UnknownEncoding, detect

    try:
        codec, is_certain = detect(data), True
    except UnknownEncoding as error:
        if 0 in data:
            raise
        codec, is_certain = "utf-8", isinstance(error, StrayBytes)
    return data.decode(codec, "surrogateescape"), codec, is_certain


def encode(text: str) -> bytes:
    """UTF-8, in which half a surrogate pair becomes the escape that JSON has for it."""
    return text.encode("utf-8", "backslashreplace")


def printable(text: str) -> str:
    """`text` without the characters that drive a terminal."""
    is_safe = text.replace("\n", "").replace("\t", "").isprintable()  # This is far quicker.
    return text if is_safe else text.translate(_MADE_SAFE)


def one_line(text: str) -> str:
    return " ".join(printable(" ".join(text.split())).split())


def normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """`unicodedata.normalize` in pieces, since it sorts a run of accents in quadratic time."""
    if text.isascii():
        return text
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


def excerpt(text: str, limit: int) -> str:
    return shorten(one_line(text), limit)


def both_ends(text: str, limit: int) -> str:
    """Like `shorten`, but cuts out the middle: a request or a cause often stands at the end."""
    half = (limit - len(" […] ")) // 2
    return text if len(text) <= limit else f"{text[:half]} […] {text[-half:]}"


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
