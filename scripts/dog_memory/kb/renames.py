"""Keeps memories and summaries with their files as those move, go and come back. Content decides.

The summaries of a file that went wait in gone.jsonl, and its memories in history.jsonl. Each step
is written before the one that would hide its cause, so a scan that is cut short is simply redone.
"""

from __future__ import annotations

from collections import defaultdict

from dog_memory.core import jsonl
from dog_memory.core.files import append_durably, remove, remove_leftovers, write_atomically
from dog_memory.kb import runs
from dog_memory.kb.memories import LOST_FILES, memories_of, retired, sources_of, title_key
from dog_memory.store.entries import WITHDRAWN
from dog_memory.store.entry import as_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator

    from dog_memory.kb.fulltext import Seen
    from dog_memory.store.bases import Base
    from dog_memory.store.entries import Entries
    from dog_memory.store.entry import Entry
    from dog_memory.store.memory import Memory
    from dog_memory.store.mirror import Record


class Departures:
    """What became of the files that are no longer where they were."""

    def __init__(self, base: Base, departed: dict[str, str], arrived: Iterable[Seen]) -> None:
        """Match what `departed`, given with its hash, or is long gone, with what `arrived`."""
        self._base = base
        # The new path of each old one.
        self.renamed: dict[str, str] = {}
        # The hash of each file that went.
        self.removed: dict[str, str] = {}
        # For each path whose content is back, its line of gone.jsonl.
        self.returned: dict[str, Record] = {}
        gone = gone_files(base.state_path("gone.jsonl"))
        holders: dict[str, dict[str, None]] = defaultdict(dict)
        named: dict[tuple[str, str], list[str]] = defaultdict(list)
        for seen in sorted(arrived) if departed or gone else ():
            holders[seen.hash][seen.path] = None
            named[seen.hash, seen.path.rpartition("/")[2]].append(seen.path)

        def claim(old: str, content: str) -> str:
            """Among copies, the one with the old path comes first, then one with the old name."""
            free, namesakes = holders[content], named[content, old.rpartition("/")[2]][:100]
            new = next((path for path in (old, *namesakes) if path in free), next(iter(free), ""))
            free.pop(new, None)
            return new

        for old, content in sorted(departed.items()):
            if new := claim(old, content):
                self.renamed[old] = new
            else:
                self.removed[old] = content
        for line in reversed(gone):
            if new := claim(line["path"], line["hash"]):
                self.returned[new] = line

    def __bool__(self) -> bool:
        return bool(self.renamed or self.removed or self.returned)

    def follow(self, memory: Memory, present: Collection[str], unindex: Callable[[], None]) -> None:
        """Hold the lock on the summaries. `unindex` takes what left out of the full text."""
        base, summaries, file = self._base, memory.summaries(), self._base.state_path("gone.jsonl")
        records = {old: summaries.records_of(base, old) for old in [*self.renamed, *self.removed]}
        gone = [{"path": p, "hash": h, "records": records[p]} for p, h in self.removed.items()]
        if gone:
            append_durably(file, b"".join(map(jsonl.line_for, gone)))
        if self and memory.core.signature():
            with memory.core:
                self._follow_with_memories(memory.core, present)
        unindex()
        arrived = {new: records[old] for old, new in self.renamed.items()}
        arrived |= {path: line["records"] for path, line in self.returned.items()}
        moved = [r | {"base": base.path, "path": p} for p, some in arrived.items() for r in some]
        summaries.compact(base, drop={path for path in records if records[path]}, add=moved)
        if back := {(line["path"], line["hash"]) for line in self.returned.values()}:
            lines = [each for each in gone_files(file) if (each["path"], each["hash"]) not in back]
            remove_leftovers(file)
            if lines:
                write_atomically(file, map(jsonl.line_for, lines))
            else:
                remove(file)

    def _follow_with_memories(self, core: Entries, present: Collection[str]) -> None:
        back = {line["path"]: path for path, line in self.returned.items()}
        live = memories_of(core, self._base)
        followed = {each: self._followed(each.entry, back) for each in live}
        changed = {each: entry for each, entry in followed.items() if entry != each.entry}
        kept = {each: entry for each, entry in changed.items() if entry["files"]}
        orphans = [each for each in changed if each not in kept]
        for each in orphans:
            each.entry[LOST_FILES] = changed[each][LOST_FILES]
        revived = list(self._revived(list(followed.values()), back, present)) if back else []
        outcomes = {each.id: WITHDRAWN for each in orphans}
        runs.log(self._base, outcomes | {entry["id"]: runs.RESTORED for entry in revived})
        core.write([*kept.values(), *revived], list(kept))
        core.write(retire=orphans, reason=WITHDRAWN)

    def _revived(
        self, live: list[Entry], back: dict[str, str], present: Collection[str]
    ) -> Iterator[Entry]:
        """The withdrawn memories whose source is back, unless another has taken their place."""
        taken = {entry["id"] for entry in live} | {title_key(entry["title"]) for entry in live}
        for entry in retired(self._base, WITHDRAWN):
            is_back = not back.keys().isdisjoint(as_list(entry.get(LOST_FILES)))
            if is_back and taken.isdisjoint((entry["id"], title_key(entry["title"]))):
                stayed = [
                    path for path in sources_of(entry) if path in present and path not in back
                ]
                lost = [path for path in sources_of(entry) if path not in stayed]
                revived = self._followed(entry | {"files": stayed, LOST_FILES: lost}, back)
                if not any(map(self._base.leaves_out, sources_of(revived))):
                    yield revived

    def _followed(self, entry: Entry, back: dict[str, str]) -> Entry:
        """`entry` with its sources where they are."""
        lost = as_list(entry.get(LOST_FILES))
        places = {path: self.renamed.get(path, path) for path in entry["files"]}
        places |= {path: back[path] for path in lost if path in back}
        files = as_list([place for place in places.values() if place not in self.removed])
        if files == entry["files"]:
            return entry
        lost = [p for p in lost if p not in back] + [p for p in places if p in self.removed]
        followed = {key: each for key, each in entry.items() if key != LOST_FILES}
        if isinstance(prints := entry.get("fingerprints"), dict):
            followed["fingerprints"] = {places.get(p, p): each for p, each in prints.items()}
        return followed | {"files": files} | ({LOST_FILES: as_list(lost)} if lost else {})


def gone_files(file: str) -> list[Record]:
    """The `path`, `hash` and `records` of each file in a gone.jsonl."""
    kinds = {"path": str, "hash": str, "records": list}
    latest: dict[tuple[str, str], Record] = {}
    for line in jsonl.read_objects(file):
        is_whole = all(type(line.get(key)) is kinds[key] for key in kinds)
        # A scan that is redone may note a file again after its records have left the summaries.
        if is_whole and (line["records"] or (line["path"], line["hash"]) not in latest):
            records = [each for each in line["records"] if isinstance(each, dict)]
            latest[line["path"], line["hash"]] = line | {"records": records}
    return list(latest.values())
