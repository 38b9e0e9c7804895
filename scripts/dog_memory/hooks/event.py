"""A hook event, and the shapes of the answers that the client understands."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dog_memory.core.project import Project
    from dog_memory.store.memory import Memory

    Answer = dict[str, Any]

_LOCK_SECONDS = 0.03
_INDEXING_SECONDS = 0.2  # That covers a few hundred entries.


class Event:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields
        self.name = self.text("hook_event_name")
        self.session_id = self.text("session_id")

    def text(self, *keys: str) -> str:
        """The string under `keys`, one inside the other; "" for anything else."""
        value: object = self.fields
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, str) else ""

    def project(self) -> Project:
        from dog_memory.core.project import find_project

        return find_project(self.text("cwd"), self.session_id)

    def memory(self) -> Memory:
        """As a hook may use it: at once, or not at all. The async hook does the rest."""
        from dog_memory.store.memory import Memory
        from dog_memory.store.mirror import Patience

        return Memory(self.project(), Patience(_LOCK_SECONDS, _INDEXING_SECONDS))

    def with_context(self, context: str, notice: str = "") -> Answer:
        """Tell the model `context`, and the user `notice`."""
        if not context:
            return {}
        output = {"hookEventName": self.name, "additionalContext": context}
        return {"hookSpecificOutput": output, **({"systemMessage": notice} if notice else {})}
