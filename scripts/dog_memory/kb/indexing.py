"""Brings the full-text index of a base up to date. It commits in steps, so a cut build resumes."""

from __future__ import annotations

import contextlib
import time
from typing import TYPE_CHECKING, NamedTuple

from dog_memory.core.programs import find_program
from dog_memory.formats.reader import Unreadable, kind_of, read_bytes
from dog_memory.kb.fulltext import FullText
from dog_memory.kb.note import Note, content_hash
from dog_memory.kb.splitting import estimated_tokens, sections
from dog_memory.kb.walk import Listing, modified_in, size_in
from dog_memory.search.words import fold

if TYPE_CHECKING:
    from collections.abc import Iterable

    from dog_memory.store.mirror import Progress


_BYTES_PER_COMMIT = 4_000_000
# Some file systems keep time this coarsely, so a second edit could leave the stamp as it is.
_UNSETTLED_SECONDS = 2
_PDF_BYTES_PER_TOKEN = 50


class Seen(NamedTuple):
    """A row of the table `files`."""

    path: str
    stamp: str
    hash: str
    tokens: int
    problem: str


def build(text: FullText, progress: Progress | None) -> None:
    """For a search that finds no index. What was learned is left alone."""
    with contextlib.nullcontext() if text.index.is_temporary else text.lock():
        listing = Listing(text.base)
        if not text.is_built() and listing.stamps:
            refresh(text, listing, progress)


def refresh(
    text: FullText, listing: Listing, progress: Progress | None
) -> tuple[dict[str, Seen], dict[str, Seen]]:
    """Index what is new in `listing`. Returns its files, and the indexed ones that it lacks."""
    _note_conditions(text)
    missing = {row[0]: Seen(*row) for row in text.index.db.execute("SELECT * FROM files")}
    files = {}
    uncommitted = 0
    for number, (path, stamp) in enumerate(listing.stamps.items()):
        seen = missing.pop(path, None)
        if seen is None or seen.stamp != stamp:
            seen = _read(text, path, stamp, seen)
            text.index.db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)", seen)
            uncommitted += size_in(stamp)
            if uncommitted > _BYTES_PER_COMMIT:
                text.index.commit()
                uncommitted = 0
            if progress:
                progress(number, len(listing.stamps))
        files[path] = seen
    if not text.is_built():
        text.index.set_state(built=True)
    text.index.commit()
    return files, missing


def drop(text: FullText, paths: Iterable[str]) -> None:
    for path in paths:
        _drop_sections(text, path)
        text.index.db.execute("DELETE FROM files WHERE path = ?", [path])
    text.index.commit()


def _note_conditions(text: FullText) -> None:
    """Have files read again whose text may differ with another encoding or PDF reader."""
    state = text.index.state()
    conditions = {"encoding": text.base.encoding, "pdftotext": find_program("pdftotext")}
    for (name, value), pattern in zip(conditions.items(), ("%", "%.pdf")):
        if state.get(name) != value:
            sql = "UPDATE files SET stamp = '', hash = '' WHERE path LIKE ?"
            text.index.db.execute(sql, [pattern])
            text.index.set_state(**{name: value})


def _read(text: FullText, path: str, stamp: str, before: Seen | None) -> Seen:
    if abs(time.time() - modified_in(stamp)) < _UNSETTLED_SECONDS:
        stamp = ""
    try:
        data = read_bytes(text.base.file(path))
    except Unreadable as error:
        _drop_sections(text, path)
        return Seen(path, "", "", 0, str(error))
    if before and before.hash == content_hash(data):
        return before._replace(stamp=stamp)
    if before:
        _drop_sections(text, path)
    try:
        note = Note(text.base, path, data)
    except Unreadable as error:
        return Seen(path, stamp, content_hash(data), 0, str(error))
    _add_sections(text, note)
    tokens = len(data) // _PDF_BYTES_PER_TOKEN if note.needs_reader else estimated_tokens(note.text)
    return Seen(path, stamp, note.hash, tokens, "")


def _add_sections(text: FullText, note: Note) -> None:
    stem = note.path.rpartition(".")[0] or note.path
    keywords = "\n".join(note.keywords())
    title = note.title()
    has_headings = note.is_markdown or kind_of(note.path) == "document"
    for line, heading, body in sections(note.text, has_headings):
        title = title or heading or stem.rpartition("/")[2]
        row = text.index.add(
            title=title if heading == title else f"{title}\n{heading}",
            cues=keywords,
            tags=stem,
            body=body,
            folded=fold(f"{note.path} {body}"),
        )
        values = (row, note.path, line, body)
        text.index.db.execute("INSERT INTO sections VALUES (?, ?, ?, ?)", values)


def _drop_sections(text: FullText, path: str) -> None:
    rows = text.index.db.execute("SELECT row FROM sections WHERE path = ?", [path]).fetchall()
    if rows:
        text.index.remove(row for (row,) in rows)
        text.index.db.execute("DELETE FROM sections WHERE path = ?", [path])
