"""`hook`: answers the event on stdin. It never fails, and is silent with nothing to say."""

from __future__ import annotations

import json
import sys

from dog_memory.cli.verbs import Verb
from dog_memory.core.text import decode
from dog_memory.hooks.event import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.cli.verbs import Call
    from dog_memory.hooks.event import Answer

_FILE_TOOLS = ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit")


def run_hook(call: Call) -> None:
    name = "hook"
    try:
        text = decode(sys.stdin.buffer.read())
        fields = json.loads(text) if text.strip() else None
        if isinstance(fields, dict):
            event = Event(fields)
            name = event.name
            answer = _answer(event, in_background=call.has("--background"))
            if answer:
                sys.stdout.write(json.dumps(answer) + "\n")
    except Exception as error:
        from dog_memory.core.failures import log_failure
        from dog_memory.search.index import is_busy

        if not is_busy(error):
            log_failure(name, error)


def _answer(event: Event, in_background: bool) -> Answer:
    if in_background:
        from dog_memory.hooks.upkeep import keep_up

        keep_up(event)
        return {}
    if event.name == "SessionStart":
        from dog_memory.hooks.start import on_session_start

        return on_session_start(event)
    if event.name == "UserPromptExpansion":
        from dog_memory.hooks.typed import on_typed_command

        return on_typed_command(event)
    if event.name == "PreToolUse" and "dog" in event.text("tool_input", "command"):
        from dog_memory.hooks.guard import before_command

        return before_command(event)
    return _recall(event)


def _recall(event: Event) -> Answer:
    is_prompt = event.name == "UserPromptSubmit"
    is_file = event.name in ("PreToolUse", "PostToolUse") and event.text("tool_name") in _FILE_TOOLS
    is_failure = event.name == "PostToolUseFailure"
    if not (is_prompt or is_file or is_failure):
        return {}
    from dog_memory.hooks import recall

    if is_prompt:
        return recall.on_prompt(event)
    return recall.on_file(event) if is_file else recall.on_failure(event)


HOOK = Verb(
    "dog hook [--background] < EVENT.json", run_hook, switches=["--background"], takes_any_text=True
)
