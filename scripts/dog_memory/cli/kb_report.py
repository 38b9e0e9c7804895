"""`kb report`."""

from __future__ import annotations

from typing import Any

from dog_memory.cli.output import say, say_json
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.errors import DogError
from dog_memory.core.text import counted, one_line, shorten
from dog_memory.store import bases

USAGE = """\
dog kb report [--base PATH] [--json]

Reports on the latest run, which may span sessions."""
_MOST_MEMORIES = 60
_MOST_FOLDERS = 15
_MOST_REASONS = 50
_LONGEST_LINE = 200


def run_report(call: Call) -> None:
    from dog_memory.kb.reports import report

    call.none()
    base = bases.choose(call.value("--base"))
    facts = report(base)
    if facts is None:
        raise DogError(f"{base.name} has had no run yet. Start one with `kb scan`.")
    if call.has("--json"):
        say_json(facts)
        return
    notes = [f"- {note}" for note in facts["notes"]] + skipped_lines(facts["skipped"], 8)
    sections = {
        "# Learning report": _heading(facts),
        "## Statistics": _statistics(facts),
        "## Core memories (L1)": _memories(facts["memories"]),
        "## Index (L2)": _index(facts["index"]),
        "## Notes": notes,
    }
    say("\n\n".join("\n".join([name, *(lines or ["None."])]) for name, lines in sections.items()))


def bounded(lines: list[str], most: int) -> list[str]:
    return lines[:most] + [f"… and {len(lines) - most:,} more"] * (len(lines) > most)


def folder_label(name: str) -> str:
    return "(in no folder)" if name == "." else name


def skipped_lines(skipped: dict[str, Any], paths_each: int) -> list[str]:
    lines = []
    for reason, group in sorted(skipped.items(), key=lambda pair: -pair[1]["count"]):
        paths = shorten(", ".join(group["paths"][:paths_each]), 2 * _LONGEST_LINE)
        more = group["count"] - paths_each
        named = f"{paths} and {more:,} more" if more > 0 else paths
        lines.append(one_line(f"- Skipped {named}: {shorten(reason, _LONGEST_LINE)}"))
    return bounded(lines, _MOST_REASONS)


def _heading(facts: dict[str, Any]) -> list[str]:
    commit = f" at commit {facts['commit'][:7]}" if facts["commit"] else ""
    end = f"finished {facts['finished']}" if facts["finished"] else "unfinished"
    lines = [
        f"Time: {facts['ts']}",
        f"Knowledge base: {facts['base']}{commit}",
        f"Run: started {facts['started']}, {end}",
    ]
    if facts["finished"] and facts["scanned"] > facts["finished"]:
        lines.append(f"The latest scan, {facts['scanned']}, found nothing new since that run.")
    return lines


def _statistics(facts: dict[str, Any]) -> list[str]:
    numbers = dict(facts["statistics"])
    total = numbers.pop("files")
    outcomes = [memory["outcome"] for memory in facts["memories"]]
    kinds = dict.fromkeys(["created", "updated", *outcomes])
    return [
        f"- Files: {total:,} in the base; "
        + ", ".join(f"{number:,} {name}" for name, number in numbers.items()),
        "- Memories: " + ", ".join(f"{outcomes.count(kind):,} {kind}" for kind in kinds),
    ]


def _memories(memories: list[dict[str, Any]]) -> list[str]:
    lines = [
        f"- {each['outcome'].capitalize()}: {shorten(one_line(each['title']), 100)}"
        f" ({each['category']}; id: {each['id']})"
        for each in memories
    ]
    return bounded(lines, _MOST_MEMORIES)


def _index(index: dict[str, Any]) -> list[str]:
    lines = [
        f"- {folder_label(name)}, {counted(folder['files'], 'file')}: {'; '.join(folder['themes'])}"
        for name, folder in index["folders"].items()
    ]
    keywords = [f"- Keywords: {', '.join(index['keywords'])}"] * bool(index["keywords"])
    lines = bounded(lines, _MOST_FOLDERS) + keywords
    return [shorten(one_line(line), _LONGEST_LINE) for line in lines]


REPORT = Verb(USAGE, run_report, options=["--base"])
