"""JSON Lines stores: dog's own, and gstack's."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from dog_memory.core import inbox, jsonl
from dog_memory.core.errors import DogError
from dog_memory.learnings.foreign.record import ForeignStore, Record, as_words, last_written
from dog_memory.store.entry import LOCAL, as_list, as_text, derive_id, entry_from, id_of, without


def read_lines(path: str) -> ForeignStore:
    if os.path.getsize(path) > inbox.MAX_FILE_BYTES:
        raise DogError(f"{path} is over the limit of 200 MB. Split it into smaller files.")
    written = last_written(path)
    records: dict[str, Record] = {}
    kind = "dog store"
    for where, value in _objects(path):
        if value is None:
            records[where] = Record(where, {}, "it is not a JSON object.")
        elif "insight" in value:
            kind = "gstack store"
            draft = _from_gstack(value, written)
            # gstack corrects a learning by appending a line with the same key and type.
            name = draft["id"] if draft["body"] and not _is_nested(value["insight"]) else where
            records.pop(name, None)
            records[name] = Record(where, draft)
        else:
            records[where] = _from_dog(where, value, written)
    return ForeignStore(kind, path, list(records.values()))


def _objects(path: str) -> Iterator[tuple[str, dict[str, Any] | None]]:
    with jsonl.open_lines(path) as lines:
        if lines.read(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
            with contextlib.suppress(DogError):  # What `search --json` prints.
                for number, item in enumerate(inbox.read(path), 1):
                    yield f"item {number}", item if isinstance(item, dict) else None
                return
        lines.seek(0)
        number, column = 1, 0
        for raw, value in jsonl.records(lines):
            if not jsonl.is_blank(raw):
                yield f"line {number}" + f", byte {column}" * bool(column), value
            number += raw.count(b"\n")
            column = 0 if raw.endswith(b"\n") else column + len(raw)


def _from_dog(where: str, value: dict[str, Any], written: str) -> Record:
    entry = entry_from(value)
    if entry is None:
        return Record(where, {}, 'it has no "title", "body" or "insight".')
    if "retired" in entry:
        return Record(where, {}, "it is from a history: it was replaced or forgotten.")
    kept = without(LOCAL, entry)
    return Record(where, {**kept, "id": id_of(entry), "ts": entry["ts"] or written})


def _from_gstack(value: dict[str, Any], written: str) -> dict[str, Any]:
    key, insight = as_text(value.get("key")).strip(), value["insight"]
    body = insight if _is_nested(insight) else as_text(insight).strip()
    return {
        "id": derive_id("gstack", as_text(value.get("type")), key or as_text(body)),
        "ts": value.get("ts") or written,
        "tags": as_list(value.get("type")),
        "title": as_words(key) if body else "",
        "body": body,
        "files": as_list(value.get("files")),
        "commit_sha": as_text(value.get("commit")),
    }


def _is_nested(value: object) -> bool:
    return isinstance(value, (dict, bool))
