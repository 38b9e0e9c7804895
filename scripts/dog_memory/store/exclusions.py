"""What a scan leaves out because of its name."""

from __future__ import annotations

import fnmatch
import re
import unicodedata

TOOL_FOLDERS = frozenset(
    """
    .git .hg .svn node_modules .obsidian .trash __pycache__ .venv .tox .mypy_cache .pytest_cache
    .ruff_cache .ipynb_checkpoints .idea .dog .keep-learning .ssh .gnupg .aws
    """.split()
)
_LOCK_ENDINGS = (".lock", ".lockb", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl")
_LOCK_NAMES = ("npm-shrinkwrap.json", "go.sum")
_LOCK_BEGINNINGS = ("~$", ".~lock.")


class Exclusions:
    """The fixed rules and the user's patterns, which work much as those of .gitignore do.

    A pattern without a slash matches a name at any depth, and one with a slash matches from the
    top of the base. Case is ignored: leaving out too much is the safer mistake.
    """

    def __init__(self, patterns: list[str]) -> None:
        self._patterns = [(pattern, _compiled(pattern)) for pattern in patterns]

    def of_entry(self, path: str, name: str, is_folder: bool) -> str:
        """Why the file or folder `path`, called `name`, is left out; empty if it is not."""
        lowered = name.lower()
        if is_folder and lowered in TOOL_FOLDERS:
            return "a folder that belongs to a tool"
        if not is_folder and (
            lowered.endswith(_LOCK_ENDINGS)
            or lowered.startswith(_LOCK_BEGINNINGS)
            or lowered in _LOCK_NAMES
        ):
            return "a lock file"
        for pattern, compiled in self._patterns:
            if compiled.match(_comparable(f"/{path}")):
                return f'excluded by the pattern "{pattern}"'
        return ""

    def of_path(self, path: str) -> str:
        """As `of_entry` for a file, counting the folders above it."""
        names = path.split("/")
        reasons = (
            self.of_entry("/".join(names[:depth]), name, depth < len(names))
            for depth, name in enumerate(names, 1)
        )
        return next(filter(None, reasons), "")


def _compiled(pattern: str) -> re.Pattern[str]:
    glob = _comparable(pattern).removesuffix("/**").rstrip("/")
    glob = f"/{glob.removeprefix('./').lstrip('/')}" if "/" in glob else f"/**/{glob}"
    # Brackets are as likely to be part of a note's name as to be a set of characters.
    spellings = {glob.replace("[", "[[]"), *[glob] * _has_valid_sets(glob)}
    spellings |= {each.replace("/**/", "/") for each in spellings}
    return re.compile("|".join(map(fnmatch.translate, spellings)))


def _has_valid_sets(glob: str) -> bool:
    """Python 3.9 fails on a range that runs backwards, as in "[2026-03] notes"."""
    try:
        re.compile(fnmatch.translate(glob))
    except re.error:
        return False
    return True


def _comparable(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
