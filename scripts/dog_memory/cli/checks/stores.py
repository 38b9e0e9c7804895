"""Checks of the project, its stores and their indexes."""

from __future__ import annotations

import os
import sqlite3

from dog_memory.cli.checks.checkup import Checkup
from dog_memory.core import jsonl
from dog_memory.core.errors import DogError, explain, remedy
from dog_memory.core.paths import with_tilde
from dog_memory.core.text import counted
from dog_memory.learnings import importing, mutes
from dog_memory.learnings.catalog import Catalog
from dog_memory.learnings.library import STORE_NAME, Library, existing
from dog_memory.learnings.sources import GLOBAL, KNOWLEDGE, PROJECT, TEAM, TeamFolder
from dog_memory.search.index import is_damage
from dog_memory.store import bases, folders
from dog_memory.store.entry import entry_from

_MOST_NAMED = 10
_COUNTED_AS = {
    PROJECT: "in this project",
    TEAM: "in the team's folder",
    GLOBAL: "global",
    KNOWLEDGE: "from the knowledge base",
}


def check_project(checkup: Checkup, library: Library) -> None:
    project = library.project
    if project.remote:
        why = f"a git repository, known by its remote {project.remote}"
    elif project.is_git:
        why = "a git repository with no origin, known by its folder"
    else:
        why = "not in a git repository, so known by its folder"
    if project.root != project.main_root:
        why += f"; a worktree of {with_tilde(project.main_root)}"
    checkup.show("Project", f"{with_tilde(project.root)}: {why}")
    target = folders.folder_for_saving(project)
    is_slug = os.path.basename(target) == project.slug
    named = f"named after {'the origin' if project.remote else 'the folder'}"
    named += "" if is_slug else ", with a hash because another project has that name"
    store = os.path.join(target, STORE_NAME)
    checkup.show("Store", f"{with_tilde(store)}: {named}")
    others = {folder: reason for folder, reason in library.folders.items() if folder != target}
    for folder, reason in others.items():
        checkup.show("Also read", f"{with_tilde(folder)}: {reason}")
    checkup.facts["project"] = {"root": project.root, "remote": project.remote, "why": why}
    also_read = [{"path": folder, "why": reason} for folder, reason in others.items()]
    checkup.facts["store"] = {"path": store, "why": named, "also_read": also_read}
    for path in (target, store):
        checkup.require_writable(path)
    for folder in library.folders:
        for name in ("project.json", "muted.json"):
            try:
                jsonl.read_json(os.path.join(folder, name))
            except DogError as error:
                checkup.faults.append(str(error))


def check_stores(checkup: Checkup, library: Library) -> None:
    counts = dict.fromkeys(_COUNTED_AS, 0)
    indexes = []
    checkup.facts["unreadable"] = []
    for catalog in [*library.learnings(), *existing([library.core_memories()])]:
        path = catalog.source.path
        if catalog.source.kind != TEAM and not os.path.isfile(path):
            checkup.faults.append(f"{with_tilde(path)} is not a file. Move it out of the way.")
            continue
        try:
            state, count, is_damaged = _examine(library, catalog)
        except OSError as error:
            checkup.faults.append(
                f"The {catalog.source.kind} store cannot be read. {explain(error)}"
            )
            continue
        counts[catalog.source.kind] += count
        indexes.append({"of": catalog.source.kind, "state": state, "path": catalog.index.path})
        if is_damaged:
            _name_unreadable(checkup, catalog)
    muted = len(mutes.muted_ids(list(library.folders)) & set(library.team_folder.ids()))
    amounts = [f"{counts[kind]:,} {words}" for kind, words in _COUNTED_AS.items()]
    checkup.show("Entries", ", ".join(amounts) + f"; {muted:,} muted" * bool(muted))
    states = "; ".join(f"{index['of']}: {index['state']}" for index in indexes)
    checkup.show("Index", states or "none needed yet")
    checkup.show("Unreadable", f"{len(checkup.facts['unreadable']) or 'none'}")
    checkup.facts.update(counts={**counts, "muted": muted}, indexes=indexes)
    if library.team_folder.is_linked():
        checkup.notes.append(
            ".dog or .dog/learnings is a link, so the team's learnings are not read."
            " Put a real folder in its place."
        )


def check_importable(checkup: Checkup, library: Library) -> None:
    """Offer what other stores hold and this project lacks."""
    found = checkup.facts["importable"] = []
    for path, whose in importing.nearby_stores(library.project).items():
        if count := importing.count_new(library, path):
            found.append({"path": path, "new": count})
            checkup.notes.append(
                f"{whose} has {counted(count, 'learning')} that {library.project.name} lacks."
                f" If they belong here: {remedy('import')} {with_tilde(path)}"
            )


def check_knowledge(checkup: Checkup, _: Library) -> None:
    names = [base.name for base in bases.registered()]
    checkup.show("Knowledge", ", ".join(names) or "no knowledge base")
    checkup.facts["knowledge_bases"] = names
    if names:
        from dog_memory.kb.health import problems

        checkup.faults += [each for each in problems() if each not in checkup.faults]


def _examine(library: Library, catalog: Catalog) -> tuple[str, int, bool]:
    """How the index was found, the entries once it is up to date, and whether any is unreadable."""
    state = _index_state(catalog)
    count, unreadable = library.reading(
        [catalog], lambda: (catalog.count(), catalog.unreadable_lines())
    )
    if catalog.index.is_temporary:
        state = "locked or not writable, so kept in memory"
    return state, count, bool(unreadable)


def _index_state(catalog: Catalog) -> str:
    if not os.path.exists(catalog.index.path):
        return "was missing, built"
    try:
        if catalog.index.db.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]:
            return "up to date" if catalog.is_current() else "was behind, caught up"
    except sqlite3.Error as error:
        if not is_damage(error):
            return "was busy"
    catalog.index.discard()
    return "was damaged, rebuilt"


def _name_unreadable(checkup: Checkup, catalog: Catalog) -> None:
    source = catalog.source
    if isinstance(source, TeamFolder):
        lines = {each: jsonl.parse_object(source.line_of(each)) for each in source.ids()}
        names = [f"{each}.json" for each, value in lines.items() if entry_from(value) is None]
        found = [{"path": os.path.join(source.path, name), "line": 1} for name in names]
        what, mend = "file", "Resolve the merge conflict or mend the JSON, or delete the file."
    else:
        numbers = _unreadable_lines(catalog)
        names = list(map(str, numbers))
        found = [{"path": source.path, "line": number} for number in numbers]
        what, mend = "line", "Make each a UTF-8 JSON object with a title or body, or delete it."
    checkup.facts["unreadable"] += found
    named = ", ".join(names[:_MOST_NAMED]) + ", …" * (len(names) > _MOST_NAMED)
    amount = counted(len(names), f"unreadable {what}")
    checkup.faults.append(f"{with_tilde(source.path)} has {amount}: {named}. {mend}")


def _unreadable_lines(catalog: Catalog) -> list[int]:
    numbers, number = [], 1
    with catalog.source.open() as lines:
        for raw, value in jsonl.records(lines):
            if entry_from(value) is None and not jsonl.is_blank(raw):
                numbers.append(number)
            number += raw.count(b"\n")
    return numbers
