"""Writes several files as one step: all of them or none, even if the process is killed.

The journal gets every file's old and new content first. A write that did not reach its commit is
rolled back, at once if it failed, and by the next command if it was killed.
"""

from __future__ import annotations

import base64
import contextlib
import json
import os
import sys
from collections.abc import Iterator
from typing import NamedTuple, Optional

from dog_memory.core import files, jsonl, paths
from dog_memory.core.errors import DogError
from dog_memory.core.paths import names_in, state_path, unfinished_plan_path, with_tilde
from dog_memory.core.text import decode
from dog_memory.edits.revert import without_edit
from dog_memory.edits.targets import Document, read

MAX_RECORDS = 100
MAX_BYTES = 32 * 1000 * 1000

Contents = dict[str, Optional[bytes]]


class Edit(NamedTuple):
    """One file's content before and after; None where it does not exist."""

    path: str  # with links resolved
    before: bytes | None
    after: bytes | None


class AppliedPlan(NamedTuple):
    id: str
    number: int  # its place in the order of plans
    ts: str
    project: str  # the main checkout
    root: str
    edits: list[Edit]
    folders: list[str]  # those the plan created
    is_undo: bool = False


def lock() -> files.Lock:
    return files.locked(paths.lock_path(_path()))


def carry_out(record: AppliedPlan) -> None:
    """The caller holds the lock."""
    begin(record)
    attempted: list[Edit] = []
    try:
        for edit in record.edits:
            attempted.append(edit)
            write(edit)
        if record.is_undo:
            _remove_empty_folders(record.folders)
        commit(record)
    except BaseException as error:
        is_conflict = isinstance(error, DogError)  # Then all that is in that file is the user's.
        with contextlib.suppress(OSError):  # What is left pending, the next command rolls back.
            kept = _roll_back(record._replace(edits=attempted[:-1] if is_conflict else attempted))
            if is_conflict:
                raise DogError(" ".join([str(error), *kept])) from None
        raise
    with contextlib.suppress(OSError):
        _end()


def recover() -> list[str]:
    """Roll back an apply or undo that was killed half way, and say so. Cheap if there is none."""
    if pending() is None:
        return []
    with lock():
        record = interrupted()
        if record is None:
            _end()
            return []
        verb = "undo" if record.is_undo else "apply"
        return [f"An interrupted {verb} of plan {record.id} was rolled back.", *_roll_back(record)]


def write(edit: Edit) -> None:
    """Take a file from one content to the other, or raise DogError if someone else changes it.

    Its mode, owner and other names stay.
    """
    path, before, after = edit
    conflict = files.EditedMeanwhileError(f"{with_tilde(path)} changed just now. Try again.")

    def check() -> None:
        if read(path) != before:
            raise conflict

    check()
    if before is None:
        is_private = paths.is_inside(path, paths.claude_home())
        if not is_private:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        files.write_atomically(path, after or b"", 0o600 if is_private else 0o666, check)
        return
    if after is not None and not files.can_be_replaced(path):
        files.overwrite(path, after)  # Only the journal makes this safe.
        return
    with open(path, "rb") as old:
        if sys.platform == "win32":  # There an open file cannot be replaced.
            old.close()
        if after is None:
            files.remove(path)
        else:
            files.write_atomically(path, after, check=check)
        # A program that had the file open may have written to it since the check.
        last = before if old.closed else old.read()
    if last != before and after is not None and last.startswith(before):
        files.append_durably(path, last[len(before) :])
    elif last != before:
        write(Edit(path, after, last))
        raise conflict


def missing_folders(path: str) -> list[str]:
    """The folders that creating `path` would make."""
    folder = os.path.dirname(path)
    return [] if os.path.lexists(folder) else [folder, *missing_folders(folder)]


def interrupted() -> AppliedPlan | None:
    """The write that `recover` would roll back."""
    record = pending()
    return record if record and not _is_committed(record) else None


def contents_after_recovery() -> Contents:
    """What `recover` would put in files. Needs no lock and changes nothing."""
    record = interrupted()
    contents = {}
    for edit in record.edits if record else []:
        with contextlib.suppress(DogError, NotADirectoryError):
            contents[edit.path] = _rollback_of(edit).after
    return contents


def purge(texts: list[str]) -> int:
    """Drop the records that hold any of `texts`, and return how many. Those cannot be undone."""
    wanted = [flat for flat in map(_flat, texts) if flat]
    if not wanted or not names_in(_path()):
        return 0
    with lock():
        recover()
        files.remove_leftovers_in(_path())
        found = ((path, _load(path)) for path in [*_record_paths(), unfinished_plan_path()])
        # Nobody can tell what a damaged record holds, so it goes too.
        return sum(files.remove(path) for path, r in found if not r or _holds_any(r, wanted))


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


def _roll_back(record: AppliedPlan) -> list[str]:
    """Names the files that could not be put back."""
    notes = []
    for edit in [] if _is_committed(record) else record.edits:
        files.remove_leftovers(edit.path)
        try:
            _restore(_rollback_of(edit))
        except (DogError, NotADirectoryError):
            notes.append(f"{with_tilde(edit.path)} was edited since, and is left as it is.")
    if not record.is_undo:
        _remove_empty_folders(record.folders)
    _end()
    return notes


def _rollback_of(edit: Edit) -> Edit:
    current = read(edit.path)
    is_torn = current is not None and _is_torn(current, edit)
    return Edit(edit.path, current, reverted(edit, edit.after if is_torn else current))


def _restore(edit: Edit) -> None:
    try:
        if edit.before != edit.after:
            write(edit)
    except OSError:
        if edit.after is None:
            raise
        files.overwrite(edit.path, edit.after)  # A full disk has no room for a second copy.


def _is_torn(data: bytes, edit: Edit) -> bool:
    """Whether `data` is what an `overwrite` from one side of `edit` to the other left half done."""
    if edit.before is None or edit.after is None:
        return False
    shorter, longer = sorted((edit.before, edit.after), key=len)
    return len(shorter) <= len(data) <= len(longer) and all(
        byte in (longer[at], *shorter[at : at + 1]) for at, byte in enumerate(data)
    )


def _remove_empty_folders(folders: list[str]) -> None:
    for folder in sorted(folders, key=len, reverse=True):
        with contextlib.suppress(OSError):  # Something else lives there.
            os.rmdir(folder)


def _holds_any(record: AppliedPlan, wanted: list[str]) -> bool:
    contents = (data for edit in record.edits for data in (edit.before, edit.after) if data)
    flats = (_flat(Document(data).text) for data in contents)
    return any(text in flat for flat in flats for text in wanted)


def _flat(text: str) -> str:
    """The writer changes indentation, line endings and list markers, so those do not count."""
    return " ".join(word for word in text.split() if word not in ("-", "*", "+"))


def newest_first() -> Iterator[AppliedPlan]:
    """A damaged record can undo nothing, and is passed over."""
    return filter(None, map(_load, reversed(_record_paths())))


def next_number() -> int:
    names = map(os.path.basename, _record_paths())
    return max((int(name.partition("-")[0]) for name in names), default=0) + 1


def pending() -> AppliedPlan | None:
    return _load(unfinished_plan_path())


def begin(record: AppliedPlan) -> None:
    _store(unfinished_plan_path(), record)


def commit(record: AppliedPlan) -> None:
    """The single step after which a plan counts as applied, or as undone."""
    if record.is_undo:
        files.remove(_record_path(record))
    else:
        _store(_record_path(record), record)


def _is_committed(record: AppliedPlan) -> bool:
    return os.path.exists(_record_path(record)) != record.is_undo


def _end() -> None:
    files.remove(unfinished_plan_path())
    files.remove_leftovers_in(_path())
    size = 0
    for count, path in enumerate(reversed(_record_paths())):
        size += os.path.getsize(path)
        if count >= MAX_RECORDS or (count and size > MAX_BYTES):
            files.remove(path)


def _path(*name: str) -> str:
    return state_path("journal", *name)


def _record_path(record: AppliedPlan) -> str:
    return _path(f"{record.number:08}-{record.id}.json")


def _record_paths() -> list[str]:
    names = (name for name in names_in(_path()) if name.endswith(".json"))
    return [_path(name) for name in names if name.partition("-")[0].isdecimal()]


def _store(path: str, record: AppliedPlan) -> None:
    edits = [
        {"path": edit.path, "before": _to_text(edit.before), "after": _to_text(edit.after)}
        for edit in record.edits
    ]
    files.write_atomically(path, json.dumps({**record._asdict(), "edits": edits}).encode())


def _load(path: str) -> AppliedPlan | None:
    try:
        with open(path, "rb") as handle:
            fields = jsonl.loads(decode(handle.read()))
        edits = [
            Edit(os.fspath(edit["path"]), _to_bytes(edit["before"]), _to_bytes(edit["after"]))
            for edit in fields["edits"]
        ]
        texts = {key: str(fields[key]) for key in ("id", "ts", "project", "root")}
        return AppliedPlan(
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
