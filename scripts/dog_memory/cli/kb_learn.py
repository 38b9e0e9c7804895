"""`kb scan`, `kb next` and `kb record`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dog_memory.cli.output import Progress, say, say_json
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import inbox
from dog_memory.core.errors import DogError
from dog_memory.core.text import counted, one_line, shorten
from dog_memory.store import bases

if TYPE_CHECKING:
    from dog_memory.cli.verbs import Call
    from dog_memory.kb.record import Receipt
    from dog_memory.kb.scan import Findings

SCAN_USAGE = """\
dog kb scan [--base PATH] [--no-pull] [--only FOLDER] [--newest N] [--all] [--json]

Pulls, finds what waits to be learned, and brings the full-text index up to date.
  --only FOLDER       learn only this folder; may be repeated
  --newest N          learn only the newest N of the files that wait
  --all               learn everything
  --confirm-removals  believe that the many files which vanished were deleted on purpose
A selection lasts until its run ends, or another replaces it."""
NEXT_USAGE = """\
dog kb next [--base PATH] [--limit N] [--json]

Prints, always as JSON, up to N files (20) that wait, and related memories. Changes nothing."""
RECORD_USAGE = """\
dog kb record FILE [--base PATH] [--json]

FILE, or - for stdin, holds what was made of a batch:
  {"files": [{"path": "…", "hash": "…", "theme": "…", "summary": "…", "keywords": ["…"]}],
   "memories": [{"title": "[Domain] Topic", "body": "…", "category": "…", "cues": ["…"],
                 "files": ["…"]}],
   "withdraw": ["ID"]}
A file keeps the path, hash and part that `kb next` gave; "skip": "why" replaces its summary.
A memory updates the one with its title, or the one that it names in "replaces"."""
_MOST_NAMED = 10
_MOST_FOLDERS = 25
_MOST_MEMORIES = 50


def run_scan(call: Call) -> None:
    from dog_memory.kb.scan import Options, scan

    call.none()
    options = Options(
        pull=not call.has("--no-pull"),
        only=call.values("--only"),
        newest=call.number("--newest", 0),
        everything=call.has("--all"),
        confirm_removals=call.has("--confirm-removals"),
    )
    found = scan(bases.choose(call.value("--base")), options, Progress("Indexing"))
    call.reply(vars(found), _findings(found))


def run_next(call: Call) -> None:
    from dog_memory.kb.batch import MOST_FILES, next_batch

    call.none()
    base, limit = bases.choose(call.value("--base")), call.number("--limit", MOST_FILES)
    say_json(next_batch(base, limit, names_base=len(bases.registered()) > 1))


def run_record(call: Call) -> None:
    from dog_memory.kb.record import record

    with inbox.using(call.one("FILE")) as batch:
        receipt = record(batch, call.value("--base"))
    call.reply(vars(receipt), _receipt(receipt))


def _findings(found: Findings) -> list[str]:
    from dog_memory.kb.scan import by_reason

    lines = [f"Scanned {found.base}: {counted(found.files, 'file')}."]
    lines += [f"Note: {note}" for note in found.notes]
    changes = {
        "New": found.added,
        "Changed": found.changed,
        "Renamed": [f"{old} → {new}" for old, new in found.renamed],
        "Removed": found.removed,
        "Back again": found.returned,
    }
    lines += [
        f"{label} ({len(paths):,}): {', '.join(bounded(paths, _MOST_NAMED))}"
        for label, paths in changes.items()
        if paths
    ]
    return lines + _size(found) + skipped_lines(by_reason(found.skipped), paths_each=3)


def _size(found: Findings) -> list[str]:
    lines = []
    if found.unselected:
        lines.append(f"Outside the selection: {counted(found.unselected, 'file')}.")
    if not found.pending:
        return [*lines, "Nothing to learn."]
    lines.append(f"Pending: {counted(found.pending, 'file')}, about {found.tokens:,} tokens.")
    if found.ask_size:
        largest = sorted(found.folders.items(), key=lambda pair: -pair[1]["files"])
        folders = [
            f"  {folder_label(name)}: {counted(size['files'], 'file')}, {size['tokens']:,} tokens"
            for name, size in largest
        ]
        lines.append("This is a large run. Choose --all, --only FOLDER or --newest N.")
        lines += bounded(folders, _MOST_FOLDERS)
    return lines


def _receipt(receipt: Receipt) -> list[str]:
    skipped = f" and skipped {len(receipt.skipped):,}" if receipt.skipped else ""
    memories = [
        f'Memory {each["outcome"]}: "{one_line(each["title"])}" (id: {each["id"]})'
        for each in receipt.memories
    ]
    return [
        f"Recorded {counted(len(receipt.recorded), 'file')}{skipped}.",
        *bounded(memories, _MOST_MEMORIES),
        *(f"{path} changed after it was read, so it stays pending." for path in receipt.changed),
        *receipt.notes,
        f"Pending: {counted(receipt.pending, 'file')}."
        if receipt.pending
        else "Nothing is pending.",
    ]


SCAN = Verb(
    SCAN_USAGE,
    run_scan,
    switches=["--json", "--no-pull", "--all", "--confirm-removals"],
    options=["--base", "--only", "--newest"],
)
NEXT = Verb(NEXT_USAGE, run_next, options=["--base", "--limit"])
RECORD = Verb(RECORD_USAGE, run_record, options=["--base"])


REPORT_USAGE = """\
dog kb report [--base PATH] [--json]

Reports on the latest run, which may span sessions."""
_MOST_REPORTED = 60
_MOST_INDEXED_FOLDERS = 15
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
    return bounded(lines, _MOST_REPORTED)


def _index(index: dict[str, Any]) -> list[str]:
    lines = [
        f"- {folder_label(name)}, {counted(folder['files'], 'file')}: {'; '.join(folder['themes'])}"
        for name, folder in index["folders"].items()
    ]
    keywords = [f"- Keywords: {', '.join(index['keywords'])}"] * bool(index["keywords"])
    lines = bounded(lines, _MOST_INDEXED_FOLDERS) + keywords
    return [shorten(one_line(line), _LONGEST_LINE) for line in lines]


REPORT = Verb(REPORT_USAGE, run_report, options=["--base"])
