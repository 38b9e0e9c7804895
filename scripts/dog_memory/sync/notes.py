"""What was learned from notes, as it travels: a base goes by a name in place of its path.

That a note is gone is a fact about one machine's folder, which may only be behind, so what a scan
withdraws for that reason goes nowhere else. Each machine's scan finds it out for itself.
"""

from __future__ import annotations

import os
from collections.abc import Collection
from itertools import chain

from dog_memory.core.files import append_durably, locked
from dog_memory.core.jsonl import line_for
from dog_memory.core.paths import knowledge_home
from dog_memory.kb.changes import gone_files
from dog_memory.kb.memories import LOST_FILES
from dog_memory.kb.registry import holds
from dog_memory.store.bases import LOCATION, Base, registered
from dog_memory.store.entries import WITHDRAWN
from dog_memory.store.entry import as_list, as_text
from dog_memory.store.summaries import Summaries
from dog_memory.sync.merge import Side, StoredLine, versions

ByNote = dict[tuple[str, str], list[StoredLine]]
_NAME_START = "synced:"


class TravellingNotes:
    def __init__(
        self, summaries: list[StoredLine], published: set[str], names: dict[str, str]
    ) -> None:
        """The repository has `summaries` and the versions `published`. `names` are by path."""
        self._published = published | versions(summaries)
        self._theirs = summaries
        hashes: dict[str, dict[str, str]] = {}
        for each in (line.value for line in summaries):
            hashes.setdefault(each["base"], {})[each["path"]] = as_text(each.get("hash"))
        self._bases = {base.path: base for base in registered()}
        self.names = {path: name for path, name in names.items() if name in hashes}
        self._paths = {name: path for path, name in self.names.items() if path in self._bases}
        for path, base in self._bases.items():
            if path not in self.names:
                held = (n for n in hashes if n not in self._paths and holds(base, hashes[n]))
                self.names[path] = next(held, names.get(path, _NAME_START + os.urandom(5).hex()))
                self._paths[self.names[path]] = path

    def outward(self, lines: list[StoredLine]) -> list[StoredLine]:
        return _renamed([line for line in lines if not self._stays(line)], self.names)

    def core_here(self, merged: Side, here: Side) -> Side:
        """The `merged` core memories as this machine keeps them, with what stays of `here`."""
        kept = here.only(self._stays)
        last = {line.id: line for line in here.history + here.live}
        latest = [line for line in kept.history if last[line.id] is line]
        earlier = [line for line in kept.history if last[line.id] is not line]
        withdrawn = {line.lesson() for line in latest if line.value.get(LOST_FILES)}
        live = self._inward([line for line in merged.live if line.lesson() not in withdrawn])
        return Side(kept.live + live, earlier + self._inward(merged.history) + latest)

    def merged_summaries(self, here: list[StoredLine], synced: Collection[str]) -> list[StoredLine]:
        """For each note, the side that changed since the last sync; if both did, the later one."""

        def rank(parts: list[StoredLine]) -> tuple[bool, str, int]:
            is_changed = any(line.version not in synced for line in parts)
            return is_changed, max(as_text(line.value.get("ts")) for line in parts), len(parts)

        notes = _by_note(self._theirs)
        for key, parts in _by_note(here).items():
            notes[key] = max(notes.get(key, parts), parts, key=rank)
        return [line for parts in notes.values() for line in parts]

    def summaries_here(
        self, merged: list[StoredLine], here: list[StoredLine], synced: Collection[str]
    ) -> list[StoredLine]:
        """One that a scan has dropped here does not come back while its note is gone."""

        def is_dropped(line: StoredLine) -> bool:
            base, path = self._bases.get(line.value["base"]), line.value["path"]
            if not base or line.version in present or line.version not in synced:
                return False
            return not os.path.exists(base.file(path)) or base.leaves_out(path)

        present = versions(here)
        wanted = _by_note([line for line in self._inward(merged) if not is_dropped(line)])
        own = _by_note([line for line in here if not self._stays(line)])
        for base in self._bases.values():
            _put_early_ones_aside(base, wanted, own)
            _unqueue_what_arrives(base, wanted, own)
        return [*filter(self._stays, here), *chain(*wanted.values())]

    def _stays(self, line: StoredLine) -> bool:
        value, path = line.value, as_text(line.value.get("base"))
        is_lost = value.get("retired") == WITHDRAWN and LOST_FILES in value
        if is_lost or value.get("category") == LOCATION:
            return True
        if path not in self._bases:
            return bool(path) and not path.startswith(_NAME_START)
        notes = as_list(value.get("files") or [value.get("path")])
        return line.version not in self._published and any(map(self._bases[path].leaves_out, notes))

    def _inward(self, lines: list[StoredLine]) -> list[StoredLine]:
        """A base that the user removed here does not come back."""
        removed = set(self.names.values()) - self._paths.keys()
        wanted = [line for line in lines if as_text(line.value.get("base")) not in removed]
        return _renamed(wanted, self._paths)


def _put_early_ones_aside(base: Base, wanted: ByNote, own: ByNote) -> None:
    """The summary of an edit or a move that has not reached this folder waits, like that of a note
    that is gone, until a scan finds it. So the note as it is here is not learned again.
    """
    hashes = {path: _hash(parts) for (place, path), parts in own.items() if place == base.path}
    paths, file = {content: path for path, content in hashes.items()}, base.state_path("gone.jsonl")
    early = []
    for (place, path), parts in wanted.items():
        local = path if path in hashes else paths.get(_hash(parts))
        is_other = place == base.path and hashes.get(path) != _hash(parts)
        if is_other and local and holds(base, {local: hashes[local]}):
            early.append({"path": path, "hash": _hash(parts), "records": [e.value for e in parts]})
            wanted[place, path] = own.get((place, path), [])
    with locked(knowledge_home("index.jsonl")):
        known = set(map(line_for, gone_files(file))) if early else set()
        if new := [line for line in map(line_for, early) if line not in known]:
            append_durably(file, b"".join(new))


def _unqueue_what_arrives(base: Base, wanted: ByNote, own: ByNote) -> None:
    """A note that waits here, and that another machine has learned whole, is offered no more."""

    def arrives(path: str) -> bool:
        parts, before = wanted.get((base.path, path)), own.get((base.path, path), [])
        if not parts or versions(parts) == versions(before):
            return False
        return len(parts) == parts[0].value.get("parts", 1) and holds(base, {path: _hash(parts)})

    summaries = Summaries()
    with summaries:
        queue = summaries.queue_of(base)
        if learned := list(filter(arrives, map(str, queue["paths"]))):
            summaries.write_queue(base, queue | {"lost": queue["lost"] + learned})


def _hash(parts: list[StoredLine]) -> str:
    return as_text(parts[0].value.get("hash"))


def _renamed(lines: list[StoredLine], bases: dict[str, str]) -> list[StoredLine]:
    named = ((line, bases.get(as_text(line.value.get("base")))) for line in lines)
    return [line.changed(base=base) if base else line for line, base in named]


def _by_note(summaries: list[StoredLine]) -> ByNote:
    """For each base and path, the parts of the version that was learned last."""
    notes: dict[tuple[str, str], dict[str, StoredLine]] = {}
    for line in summaries:
        parts = notes.setdefault((line.value["base"], line.value["path"]), {})
        earlier = next(iter(parts.values()), line).value
        if any(earlier.get(key) != line.value.get(key) for key in ("hash", "parts")):
            parts.clear()
        parts[as_text(line.value.get("part", 1))] = line
    return {key: list(parts.values()) for key, parts in notes.items()}
