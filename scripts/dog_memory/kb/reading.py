"""Opens one file of a base on request, under the rules of a scan."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from dog_memory.core.errors import DogError
from dog_memory.formats.errors import Unreadable
from dog_memory.kb.note import Note, read_note
from dog_memory.kb.selection import path_in
from dog_memory.kb.walk import Listing, with_folders

if TYPE_CHECKING:
    from dog_memory.store.bases import Base


def open_note(bases: list[Base], spelled: str) -> tuple[Base, Note]:
    """`spelled` is absolute, from the top of a base, or else from the working directory."""
    base, path = _locate(bases, spelled)
    listing = Listing(base, only=path)
    reasons = listing.left_out | listing.unreachable
    try:
        if path not in listing.stamps:
            found = (reasons[each] for each in (*with_folders(path), ".") if each in reasons)
            raise Unreadable(next(found, "it is not a file; name one that `kb search` gives"))
        return base, read_note(base, path)
    except Unreadable as error:
        raise DogError(f"{path} is not read: {error}.") from None


def _locate(bases: list[Base], spelled: str) -> tuple[Base, str]:
    for attempt in (spelled, os.path.join(os.getcwd(), spelled)):
        places = [(base, path_in(base, attempt)) for base in bases]
        found = {
            base.file(path): (base, path)
            for base, path in sorted(places, key=lambda place: len(place[0].path))
            if path and os.path.lexists(base.file(path))
        }
        if len(found) > 1:
            raise DogError(f"Several bases have {spelled}. Give --base, or the full path.")
        if found:
            return found.popitem()[1]
    names = ", ".join(base.name for base in bases)
    raise DogError(f"{spelled} is not a file in {names}. Give a path that `kb search` gives.")
