"""Everything that one project can draw on: its own learnings, the team's and the global ones."""

from __future__ import annotations

import os

from dog_memory.core.errors import DogError, in_client
from dog_memory.core.paths import dog_home, knowledge_home
from dog_memory.learnings.catalog import Catalog, Stored
from dog_memory.learnings.sources import GLOBAL, KNOWLEDGE, OTHER, PROJECT, TEAM, Source, TeamFolder
from dog_memory.search.index import recovering
from dog_memory.store import folders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypeVar

    from dog_memory.core.project import Project
    from dog_memory.learnings.catalog import Progress

    Result = TypeVar("Result")

STORE_NAME = "learnings.jsonl"
SHORTEST_ID_PREFIX = 4


class Library:
    def __init__(
        self, project: Project, progress: Progress | None = None, patience: float = 120.0
    ) -> None:
        self.project = project
        self.progress = progress
        self.folders = folders.folders_of(project)
        self.team_folder = TeamFolder(project.root)
        self._patience = patience
        self._catalogs: dict[str, Catalog] = {}

    def catalog(self, source: Source) -> Catalog:
        if source.path not in self._catalogs:
            self._catalogs[source.path] = Catalog(source, self._patience)
        return self._catalogs[source.path]

    def in_folder(self, folder: str) -> Catalog:
        return self.catalog(Source(os.path.join(folder, STORE_NAME), PROJECT))

    def own(self) -> list[Catalog]:
        return [self.in_folder(folder) for folder in self.folders]

    def shared_by_projects(self) -> Catalog:
        return self.catalog(Source(dog_home("global", STORE_NAME), GLOBAL))

    def core_memories(self) -> Catalog:
        return self.catalog(Source(knowledge_home("memory.jsonl"), KNOWLEDGE))

    def learnings(self) -> list[Catalog]:
        """The project's, the global and the team's, where they hold anything."""
        return existing([*self.own(), self.shared_by_projects(), self.catalog(self.team_folder)])

    def of_other_projects(self) -> list[Catalog]:
        names = {
            folder: folders.display_name(folder)
            for folder in folders.all_folders()
            if folder not in self.folders
        }
        names[dog_home("projects")] = "no project"
        sources = [Source(os.path.join(each, STORE_NAME), OTHER, names[each]) for each in names]
        return existing([self.catalog(source) for source in sources])

    def reading(self, catalogs: Sequence[Catalog], action: Callable[[], Result]) -> Result:
        """Run `action`, which only reads, once `catalogs` are up to date. It may be run again."""

        def synced() -> Result:
            for catalog in catalogs:
                catalog.sync(self.progress)
            return action()

        return recovering([catalog.index for catalog in catalogs], synced)

    def entries(self, catalogs: Sequence[Catalog]) -> list[Stored]:
        """All that `catalogs` show, oldest first."""

        def read() -> list[Stored]:
            found = [
                stored
                for catalog in catalogs
                for stored in catalog.select(f"WHERE {self.visible(catalog, catalogs)}")
            ]
            return sorted(found, key=lambda stored: (stored.saved, stored.row))

        return self.reading(catalogs, read)

    def visible(self, catalog: Catalog, among: Sequence[Catalog]) -> str:
        """An SQL condition that leaves out team entries which are muted or copies of others."""
        if catalog.source.kind != TEAM:
            return "1"
        from dog_memory.learnings.mutes import muted_ids

        theirs = catalog.index.db.execute("SELECT row, id, lesson, saved FROM entries").fetchall()
        muted = muted_ids(list(self.folders))
        hidden = {row for row, entry_id, _, _ in theirs if entry_id in muted}
        first_with: dict[int, int] = {}
        hidden.update(row for row, _, text, _ in theirs if first_with.setdefault(text, row) != row)
        for mine in (each.index for each in among if each.source.kind in (PROJECT, GLOBAL)):
            sql = "SELECT {0}, saved FROM entries WHERE {0} IN ({{}})"
            my_ids = dict(mine.select(sql.format("id"), [each[1] for each in theirs]))
            my_lessons = dict(mine.select(sql.format("lesson"), [each[2] for each in theirs]))
            hidden.update(
                row
                for row, entry_id, lesson, saved in theirs
                if lesson in my_lessons or my_ids.get(entry_id, -1) >= saved
            )
        return f"row NOT IN ({','.join(map(str, hidden))})" if hidden else "1"

    def look_up(self, entry_id: str, among: Sequence[Catalog] = ()) -> Stored | None:
        """The live learning or core memory with this id, or with the only id that starts so."""
        catalogs = among or [*self.learnings(), *existing([self.core_memories()])]

        def starting_so() -> list[Stored]:
            clause = "WHERE id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT 2"
            return [found for each in catalogs for found in each.select(clause, [entry_id])]

        found = self.reading(catalogs, starting_so) if entry_id.isascii() else []
        exact = [stored for stored in found if stored.id == entry_id]
        if exact or len(entry_id) < SHORTEST_ID_PREFIX or not found:
            return exact[0] if exact else None
        if len({stored.id for stored in found}) > 1:
            raise ambiguous_id(entry_id)
        return found[0]

    def require(self, entry_id: str, among: Sequence[Catalog] = ()) -> Stored:
        stored = self.look_up(entry_id, among)
        if stored is None:
            raise unknown_id(entry_id)
        return stored


def existing(catalogs: Sequence[Catalog]) -> list[Catalog]:
    return [catalog for catalog in catalogs if catalog.source.signature()]


def unknown_id(entry_id: str) -> DogError:
    search = "/dog:learnings" if in_client() else "dog search"
    return DogError(f'Nothing in this project has the id "{entry_id}". Find ids with {search}.')


def ambiguous_id(start: str) -> DogError:
    return DogError(f'More than one id starts with "{start}". Give the whole id.')
