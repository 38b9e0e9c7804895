"""Reads a plan, and works out in memory what each change does to which file. Nothing is written."""

from __future__ import annotations

import os
import re
from textwrap import dedent
from typing import NamedTuple

from dog_memory.core import frontmatter
from dog_memory.core.errors import DogError
from dog_memory.core.paths import claude_home, is_inside, with_tilde
from dog_memory.core.project import Project
from dog_memory.core.secrets import notice, redact
from dog_memory.edits import skills, targets
from dog_memory.edits.edit import with_prose, with_replacement, with_rule
from dog_memory.edits.journal import Contents, Edit
from dog_memory.edits.markdown import (
    Kind,
    find_heading,
    generated_spans,
    holds,
    is_generated_file,
    parse_outline,
    split_lines,
    wording,
)
from dog_memory.edits.targets import AGENTS_FILE, Document, is_own, is_prose, shown

LONG_FILE_LINES = 200
# For a rule that names no section: under the last heading it might seem to be about that.
SPARE_SECTION = "Further rules"
MAX_CHANGES = 100
MAX_TEXT_BYTES = 64 * 1024
DESTINATIONS = ("user", "project", "docs", "skill")
_KEYS = ("to", "text", "section", "replaces", "path", "name", "scope", "description")
_WRITTEN_KEYS = ("text", "section", "description")
_SCOPES = {"project": "project", "personal": "user", "user": "user", "global": "user", "": ""}
_SKILL_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
# Characters that could hide a part of the text from whoever approves the diff.
_HIDDEN = re.compile(
    "[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff"
    "\U000e0001-\U000e005f]"
)


class PlannedChange(NamedTuple):
    to: str
    text: str
    section: str = ""
    replaces: str = ""
    path: str = ""
    name: str = ""
    scope: str = ""
    description: str = ""
    warnings: tuple[str, ...] = ()


class Target(NamedTuple):
    path: str
    opening: str = ""  # what the file starts with if it has to be created
    warnings: tuple[str, ...] = ()


def read_changes(plan: object) -> list[PlannedChange]:
    if isinstance(plan, dict):
        keys = _lowered(plan)
        plan = keys.get("changes", [plan] if "to" in keys else None)
    if not isinstance(plan, list):
        raise DogError('The plan has no list of changes. Write it as {"changes":[…]}.')
    if len(plan) > MAX_CHANGES:
        raise DogError(f"The plan is over the limit of {MAX_CHANGES} changes. Split it.")
    changes = []
    for number, item in enumerate(plan, 1):
        try:
            changes.append(_read_change(item))
        except DogError as error:
            raise DogError(f"Change {number}: {error}") from None
    return changes


def _read_change(item: object) -> PlannedChange:
    if not isinstance(item, dict):
        raise DogError('it is not an object. Write it as {"to":…,"section":…,"text":…}.')
    given = _lowered(item)
    values = {key: _read_text(key, given.get(key)) for key in _KEYS}
    warnings = [f'The key "{key:.40}" is unknown and ignored.' for key in given if key not in _KEYS]
    for key in _WRITTEN_KEYS:
        values[key], kinds = redact(values[key])
        if kinds:
            warnings.append(notice(kinds))
    values["to"] = values["to"].lower()
    if values["to"] not in DESTINATIONS:
        raise DogError(f'"to" must be one of {", ".join(DESTINATIONS)}.')
    values["section"] = " ".join(re.sub(r"^#+\s", "", values["section"]).split())
    values["description"] = " ".join(values["description"].split())
    if values["to"] == "skill":
        values["scope"] = _read_scope(values["scope"])
        _check_skill_name(values["name"])
    removes = values["replaces"] and given.get("text") == ""
    redescribes = values["to"] == "skill" and values["description"] and not values["replaces"]
    if values["text"] or not (removes or redescribes):
        _check_markdown(values["text"])
    return PlannedChange(**values, warnings=tuple(warnings))


def _lowered(fields: dict[str, object]) -> dict[str, object]:
    return {key.strip().lower(): value for key, value in fields.items()}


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


def _read_scope(scope: str) -> str:
    if scope.lower() not in _SCOPES:
        raise DogError('"scope" must be project or personal.')
    return _SCOPES[scope.lower()]


def _check_skill_name(name: str) -> None:
    if len(name) > 64 or not _SKILL_NAME.fullmatch(name):
        raise DogError(
            'a skill\'s "name" is up to 64 lowercase letters, digits and hyphens, like cut-release.'
        )


def _check_markdown(text: str) -> None:
    blocks = parse_outline(text, front_matter=False).blocks
    if not all(block.closed for block in blocks):
        raise DogError('"text" opens a code fence or a comment and never closes it. Close it.')
    if not any(wording(block.text) for block in blocks if block.kind is not Kind.COMMENT):
        raise DogError('"text" is missing or has no words. Say what to write.')


class Outcome(NamedTuple):
    change: PlannedChange
    path: str
    before: str
    after: str
    is_new_file: bool
    warnings: list[str]

    @property
    def changes_nothing(self) -> bool:
        return self.before == self.after


class PlannedFiles:
    """The files as they would be after the changes so far. Two names of one file share a text."""

    def __init__(self, changes: list[PlannedChange], project: Project, assumed: Contents) -> None:
        """`assumed` gives the content of files that are about to differ from what is on disk."""
        self.project = project
        self.outcomes: list[Outcome] = []
        self._assumed = assumed
        self._edits: dict[object, Edit] = {}
        for number, change in enumerate(changes, 1):
            try:
                self._add(change)
            except DogError as error:
                raise DogError(f"Change {number}: {error}") from None

    def edits(self) -> list[Edit]:
        return [edit for edit in self._edits.values() if edit.before != edit.after]

    def _add(self, change: PlannedChange) -> None:
        target = _target_of(change, self.project)
        if change.replaces and not change.path:
            target = self._holder_of(change, target)
        key, edit = self._edit_of(target.path)
        warnings = [*change.warnings]
        try:
            document = Document(edit.after)
            after = self._edited(change, target, document.text, warnings)
            if imports := _unmeant_imports(change, document.text or target.opening, after):
                change = change._replace(
                    text=targets.without_imports(change.text, imports),
                    section=targets.without_imports(change.section, imports),
                )
                after = self._edited(change, target, document.text, [])
                names = ", ".join(f"@{name}" for name in sorted(imports))
                if _unmeant_imports(change, document.text or target.opening, after):
                    raise DogError(f"the client would import {names}. Put it in backticks.")
                warnings.append(f"{names} was put in backticks, or the client would import it.")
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
        data = self._assumed[real] if real in self._assumed else targets.read(real)
        status = os.stat(real) if os.path.exists(real) else None
        key = (status.st_dev, status.st_ino) if status and status.st_nlink > 1 else real
        return key, self._edits.setdefault(key, Edit(real, data, data))

    def _text_of(self, path: str) -> str:
        try:
            return Document(self._edit_of(path)[1].after).text
        except (DogError, OSError):
            return ""

    def _holder_of(self, change: PlannedChange, usual: Target) -> Target:
        """The rule to replace may live in an import, a rules folder or CLAUDE.local.md."""
        changed: list[str] = []
        settled: list[str] = []
        for path in dict.fromkeys([usual.path, *_editable_files(change, self.project)]):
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

    def _require_settled(self, change: PlannedChange, target: Target, after: str) -> None:
        """Odd markup can merge with its surroundings, and would then be added again each time."""
        try:
            again = self._edited(change, target, after, [])
        except DogError:
            return  # What was removed cannot be removed again.
        if again != after:
            raise DogError("the text would read differently once in place. Simplify its markup.")

    def _edited(self, change: PlannedChange, target: Target, text: str, warnings: list[str]) -> str:
        if change.to == "skill":
            return _edited_skill(change, text, warnings)
        if change.replaces:
            return _replaced(text, change.replaces, change.text, warnings)
        if change.to == "docs":
            return with_prose(text, change.section, change.text)
        loaded = targets.user_files() if change.to == "user" else targets.team_files(self.project)
        if any(_always_says(self._text_of(path), change.text) for path in loaded):
            return text
        has_headings = parse_outline(text).of_kind(Kind.HEADING)
        section = change.section or (SPARE_SECTION if has_headings else "")
        return with_rule(text or target.opening, section, change.text)


def _always_says(markdown: str, rule: str) -> bool:
    """A rules file with `paths` in its front matter is loaded only for those paths."""
    return "paths" not in frontmatter.fields_of(markdown) and holds(parse_outline(markdown), rule)


def _unmeant_imports(change: PlannedChange, before: str, after: str) -> set[str]:
    """An import is meant only where a markdown file's @name is all that a change says."""
    old, new = (set(targets.imports_in(parse_outline(text))) for text in (before, after))
    return {name for name in new - old if not (is_prose(name) and change.text == f"@{name}")}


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
    text = skills.without_inline_shell(change.text)
    description = skills.without_inline_shell(change.description)
    if (text, description) != (change.text, change.description):
        warnings.append("An inline command (!`…`) was made plain text, so loading never runs it.")
    if text != (escaped := skills.without_arguments(text, skill)):
        text = escaped
        warnings.append("$1 and its like were written as \\$1, or arguments would replace them.")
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
    skills.require_no_new_shell(frontmatter.body_of(skill), frontmatter.body_of(edited))
    return skills.with_field(edited, "description", description) if description else edited


def _encoded(document: Document, text: str) -> bytes:
    data = document.encode(text)
    if len(data) > targets.MAX_FILE_BYTES:
        raise DogError("it would pass the limit of 2 MB. Split it.")
    return data


def _cautions(change: PlannedChange, document: Document, after: str) -> list[str]:
    cautions = []
    old, outline = split_lines(document.text), parse_outline(after)
    length = len(outline.lines)
    if change.to in ("user", "project") and length > max(len(old), LONG_FILE_LINES):
        cautions.append(
            f"The file grows to {length} lines. Past {LONG_FILE_LINES}, rules are followed less "
            "well: move details to docs or learnings."
        )
    at = next((n for n, pair in enumerate(zip(old, outline.lines)) if pair[0] != pair[1]), len(old))
    spans = generated_spans(outline)
    heading = find_heading(parse_outline(document.text), change.section)
    if is_generated_file(outline) or any(at in span[1:] for span in spans):
        cautions.append("This lands in generated text, which its tool may overwrite.")
    elif heading and any(heading.start in span for span in spans):
        cautions.append("That section is in a generated block, so the text goes after the block.")
    if change.to != "docs" and document.codec != "utf-8":
        cautions.append(f"The file is in {document.codec}, but the client reads it as UTF-8.")
    return cautions


def _target_of(change: PlannedChange, project: Project) -> Target:
    if change.to == "docs":
        return Target(_docs_path(change.path, project))
    if change.to == "skill":
        return _skill_target(change, project)
    usual = Target(claude_home("CLAUDE.md")) if change.to == "user" else _project_target(project)
    if change.path:
        return _named_target(change, usual, project)
    if (imported := targets.pointed_to(usual.path)) and (
        change.to == "user" or is_own(imported, project)
    ):
        usual = Target(imported)
    if not is_generated_file(parse_outline(targets.read_text(usual.path))):
        return usual
    folder = claude_home() if change.to == "user" else os.path.join(project.root, ".claude")
    path = os.path.join(folder, "rules", "learned.md")
    warning = f"A tool generates {shown(usual.path, project)}, so the rule goes to a rules file."
    warnings = () if change.to == "user" else _checked(path, project).warnings
    return Target(path, warnings=(*warnings, warning))


def _editable_files(change: PlannedChange, project: Project) -> list[str]:
    """The instruction files of the change's scope. An import from elsewhere is not one."""
    if change.to == "user":
        folder = claude_home("")
        return [path for path in targets.user_files() if path.startswith(folder)]
    if change.to == "project":
        return [path for path in targets.project_files(project) if is_own(path, project)]
    return []


def _project_target(project: Project) -> Target:
    paths = [os.path.join(project.root, name) for name in targets.SHARED_FILES]
    for path in paths:
        if os.path.lexists(path) and path != claude_home("CLAUDE.md"):
            return _checked(path, project)
    agents = os.path.join(project.root, AGENTS_FILE)
    if not os.path.isfile(agents):
        return Target(paths[0])
    if not os.path.exists(os.path.join(project.root, targets.LOCAL_FILE)):
        return _checked(agents, project)  # A new CLAUDE.md would switch AGENTS.md off.
    warning = "CLAUDE.local.md keeps AGENTS.md from loading, so a new CLAUDE.md imports it."
    return Target(paths[0], f"@{AGENTS_FILE}\n", (warning,))


def _named_target(change: PlannedChange, usual: Target, project: Project) -> Target:
    folder = claude_home() if change.to == "user" else project.root
    path = os.path.normpath(os.path.join(folder, os.path.expanduser(change.path)))
    if path == usual.path:
        return usual
    if os.path.realpath(path) not in map(os.path.realpath, _editable_files(change, project)):
        raise DogError(
            f'{change.path} is not one of the {change.to}\'s instruction files. Leave "path" out.'
        )
    return Target(path)


def _docs_path(spelled: str, project: Project) -> str:
    docs = os.path.join(project.root, "docs")
    path = os.path.normpath(os.path.join(project.root, spelled.replace("\\", "/")))
    if not spelled or not spelled.isprintable():
        raise DogError('a change to docs needs a "path". Give one like docs/billing.md.')
    if not (is_inside(path, docs) and is_own(path, project)):
        raise DogError(f"{spelled} leaves the project's docs folder. Give a path under docs/.")
    if not all(map(is_prose, (path, os.path.realpath(path)))):
        raise DogError(f"{spelled} is not a markdown file. Give a path that ends in .md.")
    return path


def _skill_target(change: PlannedChange, project: Project) -> Target:
    paths = {
        scope: os.path.join(targets.skills_folder(project, scope), change.name, "SKILL.md")
        for scope in ("project", "user")
    }
    existing = [scope for scope, path in paths.items() if os.path.exists(path)]
    scope = change.scope or [*existing, "project"][0]
    if existing and scope not in existing:
        raise DogError(
            f"a skill of that name exists at {shown(paths[existing[0]], project)}. "
            'Leave "scope" out to improve it, or choose another name.'
        )
    return _checked(paths[scope], project) if scope == "project" else Target(paths[scope])


def _checked(path: str, project: Project) -> Target:
    """A cloned repository chooses where its links lead, so they are followed only to prose."""
    if is_own(path, project):
        return Target(path)
    real = with_tilde(os.path.realpath(path))
    if not is_prose(real):
        raise DogError(
            f"{shown(path, project)} is a link to {real}, which is not an instruction file. "
            "Mend the link."
        )
    return Target(path, warnings=(f"{shown(path, project)} leads out of the project, to {real}.",))
