"""Works out in memory what each change of a plan does. Nothing here writes."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from dog_memory.core.errors import DogError
from dog_memory.core.project import Project
from dog_memory.edits import files, skills, targets
from dog_memory.edits.adding import with_prose, with_rule
from dog_memory.edits.files import Document, Edit
from dog_memory.edits.markdown import Kind, parse_outline, split_lines
from dog_memory.edits.plan import Change
from dog_memory.edits.replacing import with_replacement
from dog_memory.edits.sections import generated_spans
from dog_memory.edits.targets import Target, editable_files, shown, target_of
from dog_memory.edits.wording import holds, wording

LONG_FILE_LINES = 200


@dataclass
class Outcome:
    change: Change
    path: str
    before: str
    after: str
    is_new_file: bool = False
    warnings: list[str] = field(default_factory=list)

    @property
    def changes_nothing(self) -> bool:
        return self.before == self.after


class Draft:
    """The files as they would be after the changes so far. Two names of one file share a text."""

    def __init__(self, project: Project, assumed: dict[str, bytes | None]) -> None:
        self.project = project
        self.outcomes: list[Outcome] = []
        self._assumed = assumed
        self._edits: dict[object, Edit] = {}

    def edits(self) -> list[Edit]:
        return [edit for edit in self._edits.values() if edit.before != edit.after]

    def add(self, change: Change) -> None:
        target = target_of(change, self.project)
        if change.replaces and not change.path:
            target = self._holder_of(change, target)
        key, edit = self._edit_of(target.path)
        warnings = [*change.warnings]
        try:
            document = Document(edit.after)
            after = self._edited(change, target, document.text, warnings)
            if after != document.text:
                self._require_settled(change, target, after)
                self._edits[key] = Edit(edit.path, edit.before, _encoded(document, after))
                warnings += [*target.warnings, *_cautions(change, document, after)]
        except DogError as error:
            raise DogError(f"{shown(target.path, self.project)}: {error}") from None
        is_new = edit.after is None
        self.outcomes.append(Outcome(change, target.path, document.text, after, is_new, warnings))

    def _edit_of(self, path: str) -> tuple[object, Edit]:
        real = os.path.realpath(path)
        data = self._assumed[real] if real in self._assumed else files.read(real)
        status = os.stat(real) if os.path.exists(real) else None
        key = (status.st_dev, status.st_ino) if status and status.st_nlink > 1 else real
        return key, self._edits.setdefault(key, Edit(real, data, data))

    def _text_of(self, path: str) -> str:
        try:
            return Document(self._edit_of(path)[1].after).text
        except (DogError, OSError):
            return ""

    def _holder_of(self, change: Change, usual: Target) -> Target:
        """The rule to replace may live in an import, a rules folder or CLAUDE.local.md."""
        changed: list[str] = []
        settled: list[str] = []
        for path in dict.fromkeys([usual.path, *editable_files(change, self.project)]):
            text = self._text_of(path)
            try:
                result = with_replacement(text, change.replaces, change.text)
            except DogError:
                result = ""  # It is there more than once, which the edit itself will report.
            if result is not None:
                (settled if result == text else changed).append(path)
        if usual.path in changed:
            return usual
        if len(changed) > 1 or (changed and usual.path in settled):
            names = " and ".join(shown(path, self.project) for path in changed)
            raise DogError(f'"replaces" is in {names}. Name the file to change as "path".')
        return next(map(Target, changed + settled), usual)

    def _require_settled(self, change: Change, target: Target, after: str) -> None:
        """Odd markup can merge with its surroundings, and would then be added again each time."""
        try:
            again = self._edited(change, target, after, [])
        except DogError:
            return  # What was removed cannot be removed again.
        if again != after:
            raise DogError("the text would read differently once in place. Simplify its markup.")

    def _edited(self, change: Change, target: Target, text: str, warnings: list[str]) -> str:
        if change.to == "skill":
            return _edited_skill(change, text, warnings)
        if change.replaces:
            return _replaced(text, change.replaces, change.text, warnings)
        if change.to == "docs":
            return with_prose(text, change.section, change.text)
        loaded = targets.user_files() if change.to == "user" else targets.team_files(self.project)
        if any(_always_says(self._text_of(path), change.text) for path in loaded):
            return text
        return with_rule(text or target.opening, change.section, change.text)


def draft_plan(
    changes: list[Change], project: Project, assumed: dict[str, bytes | None] | None = None
) -> Draft:
    """`assumed` gives the content of files that are about to differ from what is on disk."""
    draft = Draft(project, assumed or {})
    for number, change in enumerate(changes, 1):
        try:
            draft.add(change)
        except DogError as error:
            raise DogError(f"Change {number}: {error}") from None
    return draft


def _always_says(markdown: str, rule: str) -> bool:
    """A rules file with `paths` in its front matter is loaded only for those paths."""
    outline = parse_outline(markdown)
    is_scoped = any("\npaths:" in block.text for block in outline.of_kind(Kind.FRONT_MATTER))
    return not is_scoped and holds(outline, rule)


def _replaced(markdown: str, old: str, new: str, warnings: list[str]) -> str:
    result = with_replacement(markdown, old, new)
    if result is None:
        raise DogError('the text in "replaces" is not there. Quote it as the file has it.')
    if result == markdown and wording(old) in wording(markdown).replace(wording(new), ""):
        warnings.append(
            'The new text is there already, so the old words stay. An empty "text" removes them.'
        )
    return result


def _edited_skill(change: Change, skill: str, warnings: list[str]) -> str:
    text = skills.without_inline_shell(change.text)
    description = skills.without_inline_shell(change.description)
    if (text, description) != (change.text, change.description):
        warnings.append("An inline command (!`…`) was made plain text, so loading never runs it.")
    if change.replaces:
        edited = _replaced(skill, change.replaces, text, warnings)
    elif not skill.strip():
        edited = skills.new_skill(change.name, description, text)
    elif text and change.section:
        edited = with_prose(skill, change.section, skills.body_of(text))
    else:
        edited = skills.with_body(skill, text) if text else skill
        if edited != skill:
            warnings.append(
                'The skill exists and this rewrites its body. "section" or "replaces" edits a part.'
            )
    skills.require_no_new_shell(skills.body_of(skill), skills.body_of(edited))
    return skills.with_field(edited, "description", description) if description else edited


def _encoded(document: Document, text: str) -> bytes:
    data = document.encode(text)
    if len(data) > files.MAX_FILE_BYTES:
        raise DogError("it would pass the limit of 2 MB. Split it.")
    return data


def _cautions(change: Change, document: Document, after: str) -> list[str]:
    cautions = []
    old, outline = split_lines(document.text), parse_outline(after)
    length = len(outline.lines)
    if change.to in ("user", "project") and length > max(len(old), LONG_FILE_LINES):
        cautions.append(
            f"The file grows to {length} lines. Past {LONG_FILE_LINES}, rules are followed less "
            "well: move details to docs or learnings."
        )
    at = next((n for n, pair in enumerate(zip(old, outline.lines)) if pair[0] != pair[1]), len(old))
    cautions += [
        f"This lands in a generated block ({first.text:.60}), which its tool may overwrite."
        for first, last in generated_spans(outline)
        if first.start < at < last.start
    ]
    if change.to != "docs" and document.codec != "utf-8":
        cautions.append(f"The file is in {document.codec}, but the client reads it as UTF-8.")
    return cautions
