"""What is left out of a base by its name: by fixed rules, the user's patterns and .gitignore."""

from __future__ import annotations

import os
import re
from functools import cache

from dog_memory.core.paths import read_start
from dog_memory.core.patterns import FilePattern, wildcard
from dog_memory.core.text import normalized

# Each reason, with the ends of the paths that it is given for. A folder's path ends in a slash.
_FIXED = {
    "a folder that belongs to a tool": """
        /.git/ /.hg/ /.svn/ /node_modules/ /.obsidian/ /__pycache__/ /.venv/ /.tox/ /.mypy_cache/
        /.pytest_cache/ /.ruff_cache/ /.ipynb_checkpoints/ /.idea/ /.dog/ /.keep-learning/ /.ssh/
        /.gnupg/ /.aws/ /.smart-env/ /.makemd/ /.logseq/ /__macosx/ /@eadir/""",
    "an editor's settings": """
        /logseq/config.edn /logseq/custom.css /logseq/custom.js /logseq/pages-metadata.edn
        /logseq/metadata.edn /logseq/graphs-txid.edn /logseq/export.css""",
    "a backup or a bin": """
        /logseq/bak/ /logseq/version-files/ /.recycle/ /.trash/ /.trashes/ /$recycle.bin/
        /#recycle/ /vx_recycle_bin/ /_v_recycle_bin/ /.stversions/ /.sync/archive/ /.history/
        /.dropbox.cache/ /.dendron.backup/ /.backup/ /.backups/ /.snapshots/ /#snapshot/ ~""",
    "a lock file": """
        .lock .lockb -lock.json -lock.yaml .lock.json .lock.hcl /npm-shrinkwrap.json /go.sum""",
}
_REASONS = {end: reason for reason, ends in _FIXED.items() for end in ends.split()}
_BEGINNINGS = {
    **dict.fromkeys(("~$", ".~lock.", ".#"), "a lock file"),
    **dict.fromkeys((".obsidian-", ".obsidian."), "an editor's settings"),
    **dict.fromkeys((".trash-", "._"), "a backup or a bin"),
}
_OF_FILES = tuple(end for end in _REASONS if end[-1] != "/")


def fixed_reason(path: str, name: str, is_folder: bool) -> str:
    lowered = f"/{path.lower()}/" if is_folder else f"/{path.lower()}"
    if not (is_folder or name.startswith((".", "~")) or lowered.endswith(_OF_FILES)):
        return ""
    by_name = (why for start, why in _BEGINNINGS.items() if name.lower().startswith(start))
    return next((why for end, why in _REASONS.items() if lowered.endswith(end)), next(by_name, ""))


def deciding_pattern(patterns: list[str], path: str, is_folder: bool) -> tuple[str, bool]:
    """The last of the user's patterns that matches, and whether that leaves the path out."""
    folded = normalized("NFC", path).casefold()
    for pattern in reversed(patterns):
        if _literal(pattern) in folded:
            if wildcard(_as_typed(pattern), f"/{folded}") and (is_folder or pattern[-1] != "/"):
                return pattern, True
            if _names(pattern.casefold(), folded, is_folder):
                return pattern, pattern[0] != "!"
    return "", False


class GitIgnore:
    """The rules of a folder's .gitignore files, for when git is too slow to ask or cannot say."""

    def __init__(self, top: str) -> None:
        """Rules from above `top` count within its repository, unless they ignore `top` itself."""
        self._rules: dict[str, list[tuple[int, str]]] = {}
        self._top, below = top, []
        while not is_checkout(self._top) and os.path.dirname(self._top) != self._top:
            below.append(self._top)
            self._top = os.path.dirname(self._top)
        self.stands_alone = not is_checkout(self._top) or any(self.matches(f, True) for f in below)
        if self.stands_alone:
            self._top, self._rules = top, {}

    def matches(self, file: str, is_folder: bool) -> bool:
        """Whether the last rule that names `file` itself, not a folder above it, ignores it."""
        for start, line in self.rules_in(os.path.dirname(file)):
            if _names(line, file[start:].replace(os.sep, "/"), is_folder):
                return line[0] != "!"
        return False

    def rules_in(self, folder: str) -> list[tuple[int, str]]:
        """The strongest first, each with where the paths that it speaks of start."""
        if folder not in self._rules:
            is_top = len(folder) <= len(self._top) or is_checkout(folder)
            files = [os.path.join(folder, name) for name in (".git/info/exclude", ".gitignore")]
            files = [_global_ignore_file(), *files] if is_checkout(folder) else files
            texts = (read_start(file) for file in files if os.path.isfile(file))
            lines = [line for text in texts for line in text.removeprefix("\ufeff").splitlines()]
            start = len(os.path.join(folder, ""))
            own = [(start, line) for line in reversed(lines) if line.strip() and line[0] != "#"]
            self._rules[folder] = own + ([] if is_top else self.rules_in(os.path.dirname(folder)))
        return self._rules[folder]


def is_checkout(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


def _global_ignore_file() -> str:
    folder = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git")
    settings = map(read_start, map(os.path.expanduser, (f"{folder}/config", "~/.gitconfig")))
    pairs = (line.partition("=")[::2] for text in settings for line in text.splitlines())
    named = [value.strip(' \t"') for key, value in pairs if key.strip().lower() == "excludesfile"]
    return os.path.expanduser(named[-1] if named else f"{folder}/ignore")


def _names(line: str, path: str, is_folder: bool) -> bool:
    may_match = not path.isascii() or _literal(line) in path.lower()
    return may_match and _compiled(line).matches(path, is_folder, itself=True)


_compiled = cache(FilePattern)


@cache
def _as_typed(pattern: str) -> str:
    """Leaving out too much is the safer mistake, so a pattern is also read as people mean it who
    do not know .gitignore: only a star is special, and it reaches into subfolders.
    """
    glob = re.sub(r"\\(?=\w)", "/", normalized("NFC", pattern).casefold())
    glob = glob.removesuffix("/**").rstrip("/")
    return f"/{glob.removeprefix('./').lstrip('/')}" if "/" in glob else f"*/{glob}"


@cache
def _literal(pattern: str) -> str:
    """A text that every match holds, which is much quicker to look for."""
    return max(re.split(r"\[.*\]|[^ -~]|[*?/\\! .]", normalized("NFC", pattern)), key=len).lower()
