"""The text of a SKILL.md: front matter that always parses, and nothing that the client acts on."""

from __future__ import annotations

import json
import re

from dog_memory.core.errors import DogError
from dog_memory.core.frontmatter import body_of, field_lines, field_of
from dog_memory.edits.edit import splice
from dog_memory.edits.markdown import Kind, Outline, parse_outline

MAX_DESCRIPTION = 1024
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9 ,./()-]*")
_YAML_WORDS = frozenset(["true", "false", "null", "yes", "no", "on", "off", "y", "n"])
# The client runs a fence opened with "!", and a code span after a "!" that starts a word.
_SHELL_FENCE = re.compile(r"(?<=```)!([ \t]*$)?", re.MULTILINE)
_SHELL_SPAN = re.compile(r"(?<![\w`\]])!(?=`)")
_ARGUMENT = re.compile(r"(?<!\\)\$[0-9]+")
_COMMAND = re.compile(r"(?:(?<=```)!|(?<!\S)!`)[^`]*")


def without_inline_shell(text: str) -> str:
    """Turns each command that would run when the skill loads into one that is only shown."""
    text = _SHELL_FENCE.sub(lambda match: " !" if match[1] is None else "sh", text)
    return _SHELL_SPAN.sub("! ", text)


def made_plain(text: str, skill: str, warnings: list[str]) -> str:
    """Also escapes each $1 that the client would replace, unless `skill` already takes that one."""
    shown, taken = without_inline_shell(text), set(_ARGUMENT.findall(body_of(skill)))
    escaped = _ARGUMENT.sub(lambda match: match[0] if match[0] in taken else "\\" + match[0], shown)
    if shown != text:
        warnings.append("An inline command (!`…`) was made plain text, so loading never runs it.")
    if escaped != shown:
        warnings.append("$1 and its like were written as \\$1, or arguments would replace them.")
    return escaped


def require_no_new_shell(before: str, after: str) -> None:
    """The user's own inline commands stay, but an edit may not make or alter one."""
    if set(_COMMAND.findall(body_of(after))) - set(_COMMAND.findall(body_of(before))):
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
    return splice(outline.lines, start, len(outline.lines), ["", *body.split("\n")])


def with_field(skill: str, key: str, value: str) -> str:
    """Sets one key of the front matter and leaves the others as they are written."""
    if len(value) > MAX_DESCRIPTION:
        raise DogError(f'"{key}" is over the limit of {MAX_DESCRIPTION} characters. Shorten it.')
    outline = parse_outline(skill)
    line = f"{key}: {_scalar(value)}"
    closing = _front_matter_end(outline) - 1
    if closing < 0:
        return splice(outline.lines, 0, 0, ["---", line, "---"])
    if field_of(skill, key) == value:
        return skill
    places = {name: (a + 1, b + 1) for name, a, b in field_lines(outline.lines[1:closing])}
    start, end = places.get(key, (closing, closing))
    while end > start and outline.lines[end - 1].startswith("#"):
        end -= 1  # a comment on the next key
    return splice(outline.lines, start, end, [line])


def _scalar(value: str) -> str:
    if _PLAIN.fullmatch(value) and "--" not in value and value.lower() not in _YAML_WORDS:
        return value
    # JSON strings are YAML. The client ends front matter at any "---", even inside quotes.
    quoted = re.sub("(?<=-)-(?=-)", r"\\u002d", json.dumps(value, ensure_ascii=False))
    return re.sub("[\ufffe\uffff]", lambda match: f"\\u{ord(match[0]):x}", quoted)


def _front_matter_end(outline: Outline) -> int:
    return next((block.end for block in outline.of_kind(Kind.FRONT_MATTER)), 0)
