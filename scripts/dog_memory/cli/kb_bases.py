"""`kb inspect`, `kb add`, `kb remove` and `kb status`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from dog_memory.cli.kb_learn import first, folder_label
from dog_memory.cli.output import say
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.text import counted
from dog_memory.kb import registry, runs
from dog_memory.kb.pull import Repository
from dog_memory.kb.walk import Listing, top_folder
from dog_memory.store import bases
from dog_memory.store.bases import Base
from dog_memory.store.memory import Memory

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
        *first([f"  {folder_label(name)}: {count:,}" for name, count in folders.items()], 60),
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
    call.none()
    spelled, memory = call.value("--base"), call.memory()
    chosen = bases.registered() if spelled is None else [bases.choose(spelled)]
    states = [_state(memory, base) for base in chosen]
    blocks = (
        "\n".join([base.path, *(f"  {line}" for line in _progress(base, state)), *_settings(base)])
        for base, state in zip(chosen, states)
    )
    facts = {"bases": states, "pending": sum(state["pending"] for state in states)}
    call.reply(facts, "\n\n".join(blocks) or bases.none_registered())


def _changed(call: Call, base: Base) -> dict[str, Any]:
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


def _state(memory: Memory, base: Base) -> dict[str, Any]:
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


def _progress(base: Base, state: dict[str, Any]) -> Iterator[str]:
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
