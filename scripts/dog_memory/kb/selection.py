"""Which of the waiting files a run takes, and in what order."""

from __future__ import annotations

import os
import unicodedata
from typing import TYPE_CHECKING

from dog_memory.core.errors import DogError
from dog_memory.kb.walk import is_under, modified_in

if TYPE_CHECKING:
    from collections.abc import Collection

    from dog_memory.kb.runs import Run
    from dog_memory.store.bases import Base


def path_in(base: Base, spelled: str) -> str | None:
    """`spelled`, absolute or from the top of the base, as records spell it; None if outside."""
    try:
        file = os.path.normpath(os.path.join(base.path, spelled))
        if spelled.startswith("~/") and not os.path.lexists(file):
            file = os.path.expanduser(spelled)
        # An accent can be typed in two ways, and most file systems tell them apart.
        forms = (file, unicodedata.normalize("NFC", file), unicodedata.normalize("NFD", file))
        file = next(filter(os.path.lexists, forms), file)
        path = os.path.relpath(os.path.realpath(file), base.path).replace(os.sep, "/")
        path.encode()
    except ValueError:
        return None
    return None if is_under(path, "..") else path


def folder_in(base: Base, spelled: str) -> str:
    path = path_in(base, spelled)
    if path is None or not os.path.exists(base.file(path)):
        raise DogError(f'{base.name} has no folder "{spelled}". Give its path from there.')
    return path


def within(paths: list[str], folders: list[str]) -> list[str]:
    if not folders or "." in folders:
        return paths
    return [path for path in paths if any(is_under(path, folder) for folder in folders)]


def newest(
    paths: list[str], count: int, stamps: dict[str, str], committed: dict[str, int]
) -> list[str]:
    def age(path: str) -> tuple[float, float]:
        modified = modified_in(stamps[path])
        return committed.get(path, modified), modified

    return sorted(paths, key=age, reverse=True)[:count]


def queue_for(run: Run, waiting: list[str], urgent: Collection[str]) -> list[str]:
    """The selected ones of `waiting`, with the `urgent` first."""
    if run.newest:
        still_waiting = set(waiting)
        selected = [path for path in run.picked if path in still_waiting]
    else:
        selected = within(waiting, run.only)
    return sorted(selected, key=lambda path: path not in urgent) if urgent else selected
