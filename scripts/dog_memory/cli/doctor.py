"""`doctor`."""

from __future__ import annotations

import os
from typing import Any

from dog_memory.cli.checks import stores, surroundings
from dog_memory.cli.checks.checkup import Checkup
from dog_memory.cli.output import Progress, say, say_json
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.errors import DogError, explain
from dog_memory.core.project import public_name
from dog_memory.core.text import counted, one_line, shorten
from dog_memory.store import folders
from dog_memory.store.memory import Memory
from dog_memory.store.mirror import Patience

USAGE = """\
dog doctor [--json]

Shows which project and stores dog uses and how they are. Exits 1 on a fault, with its remedy."""
CHECKS = (
    stores.check_project,
    stores.check_stores,
    stores.check_importable,
    stores.check_knowledge,
    surroundings.check_brief,
    surroundings.check_journal,
    surroundings.check_drafts,
    surroundings.check_hook_log,
    surroundings.check_programs,
    surroundings.check_home,
)
# A hook may hold a lock while it builds an index, and doctor should answer all the same.
_LOCK_PATIENCE = 5
# The client cuts the output of a failing command to about 10,000 characters.
_MOST_LISTED = 12
_LONGEST_LINE = 600


def run_doctor(call: Call) -> None:
    call.none()
    memory = Memory(call.project(), Patience(_LOCK_PATIENCE, progress=Progress("Indexing")))
    checkup = _run_checks(memory)
    masks = _masks(memory.project.slug)
    if call.has("--json"):
        findings = {"ok": not checkup.faults, "faults": checkup.faults, "notes": checkup.notes}
        say_json(_masked({**findings, **checkup.facts}, masks))
    else:
        lines = (shorten(line, _LONGEST_LINE) for line in _masked(_as_lines(checkup), masks))
        say("\n".join(lines))
    if checkup.faults:
        raise DogError(f"{counted(len(checkup.faults), 'fault')} found. Each names its remedy.")


def _run_checks(memory: Memory) -> Checkup:
    checkup = Checkup()
    for check in CHECKS:
        try:
            check(checkup, memory)
        except (DogError, OSError) as error:
            fault = explain(error)
            if not any(fault in known for known in checkup.faults):
                checkup.faults.append(fault)
    return checkup


def _as_lines(checkup: Checkup) -> list[str]:
    lines = [*(f"{label:<12}{one_line(text)}" for label, text in checkup.lines), ""]
    for label, texts in (("Fault", checkup.faults), ("Note", checkup.notes)):
        lines += [f"{label}: {one_line(text)}" for text in texts[:_MOST_LISTED]]
        if len(texts) > _MOST_LISTED:
            lines.append(f"{len(texts) - _MOST_LISTED:,} more not shown; --json gives all.")
    return lines if checkup.faults else [*lines, "No faults found."]


def _masks(slug: str) -> dict[str, str]:
    """What to print for each folder that a shell script may have named with a password."""
    names = map(os.path.basename, folders.all_folders())
    logins = (name for name in names if "@" in name and name != slug)
    return {name: f"*@{public_name(name)}" for name in logins if not name.startswith("git@")}


def _masked(value: Any, masks: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _masked(member, masks) for key, member in value.items()}
    if isinstance(value, list):
        return [_masked(item, masks) for item in value]
    for name in masks if isinstance(value, str) else ():
        value = value.replace(name, masks[name])
    return value


DOCTOR = Verb(USAGE, run_doctor)
