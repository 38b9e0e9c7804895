"""Reads a plan: checks each change, and redacts its secrets before anything else sees them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from textwrap import dedent

from dog_memory.core.errors import DogError
from dog_memory.core.secrets import notice, redact
from dog_memory.edits.markdown import Kind, parse_outline
from dog_memory.edits.wording import wording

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


@dataclass(frozen=True)
class Change:
    to: str
    text: str
    section: str = ""
    replaces: str = ""
    path: str = ""
    name: str = ""
    scope: str = ""
    description: str = ""
    warnings: tuple[str, ...] = ()


def read_changes(plan: object) -> list[Change]:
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


def _read_change(item: object) -> Change:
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
    return Change(**values, warnings=tuple(warnings))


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
