"""A hook event, what its conversation has been told, and the answers that the client takes."""

from __future__ import annotations

import os

from dog_memory.core.errors import BusyError
from dog_memory.core.files import Lock, append_quickly, remove
from dog_memory.core.paths import name_for, state_path
from dog_memory.core.text import encode, fit, printable, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from dog_memory.core.project import Project
    from dog_memory.store.memory import Memory

Answer = dict[str, "Any"]

SHELL_TOOLS = ("Bash", "PowerShell", "Monitor")
EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch")
ROOM = 9000  # The client replaces more than 10,000 characters with a preview.
SECONDS_TO_ASK = 2  # How long a question to the user may wait for a lock, and for an index.
_SHORTEST_LINE = 80
_LOCK_SECONDS = 0.05
_INDEXING_SECONDS = 0.2  # That covers a few hundred entries.


class Event:
    def __init__(self, fields: dict[str, Any], in_codex: bool = False) -> None:
        self.fields = fields
        self.in_codex = in_codex
        self.name = self.text("hook_event_name")
        self.session_id = self.text("session_id")
        self.agent_id = self.text("agent_id")  # Empty in the main conversation.
        self.tool = self.text("tool_name")
        self.is_asked = False  # Whether a handler has put this call to the user already.
        self._project: Project | None = None

    def text(self, *keys: str) -> str:
        """The string under `keys`, one inside the other; "" for anything else."""
        value: object = self.fields
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, str) else ""

    def project(self) -> Project:
        from dog_memory.core.project import find_project

        self._project = self._project or find_project(self.text("cwd"), self.session_id)
        return self._project

    def memory(
        self, lock: float = _LOCK_SECONDS, indexing: float | None = _INDEXING_SECONDS
    ) -> Memory:
        """By default it answers at once, or not at all. The async hook does the rest."""
        from dog_memory.store.memory import Memory
        from dog_memory.store.mirror import Patience

        return Memory(self.project(), Patience(lock, indexing))

    def turn(self) -> ConversationLog:
        """Since the user's last prompt: the calls held, and "web" and "learn" if they were used."""
        return ConversationLog(self, "turn", shared=True)

    def why_distrusted(self) -> str:
        """Why a lesson that is saved now may not be the user's; "" if there is no such doubt."""
        if self.agent_id:
            return "A subagent wants to save a learning."
        if "web" in self.turn() or self._has_searched_in_codex():
            return "This turn has used the web or an MCP tool, whose text could plant a learning."
        return ""

    def _has_searched_in_codex(self) -> bool:
        """Its web search runs on the server, so only the transcript tells of it."""
        if not (self.in_codex and os.path.isfile(self.text("transcript_path"))):
            return False
        turn = self.text("turn_id").encode()
        with open(self.text("transcript_path"), "rb") as lines:
            has_begun = any(turn in line for line in lines)
            return has_begun and any(b'"type":"web_search_call"' in line for line in lines)

    def with_context(self, context: str, notice: str = "") -> Answer:
        """Tell the model `context`, and the user `notice`."""
        return self._answer({"additionalContext": context} if context else {}, notice)

    def with_decision(self, decision: str, reason: str, notice: str = "") -> Answer:
        """Answer "allow", "ask" or "deny" to the tool call."""
        self.is_asked |= decision == "ask"
        output = {"permissionDecision": decision, "permissionDecisionReason": reason}
        return self._answer(output, notice)

    def asking(self, effects: list[str]) -> Answer:
        """Put the call to the user, if it has any of these effects to approve."""
        effects = list(dict.fromkeys(filter(None, effects)))
        shown = [_within(printable(effect), ROOM // len(effects)) for effect in effects]
        # The client appends the plugin's name, which would pass for part of a diff's last line.
        reason = "\n\n".join([*shown, "Nothing changes unless this is approved."])
        return self.with_decision("ask", reason) if effects else {}

    def _answer(self, output: dict[str, str], notice: str) -> Answer:
        """Half a surrogate pair is spelled out, since the client would pass it on to the API."""
        output = {key: encode(text).decode() for key, text in output.items()}
        answer: Answer = {"systemMessage": encode(notice).decode()} if notice else {}
        if output:
            answer["hookSpecificOutput"] = {"hookEventName": self.name, **output}
        return answer


def _within(text: str, room: int) -> str:
    """Long lines are cut before any is left out, so that the last thing to approve is seen too."""
    if len(text) <= room:
        return text
    lines = text.split("\n")
    cut = (shorten(line, max(room // len(lines) - 2, _SHORTEST_LINE)) for line in lines)
    return "\n".join(fit(cut, room, total=len(lines), more="… and {:,} more lines"))


class ConversationLog:
    """What one conversation has been given or has done, as keys that hold no text of the user's.

    A subagent shares its parent's session but not its context, so it has logs of its own, apart
    from those that are `shared` by the whole session.
    """

    def __init__(self, event: Event, subject: str = "shown", shared: bool = False) -> None:
        conversation = name_for(f"{event.session_id} {'' if shared else event.agent_id}")
        self._path = state_path("sessions", f"{conversation}.{subject}")

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def keys(self) -> list[str]:
        try:
            with open(self._path, "rb") as handle:
                return os.fsdecode(handle.read()).splitlines()
        except OSError:
            return []

    def append(self, keys: Iterable[str]) -> bool:
        """Note `keys` in their order, and say whether that worked."""
        try:
            if lines := "".join(f"{key}\n" for key in keys):
                append_quickly(self._path, lines.encode())
        except OSError:
            return False
        return True

    def claim(self, keys: Iterable[str]) -> set[str]:
        """Note `keys`, and return the new ones. Of hooks that run at once, one gets each."""
        wanted = set(keys)
        try:
            with Lock(self._path + ".lock", _LOCK_SECONDS):
                wanted -= set(self.keys())
                self.append(wanted)
        except (BusyError, OSError):
            pass  # Saying a thing twice is better than not saying it.
        return wanted

    def clear(self) -> None:
        if os.path.exists(self._path) and os.access(os.path.dirname(self._path), os.W_OK):
            remove(self._path)
