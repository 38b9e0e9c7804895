"""The team's learnings that this user has hidden from themselves."""

from __future__ import annotations

import os

from dog_memory.core.errors import DogError
from dog_memory.core.files import locked
from dog_memory.core.jsonl import read_json, write_json
from dog_memory.core.paths import lock_path
from dog_memory.store.entry import as_list


def muted_ids(folders: list[str]) -> set[str]:
    muted: set[str] = set()
    for folder in folders:
        try:
            muted.update(as_list(read_json(_path(folder)).get("ids")))
        except (DogError, OSError):
            continue
    return muted


def set_muted(folder: str, entry_id: str, is_muted: bool) -> None:
    path = _path(folder)
    with locked(lock_path(path)):
        stored = read_json(path)
        before = set(as_list(stored.get("ids")))
        after = before | {entry_id} if is_muted else before - {entry_id}
        if after != before:
            write_json(path, {**stored, "ids": sorted(after)})


def _path(folder: str) -> str:
    return os.path.join(folder, "muted.json")
