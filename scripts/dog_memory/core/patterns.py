"""File patterns, each a line of .gitignore. No pattern can make matching exponential."""

from __future__ import annotations

import re
from functools import cache

_MOST_ALTERNATIVES = 256
_TOKEN = r"(?s)\\.|\[[!^]?\]?(?:\[:[a-z]+:\]|\\.|(?!\[:[a-z]+:\])[^]\\])*\]|."
_CLASSES = {
    "alnum": "0-9A-Za-z", "alpha": "A-Za-z", "blank": " \t", "cntrl": "\0-\x1f", "digit": "0-9",
    "graph": "!-~", "lower": "a-z", "print": " -~", "punct": r"!-/:-@\[-`{-~", "space": r"\s",
    "upper": "A-Z", "xdigit": "0-9A-Fa-f",
}  # fmt: skip


class FilePattern:
    """Matches a path from the root, written with `/`, and everything under a folder that it names.

    A leading `!` sets `is_negated` and is otherwise left to the caller.
    """

    def __init__(self, line: str, *, braces: bool = False, ignore_case: bool = False) -> None:
        self.is_negated = line.startswith("!")
        self._ignores_case = ignore_case
        text = line.removeprefix("!").rstrip(" ")
        text = self._comparable(f"{text} " if text.endswith("\\") and line.endswith(" ") else text)
        self._globs = [_globs_of(each) for each in (alternatives(text) if braces else [text])]

    def matches(self, path: str, is_folder: bool = False) -> bool:
        names = self._comparable(path).split("/")
        for globs, only_folders in self._globs:
            ends = {0}
            for glob in globs:
                if glob == "**" and ends:
                    ends = set(range(min(ends), len(names)))
                else:
                    ends = {at + 1 for at in ends if at < len(names) and _fits(glob, names[at])}
            if ends and (is_folder or not only_folders or min(ends) < len(names)):
                return True
        return False

    def _comparable(self, text: str) -> str:
        if not text.isascii():
            from dog_memory.core.text import normalized

            text = normalized("NFC", text)
        return text.casefold() if self._ignores_case else text


def wildcard(pattern: str, text: str) -> bool:
    """Whether `text` is `pattern`, in which only `*` is special."""
    if "*" not in pattern:
        return pattern == text
    first, *middle, last = pattern.split("*")
    at = len(first)
    for piece in middle:
        at = text.find(piece, at)
        if at < 0:
            return False
        at += len(piece)
    return text.startswith(first) and text.endswith(last) and at <= len(text) - len(last)


def alternatives(text: str) -> list[str]:
    """`a{b,c}` as `ab` and `ac`. Braces that would give hundreds are left as they are."""
    done: list[str] = []
    waiting = [text]
    while waiting and len(done) + len(waiting) <= _MOST_ALTERNATIVES:
        each = waiting.pop()
        group = "{" in each and re.search(r"(?<!\\)\{([^{},]*,[^{}]*)\}", each)
        if group:
            before, after = each[: group.start()], each[group.end() :]
            waiting += [before + choice + after for choice in reversed(group[1].split(","))]
        else:
            done.append(each)
    return [text] if waiting else done


def _globs_of(text: str) -> tuple[list[str], bool]:
    """A glob for each name in a path, and whether the last must be a folder."""
    globs = [glob for glob in text.split("/") if glob not in ("", ".")] or [""]
    if globs[-1] == "**":
        globs[-1] = "*"
    return (globs if "/" in text.rstrip("/") else ["**", *globs]), text.endswith("/")


def _fits(glob: str, name: str) -> bool:
    if "?" in glob or "[" in glob or "\\" in glob:
        return bool(_expression(glob).fullmatch(name))
    return wildcard(glob, name)


@cache
def _expression(glob: str) -> re.Pattern[str]:
    pieces = [""]
    for token in re.findall(_TOKEN, glob):
        if token == "*":
            pieces.append("")
        elif token[0] == "[" and len(token) > 2:
            pieces[-1] += _set_of(token[1:-1])
        else:
            pieces[-1] += "." if token == "?" else re.escape(token[-1])
    # Each piece between stars is taken at its first place and never tried again.
    middle = (f"(?=(?P<g{n}>.*?{piece}))(?P=g{n})" for n, piece in enumerate(pieces[1:-1]))
    last = f".*{pieces[-1]}" if len(pieces) > 1 else ""
    return re.compile(pieces[0] + "".join(middle) + last, re.DOTALL)


def _set_of(inside: str) -> str:
    is_negated = inside[0] in "!^" and len(inside) > 1
    members = ""
    for name, low, high in re.findall(
        r"(?s)\[:([a-z]+):\]|\\?(.)(?:-\\?(.))?", inside[is_negated:]
    ):
        members += _CLASSES.get(name, "\0") if name else re.escape(low)
        if high > low:
            members += f"-{re.escape(high)}"
    return f"[^{members}]" if is_negated else f"[{members}]"
