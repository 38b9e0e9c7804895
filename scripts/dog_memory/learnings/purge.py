"""Erases an entry, in all its versions, from every file of dog's, and says where it lives on."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from dog_memory.core import failures, git, inbox, jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.files import remove, remove_leftovers, remove_leftovers_in
from dog_memory.core.paths import cache_path, dog_home, inbox_path, knowledge_home, names_in
from dog_memory.core.text import decode
from dog_memory.edits import journal
from dog_memory.learnings import forget
from dog_memory.store.entries import FORGOTTEN
from dog_memory.store.entry import GLOBAL, TEAM, as_text, entry_from, id_of, lesson_of
from dog_memory.store.memory import PERSONAL, revising
from dog_memory.store.mirror import rewrite_lines

if TYPE_CHECKING:
    from dog_memory.store.entries import Entries
    from dog_memory.store.entry import Entry
    from dog_memory.store.memory import Memory

# A shorter title is too likely to stand in text that has nothing to do with the entry.
_SHORTEST_TELLING_TEXT = 8


class Purge:
    """One entry to erase, and afterwards what came of it."""

    def __init__(self, versions: list[Entry]) -> None:
        self.id: str = versions[0]["id"]
        self.lessons = {lesson_of(version) for version in versions}
        self.latest_lesson = lesson_of(versions[0])
        self.texts = _telling_texts(versions)
        base = as_text(versions[0].get("base"))
        self.source_notes = [os.path.join(base, path) for path in versions[0]["files"] if base]
        self.had_team_file = False
        self.is_in_git_history = False
        self.plans_dropped = 0
        # (file, id): other entries that say the same. They are not this purge's to erase.
        self.echoes: list[tuple[str, str]] = []
        escaped = (
            json.dumps(text, ensure_ascii=each)[1:-1]
            for text in self.texts
            for each in (False, True)
        )
        self._spellings = {*self.texts, *escaped}

    def is_in(self, data: bytes) -> bool:
        """Whether JSON, or what is left of it, holds a title or a body of the entry."""
        text = _as_text(data)
        return any(spelling in text for spelling in self._spellings)


def purge(memory: Memory, entry_id: str) -> Purge:
    """History goes last, so a purge that is interrupted can be run again."""
    with revising():
        return _purge(memory, entry_id)


def _purge(memory: Memory, entry_id: str) -> Purge:
    erased = Purge(forget.all_versions(memory, entry_id))
    personal = memory.places(PERSONAL)
    erased.plans_dropped = journal.purge(erased.texts)
    _clean_drafts(erased)
    for path in (failures.log_path(), failures.log_path() + ".1"):
        _drop_lines(path, lambda raw, _: erased.is_in(raw))
    for catalog in _holding_earlier_versions(memory, erased.id):
        _clean_store(catalog, erased, memory)
    _unshare(memory, erased)
    _clean_cache(memory, personal)
    for catalog in personal:
        _clean_store(catalog, erased, memory)
    erased.echoes = list(_echoes(memory, erased))
    return erased


def _clean_drafts(erased: Purge) -> None:
    """A file of several drafts keeps those that have nothing to do with the entry."""

    def is_clean(value: object) -> bool:
        line = jsonl.line_for(value)
        return not erased.is_in(line) and f'"{erased.id}"'.encode() not in line

    for path in _files_under(inbox_path()):
        if os.path.islink(path):
            continue
        try:
            value = inbox.read(path)
        except DogError:
            if erased.is_in(_content(path)):
                remove(path)
            continue
        if is_clean(value):
            continue
        rest = _without_items(value, is_clean)
        if is_clean(rest) and any(rest.values() if isinstance(rest, dict) else rest):
            jsonl.write_json(path, rest)
        else:
            remove(path)


def _without_items(value: Any, is_kept: Callable[[object], bool]) -> Any:
    if isinstance(value, dict):
        return {key: _without_items(member, is_kept) for key, member in value.items()}
    return list(filter(is_kept, value)) if isinstance(value, list) else value


def _holding_earlier_versions(memory: Memory, entry_id: str) -> list[Entries]:
    """A learning that was made global left its earlier versions in the project it came from."""
    live = memory.get(entry_id)
    homes = [catalog for catalog, _ in forget.past_versions(memory, entry_id)]
    if all(
        each.source != GLOBAL
        for each in homes + ([memory.of_all_projects] if live and live.source == GLOBAL else [])
    ):
        return []
    return [
        other
        for other in memory.of_other_projects()
        if f'"{entry_id}"'.encode() in _content(other.history_path) and not other.with_id(entry_id)
    ]


def _clean_store(catalog: Entries, erased: Purge, memory: Memory) -> None:
    def is_past_trace(raw: bytes, entry: Entry | None) -> bool:
        if entry is None:
            return erased.is_in(raw)
        return id_of(entry) == erased.id or lesson_of(entry) in erased.lessons

    def is_live_trace(raw: bytes, entry: Entry | None) -> bool:
        """Another entry with the words of an earlier version is current, and stays."""
        return erased.is_in(raw) if entry is None else lesson_of(entry) == erased.latest_lesson

    with catalog:
        live = catalog.with_id(erased.id)
        catalog.write(retire=[live] if live else [], reason=FORGOTTEN)
        _drop_lines(catalog.path, is_live_trace)
        catalog.scrub()
        _drop_lines(catalog.history_path, is_past_trace)


def _drop_lines(path: str, is_unwanted: Callable[[bytes, Entry | None], bool]) -> None:
    remove_leftovers(path)
    with jsonl.open_lines(path) as lines:
        gone = {raw for raw, value in jsonl.records(lines) if is_unwanted(raw, entry_from(value))}
    if gone:
        rewrite_lines(
            path, lambda lines: b"".join(r for r, _ in jsonl.records(lines) if r not in gone)
        )


def _clean_cache(memory: Memory, personal: list[Entries]) -> None:
    """The page goes, the index of every clone's team folder, and those of stores that are gone."""
    stores = [*personal, *memory.of_other_projects()]
    kept = tuple(os.path.basename(each.index.path) for each in stores)
    memory.team.index.close()
    for name in names_in(cache_path()):
        if name.startswith(("entries-", f"{TEAM}-")) and not name.startswith(kept):
            remove(cache_path(name))
    for path in _files_under(cache_path("view")):
        remove(path)


def _unshare(memory: Memory, erased: Purge) -> None:
    team = memory.team
    if not team.is_linked():
        remove_leftovers_in(team.path)
    if erased.id in team.ids() and not os.path.isdir(team.file_of(erased.id)):
        erased.had_team_file = remove(team.file_of(erased.id))
    path = f".dog/learnings/{erased.id}.json"
    commits = git.git(memory.project.root, "rev-list", "--all", "--full-history", "-1", "--", path)
    erased.is_in_git_history = bool(commits)


def _echoes(memory: Memory, erased: Purge) -> Iterator[tuple[str, str]]:
    team = memory.team
    for entry_id in team.ids():
        if erased.is_in(jsonl.line_for(team.entry_in(entry_id))):
            yield team.file_of(entry_id), entry_id
    for folder in (dog_home("projects"), dog_home("global"), knowledge_home()):
        for path in _files_under(folder):
            if path.endswith(".jsonl") and erased.is_in(_content(path)):
                with jsonl.open_lines(path) as lines:
                    held = [entry_from(v) for raw, v in jsonl.records(lines) if erased.is_in(raw)]
                yield from dict.fromkeys((path, id_of(each) if each else "") for each in held)


def _telling_texts(versions: list[Entry]) -> list[str]:
    texts = (version[key].strip() for version in versions for key in ("title", "body"))
    distinct = list(dict.fromkeys(filter(None, texts)))
    return [text for text in distinct if len(text) >= _SHORTEST_TELLING_TEXT] or distinct


def _files_under(root: str) -> list[str]:
    """Regular files only, outside git's own folder."""
    found = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(set(subfolders) - {".git"})
        found += [os.path.join(folder, name) for name in sorted(names)]
    return list(filter(os.path.isfile, found))


def _content(path: str) -> bytes:
    with jsonl.open_lines(path) as lines:
        return lines.read()


def _as_text(data: bytes) -> str:
    try:
        return decode(data)
    except ValueError:
        return data.decode("utf-8", "replace")
