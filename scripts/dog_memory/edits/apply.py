"""Preview, apply and undo: the only ways in which dog changes the user's own files."""

from __future__ import annotations

import difflib
import os
from itertools import count, islice
from typing import NamedTuple

from dog_memory.core import clock
from dog_memory.core.errors import DogError, explain
from dog_memory.core.project import Project
from dog_memory.core.text import counted, fit, printable, shorten
from dog_memory.edits import journal
from dog_memory.edits.journal import AppliedPlan, Contents, Edit
from dog_memory.edits.journal import recover as recover
from dog_memory.edits.markdown import Kind, bare, find_heading, parse_outline, section_body
from dog_memory.edits.plan import Outcome, PlannedFiles, read_changes
from dog_memory.edits.related import Guidance, Passage, showable
from dog_memory.edits.targets import Document, read, shown
from dog_memory.store.memory import Memory

MAX_NEIGHBOURS = 12
DIALOG_ROOM = 8000
_CONTEXT_LINES = 2

# What is already written on a change's subject, by its key in the JSON of `preview`.
Written = dict[str, list[Passage]]


class PlanResult(NamedTuple):
    id: str | None  # None if there was nothing to write
    changes: list[tuple[Outcome, Written]]
    edits: list[Edit]
    notes: list[str]


def preview(plan: object, memory: Memory) -> PlanResult:
    """What `plan` would change, and what is written on each subject, in files or in memory."""
    changes = read_changes(plan)
    notes = recover()
    planned = PlannedFiles(changes, memory.project, {})
    subjects = (words for c in changes for words in (c.description or c.text, c.replaces))
    guidance = Guidance(memory, subjects)
    if guidance.unread:
        skipped = counted(len(guidance.unread), "file")
        notes.append(f"{skipped} not checked for related lines: there is over 3 MB to read.")
    found = [(each, _written_on(each, guidance)) for each in planned.outcomes]
    return PlanResult(None, found, planned.edits(), notes)


def apply(plan: object, project: Project) -> PlanResult:
    changes = read_changes(plan)
    with journal.lock():
        notes = recover()
        planned = PlannedFiles(changes, project, {})
        found, edits = [(each, Written()) for each in planned.outcomes], planned.edits()
        if not edits:
            return PlanResult(None, found, edits, notes)
        record = AppliedPlan(
            id=os.urandom(4).hex(),
            number=journal.next_number(),
            ts=clock.now(),
            project=project.main_root,
            root=project.root,
            edits=edits,
            folders=sorted({each for edit in edits for each in journal.missing_folders(edit.path)}),
        )
        journal.carry_out(record)
    return PlanResult(record.id, found, edits, notes)


def undo(plan_id: str | None, project: Project) -> PlanResult:
    """Take back a plan, by default this project's last. Edits made since then stay."""
    with journal.lock():
        unfinished = _unfinished_plan(plan_id, project)
        notes = recover()
        if unfinished:
            return PlanResult(unfinished.id, [], [], notes)
        record = _find_record(plan_id, project)
        edits, remarks = _reversal(record, project, {})
        journal.carry_out(record._replace(edits=edits, is_undo=True))
    return PlanResult(record.id, [], edits, notes + remarks)


def describe_plan(plan: object, project: Project) -> str:
    """The diffs that `apply` would make, or why it will refuse. Takes no lock, writes nothing."""
    try:
        planned = PlannedFiles(read_changes(plan), project, journal.contents_after_recovery())
    except (DogError, OSError) as error:
        return _refusal(error)
    if not planned.edits():
        return "This plan changes nothing."
    warnings = [f"Warning: {warning}" for each in planned.outcomes for warning in each.warnings]
    return _dialog("This plan changes:", planned.edits(), warnings, project)


def describe_undo(plan_id: str | None, project: Project) -> str:
    try:
        return planned_undo(plan_id, project)[1]
    except (DogError, OSError) as error:
        return _refusal(error)


def planned_undo(plan_id: str | None, project: Project) -> tuple[str, str]:
    """The id of the plan that `undo` would take back, and the diffs. Takes no lock."""
    if cut := _unfinished_plan(plan_id, project):
        names = ", ".join(shown(edit.path, project) for edit in cut.edits)
        return cut.id, printable(f"Take back what the interrupted plan {cut.id} wrote: {names}")
    record = _find_record(plan_id, project)
    edits, remarks = _reversal(record, project, journal.contents_after_recovery())
    return record.id, _dialog(f"Undo plan {record.id} of {record.ts}:", edits, remarks, project)


def undoable(project: Project) -> list[AppliedPlan]:
    """This project's plans, newest first."""
    return [record for record in journal.newest_first() if _is_meant(record, None, project)]


def diff(before: str, after: str, old_name: str, new_name: str) -> str:
    old, new = ([*map(bare, parse_outline(text).lines)] for text in (before, after))
    _number_common_ends(old, new)
    lines = difflib.unified_diff(old, new, old_name, new_name, n=_CONTEXT_LINES, lineterm="")
    return showable("\n".join(line.partition("\n")[0] for line in lines))


def _dialog(heading: str, edits: list[Edit], remarks: list[str], project: Project) -> str:
    """Every file is named, and the diffs share what room is left, so that none hides another."""
    names = [shown(edit.path, project) for edit in edits]
    diffs = [_edit_diff(edit, name).split("\n") for edit, name in zip(edits, names)]
    remarks = list(dict.fromkeys(remarks))
    ending = fit(remarks, DIALOG_ROOM // 5, total=len(remarks))
    opening = f"{heading} {', '.join(names)}"
    room = DIALOG_ROOM - len(opening) - len("\n".join(ending))
    for left, lines in enumerate(sorted(diffs, key=lambda each: len("\n".join(each)))):
        share = max(room // (len(diffs) - left) - 2, 0)
        cut = (shorten(line, share // 2) for line in lines)
        if len("\n".join(lines)) > share:
            lines[:] = fit(cut, share, total=len(lines), more="… and {:,} more lines")
        room -= len("\n".join(lines)) + 2
    return printable("\n\n".join([opening, *map("\n".join, diffs), *ending]))


def _edit_diff(edit: Edit, name: str) -> str:
    old, new = ("/dev/null" if data is None else name for data in (edit.before, edit.after))
    return diff(Document(edit.before).text, Document(edit.after).text, old, new)


def _number_common_ends(old: list[str], new: list[str]) -> None:
    """Makes the lines before and after the change unique: difflib is quadratic in repeated ones."""
    for position in (count(), count(-1, -1)):
        for at in islice(position, min(len(old), len(new))):
            if old[at] != new[at] or "\n" in old[at]:
                break
            old[at] = new[at] = f"{old[at]}\n{at}"


def _refusal(error: DogError | OSError) -> str:
    return printable(f"As things stand, dog will refuse this. {explain(error)}")


def _written_on(outcome: Outcome, guidance: Guidance) -> Written:
    change = outcome.change
    duplicates = guidance.duplicates(change.text)
    related = guidance.related(change.description or change.text, change.replaces)
    written = {"duplicates": duplicates, "related": related}
    if change.to in ("user", "project") and not change.replaces:
        written["told_again"] = guidance.rules_on(change.text)
    if change.to == "skill" and not (change.replaces or change.section):
        written["skills"] = guidance.skills_like(change.name, change.description)
    # "Indent with tabs" shares no word with "Two spaces", but they share a section.
    outline = parse_outline(outcome.before)
    heading = find_heading(outline, change.section) if change.section else None
    listed = {(each.path, each.line) for each in related + duplicates}
    written["neighbours"] = [
        Passage(outcome.path, block.start + 1, block.text)
        for block in (section_body(outline, heading) if heading else [])
        if block.kind in (Kind.ITEM, Kind.PARAGRAPH)
        and (outcome.path, block.start + 1) not in listed
    ][:MAX_NEIGHBOURS]
    return written


def _is_meant(record: AppliedPlan, plan_id: str | None, project: Project) -> bool:
    is_ours = project.main_root == record.project or project.root == record.root
    return record.id == plan_id.strip().lower() if plan_id else is_ours


def _unfinished_plan(plan_id: str | None, project: Project) -> AppliedPlan | None:
    """Who undoes after an apply was cut short means that plan, and not the one before it."""
    record = journal.interrupted()
    return record if record and not record.is_undo and _is_meant(record, plan_id, project) else None


def _find_record(plan_id: str | None, project: Project) -> AppliedPlan:
    for record in journal.newest_first():
        if _is_meant(record, plan_id, project):
            return record
    if plan_id:
        raise DogError(
            f"No plan {plan_id} is left to undo: it was undone, or is not among the last "
            f"{journal.MAX_RECORDS}. Leave the id out to undo this project's last plan."
        )
    raise DogError("This project has no plan to undo. For another project's, give its id.")


def _reversal(
    record: AppliedPlan, project: Project, assumed: Contents
) -> tuple[list[Edit], list[str]]:
    edits, remarks = [], []
    for edit in record.edits:
        name = shown(edit.path, project)
        current = assumed[edit.path] if edit.path in assumed else read(edit.path)
        try:
            restored = journal.reverted(edit, current)
        except DogError as error:
            raise DogError(
                f"Plan {record.id} was not undone, to keep a later edit to {name}: "
                f"{str(error).rstrip('.')}. Undo that edit first, or change the file by hand."
            ) from None
        if restored == current:
            remarks.append(f"{name} no longer had the plan's change.")
            continue
        edits.append(Edit(edit.path, current, restored))
        if current != edit.after:
            remarks.append(f"{name} keeps the edits made to it since.")
    return edits, remarks
