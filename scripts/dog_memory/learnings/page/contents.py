"""What the page shows: every project's learnings and the core memories, with their freshness."""

from __future__ import annotations

import os
from collections import Counter

from dog_memory.core import clock
from dog_memory.core.project import Project, find_project
from dog_memory.core.text import printable
from dog_memory.store import folders
from dog_memory.store.entry import (
    GLOBAL,
    KNOWLEDGE,
    OTHER,
    PROJECT,
    TEAM,
    Found,
    as_text,
    cited_files,
)
from dog_memory.store.memory import Memory
from dog_memory.store.mirror import Mirror

Card = dict[str, object]

_PLACES = {GLOBAL: "Global", KNOWLEDGE: "Core memories"}


def cards(memory: Memory) -> list[Card]:
    """Newest first."""
    found = _cards_of(memory, memory.everything())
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


def _cards_of(memory: Memory, entries: list[Found]) -> list[Card]:
    by_place: dict[Mirror, list[Found]] = {}
    for each in entries:
        by_place.setdefault(each.place, []).append(each)
    cards = []
    for place, some in by_place.items():
        # Freshness is judged in a project's own checkout, if that is still on this machine.
        owner = _owner(os.path.dirname(place.path), memory) if place.source == OTHER else memory
        for each in some if owner and place.source == OTHER else ():
            each.source = PROJECT
        (owner or memory).check(some)
        cards += [_card(each, _address(owner.project) if owner else place.name) for each in some]
    return cards


def _card(stored: Found, project: str) -> Card:
    entry, kind = stored.entry, stored.source
    texts = {
        "id": stored.id,
        "ts": clock.timestamp(stored.saved) if stored.saved else "",
        "title": entry["title"],
        "body": entry["body"],
        "place": _PLACES.get(kind, project),
        "team": stored.origin() if kind == TEAM else "",
        "category": as_text(entry.get("category")),
        "commit": entry["commit_sha"],
    }
    lists = {
        "tags": entry["tags"],
        "files": cited_files(entry),
        "cues": entry.get("cues", []),
        "flags": stored.flags(),
        "notices": stored.notices(),
    }
    card: Card = {key: printable(text) for key, text in texts.items() if text}
    card.update({key: list(map(printable, items)) for key, items in lists.items() if items})
    return {**card, "pinned": True} if entry.get("pinned") else card


def _owner(folder: str, memory: Memory) -> Memory | None:
    checkouts = folders.read_claim(folder).get("checkouts")
    for checkout in checkouts if isinstance(checkouts, list) else []:
        path = as_text(checkout.get("path")) if isinstance(checkout, dict) else ""
        if os.path.isdir(path):
            owner = Memory(find_project(path), memory.patience)
            if folder in owner.folders:
                return owner
    return None
