"""What a tool call would do: the commands that it runs and the project's files that it changes."""

from __future__ import annotations

import json
import os
import re
from itertools import islice

from dog_memory.core.paths import dog_home, is_inside, is_path
from dog_memory.core.patterns import alternatives
from dog_memory.core.project import find_project
from dog_memory.core.shell import Command, Line
from dog_memory.core.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from dog_memory.core.project import Project
    from dog_memory.core.shell import Word

    # A path as the call spells it; its new text, None if it is copied, moved or removed whole; and
    # its old text, None for what is on disk.
    Write = tuple[str, str | None, str | None]

SHELL_TOOLS = ("Bash", "PowerShell", "Monitor")
EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch")
_MOST_CHANGES = 2000
_LONGEST_PATH = 4096
_LARGEST_FILE = 20_000_000
_POWERSHELL = {
    "Remove-Item": "rm", "del": "rm", "Copy-Item": "cp", "Move-Item": "mv", "Out-File": "tee",
    "Tee-Object": "tee", "Set-Content": "tee", "Add-Content": "tee",
}  # fmt: skip
_SUBSTITUTION = r"(?s)(?<![A-Za-z])s([^\w\s\\])((?:\\.|(?!\1)[^\\])*)\1((?:\\.|(?!\1)[^\\])*)\1"


class Change:
    def __init__(self, root: str, path: str, new: str | None, old: str | None) -> None:
        self.path = path  # From the project's root.
        self.on_disk = os.path.join(root, path)
        self.may_be_folder = new is None and not os.path.isfile(self.on_disk)
        self.new = new or ""
        self._old = old

    def old(self) -> str:
        if self._old is None:
            self._old = _text_of(self.on_disk)
        return self._old


class Attempt:
    """A tool call. `steps` has each of its commands and changes in order.

    A call that is judged at another time than it is made names its `branch`, and the text that a
    rewritten file had as `old`.
    """

    def __init__(
        self,
        project: Project,
        tool: str,
        given: dict[str, Any],
        cwd: str,
        branch: str | None = None,
        old: str | None = None,
    ) -> None:
        self.steps: list[Command | Change] = []
        self._project, self._branch, self._old = project, branch, old
        self._room = _MOST_CHANGES
        self._switched: dict[Command, str] = {}
        if tool in SHELL_TOOLS:
            self._read_line(_text(given, "command"), cwd, tool == "PowerShell")
        elif tool in EDIT_TOOLS:
            for path, new, before in _written_by_tool(tool, given):
                self.steps += self._changes([os.path.join(cwd, path)], new, before)
        self.changes = [step for step in self.steps if isinstance(step, Change)]
        self.commands = [step for step in self.steps if isinstance(step, Command)]

    def branch_at(self, command: Command) -> str:
        """The branch that `command` runs on, after a `cd` or a switch earlier on the line."""
        if self._switched[command] or self._branch is not None:
            return self._switched[command] or self._branch or ""
        is_elsewhere = command.program == "git" and command.words[1:2] == ["-C"]
        folder = command.path(command.words[:3][-1].value) if is_elsewhere else command.cwd
        is_there = os.path.isabs(folder) and os.path.isdir(folder)
        return (find_project(folder) if is_there else self._project).branch()

    def _read_line(self, text: str, cwd: str, is_powershell: bool) -> None:
        known = dict.fromkeys(
            ("CLAUDE_PROJECT_DIR", "git rev-parse --show-toplevel"), self._project.root
        )
        commands = Line(text, cwd, is_powershell, known).commands
        own = {each.streams for each in commands if is_dog(each)}
        own |= {streams.pipe.streams for streams in own if streams.pipe}
        start, branch, echoed = 0, "", []
        for command in commands:
            if command.streams.pipe is None:
                start = len(self.steps)
            if not command.streams.outputs:
                echoed.append(command.output_text() or "")
            # What a pipeline writes counts as written first: in `make | tee log`, make came last.
            for path, new, old in _written_by(command, echoed):
                self.steps[start:start] = self._changes(self._named(command.path(path)), new, old)
            if command.words and command.streams not in own:
                self.steps.append(command)
                self._switched[command] = branch
                branch = _branch_chosen_by(command) or branch

    def _named(self, path: str) -> list[str]:
        """The paths that a shell makes of `path`. A glob also stands for itself."""
        paths = alternatives(path) if self._room > 0 and len(path) < _LONGEST_PATH else []
        if paths and path.startswith(self._project.root) and ("*" in path or "?" in path):
            from glob import iglob

            return [*paths, *islice((each for glob in paths for each in iglob(glob)), self._room)]
        return paths

    def _changes(self, paths: list[str], new: str | None, old: str | None) -> list[Change]:
        """One for each name that a path has in the project, following links."""
        new = None if any(path.endswith("/") for path in paths) else new
        paths = [path for path in paths[: self._room] if os.path.isabs(path) and is_path(path)]
        self._room -= len(paths)
        names = [*paths, *map(os.path.realpath, paths)]
        inside = {self._project.relative(each) for each in names if not is_inside(each, dog_home())}
        old = self._old if old is None else old
        return [Change(self._project.root, each, new, old) for each in sorted(filter(None, inside))]


def is_dog(command: Command) -> bool:
    if command.program == "main.py":
        return "dog" in command.words[0] and command.words[0].endswith("scripts/main.py")
    return command.program == "dog"


def short_options(word: Word) -> str:
    """`uf` for `-uf`, `pi` for `-pi.bak` and `m` for `-m"fix"`; none for `-count=1`."""
    match = word.startswith("-") and re.match(r"-([A-Z](?=\S*=)|[A-Za-z0-9]+)", word.head or word)
    if not match or (" " in word and not word.head):
        return ""
    return "" if len(match[1]) > 1 and "=" in word.head else match[1]


def _written_by_tool(tool: str, given: dict[str, Any]) -> list[Write]:
    if tool == "apply_patch":
        return _written_by_patch(_text(given, "command"))
    path = _text(given, "file_path") or _text(given, "notebook_path")
    if tool == "Write":
        return [(path, _text(given, "content"), None)]
    if tool == "NotebookEdit":
        mode = _text(given, "edit_mode")
        old = "" if mode == "insert" else _cell_in(path, _text(given, "cell_id"))
        return [(path, "" if mode == "delete" else _text(given, "new_source"), old)]
    edits = given["edits"] if isinstance(given.get("edits"), list) else [given]
    new, old = ("\n".join(_text(e, key) for e in edits) for key in ("new_string", "old_string"))
    return [(path, new, old)]


def _written_by_patch(patch: str) -> list[Write]:
    """Codex's format. A file that is moved is changed under both of its names."""
    _, *parts = re.split(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*)", patch)
    new, old = (
        ["\n".join(re.findall(f"(?m)^[{sign}](.*)", hunks)) for hunks in parts[1::2]]
        for sign in "+-"
    )
    return list(zip(map(str.strip, parts[::2]), new, old))


def _written_by(command: Command, echoed: list[str]) -> Iterator[Write]:
    for operator, target in command.streams.outputs:
        # A bare redirection, as after `}` or `done`, takes what the commands before it print.
        new = (command.output_text() or "") if command.words else "\n".join(echoed[-100:])
        yield target.value, "" if operator[0] == "2" else new, "" if ">>" in operator else None
    program, arguments = _POWERSHELL.get(command.program, command.program), command.words[1:]
    if program == "git" and arguments[:1] in (["rm"], ["mv"]) and "--cached" not in arguments:
        program, *arguments = arguments
    if program == "apply_patch":
        yield from _written_by_patch(command.input_text() or "".join(arguments))
    elif program in ("sed", "gsed", "perl", "yq"):
        yield from _edited_in_place(command)
    elif program == "tee":
        yield from _written_from_input(command)
    elif program in ("cp", "mv", "rm"):
        names = _files(command, [word for word in arguments if not word.startswith("-")])
        folder = _values_of(arguments, "-t", "--target-directory")
        yield from (
            (path, None, "") for path in _copied_or_removed(command, program, names, folder)
        )


def _written_from_input(command: Command) -> list[Write]:
    arguments = command.words[1:]
    texts = _values_of(arguments, "-Value")
    skipped = {*texts, *_values_of(arguments, "-Encoding")}
    names = [word for word in arguments if not word.startswith("-") and word not in skipped]
    if command.program.endswith("-Content"):
        names, texts = names[:1], texts or list(names[1:])
    appends = {"-a", "--append", "-Append", "Add-Content"}.intersection(command.words)
    new = "\n".join(texts) or command.input_text() or ""
    return [(path, new, "" if appends else None) for path in _files(command, names)]


def _copied_or_removed(
    command: Command, program: str, names: list[str], folder: list[str]
) -> list[str]:
    if program == "rm" or len(names) < 2:
        return names if program == "rm" else []
    target = folder[0] if folder else names[-1]
    sources = [name for name in names if name != target]
    targets = [target]
    if folder or len(sources) > 1 or target.endswith("/") or os.path.isdir(command.path(target)):
        targets = [f"{target}/{os.path.basename(name.rstrip('/'))}" for name in sources]
    return [*targets, *sources] if program == "mv" else targets


def _edited_in_place(command: Command) -> list[Write]:
    scripts, names, is_in_place = [], [], False
    arguments = iter(command.words[1:])
    for word in arguments:
        letters = "" if word.startswith(("-M", "-I")) else short_options(word)
        is_in_place |= "i" in letters or word.startswith(("--in-place", "--inplace"))
        is_script_next = letters.endswith(("e", "f")) or word in ("--expression", "--file")
        if command.program != "yq" and (is_script_next or word.startswith("--expression=")):
            attached = word.removeprefix(word.head) or word.partition("=")[2]
            scripts.append(attached or next(arguments, ""))
        elif word and not word.startswith("-") and word not in ("e", "eval", ".bak"):
            names.append(word)
    if not is_in_place:
        return []
    script, names = ("\n".join(scripts), names) if scripts else ("".join(names[:1]), names[1:])
    found = re.findall(_SUBSTITUTION, script[:100_000])
    old, new = ("\n".join(each[side] for each in found) for side in (1, 2))
    old, new = (re.sub(r"\\(\W)", r"\1", text.replace("\\n", "\n")) for text in (old, new))
    return [(path, new, old) for path in _files(command, names)]


def _files(command: Command, names: list[Word]) -> list[str]:
    """`names`, with a glob for those that `find -exec` or `xargs` will supply."""
    wrapper, paths = command.wrapper, [name.value for name in names]
    if not wrapper or wrapper.program not in ("find", "xargs"):
        return paths
    lister = wrapper if wrapper.program == "find" else wrapper.streams.pipe
    listed = []
    if lister and lister.program in ("find", "grep", "rg"):
        globs = _values_of(lister.words, "-name", "-iname", "--include", "-g", "--glob")
        plain = [word.value for word in lister.words[1:] if word[:1] != "-" and word not in globs]
        starts = plain[1:] if lister.program != "find" else plain[:1]
        listed = [f"{start}/{glob}" for start in starts or ["."] for glob in globs or [""]]
    at = paths.index("{}") if "{}" in paths else len(paths)
    return [*paths[:at], *listed[:_MOST_CHANGES], *paths[at + 1 :]]


def _values_of(words: list[Word], *options: str) -> list[str]:
    separate = [value.value for name, value in zip(words, words[1:]) if name in options]
    joined = (word.value.partition("=") for word in words)
    return separate + [value for name, equals, value in joined if equals and name in options]


def _branch_chosen_by(command: Command) -> str:
    if command.program != "git" or command.words[1:2] not in (["checkout"], ["switch"]):
        return ""
    created = _values_of(command.words, "-b", "-B", "-c", "-C", "--create", "--orphan")
    names = [word for word in command.words[2:] if word == "--" or not word.startswith("-")]
    is_branch = len(names) == 1 and not os.path.exists(command.path(names[0]))
    return created[0] if created else names[0] if is_branch else ""


def _cell_in(notebook: str, cell_id: str) -> str:
    try:
        cells = json.loads(_text_of(notebook))["cells"]
        named = (cell for n, cell in enumerate(cells) if cell_id in (cell.get("id"), f"cell-{n}"))
        return "".join(next(named)["source"])
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration, RecursionError):
        return ""


def _text_of(path: str) -> str:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with open(path, "rb") as handle:
        return decode(handle.read(_LARGEST_FILE), lossy=True)


def _text(given: object, key: str) -> str:
    value = given.get(key) if isinstance(given, dict) else None
    return value if isinstance(value, str) else ""


Call = Attempt  # Until cli/stats.py has moved.
