"""Core memories: stores the model's drafts so that one title is one memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dog_memory.core import clock, git, jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.paths import knowledge_home
from dog_memory.kb import runs
from dog_memory.kb.overview import LOCATION
from dog_memory.kb.searching import core_memories
from dog_memory.learnings.save import Draft, check_size
from dog_memory.search.words import fold
from dog_memory.store.entries import FORGOTTEN, WITHDRAWN, domain_of
from dog_memory.store.entry import (
    NOTES,
    as_list,
    derive_id,
    entry_from,
    fingerprints_of,
    id_of,
    in_stored_order,
    keys_that,
)
from dog_memory.store.freshness import fingerprint, fingerprints

if TYPE_CHECKING:
    from collections.abc import Collection

    from dog_memory.store.bases import Base
    from dog_memory.store.entries import Entries
    from dog_memory.store.entry import Entry, Found

CATEGORIES = ("expert_experience", "project_introduction", "learned_skill_experience")
# The key under which a memory keeps the sources that have gone, in case they come back.
LOST_FILES = "lost_files"
_LOCATION_TITLE = "[Knowledge base] Where the notes are"
_FINGERPRINT_OF_NO_FILE = "0-"


class Revision:
    """The changes that one batch makes to the memories of a base. Hold the lock on them."""

    def __init__(
        self, catalog: Entries, base: Base, read: Collection[str], outdated: Collection[str]
    ) -> None:
        """The model has `read` these files whole, and the `outdated` ones have changed since."""
        self.entries: dict[str, Entry] = {}
        self.replaced: dict[str, Found] = {}
        self.withdrawn: dict[str, Found] = {}
        self.refused: list[str] = []
        self._catalog = catalog
        self._base = base
        self._head = git.head(base.path)
        self._read = read
        self._outdated = outdated
        self._forgotten = {title_key(entry["title"]) for entry in retired(base, FORGOTTEN)}

    def take(self, draft: Draft) -> None:
        fields = {key: draft.fields[key] for key in keys_that(NOTES) if draft.fields.get(key)}
        title = (entry_from(fields) or {}).get("title", "")
        twin = self._titled(title) if title else None
        old = self._with_id(draft.replaces) if draft.replaces else twin
        if old is None and title_key(title) in self._forgotten:
            self.refused.append(title)
            return
        entry = self._entry(fields, old)
        if twin and twin["id"] != entry["id"]:
            entry["files"] = as_list(entry["files"] + twin["files"])
            self.entries.pop(twin["id"], None)
            self._retire(twin["id"])
        self._retire(entry["id"])
        self.entries[entry["id"]] = entry

    def withdraw(self, memory_id: str) -> None:
        """One that is gone already is passed over, so that a batch can be sent twice."""
        stored = self._stored(memory_id)
        if stored and memory_id not in self.entries:
            stored.entry.pop(LOST_FILES, None)
            self.withdrawn[memory_id] = stored
        elif not stored and all(each["id"] != memory_id for each in retired(self._base, WITHDRAWN)):
            raise _unknown(memory_id)

    def write(self) -> dict[str, str]:
        """Returns what became of each id."""
        for memory_id, stored in list(self.replaced.items()):
            if self.entries.get(memory_id, {}) | {"ts": ""} == stored.entry | {"ts": ""}:
                del self.entries[memory_id], self.replaced[memory_id]
        outcomes = {
            memory_id: runs.UPDATED if memory_id in self.replaced else runs.CREATED
            for memory_id in self.entries
        }
        withdrawn = [each for each in self.withdrawn.values() if each.id not in self.replaced]
        outcomes |= {each.id: runs.WITHDRAWN for each in withdrawn}
        runs.log(self._base, outcomes)
        self._catalog.write(list(self.entries.values()), list(self.replaced.values()))
        self._catalog.write(retire=withdrawn, reason=WITHDRAWN)
        return outcomes

    def _entry(self, fields: Entry, old: Entry | None) -> Entry:
        stamp = {"ts": clock.now(), "commit_sha": self._head, "base": self._base.path}
        entry = entry_from({**(old or {}), **fields, **stamp})
        assert entry is not None
        if entry.get("category") not in CATEGORIES:
            raise DogError(f'it needs a "category": one of {", ".join(CATEGORIES)}.')
        if not entry["files"]:
            raise DogError('it needs "files": the paths of the notes that it comes from.')
        cited = entry["files"]
        entry["fingerprints"] = {
            **fingerprints_of(old or {}),
            **fingerprints(self._base.path, cited),
            **{path: _FINGERPRINT_OF_NO_FILE for path in cited if path in self._outdated},
        }
        # A source that was rewritten, and that the revision does not cite, no longer says this.
        earlier = old["files"] if old else []
        dropped = [p for p in earlier if p in self._read and p not in cited and is_stale(entry, p)]
        entry["files"] = as_list([path for path in earlier if path not in dropped] + cited)
        entry["tags"] = entry["tags"] or as_list([domain_of(entry["title"]).lower()])
        entry["id"] = old["id"] if old else self._free_id(entry["title"])
        check_size(entry)
        return in_stored_order(entry)

    def _free_id(self, title: str) -> str:
        memory_id = derive_id(self._base.path, title_key(title))
        while memory_id in self.entries or self._catalog.with_id(memory_id):
            memory_id = derive_id(memory_id)
        return memory_id

    def _titled(self, title: str) -> Entry | None:
        like = self._catalog.with_title_like(title)
        alike = [each for each in like if each.entry.get("base") == self._base.path]
        entries = [*self.entries.values(), *(s.entry for s in alike if s.id not in self.replaced)]
        return next(
            (each for each in entries if title_key(each["title"]) == title_key(title)), None
        )

    def _with_id(self, memory_id: str) -> Entry:
        stored = self._stored(memory_id)
        if stored is None:
            raise _unknown(memory_id)
        return self.entries.get(memory_id, stored.entry)

    def _stored(self, memory_id: str) -> Found | None:
        stored = self._catalog.with_id(memory_id) if memory_id.isascii() else None
        return stored if stored and stored.entry.get("base") == self._base.path else None

    def _retire(self, memory_id: str) -> None:
        if stored := self._stored(memory_id):
            self.replaced[memory_id] = stored


def title_key(title: str) -> str:
    return fold(title).replace(" ", "")


def is_stale(entry: Entry, path: str) -> bool:
    """Whether the source `path` is not as it was when the memory was written."""
    return fingerprints_of(entry).get(path) != fingerprint(entry["base"], path)


def memories_of(catalog: Entries, base: Base) -> list[Found]:
    return catalog.newest(catalog.selection(bases=[base.path]))[::-1]


def retired(base: Base, reason: str) -> list[Entry]:
    """The memories of `base` that last went to history for `reason`, as they were when live."""
    with jsonl.open_lines(knowledge_home("history.jsonl")) as handle:
        # Most lines are replaced versions, which need not be parsed.
        lines = [line for line in handle if b'"retired":"replaced"' not in line]
    entries = (entry_from(value) for _, value in jsonl.records(lines))
    last = {id_of(each): each for each in entries if each and each.get("base") == base.path}
    return [
        {key: entry[key] for key in entry if not key.startswith("retired")} | {"id": memory_id}
        for memory_id, entry in last.items()
        if entry.get("retired") == reason
    ]


def remember_location(base: Base) -> None:
    """Store the base's path as a memory, unless it is there or the user forgot it."""
    memory_id = derive_id(base.path, LOCATION)
    entry = {
        "ts": clock.now(),
        "tags": ["keep-learning"],
        "title": _LOCATION_TITLE,
        "body": f"The user's knowledge base is the folder {base.path}",
        "files": [],
        "commit_sha": "",
        "id": memory_id,
        "cues": ["knowledge base path", "where are my notes", "知识库路径"],
        "category": LOCATION,
        "base": base.path,
    }
    catalog = core_memories()
    with catalog:
        is_there = catalog.with_id(memory_id)
        if not is_there and all(each["id"] != memory_id for each in retired(base, FORGOTTEN)):
            catalog.write([entry])


def _unknown(memory_id: str) -> DogError:
    return DogError(f'this base has no memory with the id "{memory_id}". Use an id from `related`.')
