"""Results go to stdout, warnings and progress to stderr, always as UTF-8."""

from __future__ import annotations

import json
import sys
import time

from dog_memory.core.errors import in_client
from dog_memory.core.text import encode, printable

# The Bash tool replaces more than 30,000 characters with a preview.
MAX_CHARACTERS = 29_000


def say(text: str) -> None:
    """Print text for people and models. Inside the client it is cut to what the model receives."""
    text = printable(text)
    if in_client() and len(text) > MAX_CHARACTERS:
        left_out = len(text) - MAX_CHARACTERS
        text = f"{text[:MAX_CHARACTERS]}\n… {left_out:,} characters left out; --json gives all."
    say_whole(text)


def say_whole(text: str) -> None:
    sys.stdout.buffer.write(encode(text + "\n"))
    sys.stdout.buffer.flush()


def say_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False)
    if printable(text) != text:
        text = json.dumps(value)
    say_whole(text)


def warn(text: str) -> None:
    sys.stderr.buffer.write(encode(printable(text) + "\n"))
    sys.stderr.buffer.flush()


class Progress:
    """Called with (done, total) as work goes on; speaks only once it has taken over a second."""

    def __init__(self, activity: str) -> None:
        self._activity = activity
        self._next = time.monotonic() + 1

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() >= self._next:
            self._next = time.monotonic() + 2
            warn(f"{self._activity}: {100 * done // max(total, done, 1)}%")
