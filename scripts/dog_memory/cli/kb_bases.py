"""`kb inspect`, `kb add`, `kb remove` and `kb status`."""

from __future__ import annotations

from typing import Any

from dog_memory.cli.arguments import Arguments, parse
from dog_memory.cli.kb_report import folder_label
from dog_memory.cli.output import say, say_json
from dog_memory.core.project import find_project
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


def run_inspect(argv: list[str]) -> None:
    arguments = parse(argv, INSPECT_USAGE, switches=["--json"])
    base, is_new = registry.planned(arguments.one("PATH"), registry.Choices())
    facts: dict[str, Any] = {**reports.survey(base), "registered": not is_new}
    if arguments.has("--json"):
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


def run_add(argv: list[str]) -> None:
    arguments = _parse_add(argv)
    base, is_new = registry.add(arguments.one("PATH"), _choices(arguments))
    if arguments.has("--json"):
        say_json(reports.status(base))
    else:
        say("\n".join([f"{'Registered' if is_new else 'Updated'} {base.path}", *_settings(base)]))


def effect_of_add(argv: list[str]) -> str:
    arguments = _parse_add(argv)
    base, is_new = registry.planned(arguments.one("PATH"), _choices(arguments))
    heading = (
        f"Register {base.path} as a knowledge base. The model will read its files, and what it"
        " learns will surface in conversations. dog does not edit the files."
        if is_new
        else f"Change the settings of the knowledge base {base.path} to:"
    )
    return "\n".join([heading, *_settings(base)])


def run_remove(argv: list[str]) -> None:
    base, purge = _parse_remove(argv)
    registry.unregister(base, purge=purge)
    fate = "was erased" if purge else "is put away, and returns if you add and scan it again"
    say(f"Removed {base.path}. What was learned from it {fate}. Its files were not touched.")


def effect_of_remove(argv: list[str]) -> str:
    base, purge = _parse_remove(argv)
    fate = "erased for good" if purge else "put away, and return if it is added again"
    return (
        f"Remove the knowledge base {base.path}. Its memories and summaries are {fate}."
        " Its files are not touched."
    )


def run_status(argv: list[str]) -> None:
    arguments = parse(argv, STATUS_USAGE, switches=["--json"], options=["--base"])
    arguments.none()
    spelled = arguments.value("--base")
    chosen = bases.registered() if spelled is None else [bases.choose(spelled)]
    states = [reports.status(base) for base in chosen]
    if arguments.has("--json"):
        say_json({"bases": states, "pending": sum(state["pending"] for state in states)})
        return
    blocks = (
        "\n".join([base.path, *_progress(base, state), *_settings(base)])
        for base, state in zip(chosen, states)
    )
    say("\n\n".join(blocks) or bases.none_registered())


def _parse_add(argv: list[str]) -> Arguments:
    switches = ["--json", "--pull", "--no-pull", "--here", "--everywhere"]
    options = ["--exclude", "--include", "--encoding"]
    arguments = parse(argv, ADD_USAGE, switches=switches, options=options)
    for one, other in (("--pull", "--no-pull"), ("--here", "--everywhere")):
        if arguments.has(one) and arguments.has(other):
            raise arguments.error(f"Give {one} or {other}, not both")
    return arguments


def _choices(arguments: Arguments) -> registry.Choices:
    return registry.Choices(
        exclude=arguments.values("--exclude"),
        include=arguments.values("--include"),
        pull=False if arguments.has("--no-pull") else arguments.has("--pull") or None,
        encoding=arguments.value("--encoding"),
        project=find_project() if arguments.has("--here") else None,
        everywhere=arguments.has("--everywhere"),
    )


def _parse_remove(argv: list[str]) -> tuple[Base, bool]:
    arguments = parse(argv, REMOVE_USAGE, switches=["--purge"], options=["--base"])
    arguments.words += arguments.values("--base")
    return bases.choose(arguments.one("PATH")), arguments.has("--purge")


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
