"""The indexes as a hook may use them: at once, or not at all."""

from __future__ import annotations

import os
import sqlite3
import time

from dog_memory.core.errors import BusyError
from dog_memory.core.paths import knowledge_home
from dog_memory.core.text import encode
from dog_memory.learnings.library import Library, existing
from dog_memory.learnings.sources import KNOWLEDGE
from dog_memory.search.index import is_damage
from dog_memory.store import freshness

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypeVar

    from dog_memory.core.project import Project
    from dog_memory.learnings.catalog import Catalog
    from dog_memory.recall.render import Note

    Result = TypeVar("Result")

LOCK_PATIENCE = 0.03
# A hook indexes for this long, which covers a few hundred entries. The async hook does the rest.
_INDEXING_SECONDS = 0.2
_SMALL_STORE_BYTES = 500_000


class Memory:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.learnings = library.learnings()
        self.bases = _visible_bases(library.project)
        self.core = existing([library.core_memories()]) if self.bases else []
        self._deadline = time.monotonic() + _INDEXING_SECONDS

    def usable(self, catalogs: Sequence[Catalog]) -> list[Catalog]:
        """Those whose index holds nothing outdated, though it may be incomplete."""
        return [catalog for catalog in catalogs if self._catch_up(catalog)]

    def visible(self, catalog: Catalog, among: Sequence[Catalog]) -> str:
        """An SQL condition for the entries that may surface in this project."""
        if catalog.source.kind != KNOWLEDGE:
            return self.library.visible(catalog, among)
        bases = ",".join(f"x'{encode(base).hex()}'" for base in ["", *self.bases])
        return f"base IN ({bases})"

    def healing(self, action: Callable[[], Result]) -> Result:
        """Run `action`, and once more on new indexes if it finds them damaged."""
        try:
            return action()
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
            for catalog in [*self.learnings, *self.core]:
                catalog.index.discard()
        return action()

    def check_freshness(self, notes: Sequence[Note]) -> None:
        stored = {note: note.stored for note in notes if note.stored}
        for note, verdict in zip(stored, freshness.check(self.library.project, [*stored.values()])):
            note.notices = verdict.notices()

    def _catch_up(self, catalog: Catalog) -> bool:
        try:
            return catalog.sync(deadline=self._deadline)
        except (sqlite3.Error, OSError, BusyError) as error:
            if is_damage(error) and os.access(catalog.index.path, os.W_OK):
                raise
        catalog.index.close()
        if os.path.getsize(catalog.source.path) > _SMALL_STORE_BYTES:
            return False
        catalog.index.move_to_memory()
        return catalog.sync(deadline=self._deadline)


def memory_of(project: Project) -> Memory:
    return Memory(Library(project, patience=LOCK_PATIENCE))


def _visible_bases(project: Project) -> list[str]:
    if not os.path.exists(knowledge_home("config.json")):
        return []
    from dog_memory.kb.surface import visible_bases

    return visible_bases(project)
