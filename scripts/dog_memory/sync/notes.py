"""What was learned from notes, as it travels: a base goes by a name in place of its path.

That a note is gone is a fact about one machine's folder, which may only be behind, so what a scan
withdraws for that reason goes nowhere else. Each machine's scan finds it out for itself.
"""

from __future__ import annotations

import os

from dog_memory.kb.memories import LOST_FILES
from dog_memory.kb.registry import holds
from dog_memory.store.bases import LOCATION, registered
from dog_memory.store.entries import WITHDRAWN
from dog_memory.store.entry import as_text, id_of
from dog_memory.store.mirror import rewrite_lines
from dog_memory.store.summaries import Summaries
from dog_memory.sync import merge
from dog_memory.sync.merge import Record, Store

_NAME_START = "synced:"


class Notes:
    def __init__(self, content: bytes, base_names: object, synced: set[str]) -> None:
        """`content` has the remote's summaries; `base_names` what the last sync called a path."""
        self._file = Summaries()
        self._synced = synced
        self.summaries = [line for line in self._read(content) if line.value]
        hashes: dict[str, dict[str, str]] = {}
        for each in (line.value for line in self.summaries):
            hashes.setdefault(each["base"], {})[each["path"]] = as_text(each.get("hash"))
        known = base_names.items() if isinstance(base_names, dict) else ()
        self.base_names = {path: name for path, name in known if as_text(name) in hashes}
        bases = registered()
        self._bases = {self.base_names[b.path]: b for b in bases if b.path in self.base_names}
        for base in (each for each in bases if each.path not in self.base_names):
            held = (
                name for name in hashes if name not in self._bases and holds(base, hashes[name])
            )
            name = self.base_names[base.path] = next(held, _NAME_START + os.urandom(5).hex())
            self._bases[name] = base
        self._paths = {base.path for base in bases}
        self._removed = set(self.base_names.values()) - self._bases.keys()

    def travelling(self, store: Store) -> Store:
        return Store(*(self._outward(lines) for lines in store))

    def settled(self, merged: Store, mine: Store) -> Store:
        """The `merged` core memories as this machine keeps them, with what stays here of `mine`."""
        kept = mine.only(lambda line: line.value and self._stays(line))
        last = {id_of(line.value): line for line in mine.history + mine.live if line.value}
        latest = [line for line in kept.history if last[id_of(line.value)] is line]
        earlier = [line for line in kept.history if last[id_of(line.value)] is not line]
        withdrawn = {line.lesson() for line in latest if line.value.get(LOST_FILES)}
        live = self._inward([line for line in merged.live if line.lesson() not in withdrawn])
        return Store(kept.live + live, earlier + self._inward(merged.history) + latest)

    def add_mine(self) -> bytes:
        with self._file, self._file.open() as handle:
            mine = self._outward(self._read(handle.read()))
        self.summaries = self._merged(mine)
        return merge.joined(self.summaries)

    def take_in(self) -> None:
        def edit(lines: list[bytes]) -> bytes:
            stored = self._read(b"".join(lines))
            here = merge.versions(stored)
            merged = self._merged(self._outward(stored))
            wanted = [
                line for line in merged if line.version in here or not self._was_dropped(line)
            ]
            return merge.joined([*filter(self._stays, stored), *self._inward(wanted)])

        if self.summaries:
            with self._file:
                rewrite_lines(self._file.path, edit)

    def _read(self, content: bytes) -> list[Record]:
        return merge.read_lines(content, lambda value: self._file.parse(value) and value)

    def _merged(self, mine: list[Record]) -> list[Record]:
        """For each note, the side that changed since the last sync; if both did, the later one."""

        def rank(parts: list[Record]) -> tuple[bool, str, int]:
            is_changed = any(line.version not in self._synced for line in parts)
            return is_changed, max(as_text(line.value.get("ts")) for line in parts), len(parts)

        notes = _by_note(self.summaries)
        for key, parts in _by_note(mine).items():
            notes[key] = max(notes.get(key, parts), parts, key=rank)
        return [line for parts in notes.values() for line in parts]

    def _was_dropped(self, summary: Record) -> bool:
        base, path = self._bases.get(summary.value["base"]), summary.value["path"]
        if base is None or summary.version not in self._synced:
            return False
        return not os.path.exists(base.file(path)) or base.leaves_out(path)

    def _stays(self, line: Record) -> bool:
        value, base = line.value, as_text(line.value.get("base"))
        is_known = not base or base.startswith(_NAME_START) or base in self._paths
        is_lost = value.get("retired") == WITHDRAWN and LOST_FILES in value
        return not value or not is_known or is_lost or value.get("category") == LOCATION

    def _outward(self, lines: list[Record]) -> list[Record]:
        return _renamed([line for line in lines if not self._stays(line)], self.base_names)

    def _inward(self, lines: list[Record]) -> list[Record]:
        """A base that the user removed here does not come back."""
        wanted = [line for line in lines if as_text(line.value.get("base")) not in self._removed]
        return _renamed(wanted, {name: base.path for name, base in self._bases.items()})


def _renamed(lines: list[Record], bases: dict[str, str]) -> list[Record]:
    named = ((line, bases.get(as_text(line.value.get("base")))) for line in lines)
    return [line.changed(base=base) if base else line for line, base in named]


def _by_note(summaries: list[Record]) -> dict[tuple[str, str], list[Record]]:
    """For each base and path, the parts of the version that was learned last."""
    notes: dict[tuple[str, str], dict[str, Record]] = {}
    for line in summaries:
        parts = notes.setdefault((line.value["base"], line.value["path"]), {})
        earlier = next(iter(parts.values()), line).value
        if any(earlier.get(key) != line.value.get(key) for key in ("hash", "parts")):
            parts.clear()
        parts[as_text(line.value.get("part", 1))] = line
    return {key: list(parts.values()) for key, parts in notes.items()}
