"""Picks the verb, and turns every failure into one line and an exit status.

0 success, "no match" included; 1 an expected failure; 2 wrong usage; 3 a bug; 130 interrupted.
"""

from __future__ import annotations

import gc
import os
import sys

from dog_memory.core.errors import DogError, UsageError, explain, remedy
from dog_memory.core.paths import unfinished_plan_path

VERSION = "0.1.0"

# verb: (its module, which is imported only when the verb runs; what it does)
VERBS = {
    "save": ("cli.save", "Store learnings from a JSON draft"),
    "search": ("cli.search", "List or search learnings"),
    "show": ("cli.search", "Print one learning or core memory in full"),
    "forget": ("cli.correct", "Move an entry to history, or purge it"),
    "restore": ("cli.correct", "Bring an entry back from history"),
    "review": ("cli.review", "List entries that are stale, doubled or at odds"),
    "share": ("cli.share", "Copy a learning into the repository for the team"),
    "mute": ("cli.share", "Hide one of the team's learnings from yourself"),
    "unmute": ("cli.share", "Show a muted learning again"),
    "import": ("cli.importing", "Take in another store of learnings"),
    "view": ("cli.view", "Write a page that shows the whole memory"),
    "doctor": ("cli.doctor", "Check the installation and the stores"),
    "kb": ("cli.kb", "Learn and search folders of notes"),
    "digest": ("cli.digest", "Show what happened in a session"),
    "preview": ("cli.edits", "Show what a plan would change in CLAUDE.md, docs and skills"),
    "apply": ("cli.edits", "Carry out a plan"),
    "undo": ("cli.edits", "Take a plan back"),
    "hook": ("hooks.dispatch", "Answer a hook event given on stdin"),
}
_SETTLE_PLANS_THEMSELVES = ("preview", "apply", "undo", "doctor", "hook")


def main() -> None:
    gc.freeze()  # What start-up loaded lives to the end, so no collection need look at it.
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # The caller closed it.
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    status = run(sys.argv[1:])
    # All output is flushed and all files are synced; tearing the interpreter down only takes time.
    os._exit(status)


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
    verb = argv[0] if argv else "help"
    if verb in VERBS:
        if verb not in _SETTLE_PLANS_THEMSELVES and os.path.exists(unfinished_plan_path()):
            _settle_killed_plan()
        module = __import__(f"dog_memory.{VERBS[verb][0]}", fromlist=["*"])
        getattr(module, f"run_{verb}")(argv[1:])
        sys.stdout.flush()
        return
    from dog_memory.cli.output import say

    if verb == "--version":
        say(f"dog {VERSION}")
    elif verb in ("help", "--help", "-h"):
        lines = (f"  {name:<9}{purpose}" for name, (_, purpose) in VERBS.items())
        say("\n".join(["Usage: dog VERB [--help]", "", *lines]))
    else:
        raise UsageError(f'Unknown verb "{verb}". Use one of: {", ".join(VERBS)}.')


def _settle_killed_plan() -> None:
    from dog_memory.cli.output import warn
    from dog_memory.edits.apply import recover

    try:
        for note in recover():
            warn(note)
    except (DogError, OSError):
        return  # This verb need not fail for it, and doctor names the cause.


def _report(error: Exception, argv: list[str]) -> int:
    from dog_memory.cli.arguments import HelpRequest
    from dog_memory.cli.output import say, warn
    from dog_memory.core.failures import log_failure

    if isinstance(error, HelpRequest):
        say(f"Usage: {error}")
        return 0
    if isinstance(error, (DogError, OSError)):
        message = explain(error)
        warn(f"dog: {' '.join(message.splitlines())}")
        return 2 if isinstance(error, UsageError) else 1
    if isinstance(error, MemoryError):
        warn("dog: Out of memory. Give it less at a time.")
        return 1
    log_failure(" ".join(argv[:1]), error)
    warn(f"dog: Unexpected {type(error).__name__}: {error}. `{remedy('doctor')}` has the details.")
    return 3
