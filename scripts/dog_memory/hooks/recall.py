"""Brings memory back for a prompt, for a file that is read or edited, and for a failed command."""

from __future__ import annotations

import os

from dog_memory.hooks.event import Answer, ConversationLog, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from dog_memory.core.settings import Settings
    from dog_memory.store.entry import Found
    from dog_memory.store.memory import Memory

_LONGEST_PATH = 4096
_LONGEST_LINE = 5000
_MOST_FILES = 20
_READERS = {"cat", "sed", "head", "tail", "nl", "less", "bat", "awk", "Get-Content", "gc"}


def on_prompt(event: Event) -> Answer:
    from dog_memory.recall import select
    from dog_memory.session.prompts import typed_text

    prompt = typed_text(event.text("prompt"))
    if not prompt or prompt.startswith("/dog:"):
        return {}
    return recall(event, "prompt", lambda memory: select.about_prompt(memory, prompt), prompt)


def on_file(event: Event) -> Answer:
    if event.tool == "apply_patch":
        from dog_memory.triggers.calls import written_by_patch

        written = written_by_patch(event.text("tool_input", "command"))[:_MOST_FILES]
        return _about_files(event, [os.path.join(event.text("cwd"), each[0]) for each in written])
    path = event.text("tool_input", "file_path") or event.text("tool_input", "notebook_path")
    full = os.path.join(event.text("cwd"), os.path.expanduser(path))
    return _about_files(event, [full]) if 0 < len(path) <= _LONGEST_PATH else {}


def on_command(event: Event) -> Answer:
    line = event.text("tool_input", "command")[:_LONGEST_LINE]
    if not any(reader in line for reader in _READERS):
        return {}
    from dog_memory.core.shell import Line

    commands = Line(line, event.text("cwd"), event.tool == "PowerShell").commands
    readers = [command for command in commands if command.program in _READERS]
    named = [(each, word) for each in readers for word in (*each.words[1:], each.streams.file)]
    paths = [path for each, word in named if word and os.path.isfile(path := each.path(word.value))]
    return _about_files(event, paths[:_MOST_FILES]) if paths else {}


def on_failure(event: Event) -> Answer:
    from dog_memory.recall.select import about_failure

    command, error = event.text("tool_input", "command"), event.text("error")
    if not command or event.fields.get("is_interrupt") or "scripts/dog" in command:
        return {}
    if error.startswith("Exit code"):
        error = error.partition("\n")[2]
    powershell = event.tool == "PowerShell"
    return recall(event, "failure", lambda each: about_failure(each, command, error, powershell))


def _about_files(event: Event, paths: list[str]) -> Answer:
    from dog_memory.recall.select import about_files

    return recall(event, "file", lambda memory: about_files(memory, paths))


def recall(
    event: Event, kind: str, find: Callable[[Memory], Iterable[Found]], said: str = ""
) -> Answer:
    """Give what `find` finds and the conversation lacks, and a hint if the user `said` no."""
    from dog_memory.core.settings import Settings
    from dog_memory.recall import render, select
    from dog_memory.store import usage

    settings = Settings()
    if not settings["recall.enabled"]:
        return {}
    memory, log = event.memory(), ConversationLog(event)
    hint = _hint(event, memory, said, settings) if said else ""
    found = find(memory) if settings.recalls(kind) else []
    notes = select.to_give(memory, found, settings[f"recall.{kind}.items"], log.keys())
    room = settings[f"recall.{kind}.characters"] - render.FRAME_LENGTH - len(hint) - 1
    texts = render.shared_out(notes, room, render.Commands(event.in_codex))
    claimed = log.claim(note.key for note in render.with_later(list(texts))) if texts else set()
    texts = {note: text for note, text in texts.items() if note.key in claimed}
    given = render.with_later(list(texts))
    if given:
        usage.note(usage.RECALLED, [note.found.id for note in given])
    context = "\n".join(filter(None, [render.framed(list(texts.values())), hint]))
    notice = render.notice_for(given) if given and settings["recall.notices"] else ""
    return event.with_context(context, notice)


def _hint(event: Event, memory: Memory, prompt: str, settings: Settings) -> str:
    from dog_memory.recall import render, select
    from dog_memory.store import usage

    if not select.corrects(prompt):
        return ""
    saves = bool(settings["corrections.save"])
    repeated_id, repeated = select.repeated_by(memory, prompt)
    hint = render.hint(saves, repeated, render.Commands(event.in_codex))
    if repeated and ConversationLog(event, "told").claim([repeated_id]):
        usage.note(usage.TOLD_AGAIN, [repeated_id])
        return hint if settings["correction_hints"] else ""
    log = ConversationLog(event, "hints")
    given = len(log.keys())
    is_due = given < settings["correction_hints"] and log.claim([str(given)])
    return hint if is_due else ""
