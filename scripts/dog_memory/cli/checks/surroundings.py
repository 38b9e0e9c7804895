"""Checks of what dog runs on, and of what its hooks and commands leave behind."""

from __future__ import annotations

import os
import platform
import shutil
import sqlite3
import sys
import time

from dog_memory.cli.checks.checkup import Checkup
from dog_memory.core import clock, failures, git, inbox
from dog_memory.core.files import is_open_to_others
from dog_memory.core.paths import cache_path, dog_home, inbox_path, state_path, with_tilde
from dog_memory.core.settings import Settings
from dog_memory.core.text import counted
from dog_memory.edits import apply, journal
from dog_memory.recall.brief import brief_text
from dog_memory.search.index import Index
from dog_memory.store.memory import Memory

_DAY = 86400
_RECENT_DAYS = 7
# One failure may be a passing mishap, such as a full disk. This many in a day are not.
_FAILURES_IN_A_FAULT = 3
_MOST_NAMED = 5
_LEAST_FREE_BYTES = 1_000_000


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
        names = ", ".join(map(with_tilde, waiting[:_MOST_NAMED]))
        checkup.notes.append(
            f"Not stored yet: {names}{', …' * (len(waiting) > _MOST_NAMED)}. Give a draft to `save`"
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
    for failure in recent[-_MOST_NAMED:]:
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
