"""Takes another store's records into the project, each once.

A record is known if its text is live or in history, so an import that was updated or forgotten
does not come back. A later version of a known record replaces the earlier one.
"""

from __future__ import annotations

import os

from dog_memory.core import clock
from dog_memory.core.errors import DogError
from dog_memory.core.paths import dog_home, names_in, with_tilde
from dog_memory.core.project import public_name
from dog_memory.core.secrets import redact
from dog_memory.core.text import counted, one_line, shorten
from dog_memory.edits import targets
from dog_memory.learnings import save
from dog_memory.learnings.foreign import client_memory
from dog_memory.learnings.foreign.lines import read_lines
from dog_memory.learnings.foreign.record import ForeignStore, Record
from dog_memory.learnings.save import Completer, Draft
from dog_memory.store.entry import GLOBAL, PROJECT, derive_id, lesson_of
from dog_memory.store.memory import STORE_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.core.project import Project
    from dog_memory.store.entry import Entry
    from dog_memory.store.memory import Memory

# A hook waits for the description, so a larger store is counted but not compared.
_MOST_COMPARED_IN_A_HOOK = 2000
_MOST_DESCRIBED = 10


class Import:
    """What importing a store does."""

    def __init__(self, store: ForeignStore) -> None:
        self.kind = store.kind
        self.path = shown_path(store.path)
        self.drafts: list[Entry] = []
        self.known = 0
        self.skipped: list[tuple[str, str]] = []  # (where, why)
        self.stored: list[save.Saving] = []


class _Known:
    """All that the project holds or has held."""

    def __init__(self, memory: Memory) -> None:
        live = memory.everything([PROJECT, GLOBAL])
        versions = [entry for _, entry in memory.history()]
        versions += [stored.entry for stored in live]
        self.lessons = {lesson_of(entry) for entry in versions}
        self.live = {stored.id: stored for stored in live}
        self.latest = {
            entry["id"]: _saved(entry) for entry in versions if _is_made_by_dog(entry["id"])
        }


def describe_import(memory: Memory, path: str) -> str:
    """What `import_from` would do. Changes nothing."""
    store = _read(memory, path)
    if len(store.records) > _MOST_COMPARED_IN_A_HOOK:
        drafts = [record.draft for record in store.records if record.draft]
        amount, notes = f"up to {len(drafts):,} learnings", []
    else:
        planned = _plan(memory, store)
        drafts, notes = planned.drafts, left_out(planned)
        amount = counted(len(drafts), "learning")
    titles = (each.get("title") or each["body"] for each in drafts[:_MOST_DESCRIBED])
    lines = [f"- {shorten(redact(one_line(str(title)))[0], 120)}" for title in titles]
    lines += [f"… and {len(drafts) - len(lines):,} more"] * (len(drafts) > len(lines))
    source = f"the {store.kind} {shown_path(store.path)}"
    return "\n".join([f"Import {amount} into {memory.project.name} from {source}.", *lines, *notes])


def import_from(memory: Memory, path: str) -> Import:
    planned = _plan(memory, _read(memory, path))
    savings = save.save(memory, planned.drafts)
    planned.stored = [each for each in savings if not each.is_repeat]
    planned.known += len(savings) - len(planned.stored)
    return planned


def nearby_stores(project: Project) -> dict[str, str]:
    """The stores on this machine that may be about `project`, each with what it is."""
    stores = {dog_home("projects", STORE_NAME): "The store of projects with no origin"}
    folders = (os.path.dirname(path) for path in targets.memory_files(project))
    stores |= dict.fromkeys(filter(client_memory.is_memory_folder, folders), "Claude Code's memory")
    if project.remote:  # gstack names a project owner-repository.
        name = "-".join(project.remote.split("/")[-2:])
        gstack = os.path.expanduser(os.path.join("~", ".gstack", "projects"))
        paths = (os.path.join(gstack, n, STORE_NAME) for n in names_in(gstack) if n.lower() == name)
        stores |= dict.fromkeys(paths, "gstack")
    return {path: stores[path] for path in stores if os.path.exists(path)}


def count_new(memory: Memory, path: str) -> int:
    try:
        return len(_plan(memory, _read(memory, path)).drafts)
    except (DogError, OSError):
        return 0


def left_out(planned: Import, most: int = _MOST_DESCRIBED) -> list[str]:
    """Lines that say which records are not taken in, and why."""
    lines = [f"{planned.known:,} already here, or updated or forgotten here."] * bool(planned.known)
    lines += [one_line(f"Skipped {where}: {why}") for where, why in planned.skipped[:most]]
    if len(planned.skipped) > most:
        lines.append(f"{len(planned.skipped) - most:,} more were skipped; --json gives all.")
    return lines


def shown_path(path: str) -> str:
    """`path` without the login that the name of a folder made by a shell script may hold."""
    names = with_tilde(path).split(os.sep)
    return os.sep.join(
        f"*{public_name(name)}" if "@" in name and not name.startswith("git@") else name
        for name in names
    )


def _read(memory: Memory, given: str) -> ForeignStore:
    path = os.path.abspath(os.path.expanduser(given))
    if not os.path.exists(path):
        raise DogError(f"{given} does not exist. Give the path of a store's file or folder.")
    store = _recognise(path, memory.project.slug)
    if store is None or (store.records and not any(record.draft for record in store.records)):
        raise DogError(
            f"{shown_path(path)} holds no learnings that dog recognises. Give a learnings.jsonl of"
            " dog or gstack, its folder, or Claude Code's memory folder."
        )
    return store


def _recognise(path: str, slug: str) -> ForeignStore | None:
    folder, name = os.path.split(path)
    if name.lower().endswith(".md") and os.path.isfile(path):
        if not client_memory.is_memory_folder(folder):
            return None
        return client_memory.read_memory(folder if name == client_memory.INDEX else path)
    for parts in ((), (STORE_NAME,), ("projects", slug, STORE_NAME)):
        if os.path.isfile(os.path.join(path, *parts)):
            return read_lines(os.path.join(path, *parts))
    for candidate in (path, os.path.join(path, "memory")):
        if client_memory.is_memory_folder(candidate):
            return client_memory.read_memory(candidate)
    return None


def _plan(memory: Memory, store: ForeignStore) -> Import:
    planned, known, completer = Import(store), _Known(memory), Completer(memory.project)
    for number, record in enumerate(store.records, 1):
        try:
            draft = _draft_to_save(record, known, completer)
        except DogError as error:
            planned.skipped.append((record.where, shorten(str(error), 200)))
            continue
        planned.drafts += [draft] if draft else []
        planned.known += draft is None
        if memory.patience.progress:
            memory.patience.progress(number, len(store.records))
    return planned


def _draft_to_save(record: Record, known: _Known, completer: Completer) -> Entry | None:
    """None if the record is known; DogError if it cannot be taken in."""
    if record.problem:
        raise DogError(record.problem)
    entry = completer.learning(Draft(record.draft), None, PROJECT)
    latest = known.latest.pop(entry["id"], None)
    if lesson_of(entry) in known.lessons or (latest is not None and _saved(entry) < latest):
        return None
    known.lessons.add(lesson_of(entry))
    old = known.live.get(entry["id"])
    # An id made from time and title alone is a coincidence, not a name.
    if old is None or latest is None or old.id == derive_id(entry["ts"], entry["title"]):
        return record.draft
    if old.source != PROJECT or old.entry.get("pinned"):
        raise DogError(f"it would replace {old.id}, which you pinned or made global. Update that.")
    return {**record.draft, "replaces": old.id}


def _saved(entry: Entry) -> float:
    return clock.parse(entry["ts"]) or 0


def _is_made_by_dog(entry_id: str) -> bool:
    """An id written by hand, such as "1", may mean different entries in two stores."""
    return len(entry_id) == 10 and not entry_id.strip("0123456789abcdef")
