"""`view`."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.errors import DogError, in_claude_code
from dog_memory.core.files import write_atomically
from dog_memory.core.paths import cache_path, read_start, with_tilde
from dog_memory.core.text import counted, encode
from dog_memory.learnings.page.document import cards, document

USAGE = """\
dog view [--output F [--force]] [--json]

Writes a page with every project's learnings and the core memories, and opens it in the browser.
  --output F   write it to F instead, and do not open it
  --force      overwrite F even if it holds something other than this page"""
_TITLE = "<title>What dog remembers</title>"  # The page of every release starts with it.


def run_view(call: Call) -> None:
    call.none()
    output = call.value("--output")
    path = cache_path("view", "memory.html") if output is None else _writable(output)
    # Inside Claude Code, the approval hook has asked.
    if not (call.has("--force") or in_claude_code()) and describe_view(call):
        raise DogError(
            f"{path} holds something other than dog's page, so it was left alone."
            " Give --output another name, or add --force to overwrite it."
        )
    shown = cards(call.memory(everywhere=True))
    write_atomically(path, encode(document(shown)))
    is_open = output is None and _open_in_browser(path)
    lines = [f"Wrote {counted(len(shown), 'entry', 'entries')} to {with_tilde(path)}"]
    if output is not None:
        lines.append("It holds all your projects, and `forget --purge` does not reach this copy.")
    elif not is_open:
        lines.append(f"No browser could be started. Open {Path(path).as_uri()} yourself.")
    call.reply({"path": path, "entries": len(shown), "opened": is_open}, lines)


def describe_view(call: Call) -> str:
    """Only overwriting something other than an earlier page needs approval."""
    path = os.path.realpath(_absolute(call.value("--output") or ""))
    if not (os.path.isfile(path) and os.path.getsize(path)):
        return ""
    start = read_start(path)[:1000]
    if start.startswith("<!doctype html>") and _TITLE in start:
        return ""
    return f"Overwrite {with_tilde(path)} with dog's page. What it holds now cannot be restored."


def _absolute(output: str) -> str:
    return os.path.abspath(os.path.expanduser(output))


def _writable(output: str) -> str:
    path = _absolute(output)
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


VIEW = Verb(
    USAGE, run_view, switches=["--force", "--json"], options=["--output"], describe=describe_view
)
