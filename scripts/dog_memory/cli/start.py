"""dog start: the rules that the user already has, and a trial of triggers that saves nothing."""

from __future__ import annotations

from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.errors import DogError
from dog_memory.core.paths import with_tilde
from dog_memory.core.secrets import redact
from dog_memory.core.text import excerpt, fit, one_line, printable
from dog_memory.edits.targets import instruction_files, memory_files, read_text
from dog_memory.session.digest import digest_of
from dog_memory.session.transcript import project_transcripts
from dog_memory.store.entry import entry_from
from dog_memory.triggers.proof import prove, replay
from dog_memory.triggers.trigger import in_words

USAGE = """dog start [FILE] [--json]

Shows this project's instruction files, Claude Code's own memory, your past corrections, and the
learnings that have triggers already. It changes nothing.
  FILE  a draft as for `dog save`: prove its triggers, and count how often each would have fired
        in past sessions, without saving it"""

# Together these stay under what the client shows of a command's output.
_ROOM_FOR_FILES, _ROOM = 16_000, 4000
_SECONDS_TO_REPLAY = 30


def _show_material(call: Call) -> None:
    project = call.project()
    texts = {
        with_tilde(path): printable(redact(text)[0])
        for path in (*instruction_files(project), *memory_files(project))
        if (text := read_text(path).strip())
    }
    prompts = reversed(digest_of(project_transcripts(project)).prompts)
    corrections = [excerpt(each.text, 400) for each in prompts if each.correction]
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
    value = call.read_input(call.one("FILE"))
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


START = Verb(USAGE, lambda call: _try_draft(call) if call.words else _show_material(call))
