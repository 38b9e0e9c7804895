"""The async hook: the slow work that no prompt should wait for."""

from __future__ import annotations

import os
import sqlite3
import time

from dog_memory.core.errors import BusyError
from dog_memory.core.files import remove
from dog_memory.core.paths import names_in, state_path, unfinished_plan_path
from dog_memory.learnings.library import Library
from dog_memory.recall.memory import Memory
from dog_memory.search.index import is_busy, is_damage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.hooks.event import Event
    from dog_memory.learnings.catalog import Catalog

# Long enough to outwait a hook. Whoever holds a lock for longer is bringing that index up to date.
_LOCK_PATIENCE = 2.0
_SESSION_EXPIRY_DAYS = 30


def keep_up(event: Event) -> None:
    memory = Memory(Library(event.project(), patience=_LOCK_PATIENCE))
    for catalog in memory.learnings + memory.core:
        _catch_up(catalog)
    if memory.bases:
        from dog_memory.kb.surface import refresh_summaries

        refresh_summaries()
    if event.name == "SessionStart":
        _tidy()


def _catch_up(catalog: Catalog) -> None:
    try:
        catalog.sync()
    except (BusyError, sqlite3.Error) as error:
        if is_damage(error):
            catalog.index.discard()
            catalog.sync()
        elif not is_busy(error):
            raise


def _tidy() -> None:
    from dog_memory.core import inbox
    from dog_memory.learnings import recall_counts

    if os.path.exists(unfinished_plan_path()):
        from dog_memory.edits.apply import recover

        recover()
    inbox.prepare()
    recall_counts.compact()
    oldest = time.time() - _SESSION_EXPIRY_DAYS * 86400
    for name in names_in(state_path("sessions")):
        path = state_path("sessions", name)
        if os.path.isfile(path) and os.path.getmtime(path) < oldest:
            remove(path)
