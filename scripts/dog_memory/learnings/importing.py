"""Takes another store's records into the project, each once.

A record is known if its text is live or in history, so an import that was updated or forgotten
does not come back. A later version of a known record replaces the earlier one.
"""

from __future__ import annotations

import os

from dog_memory.core.errors import DogError
from dog_memory.core.paths import dog_home, names_in
from dog_memory.core.project import Project
from dog_memory.core.settings import memory_folders
from dog_memory.core.text import counted, excerpt, fit, shorten
from dog_memory.learnings import foreign
from dog_memory.learnings.display import cut, shown_path
from dog_memory.learnings.draft import Completer, Draft
from dog_memory.learnings.save import Saving
from dog_memory.store.entry import GLOBAL, PROJECT, Entry, derive_id, lesson_of, saved_at
from dog_memory.store.memory import STORE_NAME, Memory
from dog_memory.triggers.proof import problems_of

# A hook waits for the description, so a larger store is counted but not compared.
_MOST_COMPARED_IN_A_HOOK = 2000
_MOST_DESCRIBED = 10


class Import:
    """A store's records. After `compare`, `savings` are those that the project lacks."""

    def __init__(self, memory: Memory, given: str) -> None:
        path = os.path.abspath(os.path.expanduser(given))
        if not os.path.exists(path):
            raise DogError(f"{given} does not exist. Give the path of a store's file or folder.")
        path, self.kind, self._records = foreign.read(path, memory.project.slug)
        self._memory, self.path = memory, shown_path(path)
        refusals = [f" ({at}: {why})" for at, why in self._records if isinstance(why, str)]
        if not self.kind or 0 < len(refusals) == len(self._records):
            raise DogError(
                f"{self.path} holds no learnings that dog recognises{''.join(refusals[:1])}. Give a"
                " learnings.jsonl of dog or gstack, its folder, or Claude Code's memory folder."
            )
        self.savings: list[Saving] = []
        self.known = 0
        # By where a record is: why it is not taken in, and why a trigger of its will not fire.
        self.skipped: list[tuple[str, str]] = []
        self.broken: list[tuple[str, str]] = []

    def compare(self) -> list[Saving]:
        memory, live = self._memory, self._memory.everything([PROJECT, GLOBAL])
        versions = [entry for _, entry in memory.history()] + [found.entry for found in live]
        self._lessons = set(map(lesson_of, versions))
        self._live = {found.id: found for found in live}
        self._latest = {v["id"]: saved_at(v) for v in versions if _is_made_by_dog(v["id"])}
        completer = Completer(memory.project)
        for number, (where, record) in enumerate(self._records, 1):
            try:
                if saving := self._saving_for(record, completer):
                    self.savings.append(saving)
                    self.broken += [(where, problem) for problem in problems_of(saving.entry)]
                else:
                    self.known += 1
            except DogError as error:
                self.skipped.append((where, shorten(str(error), 200)))
            if memory.patience.progress:
                memory.patience.progress(number, len(self._records))
        return self.savings

    def _saving_for(self, record: Entry | str, completer: Completer) -> Saving | None:
        """None if the record is known."""
        if isinstance(record, str):
            raise DogError(record)
        saving = Saving(Draft(record), completer)
        entry = saving.entry
        latest, old = self._latest.pop(entry["id"], None), self._live.get(entry["id"])
        is_known = lesson_of(entry) in self._lessons
        if old and lesson_of(old.entry) == lesson_of(entry) and saved_at(entry) > old.saved:
            is_known = all(entry.get(k) in (None, old.entry.get(k)) for k in ("kind", "triggers"))
        if is_known or (latest is not None and saved_at(entry) < latest):
            return None
        self._lessons.add(lesson_of(entry))
        # An id made from time and title alone is a coincidence, not a name.
        if not old or latest is None or old.id == derive_id(entry["ts"], entry["title"]):
            return saving
        if old.source != PROJECT or old.entry.get("pinned"):
            raise DogError(f"it would replace {old.id}, which is pinned or global. Update that.")
        return Saving(saving.draft, completer, old)

    def describe(self) -> str:
        into = f"into {self._memory.project.name} from the {self.kind} {self.path}"
        if len(self._records) > _MOST_COMPARED_IN_A_HOOK:
            return f"Import up to {len(self._records):,} learnings {into}."
        entries = [saving.entry for saving in self.compare()]
        titles = (f"- {excerpt(entry['title'], 120)}" for entry in entries)
        lines = [f"Import {counted(len(entries), 'learning')} {into}."]
        lines += fit(titles, most=_MOST_DESCRIBED, total=len(entries))
        if holding := sum(bool(entry.get("triggers")) for entry in entries):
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
        return len(Import(memory, path).compare())
    except (DogError, OSError):
        return 0


def _is_made_by_dog(entry_id: str) -> bool:
    """An id written by hand, such as "1", may mean different entries in two stores."""
    return len(entry_id) == 10 and not entry_id.strip("0123456789abcdef")
