"""Searches core memories, summaries and the full text."""

from __future__ import annotations

import os
import sqlite3
from itertools import islice

from dog_memory.core.paths import knowledge_home
from dog_memory.core.text import one_line, shorten
from dog_memory.kb.fulltext import FullText
from dog_memory.kb.snippets import MAX_SNIPPET, snippet
from dog_memory.search.candidates import Selection
from dog_memory.search.index import recovering
from dog_memory.search.query import Query
from dog_memory.search.rank import Hit, rank
from dog_memory.store.entries import Entries
from dog_memory.store.entry import KNOWLEDGE, SUMMARY
from dog_memory.store.memory import Memory
from dog_memory.store.mirror import Patience

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from dog_memory.core.project import Project
    from dog_memory.store.bases import Base
    from dog_memory.store.mirror import Record
    from dog_memory.store.summaries import Summaries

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


def core_memories() -> Entries:
    return Entries(knowledge_home("memory.jsonl"), KNOWLEDGE)


def find_files(memory: Memory, words: str, limit: int) -> list[dict[str, Any]]:
    """One hit for each file, best first. An index that is missing is built."""
    bases, progress = memory.bases, memory.patience.progress
    texts = [FullText(base) for base in bases]
    summaries = memory.summaries()
    indexes = [*(text.index for text in texts), summaries.index]

    def search() -> list[dict[str, Any]]:
        for text in texts:
            if not text.is_built():
                from dog_memory.kb.indexing import build

                build(text, progress)
        summaries.sync()
        query = Query(words, indexes)
        files = {
            (each.base.path, each.path): each
            for text in texts
            for each in _by_section(text, query, limit)
        }
        _add_summaries(files, summaries, bases, query, limit)
        ranked = sorted(files.values(), key=FileHit.standing, reverse=True)
        allowed = (each for each in ranked if not each.base.leaves_out(each.path))
        best = list(islice(allowed, limit))
        for each in best:
            each.record = each.record or next(
                iter(summaries.records_of(each.base, each.path)), None
            )
        return [each.as_json(query) for each in best]

    return recovering(indexes, search)


def has_match(project: Project, words: str) -> bool:
    """Whether a note, its summary or a core memory holds most of `words`. It builds no index."""

    def holding_most(selections: list[Selection]) -> list[Hit]:
        query = Query(words, [each.index for each in selections], corrects=False)
        wanted = {concept for concept in query.all_concepts if concept.selects}
        hits = rank(selections, query, 3, pool=5)
        return [
            h for h in hits if h.has_phrase or 2 * len(wanted & h.strengths.keys()) > len(wanted)
        ]

    memory = Memory(project, Patience(lock=0, indexing=0))
    try:
        for text in (FullText(base, patience=0) for base in memory.bases):
            if os.path.exists(text.index.path):
                rows = [hit.row for hit in holding_most([Selection(text.index)])]
                if not all(text.base.leaves_out(at[0]) for at in text.sections_at(rows).values()):
                    return True
        return bool(memory.relevant(holding_most, [KNOWLEDGE, SUMMARY]))
    except (sqlite3.Error, OSError):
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
        scope = text.sections_outside(list(files))
    return list(files.values())


def _add_summaries(
    files: dict[tuple[str, str], FileHit],
    summaries: Summaries,
    bases: Sequence[Base],
    query: Query,
    limit: int,
) -> None:
    by_path = {base.path: base for base in bases}
    for hit in rank([summaries.selection(bases)], query, 2 * limit):
        for record in (each.entry for each in summaries.at([hit.row]).values()):
            base, path = by_path[record["base"]], record["path"]
            found = files.setdefault((base.path, path), FileHit(base, path))
            if found.record is None:
                found.record = record
                found.hits.append(hit)
