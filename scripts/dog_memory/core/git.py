"""Runs git. No remote, no commits and no git at all are ordinary answers."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from dog_memory.core.errors import DogError
from dog_memory.core.programs import find_program, run, start
from dog_memory.core.text import one_line, shorten

# Set when dog runs inside a git hook; they would point every call at that repository.
_REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
)
_NO_DIALOGS = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
_NO_PASSWORD = "dog asks for no password. Use an SSH key or a credential helper."


def environment() -> dict[str, str]:
    """An environment in which git never prompts, fetches on its own or refreshes the index."""
    inherited = {
        name: text for name, text in os.environ.items() if name not in _REPOSITORY_VARIABLES
    }
    return {
        **inherited,
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_LITERAL_PATHSPECS": "1",
        "LC_ALL": "C",
    }


def git(folder: str, *arguments: str, timeout: float = 30.0, stdin: bytes = b"") -> str | None:
    """What git prints, less the last line end; None if it fails."""
    output = _start(folder, *arguments, timeout=timeout, stdin=stdin)()
    return None if output is None else os.fsdecode(output).removesuffix("\n")


def _start(
    folder: str, *arguments: str, timeout: float, stdin: bytes = b""
) -> Callable[[], bytes | None]:
    if program := find_program("git"):
        return start([program, "-C", folder, *arguments], environment(), timeout, stdin)
    return lambda: None


def require(folder: str, *arguments: str, timeout: float = 30.0, stdin: bytes = b"") -> bytes:
    """What git prints, or a DogError with its reason. It may use the network, but never prompts."""
    from dog_memory.core.secrets import redact

    program = find_program("git")
    if not program:
        raise DogError("git is not installed.")
    env = environment() | _NO_DIALOGS | {"GIT_NO_LAZY_FETCH": "0"}
    argv = [program, "-C", folder, *arguments]
    status, output, errors = run(argv, env=env, timeout=timeout, stdin=stdin)
    if status is None:
        raise DogError(f"git did not finish in {timeout:.0f} seconds.")
    if status:
        lines = (line for line in os.fsdecode(errors).splitlines() if not line.startswith("hint:"))
        cause = re.sub(r"://[^/ ]*@", "://", one_line(" ".join(lines)))
        cause = cause.replace("terminal prompts disabled", _NO_PASSWORD)
        raise DogError(shorten(redact(cause)[0] or "git failed.", 300))
    return output


def is_commit_id(text: str) -> bool:
    """Stored text goes to git as a revision only if it passes this."""
    return 4 <= len(text) <= 64 and not text.strip("0123456789abcdefABCDEF")


def head(folder: str, *, short: bool = True) -> str:
    length = ["--short"] if short else []
    return git(folder, "rev-parse", *length, "--verify", "--quiet", "HEAD") or ""


def blobs(folder: str, names: list[str]) -> list[tuple[str, int] | None]:
    """The id and size of each `commit:path`; None where git has no such file."""
    question = os.fsencode("\n".join(names) + "\n")
    answers = git(folder, "cat-file", "--batch-check", stdin=question)
    fields = [line.split(" ") for line in answers.split("\n")] if answers else [[""]] * len(names)
    return [
        (each[0], int(each[2])) if each[1:2] == ["blob"] and each[-1].isdecimal() else None
        for each in fields
    ]


def has_commit(folder: str, commit: str) -> bool:
    return is_commit_id(commit) and git(folder, "cat-file", "-e", commit + "^{commit}") is not None


def start_listing_changes(folder: str, timeout: float = 30.0) -> Callable[[], list[str]]:
    """Returns what waits for the staged, modified and untracked paths, from the root."""
    wait = _start(folder, "status", "--porcelain", "-z", "--no-renames", "-uall", timeout=timeout)
    return lambda: [line[3:] for line in os.fsdecode(wait() or b"").split("\0") if line]


def dirty_files(folder: str, timeout: float = 30.0) -> list[str]:
    return start_listing_changes(folder, timeout)()
