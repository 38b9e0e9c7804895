"""Stores what the model made of a batch.

All of it is checked before any is written. Memories go first and the files' records last, so a
batch that is cut short still waits, and sending it again changes nothing twice.
"""

from __future__ import annotations

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from dog_memory.core import clock, secrets
from dog_memory.core.errors import DogError
from dog_memory.core.jsonl import Record
from dog_memory.core.text import excerpt, one_line, shorten
from dog_memory.formats.builder import Unreadable
from dog_memory.kb import runs
from dog_memory.kb.batch import path_mark, waiting_paths
from dog_memory.kb.fulltext import FullText
from dog_memory.kb.memories import Revision
from dog_memory.kb.note import Note, read_note
from dog_memory.kb.walk import path_in
from dog_memory.learnings.draft import Draft, check_size
from dog_memory.store import bases
from dog_memory.store.entry import as_list, as_text, is_true
from dog_memory.store.memory import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LISTS = ("files", "memories", "withdraw")
_REF = re.compile(r"([0-9a-f]{6})([0-9a-f]{4})(?:-(\d+))?")


def record(memory: Memory, batch: object, spelled_base: str | None) -> Record:
    """Gives the keys of `kb record --json`, and leaves `memory` with the batch's base alone."""
    if not isinstance(batch, dict) or not batch.keys() & _LISTS:
        raise DogError('The batch must be a JSON object like {"files": […], "memories": […]}.')
    given = (batch.get(key) or [] for key in _LISTS)
    files, memories, withdraw = (each if isinstance(each, list) else [each] for each in given)
    objects = [{"base": spelled_base}, batch, *files, *memories]
    spelled = {as_text(each.get("base")) for each in objects if isinstance(each, dict)} - {""}
    named = {base.path: base for base in map(bases.choose, spelled)}
    if len(named) > 1:
        raise DogError("The batch names several bases. Record one base at a time.")
    memory.bases = list(named.values()) or [bases.choose(None)]
    return _Recording(memory).carry_out(files, memories, withdraw)


class _Recording:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._base, self._summaries = memory, memory.bases[0], memory.summaries()
        self._records: dict[str, list[Record]] = defaultdict(list)
        # `changed` are files that changed after the model read them, and so still wait.
        self._outcomes: dict[str, list[str]] = {"recorded": [], "skipped": [], "changed": []}
        self._remarks: list[str] = []
        self._redacted: list[str] = []
        # Each file that was named, as it is now; None if it can no longer be read.
        self._notes: dict[str, Note | None] = {}
        self._paths_by_mark: dict[str, list[str]] = defaultdict(list)

    def carry_out(self, files: list[Any], memories: list[Any], withdraw: list[Any]) -> Record:
        base, summaries = self._base, self._summaries
        with summaries:
            scan = summaries.scan_of(base)
            for number, item in enumerate(files, 1):
                with _about(f"File {number}"):
                    self._take_file(item, scan)
            stored = self._store_memories(memories, withdraw) if memories or withdraw else []
            summaries.append([each for some in self._records.values() for each in some])
            # Files that cannot be read leave the head of the queue, so that the run can end.
            lost = list(takewhile(lambda p: not self._note(p), waiting_paths(base, summaries)))
            if lost and not base.is_missing():
                queue = summaries.queue_of(base)
                summaries.write_queue(base, queue | {"lost": queue["lost"] + lost})
            runs.finish_if_done(base, summaries)
            pending = summaries.pending(base)
        if self._redacted:
            self._remarks.append(secrets.notice(self._redacted))
        outcomes = {key: as_list(paths) for key, paths in self._outcomes.items()}
        receipt = {"base": base.path, **outcomes, "memories": stored}
        return {**receipt, "pending": pending, "notes": list(map(one_line, self._remarks))}

    def _take_file(self, item: object, scan: int) -> None:
        if isinstance(item, dict) and item.get("ref") and not item.get("hash"):
            item = item | self._referred(as_text(item["ref"]).strip())
        if not isinstance(item, dict) or not all(item.get(key) for key in ("path", "hash")):
            raise DogError('it needs the "ref", or the "path" and "hash", that `kb next` gave.')
        path, content = self._source(as_text(item["path"])), as_text(item["hash"])
        note, about = self._note(path), self._described(item)
        if note is None:
            self._remarks.append(f"{path} can no longer be read, so it was left out.")
            return
        if "skip" in about:
            outcome, places = "skipped", self._rest_of(note) if note.hash == content else [{}]
        elif note.hash == content:
            about["keywords"] = as_list(about["keywords"] + note.keywords)
            outcome, places = "recorded", [_place(note, item.get("part"))]
        else:
            outcome, places = "changed", []
        file = {"ts": clock.now(), "base": self._base.path, "path": path}
        about |= {"hash": content, "scan": scan}
        if note.read_as:
            about["read_as"] = note.read_as
        self._records[path] += [{**file, **place, **about} for place in places]
        self._outcomes[outcome].append(path)

    def _referred(self, ref: str) -> Record:
        """The `path`, `hash` and `part` that `ref` stands for."""
        base, summaries, marked = self._base, self._summaries, self._paths_by_mark
        for path in () if marked else {*summaries.waiting(base), *summaries.versions(base)}:
            marked[path_mark(path)].append(path)
        if not (match := _REF.fullmatch(ref)) or not marked[match[1]]:
            raise DogError(f'no file has the ref "{shorten(ref, 40)}". Copy it from `kb next`.')
        notes = filter(None, map(self._note, marked[match[1]]))
        note = next((each for each in notes if each.hash.startswith(match[2])), None)
        path, content = (note.path, note.hash) if note else (min(marked[match[1]]), match[2])
        return {"path": path, "hash": content, "part": match[3]}

    def _described(self, item: Record) -> Record:
        """The model's summary of a file, or its reason to skip it."""
        about: Record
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
        total = len(note.lines)
        done = self._summaries.recorded_parts(self._base, note.path, note.version, total)
        done |= {each.get("part", 1) for each in self._records[note.path]}
        if not done or total == 1:
            return [{}]
        rest = [number for number in range(1, total + 1) if number not in done]
        return [{"part": number, "parts": total} for number in rest or [total]]

    def _source(self, spelled: str) -> str:
        """The path of a file that a scan took, which `spelled` or its ref names."""
        base = self._base
        if _REF.fullmatch(spelled):
            return str(self._referred(spelled)["path"])
        path = path_in(base, spelled)
        if path and (self._summaries.knows(base, path) or FullText(base).has(path)):
            return path
        raise DogError(
            f'"{excerpt(spelled, 200)}" is not a scanned file of {base.name}.'
            " Spell it as `kb next` did, or leave it out."
        )

    def _note(self, path: str) -> Note | None:
        if path not in self._notes:
            try:
                self._notes[path] = read_note(self._base, path)
            except Unreadable:
                self._notes[path] = None
        return self._notes[path]

    def _store_memories(self, memories: list[Any], withdraw: list[Any]) -> list[Record]:
        drafts = {}
        for number, value in enumerate(memories, 1):
            with _about(f"Memory {number}"):
                if draft := self._draft(value):
                    drafts[number] = draft
        whole = {path for path, some in self._records.items() if some and "parts" not in some[0]}

        def revise() -> Revision:
            revision = Revision(self._memory, whole, set(self._outcomes["changed"]))
            for number, draft in drafts.items():
                with _about(f"Memory {number}"):
                    check_size(revision.take(draft) or {})
            for memory_id in withdraw:
                with _about('"withdraw"'):
                    revision.withdraw(as_text(memory_id).strip())
            return revision

        with self._memory.core:
            revision = self._memory.core.read(revise)
            self._remarks += revision.notes
            return revision.write()

    def _draft(self, value: Any) -> Draft | None:
        """None if a source was left out, or all have gone, since the model read them."""
        draft = Draft(value)
        self._redacted += [kind for kind in draft.redacted if kind not in self._redacted]
        # Not from the draft, where a name that looks like a token has been redacted.
        cited = [self._source(each) for each in as_list(value.get("files"))]
        draft.fields["files"] = [path for path in cited if self._note(path)]
        lost = [path for path in cited if not self._note(path)]
        if lost and (lost == cited or any(map(self._base.leaves_out, lost))):
            self._remarks.append(f"A memory was left out with its source, {lost[0]}.")
            return None
        return draft


def _place(note: Note, part: object) -> dict[str, int]:
    """Which part of its file a record is about; nothing if there is only one."""
    total = len(note.lines)
    if total == 1:
        return {}
    if not re.fullmatch(r"[1-9][0-9]{0,8}", str(part)) or (number := int(str(part))) > total:
        raise DogError(f'{note.path} has {total} parts. Give the "part" that `kb next` gave.')
    return {"part": number, "parts": total, "line": note.lines[number - 1]}


@contextlib.contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except DogError as error:
        if type(error) is not DogError:
            raise
        raise DogError(f"Nothing was recorded. {subject}: {error}") from None
