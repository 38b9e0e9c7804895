"""Registers knowledge bases, changes their settings, and removes them."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dog_memory.core import jsonl
from dog_memory.core.errors import DogError
from dog_memory.core.files import locked, remove
from dog_memory.core.paths import dog_home, is_inside, knowledge_home, lock_path
from dog_memory.kb import extracts, sources
from dog_memory.kb.fulltext import FullText
from dog_memory.kb.memories import memories_of, remember_location
from dog_memory.kb.searching import core_memories
from dog_memory.store import bases
from dog_memory.store.bases import Base
from dog_memory.store.entries import WITHDRAWN
from dog_memory.store.mirror import rewrite_lines
from dog_memory.store.summaries import Summaries

if TYPE_CHECKING:
    from dog_memory.core.project import Project

AUTOMATIC = "auto"


@dataclass
class Choices:
    """What `kb add` was told. A setting that is not named stays as it is."""

    exclude: list[str] = field(default_factory=list)
    include: list[str] = field(default_factory=list)
    pull: bool | None = None
    encoding: str | None = None
    # One more project in which the base surfaces, to the exclusion of those not named.
    project: Project | None = None
    everywhere: bool = False


def planned(spelled: str, choices: Choices) -> tuple[Base, bool]:
    """The base as `add` would leave it, and whether it is new."""
    path = bases.real_path(spelled)
    old = next((base for base in bases.registered() if base.path == path), None)
    if old is None:
        _check_folder(spelled, path)
    # The slash keeps a space at the end of the name from passing for a slip of the hand.
    before = old or Base({"path": path + "/" * path[-1].isspace()})
    settings = dict(before.settings)
    if choices.exclude or choices.include:
        settings["exclude"] = _patterns(before, choices)
    if choices.pull is not None:
        settings["pull"] = choices.pull
    if choices.encoding is not None:
        settings["encoding"] = None if choices.encoding == AUTOMATIC else codec(choices.encoding)
    if choices.project:
        name = choices.project.remote or choices.project.main_root
        settings["projects"] = list(dict.fromkeys([*(before.projects or []), name]))
    elif choices.everywhere:
        settings.pop("projects", None)
    return Base(settings), old is None


def add(spelled: str, choices: Choices) -> tuple[Base, bool]:
    with locked(lock_path(bases.config_path())):
        base, is_new = planned(spelled, choices)
        others = [base if each.path == base.path else each for each in bases.registered()]
        bases.save(others + [base] * is_new)
    if is_new:
        remember_location(base)
    return base, is_new


def unregister(base: Base, *, purge: bool) -> None:
    """What was learned is put away, as if every file had gone, unless `purge` erases it.

    The base leaves config.json last, so a removal that is cut short can be run again.
    """
    text, summaries = FullText(base), Summaries()
    with text.lock(), summaries:
        learned = summaries.hashes(base)
        sources.follow(base, summaries, sources.Moves(removed=learned), text.index.discard)
        _withdraw_memories(base, purge)
        for name in ("queue.json", "run.json", "run.jsonl"):
            remove(base.state_path(name))
        if purge:
            shutil.rmtree(base.state_path(), ignore_errors=True)
            summaries.index.discard()  # Deleted rows linger in the free pages of an SQLite file.
        extracts.keep_only(base, ())
        with locked(lock_path(bases.config_path())):
            bases.save([each for each in bases.registered() if each.path != base.path])


def codec(name: str) -> str:
    """`name`, if it is that of a text encoding."""
    try:
        b"dog.".decode(name, "replace")
    except (LookupError, ValueError):
        raise DogError(
            f'"{name}" is not an encoding. Name one such as cp1251 or euc-kr, or {AUTOMATIC}.'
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


def _patterns(base: Base, choices: Choices) -> list[str]:
    for pattern in choices.include:
        if pattern not in base.exclude:
            raise DogError(f'"{pattern}" is not excluded. `kb status` lists the patterns.')
    inside = base.path + os.sep
    added = [
        "/" + full[len(inside) :] if (full := os.path.expanduser(each)).startswith(inside) else each
        for each in map(str.strip, choices.exclude)
    ]
    kept = [each for each in base.exclude if each not in choices.include]
    return list(dict.fromkeys(filter(None, kept + added)))


def _withdraw_memories(base: Base, purge: bool) -> None:
    def of_other_bases(lines: list[bytes]) -> bytes:
        records = jsonl.records(lines)
        return b"".join(raw for raw, value in records if (value or {}).get("base") != base.path)

    catalog = core_memories()
    with catalog:
        live = memories_of(catalog, base)
        catalog.write(retire=live, reason=WITHDRAWN)
        if purge and os.path.exists(catalog.history_path):
            rewrite_lines(catalog.history_path, of_other_bases)
            catalog.index.discard()
