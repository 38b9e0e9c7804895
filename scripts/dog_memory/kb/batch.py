"""The next batch for the model: files that wait, and the memories that bear on them."""

from __future__ import annotations

import heapq
import zlib
from collections.abc import Iterable, Iterator
from itertools import count, takewhile

from dog_memory.core.jsonl import Record
from dog_memory.core.text import counted, encode, fit, printable, shorten
from dog_memory.formats.builder import Unreadable
from dog_memory.kb.memories import is_stale, similar
from dog_memory.kb.note import Note, json_size, read_note
from dog_memory.store.bases import Base, registered
from dog_memory.store.entries import Filter
from dog_memory.store.entry import KNOWLEDGE
from dog_memory.store.memory import Memory
from dog_memory.store.summaries import Summaries

MOST_FILES, MOST_FILES_IN_A_LANE = 20, 50
# A PDF that the model opens itself takes no room here, but much of its attention.
_SIZE_OF_A_PDF, _PDF_BYTES_PER_TOKEN = 7000, 50
# In characters of JSON: all of a batch, which the Bash tool must pass whole, and its parts.
_ROOM, _ROOM_FOR_FILES, _ROOM_FOR_NOTES = 28_500, 24_500, 2500
_AROUND_A_TEXT, _LONGEST_NOTE = 70, 700
# In tokens. Beside its files, a batch brings related memories and its share of the instructions.
_READ_FOR_A_BATCH, _WRITTEN_FOR_A_BATCH = 1300, 100
# What is written about a part grows with it, up to a summary and two memories.
_LEAST_WRITTEN, _WRITTEN_PER_TOKEN, _MOST_WRITTEN = 70, 0.25, 370
_OPENING = 600
_PAGE = 100


def next_batch(
    memory: Memory, most_files: int, lane: tuple[int, int] | None, notes: list[str]
) -> Record:
    """Of the one base that `memory` shows."""
    (base,), summaries = memory.bases, memory.summaries()
    files: list[Record] = []
    citing: dict[str, Record] = {}
    lost: list[str] = []
    used, whose = 0, {"base": base.path} if len(registered()) > 1 else {}
    paths = _share(base, summaries, *lane) if lane else waiting_paths(base, summaries)
    for item in _items(base, summaries, paths, lost):
        item = whose | item
        own = [each for each in _citing(memory, item["path"]) if each["id"] not in citing]
        used += sum(map(json_size, own)) + (_SIZE_OF_A_PDF if "open" in item else json_size(item))
        if files and used > _ROOM_FOR_FILES:
            break
        files.append(item)
        citing |= {each["id"]: each for each in own}
        if len(files) == most_files:
            break
    notes = [shorten(printable(each), _LONGEST_NOTE) for each in notes]
    notes = fit(notes, _ROOM_FOR_NOTES, total=len(notes))
    if not files and not summaries.scan_of(base):
        notes.append("This base has not been scanned. Run `kb scan` first.")
    if lost:
        notes.append(
            f"{counted(len(lost), 'file')} can no longer be read. Run `kb scan` at the end."
        )
    pending = summaries.pending(base) - len(lost)
    batch = {"base": base.path, "files": files, "related": [], "pending": pending, "notes": notes}
    room = _ROOM - json_size(batch)
    related = _fitting(sorted(citing.values(), key=lambda each: "revise" not in each), room)
    if left_out := len(citing) - len(related):
        notes.append(f"{left_out:,} more memories cite these files; `kb search` finds them.")
    else:
        about = [f"{each['path'].rpartition('.')[0]} {each['text'][:_OPENING]}" for each in files]
        others = [_shown(each) for each in similar(memory, about) if each["id"] not in citing]
        related += _fitting(others, min(room - json_size(related), _ROOM - _ROOM_FOR_FILES))
    return batch | {"related": related}


def cost_of(note: Note, file_size: int) -> tuple[float, int, int]:
    """What learning a file takes: its share of a batch, all tokens, and those that are written."""
    text, parts = note.text(), len(note.lines)
    escapes = text.count("\n") + text.count('"')
    size, tokens = len(text) + escapes, _tokens_in(text) + escapes // 4
    if note.how_to_open:
        size, tokens = _SIZE_OF_A_PDF, file_size // _PDF_BYTES_PER_TOKEN
    around = parts * (len(note.path) + _AROUND_A_TEXT)
    # A batch ends where the next file does not fit, and so on average half a file early.
    parts_in_a_batch = max(_ROOM_FOR_FILES * parts / (size + around) - 0.5, 1)
    share = parts / min(parts_in_a_batch, MOST_FILES_IN_A_LANE)
    written = min(_LEAST_WRITTEN * parts + _WRITTEN_PER_TOKEN * tokens, _MOST_WRITTEN * parts)
    written += share * _WRITTEN_FOR_A_BATCH
    return share, round(tokens + around / 4 + share * _READ_FOR_A_BATCH + written), round(written)


def _tokens_in(text: str) -> int:
    """About four ASCII characters make a token, and so does one Chinese character."""
    return len(text) // 4 if text.isascii() else (len(text.encode()) * 3 - len(text)) // 8


def path_mark(path: str) -> str:
    """An item's `ref` is this, four digits of its hash, and after a dash the number of a part."""
    return f"{zlib.crc32(encode(path)):08x}"[:6]


def waiting_paths(base: Base, summaries: Summaries) -> Iterator[str]:
    pages = (summaries.waiting(base, _PAGE, offset) for offset in count(0, _PAGE))
    return (path for page in takewhile(bool, pages) for path in page)


def _share(base: Base, summaries: Summaries, lane: int, lanes: int) -> list[str]:
    """What waits in one lane. All that the scan queued is dealt, so that no file changes lane.

    Large files go first, each to the lightest lane. Those of like size are shuffled anew for each
    number of lanes, so that what one deal left over is spread evenly by another.
    """
    queue = summaries.queue_of(base)
    sizes = {str(p): s for p, s in zip(queue["paths"], queue["sizes"]) if isinstance(s, int)}
    paths = list(map(str, queue["paths"]))
    loads = [(0, number) for number in range(1, min(lanes, len(paths)) + 1)]

    def order(path: str) -> tuple[int, int]:
        shuffled = pow(zlib.crc32(encode(path)) + lanes, 3, 2**31 - 1)
        return -sizes.get(path, 1).bit_length(), shuffled

    own = set()
    for path in sorted(paths, key=order):
        load, lightest = loads[0]
        heapq.heapreplace(loads, (load + sizes.get(path, 1), lightest))
        if lightest == lane:
            own.add(path)
    return [path for path in summaries.waiting(base) if path in own]


def _items(
    base: Base, summaries: Summaries, paths: Iterable[str], lost: list[str]
) -> Iterator[Record]:
    """Each part that waits. Files that cannot be read are added to `lost`."""
    for path in paths:
        try:
            note = read_note(base, path)
        except Unreadable:
            lost.append(path)
            continue
        file: Record = {"ref": path_mark(path) + note.hash[:4], "path": path, "hash": note.hash}
        if note.how_to_open:
            yield file | {"open": base.file(path), "text": note.how_to_open}
        elif (parts := len(note.lines)) == 1:
            yield file | {"text": note.part(1)}
        else:
            done = summaries.recorded_parts(base, path, note.version, parts)
            for part, line in enumerate(note.lines, 1):
                if part not in done or len(done) == parts:
                    place = {"ref": f"{file['ref']}-{part}", "part": part, "parts": parts}
                    yield {**file, **place, "line": line, "text": note.part(part)}


def _citing(memory: Memory, path: str) -> Iterator[Record]:
    found = memory.newest(wanted=Filter(citing=[path]), sources=[KNOWLEDGE]).found
    for entry in (each.entry for each in reversed(found)):
        if entry.get("base") and path in entry["files"]:
            yield _shown(entry) | ({"revise": True} if is_stale(entry, path) else {})


def _shown(entry: Record) -> Record:
    texts = {key: printable(str(entry.get(key, ""))) for key in ("title", "body", "category")}
    return {"id": entry["id"], **texts, "files": [printable(each) for each in entry["files"][:10]]}


def _fitting(memories: list[Record], room: int) -> list[Record]:
    """Those that fit. One that is too long is given by id and title."""
    kept = []
    for memory in memories:
        brief: Record = {key: memory[key] for key in ("id", "revise") if key in memory}
        brief |= {"title": shorten(memory["title"], 200), "cut": "`show ID` prints it"}
        for form in (memory, brief):
            if (size := json_size(form) + len(", ")) <= room:
                kept.append(form)
                room -= size
                break
    return kept
