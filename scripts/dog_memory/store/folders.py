"""The folders under ~/.dog/projects: which hold a project's learnings, and which takes new ones.

A folder's project.json names its remote and the checkouts that saved there. A project reads every
folder that names its remote or its checkout, so a new spelling, a new remote or a move loses
nothing, and nothing is ever migrated.

Among many folders, those that may be a project's are cached until a folder comes or goes or a
claim is written. They are judged anew at each call.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable

from dog_memory.core.files import locked
from dog_memory.core.jsonl import (
    Record,
    list_at,
    object_at,
    objects_at,
    read_json_if_sound,
    write_cache,
    write_json,
)
from dog_memory.core.paths import cache_path, dog_home, keep_private, name_for, names_in, read_start
from dog_memory.core.project import Project, find_project, is_slug_of, public_name

Claim = Record  # What a project.json holds, or one of its checkouts.

FORMAT = 1
_MAX_CHECKOUTS = 20
_MAX_MARKS = 6
_FEW_FOLDERS = 10
# What sync tools and file managers add to the name of a copy.
_COPY_MARK = r"(\.sync-conflict-.*|[ _]?\(.*\)|[_-]conflict-\d{8}.*| \d+| (- )?[Cc]opy( \d+)?)$"


def all_folders() -> list[str]:
    parent = dog_home("projects")
    paths = (os.path.join(parent, name) for name in names_in(parent))
    return [path for path in paths if os.path.isdir(path)]


def folders_of(project: Project, *, cached: bool = True) -> dict[str, str]:
    """The project's folders, each with the reason why it is the project's."""
    cache = cache_path("folders", name_for(project.main_root))
    changed = _modified(dog_home("projects", "."))
    state = name_for(repr((changed, _inode(project.main_root), project.origins, project.remotes)))
    known = read_json_if_sound(cache)
    names = known.get(state)
    if not cached or not isinstance(names, list):
        # A change within the file system's last tick could be followed by one with the same time.
        is_settled = time.time_ns() - changed > (2e7 if changed % 10**9 else 2e9)
        folders = all_folders()
        names = [os.path.basename(each) for each in folders if _may_be_owned(each, project)]
        if is_settled and (known or len(folders) > _FEW_FOLDERS) and known != {state: names}:
            write_cache(cache, {state: names})
    likely = (dog_home("projects", str(name)) for name in names)
    return {folder: reason for folder in likely if (reason := _why_owned(folder, project))}


def folder_for_saving(project: Project) -> str:
    """The folder named by the slug, with a short hash added if another project owns that one."""
    folder = dog_home("projects", project.slug)
    taken = project.key
    while read_claim(folder) and not _why_owned(folder, project):
        folder = dog_home("projects", f"{project.slug}-{taken[:8]}")
        taken = name_for(taken)
    return folder


def claim_folder(project: Project, known: Iterable[str]) -> str:
    """The folder for saving, after noting this checkout in it and in the `known` ones."""
    with locked(dog_home("projects")):
        target = folder_for_saving(project)
        for folder in {target, *(each for each in known if _why_owned(each, project))}:
            _renew_claim(folder, project.remotes, project)
    return target


def refresh(project: Project) -> None:
    """Renew the cache, and note a new remote now, before the checkout that shows it is deleted."""
    for folder in folders_of(project, cached=False):
        if project.is_git and read_claim(folder):
            _renew_claim(folder, project.remotes, project)


def note_arrival(folder: str, remotes: list[str]) -> None:
    """Say whose a folder from another machine is: its remotes', or else that of its very name."""
    if remotes or not os.path.exists(folder):
        _renew_claim(folder, remotes)


def is_conflict_copy(folder: str) -> bool:
    """Whether a sync tool made it of another, to hold the other side of a conflict."""
    parent, name = os.path.split(folder)
    # OneDrive adds the computer's name, which among projects could be part of any name.
    original = re.sub(_COPY_MARK + ("|-[A-Z].*" if parent == dog_home() else ""), "", name)
    is_marked = original != name and os.path.isdir(os.path.join(parent, original))
    return is_marked and read_claim(folder).get("name") != name


def read_claim(folder: str) -> Claim:
    return read_json_if_sound(os.path.join(folder, "project.json"))


def remotes_in(claim: Claim) -> list[str]:
    """The remote under which the folder was made, then those that the project had later."""
    named = [claim.get("remote"), *list_at(claim, "remotes")]
    return [each for each in named if each and isinstance(each, str)]


def checkouts_of(folder: str) -> list[Project]:
    """The checkouts that saved in the folder, still exist and still read it."""
    paths = (each["path"] for each in _checkouts(read_claim(folder)))
    projects = (find_project(path) for path in paths if os.path.isdir(path))
    return [project for project in projects if _why_owned(folder, project)]


def display_name(folder: str) -> str:
    claim = read_claim(folder)
    name = claim.get("remote") or claim.get("name")
    return str(name or public_name(os.path.basename(folder)))


def _may_be_owned(folder: str, project: Project) -> bool:
    """Whether it is the project's, or would be if a checkout elsewhere were moved or deleted."""
    claim = read_claim(folder)
    can_move = not (project.remote and remotes_in(claim))
    is_likely = can_move and any(_is_alike(each, project) for each in _checkouts(claim))
    return is_likely or bool(_why_owned(folder, project, claim))


def _why_owned(folder: str, project: Project, claim: Claim | None = None) -> str:
    claim = claim or read_claim(folder)
    remotes = remotes_in(claim)
    if not remotes and not _checkouts(claim):
        name = os.path.basename(folder)
        names = {str(claim["name"])} if claim.get("name") else {name, re.sub(_COPY_MARK, "", name)}
        is_named_so = names & {project.slug, f"{project.slug}-{project.key[:8]}"}
        spellings = list(zip(project.origins, project.remotes))
        is_spelling = any(is_slug_of(name, *each) for name in names for each in spellings)
        return "named after this project" if is_named_so or is_spelling else ""
    if any(map(project.has_remote, remotes)):
        return "same remote"
    if any(_is_checkout(each, project, remotes) for each in _checkouts(claim)):
        return "same checkout"
    if any(_gained_the_remote(each, project, remotes) for each in _checkouts(claim)):
        return "same remote"
    return ""


def _gained_the_remote(checkout: Claim, project: Project, remotes: list[str]) -> bool:
    """Whether the noted checkout, which had `remotes` when it last saved, has the project's now."""
    if not project.remote:
        return False
    config = read_start(os.path.join(checkout["path"], ".git", "config"))
    if os.path.basename(project.remote).lower() not in config.lower():
        return False
    there = find_project(checkout["path"])
    return any(map(project.has_remote, there.remotes)) and _is_checkout(checkout, there, remotes)


def _is_checkout(checkout: Claim, project: Project, remotes: list[str]) -> bool:
    """Whether the project is the noted checkout, perhaps moved, restored or cloned afresh."""
    root = project.main_root
    is_here = checkout["path"] == root
    # File systems reuse inode numbers, so one counts only with an unchanged modification time.
    if checkout.get("inode") == _inode(root) and _has_a_mark(checkout, root):
        return True
    remotes_differ = bool(remotes and project.remote)
    if not is_here and (remotes_differ or os.path.exists(checkout["path"])):
        return False
    if not checkout.get("commit"):
        # With no commit to go by, a repository made anew is told from the old by its file times.
        was_git = any(name.startswith(".git" + os.sep) for name in object_at(checkout, "marks"))
        return is_here and not remotes_differ and (not was_git or _has_a_mark(checkout, root))
    if not (project.is_git and _is_alike(checkout, project)):
        return False
    from dog_memory.core.git import has_commit

    return has_commit(project.root, str(checkout["commit"]))


def _is_alike(checkout: Claim, project: Project) -> bool:
    is_named_so = os.path.basename(checkout["path"]) == project.name
    return is_named_so or _has_a_mark(checkout, project.main_root)


def _renew_claim(folder: str, remotes: list[str], project: Project | None = None) -> None:
    with locked(dog_home("projects")):
        claim = read_claim(folder)
        first, *later = dict.fromkeys(remotes_in(claim) + remotes) or [""]
        renewed = {"format": FORMAT, **claim, "remote": first}
        if later:
            renewed["remotes"] = later
        if project:
            renewed = _with_checkout(renewed, project)
        elif not first:
            renewed["name"] = os.path.basename(folder)
        if renewed != claim:
            write_json(os.path.join(folder, "project.json"), renewed)
            os.utime(dog_home("projects"))
            keep_private(folder, *(os.path.join(folder, name) for name in names_in(folder)))
            keep_private(dog_home(), dog_home("projects"))


def _with_checkout(claim: Claim, project: Project) -> Claim:
    from dog_memory.core import git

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
        if project.is_git and lasting and lasting in object_at(noted, "marks").items():
            checkout = noted
    return {
        **claim,
        "name": claim.get("name") or project.name,
        "checkouts": sorted([*others[-_MAX_CHECKOUTS:], checkout], key=lambda each: each["path"]),
    }


def _checkouts(claim: Claim) -> list[Claim]:
    return [each for each in objects_at(claim, "checkouts") if isinstance(each.get("path"), str)]


def _marks(project: Project) -> dict[str, int]:
    """Modification times that a move keeps. git never rewrites the first of them."""
    root = project.main_root
    lasting = os.path.join(project.common_dir, "description").removeprefix(os.path.join(root, ""))
    names = ([lasting] if project.is_git else []) + [".", *names_in(root)[:_MAX_MARKS]]
    return {name: when for name in names if (when := _modified(os.path.join(root, name)))}


def _has_a_mark(checkout: Claim, root: str) -> bool:
    marks = object_at(checkout, "marks").items()
    return any(_modified(os.path.join(root, name)) == when for name, when in marks)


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
