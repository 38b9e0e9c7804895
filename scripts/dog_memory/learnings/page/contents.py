"""What the page shows: every project's learnings and the core memories, with their freshness."""

from __future__ import annotations

import os
from collections import Counter

from dog_memory.core import clock
from dog_memory.core.project import Project, find_project
from dog_memory.core.text import printable
from dog_memory.learnings import display
from dog_memory.learnings.catalog import Catalog, Stored
from dog_memory.learnings.library import Library, existing
from dog_memory.learnings.sources import GLOBAL, KNOWLEDGE, TEAM
from dog_memory.store import folders, freshness
from dog_memory.store.entry import as_text, cited_files
from dog_memory.store.freshness import Freshness

Card = dict[str, object]

_PLACES = {GLOBAL: "Global", KNOWLEDGE: "Core memories"}


def cards(library: Library) -> list[Card]:
    """Newest first."""
    catalogs = [*library.learnings(), *existing([library.core_memories()])]
    found = _cards_of(library, catalogs, _address(library.project))
    for other in library.of_other_projects():
        folder = os.path.dirname(other.source.path)
        owner = _owner(folder, library)
        # Freshness is judged in a project's own checkout, if that is still on this machine.
        reader, catalog = (owner, owner.in_folder(folder)) if owner else (library, other)
        address = _address(owner.project) if owner else other.source.name
        found += _cards_of(reader, [catalog], address)
        catalog.index.close()
    names = _short_names({str(card["place"]) for card in found})
    found = [{**card, "place": names[str(card["place"])]} for card in found]
    return sorted(found, key=lambda card: str(card.get("ts", "")))[::-1]


def _address(project: Project) -> str:
    return project.remote or project.main_root.replace(os.sep, "/")


def _short_names(addresses: set[str]) -> dict[str, str]:
    """For each address, as few of its last parts as tell it from the others."""
    parts = {address: address.split("/") for address in addresses}
    endings = {
        address: ["/".join(each[-count:]) for count in range(1, len(each) + 1)]
        for address, each in parts.items()
    }
    uses = Counter(ending for each in endings.values() for ending in each)
    return {
        address: next((ending for ending in each if ending and uses[ending] == 1), address)
        for address, each in endings.items()
    }


def _cards_of(library: Library, catalogs: list[Catalog], project: str) -> list[Card]:
    entries = library.entries(catalogs)
    verdicts = freshness.check(library.project, entries)
    return [_card(stored, verdict, project) for stored, verdict in zip(entries, verdicts)]


def _card(stored: Stored, verdict: Freshness, project: str) -> Card:
    entry, kind = stored.entry, stored.source.kind
    texts = {
        "id": stored.id,
        "ts": clock.timestamp(stored.saved) if stored.saved else "",
        "title": entry["title"],
        "body": entry["body"],
        "place": _PLACES.get(kind, project),
        "team": display.origin(stored) if kind == TEAM else "",
        "category": as_text(entry.get("category")),
        "commit": entry["commit_sha"],
    }
    lists = {
        "tags": entry["tags"],
        "files": cited_files(entry),
        "cues": entry.get("cues", []),
        "flags": verdict.flags(),
        "notices": verdict.notices(),
    }
    card: Card = {key: printable(text) for key, text in texts.items() if text}
    card.update({key: list(map(printable, items)) for key, items in lists.items() if items})
    return {**card, "pinned": True} if entry.get("pinned") else card


def _owner(folder: str, library: Library) -> Library | None:
    checkouts = folders.read_claim(folder).get("checkouts")
    for checkout in checkouts if isinstance(checkouts, list) else []:
        path = as_text(checkout.get("path")) if isinstance(checkout, dict) else ""
        if os.path.isdir(path):
            owner = Library(find_project(path), library.progress)
            if folder in owner.folders:
                return owner
    return None
