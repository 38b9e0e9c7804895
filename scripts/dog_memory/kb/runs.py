"""A run, which learns what a scan found in any number of batches and sessions, and its report."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from dog_memory.core import clock, git, jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.files import remove_leftovers, write_atomically
from dog_memory.core.jsonl import Record
from dog_memory.core.paths import first_bytes, knowledge_home
from dog_memory.core.text import counted, decode
from dog_memory.kb.memories import CREATED, UPDATED, retired, sources_of
from dog_memory.kb.walk import top_folder
from dog_memory.store.bases import Base
from dog_memory.store.entries import WITHDRAWN
from dog_memory.store.entry import as_text
from dog_memory.store.memory import Memory
from dog_memory.store.summaries import Summaries

_SKIPPED_PATHS_KEPT = 50
_THEMES_PER_FOLDER = 5
_MOST_KEYWORDS = 15


class Run:
    def __init__(self, stored: Record) -> None:
        self.started = self.finished = self.scanned = self.head = self.pull = ""
        # Records with this scan number or a later one were made in this run.
        self.first_scan = 0
        # The selection: these folders, and of those the newest so many, which were `picked`.
        self.only: list[str] = []
        self.picked: list[str] = []
        self.newest = self.unselected = 0
        # Whether the user has said how much to learn, so that a resumed run does not ask again.
        self.is_sized = False
        self.files = self.renamed = self.removed = self.read_differently = 0
        # How many memories went because a source was left out.
        self.withdrawn = 0
        # For each reason, a `count` and the first `paths`.
        self.skipped: Record = {}
        self.notes: list[str] = []
        usable = {k: stored[k] for k, v in vars(self).items() if type(stored.get(k)) is type(v)}
        vars(self).update(usable)


def load(base: Base) -> Run:
    """The latest run. It has not `started` if there is none, or if its file is damaged."""
    try:
        return Run(jsonl.read_json(base.state_path("run.json")))
    except DogError:
        return Run({})


def save(base: Base, run: Run) -> None:
    remove_leftovers(base.state_path("run.json"))
    jsonl.write_json(base.state_path("run.json"), vars(run))


def finish(base: Base, run: Run) -> None:
    """End the run. Its commit is noted only if no file was left out of the selection."""
    for path in _commit_files(base) if run.head and not run.unselected else ():
        remove_leftovers(path)
        write_atomically(path, f"{run.head}\n".encode())
    run.finished = run.finished or clock.now()
    save(base, run)


def finish_if_done(base: Base, summaries: Summaries) -> None:
    with summaries:
        if not summaries.pending(base) and (run := load(base)).scanned and not run.finished:
            finish(base, run)


def last_commit(base: Base) -> str:
    """Of the base's last finished run, else of any base's. Empty if there is none."""
    texts = (decode(first_bytes(path, 1000), lossy=True).strip() for path in _commit_files(base))
    return next(filter(git.is_commit_id, texts), "")


def by_reason(skipped: Iterable[tuple[str, str]]) -> Record:
    paths = defaultdict(list)
    for path, reason in skipped:
        paths[reason].append(path)
    return {
        k: {"count": len(some), "paths": some[:_SKIPPED_PATHS_KEPT]} for k, some in paths.items()
    }


def relearning_notes(withdrawn: int, read_differently: int) -> Iterator[str]:
    if withdrawn:
        amount = counted(withdrawn, "memory was", "memories were")
        yield f"{amount} withdrawn, as a source is now left out. Other sources are queued again."
    if read_differently:
        amount = counted(read_differently, "file")
        yield f"Queued again: {amount} that dog may now read differently."


def report(memory: Memory) -> Record:
    """Of the latest run, in however many sessions it took place."""
    (base,), summaries = memory.bases, memory.summaries()
    if not load(base).scanned:
        raise DogError(f"{base.name} has had no run yet. Start one with `kb scan`.")
    if not (pending := summaries.pending(base)) and not load(base).finished:
        finish_if_done(base, summaries)
    run = load(base)
    since = summaries.records_since(base, run.first_scan)
    records = [each for each in since if not base.leaves_out(each["path"])]
    learned = [each for each in records if "skip" not in each]
    by_model = {
        r["path"]: f"passed over by the model: {as_text(r['skip'])}" for r in records if "skip" in r
    }
    notes = [base.why_missing() if base.is_missing() else "", run.pull, *run.notes]
    notes += relearning_notes(run.withdrawn, run.read_differently)
    if run.unselected:
        notes.append(
            f"{counted(run.unselected, 'file')} outside the selection can be learned later."
        )
    return {
        "base": base.path,
        "ts": clock.now(),
        **{key: getattr(run, key) for key in ("started", "finished", "scanned")},
        "commit": run.head,
        "statistics": {
            "files": run.files,
            "learned": len({each["path"] for each in learned}),
            "renamed": run.renamed,
            "removed": run.removed,
            "skipped": len(by_model) + sum(each["count"] for each in run.skipped.values()),
            "pending": pending,
        },
        "memories": list(_memories(memory)),
        "index": _index(learned),
        "skipped": by_reason(by_model.items()) | run.skipped,
        "notes": list(filter(None, notes)),
    }


def _memories(memory: Memory) -> Iterator[Record]:
    """What became of them. Those since forgotten or purged are not named."""
    (base,) = memory.bases
    outcomes: dict[str, str] = {}
    for logged in jsonl.read_objects(base.state_path("run.jsonl")):
        outcomes |= {k: o for k, o in logged.items() if (outcomes.get(k), o) != (CREATED, UPDATED)}
    live = {each.id: each.entry for each in map(memory.core.with_id, outcomes) if each}
    gone = {each["id"]: each for each in retired(base, WITHDRAWN) if each["id"] not in live}
    for memory_id, outcome in outcomes.items():
        if entry := (gone if outcome == WITHDRAWN else live).get(memory_id):
            if any(map(base.leaves_out, sources_of(entry))):
                entry = entry | {"title": "(from a note that is now left out)", "files": []}
            shown = {key: entry.get(key) for key in ("id", "title", "category", "files")}
            yield shown | {"outcome": outcome}


def _index(records: list[Record]) -> Record:
    themes: dict[str, dict[str, str]] = defaultdict(dict)
    for record in records:
        themes[top_folder(record["path"])].setdefault(record["path"], record["theme"])
    keywords = Counter(keyword for record in records for keyword in record["keywords"])
    folders = {
        folder: {
            "files": len(some),
            "themes": list(filter(None, dict.fromkeys(some.values())))[:_THEMES_PER_FOLDER],
        }
        for folder, some in sorted(themes.items(), key=lambda pair: -len(pair[1]))
    }
    fewest = 2 if len(keywords) > _MOST_KEYWORDS else 1
    common = [each for each, count in keywords.most_common(_MOST_KEYWORDS) if count >= fewest]
    return {"folders": folders, "keywords": common}


def _commit_files(base: Base) -> tuple[str, str]:
    return base.state_path("last-commit"), knowledge_home("last-commit")
