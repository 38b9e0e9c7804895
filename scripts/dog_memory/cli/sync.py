"""`sync`."""

from __future__ import annotations

import os

from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.errors import DogError, remedy
from dog_memory.core.remotes import without_credentials
from dog_memory.core.text import counted
from dog_memory.sync.exchange import remembered_remote, sync

USAGE = """\
dog sync [REMOTE] [--json]

Carries your learnings, their history and what was learned from notes to and from a private git
repository of yours. REMOTE is its address, and is remembered. It must be empty or dog's."""


def run_sync(call: Call) -> None:
    url = _remote(call)
    counts, shown = sync(url), without_credentials(url)
    sent, received = (counted(counts[key], "entry", "entries") for key in ("sent", "received"))
    lines = [f"Synced with {shown}: {sent} changed there, {received} here."]
    if counts["conflicts"]:
        edited = counted(counts["conflicts"], "entry was", "entries were")
        lines.append(f"{edited} edited on two machines. Both versions stay: {remedy('review')}")
    if counts["purged"]:
        carried = counted(counts["purged"], "purge")
        lines.append(f"Carried {carried}. The repository's git history still has the text.")
    call.reply({"remote": shown, **counts, "notes": lines}, lines)


def describe_sync(call: Call) -> str:
    return (
        "Send the learnings of all your projects, their history and what was learned from your"
        f" notes to {without_credentials(_remote(call))}, and take in what your other machines"
        " have saved, forgotten and purged. The repository should be private."
    )


def _remote(call: Call) -> str:
    url = call.one("REMOTE").strip() if call.words else remembered_remote()
    if not url:
        raise DogError(f"Name an empty, private git repository once: {remedy('sync')} REMOTE")
    is_path = ":" not in url.partition("/")[0] or os.path.isabs(url)
    return os.path.abspath(os.path.expanduser(url)) if is_path else url


SYNC = Verb(USAGE, run_sync, describe=describe_sync)
