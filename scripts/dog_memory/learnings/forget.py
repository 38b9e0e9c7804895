"""Forgets, restores and purges learnings and core memories."""

from __future__ import annotations

import json
import os
import re

from dog_memory.core import clock, failures, files, git, inbox, jsonl, paths
from dog_memory.core.errors import DogError, remedy
from dog_memory.core.text import counted, decode, fit
from dog_memory.learnings.display import quoted, shown_path
from dog_memory.store import folders
from dog_memory.store.entries import FORGOTTEN, WITHDRAWN, Entries
from dog_memory.store.entry import OTHER, TEAM, as_text, derive_id, entry_from, id_of, lesson_of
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

    from dog_memory.store.entries import TeamFolder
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
        own = live if live and live.source != TEAM else None
        versions = _past_versions(memory, live.id if live else entry_id)
        versions = [pair for pair in versions if not own or own.entry != _as_live(pair[1])]
        if live and not versions:
            raise DogError(f"{live.id} is live and has no earlier version.")
        if not versions:
            raise unknown_id(entry_id)
        place, past = versions[-1]
        entry = _as_live(past)
        # Lines written by hand with one time and title have one id, which passes to the survivor.
        if own and past.get("retired") == FORGOTTEN and not own.is_written_by_dog():
            entry["id"], own = derive_id(entry["id"], lesson_of(entry)), None
        with place:
            if (twin := place.with_lesson(entry)) and twin.id != entry["id"]:
                raise DogError(f"Nothing to restore: the same text is live as {twin.id}.")
            memory.save([entry], place, [entry["id"]])
        if own and own.place is not place:
            memory.retire(own.id, sparing=place)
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
    """One entry to erase, in all its `versions`. Whoever erases holds `revising`."""

    def __init__(self, versions: list[Entry]) -> None:
        self.id = id_of(versions[0])
        self._versions = versions
        self._texts = {version[key].strip() for version in versions for key in ("title", "body")}

    def describe(self, memory: Memory) -> str:
        entry, *earlier = self._versions
        also = f", with {counted(len(earlier), 'earlier version')}" if earlier else ""
        lines = [f"Erase this for good{also}. It cannot be restored.", quoted(entry)]
        if self.id in memory.team.ids():
            lines.append("Its file in .dog/learnings is deleted too; git history keeps it.")
        return "\n".join(lines)

    def run(self, memory: Memory) -> list[str]:
        """Erase it from every file of dog's that the project sees, and say where it lives on."""
        team, listed = memory.team, paths.purged_path()
        with files.locked(paths.lock_path(listed)):
            files.append_durably(listed, jsonl.line_for({"id": self.id, "ts": clock.now()}))
        for folder in () if team.is_linked() else (team.path, os.path.dirname(team.path)):
            files.remove_leftovers_in(folder)
        is_shared = self.id in team.ids() and not os.path.isdir(team.file_of(self.id))
        was_shared = is_shared and files.remove(team.file_of(self.id))
        team.index.close()
        places = memory.places(PERSONAL)
        if _versions_in(memory.of_all_projects, self.id):  # It may have come from another project.
            others = (place for place in memory.of_other_projects() if _versions_in(place, self.id))
            places[:0] = [place for place in others if not place.with_id(self.id)]
        return self._report(memory, self.erase_from(places), was_shared)

    def erase_from(self, places: Sequence[Entries]) -> int:
        """Returns how many plans left the journal. History goes last, so this can be run again."""
        from dog_memory.edits import journal

        plans = journal.purge(self._telling(_WORTH_ERASING))
        for path in filter(_is_plain_file, _files_under(paths.inbox_path())):
            self._erase_drafts(path)
        for path in (failures.log_path(), failures.log_path() + ".1"):
            _drop_lines(path, lambda raw, _: self._is_in(raw, _WORTH_ERASING))
        _clear_cache()
        for place in places:
            with place:
                live = place.with_id(self.id)
                spelled = {raw for raw, _ in _lines_with(place, self.id)}
                if seconds := spelled - {live.raw if live else b""}:
                    place.remove(seconds)
                place.write(retire=[live] if live else [], reason=FORGOTTEN)
                copies = place.copies() + Entries(place.history_path, place.source).copies()
                for path in [place.path, *filter(_is_plain_file, copies)]:
                    _drop_lines(path, self._is_version)
                place.scrub()
        for place in places:
            with place:
                _drop_lines(place.history_path, self._is_version)
        return plans

    def _erase_drafts(self, path: str) -> None:
        def is_of_entry(draft: Any) -> bool:
            """It names the entry's id, or all its text is the entry's text."""
            draft = draft if isinstance(draft, dict) else {}
            given = {as_text(draft.get(key)).strip() for key in ("title", "body")} - {""}
            is_named = self.id in (draft.get("id"), draft.get("replaces"))
            return is_named or (bool(given) and given <= self._texts)

        def spared(value: Any) -> Any:
            if isinstance(value, dict):
                return None if is_of_entry(value) else {k: spared(v) for k, v in value.items()}
            return [v for v in value if not is_of_entry(v)] if isinstance(value, list) else value

        try:
            rest = spared(value := inbox.read(path))
        except DogError:
            with jsonl.open_lines(path) as lines:
                value = lines.read(inbox.MAX_FILE_BYTES)
            rest = None if self._is_fragment(value) else value
        if rest != value and rest:
            jsonl.write_json(path, rest)
        elif rest != value:
            files.remove(path)

    def _is_version(self, raw: bytes, entry: Entry | None) -> bool:
        if entry:
            return id_of(entry) == self.id
        is_text = raw.startswith(b"{")  # Else it may be part of an editor's swap file.
        has_id = f'"id":"{self.id}"'.encode() in raw.replace(b" ", b"")
        return is_text and (has_id or self._is_fragment(raw))

    def _is_fragment(self, raw: bytes) -> bool:
        """Whether unreadable JSON is what a cut left of the entry, and says nothing else."""
        text, whole = decode(raw, lossy=True).rstrip(), decode(jsonl.line_for(self._versions))
        if text.endswith("}") or not self._is_in(raw, _WORTH_NAMING):
            return False
        values = re.findall(r':\s*"((?:[^"\\]|\\.)*)', text)
        return bool(values) and sum(len(v) for v in values if v not in whole) < _WORTH_NAMING

    def _telling(self, shortest: int) -> list[str]:
        return [text for text in self._texts if len(text) >= shortest] or [
            max(self._texts, key=len)
        ]

    def _is_in(self, data: bytes, shortest: int) -> bool:
        text, wanted = decode(data, lossy=True), self._telling(shortest)
        wanted += [json.dumps(t, ensure_ascii=how)[1:-1] for t in wanted for how in (False, True)]
        return any(each in text for each in wanted)

    def _echoes(self, team: TeamFolder) -> Iterator[str]:
        """What still holds the words. None of it is the entry, so none is a purge's to erase."""
        homes = [paths.dog_home("projects"), paths.dog_home("global"), paths.knowledge_home()]
        called = {team.file_of(each): each for each in team.ids() if team.entry_in(each)}
        called |= dict.fromkeys(_files_under(paths.inbox_path()), "a draft")
        stores = (path for home in homes for path in _files_under(home))
        for path in [*called, *stores]:
            with jsonl.open_lines(path) as lines:
                if not self._is_in(lines.read(), _WORTH_NAMING):
                    continue
                lines.seek(0)
                held = (v for raw, v in jsonl.records(lines) if self._is_in(raw, _WORTH_NAMING))
                names = [id_of(entry) if entry else "a line" for entry in map(entry_from, held)]
            for name in dict.fromkeys([called[path]] if path in called else names or ["a line"]):
                yield f"  {name} in {shown_path(path)}"

    def _report(self, memory: Memory, plans: int, was_shared: bool) -> list[str]:
        lines = [f"Purged {self.id}. No file of dog's holds its text any more."]
        if echoes := list(self._echoes(memory.team)):
            lines = [f"Purged {self.id}. Other records say the same, and were left as they are:"]
            lines += fit(echoes, most=_MOST_NAMED, total=len(echoes), more="  and {:,} more")
        if plans:
            lines.append(
                f"{counted(plans, 'change')} to CLAUDE.md, docs or skills can no longer be undone,"
                " as the journal held the text. Those files are as they were: look for it there."
            )
        if was_shared:
            lines.append("Its file in .dog/learnings was deleted too: commit that.")
        path = f".dog/learnings/{self.id}.json"
        if git.git(memory.project.root, "rev-list", "--all", "--full-history", "-1", "--", path):
            lines.append("It was shared, so git history still has the text, in every clone.")
        elif was_shared:
            lines.append("If that file was ever committed, git history still has the text.")
        if os.path.exists(paths.state_path("sync.json")):
            lines.append(f"`{remedy('sync')}` carries this over, but git history keeps the text.")
        if os.path.exists(paths.dog_home(".git")):
            lines.append("~/.dog is a git repository, and its history may still have the text.")
        base, cited = as_text(self._versions[0].get("base")), self._versions[0]["files"]
        notes = (os.path.join(base, path) for path in cited[:_MOST_NAMED] if base)
        for note in map(paths.with_tilde, filter(os.path.exists, notes)):
            lines.append(f"It was learned from {note}, which stays, and stays searchable.")
        return lines


def purgeable(memory: Memory, entry_id: str) -> Purge:
    """Of the live version, of second lines with its id, and of the earlier versions."""
    live = memory.get(entry_id, even_hidden=True)
    past = _past_versions(memory, live.id if live else entry_id, even_hidden=True)
    versions = [entry for _, entry in past[::-1]]
    if live:
        lines = (line for place in memory.places(PERSONAL) for line in _lines_with(place, live.id))
        versions[:0] = [live.entry, *(entry for raw, entry in lines if raw != live.raw)]
    if not versions:
        raise unknown_id(entry_id)
    return Purge(versions)


def erase(entry_id: str) -> None:
    """Repeat a purge that was made on another machine, in every store but the team's."""
    with revising():
        held = {place: some for place in _all_places() if (some := _versions_in(place, entry_id))}
        if held:
            Purge([entry for some in held.values() for entry in some]).erase_from(list(held))


def _clear_cache() -> None:
    """The indexes of stores that exist are scrubbed instead, and those of notes hold no entry."""
    kept = ("notes-", *(os.path.basename(place.index.path) for place in _all_places()))
    for path in _files_under(paths.cache_path()):
        name = os.path.relpath(path, paths.cache_path())
        if (".v1.db" in name or name.startswith(_MAY_HOLD_ENTRIES)) and not name.startswith(kept):
            files.remove(path)


def _all_places() -> list[Entries]:
    homes = [*folders.all_folders(), paths.dog_home("projects"), paths.dog_home("global")]
    stores = [os.path.join(home, STORE_NAME) for home in homes]
    stores.append(paths.knowledge_home("memory.jsonl"))
    return [Entries(path, OTHER) for path in stores if os.path.exists(path)]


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
    files.remove_leftovers(path)
    with jsonl.open_lines(path) as lines:
        gone = {raw for raw, value in jsonl.records(lines) if is_unwanted(raw, entry_from(value))}
    if gone:
        rewrite_lines(path, lambda now: b"".join(r for r, _ in jsonl.records(now) if r not in gone))


def _files_under(root: str) -> list[str]:
    found = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(set(subfolders) - {".git"})
        found += [os.path.join(folder, name) for name in sorted(names)]
    return list(filter(os.path.isfile, found))


def _is_plain_file(path: str) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)
