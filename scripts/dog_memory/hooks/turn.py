"""What lasts for one turn: the use of the web, and the drafts that the user is asked about."""

from __future__ import annotations

import os

from dog_memory.core.paths import inbox_path, name_for, names_in
from dog_memory.hooks.event import ConversationLog

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.hooks.event import Event


def note_web_use(event: Event) -> None:
    event.turn().claim(["web"])
    if event.agent_id:
        ConversationLog(event, "web-of-agents", shared=True).claim(["web"])


def on_prompt(event: Event) -> None:
    """Only the user starts a new turn. A subagent that reports may bring what it read before."""
    from dog_memory.session.prompts import typed_text

    typed = typed_text(event.text("prompt"))
    if not typed and event.text("prompt").strip():  # A picture alone is the user's too.
        event.turn().append(ConversationLog(event, "web-of-agents", shared=True).keys())
        return
    event.turn().clear()
    if typed.split(maxsplit=1)[:1] == ["/dog:learn"]:
        event.turn().append(["learn"])


def note_asked(event: Event, drafts: list[str]) -> None:
    line = _name_of_line(event)
    ConversationLog(event, "asked").append(f"{line} {_name_of_draft(path)}" for path in drafts)


def after_command(event: Event) -> None:
    """It ran, so it was not declined. If it failed, its draft is to stay."""
    log = ConversationLog(event, "asked")
    if log.keys():
        log.append([_name_of_line(event)])


def drop_declined_drafts(event: Event) -> None:
    """At the end of a turn, or after an interrupted one."""
    log = ConversationLog(event, "asked")
    if keys := log.keys():
        declined = {key.partition(" ")[2] for key in keys if key.partition(" ")[0] not in keys}
        log.clear()
        for path in map(inbox_path, names_in(inbox_path())):
            if _name_of_draft(path) in declined:
                os.remove(path)


def _name_of_line(event: Event) -> str:
    return name_for(event.text("tool_input", "command"))


def _name_of_draft(path: str) -> str:
    """A draft that is written again is another."""
    from dog_memory.core.files import signature

    return name_for(signature(path))
