"""`search` and `show`."""

from __future__ import annotations

import os

from dog_memory.cli.output import MAX_CHARACTERS, say, say_json, warn
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.clock import parse_since
from dog_memory.core.errors import in_client
from dog_memory.core.paths import names_in
from dog_memory.core.text import ANY, excerpt, fit
from dog_memory.learnings import display
from dog_memory.store.entries import Filter
from dog_memory.store.entry import Found
from dog_memory.store.memory import Memory, Results

SEARCH_USAGE = """\
dog search [WORDS…] [--tag T] [--since 7d] [--files P] [--all] [--kb] [--limit N] [--json]

With words, best match first; without, newest first. After --, everything is words.
  --tag T     only learnings with this tag; may be repeated
  --since S   only those saved in the last 24h, 7d, 2w or 3m, or since a date
  --files P   only those that cite a path with P in it
  --all       every project's learnings
  --kb        search the knowledge bases instead
  --limit N   how many to show (20)
  --claude-memory   include Claude Code's own memory also with --json, or with no words"""
SHOW_USAGE = "dog show ID [--json]\n\nPrints a learning or a core memory in full."
FILTERS = ("--tag", "--since", "--files")
_ROOM_FOR_NOTICES = 2000
_FOR_THE_USER_ONLY = (
    "Other projects were left out, because only the user may see them. They can type"
    " /dog:learnings --all, or with hooks off run this command in a terminal of their own."
)


def run_search(call: Call) -> None:
    if call.has("--kb"):
        from dog_memory.cli import kb_search

        return kb_search.run_search(call)
    if call.has("--all") and in_client():
        del call.given["--all"]
        warn(_FOR_THE_USER_ONLY)
    memory, results = _search(call)
    for notice in display.damage_notices(memory):
        warn(notice)
    if not call.has("--json"):
        return say(_answer(call, memory, results))
    clients = _in_client_memory(call) if call.has("--claude-memory") else []
    say_json([found.as_json() for found in results.found + clients[: _limit(call)]])
    if results.total > len(results.found):
        warn(_left_out_notice(results, len(results.found)))
    return None


def as_typed_reply(call: Call) -> str:
    """The whole answer to a typed /dog:learnings, which the user alone reads at first."""
    if call.has("--kb"):
        from dog_memory.cli.kb_search import Search

        return Search(call).as_text()
    memory, results = _search(call)
    answer, notices = _answer(call, memory, results), display.damage_notices(memory)
    words = excerpt(" ".join(call.words), 80)
    heading = f'Learnings matching "{words}"' if words else "Learnings, newest first"
    return "\n\n".join([heading, *notices, answer] if results.found else [answer, *notices])


def run_show(call: Call) -> None:
    memory, entry_id = call.memory(), call.one("ID")
    found = memory.get(entry_id)
    if found is None and not in_client():
        found = call.memory(everywhere=True).get(entry_id)
    if found is None:
        from dog_memory.learnings.forget import why_gone

        raise why_gone(memory, entry_id)
    memory.check([found], thorough=True)
    call.reply(found.as_json(), display.in_full(found))


def _search(call: Call) -> tuple[Memory, Results]:
    memory = call.memory(everywhere=call.has("--all"))
    results = memory.search(" ".join(call.words), _wanted(call), _limit(call), counts=True)
    memory.check(results.found)
    return memory, results


def _limit(call: Call) -> int:
    return call.number("--limit", 20)


def _wanted(call: Call) -> Filter:
    since, project = call.value("--since"), call.project()
    # Entries cite files from the project's root, so a full path is cut to that.
    parts = [(os.path.isabs(p) and project.relative(p)) or p for p in call.values("--files")]
    moment = None if since is None else parse_since(since)
    return Filter(tags=call.values("--tag"), files=parts, since=moment)


def _in_client_memory(call: Call) -> list[Found]:
    from dog_memory.core.settings import memory_folders

    folders = list(filter(names_in, memory_folders(call.project())))
    if not folders:
        return []
    from dog_memory.learnings.foreign import ClientMemory

    return ClientMemory(folders).search(" ".join(call.words).strip(), _wanted(call))


def _answer(call: Call, memory: Memory, results: Results) -> str:
    words = " ".join(call.words).strip()
    filters = [f"{option} {value}" for option in FILTERS for value in call.values(option)]
    room = MAX_CHARACTERS - _ROOM_FOR_NOTICES if in_client() else ANY
    clients = _in_client_memory(call) if words or call.has("--claude-memory") else []
    numbered = (display.listed(*each) for each in enumerate(clients, len(results.found) + 1))
    more = "{:,} more in Claude Code's memory."
    theirs = fit(numbered, room / 3, most=_limit(call), total=len(clients), more=more, gap=2)
    numbered = (display.listed(*each) for each in enumerate(results.found, 1))
    parts = fit(numbered, room - sum(map(len, theirs)), gap=2)
    if len(parts) < results.total:
        parts.append(_left_out_notice(results, len(parts)))
    if theirs:
        parts += ["In Claude Code's own memory, which dog only reads:", *theirs]
    elif not parts:
        asked = excerpt(words or " ".join(filters), 1000)
        miss = [f'No learnings matching "{asked}".'] if asked else []
        if not memory.newest(1).found:
            miss.append("No learnings found for this project.")
        parts = ["\n".join(miss)]
    if words and memory.bases:
        from dog_memory.kb.fulltext import has_match

        if has_match(memory.project, words):
            parts.append("The knowledge base matches too: add --kb to see its hits.")
    return "\n\n".join(parts)


def _left_out_notice(results: Results, shown: int) -> str:
    left_out = results.total - shown
    amount = f"{left_out:,}" if results.is_exact else f"At least {left_out:,}"
    advice = ", or raise --limit" if shown == len(results.found) else "; no more fit in one answer"
    return f"{amount} more not shown. Narrow the search{advice}."


SEARCH = Verb(
    SEARCH_USAGE,
    run_search,
    switches=["--all", "--kb", "--claude-memory", "--json"],
    options=[*FILTERS, "--limit"],
    takes_any_text=True,
)
SHOW = Verb(SHOW_USAGE, run_show)
