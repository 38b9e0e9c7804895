"""The text of a SKILL.md: front matter that always parses, and no inline shell."""

from __future__ import annotations

import json
import re

from dog_memory.core import frontmatter
from dog_memory.core.errors import DogError
from dog_memory.core.frontmatter import body_of as body_of
from dog_memory.edits import style
from dog_memory.edits.markdown import Kind, Outline, parse_outline

MAX_DESCRIPTION = 1024
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9 ,./()-]*")
_YAML_WORDS = frozenset(["true", "false", "null", "yes", "no", "on", "off", "y", "n"])
# The client runs a fence opened with "!", and a code span after a "!" that starts a word.
_SHELL_FENCE = re.compile(r"(?<=```)!([ \t]*$)?", re.MULTILINE)
_SHELL_SPAN = re.compile(r"(?<![\w`\]])!(?=`)")
_COMMAND = re.compile(r"(?:(?<=```)!|(?<!\S)!`)[^`]*")


def without_inline_shell(text: str) -> str:
    """Turns each command that would run when the skill loads into one that is only shown."""
    text = _SHELL_FENCE.sub(lambda match: " !" if match[1] is None else "sh", text)
    return _SHELL_SPAN.sub("! ", text)


def require_no_new_shell(before: str, after: str) -> None:
    """The user's own inline commands stay, but an edit may not make or alter one."""
    if set(_COMMAND.findall(after)) - set(_COMMAND.findall(before)):
        raise DogError(
            "the skill would gain a command that the client runs on loading it (!`…`). "
            "Replace the whole line, and write the command as a step."
        )


def new_skill(name: str, description: str, text: str) -> str:
    if not description or not text:
        raise DogError('a new skill needs a "description" that says when to use it, and a "text".')
    return with_body(with_field(with_field("", "name", name), "description", description), text)


def with_body(skill: str, text: str) -> str:
    outline = parse_outline(skill)
    start = _front_matter_end(outline)
    body = body_of(text)
    if "".join(outline.lines[start:]).replace("\r\n", "\n").strip() == body:
        return skill
    return style.splice(outline.lines, start, len(outline.lines), ["", *body.split("\n")])


def with_field(skill: str, key: str, value: str) -> str:
    """Sets one key of the front matter and leaves the others as they are written."""
    if len(value) > MAX_DESCRIPTION:
        raise DogError(f'"{key}" is over the limit of {MAX_DESCRIPTION} characters. Shorten it.')
    outline = parse_outline(skill)
    line = f"{key}: {_scalar(value)}"
    if not _front_matter_end(outline):
        return style.splice(outline.lines, 0, 0, ["---", line, "---"])
    if field_of(skill, key) == value:
        return skill
    return style.splice(outline.lines, *_field_lines(outline, key), [line])


def field_of(skill: str, key: str) -> str:
    if key == "metadata":
        return f"type: {frontmatter.field_of(skill, 'metadata.type')}"
    return frontmatter.field_of(skill, key)


def _scalar(value: str) -> str:
    if _PLAIN.fullmatch(value) and "--" not in value and value.lower() not in _YAML_WORDS:
        return value
    # JSON strings are YAML. The client ends front matter at any "---", even inside quotes.
    quoted = re.sub("(?<=-)-(?=-)", r"\\u002d", json.dumps(value, ensure_ascii=False))
    return re.sub("[\ufffe\uffff]", lambda match: f"\\u{ord(match[0]):x}", quoted)


def _front_matter_end(outline: Outline) -> int:
    return next((block.end for block in outline.of_kind(Kind.FRONT_MATTER)), 0)


def _field_lines(outline: Outline, key: str) -> tuple[int, int]:
    """The lines of a key and its value; an empty range at the end if it is absent."""
    last = max(_front_matter_end(outline) - 1, 0)
    for start in range(1, last):
        if outline.lines[start].partition(":")[0].rstrip().strip("\"'") == key:
            end = start + 1
            while end < last and outline.lines[end][0].isspace():
                end += 1
            return start, end
    return last, last
