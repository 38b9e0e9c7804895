"""What git can say about a base, and the pull that brings it up to date."""

from __future__ import annotations

import os

from dog_memory.core import git
from dog_memory.core.programs import run
from dog_memory.core.secrets import redact
from dog_memory.core.text import counted, one_line, shorten
from dog_memory.store.bases import Base

PULL_SECONDS = 30.0
_NO_DIALOGS = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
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
        # In two steps, so that the time limit for the network cannot cut a checkout short.
        failure = self._attempt(PULL_SECONDS, "fetch", "--quiet") or self._attempt(
            10 * PULL_SECONDS, "merge", "--ff-only", "--no-overwrite-ignore", "@{upstream}"
        )
        if failure:
            return f"Not pulled, so the files are learned as they are: {failure}"
        if self.head() == before:
            return ""
        commits = self._ask("rev-list", "--count", f"{before}..HEAD" if before else "HEAD")
        return f"Pulled {counted(int(commits or 0), 'commit')}."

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

    def commit_times(self) -> dict[str, int]:
        """When each clean file was last committed. A clone gives all files one modified time."""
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
        return {path: seconds for path, seconds in times.items() if path not in dirty}

    def _dirty(self) -> set[str]:
        paths = git.dirty_files(self._base.path)
        return {path[len(self._prefix) :] for path in paths if path.startswith(self._prefix)}

    def _differences(self, command: str, *arguments: str) -> set[str]:
        listed = self._ask(command, "--name-only", "--relative", "-z", *arguments, "--")
        return set(filter(None, listed.split("\0")))

    def _ask(self, *arguments: str) -> str:
        return (git.git(self._base.path, *arguments) if self.exists else None) or ""

    def _attempt(self, seconds: float, *arguments: str) -> str:
        """Why the command failed; empty if it worked."""
        argv = ["git", "-C", self._base.path, "-c", "merge.autoStash=false", *arguments]
        status, _, errors = run(argv, env=git.environment() | _NO_DIALOGS, timeout=seconds)
        if status is None:
            return f"git {arguments[0]} did not finish in {seconds:.0f} seconds."
        lines = errors.decode("utf-8", "replace").splitlines()
        cause = one_line(" ".join(line for line in lines if not line.startswith("hint:")))
        return shorten(redact(cause)[0] or f"git {arguments[0]} failed.", 300) if status else ""


def ignored_in(folder: str) -> set[str] | None:
    """The files and folders under `folder` that git ignores; None if git cannot say."""
    options = ("--others", "--ignored", "--exclude-standard", "--directory", "-z")
    listed = git.git(folder, "ls-files", *options)
    return None if listed is None else {path.rstrip("/") for path in listed.split("\0")}


def is_checkout(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))
