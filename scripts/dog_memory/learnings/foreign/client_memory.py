"""Claude Code's own memory: one markdown file a fact, and MEMORY.md as their index."""

from __future__ import annotations

import os
import re

from dog_memory.core.paths import names_in
from dog_memory.core.text import decode
from dog_memory.edits.markdown import Kind, parse_outline
from dog_memory.edits.skills import body_of, field_of
from dog_memory.learnings.foreign.record import ForeignStore, Record, as_words, last_written
from dog_memory.store.entry import MAX_ENTRY_BYTES, derive_id

INDEX = "MEMORY.md"
_MAX_FILE_BYTES = 4 * MAX_ENTRY_BYTES
_POINTER = re.compile(r"(?:See )?\[[^\[\]]*\]\([^()]*\.md\)")
_TYPE = re.compile(r"\btype: *[\"']?(user|feedback|project|reference)\b")


def is_memory_folder(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, INDEX)) or (
        os.path.basename(folder) == "memory" and os.path.isdir(folder)
    )


def read_memory(path: str) -> ForeignStore:
    """`path` is the folder, or one file of it."""
    listed = [os.path.join(path, name) for name in names_in(path)] or [path]
    files = [each for each in listed if each.lower().endswith(".md")]
    records = [record for each in files for record in _records_in(each)]
    return ForeignStore("Claude Code memory", path, records)


def _records_in(path: str) -> list[Record]:
    name = os.path.basename(path)
    if not os.path.isfile(path):
        return [Record(name, {}, "it is not a regular file.")]
    if os.path.getsize(path) > _MAX_FILE_BYTES:
        return [Record(name, {}, "it is over the limit of 64 KB. Shorten or split it.")]
    try:
        with open(path, "rb") as handle:
            text = decode(handle.read()).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        return [Record(name, {}, f"it cannot be read: {error.strerror}.")]
    except ValueError:
        return [Record(name, {}, "its encoding cannot be told. Save it as UTF-8.")]
    common = {"ts": last_written(path), "commit_sha": ""}
    if name == INDEX:
        facts = _facts_in_index(text)
        return [Record(f"{name}:{line}", {**common, **facts[line]}) for line in facts]
    return [Record(name, {**common, **_topic(path, text)})]


def _topic(path: str, text: str) -> dict[str, object]:
    body, description = body_of(text), field_of(text, "description")
    name = as_words(field_of(text, "name") or os.path.splitext(os.path.basename(path))[0])
    kind = _TYPE.search(f"{field_of(text, 'metadata')} type: {field_of(text, 'type')}")
    return {
        "id": derive_id("client memory", os.path.realpath(path)),
        "tags": [kind[1]] if kind else [],
        "title": description or (name if body else ""),
        "body": body,
        **({"cues": [name]} if description else {}),
    }


def _facts_in_index(text: str) -> dict[int, dict[str, object]]:
    """By line: each item or paragraph, with what is nested in it, that is no link to a topic."""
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
    return {
        line: {"body": "\n".join(parts), **({"cues": [section]} if section else {})}
        for line, section, parts in found
        if not _POINTER.match(parts[0])
    }
