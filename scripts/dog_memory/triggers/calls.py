"""What a tool call would do: the commands that it runs and the project's files that it changes."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice

from dog_memory.core.jsonl import Record, objects_at, text_at
from dog_memory.core.paths import dog_home, first_bytes, is_inside, is_path
from dog_memory.core.patterns import alternatives, wildcard
from dog_memory.core.project import Project, find_project
from dog_memory.core.shell import Command, Line, Word, package_run_by
from dog_memory.core.text import decode

# A path as the call spells it; its new text, None if it is copied, moved or removed whole; and
# its old text, None for what is on disk.
Write = tuple[str, "str | None", "str | None"]

SHELL_TOOLS = ("Bash", "PowerShell", "Monitor")
EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch")
_MOST_CHANGES = 2000
_LONGEST_PATH, _DEEPEST = 4096, 50
_LARGEST_FILE = 20_000_000
_POWERSHELL = {
    "Remove-Item": "rm", "del": "rm", "Copy-Item": "cp", "Move-Item": "mv", "Out-File": "tee",
    "Tee-Object": "tee", "Set-Content": "tee", "Add-Content": "tee",
}  # fmt: skip
_SUBSTITUTION = r"(?s)(?<![A-Za-z])s([^\w\s\\])((?:\\.|(?!\1)[^\\])*)\1((?:\\.|(?!\1)[^\\])*)\1"
_IN_BRACES = r"()\bs\{([^{}]*)\}\s*\{([^{}]*)\}"  # Perl's `s{old}{new}`.
_INSERTION = r"()()(?:[\d/$] ?[aic](?:\\\n?| )| = )(.*)"  # As in sed's `3i text` and yq's `.a = b`.

checkout_at = cache(find_project)


class Change:
    def __init__(self, root: str, path: str, new: str | None, old: str | None) -> None:
        self.path = path  # From the root of its checkout.
        self._on_disk = os.path.join(root, path)
        self.may_be_folder = new is None and not os.path.isfile(self._on_disk)
        self.new, self._old = (new or "").replace("\r\n", "\n"), old

    @cached_property
    def old(self) -> str:
        return (_text_of(self._on_disk) if self._old is None else self._old).replace("\r\n", "\n")


class Attempt:
    """A tool call. `steps` has its commands and changes in order, and `wording` all their words.

    A call that is judged at another time than it is made names its `branch`, and the text that a
    rewritten file had as `old`.
    """

    def __init__(
        self,
        project: Project,
        tool: str,
        given: Record,
        cwd: str,
        branch: str | None = None,
        old: str | None = None,
    ) -> None:
        self.steps: list[Command | Change] = []
        self._project, self._branch, self._old = project, branch, old
        self._room = _MOST_CHANGES
        if tool in SHELL_TOOLS:
            self._read_line(text_at(given, "command"), cwd, tool == "PowerShell")
        for path, new, before in _written_by_tool(tool, given) if tool in EDIT_TOOLS else ():
            self.steps += self._changes([os.path.join(cwd, path)], new, before)
        self.changes = [step for step in self.steps if isinstance(step, Change)]
        commands = (step for step in self.steps if isinstance(step, Command))
        self.wording = " ".join({word for each in commands for word in (each.program, *each.words)})

    def branch_at(self, command: Command) -> str:
        """The branch of the checkout in which `command` runs."""
        if self._branch is not None:
            return self._branch
        is_elsewhere = command.program == "git" and command.words[1:2] == ["-C"]
        folder = command.path(command.words[:3][-1].value) if is_elsewhere else command.cwd
        is_there = os.path.isabs(folder) and os.path.isdir(folder)
        return (checkout_at(folder) if is_there else self._project).branch()

    def _read_line(self, text: str, cwd: str, is_powershell: bool) -> None:
        roots = ("CLAUDE_PROJECT_DIR", "git rev-parse --show-toplevel")
        commands = Line(text, cwd, is_powershell, dict.fromkeys(roots, self._project.root)).commands
        dogs = {each.streams for each in commands if each.program == "dog"}
        dogs |= {streams.pipe.streams for streams in dogs if streams.pipe}
        start, echoed = 0, []
        for command in commands:
            words, streams = command.words, command.streams
            if streams.pipe is None:
                start = len(self.steps)
            if not streams.outputs:
                echoed.append(command.output_text() or "")
            # What a pipeline writes counts as written first: in `make | tee log`, make came last.
            for path, new, old in islice(_written_by(command, echoed), self._room):
                self.steps[start:start] = self._changes(self._named(command.path(path)), new, old)
            if words and streams not in dogs:
                self.steps.append(command)
                shared = (streams, command.cwd, command.variables, command)
                self.steps += (Command(x, *shared) for x in package_run_by(command.program, words))

    def _named(self, path: str) -> list[str]:
        """The paths that a shell makes of `path`. A glob also stands for itself."""
        paths = alternatives(path) if len(path) < _LONGEST_PATH else [path]
        if not (("*" in path or "?" in path) and self._project.relative(path)):
            return paths
        from glob import iglob

        return [*paths, *islice((found for each in paths for found in iglob(each)), self._room)]

    def _changes(self, paths: list[str], new: str | None, old: str | None) -> list[Change]:
        """One for each name that a path has in the project or its worktrees, following links."""
        new = None if paths[0].endswith("/") else new
        paths = paths[: self._room]
        self._room -= len(paths)
        paths = [x for x in paths if os.path.isabs(x) and is_path(x) and x.count("/") < _DEEPEST]
        changes = {}
        for path in (*paths, *map(os.path.realpath, paths)):
            checkout = checkout_at(os.path.dirname(path))
            if not (checkout.is_git and checkout.common_dir == self._project.common_dir):
                checkout = self._project
            if (name := checkout.relative(path)) and not is_inside(path, dog_home()):
                changes[name] = Change(checkout.root, name, new, self._old if old is None else old)
        return list(changes.values())


def short_options(word: Word) -> str:
    """`uf` for `-uf`, `pi` for `-pi.bak`, `m` for `-m"fix"` and `o` for `-oUser=me`.

    There are none in `-count=1`, and what repeats a letter is rather a value, as in `-mnothing`.
    """
    match = word.startswith("-") and re.match(r"-(?!\d+$)([A-Za-z0-9]{1,20})", word.head or word)
    if not match or (" " in word and not word.head):
        return ""
    letters = match[1]
    if len(letters) > 1 and "=" in word.head:
        return "" if letters[:2].islower() else letters[0]
    return letters[0] if re.search(r"(.)(?!\1).+\1", letters) else letters


def values_of(option: str, words: list[Word]) -> list[str]:
    """What follows each use of `option`: `x` for `--env x`, `--env=x`, `-qe x` and `-ex`."""
    values = []
    for word, following in zip(words, [*words[1:], ""]):
        name, equals, value = word.partition("=")
        if wildcard(option, name):
            values.append(value if equals else word[len(word.head or word) :] or following)
        elif len(option) == 2 and option[1] in short_options(word):
            values.append(word.partition(option[1])[2] or following)
    return values


def _written_by_tool(tool: str, given: Record) -> list[Write]:
    if tool == "apply_patch":
        return written_by_patch(text_at(given, "command"))
    path = text_at(given, "file_path") or text_at(given, "notebook_path")
    if tool == "Write":
        return [(path, text_at(given, "content"), None)]
    if tool == "NotebookEdit":
        mode = text_at(given, "edit_mode")
        old = "" if mode == "insert" else _cell_in(path, text_at(given, "cell_id"))
        return [(path, "" if mode == "delete" else text_at(given, "new_source"), old)]
    edits = objects_at(given, "edits") or [given]
    new, old = ("\n".join(text_at(e, key) for e in edits) for key in ("new_string", "old_string"))
    return [(path, new, old)]


def written_by_patch(patch: str) -> list[Write]:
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
    folder = ""
    if program == "git" and arguments[:1] == ["-C"] and arguments[1:]:
        folder, arguments = arguments[1].value, arguments[2:]
    if program == "git" and arguments[:1] in (["rm"], ["mv"]):
        is_harmless = {"--cached", "--dry-run", "-n"}.intersection(arguments)
        program, arguments = "" if is_harmless else arguments[0], arguments[1:]
    if program == "apply_patch":
        yield from written_by_patch(command.input_text() or "".join(arguments))
    elif program in ("sed", "gsed", "perl", "yq"):
        yield from _edited_in_place(command)
    elif program == "tee":
        yield from _written_from_input(command)
    elif program in ("cp", "mv", "rm"):
        paths = _copied_or_removed(command, program, arguments)
        yield from ((os.path.join(folder, path), None, "") for path in paths)


def _written_from_input(command: Command) -> list[Write]:
    arguments = command.words[1:]
    texts = values_of("-Value", arguments)
    skipped = {*texts, *values_of("-Encoding", arguments)}
    names = _files(command, [word for word in arguments if word not in skipped])
    if command.program.endswith("-Content"):
        names, texts = names[:1], texts or names[1:]
    appends = {"-a", "--append", "-Append", "Add-Content"}.intersection(command.words)
    new = "\n".join(texts) or command.input_text() or ""
    return [(path, new, "" if appends else None) for path in names]


def _copied_or_removed(command: Command, program: str, arguments: list[Word]) -> list[str]:
    names = _files(command, arguments)
    folders = values_of("-t" if "-t" in arguments else "--target-directory", arguments)
    if program == "rm" or not names:
        return names
    target = folders[0] if folders else names[-1]
    sources = [name for name in names if name != target]
    targets = [target]
    if folders or len(sources) != 1 or target.endswith("/") or os.path.isdir(command.path(target)):
        targets = [f"{target}/{os.path.basename(name.rstrip('/'))}" for name in sources]
    return [*targets, *sources] if program == "mv" else targets


def _edited_in_place(command: Command) -> list[Write]:
    words = [word for word in command.words[1:] if not word.startswith(("-M", "-I"))]
    if not any(values_of(each, words) for each in ("-i", "--in-place", "--inplace")):
        return []
    options = () if command.program == "yq" else ("-e", "-f", "--expression", "--file")
    scripts = [script for each in options for script in values_of(each, words)]
    skipped = {*scripts, "", "e", "eval", ".bak"}
    names = [word for word in words if word not in skipped and not word.startswith("-")]
    script, names = ("\n".join(scripts), names) if scripts else ("".join(names[:1]), names[1:])
    forms = (_IN_BRACES, _SUBSTITUTION, _INSERTION)
    found = next(filter(None, (re.findall(form, script[:100_000]) for form in forms)), [])
    old, new = ("\n".join(each[side] for each in found) for side in (1, 2))
    old, new = (re.sub(r"\\(\W)", r"\1", text.replace("\\n", "\n")) for text in (old, new))
    return [(path, new, old) for path in _files(command, names)]


def _files(command: Command, words: list[Word]) -> list[str]:
    """The paths among `words`, with a glob for those that `find -exec` or `xargs` will supply."""
    names = [x for x in words[:_MOST_CHANGES] if x[:1] != "-" and len(x) < _LONGEST_PATH]
    # Written braces are several files, as in `mv a{,.bak}`; a loop's variable is one at a time.
    paths = [path for x in names for path in (alternatives(x) if x == x.value else [x.value])]
    wrapper = command.wrapper
    if not wrapper or wrapper.program not in ("find", "xargs"):
        return paths
    lister = wrapper if wrapper.program == "find" else wrapper.streams.pipe
    listed = []
    if lister and lister.program in ("find", "grep", "rg", "ls"):
        options = ("-name", "-iname", "--include", "--glob", "-g")
        globs = [glob for each in options for glob in values_of(each, lister.words)][:9]
        plain = [word.value for word in lister.words[1:] if word[:1] != "-" and word not in globs]
        for start in {"find": plain[:1], "ls": plain}.get(lister.program, plain[1:]) or ["."]:
            is_folder = start.endswith("/") or "." not in os.path.basename(start).rstrip(".")
            listed += [f"{start}/{glob}" for glob in globs or ["{}"]] if is_folder else [start]
    at = paths.index("{}") if "{}" in paths else len(paths)
    return [*paths[:at], *listed, *paths[at + 1 :]]


def _cell_in(notebook: str, cell_id: str) -> str:
    try:
        cells = json.loads(_text_of(notebook))["cells"]
        named = (cell for n, cell in enumerate(cells) if cell_id in (cell.get("id"), f"cell-{n}"))
        return "".join(next(named)["source"])
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration, RecursionError):
        return ""


def _text_of(path: str) -> str:
    return decode(first_bytes(path, _LARGEST_FILE), lossy=True)
