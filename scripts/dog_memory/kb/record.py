"""Stores what the model made of a batch.

All of it is checked before any is written. Memories go first and the files' records last, so a
batch that is cut short still waits, and sending it again changes nothing twice.
"""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from dog_memory.core import clock, secrets
from dog_memory.core.errors import DogError
from dog_memory.core.text import one_line, shorten
from dog_memory.formats.errors import Unreadable
from dog_memory.kb import runs
from dog_memory.kb.batch import recorded_parts, waiting_notes
from dog_memory.kb.fulltext import FullText
from dog_memory.kb.memories import Revision
from dog_memory.kb.note import Note, read_note
from dog_memory.kb.searching import core_memories
from dog_memory.kb.selection import path_in
from dog_memory.kb.splitting import parts
from dog_memory.learnings.save import Draft, check_size
from dog_memory.search.index import recovering
from dog_memory.store import bases
from dog_memory.store.entry import as_list, as_text, is_true
from dog_memory.store.summaries import Summaries

if TYPE_CHECKING:
    from collections.abc import Iterator

    from dog_memory.store.bases import Base
    from dog_memory.store.mirror import Record

SHAPE = '{"files": […], "memories": […]}'
_LISTS = ("files", "memories", "withdraw")


@dataclass
class Receipt:
    """The keys of `kb record --json`."""

    base: str
    recorded: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    # Files that changed after the model read them, and so still wait.
    changed: list[str] = field(default_factory=list)
    # The `id`, `title` and `outcome` of each.
    memories: list[dict[str, str]] = field(default_factory=list)
    pending: int = 0
    notes: list[str] = field(default_factory=list)


def record(batch: object, spelled_base: str | None) -> Receipt:
    if not isinstance(batch, dict) or not batch.keys() & _LISTS:
        raise DogError(f"The batch must be a JSON object like {SHAPE}.")
    files, memories, withdraw = (_listed(batch, key) for key in _LISTS)
    base = _base_of([{"base": spelled_base}, batch, *files, *memories])
    return _Recording(base).carry_out(files, memories, withdraw)


class _Recording:
    def __init__(self, base: Base) -> None:
        self._base = base
        self._summaries = Summaries()
        self._receipt = Receipt(base.path)
        self._records: list[Record] = []
        self._redacted: list[str] = []
        # Each file that was named, as it is now; None if it can no longer be read.
        self._notes: dict[str, Note | None] = {}

    def carry_out(self, files: list[Any], memories: list[Any], withdraw: list[Any]) -> Receipt:
        base, summaries, receipt = self._base, self._summaries, self._receipt
        with summaries:
            self._scan = summaries.scan_of(base)
            for number, item in enumerate(files, 1):
                with _about(f"File {number}"):
                    self._take_file(item)
            if memories or withdraw:
                self._store_memories(memories, withdraw)
            summaries.append(self._records)
            self._pass_over_lost_files()
            runs.finish_if_done(base, summaries)
            receipt.pending = summaries.pending(base)
        receipt.recorded, receipt.skipped = as_list(receipt.recorded), as_list(receipt.skipped)
        receipt.changed = as_list(receipt.changed)
        receipt.notes += [secrets.notice(self._redacted)] * bool(self._redacted)
        return receipt

    def _take_file(self, item: object) -> None:
        if not isinstance(item, dict) or not all(item.get(key) for key in ("path", "hash")):
            raise DogError('it needs the "path" and "hash" that `kb next` gave.')
        path = self._source(as_text(item["path"]))
        note, about = self._notes[path], self._described(item)
        file = {"ts": clock.now(), "base": self._base.path, "path": path}
        version = {"hash": as_text(item["hash"]), "scan": self._scan}
        if note is None:
            self._receipt.notes.append(f"{path} can no longer be read, so it was left out.")
        elif "skip" in about:
            places = self._rest_of(note) if note.hash == version["hash"] else [{}]
            self._records += [{**file, **place, **about, **version} for place in places]
            self._receipt.skipped.append(path)
        elif note.hash != version["hash"]:
            self._receipt.changed.append(path)
        else:
            about["keywords"] = as_list(about["keywords"] + note.keywords())
            self._records.append({**file, **_place(note, item.get("part")), **about, **version})
            self._receipt.recorded.append(path)

    def _described(self, item: dict[str, Any]) -> dict[str, Any]:
        """The model's summary of a file, or its reason to skip it."""
        about: dict[str, Any]
        skip = as_text(item.get("skip") or "").strip()
        if skip and skip.lower() != "false":
            about = {"skip": as_text(item.get("reason")) if is_true(skip) else skip}
            if not about["skip"].strip():
                raise DogError('its "skip" has no reason. Write "skip": "why".')
        else:
            about = {key: as_text(item.get(key)).strip() for key in ("theme", "summary")}
            if not any(about.values()):
                raise DogError('it needs "theme", "summary" and "keywords", or "skip": "why".')
            about["keywords"] = as_list(item.get("keywords"))
        check_size(about)
        return dict(secrets.redact_all(about, self._redacted))

    def _rest_of(self, note: Note) -> list[dict[str, int]]:
        """The parts that have no summary: skipping one part skips them all."""
        total = len(parts(note.text))
        done = recorded_parts(self._base, self._summaries, note, total)
        done |= {each.get("part", 1) for each in self._records if each["path"] == note.path}
        if not done or total == 1:
            return [{}]
        rest = [number for number in range(1, total + 1) if number not in done]
        return [{"part": number, "parts": total} for number in rest or [total]]

    def _source(self, spelled: str) -> str:
        """The path of a file that a scan took. It is read into `_notes`."""
        base = self._base
        path = path_in(base, spelled)
        if path is None or not (path in self._notes or self._was_scanned(path)):
            raise DogError(
                f'"{shorten(one_line(spelled), 200)}" is not a scanned file of {base.name}.'
                " Spell it as `kb next` did, or leave it out."
            )
        if path not in self._notes:
            try:
                self._notes[path] = read_note(base, path)
            except Unreadable:
                self._notes[path] = None
        return path

    def _was_scanned(self, path: str) -> bool:
        if self._summaries.knows(self._base, path):
            return True
        text = FullText(self._base)
        return recovering([text.index], lambda: text.stamp(path)) is not None

    def _store_memories(self, memories: list[Any], withdraw: list[Any]) -> None:
        drafts = {}
        for number, value in enumerate(memories, 1):
            with _about(f"Memory {number}"):
                if draft := self._draft(value):
                    drafts[number] = draft
        whole = {each["path"] for each in self._records if "parts" not in each}
        catalog = core_memories()

        def revise() -> Revision:
            revision = Revision(catalog, self._base, whole, self._receipt.changed)
            for number, draft in drafts.items():
                with _about(f"Memory {number}"):
                    revision.take(draft)
            for memory_id in withdraw:
                with _about('"withdraw"'):
                    revision.withdraw(as_text(memory_id).strip())
            return revision

        with catalog:
            revision = catalog.read(revise)
            outcomes = revision.write()
        entries = {key: each.entry for key, each in revision.withdrawn.items()} | revision.entries
        self._receipt.memories = [
            {"id": key, "title": entries[key]["title"], "outcome": outcome}
            for key, outcome in outcomes.items()
        ]
        self._receipt.notes += [
            f'The user had "{one_line(title)}" forgotten, so it was not stored again.'
            for title in revision.refused
        ]

    def _draft(self, value: object) -> Draft | None:
        """None if all its sources have gone, or become private, since the model read them."""
        draft = Draft(value)
        self._redacted += [kind for kind in draft.redacted if kind not in self._redacted]
        assert isinstance(value, dict)
        # Not from the draft, where a name that looks like a token has been redacted.
        cited = [self._source(each) for each in as_list(value.get("files"))]
        draft.fields["files"] = [path for path in cited if self._notes[path]]
        if cited and not draft.fields["files"]:
            self._receipt.notes.append(f"A memory was left out with its source, {cited[0]}.")
            return None
        return draft

    def _pass_over_lost_files(self) -> None:
        """Take files that cannot be read off the head of the queue, so that the run can end."""
        base, summaries = self._base, self._summaries
        lost: list[str] = []
        next(waiting_notes(base, summaries, lost), None)
        if lost and not base.is_missing():
            waiting = summaries.waiting(base)
            summaries.write_queue(base, self._scan, waiting[len(lost) :])


def _place(note: Note, part: object) -> dict[str, int]:
    """Which part of its file a record is about; nothing if there is only one."""
    lines = [line for line, _ in parts(note.text)]
    if len(lines) == 1:
        return {}
    number = next((n for n in range(1, len(lines) + 1) if str(n) == str(part)), None)
    if number is None:
        raise DogError(f'{note.path} has {len(lines)} parts. Give the "part" that `kb next` gave.')
    return {"part": number, "parts": len(lines), "line": lines[number - 1]}


def _listed(batch: dict[str, Any], key: str) -> list[Any]:
    value = batch.get(key) or []
    return value if isinstance(value, list) else [value]


def _base_of(objects: list[Any]) -> Base:
    spelled = {as_text(each.get("base")) for each in objects if isinstance(each, dict)} - {""}
    named = {base.path: base for base in map(bases.choose, spelled)}
    if len(named) > 1:
        raise DogError("The batch names several bases. Record one base at a time.")
    return named.popitem()[1] if named else bases.choose(None)


@contextlib.contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except DogError as error:
        if type(error) is not DogError:
            raise
        raise DogError(f"Nothing was recorded. {subject}: {error}") from None
