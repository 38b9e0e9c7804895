"""Which project a folder belongs to, and the addresses and names by which it is known."""

from __future__ import annotations

import os
import re
from functools import cached_property

from dog_memory.core.errors import DogError
from dog_memory.core.paths import claude_home, filed_as, is_path, name_for, read_start, state_path

_MAX_SLUG_BYTES = 200
_SCHEMES = ("https", "http", "ssh", "git+ssh", "ssh+git", "git", "file")
# What hosts call one repository besides its plain host/path.
_OTHER_ADDRESSES = (
    (r"%20", " "),
    (r"//+", "/"),
    (r"^([^/]+?)\.?/(?:~/)?", r"\1/"),
    (r"^(?:altssh\.)?([^/]+\.(?:com|org))(?:[-_]\w+)?/", r"\1/"),  # Also an alias for a second key.
    (r"^(?!gitlab)([^/]+)/(?:[^/]+/)?scm/([^/]+/[^/]+)$", r"\1/\2"),  # Bitbucket Server.
    (r"^vs-ssh\.visualstudio\.com/v3/", "dev.azure.com/"),
    (r"^([^/]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"/_(?:git|ssh)/", "/"),
    (r"^(dev\.azure\.com/[^/]+)(/[^/]+)$", r"\1\2\2"),
)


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
        return _origins_of(self.root, self.common_dir) if self.is_git else []

    @cached_property
    def remotes(self) -> list[str]:
        return [canonical(url, self.main_root) for url in self.origins]

    @property
    def remote(self) -> str:
        return self.remotes[0] if self.remotes else ""

    @cached_property
    def slug(self) -> str:
        return slug_of(self.origins[0]) if self.origins else _folder_name(self.name)

    @cached_property
    def key(self) -> str:
        """Names the project in files that may be lost without harm."""
        return name_for(self.remote or self.main_root)

    def has_remote(self, remote: str) -> bool:
        """Whether `remote`, a canonical address that was stored, names this repository."""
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


def _origins_of(root: str, common_dir: str) -> list[str]:
    """Starting git would slow every hook, so it is asked only when a plain line does not tell."""
    from dog_memory.core.git import git

    config = os.path.join(common_dir, "config")
    own = read_start(config)
    written = own.partition('[remote "origin"]\n\turl = ')[2].partition("\n")[0].strip()
    # git will not look inside a repository that another user owns, but it reads a named file.
    if set(written) & set('"\\;#') if written else "origin" in own:
        listed = git(root, "config", "--file", config, "--get-all", "remote.origin.url", timeout=5)
        written = (listed or "").partition("\n")[0]
    used = git(root, "remote", "get-url", "origin", timeout=5) if _may_rewrite(own) else ""
    return list(dict.fromkeys(without_credentials(url) for url in (used, written) if url))


def _may_rewrite(own_config: str) -> bool:
    from dog_memory.core.programs import find_program

    prefix = os.path.dirname(os.path.dirname(find_program("git") or ""))
    xdg = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    given = [os.environ[name] for name in os.environ if name.startswith("GIT_CONFIG")]
    files = {"~/.gitconfig", f"{xdg}/git/config", "/etc/gitconfig", f"{prefix}/etc/gitconfig"}
    configs = (read_start(os.path.expanduser(p)) for p in {*files, *filter(os.path.isabs, given)})
    settings = " ".join([own_config, *given, *configs]).lower()
    return "insteadof" in settings or "include" in settings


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


def is_same(remote: str, other: str) -> bool:
    """Whether two canonical addresses name one repository."""
    # Comparing the names first spares most hooks the patterns.
    names = {each.replace("%20", " ").rpartition("/")[2] for each in (remote, other)}
    return remote == other or (len(names) == 1 and _plain(remote) == _plain(other))


def _plain(remote: str) -> str:
    for pattern, plain in _OTHER_ADDRESSES:
        remote = re.sub(pattern, plain, remote)
    return remote


def slug_of(url: str) -> str:
    return _folder_name(_dashed(without_credentials(url)).replace("\\", "-"))


def _folder_name(name: str) -> str:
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


def masked_name(name: str) -> str:
    """A folder's name as it may be shown: a shell script may have put a login or a token in it."""
    login, at, address = name.rpartition("@")
    is_public = login in ("git", "ssh---git")
    shown = f"*@{address}" if at and not is_public else name
    return shown.partition("?")[0]


def _dashed(text: str) -> str:
    return text.replace("/", "-").replace(":", "-").replace(".", "-")
