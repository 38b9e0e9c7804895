"""`share`, `mute` and `unmute`."""

from __future__ import annotations

from dog_memory.cli.arguments import parse
from dog_memory.cli.output import Progress, say, say_json
from dog_memory.core import secrets
from dog_memory.core.errors import remedy
from dog_memory.core.project import find_project
from dog_memory.core.text import one_line
from dog_memory.learnings import share
from dog_memory.learnings.library import Library
from dog_memory.learnings.sources import TEAM

SHARE_USAGE = """\
dog share ID [--json]

Copies a learning to .dog/learnings/ID.json in the repository. Committing it is up to you."""
MUTE_USAGE = "dog mute ID [--json]\n\nHides one of the team's learnings from you alone."
UNMUTE_USAGE = "dog unmute [ID] [--json]\n\nShows a muted learning again. Without ID, lists them."


def run_share(argv: list[str]) -> None:
    arguments = parse(argv, SHARE_USAGE, switches=["--json"])
    library = Library(find_project(), Progress("Indexing"))
    shared = share.share(library, arguments.one("ID"))
    title, path = one_line(shared.entry["title"]), shared.relative_path
    lines = [f'{"Already shared" if shared.changes_nothing() else "Shared"} "{title}" in {path}']
    if share.ignored_by_git(library.project, [path]):
        lines.append("git ignores that file. Take .dog out of the ignore rules, then commit it.")
    else:
        lines.append("The team gets it once you commit and push that file.")
    if shared.redacted:
        lines.append(secrets.notice(shared.redacted))
    if arguments.has("--json"):
        say_json({**shared.entry, "path": shared.path, "notes": lines})
    else:
        say("\n".join(lines))


def run_mute(argv: list[str]) -> None:
    arguments = parse(argv, MUTE_USAGE, switches=["--json"])
    library = Library(find_project(), Progress("Indexing"))
    stored = share.mute(library, arguments.one("ID"))
    title = one_line(stored.entry["title"])
    lines = [f'Muted "{title}" for you alone. To undo: {remedy("unmute")} {stored.id}']
    if library.require(stored.id).source.kind != TEAM:
        lines.append(f"Your own copy is still shown. To remove it: {remedy('forget')} {stored.id}")
    if arguments.has("--json"):
        say_json({"id": stored.id, "muted": True, "notes": lines})
    else:
        say("\n".join(lines))


def run_unmute(argv: list[str]) -> None:
    arguments = parse(argv, UNMUTE_USAGE, switches=["--json"])
    library = Library(find_project(), Progress("Indexing"))
    result: object
    if arguments.words:
        entry_id = share.unmute(library, arguments.one("ID"))
        result, text = {"id": entry_id, "muted": False}, f"Unmuted {entry_id}."
    else:
        result = entries = [stored.entry for stored in share.muted(library)]
        lines = [one_line(f"{entry['id']}: {entry['title']}") for entry in entries]
        text = "\n".join(lines) or "Nothing is muted."
    if arguments.has("--json"):
        say_json(result)
    else:
        say(text)
