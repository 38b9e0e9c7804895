"""Forgets and restores learnings and core memories."""

from __future__ import annotations

from dog_memory.core import jsonl
from dog_memory.core.errors import DogError, remedy
from dog_memory.store.entries import FORGOTTEN, WITHDRAWN
from dog_memory.store.entry import TEAM, derive_id, entry_from, lesson_of
from dog_memory.store.memory import SHORTEST_ID_PREFIX, ambiguous_id, revising, unknown_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.store.entries import Entries
    from dog_memory.store.entry import Entry, Found
    from dog_memory.store.memory import Memory


def forget(memory: Memory, entry_id: str) -> Found:
    with revising():
        stored = memory.require(entry_id, even_hidden=entry_id in memory.muted())
        if stored.source == TEAM:
            raise DogError(
                f"{stored.id} is the team's. Hide it from yourself with"
                f" `{remedy('mute')} {stored.id}`, or delete its file for everyone with --purge."
            )
        memory.retire(stored.id, FORGOTTEN)
        return stored


def restore(memory: Memory, entry_id: str) -> Entry:
    """Bring back the last version in history. A live later version goes to history in its turn."""
    with revising():
        return _restore(memory, entry_id)


def _restore(memory: Memory, entry_id: str) -> Entry:
    live = memory.get(entry_id)
    versions = [
        (catalog, entry)
        for catalog, entry in past_versions(memory, live.id if live else entry_id)
        if not live or live.source == TEAM or live.entry != _as_live(entry)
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
    with catalog:
        twin = catalog.with_lesson(entry)
        if twin and twin.id != entry["id"]:
            raise DogError(f"The same text is live as {twin.id}, so there is nothing to restore.")
        memory.save([entry], catalog, [entry["id"]])
    if live and live.place is not catalog and live.source != TEAM:
        memory.retire(live.id, sparing=catalog)
    return entry


def past_versions(
    memory: Memory, entry_id: str, even_hidden: bool = False
) -> list[tuple[Entries, Entry]]:
    """Of the entry with this id, or with the only id in history that starts so."""
    alike = [
        pair
        for pair in memory.history(even_hidden=even_hidden)
        if pair[1]["id"].startswith(entry_id)
    ]
    ids = {entry["id"] for _, entry in alike}
    if entry_id in ids or len(entry_id) < SHORTEST_ID_PREFIX or memory.get(entry_id):
        return [pair for pair in alike if pair[1]["id"] == entry_id]
    if len(ids) > 1:
        raise ambiguous_id(entry_id)
    return alike


def why_gone(memory: Memory, entry_id: str) -> DogError:
    """The error for an id that no live entry has."""
    if entry_id in memory.muted():
        return DogError(f"{entry_id} is muted. To see it again: {remedy('unmute')} {entry_id}")
    versions = past_versions(memory, entry_id)
    if not versions:
        return unknown_id(entry_id)
    last = versions[-1][1]
    how = "withdrawn with its source" if last.get("retired") == WITHDRAWN else "forgotten"
    return DogError(f"{last['id']} was {how}. To bring it back: {remedy('restore')} {last['id']}")


def all_versions(memory: Memory, entry_id: str) -> list[Entry]:
    """What a purge would erase: the live version if there is one, then the earlier ones."""
    live = memory.get(entry_id, even_hidden=True)
    past = [entry for _, entry in past_versions(memory, live.id if live else entry_id, True)]
    if not live and not past:
        raise unknown_id(entry_id)
    return ([live.entry] if live else []) + past[::-1]


def _is_namesake(live: Found, past: Entry) -> bool:
    """Lines written by hand with one time and title have one id, which passes to the survivor."""
    has_own_id = "id" in (entry_from(jsonl.parse_object(live.raw)) or {})
    return past.get("retired") == FORGOTTEN and not has_own_id


def _as_live(entry: Entry) -> Entry:
    return {key: value for key, value in entry.items() if key not in ("retired", "retired_ts")}
