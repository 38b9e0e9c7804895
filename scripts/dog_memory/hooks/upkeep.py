"""The async hook: the slow work that no prompt should wait for."""

from __future__ import annotations

import os
import time

from dog_memory.core.files import remove
from dog_memory.core.paths import names_in, state_path, unfinished_plan_path
from dog_memory.store.memory import Memory
from dog_memory.store.mirror import Patience

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.hooks.event import Event

# Long enough to outwait a hook. Whoever holds a lock for longer is bringing that index up to date.
_LOCK_PATIENCE = 2.0
_SESSION_EXPIRY_DAYS = 30


def keep_up(event: Event) -> None:
    Memory(event.project(), Patience(_LOCK_PATIENCE)).catch_up()
    if event.name == "SessionStart":
        _tidy()


def _tidy() -> None:
    from dog_memory.core import inbox
    from dog_memory.store import usage

    if os.path.exists(unfinished_plan_path()):
        from dog_memory.edits.apply import recover

        recover()
    inbox.prepare()
    usage.compact()
    oldest = time.time() - _SESSION_EXPIRY_DAYS * 86400
    for name in names_in(state_path("sessions")):
        path = state_path("sessions", name)
        if os.path.isfile(path) and os.path.getmtime(path) < oldest:
            remove(path)
