"""`import`."""

from __future__ import annotations

from dog_memory.cli.output import say, say_json
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import secrets
from dog_memory.core.text import counted
from dog_memory.learnings import importing

USAGE = """\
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


IMPORT = Verb(USAGE, run_import, describe=describe_import)
