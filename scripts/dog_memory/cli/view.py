"""`view`."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from dog_memory.cli.arguments import parse
from dog_memory.cli.output import Progress, say, say_json
from dog_memory.core.errors import DogError
from dog_memory.core.files import write_atomically
from dog_memory.core.paths import cache_path, with_tilde
from dog_memory.core.project import find_project
from dog_memory.core.text import counted, encode
from dog_memory.learnings.library import Library
from dog_memory.learnings.page.contents import cards
from dog_memory.learnings.page.document import document

USAGE = """\
dog view [--output F] [--json]

Writes a page with every project's learnings and the core memories, and opens it in the browser.
  --output F   write it to F instead, and do not open it"""


def run_view(argv: list[str]) -> None:
    arguments = parse(argv, USAGE, switches=["--json"], options=["--output"])
    arguments.none()
    output = arguments.value("--output")
    path = cache_path("view", "memory.html") if output is None else _writable(output)
    shown = cards(Library(find_project(), Progress("Indexing")))
    write_atomically(path, encode(document(shown)))
    is_open = output is None and _open_in_browser(path)
    if arguments.has("--json"):
        say_json({"path": path, "entries": len(shown), "opened": is_open})
        return
    lines = [f"Wrote {counted(len(shown), 'entry', 'entries')} to {with_tilde(path)}"]
    if output is not None:
        lines.append("It holds all your projects, and `forget --purge` does not reach this copy.")
    elif not is_open:
        lines.append(f"No browser could be started. Open {Path(path).as_uri()} yourself.")
    say("\n".join(lines))


def _writable(output: str) -> str:
    path = os.path.abspath(os.path.expanduser(output))
    if os.path.exists(path) and not os.path.isfile(path):
        raise DogError(f"{path} is not a regular file. Give --output a name such as memory.html.")
    return path


def _open_in_browser(path: str) -> bool:
    """The browser gets none of dog's streams: it would chatter on them, and keep them open."""
    import webbrowser

    os.environ.pop("TERM", None)  # With it, a text browser might take over the terminal.
    kept = {stream.fileno(): os.dup(stream.fileno()) for stream in (sys.stdout, sys.stderr)}
    try:
        with open(os.devnull, "wb") as nowhere:
            for number in kept:
                os.dup2(nowhere.fileno(), number)
            return webbrowser.open(Path(path).as_uri())
    finally:
        for number, copy in kept.items():
            os.dup2(copy, number)
            os.close(copy)
