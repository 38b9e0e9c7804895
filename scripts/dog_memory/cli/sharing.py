"""`share`, `mute` and `unmute`."""

from __future__ import annotations

from dog_memory.cli.output import say, say_json
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import secrets
from dog_memory.core.errors import remedy
from dog_memory.core.text import counted, one_line
from dog_memory.learnings import importing, share

SHARE_USAGE = """\
dog share ID [--json]

Copies a learning to .dog/learnings/ID.json in the repository. Committing it is up to you."""
MUTE_USAGE = "dog mute ID [--json]\n\nHides one of the team's learnings from you alone."
UNMUTE_USAGE = "dog unmute [ID] [--json]\n\nShows a muted learning again. Without ID, lists them."


def run_share(call: Call) -> None:
    memory = call.memory()
    shared = share.share(memory, call.one("ID"))
    title, path = one_line(shared.entry["title"]), shared.relative_path
    lines = [f'{"Already shared" if shared.changes_nothing() else "Shared"} "{title}" in {path}']
    if share.ignored_by_git(memory.project, [path]):
        lines.append("git ignores that file. Take .dog out of the ignore rules, then commit it.")
    else:
        lines.append("The team gets it once you commit and push that file.")
    if shared.redacted:
        lines.append(secrets.notice(shared.redacted))
    call.reply({**shared.entry, "path": shared.path, "notes": lines}, lines)


def describe_share(call: Call) -> str:
    return share.describe_share(call.memory(), call.one("ID"))


def run_mute(call: Call) -> None:
    memory = call.memory()
    stored = share.mute(memory, call.one("ID"))
    title = one_line(stored.entry["title"])
    lines = [f'Muted "{title}" for you alone. To undo: {remedy("unmute")} {stored.id}']
    if memory.get(stored.id):
        lines.append(f"Your own copy is still shown. To remove it: {remedy('forget')} {stored.id}")
    call.reply({"id": stored.id, "muted": True, "notes": lines}, lines)


def run_unmute(call: Call) -> None:
    memory = call.memory()
    result: object
    if call.words:
        entry_id = share.unmute(memory, call.one("ID"))
        result, text = {"id": entry_id, "muted": False}, f"Unmuted {entry_id}."
    else:
        result = entries = [stored.entry for stored in share.muted(memory)]
        lines = [one_line(f"{entry['id']}: {entry['title']}") for entry in entries]
        text = "\n".join(lines) or "Nothing is muted."
    call.reply(result, text)


SHARE = Verb(SHARE_USAGE, run_share, describe=describe_share)
MUTE = Verb(MUTE_USAGE, run_mute)
UNMUTE = Verb(UNMUTE_USAGE, run_unmute)


IMPORT_USAGE = """\
dog import PATH [--json]

Adds another store's learnings to this project. A second run adds only what is new. PATH is
  a learnings.jsonl of dog or gstack, or its folder, or
  Claude Code's memory folder, ~/.claude/projects/PROJECT/memory"""
_MOST_NAMED = 30


def run_import(call: Call) -> None:
    memory = call.memory("Importing")
    done = importing.import_from(memory, call.one("PATH"))
    updated = sum(each.old is not None for each in done.stored)
    redacted = list(dict.fromkeys(kind for each in done.stored for kind in each.redacted))
    if call.has("--json"):
        say_json(
            {
                "kind": done.kind,
                "imported": [each.entry for each in done.stored],
                "updated": updated,
                "known": done.known,
                "skipped": [{"where": where, "reason": why} for where, why in done.skipped],
                "redacted": redacted,
            }
        )
        return
    lines = [f"Imported {counted(len(done.stored), 'learning')} from the {done.kind} {done.path}"]
    lines += [f"{updated:,} of them replaced an earlier version."] * bool(updated)
    lines += importing.left_out(done, _MOST_NAMED)
    say("\n".join(lines + [secrets.notice(redacted)] * bool(redacted)))


def describe_import(call: Call) -> str:
    return importing.describe_import(call.memory(), call.one("PATH"))


IMPORT = Verb(IMPORT_USAGE, run_import, describe=describe_import)
