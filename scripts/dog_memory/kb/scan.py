"""A scan: pulls, indexes, follows what changed, and queues what waits to be learned."""

from __future__ import annotations

import contextlib
import math
import os
import time
from collections import defaultdict, namedtuple
from collections.abc import Iterable, Iterator

from dog_memory.core import clock
from dog_memory.core.errors import DogError
from dog_memory.core.files import remove
from dog_memory.core.jsonl import Record
from dog_memory.core.paths import knowledge_home, names_in, with_tilde
from dog_memory.core.programs import find_program
from dog_memory.formats import reader
from dog_memory.formats.builder import Unreadable
from dog_memory.kb import batch, note, registry, runs
from dog_memory.kb.changes import Changes
from dog_memory.kb.fulltext import FullText, Seen
from dog_memory.kb.memories import remember_location
from dog_memory.kb.pull import Repository
from dog_memory.kb.runs import Run
from dog_memory.kb.walk import Listing, is_among, path_in, top_folder
from dog_memory.search.index import recovering
from dog_memory.store.memory import Memory
from dog_memory.store.mirror import OnProgress

# Any of `only`, `newest` and `everything` replaces the selection of a run that is under way.
ScanOptions = namedtuple("ScanOptions", "pull only newest everything confirm_removals")

_LARGE_RUN_FILES, _LARGE_RUN_TOKENS = 50, 100_000
_MOST_LANES, _TOKENS_FOR_A_READER = 4, 100_000
_TOKENS_PER_COMMIT = 2_000_000


class Scan:
    """Of the one base that `memory` shows."""

    def __init__(self, memory: Memory, options: ScanOptions) -> None:
        self._memory, self._base, self._summaries = memory, memory.bases[0], memory.summaries()
        self._options, self._repository = options, Repository(self._base)
        self._text = FullText(self._base)

    def carry_out(self) -> Record:
        """Gives the keys of `kb scan --json`."""
        base, text, summaries = self._base, self._text, self._summaries
        with text.lock():
            pull = self._repository.pull() if self._options.pull else None
            head, listing = self._repository.head(), Listing(base).walk()
            if "." in listing.unreachable:
                notes = [f"{base.why_missing()} Nothing was withdrawn."]
                return self._result(Run({}), Changes(self._memory, listing, {}, {}), [], [], notes)
            folders = list(map(self._folder, self._options.only))
            notes = [*registry.adopt(self._memory, base), *listing.notes, *_conflict_copies()]
            progress = self._memory.patience.progress
            files, missing = recovering([text.index], lambda: _refresh(text, listing, progress))
            listing.stamps.clear()  # `files` has them now, and they take much memory.
            problems = {path: seen.problem for path, seen in files.items() if seen.problem}
            skipped = sorted((listing.left_out | listing.unreachable | problems).items())
            with summaries, self._memory.core:
                runs.finish_if_done(base, summaries)
                changes = Changes(self._memory, listing, files, missing)
                if not self._options.confirm_removals:
                    notes += changes.doubt_what_vanished(self._repository)
                number = max(int(time.time() * 1000), summaries.scan_of(base) + 1)
                run, relearning = self._follow(changes, number, missing)
                queue = self._queue(run, changes, folders)
                if summaries.scan_of(base) < run.first_scan or summaries.waiting(base) != queue:
                    sizes = [files[path].tokens for path in queue]
                    summaries.write_queue(base, {"scan": number, "paths": queue, "sizes": sizes})
                run.scanned, run.head, run.files = clock.now(), head, len(changes.present)
                run.skipped, run.notes = runs.by_reason(skipped), notes
                run.pull = run.pull if pull is None else pull
                (runs.save if queue else runs.finish)(base, run)
            note.keep_extracts(base, ((path, each.stamp) for path, each in changes.present.items()))
        return self._result(run, changes, queue, skipped, [pull, *notes, *relearning])

    def _folder(self, spelled: str) -> str:
        path = path_in(self._base, spelled)
        if path is None or not os.path.exists(self._base.file(path)):
            raise DogError(f'The base has no folder "{spelled}". Give its path from the top.')
        return path

    def _follow(
        self, changes: Changes, number: int, missing: dict[str, Seen]
    ) -> tuple[Run, list[str]]:
        """Within the run that is under way, or else a new one. Gives that run, and notes."""
        base, text, run = self._base, self._text, runs.load(self._base)

        def unindex() -> None:
            for path, seen in missing.items():
                if seen.problem or path in changes.removed or path in changes.renamed:
                    text.drop(path)
            text.index.commit()

        changes.label_older_summaries(text)
        if not run.started:
            remember_location(self._memory.core, base)
        if not run.started or (run.finished and (changes or changes.waiting)):
            remove(base.state_path("run.jsonl"))
            run = Run({"started": clock.now(), "first_scan": number})
            runs.save(base, run)
        changes.follow(lambda: recovering([text.index], unindex))
        read_differently = changes.doubt_what_is_read_differently()
        run.removed += len(changes.removed)
        run.renamed += len(changes.renamed)
        run.withdrawn += len(changes.tainted)
        run.read_differently = max(run.read_differently, read_differently)
        return run, list(runs.relearning_notes(len(changes.tainted), read_differently))

    def _queue(self, run: Run, changes: Changes, folders: list[str]) -> list[str]:
        """Files that changed since they, or the last commit, were learned go first."""
        base, options = self._base, self._options
        if folders or options.newest or options.everything:
            run.only, run.newest, run.picked, run.is_sized = folders, options.newest, [], True
        queue = waiting = changes.waiting
        if run.only and "." not in run.only:
            queue = [path for path in waiting if is_among(path, run.only)]
        if options.newest and queue:
            run.picked = self._repository.newest_first(queue)[: options.newest]
        if run.newest:
            queue = list(filter(set(waiting).__contains__, run.picked))
        run.unselected = len(waiting) - len(queue)
        if not queue:
            return []
        urgent = self._repository.touched_since(runs.last_commit(base)).union(changes.learned)
        return sorted(queue, key=urgent.__contains__, reverse=True)

    def _result(
        self,
        run: Run,
        changes: Changes,
        queue: list[str],
        skipped: list[tuple[str, str]],
        notes: Iterable[str | None],
    ) -> Record:
        in_folder, batches, written = defaultdict(list), 0, 0
        for seen in map(changes.present.__getitem__, queue):
            in_folder[top_folder(seen.path)].append(seen.tokens)
            batches, written = batches + seen.batches, written + seen.written
        tokens = sum(map(sum, in_folder.values()))
        is_large = len(queue) > _LARGE_RUN_FILES or tokens > _LARGE_RUN_TOKENS
        is_unsized = is_large and not run.is_sized
        return {
            "base": self._base.path,
            "files": run.files,
            "added": [path for path in queue if path not in changes.learned],
            "changed": [path for path in queue if path in changes.learned],
            "removed": sorted(changes.removed),
            "renamed": sorted(changes.renamed.items()),
            "returned": sorted(changes.returned),
            "skipped": [{"path": path, "reason": reason} for path, reason in skipped],
            "pending": len(queue),
            "unselected": run.unselected,
            "tokens": tokens,
            "tokens_read": tokens - written,
            "tokens_written": written,
            # Whether the user has yet to say how much of a large run to do.
            "ask_size": is_unsized and not self._summaries.count(self._base, run.first_scan),
            "folders": {k: {"files": len(v), "tokens": sum(v)} for k, v in in_folder.items()},
            "batches": math.ceil(batches),
            "lanes": min(math.ceil(batches / 2), len(queue), _MOST_LANES) if batches > 2 else 0,
            "batches_per_reader": max(int(_TOKENS_FOR_A_READER * batches / (tokens or 1)), 1),
            "notes": list(filter(None, notes)),
        }


def _conflict_copies() -> Iterator[str]:
    """Names those that a sync tool left of index.jsonl. An editor's backup has another ending."""
    for name in sorted(set(names_in(knowledge_home())) - {"index.jsonl"}):
        if name.startswith("index") and (name.endswith(".jsonl") or "conflict" in name.lower()):
            yield (
                f"{with_tilde(knowledge_home(name))} is a copy that dog does not read."
                " Move the lines that you want into index.jsonl, then delete it."
            )


def build(text: FullText, progress: OnProgress | None) -> None:
    """For a search that finds no index. What was learned is left alone."""
    with contextlib.nullcontext() if text.index.is_temporary else text.lock():
        listing = Listing(text.base).walk()
        if not text.is_built() and listing.stamps:
            _refresh(text, listing, progress)


def _refresh(
    text: FullText, listing: Listing, progress: OnProgress | None
) -> tuple[dict[str, Seen], dict[str, Seen]]:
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
        files[seen.path] = seen
    if not text.is_built():
        text.index.set_state(built=True)
    text.index.commit()
    return files, missing


def _read(text: FullText, path: str, stamp: str, before: Seen | None) -> Seen:
    data = None
    try:
        data = reader.read_bytes(text.base.file(path))
        if before and before.hash == note.content_hash(data):
            return before._replace(stamp=stamp)
        read = note.Note(text.base, path, stamp, data)
    except Unreadable as error:
        text.drop(path)
        known = ("", "") if data is None else (stamp, note.content_hash(data))
        return Seen(path, *known, str(error), "", 0, 0, 0)
    if before:
        text.drop(path)
    has_headings = read.is_markdown or reader.kind_of(path) == "document"
    text.add_sections(read, note.sections(read.text(), has_headings))
    return Seen(path, stamp, read.hash, "", read.version, *batch.cost_of(read, len(data)))
