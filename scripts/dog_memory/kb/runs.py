"""A run: the learning of what a scan found, over any number of batches and sessions.

run.json is rewritten by scans and when the run ends. What happened to memories is appended to
run.jsonl, by id only, so that purging a memory leaves its text nowhere.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from dog_memory.core import clock, git, jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.files import append_durably, remove, remove_leftovers, write_atomically
from dog_memory.core.paths import knowledge_home
from dog_memory.core.text import decode

if TYPE_CHECKING:
    from dog_memory.store.bases import Base
    from dog_memory.store.summaries import Summaries

CREATED, UPDATED, WITHDRAWN, RESTORED = "created", "updated", "withdrawn", "restored"


@dataclass
class Run:
    started: str = ""
    finished: str = ""
    scanned: str = ""
    # Records with this scan number or a later one were made in this run.
    first_scan: int = 0
    head: str = ""
    files: int = 0
    # The selection: these folders, and of those the newest so many, which were `picked`.
    only: list[str] = field(default_factory=list)
    newest: int = 0
    picked: list[str] = field(default_factory=list)
    unselected: int = 0
    # Whether the user has said how much to learn, so that a resumed run does not ask again.
    is_sized: bool = False
    renamed: int = 0
    removed: int = 0
    # For each reason, a `count` and the first `paths`.
    skipped: dict[str, Any] = field(default_factory=dict)
    pull: str = ""
    notes: list[str] = field(default_factory=list)

    def is_open(self) -> bool:
        return bool(self.started and not self.finished)


def load(base: Base) -> Run:
    """The latest run. It has not `started` if there is none, or if its file is damaged."""
    try:
        stored = jsonl.read_json(base.state_path("run.json"))
    except DogError:
        return Run()
    blank = asdict(Run())
    return Run(**{key: stored[key] for key in blank if type(stored.get(key)) is type(blank[key])})


def save(base: Base, run: Run) -> None:
    remove_leftovers(base.state_path("run.json"))
    jsonl.write_json(base.state_path("run.json"), vars(run))


def start(base: Base, scan: int) -> Run:
    remove(base.state_path("run.jsonl"))
    return Run(started=clock.now(), first_scan=scan)


def finish(base: Base, run: Run) -> None:
    """End the run. Its commit is noted only if no file was left out of the selection."""
    if run.head and not run.unselected:
        for path in _commit_files(base):
            remove_leftovers(path)
            write_atomically(path, f"{run.head}\n".encode())
    run.finished = run.finished or clock.now()
    save(base, run)


def finish_if_done(base: Base, summaries: Summaries) -> None:
    """The caller holds the lock on the summaries."""
    if not summaries.pending(base):
        run = load(base)
        if run.is_open() and run.scanned:
            finish(base, run)


def last_commit(base: Base) -> str:
    """Of the base's last finished run, else of any base's. Empty if there is none."""
    for path in _commit_files(base):
        try:
            with open(path, "rb") as handle:
                commit = decode(handle.read(1000)).strip()
        except (OSError, ValueError):
            continue
        if git.is_commit_id(commit):
            return commit
    return ""


def log(base: Base, outcomes: dict[str, str]) -> None:
    """Note what is about to happen to the memories with these ids."""
    if outcomes:
        append_durably(base.state_path("run.jsonl"), jsonl.line_for(outcomes))


def outcomes(base: Base) -> dict[str, str]:
    """What the run did to each memory. One that it made and then updated counts as made."""
    found: dict[str, str] = {}
    for logged in jsonl.read_objects(base.state_path("run.jsonl")):
        for memory_id, outcome in logged.items():
            if (found.get(memory_id), outcome) != (CREATED, UPDATED):
                found[memory_id] = outcome
    return found


def _commit_files(base: Base) -> tuple[str, str]:
    return base.state_path("last-commit"), knowledge_home("last-commit")
