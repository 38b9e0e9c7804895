"""Takes another store's records into the project, each once.

A record is known if its text is live or in history, so an import that was updated or forgotten
does not come back. A later version of a known record replaces the earlier one.
"""

from __future__ import annotations

import os

from dog_memory.core import clock
from dog_memory.core.errors import DogError
from dog_memory.core.paths import dog_home, names_in
from dog_memory.core.secrets import redact
from dog_memory.core.settings import memory_folders
from dog_memory.core.text import counted, fit, one_line, shorten
from dog_memory.learnings import foreign
from dog_memory.learnings.display import cut, shown_path
from dog_memory.learnings.draft import Completer, Draft
from dog_memory.store.entry import GLOBAL, PROJECT, derive_id, lesson_of
from dog_memory.store.memory import STORE_NAME
from dog_memory.triggers.proof import problems_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.core.project import Project
    from dog_memory.store.entry import Entry
    from dog_memory.store.memory import Memory

# A hook waits for the description, so a larger store is counted but not compared.
_MOST_COMPARED_IN_A_HOOK = 2000
_MOST_DESCRIBED = 10


class Import:
    """A store's records. After `compare`, `drafts` are those that the project lacks."""

    def __init__(self, memory: Memory, given: str) -> None:
        path = os.path.abspath(os.path.expanduser(given))
        if not os.path.exists(path):
            raise DogError(f"{given} does not exist. Give the path of a store's file or folder.")
        self._memory = memory
        store = _recognise(path, memory.project.slug)
        path, self.kind, self._records = store or (path, "", {})
        self.path = shown_path(path)
        self.drafts = [each for each in self._records.values() if isinstance(each, dict)]
        if not store or (self._records and not self.drafts):
            first = "".join(f" ({where}: {why})" for where, why in list(self._records.items())[:1])
            raise DogError(
                f"{self.path} holds no learnings that dog recognises{first}. Give a"
                " learnings.jsonl of dog or gstack, its folder, or Claude Code's memory folder."
            )
        self.known = 0
        # Each has where a record is, and why it is not taken in, or why a trigger will not fire.
        self.skipped: list[tuple[str, str]] = []
        self.broken: list[tuple[str, str]] = []

    def compare(self) -> None:
        memory = self._memory
        live = memory.everything([PROJECT, GLOBAL])
        versions = [entry for _, entry in memory.history()] + [found.entry for found in live]
        self._lessons = set(map(lesson_of, versions))
        self._live = {found.id: found for found in live}
        self._latest = {v["id"]: _saved(v) for v in versions if _is_made_by_dog(v["id"])}
        self.drafts, completer = [], Completer(memory.project)
        for number, (where, record) in enumerate(self._records.items(), 1):
            try:
                if isinstance(record, str):
                    raise DogError(record)
                entry = completer.learning(Draft(record), None, PROJECT)
                if self._take(record, entry):
                    self.broken += [(where, problem) for problem in problems_of(entry)]
                else:
                    self.known += 1
            except DogError as error:
                self.skipped.append((where, shorten(str(error), 200)))
            if memory.patience.progress:
                memory.patience.progress(number, len(self._records))

    def _take(self, record: Entry, entry: Entry) -> bool:
        """False if the record is known."""
        latest, old = self._latest.pop(entry["id"], None), self._live.get(entry["id"])
        is_known = lesson_of(entry) in self._lessons
        if old and lesson_of(old.entry) == lesson_of(entry) and _saved(entry) > old.saved:
            is_known = all(entry.get(k) in (None, old.entry.get(k)) for k in ("kind", "triggers"))
        if is_known or (latest is not None and _saved(entry) < latest):
            return False
        self._lessons.add(lesson_of(entry))
        # An id made from time and title alone is a coincidence, not a name.
        if old and latest is not None and old.id != derive_id(entry["ts"], entry["title"]):
            if old.source != PROJECT or old.entry.get("pinned"):
                raise DogError(
                    f"it would replace {old.id}, which you pinned or made global. Update that."
                )
            record = {**record, "replaces": old.id}
        self.drafts.append(record)
        return True

    def describe(self) -> str:
        amount = f"up to {len(self.drafts):,} learnings"
        if len(self._records) <= _MOST_COMPARED_IN_A_HOOK:
            self.compare()
            amount = counted(len(self.drafts), "learning")
        titles = (one_line(str(each.get("title") or each["body"])) for each in self.drafts)
        named = (f"- {shorten(redact(title)[0], 120)}" for title in titles)
        project = self._memory.project.name
        lines = [f"Import {amount} into {project} from the {self.kind} {self.path}."]
        lines += fit(named, most=_MOST_DESCRIBED, total=len(self.drafts))
        if holding := sum(bool(each.get("triggers")) for each in self.drafts):
            lines.append(f"{holding:,} of them can stop a command or an edit.")
        return "\n".join(lines + self.remarks(_MOST_DESCRIBED))

    def remarks(self, most: int) -> list[str]:
        """Which records are not taken in, or not in working order, and why."""
        known = f"{self.known:,} already here, or updated or forgotten here."
        said = [f"Skipped {where}: {why}" for where, why in self.skipped]
        said += [f"Kept, but will not fire, in {where}: {why}" for where, why in self.broken]
        lines = fit(map(cut, said), most=most, total=len(said), more="{:,} more; --json gives all.")
        return [known, *lines] if self.known else lines


def nearby_stores(project: Project) -> dict[str, str]:
    """The stores on this machine that may be about `project`, each with what it is."""
    stores = {dog_home("projects", STORE_NAME): "The store of projects with no origin"}
    stores |= dict.fromkeys(memory_folders(project), "Claude Code's memory")
    if project.remote:  # gstack names a project owner-repository.
        name = "-".join(project.remote.split("/")[-2:])
        gstack = os.path.expanduser(os.path.join("~", ".gstack", "projects"))
        paths = (os.path.join(gstack, n, STORE_NAME) for n in names_in(gstack) if n.lower() == name)
        stores |= dict.fromkeys(paths, "gstack")
    return {path: stores[path] for path in stores if os.path.exists(path)}


def count_new(memory: Memory, path: str) -> int:
    try:
        planned = Import(memory, path)
        planned.compare()
    except (DogError, OSError):
        return 0
    return len(planned.drafts)


def _recognise(path: str, slug: str) -> tuple[str, str, foreign.Records] | None:
    """The store's own path, its kind and its records."""
    folder, name = os.path.split(path)
    if name.lower().endswith(".md") and os.path.isfile(path):
        path = folder if name == foreign.INDEX else path
        is_memory = foreign.is_memory_folder(folder)
        return (path, foreign.CLIENT_MEMORY, foreign.read_memory(path)) if is_memory else None
    for parts in ((), (STORE_NAME,), ("projects", slug, STORE_NAME)):
        if os.path.isfile(file := os.path.join(path, *parts)):
            return (file, *foreign.read_lines(file))
    for folder in filter(foreign.is_memory_folder, (path, os.path.join(path, "memory"))):
        return folder, foreign.CLIENT_MEMORY, foreign.read_memory(folder)
    return None


def _saved(entry: Entry) -> float:
    return clock.parse(entry["ts"]) or 0


def _is_made_by_dog(entry_id: str) -> bool:
    """An id written by hand, such as "1", may mean different entries in two stores."""
    return len(entry_id) == 10 and not entry_id.strip("0123456789abcdef")
