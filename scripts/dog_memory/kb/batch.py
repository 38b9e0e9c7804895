"""The next batch for the model: files that wait, and the memories that bear on them."""

from __future__ import annotations

from itertools import count, zip_longest
from typing import TYPE_CHECKING, Any

from dog_memory.core.text import counted, printable, shorten
from dog_memory.formats.errors import Unreadable
from dog_memory.kb.memories import is_stale
from dog_memory.kb.note import Note, how_to_open, read_note
from dog_memory.kb.overview import LOCATION
from dog_memory.kb.searching import core_memories
from dog_memory.kb.splitting import json_size, parts
from dog_memory.search.query import Query
from dog_memory.search.rank import rank
from dog_memory.store.entries import Filter
from dog_memory.store.summaries import Summaries

if TYPE_CHECKING:
    from collections.abc import Iterator

    from dog_memory.store.bases import Base
    from dog_memory.store.entry import Entry

    Item = dict[str, Any]

MOST_FILES = 20
# In characters of JSON: all of a batch, which the Bash tool must pass whole, and its files.
_ROOM = 28_500
_ROOM_FOR_FILES = 22_000
# A PDF that the model opens itself takes no room here, but much of its attention.
_WEIGHT_OF_A_PDF = 7000
_SIMILAR_PER_FILE = 3
_OPENING = 600
_PAGE = 100


def next_batch(base: Base, most_files: int = MOST_FILES, *, names_base: bool = False) -> Item:
    """With `names_base`, each file says which base it is of."""
    summaries = Summaries()
    memories = _Memories(base)
    files: list[Item] = []
    citing: dict[str, Item] = {}
    lost: list[str] = []
    used = 0
    for item, weight in _items(base, summaries, lost):
        if names_base:
            item = {"base": base.path, **item}
        own = {
            key: each for key, each in memories.citing(item["path"]).items() if key not in citing
        }
        used += weight + json_size(item) + sum(map(json_size, own.values()))
        if files and used > _ROOM_FOR_FILES:
            break
        files.append(item)
        citing |= own
        if len(files) == most_files:
            break
    pending = summaries.pending(base) - len(lost)
    batch: Item = {"base": base.path, "files": files, "related": [], "pending": pending}
    notes = batch["notes"] = []
    if not files and not summaries.scan_of(base):
        notes.append("This base has not been scanned. Run `kb scan` first.")
    if lost:
        notes.append(
            f"{counted(len(lost), 'file')} can no longer be read. Run `kb scan` at the end."
        )
    room = _ROOM - json_size(batch)
    own_first = sorted(citing.values(), key=lambda each: "revise" not in each)
    batch["related"], left_out = _fitting(own_first, room)
    if left_out:
        notes.append(f"{left_out:,} more memories cite these files; `kb search` finds them.")
    else:
        similar = [each for key, each in memories.similar(files).items() if key not in citing]
        batch["related"] += _fitting(similar, room - json_size(batch["related"]))[0]
    return batch


def waiting_notes(base: Base, summaries: Summaries, lost: list[str]) -> Iterator[Note]:
    """The files of the queue as they are now. Those that cannot be read are added to `lost`."""
    for offset in count(0, _PAGE):
        paths = _page(base, summaries, offset)
        for path in paths:
            try:
                yield read_note(base, path)
            except Unreadable:
                lost.append(path)
        if len(paths) < _PAGE:
            return


def recorded_parts(base: Base, summaries: Summaries, note: Note, total: int) -> set[int]:
    """The numbers of those of its `total` parts that have a record."""
    records = summaries.records_of(base, note.path)
    return {
        record.get("part", 1)
        for record in records
        if (record["hash"], record.get("parts", 1)) == (note.hash, total)
    }


def _page(base: Base, summaries: Summaries, offset: int) -> list[str]:
    return summaries.waiting(base, _PAGE, offset)


def _items(base: Base, summaries: Summaries, lost: list[str]) -> Iterator[tuple[Item, int]]:
    """Each part that waits, with the room that it takes beyond its size."""
    for note in waiting_notes(base, summaries, lost):
        file = {"path": note.path, "hash": note.hash}
        if note.needs_reader:
            opening = {"open": base.file(note.path), "text": how_to_open(base, note)}
            yield file | opening, _WEIGHT_OF_A_PDF
            continue
        texts = parts(note.text)
        done = recorded_parts(base, summaries, note, len(texts))
        for number, (line, text) in enumerate(texts, 1):
            if number not in done or len(done) == len(texts):
                place = {"part": number, "parts": len(texts), "line": line}
                yield {**file, **(place if len(texts) > 1 else {}), "text": text}, 0


class _Memories:
    """The memories of a base by id, in the form that a batch shows."""

    def __init__(self, base: Base) -> None:
        self._base = base
        self._catalog = core_memories()
        self._exists = bool(self._catalog.signature())

    def citing(self, path: str) -> dict[str, Item]:
        catalog = self._catalog
        among = catalog.selection(Filter(citing=[path]), bases=[self._base.path])
        found = catalog.newest(among)[::-1] if self._exists else []
        entries = [each.entry for each in found if path in each.entry["files"]]
        return {
            entry["id"]: _shown(entry) | ({"revise": True} if is_stale(entry, path) else {})
            for entry in entries
        }

    def similar(self, files: list[Item]) -> dict[str, Item]:
        """Each file's closest memory, then each one's second closest, and so on."""
        catalog = self._catalog

        def closest(item: Item) -> list[Entry]:
            scope = catalog.selection(bases=[self._base.path])
            about = f"{item['path'].rpartition('.')[0]} {item['text'][:_OPENING]}"
            query = Query(about, [catalog.index], corrects=False)
            hits = rank([scope], query, _SIMILAR_PER_FILE + 1, pool=10)
            entries = (each.entry for hit in hits for each in catalog.at([hit.row]).values())
            return [each for each in entries if each.get("category") != LOCATION]

        def find() -> list[list[Entry]]:
            return [closest(item)[:_SIMILAR_PER_FILE] for item in files]

        found = catalog.read(find) if self._exists else []
        return {each["id"]: _shown(each) for tier in zip_longest(*found) for each in tier if each}


def _shown(entry: Entry) -> Item:
    texts = {key: printable(str(entry.get(key, ""))) for key in ("title", "body", "category")}
    return {"id": entry["id"], **texts, "files": [printable(each) for each in entry["files"][:10]]}


def _fitting(memories: list[Item], room: int) -> tuple[list[Item], int]:
    """Those that fit, and how many do not. One that is too long is given by id and title."""
    kept = []
    for memory in memories:
        brief: Item = {key: memory[key] for key in ("id", "revise") if key in memory}
        brief |= {"title": shorten(memory["title"], 200), "cut": "`show ID` prints it"}
        for form in (memory, brief):
            if (size := json_size(form) + len(", ")) <= room:
                kept.append(form)
                room -= size
                break
    return kept, len(memories) - len(kept)
