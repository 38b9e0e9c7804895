"""Triggers put to the test: by their examples, on past sessions, and for `doctor`."""

from __future__ import annotations

import os
import re
import time
from functools import cache
from itertools import groupby

from dog_memory.core.errors import DogError
from dog_memory.core.paths import is_path
from dog_memory.core.project import find_project
from dog_memory.core.text import counted, one_line, shorten
from dog_memory.triggers.calls import EDIT_TOOLS, SHELL_TOOLS, Call
from dog_memory.triggers.trigger import (
    History,
    TooSlowError,
    Trigger,
    count,
    events_of,
    read,
    readable_in,
    written_in,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from dog_memory.core.project import Project
    from dog_memory.session.transcript import ToolCall
    from dog_memory.store.entry import Entry
    from dog_memory.triggers.trigger import Fields

_MOST_SHOWN = 5


def prove(entry: Entry, project: Project) -> None:
    """Raises a DogError that names the first trigger that fails, and says why."""
    for number, written in enumerate(written_in(entry), 1):
        try:
            _prove(read(written), project)
        except DogError as error:
            raise DogError(f"Trigger {number}{_subject(written)} is refused: {error}.") from None


def _prove(fields: Fields, project: Project) -> None:
    if "wrong" not in fields:
        raise DogError('it has no "wrong" example, which is a call that it must hold')
    for key in ("wrong", "right"):
        for example in fields.get(key, ()):
            if _fires(fields, example, project) == (key == "wrong"):
                continue
            shown = f'the "{key}" example {shorten(repr(example), 200)}'
            if key == "right":
                raise DogError(f'it fires on {shown}. Narrow the pattern, or add "unless"')
            raise DogError(f"it misses {shown}, because {_why_missed(fields, example, project)}")


def _fires(fields: Fields, example: Any, project: Project) -> bool:
    if "run" in fields:
        tool, given = "Bash", {"command": example}
    else:
        change = example if isinstance(example, dict) else {"path": example}
        path = os.path.join(project.root, change["path"].removeprefix(project.root).lstrip("/"))
        tool, given = "Write", {"file_path": path, "content": change.get("text", "")}
    branch = fields.get("branch", "").split("|")[0]
    call = Call(project, tool, given, project.root, branch, old="")
    return bool(Trigger(fields).fires_on(call, History()))


def _why_missed(fields: Fields, example: Any, project: Project) -> str:
    kind = "run" if "run" in fields else "edit"
    if not _fires({kind: fields[kind]}, example, project):
        return f'"{kind}" does not match it'
    key = next(
        (
            key
            for key in fields
            if not _fires({kind: fields[kind], key: fields[key]}, example, project)
        ),
        "",
    )
    if key == "adds":
        return '"adds" is not in its text, which is given as {"path": …, "text": …}'
    return f'"{key}" lets it pass'


def _subject(written: object) -> str:
    pattern = written.get("run") or written.get("edit") if isinstance(written, dict) else None
    return f" ({shorten(one_line(str(pattern)), 60)})" if pattern else ""


def problems_of(entry: Entry) -> list[str]:
    """Why each trigger that the hook passes over is passed over."""
    problems = []
    for number, written in enumerate(written_in(entry), 1):
        try:
            fields = read(written)
            if Trigger(fields, entry.get("id", "")).was_slow():
                raise TooSlowError("an expression in it ran too long on a call")
            for key in fields.keys() & {"adds", "with", "without"}:
                for expression in fields[key]:
                    count(expression, _hard_texts(expression))
        except DogError as error:
            problems.append(f"trigger {number}{_subject(written)}: {one_line(str(error))}")
    return problems


def _hard_texts(expression: str) -> list[str]:
    """Runs of one character that end badly, which is what most slow expressions trip on."""
    signs = dict.fromkeys(["a", "0", " ", *re.findall(r"\w", expression)])
    return [sign * 60 + "\0" for sign in signs]


class Replay:
    """What one entry's triggers would have done in the project's past sessions."""

    def __init__(self, entry: Entry) -> None:
        self.triggers = [Trigger(fields) for fields in readable_in(entry)]
        self.held = 0
        self.calls = 0
        self.examples: list[str] = []
        self.is_whole = True  # False if there was no time for the older sessions.

    def note(self, subject: str) -> None:
        from dog_memory.core.secrets import redact

        self.held += 1
        if len(self.examples) < _MOST_SHOWN:
            shown = shorten(one_line(redact(subject[:5000])[0]), 160)
            self.examples += [] if shown in self.examples else [shown]

    def as_json(self) -> dict[str, Any]:
        return {
            "held": self.held,
            "calls": self.calls,
            "examples": self.examples,
            "whole": self.is_whole,
        }

    def lines(self) -> list[str]:
        if not self.calls:
            return ["There are no past calls in this project to try it on."]
        which = "in past sessions" if self.is_whole else "in the latest sessions"
        summary = f"It would have held {self.held:,} of {counted(self.calls, 'call')} {which}"
        return [summary + (":" if self.held else "."), *(f"  {each}" for each in self.examples)]


def replay(entries: Sequence[Entry], project: Project, seconds: float = 2) -> list[Replay]:
    """One result for each entry. The newest sessions come first, until the time is up."""
    from dog_memory.session.transcript import project_transcripts, tool_calls

    replays = [Replay(entry) for entry in entries]
    if not any(each.triggers for each in replays):
        return replays
    sessions = project_transcripts(project)[::-1]
    deadline = time.monotonic() + seconds
    is_whole, calls = True, 0
    for _, conversation in groupby(tool_calls(sessions), lambda past: past.transcript):
        history = History()
        last_edits: dict[str, str] = {}
        for past in conversation:
            if not (is_whole := time.monotonic() < deadline):
                break
            if past.tool in (*SHELL_TOOLS, *EDIT_TOOLS):
                calls += 1
                _replay_call(past, project, replays, history, last_edits)
        if not is_whole:
            break
        for each in replays:
            for key in history.owed.intersection(map(Trigger.key, each.triggers)):
                each.note(last_edits[key])
    for each in replays:
        each.calls, each.is_whole = calls, is_whole
    return replays


def _replay_call(
    past: ToolCall, project: Project, replays: list[Replay], history: History, edits: dict[str, str]
) -> None:
    cwd = past.cwd if os.path.isabs(past.cwd) and is_path(past.cwd) else project.root
    checkout = _checkout_at(cwd) if os.path.isdir(cwd) and project.is_git else project
    # What a rewritten file held at the time is not known.
    call = Call(checkout, past.tool, past.input, cwd, past.branch, old="")
    for each in replays:
        for trigger in each.triggers[:]:
            try:
                steps = [] if trigger.is_reminder else trigger.fires_on(call, history)
            except TooSlowError:
                each.triggers.remove(trigger)
                continue
            if steps:
                each.note(
                    past.subject
                    if past.tool in SHELL_TOOLS
                    else f"{past.tool} {call.changes[0].path}"
                )
                break
    if past.outcome == "worked" or (past.outcome == "failed" and past.tool in SHELL_TOOLS):
        triggers = [trigger for each in replays for trigger in each.triggers]
        events = events_of(call, triggers, past.outcome == "worked")
        history.take(events)
        for event, _, key in (each.partition(" ") for each in events):
            if event == "owes":
                edits[key] = f"{call.changes[0].path} was changed, and the session ended without it"


_checkout_at = cache(find_project)
