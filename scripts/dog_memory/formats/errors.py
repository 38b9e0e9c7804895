"""Why a file gives no text. Each message reads well after the file's name and a colon."""

from __future__ import annotations

from dog_memory.core.errors import DogError

MEGABYTE = 1024 * 1024
MAX_TEXT = 20 * MEGABYTE
MAX_UNPACKED = 100 * MEGABYTE


class Unreadable(DogError):  # noqa: N818
    """The file is to be skipped; the message is the reason."""


class NeedsPdfReader(Unreadable):
    """A PDF whose text cannot be extracted here, but which the model's Read tool can open."""


def damaged(detail: str) -> Unreadable:
    return Unreadable(f"damaged ({detail}); open it and save it again")


def encrypted() -> Unreadable:
    return Unreadable("encrypted; save a copy without the password or DRM")


def too_much_text() -> Unreadable:
    return Unreadable(f"over the limit of {MAX_TEXT // MEGABYTE} MB of text; split it")


def too_large_unpacked() -> Unreadable:
    return Unreadable(f"over the limit of {MAX_UNPACKED // MEGABYTE} MB unpacked; split it")
