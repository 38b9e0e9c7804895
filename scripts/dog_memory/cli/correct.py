"""`forget` and `restore`."""

from __future__ import annotations

import os

from dog_memory.cli.output import say, say_json
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import clock
from dog_memory.core.errors import remedy
from dog_memory.core.paths import dog_home, with_tilde
from dog_memory.core.text import counted, one_line
from dog_memory.learnings import display, forget
from dog_memory.store.memory import Memory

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
