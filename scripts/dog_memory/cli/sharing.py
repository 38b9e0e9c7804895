"""`share`, `mute`, `unmute`, `import` and `sync`."""

from __future__ import annotations

import os
from functools import partial

from dog_memory.cli.upkeep import each_once, reply_for_each
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import secrets
from dog_memory.core.errors import DogError, remedy
from dog_memory.core.project import without_credentials
from dog_memory.core.text import counted, one_line
from dog_memory.learnings.display import secret_notices
from dog_memory.learnings.importing import Import
from dog_memory.learnings.save import store
from dog_memory.learnings.share import Share
from dog_memory.store.entry import TEAM
from dog_memory.store.memory import revising

SHARE_USAGE = """\
dog share ID… [--json]

Copies each learning to .dog/learnings/ID.json in the repository. Committing it is up to you."""
MUTE_USAGE = "dog mute ID [--json]\n\nHides one of the team's learnings from you alone."
UNMUTE_USAGE = "dog unmute [ID] [--json]\n\nShows a muted learning again. Without ID, lists them."
IMPORT_USAGE = """\
dog import PATH [--json]

Adds another store's learnings to this project. A second run adds only what is new. PATH is
  a learnings.jsonl of dog or gstack, or its folder, or
  Claude Code's memory folder, ~/.claude/projects/PROJECT/memory"""
_ROOM_IN_A_DIALOG = 6000

SYNC_USAGE = """\
dog sync [REMOTE] [--json]

Carries your learnings, their history and what was learned from notes to and from a private git
repository of yours. REMOTE is its address, and is remembered. It must be empty or dog's."""


def run_share(call: Call) -> None:
    def write(share: Share) -> dict[str, object]:
        share.write()
        did = "Already shared" if share.changes_nothing else "Shared"
        title = one_line(share.entry["title"])
        lines = [f'{did} "{title}" in {share.relative_path}', share.next_step()]
        if share.redacted:
            lines.append(secrets.notice(share.redacted))
        return {**share.entry, "path": share.path, "notes": lines}

    with revising():
        reply_for_each(call, map(write, each_once(call, partial(Share, call.memory()))))


def describe_share(call: Call) -> str:
    shares = each_once(call, partial(Share, call.memory()))
    return "\n\n".join(share.describe(_ROOM_IN_A_DIALOG // len(shares)) for share in shares)


def run_mute(call: Call) -> None:
    memory = call.memory()
    found = memory.get(call.one("ID"), [TEAM], even_hidden=True) or memory.require(call.one("ID"))
    forget = f"{remedy('forget')} {found.id}"
    if found.source != TEAM:
        raise DogError(f"{found.id} is your own, not the team's. Remove it with `{forget}`.")
    memory.set_muted(found.id, True)
    title = one_line(found.entry["title"])
    lines = [f'Muted "{title}" for you alone. To undo: {remedy("unmute")} {found.id}']
    if memory.get(found.id):
        lines.append(f"Your own copy is still shown. To remove it: {forget}")
    call.reply({"id": found.id, "muted": True, "notes": lines}, lines)


def run_unmute(call: Call) -> None:
    memory = call.memory()
    teams = partial(memory.get, sources=[TEAM], even_hidden=True)
    if not call.words:
        muted = [found.entry for found in map(teams, sorted(memory.muted())) if found]
        lines = [one_line(f"{entry['id']}: {entry['title']}") for entry in muted]
        return call.reply(muted, lines or "Nothing is muted.")
    entry_id = found.id if (found := teams(call.one("ID"))) else call.one("ID")
    if entry_id not in memory.muted():
        raise DogError(f'"{entry_id}" is not muted. `{remedy("unmute")}` lists what is.')
    memory.set_muted(entry_id, False)
    return call.reply({"id": entry_id, "muted": False}, f"Unmuted {entry_id}.")


def run_import(call: Call) -> None:
    memory = call.memory("Importing")
    source = Import(memory, call.one("PATH"))
    with revising():
        store(memory, source.compare(), [])
    stored = [each for each in source.savings if not each.is_repeat]
    source.known += len(source.savings) - len(stored)
    lines = [f"Imported {counted(len(stored), 'learning')} from the {source.kind} {source.path}"]
    if updated := sum(each.old is not None for each in stored):
        lines.append(f"{updated:,} of them replaced an earlier version.")
    facts = {
        "kind": source.kind,
        "imported": [each.entry for each in stored],
        "updated": updated,
        "known": source.known,
        "skipped": [{"where": where, "reason": why} for where, why in source.skipped],
        "broken_triggers": [{"where": where, "reason": why} for where, why in source.broken],
        "redacted": list(dict.fromkeys(kind for each in stored for kind in each.draft.redacted)),
    }
    call.reply(facts, lines + source.remarks(most=30) + secret_notices(stored))


def describe_import(call: Call) -> str:
    return Import(call.memory(), call.one("PATH")).describe()


def run_sync(call: Call) -> None:
    from dog_memory.sync.exchange import sync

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
    from dog_memory.sync.exchange import remembered_remote

    url = call.one("REMOTE").strip() if call.words else remembered_remote()
    if not url:
        raise DogError(f"Name an empty, private git repository once: {remedy('sync')} REMOTE")
    is_path = ":" not in url.partition("/")[0] or os.path.isabs(url)
    return os.path.abspath(os.path.expanduser(url)) if is_path else url


SHARE = Verb(SHARE_USAGE, run_share, describe=describe_share)
MUTE = Verb(MUTE_USAGE, run_mute)
UNMUTE = Verb(UNMUTE_USAGE, run_unmute)
IMPORT = Verb(IMPORT_USAGE, run_import, describe=describe_import)
SYNC = Verb(SYNC_USAGE, run_sync, describe=describe_sync)
