"""Expected failures, each one line that names the cause and the remedy."""

from __future__ import annotations

import errno
import os


class DogError(Exception):
    """A failure that the user or the model can mend."""


class UsageError(DogError):
    """The command line itself is wrong."""


class BusyError(DogError):
    """Another process holds a lock for longer than the caller will wait."""


def in_claude_code() -> bool:
    return "CLAUDECODE" in os.environ or "CLAUDE_PLUGIN_ROOT" in os.environ


def in_client() -> bool:
    """Whether an agent, and not a person, is calling: Claude Code's or Codex's."""
    return in_claude_code() or "CODEX_THREAD_ID" in os.environ


def remedy(verb: str) -> str:
    """How the reader runs `verb`: inside a client `dog` is not on PATH."""
    if in_claude_code():
        return f"/dog:memory {verb}"
    return f"~/.dog/bin/dog {verb}" if in_client() else f"dog {verb}"


def explain(error: DogError | OSError) -> str:
    if not isinstance(error, OSError):
        return str(error)
    cause = error.strerror or str(error)
    if error.filename:
        cause += f": {error.filename}"
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{cause}. Free some disk space and try again."
    if error.errno in (errno.EROFS, errno.EPERM, errno.EACCES):
        advice = f"{cause}. Check its permissions."
        if in_client() and not in_claude_code():
            advice += (
                " Under Codex's sandbox, a save works only alone on its command line."
                " The user can run any other command in a terminal."
            )
        elif in_client() or error.errno == errno.EROFS:
            advice += (
                ' Under the sandbox, add "~/.dog" and "~/.keep-learning" to'
                " sandbox.filesystem.allowWrite in Claude Code's settings.json."
            )
        return advice
    return f"{cause}. Check the path and try again."
