"""The full-text index of one base: its files as the last scan saw them, and their sections."""

from __future__ import annotations

from dog_memory.core.files import Lock, locked
from dog_memory.core.paths import lock_path
from dog_memory.search.candidates import Selection
from dog_memory.search.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os

    from dog_memory.store.bases import Base

# A file's `stamp` says whether it must be read again; `problem` is why it gave no text.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (path PRIMARY KEY, stamp, hash, tokens, problem) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS sections (row INTEGER PRIMARY KEY, path, line, text);
CREATE INDEX IF NOT EXISTS by_path ON sections (path);
"""


class FullText:
    def __init__(self, base: Base, patience: float = 120.0) -> None:
        self.base = base
        self.index = Index(f"notes-{base.key}", _SCHEMA, patience)

    def lock(self) -> Lock:
        """Held for a whole scan. Take it before the lock on the summaries."""
        return locked(lock_path(self.base.path), self.index.patience)

    def is_built(self) -> bool:
        return bool(self.index.state().get("built"))

    def stamp(self, path: str) -> str | None:
        """None unless the last scan took the file."""
        sql = "SELECT stamp FROM files WHERE path = ? AND problem = ''"
        return next((stamp for (stamp,) in self.index.db.execute(sql, [path]).fetchall()), None)

    def sections_outside(self, paths: list[str]) -> Selection:
        among = f"SELECT row FROM sections WHERE path NOT IN ({','.join('?' * len(paths))})"
        return Selection(self.index, among, paths)

    def sections_at(self, rows: list[int]) -> dict[int, tuple[str, int, str]]:
        """The path, first line and text of each."""
        found = self.index.select("SELECT * FROM sections WHERE row IN ({})", rows)
        return {row: (path, line, text) for row, path, line, text in found}


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
