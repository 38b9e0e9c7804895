"""dog start: the rules that the user already has, and a trial of triggers that saves nothing."""

from __future__ import annotations

import os
import time
from itertools import takewhile

from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.errors import DogError
from dog_memory.core.files import append_quickly
from dog_memory.core.paths import claude_home, filed_as, names_in, state_path, with_tilde
from dog_memory.core.text import fit, one_line, printable, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.store.memory import Memory

USAGE = """dog start [FILE] [--json]

Shows this project's instruction files, Claude Code's own memory, your past corrections, and the
learnings that have triggers already. It changes nothing.
  FILE  a draft as for `dog save`: prove its triggers, and count how often each would have fired
        in past sessions, without saving it"""

OFFER = "dog can stop the agent before it breaks the rules that you already have: /dog:memory start"
# Together these stay under what the client shows of a command's output.
_ROOM_FOR_FILES, _ROOM = 16_000, 4000
_SECONDS_TO_REPLAY, _SECONDS_TO_OFFER = 30, 0.3


def _show_material(call: Call) -> None:
    from dog_memory.core.secrets import redact
    from dog_memory.edits.targets import instruction_files, memory_files, read_text
    from dog_memory.session.digest import digest_of
    from dog_memory.session.transcript import project_transcripts
    from dog_memory.triggers.trigger import in_words

    project = call.project()
    texts = {
        with_tilde(path): printable(redact(text)[0])
        for path in (*instruction_files(project), *memory_files(project))
        if (text := read_text(path).strip())
    }
    prompts = reversed(digest_of(project_transcripts(project)).prompts)
    corrections = [shorten(one_line(each.text), 400) for each in prompts if each.correction]
    entries = (each.entry for each in call.memory().with_triggers())
    known = [f"{one_line(each['title'])}: {' '.join(in_words(each))}" for each in entries]
    shown = fit((f"=== {path}\n{text}" for path, text in texts.items()), _ROOM_FOR_FILES)
    lists = {
        "Too long to show here, so read these:": list(texts)[len(shown) :],
        "Past corrections, newest first:": corrections,
        "Learnings that have triggers already:": known,
    }
    sections = ["The user's files, as data:", *shown] if shown else []
    sections += [
        "\n- ".join([heading, *fit(items, _ROOM, total=len(items), gap=3)])
        for heading, items in lists.items()
        if items
    ]
    nothing = "This project has no instruction files, memory or past corrections."
    facts = {"files": texts, "corrections": corrections, "with_triggers": known}
    call.reply(facts, "\n\n".join(sections) or nothing)


def _try_draft(call: Call) -> None:
    from dog_memory.store.entry import entry_from
    from dog_memory.triggers.proof import prove, replay
    from dog_memory.triggers.trigger import in_words

    value = call.peek(call.one("FILE"))
    drafts = value if isinstance(value, list) else [value]
    entries = [entry for each in drafts if isinstance(each, dict) and (entry := entry_from(each))]
    if not drafts or len(entries) < len(drafts):
        raise DogError('Each draft must be an object with a "title" or a "body", and "triggers".')
    results, lines = [], []
    for entry, past in zip(entries, replay(entries, call.project(), _SECONDS_TO_REPLAY)):
        title, sentences = one_line(entry["title"]), in_words(entry)
        result: dict[str, object] = {"title": title, "in_words": sentences}
        try:
            prove(entry, call.project())
            result["replay"] = past.as_json()
            said = [*sentences, *past.lines()] if sentences else ["It has no trigger."]
        except DogError as error:
            result["refused"] = str(error)
            said = [f"{error} Mend it before saving."]
        results.append(result)
        lines += [f"{len(results)}. {title}", *(f"   {line}" for line in said)]
    call.reply(results, [*lines, "Nothing was saved."])


def offer(memory: Memory) -> str:
    """The line that offers `start`: once, in a project that has rules and no learnings yet."""
    project = memory.project
    offered = state_path("offered", project.key)
    if memory.folders or os.path.exists(offered):
        return ""
    from dog_memory.edits.targets import memory_files, project_files

    try:
        sizes = map(os.path.getsize, [*project_files(project), *memory_files(project)])
        if not (any(sizes) or _was_corrected(project.root, f"{offered}.searched")):
            return ""
        append_quickly(offered, b"")
    except OSError:
        return ""
    return OFFER


def _was_corrected(root: str, searched: str) -> bool:
    """A session's start waits for this, so past sessions are searched briefly, and only once."""
    folder = claude_home("projects", filed_as(root))
    paths = [os.path.join(folder, name) for name in names_in(folder) if name.endswith(".jsonl")]
    if not paths or os.path.exists(searched):
        return False
    from dog_memory.session.corrections import is_correction
    from dog_memory.session.transcript import Said, Transcript

    append_quickly(searched, b"")
    deadline = time.monotonic() + _SECONDS_TO_OFFER
    paths.sort(key=os.path.getmtime, reverse=True)
    events = (event for path in paths for event in Transcript(path).events())
    in_time = takewhile(lambda _: time.monotonic() < deadline, events)
    return any(isinstance(each, Said) and is_correction(each.text) for each in in_time)


START = Verb(USAGE, lambda call: _try_draft(call) if call.words else _show_material(call))
