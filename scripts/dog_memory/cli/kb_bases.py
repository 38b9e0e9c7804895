"""`kb inspect`, `kb add`, `kb remove` and `kb status`."""

from __future__ import annotations

from typing import Any

from dog_memory.cli.kb_learn import folder_label
from dog_memory.cli.output import say, say_json
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.text import counted
from dog_memory.kb import registry, reports
from dog_memory.kb.pull import Repository
from dog_memory.store import bases
from dog_memory.store.bases import Base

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
  --here           surface it only in this project, and in others where --here was given
  --everywhere     surface it in every project, as a new base does
  --encoding NAME  for text files that are not Unicode, such as cp1251; or auto"""
REMOVE_USAGE = """\
dog kb remove PATH [--purge]

Drops a base. Its memories and summaries are put away, and return if it is added and scanned again.
  --purge  erase them for good"""
STATUS_USAGE = "dog kb status [--base PATH] [--json]\n\nShows the bases and their progress."
_MOST_FOLDERS = 60


def run_inspect(call: Call) -> None:
    base, is_new = registry.planned(call.one("PATH"), registry.Choices())
    facts: dict[str, Any] = {**reports.survey(base), "registered": not is_new}
    if call.has("--json"):
        say_json(facts)
        return
    folders = [f"  {folder_label(name)}: {count:,}" for name, count in facts["folders"].items()]
    lines = [
        f"{base.path} ({'not ' * is_new}registered)",
        f"{counted(facts['files'], 'file')} to read, {facts['left_out']:,} left out. Top folders:",
        *folders[:_MOST_FOLDERS],
    ]
    if len(folders) > _MOST_FOLDERS:
        lines.append(f"  … and {len(folders) - _MOST_FOLDERS:,} smaller ones")
    if facts["part_of_repository"]:
        lines.append(f"It is a part of the larger repository {facts['repository']}.")
    say("\n".join(lines))


def run_add(call: Call) -> None:
    base, is_new = registry.add(call.one("PATH"), _choices(call))
    call.reply(
        reports.status(base),
        [f"{'Registered' if is_new else 'Updated'} {base.path}", *_settings(base)],
    )


def describe_add(call: Call) -> str:
    base, is_new = registry.planned(call.one("PATH"), _choices(call))
    heading = (
        f"Register {base.path} as a knowledge base. The model will read its files, and what it"
        " learns will surface in conversations. dog does not edit the files."
        if is_new
        else f"Change the settings of the knowledge base {base.path} to:"
    )
    return "\n".join([heading, *_settings(base)])


def run_remove(call: Call) -> None:
    base, purge = _removal(call)
    registry.unregister(base, purge=purge)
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
    spelled = call.value("--base")
    chosen = bases.registered() if spelled is None else [bases.choose(spelled)]
    states = [reports.status(base) for base in chosen]
    if call.has("--json"):
        say_json({"bases": states, "pending": sum(state["pending"] for state in states)})
        return
    blocks = (
        "\n".join([base.path, *_progress(base, state), *_settings(base)])
        for base, state in zip(chosen, states)
    )
    say("\n\n".join(blocks) or bases.none_registered())


def _choices(call: Call) -> registry.Choices:
    for one, other in (("--pull", "--no-pull"), ("--here", "--everywhere")):
        if call.has(one) and call.has(other):
            raise call.error(f"Give {one} or {other}, not both")
    return registry.Choices(
        exclude=call.values("--exclude"),
        include=call.values("--include"),
        pull=False if call.has("--no-pull") else call.has("--pull") or None,
        encoding=call.value("--encoding"),
        project=call.project() if call.has("--here") else None,
        everywhere=call.has("--everywhere"),
    )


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
        "Surfaces in": where,
        "Leaves out": ", ".join(base.exclude),
        "Pulls": pull if repository.exists else "",
        "Encoding": base.encoding,
    }
    return [f"  {name}: {value}" for name, value in settings.items() if value]


def _progress(base: Base, state: dict[str, Any]) -> list[str]:
    lines = [base.why_missing()] * state["missing"]
    if not state["scanned"]:
        return [f"  {line}" for line in [*lines, "Not scanned yet."]]
    memories = counted(state["memories"], "core memory", "core memories")
    memories += ", with the one that holds this path"
    lines.append(f"{state['learned']:,} of {counted(state['files'], 'file')} learned; {memories}.")
    if state["pending"]:
        selection = [*state["only"], *[f"the newest {state['newest']:,}"] * bool(state["newest"])]
        selected = f" (selected: {', '.join(selection)})" if selection else ""
        lines.append(f"A run is unfinished: {counted(state['pending'], 'file')} pending{selected}.")
    else:
        lines.append(f"Nothing was pending at the last scan, {state['scanned']}.")
    if state["unselected"]:
        lines.append(f"{counted(state['unselected'], 'file')} outside the selection, for later.")
    return [f"  {line}" for line in lines]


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
