"""Copies a learning into the repository for the team, and hides the team's from oneself."""

from __future__ import annotations

import json
import ntpath
import os
import re

from dog_memory.core import git
from dog_memory.core.errors import DogError, remedy
from dog_memory.core.files import remove_leftovers_in
from dog_memory.core.jsonl import parse_object, write_json
from dog_memory.core.paths import dog_home, is_inside
from dog_memory.core.secrets import redact_all
from dog_memory.core.text import one_line, printable, shorten
from dog_memory.learnings import mutes
from dog_memory.learnings.library import Library, existing
from dog_memory.learnings.sources import GLOBAL, KNOWLEDGE, TEAM
from dog_memory.learnings.store import revising
from dog_memory.store import folders
from dog_memory.store.entry import as_text, cited_files, entry_from, fingerprints_of
from dog_memory.store.freshness import ABSENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.core.project import Project
    from dog_memory.learnings.catalog import Stored
    from dog_memory.store.entry import Entry

_MAX_DESCRIBED = 6000


class Share:
    """What sharing one learning writes, and where."""

    def __init__(self, library: Library, stored: Stored) -> None:
        self.path = library.team_folder.file_of(stored.id)
        self.relative_path = f".dog/learnings/{stored.id}.json"
        self.redacted: list[str] = []
        self.entry: Entry = redact_all(_public_part(library.project, stored), self.redacted)
        # The file as it stands, if it holds an entry.
        self.before = entry_from(parse_object(library.team_folder.line_of(stored.id)))

    def changes_nothing(self) -> bool:
        return self.before == entry_from(self.entry)


def describe_share(library: Library, entry_id: str) -> str:
    """What `share` would do. Changes nothing."""
    planned = _plan(library, entry_id)
    if planned.changes_nothing():
        return f"{planned.relative_path} already holds this learning, so nothing would change."
    over = f', over "{one_line(planned.before["title"])}"' if planned.before else ""
    content = shorten(json.dumps(planned.entry, ensure_ascii=False, indent=2), _MAX_DESCRIBED)
    return printable(
        f"Write {planned.relative_path} in the repository{over}."
        f" Once you commit and push it, the team can read:\n{content}"
    )


def share(library: Library, entry_id: str) -> Share:
    with revising():
        planned = _plan(library, entry_id)
        remove_leftovers_in(library.team_folder.path)
        if not planned.changes_nothing():
            os.makedirs(library.team_folder.path, exist_ok=True)
            write_json(planned.path, planned.entry, mode=0o666)
    return planned


def ignored_by_git(project: Project, paths: list[str]) -> set[str]:
    ignored = ("ls-files", "--others", "--ignored", "--exclude-standard", "-z", "--")
    listed = git.git(project.root, *ignored, *paths) if paths else ""
    return set(filter(None, (listed or "").split("\0")))


def mute(library: Library, entry_id: str) -> Stored:
    stored = _teams(library, entry_id) or library.require(entry_id)
    if stored.source.kind != TEAM:
        raise DogError(
            f"{stored.id} is your own, not the team's."
            f" Remove it with `{remedy('forget')} {stored.id}`."
        )
    mutes.set_muted(folders.claim_folder(library.project), stored.id, True)
    return stored


def unmute(library: Library, entry_id: str) -> str:
    """Returns the whole id."""
    stored = _teams(library, entry_id)
    entry_id = stored.id if stored else entry_id
    muting = [folder for folder in library.folders if entry_id in mutes.muted_ids([folder])]
    if not muting:
        raise DogError(f'"{entry_id}" is not muted. `{remedy("unmute")}` lists what is.')
    for folder in muting:
        mutes.set_muted(folder, entry_id, False)
    return entry_id


def muted(library: Library) -> list[Stored]:
    found = (_teams(library, each) for each in sorted(mutes.muted_ids(list(library.folders))))
    return [stored for stored in found if stored]


def _teams(library: Library, entry_id: str) -> Stored | None:
    team = existing([library.catalog(library.team_folder)])
    return library.look_up(entry_id, team) if team else None


def _plan(library: Library, entry_id: str) -> Share:
    stored = library.require(entry_id)
    if stored.source.kind == TEAM:
        raise DogError(f"{stored.id} is already the team's. Update it first to share your version.")
    if stored.source.kind == KNOWLEDGE:
        raise DogError(
            f"{stored.id} is a core memory of your notes. Save it as a learning, and share that."
        )
    _check_destination(library, stored.id)
    theirs = _teams(library, stored.id)
    if theirs and theirs.id == stored.id and theirs.saved > stored.saved:
        raise DogError(
            f"The team has a later version of {stored.id} in .dog/learnings."
            " Update yours to include it, then share again."
        )
    team = existing([library.catalog(library.team_folder)])
    twin = library.reading(team, lambda: team[0].with_lesson(stored.entry)) if team else None
    if twin and twin.id != stored.id and not theirs:
        raise DogError(f"The team already has this text as {twin.id}, so nothing needs sharing.")
    return Share(library, stored)


def _check_destination(library: Library, entry_id: str) -> None:
    root, team = library.project.root, library.team_folder
    if not library.project.is_git:
        raise DogError(f"Sharing goes through git, and {root} is no repository. Run `git init`.")
    for path in (os.path.dirname(team.path), team.path, team.file_of(entry_id)):
        is_right_kind = os.path.isfile if path == team.file_of(entry_id) else os.path.isdir
        if os.path.islink(path):
            raise DogError(f"{path} is a link, and dog shares through none. Remove the link.")
        if os.path.exists(path) and not is_right_kind(path):
            raise DogError(f"{path} is in the way of the shared file. Rename or remove it.")
    if os.path.realpath(os.path.dirname(team.path)) == os.path.realpath(dog_home()):
        raise DogError("This repository's .dog is your private store. Share from a project.")


def _public_part(project: Project, stored: Stored) -> Entry:
    """Only keys that are known to be fit for others, with nothing of this machine in them."""
    entry = stored.entry
    files = _repository_files(project, stored)
    commit = entry["commit_sha"]
    is_known = stored.source.kind != GLOBAL or git.has_commit(project.root, commit)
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


def _repository_files(project: Project, stored: Stored) -> list[str]:
    local = (os.path.expanduser(path) for path in cited_files(stored.entry))
    inside = [
        relative
        for path in local
        if (relative := project.relative(path))
        and not ntpath.splitdrive(relative)[0]
        and is_inside(os.path.join(project.root, relative), project.root)
    ]
    if stored.source.kind == GLOBAL:  # Its files may be another project's.
        inside = [path for path in inside if os.path.exists(os.path.join(project.root, path))]
    return list(dict.fromkeys(inside))


def _portable(project: Project, text: str) -> str:
    """`text` with the checkout's and the home's place on this machine taken out."""
    for folder, short in ((project.root, "."), (os.path.expanduser("~").rstrip(os.sep), "~")):
        if len(folder) > 1:
            spelled = r"[/\\]".join(map(re.escape, folder.split(os.sep)))  # Windows takes both.
            text = re.sub(rf"(?<![\w.~-]){spelled}(?![\w-]|\.\w)", short, text)
    return text
