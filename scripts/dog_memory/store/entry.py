"""The entry: one learning or core memory, as a JSON object."""

from __future__ import annotations

from dog_memory.core.text import encode, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Entry = dict[str, Any]

MAX_ENTRY_BYTES = 64 * 1024
MAX_DERIVED_TITLE = 200
SIX_KEYS = ("ts", "tags", "title", "body", "files", "commit_sha")
_KNOWN_KEYS = frozenset((*SIX_KEYS, "id", "cues", "pinned", "category", "scope", "replaces"))


def entry_from(value: dict[str, Any] | None) -> Entry | None:
    """A stored object with its six keys in their usual types; None if it has no text.

    Unknown keys are kept. `id` is there only if it was stored: see `id_of`.
    """
    if value is None:
        return None
    entry = with_known_keys(value)
    body = as_text(entry.get("body"))
    title = as_text(entry.get("title")).strip() or title_from(body)
    if not title:
        return None
    entry.update(
        ts=as_text(entry.get("ts")),
        tags=as_list(entry.get("tags")),
        title=title,
        body=body,
        files=as_list(entry.get("files")),
        commit_sha=as_text(entry.get("commit_sha")).strip(),
    )
    if "cues" in entry:
        entry["cues"] = as_list(entry["cues"], ";")
    if "pinned" in entry:
        entry["pinned"] = is_true(entry["pinned"])
    return entry


def with_known_keys(value: dict[str, Any]) -> dict[str, Any]:
    """A copy in which keys such as "Title" have their usual spelling."""
    known = dict(value)
    for key in value.keys() - _KNOWN_KEYS:
        usual = key.strip().lower()
        if usual in _KNOWN_KEYS and usual not in known:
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


def cited_files(entry: Entry) -> list[str]:
    """Its files, unless dog only guessed them."""
    return [] if entry.get("files_guessed") else list(entry["files"])


def fingerprints_of(entry: Entry) -> dict[str, Any]:
    stored = entry.get("fingerprints")
    return stored if isinstance(stored, dict) else {}


def as_text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(as_text, value))
    return "" if value is None else str(value)


def as_list(value: object, separator: str = ",") -> list[str]:
    items = value if isinstance(value, list) else as_text(value).split(separator)
    return list(dict.fromkeys(filter(None, (as_text(item).strip() for item in items))))


def is_true(value: object) -> bool:
    return str(value).strip().lower() in ("true", "yes", "on", "1")
