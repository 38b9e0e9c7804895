"""A trigger: how it is read, when it fires, and what it says in plain words."""

from __future__ import annotations

import os
import re
import sys
import time
from functools import cache
from itertools import islice, product, zip_longest

from dog_memory.core.errors import DogError
from dog_memory.core.files import append_quickly
from dog_memory.core.paths import cache_path, name_for
from dog_memory.core.patterns import FilePattern, wildcard
from dog_memory.core.shell import Command
from dog_memory.core.text import fit, one_line, printable, shorten
from dog_memory.triggers import commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from dog_memory.triggers.calls import Attempt, Change

    # Each key that a trigger has, with a list; `branch` and `strict` have a single value.
    Fields = dict[str, Any]

_EXAMPLES = ("wrong", "right")
_EXPRESSIONS = ("adds", "with", "without")
_KEYS = {
    "run": ("run", "unless", "with", "without", "needs", "branch", "strict", *_EXAMPLES),
    "edit": ("edit", "unless", "adds", "then", "also", "strict", *_EXAMPLES),
}
_LONGEST = 2000
# An expression may take this much processor time, and as much again for each _CHARACTERS of text.
_SECONDS, _CHARACTERS = 0.1, 1_000_000
_SECONDS_FOR_ALL = 3


class TooSlowError(DogError):
    """A regular expression was stopped."""


def written_in(entry: dict[str, Any]) -> list[Any]:
    value = entry.get("triggers")
    return value if isinstance(value, list) else [value] if value else []


def read(written: object) -> Fields:
    """Raises a DogError that says which key cannot be read, and why."""
    if not isinstance(written, dict):
        raise DogError(
            'it must be an object, such as {"run": "npm install", "wrong": "npm install x"}'
        )
    given = {key: value for key, value in written.items() if value not in (None, [])}
    if ("run" in given) == ("edit" in given):
        raise DogError(
            f'it needs either "run" or "edit", and has {_listed(given, "and") or "no key"}'
        )
    kind = "run" if "run" in given else "edit"
    fields = {}
    for key, value in given.items():
        if key not in _KEYS[kind]:
            raise DogError(
                f'"{key}" is not a key that goes with "{kind}": use {_listed(_KEYS[kind][1:])}'
            )
        items = value if isinstance(value, list) and key not in ("branch", "strict") else [value]
        for item in items:
            try:
                _check(kind, key, item)
            except (DogError, re.error, ValueError, OverflowError, RecursionError) as error:
                raise DogError(f'"{key}" cannot be {shorten(repr(item), 80)}: {error}') from None
        fields[key] = value if key in ("branch", "strict") else items
    return fields


def readable_in(entry: dict[str, Any]) -> Iterator[Fields]:
    for written in written_in(entry):
        try:
            yield read(written)
        except DogError:
            continue


def _check(kind: str, key: str, value: object) -> None:
    if key == "strict":
        _require(isinstance(value, bool), "it is true or false")
    elif key in _EXAMPLES and kind == "edit" and isinstance(value, dict):
        is_sound = "path" in value and value.keys() <= {"path", "text"}
        _require(
            is_sound and all(isinstance(v, str) for v in value.values()), "give a path and a text"
        )
    elif not isinstance(value, str) or not value.strip():
        raise DogError("it must be a text that is not empty")
    elif key not in _EXAMPLES:
        _require(len(value) <= _LONGEST, f"it is longer than {_LONGEST:,} characters")
        if key in _EXPRESSIONS:
            re.compile(value)
        elif key == "branch":
            _require(len(value.split()) == 1, "it is one word, such as main|release/*")
        elif kind == "edit" and key != "then":
            _require(not value.startswith("!"), 'leave files out with "unless"')
        else:
            commands.check(value, has_program=key != "unless")


def _require(is_so: bool, reason: str) -> None:
    if not is_so:
        raise DogError(reason)


class History:
    """What a conversation has done, as far as `needs`, `then` and `also` care.

    It is built from events, each a word and a trigger's key, so that they can be kept in a file.
    """

    def __init__(self, events: Iterable[str] = ()) -> None:
        self.ran: set[str] = set()  # Since the last edit.
        self.owed: set[str] = set()
        self._changed: set[str] = set()  # In this turn.
        self.take(events)

    def take(self, events: Iterable[str]) -> None:
        for event, _, key in (each.partition(" ") for each in events):
            if event == "edited":
                self.ran.clear()
            elif event == "stopped":
                self.owed.clear()
                self._changed.clear()
            elif event == "owes" and key not in self._changed:
                self.owed.add(key)
            elif event in ("ran", "changed"):
                (self.ran if event == "ran" else self._changed).add(key)
                self.owed.discard(key)


class Trigger:
    def __init__(self, fields: Fields, entry_id: str = "") -> None:
        self.fields = fields
        self.entry_id = entry_id
        # It holds no call, and speaks when the turn ends.
        self.is_reminder = "then" in fields or "also" in fields

    def key(self) -> str:
        return name_for(f"{self.entry_id} {self.fields}")

    def note_as_slow(self) -> None:
        try:
            append_quickly(cache_path("triggers-too-slow", self.key()), b"")
        except OSError:
            return

    def was_slow(self) -> bool:
        return os.path.exists(cache_path("triggers-too-slow", self.key()))

    def advice(self) -> str:
        """What to do instead, in a line."""
        right = self.fields.get("right", [""])[0]
        if "then" in self.fields:
            return f"Run: {shorten(one_line(_spellings(self.fields['then'][0])[0]), 300)}"
        if "also" in self.fields:
            return f"Change too: {shorten(one_line(', '.join(self.fields['also'])), 300)}"
        text = ": ".join(right.values()) if isinstance(right, dict) else right
        return text and f"Right: {shorten(printable(text), 300)}"

    def fires_on(self, call: Attempt, history: History) -> list[Command | Change]:
        """The steps of the call that it fires on. Raises TooSlowError."""
        if "edit" in self.fields:
            return [change for change in call.changes if self._fires_on_change(change)]
        if not any(commands.could_match(each, call) for each in self.fields["run"]):
            return []
        ran_before, is_on_the_line = self.key() in history.ran, False
        for step in call.steps:
            if not isinstance(step, Command):
                ran_before = False
            elif not (ran_before or is_on_the_line) and self._fires_on_command(step, call):
                return [step]
            else:
                is_on_the_line |= self._names("needs", step)
        return []

    def event_at(self, step: Command | Change, has_succeeded: bool) -> str:
        if isinstance(step, Command):
            has_run = has_succeeded and (self._names("needs", step) or self._names("then", step))
            return f"ran {self.key()}" if has_run else ""
        if self._covers("also", step):
            return f"changed {self.key()}"
        return f"owes {self.key()}" if self.is_reminder and self._fires_on_change(step) else ""

    def _fires_on_command(self, command: Command, call: Attempt) -> bool:
        fields = self.fields
        if not self._names("run", command):
            return False
        if any(commands.has_all(words, command) for words in fields.get("unless", ())):
            return False
        if "branch" in fields:
            branch = call.branch_at(command)
            if not (branch and any(wildcard(each, branch) for each in fields["branch"].split("|"))):
                return False
        texts = commands.texts_of(command)
        if "with" in fields and not any(count(each, texts) for each in fields["with"]):
            return False
        if "without" not in fields:
            return True
        is_unseen = commands.hides_text(command, fields["run"])
        return not is_unseen and not any(count(each, texts) for each in fields["without"])

    def _fires_on_change(self, change: Change) -> bool:
        if not self._covers("edit", change) or self._covers("unless", change):
            return False
        return "adds" not in self.fields or any(
            (added := count(each, [change.new], re.M)) and added > count(each, [change.old()], re.M)
            for each in self.fields["adds"]
        )

    def _names(self, key: str, command: Command) -> bool:
        return any(commands.matches(each, command) for each in self.fields.get(key, ()))

    def _covers(self, key: str, change: Change) -> bool:
        patterns = (_file_pattern(each) for each in self.fields.get(key, ()))
        return any(each.matches(change.path, change.may_be_folder) for each in patterns)


def firing(
    triggers: Iterable[Trigger], call: Attempt, history: History
) -> list[tuple[Trigger, list[Command | Change]]]:
    """Each trigger that holds the call, with the steps that it fires on."""
    holding = (each for each in triggers if not each.is_reminder)
    return list(_in_time(holding, lambda trigger: trigger.fires_on(call, history)))


def events_of(call: Attempt, triggers: Iterable[Trigger], has_succeeded: bool) -> list[str]:
    """What a History has to know of a call that was made."""
    steps = list(enumerate(call.steps))

    def events_for(trigger: Trigger) -> list[tuple[int, str]]:
        return [(n, event) for n, step in steps if (event := trigger.event_at(step, has_succeeded))]

    events = [(n, "edited") for n, step in steps if not isinstance(step, Command)]
    waiting = (each for each in triggers if each.is_reminder or "needs" in each.fields)
    events += [event for _, some in _in_time(waiting, events_for) for event in some]
    return [event for _, event in sorted(events)]


def _in_time(
    triggers: Iterable[Trigger], judge: Callable[[Trigger], list[Any]]
) -> Iterator[tuple[Trigger, list[Any]]]:
    """Those of which `judge` says something. However many are slow, few are waited for again."""
    deadline, stopped = time.monotonic() + _SECONDS_FOR_ALL, 0
    for trigger in triggers:
        if time.monotonic() > deadline or (stopped > 1 and trigger.was_slow()):
            continue
        try:
            if found := judge(trigger):
                yield trigger, found
        except TooSlowError:
            stopped += 1
            trigger.note_as_slow()


@cache
def _file_pattern(line: str) -> FilePattern:
    return FilePattern(line, braces=True)


def count(expression: str, texts: list[str], flags: int = 0) -> int:
    """The number of matches. Windows cannot stop an expression: there the hook's timeout does."""
    compiled = re.compile(expression, flags)
    if sys.platform == "win32":
        return sum(len(compiled.findall(text)) for text in texts)
    import signal

    def stop(*_: object) -> None:
        raise TooSlowError(f"the expression {shorten(repr(expression), 80)} runs too long")

    before = signal.signal(signal.SIGVTALRM, stop)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS * (1 + sum(map(len, texts)) / _CHARACTERS))
        return sum(len(compiled.findall(text)) for text in texts)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def in_words(entry: dict[str, Any]) -> list[str]:
    """One sentence for each of the entry's triggers that can be read."""
    return [sentence_for(fields) for fields in readable_in(entry)]


def sentence_for(fields: Fields) -> str:
    def named(key: str) -> str:
        is_command = key in ("run", "needs", "then") or (key == "unless" and "run" in fields)
        texts = fields[key].split("|") if key == "branch" else fields[key]
        if is_command:  # The first spelling of each pattern comes before any second one.
            rows = zip_longest(*map(_spellings, texts))
            texts = [text for row in rows for text in row if text]
        quoted = [shorten(f"`{one_line(text)}", 70) + "`" for text in texts]
        return _joined(fit(quoted, most=4, total=len(quoted), more="the like"), "or")

    is_reminder = "then" in fields or "also" in fields
    clauses = {
        "run": "Stops {}",
        "edit": "After a change to {}" if is_reminder else "Stops a change to {}",
        "adds": " that adds text matching {}",
        "branch": " on the branch {}",
        "with": " when an argument matches {}",
        "without": ", unless an argument matches {}",
        "needs": " until {} has passed",
        "unless": ", except with {}" if "run" in fields else ", except in {}",
        "then": ", reminds the agent to run {}",
        "also": ", reminds the agent to change {} too",
    }
    sentence = "".join(
        clause.format(named(key)) for key, clause in clauses.items() if key in fields
    )
    return sentence + (". Only you can overrule it." if fields.get("strict") else ".")


def _spellings(pattern: str) -> list[str]:
    words = [word for word in commands.words_of(pattern) if word != ["$"]]
    return [" ".join(each).replace("...", "…") for each in islice(product(*words), 5)]


def _listed(keys: Iterable[str], conjunction: str = "or") -> str:
    return _joined([f'"{key}"' for key in keys], conjunction)


def _joined(texts: list[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))
