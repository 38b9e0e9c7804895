"""The verbs preview, apply and undo."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from dog_memory.cli.output import warn
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import inbox
from dog_memory.core.errors import DogError, explain, in_client, remedy
from dog_memory.core.project import Project
from dog_memory.core.text import counted, excerpt, fit, printable, shorten
from dog_memory.edits import journal
from dog_memory.edits.diffs import diff
from dog_memory.edits.journal import Edit
from dog_memory.edits.plan import Outcome, Plan
from dog_memory.edits.related import Guidance, Passage, showable
from dog_memory.edits.targets import Document, shown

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
DIALOG_ROOM = 8000
MAX_PASSAGE = 600
HEADINGS = {
    "duplicates": "Duplicate of",
    "related": "Related (quoted, to check for conflicts)",
    "neighbours": "Also in that section",
    "skills": "Existing skills on this subject (improve one instead of adding another)",
}
TOLD_AGAIN = (
    "Told again? If the user had to repeat what {} says, that has failed. Do not drop the lesson:"
    ' save it as a learning with "told_again": true, and a trigger or "kind": "rule".'
)


def run_preview(call: Call) -> None:
    with inbox.using(call.one("FILE"), keep=True) as given:
        notes = journal.recover()
        plan = Plan(given, call.project())
    changes = [outcome.change for outcome in plan.outcomes]
    subjects = (
        words for each in changes for words in (each.description or each.text, each.replaces)
    )
    guidance = Guidance(call.memory(), subjects)
    if guidance.unread:
        skipped = counted(len(guidance.unread), "file")
        notes.append(f"{skipped} not checked for related lines: there is over 3 MB to read.")
    facts = [_as_json(each, guidance.written_on(each), plan.project) for each in plan.outcomes]
    parts = ("\n".join(_as_text(*each, plan.project)) for each in enumerate(facts, 1))
    _reply(call, ["\n\n".join(parts) or "The plan has no changes."], None, plan.edits, notes, facts)


def run_apply(call: Call) -> None:
    with inbox.using(call.one("FILE")) as given, journal.lock():
        notes = journal.recover()
        plan = Plan(given, call.project())
        plan_id = journal.apply(plan.edits, plan.project) if plan.edits else None
    lines = list(_files_touched(plan.edits, plan.project, "Changed"))
    for number, (_, edit, warnings) in enumerate(plan.outcomes, 1):
        for warning in warnings:
            warn(f"{shown(edit.path, plan.project)}: {warning}")
        if edit.before == edit.after:
            lines.append(f"Change {number} was already there.")
    done = f"Applied plan {plan_id}. To take it back: {remedy(f'undo {plan_id}')}"
    lines.append(done if plan_id else "Nothing was changed.")
    facts = [_as_json(outcome, {}, plan.project) for outcome in plan.outcomes]
    _reply(call, lines, plan_id, plan.edits, notes, facts)


def run_undo(call: Call) -> None:
    if call.has("--list"):
        _list_plans(call)
        return
    project, plan_id = call.project(), call.one("ID") if call.words else None
    if not plan_id and sys.stdin and sys.stdin.isatty() and not in_client():
        plan_id, effect = _effect_of_undo(None, project)
        print(f"{effect}\n\nUndo it? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.buffer.readline().strip().lower() not in (b"y", b"yes"):
            _reply(call, ["Nothing was changed."], None, [], [])
            return
    undone, notes = journal.undo(plan_id, project)
    lines = [*_files_touched(undone.edits, project, "Restored"), f"Undid plan {undone.id}."]
    _reply(call, lines, undone.id, undone.edits, notes)


def _list_plans(call: Call) -> None:
    call.expect_no_words()
    project, facts, lines = call.project(), [], []
    for plan in (each for each in journal.newest_first() if each.is_meant(None, project)):
        facts.append({"id": plan.id, "ts": plan.ts, "files": [edit.path for edit in plan.edits]})
        lines.append(f"{plan.id}  {plan.ts}")
        for edit in plan.edits:
            changed = re.findall(r"(?m)^[-+].+", _diff(edit, project))[2:]
            lines.append(f"  {shown(edit.path, project)}: {excerpt(' '.join(changed), 80)}")
    call.reply({"plans": facts}, lines or "This project has no plan to undo.")


def describe_apply(call: Call) -> str:
    given = call.read_input(call.one("FILE"))
    try:
        plan = Plan(given, call.project())
    except (DogError, OSError) as error:
        return _refusal(error)
    warnings = [f"Warning: {warning}" for each in plan.outcomes for warning in each.warnings]
    if not plan.edits:
        return "This plan changes nothing."
    return _dialog("This plan changes:", plan.edits, warnings, plan.project)


def describe_undo(call: Call) -> str:
    plan_id = call.one("ID") if call.words else None
    try:
        return "" if call.has("--list") else _effect_of_undo(plan_id, call.project())[1]
    except (DogError, OSError) as error:
        return _refusal(error)


def _refusal(error: DogError | OSError) -> str:
    return printable(f"As things stand, dog will refuse this. {explain(error)}")


def _effect_of_undo(plan_id: str | None, project: Project) -> tuple[str, str]:
    """The id of the plan that would be taken back, and what that changes."""
    if cut := journal.unfinished(plan_id, project):
        names = ", ".join(shown(edit.path, project) for edit in cut.edits)
        return cut.id, printable(f"Take back what the interrupted plan {cut.id} wrote: {names}")
    plan, remarks = journal.reversal(plan_id, project)
    return plan.id, _dialog(f"Undo plan {plan.id} of {plan.ts}:", plan.edits, remarks, project)


def _dialog(heading: str, edits: list[Edit], remarks: list[str], project: Project) -> str:
    """Every file is named. Shortest first, each diff may take an equal share of the room left."""
    remarks = list(dict.fromkeys(remarks))
    parts = [f"{heading} {', '.join(shown(edit.path, project) for edit in edits)}"]
    parts += fit(remarks, DIALOG_ROOM // 5, total=len(remarks))
    diffs = sorted((_diff(edit, project) for edit in edits), key=len)
    for done, text in enumerate(diffs):
        share = max(DIALOG_ROOM - len("\n\n".join(parts)), 0) // (len(diffs) - done)
        lines = [shorten(line, share // 2) for line in text.split("\n")]
        cut = fit(lines, share, total=len(lines), more="… and {:,} more lines")
        parts.append(text if len(text) <= share else "\n".join(cut))
    return printable("\n\n".join(parts))


def _diff(edit: Edit, project: Project) -> str:
    path, before, after = edit
    old, new = ("/dev/null" if data is None else shown(path, project) for data in (before, after))
    return showable(diff(Document(before).text, Document(after).text, old, new))


def _as_json(
    outcome: Outcome, written: dict[str, list[Passage]], project: Project
) -> dict[str, Any]:
    return {
        "to": outcome.change.to,
        "path": outcome.edit.path,
        "diff": _diff(outcome.edit, project),
        "duplicate": outcome.edit.before == outcome.edit.after or bool(written.get("duplicates")),
        **{key: [p.as_json() for p in written.get(key, [])] for key in (*HEADINGS, "told_again")},
        "warnings": outcome.warnings,
    }


def _as_text(number: int, change: dict[str, Any], project: Project) -> Iterator[str]:
    def place(passage: dict[str, Any]) -> str:
        in_file = f"{shown(passage['path'], project)}:{passage['line']}"
        return f"learning {passage['id']}" if "id" in passage else in_file

    yield f"Change {number}: {shown(change['path'], project)}"
    yield change["diff"] or "Already there; nothing would be written."
    yield from (f"Warning: {warning}" for warning in change["warnings"])
    for key in filter(change.get, HEADINGS):
        yield f"{HEADINGS[key]}:"
        for each in change[key]:
            yield f"  {place(each)}: {excerpt(each['text'], MAX_PASSAGE)}"
    if change["told_again"]:
        yield TOLD_AGAIN.format(" or ".join(map(place, change["told_again"])))


def _files_touched(edits: list[Edit], project: Project, usual: str) -> Iterator[str]:
    for path, before, after in edits:
        verb = "Created" if before is None else "Removed" if after is None else usual
        yield f"{verb} {shown(path, project)}"


def _reply(
    call: Call,
    lines: list[str],
    plan_id: str | None,
    edits: list[Edit],
    notes: list[str],
    changes: Sequence[object] = (),
) -> None:
    for note in notes:
        warn(note)
    files = [edit.path for edit in edits]
    call.reply({"id": plan_id, "changes": changes, "files": files, "notes": notes}, lines)


PREVIEW = Verb(PREVIEW_USAGE, run_preview)
APPLY = Verb(APPLY_USAGE, run_apply, describe=describe_apply)
UNDO = Verb(UNDO_USAGE, run_undo, switches=("--json", "--list"), describe=describe_undo)
