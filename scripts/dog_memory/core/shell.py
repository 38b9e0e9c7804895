"""The one reader of a shell line: the commands that it would run, found without running any.

It guards against slips, not against a line that is written to get past it.
"""

from __future__ import annotations

import os
import re
import sys
from collections import ChainMap
from itertools import takewhile, zip_longest

# These keep the time in proportion to the line. Beyond them, a line is not `is_whole`.
_MOST_STEPS = 100_000
_DEEPEST = 16
_MOST_EXPORTS = 50
_LONGEST_VALUE = 4096

_KEYWORDS = ("!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done")
_DECLARATIONS = ("export", "declare", "local", "readonly")
_MOVES = ("cd", "pushd", "popd", "Set-Location", "Push-Location", "Pop-Location")
_OPERATOR = re.compile(
    r"(?:[ \t\r]+|[\\`]\r?\n|#.*)*"
    r"(?:(\d?(?:<<<|<<-?|&>>?|>[>|&]?|<[&>]?))(?!\()|(&&|\|[|&]?|;[;&]?|[&()\n]))?"
)
_BLANKS = re.compile(r"[ \t]*")
_PLAIN = re.compile(r"[^ \t\r\n;&|()<>'\"\\$`]*")
_QUOTED = re.compile(r'[^"\\$`]*')
_NAME = r"(?:env:)?\w+|\{[^{}]*\}|[@*#?$!]|"

POWERSHELLS = ("pwsh", "powershell", "cmd")
SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish", *POWERSHELLS)
PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_VERSIONED = ("python", "pip", "pypy", "php", "ruby", "perl", "node", "lua")
_NPM = "-p -w -C -F --package --workspace --prefix --dir --cwd --filter"
_UV = """-p -w --python --with --with-requirements --with-editable --from --project --directory
    --package --extra --group --no-group --only-group --env-file --index --index-url"""
_DOCKER = """-e -u -w -v -p -f -H -l -m --env --env-file --user --workdir --volume --publish --file
    --name --network --platform --entrypoint --mount --profile --project-name --context --label
    --memory --cpus --gpus --add-host --cap-add --pull"""

# programs: (each way to spell the words before the command, the options that take a value)
# In those words `_` is any operand, and an option skips all that comes before it.
RUNNERS = {
    "sudo doas": ("", "-u -g -p -C -D --user --group"),
    "env cross-env": ("", "-u -C --unset --chdir"),
    "timeout gtimeout flock taskset": ("_", "-s -k -w --signal --kill-after"),
    "xargs parallel": ("", "-I -n -P -L -d -E -a -s -j --max-args --max-procs"),
    "nice ionice watch": ("", "-n -c --interval"),
    "command builtin exec eval trap nohup setsid stdbuf caffeinate arch": ("", "-o -e"),
    "time": ("", "-f -o"),
    "strace valgrind": ("", "-e -o -s"),
    "xvfb-run": ("", "-n -s"),
    "npx bunx pnpx corepack": ("", _NPM),
    "npm pnpm yarn bun": ("exec, x, dlx, workspace _ exec", _NPM),
    "dotenv": ("", "-e -v -c"),
    "uv": ("run, tool run", _UV),
    "uvx": ("", _UV),
    "poetry pipenv pdm hatch rye pipx pixi devbox": ("run", "-C -e --directory --spec"),
    "conda mamba micromamba": ("run", "-n -p --name --prefix"),
    "python py node": ("", "-W -X -r --require --import"),
    "coverage volta": ("run", "--source --rcfile --node"),
    "bundle composer rbenv pyenv asdf fnm": ("exec", "--using"),
    "direnv nvm rustup": ("exec _, run _", ""),
    "mise kubectl aws-vault": ("exec --, x --", "-n -C --namespace --context"),
    "doppler op": ("run --", ""),
    "su nix nix-shell": ("-c, --command, --run", ""),
    "git": ("submodule foreach, bisect run", "-C -c"),
    "docker podman": ("exec _, run _, compose exec _, compose run _, container exec _", _DOCKER),
    "docker-compose": ("exec _, run _", _DOCKER),
    "sh bash zsh dash ksh fish pwsh powershell": ("", "-o -O -ExecutionPolicy"),
    "cmd": ("_", ""),
}
_BY_PROGRAM = {name: row for names, row in RUNNERS.items() for name in names.split()}
# These take a shell line where the others take a command.
_TAKE_A_LINE = ("su", "flock", "npx", "trap", "watch", "git", "nix-shell")
# With one of these options, what follows is not run as a command.
_RUNS_NOTHING = {
    "command": "-v -V", "sudo": "-l", "python": "-c -", "py": "-c -", "node": "-e -p --eval -",
    **dict.fromkeys(SHELLS, "-n"),
}  # fmt: skip


class Word(str):
    """A word without its quotes, with variables and substitutions as they were written."""

    value: str  # With those filled in that the line defines, and `~`. `$(which x)` is `x`.
    is_known: bool  # Whether that was all of them.
    head: str  # What stands before the first quote, as `-m` does in `-m"fix"`.


def _word(text: str, value: str | None = None, is_known: bool = True) -> Word:
    word = Word(text)
    word.value, word.is_known, word.head = text if value is None else value, is_known, text
    return word


class Streams:
    """Where a command reads and writes. It shares them with its wrappers."""

    def __init__(self, pipe: Command | None) -> None:
        self.pipe = pipe  # The command before `|`.
        self.text: Word | None = None  # A heredoc or a here-string.
        self.file: Word | None = None  # After `<`.
        self.outputs: list[tuple[str, Word]] = []  # Each with its operator, such as `2>>`.
        self.is_background = False  # Its pipeline ends in `&`.


class Command:
    """`sudo npm i` is two commands, and the first is the `wrapper` of the second."""

    def __init__(
        self,
        words: list[Word],
        streams: Streams,
        cwd: str,
        variables: list[Word],
        wrapper: Command | None,
    ) -> None:
        self.words = words  # Empty for a bare redirection, as after `done` or `}`.
        self.program = program_name(words[0].value) if words else ""
        self.streams = streams
        self.cwd = cwd
        self.variables = variables  # Each `NAME=value` before it, or exported earlier.
        self.wrapper = wrapper

    def with_wrappers(self) -> list[Command]:
        return [self, *(self.wrapper.with_wrappers() if self.wrapper else [])]

    def path(self, name: str) -> str:
        """`name` from the working folder. It is not absolute if it hangs on an unknown value."""
        return _from_folder(self.cwd, name)

    def input_text(self) -> str | None:
        """What its stdin gets, if the line spells that out."""
        pipe = self.streams.pipe
        if self.streams.text is not None or pipe is None:
            return self.streams.text
        return pipe.output_text()

    def output_text(self) -> str | None:
        """What it prints, if the line spells that out."""
        if self.program not in ("echo", "printf", "Write-Output"):
            return self.streams.text if self.program in ("cat", "tee") else None
        texts: list[str] = [word for word in self.words[1:] if not re.fullmatch("-[en]+|--", word)]
        text = " ".join(texts)
        if self.program == "printf" and texts:
            start, *pieces = texts[0].split("%s")
            text = start + "".join(map("".join, zip_longest(texts[1:], pieces, fillvalue="\n")))
        has_escapes = self.program == "printf" or {"-e", "-ne", "-en"}.intersection(self.words)
        return _unescaped(text) if has_escapes else text


class Line:
    """`known` gives the values of variables, and of substitutions such as `git rev-parse HEAD`."""

    def __init__(
        self, text: str, cwd: str, powershell: bool = False, known: dict[str, str] | None = None
    ) -> None:
        self.commands: list[Command] = []  # In the order in which they would start.
        self.is_whole = True  # False if a quote is left open, or the line is beyond the limits.
        self.steps_left = _MOST_STEPS
        given = {"HOME": os.path.expanduser("~"), **(known or {}), "PWD": cwd}
        values = ChainMap({name: _word(value) for name, value in given.items()})
        try:
            _Reader(self, text, powershell, values).read()
        except _LimitError:
            self.is_whole = False


class _LimitError(Exception):
    pass


class _Reader:
    """Reads one text: the line, or a script within it."""

    def __init__(self, line: Line, text: str, powershell: bool, values: ChainMap[str, Word]):
        self.line = line
        self.text = text
        self.at = 0
        self.is_powershell = powershell
        self.values = values
        self.exported: list[Word] = []
        self.wrapper: Command | None = None
        self.heredocs: list[tuple[Word, str, Streams]] = []
        self.fed_shells: list[Command] = []

    def read(self, until: str = "") -> None:
        """Read commands up to `until` or the end. What they set is forgotten afterwards."""
        outer = self.values, self.exported
        self.values = self.values.new_child()
        if len(self.values.maps) > _DEEPEST:
            raise _LimitError
        pipe, operator = None, "\n"
        while operator not in ("", until):
            streams = Streams(pipe)
            words, operator = self._read_command(streams, operator in (";;", ";&"))
            command = self._add_simple(words, streams)
            piped = command
            while piped and operator == "&":
                piped.streams.is_background, piped = True, piped.streams.pipe
            if command or operator not in ("\n", "&"):  # After `|` may come a line's end, or `&`.
                pipe = command if operator in ("|", "|&") else None
            if operator in ("\n", ""):
                self._read_heredocs()
            elif operator == "(":
                self.read(")")
        self.line.is_whole &= operator == until
        self.values, self.exported = outer

    def _read_command(self, streams: Streams, is_dropping: bool) -> tuple[list[Word], str]:
        """Its words and the operator after them.

        Words up to a `)` are dropped in a `case` pattern, in `list=(a b)` and in `name()`.
        """
        words: list[Word] = []
        while True:
            redirection, operator = self._read_operator()
            is_test = words[:1] == ["[["] and words[-1] != "]]" and operator != "\n"
            if (is_dropping or is_test) and (redirection or operator):
                if is_dropping and operator == ")":
                    words, is_dropping = [], False
            elif redirection:
                self._redirect(redirection, streams)
            elif operator == "(" and self.text.startswith("(", self.at):
                self._skip_past("))")
                words = []
            elif operator == "(" and (self.text.startswith(")", self.at) or _is_list(words)):
                is_dropping = True
            elif operator or self.at >= len(self.text):
                return words, operator
            elif (word := self._read_word()) in ("{", "}") and self.is_powershell:
                return words, ";"
            elif word == "esac" and not words:
                is_dropping = False
            elif (*words[:1], word) in (("case", "in"), ("function", "{")):
                words, is_dropping = [], word == "in"
            elif words or word not in _KEYWORDS:
                words.append(word)

    def _read_operator(self) -> tuple[str, str]:
        self._step()
        match = _OPERATOR.match(self.text, self.at)
        assert match
        self.at = match.end()
        return match[1] or "", match[2] or ""

    def _redirect(self, redirection: str, streams: Streams) -> None:
        self._take(_BLANKS)
        target = self._read_word()
        if redirection.endswith("<<<"):
            streams.text = target
        elif "<<" in redirection:
            self.heredocs.append((target, "\t" if redirection.endswith("-") else "", streams))
        elif redirection in ("<", "0<"):
            streams.file = target
        elif ">" in redirection and not (redirection[-1] == "&" and target in "-0123456789"):
            streams.outputs.append((redirection, target))

    def _read_heredocs(self) -> None:
        heredocs, self.heredocs = self.heredocs, []
        for mark, indent, streams in heredocs:
            body = self._read_up_to_line(mark, indent)
            is_quoted = mark.head != mark or not mark.is_known
            streams.text = _word(body) if is_quoted else self._within(body)._read_quoted("")
        shells, self.fed_shells = self.fed_shells, []
        for shell in shells:
            self._run_script(shell.input_text() or "", shell)

    def _read_up_to_line(self, mark: str, indent: str) -> str:
        start = found = self.at
        while mark and (found := self.text.find(mark, found)) >= 0:
            self._step()
            begins, self.at = self.text.rfind("\n", 0, found) + 1, found + len(mark)
            is_last_word = self.text[self.at : self.at + 1] in "\r\n)"
            if is_last_word and not self.text[begins:found].strip(indent):
                return self.text[start:begins].removesuffix("\n")
            found = self.text.find("\n", found) + 1 or len(self.text)
        self.at = len(self.text)
        return self.text[start:]

    def _read_word(self) -> Word:
        head = self._take(_PLAIN)
        parts = [head]
        if self.is_powershell and head == "@" and self.text.startswith(("'", '"'), self.at):
            self.at += 1
            return _word(self._skip_past(f"\n{self.text[self.at - 1]}@").strip("\r\n"))
        if head == "~" or head.startswith("~/") or "=~/" in head:
            head.value = head.replace("~", self.values["HOME"].value, 1)
        while (part := self._read_part()) is not None:
            parts += [part, self._take(_PLAIN)]
        word = _joined(parts)
        word.head = head
        if self.is_powershell:
            word.value = word.value.replace("\\", "/")
        return word

    def _read_part(self) -> Word | None:
        """The quoted or special part of a word that starts here; None at the word's end."""
        sign, two = self.text[self.at : self.at + 1], self.text[self.at : self.at + 2]
        if two == "$'":
            text = self._take(re.compile(r"(?s)\$'[^'\\]*(?:\\.[^'\\]*)*'?"))[2:-1]
            return _word(_unescaped(text).replace("\\'", "'"))
        if sign in ("'", '"'):
            self.at += 1
            return _word(self._skip_past(sign)) if sign == "'" else self._read_quoted(sign)
        if sign in ("\\", "$", "`") or two in ("<(", ">("):
            return self._read_special(is_quoted=False)
        return None

    def _read_quoted(self, closing: str) -> Word:
        """Text in which only `$`, backticks and escapes count: up to `closing`, or all of it."""
        plain = _QUOTED if closing else re.compile(r"[^\\$`]*")
        parts = [self._take(plain)]
        while self.text[self.at : self.at + 1] not in ("", closing):
            parts += [self._read_special(is_quoted=True), self._take(plain)]
        self._skip_past(closing)
        return _joined(parts)

    def _read_special(self, is_quoted: bool) -> Word:
        start = self.at
        sign, following = self.text[start], self.text[start + 1 : start + 2]
        self.at += 1
        if sign == ("`" if self.is_powershell else "\\"):
            self.at += len(following)
            if is_quoted and self.is_powershell:
                return _word("\n" if following == "n" else following)
            keeps_sign = is_quoted and following not in '$`"\\\n'
            return _word(sign + following if keeps_sign else following.strip("\n"))
        if sign == "`" or (following == "(" and sign != "\\"):
            return self._read_substitution(start)
        name = self._take(re.compile(_NAME)) if sign == "$" else ""
        if "(" in name:  # As in ${A:-$(b)}.
            self._within(name)._read_quoted("")
        if not name:
            return _word(sign)
        return self._standing_for(name.strip("{}").removeprefix("env:"), start)

    def _read_substitution(self, start: int) -> Word:
        count = len(self.line.commands)
        if self.text.startswith("$((", start):
            self._skip_past("))")
        elif self.text[start] == "`":
            self._within(self._skip_past("`")).read()
        else:
            self.at += 1
            self.read(")")
        if len(self.line.commands) != count + 1:
            return self._standing_for("", start)
        command = self.line.commands[-1]
        if (text := command.output_text()) is not None:
            written = [*command.words, *filter(None, [command.streams.text])]
            is_known = all(each == each.value and each.is_known for each in written)
            return _word(text.rstrip("\n"), is_known=is_known)
        name = " ".join(command.words)
        if name.startswith(("which ", "command -v ", "type -p ")):
            return _word(self.text[start : self.at], command.words[-1])
        return self._standing_for("PWD" if name == "pwd" else name, start)

    def _standing_for(self, name: str, start: int) -> Word:
        written, known = self.text[start : self.at], self.values.get(name)
        if known is None or len(known.value) > _LONGEST_VALUE:
            return _word(written, is_known=False)
        return _word(written, known.value, known.is_known)

    def _add_simple(self, words: list[Word], streams: Streams) -> Command | None:
        """Note a command as it was written, and what it sets for those after it."""
        if self.is_powershell and words and words[0].startswith("$") and "=" in "".join(words[:2]):
            words = _from_powershell_assignment(words)
        count = next((n for n, word in enumerate(words) if not is_assignment(word)), len(words))
        variables, words = words[:count], words[count:]
        first = words[0] if words else ""
        if first in ("", *_DECLARATIONS):
            self._assign([*variables, *filter(is_assignment, words)], first == "export")
        elif first == "unset":
            self.exported = [each for each in self.exported if each.partition("=")[0] not in words]
        elif first in _MOVES:
            self._move(words)
        elif first in ("for", "select") and words[1:]:
            choices = ",".join(word.value for word in words[3:])
            value = f"{{{choices}}}" if len(words) > 4 else choices or f"${words[1]}"
            self.values[words[1]] = _word(value, is_known=False)
            words = []
        if not words and not streams.outputs:
            return None
        return self._add(words, streams, [*self.exported, *variables], self.wrapper)

    def _assign(self, assignments: list[Word], is_export: bool) -> None:
        for word in assignments:
            name, _, value = word.value.partition("=")
            self.values[name] = _word(value, is_known=word.is_known)
            if is_export:
                others = [each for each in self.exported if not each.startswith(f"{name}=")]
                self.exported = [*others[-_MOST_EXPORTS:], word]

    def _move(self, words: list[Word]) -> None:
        here = self.values["PWD"]
        folder = (words[-1] if words[1:] else self.values["HOME"]).value
        if folder == "-" or words[0] in ("popd", "Pop-Location"):
            folder = self.values.get("OLDPWD", here).value
        folder = os.path.normpath(_from_folder(here.value, folder)[:_LONGEST_VALUE])
        self._step(len(folder) // 100)
        self.values["OLDPWD"], self.values["PWD"] = here, _word(folder)

    def _add(
        self, words: list[Word], streams: Streams, variables: list[Word], wrapper: Command | None
    ) -> Command:
        self._step(len(words))
        command = Command(words, streams, self.values["PWD"].value, variables, wrapper)
        if command.program in ("python", "py"):
            words = command.words = _with_module_apart(words)
        if len(command.with_wrappers()) > _DEEPEST:
            raise _LimitError
        self.line.commands.append(command)
        started = _run_by(command.program, words)
        for each in started:
            self._step(len(words))
            if script := _script_in(command.program, words, each):
                self._run_script(" ".join(word.value for word in script), command)
            else:
                given = filter(is_assignment, words[: -len(each)])
                self._add(each, streams, [*variables, *given], command)
        if command.program in SHELLS and not started:
            self.fed_shells.append(command)
        return command

    def _run_script(self, script: str, shell: Command) -> None:
        reader = self._within(script)
        reader.wrapper, reader.exported = shell, shell.variables
        reader.is_powershell = shell.program in POWERSHELLS
        reader.read()

    def _within(self, text: str) -> _Reader:
        reader = _Reader(self.line, text, self.is_powershell, self.values)
        reader.wrapper, reader.exported = self.wrapper, self.exported
        return reader

    def _take(self, expression: re.Pattern[str]) -> Word:
        self._step()
        match = expression.match(self.text, self.at)
        assert match
        self.at = match.end()
        return _word(match[0])

    def _skip_past(self, closing: str) -> str:
        """The text up to `closing`."""
        start, end = self.at, self.text.find(closing, self.at)
        if end < 0:
            self.line.is_whole, end = False, len(self.text)
        self.at = min(end + len(closing), len(self.text))
        return self.text[start:end]

    def _step(self, count: int = 1) -> None:
        self.line.steps_left -= count
        if self.line.steps_left < 0:
            raise _LimitError


def _joined(parts: list[Word]) -> Word:
    text, value = "".join(parts), "".join(part.value for part in parts)
    return _word(text, value, all(part.is_known for part in parts))


def _with_module_apart(words: list[Word]) -> list[Word]:
    """`python -Impytest` as `python -Im pytest`."""
    for at, word in enumerate(takewhile(lambda each: each.startswith("-"), words[1:]), 1):
        if joined := re.fullmatch("(-[A-Vbdiqsuv]*m)(.+)", word):
            return [*words[:at], *map(_word, joined.groups()), *words[at + 1 :]]
    return words


def _is_list(words: list[Word]) -> bool:
    return bool(words) and words[-1].endswith("=")


def _unescaped(text: str) -> str:
    return text.replace("\\n", "\n").replace("\\t", "\t")


def _from_folder(folder: str, name: str) -> str:
    if sys.platform == "win32":  # Git Bash writes C:/ as /c/.
        name = re.sub("^/([A-Za-z])(?:/|$)", lambda drive: f"{drive[1].upper()}:/", name)
    return name if name.startswith(("$", "`")) else os.path.join(folder, name)


def _from_powershell_assignment(words: list[Word]) -> list[Word]:
    """`$env:A = "b"` as `export A=b`, and `$out = npm i` as `npm i`."""
    name, _, text = (part.strip() for part in " ".join(words).partition("="))
    if words[1:2] == ["="] and len(words) > 3:
        return words[2:]
    assignment = _word(f"{name[1:].removeprefix('env:')}={text}", is_known="$" not in text)
    return [_word("export"), assignment] if name.startswith("$env:") else [assignment]


def program_name(word: str) -> str:
    """`npm` for `/usr/bin/npm`, `npm@10` and `npm.cmd`; `python` for `python3.12`."""
    name = word.replace("\\", "/").rpartition("/")[2].partition("@")[0]
    if name[-4:].lower() in (".exe", ".cmd", ".bat"):
        name = name[:-4]
    unversioned = name.rstrip("0123456789.")
    return unversioned if unversioned in _VERSIONED else name


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _run_by(program: str, words: list[Word]) -> list[list[Word]]:
    """The commands that a runner starts; none for any other program."""
    if program == "find":
        starts = [at for at, word in enumerate(words, 1) if word in ("-exec", "-execdir", "-ok")]
        ends = [at for at, word in enumerate([*words, ";"]) if word in (";", "+")]
        found = [words[start : min(end for end in ends if end >= start)] for start in starts[:9]]
        return list(filter(None, found))
    return _after(program, words, *_BY_PROGRAM[program]) if program in _BY_PROGRAM else []


def package_run_by(program: str, words: list[Word]) -> list[list[Word]]:
    """`pnpm tsc` may run the program `tsc`. The line cannot tell it from a script of that name."""
    is_manager = program in ("pnpm", "yarn", "bun")
    return _after(program, words, "workspace _ run, workspace _, run,", _NPM) if is_manager else []


def _script_in(program: str, words: list[Word], started: list[Word]) -> list[Word]:
    """The words of what a runner has `started` that are a shell line, as after `bash -c`."""
    options = words[1 : -len(started)] if program in SHELLS else []
    if program in ("eval", "cmd") or "-command" in map(str.lower, options):
        return started
    has_c = any(re.fullmatch("-[a-z]{1,5}", each) and "c" in each for each in options)
    return started[:1] if has_c or (program in _TAKE_A_LINE and " " in started[0]) else []


def _after(program: str, words: list[Word], spellings: str, valued: str) -> list[list[Word]]:
    takes_value, stops = valued.split(), _RUNS_NOTHING.get(program, "").split()
    takes_variables = program not in (*SHELLS, *_TAKE_A_LINE, "eval")
    for wanted in map(str.split, spellings.split(",")):
        is_value = False
        for at, word in enumerate(words[1:], 1):
            if word in stops:
                break
            if word in wanted[:1]:
                wanted.pop(0)
            elif is_value or word.startswith("-") or (takes_variables and is_assignment(word)):
                pass
            elif not wanted:
                return [words[at:]]
            elif wanted[0] == "_":
                wanted.pop(0)
            elif not wanted[0].startswith("-"):
                break
            is_group = re.fullmatch("-[a-z]{2,4}", word)  # As in `bash -euo pipefail`.
            is_value = (f"-{word[-1]}" if is_group else word) in takes_value
    return []
