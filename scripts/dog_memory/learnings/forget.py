"""Forgets and restores learnings and core memories."""

from __future__ import annotations

from dog_memory.core import jsonl
from dog_memory.core.errors import DogError, remedy
from dog_memory.learnings.library import (
    SHORTEST_ID_PREFIX,
    Library,
    ambiguous_id,
    existing,
    unknown_id,
)
from dog_memory.learnings.sources import TEAM
from dog_memory.learnings.store import FORGOTTEN, WITHDRAWN, Store, history_path, revising
from dog_memory.store.entry import derive_id, entry_from, id_of, lesson_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.learnings.catalog import Catalog, Stored
    from dog_memory.store.entry import Entry


def forget(library: Library, entry_id: str) -> Stored:
    with revising():
        stored = library.require(entry_id)
        if stored.source.kind == TEAM:
            raise DogError(
                f"{stored.id} is the team's. Hide it from yourself with"
                f" `{remedy('mute')} {stored.id}`, or delete its file for everyone with --purge."
            )
        for catalog in personal(library):
            with Store(catalog, library.progress) as store:
                store.write(retire=store.with_id(stored.id), reason=FORGOTTEN)
        return stored


def restore(library: Library, entry_id: str) -> Entry:
    """Bring back the last version in history. A live later version goes to history in its turn."""
    with revising():
        return _restore(library, entry_id)


def _restore(library: Library, entry_id: str) -> Entry:
    live = library.look_up(entry_id)
    versions = [
        (catalog, entry)
        for catalog, entry in past_versions(library, live.id if live else entry_id)
        if not live or live.source.kind == TEAM or live.entry != _as_live(entry)
    ]
    if not versions:
        raise (
            DogError(f"{live.id} is live and has no earlier version.")
            if live
            else unknown_id(entry_id)
        )
    catalog, entry = versions[-1][0], _as_live(versions[-1][1])
    if live and _is_namesake(live, versions[-1][1]):
        entry["id"], live = derive_id(entry["id"], lesson_of(entry)), None
    with Store(catalog, library.progress) as store:
        twin = library.reading([catalog], lambda: catalog.with_lesson(entry))
        if twin and twin.id != entry["id"]:
            raise DogError(f"The same text is live as {twin.id}, so there is nothing to restore.")
        store.write([entry], store.with_id(entry["id"]))
    if live and live.catalog is not catalog and live.source.kind != TEAM:
        with Store(live.catalog, library.progress) as store:
            store.write(retire=store.with_id(live.id))
    return entry


def history(library: Library) -> list[tuple[Catalog, Entry]]:
    """All that was replaced, forgotten or withdrawn, in the order in which it went."""
    found = [
        (catalog, entry | {"id": id_of(entry)})
        for catalog in personal(library)
        for entry in map(entry_from, jsonl.read_objects(history_path(catalog.source.path)))
        if entry
    ]
    return sorted(found, key=lambda pair: str(pair[1].get("retired_ts")))


def past_versions(library: Library, entry_id: str) -> list[tuple[Catalog, Entry]]:
    """Of the entry with this id, or with the only id in history that starts so."""
    alike = [pair for pair in history(library) if pair[1]["id"].startswith(entry_id)]
    ids = {entry["id"] for _, entry in alike}
    if entry_id in ids or len(entry_id) < SHORTEST_ID_PREFIX or library.look_up(entry_id):
        return [pair for pair in alike if pair[1]["id"] == entry_id]
    if len(ids) > 1:
        raise ambiguous_id(entry_id)
    return alike


def why_gone(library: Library, entry_id: str) -> DogError:
    """The error for an id that no live entry has."""
    versions = past_versions(library, entry_id)
    if not versions:
        return unknown_id(entry_id)
    last = versions[-1][1]
    how = "withdrawn with its source" if last.get("retired") == WITHDRAWN else "forgotten"
    return DogError(f"{last['id']} was {how}. To bring it back: {remedy('restore')} {last['id']}")


def all_versions(library: Library, entry_id: str) -> list[Entry]:
    """What a purge would erase: the live version if there is one, then the earlier ones."""
    live = library.look_up(entry_id)
    past = [entry for _, entry in past_versions(library, live.id if live else entry_id)]
    if not live and not past:
        raise unknown_id(entry_id)
    return ([live.entry] if live else []) + past[::-1]


def personal(library: Library) -> list[Catalog]:
    """The stores that are the user's to change from this project."""
    return existing([*library.own(), library.shared_by_projects(), library.core_memories()])


def _is_namesake(live: Stored, past: Entry) -> bool:
    """Lines written by hand with one time and title have one id, which passes to the survivor."""
    has_own_id = "id" in (entry_from(jsonl.parse_object(live.raw)) or {})
    return past.get("retired") == FORGOTTEN and not has_own_id


def _as_live(entry: Entry) -> Entry:
    return {key: value for key, value in entry.items() if key not in ("retired", "retired_ts")}
