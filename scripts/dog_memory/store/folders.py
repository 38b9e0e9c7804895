"""The folders under ~/.dog/projects: which hold a project's learnings, and which takes new ones.

A folder's project.json names its remote and the checkouts that saved there. A project reads every
folder that names its remote or its checkout, so a new spelling, a new remote or a move loses
nothing, and nothing is ever migrated.
"""

from __future__ import annotations

import os

from dog_memory.core import git
from dog_memory.core.errors import DogError
from dog_memory.core.files import locked
from dog_memory.core.jsonl import read_json, write_json
from dog_memory.core.paths import dog_home, keep_private, lock_path, name_for, names_in
from dog_memory.core.project import find_project, is_slug_of, public_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dog_memory.core.project import Project

    Claim = dict[str, Any]

FORMAT = 1
_MAX_CHECKOUTS = 20
_MAX_MARKS = 6


def all_folders() -> list[str]:
    parent = dog_home("projects")
    paths = (os.path.join(parent, name) for name in names_in(parent))
    return [path for path in paths if os.path.isdir(path)]


def folders_of(project: Project) -> dict[str, str]:
    """The project's folders, each with the reason why it is the project's."""
    reasons = {folder: _why_owned(folder, project) for folder in all_folders()}
    return {folder: reason for folder, reason in reasons.items() if reason}


def folder_for_saving(project: Project) -> str:
    """The folder named by the slug, with a short hash added if another project owns that one."""
    folder = dog_home("projects", project.slug)
    taken = project.key
    while read_claim(folder) and not _why_owned(folder, project):
        folder = dog_home("projects", f"{project.slug}-{taken[:8]}")
        taken = name_for(taken)
    return folder


def claim_folder(project: Project) -> str:
    """The folder for saving, after noting this checkout in it and in the project's other ones."""
    with locked(lock_path(dog_home("projects"))):
        target = folder_for_saving(project)
        for folder in {target, *folders_of(project)}:
            claim = read_claim(folder)
            renewed = _with_checkout(claim, project)
            if renewed != claim:
                write_json(os.path.join(folder, "project.json"), renewed)
                keep_private(folder, *(os.path.join(folder, name) for name in names_in(folder)))
                keep_private(dog_home(), dog_home("projects"))
    return target


def read_claim(folder: str) -> Claim:
    try:
        return read_json(os.path.join(folder, "project.json"))
    except (DogError, OSError):
        return {}


def display_name(folder: str) -> str:
    claim = read_claim(folder)
    name = claim.get("remote") or claim.get("name")
    return str(name or public_name(os.path.basename(folder)))


def _why_owned(folder: str, project: Project) -> str:
    claim = read_claim(folder)
    name = os.path.basename(folder)
    if not claim:
        is_named_so = name in (project.slug, f"{project.slug}-{project.key[:8]}")
        is_spelling = bool(project.remote) and is_slug_of(name, project.origin, project.remote)
        return "named after this project" if is_named_so or is_spelling else ""
    remote = claim.get("remote")
    if remote and remote == project.remote:
        return "same remote"
    remotes_differ = bool(remote and project.remote)
    if any(_is_checkout(each, project, remotes_differ) for each in _checkouts(claim)):
        return "same checkout"
    if not remote and any(_gained_the_remote(each, project) for each in _checkouts(claim)):
        return "same remote"
    return ""


def _gained_the_remote(checkout: Claim, project: Project) -> bool:
    """Whether the noted checkout, which had no remote when it last saved, has the project's now."""
    if not project.remote:
        return False
    try:
        with open(os.path.join(checkout["path"], ".git", "config"), "rb") as handle:
            config = os.fsdecode(handle.read())
    except (OSError, ValueError):
        return False
    # Asking git about every such checkout would slow every hook.
    if os.path.basename(project.remote).lower() not in config.lower():
        return False
    there = find_project(checkout["path"])
    return there.remote == project.remote and _is_checkout(checkout, there, remotes_differ=False)


def _is_checkout(checkout: Claim, project: Project, remotes_differ: bool) -> bool:
    """Whether the project is the noted checkout, perhaps moved, restored or cloned afresh."""
    root = project.main_root
    is_here = checkout["path"] == root
    # File systems reuse inode numbers, so one counts only with an unchanged modification time.
    if checkout.get("inode") == _inode(root) and _has_a_mark(checkout, root):
        return True
    if remotes_differ or (not is_here and os.path.exists(checkout["path"])):
        return False
    if not checkout.get("commit"):
        # With no commit to go by, a repository made anew is told from the old by its file times.
        was_git = any(name.startswith(".git" + os.sep) for name in _noted_marks(checkout))
        return bool(is_here) and (not was_git or _has_a_mark(checkout, root))
    is_likely = os.path.basename(checkout["path"]) == project.name or _has_a_mark(checkout, root)
    return is_likely and project.is_git and git.has_commit(project.root, str(checkout["commit"]))


def _with_checkout(claim: Claim, project: Project) -> Claim:
    root = project.main_root
    others = [each for each in _checkouts(claim) if each["path"] != root]
    noted = next((each for each in _checkouts(claim) if each["path"] == root), {})
    commit = noted.get("commit") or (project.is_git and git.head(project.root, short=False))
    checkout: Claim = {
        "path": root,
        "inode": _inode(root),
        "marks": _marks(project),
        "commit": commit or "",
    }
    if noted.get("inode") == checkout["inode"] and noted.get("commit") == checkout["commit"]:
        lasting = next(iter(checkout["marks"].items()), None)
        if project.is_git and lasting and lasting in _noted_marks(noted).items():
            checkout = noted
    return {
        **claim,
        "format": claim.get("format", FORMAT),
        "name": claim.get("name") or project.name,
        "remote": claim.get("remote") or project.remote,
        "checkouts": sorted([*others[-_MAX_CHECKOUTS:], checkout], key=lambda each: each["path"]),
    }


def _checkouts(claim: Claim) -> list[Claim]:
    listed = claim.get("checkouts")
    return [
        each
        for each in (listed if isinstance(listed, list) else [])
        if isinstance(each, dict) and isinstance(each.get("path"), str)
    ]


def _marks(project: Project) -> dict[str, int]:
    """Modification times that a move keeps. git never rewrites the first of them."""
    root = project.main_root
    lasting = os.path.join(project.common_dir, "description").removeprefix(os.path.join(root, ""))
    names = [lasting] * project.is_git + [".", *names_in(root)[:_MAX_MARKS]]
    return {name: time for name in names if (time := _modified(os.path.join(root, name)))}


def _noted_marks(checkout: Claim) -> Claim:
    marks = checkout.get("marks")
    return marks if isinstance(marks, dict) else {}


def _has_a_mark(checkout: Claim, root: str) -> bool:
    marks = _noted_marks(checkout).items()
    return any(_modified(os.path.join(root, name)) == time for name, time in marks)


def _modified(path: str) -> int:
    try:
        return os.lstat(path).st_mtime_ns
    except (OSError, ValueError):
        return 0


def _inode(path: str) -> int:
    try:
        return os.stat(path).st_ino
    except OSError:
        return 0
