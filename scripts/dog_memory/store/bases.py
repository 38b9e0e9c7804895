"""The knowledge bases and their settings, as ~/.keep-learning/config.json holds them."""

from __future__ import annotations

import os

from dog_memory.core import jsonl
from dog_memory.core.errors import DogError, in_claude_code, in_client
from dog_memory.core.paths import is_path, knowledge_home, name_for, with_tilde
from dog_memory.core.text import decode, encode, normalized
from dog_memory.store.entry import as_list, as_text, is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dog_memory.core.project import Project
    from dog_memory.store.exclusions import GitIgnore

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


class Base:
    """A folder of notes. `settings` is its object in the file, unknown keys included."""

    def __init__(self, settings: dict[str, Any]) -> None:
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
        from dog_memory.store.exclusions import GitIgnore, deciding_pattern, fixed_reason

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
        try:
            if not os.path.isfile(self.file(path)):
                return False
            with open(self.file(path), "rb") as handle:
                head = handle.read(_FRONT_MATTER_BYTES)
        except (OSError, ValueError):
            return False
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


def _read_config() -> dict[str, Any]:
    """The file's object, with each base an object under "bases" however it was written."""
    value = _read_value()
    config: dict[str, Any] = (
        _with_usual_keys(value) if isinstance(value, dict) else {"bases": value}
    )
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


def _with_usual_keys(settings: dict[str, Any]) -> dict[str, Any]:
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
