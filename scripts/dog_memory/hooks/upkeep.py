"""Keeps dog working: the slow work that no prompt should wait for, and word of what is amiss."""

from __future__ import annotations

import os
import time

from dog_memory.core.files import remove
from dog_memory.core.paths import dog_home, names_in, state_path, unfinished_plan_path
from dog_memory.core.settings import Settings
from dog_memory.core.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.hooks.event import Answer, Event

# Long enough to outwait a hook. Whoever holds a lock for longer is bringing that index up to date.
_LOCK_PATIENCE = 2.0
_SESSION_EXPIRY_DAYS = 30


def report_faults(event: Event) -> Answer:
    cause = one_line(Settings().why_unreadable)
    notice = f"dog is using its default settings: {cause}" if cause else ""
    try:
        import sqlite3  # noqa: F401
    except ImportError as error:
        notice = f"dog is off: Python cannot load SQLite ({error}). Name another in DOG_PYTHON."
    return event.with_context("", "" if event.text("source") == "compact" else notice)


def keep_up(event: Event) -> None:
    from dog_memory.store.memory import Memory
    from dog_memory.store.mirror import Patience

    Memory(event.project(), Patience(_LOCK_PATIENCE)).catch_up()
    if event.name == "SessionStart":
        _tidy(event)


def _tidy(event: Event) -> None:
    from dog_memory.core import inbox
    from dog_memory.store import folders

    if os.path.exists(unfinished_plan_path()):
        from dog_memory.edits.apply import recover

        recover()
    inbox.prepare()
    if not event.in_codex and os.path.exists(dog_home("bin")):
        from dog_memory.cli.setup import follow_update

        follow_update()
    folders.refresh(event.project())
    oldest = time.time() - _SESSION_EXPIRY_DAYS * 86400
    for name in names_in(state_path("sessions")):
        path = state_path("sessions", name)
        if os.path.isfile(path) and os.path.getmtime(path) < oldest:
            remove(path)
