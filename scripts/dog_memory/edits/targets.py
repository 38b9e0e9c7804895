"""The user's files: which the client loads, which a change may reach, and how they are read."""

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
from dog_memory.edits.markdown import Kind, Outline, parse_outline, split_lines

MAX_FILE_BYTES = 2 * 1000 * 1000
TEXT_EXTENSIONS = (".md", ".markdown", ".mdx", ".txt")
SHARED_FILES = ("CLAUDE.md", os.path.join(".claude", "CLAUDE.md"))
LOCAL_FILE = "CLAUDE.local.md"
AGENTS_FILE = "AGENTS.md"
_IMPORT_DEPTH = 5
# A code span, or else what the client takes for an import, also within emphasis or a link.
_IMPORT = re.compile(r"`+[^`]*`+|(?<!\S)([*_\[>]{0,4})@((?=[\w./~])(?:\\ |[^\s`*\]])*[\w/])")
_INSTRUCTIONS = re.compile(r"agents|claude|instructions|rules|guidelines", re.IGNORECASE)
_ABOUT_THE_FILE = re.compile(r"this file|(?:agents|claude)\.md", re.IGNORECASE)
_MARK = "\ufeff"


class Document:
    """A file's text without its byte order mark, and the way to encode an edited version."""

    def __init__(self, data: bytes | None) -> None:
        self._data = data or b""
        try:
            text, self.codec, self._is_codec_known = decode_for_editing(self._data)
        except ValueError as error:
            raise DogError(f"{error}. Save it as plain text in UTF-8.") from None
        self._mark = _MARK if text.startswith(_MARK) else ""
        self.text = text[len(self._mark) :]

    def encode(self, text: str) -> bytes:
        if self.codec.startswith("utf") and self._is_codec_known:
            return (self._mark + text).encode(self.codec, "surrogateescape")
        # Some legacy codecs have two codes for a character, so old lines keep their own bytes.
        known = dict(zip(split_lines(self.text), self._data.splitlines(keepends=True)))
        return b"".join(known.get(line) or self._encode_line(line) for line in split_lines(text))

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
    return with_imports([claude_home("CLAUDE.md"), *_rule_files(claude_home())])


def team_files(project: Project) -> list[str]:
    """What the client loads for everyone who works on the project."""
    shared = _existing(project.root, *SHARED_FILES) or _existing(project.root, AGENTS_FILE)
    return with_imports([*shared, *_rule_files(_join(project, ".claude"))])


def project_files(project: Project) -> list[str]:
    """The project's instruction files, whether or not every session loads them."""
    others = _existing(project.root, LOCAL_FILE, AGENTS_FILE) + _files_in_subfolders(project)
    return with_imports(team_files(project) + others)


def instruction_files(project: Project) -> list[str]:
    return with_imports(project_files(project) + user_files() + _files_above(project.root))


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


def imports_in(outline: Outline) -> list[str]:
    blocks = outline.of_kind(Kind.PARAGRAPH, Kind.ITEM, Kind.ROW, Kind.HEADING)
    return [name for block in blocks for _, name in _IMPORT.findall(block.text) if name]


def without_imports(text: str, names: set[str]) -> str:
    """`text` with each of these @names in backticks, where the client imports nothing."""
    return _IMPORT.sub(lambda at: f"{at[1]}`@{at[2]}`" if at[2] in names else at[0], text)


def pointed_to(path: str) -> str | None:
    """The instruction file that `path` imports, if it holds no rule of its own."""
    for block in parse_outline(read_text(path)).of_kind(Kind.PARAGRAPH, Kind.ITEM, Kind.CODE):
        if not (imports_in(Outline([], [block])) or _ABOUT_THE_FILE.search(block.text)):
            return None
    imported = filter(os.path.isfile, _imports_of(path))
    named = (each for each in imported if _INSTRUCTIONS.search(os.path.basename(each)))
    return min(named, key=lambda each: os.path.basename(each) != AGENTS_FILE, default=None)


def _imports_of(path: str) -> list[str]:
    """Only prose is followed: an import may name any file, one full of keys included."""
    written = imports_in(parse_outline(read_text(path)))
    return [
        os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(name)))
        for name in (each.replace("\\ ", " ").partition("#")[0] for each in written)
        if is_prose(name) and "\0" not in name
    ]


def _rule_files(folder: str) -> list[str]:
    """The client loads only markdown from a rules folder."""
    return [each for each in _text_files_under(os.path.join(folder, "rules")) if each[-3:] == ".md"]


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
            if is_prose(name):
                yield os.path.join(folder, name)


def _existing(folder: str, *names: str) -> list[str]:
    paths = (os.path.join(folder, name) for name in names)
    return [path for path in paths if os.path.isfile(path)]


def _join(project: Project, *parts: str) -> str:
    return os.path.join(project.root, *parts)
