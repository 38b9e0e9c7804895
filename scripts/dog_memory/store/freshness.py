"""Whether the files that an entry cites are still as they were when it was saved."""

from __future__ import annotations

import os
import stat

from dog_memory.core import git
from dog_memory.core.paths import is_inside
from dog_memory.core.text import shorten
from dog_memory.store.entry import (
    CHANGED,
    KNOWLEDGE,
    MISSING,
    MOVED,
    PROJECT,
    TEAM,
    as_text,
    cited_files,
    fingerprints_of,
    is_pattern,
    is_rule,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from dog_memory.core.project import Project
    from dog_memory.store.entry import Entry, Found

    Change = tuple[str, str, str]  # flag, cited path, where it moved to

_MAX_FILES_CHECKED = 20
_MAX_BRANCH = 100


def check(project: Project, shown: Sequence[Found], thorough: bool) -> None:
    branch = project.branch()
    is_merged: dict[str, bool] = {}
    by_root: dict[str, list[Found]] = {}
    for found in shown:
        entry, is_about_here = found.entry, found.source in (PROJECT, TEAM)
        saved_on = as_text(entry.get("branch"))
        if is_about_here and project.is_git and saved_on not in ("", branch):
            if saved_on not in is_merged and (thorough or len(is_merged) < _COMMITS_IN_A_HURRY):
                is_merged[saved_on] = _is_merged(project, saved_on, entry["commit_sha"])
            found.other_branch = "" if is_merged.get(saved_on) else shorten(saved_on, _MAX_BRANCH)
        base = as_text(entry.get("base")) if found.source == KNOWLEDGE else ""
        if cited_files(entry) and (is_about_here or base):
            by_root.setdefault(base or project.root, []).append(found)
    for root, some in by_root.items():
        # A knowledge base that is not mounted says nothing about its notes.
        if os.path.isdir(root):
            folder = _Folder(root, [found.entry for found in some], thorough)
            for found in some:
                found.changes = folder.changes(found.entry)


def _is_merged(project: Project, branch: str, commit: str) -> bool:
    """Whether all that the branch changed is here too, by a merge, a rebase or a squash."""
    log = os.path.join(project.common_dir, "logs", "refs", "heads", branch)
    tip = commit if git.is_commit_id(commit) else ""  # A merged branch is often deleted.
    if is_inside(log, project.common_dir) and os.path.isfile(log):
        with open(log, "rb") as handle:
            if b"\tcommit" not in handle.read():
                return False  # Its work has not been committed yet.
        tip = f"refs/heads/{branch}"

    def differing(*revisions: str) -> set[str] | None:
        names = ("diff", "--name-only", "--no-renames", "-z", *revisions, "--")
        listed = git.git(project.root, *names, timeout=_SECONDS_IN_A_HURRY)
        return None if listed is None else set(listed.split("\0")) - {""}

    changed = differing(f"HEAD...{tip}") if tip else None
    if not changed:
        return changed is not None
    lacking = differing("HEAD", tip)
    return lacking is not None and lacking.isdisjoint(changed)


class _Folder:
    """A project or a knowledge base as it is now. Each file is read once."""

    def __init__(self, root: str, entries: list[Entry], thorough: bool) -> None:
        self._root = root
        self._thorough = thorough
        self._committed = _committed_fingerprints(root, entries)
        self._now: dict[str, str | None] = {}
        self._as_git_has_it: dict[tuple[str, str], bool] = {}
        self._search: _FileSearch | None = None

    def changes(self, entry: Entry) -> list[Change]:
        found = (self._change(*cited, entry["commit_sha"]) for cited in _cited(entry).items())
        # A rule holds whatever becomes of the text of the files that it is about.
        return [each for each in found if each and not (each[0] == CHANGED and is_rule(entry))]

    def _change(self, path: str, noted: str | None, commit: str) -> Change | None:
        saved = self._committed.get((commit, path)) if noted is None else noted
        if path not in self._now:
            self._now[path] = fingerprint(self._root, path)
        now = self._now[path]
        if now is None or saved in (now, ABSENT):
            return None
        if now == ABSENT:
            if is_pattern(path) and not saved:
                return None
            self._search = self._search or _FileSearch(self._root, self._thorough)
            spelled = _as_git_spells(self._root, path)
            if self._search.is_outside_sparse_checkout(spelled):
                return None
            target = self._search.target(spelled, saved, commit)
            return (MOVED, path, target) if target else (MISSING, path, "")
        if not saved or (noted is None and self._is_blob(path, saved)):
            return None
        return CHANGED, path, ""

    def _is_blob(self, path: str, saved: str) -> bool:
        if (path, saved) not in self._as_git_has_it:
            self._as_git_has_it[path, saved] = is_blob(self._root, path, saved)
        return self._as_git_has_it[path, saved]


def _cited(entry: Entry) -> dict[str, str | None]:
    """The files to check, each with its stored fingerprint if it has one."""
    prints = fingerprints_of(entry)
    return {
        path: as_text(prints[path]) if path in prints else None
        for path in entry["files"][:_MAX_FILES_CHECKED]
    }


def _committed_fingerprints(root: str, entries: list[Entry]) -> dict[tuple[str, str], str]:
    """What each file without a fingerprint was at its entry's commit, from one call to git."""
    unnoted = {
        (entry["commit_sha"], path)
        for entry in entries
        if git.is_commit_id(entry["commit_sha"])
        for path, noted in _cited(entry).items()
        if noted is None and path.isprintable()
    }
    spelled = {path: _as_git_spells(root, path) for path in {path for _, path in unnoted}}
    wanted = [(commit, path) for commit, path in unnoted if spelled[path]]
    if not wanted:
        return {}
    blobs = git.blobs(root, [f"{commit}:./{spelled[path]}" for commit, path in wanted])
    return {key: of_blob(*blob) for key, blob in zip(wanted, blobs) if blob}


def _as_git_spells(root: str, path: str) -> str:
    """From `root`, with links followed, as a fingerprint follows them. Empty if outside."""
    inside = os.path.join(os.path.realpath(root), "")
    real = os.path.realpath(os.path.join(root, path))
    is_fit = real.startswith(inside) and "\n" not in real
    return real[len(inside) :].replace(os.sep, "/") if is_fit else ""


# Reading more would slow a hook, so a larger file is compared by its size alone.
MAX_HASHED_BYTES = 8_000_000
ABSENT = ""
_HASH_LENGTH = 12
_FILTER_SECONDS = 0.3


def fingerprints(root: str, paths: list[str]) -> dict[str, str]:
    """For each path that is a file under `root`, or that does not exist there."""
    found = {path: fingerprint(root, path) for path in paths}
    return {path: each for path, each in found.items() if each is not None}


def fingerprint(root: str, path: str) -> str | None:
    """ABSENT if nothing is there; None for what is no readable file under `root`."""
    full = os.path.join(root, path)
    if not is_inside(full, root):
        return None
    try:
        status = os.stat(full)
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size > MAX_HASHED_BYTES:
            return f"{status.st_size}-"
        with open(full, "rb") as handle:
            return _of_content(handle.read().replace(b"\r\n", b"\n"))
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT
    except (OSError, ValueError):  # The second is for a name that no file can have.
        return None


def of_blob(blob_id: str, size: int) -> str:
    return f"{size}-{blob_id[:_HASH_LENGTH] if size <= MAX_HASHED_BYTES else ''}"


def is_blob(root: str, path: str, expected: str) -> bool:
    """Whether git keeps the file as `expected`: with CRLF, under SHA-256, or through a filter."""
    return _has_exact_bytes(os.path.join(root, path), expected) or _filters_to(root, path, expected)


def _filters_to(root: str, path: str, expected: str) -> bool:
    """A filter such as Git LFS makes a blob that is not the file's content."""
    attributes = os.path.join(root, ".gitattributes")
    try:
        if not stat.S_ISREG(os.lstat(attributes).st_mode):
            return False
        with open(attributes, "rb") as handle:
            has_filters = b"filter=" in handle.read(MAX_HASHED_BYTES)
    except OSError:
        return False
    blob_id = has_filters and git.git(root, "hash-object", "--", path, timeout=_FILTER_SECONDS)
    return bool(blob_id and blob_id[:_HASH_LENGTH] == expected.partition("-")[2])


def _has_exact_bytes(full: str, expected: str) -> bool:
    try:
        if str(os.path.getsize(full)) != expected.partition("-")[0] or expected.endswith("-"):
            return False
        with open(full, "rb") as handle:
            content = handle.read()
    except OSError:
        return False
    return any(_of_content(content, name) == expected for name in ("sha1", "sha256"))


def _of_content(content: bytes, algorithm: str = "sha1") -> str:
    import hashlib

    digest = hashlib.new(algorithm, b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return of_blob(digest.hexdigest(), len(content))


_COMMITS_IN_A_HURRY = 3
_SECONDS_IN_A_HURRY = 0.3
_MAX_UNTRACKED = 2000
_NOT_THE_PROJECTS_OWN = ("node_modules", "__pycache__", "venv", "target", "dist", "build")
_RENAMES = ("diff-index", "--cached", "--relative", "-M", "--diff-filter=R", "--name-status", "-z")


class _FileSearch:
    """Finds where a cited file went."""

    def __init__(self, root: str, thorough: bool) -> None:
        self._root = root
        self._thorough = thorough
        self._tracked: str | None = None
        self._untracked_by_size: dict[str, list[str]] | None = None
        self._renames: dict[str, dict[str, str]] = {}

    def target(self, path: str, saved: str | None, commit: str) -> str | None:
        """The file that has the content `saved`, or that git takes for the same one edited."""
        size, _, content = (saved or "").partition("-")
        is_distinctive = bool(content) and size != "0"
        same = self._with_content(f"{size}-{content}") if is_distinctive else None
        return same or self._renames_since(commit).get(path)

    def is_outside_sparse_checkout(self, path: str) -> bool:
        before, found, _ = self._staged().partition(f"\t{path}\0")
        return bool(found) and before.rpartition("\0")[2].startswith("S ")

    def _staged(self) -> str:
        if self._tracked is None:
            self._tracked = self._git("ls-files", "--stage", "-t", "-z") or ""
        return self._tracked

    def _with_content(self, saved: str) -> str | None:
        size, _, content = saved.partition("-")
        listed = self._staged().partition(f" {content}")[2].partition("\0")[0].partition("\t")[2]
        if listed and fingerprint(self._root, listed) == saved:
            return listed
        alike = self._untracked().get(size, [])
        return next((each for each in alike if fingerprint(self._root, each) == saved), None)

    def _untracked(self) -> dict[str, list[str]]:
        if self._untracked_by_size is None:
            root = self._root
            listed = self._git("ls-files", "--others", "--exclude-standard", "-z")
            self._untracked_by_size = {}
            for path in (
                nearby_files(root) if listed is None else listed.split("\0")[:_MAX_UNTRACKED]
            ):
                if os.path.isfile(os.path.join(root, path)):
                    size = str(os.path.getsize(os.path.join(root, path)))
                    self._untracked_by_size.setdefault(size, []).append(path)
        return self._untracked_by_size

    def _renames_since(self, commit: str) -> dict[str, str]:
        has_time = self._thorough or len(self._renames) < _COMMITS_IN_A_HURRY
        if commit not in self._renames and has_time and git.is_commit_id(commit):
            fields = (self._git(*_RENAMES, commit, "--") or "").split("\0")
            self._renames[commit] = dict(zip(fields[1::3], fields[2::3]))
        return self._renames.get(commit, {})

    def _git(self, *arguments: str) -> str | None:
        timeout = 30 if self._thorough else _SECONDS_IN_A_HURRY
        return git.git(self._root, *arguments, timeout=timeout)


def nearby_files(root: str) -> list[str]:
    """Files under a folder that git does not know, as many as can be listed quickly."""
    found: list[str] = []
    for visited, (folder, subfolders, names) in enumerate(os.walk(root)):
        subfolders[:] = [s for s in subfolders if s[0] != "." and s not in _NOT_THE_PROJECTS_OWN]
        prefix = os.path.join(folder, "")[len(os.path.join(root, "")) :].replace(os.sep, "/")
        found += [prefix + name for name in names if name[0] != "."]
        if len(found) + 10 * visited > _MAX_UNTRACKED:
            break
    return found[:_MAX_UNTRACKED]
