"""Triggers put to the test: by their examples, on past sessions, and for `doctor`."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable, Sequence
from itertools import groupby, product, takewhile
from typing import Any

from dog_memory.core.errors import DogError
from dog_memory.core.paths import is_path
from dog_memory.core.project import Project
from dog_memory.core.secrets import redact
from dog_memory.core.text import counted, excerpt, one_line, shorten
from dog_memory.session.transcript import ToolCall, project_transcripts, tool_calls
from dog_memory.store.entry import Entry
from dog_memory.triggers.calls import EDIT_TOOLS, SHELL_TOOLS, Attempt, checkout_at
from dog_memory.triggers.matching import (
    Fields,
    Fired,
    History,
    TooSlowError,
    Trigger,
    count,
    events_of,
    firing,
)
from dog_memory.triggers.trigger import EXPRESSIONS, kind_of, read, readable_in, written_in

_MOST_SHOWN = 5
_MISSES = {
    "": "its keys do not all hold for one command",
    "run": '"run" does not match it',
    "edit": '"edit" does not match it',
    "adds": '"adds" is not in its text, which is given as {"path": …, "text": …}',
}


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
    kind = kind_of(fields)
    for example in fields["wrong"]:
        if not _fires(fields, example, project):
            parts = {key: {kind: fields[kind], key: fields[key]} for key in (kind, *fields)}
            key = next((key for key in parts if not _fires(parts[key], example, project)), "")
            why = _MISSES.get(key, f'"{key}" lets it pass')
            raise DogError(f'it misses the "wrong" example {_quoted(example)}, because {why}')
    for example, pattern in product(fields.get("right", ()), fields[kind]):
        if _fires(fields | {kind: [pattern]}, example, project):
            fault = f'{_quoted(pattern)} fires on the "right" example {_quoted(example)}'
            raise DogError(f'its pattern {fault}. Narrow that pattern, or add "unless"')


def _fires(fields: Fields, example: Any, project: Project) -> bool:
    if "run" in fields:
        tool, given = "Bash", {"command": example}
    else:
        change = example if isinstance(example, dict) else {"path": example}
        path = os.path.join(project.root, change["path"].removeprefix(project.root).lstrip("/"))
        tool, given = "Write", {"file_path": path, "content": change.get("text", "")}
    branch = fields.get("branch", "").split("|")[0]
    call = Attempt(project, tool, given, project.root, branch, old="")
    return bool(Trigger(fields).fires_on(call, History()))


def _quoted(value: object) -> str:
    return shorten(repr(value), 200)


def _subject(written: object) -> str:
    pattern = written.get("run") or written.get("edit") if isinstance(written, dict) else None
    return f" ({excerpt(str(pattern), 60)})" if pattern else ""


def problems_of(entry: Entry) -> list[str]:
    """Why each trigger that the hook passes over is passed over."""
    problems = []
    for number, written in enumerate(written_in(entry), 1):
        try:
            fields = read(written)
            if os.path.exists(Trigger(fields, entry.get("id", "")).slow_mark()):
                raise TooSlowError("an expression in it ran too long on a call")
            for expression in (each for key in EXPRESSIONS for each in fields.get(key, ())):
                count(expression, _hard_texts(expression))
        except DogError as error:
            problems.append(f"trigger {number}{_subject(written)}: {one_line(str(error))}")
    return problems


def _hard_texts(expression: str) -> list[str]:
    """Runs of one character that end badly, which is what most slow expressions trip on."""
    signs = dict.fromkeys(["a", "0", " ", *re.findall(r"\w", expression)])
    opening = re.split(r"[^\w ]", expression.lstrip("^"))[0]
    return [opening + sign * 60 + "\0" for sign in signs]


class Replay:
    """What one entry's triggers would have done in the project's past sessions."""

    def __init__(self, entry: Entry) -> None:
        self.triggers = [Trigger(fields) for fields in readable_in(entry)]
        self.held = self.calls = 0
        self.examples: list[str] = []
        self.is_whole = True  # False if there was no time for the older sessions.

    def note(self, subject: str) -> None:
        self.held += 1
        if len(self.examples) < _MOST_SHOWN:
            shown = excerpt(redact(subject[:5000])[0], 160)
            self.examples += [] if shown in self.examples else [shown]

    def as_json(self) -> dict[str, Any]:
        counts = {"held": self.held, "calls": self.calls}
        return {**counts, "examples": self.examples, "whole": self.is_whole}

    def lines(self) -> list[str]:
        if not self.calls:
            return ["There are no past calls in this project to try it on."]
        which = "in past sessions" if self.is_whole else "in the latest sessions"
        summary = f"It would have held {self.held:,} of {counted(self.calls, 'call')} {which}"
        return [summary + (":" if self.held else "."), *(f"  {each}" for each in self.examples)]


def replay(entries: Sequence[Entry], project: Project, seconds: float = 2) -> list[Replay]:
    """One result for each entry. The newest sessions come first, until the time is up."""
    replays = [Replay(entry) for entry in entries]
    if not any(each.triggers for each in replays):
        return replays
    past = tool_calls(project_transcripts(project)[::-1])
    deadline = time.monotonic() + seconds
    in_time = takewhile(lambda _: time.monotonic() < deadline, past)
    for _, calls in groupby(in_time, lambda each: each.transcript):
        _replay_conversation(calls, project, replays)
    for each in replays:
        each.is_whole = time.monotonic() < deadline
    return replays


def _replay_conversation(
    calls: Iterable[ToolCall], project: Project, replays: list[Replay]
) -> None:
    history, triggers = History(), [trigger for each in replays for trigger in each.triggers]
    owing: dict[str, str] = {}  # For each reminder that is due, the call that made it so.
    for past in (each for each in calls if each.tool in (*SHELL_TOOLS, *EDIT_TOOLS)):
        cwd = past.cwd if os.path.isabs(past.cwd) and is_path(past.cwd) else project.root
        checkout = checkout_at(cwd) if project.is_git and os.path.isdir(cwd) else project
        # What a rewritten file held at the time is not known.
        call = Attempt(checkout, past.tool, past.input, cwd, past.branch, old="")
        is_edit = past.tool in EDIT_TOOLS and call.changes
        subject = f"{past.tool} {call.changes[0].path}" if is_edit else past.subject
        for each in replays:
            each.calls += 1
            if fired := firing(each.triggers, call, history):
                each.note(subject + _added_line(fired) if is_edit else subject)
        if past.outcome == "worked" or (past.outcome == "failed" and past.tool in SHELL_TOOLS):
            history.take(events_of(call, triggers, past.outcome == "worked"))
            owing = {key: owing.get(key, subject) for key in history.owed}
    for each in replays:
        for subject in {owing[trigger.key] for trigger in each.triggers if trigger.key in owing}:
            each.note(f"(ended without what must follow) {subject}")


def _added_line(fired: Fired) -> str:
    """The line of an edit that a trigger's `adds` is found in, so that the hold can be judged."""
    for trigger, (change, *_) in fired.items():
        for expression in trigger.fields.get("adds", ()):
            if found := re.search(expression, change.new, re.M):
                start = change.new.rfind("\n", 0, found.end() - 1) + 1
                line, _, _ = change.new[start:].partition("\n")
                return f": {line}"
    return ""
