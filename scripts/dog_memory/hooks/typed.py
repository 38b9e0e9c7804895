"""Answers a typed /dog:learnings at once, with no call to the model."""

from __future__ import annotations

import re

from dog_memory.cli import search
from dog_memory.cli.verbs import Call
from dog_memory.core.errors import DogError, explain
from dog_memory.core.text import one_line, printable
from dog_memory.hooks.event import Answer, Event
from dog_memory.recall.render import defused
from dog_memory.store.mirror import Patience

_LOCK_PATIENCE = 0.2


def on_typed_command(event: Event) -> Answer:
    if event.text("command_name").lstrip("/") != "dog:learnings":
        return {}
    call = Call(search.SEARCH, ["--json", *split_typed(event.text("command_args"))])
    call.known_project, call.patience = event.project(), Patience(_LOCK_PATIENCE)
    try:
        text = printable(search.as_typed_reply(call))
    except DogError as error:
        text = one_line(str(error)).replace("dog search", "/dog:learnings")
    except OSError as error:
        text = explain(error)
    if call.has("--all"):
        # The model sees a stop's reason later, but never a block's.
        quiet = {"hookEventName": event.name, "suppressOriginalPrompt": True}
        return {"decision": "block", "reason": text, "hookSpecificOutput": quiet}
    return {"continue": False, "stopReason": defused(text)}


def split_typed(text: str) -> list[str]:
    """Words as typed, quotes and all. Only an option's value may be quoted to hold spaces."""
    options = "|".join(search.SEARCH.options)
    found = re.findall(rf"""({options}) (?:"([^"]*)"|'([^']*)')(?!\S)|(\S+)""", one_line(text))
    return [word for groups in found for word in groups if word]
