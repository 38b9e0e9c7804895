"""Lists the files of a base that a scan takes, and says why it leaves the others."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Container

from dog_memory.core.errors import DogError
from dog_memory.core.files import is_link, signature
from dog_memory.core.git import git
from dog_memory.core.paths import is_inside
from dog_memory.core.text import encode, normalized, printable
from dog_memory.formats.reader import kind_of, why_unsupported
from dog_memory.store.bases import (
    BY_GIT,
    BY_PATTERN,
    Base,
    GitIgnore,
    deciding_pattern,
    fixed_reason,
    is_checkout,
)

# A name that was once decoded wrongly holds these, and can be opened all the same.
_GARBLED = dict.fromkeys(range(0x80, 0xA0))


class Listing:
    """Empty until it is walked. Paths are relative to the base and spelled with slashes."""

    def __init__(self, base: Base) -> None:
        # For each file, a stamp that changes whenever its content may have.
        self.stamps: dict[str, str] = {}
        # Files and folders that the rules leave out, each with the reason.
        self.left_out: dict[str, str] = {}
        # Those that are wanted but out of reach, so that what was learned from them stands.
        self.unreachable: dict[str, str] = {}
        self.notes: list[str] = []
        self._base = base
        self._gitignore = GitIgnore(base.path)
        self._unmatched = dict.fromkeys(base.exclude)

    def walk(self) -> Listing:
        folders = [("", None if self._gitignore.stands_alone else self._ask_git(""))]
        while folders:
            folders += self._visit(*folders.pop())
        self.notes += [
            f'The pattern "{pattern}" matches nothing that would be read. Check its spelling:'
            " it is a name, or a path from the top of the base. `--include` takes it back."
            for pattern in self._unmatched
        ]
        return self

    def _visit(self, prefix: str, ignored: set[str] | None) -> list[tuple[str, set[str] | None]]:
        """Take in the folder whose paths start with `prefix`, and return the prefixes below it."""
        folder = os.path.normpath(self._base.file(prefix))
        try:
            with os.scandir(folder) as found:
                entries = list(found)
        except OSError as error:
            self.unreachable[prefix[:-1] or "."] = _cannot_open(error)
            return []
        if prefix and is_checkout(folder):
            ignored = self._ask_git(prefix)
        below, ignored_here = [], ignored or set()
        if ignored is None and self._gitignore.rules_in(folder):
            named = (e for e in entries if self._gitignore.matches(e.path, os.path.isdir(e)))
            ignored_here = {normalized("NFC", prefix + each.name) for each in named}
        for entry in entries:
            path = prefix + entry.name
            try:
                if entry.name != ".git" and self._take(entry, path, ignored_here):
                    below.append((path + "/", ignored))
            except OSError as error:
                self.unreachable[path] = _cannot_open(error)
        return below

    def _take(self, entry: os.DirEntry[str], path: str, ignored: set[str]) -> bool:
        """File the entry under its heading. True for a folder to walk."""
        name = entry.name
        is_folder = entry.is_dir(follow_symlinks=False) and not is_link(entry)
        reason = self._by_pattern(path, is_folder) if self._base.exclude else ""
        if reason := reason or fixed_reason(path, name, is_folder):
            self.left_out[path] = reason
        elif ignored and normalized("NFC", path) in ignored:
            self.left_out[path] = BY_GIT
        elif not name.isprintable() and _shown(name) != name.translate(_GARBLED):
            self.left_out[_shown(path)] = "its name is not plain UTF-8 text; rename it"
        elif is_folder:
            return True
        elif entry.is_file(follow_symlinks=False):
            if name.endswith(".md") or kind_of(name) != "unsupported":  # The first is quicker.
                self.stamps[path] = signature(entry.path)
            else:
                self.left_out[path] = why_unsupported(name)
        elif is_link(entry):
            self._take_link(entry.path, path)
        else:
            self.left_out[path] = "not a regular file"
        return False

    def _by_pattern(self, path: str, is_folder: bool) -> str:
        pattern, is_excluded = deciding_pattern(self._base.exclude, path, is_folder)
        for each in list(self._unmatched) if pattern else ():
            if deciding_pattern([each], path, is_folder)[0]:
                del self._unmatched[each]
        return BY_PATTERN.format(pattern) if is_excluded else ""

    def _take_link(self, link: str, path: str) -> None:
        """No link is followed: what lies inside the base is read once, under its real name."""
        if not os.path.exists(link):
            self.unreachable[path] = "a link that leads nowhere"
        elif is_inside(link, self._base.path):
            self.left_out[path] = "a link to another place in the base"
        else:
            self.left_out[path] = "a link out of the base; add its target as a base of its own"

    def _ask_git(self, prefix: str) -> set[str] | None:
        """What git ignores in that folder; None if it cannot say."""
        folder = self._base.file(prefix)
        options = ("--others", "--ignored", "--exclude-standard", "--directory", "-z")
        listed = git(folder, "ls-files", *options)
        if listed is not None:
            paths = filter(None, listed.split("\0"))
            return {normalized("NFC", prefix + path.rstrip("/")) for path in paths}
        if is_checkout(folder):
            self.notes.append(
                f"git cannot read the repository in {folder}, so dog read its .gitignore files"
                " itself. Run `git status` there to see why."
            )
        return None


def path_in(base: Base, spelled: str) -> str | None:
    """`spelled`, absolute or from the top of the base, as records spell it; None if outside."""
    try:
        file = os.path.normpath(os.path.join(base.path, spelled))
        if spelled.startswith("~/") and not os.path.lexists(file):
            file = os.path.expanduser(spelled)
        # An accent can be typed in two ways, and most file systems tell them apart.
        forms = (file, unicodedata.normalize("NFC", file), unicodedata.normalize("NFD", file))
        file = next(filter(os.path.lexists, forms), file)
        path = os.path.relpath(os.path.realpath(file), base.path).replace(os.sep, "/")
        path.encode()
    except ValueError:
        return None
    return None if is_among(path, [".."]) else path


def locate(bases: list[Base], spelled: str) -> tuple[Base, str]:
    """A file that is named from the top of a base or the working directory."""
    for attempt in (spelled, os.path.join(os.getcwd(), spelled)):
        places = ((base, path_in(base, attempt)) for base in sorted(bases, key=lambda b: b.path))
        found = {b.file(p): (b, p) for b, p in places if p and os.path.lexists(b.file(p))}
        if len(found) > 1:
            raise DogError(f"Several bases have {spelled}. Give --base, or the full path.")
        if found:
            return found.popitem()[1]
    names = ", ".join(base.name for base in bases)
    raise DogError(f"{spelled} is not a file in {names}. Give a path that `kb search` gives.")


def is_among(path: str, places: Container[str]) -> bool:
    """Whether `places` has the path, or a folder above it."""
    while path and path not in places:
        path = path.rpartition("/")[0]
    return bool(path)


def top_folder(path: str) -> str:
    """The folder at the top of the base that holds the file; "." if it lies in none."""
    return path.partition("/")[0] if "/" in path else "."


def _shown(name: str) -> str:
    return encode(printable(name)).decode()


def _cannot_open(error: OSError) -> str:
    return f"cannot be opened ({error.strerror})"
