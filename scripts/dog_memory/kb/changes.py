"""Keeps memories and summaries with their files as those move, go and come back. Content decides.

The summaries of a file that went wait in gone.jsonl, and its memories in history.jsonl. Each step
is written before the one that would hide its cause, so a scan that is cut short is simply redone.
"""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator

from dog_memory.core import jsonl
from dog_memory.core.files import append_durably, remove, remove_leftovers, write_atomically
from dog_memory.core.jsonl import Record
from dog_memory.kb import runs
from dog_memory.kb.fulltext import FullText, Seen
from dog_memory.kb.memories import (
    LOST_FILES,
    OUTDATED,
    RESTORED,
    log_outcomes,
    memories_of,
    retired,
    sources_of,
    title_key,
)
from dog_memory.kb.note import EMPTY, PRIVATE
from dog_memory.kb.pull import Repository
from dog_memory.kb.walk import Listing, is_among
from dog_memory.store.entries import WITHDRAWN
from dog_memory.store.entry import Entry, as_list, fingerprints_of
from dog_memory.store.memory import Memory
from dog_memory.store.summaries import version_of

# Fewer files than this may go without a question, however small the base.
_FEWEST_SUSPECT = 4
# A summary with one of these as its `read_as` is of no file's version, so that the file waits.
_AGAIN, _OTHERWISE = "again", "otherwise"


class Changes:
    """How the files differ from what was learned. Hold the locks on summaries and memories."""

    def __init__(
        self, memory: Memory, listing: Listing, files: dict[str, Seen], missing: dict[str, Seen]
    ) -> None:
        """`files` are those of `listing`. The `missing` ones are only in the full-text index."""
        self._base, self._core, self._summaries = memory.bases[0], memory.core, memory.summaries()
        self._listing, self._files = listing, files
        self._gone_path = self._base.state_path("gone.jsonl")
        self.present = {path: seen for path, seen in files.items() if not seen.problem}
        self._compare()
        # The new path of each old one, and the hash of each file that went.
        self.renamed: dict[str, str] = {}
        self.removed: dict[str, str] = {}
        # For each path whose content is back, its line of gone.jsonl.
        self.returned: dict[str, Record] = {}
        known = {path: seen.hash for path, seen in missing.items() if not seen.problem}
        known |= {p: self.learned[p].partition(" ")[0] for p in self.learned.keys() - self.present}
        gone = gone_files(self._gone_path)
        self._match({p: each for p, each in known.items() if not self._is_out_of_reach(p)}, gone)
        absent = [*known, *(line["path"] for line in gone)]
        live = memories_of(self._core, self._base) if any(map(self._is_left_out, absent)) else []
        # The memories that have a source which is now left out.
        self.tainted = [m for m in live if any(map(self._is_left_out, sources_of(m.entry)))]

    def __bool__(self) -> bool:
        return bool(self.renamed or self.removed or self.returned or self.tainted)

    def _compare(self) -> None:
        # The version of each file that has a summary.
        self.learned: dict[str, str] = {}  # Freed before its successor is read.
        self.learned = learned = self._summaries.versions(self._base)
        half_learned = self._summaries.half_learned(self._base)
        self.waiting = sorted(
            path
            for path, seen in self.present.items()
            if learned.get(path) != seen.version or path in half_learned
        )

    def doubt_what_vanished(self, repository: Repository) -> Iterator[str]:
        """Count no file as removed if a failed sync is likelier than a decision, and say so."""
        present, learned = self.present, self.learned
        if not self.removed:
            return
        # An index that could not be written still has files whose move was followed long ago.
        kept = {each.hash for each in present.values() if self._is_same_file(each)}
        vanished = {
            path
            for path, content in self.removed.items()
            if path not in self._files and not is_among(path, self._listing.left_out)
            if path in learned or content not in kept
        }
        if vanished:
            vanished -= repository.deleted_since(runs.last_commit(self._base))
        total = len(present) + len(self.removed)
        shares = ((len(vanished), total), (len(vanished & learned.keys()), len(learned)))
        is_empty = not (self._files or self._listing.left_out or self._listing.unreachable)
        is_unmounted = vanished and is_empty and not repository.head()
        if is_unmounted or any(n >= _FEWEST_SUSPECT and 2 * n > whole for n, whole in shares):
            self.removed = {p: each for p, each in self.removed.items() if p not in vanished}
            yield (
                f"{len(vanished):,} of {total:,} files have vanished, as when a drive is not"
                " mounted or a sync is half finished, so none was withdrawn. If the user"
                " deleted them, run `kb scan --confirm-removals`."
            )

    def label_older_summaries(self, text: FullText) -> None:
        """Version 0.1 did not note how it read a file, but its index, if left, shows it."""
        readings = {
            path: seen.version.partition(" ")[2] if is_same else _OTHERWISE
            for path, content, is_same in text.compared_with_older_index()
            if (seen := self.present.get(path)) and self.learned.get(path) == content == seen.hash
        }
        self._relabel({path: each for path, each in readings.items() if each})
        with contextlib.suppress(OSError):
            remove(text.older_path)

    def follow(self, unindex: Callable[[], None]) -> None:
        """`unindex` takes the files that went out of the full text."""
        base, summaries = self._base, self._summaries
        self._withdraw_tainted()
        records = {old: summaries.records_of(base, old) for old in [*self.renamed, *self.removed]}
        gone = [{"path": p, "hash": h, "records": records[p]} for p, h in self.removed.items()]
        if gone:
            append_durably(self._gone_path, b"".join(map(jsonl.line_for, gone)))
        if self.renamed or self.removed or self.returned:
            self._follow_with_memories()
        unindex()
        arrived = {new: records[old] for old, new in self.renamed.items()}
        arrived |= {path: line["records"] for path, line in self.returned.items()}
        moved = [r | {"base": base.path, "path": p} for p, some in arrived.items() for r in some]
        summaries.compact(base, drop={path for path in records if records[path]}, add=moved)
        if self:
            self._compare()
        if back := {(line["path"], line["hash"]) for line in self.returned.values()}:
            lines = [e for e in gone_files(self._gone_path) if (e["path"], e["hash"]) not in back]
            remove_leftovers(self._gone_path)
            write_atomically(self._gone_path, map(jsonl.line_for, lines))

    def doubt_what_is_read_differently(self) -> int:
        """Counts such files, and has their memories confirmed like those of a changed one."""
        paths = {
            path
            for path in filter(self.learned.__contains__, self.waiting)
            if self._is_same_file(seen := self.present[path])
            if self.learned[path] not in (seen.version, version_of(seen.hash, _AGAIN))
        }
        doubted = {}
        for each in memories_of(self._core, self._base, paths) if paths else ():
            before = fingerprints_of(each.entry)
            after = before | {path: OUTDATED for path in each.entry["files"] if path in paths}
            if after != before:
                doubted[each] = each.entry | {"fingerprints": after}
        self._core.write(list(doubted.values()), list(doubted))
        return len(paths)

    def _is_same_file(self, seen: Seen) -> bool:
        """Whether the file has the content that was learned, however it is read now."""
        return bool(seen.hash) and self.learned.get(seen.path, "").startswith(seen.hash)

    def _is_out_of_reach(self, path: str) -> bool:
        """Whether the file may well be a source still, though it cannot be read."""
        if seen := self._files.get(path):
            return not (seen.problem in (PRIVATE, EMPTY) or self._is_same_file(seen))
        return "." in self._listing.unreachable or is_among(path, self._listing.unreachable)

    def _is_left_out(self, path: str) -> bool:
        if path in self.present or path in self.renamed:
            return False
        if seen := self._files.get(path):
            return seen.problem == PRIVATE or self._is_same_file(seen)
        return is_among(path, self._listing.left_out) or self._base.leaves_out(path)

    def _match(self, departed: dict[str, str], gone: list[Record]) -> None:
        """Pair what `departed`, given with its hash, or is long gone, with what has arrived."""
        holders: dict[str, dict[str, None]] = defaultdict(dict)
        named: dict[tuple[str, str], list[str]] = defaultdict(list)
        contents = {*departed.values(), *(line["hash"] for line in gone)}
        alike = (each for each in self.present.values() if each.hash in contents)
        for seen in sorted(alike) if contents else ():
            if not self._is_same_file(seen):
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

    def _relabel(self, readings: dict[str, str]) -> None:
        """Give the summaries of each file another `read_as`."""
        records = (r for path in readings for r in self._summaries.records_of(self._base, path))
        self._summaries.append([each | {"read_as": readings[each["path"]]} for each in records])
        if readings:
            self._compare()

    def _withdraw_tainted(self) -> None:
        """Nobody knows which source gave which words, so the other sources are learned again."""
        others = {p for m in self.tainted for p in m.entry["files"] if not self._is_left_out(p)}
        self._relabel(dict.fromkeys(sorted(others), _AGAIN))
        for entry in (each.entry for each in self.tainted):
            entry[LOST_FILES] = [path for path in sources_of(entry) if path not in others]
        log_outcomes(self._base, {each.id: WITHDRAWN for each in self.tainted})
        self._core.write(retire=self.tainted, reason=WITHDRAWN)

    def _follow_with_memories(self) -> None:
        back = {line["path"]: path for path, line in self.returned.items()}
        went = () if back else [*self.renamed, *self.removed]
        changed = {
            each: entry
            for each in memories_of(self._core, self._base, went)
            if (entry := self._followed(each.entry, back)) != each.entry
        }
        kept = {each: entry for each, entry in changed.items() if entry["files"]}
        orphans = [each for each in changed if each not in kept]
        for each in orphans:
            each.entry[LOST_FILES] = changed[each][LOST_FILES]
        revived = list(self._revived(back)) if back else []
        outcomes = {each.id: WITHDRAWN for each in orphans}
        log_outcomes(self._base, outcomes | {entry["id"]: RESTORED for entry in revived})
        self._core.write([*kept.values(), *revived], list(kept))
        self._core.write(retire=orphans, reason=WITHDRAWN)

    def _revived(self, back: dict[str, str]) -> Iterator[Entry]:
        """The withdrawn memories whose source is back, unless another has taken their place."""
        live = (each.entry for each in memories_of(self._core, self._base))
        taken = {name for entry in live for name in (entry["id"], title_key(entry["title"]))}
        for entry in retired(self._base, WITHDRAWN):
            is_back = not back.keys().isdisjoint(as_list(entry.get(LOST_FILES)))
            if is_back and taken.isdisjoint((entry["id"], title_key(entry["title"]))):
                stayed = [p for p in sources_of(entry) if p in self.present and p not in back]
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
        if prints := fingerprints_of(entry):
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
            records = jsonl.objects_at(line, "records")
            latest[line["path"], line["hash"]] = line | {"records": records}
    return list(latest.values())
