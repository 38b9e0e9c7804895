"""Preview, apply and undo: the only ways in which dog changes the user's own files."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace

from dog_memory.core import clock
from dog_memory.core.errors import DogError, explain
from dog_memory.core.project import Project
from dog_memory.core.text import counted, printable
from dog_memory.edits import files, journal, report
from dog_memory.edits.drafting import Outcome, draft_plan
from dog_memory.edits.files import Edit
from dog_memory.edits.journal import Record
from dog_memory.edits.markdown import Kind, parse_outline
from dog_memory.edits.plan import read_changes
from dog_memory.edits.related import Guidance, Passage
from dog_memory.edits.report import Finding
from dog_memory.edits.sections import find_heading, section_body
from dog_memory.edits.targets import shown

MAX_NEIGHBOURS = 12


@dataclass(frozen=True)
class Result:
    id: str | None  # None if there was nothing to write
    findings: list[Finding]
    edits: list[Edit]
    notes: list[str]


def preview(plan: object, project: Project, extra: Iterable[Passage] = ()) -> Result:
    """What `plan` would change, and what is written on each subject, in files or in `extra`."""
    changes = read_changes(plan)
    notes = recover()
    draft = draft_plan(changes, project)
    guidance = Guidance(project, extra)
    if guidance.unread:
        skipped = counted(len(guidance.unread), "file")
        notes.append(f"{skipped} not checked for related lines: there is over 3 MB to read.")
    return Result(None, [_finding(each, guidance) for each in draft.outcomes], draft.edits(), notes)


def apply(plan: object, project: Project) -> Result:
    changes = read_changes(plan)
    with journal.lock():
        notes = journal.recover()
        draft = draft_plan(changes, project)
        findings, edits = list(map(Finding, draft.outcomes)), draft.edits()
        if not edits:
            return Result(None, findings, edits, notes)
        record = Record(
            id=os.urandom(4).hex(),
            number=journal.next_number(),
            ts=clock.now(),
            project=project.main_root,
            root=project.root,
            edits=edits,
            folders=sorted({each for edit in edits for each in files.missing_folders(edit.path)}),
        )
        journal.carry_out(record)
    return Result(record.id, findings, edits, notes)


def undo(plan_id: str | None, project: Project) -> Result:
    """Take back a plan, by default this project's last. Edits made since then stay."""
    with journal.lock():
        unfinished = _unfinished_plan(plan_id, project)
        notes = journal.recover()
        if unfinished:
            return Result(unfinished.id, [], [], notes)
        record = _find_record(plan_id, project)
        edits, remarks = _reversal(record, project, {})
        journal.carry_out(replace(record, edits=edits, is_undo=True))
    return Result(record.id, [], edits, notes + remarks)


def recover() -> list[str]:
    """Roll back an apply or undo that was killed half way, and say so. Cheap if there is none."""
    if journal.pending() is None:
        return []
    with journal.lock():
        return journal.recover()


def describe_plan(plan: object, project: Project) -> str:
    """The diffs that `apply` would make, or why it will refuse. Takes no lock, writes nothing."""
    try:
        draft = draft_plan(read_changes(plan), project, journal.contents_after_recovery())
    except (DogError, OSError) as error:
        return _refusal(error)
    if not draft.edits():
        return "This plan changes nothing."
    warnings = [f"Warning: {warning}" for each in draft.outcomes for warning in each.warnings]
    diffs = [report.edit_diff(edit, project) for edit in draft.edits()]
    return printable("\n\n".join(diffs + warnings))


def describe_undo(plan_id: str | None, project: Project) -> str:
    """The diffs that `undo` would make, or why it will refuse. Takes no lock, writes nothing."""
    try:
        if unfinished := _unfinished_plan(plan_id, project):
            names = ", ".join(shown(edit.path, project) for edit in unfinished.edits)
            return printable(f"Take back what the interrupted plan {unfinished.id} wrote: {names}")
        record = _find_record(plan_id, project)
        edits, remarks = _reversal(record, project, journal.contents_after_recovery())
    except (DogError, OSError) as error:
        return _refusal(error)
    diffs = [report.edit_diff(edit, project) for edit in edits]
    return printable("\n\n".join([f"Undo plan {record.id} of {record.ts}:", *diffs, *remarks]))


def _refusal(error: DogError | OSError) -> str:
    return printable(f"As things stand, dog will refuse this. {explain(error)}")


def _finding(outcome: Outcome, guidance: Guidance) -> Finding:
    change = outcome.change
    finding = Finding(outcome, guidance.duplicates(change.text), guidance.related(change))
    if change.to == "skill" and not (change.replaces or change.section):
        finding.skills = guidance.skills_like(change)
    # "Indent with tabs" shares no word with "Two spaces", but they share a section.
    outline = parse_outline(outcome.before)
    heading = find_heading(outline, change.section) if change.section else None
    listed = {(each.path, each.line) for each in finding.related + finding.duplicates}
    finding.neighbours = [
        Passage(outcome.path, block.start + 1, block.text)
        for block in (section_body(outline, heading) if heading else [])
        if block.kind in (Kind.ITEM, Kind.PARAGRAPH)
        and (outcome.path, block.start + 1) not in listed
    ][:MAX_NEIGHBOURS]
    return finding


def _is_meant(record: Record, plan_id: str | None, project: Project) -> bool:
    is_ours = project.main_root == record.project or project.root == record.root
    return record.id == plan_id.strip().lower() if plan_id else is_ours


def _unfinished_plan(plan_id: str | None, project: Project) -> Record | None:
    """Who undoes after an apply was cut short means that plan, and not the one before it."""
    record = journal.interrupted()
    return record if record and not record.is_undo and _is_meant(record, plan_id, project) else None


def _find_record(plan_id: str | None, project: Project) -> Record:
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
    record: Record, project: Project, assumed: dict[str, bytes | None]
) -> tuple[list[Edit], list[str]]:
    edits, remarks = [], []
    for edit in record.edits:
        name = shown(edit.path, project)
        current = assumed[edit.path] if edit.path in assumed else files.read(edit.path)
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
