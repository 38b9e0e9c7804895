"""`search` and `show`."""

from __future__ import annotations

import os

from dog_memory.cli.arguments import Arguments, HelpRequest, parse
from dog_memory.cli.output import MAX_CHARACTERS, Progress, say, say_json, warn
from dog_memory.core.clock import parse_since
from dog_memory.core.errors import in_client
from dog_memory.core.files import allow_many_open_files
from dog_memory.core.paths import knowledge_home
from dog_memory.core.project import Project, find_project
from dog_memory.learnings import display, listing
from dog_memory.learnings.finding import Request, Results, find
from dog_memory.learnings.library import Library
from dog_memory.store import freshness

SEARCH_USAGE = """\
dog search [WORDS…] [--tag T] [--since 7d] [--files P] [--all] [--kb] [--limit N] [--json]

With words, best match first; without, newest first. After --, everything is words.
  --tag T     only learnings with this tag; may be repeated
  --since S   only those saved in the last 24h, 7d, 2w or 3m, or since a date
  --files P   only those that cite a path with P in it
  --all       every project's learnings
  --kb        search the knowledge bases instead
  --limit N   how many to show (20)"""
SHOW_USAGE = "dog show ID [--json]\n\nPrints a learning or a core memory in full."
SWITCHES = ("--all", "--kb", "--json")
OPTIONS = ("--tag", "--since", "--files", "--limit")
_ROOM_FOR_NOTICES = 2000
_FOR_THE_USER_ONLY = (
    "Other projects were left out, because only the user may see them. They can type"
    " /dog:learnings --all, or with hooks off run this command in a terminal of their own."
)


def run_search(argv: list[str]) -> None:
    if argv == ["--help"]:
        raise HelpRequest(SEARCH_USAGE)
    arguments = parse_search(argv)
    if arguments.has("--kb"):
        from dog_memory.cli.kb import run_kb

        passed_on = [f"--limit={limit}" for limit in arguments.values("--limit")]
        run_kb(
            ["search", *passed_on, *["--json"] * arguments.has("--json"), "--", *arguments.words]
        )
        return
    if arguments.has("--all") and in_client():
        del arguments.given["--all"]
        warn(_FOR_THE_USER_ONLY)
    library = Library(find_project(), Progress("Indexing"))
    results, notices = search(library, arguments)
    for notice in notices:
        warn(notice)
    if arguments.has("--json"):
        verdicts = freshness.check(library.project, results.found)
        say_json([display.as_json(*pair) for pair in zip(results.found, verdicts)])
        if results.left_out:
            warn(listing.left_out_notice(results, len(results.found)))
    else:
        say(answer(library, arguments, results))


def run_show(argv: list[str]) -> None:
    arguments = parse(argv, SHOW_USAGE, switches=["--json"])
    library = Library(find_project(), Progress("Indexing"))
    entry_id = arguments.one("ID")
    stored = library.look_up(entry_id) or library.look_up(entry_id, library.of_other_projects())
    if stored is None:
        from dog_memory.learnings.forget import why_gone

        raise why_gone(library, entry_id)
    [verdict] = freshness.check(library.project, [stored], thorough=True)
    if arguments.has("--json"):
        say_json(display.as_json(stored, verdict))
    else:
        say(display.in_full(stored, verdict))


def parse_search(argv: list[str]) -> Arguments:
    return parse(argv, SEARCH_USAGE, switches=SWITCHES, options=OPTIONS, lenient=True)


def search(library: Library, arguments: Arguments) -> tuple[Results, list[str]]:
    """What matches, and warnings about the stores."""
    since = arguments.value("--since")
    request = Request(
        " ".join(arguments.words),
        tags=arguments.values("--tag"),
        files=[_within(library.project, part) for part in arguments.values("--files")],
        since=None if since is None else parse_since(since),
        limit=arguments.number("--limit", 20),
    )
    catalogs = library.learnings()
    if arguments.has("--all"):
        allow_many_open_files()
        catalogs += library.of_other_projects()
    results = find(library, catalogs, request)
    return results, library.reading(catalogs, lambda: listing.damage_notices(catalogs))


def answer(library: Library, arguments: Arguments, results: Results) -> str:
    words = " ".join(arguments.words).strip()
    filters = [
        f"{option} {value}"
        for option in ("--tag", "--since", "--files")
        for value in arguments.values(option)
    ]
    room = MAX_CHARACTERS - _ROOM_FOR_NOTICES if in_client() else None
    text = listing.as_text(library, results, words or " ".join(filters), room)
    if words and _matches_knowledge(library.project, words):
        return f"{text}\n\nThe knowledge base matches too: add --kb to see its hits."
    return text


def _within(project: Project, part: str) -> str:
    """Entries cite files from the project's root, so a full path is cut to that."""
    return (os.path.isabs(part) and project.relative(part)) or part


def _matches_knowledge(project: Project, words: str) -> bool:
    if not os.path.exists(knowledge_home("config.json")):
        return False
    from dog_memory.kb.surface import has_match

    return has_match(project, words)
