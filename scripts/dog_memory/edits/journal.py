"""Writes several files as one step, and takes that back: all of them or none, even when killed.

The journal gets every file's old and new content first. A write that did not reach its commit is
rolled back, at once if it failed, and by the next command if it was killed.
"""

from __future__ import annotations

import base64
import contextlib
import json
import os
from collections.abc import Iterator
from typing import NamedTuple

from dog_memory.core import clock, files, jsonl, paths
from dog_memory.core.errors import DogError
from dog_memory.core.paths import names_in, state_path, unfinished_plan_path, with_tilde
from dog_memory.core.project import Project
from dog_memory.edits.diffs import without_edit
from dog_memory.edits.targets import Document, read, shown

MAX_RECORDS = 100
MAX_BYTES = 32 * 1000 * 1000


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

    def is_meant(self, plan_id: str | None, project: Project) -> bool:
        """By the id, or without one by being this project's."""
        is_ours = project.main_root == self.project or project.root == self.root
        return self.id == plan_id.strip().lower() if plan_id else is_ours

    def path(self) -> str:
        return _folder(f"{self.number:08}-{self.id}.json")

    def is_committed(self) -> bool:
        return os.path.exists(self.path()) != self.is_undo


def lock() -> files.Lock:
    return files.locked(_folder())


def apply(edits: list[Edit], project: Project) -> str:
    """Returns the plan's id. The caller has held the lock since it read the files."""
    numbers = (int(os.path.basename(path).partition("-")[0]) for path in _record_paths())
    plan_id, number = os.urandom(4).hex(), max(numbers, default=0) + 1
    folders = sorted({folder for edit in edits for folder in _missing_folders(edit.path)})
    _carry_out(
        AppliedPlan(plan_id, number, clock.now(), project.main_root, project.root, edits, folders)
    )
    return plan_id


def undo(plan_id: str | None, project: Project) -> tuple[AppliedPlan, list[str]]:
    """Take back a plan, by default this project's last. Returns what was written, and remarks."""
    with lock():
        cut_short, notes = unfinished(plan_id, project), recover()
        if cut_short:
            return cut_short._replace(edits=[]), notes
        record, remarks = reversal(plan_id, project)
        _carry_out(record)
    return record, notes + remarks


def unfinished(plan_id: str | None, project: Project) -> AppliedPlan | None:
    """Who undoes after an apply was cut short means that plan, and not the one before it."""
    record = pending()
    is_cut_short = record and not (record.is_undo or record.is_committed())
    return record if record and is_cut_short and record.is_meant(plan_id, project) else None


def reversal(plan_id: str | None, project: Project) -> tuple[AppliedPlan, list[str]]:
    """What `undo` would write, and remarks on it. Needs no lock and changes nothing."""
    record = next((each for each in newest_first() if each.is_meant(plan_id, project)), None)
    if not record and plan_id:
        raise DogError(
            f"No plan {plan_id} is left to undo: it was undone, or is not among the last "
            f"{MAX_RECORDS}. `undo --list` shows this project's."
        )
    if not record:
        raise DogError("This project has no plan to undo. For another project's, give its id.")
    edits, remarks, recovered = [], [], contents_after_recovery()
    for edit in record.edits:
        name = shown(edit.path, project)
        current = recovered[edit.path] if edit.path in recovered else read(edit.path)
        try:
            restored = _reverted(edit, current)
        except DogError as error:
            raise DogError(
                f"Plan {record.id} was not undone, to keep a later edit to {name}: "
                f"{str(error).rstrip('.')}. Undo that edit first, or change the file by hand."
            ) from None
        if restored == current:
            remarks.append(f"{name} no longer had the plan's change.")
            continue
        edits.append(Edit(edit.path, current, restored))
        if current != edit.after:
            remarks.append(f"{name} keeps the edits made to it since.")
    return record._replace(edits=edits, is_undo=True), remarks


def recover() -> list[str]:
    """Roll back an apply or undo that was killed half way, and say so. Cheap if there is none."""
    if not pending():
        return []
    with lock():
        record = pending()
        if not record or record.is_committed():
            _end()
            return []
        verb = "undo" if record.is_undo else "apply"
        return [f"An interrupted {verb} of plan {record.id} was rolled back.", *_roll_back(record)]


def contents_after_recovery() -> dict[str, bytes | None]:
    """What `recover` would put in files. Needs no lock and changes nothing."""
    record, contents = pending(), {}
    for edit in record.edits if record and not record.is_committed() else []:
        with contextlib.suppress(DogError, NotADirectoryError):
            contents[edit.path] = _rollback_of(edit).after
    return contents


def purge(texts: list[str]) -> int:
    """Drop the records that hold any of `texts`, and return how many. Those cannot be undone."""
    wanted = [flat for flat in map(_flat, texts) if flat]
    if not wanted or not names_in(_folder()):
        return 0

    def must_go(path: str) -> bool:
        record = _load(path)
        if not record:
            return True  # Nobody can tell what a damaged record holds.
        flats = (_flat(Document(data).text) for _, *both in record.edits for data in both)
        return any(text in flat for flat in flats for text in wanted)

    with lock():
        recover()
        files.remove_leftovers_in(_folder())
        return sum(map(files.remove, filter(must_go, [*_record_paths(), unfinished_plan_path()])))


def _flat(text: str) -> str:
    """Indentation, line endings, list markers and backticks change when a text is written."""
    return " ".join(word for word in text.replace("`", "").split() if word not in ("-", "*", "+"))


def _carry_out(record: AppliedPlan) -> None:
    begin(record)
    touched: list[Edit] = []
    try:
        for edit in record.edits:
            touched.append(edit)
            write(edit)
        if record.is_undo:
            _remove_empty_folders(record.folders)
        commit(record)
    except DogError as error:  # All that the last file holds is the user's own.
        notes = _roll_back(record._replace(edits=touched[:-1]))
        raise DogError(" ".join([str(error), *notes])) from None
    except BaseException:
        with contextlib.suppress(OSError):  # What is left pending, the next command rolls back.
            _roll_back(record._replace(edits=touched))
        raise
    with contextlib.suppress(OSError):
        _end()


def write(edit: Edit) -> None:
    """DogError if someone else changes the file meanwhile. Its mode, owner and other names stay."""
    path, before, after = edit

    def edited(current: bytes | None) -> bytes:
        if current != before:
            raise DogError(f"{with_tilde(path)} changed just now. Try again.")
        return after or b""

    def check() -> None:
        edited(read(path))

    check()
    if after is None:
        files.remove(path)
    elif before is None:
        is_private = paths.is_inside(path, paths.claude_home())
        if not is_private:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        files.write_atomically(path, after, 0o600 if is_private else 0o666, check)
    elif files.can_be_replaced(path):
        files.rewrite(path, edited)
    else:
        files.overwrite(path, after)  # Only the journal makes this safe.


def _roll_back(record: AppliedPlan) -> list[str]:
    """Names the files that could not be put back."""
    notes = []
    for edit in [] if record.is_committed() else record.edits:
        files.remove_leftovers(edit.path)
        try:
            _restore(_rollback_of(edit))
        except (DogError, NotADirectoryError):
            notes.append(f"{with_tilde(edit.path)} was edited since, and is left as it is.")
    if not record.is_undo:
        _remove_empty_folders(record.folders)
    _end()
    return notes


def _restore(edit: Edit) -> None:
    try:
        if edit.before != edit.after:
            write(edit)
    except OSError:
        if edit.after is None:
            raise
        files.overwrite(edit.path, edit.after)  # A full disk has no room for a second copy.


def _rollback_of(edit: Edit) -> Edit:
    current = read(edit.path)
    shorter, longer = sorted((edit.before or b"", edit.after or b""), key=len)
    # A write in place that was cut short leaves each byte as it is on one side or the other.
    is_torn = current and shorter and len(shorter) <= len(current) <= len(longer)
    if (
        current
        and is_torn
        and all(b in (longer[n], *shorter[n : n + 1]) for n, b in enumerate(current))
    ):
        return Edit(edit.path, current, _reverted(edit, edit.after))
    return Edit(edit.path, current, _reverted(edit, current))


def _reverted(edit: Edit, current: bytes | None) -> bytes | None:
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


def _missing_folders(path: str) -> list[str]:
    folder = os.path.dirname(path)
    return [] if os.path.lexists(folder) else [folder, *_missing_folders(folder)]


def _remove_empty_folders(folders: list[str]) -> None:
    for folder in sorted(folders, key=len, reverse=True):
        with contextlib.suppress(OSError):  # Something else lives there.
            os.rmdir(folder)


def newest_first() -> Iterator[AppliedPlan]:
    """A damaged record can undo nothing, and is passed over."""
    return filter(None, map(_load, reversed(_record_paths())))


def pending() -> AppliedPlan | None:
    return _load(unfinished_plan_path())


def begin(record: AppliedPlan) -> None:
    _store(unfinished_plan_path(), record)


def commit(record: AppliedPlan) -> None:
    """The single step after which a plan counts as applied, or as undone."""
    if record.is_undo:
        files.remove(record.path())
    else:
        _store(record.path(), record)


def _end() -> None:
    files.remove(unfinished_plan_path())
    files.remove_leftovers_in(_folder())
    size = 0
    for count, path in enumerate(reversed(_record_paths())):
        size += os.path.getsize(path)
        if count >= MAX_RECORDS or (count and size > MAX_BYTES):
            files.remove(path)


def _folder(*name: str) -> str:
    return state_path("journal", *name)


def _record_paths() -> list[str]:
    names = (name for name in names_in(_folder()) if name.endswith(".json"))
    return [_folder(name) for name in names if name.partition("-")[0].isdecimal()]


def _store(path: str, record: AppliedPlan) -> None:
    fields = {**record._asdict(), "edits": [edit._asdict() for edit in record.edits]}
    text = json.dumps(fields, default=lambda data: base64.b64encode(data).decode())
    files.write_atomically(path, text.encode())


def _load(path: str) -> AppliedPlan | None:
    try:
        fields = jsonl.read_json(path)
        edits = [
            Edit(os.fspath(edit["path"]), _bytes_of(edit["before"]), _bytes_of(edit["after"]))
            for edit in fields["edits"]
        ]
        return AppliedPlan(
            **{key: str(fields[key]) for key in ("id", "ts", "project", "root")},
            number=int(fields["number"]),
            edits=edits,
            folders=list(map(os.fspath, fields["folders"])),
            is_undo=bool(fields["is_undo"]),
        )
    except (DogError, ValueError, LookupError, TypeError):
        return None


def _bytes_of(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text, validate=True)
