"""Reads the YAML or TOML at the top of a markdown file, as far as people write it by hand.

What YAML would refuse is read as plain text, and never hides the field after it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

Fields = dict[str, list[str]]

MARKDOWN = (".md", ".markdown", ".mdx", ".mdc", ".mdown", ".mkd", ".qmd", ".rmd")
_KEYWORD_FIELDS = ("tags", "tag", "aliases", "alias", "keywords", "categories", "category")
_MOST_KEYWORDS = 40
_DEEPEST = 4
_TAG_START = re.compile(r"#[^\W\d]")
_OPENING = re.compile(r"\s*(---|\+\+\+)")
# These are compiled when they are used, which for most notes is never.
_CLOSING = r"[\r\n](?:---|\+\+\+|\.\.\.(?!\S))[^\r\n]*(?:\r\n?|\n|$)"
_KEY = r"""["']?(\w[\w .-]{0,60}?)["']?[ \t]{0,9}[:=]"""
_NESTED_KEY = r"""["']?[\w .-]{1,60}["']?:(?!\S)"""
_ANCHORS_AND_TAGS = r"(?:(?:&\w+|!!\w+|!)(?:\s+|$))*"
_BLOCK_SCALAR = r"[|>][-+0-9]{0,2}(?:\s+#.*)?"
_COMMENT = r"(?<!\S)#.*"
_QUOTED = r'''"""(?s:.*?)"""|"(?:[^"\\]|\\(?s:.))*"|'(?:[^']|'')*\''''
_WHOLLY_QUOTED = rf"({_QUOTED})(?:[ \t]+#.*)?(?:\n[ \t]*(?:#.*)?)*[ \t]*"
_FLOW_TOKEN = (
    rf"#\s.*|!!?\w*\s|[\[\]{{}},]"
    rf"|({_QUOTED}|[^\s\[\]{{}},](?:[^\[\]{{}},:#]|:(?!\s)|(?<!\s)#|#(?=\S))*)(:?)"
)
_FLOW_END = r"[\]}](?:\s+#.*|\s*)$"
_ESCAPE = r"\\(?:x([0-9A-Fa-f]{2})|U(000[0-9A-Fa-f]{5})|\n\s*|( )|.)"
_INLINE_TAG = r"#(?<!\S#)([^\W\d][\w/-]{0,60})"
_COLOUR = r"[0-9a-fA-F]{3}|[0-9a-fA-F]{6}"


def fields_of(text: str) -> Fields:
    """Each field's values by its lower-case name. A nested one is named like `metadata.type`."""
    if not (lines := _split(text)[0]):
        return {}
    content = _content(lines)
    is_flow = bool(content) and content[0].lstrip().startswith("{")
    fields: Fields = {}
    for name, value in _flow("", "\n".join(lines)) if is_flow else _mapping("", lines, 0):
        if value:
            fields.setdefault(name, []).append(value)
    return fields


def field_of(text: str, name: str) -> str:
    """A field's value on one line."""
    return " ".join(" ".join(fields_of(text).get(name, ())).split())


def body_of(text: str) -> str:
    return text[length_of(text) :].strip()


def length_of(text: str) -> int:
    """How many characters the front matter takes. Two dividers around prose are none."""
    lines, length = _split(text)
    keys = (re.match(_KEY, line.lstrip("{ ")) for line in lines)
    return length if any(key and " " not in key[1] for key in keys) or not any(lines) else 0


def field_lines(lines: list[str]) -> Iterator[tuple[str, int, int]]:
    """The name of each outermost field, and the range of lines that it takes."""
    margin = min(map(_indent, _content(lines)), default=0)
    keys = [(key[1], at) for at, line in enumerate(lines) if (key := re.match(_KEY, line[margin:]))]
    ends = [at for _, at in keys[1:]] + [len(lines)]
    return ((name.lower(), start, end) for (name, start), end in zip(keys, ends))


def opts_out(fields: Fields) -> bool:
    answers = (value.partition("#")[0].strip("\"' \n").lower() for value in fields.get("dog", ()))
    return any(answer in ("false", "no", "off") for answer in answers)


def title_in(fields: Fields) -> str:
    return " ".join(" ".join(fields.get("title", ())).split())


def keywords_of(text: str, fields: Fields) -> list[str]:
    """Tags and aliases from the front matter, then the #tags of the prose."""
    listed = [
        item.strip().lstrip("#")
        for name in _KEYWORD_FIELDS
        for value in fields.get(name, ())
        for item in value.split(",")
    ]
    if _TAG_START.search(text):
        prose = " ".join(" ".join(text.split("```")[::2]).split("`")[::2])
        listed += [tag for tag in re.findall(_INLINE_TAG, prose) if not re.fullmatch(_COLOUR, tag)]
    return [each[:100] for each in dict.fromkeys(listed) if each][:_MOST_KEYWORDS]


def _split(text: str) -> tuple[list[str], int]:
    """The lines between the fences, and where the text after them starts."""
    opening = _OPENING.match(text)
    closing = opening and re.compile(_CLOSING).search(text, opening.end())
    if not opening or not closing:
        return [], 0
    return text[opening.end() : closing.start()].splitlines(), closing.end()


def _content(lines: list[str]) -> list[str]:
    return [line for line in lines if line.strip() and not line.lstrip().startswith("#")]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _mapping(parent: str, lines: list[str], depth: int) -> Iterator[tuple[str, str]]:
    for name, start, end in field_lines(lines):
        first = re.sub(_KEY, "", lines[start], count=1)
        yield from _values(_named(parent, name), first, lines[start + 1 : end], depth)


def _values(name: str, first: str, rest: list[str], depth: int) -> Iterator[tuple[str, str]]:
    """`first` is what stands after a key or a dash, and `rest` the lines that belong to it."""
    first = re.sub(_ANCHORS_AND_TAGS, "", first.strip(), count=1)
    content = _content(rest)
    if re.fullmatch(_BLOCK_SCALAR, first):
        margin = next((_indent(line) for line in rest if line.strip()), 0)
        text = "\n".join(line[margin:] for line in rest if not line[: margin or None].strip())
        yield name, (text if first[0] == "|" else _folded(text)).strip()
    elif first and not first.startswith("#"):
        yield from _inline(name, first, rest)
    elif not content or depth == _DEEPEST:
        return
    elif content[0].split()[0] == "-":
        dash = content[0][: _indent(content[0]) + 1]
        starts = [at for at, line in enumerate(rest) if line.startswith(dash)]
        for start, end in zip(starts, [*starts[1:], len(rest)]):
            yield from _values(name, rest[start][len(dash) :], rest[start + 1 : end], depth + 1)
    elif re.match(_NESTED_KEY, content[0].lstrip()):
        yield from _mapping(name, rest, depth + 1)
    else:
        yield from _values(name, content[0], rest[rest.index(content[0]) + 1 :], depth + 1)


def _inline(name: str, first: str, rest: list[str]) -> Iterator[tuple[str, str]]:
    # A line that is not indented continues only a bracket or a quotation.
    indented = [line for line in rest if not line[:1].strip()]
    plain = "\n".join(re.sub(_COMMENT, "", line) for line in (first, *indented)).strip()
    for lines in (indented, rest):
        text = "\n".join([first, *lines])
        if quoted := re.fullmatch(_WHOLLY_QUOTED, text):
            yield name, _unquoted(quoted[1])
            return
        if first[0] in "[{" and re.search(_FLOW_END, _content([first, *lines])[-1][-500:]):
            yield from _flow(name, text)
            return
    yield name, _folded(plain)


def _flow(name: str, text: str) -> Iterator[tuple[str, str]]:
    """The values in [a, b] and {key: value}."""
    parents: list[str] = []
    for token in re.finditer(_FLOW_TOKEN, text):
        if token[0] in ("[", "{"):
            parents.append(name)
        elif not parents:
            continue
        elif token[2]:
            name = _named(parents[-1], _unquoted(token[1]).lower())
        elif token[1]:
            yield name, _unquoted(token[1])
        elif token[0] in ("]", "}", ","):
            name = parents[-1] if token[0] == "," else parents.pop()


def _named(parent: str, name: str) -> str:
    return f"{parent}.{name}"[:200] if parent else name


def _folded(text: str) -> str:
    paragraphs = "\n".join(line.strip() for line in text.split("\n")).split("\n\n")
    return "\n".join(paragraph.replace("\n", " ") for paragraph in paragraphs)


def _as_in_json(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return json.dumps(chr(int(code, 16)))[1:-1]
    return escape[3] or ("" if "\n" in escape[0] else escape[0])


def _unquoted(scalar: str) -> str:
    if scalar.startswith('"'):
        scalar = re.sub(_ESCAPE, _as_in_json, scalar)
    scalar = _folded(scalar.strip())
    if scalar.startswith("'"):
        return scalar[1:].removesuffix("'").replace("''", "'")
    try:
        return str(json.loads(scalar, strict=False)) if scalar.startswith('"') else scalar
    except ValueError:
        return scalar.strip('"').strip()
