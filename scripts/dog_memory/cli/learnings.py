"""`save`."""

from __future__ import annotations

import gc
import os
import sys

from dog_memory.cli.output import MAX_CHARACTERS, say, say_json, warn
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import clock, inbox, secrets
from dog_memory.core.errors import in_client, remedy
from dog_memory.core.paths import dog_home, with_tilde
from dog_memory.core.text import counted, fit, one_line, shorten
from dog_memory.learnings import display, forget
from dog_memory.learnings.display import quoted
from dog_memory.learnings.listing import damage_notices
from dog_memory.learnings.related import related_to
from dog_memory.learnings.review import report
from dog_memory.learnings.review.findings import review
from dog_memory.learnings.save import Saving, prepare, save
from dog_memory.store.entry import GLOBAL, KNOWLEDGE, TEAM, Found, lesson_of
from dog_memory.store.memory import Memory

SAVE_USAGE = """\
dog save FILE [--json]

FILE, or - for stdin, holds a draft, an array of drafts, or one draft a line:
  {"title": "…", "body": "…", "tags": ["…"], "files": ["…"], "cues": ["…"]}
Only body or title is needed. A draft may add "pinned": true, "scope": "global", or
"replaces": ID to update that entry; with no new text it confirms or pins it."""
_MOST_COMPARED = 10
_MOST_NAMED = 100
_ROOM_FOR_TITLES = 15_000


def run_save(call: Call) -> None:
    memory = call.memory("Saving")
    with inbox.using(call.one("FILE")) as drafts:
        savings = save(memory, drafts)
    is_few = len(savings) <= _MOST_COMPARED
    related = [
        related_to(memory, each.entry) if is_few and not each.is_repeat else [] for each in savings
    ]
    if call.has("--json"):
        say_json([_as_json(*pair) for pair in zip(savings, related)])
    else:
        named = _as_many_as_fit(savings) if in_client() else savings
        lines = [line for pair in zip(named, related) for line in _report(*pair)]
        is_plain = is_few and 0 < len(named) == len(savings)
        say("\n".join(lines if is_plain else [*lines, _summary(savings, len(named))]))
    redacted = list(dict.fromkeys(kind for saving in savings for kind in saving.redacted))
    if redacted:
        (warn if call.has("--json") else say)(secrets.notice(redacted))
    for notice in damage_notices(memory):
        warn(notice)


def describe_save(call: Call) -> str:
    """Only drafts that would be in every session, or in every project, need approval."""
    effects = []
    for saving in prepare(call.memory(), call.peek(call.one("FILE"))):
        reaches = {
            "pin it, so that every session starts with it": saving.entry.get("pinned"),
            "keep it for all your projects": saving.scope == GLOBAL,
        }
        if said := ", and ".join(words for words, applies in reaches.items() if applies):
            effects.append(f"Save this and {said}.\n{quoted(saving.entry)}")
    return "\n\n".join(fit(effects, most=_MOST_COMPARED, total=len(effects)))


def _as_many_as_fit(savings: list[Saving]) -> list[Saving]:
    named = savings[:_MOST_NAMED]
    while len(named) > 1 and sum(len(each.entry["title"]) for each in named) > _ROOM_FOR_TITLES:
        named.pop()
    return named


def _as_json(saving: Saving, related: list[Found]) -> dict[str, object]:
    named = [{"id": stored.id, "title": stored.entry["title"]} for stored in related]
    reported = {"duplicate": saving.is_repeat, "related": named}
    return saving.entry | {key: value for key, value in reported.items() if value}


def _report(saving: Saving, related: list[Found]) -> list[str]:
    entry = saving.entry
    title = one_line(entry["title"])
    if saving.is_repeat:
        return [f'Already saved, so not stored again: "{title}" (id: {entry["id"]})']
    store = "memory.jsonl" if saving.scope == KNOWLEDGE else "learnings.jsonl"
    lines = [f'Saved to {store}: "{title}"']
    if saving.scope == GLOBAL:
        lines.append("  It applies to all your projects.")
    if saving.old and lesson_of(entry) == lesson_of(saving.old.entry):
        lines.append(f"  It keeps its text and the id {entry['id']}.")
    elif saving.old:
        lines.append(f"  It keeps the id {entry['id']}, and replaces the earlier version.")
        if saving.old.source != TEAM:
            lines.append(f"  To undo: {remedy('restore')} {entry['id']}")
    for each in related:
        day, other = clock.day(each.entry["ts"]), shorten(one_line(each.entry["title"]), 200)
        lines.append(f'  Related: [{day}] "{other}" (id: {each.id})')
    return lines


def _summary(savings: list[Saving], named: int) -> str:
    repeats = sum(saving.is_repeat for saving in savings)
    summary = f"{counted(len(savings) - repeats, 'learning')} stored, {repeats:,} already there."
    return summary + f" Only the first {named} are named above." * (named < len(savings))


SAVE = Verb(SAVE_USAGE, run_save, describe=describe_save)


FORGET_USAGE = """\
dog forget ID [--purge] [--json]

Moves a learning or a core memory to history, from where `restore` brings it back.
  --purge   erase it and its earlier versions from every file of dog's, for good"""
RESTORE_USAGE = """\
dog restore [ID] [--json]

Brings back a forgotten entry, or the version before an update. Without ID, lists history."""
_MOST_LISTED = 50
_MOST_ECHOES = 10


def run_forget(call: Call) -> None:
    memory = call.memory()
    action = _purge if call.has("--purge") else _forget
    entry_id, lines = action(memory, call.one("ID"))
    call.reply({"id": entry_id, "purged": call.has("--purge"), "notes": lines}, lines)


def describe_forget(call: Call) -> str:
    memory, entry_id = call.memory(), call.one("ID")
    if not call.has("--purge"):
        shown = display.quoted(memory.require(entry_id).entry)
        return f"Forget this. It goes to history and can be restored.\n{shown}"
    entry, *earlier = forget.all_versions(memory, entry_id)
    also = f", with {counted(len(earlier), 'earlier version')}" if earlier else ""
    lines = [f"Erase this for good{also}. It cannot be restored.", display.quoted(entry)]
    if entry["id"] in memory.team.ids():
        lines.append("Its file in .dog/learnings is deleted too; git history keeps it.")
    return "\n".join(lines)


def run_restore(call: Call) -> None:
    memory = call.memory()
    if not call.words:
        _list_history(memory, call.has("--json"))
        return
    entry = forget.restore(memory, call.one("ID"))
    call.reply(entry, f'Restored "{one_line(entry["title"])}" (id: {entry["id"]})')


def _forget(memory: Memory, entry_id: str) -> tuple[str, list[str]]:
    stored = forget.forget(memory, entry_id)
    title = one_line(stored.entry["title"])
    lines = [f'Forgot "{title}". To undo: {remedy("restore")} {stored.id}']
    if stored.id in memory.team.ids():
        lines.append(f"The team's copy stays. To hide it: {remedy('mute')} {stored.id}")
    return stored.id, lines


def _purge(memory: Memory, entry_id: str) -> tuple[str, list[str]]:
    from dog_memory.learnings.importing import shown_path
    from dog_memory.learnings.purge import purge

    erased = purge(memory, entry_id)
    outcome = "Other records say the same, and were left as they are:"
    if not erased.echoes:
        outcome = "No file of dog's holds its text any more."
    lines = [f"Purged {erased.id}. {outcome}"]
    for path, other in erased.echoes[:_MOST_ECHOES]:
        lines.append(f"  {other or 'a record'} in {shown_path(path)}")
    if len(erased.echoes) > _MOST_ECHOES:
        lines.append(f"  and {len(erased.echoes) - _MOST_ECHOES:,} more")
    if erased.plans_dropped:
        plans = counted(erased.plans_dropped, "change")
        lines.append(
            f"{plans} to CLAUDE.md, docs or skills can no longer be undone, because the journal"
            " held the text. Those files are as they were: look for it there."
        )
    if erased.had_team_file:
        lines.append("Its file in .dog/learnings was deleted too: commit that.")
    if erased.is_in_git_history:
        lines.append("It was shared, so git history still has the text, in every clone.")
    elif erased.had_team_file:
        lines.append("If that file was ever committed, git history still has the text.")
    if os.path.exists(dog_home(".git")):
        lines.append("~/.dog is a git repository, and its history may still have the text.")
    for path in filter(os.path.exists, erased.source_notes[:_MOST_ECHOES]):
        lines.append(f"It was learned from {with_tilde(path)}, which stays, and stays searchable.")
    return erased.id, lines


def _list_history(memory: Memory, as_json: bool) -> None:
    past = [entry for _, entry in reversed(memory.history())]
    if as_json:
        say_json(past)
        return
    lines = [
        one_line(
            f"{entry['id']} {entry.get('retired', 'retired')}"
            f" {clock.day(entry.get('retired_ts'))}: {entry['title']}"
        )
        for entry in past[:_MOST_LISTED]
    ]
    if len(past) > _MOST_LISTED:
        lines.append(f"{len(past) - _MOST_LISTED:,} older ones not shown; --json gives all.")
    say("\n".join(lines) or "History is empty: nothing was forgotten or replaced.")


FORGET = Verb(FORGET_USAGE, run_forget, switches=["--purge", "--json"], describe=describe_forget)
RESTORE = Verb(RESTORE_USAGE, run_restore)


REVIEW_USAGE = """\
dog review [--limit N] [--json]

Lists the learnings and core memories that are stale, at odds, nearly the same, recalled all the
time, or without cues. Changes nothing.
  --limit N   how many of each kind to show (10); --json gives all"""
_ROOM_FOR_HEADINGS = 1000


def run_review(call: Call) -> None:
    call.none()
    limit = call.number("--limit", 10)
    gc.disable()  # A review makes a great many small sets and no cycles to collect.
    found = review(call.memory())
    if call.has("--json"):
        say_json(report.as_json(found))
    else:
        room = MAX_CHARACTERS - _ROOM_FOR_HEADINGS if in_client() else sys.maxsize
        say(report.as_text(found, limit, room))


REVIEW = Verb(REVIEW_USAGE, run_review, options=["--limit"])
