"""The places that hold entries: JSONL files, and the team's folder in the repository."""

from __future__ import annotations

import io
import os
import stat
import time

from dog_memory.core import jsonl
from dog_memory.core.paths import name_for, names_in
from dog_memory.store.entry import MAX_ENTRY_BYTES, is_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

# What a source is to the current project. The names appear as `source` in results.
PROJECT, GLOBAL, TEAM, KNOWLEDGE, OTHER = "project", "global", "team", "knowledge", "other"

_MAX_TEAM_FILE_BYTES = 4 * MAX_ENTRY_BYTES
_NOT_THE_TEAMS_TO_SET = ("id", "pinned", "scope", "replaces", "category", "base")


class Source:
    """A JSONL file of entries."""

    def __init__(self, path: str, kind: str, name: str = "") -> None:
        self.path = path
        self.kind = kind
        self.name = name or kind

    def signature(self) -> str:
        """Changes whenever the content may have; empty if there is nothing."""
        return _signature(self.path)

    def modified(self) -> float:
        return os.path.getmtime(self.path) if os.path.exists(self.path) else 0.0

    def open(self) -> BinaryIO:
        # A pipe or a device in the file's place would be read for ever.
        return jsonl.open_lines(self.path) if os.path.isfile(self.path) else io.BytesIO()


class TeamFolder(Source):
    """<repo>/.dog/learnings, read as if it were one JSONL file. Its files are untrusted input."""

    def __init__(self, root: str) -> None:
        super().__init__(os.path.join(root, ".dog", "learnings"), TEAM)

    def is_linked(self) -> bool:
        return os.path.islink(self.path) or os.path.islink(os.path.dirname(self.path))

    def file_of(self, entry_id: str) -> str:
        return os.path.join(self.path, f"{entry_id}.json")

    def ids(self) -> list[str]:
        names = [] if self.is_linked() else names_in(self.path)
        return [name[:-5] for name in names if name.endswith(".json") and is_id(name[:-5])]

    def signature(self) -> str:
        files = [f"{each} {_signature(self.file_of(each))}" for each in self.ids()]
        return name_for("\n".join(files)) if files else ""

    def open(self) -> BinaryIO:
        return io.BytesIO(b"".join(map(self.line_of, self.ids())))

    def line_of(self, entry_id: str) -> bytes:
        """The file as a line. One that cannot be read gives a line that cannot either."""
        path = self.file_of(entry_id)
        value = None
        try:
            status = os.lstat(path)
            if stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_TEAM_FILE_BYTES:
                with open(path, "rb") as handle:
                    value = jsonl.parse_object(handle.read())
        except OSError:
            pass
        if value is None:
            return f"unreadable {entry_id}\n".encode()
        kept = {
            key: value[key] for key in value if key.strip().lower() not in _NOT_THE_TEAMS_TO_SET
        }
        return jsonl.line_for({**kept, "id": entry_id})


def _signature(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ""
    # A file system that counts whole seconds could hide a second edit made just after this one.
    is_unsettled = status.st_mtime_ns % 10**9 == 0 and abs(time.time() - status.st_ctime) < 2
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" + (
        f" {time.time_ns()}" if is_unsettled else ""
    )
