"""Entries as people and programs see them."""

from __future__ import annotations

from dog_memory.core import clock
from dog_memory.core.errors import remedy
from dog_memory.core.text import one_line, printable, shorten
from dog_memory.learnings.sources import GLOBAL, KNOWLEDGE, OTHER, TEAM
from dog_memory.store.entry import as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.learnings.catalog import Stored
    from dog_memory.store.entry import Entry
    from dog_memory.store.freshness import Freshness

_MAX_LISTED_BODY = 300
_MAX_LISTED_LINES = 6
_MAX_LISTED_LINE = 300


def as_json(stored: Stored, freshness: Freshness) -> Entry:
    reported = {"source": stored.source.kind, "flags": freshness.flags()}
    where = {"project": stored.source.name} if stored.source.kind == OTHER else {}
    return {**stored.entry, **reported, "notices": freshness.notices(), **where}


def origin(stored: Stored) -> str:
    """Whose entry it is, in a few words."""
    author = shorten(one_line(as_text(stored.entry.get("author"))), 40)
    return {
        TEAM: f"team, by {author}" if author else "team",
        GLOBAL: "global",
        KNOWLEDGE: "knowledge base",
        OTHER: f"from {stored.source.name}",
    }.get(stored.source.kind, "project")


def listed(number: int, stored: Stored, freshness: Freshness) -> str:
    """One numbered item of a list, with a long body cut."""
    entry = stored.entry
    lines = [line for line in printable(entry["body"]).split("\n") if line.strip()]
    body = shorten("\n".join(lines[:_MAX_LISTED_LINES]), _MAX_LISTED_BODY)
    about = label(stored)
    if body != "\n".join(lines):
        about += f" · cut; see `{remedy('show')} {stored.id}`"
    rest = [
        _line(f"Tags: {', '.join(entry['tags'])}"),
        *body.splitlines(),
        about,
        *map(_line, freshness.notices()),
    ]
    heading = _line(f"{number}. [{clock.day(entry['ts'])}] {entry['title']}")
    return "\n".join([heading, *(f"   {line}" for line in rest)])


def in_full(stored: Stored, freshness: Freshness) -> str:
    entry = stored.entry
    guess = " (a guess)" if entry.get("files_guessed") else ""
    details = {
        "Tags": ", ".join(entry["tags"]),
        f"Files{guess}": ", ".join(entry["files"]),
        "Cues": "; ".join(entry.get("cues", ())),
        "Category": as_text(entry.get("category")),
        "Base": as_text(entry.get("base")),
        "Commit": entry["commit_sha"],
    }
    lines = [f"[{clock.day(entry['ts'])}] {entry['title']}", label(stored)]
    lines += [f"{name}: {text}" for name, text in details.items() if text]
    return "\n".join([*map(one_line, lines + freshness.notices()), "", entry["body"]]).rstrip()


def label(stored: Stored) -> str:
    return f"id: {stored.id} · {origin(stored)}" + " · pinned" * bool(stored.entry.get("pinned"))


def _line(text: str) -> str:
    return shorten(one_line(text), _MAX_LISTED_LINE)
