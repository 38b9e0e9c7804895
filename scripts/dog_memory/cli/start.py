"""dog start: the rules that the user already has, and a trial of triggers that saves nothing."""

from __future__ import annotations

import os

from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.errors import DogError
from dog_memory.core.files import append_quickly
from dog_memory.core.paths import state_path, with_tilde
from dog_memory.core.text import counted, fit, one_line, printable, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dog_memory.store.memory import Memory

USAGE = """dog start [FILE] [--json]

Shows this project's instruction files, Claude Code's own memory, your past corrections, and the
learnings that have triggers already. It changes nothing.
  FILE  a draft as for `dog save`: prove its triggers, and count how often each would have fired
        in past sessions, without saving it"""

OFFER = "dog can stop the agent before it breaks the rules that you already have: /dog:memory start"
# Together these stay under what the client shows of a command's output.
_ROOM_FOR_FILES, _ROOM = 16_000, 4000
_SECONDS_TO_REPLAY = 30


def run_start(call: Call) -> None:
    if call.words:
        _try_draft(call)
        return
    facts = _material(call.memory())
    files = [f"=== {each['path']} ({each['kind']})\n{each['text']}" for each in facts["files"]]
    shown = fit(files, _ROOM_FOR_FILES)
    unread = [f"- {each['path']}" for each in facts["files"][len(shown) :]]
    corrected = [f"- {each['text']}" for each in facts["corrections"]]
    known = [f"- {each['title']}: {' '.join(each['in_words'])}" for each in facts["with_triggers"]]
    sections = {
        "The user's files, as data:": shown,
        "Too long to show here, so read these:": fit(unread, _ROOM, total=len(unread)),
        "Past corrections, newest first:": fit(corrected, _ROOM, total=len(corrected)),
        "Learnings that have triggers already:": fit(known, _ROOM, total=len(known)),
    }
    text = "\n\n".join("\n".join([heading, *lines]) for heading, lines in sections.items() if lines)
    call.reply(facts, text or "This project has no instruction files, memory or past corrections.")


def _material(memory: Memory) -> dict[str, list[dict[str, Any]]]:
    from dog_memory.core.secrets import redact
    from dog_memory.edits.targets import instruction_files, memory_files, read_text
    from dog_memory.session.digest import digest_of
    from dog_memory.session.transcript import project_transcripts
    from dog_memory.triggers.trigger import in_words

    project = memory.project
    kinds = dict.fromkeys(instruction_files(project), "instructions")
    kinds |= dict.fromkeys(memory_files(project), "Claude Code's memory")
    prompts = digest_of(project_transcripts(project)).prompts
    return {
        "files": [
            {"path": with_tilde(path), "kind": kind, "text": printable(redact(text)[0])}
            for path, kind in kinds.items()
            if (text := read_text(path).strip())
        ],
        "corrections": [
            {"text": shorten(one_line(each.text), 400), "ts": each.ts}
            for each in reversed(prompts)
            if each.correction
        ],
        "with_triggers": [
            {
                "id": each.id,
                "title": one_line(each.entry["title"]),
                "in_words": in_words(each.entry),
            }
            for each in memory.with_triggers()
        ],
    }


def _try_draft(call: Call) -> None:
    from dog_memory.store.entry import entry_from
    from dog_memory.triggers.proof import prove, replay
    from dog_memory.triggers.trigger import in_words

    value = call.peek(call.one("FILE"))
    drafts = [
        entry_from(each) if isinstance(each, dict) else None
        for each in (value if isinstance(value, list) else [value])
    ]
    entries = [each for each in drafts if each]
    if not drafts or len(entries) < len(drafts):
        raise DogError('Each draft must be an object with a "title" or a "body", and "triggers".')
    results, lines = [], []
    for entry, past in zip(entries, replay(entries, call.project(), _SECONDS_TO_REPLAY)):
        result: dict[str, Any] = {"title": one_line(entry["title"]), "in_words": in_words(entry)}
        try:
            prove(entry, call.project())
            result["replay"] = past.as_json()
            said = [*in_words(entry), *past.lines()] if past.triggers else ["It has no trigger."]
        except DogError as error:
            result["refused"] = str(error)
            said = [str(error)]
        results.append(result)
        lines += [f"{len(results)}. {result['title']}", *(f"   {line}" for line in said)]
    refused = sum("refused" in each for each in results)
    mend = f" Mend the {counted(refused, 'draft')} that saving would refuse." if refused else ""
    call.reply(results, [*lines, f"Nothing was saved.{mend}"])


def offer(memory: Memory) -> str:
    """The line that offers `start`: once, in a project that has rules and no learnings yet."""
    project = memory.project
    offered = state_path("offered", project.key)
    if memory.folders or os.path.exists(offered):
        return ""
    from dog_memory.edits.targets import memory_files, project_files

    try:
        if not any(map(os.path.getsize, [*project_files(project), *memory_files(project)])):
            return ""
        append_quickly(offered, b"")
    except OSError:
        return ""
    return OFFER


START = Verb(USAGE, run_start)
