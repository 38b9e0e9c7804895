"""Writes several files as one step: all of them or none, even if the process is killed.

The journal gets every file's old and new content first. A write that did not reach its commit is
rolled back, at once if it failed, and by the next command if it was killed.
"""

from __future__ import annotations

import base64
import contextlib
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dog_memory.core import jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.files import (
    Lock,
    locked,
    overwrite,
    remove,
    remove_leftovers,
    remove_leftovers_in,
    write_atomically,
)
from dog_memory.core.paths import lock_path, names_in, state_path, unfinished_plan_path, with_tilde
from dog_memory.edits import files
from dog_memory.edits.files import Document, Edit
from dog_memory.edits.revert import without_edit


def lock() -> Lock:
    return locked(lock_path(folder()))


def carry_out(record: Record) -> None:
    """The caller holds the lock, here and in `recover`."""
    begin(record)
    try:
        for edit in record.edits:
            if files.read(edit.path) != edit.before:
                raise DogError(f"{with_tilde(edit.path)} changed just now. Try again.")
            files.write(edit.path, edit.after)
        if record.is_undo:
            files.remove_empty_folders(record.folders)
        commit(record)
    except BaseException:
        with contextlib.suppress(OSError):  # What is left pending, the next command rolls back.
            recover()
        raise
    with contextlib.suppress(OSError):
        end()


def recover() -> list[str]:
    """Finish with an interrupted write, if there is one, and say what was done about it."""
    record = pending()
    if record is None:
        return []
    notes = []
    if not is_committed(record):
        verb = "undo" if record.is_undo else "apply"
        notes.append(f"An interrupted {verb} of plan {record.id} was rolled back.")
        for edit in record.edits:
            remove_leftovers(edit.path)
            try:
                _restore(edit.path, _rolled_back(edit))
            except (DogError, NotADirectoryError):
                notes.append(f"{with_tilde(edit.path)} was edited since, and is left as it is.")
        if not record.is_undo:
            files.remove_empty_folders(record.folders)
    end()
    return notes


def interrupted() -> Record | None:
    """The write that `recover` would roll back."""
    record = pending()
    return record if record and not is_committed(record) else None


def contents_after_recovery() -> dict[str, bytes | None]:
    """What `recover` would put in files. Needs no lock and changes nothing."""
    record = interrupted()
    contents = {}
    for edit in record.edits if record else []:
        with contextlib.suppress(DogError, NotADirectoryError):
            contents[edit.path] = _rolled_back(edit)
    return contents


def purge(texts: list[str]) -> int:
    """Drop the records that hold any of `texts`, and return how many. Those cannot be undone."""
    wanted = [flat for flat in map(_flat, texts) if flat]
    if not wanted or not exist():
        return 0
    with lock():
        recover()
        return remove_where(lambda record: _holds_any(record, wanted))


def reverted(edit: Edit, current: bytes | None) -> bytes | None:
    """What a file that holds `current` would hold without `edit`. Later edits stay."""
    if os.path.realpath(edit.path) != edit.path:
        raise DogError("it has become a link since")
    if current in (edit.before, edit.after):
        return edit.before
    if current is None:
        return None
    document = Document(current)
    text = without_edit(Document(edit.before).text, Document(edit.after).text, document.text)
    return None if edit.before is None and not text.strip() else document.encode(text)


def _rolled_back(edit: Edit) -> bytes | None:
    current = files.read(edit.path)
    if current is not None and files.is_torn(current, edit):
        current = edit.after
    return reverted(edit, current)


def _restore(path: str, data: bytes | None) -> None:
    if files.read(path) == data:
        return
    try:
        files.write(path, data)
    except OSError:
        if data is None:
            raise
        overwrite(path, data)  # A full disk has no room for a second copy.


def _holds_any(record: Record, wanted: list[str]) -> bool:
    contents = (data for edit in record.edits for data in (edit.before, edit.after) if data)
    flats = (_flat(Document(data).text) for data in contents)
    return any(text in flat for flat in flats for text in wanted)


def _flat(text: str) -> str:
    """The writer changes indentation, line endings and list markers, so those do not count."""
    return " ".join(word for word in text.split() if word not in ("-", "*", "+"))


MAX_RECORDS = 100
MAX_BYTES = 32 * 1000 * 1000


@dataclass(frozen=True)
class Record:
    id: str
    number: int  # its place in the order of plans
    ts: str
    project: str  # the main checkout
    root: str
    edits: list[Edit]
    folders: list[str]  # those the plan created
    is_undo: bool = False


def newest_first() -> Iterator[Record]:
    """A damaged record can undo nothing, and is passed over."""
    return filter(None, map(_read, reversed(_record_paths())))


def next_number() -> int:
    names = map(os.path.basename, _record_paths())
    return max((int(name.partition("-")[0]) for name in names), default=0) + 1


def pending() -> Record | None:
    return _read(unfinished_plan_path())


def begin(record: Record) -> None:
    _write(unfinished_plan_path(), record)


def commit(record: Record) -> None:
    """The single step after which a plan counts as applied, or as undone."""
    if record.is_undo:
        remove(_record_path(record))
    else:
        _write(_record_path(record), record)


def is_committed(record: Record) -> bool:
    return os.path.exists(_record_path(record)) != record.is_undo


def end() -> None:
    remove(unfinished_plan_path())
    remove_leftovers_in(folder())
    size = 0
    for count, path in enumerate(reversed(_record_paths())):
        size += os.path.getsize(path)
        if count >= MAX_RECORDS or (count and size > MAX_BYTES):
            remove(path)


def remove_where(is_unwanted: Callable[[Record], bool]) -> int:
    """Remove these records, and damaged ones, of which nobody can tell what they hold."""
    remove_leftovers_in(folder())
    found = ((path, _read(path)) for path in [*_record_paths(), unfinished_plan_path()])
    return sum(remove(path) for path, record in found if not record or is_unwanted(record))


def exist() -> bool:
    return bool(names_in(folder()))


def folder() -> str:
    return state_path("journal")


def _path(name: str) -> str:
    return os.path.join(folder(), name)


def _record_path(record: Record) -> str:
    return _path(f"{record.number:08}-{record.id}.json")


def _record_paths() -> list[str]:
    names = (name for name in names_in(folder()) if name.endswith(".json"))
    return [_path(name) for name in names if name.partition("-")[0].isdecimal()]


def _write(path: str, record: Record) -> None:
    edits = [
        {"path": edit.path, "before": _to_text(edit.before), "after": _to_text(edit.after)}
        for edit in record.edits
    ]
    write_atomically(path, json.dumps({**vars(record), "edits": edits}).encode())


def _read(path: str) -> Record | None:
    try:
        with open(path, "rb") as handle:
            fields = jsonl.loads(handle.read().decode())
        edits = [
            Edit(os.fspath(edit["path"]), _to_bytes(edit["before"]), _to_bytes(edit["after"]))
            for edit in fields["edits"]
        ]
        texts = {key: str(fields[key]) for key in ("id", "ts", "project", "root")}
        return Record(
            **texts,
            number=int(fields["number"]),
            edits=edits,
            folders=list(map(os.fspath, fields["folders"])),
            is_undo=bool(fields["is_undo"]),
        )
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError):
        return None


def _to_text(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def _to_bytes(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text, validate=True)
