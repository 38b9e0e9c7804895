"""Which file a change goes to, and which files it may never reach."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from dog_memory.core.errors import DogError
from dog_memory.core.git import git
from dog_memory.core.paths import claude_home, filed_as, is_inside, is_path, names_in, with_tilde
from dog_memory.core.project import Project
from dog_memory.edits.files import read_text
from dog_memory.edits.markdown import Kind, parse_outline
from dog_memory.edits.plan import Change


@dataclass(frozen=True)
class Target:
    path: str
    opening: str = ""  # what the file starts with if it has to be created
    warnings: tuple[str, ...] = ()


def target_of(change: Change, project: Project) -> Target:
    if change.to == "docs":
        return Target(_docs_path(change.path, project))
    if change.to == "skill":
        return _skill_target(change, project)
    if change.path:
        return _named_target(change, project)
    if change.to == "user":
        return Target(claude_home("CLAUDE.md"))
    return _project_target(project)


def editable_files(change: Change, project: Project) -> list[str]:
    """The instruction files of the change's scope. An import from elsewhere is not one."""
    if change.to == "user":
        folder = claude_home("")
        return [path for path in user_files() if path.startswith(folder)]
    if change.to == "project":
        return [path for path in project_files(project) if _is_own(path, project)]
    return []


def shown(path: str, project: Project) -> str:
    """A path as people read it: from the project's root, else from home."""
    inside = os.path.join(project.root, "")
    if path.startswith(inside) and not path.startswith(claude_home("")):
        return path[len(inside) :].replace(os.sep, "/")
    return with_tilde(path)


def _project_target(project: Project) -> Target:
    paths = [os.path.join(project.root, name) for name in SHARED_FILES]
    for path in paths:
        if os.path.lexists(path) and path != claude_home("CLAUDE.md"):
            return _checked(path, project)
    agents = os.path.join(project.root, AGENTS_FILE)
    if not os.path.isfile(agents):
        return Target(paths[0])
    if not os.path.exists(os.path.join(project.root, LOCAL_FILE)):
        return _checked(agents, project)  # A new CLAUDE.md would switch AGENTS.md off.
    warning = "CLAUDE.local.md keeps AGENTS.md from loading, so a new CLAUDE.md imports it."
    return Target(paths[0], f"@{AGENTS_FILE}\n", (warning,))


def _named_target(change: Change, project: Project) -> Target:
    usual = target_of(Change(change.to, change.text), project)
    folder = claude_home() if change.to == "user" else project.root
    path = os.path.normpath(os.path.join(folder, os.path.expanduser(change.path)))
    if path == usual.path:
        return usual
    if os.path.realpath(path) not in map(os.path.realpath, editable_files(change, project)):
        raise DogError(
            f'{change.path} is not one of the {change.to}\'s instruction files. Leave "path" out.'
        )
    return Target(path)


def _docs_path(spelled: str, project: Project) -> str:
    docs = os.path.join(project.root, "docs")
    path = os.path.normpath(os.path.join(project.root, spelled.replace("\\", "/")))
    if not spelled or not spelled.isprintable():
        raise DogError('a change to docs needs a "path". Give one like docs/billing.md.')
    if not (is_inside(path, docs) and _is_own(path, project)):
        raise DogError(f"{spelled} leaves the project's docs folder. Give a path under docs/.")
    if not all(map(_is_prose, (path, os.path.realpath(path)))):
        raise DogError(f"{spelled} is not a markdown file. Give a path that ends in .md.")
    return path


def _skill_target(change: Change, project: Project) -> Target:
    paths = {
        scope: os.path.join(skills_folder(project, scope), change.name, "SKILL.md")
        for scope in ("project", "user")
    }
    existing = [scope for scope, path in paths.items() if os.path.exists(path)]
    scope = change.scope or [*existing, "project"][0]
    if existing and scope not in existing:
        raise DogError(
            f"a skill of that name exists at {shown(paths[existing[0]], project)}. "
            'Leave "scope" out to improve it, or choose another name.'
        )
    return _checked(paths[scope], project) if scope == "project" else Target(paths[scope])


def _checked(path: str, project: Project) -> Target:
    """A cloned repository chooses where its links lead, so they are followed only to prose."""
    if _is_own(path, project):
        return Target(path)
    real = with_tilde(os.path.realpath(path))
    if not _is_prose(real):
        raise DogError(
            f"{shown(path, project)} is a link to {real}, which is not an instruction file. "
            "Mend the link."
        )
    return Target(path, warnings=(f"{shown(path, project)} leads out of the project, to {real}.",))


def _is_own(path: str, project: Project) -> bool:
    return is_inside(path, project.root) and not is_inside(path, os.path.join(project.root, ".git"))


def _is_prose(path: str) -> bool:
    return path.lower().endswith(TEXT_EXTENSIONS)


TEXT_EXTENSIONS = (".md", ".markdown", ".mdx", ".txt")
SHARED_FILES = ("CLAUDE.md", os.path.join(".claude", "CLAUDE.md"))
LOCAL_FILE = "CLAUDE.local.md"
AGENTS_FILE = "AGENTS.md"
_MANAGED_SETTINGS = {
    "darwin": "/Library/Application Support/ClaudeCode/managed-settings.json",
    "win32": "C:/Program Files/ClaudeCode/managed-settings.json",
}.get(sys.platform, "/etc/claude-code/managed-settings.json")
_IMPORT_DEPTH = 5
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |\S)+)")
_CODE_SPAN = re.compile(r"`[^`]*`")


def user_files() -> list[str]:
    return with_imports([claude_home("CLAUDE.md"), *_text_files_under(claude_home("rules"))])


def team_files(project: Project) -> list[str]:
    """What the client loads for everyone who works on the project."""
    shared = _existing(project.root, *SHARED_FILES) or _existing(project.root, AGENTS_FILE)
    return with_imports([*shared, *_text_files_under(_join(project, ".claude", "rules"))])


def project_files(project: Project) -> list[str]:
    """The project's instruction files, whether or not every session loads them."""
    others = _existing(project.root, LOCAL_FILE, AGENTS_FILE) + _files_in_subfolders(project)
    return with_imports(team_files(project) + others)


def instruction_files(project: Project) -> list[str]:
    return with_imports(project_files(project) + user_files() + _files_above(project.root))


def memory_folders(project: Project) -> list[str]:
    """Where the client keeps its own memory of this project. The folders may not exist."""
    local = (_join(project, ".claude", name) for name in ("settings.local.json", "settings.json"))
    for path in (_MANAGED_SETTINGS, *local, claude_home("settings.json")):
        try:
            folder = os.path.expanduser(json.loads(read_text(path))["autoMemoryDirectory"])
        except (ValueError, LookupError, TypeError, RecursionError):
            continue
        # As in the client: no relative path, and not the home folder or one above it.
        if os.path.isabs(folder) and not is_inside(os.path.expanduser("~"), folder):
            return [os.path.normpath(folder)] if is_path(folder) else []
    names = {filed_as(root) for root in (project.root, project.main_root)}
    return [claude_home("projects", name, "memory") for name in sorted(names)]


def memory_files(project: Project) -> list[str]:
    return [path for folder in memory_folders(project) for path in _text_files_under(folder)]


def doc_files(project: Project) -> list[str]:
    return list(_text_files_under(_join(project, "docs")))


def skills_folder(project: Project, scope: str) -> str:
    return claude_home("skills") if scope == "user" else _join(project, ".claude", "skills")


def skill_files(project: Project) -> list[str]:
    folders = dict.fromkeys(skills_folder(project, scope) for scope in ("project", "user"))
    return [
        path
        for folder in folders
        for name in names_in(folder)
        for path in _existing(os.path.join(folder, name), "SKILL.md")
    ]


def with_imports(paths: list[str]) -> list[str]:
    """The files that exist and all they import with @path, each real file once."""
    found: dict[str, str] = {}
    for _ in range(_IMPORT_DEPTH + 1):
        imported = []
        for path in filter(os.path.isfile, paths):
            if os.path.realpath(path) not in found:
                found[os.path.realpath(path)] = path
                imported += _imports_of(path)
        paths = imported
    return list(found.values())


def _imports_of(path: str) -> list[str]:
    """Only prose is followed: an import may name any file, one full of keys included."""
    blocks = parse_outline(read_text(path)).of_kind(Kind.PARAGRAPH, Kind.ITEM, Kind.ROW)
    names = (
        name.replace("\\ ", " ").partition("#")[0].rstrip(".,;:)")
        for block in blocks
        for name in _IMPORT.findall(_CODE_SPAN.sub("", block.text))
    )
    return [
        os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(name)))
        for name in names
        if name.lower().endswith(TEXT_EXTENSIONS) and "\0" not in name
    ]


def _files_above(root: str) -> list[str]:
    parent = os.path.dirname(root)
    if parent == root:
        return []
    return _existing(parent, "CLAUDE.md", LOCAL_FILE) + _files_above(parent)


def _files_in_subfolders(project: Project) -> list[str]:
    if not project.is_git:
        return []
    patterns = (f":(glob)**/{name}" for name in ("CLAUDE.md", AGENTS_FILE))
    listing = ("--no-literal-pathspecs", "ls-files", "-z", "-co", "--exclude-standard")
    listed = git(project.root, *listing, "--", *patterns)
    return [_join(project, *name.split("/")) for name in (listed or "").split("\0") if name]


def _text_files_under(top: str) -> Iterator[str]:
    """Follows links, as the client does for rules, but enters no folder twice."""
    seen = {os.path.realpath(top)}
    for folder, folders, names in os.walk(top, followlinks=True):
        unseen = {
            os.path.realpath(os.path.join(folder, name)): name
            for name in sorted(folders)
            if not name.startswith(".") and name != "node_modules"
        }
        folders[:] = [
            name
            for real, name in unseen.items()
            if real not in seen and not os.path.realpath(top).startswith(os.path.join(real, ""))
        ]
        seen.update(unseen)
        for name in sorted(names):
            if name.lower().endswith(TEXT_EXTENSIONS):
                yield os.path.join(folder, name)


def _existing(folder: str, *names: str) -> list[str]:
    paths = (os.path.join(folder, name) for name in names)
    return [path for path in paths if os.path.isfile(path)]


def _join(project: Project, *parts: str) -> str:
    return os.path.join(project.root, *parts)
