"""Stores drafts. All are checked before any is written."""

from __future__ import annotations

from dog_memory.core import clock, git, jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.secrets import redact_all
from dog_memory.learnings.infer import Mentions, with_extracted
from dog_memory.search.words import terms
from dog_memory.store.entry import (
    GLOBAL,
    KNOWLEDGE,
    MAX_ENTRY_BYTES,
    PROJECT,
    REPORTED,
    TEAM,
    TEXT,
    VERSIONED,
    as_text,
    cited_files,
    derive_id,
    entry_from,
    in_stored_order,
    is_id,
    keys_that,
    lesson_of,
    title_from,
    with_known_keys,
    without,
)
from dog_memory.store.freshness import fingerprints
from dog_memory.store.memory import revising

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dog_memory.core.project import Project
    from dog_memory.store.entries import Entries
    from dog_memory.store.entry import Entry, Found
    from dog_memory.store.memory import Memory


class Saving:
    """One draft on its way into a store."""

    def __init__(self, entry: Entry, scope: str, old: Found | None, redacted: list[str]) -> None:
        self.entry = entry
        self.scope = scope
        self.old = old
        self.redacted = redacted
        # If so, nothing was written, and `entry` is the one already stored.
        self.is_repeat = False


def prepare(memory: Memory, value: object) -> list[Saving]:
    """What saving the drafts in `value`, one object or a list, would store. Writes nothing."""
    values = value if isinstance(value, list) else [value]
    completer = Completer(memory.project)
    savings = []
    for number, each in enumerate(values, 1):
        try:
            savings.append(_prepare(memory, completer, Draft(each)))
        except DogError as error:
            which = f"draft {number}" if len(values) > 1 else "the draft"
            raise DogError(f"Nothing was saved, because of {which}: {error}") from None
        if memory.patience.progress:
            memory.patience.progress(number, len(values))
    replaced = [saving.old.id for saving in savings if saving.old]
    if len(set(replaced)) < len(replaced):
        raise DogError("Nothing was saved, because two drafts replace the same id. Merge them.")
    return savings


def save(memory: Memory, value: object) -> list[Saving]:
    """Store the drafts in `value`. When this returns, they are on disk."""
    values = value if isinstance(value, list) else [value]
    if any(isinstance(each, dict) and "replaces" in with_known_keys(each) for each in values):
        with revising():
            return _save(memory, value)
    return _save(memory, value)


def _save(memory: Memory, value: object) -> list[Saving]:
    savings = prepare(memory, value)
    for scope in (PROJECT, GLOBAL, KNOWLEDGE):
        in_scope = [saving for saving in savings if saving.scope == scope]
        if in_scope:
            _store(memory, memory.place_for(scope), in_scope)
    return savings


def _prepare(memory: Memory, completer: Completer, draft: Draft) -> Saving:
    old = memory.require(draft.replaces) if draft.replaces else None
    if old and old.source == KNOWLEDGE:
        return Saving(completer.core_memory(draft, old.entry), KNOWLEDGE, old, draft.redacted)
    scope = draft.scope or (GLOBAL if old and old.source == GLOBAL else PROJECT)
    entry = completer.learning(draft, old.entry if old else None, scope)
    return Saving(entry, scope, old, draft.redacted)


def _store(memory: Memory, target: Entries, savings: list[Saving]) -> None:
    if target.source == PROJECT:
        _mark_repeats([each for each in memory.places([PROJECT]) if each is not target], savings)
    with target:
        replaced = target.read(lambda: _settled(target, savings))
        memory.save([each.entry for each in savings if not each.is_repeat], target, replaced)
    for old in (saving.old for saving in savings):
        if old and old.place is not target and old.source != TEAM:
            memory.retire(old.id, sparing=target)


def _settled(target: Entries, savings: list[Saving]) -> list[str]:
    _mark_repeats([target], savings)
    return _settle_ids(target, savings)


def _mark_repeats(catalogs: list[Entries], savings: list[Saving]) -> None:
    first_with: dict[str, Saving] = {}
    for saving in savings:
        if saving.old or saving.is_repeat:
            continue
        earlier = first_with.setdefault(lesson_of(saving.entry), saving)
        stored = next(filter(None, (each.with_lesson(saving.entry) for each in catalogs)), None)
        is_pinning = stored and saving.entry.get("pinned") and not stored.entry.get("pinned")
        if stored and is_pinning and earlier is saving:
            saving.entry, saving.old = stored.entry | {"pinned": True}, stored
        elif stored or earlier is not saving:
            saving.entry = stored.entry if stored else earlier.entry
            saving.is_repeat = True


def _settle_ids(target: Entries, savings: list[Saving]) -> list[str]:
    """Give each new entry an id that is free, and return the ids of what others replace."""
    retire = []
    replaced = {saving.old.id for saving in savings if saving.old}
    taken: set[str] = set()
    for saving in savings:
        if saving.is_repeat:
            continue
        entry = saving.entry
        if saving.old:
            retire.append(entry["id"])
            # The new text may have been saved on its own before the outdated entry was noticed.
            twin = target.with_lesson(entry)
            is_reworded = lesson_of(entry) != lesson_of(saving.old.entry)
            if twin and is_reworded and twin.id not in replaced:
                retire.append(twin.id)
        while not saving.old and (entry["id"] in taken or target.with_id(entry["id"])):
            entry["id"] = derive_id(entry["id"], lesson_of(entry))
        taken.add(entry["id"])
    return retire


class Draft:
    """One checked and redacted draft. `fields` are its entry keys."""

    def __init__(self, value: object) -> None:
        if not isinstance(value, dict):
            raise DogError('it is not a JSON object. Write {"title": "…", "body": "…"}.')
        fields = {key: each for key, each in with_known_keys(value).items() if each is not None}
        check_size(fields)
        self.redacted: list[str] = []
        self.replaces = as_text(fields.pop("replaces", "")).strip()
        self.scope = as_text(fields.pop("scope", "")).strip().lower()
        kept = {key: each for key, each in fields.items() if key not in keys_that(REPORTED)}
        self.fields: dict[str, Any] = redact_all(kept, self.redacted)
        self._check()
        if isinstance(self.fields.get("body"), list):  # A secret may span its lines.
            self.fields["body"] = redact_all(as_text(kept["body"]), self.redacted)

    def _check(self) -> None:
        if self.scope not in ("", PROJECT, GLOBAL):
            raise DogError(f'its scope is "{self.scope}". Use "project" or "global".')
        for key in keys_that(TEXT):
            value = self.fields.get(key, "")
            items = value if isinstance(value, list) else [value]
            if any(isinstance(item, (dict, list, bool)) for item in items):
                raise DogError(f'its "{key}" is not text. Give a string, or a list of strings.')
        if not self.replaces and entry_from(self.fields) is None:
            raise DogError('it has neither "body" nor "title". Give at least one.')
        spelled = self.fields.pop("ts", "")
        if spelled != "":
            seconds = clock.parse(spelled)
            if seconds is None:
                raise DogError(f'its ts "{spelled}" is no clear date. Write it like 2026-03-02.')
            self.fields["ts"] = clock.timestamp(seconds)


class Completer:
    """Fills in what drafts leave out, asking git once for all of them."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._mentions = Mentions(project)
        self._now = clock.now()
        self._head = git.head(project.root) if project.is_git else ""
        self._branch = project.branch()

    def learning(self, draft: Draft, old: Entry | None, scope: str) -> Entry:
        """The entry for `draft`, which updates `old` if that is given."""
        # What is carried over from a line written by hand has never been redacted.
        fields = redact_all(_updated(old, draft.fields), draft.redacted) if old else draft.fields
        entry = self._with_six_keys(fields)
        # A draft that brings an earlier time or commit says nothing about the files as they are.
        is_of_now = entry["ts"] == self._now and entry["commit_sha"] == self._head
        entry["files"] = list(dict.fromkeys(map(self._mentions.as_cited, entry["files"])))
        if not entry["files"] and not ("files" in draft.fields and (old or not is_of_now)):
            entry["files"] = self._mentions.in_text(f"{entry['title']} {entry['body']}")
        text = f"{entry['title']}\n{entry['body']}"
        entry["tags"] = with_extracted(entry["tags"], text, entry["files"])
        if scope == PROJECT and is_of_now:
            self._anchor(entry)
        check_size(entry)
        return entry

    def core_memory(self, draft: Draft, old: Entry) -> Entry:
        """An updated core memory. Its files and commit belong to its knowledge base."""
        entry = self._with_six_keys(_updated(old, draft.fields) | {"commit_sha": old["commit_sha"]})
        if "fingerprints" in old:
            entry["fingerprints"] = fingerprints(as_text(old.get("base")), entry["files"])
        check_size(entry)
        return entry

    def _with_six_keys(self, fields: dict[str, Any]) -> Entry:
        entry = entry_from({"ts": self._now, "commit_sha": self._head, **fields})
        assert entry is not None
        entry["id"] = as_text(entry.get("id"))
        if not is_id(entry["id"]):
            entry["id"] = derive_id(entry["ts"], lesson_of(entry), self._project.key)
        return in_stored_order(entry)

    def _anchor(self, entry: Entry) -> None:
        """Tie the entry to the project as it is at this moment."""
        if self._branch:
            entry.setdefault("branch", self._branch)
        if not entry["files"] and self._mentions.recently_edited():
            entry.update(files=self._mentions.recently_edited(), files_guessed=True)
        if cited_files(entry):
            entry["fingerprints"] = fingerprints(self._project.root, entry["files"])


def check_size(value: object) -> None:
    # Writing a huge text as JSON, only to measure it, would copy it several times.
    members = value.values() if isinstance(value, dict) else ()
    size = sum(len(each) for each in members if isinstance(each, str))
    amount = "more than " * (size > MAX_ENTRY_BYTES)
    size = size if amount else len(jsonl.line_for(value))
    if size > MAX_ENTRY_BYTES:
        raise DogError(
            f"it takes {amount}{size:,} bytes, over the limit of 64 KB. Shorten or split it."
        )


def _updated(old: Entry, fields: dict[str, Any]) -> dict[str, Any]:
    """`old` under the draft's `fields`. New text replaces title and body together."""
    kept = without(VERSIONED, old)
    if old.get("files_guessed"):
        kept["files"] = []
        del kept["files_guessed"]
    title, body = as_text(fields.get("title")).strip(), as_text(fields.get("body"))
    if title not in ("", old["title"]) or (body.strip() and body != old["body"]):
        kept.update(title=title or title_from(body), body=body)
        dropped = set(terms(lesson_of(old))) - set(terms(f"{kept['title']} {body}"))
        for key in kept.keys() & {"tags", "cues"}:
            kept[key] = [each for each in kept[key] if dropped.isdisjoint(terms(each))]
    stale = keys_that(VERSIONED) if fields.get("ts") == old["ts"] else ()
    given = {key: value for key, value in fields.items() if key not in ("title", "body", *stale)}
    return {**kept, **given, "id": old["id"]}
