"""Keeps memories and summaries with their source files as those move, go and come back.

The summaries of a file that went wait in gone.jsonl, and its memories in history.jsonl. Each step
is written before the one that would hide its cause, so a scan that is cut short is simply redone.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from dog_memory.core import jsonl
from dog_memory.core.files import append_durably, remove, remove_leftovers, write_atomically
from dog_memory.kb import runs
from dog_memory.kb.memories import LOST_FILES, memories_of, retired, title_key
from dog_memory.kb.searching import core_memories
from dog_memory.store.entries import WITHDRAWN
from dog_memory.store.entry import as_list

if TYPE_CHECKING:
    from collections.abc import Callable

    from dog_memory.store.bases import Base
    from dog_memory.store.entry import Entry
    from dog_memory.store.mirror import Record
    from dog_memory.store.summaries import Summaries


@dataclass
class Moves:
    """What became of the files that are no longer where they were."""

    # The new path of each old one.
    renamed: dict[str, str] = field(default_factory=dict)
    # The hash of each file that went.
    removed: dict[str, str] = field(default_factory=dict)
    # For each path whose content is back, its line of gone.jsonl.
    returned: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.renamed or self.removed or self.returned)


def gone_files(base: Base) -> list[dict[str, Any]]:
    """The `path`, `hash` and `records` of each file that went."""
    kinds = {"path": str, "hash": str, "records": list}
    lines = jsonl.read_objects(base.state_path("gone.jsonl"))
    whole = (line for line in lines if all(type(line.get(key)) is kinds[key] for key in kinds))
    latest: dict[tuple[str, str], dict[str, Any]] = {}
    for line in whole:
        # A scan that is redone may note a file again after its records have left the summaries.
        if line["records"] or (line["path"], line["hash"]) not in latest:
            latest[line["path"], line["hash"]] = line
    return list(latest.values())


def follow(base: Base, summaries: Summaries, moves: Moves, unindex: Callable[[], None]) -> None:
    """The caller holds the lock on the summaries. `unindex` takes what left out of the full text."""
    left = [*moves.renamed, *moves.removed]
    records = {path: summaries.records_of(base, path) for path in left}
    gone = [
        {"path": path, "hash": content, "records": records[path]}
        for path, content in moves.removed.items()
    ]
    if gone:
        append_durably(base.state_path("gone.jsonl"), b"".join(map(jsonl.line_for, gone)))
    _follow_with_memories(base, moves)
    unindex()
    arrived = {new: records[old] for old, new in moves.renamed.items()}
    arrived |= {path: line["records"] for path, line in moves.returned.items()}
    moved: list[Record] = [
        record | {"path": path} for path, some in arrived.items() for record in some
    ]
    summaries.compact(base, drop={path for path in left if records[path]}, add=moved)
    if moves.returned:
        _strike_off(base, {(line["path"], line["hash"]) for line in moves.returned.values()})


def _follow_with_memories(base: Base, moves: Moves) -> None:
    catalog = core_memories()
    if not catalog.signature():
        return
    back = {line["path"]: path for path, line in moves.returned.items()}
    with catalog:
        live = memories_of(catalog, base)
        followed = {each: _followed(each.entry, moves, back) for each in live}
        changed = {each: entry for each, entry in followed.items() if entry != each.entry}
        kept = {each: entry for each, entry in changed.items() if entry["files"]}
        orphans = [each for each in changed if each not in kept]
        for each in orphans:
            each.entry[LOST_FILES] = changed[each][LOST_FILES]
        revived = _revived(base, [each.entry for each in live], back) if back else []
        outcomes = {each.id: runs.WITHDRAWN for each in orphans}
        runs.log(base, outcomes | {entry["id"]: runs.RESTORED for entry in revived})
        catalog.write([*kept.values(), *revived], list(kept))
        catalog.write(retire=orphans, reason=WITHDRAWN)


def _revived(base: Base, live: list[Entry], back: dict[str, str]) -> list[Entry]:
    """The withdrawn memories whose source is back, unless another has taken their place."""
    taken = {entry["id"] for entry in live} | {title_key(entry["title"]) for entry in live}
    return [
        _followed(entry | {"files": []}, Moves(), back)
        for entry in retired(base, WITHDRAWN)
        if not back.keys().isdisjoint(as_list(entry.get(LOST_FILES)))
        and taken.isdisjoint((entry["id"], title_key(entry["title"])))
    ]


def _followed(entry: Entry, moves: Moves, back: dict[str, str]) -> Entry:
    """`entry` with its sources where they are."""
    lost = as_list(entry.get(LOST_FILES))
    places = {path: moves.renamed.get(path, path) for path in entry["files"]}
    places |= {path: back[path] for path in lost if path in back}
    files = as_list([place for place in places.values() if place not in moves.removed])
    if files == entry["files"]:
        return entry
    lost = [path for path in lost if path not in back] + [p for p in places if p in moves.removed]
    followed = {key: value for key, value in entry.items() if key != LOST_FILES} | {"files": files}
    if isinstance(prints := entry.get("fingerprints"), dict):
        followed["fingerprints"] = {places.get(path, path): each for path, each in prints.items()}
    return followed | ({LOST_FILES: as_list(lost)} if lost else {})


def _strike_off(base: Base, returned: set[tuple[str, str]]) -> None:
    lines = [line for line in gone_files(base) if (line["path"], line["hash"]) not in returned]
    remove_leftovers(base.state_path("gone.jsonl"))
    if lines:
        write_atomically(base.state_path("gone.jsonl"), map(jsonl.line_for, lines))
    else:
        remove(base.state_path("gone.jsonl"))
