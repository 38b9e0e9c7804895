"""Copies a learning into the repository for the team, and hides the team's from oneself."""

from __future__ import annotations

import json
import ntpath
import os
import re

from dog_memory.core import git
from dog_memory.core.errors import DogError, remedy
from dog_memory.core.files import remove_leftovers_in
from dog_memory.core.jsonl import write_json
from dog_memory.core.paths import dog_home, is_inside
from dog_memory.core.secrets import redact_all
from dog_memory.core.text import one_line, printable, shorten
from dog_memory.store.entry import (
    GLOBAL,
    KNOWLEDGE,
    SHARED,
    TEAM,
    as_text,
    cited_files,
    entry_from,
    fingerprints_of,
    keys_that,
)
from dog_memory.store.freshness import ABSENT
from dog_memory.store.memory import revising

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.core.project import Project
    from dog_memory.store.entry import Entry, Found
    from dog_memory.store.memory import Memory

_MAX_DESCRIBED = 6000


class Share:
    """What sharing one learning writes, and where."""

    def __init__(self, memory: Memory, stored: Found) -> None:
        self.path = memory.team.file_of(stored.id)
        self.relative_path = f".dog/learnings/{stored.id}.json"
        self.redacted: list[str] = []
        self.entry: Entry = redact_all(_public_part(memory.project, stored), self.redacted)
        # The file as it stands, if it holds an entry.
        self.before = memory.team.entry_in(stored.id)

    def changes_nothing(self) -> bool:
        return self.before == entry_from(self.entry)


def describe_share(memory: Memory, entry_id: str) -> str:
    """What `share` would do. Changes nothing."""
    planned = _plan(memory, entry_id)
    if planned.changes_nothing():
        return f"{planned.relative_path} already holds this learning, so nothing would change."
    over = f', over "{one_line(planned.before["title"])}"' if planned.before else ""
    content = shorten(json.dumps(planned.entry, ensure_ascii=False, indent=2), _MAX_DESCRIBED)
    return printable(
        f"Write {planned.relative_path} in the repository{over}."
        f" Once you commit and push it, the team can read:\n{content}"
    )


def share(memory: Memory, entry_id: str) -> Share:
    with revising():
        planned = _plan(memory, entry_id)
        remove_leftovers_in(memory.team.path)
        if not planned.changes_nothing():
            os.makedirs(memory.team.path, exist_ok=True)
            write_json(planned.path, planned.entry, mode=0o666)
    return planned


def ignored_by_git(project: Project, paths: list[str]) -> set[str]:
    ignored = ("ls-files", "--others", "--ignored", "--exclude-standard", "-z", "--")
    listed = git.git(project.root, *ignored, *paths) if paths else ""
    return set(filter(None, (listed or "").split("\0")))


def mute(memory: Memory, entry_id: str) -> Found:
    stored = _teams(memory, entry_id) or memory.require(entry_id)
    if stored.source != TEAM:
        raise DogError(
            f"{stored.id} is your own, not the team's."
            f" Remove it with `{remedy('forget')} {stored.id}`."
        )
    memory.set_muted(stored.id, True)
    return stored


def unmute(memory: Memory, entry_id: str) -> str:
    """Returns the whole id."""
    stored = _teams(memory, entry_id)
    entry_id = stored.id if stored else entry_id
    if entry_id not in memory.muted():
        raise DogError(f'"{entry_id}" is not muted. `{remedy("unmute")}` lists what is.')
    memory.set_muted(entry_id, False)
    return entry_id


def muted(memory: Memory) -> list[Found]:
    found = (_teams(memory, each) for each in sorted(memory.muted()))
    return [stored for stored in found if stored]


def _teams(memory: Memory, entry_id: str) -> Found | None:
    return memory.get(entry_id, [TEAM], even_hidden=True)


def _plan(memory: Memory, entry_id: str) -> Share:
    stored = memory.require(entry_id)
    if stored.source == TEAM:
        raise DogError(f"{stored.id} is already the team's. Update it first to share your version.")
    if stored.source == KNOWLEDGE:
        raise DogError(
            f"{stored.id} is a core memory of your notes. Save it as a learning, and share that."
        )
    _check_destination(memory, stored.id)
    theirs = _teams(memory, stored.id)
    if theirs and theirs.id == stored.id and theirs.saved > stored.saved:
        raise DogError(
            f"The team has a later version of {stored.id} in .dog/learnings."
            " Update yours to include it, then share again."
        )
    twin = memory.team.with_lesson(stored.entry) if memory.team.signature() else None
    if twin and twin.id != stored.id and not theirs:
        raise DogError(f"The team already has this text as {twin.id}, so nothing needs sharing.")
    return Share(memory, stored)


def _check_destination(memory: Memory, entry_id: str) -> None:
    root, team = memory.project.root, memory.team
    if not memory.project.is_git:
        raise DogError(f"Sharing goes through git, and {root} is no repository. Run `git init`.")
    for path in (os.path.dirname(team.path), team.path, team.file_of(entry_id)):
        is_right_kind = os.path.isfile if path == team.file_of(entry_id) else os.path.isdir
        if os.path.islink(path):
            raise DogError(f"{path} is a link, and dog shares through none. Remove the link.")
        if os.path.exists(path) and not is_right_kind(path):
            raise DogError(f"{path} is in the way of the shared file. Rename or remove it.")
    if os.path.realpath(os.path.dirname(team.path)) == os.path.realpath(dog_home()):
        raise DogError("This repository's .dog is your private store. Share from a project.")


def _public_part(project: Project, stored: Found) -> Entry:
    """Only keys that are known to be fit for others, with nothing of this machine in them."""
    entry = stored.entry
    files = _repository_files(project, stored)
    commit = entry["commit_sha"]
    is_known = stored.source != GLOBAL or git.has_commit(project.root, commit)
    # The hash of an ignored file such as .env is as private as the file, and nobody else's
    # copy of that file says whether the learning still holds.
    private = ignored_by_git(project, files)
    prints = fingerprints_of(entry)
    optional = {
        "cues": [_portable(project, cue) for cue in entry.get("cues", ())],
        "fingerprints": {
            path: ABSENT if path in private else as_text(prints[path])
            for path in files
            if path in private or path in prints
        },
        "author": _author(project),
    }
    return {
        **{key: entry[key] for key in keys_that(SHARED) if key in entry and key not in optional},
        "id": stored.id,
        "ts": entry["ts"],
        "tags": [_portable(project, tag) for tag in entry["tags"]],
        "title": _portable(project, entry["title"]),
        "body": _portable(project, entry["body"]),
        "files": files,
        "commit_sha": commit if git.is_commit_id(commit) and is_known else "",
        **{key: value for key, value in optional.items() if value},
    }


def _author(project: Project) -> str:
    """The name that a commit would carry. The address stays out."""
    identity = git.git(project.root, "var", "GIT_AUTHOR_IDENT") or ""
    return identity.partition(" <")[0] or git.git(project.root, "config", "user.name") or ""


def _repository_files(project: Project, stored: Found) -> list[str]:
    local = (os.path.expanduser(path) for path in cited_files(stored.entry))
    inside = [
        relative
        for path in local
        if (relative := project.relative(path))
        and not ntpath.splitdrive(relative)[0]
        and is_inside(os.path.join(project.root, relative), project.root)
    ]
    if stored.source == GLOBAL:  # Its files may be another project's.
        inside = [path for path in inside if os.path.exists(os.path.join(project.root, path))]
    return list(dict.fromkeys(inside))


def _portable(project: Project, text: str) -> str:
    """`text` with the checkout's and the home's place on this machine taken out."""
    for folder, short in ((project.root, "."), (os.path.expanduser("~").rstrip(os.sep), "~")):
        if len(folder) > 1:
            spelled = r"[/\\]".join(map(re.escape, folder.split(os.sep)))  # Windows takes both.
            text = re.sub(rf"(?<![\w.~-]){spelled}(?![\w-]|\.\w)", short, text)
    return text
