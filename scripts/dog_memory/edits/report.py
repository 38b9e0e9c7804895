"""What the door shows: diffs, and its findings as text. No secret of a file is repeated."""

from __future__ import annotations

import difflib
from dataclasses import dataclass, field
from itertools import count, islice

from dog_memory.core.project import Project
from dog_memory.core.secrets import redact
from dog_memory.core.text import one_line, shorten
from dog_memory.edits.drafting import Outcome
from dog_memory.edits.files import Document, Edit
from dog_memory.edits.markdown import bare, split_lines
from dog_memory.edits.related import Passage
from dog_memory.edits.targets import shown

MAX_PASSAGE = 600
_CONTEXT_LINES = 2


@dataclass
class Finding:
    """One change, with what is already written on its subject."""

    outcome: Outcome
    duplicates: list[Passage] = field(default_factory=list)
    related: list[Passage] = field(default_factory=list)
    neighbours: list[Passage] = field(default_factory=list)  # the rest of its section
    skills: list[Passage] = field(default_factory=list)


def finding_as_json(finding: Finding, project: Project) -> dict[str, object]:
    outcome = finding.outcome
    return {
        "to": outcome.change.to,
        "path": outcome.path,
        "diff": outcome_diff(outcome, project),
        "duplicate": outcome.changes_nothing or bool(finding.duplicates),
        "duplicates": list(map(_passage_as_json, finding.duplicates)),
        "related": list(map(_passage_as_json, finding.related)),
        "neighbours": list(map(_passage_as_json, finding.neighbours)),
        "skills": list(map(_passage_as_json, finding.skills)),
        "warnings": outcome.warnings,
    }


def findings_as_text(findings: list[Finding], project: Project) -> str:
    parts = [_finding_as_text(number, each, project) for number, each in enumerate(findings, 1)]
    return "\n\n".join(parts) or "The plan has no changes."


def outcome_diff(outcome: Outcome, project: Project) -> str:
    name = shown(outcome.path, project)
    return _diff(outcome.before, outcome.after, "/dev/null" if outcome.is_new_file else name, name)


def edit_diff(edit: Edit, project: Project) -> str:
    old, new = (
        "/dev/null" if data is None else shown(edit.path, project)
        for data in (edit.before, edit.after)
    )
    return _diff(Document(edit.before).text, Document(edit.after).text, old, new)


def edit_summary(edit: Edit, project: Project, verb: str) -> str:
    verb = "Created" if edit.before is None else "Removed" if edit.after is None else verb
    return f"{verb} {shown(edit.path, project)}"


def _finding_as_text(number: int, finding: Finding, project: Project) -> str:
    outcome = finding.outcome
    lines = [
        f"Change {number}: {shown(outcome.path, project)}",
        outcome_diff(outcome, project) or "Already there; nothing would be written.",
        *(f"Warning: {warning}" for warning in outcome.warnings),
    ]
    for title, passages in (
        ("Duplicate of", finding.duplicates),
        ("Related (quoted, to check for conflicts)", finding.related),
        ("Also in that section", finding.neighbours),
        ("Existing skills on this subject (improve one instead of adding another)", finding.skills),
    ):
        if passages:
            lines += [f"{title}:", *(_passage_as_text(each, project) for each in passages)]
    return "\n".join(lines)


def _passage_as_json(passage: Passage) -> dict[str, object]:
    fields = {"path": passage.path, "line": passage.line, "text": _safe(passage.text)}
    return {**fields, "id": passage.id} if passage.id else fields


def _passage_as_text(passage: Passage, project: Project) -> str:
    place = f"{shown(passage.path, project)}:{passage.line}"
    text = shorten(one_line(_safe(passage.text)), MAX_PASSAGE)
    return f"  {f'learning {passage.id}' if passage.id else place}: {text}"


def _diff(before: str, after: str, old_name: str, new_name: str) -> str:
    old, new = ([bare(line) for line in split_lines(text)] for text in (before, after))
    _number_common_ends(old, new)
    lines = difflib.unified_diff(old, new, old_name, new_name, n=_CONTEXT_LINES, lineterm="")
    return _safe("\n".join(line.partition("\n")[0] for line in lines))


def _number_common_ends(old: list[str], new: list[str]) -> None:
    """Makes the lines before and after the change unique: difflib is quadratic in repeated ones."""
    for position in (count(), count(-1, -1)):
        for at in islice(position, min(len(old), len(new))):
            if old[at] != new[at] or "\n" in old[at]:
                break
            old[at] = new[at] = f"{old[at]}\n{at}"


def _safe(text: str) -> str:
    """Without secrets, and with a stand-in for each byte that could not be decoded."""
    return redact(text)[0].encode("utf-8", "replace").decode()
