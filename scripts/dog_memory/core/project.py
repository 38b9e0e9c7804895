"""Which project a folder belongs to."""

from __future__ import annotations

import os

from dog_memory.core.errors import DogError
from dog_memory.core.git import git
from dog_memory.core.paths import claude_home, filed_as, is_path, name_for, names_in, state_path


class Project:
    """A git repository with all its worktrees, or a plain folder."""

    def __init__(self, root: str, git_dir: str = "") -> None:
        self.root = root
        self.is_git = bool(git_dir)
        self.git_dir = git_dir
        shared = _first_line(os.path.join(git_dir, "commondir")) if git_dir else ""
        self.common_dir = os.path.realpath(os.path.join(git_dir, shared)) if shared else git_dir
        self.main_root = _main_checkout(self.common_dir) if shared else root
        url = git(root, "remote", "get-url", "origin", timeout=5) if git_dir else ""
        if url is None:
            # git will not look inside a repository that another user owns.
            config = os.path.join(self.common_dir, "config")
            url = git(root, "config", "--file", config, "--get", "remote.origin.url", timeout=5)
        self.origin = without_credentials(url or "")
        self.remote = canonical(url, self.main_root) if url else ""
        self.name = os.path.basename(self.main_root) or "root"
        self.slug = slug_of(url) if url else folder_name(self.name)
        # Names the project in files that may be lost without harm.
        self.key = name_for(self.remote or self.main_root)

    def branch(self) -> str:
        """The checked-out branch; "" when detached or outside git."""
        reference = _first_line(os.path.join(self.git_dir, "HEAD")) if self.is_git else ""
        if reference.endswith("/.invalid"):  # The reftable format keeps the real one elsewhere.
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

    A folder named without a session, such as another project's, is judged by itself.
    """
    start = os.path.realpath(cwd or _working_directory())
    repository = _repository_around(start)
    if repository or (cwd and session_id is None):
        return repository or Project(start)
    session_id = session_id or os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    started_in = os.environ.get("CLAUDE_PROJECT_DIR") or _session_folder(session_id, start)
    return find_project(started_in) if os.path.isdir(started_in) else Project(start)


def _working_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise DogError("The working directory is gone. Change to the project's folder.") from None


def _repository_around(folder: str) -> Project | None:
    ceilings = os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    while not (git_dir := _git_dir_in(folder)):
        parent = os.path.dirname(folder)
        if parent == folder or parent in ceilings:
            return None
        folder = parent
    return Project(folder, git_dir)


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
    filed = set(names_in(claude_home("projects")))
    folder = start
    while folder != os.path.dirname(folder):
        name = filed_as(folder)
        if name in filed and os.path.exists(claude_home("projects", name, session_id + ".jsonl")):
            return folder
        folder = os.path.dirname(folder)
    return ""


def _git_dir_in(folder: str) -> str:
    git_dir = os.path.join(folder, ".git")
    if os.path.isfile(git_dir):
        git_dir = os.path.join(folder, _first_line(git_dir).removeprefix("gitdir:").strip())
    return os.path.realpath(git_dir) if os.path.isfile(os.path.join(git_dir, "HEAD")) else ""


def _main_checkout(common_dir: str) -> str:
    """The folder that holds .git; for worktrees of a bare repository, that repository."""
    is_hidden = os.path.basename(common_dir).startswith(".")
    return os.path.dirname(common_dir) if is_hidden else common_dir


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as handle:
            return os.fsdecode(handle.readline(8192).rstrip(b"\r\n"))
    except OSError:
        return ""


_MAX_SLUG_BYTES = 200
_SCHEMES = ("https", "http", "ssh", "git+ssh", "ssh+git", "git", "file")


def without_credentials(url: str) -> str:
    """`url` less its password or token. An SSH user such as git@ is part of the address."""
    scheme, separator, rest = url.partition("://")
    if not separator:
        user, at, address = url.partition("@")
        is_login = at and ":" in address and "/" not in user
        return f"{user.partition(':')[0]}@{address}" if is_login else url
    authority = rest.partition("/")[0]
    # A password may hold an unescaped slash; a port is all digits.
    has_odd_password = ":" in authority and not authority.rpartition(":")[2].isdigit()
    end = rest.find("@") if has_odd_password and "@" not in authority else authority.rfind("@")
    login, address = rest[: max(end, 0)], rest[end + 1 :].partition("?")[0]
    user = login.partition(":")[0] if "ssh" in scheme.lower() else ""
    return f"{scheme}://{user}@{address}" if user else f"{scheme}://{address}"


def canonical(url: str, root: str) -> str:
    """One spelling for all of a remote's: host/path, or the real path of a local repository."""
    url = without_credentials(url)
    scheme, separator, rest = url.partition("://")
    before_colon, colon, after_colon = url.partition(":")
    if separator and scheme.lower() != "file":
        host, _, path = rest.partition("/")
        host = host.rpartition("@")[2]
        host = host.rpartition(":")[0] if host.rpartition(":")[2].isdigit() else host
    elif not separator and colon and "/" not in before_colon and len(before_colon) > 1:
        host, path = before_colon.rpartition("@")[2], after_colon
    else:
        local = os.path.join(root, os.path.expanduser(rest if separator else url))
        return os.path.realpath(local).removesuffix(".git").rstrip("/\\")
    host = host.lower().removeprefix("www.").removeprefix("ssh.")
    path = path.strip("/").lower().removesuffix(".git").rstrip("/")
    if host == "dev.azure.com":  # Its SSH and HTTPS paths differ.
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{path}"


def slug_of(url: str) -> str:
    return folder_name(_dashed(without_credentials(url)).replace("\\", "-"))


def folder_name(name: str) -> str:
    encoded = os.fsencode(name)
    if len(encoded) <= _MAX_SLUG_BYTES:
        return name
    return f"{encoded[: _MAX_SLUG_BYTES - 20].decode('utf-8', 'ignore')}-{name_for(name)}"


def is_slug_of(name: str, origin: str, remote: str) -> bool:
    """Whether a shell script could have made the folder `name` from a spelling of this remote."""
    return _address(name) in (_address(slug_of(origin)), _dashed(remote).lower().strip("-"))


def _address(slug: str) -> str:
    return public_name(slug).lower().rstrip("-").removesuffix("-git").strip("-")


def public_name(slug: str) -> str:
    """A folder's name without its scheme, and without the login or token that old ones may hold."""
    scheme, separator, rest = slug.partition("---")
    address = rest if separator and scheme.lower() in _SCHEMES else slug
    return address.rpartition("@")[2].partition("?")[0]


def _dashed(text: str) -> str:
    return text.replace("/", "-").replace(":", "-").replace(".", "-")
