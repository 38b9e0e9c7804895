"""`forget` and `restore`."""

from __future__ import annotations

import os

from dog_memory.cli.arguments import parse
from dog_memory.cli.output import Progress, say, say_json
from dog_memory.core import clock
from dog_memory.core.errors import remedy
from dog_memory.core.paths import dog_home, with_tilde
from dog_memory.core.project import find_project
from dog_memory.core.text import counted, one_line
from dog_memory.learnings import forget
from dog_memory.learnings.library import Library

FORGET_USAGE = """\
dog forget ID [--purge] [--json]

Moves a learning or a core memory to history, from where `restore` brings it back.
  --purge   erase it and its earlier versions from every file of dog's, for good"""
RESTORE_USAGE = """\
dog restore [ID] [--json]

Brings back a forgotten entry, or the version before an update. Without ID, lists history."""
_MOST_LISTED = 50
_MOST_ECHOES = 10


def run_forget(argv: list[str]) -> None:
    arguments = parse(argv, FORGET_USAGE, switches=["--purge", "--json"])
    library = Library(find_project(), Progress("Indexing"))
    action = _purge if arguments.has("--purge") else _forget
    entry_id, lines = action(library, arguments.one("ID"))
    if arguments.has("--json"):
        say_json({"id": entry_id, "purged": arguments.has("--purge"), "notes": lines})
    else:
        say("\n".join(lines))


def run_restore(argv: list[str]) -> None:
    arguments = parse(argv, RESTORE_USAGE, switches=["--json"])
    library = Library(find_project(), Progress("Indexing"))
    if not arguments.words:
        _list_history(library, arguments.has("--json"))
        return
    entry = forget.restore(library, arguments.one("ID"))
    if arguments.has("--json"):
        say_json(entry)
    else:
        say(f'Restored "{one_line(entry["title"])}" (id: {entry["id"]})')


def _forget(library: Library, entry_id: str) -> tuple[str, list[str]]:
    stored = forget.forget(library, entry_id)
    title = one_line(stored.entry["title"])
    lines = [f'Forgot "{title}". To undo: {remedy("restore")} {stored.id}']
    if stored.id in library.team_folder.ids():
        lines.append(f"The team's copy stays. To hide it: {remedy('mute')} {stored.id}")
    return stored.id, lines


def _purge(library: Library, entry_id: str) -> tuple[str, list[str]]:
    from dog_memory.learnings.importing import shown_path
    from dog_memory.learnings.purge import purge

    erased = purge(library, entry_id)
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


def _list_history(library: Library, as_json: bool) -> None:
    past = [entry for _, entry in reversed(forget.history(library))]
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
