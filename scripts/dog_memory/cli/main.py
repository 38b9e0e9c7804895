"""Picks the verb, and turns every failure into one line and an exit status.

0 success, "no match" included; 1 an expected failure; 2 wrong usage; 3 a bug; 130 interrupted.
"""

from __future__ import annotations

import gc
import os
import sys

from dog_memory.cli.verbs import HelpRequest, parse
from dog_memory.core.errors import DogError, UsageError, explain, remedy
from dog_memory.core.paths import unfinished_plan_path

VERSION = "0.2.0"

_OBJECTS_BEFORE_COLLECTING = 100_000
_SETTLE_PLANS_THEMSELVES = ("preview", "apply", "undo", "doctor", "hook")


def main() -> None:
    gc.set_threshold(_OBJECTS_BEFORE_COLLECTING)  # Most calls end before they need a collection.
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # The caller closed it.
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    # All output is flushed and all files are synced; tearing the interpreter down only takes time.
    os._exit(run(sys.argv[1:]))


def run(argv: list[str]) -> int:
    try:
        _dispatch(argv)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 0
    except Exception as error:
        return _report(error, argv)
    return 0


def _dispatch(argv: list[str]) -> None:
    if argv[:1] == ["--version"]:
        raise HelpRequest(f"dog {VERSION}")
    call = parse(argv)
    if argv[0] not in _SETTLE_PLANS_THEMSELVES and os.path.exists(unfinished_plan_path()):
        _settle_killed_plan()
    call.verb.run(call)
    sys.stdout.flush()


def _settle_killed_plan() -> None:
    from dog_memory.cli.output import warn
    from dog_memory.edits.journal import recover

    try:
        for note in recover():
            warn(note)
    except (DogError, OSError):
        return  # This verb need not fail for it, and doctor names the cause.


def _report(error: Exception, argv: list[str]) -> int:
    from dog_memory.cli.output import say, warn
    from dog_memory.core.failures import log_failure

    if isinstance(error, HelpRequest):
        say(str(error))
        return 0
    if isinstance(error, (DogError, OSError)):
        warn(f"dog: {' '.join(explain(error).splitlines())}")
        return 2 if isinstance(error, UsageError) else 1
    if isinstance(error, MemoryError):
        warn("dog: Out of memory. Give it less at a time.")
        return 1
    log_failure(" ".join(argv[:1]), error)
    warn(f"dog: Unexpected {type(error).__name__}: {error}. `{remedy('doctor')}` has the details.")
    return 3
