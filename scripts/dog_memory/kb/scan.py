"""A scan: pulls, indexes, follows moved files, and writes the queue of what waits to be learned."""

from __future__ import annotations

import contextlib
import math
import os
import time
from collections import defaultdict, namedtuple
from itertools import filterfalse

from dog_memory.core import clock
from dog_memory.core.errors import DogError
from dog_memory.core.files import remove
from dog_memory.core.programs import find_program
from dog_memory.formats import reader
from dog_memory.kb import batch, note, registry, runs
from dog_memory.kb.fulltext import FullText, Seen
from dog_memory.kb.memories import LOST_FILES, OUTDATED, memories_of, remember_location, sources_of
from dog_memory.kb.pull import Repository
from dog_memory.kb.renames import Departures
from dog_memory.kb.runs import Run
from dog_memory.kb.walk import Listing, is_among, modified_in, path_in, top_folder
from dog_memory.search.index import recovering
from dog_memory.store.entries import WITHDRAWN
from dog_memory.store.entry import fingerprints_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from dog_memory.store.entry import Found
    from dog_memory.store.memory import Memory
    from dog_memory.store.mirror import Progress, Record

    Files = dict[str, Seen]

# Any of `only`, `newest` and `everything` replaces the selection of a run that is under way.
ScanOptions = namedtuple("ScanOptions", "pull only newest everything confirm_removals")

_LARGE_RUN_FILES, _LARGE_RUN_TOKENS = 50, 100_000
_MOST_LANES, _TOKENS_FOR_A_READER = 4, 100_000
# Fewer files than this may go without a question, however small the base.
_FEWEST_SUSPECT = 4
_TOKENS_PER_COMMIT = 1_500_000
# Some file systems keep time this coarsely, so a second edit could leave the stamp as it is.
_UNSETTLED_SECONDS = 2
# A summary with one of these as its `read_as` is of no file's version, so that the file waits.
_AGAIN, _OTHERWISE = "again", "otherwise"


class Scan:
    """Of the one base that `memory` shows."""

    def __init__(self, memory: Memory, options: ScanOptions) -> None:
        self._memory, self._base, self._summaries = memory, memory.bases[0], memory.summaries()
        self._options = options
        self._repository = Repository(self._base)
        self._text = FullText(self._base)
        # The version of each file that has a summary.
        self._learned: dict[str, str] = {}
        self._present: Files = {}
        # The keys of `kb scan --json`.
        self._found: Record = {"base": self._base.path, "files": 0, "unselected": 0}
        for key in ("removed", "renamed", "returned", "skipped", "notes"):
            self._found[key] = []

    def carry_out(self) -> Record:
        base, text, found = self._base, self._text, self._found
        with text.lock():
            pull = self._repository.pull() if self._options.pull else None
            head, listing = self._repository.head(), Listing(base)
            if "." in listing.unreachable:
                found["notes"].append(f"{base.why_missing()} Nothing was withdrawn.")
                return found | self._size_of(Run({}), [])
            folders = list(map(self._folder, self._options.only))
            found["notes"] += [*registry.adopt(self._memory, base), *listing.notes]
            progress = self._memory.patience.progress
            files, missing = recovering([text.index], lambda: _refresh(text, listing, progress))
            self._present = {path: seen for path, seen in files.items() if not seen.problem}
            problems = {path: seen.problem for path, seen in files.items() if seen.problem}
            skipped = sorted((listing.left_out | listing.unreachable | problems).items())
            found["files"] = len(self._present)
            found["skipped"] = [{"path": path, "reason": reason} for path, reason in skipped]
            with self._summaries:
                runs.finish_if_done(base, self._summaries)
                number = max(int(time.time() * 1000), self._summaries.scan_of(base) + 1)
                run, relearning = self._catch_up(number, listing, files, missing)
                self._write_queue(run, number, folders, listing)
                run.scanned, run.head, run.files = clock.now(), head, found["files"]
                run.skipped, run.notes = runs.by_reason(skipped), found["notes"]
                run.pull = run.pull if pull is None else pull
                (runs.save if found["pending"] else runs.finish)(base, run)
            note.keep_extracts(base, (seen.hash for seen in self._present.values()))
        return found | {"notes": list(filter(None, [pull, *found["notes"], *relearning]))}

    def _folder(self, spelled: str) -> str:
        path = path_in(self._base, spelled)
        if path is None or not os.path.exists(self._base.file(path)):
            raise DogError(f'The base has no folder "{spelled}". Give its path from the top.')
        return path

    # What was learned

    def _catch_up(
        self, number: int, listing: Listing, files: Files, missing: Files
    ) -> tuple[Run, list[str]]:
        """Bring summaries and memories in line with the files. Gives the run, and notes."""
        base, core, summaries, text = self._base, self._memory.core, self._summaries, self._text
        self._learned = summaries.versions(base)
        self._date_older_summaries()
        departures = self._departures(listing, files, missing)
        left = missing.keys() & {*departures.removed, *departures.renamed}
        left |= {path for path, seen in missing.items() if seen.problem}

        def is_left_out(path: str) -> bool:
            if path in self._present or path in departures.renamed:
                return False
            if path in files:
                return files[path].problem == note.PRIVATE or self._is_same_file(files[path])
            return is_among(path, listing.left_out) or base.leaves_out(path)

        def unindex() -> None:
            recovering([text.index], lambda: text.drop(left, commit=True))

        run = runs.load(base)
        if not run.started:
            remember_location(core, base)
        with core:
            live = memories_of(core, base)
            tainted = [each for each in live if any(map(is_left_out, sources_of(each.entry)))]
            if not run.started or (run.finished and (departures or tainted or self._waiting())):
                remove(base.state_path("run.jsonl"))
                run = Run({"started": clock.now(), "first_scan": number})
                runs.save(base, run)
            self._withdraw(tainted, is_left_out)
            departures.follow(self._memory, self._present, unindex)
            if departures or tainted:
                self._learned = summaries.versions(base)
            read_differently = self._doubt_what_is_read_differently()
        self._found["removed"] = sorted(departures.removed)
        self._found["returned"] = sorted(departures.returned)
        self._found["renamed"] = sorted(departures.renamed.items())
        run.removed += len(departures.removed)
        run.renamed += len(departures.renamed)
        run.withdrawn += len(tainted)
        run.read_differently = max(run.read_differently, read_differently)
        return run, list(runs.relearning_notes(len(tainted), read_differently))

    def _is_same_file(self, seen: Seen) -> bool:
        """Whether the file has the content that was learned, however it is read now."""
        return bool(seen.hash) and self._learned.get(seen.path, "").startswith(seen.hash)

    def _relabel(self, readings: dict[str, str]) -> None:
        """Give the summaries of each file another `read_as`."""
        records = (r for path in readings for r in self._summaries.records_of(self._base, path))
        self._summaries.append([each | {"read_as": readings[each["path"]]} for each in records])

    def _date_older_summaries(self) -> None:
        """The first release did not note how it read a file, but its index, if left, shows it."""
        readings = {}
        for path, content, is_same in self._text.compared_with_older_index():
            seen = self._present.get(path)
            if seen and self._learned.get(path) == content == seen.hash:
                readings[path] = seen.version.partition(" ")[2] if is_same else _OTHERWISE
        if readings := {path: each for path, each in readings.items() if each}:
            self._relabel(readings)
            self._learned = self._summaries.versions(self._base)
        self._text.discard_older_index()

    def _departures(self, listing: Listing, files: Files, missing: Files) -> Departures:
        def is_out_of_reach(path: str) -> bool:
            """Whether the file may well be a source still, though it cannot be read."""
            if seen := files.get(path):
                return not (seen.problem in (note.PRIVATE, note.EMPTY) or self._is_same_file(seen))
            return is_among(path, listing.unreachable)

        learned, present = self._learned, self._present
        known = {path: seen.hash for path, seen in missing.items() if not seen.problem}
        known |= {path: learned[path].partition(" ")[0] for path in learned.keys() - present.keys()}
        departed = {path: each for path, each in known.items() if not is_out_of_reach(path)}
        arrived = filterfalse(self._is_same_file, present.values())
        departures = Departures(self._base, departed, arrived)
        # An index that could not be written still has files whose move was followed long ago.
        kept = {each.hash for each in present.values() if departed and self._is_same_file(each)}
        vanished = {
            path
            for path, content in departures.removed.items()
            if path not in files and not is_among(path, listing.left_out)
            if path in learned or content not in kept
        }
        if vanished and not self._options.confirm_removals:
            vanished -= self._repository.deleted_since(runs.last_commit(self._base))
            total = len(present) + len(departures.removed)
            shares = ((len(vanished), total), (len(vanished & learned.keys()), len(learned)))
            is_unmounted = listing.is_empty() and not self._repository.head()
            if is_unmounted or any(n >= _FEWEST_SUSPECT and 2 * n > whole for n, whole in shares):
                for path in vanished:
                    del departures.removed[path]
                self._found["notes"].append(
                    f"{len(vanished):,} of {total:,} files have vanished, as when a drive is not"
                    " mounted or a sync is half finished, so none was withdrawn. If the user"
                    " deleted them, run `kb scan --confirm-removals`."
                )
        return departures

    def _withdraw(self, memories: list[Found], is_left_out: Callable[[str], bool]) -> None:
        """Nobody knows which source gave which words, so the other sources are learned again."""
        others = {p for each in memories for p in each.entry["files"] if not is_left_out(p)}
        self._relabel(dict.fromkeys(sorted(others), _AGAIN))
        for entry in (each.entry for each in memories):
            entry[LOST_FILES] = [p for p in sources_of(entry) if p not in others]
        runs.log(self._base, {each.id: WITHDRAWN for each in memories})
        self._memory.core.write(retire=memories, reason=WITHDRAWN)

    def _doubt_what_is_read_differently(self) -> int:
        """Counts such files, and has their memories confirmed like those of a changed one."""
        paths = {
            path
            for path, version in self._learned.items()
            if (seen := self._present.get(path)) and version != seen.version
            if self._is_same_file(seen) and not version.endswith(_AGAIN)
        }
        doubted = {}
        for each in memories_of(self._memory.core, self._base) if paths else ():
            before = fingerprints_of(each.entry)
            after = before | {path: OUTDATED for path in each.entry["files"] if path in paths}
            if after != before:
                doubted[each] = each.entry | {"fingerprints": after}
        self._memory.core.write(list(doubted.values()), list(doubted))
        return len(paths)

    # What waits

    def _waiting(self) -> list[str]:
        half_learned = self._summaries.half_learned(self._base)
        return sorted(
            path
            for path, seen in self._present.items()
            if self._learned.get(path) != seen.version or path in half_learned
        )

    def _write_queue(self, run: Run, number: int, folders: list[str], listing: Listing) -> None:
        """Files that changed since they, or the last commit, were learned go first."""
        base, summaries, options = self._base, self._summaries, self._options
        if folders or options.newest or options.everything:
            run.only, run.newest, run.picked, run.is_sized = folders, options.newest, [], True
        queue = waiting = self._waiting()
        if run.only and "." not in run.only:
            queue = [path for path in waiting if is_among(path, run.only)]
        if options.newest and queue:
            committed = self._repository.commit_times()
            modified = {path: modified_in(listing.stamps[path]) for path in queue}
            ages = {path: (committed.get(path, each), each) for path, each in modified.items()}
            run.picked = sorted(queue, key=ages.__getitem__, reverse=True)[: options.newest]
        if run.newest:
            queue = list(filter(set(waiting).__contains__, run.picked))
        if queue:
            urgent = self._repository.touched_since(runs.last_commit(base)).union(self._learned)
            queue = sorted(queue, key=lambda path: path not in urgent) if urgent else queue
        run.unselected = self._found["unselected"] = len(waiting) - len(queue)
        self._found |= self._size_of(run, queue)
        if summaries.scan_of(base) < run.first_scan or summaries.waiting(base) != queue:
            sizes = [self._present[path].tokens for path in queue]
            summaries.write_queue(base, {"scan": number, "paths": queue, "sizes": sizes})

    def _size_of(self, run: Run, queue: list[str]) -> Record:
        seen, in_folder = [self._present[path] for path in queue], defaultdict(list)
        for each in seen:
            in_folder[top_folder(each.path)].append(each.tokens)
        folders = {k: {"files": len(some), "tokens": sum(some)} for k, some in in_folder.items()}
        batches, written = sum(each.batches for each in seen), sum(each.written for each in seen)
        tokens = sum(folder["tokens"] for folder in folders.values())
        is_large = len(queue) > _LARGE_RUN_FILES or tokens > _LARGE_RUN_TOKENS
        is_asked = run.is_sized or (is_large and self._summaries.count(self._base, run.first_scan))
        return {
            "added": [path for path in queue if path not in self._learned],
            "changed": [path for path in queue if path in self._learned],
            "pending": len(queue),
            "tokens": tokens,
            "tokens_read": tokens - written,
            "tokens_written": written,
            # Whether the user has yet to say how much of a large run to do.
            "ask_size": is_large and not is_asked,
            "folders": folders,
            "batches": math.ceil(batches),
            "lanes": min(math.ceil(batches / 2), len(queue), _MOST_LANES) if batches > 1 else 0,
            "batches_per_reader": max(int(_TOKENS_FOR_A_READER * batches / (tokens or 1)), 1),
        }


def build(text: FullText, progress: Progress | None) -> None:
    """For a search that finds no index. What was learned is left alone."""
    with contextlib.nullcontext() if text.index.is_temporary else text.lock():
        listing = Listing(text.base)
        if not text.is_built() and listing.stamps:
            _refresh(text, listing, progress)


def _refresh(text: FullText, listing: Listing, progress: Progress | None) -> tuple[Files, Files]:
    """Index what is new in `listing`, in steps, so that a build that is cut short resumes.

    Returns its files, and the indexed ones that it lacks.
    """
    missing = text.files(
        reader=(reader.VERSION, ""),
        encoding=(text.base.encoding, ""),
        pdftotext=(find_program("pdftotext"), ".pdf"),
    )
    files, uncommitted = {}, 0
    for number, (path, stamp) in enumerate(listing.stamps.items()):
        seen = missing.pop(path, None)
        if seen is None or seen.stamp != stamp:
            seen = _read(text, path, stamp, seen)
            text.put(seen)
            uncommitted += seen.tokens
            if uncommitted > _TOKENS_PER_COMMIT:
                text.index.commit()
                uncommitted = 0
            if progress:
                progress(number, len(listing.stamps))
        files[path] = seen
    if not text.is_built():
        text.index.set_state(built=True)
    text.index.commit()
    return files, missing


def _read(text: FullText, path: str, stamp: str, before: Seen | None) -> Seen:
    stamp = stamp if abs(time.time() - modified_in(stamp)) >= _UNSETTLED_SECONDS else ""
    data = None
    try:
        data = reader.read_bytes(text.base.file(path))
        if before and before.hash == note.content_hash(data):
            return before._replace(stamp=stamp)
        read = note.Note(text.base, path, data)
    except reader.Unreadable as error:
        text.drop([path])
        known = ("", "") if data is None else (stamp, note.content_hash(data))
        return Seen(path, *known, str(error), "", 0, 0, 0)
    text.drop([path] if before else ())
    has_headings = read.is_markdown or read.kind == "document"
    text.add_sections(read, note.sections(read.text, has_headings))
    return Seen(path, stamp, read.hash, "", read.version, *batch.cost_of(read, len(data)))
