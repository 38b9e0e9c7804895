"""The entry: one learning or core memory, as a JSON object and as it was found."""

from __future__ import annotations

from collections.abc import Callable

from dog_memory.core import clock
from dog_memory.core.jsonl import Record, object_at, parse_object
from dog_memory.core.text import encode, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dog_memory.store.mirror import Mirror


Entry = Record  # One that has been read by `entry_from`.

MAX_ENTRY_BYTES = 64 * 1024
MAX_DERIVED_TITLE = 200
RULE = "rule"
# Where an entry comes from, as the project sees it. The names appear as `source` in results.
PROJECT, GLOBAL, TEAM, OTHER = "project", "global", "team", "other"
KNOWLEDGE, SUMMARY = "knowledge", "summary"  # A core memory, and the summary of one note.
CHANGED, MOVED, MISSING = "changed", "moved", "missing"
_MAX_AUTHOR = 40


def as_text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(as_text, value))
    return "" if value is None else str(value)


def as_list(value: object, separator: str = ",") -> list[str]:
    items = value if isinstance(value, list) else as_text(value).split(separator)
    return list(dict.fromkeys(filter(None, map(str.strip, map(as_text, items)))))


def is_true(value: object) -> bool:
    return str(value).strip().lower() in ("true", "yes", "on", "1")


# The traits that a key may have. A key with no traits, or one that is not in the table, may be set
# by a draft, and is stored, imported and trusted, but is not shared.
ALWAYS = "is in every entry"
TEXT = "must be a string, or a list of strings, in a draft"
SHARED = "goes into the team's file"
LOCAL = "is the user's to decide here, so is neither imported nor trusted from a teammate"
NOT_INHERITED = "describes one version, so an update does not inherit it"
ADDABLE = "is added, if absent, by saving the same lesson again, and removed by an empty value"
FROM_NOTES = "may be set by the model that reads the user's notes"
REPORTED = "is added by results or by history, so a draft that has it does not store it"

# key: (the function that normalizes a stored value, or None to leave it as it is; its traits)
KEYS: dict[str, tuple[Callable[[Any], object] | None, set[str]]] = {
    "ts": (as_text, {ALWAYS, SHARED, NOT_INHERITED}),
    "tags": (as_list, {ALWAYS, SHARED, TEXT, FROM_NOTES}),
    "title": (lambda value: as_text(value).strip(), {ALWAYS, SHARED, TEXT, FROM_NOTES}),
    "body": (as_text, {ALWAYS, SHARED, TEXT, FROM_NOTES}),
    "files": (as_list, {ALWAYS, SHARED, TEXT, FROM_NOTES}),
    "commit_sha": (lambda value: as_text(value).strip(), {ALWAYS, SHARED, NOT_INHERITED}),
    "id": (None, {SHARED}),
    "cues": (lambda value: as_list(value, ";"), {SHARED, TEXT, FROM_NOTES}),
    "kind": (None, {SHARED, ADDABLE}),
    "triggers": (None, {SHARED, ADDABLE}),
    "fingerprints": (None, {SHARED, NOT_INHERITED}),
    "files_guessed": (None, set()),
    "author": (None, set()),
    "lost_files": (None, set()),
    "branch": (None, {NOT_INHERITED}),
    "conflicts_with": (None, {LOCAL, NOT_INHERITED}),
    "pinned": (is_true, {LOCAL}),
    "scope": (None, {LOCAL}),
    "replaces": (None, {LOCAL}),
    "keep_secrets": (None, {LOCAL}),
    "told_again": (None, {LOCAL}),
    "category": (None, {LOCAL, FROM_NOTES}),
    "base": (None, {LOCAL}),
    "source": (None, {REPORTED}),
    "flags": (None, {REPORTED}),
    "notices": (None, {REPORTED}),
    "duplicate": (None, {REPORTED}),
    "related": (None, {REPORTED}),
    "replay": (None, {REPORTED}),
    "retired": (None, {REPORTED}),
    "retired_ts": (None, {REPORTED}),
}
_READERS = [(key, read, ALWAYS in traits) for key, (read, traits) in KEYS.items() if read]


def keys_with(trait: str) -> list[str]:
    return [key for key, (_, traits) in KEYS.items() if trait in traits]


def without(trait: str, entry: Entry) -> Entry:
    """A copy that lacks the keys with this trait, however they are spelled."""
    unwanted = keys_with(trait)
    return {key: value for key, value in entry.items() if key.strip().lower() not in unwanted}


def entry_from(value: Record | None) -> Entry | None:
    """A stored object with its six keys in their usual types; None if it has no text.

    Unknown keys are kept. `id` is there only if it was stored: see `id_of`.
    """
    if value is None:
        return None
    entry = with_known_keys(value)
    for key, read, is_always in _READERS:
        if is_always or key in entry:
            entry[key] = read(entry.get(key))
    entry["title"] = entry["title"] or title_from(entry["body"])
    return entry if entry["title"] else None


def in_stored_order(entry: Entry) -> Entry:
    return {**dict.fromkeys(keys_with(ALWAYS)), **entry}


def with_known_keys(value: Record) -> Record:
    """A copy in which keys such as "Title" have their usual spelling."""
    known = dict(value)
    for key in value.keys() - KEYS.keys():
        usual = key.strip().lower()
        if usual in KEYS and usual not in known and REPORTED not in KEYS[usual][1]:
            known[usual] = known.pop(key)
    return known


def id_of(entry: Entry) -> str:
    """The stored id if it is safe as a file name and in a shell line, else a derived one."""
    stored = as_text(entry.get("id"))
    return stored if is_id(stored) else derive_id(entry["ts"], entry["title"])


def is_id(text: str) -> bool:
    plain = text.replace("-", "").replace("_", "")
    return len(text) <= 64 and text.isascii() and plain.isalnum() and text[0].isalnum()


def derive_id(*parts: str) -> str:
    from hashlib import sha256  # It loads OpenSSL, which searches and hooks can do without.

    return sha256(encode("\n".join(parts))).hexdigest()[:10]


def title_from(body: str) -> str:
    lines = body.strip().splitlines()
    return shorten(lines[0].strip(), MAX_DERIVED_TITLE) if lines else ""


def lesson_of(entry: Entry) -> str:
    """What makes two entries the same lesson: their words, however they are spaced."""
    return " ".join(entry["title"].split()) + "\n" + " ".join(entry["body"].split())


def saved_at(entry: Entry) -> float:
    """Seconds since 1970; 0 if its time cannot be read."""
    return clock.parse(entry["ts"]) or 0


def as_when_live(entry: Entry) -> Entry:
    return {key: each for key, each in entry.items() if key not in ("retired", "retired_ts")}


def is_rule(entry: Entry) -> bool:
    return as_text(entry.get("kind")).strip().lower() == RULE


def is_pattern(cited: str) -> bool:
    """Whether an item of `files` is a file pattern as well as a path."""
    return "*" in cited or "{" in cited


def cited_files(entry: Entry) -> list[str]:
    """Its files, unless dog only guessed them."""
    return [] if entry.get("files_guessed") else list(entry["files"])


def fingerprints_of(entry: Entry) -> Record:
    return object_at(entry, "fingerprints")


class Found:
    """An entry with its origin and, once `Memory.check` has seen it, its freshness."""

    def __init__(
        self, place: Mirror, row: int, entry_id: str, saved: float, raw: bytes, entry: Entry
    ) -> None:
        self.place = place
        self.source = place.source
        self.row = row
        self.id = entry["id"] = entry_id
        self.saved = saved
        self.raw = raw
        self.entry = entry
        # For each cited file that is not as it was: its flag, its path, and where it moved to.
        self.changes: list[tuple[str, str, str]] = []
        self.other_branch = ""

    def is_written_by_dog(self) -> bool:
        """A line written by hand has no id of its own, and a team file may be anyone's."""
        return self.source != TEAM and "id" in (parse_object(self.raw) or {})

    def origin(self) -> str:
        """Whose entry it is, in a few words. An author's name cannot pass for anything more."""
        name = as_text(self.entry.get("author"))[: 2 * _MAX_AUTHOR]
        words = "".join(each if each.isalnum() or each in ".-'_" else " " for each in name).split()
        author = shorten(" ".join(words), _MAX_AUTHOR)
        return {
            TEAM: f"team, by {author}" if author else "team",
            KNOWLEDGE: "knowledge base",
            OTHER: f"from {self.place.name}",
        }.get(self.source, self.source)

    def flags(self) -> list[str]:
        return sorted({flag for flag, _, _ in self.changes})

    def notices(self) -> list[str]:
        wording = {CHANGED: "{} has changed", MOVED: "{} has moved to {}", MISSING: "{} is gone"}
        changes = [wording[flag].format(path, target) for flag, path, target in self.changes]
        notices = [f"Since it was saved: {'; '.join(changes)}."] if changes else []
        if self.other_branch:
            notices.append(f"Saved on branch {self.other_branch}.")
        return notices

    def as_json(self) -> Entry:
        reported = {"source": self.source, "flags": self.flags(), "notices": self.notices()}
        where = {"project": self.place.name} if self.source == OTHER else {}
        return {**self.entry, **reported, **where}
