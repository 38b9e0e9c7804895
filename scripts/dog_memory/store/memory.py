"""All that one project may see. Every verb, hook and page reads through this, and nothing else
decides what is hidden: another project's learnings, muted ones, and what was learned from notes
that are kept for other projects or that the user has left out since.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial

from dog_memory.core import jsonl
from dog_memory.core.errors import DogError, in_claude_code, remedy
from dog_memory.core.files import Lock, allow_many_open_files, locked
from dog_memory.core.paths import dog_home, knowledge_home, names_in, state_path
from dog_memory.core.project import Project
from dog_memory.search.index import Candidate, Selection, count_at_least, substring_rows
from dog_memory.search.words import fold
from dog_memory.store import folders
from dog_memory.store.entries import (
    PATTERNS,
    REPLACED,
    TRIGGERS,
    Entries,
    Filter,
    TeamFolder,
    marks_of,
)
from dog_memory.store.entry import (
    GLOBAL,
    KNOWLEDGE,
    OTHER,
    PROJECT,
    SUMMARY,
    TEAM,
    Entry,
    Found,
    as_list,
    as_text,
    cited_files,
    is_pattern,
)
from dog_memory.store.mirror import Patience, reading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    from dog_memory.store.bases import Base
    from dog_memory.store.summaries import Summaries

    Result = TypeVar("Result")
    Sources = Sequence[str]
    Selections = dict[Selection, Any]  # Each with its `Entries` or `Summaries`.
    Visible = Callable[[list[Found]], list[Found]]  # Gives those that may be seen.

STORE_NAME = "learnings.jsonl"
MUTED = "muted.json"
SHORTEST_ID_PREFIX = 4
LEARNINGS = (PROJECT, GLOBAL, TEAM, OTHER)
ENTRIES = (*LEARNINGS, KNOWLEDGE)
WITH_SUMMARIES = (*ENTRIES, SUMMARY)
PERSONAL = (PROJECT, GLOBAL, KNOWLEDGE)  # What is the user's to change from this project.

# Up to this many entries, every text is read for substrings, so the count of matches is exact.
_ALWAYS_SCANNED = 3000
# How often a reading is done again without the notes that turned out to be left out.
_MOST_ROUNDS = 10
_SKIMMED = 30


class Results:
    def __init__(self, found: list[Found], total: int, is_exact: bool = True) -> None:
        self.found = found
        self.total = max(total, len(found))
        # If not, there are at least `total`.
        self.is_exact = is_exact


class Memory:
    def __init__(
        self, project: Project, patience: Patience | None = None, *, everywhere: bool = False
    ) -> None:
        """`everywhere` is for the user's own eyes: it adds every other project and its bases."""
        self.project = project
        self.patience = patience or Patience()
        self.everywhere = everywhere
        self.folders = folders.folders_of(project)
        self.team = TeamFolder(project.root, self.patience)
        self.of_all_projects = Entries(dog_home("global", STORE_NAME), GLOBAL, self.patience)
        self.core = Entries(knowledge_home("memory.jsonl"), KNOWLEDGE, self.patience)
        self._registered = _registered_bases()
        # The knowledge bases that are shown in this project.
        self.bases = [b for b in self._registered or () if everywhere or b.is_shown_in(project)]
        self._in_folders: dict[str, Entries] = {}
        self._summaries: Summaries | None = None
        self._hidden: dict[object, dict[Any, set[int]]] = {}
        # What a sync tool made of a folder, to hold the other side of a conflict.
        alike = (dog_home(n) for n in names_in(dog_home()) if n.startswith(GLOBAL) and n != GLOBAL)
        copies = (
            os.path.join(folder, STORE_NAME) for folder in filter(folders.is_conflict_copy, alike)
        )
        self._global = [self.of_all_projects, *(Entries(p, GLOBAL, self.patience) for p in copies)]
        own = filter(folders.is_conflict_copy, self.folders) if len(self.folders) > 1 else ()
        self._copies = [*self._global[1:], *map(self.in_folder, own)]

    # The files

    def in_folder(self, folder: str) -> Entries:
        if folder not in self._in_folders:
            path = os.path.join(folder, STORE_NAME)
            self._in_folders[folder] = Entries(path, PROJECT, self.patience)
        return self._in_folders[folder]

    def summaries(self) -> Summaries:
        from dog_memory.store.summaries import Summaries

        self._summaries = self._summaries or Summaries(self.patience)
        return self._summaries

    def places(self, sources: Sources = ENTRIES) -> list[Entries]:
        """The files of entries that exist."""
        places = [*map(self.in_folder, self.folders), *self._global, self.team, self.core]
        if self.everywhere and OTHER in sources:
            places += self.of_other_projects()
        return [place for place in places if place.source in sources and place.signature()]

    def of_other_projects(self) -> list[Entries]:
        allow_many_open_files()
        others = (folder for folder in folders.all_folders() if folder not in self.folders)
        names = {folder: folders.display_name(folder) for folder in others}
        names[dog_home("projects")] = "no project"
        paths = {os.path.join(folder, STORE_NAME): name for folder, name in names.items()}
        places = (Entries(path, OTHER, self.patience, name) for path, name in paths.items())
        return [place for place in places if place.signature()]

    def watched_paths(self) -> list[str]:
        """Every path, existing or not, whose change could change this project's learnings."""
        names = (STORE_NAME, MUTED)
        own = [os.path.join(folder, name) for folder in self.folders for name in names]
        team = [self.team.path, *map(self.team.file_of, self.team.ids())]
        return [dog_home("projects"), *own, *(each.path for each in self._global), *team]

    def catch_up(self) -> None:
        """Bring every cache that a hook would use up to date."""
        self._read(WITH_SUMMARIES, Filter(), lambda _, __: None)

    # Reading

    def search(
        self,
        words: str,
        wanted: Filter | None = None,
        limit: int = 20,
        sources: Sources = LEARNINGS,
        *,
        counts: bool = False,
    ) -> Results:
        """Best match first, or without words newest first. With `counts` it also finds a total."""
        if not fold(words):
            return self.newest(limit, wanted, sources)
        return self._read(sources, wanted, partial(_search, words, limit, counts))

    def newest(
        self,
        limit: int = -1,
        wanted: Filter | None = None,
        sources: Sources = LEARNINGS,
        *,
        oldest_first: bool = False,
    ) -> Results:
        """Without arguments, all the learnings that may be seen. A `limit` of -1 is no limit."""

        def read(among: Selections, visible: Visible) -> Results:
            found: list[Found] = []
            total = 0
            for selection, place in among.items():
                some = place.newest(selection, limit, oldest_first)
                found += some
                total += place.count(selection) if len(some) == limit else len(some)
            if self.patience.in_a_hurry:
                for place in self.places(sources):
                    if not (place in among.values() and place.is_current()):
                        found, total = _with_skimmed(place, wanted or Filter(), found, total)
            # Times are whole seconds, so between two files the one written last breaks a tie.
            written = {place: _modified(place.path) for place in {each.place for each in found}}
            found.sort(
                key=lambda each: (each.saved, written[each.place], each.row),
                reverse=not oldest_first,
            )
            return Results(visible(found if limit < 0 else found[:limit]), total)

        return self._read(sources, wanted, read)

    def everything(self, sources: Sources = ENTRIES) -> list[Found]:
        """Learnings and core memories, oldest first, even if their base is no longer registered."""
        found = self.newest(sources=[each for each in sources if each != KNOWLEDGE]).found
        if KNOWLEDGE in sources and self.core.signature():
            core = self.core.newest(self.core.selection())
            found += [each for each in core if not self._hides(each.entry)]
        return sorted(found, key=lambda each: (each.saved, each.row))

    def relevant(
        self,
        choose: Callable[[list[Selection]], Sequence[Candidate]],
        sources: Sources = WITH_SUMMARIES,
    ) -> list[Found]:
        """The entries behind the hits that `choose` finds in what may be seen, in their order."""

        def read(among: Selections, visible: Visible) -> list[Found]:
            hits = choose(list(among)) if among else []
            return visible(_found_at([(hit.selection, hit.row) for hit in hits], among))

        return self._read(sources, None, read)

    def citing(self, paths: Sequence[str], limit: int, sources: Sources = LEARNINGS) -> list[Found]:
        """Those whose `files` name one of `paths` or match it. Pinned first, then newest."""
        found = self.newest(limit, Filter(citing=paths), sources).found if paths else []
        for each in self.newest(-1, Filter(mark=PATTERNS), sources).found if paths else ():
            if _matches_any(each.entry, paths) and all(each.raw != other.raw for other in found):
                found.append(each)
        found.sort(key=lambda each: (bool(each.entry.get("pinned")), each.saved), reverse=True)
        return found[:limit]

    def with_triggers(self) -> list[Found]:
        """The user's own before the team's. A file whose index is not ready is read itself."""
        found = self.newest(wanted=Filter(mark=TRIGGERS)).found
        return sorted(found, key=lambda each: each.source == TEAM)

    def cites_files(self) -> bool:
        def read(among: Selections, _: object) -> bool:
            return any(place.cites_files() for place in among.values())

        return self._read(LEARNINGS, None, read)

    def domains(self) -> dict[str, int]:
        """How many core memories have a title that starts with each "[Domain]"."""

        def read(among: Selections, visible: Visible) -> dict[str, int]:
            counts = [each for selection in among for each in self.core.domains(selection)]
            examples = self.core.at([row for _, _, row in counts]) if counts else {}
            shown = {each.row for each in visible(list(examples.values()))}
            return {domain: count for domain, count, row in counts if row in shown}

        return self._read([KNOWLEDGE], None, read)

    def get(
        self, entry_id: str, sources: Sources = ENTRIES, *, even_hidden: bool = False
    ) -> Found | None:
        """The live entry with this id, or with the only id that starts so."""
        found = [
            each for place in self.places(sources) for each in place.with_id_starting(entry_id)
        ]
        if not even_hidden:
            muted = self.muted() if any(each.source == TEAM for each in found) else set()
            found = [each for each in found if each.source != TEAM or each.id not in muted]
            found = [f for f in found if f.source != KNOWLEDGE or not self._hides(f.entry)]
        exact = [each for each in found if each.id == entry_id]
        if exact or len(entry_id) < SHORTEST_ID_PREFIX or not found:
            return exact[0] if exact else None
        if len({each.id for each in found}) > 1:
            raise ambiguous_id(entry_id)
        return found[0]

    def require(self, entry_id: str, *, even_hidden: bool = False) -> Found:
        found = self.get(entry_id, even_hidden=even_hidden)
        if found is None:
            raise unknown_id(entry_id)
        return found

    def history(self, *, even_hidden: bool = False) -> list[tuple[Entries, Entry]]:
        """All that was replaced, forgotten or withdrawn, in the order in which it went.

        Within a file that is the order of its lines. Only between files does the clock count,
        and even there an entry is forgotten after it has moved from one to the other.
        """
        dated = []
        for place in self.places(PERSONAL):
            latest = ""
            for entry in place.history():
                latest = max(latest, as_text(entry.get("retired_ts")))
                if even_hidden or place.source != KNOWLEDGE or not self._hides(entry):
                    dated.append((latest, place, entry))
        dated.sort(key=lambda each: each[0])
        last_of = {entry["id"]: at for at, (_, _, entry) in enumerate(dated)}
        last_in_file = {(place, entry["id"]): entry for _, place, entry in dated}

        def position(at: int) -> tuple[int, bool]:
            _, place, entry = dated[at]
            is_end = last_in_file[place, entry["id"]] is entry and entry.get("retired") != REPLACED
            return last_of[entry["id"]] if is_end else at, is_end

        return [dated[at][1:] for at in sorted(range(len(dated)), key=position)]

    def check(self, found: Sequence[Found], *, thorough: bool = False) -> None:
        """Give each its freshness. `thorough` looks for renames at any cost in time."""
        if found:
            from dog_memory.store.freshness import check

            check(self.project, found, thorough)

    # Writing

    def place_for(self, scope: str) -> Entries:
        """Where a new entry of this scope goes."""
        if scope != PROJECT:
            return self.of_all_projects if scope == GLOBAL else self.core
        folder = folders.claim_folder(self.project, self.folders)
        self.folders.setdefault(folder, "named after this project")
        return self.in_folder(folder)

    def save(
        self, entries: Sequence[Entry], place: Entries, instead_of: Sequence[str] = ()
    ) -> None:
        """Store `entries`, and in the same step retire the versions with the ids `instead_of`."""
        with place:
            place.write(entries, [found for found in map(place.with_id, instead_of) if found])

    def retire(self, entry_id: str, reason: str = REPLACED, sparing: Entries | None = None) -> None:
        """Move the entry to history in each of the user's files that holds it."""
        for place in self.places(PERSONAL):
            if place is not sparing:
                with place:
                    found = place.with_id(entry_id)
                    place.write(retire=[found] if found else [], reason=reason)

    def muted(self) -> set[str]:
        """The ids of the team's learnings that the user has hidden from themselves."""
        stored = (jsonl.read_json_if_sound(os.path.join(each, MUTED)) for each in self.folders)
        return {entry_id for each in stored for entry_id in as_list(each.get("ids"))}

    def set_muted(self, entry_id: str, is_muted: bool) -> None:
        for folder in [os.path.dirname(self.place_for(PROJECT).path)] if is_muted else self.folders:
            path = os.path.join(folder, MUTED)
            with locked(path):
                stored = jsonl.read_json(path)
                before = set(as_list(stored.get("ids")))
                after = before | {entry_id} if is_muted else before - {entry_id}
                if after != before:
                    jsonl.write_json(path, {**stored, "ids": sorted(after)})

    # What may be seen

    def _read(
        self,
        sources: Sources,
        wanted: Filter | None,
        action: Callable[[Selections, Visible], Result],
    ) -> Result:
        """Run `action` on the rows that may be seen. It passes what it finds through `visible`.

        Whether a note is left out takes a look at the note, so that is asked only of what is found.
        """
        places: list[Any] = self.places(sources)
        if TEAM in sources and self.team in places:  # The user's copies hide the team's.
            places += [p for p in self.places((PROJECT, GLOBAL)) if p.source not in sources]
        if SUMMARY in sources and self.bases and self.summaries().signature():
            places.append(self.summaries())

        def read(usable: list[Any]) -> Result:
            hidden = {place: set(rows) for place, rows in self._repeated_or_muted(usable).items()}
            usable = [place for place in usable if place.source in sources]
            asked = wanted or Filter()
            asked.partial_tags = [t for t in asked.tags if not any(p.has_tag(t) for p in usable)]
            newly_hidden: list[Found] = []

            def visible(found: list[Found]) -> list[Found]:
                of_notes = (each for each in found if each.source in (KNOWLEDGE, SUMMARY))
                newly_hidden.extend(each for each in of_notes if self._hides(each.entry))
                return [each for each in found if each not in newly_hidden]

            for _ in range(_MOST_ROUNDS):
                result = action(
                    {self._among(p, asked, hidden.get(p, set())): p for p in usable}, visible
                )
                if not newly_hidden:
                    break
                while newly_hidden:
                    each = newly_hidden.pop()
                    hidden.setdefault(each.place, set()).add(each.row)
            return result

        return reading(places, read)

    def _repeated_or_muted(self, places: list[Any]) -> dict[Any, set[int]]:
        """The rows to hide in the team's folder and in conflict copies of the user's folders."""
        mine = [place for place in places if place.source in (PROJECT, GLOBAL)]
        others = [place for place in mine if place in self._copies]
        others += [self.team] if self.team in places else []
        mine = [place for place in mine if place not in others]
        if not others:
            return {}
        muted = self.muted()
        state = (*muted, *((each.index.db, each.index.db.total_changes) for each in mine + others))
        if state not in self._hidden:
            self._hidden[state] = {
                place: place.hidden_rows(muted if place is self.team else _gone_from(mine), mine)
                for place in others
            }
        return self._hidden[state]

    def _among(self, place: Any, wanted: Filter, hidden: set[int]) -> Selection:
        if place.source == SUMMARY:
            return self.summaries().selection(self.bases, hidden)
        shown = ["", *(base.path for base in self.bases)]
        is_mixed = place.source == KNOWLEDGE and place.has_base_other_than(shown)
        selection: Selection = place.selection(wanted, hidden, shown if is_mixed else None)
        return selection

    def _hides(self, entry: Entry) -> bool:
        """Whether what was learned from notes is kept for other projects, or was left out since."""
        path = as_text(entry.get("base"))
        if self._registered is None:
            return bool(path)
        base = next((each for each in self.bases if each.path == path), None)
        if base is None:  # What `sync` brings of a base that is not here yet names no folder.
            is_foreign = bool(path) and not os.path.isabs(path)
            return is_foreign or any(each.path == path for each in self._registered)
        return any(map(base.leaves_out, [*entry["files"], *as_list(entry.get("lost_files"))]))


def revising() -> Lock:
    """Held from looking an entry up to changing it, in whichever files. Take it before theirs."""
    return Lock(state_path("locks", "revising"))


def unknown_id(entry_id: str) -> DogError:
    search = "/dog:learnings" if in_claude_code() else remedy("search")
    return DogError(f'Nothing in this project has the id "{entry_id}". Find ids with {search}.')


def ambiguous_id(start: str) -> DogError:
    return DogError(f'More than one id starts with "{start}". Give the whole id.')


def _registered_bases() -> list[Base] | None:
    """None if their settings cannot be read, so that none may be shown."""
    if not os.path.exists(knowledge_home("config.json")):
        return []
    from dog_memory.store.bases import registered

    try:
        return registered()
    except (DogError, OSError, ValueError):
        return None


def _gone_from(places: Sequence[Entries]) -> set[str]:
    ids = {entry["id"] for place in places for entry in place.history()}
    return {each for each in ids if not any(place.with_id(each) for place in places)}


def _search(words: str, limit: int, counts: bool, among: Selections, visible: Visible) -> Results:
    from dog_memory.search.query import Query
    from dog_memory.search.rank import rank

    query = Query(words, [selection.index for selection in among])
    ranked = [(hit.selection, hit.row) for hit in rank(list(among), query, limit)]
    is_guess = query.is_all_corrections()
    if len(ranked) == limit and not is_guess and (query.documents > _ALWAYS_SCANNED or not counts):
        total = sum(count_at_least(selection, query) for selection in among if counts)
        return Results(visible(_found_at(ranked, among)), total, is_exact=False)
    inside_words = [(each, row) for each in among for row in substring_rows(each, query)]
    matching = [(each, row) for each in among for row in each.holding(query.terms)]
    ordered = dict.fromkeys(inside_words + ranked if is_guess else ranked + inside_words)
    return Results(
        visible(_found_at(list(ordered)[:limit], among)), len({*inside_words, *matching})
    )


def _found_at(rows: Sequence[tuple[Selection, int]], among: Selections) -> list[Found]:
    found = {
        selection: among[selection].at([row for where, row in rows if where is selection])
        for selection in {where for where, _ in rows}
    }
    return [found[selection][row] for selection, row in rows if row in found[selection]]


def _with_skimmed(
    place: Entries, wanted: Filter, found: list[Found], total: int
) -> tuple[list[Found], int]:
    """A file whose index is not ready still gives its newest and its marked entries."""
    if wanted.citing is not None or wanted.ids is not None or place.source not in (PROJECT, GLOBAL):
        return found, total
    skimmed, count = place.skim(_SKIMMED)
    if wanted.mark:
        skimmed = [each for each in skimmed if marks_of(each.entry) & wanted.mark]
    others = [each for each in found if each.place is not place]
    indexed = place.count(place.selection(wanted)) if len(others) < len(found) else 0
    return others + skimmed, total - indexed + (len(skimmed) if wanted.mark else count)


def _matches_any(entry: Entry, paths: Sequence[str]) -> bool:
    from dog_memory.core.patterns import FilePattern

    patterns = [
        FilePattern(cited, braces=True) for cited in cited_files(entry) if is_pattern(cited)
    ]
    return any(pattern.matches(path) for pattern in patterns for path in paths)


def _modified(path: str) -> float:
    return os.path.getmtime(path) if os.path.exists(path) else 0.0
