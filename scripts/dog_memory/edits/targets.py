"""The user's files: how they are read, which the client loads, and which a change goes to."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator

from dog_memory.core.errors import DogError
from dog_memory.core.git import git
from dog_memory.core.paths import claude_home, is_inside, names_in, with_tilde
from dog_memory.core.project import Project
from dog_memory.core.settings import memory_folders
from dog_memory.core.text import decode_for_editing
from dog_memory.edits.markdown import Kind, parse_outline, split_lines

MAX_FILE_BYTES = 2 * 1000 * 1000
TEXT_EXTENSIONS = (".md", ".markdown", ".mdx", ".txt")
SHARED_FILES = ("CLAUDE.md", os.path.join(".claude", "CLAUDE.md"))
LOCAL_FILE = "CLAUDE.local.md"
AGENTS_FILE = "AGENTS.md"
_IMPORT_DEPTH = 5
# A code span, or else what the client takes for an import, also within emphasis or a link.
_IMPORT = re.compile(r"`+[^`]*`+|(?<!\S)([*_\[>]{0,4})@((?=[\w./~])(?:\\ |[^\s`*\]])*[\w/])")
_INSTRUCTIONS = re.compile(r"agents|claude|instructions|rules|guidelines", re.IGNORECASE)
# Text that only describes the file, or leads up to an import.
_ABOUT_THE_FILE = re.compile(r"this file|(?:agents|claude)\.md|:$", re.IGNORECASE)
_SKILL_NAME = re.compile(r"(?!.{65})[a-z0-9]+(?:-[a-z0-9]+)*")
_SCOPES = {"project": "project", "personal": "user", "user": "user", "global": "user", "": ""}


class Document:
    """A file's text without its byte order mark, and the way to encode an edited version."""

    def __init__(self, data: bytes | None) -> None:
        self._data = data or b""
        try:
            text, self.codec, self._is_codec_known = decode_for_editing(self._data)
        except ValueError as error:
            raise DogError(f"{error}. Save it as plain text in UTF-8.") from None
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        self.text = text[len(self._mark) :]

    def encode(self, text: str) -> bytes:
        if self.codec.startswith("utf") and self._is_codec_known:
            data = (self._mark + text).encode(self.codec, "surrogateescape")
        else:  # Some legacy codecs have two codes for a character, so old lines keep their bytes.
            known = dict(zip(split_lines(self.text), self._data.splitlines(keepends=True)))
            data = b"".join(
                known.get(each) or self._encode_line(each) for each in split_lines(text)
            )
        if len(data) > MAX_FILE_BYTES:
            raise DogError("it would pass the limit of 2 MB. Split it.")
        return data

    def _encode_line(self, line: str) -> bytes:
        if self._is_codec_known:
            try:
                return line.encode(self.codec)
            except UnicodeEncodeError as error:
                cause = f'its encoding, {self.codec}, has no "{line[error.start]}"'
        elif all(each.isascii() or each in self.text for each in set(line)):
            return line.encode(self.codec, "surrogateescape")
        else:
            cause = "its encoding cannot be told, so only ASCII can be added"
        raise DogError(f"{cause}. Reword the text, or save the file as UTF-8.")


def read(path: str) -> bytes | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise DogError(f"{with_tilde(path)} is not a regular file. Move it out of the way.")
    if status.st_size > MAX_FILE_BYTES:
        raise DogError(f"{with_tilde(path)} is over the limit of 2 MB. Split it.")
    with open(path, "rb") as handle:
        return handle.read()


def read_text(path: str) -> str:
    """For files that are only consulted: one that cannot be read has nothing to say."""
    try:
        return Document(read(path)).text
    except (DogError, OSError, ValueError):
        return ""


def shown(path: str, project: Project) -> str:
    """A path as people read it: from the project's root, else from home."""
    inside = os.path.join(project.root, "")
    if path.startswith(inside) and not path.startswith(claude_home("")):
        return path[len(inside) :].replace(os.sep, "/")
    return with_tilde(path)


def is_own(path: str, project: Project) -> bool:
    return is_inside(path, project.root) and not is_inside(path, os.path.join(project.root, ".git"))


def is_prose(path: str) -> bool:
    return path.lower().endswith(TEXT_EXTENSIONS)


def user_files() -> list[str]:
    return _with_imports([claude_home("CLAUDE.md"), *_rule_files(claude_home())])


def team_files(project: Project) -> list[str]:
    """What the client loads for everyone who works on the project."""
    shared = _existing(project.root, *SHARED_FILES) or _existing(project.root, AGENTS_FILE)
    return _with_imports([*shared, *_rule_files(os.path.join(project.root, ".claude"))])


def project_files(project: Project) -> list[str]:
    """The project's instruction files, whether or not every session loads them."""
    listing = ("--no-literal-pathspecs", "ls-files", "-z", "-co", "--exclude-standard", "--")
    patterns = (":(glob)**/CLAUDE.md", f":(glob)**/{AGENTS_FILE}")
    in_subfolders = (project.is_git and git(project.root, *listing, *patterns)) or ""
    others = _existing(project.root, LOCAL_FILE, AGENTS_FILE, *in_subfolders.split("\0"))
    return _with_imports(team_files(project) + others)


def instruction_files(project: Project) -> list[str]:
    paths, folder = project_files(project) + user_files(), project.root
    while folder != (folder := os.path.dirname(folder)):
        paths += _existing(folder, "CLAUDE.md", LOCAL_FILE)
    return _with_imports(paths)


def editable_files(to: str, project: Project) -> list[str]:
    """The user's or the project's instruction files. An import from elsewhere is not one."""
    if to == "user":
        return [path for path in user_files() if path.startswith(claude_home(""))]
    return [path for path in project_files(project) if is_own(path, project)]


def memory_files(project: Project) -> list[str]:
    return [path for folder in memory_folders(project) for path in _text_files_under(folder)]


def doc_files(project: Project) -> list[str]:
    return list(_text_files_under(os.path.join(project.root, "docs")))


def skill_files(project: Project) -> list[str]:
    return [
        path
        for folder in dict.fromkeys(_skills_folders(project).values())
        for name in names_in(folder)
        for path in _existing(os.path.join(folder, name), "SKILL.md")
    ]


def imports_in(markdown: str) -> list[str]:
    blocks = parse_outline(markdown).of_kind(Kind.PARAGRAPH, Kind.ITEM, Kind.ROW, Kind.HEADING)
    return [name for block in blocks for _, name in _IMPORT.findall(block.text) if name]


def without_imports(text: str, names: set[str]) -> str:
    """`text` with each of these @names in backticks, where the client imports nothing."""
    return _IMPORT.sub(lambda at: f"{at[1]}`@{at[2]}`" if at[2] in names else at[0], text)


def rules_file(to: str, project: Project, warnings: list[str]) -> str:
    """Where a rule for the user or for the project will last and be read."""
    path = claude_home("CLAUDE.md") if to == "user" else _main_file(project)
    if opening_of(path, project):
        warnings.append(
            "CLAUDE.local.md keeps AGENTS.md from loading, so a new CLAUDE.md imports it."
        )
    for _ in range(_IMPORT_DEPTH):
        if (imported := _stands_for(path)) and (to == "user" or is_own(imported, project)):
            path = imported
    if parse_outline(read_text(path)).is_generated():
        warnings.append(
            f"A tool generates {shown(path, project)}, so the rule goes to a rules file."
        )
        folder = claude_home() if to == "user" else os.path.join(project.root, ".claude")
        path = os.path.join(folder, "rules", "learned.md")
    return path if to == "user" else _checked(path, project, warnings)


def opening_of(path: str, project: Project) -> str:
    """What a new file starts with: a CLAUDE.md would otherwise switch AGENTS.md off."""
    is_new = path == os.path.join(project.root, "CLAUDE.md") and not os.path.lexists(path)
    return f"@{AGENTS_FILE}\n" if is_new and _existing(project.root, AGENTS_FILE) else ""


def named_file(spelled: str, to: str, usual: str, project: Project) -> str:
    folder = claude_home() if to == "user" else project.root
    path = os.path.normpath(os.path.join(folder, os.path.expanduser(spelled)))
    if os.path.realpath(path) not in map(os.path.realpath, [usual, *editable_files(to, project)]):
        raise DogError(f'{spelled} is not one of the {to}\'s instruction files. Leave "path" out.')
    return path


def docs_file(spelled: str, project: Project) -> str:
    path = os.path.normpath(os.path.join(project.root, spelled.replace("\\", "/")))
    if not spelled or not spelled.isprintable():
        raise DogError('a change to docs needs a "path". Give one like docs/billing.md.')
    if not (is_inside(path, os.path.join(project.root, "docs")) and is_own(path, project)):
        raise DogError(f"{spelled} leaves the project's docs folder. Give a path under docs/.")
    if not (is_prose(path) and is_prose(os.path.realpath(path))):
        raise DogError(f"{spelled} is not a markdown file. Give a path that ends in .md.")
    return path


def skill_file(name: str, scope: str, project: Project, warnings: list[str]) -> str:
    if scope.lower() not in _SCOPES:
        raise DogError('"scope" must be project or personal.')
    if not _SKILL_NAME.fullmatch(name):
        raise DogError(
            'a skill\'s "name" is up to 64 lowercase letters, digits and hyphens, like cut-release.'
        )
    paths = {
        key: os.path.join(at, name, "SKILL.md") for key, at in _skills_folders(project).items()
    }
    existing = [key for key, path in paths.items() if os.path.exists(path)]
    scope = _SCOPES[scope.lower()] or [*existing, "project"][0]
    if existing and scope not in existing:
        raise DogError(
            f"a skill of that name exists at {shown(paths[existing[0]], project)}. "
            'Leave "scope" out to improve it, or choose another name.'
        )
    return paths[scope] if scope == "user" else _checked(paths[scope], project, warnings)


def _main_file(project: Project) -> str:
    """AGENTS.md is loaded only while the project has no kind of CLAUDE.md."""
    names = SHARED_FILES if _existing(project.root, LOCAL_FILE) else (*SHARED_FILES, AGENTS_FILE)
    paths = [os.path.join(project.root, name) for name in names]
    present = (path for path in paths if os.path.lexists(path) and path != claude_home("CLAUDE.md"))
    return next(present, paths[0])


def _stands_for(path: str) -> str | None:
    """The instruction file that `path` imports, if it holds no rule of its own."""
    for block in parse_outline(read_text(path)).of_kind(Kind.PARAGRAPH, Kind.ITEM, Kind.CODE):
        if not (imports_in(block.text) or _ABOUT_THE_FILE.search(block.text)):
            return None
    imported = filter(os.path.isfile, _imported_by(path))
    named = (each for each in imported if _INSTRUCTIONS.search(os.path.basename(each)))
    return min(named, key=lambda each: os.path.basename(each) != AGENTS_FILE, default=None)


def _checked(path: str, project: Project, warnings: list[str]) -> str:
    """A cloned repository chooses where its links lead, so they are followed only to prose."""
    if not is_own(path, project):
        name, real = shown(path, project), with_tilde(os.path.realpath(path))
        if not is_prose(real):
            raise DogError(
                f"{name} is a link to {real}, which is not an instruction file. Mend it."
            )
        warnings.append(f"{name} leads out of the project, to {real}.")
    return path


def _with_imports(paths: list[str]) -> list[str]:
    """The files that exist and all they import with @path, each real file once."""
    found: dict[str, str] = {}
    for _ in range(_IMPORT_DEPTH + 1):
        imported = []
        for path in filter(os.path.isfile, paths):
            if os.path.realpath(path) not in found:
                found[os.path.realpath(path)] = path
                imported += _imported_by(path)
        paths = imported
    return list(found.values())


def _imported_by(path: str) -> list[str]:
    """Only prose is followed: an import may name any file, one full of keys included."""
    text = read_text(path)
    written = imports_in(text) if "@" in text else []
    return [
        os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(name)))
        for name in (each.replace("\\ ", " ").partition("#")[0] for each in written)
        if is_prose(name) and "\0" not in name
    ]


def _rule_files(folder: str) -> list[str]:
    """The client loads only markdown from a rules folder."""
    return [each for each in _text_files_under(os.path.join(folder, "rules")) if each[-3:] == ".md"]


def _skills_folders(project: Project) -> dict[str, str]:
    return {
        "project": os.path.join(project.root, ".claude", "skills"),
        "user": claude_home("skills"),
    }


def _text_files_under(top: str) -> Iterator[str]:
    """Follows links, as the client does for rules, but not upwards, and enters no folder twice."""
    seen: set[str] = set()
    for folder, folders, names in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen or (seen and is_inside(top, real)):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        yield from (os.path.join(folder, name) for name in sorted(names) if is_prose(name))


def _existing(folder: str, *names: str) -> list[str]:
    paths = (os.path.normpath(os.path.join(folder, name)) for name in names)
    return [path for path in paths if os.path.isfile(path)]
