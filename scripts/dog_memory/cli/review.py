"""`review`."""

from __future__ import annotations

import gc
import sys

from dog_memory.cli.output import MAX_CHARACTERS, say, say_json
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.errors import in_client
from dog_memory.learnings.review import report
from dog_memory.learnings.review.findings import review

USAGE = """\
dog review [--limit N] [--json]

Lists the learnings and core memories that are stale, at odds, nearly the same, recalled all the
time, or without cues. Changes nothing.
  --limit N   how many of each kind to show (10); --json gives all"""
_ROOM_FOR_HEADINGS = 1000


def run_review(call: Call) -> None:
    call.none()
    limit = call.number("--limit", 10)
    gc.disable()  # A review makes a great many small sets and no cycles to collect.
    found = review(call.memory())
    if call.has("--json"):
        say_json(report.as_json(found))
    else:
        room = MAX_CHARACTERS - _ROOM_FOR_HEADINGS if in_client() else sys.maxsize
        say(report.as_text(found, limit, room))


REVIEW = Verb(USAGE, run_review, options=["--limit"])
