"""Brings memory back for a prompt, for a file that is read or edited, and for a failed command."""

from __future__ import annotations

import os

from dog_memory.core.settings import Settings
from dog_memory.hooks.ledger import Ledger
from dog_memory.recall import render
from dog_memory.recall.select import about_failure, about_file, about_prompt
from dog_memory.store import usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from dog_memory.hooks.event import Answer, Event
    from dog_memory.recall.render import Note
    from dog_memory.store.memory import Memory

HINT = (
    "dog: this prompt may hold a correction or a standing preference. If it does, offer in one"
    " line to save it with /dog:learn once the task is done."
)
_NOT_TYPED_PROSE = ("/dog:", "<task-notification>", "<local-command", "<bash-")
_LONGEST_PATH = 4096
_MOST_OWN_LINES = 5


def on_prompt(event: Event) -> Answer:
    prompt = event.text("prompt").strip()
    if not prompt or prompt.startswith(_NOT_TYPED_PROSE):
        return {}
    settings = Settings()
    hint = _hint(event, prompt, settings)
    return _recall(event, "prompt", settings, lambda memory: about_prompt(memory, prompt), hint)


def on_file(event: Event) -> Answer:
    path = event.text("tool_input", "file_path") or event.text("tool_input", "notebook_path")
    if not 0 < len(path) <= _LONGEST_PATH:
        return {}
    full = os.path.join(event.text("cwd"), os.path.expanduser(path))
    return _recall(event, "file", Settings(), lambda memory: about_file(memory, full))


def on_failure(event: Event) -> Answer:
    command, error = event.text("tool_input", "command"), event.text("error")
    if not command or event.fields.get("is_interrupt") or "scripts/dog" in command:
        return {}
    if error.startswith("Exit code"):
        error = error.partition("\n")[2]
    return _recall(event, "failure", Settings(), lambda each: about_failure(each, command, error))


def _recall(
    event: Event,
    kind: str,
    settings: Settings,
    find: Callable[[Memory], list[Note]],
    hint: str = "",
) -> Answer:
    if not settings.recalls(kind):
        return event.with_context(hint)
    memory = event.memory()
    ledger = Ledger(event)
    found = find(memory)
    shown = set(ledger.keys()) if found else set()
    new = list({note.key: note for note in found if note.key not in shown}.values())
    chosen = new[: settings[f"recall.{kind}.items"]]
    if not chosen:
        return event.with_context(hint)
    render.check_freshness(memory, chosen)
    room = settings[f"recall.{kind}.characters"] - render.FRAME_LENGTH - len(hint) - 1
    texts = render.fitted(chosen, room)
    claimed = ledger.claim(note.key for note in texts)
    given = [note for note in texts if note.key in claimed]
    usage.note(usage.RECALLED, [note.id for note in given if note.stored])
    context = "\n".join(filter(None, [render.framed([texts[note] for note in given]), hint]))
    is_announced = given and settings["recall.notices"]
    return event.with_context(context, render.notice_for(given) if is_announced else "")


def _hint(event: Event, prompt: str, settings: Settings) -> str:
    ledger = Ledger(event, "hints")
    given = len(ledger.keys())
    if given >= settings["correction_hints"] or not settings["recall.enabled"]:
        return ""
    from dog_memory.session.corrections import is_correction

    if prompt.count("\n") >= _MOST_OWN_LINES:
        # A wrong hint is noise, so what was likely pasted in between is not judged.
        prompt = prompt.partition("\n")[0] + "\n" + prompt.rpartition("\n")[2]
    return HINT if is_correction(prompt) and ledger.claim([str(given)]) else ""
