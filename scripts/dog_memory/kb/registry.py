"""Registers knowledge bases, recognises those that were moved or cloned, and removes them."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Iterator

from dog_memory.core import jsonl
from dog_memory.core.errors import DogError, explain
from dog_memory.core.files import append_durably, locked, remove
from dog_memory.core.jsonl import Record
from dog_memory.core.paths import (
    dog_home,
    is_inside,
    knowledge_home,
    name_for,
    names_in,
    with_tilde,
)
from dog_memory.core.text import counted
from dog_memory.formats.builder import Unreadable
from dog_memory.formats.reader import read_bytes
from dog_memory.kb.changes import Changes, gone_files
from dog_memory.kb.fulltext import FullText
from dog_memory.kb.memories import memories_of, remember_location
from dog_memory.kb.note import content_hash, keep_extracts
from dog_memory.kb.walk import Listing
from dog_memory.store import bases
from dog_memory.store.bases import LOCATION, Base
from dog_memory.store.entries import WITHDRAWN
from dog_memory.store.entry import as_text, derive_id, entry_from, id_of
from dog_memory.store.memory import Memory
from dog_memory.store.mirror import Patience, rewrite_lines
from dog_memory.store.summaries import Summaries

NewSettings = Callable[[Base], Record]

_SAMPLE = 40
_LOCK_PATIENCE = 5


def planned(memory: Memory, spelled: str, change: NewSettings) -> tuple[Base, bool]:
    """The base with the settings that `change` gives it, and whether it is new.

    A new one starts with the settings of the base that it was moved or cloned from.
    """
    path, registered = bases.real_path(spelled), {base.path: base for base in bases.registered()}
    if path in registered:
        return Base(change(registered[path])), False
    _check_folder(spelled, path)
    # The slash keeps a space at the end of the name from passing for a slip of the hand.
    new = Base({"path": f"{path}/" if path[-1].isspace() else path})
    earlier = filter(None, map(registered.get, _earlier_places(new, memory.summaries())))
    return Base(change(Base(next(earlier, new).settings | new.settings))), True


def add(memory: Memory, spelled: str, change: NewSettings) -> tuple[Base, bool, list[str]]:
    """As `planned`, with notes."""
    with locked(bases.config_path()):
        base, is_new = planned(memory, spelled, change)
        others = [base if each.path == base.path else each for each in bases.registered()]
        bases.save([*others, base] if is_new else others)
    if is_new:
        remember_location(memory.core, base)
    return base, is_new, list(adopt(memory, base))


def patterns_for(base: Base, exclude: list[str], include: list[str]) -> list[str]:
    """Its patterns, with those of `exclude` and without those of `include`."""
    for pattern in include:
        if pattern not in base.exclude:
            raise DogError(f'"{pattern}" is not excluded. `kb status` lists the patterns.')
    patterns = [each for each in base.exclude if each not in include]
    for pattern in filter(None, map(str.strip, exclude)):
        full, inside = os.path.expanduser(pattern), base.path + os.sep
        if os.path.normcase(full).startswith(os.path.normcase(inside)):
            pattern = "/" + full[len(inside) :].replace(os.sep, "/")
        elif re.match(r"[A-Za-z]:[/\\]", pattern):
            raise DogError(
                f'"{pattern}" is outside the base. Git Bash rewrites a pattern that starts with /,'
                " so start it with ./ instead."
            )
        patterns.append(pattern)
    return list(dict.fromkeys(patterns))


def holds(base: Base, hashes: dict[str, str]) -> bool:
    """Whether these are the base's notes: most of a sample are there, and a third unchanged."""
    sample = sorted(hashes, key=hashes.__getitem__)[:_SAMPLE]
    is_same = []
    for path in (each for each in sample if is_inside(base.file(each), base.path)):
        with contextlib.suppress(Unreadable):
            is_same.append(content_hash(read_bytes(base.file(path))) == hashes[path])
    return 2 * len(is_same) > len(sample) and 3 * sum(is_same) >= len(sample)


def adopt(memory: Memory, base: Base) -> Iterator[str]:
    """Take over what was learned from these notes in another place, and say so."""
    summaries, core = memory.summaries(), memory.core
    for place in _earlier_places(base, summaries):
        old = next((each for each in bases.registered() if each.path == place), None)
        with summaries, core:
            is_clone = bool(old and holds(old, summaries.samples(_SAMPLE, base).get(place, {})))
            _carry(memory, place, base, as_copy=is_clone)
        if old and not is_clone:
            _drop(old, purge=True)
        fate = "copied" if is_clone else "moved"
        yield f"These are the notes of {with_tilde(place)}, so their memories were {fate} here."


def unregister(memory: Memory, base: Base, *, purge: bool) -> None:
    """What was learned is put away, as if every file had gone, unless `purge` erases it.

    The base leaves config.json last, so a removal that is cut short can be run again.
    """
    summaries, core = memory.summaries(), memory.core
    with FullText(base).lock():
        with summaries, core:
            memory.bases = [base]
            Changes(memory, Listing(base), {}, {}).follow(lambda: None)
            core.write(retire=list(memories_of(core, base)), reason=WITHDRAWN)
            if purge:
                _rewrite(core.history_path, base.path, lambda _: ())
                summaries.scrub()
                core.scrub()
        _drop(base, purge=purge)


def problems() -> list[str]:
    """What `doctor` should say: faults, each with its remedy."""
    try:
        registered = bases.registered()
    except (DogError, OSError) as error:
        return [explain(error)]
    found = [base.why_missing() for base in registered if base.is_missing()]
    for base in registered:
        try:
            codec(base.encoding or "utf-8")
        except DogError as error:
            found.append(f"In {with_tilde(bases.config_path())}, for {base.name}: {error}")
    summaries = Summaries(Patience(_LOCK_PATIENCE))
    if summaries.signature() and (count := summaries.unreadable_count()):
        found.append(
            f"{with_tilde(summaries.path)} has {counted(count, 'unreadable line')}."
            " Delete what is not a JSON object; a file that loses its summary is learned again."
        )
    return found


def codec(name: str) -> str:
    """`name`, if it is that of a text encoding."""
    try:
        b"dog.".decode(name, "replace")
    except (LookupError, ValueError):
        raise DogError(
            f'"{name}" is not an encoding. Name one such as cp1251 or euc-kr, or auto.'
        ) from None
    return name


def _check_folder(spelled: str, path: str) -> None:
    if not spelled.strip() or not os.path.isdir(path):
        state = "is a file" if os.path.isfile(path) else "does not exist"
        raise DogError(f'"{spelled}" {state}. Give the path of a folder of notes.')
    if not os.access(path, os.R_OK | os.X_OK):
        raise DogError(f"{path} cannot be opened. Check its permissions.")
    is_ours = is_inside(path, dog_home()) or is_inside(path, knowledge_home())
    if is_ours or is_inside(os.path.expanduser("~"), path):
        raise DogError(f"{path} holds dog's own files. Give the folder that has just the notes.")


def _earlier_places(base: Base, summaries: Summaries) -> list[str]:
    """The other values of "base" whose summaries describe these notes.

    Lines of no registered base always count. Failing those, a base without summaries of its own
    takes after one that was removed, else one that is missing, else one that is still there.
    """
    registered = {each.path: each for each in bases.registered()}
    samples = summaries.samples(_SAMPLE, but=base) if summaries.signature() else {}
    strays = [each for each in samples if each not in registered and holds(base, samples[each])]
    is_put_away = os.path.exists(base.state_path("gone.jsonl"))
    if strays or is_put_away or (summaries.signature() and summaries.has_records(base)):
        return strays
    for key in names_in(knowledge_home("bases")):
        for line in gone_files(knowledge_home("bases", key, "gone.jsonl")):
            place = line["records"] and line["records"][0].get("base")
            if isinstance(place, str) and name_for(place) == key and place not in registered:
                samples.setdefault(place, {})[line["path"]] = line["hash"]
    found = (each for each in samples if holds(base, samples[each]))
    return sorted(found, key=lambda each: (each in registered, os.path.isdir(each)))[:1]


def _carry(memory: Memory, place: str, base: Base, *, as_copy: bool) -> None:
    """The summaries go last, since it is by them that a move which is cut short is found again."""
    # A copy that was cut short has left these, and is being made again.
    copied = {each.id for each in memories_of(memory.core, base)}

    def carried(line: Record) -> Iterator[Record]:
        new = line | {"base": base.path}
        if as_copy:
            yield line
            new |= {"id": derive_id(base.path, id_of(entry))} if (entry := entry_from(line)) else {}
        if line.get("category") != LOCATION and as_text(new.get("id")) not in copied:
            yield new

    for path in (memory.core.path, memory.core.history_path):
        _rewrite(path, place, carried)
    gone = knowledge_home("bases", name_for(place), "gone.jsonl")
    if lines := gone_files(gone):
        append_durably(base.state_path("gone.jsonl"), b"".join(map(jsonl.line_for, lines)))
    if not as_copy:
        remove(gone)
    _rewrite(memory.summaries().path, place, carried)


def _rewrite(path: str, place: str, change: Callable[[Record], Iterable[Record]]) -> None:
    """Replace each line whose "base" is `place` by those that `change` gives for it."""

    def edited(lines: list[bytes]) -> Iterator[bytes]:
        for raw, value in jsonl.records(lines):
            if value and value.get("base") == place:
                yield from map(jsonl.line_for, change(value))
            else:
                yield raw

    if os.path.exists(path):
        rewrite_lines(path, lambda lines: b"".join(edited(lines)))


def _drop(base: Base, *, purge: bool) -> None:
    """Delete its caches, its run and its registration."""
    text = FullText(base)
    text.index.discard()
    remove(text.older_path)
    keep_extracts(base, ())
    for name in names_in(base.state_path()) if purge else ("queue.json", "run.json", "run.jsonl"):
        remove(base.state_path(name))
    with contextlib.suppress(OSError):
        os.rmdir(base.state_path())
    with locked(bases.config_path()):
        bases.save([each for each in bases.registered() if each.path != base.path])
