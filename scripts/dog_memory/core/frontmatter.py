"""What a markdown note says about itself: its title, its keywords, and whether dog may read it."""

from __future__ import annotations

import re

MARKDOWN = (".md", ".markdown", ".mdx", ".mdown", ".mkd", ".qmd", ".rmd")
_KEYWORD_FIELDS = ("tags", "tag", "aliases", "alias", "keywords", "categories", "category")
_MOST_KEYWORDS = 40
_FIELD = re.compile(r"""["']?([\w-]{1,40})["']?[ \t]{0,9}[:=](.*)""")
_INLINE_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]{0,60})")
_COLOUR = re.compile(r"[0-9a-fA-F]{3}|[0-9a-fA-F]{6}")


def fields_of(text: str) -> dict[str, list[str]]:
    """The fields of YAML or TOML front matter, each as a list of values."""
    opening = text.lstrip()
    fence = opening[:3]
    if fence not in ("---", "+++"):
        return {}
    block, closing, _ = opening[3:].replace("\n...\n", "\n---\n", 1).partition(f"\n{fence}")
    lines = [line for line in block.split("\n") if line.strip()] if closing else []
    margin = min((len(line) - len(line.lstrip()) for line in lines), default=0)
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    for line in lines:
        if field := _FIELD.match(line, margin):
            values = fields.setdefault(field[1].lower(), [])
            values += filter(None, [field[2].strip()])
        elif line.lstrip().startswith("- "):
            values.append(line.lstrip()[2:].strip())
    return fields


def opts_out(fields: dict[str, list[str]]) -> bool:
    answers = (_unquoted(value.partition("#")[0]).lower() for value in fields.get("dog", ()))
    return any(answer in ("false", "no", "off") for answer in answers)


def title_in(fields: dict[str, list[str]]) -> str:
    return _unquoted(" ".join(fields.get("title", ())))


def keywords_of(text: str, fields: dict[str, list[str]]) -> list[str]:
    """Tags and aliases from the front matter, then the #tags of the prose."""
    listed = [
        _unquoted(item).lstrip("#")
        for name in _KEYWORD_FIELDS
        for value in fields.get(name, ())
        for item in value.strip("[]").split(",")
    ]
    prose = " ".join(" ".join(text.split("```")[::2]).split("`")[::2])
    inline = [tag for tag in _INLINE_TAG.findall(prose) if not _COLOUR.fullmatch(tag)]
    return [each[:100] for each in dict.fromkeys(listed + inline) if each][:_MOST_KEYWORDS]


def _unquoted(value: str) -> str:
    return value.strip().strip("\"'").strip()
