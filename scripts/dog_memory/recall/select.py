"""Finds the notes that bear on a prompt, a failed command or a file."""

from __future__ import annotations

import os

from dog_memory.recall import render
from dog_memory.store.entries import path_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from dog_memory.recall.render import Note
    from dog_memory.search.candidates import Selection
    from dog_memory.search.rank import Hit
    from dog_memory.store.memory import Memory

_MOST_CITING = 50
_ERROR_ENDS = 600
# Error output is dense with technical words, so more of them match by chance.
_CAUTION_WITH_ERRORS = 1.15


def about_prompt(memory: Memory, prompt: str) -> list[Note]:
    from dog_memory.search.relevance import clearly_relevant

    return _searched(memory, lambda scopes: clearly_relevant(scopes, prompt))


def about_failure(memory: Memory, command: str, error: str) -> list[Note]:
    """What explains the failure as a whole, then what names the command."""
    from dog_memory.recall.commands import names_of
    from dog_memory.search.relevance import clearly_relevant, naming

    if len(error) > 2 * _ERROR_ENDS:
        error = f"{error[:_ERROR_ENDS]} {error[-_ERROR_ENDS:]}"

    def search(scopes: list[Selection]) -> list[Hit]:
        explaining = clearly_relevant(scopes, f"{command}\n{error}".strip(), _CAUTION_WITH_ERRORS)
        return explaining + [hit for name in names_of(command) for hit in naming(scopes, name)]

    return _searched(memory, search)


def about_file(memory: Memory, full_path: str) -> list[Note]:
    """Learnings that cite the file, then those that cite a folder around it; newest first."""
    project = memory.project
    paths = dict.fromkeys(
        filter(None, map(project.relative, [full_path, os.path.realpath(full_path)]))
    )
    if not paths:
        return []
    parts = path_key(next(iter(paths))).split("/")
    around = ["/".join(parts[:end]) + slash for end in range(1, len(parts)) for slash in ("", "/")]
    return [
        render.note_of(found)
        for cited in (list(paths), around)
        for found in memory.citing(cited, _MOST_CITING)
    ]


def _searched(memory: Memory, search: Callable[[list[Selection]], list[Hit]]) -> list[Note]:
    return [render.note_of(found) for found in memory.relevant(search)]
