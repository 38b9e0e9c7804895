"""The user's files as bytes on disk and as text, with nothing lost on the way back."""

from __future__ import annotations

import os
import stat
from dataclasses import dataclass

from dog_memory.core import encodings, files
from dog_memory.core.errors import DogError
from dog_memory.core.paths import claude_home, is_inside, make_private_folder, with_tilde
from dog_memory.edits.markdown import split_lines

MAX_FILE_BYTES = 2 * 1000 * 1000
_MARK = "\ufeff"


@dataclass(frozen=True)
class Edit:
    """One file's content before and after; None where it does not exist."""

    path: str  # with links resolved
    before: bytes | None
    after: bytes | None


class Document:
    """A file's text without its byte order mark, and the way to encode an edited version."""

    def __init__(self, data: bytes | None) -> None:
        self._data = data or b""
        self._is_codec_known = True
        try:
            self.codec = encodings.detect(self._data)
        except encodings.BinaryData:
            raise DogError("it holds binary data. Save it as plain text.") from None
        except encodings.UnknownEncoding as error:
            if b"\0" in self._data:
                raise DogError(f"{error}. Save it as UTF-8.") from None
            # Bytes that cannot be read are carried through, and ASCII is safe among them.
            self.codec = "utf-8"
            self._is_codec_known = isinstance(error, encodings.StrayBytes)
        text = self._data.decode(self.codec, "surrogateescape")
        self._mark = _MARK if text.startswith(_MARK) else ""
        self.text = text[len(self._mark) :]

    def encode(self, text: str) -> bytes:
        if self.codec.startswith("utf") and self._is_codec_known:
            return (self._mark + text).encode(self.codec, "surrogateescape")
        # Some legacy codecs have two codes for a character, so old lines keep their own bytes.
        known = dict(zip(split_lines(self.text), self._data.splitlines(keepends=True)))
        return b"".join(known.get(line) or self._encode_line(line) for line in split_lines(text))

    def _encode_line(self, line: str) -> bytes:
        if self._is_codec_known:
            try:
                return line.encode(self.codec)
            except UnicodeEncodeError as error:
                cause = f'its encoding, {self.codec}, has no "{line[error.start]}"'
        elif all(each.isascii() or each in self.text for each in set(line)):
            return line.encode(self.codec, "surrogateescape")
        else:
            cause = "its encoding cannot be told, so only ASCII can be added"
        raise DogError(f"{cause}. Reword the text, or save the file as UTF-8.")


def read(path: str) -> bytes | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise DogError(f"{with_tilde(path)} is not a regular file. Move it out of the way.")
    if status.st_size > MAX_FILE_BYTES:
        raise DogError(f"{with_tilde(path)} is over the limit of 2 MB. Split it.")
    with open(path, "rb") as handle:
        return handle.read()


def read_text(path: str) -> str:
    """For files that are only consulted: one that cannot be read has nothing to say."""
    try:
        return Document(read(path)).text
    except (DogError, OSError, ValueError):
        return ""


def write(path: str, data: bytes | None) -> None:
    """Give `path` this content, or remove it. Its mode, owner and other names stay."""
    if data is None:
        files.remove(path)
    elif not os.path.exists(path):
        is_private = is_inside(path, claude_home())
        if is_private:
            make_private_folder(os.path.dirname(path))
        os.makedirs(os.path.dirname(path), exist_ok=True)
        files.write_atomically(path, data, 0o600 if is_private else 0o666)
    elif files.can_be_replaced(path):
        files.write_atomically(path, data)
    else:
        files.overwrite(path, data)  # Only the journal makes this safe.


def is_torn(data: bytes, edit: Edit) -> bool:
    """Whether `data` is what an `overwrite` from one side of `edit` to the other left half done."""
    if edit.before is None or edit.after is None:
        return False
    shorter, longer = sorted((edit.before, edit.after), key=len)
    return len(shorter) <= len(data) <= len(longer) and all(
        byte in (longer[at], *shorter[at : at + 1]) for at, byte in enumerate(data)
    )


def missing_folders(path: str) -> list[str]:
    """The folders that creating `path` would make."""
    folder = os.path.dirname(path)
    return [] if os.path.lexists(folder) else [folder, *missing_folders(folder)]


def remove_empty_folders(folders: list[str]) -> None:
    for folder in sorted(folders, key=len, reverse=True):
        try:
            os.rmdir(folder)
        except OSError:
            continue  # Something else lives there.
