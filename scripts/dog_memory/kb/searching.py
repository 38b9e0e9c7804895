"""Searches core memories, summaries and the full text."""

from __future__ import annotations

import os
import sqlite3
from itertools import islice

from dog_memory.core.paths import knowledge_home
from dog_memory.core.text import encode, one_line, shorten
from dog_memory.kb.fulltext import FullText, stamp_of
from dog_memory.kb.ledger import Ledger, select
from dog_memory.kb.snippets import MAX_SNIPPET, snippet
from dog_memory.learnings.catalog import Catalog, Stored
from dog_memory.learnings.finding import scope_of, stored_for
from dog_memory.learnings.sources import KNOWLEDGE, Source
from dog_memory.search.candidates import Selection
from dog_memory.search.index import recovering
from dog_memory.search.query import Query
from dog_memory.search.rank import Hit, rank

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from dog_memory.kb.ledger import Record
    from dog_memory.learnings.catalog import Progress
    from dog_memory.store.bases import Base

# What the weaker of a file's summary and its best section adds to the stronger.
_AGREEMENT = 0.3
_MOST_ROUNDS = 5


class FileHit:
    def __init__(self, base: Base, path: str) -> None:
        self.base = base
        self.path = path
        self.hits: list[Hit] = []
        # The first line and the text of its best section, and its best record.
        self.section: tuple[int, str] | None = None
        self.record: Record | None = None

    def standing(self) -> tuple[bool, float]:
        best, *others = sorted((hit.score for hit in self.hits), reverse=True)
        return any(hit.has_phrase for hit in self.hits), best + _AGREEMENT * sum(others)

    def as_json(self, query: Query) -> dict[str, Any]:
        record = self.record or {}
        if self.section:
            offset, text = snippet(self.section[1], query)
            line = self.section[0] + offset
        else:
            line = record.get("line", 1)
            text = shorten(one_line(record["summary"] or record["theme"]), MAX_SNIPPET)
        about = {key: record[key] for key in ("theme", "summary") if record.get(key)}
        return {"base": self.base.path, "path": self.path, "line": line, "snippet": text, **about}


def core_memories(patience: float = 120.0) -> Catalog:
    return Catalog(Source(knowledge_home("memory.jsonl"), KNOWLEDGE), patience)


def memory_scope(catalog: Catalog, bases: Sequence[Base]) -> Selection:
    paths = [encode(base.path) for base in bases]
    return scope_of(catalog, f"base IN ({','.join('?' * len(paths))})", paths)


def find_memories(bases: Sequence[Base], words: str, limit: int) -> list[Stored]:
    """Best match first, or without words newest first."""
    catalog = core_memories()

    def search() -> list[Stored]:
        catalog.sync()
        scope = memory_scope(catalog, bases)
        if not words.strip():
            latest = f"WHERE row IN ({scope.among}) ORDER BY saved DESC, row DESC LIMIT ?"
            return catalog.select(latest, [*scope.values, limit])
        return stored_for(rank([scope], Query(words, [catalog.index]), limit), {scope: catalog})

    return recovering([catalog.index], search) if catalog.source.signature() else []


def find_files(
    bases: Sequence[Base], words: str, limit: int, progress: Progress | None = None
) -> list[dict[str, Any]]:
    """One hit for each file, best first. An index that is missing is built."""
    texts = [FullText(base) for base in bases]
    ledger = Ledger()
    indexes = [*(text.index for text in texts), ledger.index]

    def search() -> list[dict[str, Any]]:
        for text in texts:
            if not text.is_built():
                from dog_memory.kb.indexing import build

                build(text, progress)
        ledger.sync()
        query = Query(words, indexes)
        files = {
            (each.base.path, each.path): each
            for text in texts
            for each in _by_section(text, query, limit)
        }
        _add_summaries(files, ledger, bases, query, limit)
        ranked = sorted(files.values(), key=FileHit.standing, reverse=True)
        by_base = {text.base.path: text for text in texts}
        allowed = (each for each in ranked if not _is_barred(by_base[each.base.path], each.path))
        best = list(islice(allowed, limit))
        for each in best:
            each.record = each.record or next(iter(ledger.records_of(each.base, each.path)), None)
        return [each.as_json(query) for each in best]

    return recovering(indexes, search)


def matches_as_indexed(bases: Sequence[Base], words: str) -> bool:
    """Whether a document holds most of `words`, going by the indexes that can be read at once."""
    catalog, ledger = core_memories(patience=0), Ledger(patience=0)
    indexes = [*(FullText(base, patience=0).index for base in bases), catalog.index, ledger.index]
    for index in (each for each in indexes if os.path.exists(each.path)):
        try:
            if index is ledger.index:
                scope = ledger.scope(bases)
            else:
                scope = memory_scope(catalog, bases) if index is catalog.index else Selection(index)
            query = Query(words, [index], corrects=False)
            wanted = {concept for concept in query.all_concepts if concept.selects}
            for hit in rank([scope], query, 3, pool=5):
                if hit.has_phrase or 2 * len(wanted & hit.strengths.keys()) > len(wanted):
                    return True
        except (sqlite3.Error, OSError):
            continue
    return False


def _by_section(text: FullText, query: Query, limit: int) -> list[FileHit]:
    """Files by their best section. If a few fill the ranking, it is run again without them."""
    files: dict[str, FileHit] = {}
    scope = Selection(text.index)
    for _ in range(_MOST_ROUNDS):
        hits = rank([scope], query, 2 * limit)
        sections = text.sections_at([hit.row for hit in hits])
        for hit in (each for each in hits if each.row in sections):
            path, line, body = sections[hit.row]
            if path not in files:
                files[path] = FileHit(text.base, path)
                files[path].hits.append(hit)
                files[path].section = (line, body)
        if len(files) >= limit or len(hits) < 2 * limit or len(files) > 500:
            break
        others = f"SELECT row FROM sections WHERE path NOT IN ({','.join('?' * len(files))})"
        scope = Selection(text.index, others, list(files))
    return list(files.values())


def _add_summaries(
    files: dict[tuple[str, str], FileHit],
    ledger: Ledger,
    bases: Sequence[Base],
    query: Query,
    limit: int,
) -> None:
    by_path = {base.path: base for base in bases}
    for hit in rank([ledger.scope(bases)], query, 2 * limit):
        for record in select(ledger.index, "row = ?", [hit.row]):
            base, path = by_path[record["base"]], record["path"]
            found = files.setdefault((base.path, path), FileHit(base, path))
            if found.record is None:
                found.record = record
                found.hits.append(hit)


def _is_barred(text: FullText, path: str) -> bool:
    """A pattern or `dog: false` takes effect at once, though the index follows at the next scan."""
    if text.base.exclude:
        from dog_memory.kb.exclusions import Exclusions

        if Exclusions(text.base.exclude).of_path(path):
            return True
    try:
        if stamp_of(os.lstat(text.base.file(path))) == text.stamp(path):
            return False
    except (OSError, ValueError):
        return False
    from dog_memory.kb.note import is_private

    return is_private(text.base, path)
