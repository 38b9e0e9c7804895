"""Reads a plan, and works out in memory what each change does to which file. Nothing is written."""

from __future__ import annotations

import os
import re
from textwrap import dedent
from typing import NamedTuple

from dog_memory.core import frontmatter
from dog_memory.core.errors import DogError
from dog_memory.core.project import Project
from dog_memory.core.secrets import notice, redact
from dog_memory.edits import skills, targets
from dog_memory.edits.edit import with_prose, with_replacement, with_rule
from dog_memory.edits.journal import Edit, contents_after_recovery
from dog_memory.edits.markdown import Kind, bare, parse_outline, wording
from dog_memory.edits.targets import Document, shown

LONG_FILE_LINES = 200
MAX_CHANGES = 100
MAX_TEXT_BYTES = 64 * 1024
DESTINATIONS = ("user", "project", "docs", "skill")
# Characters that could hide a part of the text from whoever approves the diff.
_HIDDEN = re.compile(
    "[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff"
    "\U000e0001-\U000e005f]"
)


class PlannedChange(NamedTuple):
    to: str
    text: str
    section: str
    replaces: str
    path: str
    name: str
    scope: str
    description: str


class Outcome(NamedTuple):
    change: PlannedChange
    edit: Edit  # with the path as the user knows it, and not with links resolved
    warnings: list[str]


class Plan:
    """What each change does to the files as the changes before it leave them."""

    def __init__(self, given: object, project: Project) -> None:
        self.project = project
        self.outcomes: list[Outcome] = []
        self._recovered = contents_after_recovery()
        self._files: dict[object, Edit] = {}
        for number, item in enumerate(_items_in(given), 1):
            try:
                self._add(item)
            except DogError as error:
                raise DogError(f"Change {number}: {error}") from None
        self.edits = [edit for edit in self._files.values() if edit.before != edit.after]

    def _add(self, item: object) -> None:
        warnings: list[str] = []
        change = _read_change(item, warnings)
        path = self._path_for(change, warnings)
        key, so_far = self._file_at(path)
        try:
            document, data = Document(so_far.after), so_far.after
            after = self._safely_edited(change, path, document.text, warnings)
            if after != document.text:
                data = document.encode(after)
                warnings += _cautions(change, document, after)
        except DogError as error:
            raise DogError(f"{shown(path, self.project)}: {error}") from None
        self._files[key] = so_far._replace(after=data)
        self.outcomes.append(Outcome(change, Edit(path, so_far.after, data), warnings))

    def _file_at(self, path: str) -> tuple[object, Edit]:
        """Two names of one file share a key."""
        real = os.path.realpath(path)
        data = self._recovered[real] if real in self._recovered else targets.read(real)
        status = os.stat(real) if os.path.exists(real) else None
        key = (status.st_dev, status.st_ino) if status and status.st_nlink > 1 else real
        return key, self._files.setdefault(key, Edit(real, data, data))

    def _text_of(self, path: str) -> str:
        try:
            return Document(self._file_at(path)[1].after).text
        except (DogError, OSError):
            return ""

    def _path_for(self, change: PlannedChange, warnings: list[str]) -> str:
        if change.to == "docs":
            return targets.docs_file(change.path, self.project)
        if change.to == "skill":
            return targets.skill_file(change.name, change.scope, self.project, warnings)
        remarks: list[str] = []
        path = usual = targets.rules_file(change.to, self.project, remarks)
        if change.path:
            path = targets.named_file(change.path, change.to, usual, self.project)
        elif change.replaces:
            path = self._holder_of(change, usual)
        warnings += remarks if path == usual else []
        return path

    def _holder_of(self, change: PlannedChange, usual: str) -> str:
        """The rule to replace may live in an import, a rules folder or CLAUDE.local.md."""
        changed: list[str] = []
        settled: list[str] = []
        for path in dict.fromkeys([usual, *targets.editable_files(change.to, self.project)]):
            text = self._text_of(path)
            try:
                result = with_replacement(text, change.replaces, change.text)
            except DogError:
                result = ""  # It is there more than once, which the edit itself will report.
            if result is not None:
                (settled if result == text else changed).append(path)
        if usual not in changed and (len(changed) > 1 or (changed and usual in settled)):
            names = " and ".join(shown(path, self.project) for path in changed)
            raise DogError(f'"replaces" is in {names}. Name the file to change as "path".')
        return [*changed, *settled, usual][0]

    def _safely_edited(self, change: PlannedChange, path: str, old: str, notes: list[str]) -> str:
        """The edit imports nothing by accident, and a second one would change nothing."""
        new = self._edited(change, path, old, notes)
        if imports := _unmeant_imports(change, old or targets.opening_of(path, self.project), new):
            text, section = (
                targets.without_imports(t, imports) for t in (change.text, change.section)
            )
            change = change._replace(text=text, section=section)
            new = self._edited(change, path, old, [])
            names = ", ".join(f"@{name}" for name in sorted(imports))
            if imports & set(targets.imports_in(new)):
                raise DogError(f"the client would import {names}. Put it in backticks.")
            notes.append(f"Backticks were added, or the client would import {names}.")
        try:
            is_settled = new == old or self._edited(change, path, new, []) == new
        except DogError:
            is_settled = True  # What was removed cannot be removed again.
        if not is_settled:
            raise DogError("the text would read differently once in place. Simplify its markup.")
        return new

    def _edited(self, change: PlannedChange, path: str, old: str, warnings: list[str]) -> str:
        if change.to == "skill":
            return _edited_skill(change, old, warnings)
        if change.replaces:
            return _replaced(old, change.replaces, change.text, warnings)
        if change.to == "docs":
            return with_prose(old, change.section, change.text)
        loaded = targets.user_files() if change.to == "user" else targets.team_files(self.project)
        for text in map(self._text_of, loaded):
            # A rules file with `paths` in its front matter is loaded only for those paths.
            if "paths" not in frontmatter.fields_of(text) and parse_outline(text).find(change.text):
                return old
        return with_rule(old or targets.opening_of(path, self.project), change.section, change.text)


def _items_in(plan: object) -> list[object]:
    if isinstance(plan, dict):
        keys = _lowered(plan)
        plan = keys.get("changes", [plan] if "to" in keys else None)
    if not isinstance(plan, list):
        raise DogError('The plan has no list of changes. Write it as {"changes":[…]}.')
    if len(plan) > MAX_CHANGES:
        raise DogError(f"The plan is over the limit of {MAX_CHANGES} changes. Split it.")
    return plan


def _lowered(fields: dict[str, object]) -> dict[str, object]:
    return {key.strip().lower(): value for key, value in fields.items()}


def _read_change(item: object, warnings: list[str]) -> PlannedChange:
    if not isinstance(item, dict):
        raise DogError('it is not an object. Write it as {"to":…,"section":…,"text":…}.')
    given = _lowered(item)
    values = {key: _read_text(key, given.get(key)) for key in PlannedChange._fields}
    warnings += [
        f'The key "{key:.40}" is unknown and ignored.' for key in given if key not in values
    ]
    for key in ("text", "section", "description"):
        values[key], kinds = redact(values[key])
        warnings += [notice(kinds)] if kinds else []
    values["to"] = values["to"].lower()
    values["section"] = " ".join(re.sub(r"^#+\s", "", values["section"]).split())
    values["description"] = " ".join(values["description"].split())
    change = PlannedChange(**values)
    if change.to not in DESTINATIONS:
        raise DogError(f'"to" must be one of {", ".join(DESTINATIONS)}.')
    blocks = parse_outline(change.text, front_matter=False).blocks
    if not all(block.closed for block in blocks):
        raise DogError('"text" opens a code fence or a comment and never closes it. Close it.')
    has_words = any(wording(block.text) for block in blocks if block.kind is not Kind.COMMENT)
    removes = change.replaces and given.get("text") == ""
    redescribes = change.to == "skill" and change.description and not (change.replaces or blocks)
    if not (has_words or removes or redescribes):
        raise DogError('"text" is missing or has no words. Say what to write.')
    return change


def _read_text(key: str, value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise DogError(f'"{key}" must be a string.')
    if len(value.encode("utf-8", "replace")) > MAX_TEXT_BYTES:
        raise DogError(f'"{key}" is over the limit of 64 KB. Shorten it.')
    if hidden := _HIDDEN.search(value):
        raise DogError(f'"{key}" holds the invisible character U+{ord(hidden[0]):04X}. Remove it.')
    return dedent(value.replace("\r\n", "\n").replace("\r", "\n")).strip()


def _unmeant_imports(change: PlannedChange, old: str, new: str) -> set[str]:
    """An import is meant only where a markdown file's @name is all that a change says."""
    added = set(targets.imports_in(new)) - set(targets.imports_in(old))
    return {name for name in added if not (targets.is_prose(name) and change.text == f"@{name}")}


def _replaced(markdown: str, old: str, new: str, warnings: list[str]) -> str:
    result = with_replacement(markdown, old, new)
    if result is None:
        raise DogError('the text in "replaces" is not there. Quote it as the file has it.')
    if result == markdown and wording(old) in wording(markdown).replace(wording(new), ""):
        warnings.append(
            'The new text is there already, so the old words stay. An empty "text" removes them.'
        )
    return result


def _edited_skill(change: PlannedChange, skill: str, warnings: list[str]) -> str:
    description = skills.without_inline_shell(change.description)
    text = skills.made_plain(change.text, skill, warnings)
    if change.replaces:
        edited = _replaced(skill, change.replaces, text, warnings)
    elif not skill.strip():
        edited = skills.new_skill(change.name, description, text)
    elif text and change.section:
        edited = with_prose(skill, change.section, frontmatter.body_of(text))
    else:
        edited = skills.with_body(skill, text) if text else skill
        if edited != skill:
            warnings.append(
                'The skill exists and this rewrites its body. "section" or "replaces" edits a part.'
            )
    skills.require_no_new_shell(skill, edited)
    return skills.with_field(edited, "description", description) if description else edited


def _cautions(change: PlannedChange, document: Document, after: str) -> list[str]:
    old, new, cautions = parse_outline(document.text), parse_outline(after), []
    if change.to in ("user", "project") and len(new.lines) > max(len(old.lines), LONG_FILE_LINES):
        cautions.append(
            f"The file grows to {len(new.lines)} lines. Past {LONG_FILE_LINES}, rules are followed "
            "less well: move details to docs or learnings."
        )
    differing = (at for at, (a, b) in enumerate(zip(old.lines, new.lines)) if bare(a) != bare(b))
    first = next(differing, len(old.lines))
    above = [block for block in old.blocks if block.start < first]
    if old.is_generated() or (above and above[-1].generated):
        cautions.append("This lands in generated text, which its tool may overwrite.")
    elif any(heading.generated for heading in old.section(change.section)[:1]):
        cautions.append("That section is in a generated block, so the text goes outside the block.")
    if change.to != "docs" and document.codec != "utf-8":
        cautions.append(f"The file is in {document.codec}, but the client reads it as UTF-8.")
    return cautions
