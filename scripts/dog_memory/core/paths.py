"""Where dog keeps things."""

from __future__ import annotations

import os
import zlib


def dog_home(*parts: str) -> str:
    return os.path.join(os.path.expanduser("~"), ".dog", *parts)


def knowledge_home(*parts: str) -> str:
    return os.path.join(os.path.expanduser("~"), ".keep-learning", *parts)


def claude_home(*parts: str) -> str:
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join("~", ".claude")
    return os.path.join(os.path.abspath(os.path.expanduser(folder)), *parts)


def filed_as(folder: str) -> str:
    """The name under which the client keeps a folder's transcripts and memory."""
    return "".join(each if each.isascii() and each.isalnum() else "-" for each in folder)


def state_path(*parts: str) -> str:
    return dog_home("state", *parts)


def cache_path(*parts: str) -> str:
    return dog_home("cache", *parts)


def inbox_path(*parts: str) -> str:
    return dog_home("inbox", *parts)


def unfinished_plan_path() -> str:
    """Exists while a plan is being applied or undone, and after that was killed half way."""
    return state_path("journal", "pending.json")


def purged_path() -> str:
    """Lists the ids that were purged, for `sync` to erase on the user's other machines."""
    return dog_home("purged.jsonl")


def name_for(text: str) -> str:
    """A short file name that stands for `text` without revealing it.

    Two checksums stand in for a digest, because importing hashlib would slow every hook.
    """
    data = text.encode("utf-8", "surrogatepass")
    return f"{zlib.crc32(data):08x}{zlib.crc32(bytes(sorted(data)) + data[::-1]):08x}"


def make_private_folder(folder: str) -> None:
    """Create `folder` and its missing parents as 0700, which os.makedirs gives only the last."""
    if os.path.isdir(folder):
        return
    parent = os.path.dirname(folder)
    if parent and parent != folder:
        make_private_folder(parent)
    try:
        os.mkdir(folder, 0o700)
    except FileExistsError:
        if not os.path.isdir(folder):
            raise


def keep_private(*paths: str) -> None:
    """Close to other users what a shell script or the client's Write tool made."""
    for path in paths:
        try:
            mode = os.stat(path).st_mode
            if mode & 0o077:
                os.chmod(path, mode & 0o7700)
        except OSError:
            continue


def is_path(text: str) -> bool:
    """Whether the system can be asked about `text` at all."""
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeError:
        return False


def names_in(folder: str) -> list[str]:
    """The sorted names in `folder`; none if it cannot be listed."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def first_bytes(path: str, size: int) -> bytes:
    """Of a file that is only consulted: empty if it cannot be read, or is a pipe or a device."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as handle:
            return handle.read(size)
    except OSError:
        return b""


def read_start(path: str) -> str:
    """The first megabyte of a file of paths or of git's settings."""
    return os.fsdecode(first_bytes(path, 1 << 20))


def is_inside(path: str, root: str) -> bool:
    """Whether `path` is `root` or lies under it once links are followed."""
    if not (is_path(path) and is_path(root)):
        return False
    real, real_root = (os.path.normcase(os.path.realpath(each)) for each in (path, root))
    return real == real_root or real.startswith(real_root.rstrip(os.sep) + os.sep)


def with_tilde(path: str) -> str:
    home = os.path.expanduser("~").rstrip(os.sep)
    return "~" + path[len(home) :] if home and path.startswith(home + os.sep) else path
