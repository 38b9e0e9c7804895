"""Checks of the project, its stores and their indexes."""

from __future__ import annotations

import os

from dog_memory.cli.checks.checkup import Checkup
from dog_memory.core import jsonl
from dog_memory.core.errors import DogError, explain, remedy
from dog_memory.core.paths import with_tilde
from dog_memory.core.text import counted
from dog_memory.learnings import importing
from dog_memory.store import bases, folders
from dog_memory.store.entries import Entries
from dog_memory.store.entry import GLOBAL, KNOWLEDGE, PROJECT, TEAM
from dog_memory.store.memory import STORE_NAME, Memory

_MOST_NAMED = 10
_COUNTED_AS = {
    PROJECT: "in this project",
    TEAM: "in the team's folder",
    GLOBAL: "global",
    KNOWLEDGE: "from the knowledge base",
}


def check_project(checkup: Checkup, memory: Memory) -> None:
    project = memory.project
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
    others = {folder: reason for folder, reason in memory.folders.items() if folder != target}
    for folder, reason in others.items():
        checkup.show("Also read", f"{with_tilde(folder)}: {reason}")
    checkup.facts["project"] = {"root": project.root, "remote": project.remote, "why": why}
    also_read = [{"path": folder, "why": reason} for folder, reason in others.items()]
    checkup.facts["store"] = {"path": store, "why": named, "also_read": also_read}
    for path in (target, store):
        checkup.require_writable(path)
    for folder in memory.folders:
        for name in ("project.json", "muted.json"):
            try:
                jsonl.read_json(os.path.join(folder, name))
            except DogError as error:
                checkup.faults.append(str(error))


def check_stores(checkup: Checkup, memory: Memory) -> None:
    counts = dict.fromkeys(_COUNTED_AS, 0)
    indexes = []
    checkup.facts["unreadable"] = []
    for catalog in memory.places():
        path = catalog.path
        if catalog.source != TEAM and not os.path.isfile(path):
            checkup.faults.append(f"{with_tilde(path)} is not a file. Move it out of the way.")
            continue
        try:
            state, count = catalog.examine(), catalog.count(catalog.selection())
        except OSError as error:
            checkup.faults.append(f"The {catalog.source} store cannot be read. {explain(error)}")
            continue
        counts[catalog.source] += count
        indexes.append({"of": catalog.source, "state": state, "path": catalog.index.path})
        if catalog.unreadable_count():
            _name_unreadable(checkup, catalog)
    muted = len(memory.muted() & set(memory.team.ids()))
    amounts = [f"{counts[kind]:,} {words}" for kind, words in _COUNTED_AS.items()]
    checkup.show("Entries", ", ".join(amounts) + f"; {muted:,} muted" * bool(muted))
    states = "; ".join(f"{index['of']}: {index['state']}" for index in indexes)
    checkup.show("Index", states or "none needed yet")
    checkup.show("Unreadable", f"{len(checkup.facts['unreadable']) or 'none'}")
    checkup.facts.update(counts={**counts, "muted": muted}, indexes=indexes)
    if memory.team.is_linked():
        checkup.notes.append(
            ".dog or .dog/learnings is a link, so the team's learnings are not read."
            " Put a real folder in its place."
        )


def check_importable(checkup: Checkup, memory: Memory) -> None:
    """Offer what other stores hold and this project lacks."""
    found = checkup.facts["importable"] = []
    for path, whose in importing.nearby_stores(memory.project).items():
        if count := importing.count_new(memory, path):
            found.append({"path": path, "new": count})
            checkup.notes.append(
                f"{whose} has {counted(count, 'learning')} that {memory.project.name} lacks."
                f" If they belong here: {remedy('import')} {with_tilde(path)}"
            )


def check_knowledge(checkup: Checkup, _: Memory) -> None:
    names = [base.name for base in bases.registered()]
    checkup.show("Knowledge", ", ".join(names) or "no knowledge base")
    checkup.facts["knowledge_bases"] = names
    if names:
        from dog_memory.kb.registry import problems

        checkup.faults += [each for each in problems() if each not in checkup.faults]


def _name_unreadable(checkup: Checkup, source: Entries) -> None:
    places = source.unreadable_places()
    found = [{"path": path, "line": number} for path, number in places]
    if source.source == TEAM:
        names = [os.path.basename(path) for path, _ in places]
        what, mend = "file", "Resolve the merge conflict or mend the JSON, or delete the file."
    else:
        names = [str(number) for _, number in places]
        what, mend = "line", "Make each a UTF-8 JSON object with a title or body, or delete it."
    checkup.facts["unreadable"] += found
    named = ", ".join(names[:_MOST_NAMED]) + ", …" * (len(names) > _MOST_NAMED)
    amount = counted(len(names), f"unreadable {what}")
    checkup.faults.append(f"{with_tilde(source.path)} has {amount}: {named}. {mend}")
