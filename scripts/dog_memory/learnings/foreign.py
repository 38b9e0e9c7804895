"""Reads other stores as drafts: dog's own JSON Lines, gstack's, and Claude Code's memory."""

from __future__ import annotations

import contextlib
import io
import os
import re
from collections.abc import Iterator

from dog_memory.core import clock, inbox, jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.frontmatter import body_of, field_of, fields_of
from dog_memory.core.paths import with_tilde
from dog_memory.edits.markdown import Kind, parse_outline
from dog_memory.search.index import substring_rows
from dog_memory.search.query import Query
from dog_memory.search.rank import rank
from dog_memory.store import entry as entries
from dog_memory.store.entries import Entries, Filter
from dog_memory.store.entry import (
    LOCAL,
    SHARED,
    Entry,
    Found,
    as_list,
    as_text,
    derive_id,
    keys_with,
    without,
)
from dog_memory.store.memory import STORE_NAME

# Where a person finds each record, such as "line 7", and its draft or why there is none.
Records = list[tuple[str, "Entry | str"]]

INDEX = "MEMORY.md"
CLIENT_MEMORY = "Claude Code memory"
_GSTACK_KEYS = ("key", "type", "insight", "ts", "files", "tags", "commit", "branch")
_POINTER = r"(?:See )?\[[^\[\]]*\]\(([^()]*\.md)\)[\s:–—-]*(.*)"


def read(path: str, slug: str) -> tuple[str, str, Records]:
    """The store at `path` or in it: its own path, its kind ("" for none) and its records."""
    folder, name = os.path.split(path)
    if name.lower().endswith(".md") and os.path.isfile(path):
        path = folder if name == INDEX else path
        return (path, CLIENT_MEMORY, read_memory(path)) if _is_memory(folder) else (path, "", [])
    for parts in ((), (STORE_NAME,), ("projects", slug, STORE_NAME)):
        if os.path.isfile(file := os.path.join(path, *parts)):
            return (file, *_read_lines(file))
    for folder in filter(_is_memory, (path, os.path.join(path, "memory"))):
        return folder, CLIENT_MEMORY, read_memory(folder)
    return path, "", []


def _read_lines(path: str) -> tuple[str, Records]:
    if os.path.getsize(path) > inbox.MAX_FILE_BYTES:
        raise DogError(f"{path} is over the limit of 200 MB. Split it into smaller files.")
    kind, written = "dog store", _last_written(path)
    records: dict[object, tuple[str, Entry | str]] = {}
    for position, (where, value) in enumerate(_objects(path)):
        if not isinstance(value, dict):
            records[position] = where, "it is not a JSON object."
        elif "insight" in value:
            kind, draft = "gstack store", _from_gstack(value, written)
            # gstack corrects a learning by appending a line with the same key and type.
            has_text = draft["body"] and isinstance(draft["body"], str)
            records[draft["id"] if has_text else position] = where, draft
        else:
            records[position] = where, _from_dog(value, written)
    return kind, list(records.values())


def _objects(path: str) -> list[tuple[str, object]]:
    with jsonl.open_lines(path) as lines:
        if lines.read(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
            with contextlib.suppress(DogError):  # What `search --json` prints.
                return [(f"item {n}", item) for n, item in enumerate(inbox.read(path), 1)]
        lines.seek(0)
        return [(f"line {n}", value) for n, value in inbox.numbered_objects(lines)]


def _from_dog(value: Entry, written: str) -> Entry | str:
    entry = entries.entry_from(value)
    if entry is None:
        return 'it has no "title", "body" or "insight".'
    if "retired" in entry:
        return "it is from a history: it was replaced or forgotten."
    if not ("commit_sha" in value and "body" in value):  # Another tool's keys may hold its text.
        others = {key: each for key, each in entry.items() if key not in keys_with(SHARED)}
        entry["body"] = _with_other_text(entry["body"], others)
    return {**without(LOCAL, entry), "id": entries.id_of(entry), "ts": entry["ts"] or written}


def _from_gstack(value: Entry, written: str) -> Entry:
    key, insight = as_text(value.get("key")).strip(), value["insight"]
    rest = {name: each for name, each in value.items() if name not in _GSTACK_KEYS}
    is_text = not isinstance(insight, (dict, bool))  # Else the draft is refused.
    body = as_text(insight).strip()
    return {
        **without(LOCAL, rest),
        "id": derive_id("gstack", as_text(value.get("type")), key or body),
        "ts": value.get("ts") or written,
        "tags": as_list(value.get("type")) + as_list(value.get("tags")),
        "title": _as_words(key) if body else "",
        "body": _with_other_text(body, rest) if is_text else insight,
        "files": as_list(value.get("files")),
        "commit_sha": as_text(value.get("commit")),
    }


def _with_other_text(body: str, others: Entry) -> str:
    """`body`, and under it what other keys hold beyond a label, where it can be read and found."""
    said = {key: "; ".join(_texts_in(value)) for key, value in others.items()}
    wordy = (f"{k}: {text}" for k, text in said.items() if not re.fullmatch(r"(?a)[\w.-]*", text))
    return "\n\n".join(filter(None, [body, *wordy]))


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str) and clock.parse(value) is None:
        yield value.strip()
    elif isinstance(value, (dict, list)):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)


def _is_memory(folder: str) -> bool:
    is_named_so = os.path.basename(folder) == "memory" and os.path.isdir(folder)
    return is_named_so or os.path.isfile(os.path.join(folder, INDEX))


def read_memory(path: str) -> Records:
    """Claude Code keeps a file for each fact, and an index. `path` is their folder, or one file."""
    folder = path if os.path.isdir(path) else os.path.dirname(path)
    files = [os.path.join(each, name) for each, _, names in os.walk(path) for name in names]
    files = [each for each in sorted(files or [path]) if each.lower().endswith(".md")]
    names = {os.path.relpath(each, folder): each for each in files}
    records: Records = []
    hints: dict[str, str] = {}  # What the index says of each file.
    for name in sorted(names, key=lambda each: each != INDEX):
        try:
            text = _text_of(names[name])
        except DogError as error:
            records.append((name, str(error)))
            continue
        common = {"ts": _last_written(names[name]), "commit_sha": ""}
        if name != INDEX:
            records.append((name, common | _topic(names[name], text, hints.get(name, ""))))
            continue
        for line, section, parts in _facts_in_index(text):
            pointer = re.match(_POINTER, parts[0])
            if pointer and len(parts) == 1 and os.path.normpath(pointer[1]) in names:
                hints[os.path.normpath(pointer[1])] = pointer[2]
            else:
                cues = {"cues": [section]} if section else {}
                records.append((f"{name}:{line}", {**common, "body": "\n".join(parts), **cues}))
    return records


def _text_of(path: str) -> str:
    if not os.path.isfile(path) or os.path.getsize(path) > 4 * entries.MAX_ENTRY_BYTES:
        raise DogError("it is over the limit of 64 KB, or is no regular file.")
    return inbox.read_text(path).replace("\r\n", "\n").replace("\r", "\n")


def _topic(path: str, text: str, hint: str) -> Entry:
    description = field_of(text, "description") or field_of(text, "title")
    fields = fields_of(text).items()
    others = {k: each for k, each in fields if k != "name" and field_of(text, k) != description}
    body = _with_other_text(body_of(text), others)
    name = _as_words(field_of(text, "name") or os.path.splitext(os.path.basename(path))[0])
    kind = field_of(text, "metadata.type") or field_of(text, "type")
    cues = as_list([name if description else "", "" if hint == description else hint])
    return {
        "id": derive_id("client memory", os.path.realpath(path)),
        "tags": [kind] if kind in ("user", "feedback", "project", "reference") else [],
        "title": description or (name if body else ""),
        "body": body,
        **({"cues": cues} if cues else {}),
    }


def _facts_in_index(text: str) -> list[tuple[int, str, list[str]]]:
    """Each item or paragraph: its line, its heading, and its text with what is nested in it."""
    outline = parse_outline(text)
    found: list[tuple[int, str, list[str]]] = []
    heading = ""
    for block in outline.blocks:
        written = "".join(outline.lines[block.start : block.end]).rstrip()
        if block.kind is Kind.HEADING:
            heading = block.text
        elif block.kind in (Kind.ITEM, Kind.PARAGRAPH) and not written[:1].isspace():
            found.append((block.start + 1, heading, [block.text]))
        elif block.kind not in (Kind.FRONT_MATTER, Kind.COMMENT):
            if not found or found[-1][1] != heading:
                found.append((block.start + 1, heading, []))
            found[-1][2].append(written)
    return found


class ClientMemory(Entries):
    """Claude Code's own memory, searched where it is. Its index never reaches the disk."""

    def __init__(self, folders: list[str]) -> None:
        super().__init__(folders[0], CLIENT_MEMORY)
        self.index.move_to_memory()
        self._lines = b"".join(
            jsonl.line_for({**draft, "path": with_tilde(os.path.join(folder, where))})
            for folder in folders
            for where, draft in read_memory(folder)
            if isinstance(draft, dict)
        )

    def signature(self) -> str:
        return CLIENT_MEMORY

    def open(self) -> io.BytesIO:
        return io.BytesIO(self._lines)

    def search(self, words: str, wanted: Filter) -> list[Found]:
        """Best match first, or without words newest first."""
        self.sync()
        among = self.selection(wanted)
        if not words:
            return self.newest(among)
        query = Query(words, [self.index])
        ranked = [hit.row for hit in rank([among], query, self.count(among))]
        rows = list(dict.fromkeys([*ranked, *substring_rows(among, query)]))
        return list(map(self.at(rows).__getitem__, rows))


def _last_written(path: str) -> str:
    """The nearest thing to a date for a record that has none."""
    return clock.timestamp(os.path.getmtime(path))


def _as_words(slug: str) -> str:
    """Turns retry-on-429 into "Retry on 429". What already has spaces is left as written."""
    words = slug.replace("-", " ").replace("_", " ").strip()
    return slug if " " in slug else words[:1].upper() + words[1:]
