"""Whether a trigger fires on a call: its command patterns, its files and its expressions."""

from __future__ import annotations

import os
import re
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import dropwhile, takewhile

from dog_memory.core.errors import DogError
from dog_memory.core.files import append_quickly
from dog_memory.core.paths import cache_path, name_for
from dog_memory.core.patterns import FilePattern, wildcard
from dog_memory.core.shell import PACKAGE_MANAGERS, Command, Word, is_assignment, program_name
from dog_memory.core.text import shorten
from dog_memory.triggers.calls import Attempt, Change, short_options, values_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Each key that a trigger has, with a list; `branch` and `strict` have a single value.
Fields = dict[str, "Any"]
Fired = dict["Trigger", list["Any"]]  # With the steps that each fires on.

ANY_OPERANDS, NO_MORE = ["..."], ["$"]
# Up to this many letters after one dash are read as options that were joined, as in `-rf`.
_MOST_JOINED = 4
# An expression may take this much processor time, and as much again for each _CHARACTERS of text.
_SECONDS, _CHARACTERS = 0.1, 1_000_000
_SECONDS_FOR_ALL = 3


class TooSlowError(DogError):
    """A regular expression was stopped."""


class History:
    """What a conversation has done, as far as `needs`, `then` and `also` care.

    It is built from events, each a word and a trigger's key, so that they can be kept in a file.
    """

    def __init__(self, events: Iterable[str] = ()) -> None:
        self.ran: set[str] = set()  # Since the last edit.
        self.runs: Counter[str] = Counter()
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
                self.runs[key] += 1


class Trigger:
    def __init__(self, fields: Fields, entry_id: str = "") -> None:
        self.fields = fields
        self.entry_id = entry_id
        # It holds no call, and speaks when the turn ends.
        self.is_reminder = "then" in fields or "also" in fields

    @cached_property
    def key(self) -> str:
        return name_for(f"{self.entry_id} {self.fields}")

    def slow_mark(self) -> str:
        """The file that exists once one of its expressions had to be stopped."""
        return cache_path("triggers-too-slow", self.key)

    def fires_on(self, call: Attempt, history: History) -> list[Command | Change]:
        """The steps of the call that it fires on. Raises TooSlowError."""
        if "edit" in self.fields:
            return [change for change in call.changes if self._fires_on_change(change)]
        if not any(_could_match(each, call) for each in self.fields["run"]):
            return []
        ran_before, is_on_the_line, branch = self.key in history.ran, False, ""
        for step in call.steps:
            if isinstance(step, Change):
                ran_before = False
            elif not (ran_before or is_on_the_line) and self._fires_on_command(step, call, branch):
                return [step]
            else:
                is_on_the_line |= self.names("needs", step)
                branch = _branch_after(step, branch) if "branch" in self.fields else ""
        return []

    def names(self, key: str, command: Command) -> bool:
        return any(_matches(each, command) for each in self.fields.get(key, ()))

    def covers(self, key: str, change: Change) -> bool:
        return any(
            each.matches(change.path, change.may_be_folder)
            or (key == "edit" and change.may_be_folder and each.lies_in(change.path))
            for each in map(_file_pattern, self.fields.get(key, ()))
        )

    def _fires_on_command(self, command: Command, call: Attempt, chosen_branch: str) -> bool:
        fields = self.fields
        if not self.names("run", command):
            return False
        if any(_has_all(words, command) for words in fields.get("unless", ())):
            return False
        if "branch" in fields:
            branch = chosen_branch or call.branch_at(command)
            if not (branch and any(wildcard(each, branch) for each in fields["branch"].split("|"))):
                return False
        texts = _texts_of(command)
        if "with" in fields and not any(count(each, texts) for each in fields["with"]):
            return False
        if "without" not in fields:
            return True
        is_unseen = _hides_text(command, fields["run"])
        return not is_unseen and not any(count(each, texts) for each in fields["without"])

    def _fires_on_change(self, change: Change) -> bool:
        if not self.covers("edit", change) or self.covers("unless", change):
            return False
        return "adds" not in self.fields or any(
            (added := count(each, [change.new], re.M)) and added > count(each, [change.old], re.M)
            for each in self.fields["adds"]
        )


def firing(
    triggers: Iterable[Trigger], call: Attempt, history: History, reminders: bool = False
) -> Fired:
    """The triggers that hold the call, or else the `reminders` that it sets off.

    However many are slow, few are waited for again.
    """
    fired, stopped, deadline = {}, 0, time.monotonic() + _SECONDS_FOR_ALL
    for trigger in (each for each in triggers if each.is_reminder == reminders):
        if time.monotonic() > deadline or (stopped > 1 and os.path.exists(trigger.slow_mark())):
            continue
        try:
            if steps := trigger.fires_on(call, history):
                fired[trigger] = steps
        except TooSlowError:
            stopped += 1
            try:
                append_quickly(trigger.slow_mark(), b"")
            except OSError:
                pass
    return fired


def events_of(call: Attempt, triggers: list[Trigger], has_succeeded: bool) -> Iterator[str]:
    """What a History has to know of a call that was made."""
    waiting = [each for each in triggers if each.is_reminder or "needs" in each.fields]
    owing = firing(waiting, call, History(), reminders=True)
    for step in call.steps:
        if isinstance(step, Change):
            yield "edited"
            yield from (f"changed {each.key}" for each in waiting if each.covers("also", step))
            yield from (f"owes {each.key}" for each in owing if step in owing[each])
        elif has_succeeded and not step.streams.is_background:
            met = (
                each for each in waiting if each.names("needs", step) or each.names("then", step)
            )
            yield from (f"ran {each.key}" for each in met)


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


@cache
def _file_pattern(line: str) -> FilePattern:
    return FilePattern(line, braces=True)


@cache
def words_of(pattern: str) -> list[list[str]]:
    """Each word of a command pattern as its alternatives. Leading variables follow the program."""
    words = pattern.split()
    if "'" in pattern or '"' in pattern:
        import shlex

        words = shlex.split(pattern)
    at = next((n for n, word in enumerate(words) if not is_assignment(word)), 0)
    return [word.split("|") for word in (*words[at : at + 1], *words[:at], *words[at + 1 :])]


def _could_match(pattern: str, call: Attempt) -> bool:
    """A quick first look, which spares most patterns a closer one at each command."""
    (programs, *words), wording = words_of(pattern), call.wording
    has_program = any("*" in name or program_name(name) in wording for name in programs)
    return has_program and all(any(not x.isalpha() or x in wording for x in word) for word in words)


def _matches(pattern: str, command: Command) -> bool:
    programs, *words = words_of(pattern)
    if not any(_is_program(name, command) for name in programs):
        return False
    named, arguments = {each for word in words for each in word}, command.words[1:]
    if _questions(arguments) - named:
        return False
    # Options end at `--`, but for a package's script. What is no option there must be an operand.
    goes_on = "--" in named or command.program in PACKAGE_MANAGERS
    own = arguments if goes_on else takewhile(lambda word: word != "--", arguments)
    present = [*own, *filter(is_assignment, arguments), *command.variables]
    wanted = [word for word in words if not any(_has_option(each, present) for each in word)]
    return _has_operands(wanted, _operands(arguments, named))


def _has_all(words: str, command: Command) -> bool:
    """Whether each of `words` is somewhere in the command, its wrappers or its variables."""
    commands = command.with_wrappers()
    present = [word for each in commands for word in each.words] + command.variables
    plain = [word.partition("=")[2] if word.startswith("-") else word for word in present]

    def is_there(name: str) -> bool:
        is_program = "/" not in name and any(_is_program(name, each) for each in commands)
        return is_program or _has_option(name, present) or any(_is_operand(name, x) for x in plain)

    wanted = (word for word in words_of(words) if word not in (ANY_OPERANDS, NO_MORE))
    return all(any(map(is_there, word)) for word in wanted)


def _is_program(name: str, command: Command) -> bool:
    folder, _, last = name.rpartition("/")
    if folder and "*" in last:
        return wildcard(f"*/{name.removeprefix('./')}", f"/{command.words[0]}")
    # `python3` stands for every Python, but `python2` and `python3.8` only for themselves.
    version = last.removeprefix(program_name(last))
    if version[:1].isdigit() and version != "3":
        return command.words[0].rpartition("/")[2].startswith(last)
    return wildcard(program_name(last), command.program)


def _questions(arguments: list[Word]) -> set[str]:
    """The options that only ask a program about itself. `add x --version 2` chooses a version."""
    is_choice = any(each[:1] not in ("", "-") for each in values_of("--version", arguments[1:]))
    return {"--help", "-help", *([] if is_choice else ["--version"])}.intersection(arguments)


def _has_option(option: str, words: list[Word]) -> bool:
    """Also for a `NAME=value`; False for any other word."""
    if not option.startswith("-"):
        return "=" in option and any(is_assignment(x) and wildcard(option, x) for x in words)
    name, equals, value = option.partition("=")
    if any(not equals or _is_operand(value, each) for each in values_of(name, words)):
        return True
    joined = "".join(each for each in map(short_options, words) if len(each) <= _MOST_JOINED)
    return 1 < len(option[1:]) <= _MOST_JOINED and set(option[1:]) <= set(joined)


def _operands(arguments: list[Word], named: set[str]) -> Iterator[tuple[str, bool]]:
    """Each with whether it is surely one, and not an option's value, a variable or a `+stable`."""
    may_be_value = bool(arguments) and arguments[0].startswith("+")
    for word in arguments:
        name, equals, value = word.partition("=")
        is_option = word.startswith("-") and word != "-"
        if not is_option:
            yield word, not (may_be_value or is_assignment(word))
        elif equals and name in named:
            yield value, False
        may_be_value = is_option and not (equals or word == "--" or word.startswith("--no-"))


def _has_operands(wanted: list[list[str]], operands: Iterable[tuple[str, bool]]) -> bool:
    is_closed = wanted[-1:] == [NO_MORE]
    words = wanted[:-1] if is_closed else [*wanted, ANY_OPERANDS]
    gaps = [at for at, word in enumerate(words) if word == ANY_OPERANDS]

    def past_gaps(places: set[int]) -> set[int]:
        for at in gaps:
            if at in places:
                places.add(at + 1)
        return places

    places = past_gaps({0})  # How many of the words may have been matched so far.
    for text, is_sure in operands:
        taken = {at for at in places - {len(words)} if any(_is_operand(x, text) for x in words[at])}
        kept = places.intersection(gaps)
        if not is_sure:  # Before a `$` it is taken if it fits: `push -u origin x` is no `push * $`.
            kept |= places - taken if is_closed else places
        places = past_gaps(kept | {at + 1 for at in taken})
    return len(words) in places


def _is_operand(name: str, text: str) -> bool:
    return wildcard(name, text) or (_bare(name) != "*" and wildcard(_bare(name), _bare(text)))


def _bare(path: str) -> str:
    return path.removeprefix("./").rstrip("/") or path[:1]


def _texts_of(command: Command) -> list[str]:
    """Its arguments as `with` and `without` see them."""
    texts = []
    for word in command.words[1:]:
        if word.startswith("--") and "=" in word:
            texts.append(word.partition("=")[2])
        elif short_options(word) and word.head not in ("", word):
            texts += [word.head, word[len(word.head) :]]
        else:
            texts.append(word)
    heredoc = command.input_text()
    return texts if heredoc is None else [*texts, heredoc]


def _hides_text(command: Command, patterns: list[str]) -> bool:
    """Whether an option's value is a `$…` or in backticks, so that its text cannot be seen.

    Only the options that the patterns name count; if they name none, all after the subcommand.
    """
    named = [x for text in patterns for word in words_of(text) for x in word if x.startswith("-")]
    later = list(dropwhile(lambda word: not word[:1].isalpha(), command.words[1:]))
    values = (
        [x for each in named for x in values_of(each, command.words)]
        if named
        else values_of("-*", later)
    )
    return any(value.startswith(("$", "`")) for value in values)


def _branch_after(command: Command, before: str) -> str:
    """The branch that the line has switched to; "" for the one that it began on."""
    if not (_matches("git checkout|switch", command) or _matches("gh pr checkout", command)):
        return before
    verb, *rest = dropwhile(lambda word: _bare(word) not in ("checkout", "switch"), command.words)
    for option in ("-b", "-B", "-c", "-C", "--create", "--orphan"):
        if created := values_of(option, rest):
            return created[0]
    names = [word for word in rest if word in ("-", "--") or not word.startswith("-")]
    if len(names) != 1 or (verb == "checkout" and os.path.exists(command.path(names[0]))):
        return before
    return names[0].removeprefix("-")
