"""The knowledge bases, as ~/.keep-learning/config.json holds them, and what each leaves out."""

from __future__ import annotations

import os
import re
from functools import cache

from dog_memory.core import jsonl
from dog_memory.core.errors import DogError, in_claude_code, in_client
from dog_memory.core.jsonl import Record
from dog_memory.core.paths import (
    first_bytes,
    is_path,
    knowledge_home,
    name_for,
    read_start,
    with_tilde,
)
from dog_memory.core.patterns import FilePattern, wildcard
from dog_memory.core.project import Project
from dog_memory.core.text import decode, encode, normalized
from dog_memory.store.entry import as_list, as_text, is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The category of the core memory that says where a base is.
LOCATION = "project_environment_configuration"
BY_PATTERN, BY_GIT = 'excluded by the pattern "{}"', "ignored by git"
# Settings as people spell them, without case, spaces, dashes and underscores.
_SPELLINGS = {
    **dict.fromkeys(("path", "knowledgebasepath", "knowledgebase", "kbpath", "base"), "path"),
    **dict.fromkeys(("bases", "knowledgebases", "paths"), "bases"),
    **dict.fromkeys(("exclude", "excludes"), "exclude"),
    **{name: name for name in ("pull", "encoding", "projects")},
}
_FRONT_MATTER_BYTES = 64_000
_OF_ONE_BASE = ("path", "exclude", "pull", "encoding", "projects")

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
_ENDS_OF_NAMES = tuple(filter(None, (end.rpartition("/")[2] for end in _REASONS)))


class Base:
    """A folder of notes. `settings` is its object in the file, unknown keys included."""

    def __init__(self, settings: Record) -> None:
        self.settings = settings
        spelled = os.path.expanduser(settings["path"].strip())
        self.path = os.path.realpath(os.path.join(os.path.expanduser("~"), spelled))
        self.key = name_for(self.path)
        self.name = with_tilde(self.path)
        self.exclude = as_list(settings.get("exclude"))
        self.encoding = encode(as_text(settings.get("encoding"))).decode().strip() or None
        # None leaves it to the folder: a repository is pulled, a part of one is not.
        self.pull = None if settings.get("pull") is None else is_true(settings["pull"])
        # Folders and remotes of the projects in which it is shown; None stands for all.
        self.projects = None if settings.get("projects") is None else as_list(settings["projects"])
        self._gitignore: GitIgnore | None = None
        self._tracked: dict[str, set[str]] = {}
        self._left_out: dict[str, bool] = {}

    def is_shown_in(self, project: Project) -> bool:
        return self.projects is None or any(
            project.has_remote(each)
            or os.path.realpath(os.path.expanduser(each)) in (project.root, project.main_root)
            for each in self.projects
        )

    def why_excluded(self, path: str) -> str:
        """The rule that names the file or a folder above it; empty if none does."""
        self._gitignore = self._gitignore or GitIgnore(self.path)
        names, is_ignored = path.split("/"), False
        for depth, name in enumerate(names, 1):
            start, is_folder = "/".join(names[:depth]), depth < len(names)
            pattern, is_excluded = deciding_pattern(self.exclude, start, is_folder)
            if is_excluded:
                return BY_PATTERN.format(pattern)
            if reason := fixed_reason(start, name, is_folder):
                return reason
            is_ignored = is_ignored or self._gitignore.matches(self.file(start), is_folder)
        return BY_GIT if is_ignored and not self._is_tracked(path) else ""

    def _is_tracked(self, path: str) -> bool:
        from dog_memory.core.git import git

        folder, name = os.path.split(normalized("NFC", self.file(path)))
        if folder not in self._tracked:
            listed = is_path(path) and git(os.path.dirname(self.file(path)), "ls-files", "-z")
            self._tracked[folder] = set(normalized("NFC", listed or "").split("\0"))
        return name in self._tracked[folder]

    def leaves_out(self, path: str) -> bool:
        """By a rule, or by the note's own `dog: false`. Either counts before the next scan."""
        if path not in self._left_out:
            self._left_out[path] = bool(self.why_excluded(path)) or self._opts_out(path)
        return self._left_out[path]

    def _opts_out(self, path: str) -> bool:
        head = first_bytes(self.file(path), _FRONT_MATTER_BYTES)
        if b"dog" not in head.replace(b"\0", b"").lower():
            return False
        from dog_memory.core import frontmatter

        return frontmatter.opts_out(frontmatter.fields_of(decode(head, lossy=True)))

    def file(self, path: str) -> str:
        return os.path.join(self.path, *path.split("/"))

    def state_path(self, *parts: str) -> str:
        """Where its commit and its run are kept."""
        return knowledge_home("bases", self.key, *parts)

    def is_missing(self) -> bool:
        return not (os.path.isdir(self.path) and os.access(self.path, os.R_OK | os.X_OK))

    def why_missing(self) -> str:
        return (
            f"{self.name} is missing or cannot be opened. Mount or restore it,"
            " give its new place to `kb add PATH`, or drop it with `kb remove PATH`."
        )


def config_path() -> str:
    return knowledge_home("config.json")


def registered() -> list[Base]:
    """DogError if the file is damaged."""
    bases: dict[str, Base] = {}
    for base in map(Base, _read_config()["bases"]):
        bases.setdefault(base.path, base)
    return list(bases.values())


def save(bases: list[Base]) -> None:
    jsonl.write_json(config_path(), _read_config() | {"bases": [base.settings for base in bases]})


def choose(spelled: str | None, project: Project | None = None) -> Base:
    """The base at the path `spelled`; without a path, the only one there is.

    A model that works in `project` must name a base that is kept for other projects.
    """
    bases = registered()
    if not bases:
        raise DogError(none_registered())
    names = ", ".join(base.name for base in bases)
    if spelled is None:
        if len(bases) > 1:
            raise DogError(f"There are several knowledge bases. Give --base with one of: {names}.")
        if project and in_client() and not bases[0].is_shown_in(project):
            raise DogError(f"{names} is for other projects. If the user wants it, give --base.")
        return bases[0]
    path = real_path(spelled)
    for base in bases:
        if base.path == path:
            return base
    raise DogError(f"{spelled} is not a knowledge base. Name one of: {names}.")


def none_registered() -> str:
    how = 'Say "keep learning"' if in_claude_code() else "Run `dog kb add PATH`"
    return f"No knowledge base is registered. {how} to add one."


def real_path(spelled: str) -> str:
    try:
        return os.path.realpath(os.path.expanduser(spelled))
    except ValueError:
        raise DogError(f"{spelled!r} is not a path. Check its spelling.") from None


def _read_config() -> Record:
    """The file's object, with each base an object under "bases" however it was written."""
    value = _read_value()
    config: Record = _with_usual_keys(value) if isinstance(value, dict) else {"bases": value}
    listed = config.get("bases") or []
    bases = listed if isinstance(listed, list) else [listed]
    if config.get("path"):
        bases.insert(0, {key: config.pop(key) for key in _OF_ONE_BASE if key in config})
    elif config and "bases" not in config:
        raise _no_path()
    bases = [_with_usual_keys(each) if isinstance(each, dict) else {"path": each} for each in bases]
    if not all(_is_path(each.get("path")) for each in bases):
        raise _no_path()
    return config | {"bases": bases}


def _read_value() -> Any:
    try:
        with open(config_path(), "rb") as handle:
            text = decode(handle.read()).strip()
        is_bare_path = "\n" not in text and (text.startswith("~") or os.path.isabs(text))
        return text if is_bare_path else jsonl.loads(text or "{}")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except ValueError as error:
        raise DogError(f"{config_path()} is not valid JSON ({error}). Mend or remove it.") from None


def _with_usual_keys(settings: Record) -> Record:
    return {
        _SPELLINGS.get("".join(filter(str.isalpha, key.lower())), key): value
        for key, value in settings.items()
    }


def _is_path(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and is_path(value)


def _no_path() -> DogError:
    return DogError(
        f'{config_path()} has a base without a path. Write it as {{"bases": [{{"path": "…"}}]}}.'
    )


def fixed_reason(path: str, name: str, is_folder: bool) -> str:
    if not (is_folder or name[:1] in ".~" or name.lower().endswith(_ENDS_OF_NAMES)):
        return ""
    lowered = f"/{path.lower()}/" if is_folder else f"/{path.lower()}"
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
            texts = map(read_start, files)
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
