"""A scan: pulls, indexes, follows moved files, and writes the queue of what waits to be learned."""

from __future__ import annotations

import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from dog_memory.core import clock
from dog_memory.kb import changes, extracts, indexing, runs, selection, sources
from dog_memory.kb.fulltext import FullText
from dog_memory.kb.memories import remember_location
from dog_memory.kb.pull import Repository
from dog_memory.kb.walk import Listing, top_folder
from dog_memory.search.index import recovering
from dog_memory.store.summaries import Summaries

if TYPE_CHECKING:
    from dog_memory.kb.indexing import Seen
    from dog_memory.store.bases import Base
    from dog_memory.store.mirror import Progress

LARGE_RUN_FILES = 50
LARGE_RUN_TOKENS = 100_000
_SKIPPED_PATHS_KEPT = 50


@dataclass
class Options:
    pull: bool = True
    # Any of these three replaces the selection of a run that is under way.
    only: list[str] = field(default_factory=list)
    newest: int = 0
    everything: bool = False
    confirm_removals: bool = False


@dataclass
class Findings:
    """The keys of `kb scan --json`."""

    base: str
    files: int = 0
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    renamed: list[tuple[str, str]] = field(default_factory=list)
    returned: list[str] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)
    pending: int = 0
    unselected: int = 0
    tokens: int = 0
    # Whether the run is large and the user has yet to say how much of it to do.
    ask_size: bool = False
    # The pending `files` and `tokens` in each top folder.
    folders: dict[str, dict[str, int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def scan(base: Base, options: Options, progress: Progress | None = None) -> Findings:
    return _Scan(base, options).carry_out(progress)


def by_reason(skipped: list[dict[str, str]]) -> dict[str, Any]:
    paths = defaultdict(list)
    for each in skipped:
        paths[each["reason"]].append(each["path"])
    return {
        reason: {"count": len(some), "paths": some[:_SKIPPED_PATHS_KEPT]}
        for reason, some in paths.items()
    }


class _Scan:
    def __init__(self, base: Base, options: Options) -> None:
        self._base = base
        self._options = options
        self._repository = Repository(base)
        self._text = FullText(base)
        self._summaries = Summaries()
        self._found = Findings(base.path)
        self._number = 0
        self._learned: dict[str, str] = {}

    def carry_out(self, progress: Progress | None) -> Findings:
        text, found = self._text, self._found
        with text.lock():
            pull = self._repository.pull() if self._options.pull else None
            found.notes += filter(None, [pull])
            head = self._repository.head()
            listing = Listing(self._base)
            if "." in listing.unreachable:
                found.notes.append(f"{self._base.why_missing()} Nothing was withdrawn.")
                return found
            folders = [selection.folder_in(self._base, each) for each in self._options.only]
            found.notes += listing.notes
            files, missing = recovering(
                [text.index], lambda: indexing.refresh(text, listing, progress)
            )
            self._list_skipped(listing, files)
            with self._summaries:
                self._take_stock()
                moves = self._find_moves(listing, files, missing)
                waiting = self._waiting(files)
                run = self._run_for(has_news=bool(moves or waiting))
                self._follow(moves, missing)
                waiting = self._waiting(files) if moves else waiting
                queue = self._select(run, folders, waiting, listing)
                found.unselected = len(waiting) - len(queue)
                self._write_queue(run, queue)
                self._measure(run, queue, files)
                self._save(run, head, pull)
            extracts.keep_only(self._base, (seen.hash for seen in files.values()))
        return found

    def _take_stock(self) -> None:
        base, summaries = self._base, self._summaries
        runs.finish_if_done(base, summaries)
        last_scan = summaries.scan_of(base)
        self._number = max(int(time.time() * 1000), last_scan + 1)
        self._learned = summaries.hashes(base)

    def _list_skipped(self, listing: Listing, files: dict[str, Seen]) -> None:
        problems = {path: seen.problem for path, seen in files.items() if seen.problem}
        reasons = sorted((listing.left_out | listing.unreachable | problems).items())
        self._found.skipped = [{"path": path, "reason": reason} for path, reason in reasons]
        self._found.files = len(files) - len(problems)

    def _find_moves(
        self, listing: Listing, files: dict[str, Seen], missing: dict[str, Seen]
    ) -> sources.Moves:
        base, learned = self._base, self._learned
        present = {path: seen.hash for path, seen in files.items() if not seen.problem}
        known = {path: seen.hash for path, seen in missing.items() if not seen.problem} | learned
        departed = {
            path: known[path]
            for path in known.keys() - present.keys()
            if not changes.is_out_of_reach(path, listing, files)
        }
        arrived = {path: each for path, each in present.items() if learned.get(path) != each}
        moves = changes.find_moves(departed, arrived, sources.gone_files(base))
        # An index that could not be written still has files whose move was followed long ago.
        kept = set(learned.values()) & set(present.values())
        vanished = {
            path
            for path, content in moves.removed.items()
            if changes.has_vanished(path, listing) and (path in learned or content not in kept)
        }
        if vanished and not self._options.confirm_removals:
            vanished -= self._repository.deleted_since(runs.last_commit(base))
            total = len(present) + len(moves.removed)
            is_unmounted = listing.is_empty() and not self._repository.head()
            if (
                is_unmounted
                or changes.is_suspect(len(vanished), total)
                or changes.is_suspect(len(vanished & learned.keys()), len(learned))
            ):
                moves.removed = {p: each for p, each in moves.removed.items() if p not in vanished}
                self._found.notes.append(
                    f"{len(vanished):,} of {total:,} files have vanished, as when a drive is not"
                    " mounted or a sync is half finished, so none was withdrawn. If the user"
                    " deleted them, run `kb scan --confirm-removals`."
                )
        return moves

    def _follow(self, moves: sources.Moves, missing: dict[str, Seen]) -> None:
        base, summaries, found = self._base, self._summaries, self._found
        left = missing.keys() & {*moves.removed, *moves.renamed}
        left |= {path for path, seen in missing.items() if seen.problem}

        def unindex() -> None:
            recovering([self._text.index], lambda: indexing.drop(self._text, left))

        if moves:
            sources.follow(base, summaries, moves, unindex)
            self._learned = summaries.hashes(base)
        else:
            unindex()
            summaries.compact(base)
        found.removed, found.returned = sorted(moves.removed), sorted(moves.returned)
        found.renamed = sorted(moves.renamed.items())

    def _run_for(self, has_news: bool) -> runs.Run:
        """The run that is under way, else a new one; with no news, the last one."""
        run = runs.load(self._base)
        if not run.started:
            remember_location(self._base)
        if not run.started or (has_news and run.finished):
            run = runs.start(self._base, self._number)
            runs.save(self._base, run)
        return run

    def _waiting(self, files: dict[str, Seen]) -> list[str]:
        half_learned = self._summaries.half_learned(self._base)
        return sorted(
            path
            for path, seen in files.items()
            if not seen.problem and (self._learned.get(path) != seen.hash or path in half_learned)
        )

    def _select(
        self, run: runs.Run, folders: list[str], waiting: list[str], listing: Listing
    ) -> list[str]:
        """The queue. Files that changed since they, or the last commit, were learned go first."""
        options = self._options
        if folders or options.newest or options.everything:
            run.only, run.newest, run.picked, run.is_sized = folders, options.newest, [], True
        if not waiting:
            return []
        if options.newest:
            within, committed = selection.within(waiting, folders), self._repository.commit_times()
            run.picked = selection.newest(within, options.newest, listing.stamps, committed)
        urgent = self._repository.touched_since(runs.last_commit(self._base))
        return selection.queue_for(run, waiting, urgent.union(self._learned))

    def _write_queue(self, run: runs.Run, queue: list[str]) -> None:
        base, summaries = self._base, self._summaries

        if summaries.scan_of(base) < run.first_scan or summaries.waiting(base) != queue:
            summaries.write_queue(base, self._number, queue)

    def _measure(self, run: runs.Run, queue: list[str], files: dict[str, Seen]) -> None:
        found, summaries = self._found, self._summaries
        found.added = [path for path in queue if path not in self._learned]
        found.changed = [path for path in queue if path in self._learned]
        found.pending = len(queue)
        for path in queue:
            size = found.folders.setdefault(top_folder(path), {"files": 0, "tokens": 0})
            size["files"] += 1
            size["tokens"] += files[path].tokens
        found.tokens = sum(size["tokens"] for size in found.folders.values())
        found.ask_size = (
            (found.pending > LARGE_RUN_FILES or found.tokens > LARGE_RUN_TOKENS)
            and not run.is_sized
            and not summaries.count(self._base, run.first_scan)
        )

    def _save(self, run: runs.Run, head: str, pull: str | None) -> None:
        found = self._found
        run.scanned, run.head, run.files = clock.now(), head, found.files
        run.unselected, run.skipped = found.unselected, by_reason(found.skipped)
        run.removed += len(found.removed)
        run.renamed += len(found.renamed)
        run.pull = run.pull if pull is None else pull
        run.notes = [note for note in found.notes if note != pull]
        (runs.save if found.pending else runs.finish)(self._base, run)
