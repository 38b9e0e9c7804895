"""The verbs preview, apply and undo."""

from __future__ import annotations

from dog_memory.cli.output import say, say_json, warn
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import inbox
from dog_memory.core.errors import remedy
from dog_memory.core.project import Project
from dog_memory.edits import apply, report
from dog_memory.edits.plan import read_changes
from dog_memory.edits.related import Passage
from dog_memory.edits.targets import shown
from dog_memory.store.entries import TeamFolder
from dog_memory.store.entry import Found
from dog_memory.store.memory import Memory

PLAN = """
FILE, or - for stdin, holds {"changes":[…]}, each change one of:
  {"to":"user",    "section":"Tools", "text":"Prefer rg to grep."}
  {"to":"project", "section":"Tools", "text":"Use pnpm.", "replaces":"Use yarn."}
  {"to":"docs",    "path":"docs/billing.md", "section":"Retries", "text":"…"}
  {"to":"skill",   "name":"cut-release", "scope":"project", "description":"…", "text":"…"}"""
PREVIEW_USAGE = (
    f"dog preview FILE [--json]\nShow a plan's diffs, duplicates and related lines.\n{PLAN}"
)
APPLY_USAGE = (
    f"dog apply FILE [--json]\nCarry out all of a plan or none of it, and print its id.\n{PLAN}"
)
UNDO_USAGE = "dog undo [ID] [--json]\nTake back a plan; without ID, this project's last."


def run_preview(call: Call) -> None:
    project = call.project()
    with inbox.using(call.one("FILE"), keep=True) as plan:
        result = apply.preview(plan, project, _learnings_near(plan, call.memory()))
    _warn_of(result.notes)
    call.reply(_as_json(result, project), report.findings_as_text(result.findings, project))


def run_apply(call: Call) -> None:
    project = call.project()
    with inbox.using(call.one("FILE")) as plan:
        result = apply.apply(plan, project)
    _warn_of(result.notes)
    outcomes = [finding.outcome for finding in result.findings]
    _warn_of([f"{shown(o.path, project)}: {text}" for o in outcomes for text in o.warnings])
    if call.has("--json"):
        say_json(_as_json(result, project))
        return
    lines = [report.edit_summary(edit, project, "Changed") for edit in result.edits]
    lines += [
        f"Change {n} was already there." for n, o in enumerate(outcomes, 1) if o.changes_nothing
    ]
    if result.id:
        lines.append(f"Applied plan {result.id}. To take it back: {remedy(f'undo {result.id}')}")
    else:
        lines.append("Nothing was changed.")
    say("\n".join(lines))


def run_undo(call: Call) -> None:
    project = call.project()
    result = apply.undo(call.one("ID") if call.words else None, project)
    _warn_of(result.notes)
    if call.has("--json"):
        say_json(_as_json(result, project))
    else:
        lines = [report.edit_summary(edit, project, "Restored") for edit in result.edits]
        say("\n".join([*lines, f"Undid plan {result.id}."]))


def describe_apply(call: Call) -> str:
    return apply.describe_plan(call.peek(call.one("FILE")), call.project())


def describe_undo(call: Call) -> str:
    return apply.describe_undo(call.one("ID") if call.words else None, call.project())


def _learnings_near(plan: object, memory: Memory) -> list[Passage]:
    """The learnings that a search for each change finds, for the door to compare it with."""
    found = {
        stored.id: stored
        for change in read_changes(plan)
        for words in (change.description or change.text, change.replaces)
        if words
        for stored in memory.search(words).found
    }
    return list(map(_as_passage, found.values()))


def _as_passage(stored: Found) -> Passage:
    title, body = stored.entry["title"], stored.entry["body"]
    text = body if body.startswith(title) else f"{title}\n\n{body}".strip()
    if isinstance(stored.place, TeamFolder):
        return Passage(stored.place.file_of(stored.id), 1, text, stored.id)
    with stored.place.open() as lines:
        wanted = stored.raw.strip()
        number = next((n for n, line in enumerate(lines, 1) if wanted in line), 0)
    return Passage(stored.place.path, number, text, stored.id)


def _warn_of(notes: list[str]) -> None:
    for note in notes:
        warn(note)


def _as_json(result: apply.Result, project: Project) -> dict[str, object]:
    return {
        "id": result.id,
        "changes": [report.finding_as_json(finding, project) for finding in result.findings],
        "files": [edit.path for edit in result.edits],
        "notes": result.notes,
    }


PREVIEW = Verb(PREVIEW_USAGE, run_preview)
APPLY = Verb(APPLY_USAGE, run_apply, describe=describe_apply)
UNDO = Verb(UNDO_USAGE, run_undo, describe=describe_undo)
