"""Drafts and plans: the JSON files in which text reaches dog without passing through a shell."""

from __future__ import annotations

import contextlib
import io
import os
import sys
import time
from collections.abc import Iterable, Iterator

from dog_memory.core import jsonl, paths
from dog_memory.core.errors import BusyError, DogError, explain
from dog_memory.core.files import overwrite, remove, write_atomically
from dog_memory.core.secrets import redact, redact_all
from dog_memory.core.text import decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_FILE_BYTES = 200 * 1000 * 1000
EXPIRY_DAYS = 14


def read(source: str) -> Any:
    """The JSON in the file `source`, or on stdin for "-". JSON Lines come back as a list."""
    return parse(read_text(source), source)


@contextlib.contextmanager
def using(source: str, *, keep: bool = False, text: str | None = None) -> Iterator[Any]:
    """Yield what `read` gives. Afterwards a file in the inbox is removed, unless `keep` is set.

    If the block fails, that file stays, redacted. Stdin is put there if a write failed.
    `text` is the file's content, if that was read before.
    """
    text = read_text(source) if text is None else text
    path, inbox = os.path.expanduser(source), paths.inbox_path()
    is_ours = source != "-" and paths.is_inside(path, inbox) and not os.path.islink(path)
    try:
        yield parse(text, source)
    except BaseException as error:
        cause = ""  # of a failed write
        if isinstance(error, (OSError, BusyError)) and not isinstance(error, BrokenPipeError):
            cause = explain(error)
        if source == "-" and cause:
            path, is_ours = paths.inbox_path(f"stdin-{int(time.time())}-{os.getpid()}.json"), True
        if is_ours:
            _keep_redacted(path, text)
        if cause and os.path.isfile(path):
            raise DogError(f"{cause} The input is kept in {paths.with_tilde(path)}.") from None
        raise
    if is_ours:
        with contextlib.suppress(OSError):
            if not keep:
                remove(path)
            prepare()


def waiting() -> list[str]:
    return [paths.inbox_path(name) for name in paths.names_in(paths.inbox_path())]


def prepare() -> None:
    """Make the inbox before the client's Write tool makes it public, and drop expired drafts."""
    paths.make_private_folder(paths.inbox_path())
    paths.keep_private(paths.dog_home(), paths.inbox_path())
    oldest = time.time() - EXPIRY_DAYS * 86400
    for path in waiting():
        with contextlib.suppress(OSError):
            if os.lstat(path).st_mtime < oldest:
                remove(path)


def read_text(source: str) -> str:
    data = io.BytesIO()
    try:
        path = sys.stdin.fileno() if source == "-" else os.path.expanduser(source)
        with open(path, "rb", closefd=source != "-") as file:
            size = os.fstat(file.fileno()).st_size
            while size <= MAX_FILE_BYTES and data.write(file.read(1 << 20)):
                size = data.tell()
        if size <= MAX_FILE_BYTES:
            return decode(data.getvalue())
        problem = f"{_name(source)} is over the limit of 200 MB. Split it into smaller files."
    except OSError as error:
        problem = f"Cannot read {source}: {error.strerror}. Write the JSON there first."
    except ValueError:
        problem = f"{_name(source)} is in an encoding that cannot be told. Save it as UTF-8."
    raise DogError(problem)


def parse(text: str, source: str) -> Any:
    if not text or text.isspace():
        raise DogError(f"{_name(source)} is empty. It should hold a JSON object.")
    try:
        return jsonl.loads(text)
    except ValueError as error:
        problem = str(error)
    if problem.startswith("Extra data"):
        lines = io.BytesIO(encode(text.replace("\r\n", "\n").replace("\r", "\n")))
        numbered = list(numbered_objects(lines))
        if not (broken := [number for number, value in numbered if value is None]):
            return [value for _, value in numbered]
        problem = f"line {broken[0]} is not a JSON object"
    raise DogError(f"{_name(source)} is not valid JSON ({problem}). Mend it and try again.")


def numbered_objects(lines: Iterable[bytes]) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Each record of JSON Lines with the number of its line; None for an unreadable one."""
    number = 1
    for raw, value in jsonl.records(lines):
        if not jsonl.is_blank(raw):
            yield number, value
        number += raw.count(b"\n")


def _name(source: str) -> str:
    return "The input" if source == "-" else source


def _keeps_secrets(draft: object) -> bool:
    return isinstance(draft, dict) and str(draft.get("keep_secrets")).lower() == "true"


def _keep_redacted(path: str, text: str) -> None:
    kinds: list[str] = []
    try:
        given = parse(text, path)
        drafts = given if isinstance(given, list) else [given]
        safe = [each if _keeps_secrets(each) else redact_all(each, kinds) for each in drafts]
        clean = jsonl.line_for(safe if drafts is given else safe[0])
    except DogError:
        # Escaped quotes and line ends would hide where a secret starts and stops.
        unescaped, kinds = redact(text.replace('\\"', "'").replace("\\n", " \\n "))
        clean = encode(unescaped.replace(" \\n ", "\\n"))
    try:
        if kinds or not os.path.exists(path):
            write_atomically(path, clean)
    except OSError:  # A full disk still lets the secret be written over.
        with contextlib.suppress(OSError):
            if len(clean) <= os.path.getsize(path):
                overwrite(path, clean)
    paths.keep_private(paths.dog_home(), paths.inbox_path(), path)
