"""Which project a folder belongs to."""

from __future__ import annotations

import os
from functools import cached_property

from dog_memory.core.errors import DogError
from dog_memory.core.paths import claude_home, filed_as, is_path, name_for, read_start, state_path


class Project:
    """A git repository with all its worktrees, or a plain folder.

    What depends on the origin is worked out when asked for: the hook before a tool call never asks.
    """

    def __init__(self, root: str, git_dir: str = "") -> None:
        self.root = root
        self.is_git = bool(git_dir)
        self.git_dir = git_dir
        self.common_dir = _common_dir(git_dir) if git_dir else ""
        self.main_root = root if self.common_dir == git_dir else _main_checkout(self.common_dir)
        self.name = os.path.basename(self.main_root) or "root"

    @cached_property
    def origins(self) -> list[str]:
        """The origin as git uses it, then as it is written if an `insteadOf` rewrites it."""
        from dog_memory.core.remotes import origins_of

        return origins_of(self.root, self.common_dir) if self.is_git else []

    @cached_property
    def remotes(self) -> list[str]:
        from dog_memory.core.remotes import canonical

        return [canonical(url, self.main_root) for url in self.origins]

    @property
    def remote(self) -> str:
        return self.remotes[0] if self.remotes else ""

    @cached_property
    def slug(self) -> str:
        from dog_memory.core.remotes import folder_name, slug_of

        return slug_of(self.origins[0]) if self.origins else folder_name(self.name)

    @cached_property
    def key(self) -> str:
        """Names the project in files that may be lost without harm."""
        return name_for(self.remote or self.main_root)

    def has_remote(self, remote: str) -> bool:
        """Whether `remote`, a canonical address that was stored, names this repository."""
        from dog_memory.core.remotes import is_same

        return any(is_same(remote, own) for own in self.remotes)

    def branch(self) -> str:
        """The checked-out branch; "" when detached or outside git."""
        reference = _first_line(os.path.join(self.git_dir, "HEAD")) if self.is_git else ""
        if reference.endswith("/.invalid"):  # The reftable format keeps the real one elsewhere.
            from dog_memory.core.git import git

            return git(self.root, "symbolic-ref", "--short", "--quiet", "HEAD") or ""
        return reference.partition("ref: refs/heads/")[2]

    def relative(self, path: str) -> str | None:
        """`path`, absolute or from the root, as entries spell it; None if it lies outside."""
        if not is_path(path):
            return None
        full = os.path.normpath(os.path.join(self.root, path))
        folder, name = os.path.split(full)
        inside = self.root.rstrip(os.sep) + os.sep
        if not full.startswith(inside):
            full = os.path.join(os.path.realpath(folder), name)
        return full[len(inside) :].replace(os.sep, "/") if full.startswith(inside) else None


def find_project(cwd: str | None = None, session_id: str | None = None) -> Project:
    """The repository around `cwd`; outside git, where the session started, else `cwd` itself.

    A repository nested in the session's own, such as a submodule, is a part of that one.
    A folder named without a session, such as another project's, is judged by itself.
    """
    start = os.path.realpath(cwd or _working_directory())
    around = _repositories_around(start)
    if len(around) != 1 and (not cwd or session_id is not None):
        session_id = session_id or os.environ.get("CLAUDE_CODE_SESSION_ID", "")
        started_in = os.environ.get("CLAUDE_PROJECT_DIR") or _session_folder(session_id, start)
        if os.path.isdir(started_in):
            own = find_project(started_in)
            if not around:
                return own
            # A home under version control does not make one project of all that is in it.
            if own.root != os.path.realpath(os.path.expanduser("~")):
                around.sort(key=lambda each: _common_dir(each[1]) != own.common_dir)
    return Project(*around[0]) if around else Project(start)


def _working_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise DogError("The working directory is gone. Change to the project's folder.") from None


def _repositories_around(folder: str) -> list[tuple[str, str]]:
    """The root and the git folder of each, from the nearest outwards."""
    ceilings = os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    found = []
    while True:
        if git_dir := _git_dir_in(folder):
            found.append((folder, git_dir))
        parent = os.path.dirname(folder)
        if parent == folder or parent in ceilings:
            return found
        folder = parent


def session_start_path(session_id: str) -> str:
    """The file that names where a session started, which the client tells only hooks."""
    return state_path("sessions", name_for(session_id) + ".start")


def _session_folder(session_id: str, start: str) -> str:
    if not session_id:
        return ""
    noted = _first_line(session_start_path(session_id))
    return noted or _folder_of_transcript(session_id, start)


def _folder_of_transcript(session_id: str, start: str) -> str:
    """With hooks off: the folder around `start` after which the session's transcript is filed."""
    folder = start
    while folder != os.path.dirname(folder):
        if os.path.exists(claude_home("projects", filed_as(folder), session_id + ".jsonl")):
            return folder
        folder = os.path.dirname(folder)
    return ""


def _git_dir_in(folder: str) -> str:
    git_dir = os.path.join(folder, ".git")
    if os.path.isfile(git_dir):
        git_dir = os.path.join(folder, _first_line(git_dir).removeprefix("gitdir:").strip())
    return os.path.realpath(git_dir) if os.path.isfile(os.path.join(git_dir, "HEAD")) else ""


def _common_dir(git_dir: str) -> str:
    shared = _first_line(os.path.join(git_dir, "commondir"))
    return os.path.realpath(os.path.join(git_dir, shared)) if shared else git_dir


def _main_checkout(common_dir: str) -> str:
    """The folder that holds .git; for worktrees of a bare repository, that repository."""
    is_hidden = os.path.basename(common_dir).startswith(".")
    return os.path.dirname(common_dir) if is_hidden else common_dir


def _first_line(path: str) -> str:
    return read_start(path).partition("\n")[0].rstrip("\r")
