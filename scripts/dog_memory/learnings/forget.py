"""Forgets, restores and purges learnings and core memories."""

from __future__ import annotations

import json
import os
import re

from dog_memory.core import clock, failures, git, inbox, jsonl, paths
from dog_memory.core.errors import DogError, remedy
from dog_memory.core.files import (
    append_durably,
    locked,
    remove,
    remove_leftovers,
    remove_leftovers_in,
)
from dog_memory.core.text import counted, decode, fit
from dog_memory.learnings.display import quoted, shown_path
from dog_memory.store import folders
from dog_memory.store.entries import FORGOTTEN, WITHDRAWN, Entries
from dog_memory.store.entry import (
    KNOWLEDGE,
    MAX_ENTRY_BYTES,
    OTHER,
    TEAM,
    as_text,
    derive_id,
    entry_from,
    id_of,
    lesson_of,
    with_known_keys,
)
from dog_memory.store.memory import (
    PERSONAL,
    SHORTEST_ID_PREFIX,
    STORE_NAME,
    ambiguous_id,
    revising,
    unknown_id,
)
from dog_memory.store.mirror import rewrite_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from dog_memory.store.entry import Entry, Found
    from dog_memory.store.memory import Memory

# A shorter text may well stand where it has nothing to do with the entry. So it takes this many
# characters for a place that holds it to be named, and for a log or the journal to lose it.
_WORTH_NAMING, _WORTH_ERASING = 8, 16
_MOST_NAMED = 10
_MAY_HOLD_ENTRIES = ("entries-", "team-", "view", "triggers")  # In the cache.


def forgettable(memory: Memory, entry_id: str) -> Found:
    found = memory.require(entry_id, even_hidden=entry_id in memory.muted())
    if found.source == TEAM:
        raise DogError(
            f"{found.id} is the team's. Hide it from yourself with"
            f" `{remedy('mute')} {found.id}`, or delete its file for everyone with --purge."
        )
    return found


def restore(memory: Memory, entry_id: str) -> Entry:
    """Bring back the last version in history. A live later version goes to history in its turn."""
    with revising():
        live = memory.get(entry_id)
        versions = _past_versions(memory, live.id if live else entry_id)
        if live and live.source != TEAM:
            versions = [pair for pair in versions if live.entry != _as_live(pair[1])]
        if not versions:
            raise (
                DogError(f"{live.id} is live and has no earlier version.")
                if live
                else unknown_id(entry_id)
            )
        place, past = versions[-1]
        entry = _as_live(past)
        # Lines written by hand with one time and title have one id, which passes to the survivor.
        if (
            live
            and live.source != TEAM
            and past.get("retired") == FORGOTTEN
            and not live.is_written_by_dog()
        ):
            entry["id"], live = derive_id(entry["id"], lesson_of(entry)), None
        with place:
            twin = place.with_lesson(entry)
            if twin and twin.id != entry["id"]:
                raise DogError(
                    f"The same text is live as {twin.id}, so there is nothing to restore."
                )
            memory.save([entry], place, [entry["id"]])
        if live and live.place is not place and live.source != TEAM:
            memory.retire(live.id, sparing=place)
        return entry


def why_gone(memory: Memory, entry_id: str) -> DogError:
    """The error for an id that no live entry has."""
    if entry_id in memory.muted():
        return DogError(f"{entry_id} is muted. To see it again: {remedy('unmute')} {entry_id}")
    versions = _past_versions(memory, entry_id)
    if not versions:
        return unknown_id(entry_id)
    last = versions[-1][1]
    how = "withdrawn with its source" if last.get("retired") == WITHDRAWN else "forgotten"
    return DogError(f"{last['id']} was {how}. To bring it back: {remedy('restore')} {last['id']}")


def _past_versions(
    memory: Memory, entry_id: str, even_hidden: bool = False
) -> list[tuple[Entries, Entry]]:
    """Of the entry with this id, or with the only id in history that starts so."""
    history = memory.history(even_hidden=even_hidden)
    alike = [pair for pair in history if pair[1]["id"].startswith(entry_id)]
    ids = {entry["id"] for _, entry in alike}
    if entry_id in ids or len(entry_id) < SHORTEST_ID_PREFIX or memory.get(entry_id):
        return [pair for pair in alike if pair[1]["id"] == entry_id]
    if len(ids) > 1:
        raise ambiguous_id(entry_id)
    return alike


def _as_live(entry: Entry) -> Entry:
    return {key: value for key, value in entry.items() if key not in ("retired", "retired_ts")}


class Purge:
    """One entry to erase: its live version, second lines with its id, and earlier versions."""

    def __init__(self, memory: Memory, entry_id: str) -> None:
        live = memory.get(entry_id, even_hidden=True)
        past = _past_versions(memory, live.id if live else entry_id, even_hidden=True)
        self._memory, self._versions = memory, [entry for _, entry in past[::-1]]
        if live:
            lines = (
                line for place in memory.places(PERSONAL) for line in _lines_with(place, live.id)
            )
            self._versions[:0] = [live.entry, *(entry for raw, entry in lines if raw != live.raw)]
        if not self._versions:
            raise unknown_id(entry_id)
        self.id = id_of(self._versions[0])

    def describe(self) -> str:
        entry, *earlier = self._versions
        also = f", with {counted(len(earlier), 'earlier version')}" if earlier else ""
        lines = [f"Erase this for good{also}. It cannot be restored.", quoted(entry)]
        if self.id in self._memory.team.ids():
            lines.append("Its file in .dog/learnings is deleted too; git history keeps it.")
        return "\n".join(lines)

    def run(self) -> list[str]:
        """Erase it from every file of dog's, and say where its text lives on. Hold `revising`."""
        memory, team = self._memory, self._memory.team
        with locked(paths.lock_path(paths.purged_path())):
            append_durably(paths.purged_path(), jsonl.line_for({"id": self.id, "ts": clock.now()}))
        for folder in () if team.is_linked() else (team.path, os.path.dirname(team.path)):
            remove_leftovers_in(folder)
        is_shared = self.id in team.ids() and not os.path.isdir(team.file_of(self.id))
        was_shared = is_shared and remove(team.file_of(self.id))
        team.index.close()
        places = memory.places(PERSONAL)
        if _versions_in(memory.of_all_projects, self.id):  # It may have come from another project.
            others = (place for place in memory.of_other_projects() if _versions_in(place, self.id))
            places[:0] = [place for place in others if not place.with_id(self.id)]
        return self._report(_erase(self._versions, places), was_shared)

    def _report(self, plans: int, was_shared: bool) -> list[str]:
        base = as_text(self._versions[0].get("base"))
        lines = [f"Purged {self.id}. No file of dog's holds its text any more."]
        if echoes := list(_echoes(self._memory, _spellings(_texts(self._versions, _WORTH_NAMING)))):
            lines = [f"Purged {self.id}. Other records say the same, and were left as they are:"]
            lines += fit(echoes, most=_MOST_NAMED, total=len(echoes), more="  and {:,} more")
        if plans:
            lines.append(
                f"{counted(plans, 'change')} to CLAUDE.md, docs or skills can no longer be undone,"
                " because the journal held the text. Those files are as they were: look for it there."
            )
        if was_shared:
            lines.append("Its file in .dog/learnings was deleted too: commit that.")
        commits = (
            "rev-list",
            "--all",
            "--full-history",
            "-1",
            "--",
            f".dog/learnings/{self.id}.json",
        )
        if git.git(self._memory.project.root, *commits):
            lines.append("It was shared, so git history still has the text, in every clone.")
        elif was_shared:
            lines.append("If that file was ever committed, git history still has the text.")
        if os.path.exists(paths.state_path("sync.json")):
            lines.append(
                f"`{remedy('sync')}` carries the purge over, but its git history keeps the text."
            )
        if os.path.exists(paths.dog_home(".git")):
            lines.append("~/.dog is a git repository, and its history may still have the text.")
        notes = (
            os.path.join(base, path) for path in self._versions[0]["files"][:_MOST_NAMED] if base
        )
        for note in map(paths.with_tilde, filter(os.path.exists, notes)):
            lines.append(f"It was learned from {note}, which stays, and stays searchable.")
        return lines


def erase(entry_id: str) -> None:
    """Repeat a purge that was made on another machine, in every store but the team's."""
    with revising():
        held = {place: some for place in _all_places() if (some := _versions_in(place, entry_id))}
        if held:
            _erase([entry for versions in held.values() for entry in versions], list(held))


def _erase(versions: list[Entry], places: Sequence[Entries]) -> int:
    """Returns how many plans left the journal. History goes last, so that it can be run again."""
    from dog_memory.edits import journal

    entry_id, spellings = id_of(versions[0]), _spellings(_texts(versions, _WORTH_ERASING))

    def is_version(raw: bytes, entry: Entry | None) -> bool:
        if entry:
            return id_of(entry) == entry_id
        return _is_fragment(raw, versions) or f'"id":"{entry_id}"'.encode() in raw.replace(
            b" ", b""
        )

    plans = journal.purge(_texts(versions, _WORTH_ERASING))
    _erase_drafts(versions)
    for path in (failures.log_path(), failures.log_path() + ".1"):
        _drop_lines(path, lambda raw, _: _holds(raw, spellings))
    kept = tuple(os.path.basename(place.index.path) for place in _all_places())
    for path in _files_under(paths.cache_path()):
        name = os.path.relpath(path, paths.cache_path())
        # The release's index of the notes' text holds no entries, and saves the next scan its work.
        is_outdated = ".v1.db" in name and not name.startswith("notes-")
        if (is_outdated or name.startswith(_MAY_HOLD_ENTRIES)) and not name.startswith(kept):
            remove(path)
    for place in places:
        with place:
            live = place.with_id(entry_id)
            if seconds := {
                raw for raw, _ in _lines_with(place, entry_id) if not live or raw != live.raw
            }:
                place.remove(seconds)
            place.write(retire=[live] if live else [], reason=FORGOTTEN)
            _drop_lines(place.path, is_version)
            place.scrub()
            copies = place.copies() + Entries(place.history_path, place.source).copies()
            for path in copies:
                if os.path.isfile(path) and not os.path.islink(path) and not path.endswith(".swp"):
                    _drop_lines(path, is_version)
    for place in places:
        with place:
            _drop_lines(place.history_path, is_version)
    return plans


def _erase_drafts(versions: list[Entry]) -> None:
    """Those of this very entry: they name its id, or all their text is its text."""
    texts = {version[key].strip() for version in versions for key in ("title", "body")}

    def is_of_entry(value: object) -> bool:
        draft = with_known_keys(value) if isinstance(value, dict) else {}
        given = {as_text(draft.get(key)).strip() for key in ("title", "body")} - {""}
        is_named = versions[0]["id"] in (draft.get("id"), draft.get("replaces"))
        return is_named or (bool(given) and given <= texts)

    def without_them(value: Any) -> Any:
        if isinstance(value, dict):
            return None if is_of_entry(value) else {k: without_them(v) for k, v in value.items()}
        return [v for v in value if not is_of_entry(v)] if isinstance(value, list) else value

    for path in _files_under(paths.inbox_path()):
        try:
            value = inbox.read(path)
        except DogError:
            with jsonl.open_lines(path) as lines:
                is_fragment = _is_fragment(lines.read(MAX_ENTRY_BYTES), versions)
            if is_fragment:
                remove(path)
            continue
        if (rest := without_them(value)) != value and not os.path.islink(path):
            jsonl.write_json(path, rest) if rest else remove(path)


def _is_fragment(raw: bytes, versions: list[Entry]) -> bool:
    """Whether unreadable JSON is what a cut left of the entry, and says nothing else."""
    text, whole = decode(raw, lossy=True).rstrip(), decode(jsonl.line_for(versions))
    values = re.findall(r':\s*"((?:[^"\\]|\\.)*)', text)
    is_torn = not text.endswith("}") and _holds(raw, _spellings(_texts(versions, _WORTH_NAMING)))
    others = sum(len(value) for value in values if value not in whole)
    return bool(values) and is_torn and others < _WORTH_NAMING


def _echoes(memory: Memory, spellings: set[str]) -> Iterator[str]:
    """What still holds the words. None of it is the entry, so none is a purge's to erase."""
    homes = [paths.dog_home(name) for name in ("projects", "global", "inbox")]
    stores = [path for home in (*homes, paths.knowledge_home()) for path in _files_under(home)]
    for path in [*map(memory.team.file_of, memory.team.ids()), *stores]:
        if os.path.isfile(path) and not os.path.islink(path):
            with jsonl.open_lines(path) as lines:
                if not _holds(lines.read(), spellings):
                    continue
                lines.seek(0)
                held = [entry_from(v) for raw, v in jsonl.records(lines) if _holds(raw, spellings)]
            names = [id_of(entry) if entry else "a line" for entry in held] or ["a line"]
            if path not in stores or paths.is_inside(path, paths.inbox_path()):
                names = ["a draft" if path in stores else os.path.basename(path)[:-5]]
            yield from (f"  {name} in {shown_path(path)}" for name in dict.fromkeys(names))


def _all_places() -> list[Entries]:
    homes = [*folders.all_folders(), paths.dog_home("projects"), paths.dog_home("global")]
    places = [Entries(os.path.join(home, STORE_NAME), OTHER) for home in homes]
    places.append(Entries(paths.knowledge_home("memory.jsonl"), KNOWLEDGE))
    return [place for place in places if place.signature()]


def _versions_in(place: Entries, entry_id: str) -> list[Entry]:
    live = place.signature() and place.with_id(entry_id)
    past = [entry for entry in place.history() if entry["id"] == entry_id]
    return [live.entry, *past] if live else past


def _lines_with(place: Entries, entry_id: str) -> list[tuple[bytes, Entry]]:
    """Those that spell out the id. One that only derives the same id is another entry."""
    with place.open() as lines:
        records = ((raw, v) for raw, v in jsonl.records(lines) if entry_id.encode() in raw)
        entries = [(raw, entry_from(value)) for raw, value in records]
    return [(raw, entry) for raw, entry in entries if entry and entry.get("id") == entry_id]


def _drop_lines(path: str, is_unwanted: Callable[[bytes, Entry | None], bool]) -> None:
    remove_leftovers(path)
    with jsonl.open_lines(path) as lines:
        gone = {raw for raw, value in jsonl.records(lines) if is_unwanted(raw, entry_from(value))}
    if gone:
        rewrite_lines(path, lambda now: b"".join(r for r, _ in jsonl.records(now) if r not in gone))


def _texts(versions: list[Entry], shortest: int) -> list[str]:
    texts = {version[key].strip() for version in versions for key in ("title", "body")}
    return [text for text in texts if len(text) >= shortest] or [max(texts, key=len)]


def _spellings(texts: list[str]) -> set[str]:
    return {
        *texts,
        *(json.dumps(t, ensure_ascii=how)[1:-1] for t in texts for how in (False, True)),
    }


def _holds(data: bytes, spellings: set[str]) -> bool:
    text = decode(data, lossy=True)
    return any(spelling in text for spelling in spellings)


def _files_under(root: str) -> list[str]:
    """Regular files only, outside git's own folder."""
    found = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(set(subfolders) - {".git"})
        found += [os.path.join(folder, name) for name in sorted(names)]
    return list(filter(os.path.isfile, found))
