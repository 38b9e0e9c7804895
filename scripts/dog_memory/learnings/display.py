"""Entries as people and programs see them."""

from __future__ import annotations

from dog_memory.core import clock
from dog_memory.core.errors import remedy
from dog_memory.core.text import one_line, printable, shorten
from dog_memory.store.entry import as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.store.entry import Entry, Found

_MAX_LISTED_BODY = 300
_MAX_LISTED_LINES = 6
_MAX_LISTED_LINE = 300


def listed(number: int, stored: Found) -> str:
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
        *map(_line, stored.notices()),
    ]
    heading = _line(f"{number}. [{clock.day(entry['ts'])}] {entry['title']}")
    return "\n".join([heading, *(f"   {line}" for line in rest)])


def in_full(stored: Found) -> str:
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
    return "\n".join([*map(one_line, lines + stored.notices()), "", entry["body"]]).rstrip()


def quoted(entry: Entry) -> str:
    """The text of an entry or a draft, for the user to approve."""
    from dog_memory.core.secrets import redact

    texts = (one_line(redact(as_text(entry.get(key))[:10_000])[0]) for key in ("title", "body"))
    return "\n".join(f"  {shorten(text, 600)}" for text in dict.fromkeys(texts) if text)


def label(stored: Found) -> str:
    return f"id: {stored.id} · {stored.origin()}" + " · pinned" * bool(stored.entry.get("pinned"))


def _line(text: str) -> str:
    return shorten(one_line(text), _MAX_LISTED_LINE)
