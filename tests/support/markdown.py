"""Reads the plugin's commands, skills and agents, so that tests run the lines the model is given.

    script = [
        *submit("commands/learn.md", "save", {"body": "Use bun."}),
        follow("commands/learnings.md", "search", {"<words>": "bun"}),
    ]

Each step takes its line from the file, and fails unless that line has reached the model.
"""

import json
import re
import shlex

from tests.support.launcher import ROOT
from tests.support.mock_api import bash, write

LAUNCHER = '"${CLAUDE_PLUGIN_ROOT}/scripts/dog"'

_FENCE = re.compile(r"^ *(`{3,})[^\n]*\n(.*?)^ *\1 *$", re.MULTILINE | re.DOTALL)
_CLIENT_VARIABLE = re.compile(r"\$\{CLAUDE_\w+\}")


def prompt_files():
    """Every command, skill and agent, as paths from the repository's root."""
    patterns = ("commands/*.md", "skills/*/SKILL.md", "agents/*.md")
    found = (path for pattern in patterns for path in ROOT.glob(pattern))
    return sorted(path.relative_to(ROOT).as_posix() for path in found)


def name_of(file):
    """What follows `dog:` in the client."""
    return file.split("/")[1].removesuffix(".md")


def split(file):
    """The front matter's text and the body."""
    text = (ROOT / file).read_text(encoding="utf-8")
    match = re.match(r"---\n(.*?)\n---\n", text, re.DOTALL)
    return (match[1], text[match.end() :]) if match else ("", text)


def body(file):
    return split(file)[1]


def front_matter(file):
    return parse_front_matter(split(file)[0])


def parse_front_matter(text):
    """Reads strings and lists of strings, and refuses what YAML would read as something else."""
    fields = {}
    for field in filter(None, re.split(r"\n(?=\S)", text)):
        match = re.fullmatch(r"([\w-]+):(?:\s+(.*))?", field, re.DOTALL)
        if not match or match[1] in fields:
            raise ValueError(f"not a new `key: value` field: {field}")
        first, *rest = [line.strip() for line in (match[2] or "").splitlines()] or [""]
        if first.startswith("- "):
            fields[match[1]] = [_scalar(item.removeprefix("- ")) for item in (first, *rest)]
        elif first in (">", ">-", "|", "|-"):
            fields[match[1]] = " ".join(rest)
        else:
            fields[match[1]] = _scalar(" ".join([first, *rest]))
    return fields


def _scalar(text):
    if text.startswith('"'):
        return json.loads(text)
    if re.fullmatch(r"'([^']|'')*'", text):
        return text[1:-1].replace("''", "'")
    if re.search(r"^[\[{*&!|>%@`'#]|: | #|:$", text):
        raise ValueError(f"this value needs quotes: {text}")
    return text


def allowed_tools(file):
    """The file's permission rules, such as `Read` or `Edit(~/.dog/inbox/**)`."""
    rules = front_matter(file).get("allowed-tools", [])
    return rules if isinstance(rules, list) else re.findall(r"\w+(?:\([^)]*\))?", rules)


def script_lines(file):
    return script_lines_in(body(file))


def script_lines_in(text):
    """The lines that run the launcher, from fences and code spans, in order."""
    pieces = _FENCE.split(text)
    code = []
    for prose, fenced in zip(pieces[::3], [*pieces[2::3], ""]):
        code += re.findall(r"`([^`]+)`", prose) + fenced.splitlines()
    return [line.strip() for line in code if line.strip().startswith(LAUNCHER + " ")]


def verb_of(line):
    """`save`, or `kb next`: the words after the launcher that choose what runs."""
    words = line.partition(LAUNCHER)[2].split()
    return " ".join(words[:2] if words[0] == "kb" else words[:1])


def script_line(file, verb, containing=""):
    """The first line in `file` that runs `verb`, of those that hold the text `containing`."""
    for line in script_lines(file):
        if verb_of(line) == verb and containing in line:
            return line
    raise AssertionError(f"{file} has no line that runs `{verb}` and holds {containing!r}")


def as_received(line, request):
    """`line` as the model last got it, with the client's variables filled in."""
    pattern = r'[^"`$\n]+'.join(map(re.escape, _CLIENT_VARIABLE.split(line)))
    found = re.findall(pattern, request.text)
    assert found, f"this line did not reach the model with its variables filled in: {line}"
    return found[-1]


def follow(file, verb, fill=None, containing=""):
    """A step that runs the file's line for `verb`, with each placeholder in `fill` replaced."""
    command = _command(file, verb, fill, containing)
    return lambda request: bash(command(request))


def submit(file, verb, content, fill=None, containing=""):
    """Two steps: write `content` to the JSON file that the line for `verb` names, then run it.

    `content` may be a function of the request.
    """
    command = _command(file, verb, fill, containing)

    def write_draft(request):
        path = next(word for word in shlex.split(command(request)) if word.endswith(".json"))
        return write(path, content(request) if callable(content) else content)

    return [write_draft, lambda request: bash(command(request))]


def store(draft):
    """The one step in which commands/learn.md saves a draft."""
    return submit("commands/learn.md", "save", draft)[0]


def _command(file, verb, fill, containing):
    line = script_line(file, verb, containing)

    def command(request):
        text = as_received(line, request)
        for placeholder, value in (fill or {}).items():
            assert placeholder in text, f"{placeholder} is not in {text}"
            text = text.replace(placeholder, str(value))
        return text

    return command
