"""Works out what became of the files that are no longer where they were. Content decides."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from dog_memory.kb.note import DELIBERATE
from dog_memory.kb.sources import Moves
from dog_memory.kb.walk import with_folders

if TYPE_CHECKING:
    from dog_memory.kb.indexing import Seen
    from dog_memory.kb.walk import Listing

# Fewer files than this may go without a question, however small the base.
_FEWEST_SUSPECT = 4


def find_moves(
    departed: dict[str, str], arrived: dict[str, str], gone: list[dict[str, Any]]
) -> Moves:
    """Match what `departed`, and what is long `gone`, with what `arrived`. Both map to hashes."""
    holders: dict[str, dict[str, None]] = defaultdict(dict)
    named: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path in sorted(arrived) if departed or gone else ():
        holders[arrived[path]][path] = None
        named[arrived[path], _name(path)].append(path)

    def claim(old: str, content: str) -> str:
        """Among copies, the one with the old path comes first, then one with the old name."""
        free = holders[content]
        alike = (path for path in (old, *named[content, _name(old)][:100]) if path in free)
        new = next(alike, "") or next(iter(free), "")
        free.pop(new, None)
        return new

    moves = Moves()
    for old, content in sorted(departed.items()):
        if new := claim(old, content):
            moves.renamed[old] = new
        else:
            moves.removed[old] = content
    for line in reversed(gone):
        if new := claim(line["path"], line["hash"]):
            moves.returned[new] = line
    return moves


def is_out_of_reach(path: str, listing: Listing, files: dict[str, Seen]) -> bool:
    """Whether the file may well be a source still, though it cannot be read."""
    if path in files:
        return files[path].problem not in DELIBERATE
    return not listing.unreachable.keys().isdisjoint(with_folders(path))


def has_vanished(path: str, listing: Listing) -> bool:
    """Whether the file is simply not there, rather than left out by a rule."""
    return path not in listing.stamps and listing.left_out.keys().isdisjoint(with_folders(path))


def is_suspect(vanished: int, known: int) -> bool:
    """Whether so many files went that a failed sync is likelier than a decision."""
    return vanished >= _FEWEST_SUSPECT and 2 * vanished > known


def _name(path: str) -> str:
    return path.rpartition("/")[2]
