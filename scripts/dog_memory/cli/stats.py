"""`stats` and `why`: whether the memory helps, and what a prompt or command would bring back."""

from __future__ import annotations

import os
from typing import Any

from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.clock import parse_since
from dog_memory.core.settings import Settings
from dog_memory.core.text import counted, excerpt, fit
from dog_memory.recall import render, select
from dog_memory.search.index import Selection
from dog_memory.search.lexicon import FILLER
from dog_memory.search.rank import Hit, shares_of_bar
from dog_memory.store import usage
from dog_memory.store.entry import KNOWLEDGE, Found, is_rule
from dog_memory.store.memory import Memory
from dog_memory.triggers import calls, matching, trigger

Facts = dict[str, Any]

STATS_USAGE = """\
dog stats [--since 7d] [--json]

Shows how often each learning was recalled, held a call, was overruled and had to be told again.
  --since S   only the last 24h, 7d, 2w or 3m, or since a date"""
WHY_USAGE = """\
dog why TEXT [--json]

Explains what TEXT would bring back as a prompt, a command or a path, and what came close.
It runs nothing and counts nothing."""
_MOST_LISTED, _MOST_CLOSE, _MOST_WORDS = 20, 3, 8
_HEADINGS = {
    "recalled": "As a prompt, it brings back:",
    "close": "These came close, or were outranked:",
    "triggers": "As a command, it is held by:",
    "on_failure": "As a command that fails, it also brings back:",
    "on_file": "As a file that is read or edited, it brings back:",
}


def run_stats(call: Call) -> None:
    call.expect_no_words()
    since, memory = call.value("--since"), call.memory()
    counts = usage.counts(0 if since is None else parse_since(since))
    never = dict.fromkeys(usage.EVENTS, 0)
    entries = [f for f in memory.everything() if f.source != KNOWLEDGE or f.id in counts]
    rows = [_about(found) | counts.get(found.id, never) for found in entries]
    in_files = counts.get(usage.id_of_instructions(memory.project.main_root), never)
    totals = {event: sum(row[event] for row in [*rows, in_files]) for event in usage.EVENTS}
    in_every_brief = {f.id for f in entries if is_rule(f.entry) or f.entry.get("pinned")}
    unused = [row for row in rows if row["id"] not in counts and row["id"] not in in_every_brief]
    rows.sort(key=lambda row: [row[event] for event in reversed(usage.EVENTS)], reverse=True)

    used = [f"{_named(row)}: {_in_words(row)}" for row in rows if row["id"] in counts]
    period = f"Since {since}" if since else "So far"
    lines = [f"{period}, of {counted(len(rows), 'learning')}: {_in_words(totals, zeros=True)}."]
    lines += fit(used, most=_MOST_LISTED, total=len(used))
    if in_files[usage.TOLD_AGAIN]:
        lines.append(f"- Rules in instruction files: {_in_words(in_files)}")
    if totals[usage.TOLD_AGAIN]:
        lines.append("What had to be told again needs a trigger, or to become a rule.")
    if unused:
        lines += ["", "Never came up:", *fit(map(_named, unused), most=10, total=len(unused))]
    ids = [row["id"] for row in unused]
    call.reply({**totals, "since": since, "learnings": rows, "never_came_up": ids}, lines)


def run_why(call: Call) -> None:
    text, memory, settings = " ".join(call.words).strip(), call.memory(), Settings()
    if not text:
        raise call.error("Give a prompt, a command or a path")
    found = select.about_prompt(memory, text)
    chosen = select.to_give(memory, found, settings["recall.prompt.items"], [])
    given = {note.found.id: _about(note.found) for note in render.with_later(chosen)}
    weighed = _weighed(memory, text, select.LESSONS) | _weighed(memory, text, select.NOTES)
    clear = {entry_id for entry_id, each in weighed.items() if each["share_of_bar"] >= 1}
    failing = select.about_failure(memory, text, "", powershell=False)
    paths = [os.path.abspath(text)] if os.path.exists(text) or " " not in text else []
    facts: Facts = {
        "recalled": [weighed.get(entry_id, about) for entry_id, about in given.items()],
        "close": [each for each in weighed.values() if each["id"] not in given][:_MOST_CLOSE],
        "triggers": _held_by(memory, text) if settings["triggers.enabled"] else [],
        "on_failure": list({f.id: _about(f) for f in failing if f.id not in clear}.values()),
        "on_file": list(map(_about, select.about_files(memory, paths))),
    }
    lines = [] if given else ["As a prompt, it brings back nothing."]
    if not weighed:
        lines.append("No entry shares a telling word with it. A rule comes in the brief instead.")
    for key, heading in _HEADINGS.items():
        lines += [heading, *map(_explained, facts[key])] if facts[key] else []
    if not settings.recalls("prompt"):
        lines.append(f"But recall for prompts is switched off in {settings.path}.")
    call.reply(facts | {"enabled": settings.recalls("prompt")}, lines)


def _weighed(memory: Memory, text: str, sources: tuple[str, ...]) -> dict[str, Facts]:
    """The best matches by id, each with the words that count for and against it."""
    reasons: dict[tuple[object, int], Facts] = {}

    def choose(among: list[Selection]) -> list[Hit]:
        shares = shares_of_bar(among, text)
        for hit, share in shares.items():
            said = (each for each in hit.query.all_concepts if each.kind != FILLER)
            reasons[hit.selection.index, hit.row] = {
                "share_of_bar": round(share, 2),
                "has": [each.word for each in hit.strengths],
                "lacks": [each.word for each in said if each not in hit.strengths],
            }
        return list(shares)

    found = memory.relevant(choose, sources)
    return {each.id: _about(each) | reasons[each.place.index, each.row] for each in found}


def _held_by(memory: Memory, line: str) -> list[Facts]:
    """As at the start of a conversation, when nothing has been run yet."""
    call = calls.Attempt(memory.project, "Bash", {"command": line}, os.getcwd())
    return [
        _about(found) | {"trigger": trigger.sentence_for(fields)}
        for found in memory.with_triggers()
        for fields in trigger.readable_in(found.entry)
        if matching.Trigger(fields, found.id).fires_on(call, matching.History())
    ]


def _about(found: Found) -> Facts:
    return {"id": found.id, "title": found.entry["title"], "source": found.source}


def _named(facts: Facts) -> str:
    return f"- {excerpt(facts['title'], 100)} (id {facts['id']}; {facts['source']})"


def _in_words(counts: Facts, zeros: bool = False) -> str:
    events = (event for event in usage.EVENTS if zeros or counts[event])
    return ", ".join(f"{event.replace('_', ' ')} {counts[event]:,}" for event in events)


def _explained(facts: Facts) -> str:
    reason = facts.get("trigger", "")
    if "has" in facts:
        has, lacks = (", ".join(facts[key][:_MOST_WORDS]) for key in ("has", "lacks"))
        reason = f"{facts['share_of_bar']:.0%} of the evidence needed. It has: {has}."
        reason += f" It lacks: {lacks}." if lacks else ""
    return f"{_named(facts)}\n  {reason}".rstrip()


STATS = Verb(STATS_USAGE, run_stats, options=["--since"])
WHY = Verb(WHY_USAGE, run_why, takes_any_text=True)
