"""Makes the client ask before a call of dog that needs approval, and shows what it would do.

Each verb says that of itself, in its `describe`. When the effect cannot be told, this asks too.
"""

from __future__ import annotations

import os
import re

from dog_memory.cli import verbs
from dog_memory.core.errors import DogError, UsageError
from dog_memory.core.paths import inbox_path, name_for, names_in
from dog_memory.core.text import printable, shorten
from dog_memory.hooks.event import ConversationLog

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.core.shell import Command, Line, Word
    from dog_memory.hooks.event import Answer, Event
    from dog_memory.store.mirror import Patience

SAVING = ("save", "learn")
_ROOM = 9000
_MOST_CALLS = 20  # More could outlast the hook, and the line would then go through.
_TAKE_TEXT = ("echo", "printf", "git", "gh", "grep", "rg", "ls", "cat", "man", "Write-Output")
_CHANGE_NOTHING = (*_TAKE_TEXT, "cd", "pwd", "true", "test", "[", "set", "export", "mkdir")
_PRINT_THE_LAST_WORD = ("echo -n", "Write-Output", "printf %s", "printf %s\\n")
# What these run is text that the reader of shell lines does not follow.
_RUN_TEXT = (
    *("python", "py", "node", "perl", "ruby", "awk", "make", "sh", "bash", "source", ".", "trap"),
    *("alias", "su", "ssh", "script", "tmux", "Invoke-Expression", "iex", "Start-Process"),
)
_EXPANDS = r"[*?{]|\[\w|\\x"
_MENTION = r"(?<![.\w])(?<!from )dog(?:\.exe)?\W+(?:ArgumentList\W+)?(kb\W+)?(\w+)"


class UnseenError(Exception):
    """The hook cannot see what the call will be given."""


class DogCall:
    """A command on `line` that may run dog. `at` is the place of dog's name among its words."""

    def __init__(self, line: Line, command: Command, at: int) -> None:
        self.command, self.at, self.words = command, at, command.words[at + 1 :]
        self.argv = [word.value for word in self.words]
        self.verb = self.argv[0] if self.argv else ""
        self.is_guess = at > 0 and not command.words[at].endswith("scripts/dog")
        before = line.commands[: line.commands.index(command)]
        self._earlier = [each for each in before if each not in command.with_wrappers()]
        self.seen, self.draft_path = "", ""  # What `peek` has read, and from which file.

    def _parsed(self, event: Event) -> verbs.Call:
        from dog_memory.core.project import find_project

        is_known = all(map(_is_known, self.words)) and not _is_open(self.words[:1])
        if not (is_known and os.path.isabs(self.command.cwd)) or _is_fed(self.command):
            raise UnseenError("a part of it is worked out only when it runs.")
        call = verbs.parse(self.argv)
        os.chdir(self.command.cwd)
        call.known_project = find_project(self.command.cwd, event.session_id)
        call.peek, call.patience = self.peek, patience()
        return call

    def effect(self, event: Event) -> str:
        try:
            call = self._parsed(event)
            return call.verb.describe(call) if call.verb.describe else ""
        except (verbs.HelpRequest, UsageError):
            return ""
        except Exception as error:
            # A draft that `save` will refuse changes nothing, unless the line first mends it.
            is_refused = type(error) is DogError and self.verb == "save"
            is_alone = all(each.program in _CHANGE_NOTHING for each in self._earlier)
            if self.is_guess or (is_refused and is_alone and not self.command.wrapper):
                return ""
            return f"dog {' '.join(self.words)}\nIts effect cannot be shown beforehand: {error}"

    def peek(self, source: str) -> object:
        from dog_memory.core import inbox

        self.seen = self.input_of(self.command) if source == "-" else self._text_of(source)
        return inbox.parse(self.seen, source)

    def input_of(self, command: Command) -> str:
        streams = command.streams
        if streams.text is not None and streams.text.is_known:
            return streams.text.value
        if streams.file and _is_known(streams.file):
            return self._text_of(streams.file.value)
        if streams.pipe and streams.text is None and not streams.file:
            return self._output_of(streams.pipe)
        raise UnseenError("its input is not spelled out on the line.")

    def _output_of(self, command: Command) -> str:
        words = [word.value for word in command.words[1:]]
        if all(word.is_known for word in command.words):
            if command.program == "cat" and len(words) < 2:
                return self._text_of(words[0]) if words else self.input_of(command)
            if words and " ".join([command.program, *words[:-1]]) in _PRINT_THE_LAST_WORD:
                return words[-1]
            if command.program == "echo" and not "".join(words).startswith("-"):
                return " ".join(words)
            if not words and command.words and command.words[0].startswith(("{", "[")):
                return command.words[0]  # PowerShell pipes a bare string.
        raise UnseenError("its input comes from another program.")

    def _text_of(self, name: str) -> str:
        from dog_memory.core import inbox
        from dog_memory.core.programs import native_path

        path = os.path.normpath(self.command.path(native_path(os.path.expanduser(name))))
        for command in reversed(self._earlier):
            for operator, target in command.streams.outputs:
                if os.path.basename(target.value) == os.path.basename(path) or not target.is_known:
                    if operator != ">" or os.path.normpath(command.path(target.value)) != path:
                        raise UnseenError("the same line may write its input.")
                    self._earlier = self._earlier[: self._earlier.index(command)]
                    return self._output_of(command)
            is_named = command.program == "git" and name in command.words
            if is_named or (command.words and command.program not in ("dog", *_CHANGE_NOTHING)):
                raise UnseenError("the same line may write its input.")
        is_elsewhere = "MSYSTEM" in os.environ or os.path.exists(path) or re.search(_EXPANDS, name)
        if path.startswith(("/dev/", "/proc/")) or (is_elsewhere and not os.path.isfile(path)):
            raise UnseenError(f"{name} cannot be read before the call.")
        self.draft_path = path
        return inbox.read_text(path)


def before_command(event: Event) -> Answer:
    line = line_with_dog(event)
    if not line:
        return {}
    calls = guarded_calls(line)
    if len(calls) > _MOST_CALLS:
        return asking(event, ["This command runs dog too many times to show what each would do."])
    effects = [call.effect(event) for call in calls]
    # The permissions of dog:learn, which a hook lets start, cover a save on the command line too.
    saves = [call for call in calls if call.verb in SAVING and not call.is_guess]
    if saves and (doubt := event.why_distrusted()):
        effects += [f"{doubt}\n{call.seen or ' '.join(call.argv)}" for call in saves]
    if any(effects) and not event.in_codex:  # There the user is to run the command later.
        drafts = (call.draft_path for call in saves if call.draft_path)
        asked = [f"{_name_of_line(event)} {_name_of_draft(path)}" for path in drafts]
        ConversationLog(event, "asked").append(asked)
    if _may_hide_calls(line):
        mentions = re.findall(_MENTION, event.text("tool_input", "command"))
        named = sum(_is_guarded(["kb", verb] if kb else [verb]) for kb, verb in mentions)
        if named > sum(not call.is_guess for call in calls):
            effects.append("This command may run dog in a way that cannot be shown beforehand.")
    return asking(event, effects)


def after_command(event: Event) -> None:
    """It ran, so it was not declined. If it failed, its draft is to stay."""
    log = ConversationLog(event, "asked")
    if log.keys():
        log.append([_name_of_line(event)])


def drop_declined_drafts(event: Event) -> None:
    """At the end of a turn, or after an interrupted one."""
    log = ConversationLog(event, "asked")
    if keys := log.keys():
        declined = {key.partition(" ")[2] for key in keys if key.partition(" ")[0] not in keys}
        log.clear()
        for path in map(inbox_path, names_in(inbox_path())):
            if _name_of_draft(path) in declined:
                os.remove(path)


def patience() -> Patience:
    from dog_memory.store.mirror import Patience

    return Patience(lock=1, indexing=2)


def asking(event: Event, effects: list[str]) -> Answer:
    effects = list(dict.fromkeys(filter(None, effects)))
    shown = [shorten(printable(effect), _ROOM // len(effects)) for effect in effects]
    # The client appends the plugin's name, which would pass for part of a diff's last line.
    reason = "\n\n".join([*shown, "Nothing changes unless this is approved."])
    return event.with_decision("ask", reason) if effects else {}


def line_with_dog(event: Event) -> Line | None:
    text = event.text("tool_input", "command")
    unquoted = text.lower().replace('"', "").replace("'", "").replace("\\", "")
    if "dog" not in unquoted and "main.py" not in unquoted:
        return None
    from dog_memory.core.shell import Line

    return Line(text, event.text("cwd") or os.getcwd(), event.tool == "PowerShell")


def guarded_calls(line: Line) -> list[DogCall]:
    calls: list[DogCall] = []
    for command in _innermost(line):
        words = command.words
        # A program that is not known as a runner may be one, so its arguments are looked at too.
        for at in range(1 if command.program in _TAKE_TEXT else len(words)):
            is_dog = _names_dog(command, words[at])
            if len(calls) > _MOST_CALLS or not (is_dog or (at == 0 and _is_open(words[:1]))):
                continue
            verb = [word.value for word in words[at + 1 : at + 3]]
            verb = verb if verb[:1] == ["kb"] else verb[:1]
            is_open = _is_fed(command) if verb in ([], ["kb"]) else _is_open(words[1:][: len(verb)])
            if _is_guarded(verb) or (is_dog and at == 0 and is_open):
                calls.append(DogCall(line, command, at))
            if is_dog and at == 0:
                break
    return calls


def _innermost(line: Line) -> list[Command]:
    wrappers = {command.wrapper for command in line.commands}
    return [command for command in line.commands if command.words and command not in wrappers]


def _may_hide_calls(line: Line) -> bool:
    written = {os.path.basename(to) for each in line.commands for _, to in each.streams.outputs}
    innermost = _innermost(line)
    return (
        not line.is_whole
        or any(each.program in _RUN_TEXT or each.program in written for each in innermost)
        or any(" " in each.program or not each.words[0].is_known for each in innermost)
    )


def _names_dog(command: Command, word: Word) -> bool:
    from dog_memory.core.runners import program_name

    name = program_name(word.value).lower()
    beside = os.path.join(os.path.dirname(command.path(word.value)), "dog_memory")
    return name == "dog" or (name == "main.py" and os.path.isdir(beside))


def _is_guarded(verb: list[str]) -> bool:
    is_verb = verb != ["kb"] and " ".join(verb) in verbs.VERBS
    return is_verb and verbs.parse(verb).verb.describe is not None


def _is_known(word: Word) -> bool:
    """A variable that holds spaces may become several words."""
    is_split = word.startswith("$") and " " in word.value and not os.path.exists(word.value)
    return word.is_known and not is_split


def _is_open(words: list[Word]) -> bool:
    """Whether the shell may make other words of these."""
    return not all(_is_known(word) and not re.search(_EXPANDS, word.value) for word in words)


def _is_fed(command: Command) -> bool:
    """Whether another program makes up its arguments."""
    wrappers = command.with_wrappers()[1:]
    feeders = [*wrappers, *(each.streams.pipe for each in wrappers if each.streams.pipe)]
    return any(each.program in ("xargs", "parallel", "find", "printf") for each in feeders)


def _name_of_line(event: Event) -> str:
    return name_for(event.text("tool_input", "command"))


def _name_of_draft(path: str) -> str:
    """A draft that is written again is another."""
    from dog_memory.core.files import signature

    return name_for(signature(path))
