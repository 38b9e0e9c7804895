"""Settings: dog's own in ~/.dog/config.json, and the one that dog needs of Claude Code's.

A wrong setting falls back to its default, and is never fatal.
"""

from __future__ import annotations

import os
import sys

from dog_memory.core.errors import DogError, explain
from dog_memory.core.jsonl import read_json
from dog_memory.core.paths import claude_home, dog_home, filed_as, is_inside, is_path
from dog_memory.core.project import Project

# The client replaces longer hook context with a preview.
MAX_CHARACTERS = 10_000

_ONE_RECALL = {"enabled": True, "items": 3, "characters": 1500}
DEFAULTS: dict[str, int] = {
    "recall.session_start.enabled": True,
    "recall.session_start.characters": 3000,
    **{
        f"recall.{kind}.{name}": value
        for kind in ("prompt", "file", "failure")
        for name, value in _ONE_RECALL.items()
    },
    "recall.enabled": True,
    "recall.notices": True,
    "correction_hints": 3,
    "corrections.save": True,
    "triggers.enabled": True,
}
_OF_TWO_WORDS = {
    part.replace("_", ""): part for name in DEFAULTS for part in name.split(".") if "_" in part
}
_SWITCHES = {"true": 1, "on": 1, "yes": 1, "1": 1, "false": 0, "off": 0, "no": 0, "0": 0}
_MANAGED_SETTINGS = {
    "darwin": "/Library/Application Support/ClaudeCode/managed-settings.json",
    "win32": "C:/Program Files/ClaudeCode/managed-settings.json",
}.get(sys.platform, "/etc/claude-code/managed-settings.json")


class Settings:
    def __init__(self) -> None:
        self.path = dog_home("config.json")
        self.problems: list[str] = []
        self.why_unreadable = ""
        self._values = dict(DEFAULTS)
        try:
            if os.path.islink(self.path):
                os.stat(self.path)  # A link to nothing is a fault, where no file at all is none.
            self._take("", read_json(self.path))
        except (DogError, OSError) as error:
            self.why_unreadable = explain(error)
            self.problems.append(self.why_unreadable)

    def __getitem__(self, name: str) -> int:
        return self._values[name]

    def recalls(self, kind: str) -> bool:
        return bool(self["recall.enabled"] and self[f"recall.{kind}.enabled"])

    def _take(self, name: str, value: object) -> None:
        spelled = str(value).strip().lower().removesuffix(".0")
        if isinstance(value, dict):
            for key, member in value.items():
                self._take(_usual(f"{name}.{key}"), member)
        elif f"{name}.enabled" in DEFAULTS:
            self._take(f"{name}.enabled", value)
        elif name not in DEFAULTS:
            self.problems.append(
                f'{self.path} has an unknown setting, "{name}". Rename or remove it.'
            )
        elif isinstance(DEFAULTS[name], bool):
            self._set(name, _SWITCHES.get(spelled), "true or false")
        else:
            number = int(spelled) if spelled.isdecimal() and len(spelled) < 10 else None
            self._set(name, 0 if value is False else number, "a whole number")

    def _set(self, name: str, value: int | None, expected: str) -> None:
        if value is None:
            self.problems.append(f'In {self.path}, set "{name}" to {expected}.')
        else:
            self._values[name] = min(value, MAX_CHARACTERS)


def _usual(name: str) -> str:
    """`name` as DEFAULTS has it, if it differs only as sessionStart and Session-Start do."""
    parts = (part.strip().lower() for part in name.lstrip(".").split("."))
    return ".".join(_OF_TWO_WORDS.get("".join(filter(str.isalnum, part)), part) for part in parts)


def memory_folders(project: Project) -> list[str]:
    """Where Claude Code keeps its own memory of this project. The folders may not exist."""
    names = ("settings.local.json", "settings.json")
    local = (os.path.join(project.root, ".claude", name) for name in names)
    for path in filter(os.path.isfile, (_MANAGED_SETTINGS, *local, claude_home("settings.json"))):
        try:
            folder = os.path.expanduser(read_json(path)["autoMemoryDirectory"])
        except (DogError, OSError, ValueError, LookupError, TypeError):
            continue
        # As in the client: no relative path, and not the home folder or one above it.
        if os.path.isabs(folder) and not is_inside(os.path.expanduser("~"), folder):
            return [os.path.normpath(folder)] if is_path(folder) else []
    filed = {filed_as(root) for root in (project.root, project.main_root)}
    return [claude_home("projects", name, "memory") for name in sorted(filed)]
