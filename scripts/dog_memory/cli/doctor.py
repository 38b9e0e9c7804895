"""`doctor`. Each fault and note says what is the matter, then what to do."""

from __future__ import annotations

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
from dog_memory.core.paths import cache_path, dog_home, inbox_path, state_path, with_tilde
from dog_memory.core.remotes import masked_name
from dog_memory.core.settings import Settings
from dog_memory.core.text import counted, fit, one_line, shorten
from dog_memory.edits import apply, journal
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
_RECENT_DAYS = 7
# One failure may be a passing mishap, such as a full disk. This many in a day are not.
_FAILURES_IN_A_FAULT = 3
_MOST_NAMED = 10
_LEAST_FREE_BYTES = 1_000_000
_COUNTED_AS = {
    PROJECT: "in this project",
    TEAM: "in the team's folder",
    GLOBAL: "global",
    KNOWLEDGE: "from the knowledge base",
}


class Checkup:
    def __init__(self) -> None:
        self.lines: list[tuple[str, str]] = []  # (label, text), for people
        self.facts: dict[str, Any] = {}  # the same for programs
        self.faults: list[str] = []
        self.notes: list[str] = []

    def show(self, label: str, text: str) -> None:
        self.lines.append((label, text))

    def require_writable(self, path: str) -> None:
        """Note a fault unless `path` can be written, or else be made."""
        while not os.path.lexists(path):
            path = os.path.dirname(path)
        fault = (
            f"{with_tilde(path)} cannot be written, so saving fails. Check its permissions; under"
            " the sandbox, add it to sandbox.filesystem.allowWrite in Claude Code's settings.json."
        )
        if not os.access(path, os.R_OK | os.W_OK) and fault not in self.faults:
            self.faults.append(fault)


def check_project(checkup: Checkup, memory: Memory) -> None:
    project = memory.project
    memory.folders = folders.folders_of(project, cached=False)
    if project.remote:
        why = f"a git repository, known by its remote {project.remote}"
    elif project.is_git:
        why = "a git repository with no origin, known by its folder"
    else:
        why = "not in a git repository, so known by its folder"
    if project.root != project.main_root:
        why += f"; a worktree of {with_tilde(project.main_root)}"
    checkup.show("Project", f"{with_tilde(project.root)}: {why}")
    target = folders.folder_for_saving(project)
    is_slug = os.path.basename(target) == project.slug
    named = f"named after {'the origin' if project.remote else 'the folder'}"
    named += "" if is_slug else ", with a hash because another project has that name"
    store = os.path.join(target, STORE_NAME)
    checkup.show("Store", f"{with_tilde(store)}: {named}")
    others = {folder: reason for folder, reason in memory.folders.items() if folder != target}
    for folder, reason in others.items():
        checkup.show("Also read", f"{with_tilde(folder)}: {reason}")
    checkup.facts["project"] = {"root": project.root, "remote": project.remote, "why": why}
    also_read = [{"path": folder, "why": reason} for folder, reason in others.items()]
    checkup.facts["store"] = {"path": store, "why": named, "also_read": also_read}
    for path in (target, store):
        checkup.require_writable(path)
    for folder in memory.folders:
        for name in ("project.json", "muted.json"):
            try:
                jsonl.read_json(os.path.join(folder, name))
            except DogError as error:
                checkup.faults.append(str(error))


def check_stores(checkup: Checkup, memory: Memory) -> None:
    counts = dict.fromkeys(_COUNTED_AS, 0)
    indexes = []
    checkup.facts["unreadable"] = []
    for place in memory.places():
        path = place.path
        if place.source != TEAM and not os.path.isfile(path):
            checkup.faults.append(f"{with_tilde(path)} is not a file. Move it out of the way.")
            continue
        try:
            state, count = place.examine(), place.count(place.selection())
        except OSError as error:
            checkup.faults.append(f"The {place.source} store cannot be read. {explain(error)}")
            continue
        counts[place.source] += count
        indexes.append({"of": place.source, "state": state, "path": place.index.path})
        if place.unreadable_count():
            _name_unreadable(checkup, place)
    muted = len(memory.muted() & set(memory.team.ids()))
    amounts = [f"{counts[kind]:,} {words}" for kind, words in _COUNTED_AS.items()]
    checkup.show("Entries", ", ".join(amounts) + (f"; {muted:,} muted" if muted else ""))
    states = "; ".join(f"{index['of']}: {index['state']}" for index in indexes)
    checkup.show("Index", states or "none needed yet")
    checkup.show("Unreadable", f"{len(checkup.facts['unreadable']) or 'none'}")
    checkup.facts.update(counts={**counts, "muted": muted}, indexes=indexes)
    checkup.notes += copy_notices(memory)


def check_team(checkup: Checkup, memory: Memory) -> None:
    unread, root = "so the team's learnings are not read", memory.project.root
    if memory.team.is_linked():
        checkup.notes.append(f".dog or .dog/learnings is a link, {unread}. Put a folder there.")
    tracked = memory.project.is_git and git.git(root, "ls-files", "-t", ".dog/learnings")
    skipped = (line[2:] for line in (tracked or "").splitlines() if line.startswith("S "))
    if not all(os.path.exists(os.path.join(root, path)) for path in skipped):
        mend = "Run: git sparse-checkout add .dog"
        checkup.notes.append(f".dog is outside your sparse checkout, {unread}. {mend}")


def check_triggers(checkup: Checkup, memory: Memory) -> None:
    found = memory.with_triggers()
    state = "" if Settings()["triggers.enabled"] else ", turned off by triggers.enabled"
    checkup.show("Triggers", f"in {counted(len(found), 'learning')}{state}")
    broken = [(each, problem) for each in found for problem in problems_of(each.entry)]
    checkup.facts["broken_triggers"] = [{"id": each.id, "why": why} for each, why in broken]
    for each, problem in broken:
        verb = "mute" if each.source == TEAM else "forget"
        checkup.notes.append(
            f'In "{shorten(each.entry["title"], 80)}" (id: {each.id}), dog passes over'
            f" {problem.rstrip('.')}. Mend it, or run {remedy(verb)} {each.id}"
        )


def check_codex(checkup: Checkup, _: Memory) -> None:
    checkup.facts["codex"], faults = state_in_codex()
    checkup.show("Codex", checkup.facts["codex"])
    checkup.faults += faults


def check_importable(checkup: Checkup, memory: Memory) -> None:
    """Offer what other stores hold and this project lacks."""
    found = checkup.facts["importable"] = []
    for path, whose in importing.nearby_stores(memory.project).items():
        if count := importing.count_new(memory, path):
            found.append({"path": path, "new": count})
            checkup.notes.append(
                f"{whose} has {counted(count, 'learning')} that {memory.project.name} lacks."
                f" If they belong here: {remedy('import')} {with_tilde(path)}"
            )


def check_knowledge(checkup: Checkup, _: Memory) -> None:
    names = [base.name for base in bases.registered()]
    checkup.show("Knowledge", ", ".join(names) or "no knowledge base")
    checkup.facts["knowledge_bases"] = names
    if names:
        from dog_memory.kb.registry import problems

        checkup.faults += [each for each in problems() if each not in checkup.faults]


def check_programs(checkup: Checkup, memory: Memory) -> None:
    probe = Index("probe")
    probe.move_to_memory()
    probe.state()
    git_version = (git.git(memory.project.root, "--version") or "").removeprefix("git version ")
    python, full_text = platform.python_version(), "with" if probe.has_fts5 else "without"
    checkup.show("Python", f"{python} at {with_tilde(sys.executable)}")
    checkup.show("SQLite", f"{sqlite3.sqlite_version}, {full_text} FTS5")
    checkup.show("git", git_version or "not found")
    checkup.facts.update(
        python={"version": python, "path": sys.executable},
        sqlite={"version": sqlite3.sqlite_version, "fts5": probe.has_fts5},
        git=git_version,
    )
    if not probe.has_fts5:
        checkup.notes.append("Without FTS5 search is slower. Name a Python with it in DOG_PYTHON.")
    if not git_version and memory.project.is_git:
        checkup.faults.append("git cannot be run, so the origin is unknown. Put git on PATH.")


def check_home(checkup: Checkup, _: Memory) -> None:
    for folder in (dog_home(), dog_home("projects"), inbox_path(), state_path(), cache_path()):
        if os.path.lexists(folder) and not os.path.isdir(folder):
            checkup.faults.append(f"{with_tilde(folder)} is not a folder. Move it out of the way.")
        else:
            checkup.require_writable(folder)
    checkup.faults += Settings().problems
    if not os.path.isdir(dog_home()):
        return
    if shutil.disk_usage(dog_home()).free < _LEAST_FREE_BYTES:
        checkup.faults.append("The disk that holds ~/.dog is full. Free some space.")
    if is_open_to_others(dog_home()):
        checkup.notes.append("Other users can look into ~/.dog. To close it: chmod 700 ~/.dog")


def check_drafts(checkup: Checkup, _: Memory) -> None:
    waiting = checkup.facts["drafts"] = inbox.waiting()
    checkup.show("Drafts", f"{len(waiting) or 'none'} waiting")
    if waiting:
        checkup.notes.append(
            f"Not stored yet: {_listed([*map(with_tilde, waiting)])}. Give a draft to `save`"
            f" and a plan to `apply`, or delete it. They expire after {inbox.EXPIRY_DAYS} days."
        )


def check_journal(checkup: Checkup, _: Memory) -> None:
    """Settle an apply or undo that was killed half way."""
    was_interrupted = journal.pending() is not None
    notes = apply.recover()
    if was_interrupted and not notes:
        notes = ["An interrupted apply or undo had written everything, and is now finished."]
    checkup.facts["recovered"] = notes
    checkup.show("Journal", "an interrupted change was settled" if notes else "nothing interrupted")
    checkup.notes += notes


def check_hook_log(checkup: Checkup, _: Memory) -> None:
    aged = [
        (time.time() - (clock.parse(failure.get("ts")) or 0), failure)
        for failure in failures.logged_failures()
    ]
    recent = [failure for age, failure in aged if age < _RECENT_DAYS * _DAY]
    checkup.facts["hook_failures"] = recent
    amount = counted(len(recent), "failure") if recent else "no failures"
    checkup.show("Hooks", f"{amount} in the last {_RECENT_DAYS} days")
    for failure in recent[-_FAILURES_IN_A_FAULT:]:
        checkup.show("", f"{failure.get('ts')} {failure.get('event')}: {failure.get('error')}")
    today = sum(age < _DAY for age, _ in aged)
    if today:
        (checkup.faults if today >= _FAILURES_IN_A_FAULT else checkup.notes).append(
            f"{counted(today, 'failure')} in the last day. Mend what the errors name, or report"
            f" them with {with_tilde(failures.log_path())}; then delete that file."
        )


def check_brief(checkup: Checkup, memory: Memory) -> None:
    settings = Settings()
    cost, limit = len(brief_text(memory, settings)), settings["recall.session_start.characters"]
    checkup.facts["brief"] = {"characters": cost, "limit": limit}
    text = f"{cost:,} of at most {limit:,} characters at the start of a session"
    checkup.show("Brief", text if settings.recalls("session_start") else "turned off")


def _name_unreadable(checkup: Checkup, source: Entries) -> None:
    places = source.unreadable_places()
    found = [{"path": path, "line": number} for path, number in places]
    if source.source == TEAM:
        names = [os.path.basename(path) for path, _ in places]
        what, mend = "file", "Resolve the merge conflict or mend the JSON, or delete the file."
    else:
        names = [str(number) for _, number in places]
        what, mend = "line", "Make each a UTF-8 JSON object with a title or body, or delete it."
    checkup.facts["unreadable"] += found
    amount = counted(len(names), f"unreadable {what}")
    checkup.faults.append(f"{with_tilde(source.path)} has {amount}: {_listed(names)}. {mend}")


def _listed(names: list[str]) -> str:
    return ", ".join(fit(names, most=_MOST_NAMED, total=len(names), more="…"))


CHECKS = (
    check_project,
    check_stores,
    check_team,
    check_triggers,
    check_importable,
    check_knowledge,
    check_brief,
    check_journal,
    check_drafts,
    check_hook_log,
    check_programs,
    check_codex,
    check_home,
)


def run_doctor(call: Call) -> None:
    call.none()
    memory = Memory(call.project(), Patience(_LOCK_PATIENCE, progress=Progress("Indexing")))
    checkup = _run_checks(memory)
    facts = {"ok": not checkup.faults, "faults": checkup.faults, "notes": checkup.notes}
    # A shell script may have named a folder with a password.
    names = [os.path.basename(folder) for folder in folders.all_folders()]
    logins = [name for name in names if name not in (masked_name(name), memory.project.slug)]
    lines = (shorten(line, _LONGEST_LINE) for line in _masked(_as_lines(checkup), logins))
    call.reply(_masked(facts | checkup.facts, logins), lines)
    if checkup.faults:
        raise DogError(f"{counted(len(checkup.faults), 'fault')} found. Each names its remedy.")


def _run_checks(memory: Memory) -> Checkup:
    checkup = Checkup()
    for check in CHECKS:
        try:
            check(checkup, memory)
        except (DogError, OSError) as error:
            fault = explain(error)
            if not any(fault in known for known in checkup.faults):
                checkup.faults.append(fault)
    return checkup


def _as_lines(checkup: Checkup) -> list[str]:
    lines = [*(f"{label:<12}{one_line(text)}" for label, text in checkup.lines), ""]
    for label, texts in (("Fault", checkup.faults), ("Note", checkup.notes)):
        listed = (f"{label}: {one_line(text)}" for text in texts)
        more = "{:,} more not shown; --json gives all."
        lines += fit(listed, most=_MOST_LISTED, total=len(texts), more=more)
    return lines if checkup.faults else [*lines, "No faults found."]


def _masked(value: Any, logins: list[str]) -> Any:
    if isinstance(value, dict):
        return {key: _masked(member, logins) for key, member in value.items()}
    if isinstance(value, list):
        return [_masked(item, logins) for item in value]
    for name in logins if isinstance(value, str) else ():
        value = value.replace(name, masked_name(name))
    return value


DOCTOR = Verb(USAGE, run_doctor)
