"""Copies a learning into the repository for the team."""

from __future__ import annotations

import json
import ntpath
import os
import re
from typing import Any

from dog_memory.core import git
from dog_memory.core.errors import DogError
from dog_memory.core.files import remove_leftovers_in, write_atomically
from dog_memory.core.jsonl import write_json
from dog_memory.core.paths import dog_home, is_inside
from dog_memory.core.project import Project
from dog_memory.core.secrets import redact_all
from dog_memory.core.text import one_line, printable, shorten
from dog_memory.learnings.draft import check_size
from dog_memory.store import entry as entries
from dog_memory.store.entry import (
    ALWAYS,
    GLOBAL,
    KNOWLEDGE,
    RULE,
    SHARED,
    TEAM,
    Entry,
    Found,
    is_rule,
    keys_with,
)
from dog_memory.store.freshness import ABSENT
from dog_memory.store.memory import Memory
from dog_memory.triggers.trigger import readable_in, written_in

_SPARSE_ADVICE = "This sparse checkout leaves out .dog: run `git sparse-checkout add .dog`."
_README = """\
# Shared learnings

Each file in `learnings/` is one lesson that a teammate chose to share. They are kept by dog, a
plugin that gives coding agents a memory. With dog, your agent finds them by itself.

Without dog, nothing here runs and nothing needs doing. The files are plain JSON: read `title` and
`body`. `triggers` names the commands or edits that dog stops with that lesson. To correct a
lesson, edit its file. To withdraw it, delete the file. Review both like any other change.
"""


class Share:
    """What sharing one learning writes, and where. Raises if it cannot be shared."""

    def __init__(self, memory: Memory, entry_id: str) -> None:
        found, team = memory.require(entry_id), memory.team
        self.id, self._root = found.id, memory.project.root
        self.path = team.file_of(found.id)
        self.relative_path = f".dog/learnings/{found.id}.json"
        _check_entry(memory, found)
        _check_destination(memory, found.id)
        listed = git.git(self._root, "ls-files", "-t", "--", self.relative_path) or ""
        if listed.startswith("S ") and not os.path.exists(self.path):
            raise DogError(f"The team has a version of {found.id} already. {_SPARSE_ADVICE}")
        self.redacted: list[str] = []
        self.entry: Entry = redact_all(_public_part(memory.project, found), self.redacted)
        check_size(self.entry)
        self._before = team.entry_in(found.id)
        self.changes_nothing = self._before == entries.entry_from(self.entry)

    def describe(self, room: int) -> str:
        if self.changes_nothing:
            return f"{self.relative_path} already holds this learning, so nothing would change."
        over = f', over "{one_line(self._before["title"])}"' if self._before else ""
        content = shorten(json.dumps(self.entry, ensure_ascii=False, indent=2), room)
        return printable(
            f"Write {self.relative_path} in the repository{over}."
            f" Once you commit and push it, the team can read:\n{content}"
        )

    def write(self) -> None:
        folder, root = os.path.dirname(self.path), self._root
        remove_leftovers_in(folder)
        remove_leftovers_in(os.path.dirname(folder))
        if self.changes_nothing:
            return
        os.makedirs(folder, exist_ok=True)
        readme = os.path.join(root, ".dog", "README.md")
        # One that is in git's history and not here was deleted on purpose.
        if not os.path.lexists(readme) and not git.git(root, "log", "-1", "--", readme):
            write_atomically(readme, _README.encode(), mode=0o666)
        write_json(self.path, self.entry, mode=0o666)

    def next_step(self) -> str:
        root, path = self._root, self.relative_path
        if git.git(root, "ls-files", "--others", "--ignored", "--exclude-standard", "--", path):
            return "git ignores that file. Take .dog out of the ignore rules, then commit it."
        is_sparse = git.git(root, "config", "--bool", "core.sparseCheckout") == "true"
        if is_sparse and git.git(root, "add", "--dry-run", "--", path) is None:
            return f"git will not add that file yet. {_SPARSE_ADVICE} Then commit and push it."
        return "The team gets it once you commit and push that file."


def _check_entry(memory: Memory, found: Found) -> None:
    if found.source == TEAM:
        raise DogError(f"{found.id} is already the team's. Update it first to share your version.")
    if found.source == KNOWLEDGE:
        raise DogError(f"{found.id} is a core memory. Save it as a learning, and share that.")
    if not memory.team.signature():
        return
    theirs, twin = memory.team.with_id(found.id), memory.team.with_lesson(found.entry)
    if theirs and theirs.saved > found.saved:
        raise DogError(f"The team has a later version of {found.id}. Update yours to include it.")
    if twin and not theirs:
        raise DogError(f"The team already has this text as {twin.id}, so nothing needs sharing.")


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


def _public_part(project: Project, found: Found) -> Entry:
    """Only keys that are known to be fit for others, with nothing of this machine in them."""
    entry, root, commit = found.entry, project.root, found.entry["commit_sha"]
    public = {key: _portable(root, entry[key]) for key in keys_with(SHARED) if key in entry}
    is_known = git.has_commit(root, commit) if found.source == GLOBAL else git.is_commit_id(commit)
    author = git.git(root, "var", "GIT_AUTHOR_IDENT") or git.git(root, "config", "user.name") or ""
    files = _repository_files(project, found)
    public |= {
        "files": files,
        "commit_sha": commit if is_known else "",
        # A line written by hand may hold anything under the next two names.
        "kind": is_rule(entry) and RULE,
        "triggers": [
            each | {key: _portable(root, each[key]) for key in each.keys() & {"wrong", "right"}}
            for each in written_in(entry)
            if any(readable_in({"triggers": [each]}))
        ],
        "fingerprints": _public_fingerprints(root, files, entries.fingerprints_of(entry)),
        "author": author.partition(" <")[0],  # The address stays out.
    }
    return {key: value for key, value in public.items() if value or key in keys_with(ALWAYS)}


def _public_fingerprints(root: str, files: list[str], prints: Entry) -> Entry:
    """The hash of an ignored file such as .env is as private as the file, in a submodule too."""
    real = {path: os.path.realpath(os.path.join(root, path)) for path in files}
    listed = ""
    for which in (("--recurse-submodules",), ("--others", "--exclude-standard")) if files else ():
        listed += git.git(root, "ls-files", "-z", *which, "--", *real.values()) or ""
    known = {os.path.realpath(os.path.join(root, path)) for path in listed.split("\0")}
    public = {path: str(prints[path]) for path in files if path in prints and real[path] in known}
    # ABSENT says not to check it, since nobody else's copy tells whether the learning holds.
    private = (
        p for p in files if real[p] not in known and (p in prints or os.path.isfile(real[p]))
    )
    return dict.fromkeys(private, ABSENT) | public


def _repository_files(project: Project, found: Found) -> list[str]:
    root, cited = project.root, map(os.path.expanduser, entries.cited_files(found.entry))
    paths = dict.fromkeys(p for p in map(project.relative, cited) if p)
    inside = [p for p in paths if not ntpath.splitdrive(p)[0] and is_inside(f"{root}/{p}", root)]
    # The files of a global learning may be another project's.
    return [p for p in inside if found.source != GLOBAL or os.path.exists(f"{root}/{p}")]


def _portable(root: str, text: Any) -> Any:
    """Texts with the checkout's and the home's place on this machine taken out."""
    if isinstance(text, list):
        return [_portable(root, each) for each in text]
    if isinstance(text, dict):
        return {key: _portable(root, each) for key, each in text.items()}
    for folder, short in ((root, "."), (os.path.expanduser("~").rstrip(os.sep), "~")):
        if len(folder) > 1 and isinstance(text, str):
            spelled = r"[/\\]".join(map(re.escape, folder.split(os.sep)))  # Windows takes both.
            text = re.sub(rf"(?<![\w.~-]){spelled}(?![\w-]|\.\w)", short, text)
    return text
