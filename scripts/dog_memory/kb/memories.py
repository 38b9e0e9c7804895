"""Core memories: stores the model's drafts so that one conclusion is one memory."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import zip_longest

from dog_memory.core import clock, git, jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.files import append_durably
from dog_memory.core.paths import knowledge_home
from dog_memory.core.text import shorten
from dog_memory.search.index import Selection
from dog_memory.search.query import Query
from dog_memory.search.rank import Hit, rank
from dog_memory.search.words import fold, terms
from dog_memory.store.bases import LOCATION, Base
from dog_memory.store.entries import FORGOTTEN, MOST_VALUES, WITHDRAWN, Entries, Filter, domain_of
from dog_memory.store.entry import (
    FROM_NOTES,
    KNOWLEDGE,
    Entry,
    Found,
    as_list,
    as_when_live,
    derive_id,
    entry_from,
    fingerprints_of,
    id_of,
    in_stored_order,
    keys_with,
)
from dog_memory.store.freshness import fingerprint, fingerprints
from dog_memory.store.memory import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.learnings.draft import Draft

CREATED, UPDATED, RESTORED = "created", "updated", "restored"
CATEGORIES = ("expert_experience", "project_introduction", "learned_skill_experience")
# The key under which a memory keeps the sources that have gone, in case they come back.
LOST_FILES = "lost_files"
# No file has this fingerprint, so a memory that holds it waits to be confirmed.
OUTDATED = "0-"
# The share of their words from which two memories are one, or are shown to the model to judge.
_SAME, _ALIKE = 0.6, 0.45
_FEWEST_SHARED_WORDS = 6
_LONGEST_JOINED = 2000
_NUMBER = r"\d+(?:\.\d+)*"
_NEGATION = r"(?i)\b(?:not?|cannot|never|avoid|without)\b|n['’]t\b|[不别勿]"


class Revision:
    """The changes that one batch makes to the memories of a base. Hold the lock on them."""

    def __init__(self, memory: Memory, read: Collection[str], changed: Collection[str]) -> None:
        """The model has `read` these files whole, and others have `changed` since it read them."""
        self._entries: dict[str, Entry] = {}
        self._replaced: dict[str, Found] = {}
        self._withdrawn: dict[str, Found] = {}
        self.notes: list[str] = []
        self._memory, self._core, self._base = memory, memory.core, memory.bases[0]
        self._read, self._changed = read, changed
        self._head = git.head(self._base.path)
        self._forgotten = {title_key(each["title"]) for each in retired(self._base, FORGOTTEN)}
        self._ids_by_title: dict[str, str] = {}

    def take(self, draft: Draft) -> Entry | None:
        """The entry that will be stored, if any."""
        fields = {key: draft.fields[key] for key in keys_with(FROM_NOTES) if draft.fields.get(key)}
        new = entry_from(fields)
        twin = self._titled(new["title"]) if new else None
        old = self._with_id(draft.replaces) if draft.replaces else twin
        if new and not old:
            if title_key(title := new["title"]) in self._forgotten:
                self.notes.append(f'The user had "{title}" forgotten, so it was not stored again.')
                return None
            if old := self._with_same_conclusion(new):
                fields = _joined(old, new)
        elif new and old and not draft.replaces:
            is_from_elsewhere = set(old["files"]).isdisjoint(new["files"])
            if is_from_elsewhere and new["body"] != old["body"]:
                self._ask_to_merge(new, old, "took the place of")
        entry = self._entry(fields, old)
        if twin and twin["id"] != entry["id"]:
            entry["files"] = as_list(entry["files"] + twin["files"])
            self._entries.pop(twin["id"], None)
            self._retire(twin["id"])
        self._retire(entry["id"])
        self._entries[entry["id"]] = entry
        self._ids_by_title[title_key(entry["title"])] = entry["id"]
        return entry

    def withdraw(self, memory_id: str) -> None:
        """One that is gone already is passed over, so that a batch can be sent twice."""
        stored = self._stored(memory_id)
        if stored and memory_id not in self._entries:
            stored.entry.pop(LOST_FILES, None)
            self._withdrawn[memory_id] = stored
        elif not stored and all(each["id"] != memory_id for each in retired(self._base, WITHDRAWN)):
            raise _unknown(memory_id)

    def write(self) -> list[Entry]:
        """Gives the id, title and outcome of each memory that changes."""
        entries, replaced, withdrawn = self._entries, self._replaced, self._withdrawn
        for memory_id, stored in list(replaced.items()):
            withdrawn.pop(memory_id, None)
            if entries.get(memory_id, {}) | {"ts": ""} == stored.entry | {"ts": ""}:
                del entries[memory_id], replaced[memory_id]
        outcomes = {key: UPDATED if key in replaced else CREATED for key in entries}
        outcomes |= dict.fromkeys(withdrawn, WITHDRAWN)
        log_outcomes(self._base, outcomes)
        self._core.write(list(entries.values()), list(replaced.values()))
        self._core.write(retire=list(withdrawn.values()), reason=WITHDRAWN)
        entries = {key: each.entry for key, each in withdrawn.items()} | entries
        return [{"id": k, "title": entries[k]["title"], "outcome": o} for k, o in outcomes.items()]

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
        earlier = old["files"] if old else []
        kept = [path for path in earlier if path in cited or not self._is_revised(entry, path)]
        entry["files"] = as_list(kept + cited)
        entry["tags"] = entry["tags"] or as_list([domain_of(entry["title"]).lower()])
        entry["id"] = old["id"] if old else derive_id(self._base.path, title_key(entry["title"]))
        while not old and (entry["id"] in self._entries or self._core.with_id(entry["id"])):
            entry["id"] = derive_id(entry["id"])
        return in_stored_order(entry)

    def _is_revised(self, entry: Entry, path: str) -> bool:
        return path in self._read and is_stale(entry, path)

    def _titled(self, title: str) -> Entry | None:
        stored = [m.entry for m in self._core.with_title_like(title) if m.id not in self._replaced]
        for each in (self._entries.get(self._ids_by_title.get(title_key(title), "")), *stored):
            is_of_base = each and each.get("base") == self._base.path
            if each and is_of_base and title_key(each["title"]) == title_key(title):
                return each
        return None

    def _with_same_conclusion(self, new: Entry) -> Entry | None:
        """A reader cannot see what another has stored meanwhile, perhaps under another title."""
        for other in similar(self._memory, [f"{new['title']} {new['body']}"], is_literal=True):
            is_outdated = any(self._is_revised(other, path) for path in other["files"])
            if is_outdated or other["id"] in self._replaced:
                continue
            share, has_room = (
                _shared(new, other),
                len(new["body"] + other["body"]) < _LONGEST_JOINED,
            )
            if share >= _SAME and has_room and not _may_differ(new, other):
                self.notes.append(f'"{new["title"]}" was added to the memory {other["id"]}.')
                return other
            if share >= _ALIKE:
                self._ask_to_merge(new, other, "is much like")
                break
        return None

    def _ask_to_merge(self, new: Entry, other: Entry, how: str) -> None:
        said = shorten(f"{other['title']}: {other['body']}", 500)
        if not any(map(self._base.leaves_out, sources_of(other))):
            self.notes.append(f'"{new["title"]}" {how} the memory {other["id"]}, "{said}"')

    def _with_id(self, memory_id: str) -> Entry:
        if stored := self._stored(memory_id):
            return self._entries.get(memory_id, stored.entry)
        raise _unknown(memory_id)

    def _stored(self, memory_id: str) -> Found | None:
        stored = self._core.with_id(memory_id)
        return stored if stored and stored.entry.get("base") == self._base.path else None

    def _retire(self, memory_id: str) -> None:
        if stored := self._stored(memory_id):
            self._replaced[memory_id] = stored


def similar(memory: Memory, texts: list[str], *, is_literal: bool = False) -> list[Entry]:
    """Each text's closest memory, then each one's second closest, and its third."""

    def choose(among: list[Selection]) -> list[Hit]:
        indexes = [each.index for each in among]
        queries = (Query(text, indexes, corrects=False, is_literal=is_literal) for text in texts)
        ranked = [rank(among, query, 3, pool=10) for query in queries]
        return [hit for tier in zip_longest(*ranked) for hit in tier if hit]

    found = {each.id: each.entry for each in memory.relevant(choose, [KNOWLEDGE])}
    return [each for each in found.values() if each.get("base") and each["files"]]


def log_outcomes(base: Base, outcomes: dict[str, str]) -> None:
    """For the run's report, note what is about to happen to the memories with these ids.

    No more than ids are noted, so that purging a memory leaves its text nowhere.
    """
    if outcomes:
        append_durably(base.state_path("run.jsonl"), jsonl.line_for(outcomes))


def title_key(title: str) -> str:
    return fold(title).replace(" ", "")


def sources_of(entry: Entry) -> list[str]:
    return as_list(entry["files"] + as_list(entry.get(LOST_FILES)))


def is_stale(entry: Entry, path: str) -> bool:
    """Whether the source `path` is not as it was when the memory was written."""
    return fingerprints_of(entry).get(path) != fingerprint(entry["base"], path)


def memories_of(core: Entries, base: Base, citing: Collection[str] = ()) -> Iterator[Found]:
    """Oldest first, the hidden ones too. With `citing`, those that cite none may be left out."""
    wanted = Filter(citing=list(citing)) if 0 < len(citing) <= MOST_VALUES else None
    if core.signature():
        yield from core.one_by_one(core.selection(wanted, bases=[base.path]))


def retired(base: Base, reason: str) -> list[Entry]:
    """The memories of `base` that last went to history for `reason`, as they were when live."""
    with jsonl.open_lines(knowledge_home("history.jsonl")) as handle:
        # Most lines are replaced versions, which need not be parsed.
        lines = [line for line in handle if b'"retired":"replaced"' not in line]
    entries = (entry_from(value) for _, value in jsonl.records(lines))
    last = {id_of(each): each for each in entries if each and each.get("base") == base.path}
    return [
        as_when_live(entry) | {"id": memory_id}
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


def _stems(entry: Entry, keys: tuple[str, ...] = ("title", "body")) -> list[str]:
    return [term[:6] for key in keys for term in terms(entry[key])]


def _shared(one: Entry, other: Entry) -> float:
    """The share of their words that they have in common."""
    first, second = set(_stems(one)), set(_stems(other))
    common = len(first & second)
    return 2 * common / (len(first) + len(second)) if common >= _FEWEST_SHARED_WORDS else 0


def _may_differ(one: Entry, other: Entry) -> bool:
    """Words cannot prove two conclusions equal, so any sign of a difference is for the model."""
    texts = [f"{each['title']} {each['body']}" for each in (one, other)]
    fewer, more = sorted((set(re.findall(_NUMBER, text)) for text in texts), key=len)
    negations = {len(re.findall(_NEGATION, text)) for text in texts}
    pairs = ((one, other), (other, one))
    has_subject = any(set(_stems(a, ("title",))) <= set(_stems(b)) for a, b in pairs)
    first, second = map(_by_neighbours, (one, other))
    is_swapped = any(first[place].isdisjoint(second[place]) for place in first.keys() & second)
    return is_swapped or not has_subject or not fewer <= more or len(negations) > 1


def _by_neighbours(entry: Entry) -> dict[tuple[str, str], set[str]]:
    """The words that stand between each two, to show one word put in the place of another."""
    between = defaultdict(set)
    for words in (["", *terms(entry[key]), ""] for key in ("title", "body")):
        for before, word, after in zip(words, words[1:], words[2:]):
            between[before, after].add(word[:6])
    return between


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
