"""Puts the page together. Stored text enters it as JSON only, and the script shows it as text."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import sys
import webbrowser
from pathlib import Path
from typing import Any

from dog_memory.core import clock
from dog_memory.core.text import printable
from dog_memory.search.lexicon import SAME, SIMILAR
from dog_memory.search.words import STOP_WORDS
from dog_memory.store import entry, folders, usage
from dog_memory.store.entry import GLOBAL, KNOWLEDGE, OTHER, PROJECT, TEAM, Found
from dog_memory.store.memory import Memory
from dog_memory.triggers.trigger import in_words

Card = dict[str, Any]
_SCRIPTS = ("text.js", "search.js", "repairs.js", "cards.js", "filters.js", "page.js")


def cards(memory: Memory) -> list[Card]:
    """Newest first. Another project's learnings are read in its checkout, if it has one here."""
    everything = memory.everything()
    found = _cards_of(memory, [each for each in everything if each.source != OTHER])
    read = set(memory.folders)
    for folder in folders.all_folders():
        if folder not in read and (checkouts := folders.checkouts_of(folder)):
            owner = Memory(checkouts[0], memory.patience)
            found += _cards_of(owner, _outside(read, owner.everything([PROJECT])))
            read.update(owner.folders)
    found += _cards_of(memory, _outside(read, [f for f in everything if f.source == OTHER]))
    places, counts = {card["place"] for card in found}, usage.counts()
    names = {place: _short_name(place, places) for place in places}
    for card in found:
        card["place"] = names[card["place"]]
        if card["id"] in counts:
            card["counts"] = counts[card["id"]]
    return sorted(found, key=lambda card: card.get("ts", ""))[::-1]


def document(cards: list[Card]) -> str:
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    lexicon = {"stopWords": sorted(STOP_WORDS), "same": SAME, "similar": SIMILAR}
    launcher = (Path(__file__).resolve().parents[2] / "dog").as_posix()
    facts = {"written": clock.now(), "launcher": launcher, "lexicon": lexicon, "cards": cards}
    data = json.dumps(facts, ensure_ascii=False).replace("<", "\\u003c")
    policy = (
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:;"
        f" style-src {_permit(style)}; script-src {_permit(script)}"
    )
    return _asset("page.html").format(policy=policy, style=style, script=script, data=data)


def open_in_browser(path: str) -> bool:
    """The browser gets none of dog's streams: it would chatter on them, and keep them open."""
    os.environ.pop("TERM", None)  # With it, a text browser might take over the terminal.
    kept = {stream.fileno(): os.dup(stream.fileno()) for stream in (sys.stdout, sys.stderr)}
    try:
        with open(os.devnull, "wb") as nowhere:
            for number in kept:
                os.dup2(nowhere.fileno(), number)
            return webbrowser.open(Path(path).as_uri())
    finally:
        for number, copy in kept.items():
            os.dup2(copy, number)
            os.close(copy)


def _outside(read: set[str], entries: list[Found]) -> list[Found]:
    return [each for each in entries if os.path.dirname(each.place.path) not in read]


def _cards_of(memory: Memory, entries: list[Found]) -> list[Card]:
    memory.check(entries)
    return [_card(each, memory) for each in entries]


def _card(found: Found, memory: Memory) -> Card:
    stored, project = found.entry, memory.project
    places = {GLOBAL: "Global", KNOWLEDGE: "Core memories", OTHER: found.place.name}
    ts = clock.timestamp(found.saved) if found.saved else ""
    texts = {
        "id": found.id,
        # A bare day is that day in every time zone.
        "ts": ts if ":" in stored["ts"] else ts.removesuffix("T00:00:00Z"),
        "title": stored["title"],
        "body": stored["body"],
        "place": places.get(found.source) or project.remote or Path(project.main_root).as_posix(),
        "team": found.origin() if found.source == TEAM else "",
        "category": entry.as_text(stored.get("category")),
        "commit": stored["commit_sha"],
    }
    lists = {
        "tags": stored["tags"],
        "files": entry.cited_files(stored),
        "cues": stored.get("cues", []),
        "triggers": in_words(stored),
        "notices": found.notices(),
    }
    card: Card = {key: printable(text) for key, text in texts.items()}
    card |= {key: list(map(printable, items)) for key, items in lists.items()}
    card |= {"pinned": stored.get("pinned"), "rule": entry.is_rule(stored), "flags": found.flags()}
    if found.changes:
        card["folder"] = _folder_that_sees(found, memory)
        card["moves"] = [[path, target] for _, path, target in found.changes if target]
    return {key: value for key, value in card.items() if value}


def _folder_that_sees(found: Found, memory: Memory) -> str:
    """Where a command finds the entry. A knowledge base may be kept for other projects."""
    for base in memory.bases:
        if base.path == found.entry.get("base") and not base.is_shown_in(memory.project):
            named = filter(os.path.isdir, map(os.path.expanduser, base.projects or ()))
            known = (p for folder in folders.all_folders() for p in folders.checkouts_of(folder))
            return next(named, "") or next((p.root for p in known if base.is_shown_in(p)), "")
    return memory.project.root


def _short_name(address: str, addresses: set[str]) -> str:
    """As few of its last parts as tell it from the others."""
    parts, others = address.split("/"), [f"/{each}" for each in addresses - {address}]
    endings = ("/".join(parts[-count:]) for count in range(1, len(parts) + 1))
    return next((e for e in endings if e and not any(o.endswith(f"/{e}") for o in others)), address)


def _asset(name: str) -> str:
    return (Path(__file__).with_name("web") / name).read_text(encoding="utf-8")


def _permit(code: str) -> str:
    """Lets the browser run exactly `code`."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
