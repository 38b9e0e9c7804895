"""Merges two copies of a memory. Nothing goes for being absent, only on the word of a history.

History only grows. An entry that one side has live stays live unless the other side retired it in
a line that the first has not seen; a side that has seen the line and has the entry restored it.
So a merge never depends on clocks, and merging again changes nothing.
"""

from __future__ import annotations

import io
import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from dog_memory.core import clock, jsonl
from dog_memory.core.jsonl import Record
from dog_memory.store.entries import FORGOTTEN, REPLACED
from dog_memory.store.entry import (
    NOT_INHERITED,
    REPORTED,
    as_text,
    cited_files,
    derive_id,
    lesson_of,
    without,
)

Related = Callable[[str, str], bool]
GLOBAL_FOLDER = "global"
_NOT_OF_THE_VERSION = ("conflicts_with", "base", "lost_files", "retired", "retired_ts")


class StoredLine(NamedTuple):
    """With its folder in the repository, its object (empty if unreadable) and a digest of both."""

    raw: bytes
    folder: str
    value: Record
    version: str

    @property
    def id(self) -> str:
        return as_text(self.value.get("id"))

    def changed(self, **keys: str) -> StoredLine:
        return self._replace(raw=jsonl.line_for(self.value | keys), value=self.value | keys)

    def retired(self, reason: str) -> StoredLine:
        return self.changed(retired=reason, retired_ts=clock.now())

    def lesson(self) -> str:
        """The same for versions of an entry that differ only in a pin, a date or the like."""
        return f"{self.first_id()} {lesson_of(self.value)}"

    def content(self) -> str:
        """What the user gave it, without what dog noted or guessed."""
        said = without(REPORTED, without(NOT_INHERITED, self.value))
        said |= {"id": "", "files": cited_files(self.value), "files_guessed": False}
        return json.dumps(said, sort_keys=True)

    def first_id(self) -> str:
        return as_text(self.value.get("conflicts_with")) or self.id

    def id_in_a_conflict(self) -> str:
        return derive_id(self.id, self.version)


class Side(NamedTuple):
    """The entries of one machine, or of the repository."""

    live: list[StoredLine]
    history: list[StoredLine]

    def only(self, is_kept: Callable[[StoredLine], object]) -> Side:
        return Side(list(filter(is_kept, self.live)), list(filter(is_kept, self.history)))


def read_lines(
    content: bytes, folder: str = "", parse: Callable[[Record], Record | None] = dict
) -> list[StoredLine]:
    lines = []
    for raw, stored in jsonl.records(io.BytesIO(content)):
        value = (stored and parse(stored)) or {}
        said = {key: value[key] for key in value if key not in _NOT_OF_THE_VERSION}
        said["id"] = value.get("conflicts_with") or value.get("id")
        if value and not (raw.startswith(b"{") and raw.count(b"\n") == 1):
            raw = jsonl.line_for(value)
        if not jsonl.is_blank(raw):
            digest = derive_id(folder, json.dumps(said, sort_keys=True))
            lines.append(
                StoredLine(raw.rstrip(b"\n") + b"\n", folder, value, f"{said['id']} {digest}")
            )
    return lines


def joined(lines: Iterable[StoredLine]) -> bytes:
    return b"".join(line.raw for line in lines)


def versions(lines: Iterable[StoredLine]) -> set[str]:
    return {line.version for line in lines}


def ids(lines: Iterable[StoredLine]) -> set[str]:
    return {line.id for line in lines}


def changes(before: list[StoredLine], after: list[StoredLine]) -> int:
    """How many entries were added, changed or removed."""
    return len(versions(after) - versions(before)) + len(ids(before) - ids(after))


def unseen(lines: list[StoredLine], known: list[StoredLine]) -> list[StoredLine]:
    """Equal lines are counted: an entry can go, come back and go again within one second."""

    def key(line: StoredLine) -> str:
        return f"{line.version} {line.value.get('retired')} {line.value.get('retired_ts')}"

    counts = Counter(map(key, known))
    found = []
    for line in lines:
        counts[key(line)] -= 1
        if counts[key(line)] < 0:
            found.append(line)
    return found


def merged(
    mine: Side, theirs: Side, synced: Collection[str], are_related: Related
) -> tuple[Side, int]:
    """Both sides as one, and how many entries were edited on both.

    `synced` has the versions that were live after this machine's last sync. Two folders
    `are_related` if one project reads both.
    """
    my_news, their_news = unseen(mine.history, theirs.history), unseen(theirs.history, mine.history)
    # An editor leaves no history: the entry's synced version is gone, and an unknown one is there.
    my_versions, their_versions = versions(mine.live + my_news), versions(theirs.live + their_news)
    own = (line for line in mine.live + my_news if line.version not in their_versions)
    edited = ids(line for line in own if line.version not in synced)
    overwritten = (e for e in theirs.live if e.version in synced and e.version not in my_versions)
    my_news[:0] = [line.retired(REPLACED) for line in overwritten if line.id in edited]

    history = theirs.history + my_news
    gone = versions(my_news) - versions(mine.live) | versions(their_news) - versions(theirs.live)
    live: dict[str, StoredLine] = {}
    for line in theirs.live + mine.live:
        if line.version not in gone:
            live.setdefault(line.version, line)

    ended = []
    # The versions that both sides started from, and both have retired.
    left = set(synced) - versions(mine.live + theirs.live)
    common = [line for line in history if line.version in left]
    for news, side in ((my_news, mine), (their_news, theirs)):
        lines = _of_ended_entries(news, side, common)
        ended += lines
        # A pin or a confirmation does not save an entry that the other side forgot.
        folder_of, kept = {line.lesson(): line.folder for line in lines}, ids(side.live)
        for line in [each for each in live.values() if lines and each.id not in kept]:
            folder = folder_of.get(line.lesson())
            if folder and are_related(line.folder, folder):
                history.append(live.pop(line.version).retired(FORGOTTEN))

    # A version stays if the one that replaced it was lost with its file. Core memories of one
    # title are merged under either id.
    known, titles = ids([*live.values(), *ended]), {_title(line) for line in live.values()}
    orphans = versions(e for e in my_news if e.id not in known and _title(e) not in titles)
    live |= {line.version: line for line in theirs.live if line.version in orphans}

    history += [live.pop(e.version).retired(REPLACED) for e in _repeats([*live.values()], theirs)]
    return _with_unique_ids(Side(list(live.values()), history), common, are_related)


def _repeats(live: list[StoredLine], theirs: Side) -> list[StoredLine]:
    """What is new from this machine, but was saved or learned on another too."""
    sent = ids(theirs.live + theirs.history)
    new = [line for line in live if line.id not in sent]
    titles = set(map(_title, new))
    said = {e.folder + e.content() for e in live if e.id in sent and _title(e) in titles}
    return [line for line in new if said and line.folder + line.content() in said]


def _title(line: StoredLine) -> tuple[str, str]:
    return line.folder, line.value["title"].casefold()


def _of_ended_entries(
    news: list[StoredLine], side: Side, common: list[StoredLine]
) -> list[StoredLine]:
    """The lines of those entries that `side` has forgotten or withdrawn, and not restored.

    A `common` version is no news if both sides retired it within one second.
    """
    last = {(line.folder, line.id): line for line in news}.values()
    ended = ids(line for line in last if line.value.get("retired") != REPLACED) - ids(side.live)
    return [line for line in common + news if line.id in ended]


def _with_unique_ids(
    side: Side, common: list[StoredLine], are_related: Related
) -> tuple[Side, int]:
    """The first version keeps an id. Another gets a new one, unless one version can be both."""
    (lines, history), starts = side, {line.id: line for line in common}
    holders: dict[str, list[StoredLine]] = {}
    live, conflicts = [], 0
    for line in sorted(lines, key=lambda each: each.folder != GLOBAL_FOLDER):
        namesakes = holders.setdefault(line.id, [])
        rivals = [each for each in namesakes if are_related(line.folder, each.folder)]
        if not rivals:
            namesakes.append(line)
            live.append(line)
        elif line.content() == rivals[0].content():
            history.append(line.retired(REPLACED))
        elif both := _combined(rivals[0], line, starts.get(line.id)):
            history += [e.retired(REPLACED) for e in (rivals[0], line) if e.version != both.version]
            live[live.index(rivals[0])] = namesakes[namesakes.index(rivals[0])] = both
        else:
            live.append(line.changed(id=line.id_in_a_conflict(), conflicts_with=line.first_id()))
            conflicts += 1
    return Side(live, history), conflicts


def _combined(one: StoredLine, other: StoredLine, start: StoredLine | None) -> StoredLine | None:
    """If either only pinned, moved or confirmed `start`: the other's edit, so pinned and moved."""
    by_date = sorted((one, other), key=lambda line: line.value["ts"])  # A confirmation is dated.
    for slight, edit in (by_date, by_date[::-1]):
        if start and slight.changed(pinned="").content() == start.changed(pinned="").content():
            pin, value = slight.value.get("pinned"), dict(edit.value)
            if bool(pin) != bool(start.value.get("pinned")):
                value.pop("pinned", None)
                value |= {"pinned": True} if pin else {}
            folder = edit.folder if slight.folder == start.folder else slight.folder
            return read_lines(jsonl.line_for(value), folder)[0]
    return None
