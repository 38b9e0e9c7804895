"""The `kb` verbs that register a base and learn it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from dog_memory.cli.output import say, say_json
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import inbox
from dog_memory.core.jsonl import Record
from dog_memory.core.text import counted, excerpt, fit, one_line, shorten
from dog_memory.kb import batch, registry, runs
from dog_memory.kb.memories import CREATED, UPDATED
from dog_memory.kb.pull import Repository
from dog_memory.kb.walk import Listing, top_folder
from dog_memory.store import bases
from dog_memory.store.bases import Base
from dog_memory.store.memory import Memory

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

INSPECT_USAGE = """\
dog kb inspect PATH [--json]

Checks that PATH can be a knowledge base, and lists its top folders. Changes nothing."""
ADD_USAGE = """\
dog kb add PATH [--exclude GLOB] [--no-pull] [--here] [--encoding NAME] [--json]

Registers a folder of notes. For one that is registered, changes only the settings given.
  --exclude GLOB   leave these out, as in .gitignore; may be repeated
  --include GLOB   take back an --exclude
  --no-pull        never pull its repository
  --pull           pull, even if the base is only a part of that repository
  --here           show it only in this project, and in others where --here was given
  --everywhere     show it in every project, as a new base does
  --encoding NAME  for text files that are not Unicode, such as cp1251; or auto"""
REMOVE_USAGE = """\
dog kb remove PATH [--purge]

Drops a base. Its memories and summaries are put away, and return if it is added and scanned again.
  --purge  erase them for good"""
STATUS_USAGE = "dog kb status [--base PATH] [--json]\n\nShows the bases and their progress."


def run_scan(call: Call) -> None:
    from dog_memory.kb.scan import Scan, ScanOptions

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
    memories = _first([one_line(form.format_map(each)) for each in receipt["memories"]], 50)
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
        f"- {each['outcome'].capitalize()}: {excerpt(each['title'], 100)}"
        f" ({each['category']}; id: {each['id']})"
        for each in facts["memories"]
    ]
    folders = [
        f"- {_folder_label(name)}, {counted(each['files'], 'file')}: {'; '.join(each['themes'])}"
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
        "## Core memories (L1)": _first(memories, 60),
        "## Index (L2)": [excerpt(e, _LONGEST_LINE) for e in _first(folders, 15) + keywords],
        "## Notes": [f"- {note}" for note in facts["notes"]] + _skipped_lines(facts["skipped"], 8),
    }
    blocks = ("\n".join([name, *(lines or ["None."])]) for name, lines in sections.items())
    call.reply(facts, "\n\n".join(blocks))


def _first(lines: list[str], most: int) -> list[str]:
    return fit(lines, most=most, total=len(lines))


def _folder_label(name: str) -> str:
    return "(in no folder)" if name == "." else name


def _memory_of_base(call: Call) -> Memory:
    call.expect_no_words()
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
        f"{k} ({len(some):,}): {', '.join(_first(some, 10))}" for k, some in changes.items() if some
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
            f"  {_folder_label(k)}: {counted(s['files'], 'file')}, {s['tokens']:,} tokens"
            for k, s in largest
        ]
        yield from _first(sizes, 25)
    yield from _skipped_lines(runs.by_reason((s["path"], s["reason"]) for s in found["skipped"]), 3)


def _skipped_lines(skipped: Record, paths_each: int) -> list[str]:
    lines = []
    for reason, group in sorted(skipped.items(), key=lambda pair: -pair[1]["count"]):
        paths = shorten(", ".join(group["paths"][:paths_each]), 2 * _LONGEST_LINE)
        more = group["count"] - paths_each
        named = f"{paths} and {more:,} more" if more > 0 else paths
        lines.append(one_line(f"- Skipped {named}: {shorten(reason, _LONGEST_LINE)}"))
    return _first(lines, 50)


def _heading(facts: Record) -> Iterator[str]:
    commit = f" at commit {facts['commit'][:7]}" if facts["commit"] else ""
    end = f"finished {facts['finished']}" if facts["finished"] else "unfinished"
    yield f"Time: {facts['ts']}"
    yield f"Knowledge base: {facts['base']}{commit}"
    yield f"Run: started {facts['started']}, {end}"
    if facts["finished"] and facts["scanned"] > facts["finished"]:
        yield f"The latest scan, {facts['scanned']}, found nothing new since that run."


def run_inspect(call: Call) -> None:
    base, is_new = registry.planned(call.memory(), call.one("PATH"), lambda base: base.settings)
    listing, repository = Listing(base).walk(), Repository(base)
    files, left_out = len(listing.stamps), len(listing.left_out) + len(listing.unreachable)
    folders = dict(Counter(map(top_folder, sorted(listing.stamps))).most_common())
    facts = {"path": base.path, "files": files, "left_out": left_out, "folders": folders}
    facts |= {"repository": repository.root(), "part_of_repository": repository.is_larger}
    lines = [
        f"{base.path} ({'not registered' if is_new else 'registered'})",
        f"{counted(files, 'file')} to read, {left_out:,} left out. Top folders:",
        *_first([f"  {_folder_label(name)}: {count:,}" for name, count in folders.items()], 60),
    ]
    if repository.is_larger:
        lines.append(f"It is a part of the larger repository {facts['repository']}.")
    call.reply(facts | {"registered": not is_new}, lines)


def run_add(call: Call) -> None:
    memory = call.memory()
    base, is_new, notes = registry.add(memory, call.one("PATH"), partial(_changed, call))
    notes += Listing(base).walk().notes if call.has("--exclude") else []
    lines = [f"{'Registered' if is_new else 'Updated'} {base.path}", *_settings(base)]
    call.reply(_state(memory, base) | {"notes": notes}, lines + [f"Note: {each}" for each in notes])


def describe_add(call: Call) -> str:
    base, is_new = registry.planned(call.memory(), call.one("PATH"), partial(_changed, call))
    heading = (
        f"Register {base.path} as a knowledge base. The model will read its files, and what it"
        " learns will come up in conversations. dog does not edit the files."
        if is_new
        else f"Change the settings of the knowledge base {base.path} to:"
    )
    return "\n".join([heading, *_settings(base)])


def run_remove(call: Call) -> None:
    base, purge = _removal(call)
    registry.unregister(call.memory(), base, purge=purge)
    fate = "was erased" if purge else "is put away, and returns if you add and scan it again"
    say(f"Removed {base.path}. What was learned from it {fate}. Its files were not touched.")


def describe_remove(call: Call) -> str:
    base, purge = _removal(call)
    fate = "erased for good" if purge else "put away, and return if it is added again"
    return (
        f"Remove the knowledge base {base.path}. Its memories and summaries are {fate}."
        " Its files are not touched."
    )


def run_status(call: Call) -> None:
    call.expect_no_words()
    spelled, memory = call.value("--base"), call.memory()
    chosen = bases.registered() if spelled is None else [bases.choose(spelled)]
    states = [_state(memory, base) for base in chosen]
    blocks = (
        "\n".join([base.path, *(f"  {line}" for line in _progress(base, state)), *_settings(base)])
        for base, state in zip(chosen, states)
    )
    facts = {"bases": states, "pending": sum(state["pending"] for state in states)}
    call.reply(facts, "\n\n".join(blocks) or bases.none_registered())


def _changed(call: Call, base: Base) -> Record:
    """The settings of `base`, with those that `kb add` names."""
    for one, other in (("--pull", "--no-pull"), ("--here", "--everywhere")):
        if call.has(one) and call.has(other):
            raise call.error(f"Give {one} or {other}, not both")
    settings = dict(base.settings)
    if call.has("--exclude") or call.has("--include"):
        settings["exclude"] = registry.patterns_for(
            base, *map(call.values, ("--exclude", "--include"))
        )
    if call.has("--pull") or call.has("--no-pull"):
        settings["pull"] = call.has("--pull")
    if (encoding := call.value("--encoding")) is not None:
        settings["encoding"] = None if encoding == "auto" else registry.codec(encoding)
    if call.has("--here"):
        name = call.project().remote or call.project().main_root
        settings["projects"] = list(dict.fromkeys([*(base.projects or []), name]))
    elif call.has("--everywhere"):
        settings.pop("projects", None)
    return settings


def _state(memory: Memory, base: Base) -> Record:
    run, pending = runs.load(base), memory.summaries().pending(base)
    return {
        **{key: getattr(base, key) for key in ("path", "exclude", "pull", "encoding", "projects")},
        **{key: getattr(run, key) for key in ("files", "unselected", "scanned", "finished")},
        "missing": base.is_missing(),
        "learned": memory.summaries().count(base),
        "memories": memory.core.count(memory.core.selection(bases=[base.path])),
        "pending": pending,
        "only": run.only if pending else [],
        "newest": run.newest if pending else 0,
    }


def _removal(call: Call) -> tuple[Base, bool]:
    call.words += call.values("--base")
    return bases.choose(call.one("PATH")), call.has("--purge")


def _settings(base: Base) -> list[str]:
    repository = Repository(base)
    pull = f"{repository.root()}, fast-forward only"
    if base.pull is False:
        pull = "never"
    elif base.pull is None and repository.is_larger:
        pull = f"not until the user agrees, since it is a part of {repository.root()}"
    where = "every project" if base.projects is None else ", ".join(base.projects) or "no project"
    settings = {
        "Shown in": where,
        "Leaves out": ", ".join(base.exclude),
        "Pulls": pull if repository.exists else "",
        "Encoding": base.encoding,
    }
    return [f"  {name}: {value}" for name, value in settings.items() if value]


def _progress(base: Base, state: Record) -> Iterator[str]:
    if state["missing"]:
        yield base.why_missing()
    if not state["scanned"]:
        yield "Not scanned yet."
        return
    learned = f"{state['learned']:,} of {counted(state['files'], 'file')} learned"
    memories = counted(state["memories"], "core memory", "core memories")
    yield f"{learned}; {memories}, with the one that holds this path."
    if state["pending"]:
        selection = state["only"] + ([f"the newest {state['newest']:,}"] if state["newest"] else [])
        selected = f" (selected: {', '.join(selection)})" if selection else ""
        yield f"A run is unfinished: {counted(state['pending'], 'file')} pending{selected}."
    else:
        yield f"Nothing was pending at the last scan, {state['scanned']}."
    if state["unselected"]:
        yield f"{counted(state['unselected'], 'file')} outside the selection, for later."


SCAN = Verb(
    SCAN_USAGE,
    run_scan,
    switches=["--json", "--no-pull", "--all", "--confirm-removals"],
    options=["--base", "--only", "--newest"],
)
NEXT = Verb(NEXT_USAGE, run_next, options=["--base", "--limit", "--lane"])
RECORD = Verb(RECORD_USAGE, run_record, switches=["--json", "--next"], options=NEXT.options)
REPORT = Verb(REPORT_USAGE, run_report, options=["--base"])
INSPECT = Verb(INSPECT_USAGE, run_inspect)
STATUS = Verb(STATUS_USAGE, run_status, options=["--base"])
ADD = Verb(
    ADD_USAGE,
    run_add,
    switches=["--json", "--pull", "--no-pull", "--here", "--everywhere"],
    options=["--exclude", "--include", "--encoding"],
    describe=describe_add,
)
REMOVE = Verb(
    REMOVE_USAGE, run_remove, switches=["--purge"], options=["--base"], describe=describe_remove
)
