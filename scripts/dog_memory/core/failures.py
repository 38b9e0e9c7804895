"""The log of hook failures and bugs, which `doctor` reads."""

from __future__ import annotations

import contextlib
import os

from dog_memory.core import clock, jsonl
from dog_memory.core.files import append_durably, replace
from dog_memory.core.paths import state_path
from dog_memory.core.secrets import redact
from dog_memory.core.text import one_line, shorten

_MAX_LOG_BYTES = 100_000


def log_path() -> str:
    return state_path("hooks.log")


def log_failure(event: str, error: BaseException) -> None:
    """Note where and why something failed. No prompt text is kept, and this never raises."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)[-4:]
    record = {
        "ts": clock.now(),
        "event": event,
        "error": shorten(redact(one_line(f"{type(error).__name__}: {error}"))[0], 300),
        "where": [f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames],
    }
    with contextlib.suppress(OSError):
        append_durably(log_path(), jsonl.line_for(record))
        if os.path.getsize(log_path()) > _MAX_LOG_BYTES:
            replace(log_path(), log_path() + ".1")


def logged_failures() -> list[dict[str, object]]:
    """Oldest first."""
    return [*jsonl.read_objects(log_path() + ".1"), *jsonl.read_objects(log_path())]
