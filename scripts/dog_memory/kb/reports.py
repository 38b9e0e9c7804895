"""The facts behind `kb status`, `kb inspect` and `kb report`."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any

from dog_memory.core import clock
from dog_memory.core.text import counted
from dog_memory.kb import runs
from dog_memory.kb.memories import memories_of, retired
from dog_memory.kb.pull import Repository
from dog_memory.kb.scan import by_reason
from dog_memory.kb.searching import core_memories
from dog_memory.kb.walk import Listing, top_folder
from dog_memory.store.entries import WITHDRAWN
from dog_memory.store.entry import as_text
from dog_memory.store.summaries import Summaries

if TYPE_CHECKING:
    from dog_memory.store.bases import Base
    from dog_memory.store.mirror import Record

_THEMES_PER_FOLDER = 5
_MOST_KEYWORDS = 15


def status(base: Base) -> dict[str, Any]:
    summaries, catalog, run = Summaries(), core_memories(), runs.load(base)
    learned, pending = (summaries.count(base), summaries.pending(base))

    return {
        "path": base.path,
        "missing": base.is_missing(),
        "exclude": base.exclude,
        "pull": base.pull,
        "encoding": base.encoding,
        "projects": base.projects,
        "files": run.files,
        "learned": learned,
        "memories": catalog.count(catalog.selection(bases=[base.path])),
        "pending": pending,
        "unselected": run.unselected,
        "only": run.only if pending else [],
        "newest": run.newest if pending else 0,
        "scanned": run.scanned,
        "finished": run.finished,
    }


def survey(base: Base) -> dict[str, Any]:
    """A folder as a scan would find it, going by names alone."""
    listing, repository = Listing(base), Repository(base)
    return {
        "path": base.path,
        "files": len(listing.stamps),
        "left_out": len(listing.left_out) + len(listing.unreachable),
        "folders": dict(Counter(map(top_folder, sorted(listing.stamps))).most_common()),
        "repository": repository.root(),
        "part_of_repository": repository.is_larger,
    }


def report(base: Base) -> dict[str, Any] | None:
    """Of the latest run, in however many sessions it took place. None if there was none."""
    summaries = Summaries()
    pending = summaries.pending(base)
    if not pending and runs.load(base).is_open():
        with summaries:
            runs.finish_if_done(base, summaries)
    run = runs.load(base)
    if not run.scanned:
        return None
    records = summaries.records_since(base, run.first_scan)
    learned = [record for record in records if "skip" not in record]
    passed_over = {record["path"]: record["skip"] for record in records if "skip" in record}
    by_model = [
        {"path": path, "reason": f"passed over by the model: {as_text(reason)}"}
        for path, reason in passed_over.items()
    ]
    notes = [base.why_missing() * base.is_missing(), run.pull, *run.notes]
    if run.unselected:
        notes.append(
            f"{counted(run.unselected, 'file')} outside the selection can be learned later."
        )
    return {
        "base": base.path,
        "ts": clock.now(),
        "started": run.started,
        "finished": run.finished,
        "scanned": run.scanned,
        "commit": run.head,
        "statistics": {
            "files": run.files,
            "learned": len({record["path"] for record in learned}),
            "renamed": run.renamed,
            "removed": run.removed,
            "skipped": len(by_model) + sum(each["count"] for each in run.skipped.values()),
            "pending": pending,
        },
        "memories": _memories(base),
        "index": _index(learned),
        "skipped": by_reason(by_model) | run.skipped,
        "notes": list(filter(None, notes)),
    }


def _memories(base: Base) -> list[dict[str, Any]]:
    """What became of them. Those since forgotten or purged are not named."""
    outcomes, catalog = runs.outcomes(base), core_memories()
    if not outcomes:
        return []
    stored = memories_of(catalog, base)
    live = {each.id: each.entry for each in stored}
    gone = {each["id"]: each for each in retired(base, WITHDRAWN) if each["id"] not in live}
    return [
        {key: entry.get(key) for key in ("id", "title", "category", "files")} | {"outcome": outcome}
        for memory_id, outcome in outcomes.items()
        if (entry := (gone if outcome == runs.WITHDRAWN else live).get(memory_id))
    ]


def _index(summaries: list[Record]) -> dict[str, Any]:
    themes: dict[str, dict[str, str]] = defaultdict(dict)
    for record in summaries:
        themes[top_folder(record["path"])].setdefault(record["path"], record["theme"])
    keywords = Counter(keyword for record in summaries for keyword in record["keywords"])
    return {
        "folders": {
            folder: {
                "files": len(some),
                "themes": list(filter(None, dict.fromkeys(some.values())))[:_THEMES_PER_FOLDER],
            }
            for folder, some in sorted(themes.items(), key=lambda pair: -len(pair[1]))
        },
        "keywords": [keyword for keyword, _ in keywords.most_common(_MOST_KEYWORDS)],
    }
