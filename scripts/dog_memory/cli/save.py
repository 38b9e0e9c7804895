"""`save`."""

from __future__ import annotations

from dog_memory.cli.arguments import parse
from dog_memory.cli.output import Progress, say, say_json, warn
from dog_memory.core import clock, inbox, secrets
from dog_memory.core.errors import in_client, remedy
from dog_memory.core.project import find_project
from dog_memory.core.text import counted, one_line, shorten
from dog_memory.learnings.library import Library
from dog_memory.learnings.listing import damage_notices
from dog_memory.learnings.related import related_to
from dog_memory.learnings.save import Saving, save
from dog_memory.learnings.sources import GLOBAL, KNOWLEDGE, TEAM
from dog_memory.store.entry import lesson_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.learnings.catalog import Stored

USAGE = """\
dog save FILE [--json]

FILE, or - for stdin, holds a draft, an array of drafts, or one draft a line:
  {"title": "…", "body": "…", "tags": ["…"], "files": ["…"], "cues": ["…"]}
Only body or title is needed. A draft may add "pinned": true, "scope": "global", or
"replaces": ID to update that entry; with no new text it confirms or pins it."""
_MOST_COMPARED = 10
_MOST_NAMED = 100
_ROOM_FOR_TITLES = 15_000


def run_save(argv: list[str]) -> None:
    arguments = parse(argv, USAGE, switches=["--json"])
    library = Library(find_project(), Progress("Saving"))
    with inbox.using(arguments.one("FILE")) as drafts:
        savings = save(library, drafts)
    is_few = len(savings) <= _MOST_COMPARED
    related = [
        related_to(library, each.entry) if is_few and not each.is_repeat else [] for each in savings
    ]
    if arguments.has("--json"):
        say_json([_as_json(*pair) for pair in zip(savings, related)])
    else:
        named = _as_many_as_fit(savings) if in_client() else savings
        lines = [line for pair in zip(named, related) for line in _report(*pair)]
        is_plain = is_few and 0 < len(named) == len(savings)
        say("\n".join(lines if is_plain else [*lines, _summary(savings, len(named))]))
    redacted = list(dict.fromkeys(kind for saving in savings for kind in saving.redacted))
    if redacted:
        (warn if arguments.has("--json") else say)(secrets.notice(redacted))
    catalogs = library.learnings()
    for notice in library.reading(catalogs, lambda: damage_notices(catalogs)):
        warn(notice)


def _as_many_as_fit(savings: list[Saving]) -> list[Saving]:
    named = savings[:_MOST_NAMED]
    while len(named) > 1 and sum(len(each.entry["title"]) for each in named) > _ROOM_FOR_TITLES:
        named.pop()
    return named


def _as_json(saving: Saving, related: list[Stored]) -> dict[str, object]:
    named = [{"id": stored.id, "title": stored.entry["title"]} for stored in related]
    reported = {"duplicate": saving.is_repeat, "related": named}
    return saving.entry | {key: value for key, value in reported.items() if value}


def _report(saving: Saving, related: list[Stored]) -> list[str]:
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
        if saving.old.source.kind != TEAM:
            lines.append(f"  To undo: {remedy('restore')} {entry['id']}")
    for each in related:
        day, other = clock.day(each.entry["ts"]), shorten(one_line(each.entry["title"]), 200)
        lines.append(f'  Related: [{day}] "{other}" (id: {each.id})')
    return lines


def _summary(savings: list[Saving], named: int) -> str:
    repeats = sum(saving.is_repeat for saving in savings)
    summary = f"{counted(len(savings) - repeats, 'learning')} stored, {repeats:,} already there."
    return summary + f" Only the first {named} are named above." * (named < len(savings))
