"""What git can say about a base, and the pull that brings it up to date."""

from __future__ import annotations

import contextlib
import os

from dog_memory.core import git
from dog_memory.core.errors import DogError
from dog_memory.core.text import counted
from dog_memory.store.bases import Base

PULL_SECONDS = 30.0
_MOST_COMMITS_DATED = 20_000


class Repository:
    """The repository around a base. Paths are relative to the base."""

    def __init__(self, base: Base) -> None:
        self._base = base
        prefix = git.git(base.path, "rev-parse", "--show-prefix")
        self.exists = prefix is not None
        self.is_larger = bool(prefix)
        self._prefix = prefix or ""

    def head(self) -> str:
        return git.head(self._base.path, short=False) if self.exists else ""

    def pull(self) -> str:
        """Fast-forward if the settings allow it. Returns a note, or nothing if there is no news."""
        if not self.exists or self._base.pull is False or not self._ask("remote"):
            return ""
        if self.is_larger and self._base.pull is None:
            return (
                f"Not pulled: the base is a part of the repository {self.root()}. Ask the user,"
                " then run `kb add PATH --pull` or `kb add PATH --no-pull`."
            )
        if not self._ask("rev-parse", "--symbolic-full-name", "@{upstream}"):
            return "Not pulled: the branch has no upstream. Set one with `git push -u`."
        before = self.head()
        try:
            git.require(self._base.path, "fetch", "--quiet", timeout=PULL_SECONDS)
            commits = int(self._ask("rev-list", "--count", "HEAD..@{upstream}") or 0)
            if commits or not before:
                self._fast_forward()
        except DogError as error:
            return f"Not pulled, so the files are learned as they are: {error}"
        if self.head() == before:
            return ""
        return f"Pulled {counted(commits, 'commit')}." if before else "Pulled the first commits."

    def root(self) -> str:
        return self._ask("rev-parse", "--show-toplevel")

    def touched_since(self, commit: str) -> set[str]:
        """What differs from `commit`, committed or not. Nothing if git does not know it."""
        if not self.exists or not git.has_commit(self._base.path, commit):
            return set()
        return self._differences("diff-tree", "-r", commit, "HEAD") | self._dirty()

    def deleted_since(self, commit: str) -> set[str]:
        """What was deleted through git, and so on purpose."""
        since = commit if self.exists and git.has_commit(self._base.path, commit) else self.head()
        return self._differences("diff-index", "--cached", "--diff-filter=D", since or "HEAD")

    def newest_first(self, paths: list[str]) -> list[str]:
        """A clean file goes by its last commit, since a clone gives all one modified time."""
        layout = ("--format=/%ct", f"--max-count={_MOST_COMMITS_DATED}", "--no-show-signature")
        log = self._ask(
            "log", *layout, "--name-only", "--no-renames", "--relative", "-z", "--", "."
        )
        times: dict[str, int] = {}
        seconds = 0
        for field in log.split("\0"):
            if field.startswith("/"):
                seconds = int(field[1:])
            else:
                times.setdefault(field.removeprefix("\n"), seconds)
        dirty = self._dirty() if times else set()

        def age(path: str) -> tuple[float, float]:
            file = self._base.file(path)
            modified = os.path.getmtime(file) if os.path.exists(file) else 0
            return modified if path in dirty else times.get(path, modified), modified

        return sorted(paths, key=age, reverse=True)

    def _dirty(self) -> set[str]:
        paths = git.dirty_files(self._base.path)
        return {path[len(self._prefix) :] for path in paths if path.startswith(self._prefix)}

    def _differences(self, command: str, *arguments: str) -> set[str]:
        listed = self._ask(command, "--name-only", "--relative", "-z", *arguments, "--")
        return set(filter(None, listed.split("\0")))

    def _ask(self, *arguments: str) -> str:
        return (git.git(self._base.path, *arguments) if self.exists else None) or ""

    def _fast_forward(self) -> None:
        """git deletes the old files before it writes the new, and leaves it so if that fails."""
        root, seconds = self.root(), 10 * PULL_SECONDS
        if self.head() and self._ask("config", "--get-regexp", "promisor$|partialclone"):
            # Counting the changed lines makes a partial clone fetch the content that it lacks.
            git.require(root, "diff", "--shortstat", "HEAD", "@{upstream}", "--", timeout=seconds)

        def missing() -> set[bytes]:
            return set(git.require(root, "ls-files", "--deleted", "-z").split(b"\0"))

        deleted_by_user = missing()
        merge = ("merge", "--ff-only", "--no-overwrite-ignore", "@{upstream}")
        try:
            git.require(root, "-c", "merge.autoStash=false", *merge, timeout=seconds)
        except DogError:
            # One at a time, since a filter that fails would stop the rest. None is overwritten.
            for path in missing() - deleted_by_user:
                with contextlib.suppress(DogError):
                    git.require(root, "checkout-index", "--", os.fsdecode(path))
            raise
