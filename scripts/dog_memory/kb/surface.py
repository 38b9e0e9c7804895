"""What hooks and searches of learnings ask of the knowledge bases.

Nothing here but `refresh_summaries` builds an index or waits for a lock, and a base that is
missing, damaged or kept for other projects is passed over in silence.
"""

from __future__ import annotations

import os
import sqlite3

from dog_memory.core.errors import DogError
from dog_memory.store.bases import Base, registered

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dog_memory.core.project import Project
    from dog_memory.learnings.catalog import Catalog
    from dog_memory.search.candidates import Selection


def visible_bases(project: Project) -> list[str]:
    return [base.path for base in _visible(project)]


def overview(project: Project, memories: Catalog, characters: int) -> str:
    """The bases' paths and what `memories`, already synced, holds of them, within `characters`."""
    bases = _visible(project)
    if not bases:
        return ""
    from dog_memory.kb.overview import describe

    return describe(bases, memories, characters)


def summary_scope(project: Project) -> Selection | None:
    """The summaries of files, if their index can be used as it is."""
    bases = _visible(project)
    if not bases:
        return None
    from dog_memory.kb.ledger import Ledger

    ledger = Ledger(patience=0)
    try:
        is_usable = os.path.exists(ledger.index.path) and ledger.is_current()
        return ledger.scope(bases) if is_usable and ledger.index.state().get("documents") else None
    except (sqlite3.Error, OSError):
        return None


def summary_at(scope: Selection, row: int) -> dict[str, Any]:
    """The record behind a hit in `summary_scope`: base, path, theme, summary, keywords and ts."""
    from dog_memory.kb.ledger import select

    found = select(scope.index, "row = ?", [row])
    if not found:
        raise sqlite3.OperationalError("the summaries were locked and rewritten during the search")
    return found[0]


def refresh_summaries() -> None:
    from dog_memory.kb.ledger import Ledger

    ledger = Ledger()
    if ledger.source.signature():
        ledger.reading(lambda: None)


def has_match(project: Project, words: str) -> bool:
    """Whether a core memory, a summary or the text of a note holds most of `words`."""
    bases = _visible(project)
    if not bases:
        return False
    from dog_memory.kb.searching import matches_as_indexed

    return matches_as_indexed(bases, words)


def _visible(project: Project) -> list[Base]:
    try:
        return [base for base in registered() if base.surfaces_in(project)]
    except (DogError, OSError, ValueError):
        return []
