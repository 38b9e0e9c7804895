"""`kb scan`, `kb next` and `kb record`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dog_memory.cli.kb_report import bounded, folder_label, skipped_lines
from dog_memory.cli.output import Progress, say_json
from dog_memory.cli.verbs import Verb
from dog_memory.core import inbox
from dog_memory.core.text import counted, one_line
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
