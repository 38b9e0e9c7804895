"""Whether an entry still holds here: its files are as they were, and its branch is merged."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Sequence
from functools import cached_property

from dog_memory.core import git, jsonl
from dog_memory.core.paths import cache_path, is_inside, name_for, read_start
from dog_memory.core.project import Project
from dog_memory.core.text import shorten
from dog_memory.store import entry as entries
from dog_memory.store.entry import (
    CHANGED,
    KNOWLEDGE,
    MISSING,
    MOVED,
    PROJECT,
    TEAM,
    Entry,
    Found,
    as_text,
)

Staleness = tuple[str, str, str]  # flag, cited path, where it moved to

# Reading more would slow a hook, so a larger file is compared by its size alone.
MAX_HASHED_BYTES = 8_000_000
ABSENT = ""
_HASH_LENGTH = 12
_SMALL_BYTES = 500_000
_MAX_FILES_CHECKED = 20
_MAX_BRANCH = 100
_COMMITS_IN_A_HURRY = 3
_SECONDS_IN_A_HURRY = 0.3
_MAX_UNTRACKED = 2000
_NOT_THE_PROJECTS_OWN = ("node_modules", "__pycache__", "venv", "target", "dist", "build")
_RENAMES = ("diff-index", "--cached", "--relative", "-M", "--diff-filter=R", "--name-status", "-z")


def check(project: Project, shown: Sequence[Found], thorough: bool) -> None:
    about_here = [found for found in shown if found.source in (PROJECT, TEAM)]
    if project.is_git:
        _mark_other_branches(project, about_here, thorough)
    by_root = {project.root: about_here}
    for found in shown:
        if found.source == KNOWLEDGE and (base := as_text(found.entry.get("base"))):
            by_root.setdefault(base, []).append(found)
    for root, some in by_root.items():
        citing = [found for found in some if entries.cited_files(found.entry)]
        # A knowledge base that is not mounted says nothing about its notes.
        if citing and os.path.isdir(root):
            folder = _Folder(root, [found.entry for found in citing], thorough)
            for found in citing:
                found.changes = folder.changes(found.entry)


def _mark_other_branches(project: Project, shown: list[Found], thorough: bool) -> None:
    """What git has answered is cached until HEAD moves."""
    own = ("", project.branch())
    others = [found for found in shown if as_text(found.entry.get("branch")) not in own]
    if not others:
        return
    cache, head = cache_path("merged", name_for(project.root)), git.head(project.root)
    known = jsonl.read_json_if_sound(cache)
    merged: Entry = dict(known) if known.get("head") == head else {"head": head}
    deadline = time.monotonic() + _seconds(thorough)
    for found in others:
        branch, commit = as_text(found.entry["branch"]), found.entry["commit_sha"]
        key = name_for(f"{branch} {commit}")
        if key not in merged and time.monotonic() < deadline:
            merged[key] = _is_merged(project, branch, commit, _seconds(thorough))
        found.other_branch = "" if merged.get(key) else shorten(branch, _MAX_BRANCH)
    if merged != known:
        jsonl.write_cache(cache, merged)


def _is_merged(project: Project, branch: str, commit: str, seconds: float) -> bool:
    """Whether the work that was saved at `commit` is here too, by a merge, a rebase or a squash."""

    def blobs(*command: str) -> set[tuple[str, str]] | None:
        """The files that a diff changes, each with its new content."""
        options = ("--raw", "--format=", "--no-abbrev", "--no-renames", "-z")
        listed = git.git(project.root, command[0], *options, *command[1:], timeout=seconds)
        fields = (listed or "").split("\0")
        pairs = {(path, about.split()[-2]) for about, path in zip(fields[::2], fields[1::2])}
        return None if listed is None else pairs

    def has_arrived(tip: str) -> bool:
        changed = blobs("diff", f"HEAD...{tip}", "--")
        if not changed:
            return changed is not None
        # Most, since a file that both sides changed never has the branch's very content here.
        landed = blobs("log", "--no-show-signature", f"{tip}..HEAD", "--", *dict(changed)) or set()
        return 2 * len(changed & landed) > len(changed)

    tips = [commit] if git.is_commit_id(commit) else []
    log = os.path.join(project.common_dir, "logs", "refs", "heads", branch)
    moves = read_start(log).splitlines() if is_inside(log, project.common_dir) else []
    # Where a new branch started, its own work was still to come. A merged one is often deleted.
    if moves and "\tbranch: " in moves[0] and not moves[0].endswith(f"/{branch}"):
        if len(moves) == 1:
            return False
        tips = [tip for tip in tips if f" {tip}" not in moves[0]]
    return any(map(has_arrived, tips + ([f"refs/heads/{branch}"] if moves else [])))


def _seconds(thorough: bool) -> float:
    return 30 if thorough else _SECONDS_IN_A_HURRY


class _Folder:
    """A project or a knowledge base as it is now. Each file is read once."""

    def __init__(self, root: str, citing: list[Entry], thorough: bool) -> None:
        self._root = root
        self._thorough = thorough
        paths = {path for entry in citing for path in _cited(entry)}
        self._now = {path: fingerprint(root, path) for path in paths}
        self._committed = self._committed_fingerprints(citing)
        self._renames: dict[str, dict[str, str]] = {}

    def changes(self, entry: Entry) -> list[Staleness]:
        found = (self._change(*cited, entry["commit_sha"]) for cited in _cited(entry).items())
        # A rule holds whatever becomes of the text of the files that it is about.
        ignored = CHANGED if entries.is_rule(entry) else ""
        return [each for each in found if each and each[0] != ignored]

    def _change(self, path: str, noted: str | None, commit: str) -> Staleness | None:
        saved = self._committed.get((commit, path)) if noted is None else noted
        now = self._now[path]
        if now is None or saved in (now, ABSENT):
            return None
        if now != ABSENT:
            return (CHANGED, path, "") if saved else None
        if entries.is_pattern(path) and not saved:
            return None
        spelled = self._as_git_spells(path)
        if self._is_outside_sparse_checkout(spelled):
            return None
        target = self._with_content(saved or "") or self._renames_since(commit).get(spelled)
        return (MOVED, path, target) if target else (MISSING, path, "")

    def _committed_fingerprints(self, citing: list[Entry]) -> dict[tuple[str, str], str | None]:
        """What each file without a fingerprint was at its entry's commit."""
        wanted = {
            (entry["commit_sha"], path): f"{entry['commit_sha']}:./{spelled}"
            for entry in citing
            if git.is_commit_id(entry["commit_sha"])
            for path, noted in _cited(entry).items()
            if noted is None and path.isprintable() and (spelled := self._as_git_spells(path))
        }
        blobs = git.blobs(self._root, [*wanted.values()]) if wanted else []
        found = {key: blob for key, blob in zip(wanted, blobs) if blob}
        # git may keep a file in another form: with CRLF, under SHA-256, or through a filter.
        odd = [p for (_, p), blob in found.items() if self._now[p] not in ("", None, _of(*blob))]
        kept_as = dict(zip(odd, self._git("hash-object", "--", *odd).split() if odd else ()))
        return {
            (commit, path): self._now[path] if kept_as.get(path) == blob[0] else _of(*blob)
            for (commit, path), blob in found.items()
        }

    def _as_git_spells(self, path: str) -> str:
        """With links followed, as a fingerprint follows them. Empty if it lies outside."""
        inside = os.path.join(os.path.realpath(self._root), "")
        real = os.path.realpath(os.path.join(self._root, path))
        is_fit = real.startswith(inside) and "\n" not in real
        return real[len(inside) :].replace(os.sep, "/") if is_fit else ""

    def _is_outside_sparse_checkout(self, path: str) -> bool:
        splits = (self._staged.partition(f"\t{path}{end}") for end in "\0/")
        return any(found and before.rpartition("\0")[2][:2] == "S " for before, found, _ in splits)

    def _with_content(self, saved: str) -> str | None:
        size, _, content = saved.partition("-")
        if not content or size == "0":
            return None
        listed = self._staged.partition(f" {content}")[2].partition("\0")[0].partition("\t")[2]
        if listed and fingerprint(self._root, listed) == saved:
            return listed
        alike = self._untracked_by_size.get(size, [])
        return next((each for each in alike if fingerprint(self._root, each) == saved), None)

    @cached_property
    def _staged(self) -> str:
        return self._git("ls-files", "--stage", "-t", "-z")

    @cached_property
    def _untracked_by_size(self) -> dict[str, list[str]]:
        listed = self._staged and self._git("ls-files", "--others", "--exclude-standard", "-z")
        by_size: dict[str, list[str]] = {}
        for path in (
            listed.split("\0")[:_MAX_UNTRACKED] if self._staged else nearby_files(self._root)
        ):
            if os.path.isfile(full := os.path.join(self._root, path)):
                by_size.setdefault(str(os.path.getsize(full)), []).append(path)
        return by_size

    def _renames_since(self, commit: str) -> dict[str, str]:
        has_time = self._thorough or len(self._renames) < _COMMITS_IN_A_HURRY
        if commit not in self._renames and has_time and git.is_commit_id(commit):
            fields = self._git(*_RENAMES, commit, "--").split("\0")
            self._renames[commit] = dict(zip(fields[1::3], fields[2::3]))
        return self._renames.get(commit, {})

    def _git(self, *arguments: str) -> str:
        return git.git(self._root, *arguments, timeout=_seconds(self._thorough)) or ""


def _cited(entry: Entry) -> dict[str, str | None]:
    """The files to check, each with its stored fingerprint if it has one."""
    prints, paths = entries.fingerprints_of(entry), entry["files"][:_MAX_FILES_CHECKED]
    return {path: as_text(prints[path]) if path in prints else None for path in paths}


def fingerprints(root: str, paths: list[str]) -> dict[str, str]:
    """For each path that is a file under `root`, or that does not exist there."""
    return {path: each for path in paths if (each := fingerprint(root, path)) is not None}


def fingerprint(root: str, path: str) -> str | None:
    """Its size and its id in git. ABSENT if nothing is there; None if it is no readable file."""
    full = os.path.join(root, path)
    try:
        if not is_inside(full, root) or not stat.S_ISREG((status := os.stat(full)).st_mode):
            return None
        if status.st_size > MAX_HASHED_BYTES:
            return _of("", status.st_size)
        with open(full, "rb") as handle:
            content = handle.read().replace(b"\r\n", b"\n")
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT
    except OSError:
        return None
    return _of(_sha1(b"blob %d\0%s" % (len(content), content)), len(content))


def _sha1(data: bytes) -> str:
    """hashlib loads OpenSSL, which takes longer than Python's own SHA-1 does on a small file."""
    try:
        module = __import__("_sha1" if len(data) < _SMALL_BYTES else "hashlib")
    except ImportError:
        module = __import__("hashlib")
    return str(module.sha1(data, usedforsecurity=False).hexdigest())


def _of(blob_id: str, size: int) -> str:
    return f"{size}-{blob_id[:_HASH_LENGTH] if size <= MAX_HASHED_BYTES else ''}"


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
