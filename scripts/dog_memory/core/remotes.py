"""The addresses of git remotes, and the names of folders that are made from them."""

from __future__ import annotations

import os
import re

from dog_memory.core.git import git
from dog_memory.core.paths import name_for, read_start
from dog_memory.core.programs import find_program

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


def origins_of(root: str, common_dir: str) -> list[str]:
    """Starting git would slow every hook, so it is asked only when a plain line does not tell."""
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


def masked_name(name: str) -> str:
    """A folder's name as it may be shown: a shell script may have put a login or a token in it."""
    login, at, address = name.rpartition("@")
    is_public = login in ("git", "ssh---git")
    shown = f"*@{address}" if at and not is_public else name
    return shown.partition("?")[0]


def _dashed(text: str) -> str:
    return text.replace("/", "-").replace(":", "-").replace(".", "-")
