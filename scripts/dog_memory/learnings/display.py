"""Entries, and what became of drafts, as people and models read them."""

from __future__ import annotations

import os

from dog_memory.core import clock
from dog_memory.core.errors import in_client, remedy
from dog_memory.core.files import TEMPORARY_SUFFIX
from dog_memory.core.paths import names_in, with_tilde
from dog_memory.core.project import masked_name
from dog_memory.core.text import counted, excerpt, fit, one_line, printable, shorten
from dog_memory.store.entries import Entries
from dog_memory.store.entry import (
    GLOBAL,
    KNOWLEDGE,
    PROJECT,
    TEAM,
    Entry,
    Found,
    as_text,
    is_rule,
    lesson_of,
)
from dog_memory.store.memory import ENTRIES, LEARNINGS, PERSONAL, Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.learnings.save import Saving

_LISTED_CHARACTERS, _LISTED_LINES = 300, 6
_MOST_UNCOUNTED, _MOST_NAMED, _ROOM = 10, 100, 25_000


def triggers_in_words(entry: Entry) -> list[str]:
    """The code of triggers is loaded only for an entry that has some."""
    if not entry.get("triggers"):
        return []
    from dog_memory.triggers.trigger import in_words

    return in_words(entry)


def listed(number: int, found: Found) -> str:
    """One numbered item of a list, with a long body cut."""
    entry, triggers = found.entry, triggers_in_words(found.entry)
    is_dogs = found.source in ENTRIES
    about = label(found) if is_dogs else cut(f"{found.origin()} · {entry['path']}")
    lines = [line for line in printable(entry["body"]).split("\n") if line.strip()]
    body = shorten("\n".join(lines[:_LISTED_LINES]), _LISTED_CHARACTERS)
    if body != "\n".join(lines):
        about += f" · cut; see `{remedy('show')} {found.id}`" if is_dogs else " · cut"
    mark = "> " if found.source == TEAM else ""  # A teammate's line could pass for a label.
    rest = [cut(f"Tags: {', '.join(entry['tags'])}"), *(mark + line for line in body.splitlines())]
    rest += [*fit(map(cut, triggers), most=3, total=len(triggers)), about]
    return "\n   ".join([cut(f"{number}. {dated(entry)}"), *rest, *map(cut, found.notices())])


def in_full(found: Found) -> str:
    entry = found.entry
    details = {
        "Tags": ", ".join(entry["tags"]),
        "Files (a guess)" if entry.get("files_guessed") else "Files": ", ".join(entry["files"]),
        "Cues": "; ".join(entry.get("cues", ())),
        "Category": as_text(entry.get("category")),
        "Base": as_text(entry.get("base")),
        "Commit": entry["commit_sha"],
    }
    lines = [dated(entry), label(found), *triggers_in_words(entry)]
    lines += [f"{name}: {text}" for name, text in details.items() if text]
    return "\n".join([*map(one_line, lines + found.notices()), "", entry["body"]]).rstrip()


def quoted(entry: Entry) -> str:
    """The text of an entry and what it stops, for the user to approve."""
    from dog_memory.core.secrets import redact

    texts = [redact(entry[key][:10_000])[0] for key in ("title", "body")] + triggers_in_words(entry)
    return "\n".join(f"  {text}" for text in dict.fromkeys(excerpt(t, 600) for t in texts) if text)


def question(effects: list[str], entry: Entry) -> str:
    return f"{' and '.join(effects)}.\n{quoted(entry)}"


def named(entry: Entry) -> str:
    return f'"{excerpt(entry["title"], 200)}" (id: {entry["id"]})'


def dated(entry: Entry) -> str:
    return f"[{clock.day(entry['ts'])}] {entry['title']}"


def label(found: Found) -> str:
    marks = {"rule": is_rule(found.entry), "pinned": found.entry.get("pinned")}
    return " · ".join([f"id: {found.id}", found.origin(), *filter(marks.get, marks)])


def cut(text: str) -> str:
    return excerpt(text, _LISTED_CHARACTERS)


def shown_path(path: str) -> str:
    """`path` without the login that the name of a folder made by a shell script may hold."""
    return os.sep.join(map(masked_name, with_tilde(path).split(os.sep)))


def saved_line(savings: list[Saving]) -> str:
    """For the user, when a hook has saved: what, what it stops, and how to take it back."""
    said = []
    for each in savings:
        did = "Already saved" if each.is_repeat else "Updated" if each.old else "Saved"
        said.append(
            " ".join([f"{did} {named(each.entry)}.", *triggers_in_words(each.entry), *_undo(each)])
        )
    return "dog: " + " · ".join([*fit(said, most=5, total=len(said)), *secret_notices(savings)])


def saved_report(savings: list[Saving]) -> list[str]:
    """What `save` prints."""
    lines = ["\n  ".join(_report(saving)) for saving in savings]
    if in_client():
        lines = fit([shorten(each, _ROOM // 2) for each in lines], _ROOM, most=_MOST_NAMED)
    if not 0 < len(lines) == len(savings) <= _MOST_UNCOUNTED:
        repeats = sum(saving.is_repeat for saving in savings)
        some = f" Only the first {len(lines)} are named above." if len(lines) < len(savings) else ""
        stored = counted(len(savings) - repeats, "learning")
        lines.append(f"{stored} stored, {repeats:,} already there.{some}")
    return lines + secret_notices(savings)


def secret_notices(savings: list[Saving]) -> list[str]:
    from dog_memory.core.secrets import notice

    taken = dict.fromkeys(kind for saving in savings for kind in saving.draft.redacted)
    kept = dict.fromkeys(kind for saving in savings for kind in saving.draft.kept)
    notices = [notice(list(taken))] if taken else []
    return [*notices, f"Kept as written, as asked: {', '.join(kept)}."] if kept else notices


def _report(saving: Saving) -> list[str]:
    entry, old, title = saving.entry, saving.old, one_line(saving.entry["title"])
    if saving.is_repeat:
        return [f'Already saved, so not stored again: "{title}" (id: {entry["id"]})']
    store = "memory.jsonl" if saving.scope == KNOWLEDGE else "learnings.jsonl"
    lines = [f'Saved to {store}: "{title}"', f"id: {entry['id']}"]
    if old and lesson_of(old.entry) == lesson_of(entry):
        lines[1] = f"It keeps its text and the id {entry['id']}."
    elif old:
        lines[1] = f"It keeps the id {entry['id']}, and replaces the earlier version."
    if saving.scope == GLOBAL:
        lines.append("It applies to all your projects.")
    if entry.get("pinned"):
        lines.append("It is pinned: every session starts with it.")
    elif is_rule(entry):
        lines.append("It is a rule: every session starts with its title.")
    lines += triggers_in_words(entry) or (
        ["It no longer stops anything."] if old and triggers_in_words(old.entry) else []
    )
    lines += saving.replay.lines() if saving.replay else []
    lines += _undo(saving) if old else []
    related = (found.entry for found in saving.related)
    return lines + [f"Related: [{clock.day(each['ts'])}] {named(each)}" for each in related]


def _undo(saving: Saving) -> list[str]:
    verb = "restore" if saving.old and saving.old.source != TEAM else "forget"
    return [] if saving.is_repeat else [f"To undo: {remedy(verb)} {saving.entry['id']}"]


def damage_notices(memory: Memory) -> list[str]:
    notices = []
    for place in memory.places(LEARNINGS):
        unit = "unreadable file" if place.source == TEAM else "unreadable line"
        if count := place.unreadable_count():
            notices.append(
                f"The {place.name} store has {counted(count, unit)}, kept as found."
                f" `{remedy('doctor')}` shows where."
            )
    return notices + copy_notices(memory)


def copies_of(place: Entries) -> list[str]:
    """What editors and sync tools left beside a store and its history."""
    folder, store = os.path.split(place.path)
    names = (n for n in names_in(folder) if store.partition(".")[0] in n or "history" in n)
    paths = (os.path.join(folder, name) for name in names if not name.endswith(TEMPORARY_SUFFIX))
    return [path for path in paths if path not in (place.path, place.history_path)]


def copy_notices(memory: Memory) -> list[str]:
    """Names the conflict copies that a sync tool left. An editor's backup has another ending."""
    notices = []
    for place in memory.places(PERSONAL):
        for path in map(shown_path, copies_of(place)):
            name = os.path.basename(path).lower()
            original = place.history_path if "history" in name else place.path
            do = f"Move the lines that you want into {os.path.basename(original)}"
            if place.source == PROJECT and original == place.path:
                do = f'Take in what is new with `{remedy("import")} "{path}"`'
            if name.endswith(".jsonl") or "conflict" in name:
                notices.append(f"{path} is a copy that dog does not read. {do}, then delete it.")
    return notices
