"""Core memories: stores the model's drafts so that one conclusion is one memory."""

from __future__ import annotations

import re
from itertools import zip_longest

from dog_memory.core import clock, git, jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.paths import knowledge_home
from dog_memory.core.text import shorten
from dog_memory.search.query import Query
from dog_memory.search.rank import Hit, rank
from dog_memory.search.words import fold, terms
from dog_memory.store.bases import LOCATION
from dog_memory.store.entries import FORGOTTEN, WITHDRAWN, domain_of
from dog_memory.store.entry import (
    KNOWLEDGE,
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

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from dog_memory.learnings.draft import Draft
    from dog_memory.search.candidates import Selection
    from dog_memory.store.bases import Base
    from dog_memory.store.entries import Entries
    from dog_memory.store.entry import Entry, Found
    from dog_memory.store.memory import Memory

CATEGORIES = ("expert_experience", "project_introduction", "learned_skill_experience")
# The key under which a memory keeps the sources that have gone, in case they come back.
LOST_FILES = "lost_files"
# No file has this fingerprint, so a memory that holds it waits to be confirmed.
OUTDATED = "0-"
# The share of their words from which two memories are one, or are shown to the model to judge.
_SAME, _ALIKE = 0.6, 0.45
_FEWEST_SHARED_WORDS = 6
_LONGEST_JOINED = 2000
_NEGATION = r"(?i)\b(?:not?|never|avoid|without)\b|n['’]t\b|[不别勿]"


class Revision:
    """The changes that one batch makes to the memories of a base. Hold the lock on them."""

    def __init__(self, memory: Memory, read: Collection[str], changed: Collection[str]) -> None:
        """The model has `read` these files whole, and others have `changed` since it read them."""
        self.entries: dict[str, Entry] = {}
        self.replaced: dict[str, Found] = {}
        self.withdrawn: dict[str, Found] = {}
        self.notes: list[str] = []
        self._memory, self._core, self._base = memory, memory.core, memory.bases[0]
        self._read, self._changed = read, changed
        self._head = git.head(self._base.path)
        self._forgotten = {title_key(each["title"]) for each in retired(self._base, FORGOTTEN)}
        self._ids_by_title: dict[str, str] = {}

    def take(self, draft: Draft) -> Entry | None:
        """The entry that will be stored, if any."""
        fields = {key: draft.fields[key] for key in keys_that(NOTES) if draft.fields.get(key)}
        new = entry_from(fields)
        twin = self._titled(new["title"]) if new else None
        old = self._with_id(draft.replaces) if draft.replaces else twin
        if new and not old:
            if title_key(title := new["title"]) in self._forgotten:
                self.notes.append(f'The user had "{title}" forgotten, so it was not stored again.')
                return None
            if old := self._with_same_conclusion(new):
                fields = _joined(old, new)
        elif new and old and not draft.replaces and set(old["files"]).isdisjoint(new["files"]):
            self._ask_to_merge(new, old, "took the place of")
        entry = self._entry(fields, old)
        if twin and twin["id"] != entry["id"]:
            entry["files"] = as_list(entry["files"] + twin["files"])
            self.entries.pop(twin["id"], None)
            self._retire(twin["id"])
        self._retire(entry["id"])
        self.entries[entry["id"]] = entry
        self._ids_by_title[title_key(entry["title"])] = entry["id"]
        return entry

    def withdraw(self, memory_id: str) -> None:
        """One that is gone already is passed over, so that a batch can be sent twice."""
        stored = self._stored(memory_id)
        if stored and memory_id not in self.entries:
            stored.entry.pop(LOST_FILES, None)
            self.withdrawn[memory_id] = stored
        elif not stored and all(each["id"] != memory_id for each in retired(self._base, WITHDRAWN)):
            raise _unknown(memory_id)

    def drop_what_changes_nothing(self) -> None:
        for memory_id, stored in list(self.replaced.items()):
            self.withdrawn.pop(memory_id, None)
            if self.entries.get(memory_id, {}) | {"ts": ""} == stored.entry | {"ts": ""}:
                del self.entries[memory_id], self.replaced[memory_id]

    def _entry(self, fields: Entry, old: Entry | None) -> Entry:
        stamp = {"ts": clock.now(), "commit_sha": self._head, "base": self._base.path}
        entry = entry_from({**(old or {}), **fields, **stamp})
        assert entry is not None
        if entry.get("category") not in CATEGORIES:
            raise DogError(f'it needs a "category": one of {", ".join(CATEGORIES)}.')
        if not (cited := entry["files"]):
            raise DogError('it needs "files": the refs or paths of the notes that it comes from.')
        entry["fingerprints"] = {
            **fingerprints_of(old or {}),
            **fingerprints(self._base.path, cited),
            **{path: OUTDATED for path in cited if path in self._changed},
        }
        # A source that was rewritten, and that the revision does not cite, no longer says this.
        earlier = (
            (p for p in old["files"] if p in cited or not self._is_revised(entry, p)) if old else ()
        )
        entry["files"] = as_list([*earlier, *cited])
        entry["tags"] = entry["tags"] or as_list([domain_of(entry["title"]).lower()])
        entry["id"] = old["id"] if old else derive_id(self._base.path, title_key(entry["title"]))
        while not old and (entry["id"] in self.entries or self._core.with_id(entry["id"])):
            entry["id"] = derive_id(entry["id"])
        return in_stored_order(entry)

    def _is_revised(self, entry: Entry, path: str) -> bool:
        return path in self._read and is_stale(entry, path)

    def _titled(self, title: str) -> Entry | None:
        stored = (
            each for each in self._core.with_title_like(title) if each.id not in self.replaced
        )
        of_base = [each.entry for each in stored if each.entry.get("base") == self._base.path]
        taken = self.entries.get(self._ids_by_title.get(title_key(title), ""))
        alike = (each for each in [taken, *of_base] if each)
        return next((each for each in alike if title_key(each["title"]) == title_key(title)), None)

    def _with_same_conclusion(self, new: Entry) -> Entry | None:
        """A reader cannot see what another has stored meanwhile, perhaps under another title."""
        for other in similar(self._memory, [f"{new['title']} {new['body']}"]):
            if other["id"] in self.replaced or any(
                self._is_revised(other, p) for p in other["files"]
            ):
                continue
            share, agrees = _likeness(new, other)
            if share >= _SAME and agrees and len(_joined(other, new)["body"]) <= _LONGEST_JOINED:
                self.notes.append(f'"{new["title"]}" was added to the memory {other["id"]}.')
                return other
            if share >= _ALIKE:
                self._ask_to_merge(new, other, "is much like")
                break
        return None

    def _ask_to_merge(self, new: Entry, other: Entry, how: str) -> None:
        said = shorten(f"{other['title']}: {other['body']}", 500)
        if new["body"] != other["body"] and not any(map(self._base.leaves_out, sources_of(other))):
            self.notes.append(f'"{new["title"]}" {how} the memory {other["id"]}, "{said}"')

    def _with_id(self, memory_id: str) -> Entry:
        if stored := self._stored(memory_id):
            return self.entries.get(memory_id, stored.entry)
        raise _unknown(memory_id)

    def _stored(self, memory_id: str) -> Found | None:
        stored = self._core.with_id(memory_id)
        return stored if stored and stored.entry.get("base") == self._base.path else None

    def _retire(self, memory_id: str) -> None:
        if stored := self._stored(memory_id):
            self.replaced[memory_id] = stored


def similar(memory: Memory, texts: list[str]) -> list[Entry]:
    """Each text's closest memory, then each one's second closest, and its third."""

    def choose(among: list[Selection]) -> list[Hit]:
        queries = (Query(text, [each.index for each in among], corrects=False) for text in texts)
        ranked = [rank(among, query, 3, pool=10) for query in queries]
        return [hit for tier in zip_longest(*ranked) for hit in tier if hit]

    found = {each.id: each.entry for each in memory.relevant(choose, [KNOWLEDGE])}
    return [each for each in found.values() if each.get("base") and each["files"]]


def title_key(title: str) -> str:
    return fold(title).replace(" ", "")


def sources_of(entry: Entry) -> list[str]:
    return as_list(entry["files"] + as_list(entry.get(LOST_FILES)))


def is_stale(entry: Entry, path: str) -> bool:
    """Whether the source `path` is not as it was when the memory was written."""
    return fingerprints_of(entry).get(path) != fingerprint(entry["base"], path)


def memories_of(core: Entries, base: Base) -> list[Found]:
    """Oldest first, the hidden ones too."""
    return core.newest(core.selection(bases=[base.path]))[::-1] if core.signature() else []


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


def remember_location(core: Entries, base: Base) -> None:
    """Store the base's path as a memory, unless it is there or the user forgot it."""
    memory_id = derive_id(base.path, LOCATION)
    entry = {
        "ts": clock.now(),
        "tags": ["keep-learning"],
        "title": "[Knowledge base] Where the notes are",
        "body": f"The user's knowledge base is the folder {base.path}",
        "files": [],
        "commit_sha": "",
        "id": memory_id,
        "cues": ["knowledge base path", "where are my notes", "知识库路径"],
        "category": LOCATION,
        "base": base.path,
    }
    with core:
        is_there = core.with_id(memory_id)
        if not is_there and all(each["id"] != memory_id for each in retired(base, FORGOTTEN)):
            core.write([entry])


def _likeness(one: Entry, other: Entry) -> tuple[float, bool]:
    """The share of words that they have in common, and whether nothing speaks for two subjects."""
    texts = [f"{each['title']} {each['body']}" for each in (one, other)]
    first, second, *titles = (
        {term[:6] for term in terms(text)} for text in (*texts, one["title"], other["title"])
    )
    if len(first & second) < _FEWEST_SHARED_WORDS:
        return 0, False
    fewer, more = sorted((set(re.findall(r"\d+(?:\.\d+)*", text)) for text in texts), key=len)
    negated = {bool(re.search(_NEGATION, each["title"])) for each in (one, other)}
    agrees = (titles[0] <= second or titles[1] <= first) and fewer <= more and len(negated) == 1
    return 2 * len(first & second) / (len(first) + len(second)), agrees


def _joined(old: Entry, new: Entry) -> Entry:
    """The fields that add `new` to `old`, and lose nothing of either."""
    said = iter(old["body"].split())
    is_said = all(word in said for word in new["body"].split())
    return {
        "body": old["body"] if is_said else f"{old['body']}\n{new['body']}",
        "cues": as_list([*old.get("cues", ()), new["title"], *new.get("cues", ())]),
        "tags": old["tags"] + new["tags"],
        "files": new["files"],
    }


def _unknown(memory_id: str) -> DogError:
    return DogError(f'this base has no memory with the id "{memory_id}". Use an id from `related`.')
