"""The verbs preview, apply and undo."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from dog_memory.cli.output import warn
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import inbox
from dog_memory.core.errors import in_client, remedy
from dog_memory.core.project import Project
from dog_memory.core.text import one_line, shorten
from dog_memory.edits import apply
from dog_memory.edits.plan import Outcome
from dog_memory.edits.related import STRENGTHEN, Passage, showable
from dog_memory.edits.targets import shown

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
UNDO_USAGE = """dog undo [ID] [--list] [--json]
Take back a plan; without ID, this project's last, which a terminal first asks about.
  --list  show this project's plans that can be taken back"""
MAX_PASSAGE = 600
HEADINGS = {
    "duplicates": "Duplicate of",
    "related": "Related (quoted, to check for conflicts)",
    "neighbours": "Also in that section",
    "skills": "Existing skills on this subject (improve one instead of adding another)",
}


def run_preview(call: Call) -> None:
    with inbox.using(call.one("FILE"), keep=True) as plan:
        result = apply.preview(plan, call.memory())
    parts = [
        "\n".join(_change_as_text(number, outcome, written, call.project()))
        for number, (outcome, written) in enumerate(result.changes, 1)
    ]
    _reply(call, result, ["\n\n".join(parts) or "The plan has no changes."])


def run_apply(call: Call) -> None:
    with inbox.using(call.one("FILE")) as plan:
        result = apply.apply(plan, call.project())
    lines = list(_files_touched(result, call.project(), "Changed"))
    for number, (outcome, _) in enumerate(result.changes, 1):
        for warning in outcome.warnings:
            warn(f"{shown(outcome.path, call.project())}: {warning}")
        if outcome.changes_nothing:
            lines.append(f"Change {number} was already there.")
    done = f"Applied plan {result.id}. To take it back: {remedy(f'undo {result.id}')}"
    _reply(call, result, [*lines, done if result.id else "Nothing was changed."])


def run_undo(call: Call) -> None:
    if call.has("--list"):
        _list_plans(call)
        return
    project, plan_id = call.project(), call.one("ID") if call.words else None
    if not plan_id and sys.stdin and sys.stdin.isatty() and not in_client():
        plan_id, effect = apply.planned_undo(None, project)
        print(f"{effect}\n\nUndo it? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.buffer.readline().strip().lower() not in (b"y", b"yes"):
            _reply(call, apply.PlanResult(None, [], [], []), ["Nothing was changed."])
            return
    result = apply.undo(plan_id, project)
    _reply(call, result, [*_files_touched(result, project, "Restored"), f"Undid plan {result.id}."])


def describe_apply(call: Call) -> str:
    return apply.describe_plan(call.peek(call.one("FILE")), call.project())


def describe_undo(call: Call) -> str:
    plan_id = call.one("ID") if call.words else None
    return "" if call.has("--list") else apply.describe_undo(plan_id, call.project())


def change_as_json(outcome: Outcome, written: apply.Written, project: Project) -> dict[str, object]:
    return {
        "to": outcome.change.to,
        "path": outcome.path,
        "diff": _diff(outcome, project),
        "duplicate": outcome.changes_nothing or bool(written.get("duplicates")),
        **{key: [p.as_json() for p in written.get(key, [])] for key in (*HEADINGS, "told_again")},
        "warnings": outcome.warnings,
    }


def _change_as_text(
    number: int, outcome: Outcome, written: apply.Written, project: Project
) -> Iterator[str]:
    def place(passage: Passage) -> str:
        in_file = f"{shown(passage.path, project)}:{passage.line}"
        return f"learning {passage.id}" if passage.id else in_file

    yield f"Change {number}: {shown(outcome.path, project)}"
    yield _diff(outcome, project) or "Already there; nothing would be written."
    yield from (f"Warning: {warning}" for warning in outcome.warnings)
    for key in filter(written.get, HEADINGS):
        yield f"{HEADINGS[key]}:"
        for each in written[key]:
            yield f"  {place(each)}: {shorten(one_line(showable(each.text)), MAX_PASSAGE)}"
    if rules := written.get("told_again"):
        yield f"Told again? See {', '.join(map(place, rules))}. {STRENGTHEN}"


def _diff(outcome: Outcome, project: Project) -> str:
    name = shown(outcome.path, project)
    old_name = "/dev/null" if outcome.is_new_file else name
    return apply.diff(outcome.before, outcome.after, old_name, name)


def _files_touched(result: apply.PlanResult, project: Project, usual: str) -> Iterator[str]:
    for path, before, after in result.edits:
        verb = "Created" if before is None else "Removed" if after is None else usual
        yield f"{verb} {shown(path, project)}"


def _list_plans(call: Call) -> None:
    call.none()
    plans, lines = [], []
    for plan in apply.undoable(call.project()):
        files = [edit.path for edit in plan.edits]
        plans.append({"id": plan.id, "ts": plan.ts, "files": files})
        lines.append(f"{plan.id}  {plan.ts}  {', '.join(shown(f, call.project()) for f in files)}")
    call.reply({"plans": plans}, lines or "This project has no plan to undo.")


def _reply(call: Call, result: apply.PlanResult, lines: list[str]) -> None:
    for note in result.notes:
        warn(note)
    changes = [change_as_json(*each, call.project()) for each in result.changes]
    files = [edit.path for edit in result.edits]
    call.reply({"id": result.id, "changes": changes, "files": files, "notes": result.notes}, lines)


PREVIEW = Verb(PREVIEW_USAGE, run_preview)
APPLY = Verb(APPLY_USAGE, run_apply, describe=describe_apply)
UNDO = Verb(UNDO_USAGE, run_undo, switches=("--json", "--list"), describe=describe_undo)
