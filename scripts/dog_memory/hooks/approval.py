"""Makes the client ask before a call of dog that needs approval, and shows what it would do.

Each verb says that of itself, in its `describe`. When the effect cannot be told, this asks too.
"""

from __future__ import annotations

import os
import re
from collections import Counter

from dog_memory.cli import verbs
from dog_memory.core.errors import DogError, UsageError
from dog_memory.core.project import find_project
from dog_memory.hooks.event import SECONDS_TO_ASK, Answer, Event
from dog_memory.hooks.saving import note_asked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.core.shell import Command, Line, Word

_PRINTERS = ("echo", "printf", "cat", "tee", "Write-Output", "Write-Host")
_MOST_CALLS = 20  # More could outlast the hook, and the line would then go through.
# These run none of the text that they are given, and change no file that they do not name.
_PLAIN = (
    *(*_PRINTERS, "git", "gh", "grep", "rg", "head", "tail", "wc", "ls", "man", "chmod", "mkdir"),
    *("cd", "pwd", "true", "test", "[", "set", "export"),
)
_ONLY_FEED = ("cd", "cat", "echo", "printf")
_MAKE_GIT_RUN = {"-c", "config", "rebase", "bisect", "foreach"}
_CHANGE_THE_CALL = {"xargs", "parallel", "find", "-C", "--chdir", "--directory"}
_PRINT_THE_LAST_WORD = ("echo", "echo -n", "Write-Output", "printf %s", "printf %s\\n")
_EXPANDS = r"[*?{]|\[\w|\\x"
# A call in any language: `dog forget ID`, `["dog", "forget", id]`, `dog -ArgumentList "forget"`.
_GAP = r"""(?:[ \t'"+\[\]})]|[,\\]\n?|-ArgumentList)+"""
_NAME = rf"(?<![.\w-])(?<!from )(?:dog|DOG)(?:\.exe)?{_GAP}"
_VERB = rf"(?<![\w./-])(?=(kb{_GAP})?([a-z]+)(?![\w./(=-])(.{{0,200}}))"
# These give dog another name, or a verb that is filled in later.
_LAUNCHER = r"(scripts|bin)[/\\]dog(?![\w./-])|dog_memory\.cli|(which|-v) dog[)`]"
_LAUNCHER += r"""|alias \w+=dog|=\(dog\b|['"]dog [{%]"""
_NEXT_WORD = r"[,:]? +([A-Za-z]+)(?![\w/:@=-]|\.\w)(?!.* --)"


class UnseenError(Exception):
    """The hook cannot see what the call will be given."""


class DogCall:
    """A command on `line` that runs a guarded verb, or may."""

    def __init__(self, event: Event, line: Line, command: Command) -> None:
        self.event, self.line, self.command = event, line, command
        self.argv = [word.value for word in command.words[1:]]
        self.is_saving = self.argv[:1] in (["save"], ["learn"])
        self.seen, self.draft_path = "", ""  # What `_read_input` has read, and from which file.

    def effect(self) -> str:
        try:
            call = self._parsed()
            return call.verb.describe(call) if call.verb.describe else ""
        except Exception as error:
            # A call that dog will refuse changes nothing, and the agent should hear why.
            is_misused = isinstance(error, (verbs.HelpRequest, UsageError))
            is_ordinary = self.is_saving and not re.search("(?i)pinned|global", self.seen)
            is_refused = is_misused or (type(error) is DogError and is_ordinary)
            if is_refused and not self.command.wrapper:
                return ""
            written = " ".join(self.command.words[1:])
            return f"dog {written}\nIts effect cannot be shown beforehand: {error}"

    def input_of(self, command: Command) -> str:
        streams = command.streams
        if streams.text is not None and streams.text.is_known:
            return streams.text.value
        if streams.file and streams.file.is_known:
            return self._text_of(streams.file.value, command)
        if streams.pipe and streams.text is None and not streams.file:
            return self._output_of(streams.pipe)
        raise UnseenError("its input is not spelled out on the line.")

    def _parsed(self) -> verbs.Call:
        from dog_memory.store.mirror import Patience

        command = self.command
        is_known = all(map(_is_known, command.words[1:])) and os.path.isabs(command.cwd)
        if not is_known or _is_changed(command) or any(map(_is_open, command.words[1:2])):
            raise UnseenError("a part of it is worked out only when it runs.")
        call = verbs.parse(self.argv)
        os.chdir(command.cwd)
        call.known_project = find_project(command.cwd, self.event.session_id)
        call.read_input, call.patience = self._read_input, Patience(SECONDS_TO_ASK, SECONDS_TO_ASK)
        return call

    def _read_input(self, source: str) -> object:
        from dog_memory.core import inbox

        command = self.command
        self.seen = self.input_of(command) if source == "-" else self._text_of(source, command)
        return inbox.parse(self.seen, source)

    def _output_of(self, command: Command) -> str:
        words = [word.value for word in command.words[1:]]
        if command.words and all(word.is_known for word in command.words):
            if command.program == "cat" and len(words) < 2:
                return self._text_of(words[0], command) if words else self.input_of(command)
            if words and " ".join([command.program, *words[:-1]]) in _PRINT_THE_LAST_WORD:
                return words[-1]
            if not words and command.words[0].startswith(("{", "[")):
                return command.words[0]  # PowerShell pipes a bare string.
        raise UnseenError("its input comes from another program.")

    def _text_of(self, name: str, reader: Command) -> str:
        """What the file will hold by the time that `reader` runs."""
        from dog_memory.core import inbox

        path, commands = os.path.normpath(reader.path(os.path.expanduser(name))), self.line.commands
        base = os.path.basename(path)
        for command in reversed(_innermost(commands, before=reader)):
            outputs = command.streams.outputs
            written = [(sign, os.path.normpath(command.path(to.value))) for sign, to in outputs]
            if written == [(">", path)]:
                return self._output_of(command)
            is_other = not (_is_plain(command) or _is_dog(command))
            named = command.words if is_other or command.program in ("git", "gh", "tee") else []
            targets = [*named, *(to for _, to in outputs)]
            may_write = any(base in to.value or not to.is_known for to in targets)
            # A program that is given code, a pattern or a folder can reach a file without its name.
            is_vague = is_other and (
                command.streams.text or command.streams.pipe or any(map(_is_vague, named[1:]))
            )
            if may_write or is_vague:
                raise UnseenError("the same line may write its input.")
        # Git Bash hands a program other paths than the line shows.
        is_literal = len(commands) == 1 and not (re.search(_EXPANDS, name) or os.getenv("MSYSTEM"))
        is_missing = is_literal and not os.path.exists(path)
        if path.startswith(("/dev/", "/proc/")) or not (is_missing or os.path.isfile(path)):
            raise UnseenError(f"{name} cannot be read before the call.")
        self.draft_path = path
        return inbox.read_text(path)


def before_command(event: Event) -> Answer:
    line = _line_with_dog(event)
    if not line:
        return {}
    calls = [
        DogCall(event, line, each) for each in _innermost(line.commands) if _is_guarded_call(each)
    ]
    if len(calls) > _MOST_CALLS:
        return event.asking(["This command runs dog too many times to show what each would do."])
    effects = [call.effect() for call in calls]
    saves = [call for call in calls if call.is_saving]
    # Elsewhere a save on the command line has only the permissions that the user gave.
    is_granted_by_dog = event.in_codex or "learn" in event.turn()
    if saves and is_granted_by_dog and (doubt := event.why_distrusted()):
        effects += [f"{doubt}\n{call.seen or ' '.join(call.argv)}" for call in saves]
    if any(effects) and not event.in_codex:  # There the user is to run the command later.
        note_asked(event, [call.draft_path for call in saves if call.draft_path])
    if _hides_a_call(event, line, calls):
        effects.append("This command may run dog in a way that cannot be shown beforehand.")
    return event.asking(effects)


def lone_save(event: Event) -> tuple[list[str], str] | None:
    """The arguments and the input of a save that is all that the line does. Moves to its folder."""
    line = _line_with_dog(event)
    commands = _innermost(line.commands) if line else []
    acting = [each for each in commands if each.streams.outputs or each.program not in _ONLY_FEED]
    if not (line and len(acting) == 1 and _is_dog(acting[0])):
        return None
    call, streams = DogCall(event, line, acting[0]), acting[0].streams
    has_input = streams.text or streams.pipe or streams.file
    try:
        text = call.input_of(call.command) if has_input else ""
    except UnseenError:
        return None
    os.chdir(call.command.cwd)
    return (call.argv, text) if call.is_saving else None


def _line_with_dog(event: Event) -> Line | None:
    text = event.text("tool_input", "command")
    unquoted = text.lower().replace('"', "").replace("'", "").replace("\\", "")
    if "dog" not in unquoted and "main.py" not in unquoted:
        return None
    from dog_memory.core.shell import Line

    line = Line(text, event.text("cwd") or os.getcwd(), event.tool == "PowerShell")
    # Which value a variable has after `if …; then V=a; else V=b; fi` is not known.
    assigned = Counter(re.findall(r"\b(\w+)=", text))
    for word in (word for command in line.commands for word in command.words):
        word.is_known &= all(assigned[name] < 2 for name in re.findall(r"\$\{?(\w+)", word))
    return line


def _is_guarded_call(command: Command) -> bool:
    words = command.words[1:3] if command.words[1:2] == ["kb"] else command.words[1:2]
    verb = " ".join(word.value for word in words)
    if not _is_dog(command):
        return bool(words) and _is_open(command.words[0]) and _is_guarded(verb)
    is_to_come = _is_changed(command) and (verb == "kb" or verb not in verbs.VERBS)
    return is_to_come or any(map(_is_open, words)) or _is_guarded(verb)


def _hides_a_call(event: Event, line: Line, calls: list[DogCall]) -> bool:
    """Whether a program that may run any text is given one that looks like a guarded call."""
    import shlex

    from dog_memory.core.shell import SHELLS

    text, cwd = event.text("tool_input", "command"), event.text("cwd")
    commands, seen = _innermost(line.commands), [call.command for call in calls]
    others = {each for each in commands if not (_is_plain(each) or _is_dog(each) or each in seen)}
    # The reader does not look into arithmetic or arrays, and cannot follow an unknown program.
    is_unread = not line.is_whole or "((" in text or any(_is_open(each.words[0]) for each in others)
    if is_unread and _count_calls(text, cwd) > len(calls):
        return True
    has_shell = any(each.program in (*SHELLS, "source", ".") for each in line.commands)
    piped = {each.streams.pipe for each in commands}
    texts: list[str] = [*{variable for each in commands for variable in each.variables}]
    for each in commands:
        is_passed_on = has_shell or (others and (each.streams.outputs or each in piped))
        if each in others or (each.program in _PRINTERS and is_passed_on):
            values = ("dog" if _names_dog(each, word) else word.value for word in each.words)
            texts += [shlex.join(each.words), shlex.join(values), each.streams.text or ""]
    return _count_calls("\n".join(texts), cwd) > 0


def _count_calls(text: str, cwd: str) -> int:
    """Beside `_LAUNCHER` any guarded verb counts, wherever it stands."""
    count, text = 0, re.sub(r"\\[nt]", "\n", text)
    for kb, verb, rest in re.findall(_VERB if re.search(_LAUNCHER, text) else _NAME + _VERB, text):
        # In "dog forget is broken", what follows is no id, file or flag.
        word = None if kb else re.match(_NEXT_WORD, rest)
        is_prose = word and word[1] != "codex" and not os.path.exists(os.path.join(cwd, word[1]))
        if not is_prose and _is_guarded(f"kb {verb}" if kb else verb):
            count += 1
    return count


def _innermost(commands: list[Command], before: Command | None = None) -> list[Command]:
    wrappers = {command.wrapper for command in commands}
    earlier = commands[: commands.index(before)] if before else commands
    return [command for command in earlier if command not in wrappers]


def _is_plain(command: Command) -> bool:
    runs_text = command.program == "git" and not _MAKE_GIT_RUN.isdisjoint(command.words)
    return not command.words or (command.program in _PLAIN and not runs_text)


def _names_dog(command: Command, word: Word) -> bool:
    from dog_memory.core.shell import program_name

    name = program_name(word.value).lower()
    if name == "main.py":
        return os.path.isdir(os.path.join(os.path.dirname(command.path(word.value)), "dog_memory"))
    return name == "dog"


def _is_dog(command: Command) -> bool:
    return bool(command.words) and _names_dog(command, command.words[0])


def _is_guarded(verb: str) -> bool:
    return verb in verbs.VERBS and verb != "kb" and bool(verbs.parse(verb.split()).verb.describe)


def _is_known(word: Word) -> bool:
    """A variable that holds spaces may become several words."""
    is_split = word.startswith("$") and " " in word.value and not os.path.exists(word.value)
    return word.is_known and not is_split


def _is_open(word: Word) -> bool:
    """Whether the shell may make another word of it."""
    return not _is_known(word) or bool(re.search(_EXPANDS, word.value))


def _is_vague(word: Word) -> bool:
    return _is_open(word) or "(" in word.value or os.path.isdir(word.value)


def _is_changed(command: Command) -> bool:
    """Whether the program that starts it adds arguments, or moves it to another folder."""
    words = (word for each in command.with_wrappers()[1:] for word in (each.program, *each.words))
    return any(word.partition("=")[0] in _CHANGE_THE_CALL for word in words)
