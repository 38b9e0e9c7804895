"""The verbs preview, apply and undo."""

from __future__ import annotations

from dog_memory.cli.arguments import parse
from dog_memory.cli.output import say, say_json, warn
from dog_memory.core import inbox
from dog_memory.core.errors import remedy
from dog_memory.core.project import Project, find_project
from dog_memory.edits import apply, report
from dog_memory.edits.plan import read_changes
from dog_memory.edits.related import Passage
from dog_memory.edits.targets import shown
from dog_memory.learnings.catalog import Stored
from dog_memory.learnings.finding import Request, find
from dog_memory.learnings.library import Library
from dog_memory.learnings.sources import TeamFolder

PLAN = """
FILE, or - for stdin, holds {"changes":[…]}, each change one of:
  {"to":"user",    "section":"Tools", "text":"Prefer rg to grep."}
  {"to":"project", "section":"Tools", "text":"Use pnpm.", "replaces":"Use yarn."}
  {"to":"docs",    "path":"docs/billing.md", "section":"Retries", "text":"…"}
  {"to":"skill",   "name":"cut-release", "scope":"project", "description":"…", "text":"…"}"""
PREVIEW = f"dog preview FILE [--json]\nShow a plan's diffs, duplicates and related lines.\n{PLAN}"
APPLY = f"dog apply FILE [--json]\nCarry out all of a plan or none of it, and print its id.\n{PLAN}"
UNDO = "dog undo [ID] [--json]\nTake back a plan; without ID, this project's last."


def run_preview(argv: list[str]) -> None:
    arguments = parse(argv, PREVIEW, switches=["--json"])
    project = find_project()
    with inbox.using(arguments.one("FILE"), keep=True) as plan:
        result = apply.preview(plan, project, _learnings_near(plan, project))
    _warn_of(result.notes)
    if arguments.has("--json"):
        say_json(_as_json(result, project))
    else:
        say(report.findings_as_text(result.findings, project))


def run_apply(argv: list[str]) -> None:
    arguments = parse(argv, APPLY, switches=["--json"])
    project = find_project()
    with inbox.using(arguments.one("FILE")) as plan:
        result = apply.apply(plan, project)
    _warn_of(result.notes)
    outcomes = [finding.outcome for finding in result.findings]
    _warn_of([f"{shown(o.path, project)}: {text}" for o in outcomes for text in o.warnings])
    if arguments.has("--json"):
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


def run_undo(argv: list[str]) -> None:
    arguments = parse(argv, UNDO, switches=["--json"])
    project = find_project()
    result = apply.undo(arguments.one("ID") if arguments.words else None, project)
    _warn_of(result.notes)
    if arguments.has("--json"):
        say_json(_as_json(result, project))
    else:
        lines = [report.edit_summary(edit, project, "Restored") for edit in result.edits]
        say("\n".join([*lines, f"Undid plan {result.id}."]))


def _learnings_near(plan: object, project: Project) -> list[Passage]:
    """The learnings that a search for each change finds, for the door to compare it with."""
    library = Library(project)
    catalogs = library.learnings()
    found = {
        stored.id: stored
        for change in read_changes(plan)
        for words in (change.description or change.text, change.replaces)
        if words and catalogs
        for stored in find(library, catalogs, Request(words)).found
    }
    return list(map(_as_passage, found.values()))


def _as_passage(stored: Stored) -> Passage:
    title, body = stored.entry["title"], stored.entry["body"]
    text = body if body.startswith(title) else f"{title}\n\n{body}".strip()
    if isinstance(stored.source, TeamFolder):
        return Passage(stored.source.file_of(stored.id), 1, text, stored.id)
    with stored.source.open() as lines:
        wanted = stored.raw.strip()
        number = next((n for n, line in enumerate(lines, 1) if wanted in line), 0)
    return Passage(stored.source.path, number, text, stored.id)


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
