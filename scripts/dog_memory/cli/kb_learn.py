"""`kb scan`, `kb next`, `kb record` and `kb report`."""

from __future__ import annotations

import gc
import re
from collections.abc import Iterator

from dog_memory.cli.output import say_json
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import inbox
from dog_memory.core.text import counted, fit, one_line, shorten
from dog_memory.kb import batch, runs
from dog_memory.kb.memories import CREATED, UPDATED
from dog_memory.store import bases

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.store.memory import Memory
    from dog_memory.store.mirror import Record

SCAN_USAGE = """\
dog kb scan [--base PATH] [--no-pull] [--only FOLDER] [--newest N] [--all] [--json]

Pulls, finds what waits to be learned, and brings the full-text index up to date.
  --only FOLDER       learn only this folder; may be repeated
  --newest N          learn only the newest N of the files that wait
  --all               learn everything
  --confirm-removals  believe that the many files which vanished were deleted on purpose
A selection lasts until its run ends, or another replaces it."""
NEXT_USAGE = """\
dog kb next [--base PATH] [--lane K/N] [--limit N] [--json]

Prints, always as JSON, files that wait, and related memories. Changes nothing.
  --lane K/N  take them from the Kth of N equal shares, so that N readers can work side by side
  --limit N   at most so many files: 20, or 50 in a lane"""
RECORD_USAGE = """\
dog kb record FILE [--base PATH] [--next [--lane K/N]] [--json]

FILE, or - for stdin, holds what was made of a batch:
  {"files": [{"ref": "…", "theme": "…", "summary": "…", "keywords": ["…"]}],
   "memories": [{"title": "[Domain] Topic", "body": "…", "category": "…", "cues": ["…"],
                 "files": ["REF or path"]}],
   "withdraw": ["ID"]}
A file keeps the ref, or the path, hash and part, that `kb next` gave; "skip": "why" replaces its
summary. A memory updates the one with its title, or the one that it names in "replaces".
  --next  then print the next batch, as `kb next` does, in place of the receipt"""
REPORT_USAGE = (
    "dog kb report [--base PATH] [--json]\n\nReports on the latest run, over all sessions."
)
_LONGEST_LINE = 200


def run_scan(call: Call) -> None:
    from dog_memory.kb.scan import Scan, ScanOptions

    gc.set_threshold(50_000)  # A scan keeps a record of every file, and makes few cycles.
    options = ScanOptions(
        pull=not call.has("--no-pull"),
        only=call.values("--only"),
        newest=call.number("--newest", 0),
        everything=call.has("--all"),
        confirm_removals=call.has("--confirm-removals"),
    )
    found = Scan(_memory_of_base(call), options).carry_out()
    call.reply(found, _scan_lines(found))


def run_next(call: Call) -> None:
    say_json(batch.next_batch(_memory_of_base(call), *_wanted(call), []))


def run_record(call: Call) -> None:
    from dog_memory.kb.record import record

    memory, wanted = call.memory(everywhere=True), _wanted(call)
    with inbox.using(call.one("FILE")) as answer:
        receipt = record(memory, answer, call.value("--base"))
    skipped = f" and skipped {len(receipt['skipped']):,}" if receipt["skipped"] else ""
    done = f"Recorded {counted(len(receipt['recorded']), 'file')}{skipped}."
    notes = [
        f"{path} changed after it was read, so it stays pending." for path in receipt["changed"]
    ]
    notes += receipt["notes"]
    if call.has("--next"):
        say_json(batch.next_batch(memory, *wanted, [done, *notes]))
        return
    form = 'Memory {outcome}: "{title}" (id: {id})'
    memories = first([one_line(form.format_map(each)) for each in receipt["memories"]], 50)
    pending = f"Pending: {counted(receipt['pending'], 'file')}."
    call.reply(
        receipt, [done, *memories, *notes, pending if receipt["pending"] else "Nothing is pending."]
    )


def run_report(call: Call) -> None:
    facts = runs.report(_memory_of_base(call))
    numbers, index = dict(facts["statistics"]), facts["index"]
    outcomes = [memory["outcome"] for memory in facts["memories"]]
    kinds = dict.fromkeys([CREATED, UPDATED, *outcomes])
    memories = [
        f"- {each['outcome'].capitalize()}: {shorten(one_line(each['title']), 100)}"
        f" ({each['category']}; id: {each['id']})"
        for each in facts["memories"]
    ]
    folders = [
        f"- {folder_label(name)}, {counted(each['files'], 'file')}: {'; '.join(each['themes'])}"
        for name, each in index["folders"].items()
    ]
    keywords = [f"- Keywords: {', '.join(index['keywords'])}"] if index["keywords"] else []
    sections = {
        "# Learning report": list(_heading(facts)),
        "## Statistics": [
            f"- Files: {numbers.pop('files'):,} in the base; "
            + ", ".join(f"{number:,} {name}" for name, number in numbers.items()),
            "- Memories: " + ", ".join(f"{outcomes.count(kind):,} {kind}" for kind in kinds),
        ],
        "## Core memories (L1)": first(memories, 60),
        "## Index (L2)": [
            shorten(one_line(e), _LONGEST_LINE) for e in first(folders, 15) + keywords
        ],
        "## Notes": [f"- {note}" for note in facts["notes"]] + _skipped_lines(facts["skipped"], 8),
    }
    blocks = ("\n".join([name, *(lines or ["None."])]) for name, lines in sections.items())
    call.reply(facts, "\n\n".join(blocks))


def first(lines: list[str], most: int) -> list[str]:
    return fit(lines, most=most, total=len(lines))


def folder_label(name: str) -> str:
    return "(in no folder)" if name == "." else name


def _memory_of_base(call: Call) -> Memory:
    call.none()
    memory = call.memory(everywhere=True)
    memory.bases = [bases.choose(call.value("--base"), call.project())]
    return memory


def _wanted(call: Call) -> tuple[int, tuple[int, int] | None]:
    """How many files a batch may have, and its lane."""
    spelled = call.value("--lane")
    if spelled is None:
        return call.number("--limit", batch.MOST_FILES), None
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", spelled)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise call.error(f'--lane needs K/N with K from 1 to N, such as 2/4, not "{spelled}"')
    return call.number("--limit", batch.MOST_FILES_IN_A_LANE), (int(match[1]), int(match[2]))


def _scan_lines(found: Record) -> Iterator[str]:
    yield f"Scanned {found['base']}: {counted(found['files'], 'file')}."
    yield from (f"Note: {note}" for note in found["notes"])
    changes = {
        "New": found["added"],
        "Changed": found["changed"],
        "Renamed": [f"{old} → {new}" for old, new in found["renamed"]],
        "Removed": found["removed"],
        "Back again": found["returned"],
    }
    yield from (
        f"{k} ({len(some):,}): {', '.join(first(some, 10))}" for k, some in changes.items() if some
    )
    if found["unselected"]:
        yield f"Outside the selection: {counted(found['unselected'], 'file')}."
    if found["pending"]:
        size = "about {tokens:,} tokens ({tokens_read:,} read, {tokens_written:,} written)"
        yield f"Pending: {counted(found['pending'], 'file')}, {size.format_map(found)}."
        yield "The notes are searchable already, with `kb search`, so you can stop here."
    else:
        yield "Nothing to learn."
    if found["lanes"]:
        plan = "Batches: {batches:,}. Lanes: {lanes}. Most for one reader: {batches_per_reader}."
        yield plan.format_map(found)
    if found["ask_size"]:
        yield "This is a large run. Choose --all, --only FOLDER or --newest N."
        largest = sorted(found["folders"].items(), key=lambda pair: -pair[1]["files"])
        sizes = [
            f"  {folder_label(k)}: {counted(s['files'], 'file')}, {s['tokens']:,} tokens"
            for k, s in largest
        ]
        yield from first(sizes, 25)
    yield from _skipped_lines(runs.by_reason((s["path"], s["reason"]) for s in found["skipped"]), 3)


def _skipped_lines(skipped: Record, paths_each: int) -> list[str]:
    lines = []
    for reason, group in sorted(skipped.items(), key=lambda pair: -pair[1]["count"]):
        paths = shorten(", ".join(group["paths"][:paths_each]), 2 * _LONGEST_LINE)
        more = group["count"] - paths_each
        named = f"{paths} and {more:,} more" if more > 0 else paths
        lines.append(one_line(f"- Skipped {named}: {shorten(reason, _LONGEST_LINE)}"))
    return first(lines, 50)


def _heading(facts: Record) -> Iterator[str]:
    commit = f" at commit {facts['commit'][:7]}" if facts["commit"] else ""
    end = f"finished {facts['finished']}" if facts["finished"] else "unfinished"
    yield f"Time: {facts['ts']}"
    yield f"Knowledge base: {facts['base']}{commit}"
    yield f"Run: started {facts['started']}, {end}"
    if facts["finished"] and facts["scanned"] > facts["finished"]:
        yield f"The latest scan, {facts['scanned']}, found nothing new since that run."


SCAN = Verb(
    SCAN_USAGE,
    run_scan,
    switches=["--json", "--no-pull", "--all", "--confirm-removals"],
    options=["--base", "--only", "--newest"],
)
NEXT = Verb(NEXT_USAGE, run_next, options=["--base", "--limit", "--lane"])
RECORD = Verb(RECORD_USAGE, run_record, switches=["--json", "--next"], options=NEXT.options)
REPORT = Verb(REPORT_USAGE, run_report, options=["--base"])
