"""File patterns, each a line of .gitignore. No pattern can make matching exponential."""

from __future__ import annotations

import re

from dog_memory.core.text import normalized

_MOST_ALTERNATIVES = 256
_CLASSES = {
    "alnum": "0-9A-Za-z", "alpha": "A-Za-z", "blank": " \t", "cntrl": "\0-\x1f", "digit": "0-9",
    "graph": "!-~", "lower": "a-z", "print": " -~", "punct": "!-/:-@[-`{-~", "space": " \t-\r",
    "upper": "A-Z", "xdigit": "0-9A-Fa-f",
}  # fmt: skip


class FilePattern:
    """Matches a path from the root, written with `/`, and everything under a folder that it names.

    A leading `!` is left to the caller.
    """

    def __init__(self, line: str, *, braces: bool = False) -> None:
        text = line.removeprefix("!").rstrip(" ")
        text = normalized("NFC", f"{text} " if text.endswith("\\") and line.endswith(" ") else text)
        self._globs = [_globs_of(each) for each in (alternatives(text) if braces else [text])]

    def matches(self, path: str, is_folder: bool = False, *, itself: bool = False) -> bool:
        """With `itself`, a match of a folder above `path` does not count."""
        names = normalized("NFC", path).split("/")
        for globs, only_folders in self._globs:
            ends = {0}
            for glob in globs:
                if glob == "**" and ends:
                    ends = set(range(min(ends), len(names)))
                else:
                    ends = {at + 1 for at in ends if at < len(names) and _fits(glob, names[at])}
            ends = ends & {len(names)} if itself else ends
            if ends and (is_folder or not only_folders or min(ends) < len(names)):
                return True
        return False

    def lies_in(self, folder: str) -> bool:
        """Whether the pattern spells out `folder` as the place of what it matches."""
        names = normalized("NFC", folder).split("/")
        return any(globs[: len(names)] == names for globs, _ in self._globs)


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
        globs.append("*")
    return (globs if "/" in text.rstrip("/") else ["**", *globs]), text.endswith("/")


def _fits(glob: str, name: str) -> bool:
    if not ("?" in glob or "[" in glob or "\\" in glob):
        return wildcard(glob, name)
    from fnmatch import fnmatchcase

    # fnmatch has no classes and no escapes, and negates only with `!`.
    glob = re.sub(r"\[:([a-z]+):\]", lambda match: _CLASSES.get(match[1], "\0"), glob)
    glob = re.sub(r"\\([^*?[])", r"\1", glob.replace("[^", "[!"))
    try:
        return fnmatchcase(name, re.sub(r"\\([*?[])", r"[\1]", glob))
    except re.error:  # Python 3.9, for a range such as z-a.
        return False
