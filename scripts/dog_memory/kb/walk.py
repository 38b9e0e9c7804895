"""Lists the files of a base that a scan takes, and says why it leaves the others."""

from __future__ import annotations

import os

from dog_memory.core.files import is_link
from dog_memory.core.paths import is_inside
from dog_memory.core.text import encode, printable
from dog_memory.formats.kinds import kind_of, why_unsupported
from dog_memory.kb.fulltext import stamp_of
from dog_memory.kb.pull import ignored_in, is_checkout
from dog_memory.store.bases import Base
from dog_memory.store.exclusions import Exclusions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class Listing:
    """Paths are relative to the base and spelled with slashes."""

    def __init__(self, base: Base, only: str | None = None) -> None:
        """With `only`, just the way to that one path is walked."""
        # For each file, a stamp that changes whenever its content may have.
        self.stamps: dict[str, str] = {}
        # Files and folders that the rules leave out, each with the reason.
        self.left_out: dict[str, str] = {}
        # Those that are wanted but out of reach, so that what was learned from them stands.
        self.unreachable: dict[str, str] = {}
        self.notes: list[str] = []
        self._base = base
        self._only = only
        self._exclusions = Exclusions(base.exclude)
        self._ignored: set[str] = set()
        folders = [""]
        while folders:
            folders += self._visit(folders.pop())

    def is_empty(self) -> bool:
        return not (self.stamps or self.left_out or self.unreachable)

    def _visit(self, prefix: str) -> list[str]:
        """Take in the folder whose paths start with `prefix`, and return the prefixes below it."""
        folder = self._base.file(prefix)
        try:
            with os.scandir(folder) as found:
                entries = list(found)
        except OSError as error:
            self.unreachable[prefix[:-1] or "."] = _cannot_open(error)
            return []
        if not prefix or any(entry.name == ".git" for entry in entries):
            self._ask_git(folder, prefix)
        below = []
        for entry in entries:
            path = prefix + entry.name
            if entry.name == ".git" or not (self._only is None or is_under(self._only, path)):
                continue
            try:
                if self._take(entry, path):
                    below.append(path + "/")
            except OSError as error:
                self.unreachable[path] = _cannot_open(error)
        return below

    def _take(self, entry: os.DirEntry[str], path: str) -> bool:
        """File the entry under its heading. True for a folder to walk."""
        name = entry.name
        is_folder = entry.is_dir(follow_symlinks=False) and not is_link(entry)
        reason = self._exclusions.of_entry(path, name, is_folder)
        if reason or path in self._ignored:
            self.left_out[path] = reason or "ignored by git"
        elif not name.isprintable() and _shown(name) != name:
            self.left_out[_shown(path)] = "its name is not plain UTF-8 text; rename it"
        elif is_folder:
            return True
        elif is_link(entry):
            self._take_link(entry.path, path)
        elif not entry.is_file():
            self.left_out[path] = "not a regular file"
        elif kind_of(name) == "unsupported":
            self.left_out[path] = why_unsupported(name)
        else:
            self.stamps[path] = stamp_of(entry.stat())
        return False

    def _take_link(self, link: str, path: str) -> None:
        """No link is followed: what lies inside the base is read once, under its real name."""
        if not os.path.exists(link):
            self.unreachable[path] = "a link that leads nowhere"
        elif is_inside(link, self._base.path):
            self.left_out[path] = "a link to another place in the base"
        else:
            self.left_out[path] = "a link out of the base; add its target as a base of its own"

    def _ask_git(self, folder: str, prefix: str) -> None:
        ignored = ignored_in(folder)
        if ignored is None and is_checkout(folder):
            self.notes.append(
                f"git cannot read the repository in {folder}, so what it ignores was not left out."
                " Run `git status` there to see why."
            )
        self._ignored.update(prefix + path for path in ignored or ())


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")


def with_folders(path: str) -> Iterator[str]:
    """`path`, then each folder above it."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def top_folder(path: str) -> str:
    """The folder at the top of the base that holds the file; "." if it lies in none."""
    return path.partition("/")[0] if "/" in path else "."


def size_in(stamp: str) -> int:
    return int(stamp.split()[0])


def modified_in(stamp: str) -> float:
    return int(stamp.split()[1]) / 1e9


def _shown(name: str) -> str:
    return encode(printable(name)).decode()


def _cannot_open(error: OSError) -> str:
    return f"cannot be opened ({error.strerror})"
