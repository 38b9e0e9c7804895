"""`save`."""

from __future__ import annotations

from dog_memory.cli.output import say, say_json, warn
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import clock, inbox, secrets
from dog_memory.core.errors import in_client, remedy
from dog_memory.core.text import counted, fit, one_line, shorten
from dog_memory.learnings.display import quoted
from dog_memory.learnings.listing import damage_notices
from dog_memory.learnings.related import related_to
from dog_memory.learnings.save import Saving, prepare, save
from dog_memory.store.entry import GLOBAL, KNOWLEDGE, TEAM, Found, lesson_of

TYPE_CHECKING = False

USAGE = """\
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


SAVE = Verb(USAGE, run_save, describe=describe_save)
