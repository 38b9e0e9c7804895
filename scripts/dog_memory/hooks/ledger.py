"""What each conversation has been given, as one key a line: never text of prompts or notes."""

from __future__ import annotations

import os

from dog_memory.core.errors import BusyError
from dog_memory.core.files import append_quickly, locked, remove
from dog_memory.core.paths import name_for, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from dog_memory.hooks.event import Event

_PATIENCE = 0.05


class Ledger:
    """A subagent shares its parent's session id but not its context, so each has its own."""

    def __init__(self, event: Event, subject: str = "shown") -> None:
        conversation = name_for(f"{event.session_id} {event.text('agent_id')}")
        self._path = state_path("sessions", f"{conversation}.{subject}")

    def keys(self) -> list[str]:
        try:
            with open(self._path, encoding="ascii", errors="replace") as handle:
                return handle.read().split()
        except OSError:
            return []

    def claim(self, keys: Iterable[str]) -> set[str]:
        """Note `keys`, and return the new ones. Of hooks that run at once, one gets each."""
        wanted = set(keys)
        try:
            with locked(self._path + ".lock", _PATIENCE):
                wanted -= set(self.keys())
                append_quickly(self._path, "".join(f"{key}\n" for key in wanted).encode())
        except (BusyError, OSError):
            pass  # Saying a thing twice is better than not saying it.
        return wanted

    def clear(self) -> None:
        if os.access(os.path.dirname(self._path), os.W_OK):
            remove(self._path)
