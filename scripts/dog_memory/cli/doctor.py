"""`doctor`. Each fault and note says what is the matter, then what to do."""

from __future__ import annotations

import errno
import glob
import json
import os
import platform
import shutil
import sqlite3
import sys
import time
from typing import Any

from dog_memory.cli.output import Progress
from dog_memory.cli.setup import state_in_codex
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import clock, failures, git, inbox, jsonl
from dog_memory.core.errors import DogError, explain, remedy
from dog_memory.core.files import is_open_to_others
from dog_memory.core.paths import (
    cache_path,
    dog_home,
    inbox_path,
    knowledge_home,
    state_path,
    with_tilde,
)
from dog_memory.core.project import masked_name
from dog_memory.core.settings import Settings
from dog_memory.core.text import counted, fit, one_line, shorten
from dog_memory.edits import journal
from dog_memory.learnings import importing
from dog_memory.learnings.display import copy_notices
from dog_memory.recall.brief import brief_text
from dog_memory.search.index import Index
from dog_memory.store import bases, folders
from dog_memory.store.entries import Entries
from dog_memory.store.entry import GLOBAL, KNOWLEDGE, PROJECT, TEAM
from dog_memory.store.memory import STORE_NAME, Memory
from dog_memory.store.mirror import Patience
from dog_memory.triggers.proof import problems_of

USAGE = """\
dog doctor [--json]

Shows which project and stores dog uses and how they are. Exits 1 on a fault, with its remedy."""
# A hook may hold a lock while it builds an index, and doctor should answer all the same.
_LOCK_PATIENCE = 5
# The client cuts the output of a failing command to about 10,000 characters.
_MOST_LISTED = 12
_LONGEST_LINE = 600
_DAY = 86400
# One failure may be a passing mishap, such as a full disk. This many in a day are not.
_FAILURES_IN_A_FAULT = 3
_LEAST_FREE_BYTES = 1_000_000
_MOVE_IT = "Move it out of the way."
_COUNTED_AS = {
    PROJECT: "in this project",
    TEAM: "in the team's folder",
    GLOBAL: "global",
    KNOWLEDGE: "from the knowledge base",
}


class Checkup:
    """Its methods that start with `check_` run in the order in which they stand."""

    def __init__(self, memory: Memory) -> None:
        self.memory, self.project, self.settings = memory, memory.project, Settings()
        self.lines: list[str] = []
        self.facts: dict[str, Any] = {}
        self.faults: list[str] = []
        self.notes: list[str] = []
        self.to_write = [dog_home(), dog_home("projects"), inbox_path(), state_path(), cache_path()]
        for name in filter(lambda name: name.startswith("check_"), vars(Checkup)):
            try:
                getattr(self, name)()
            except (DogError, OSError) as error:
                if not any(explain(error) in known for known in self.faults):
                    self.faults.append(explain(error))

    def show(self, label: str, text: str, **facts: object) -> None:
        """`text` is for people, and `facts` are the same for programs."""
        self.lines.append(f"{label:<12}{one_line(text)}")
        self.facts |= facts

    def check_project(self) -> None:
        project = self.project
        self.memory.folders = folders.folders_of(project, cached=False)
        why = (
            "a git repository with no origin," if project.is_git else "not in a git repository, so"
        )
        why += " known by its folder"
        if project.remote:
            why = f"a git repository, known by its remote {project.remote}"
        if project.root != project.main_root:
            why += f"; a worktree of {with_tilde(project.main_root)}"
        facts = {"root": project.root, "remote": project.remote, "why": why}
        self.show("Project", f"{with_tilde(project.root)}: {why}", project=facts)

    def check_folders(self) -> None:
        target = folders.folder_for_saving(self.project)
        store = os.path.join(target, STORE_NAME)
        why = f"named after {'the origin' if self.project.remote else 'the folder'}"
        if os.path.basename(target) != self.project.slug:
            why += ", with a hash because another project has that name"
        others = [
            {"path": path, "why": reason}
            for path, reason in self.memory.folders.items()
            if path != target
        ]
        self.show(
            "Store",
            f"{with_tilde(store)}: {why}",
            store={"path": store, "why": why, "also_read": others},
        )
        for other in others:
            self.show("Also read", f"{with_tilde(other['path'])}: {other['why']}")
        self.to_write += [target, store]
        for folder in self.memory.folders:
            for name in ("project.json", "muted.json"):
                jsonl.read_json(os.path.join(folder, name))

    def check_stores(self) -> None:
        memory, counts, indexes, unreadable = self.memory, dict.fromkeys(_COUNTED_AS, 0), [], []
        for place in memory.places():
            if place.source != TEAM and not os.path.isfile(place.path):
                self.faults.append(f"{with_tilde(place.path)} is not a file. {_MOVE_IT}")
                continue
            try:
                indexes.append(
                    {"of": place.source, "state": place.examine(), "path": place.index.path}
                )
                counts[place.source] += place.count(place.selection())
            except OSError as error:
                self.faults.append(f"The {place.source} store cannot be read. {explain(error)}")
                continue
            if place.unreadable_count():
                places = place.unreadable_places()
                unreadable += [{"path": path, "line": number} for path, number in places]
                self.faults.append(_unreadable(place, places))
        muted = len(memory.muted() & set(memory.team.ids()))
        amounts = ", ".join(f"{counts[kind]:,} {words}" for kind, words in _COUNTED_AS.items())
        amounts += f"; {muted:,} muted" if muted else ""
        self.show("Entries", amounts, counts={**counts, "muted": muted})
        states = "; ".join(f"{index['of']}: {index['state']}" for index in indexes)
        self.show("Index", states or "none needed yet", indexes=indexes)
        self.show("Unreadable", f"{len(unreadable) or 'none'}", unreadable=unreadable)
        self.notes += copy_notices(memory)

    def check_team(self) -> None:
        unread, root = "so the team's learnings are not read", self.project.root
        if self.memory.team.is_linked():
            self.notes.append(f".dog or .dog/learnings is a link, {unread}. Put a folder there.")
        tracked = self.project.is_git and git.git(root, "ls-files", "-t", ".dog/learnings")
        skipped = (line[2:] for line in (tracked or "").splitlines() if line.startswith("S "))
        if not all(os.path.exists(os.path.join(root, path)) for path in skipped):
            mend = "Run: git sparse-checkout add .dog"
            self.notes.append(f".dog is outside your sparse checkout, {unread}. {mend}")

    def check_triggers(self) -> None:
        found = self.memory.with_triggers()
        state = "" if self.settings["triggers.enabled"] else ", turned off by triggers.enabled"
        self.show("Triggers", f"in {counted(len(found), 'learning')}{state}")
        self.notes += (
            f'In "{shorten(each.entry["title"], 80)}", dog passes over {problem.rstrip(".")}.'
            f" Mend it, or run {remedy('mute' if each.source == TEAM else 'forget')} {each.id}"
            for each in found
            for problem in problems_of(each.entry)
        )

    def check_importable(self) -> None:
        found = self.facts["importable"] = []
        for path, whose in importing.nearby_stores(self.project).items():
            if count := importing.count_new(self.memory, path):
                found.append({"path": path, "new": count})
                self.notes.append(
                    f"{whose} has {counted(count, 'learning')} that {self.project.name} lacks."
                    f" If they belong here: {remedy('import')} {with_tilde(path)}"
                )

    def check_knowledge(self) -> None:
        names = [base.name for base in bases.registered()]
        self.show("Knowledge", ", ".join(names) or "no knowledge base", knowledge_bases=names)
        if names:
            from dog_memory.kb.registry import problems

            self.faults += problems()

    def check_brief(self) -> None:
        cost = len(brief_text(self.memory, self.settings))
        limit = self.settings["recall.session_start.characters"]
        text = f"{cost:,} of at most {limit:,} characters at the start of a session"
        text = text if self.settings.recalls("session_start") else "turned off"
        self.show("Brief", text, brief={"characters": cost, "limit": limit})

    def check_journal(self) -> None:
        """Settle an apply or undo that was killed half way."""
        finished = ["An interrupted apply or undo had written everything, and is now finished."]
        notes = (journal.recover() or finished) if journal.pending() else []
        text = "an interrupted change was settled" if notes else "nothing interrupted"
        self.show("Journal", text, recovered=notes)
        self.notes += notes

    def check_drafts(self) -> None:
        waiting = inbox.waiting()
        self.show("Drafts", f"{len(waiting) or 'none'} waiting", drafts=waiting)
        if waiting:
            self.notes.append(
                f"Not stored yet: {_listed([*map(with_tilde, waiting)])}. Give a draft to `save`"
                f" and a plan to `apply`, or delete it. They expire after {inbox.EXPIRY_DAYS} days."
            )

    def check_hook_log(self) -> None:
        def of_the_last(days: int) -> list[dict[str, object]]:
            since = time.time() - days * _DAY
            return [
                f for f in failures.logged_failures() if (clock.parse(f.get("ts")) or 0) > since
            ]

        recent, today = of_the_last(7), len(of_the_last(1))
        amount = counted(len(recent), "failure") if recent else "no failures"
        self.show("Hooks", f"{amount} in the last 7 days", hook_failures=recent)
        for failure in recent[-_FAILURES_IN_A_FAULT:]:
            self.show("", f"{failure.get('ts')} {failure.get('event')}: {failure.get('error')}")
        if today:
            (self.faults if today >= _FAILURES_IN_A_FAULT else self.notes).append(
                f"{counted(today, 'failure')} in the last day. Mend what the errors name, or report"
                f" them with {with_tilde(failures.log_path())}; then delete that file."
            )

    def check_programs(self) -> None:
        python = {"version": platform.python_version(), "path": sys.executable}
        self.show("Python", f"{python['version']} at {with_tilde(sys.executable)}", python=python)
        probe = Index("probe")
        probe.move_to_memory()
        probe.state()
        text = f"{sqlite3.sqlite_version}, {'with' if probe.has_fts5 else 'without'} FTS5"
        self.show(
            "SQLite", text, sqlite={"version": sqlite3.sqlite_version, "fts5": probe.has_fts5}
        )
        if not probe.has_fts5:
            self.notes.append("Without FTS5 search is slower. Name a Python with it in DOG_PYTHON.")
        version = (git.git(self.project.root, "--version") or "").removeprefix("git version ")
        self.show("git", version or "not found", git=version)
        if not version and self.project.is_git:
            self.faults.append("git cannot be run, so the origin is unknown. Put git on PATH.")

    def check_codex(self) -> None:
        state, faults = state_in_codex()
        self.show("Codex", state, codex=state)
        self.faults += faults

    def check_home(self) -> None:
        self.faults += self.settings.problems
        for path in filter(os.path.lexists, self.to_write):
            if not os.path.isdir(path) and not path.endswith(STORE_NAME):
                self.faults.append(f"{with_tilde(path)} is not a folder. {_MOVE_IT}")
        existing = [*filter(os.path.exists, self.to_write)] or [os.path.dirname(dog_home())]
        if closed := [with_tilde(p) for p in existing if not os.access(p, os.R_OK | os.W_OK)]:
            self.faults.append(explain(OSError(errno.EROFS, "Cannot be written", _listed(closed))))
        if shutil.disk_usage(existing[0]).free < _LEAST_FREE_BYTES:
            self.faults.append("The disk that holds ~/.dog is full. Free some space.")
        for path in (dog_home(), dog_home("projects"), knowledge_home()):
            self.notes += (
                f"{with_tilde(copy)} is a sync tool's conflict copy, and is not read."
                f" To take in one of its files of learnings: {remedy('import')} FILE"
                for copy in filter(folders.is_conflict_copy, glob.glob(glob.escape(path) + "?*"))
            )
        if os.path.isdir(dog_home()) and is_open_to_others(dog_home()):
            self.notes.append("Other users can look into ~/.dog. To close it: chmod 700 ~/.dog")


def run_doctor(call: Call) -> None:
    call.expect_no_words()
    call.patience = Patience(_LOCK_PATIENCE, progress=Progress("Indexing"))
    checkup = Checkup(call.memory())
    faults, lines = list(dict.fromkeys(checkup.faults)), [*checkup.lines, ""]
    for label, texts in (("Fault", faults), ("Note", checkup.notes)):
        listed = (f"{label}: {one_line(text)}" for text in texts)
        more = "{:,} more not shown; --json gives all."
        lines += fit(listed, most=_MOST_LISTED, total=len(texts), more=more)
    facts = {"ok": not faults, "faults": faults, "notes": checkup.notes, **checkup.facts}
    report = json.dumps([facts, lines if faults else [*lines, "No faults found."]])
    for name in {*map(os.path.basename, folders.all_folders())} - {checkup.project.slug}:
        # A shell script may have named a folder with a password.
        report = report.replace(json.dumps(name)[1:-1], json.dumps(masked_name(name))[1:-1])
    facts, lines = json.loads(report)
    call.reply(facts, (shorten(line, _LONGEST_LINE) for line in lines))
    if faults:
        raise DogError(f"{counted(len(faults), 'fault')} found. Each names its remedy.")


def _unreadable(store: Entries, places: list[tuple[str, int]]) -> str:
    names = [str(number) for _, number in places]
    what, mend = "line", "Make each a UTF-8 JSON object with a title or body, or delete it."
    if store.source == TEAM:
        names = [os.path.basename(path) for path, _ in places]
        what, mend = "file", "Resolve the merge conflict or mend the JSON, or delete the file."
    amount = counted(len(names), f"unreadable {what}")
    return f"{with_tilde(store.path)} has {amount}: {_listed(names)}. {mend}"


def _listed(names: list[str]) -> str:
    return ", ".join(fit(names, most=_MOST_LISTED, total=len(names), more="…"))


DOCTOR = Verb(USAGE, run_doctor)
