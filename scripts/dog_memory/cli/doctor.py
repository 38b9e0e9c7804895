"""`doctor`: runs the checks, and prints what they find with no login in it."""

from __future__ import annotations

import os
from typing import Any

from dog_memory.cli.checkup import CHECKS, Checkup
from dog_memory.cli.output import Progress
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.errors import DogError, explain
from dog_memory.core.remotes import masked_name
from dog_memory.core.text import counted, fit, one_line, shorten
from dog_memory.store import folders
from dog_memory.store.memory import Memory
from dog_memory.store.mirror import Patience

USAGE = """\
dog doctor [--json]

Shows which project and stores dog uses and how they are. Exits 1 on a fault, with its remedy."""
# A hook may hold a lock while it builds an index, and doctor should answer all the same.
_LOCK_PATIENCE = 5
# The client cuts the output of a failing command to about 10,000 characters.
_MOST_LISTED = 12
_LONGEST_LINE = 600


def run_doctor(call: Call) -> None:
    call.none()
    memory = Memory(call.project(), Patience(_LOCK_PATIENCE, progress=Progress("Indexing")))
    checkup = _run_checks(memory)
    facts = {"ok": not checkup.faults, "faults": checkup.faults, "notes": checkup.notes}
    # A shell script may have named a folder with a password.
    names = [os.path.basename(folder) for folder in folders.all_folders()]
    logins = [name for name in names if name not in (masked_name(name), memory.project.slug)]
    lines = (shorten(line, _LONGEST_LINE) for line in _masked(_as_lines(checkup), logins))
    call.reply(_masked(facts | checkup.facts, logins), lines)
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
        listed = (f"{label}: {one_line(text)}" for text in texts)
        more = "{:,} more not shown; --json gives all."
        lines += fit(listed, most=_MOST_LISTED, total=len(texts), more=more)
    return lines if checkup.faults else [*lines, "No faults found."]


def _masked(value: Any, logins: list[str]) -> Any:
    if isinstance(value, dict):
        return {key: _masked(member, logins) for key, member in value.items()}
    if isinstance(value, list):
        return [_masked(item, logins) for item in value]
    for name in logins if isinstance(value, str) else ():
        value = value.replace(name, masked_name(name))
    return value


DOCTOR = Verb(USAGE, run_doctor)
