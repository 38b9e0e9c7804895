"""Forgets, restores and purges learnings and core memories."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from itertools import chain

from dog_memory.core import clock, failures, files, git, inbox, jsonl, paths
from dog_memory.core.errors import DogError, remedy
from dog_memory.core.project import is_same
from dog_memory.core.text import counted, decode, fit
from dog_memory.learnings.display import copies_of, quoted, shown_path
from dog_memory.store import folders
from dog_memory.store.entries import FORGOTTEN, WITHDRAWN, Entries
from dog_memory.store.entry import (
    OTHER,
    TEAM,
    Entry,
    Found,
    as_list,
    as_text,
    as_when_live,
    derive_id,
    entry_from,
    id_of,
    lesson_of,
)
from dog_memory.store.memory import (
    PERSONAL,
    SHORTEST_ID_PREFIX,
    STORE_NAME,
    Memory,
    ambiguous_id,
    revising,
    unknown_id,
)
from dog_memory.store.mirror import rewrite_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A shorter text may well stand where it has nothing to do with the entry. So it takes this many
# characters for a place that holds it to be named, and for a log or the journal to lose it.
_WORTH_NAMING, _WORTH_ERASING = 8, 16
_MOST_NAMED = 10


def forgettable(memory: Memory, entry_id: str) -> Found:
    found = memory.require(entry_id, even_hidden=entry_id in memory.muted())
    if found.source == TEAM:
        raise DogError(
            f"{found.id} is the team's. Hide it from yourself with"
            f" `{remedy('mute')} {found.id}`, or delete its file for everyone with --purge."
        )
    return found


def why_gone(memory: Memory, entry_id: str) -> DogError:
    """The error for an id that no live entry has."""
    if entry_id in memory.muted():
        return DogError(f"{entry_id} is muted. To see it again: {remedy('unmute')} {entry_id}")
    last = _past_versions(memory, entry_id, None)[-1][1]
    how = "withdrawn with its source" if last.get("retired") == WITHDRAWN else "forgotten"
    return DogError(f"{last['id']} was {how}. To bring it back: {remedy('restore')} {last['id']}")


class Restoring:
    """The last version in history, and the `live` one that would go there in its turn."""

    def __init__(self, memory: Memory, entry_id: str) -> None:
        found = memory.get(entry_id)
        self.live = found if found and found.source != TEAM else None
        for self.place, past in reversed(_past_versions(memory, entry_id, found)):
            self.entry = as_when_live(past)
            if not self.live or self.live.entry != self.entry:
                break
        else:
            raise DogError(f"{entry_id} is live and has no earlier version.")
        # Lines written by hand with one time and title have one id, which passes to the survivor.
        if self.live and past.get("retired") == FORGOTTEN and not self.live.is_written_by_dog():
            self.entry["id"], self.live = derive_id(past["id"], lesson_of(past)), None

    def run(self, memory: Memory) -> None:
        with self.place:
            if (twin := self.place.with_lesson(self.entry)) and twin.id != self.entry["id"]:
                raise DogError(f"Nothing to restore: the same text is live as {twin.id}.")
            memory.save([self.entry], self.place, [self.entry["id"]])
        if self.live and self.live.place is not self.place:
            memory.retire(self.live.id, sparing=self.place)


def _past_versions(
    memory: Memory, entry_id: str, live: Found | None, even_hidden: bool = False
) -> list[tuple[Entries, Entry]]:
    """Of the `live` entry, or else of the only id in history that is `entry_id` or starts so."""
    history = memory.history(even_hidden=even_hidden)
    ids = {entry["id"] for _, entry in history if entry["id"].startswith(entry_id)}
    if live or entry_id in ids:
        ids = {live.id if live else entry_id}
    elif not ids or len(entry_id) < SHORTEST_ID_PREFIX:
        raise unknown_id(entry_id)
    elif len(ids) > 1:
        raise ambiguous_id(entry_id)
    return [(place, entry) for place, entry in history if entry["id"] in ids]


def purgeable(memory: Memory, entry_id: str) -> Purge:
    """Of the live version, of second lines with its id, and of the earlier versions."""
    live = memory.get(entry_id, even_hidden=True)
    past = [entry for _, entry in _past_versions(memory, entry_id, live, even_hidden=True)]
    if not live:
        return Purge(past[::-1])
    lines = (line for place in memory.places(PERSONAL) for line in _lines_with(place, live.id))
    return Purge([live.entry, *(entry for raw, entry in lines if raw != live.raw), *past[::-1]])


def reaches(purge: Entry, remotes: list[str]) -> bool:
    """Whether a line of purged.jsonl is about a store with these `remotes`. In doubt it is."""
    theirs = as_list(purge.get("remotes"))
    return not (theirs and remotes) or any(is_same(one, two) for one in theirs for two in remotes)


def erase(purge: Entry) -> None:
    """Repeat a purge that was made on another machine, except in the team's store."""
    with revising():
        places = (place for place in _all_stores() if reaches(purge, _remotes_of(place)))
        held = {
            place: some for place in places if (some := _versions_in(place, as_text(purge["id"])))
        }
        if held:
            Purge([entry for some in held.values() for entry in some]).erase_from(list(held))


class Purge:
    """One entry to erase, in all its `versions`. Whoever erases holds `revising`.

    What has its id, or has no text but its text, is erased. Whatever else has its words is named.
    """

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
        places, record = memory.places(PERSONAL), {"id": self.id, "ts": clock.now()}
        remotes = [_remotes_of(place) for place in places if _versions_in(place, self.id)]
        of_project = {"remotes": list(chain(*remotes))} if remotes and all(remotes) else {}
        with files.locked(listed):
            files.append_durably(listed, jsonl.line_for(record | of_project))
        if not team.is_linked():
            files.remove_leftovers_in(team.path)
            files.remove_leftovers_in(os.path.dirname(team.path))
        is_shared = self.id in team.ids() and not os.path.isdir(team.file_of(self.id))
        was_shared = is_shared and files.remove(team.file_of(self.id))
        team.index.close()
        if _versions_in(memory.of_all_projects, self.id):  # It may have come from another project.
            others = (place for place in memory.of_other_projects() if _versions_in(place, self.id))
            places[:0] = [place for place in others if not place.with_id(self.id)]
        return self._report(memory, self.erase_from(places), was_shared)

    def erase_from(self, places: list[Entries]) -> int:
        """Returns how many plans left the journal. History goes last, so this can be run again."""
        from dog_memory.edits import journal

        plans = journal.purge(self._telling(_WORTH_ERASING))
        for path in filter(_is_plain_file, _files_under(paths.inbox_path())):
            with contextlib.suppress(DogError):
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
                for path in [place.path, *filter(_is_plain_file, copies_of(place))]:
                    _drop_lines(path, self._is_version)
                place.scrub()
        for place in places:
            with place:
                _drop_lines(place.history_path, self._is_version)
        return plans

    def _erase_drafts(self, path: str) -> None:
        def spared(value: Any) -> Any:
            if isinstance(value, list):
                return [rest for each in value if (rest := spared(each)) is not None or not each]
            if not isinstance(value, dict):
                return value
            given = {as_text(value.get(key)).strip() for key in ("title", "body")} - {""}
            start = as_text(value.get("replaces")).strip()
            is_update = len(start) >= SHORTEST_ID_PREFIX and self.id.startswith(start)
            if is_update or self.id in (value.get("id"), start) or set() < given <= self._texts:
                return None
            return {key: spared(each) for key, each in value.items()}

        drafts = inbox.read(path)
        if (rest := spared(drafts)) != drafts and rest:
            jsonl.write_json(path, rest)
        elif rest != drafts:
            files.remove(path)

    def _is_version(self, raw: bytes, entry: Entry | None) -> bool:
        if entry:
            return id_of(entry) == self.id
        # Any other line may be part of an editor's swap file.
        return raw.startswith(b"{") and f'"id":"{self.id}"'.encode() in raw.replace(b" ", b"")

    def _telling(self, shortest: int) -> list[str]:
        shortest = min(shortest, max(map(len, self._texts)))
        return [text for text in self._texts if len(text) >= shortest]

    def _is_in(self, data: bytes, shortest: int = _WORTH_NAMING) -> bool:
        text, wanted = decode(data, lossy=True), self._telling(shortest)
        wanted += [json.dumps(t, ensure_ascii=how)[1:-1] for t in wanted for how in (False, True)]
        return any(each in text for each in wanted)

    def _echoes(self, memory: Memory) -> Iterator[str]:
        """Each file that still holds the words, and in a store the ids that have them."""
        homes = [paths.dog_home(), paths.knowledge_home()]
        shared = [] if memory.team.is_linked() else _files_under(memory.team.path)
        own = (path for home in homes for path in _files_under(home, skipped=(".git", "cache")))
        for path in [*filter(_is_plain_file, shared), *own]:
            with jsonl.open_lines(path) as lines:
                if not self._is_in(lines.read()):
                    continue
                lines.seek(0)
                held = [entry_from(v) for raw, v in jsonl.records(lines) if self._is_in(raw)]
            names = dict.fromkeys(id_of(each) if each else "an unreadable line" for each in held)
            within = f": {', '.join(fit(names, 200, total=len(names)))}"
            yield f"  {shown_path(path)}{within if path.endswith('.jsonl') else ''}"

    def _report(self, memory: Memory, plans: int, was_shared: bool) -> list[str]:
        lines = [f"Purged {self.id}. No file of dog's holds its text any more."]
        if echoes := list(self._echoes(memory)):
            lines = [f"Purged {self.id}. Other records say the same, and were left as they are:"]
            lines += fit(echoes, most=_MOST_NAMED, total=len(echoes), more="  and {:,} more")
        path, base = f".dog/learnings/{self.id}.json", as_text(self._versions[0].get("base"))
        in_git = git.git(
            memory.project.root, "rev-list", "--all", "--full-history", "-1", "--", path
        )
        is_synced = any(
            map(os.path.exists, (paths.state_path("sync.json"), paths.dog_home(".git")))
        )
        remains = {
            f"{counted(plans, 'change')} to CLAUDE.md, docs or skills can no longer be undone, as"
            " the journal held the text. Those files are as they were: look for it there.": plans,
            "Its file in .dog/learnings was deleted too: commit that.": was_shared,
            "It was shared, so git history still has the text, in every clone.": in_git,
            f"`{remedy('sync')}` carries this over, but git history keeps the text.": is_synced,
        }
        notes = (os.path.join(base, path) for path in self._versions[0]["files"] if base)
        for note in map(paths.with_tilde, filter(os.path.exists, notes)):
            remains[f"It was learned from {note}, which stays, and stays searchable."] = True
        return lines + [sentence for sentence, applies in remains.items() if applies]


def _clear_cache() -> None:
    """The indexes of stores that exist are scrubbed instead. Those of an earlier version all go."""
    kept = tuple(place.index.path for place in _all_stores())
    holding = tuple(map(paths.cache_path, ("entries-", "team-", "view", "triggers", "sync")))
    for path in _files_under(paths.cache_path()):
        if path.startswith(holding) and not path.startswith(kept):
            files.remove(path)


def _all_stores() -> list[Entries]:
    homes = [*folders.all_folders(), paths.dog_home("projects"), paths.dog_home("global")]
    stores = [os.path.join(home, STORE_NAME) for home in homes]
    stores.append(paths.knowledge_home("memory.jsonl"))
    return [Entries(path, OTHER) for path in stores if os.path.exists(path)]


def _remotes_of(place: Entries) -> list[str]:
    return folders.remotes_in(folders.read_claim(os.path.dirname(place.path)))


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


def _files_under(root: str, skipped: tuple[str, ...] = ()) -> list[str]:
    found = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(set(subfolders).difference(skipped if folder == root else ()))
        found += [os.path.join(folder, name) for name in sorted(names)]
    return list(filter(os.path.isfile, found))


def _is_plain_file(path: str) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)
