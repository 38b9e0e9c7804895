"""`pin`, `unpin`, `forget`, `restore`, `review` and `view`."""

from __future__ import annotations

import gc
import os
from functools import partial

from dog_memory.cli.output import MAX_CHARACTERS
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import clock
from dog_memory.core.errors import DogError, explain, in_client, remedy
from dog_memory.core.files import write_atomically
from dog_memory.core.paths import cache_path, read_start, with_tilde
from dog_memory.core.text import ANY, counted, encode, fit, one_line
from dog_memory.learnings.display import named, question, quoted, triggers_in_words
from dog_memory.learnings.forget import Purge, Restoring, forgettable, purgeable
from dog_memory.learnings.save import save, weighty_effects
from dog_memory.store.entries import FORGOTTEN, Entries
from dog_memory.store.entry import TEAM
from dog_memory.store.memory import revising

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TypeVar

    from dog_memory.learnings.share import Share
    from dog_memory.store.entry import Entry, Found

    Named = TypeVar("Named", Found, Purge, Share)

PIN_USAGE = "dog pin ID… [--json]\n\nStarts every session with these entries."
UNPIN_USAGE = "dog unpin ID… [--json]\n\nStops starting every session with these entries."
FORGET_USAGE = """\
dog forget ID… [--purge] [--json]

Moves learnings or core memories to history, from where `restore` brings them back.
  --purge   erase them and their earlier versions from every file of dog's, for good"""
RESTORE_USAGE = """\
dog restore [ID] [--json]

Brings back a forgotten entry, or the version before an update. Without ID, lists history."""
REVIEW_USAGE = """\
dog review [--limit N] [--json]

Lists the entries that are stale, at odds, nearly the same, told again, usually overruled, or
recalled all the time, and those that lack a trigger, a kind or cues. Changes nothing.
  --limit N   how many of each kind to show (10); --json gives all"""
VIEW_USAGE = """\
dog view [--output F [--force]] [--json]

Writes a page with every project's learnings and the core memories, and opens it in the browser.
  --output F   write it to F instead, and do not open it
  --force      overwrite F even if it holds something other than this page"""
_TITLE = "<title>What dog remembers</title>"  # The page of every release starts with it.
_MOST_IN_HISTORY = 50
_ROOM_FOR_HEADINGS = 1500


def run_pin(call: Call, is_pinned: bool = True) -> None:
    def change(found: Found) -> Entry:
        entry = {key: each for key, each in found.entry.items() if key != "pinned"}
        entry |= {"pinned": True} if is_pinned else {}
        did = "Pinned" if is_pinned else "Unpinned"
        if bool(found.entry.get("pinned")) == is_pinned:
            did = "Already pinned:" if is_pinned else "Was not pinned:"
        elif found.source == TEAM:  # It becomes the user's own.
            entry = save(memory, {"replaces": found.id, "pinned": True})[0].entry
        elif isinstance(found.place, Entries):  # An update would vouch for its files.
            memory.save([entry], found.place, [found.id])
        return {**entry, "notes": [f"{did} {named(entry)}"]}

    memory = call.memory()
    with revising():
        reply_for_each(call, map(change, each_once(call, memory.require)))


def describe_pin(call: Call) -> str:
    shown = (quoted(found.entry) for found in each_once(call, call.memory().require))
    return "Pin this, so that every session starts with it.\n" + "\n\n".join(shown)


def run_forget(call: Call) -> None:
    def purge(each: Purge) -> Entry:
        return {"id": each.id, "purged": True, "notes": each.run(memory)}

    def retire(found: Found) -> Entry:
        memory.retire(found.id, FORGOTTEN)
        title = one_line(found.entry["title"])
        lines = [f'Forgot "{title}". To undo: {remedy("restore")} {found.id}']
        if found.id in memory.team.ids():
            lines.append(f"The team's copy stays. To hide it: {remedy('mute')} {found.id}")
        return {"id": found.id, "purged": False, "notes": lines}

    memory = call.memory()
    with revising():
        if call.has("--purge"):
            reply_for_each(call, map(purge, each_once(call, partial(purgeable, memory))))
        else:
            reply_for_each(call, map(retire, each_once(call, partial(forgettable, memory))))


def describe_forget(call: Call) -> str:
    memory = call.memory()
    if call.has("--purge"):
        return "\n".join(p.describe(memory) for p in each_once(call, partial(purgeable, memory)))
    shown = (quoted(f.entry) for f in each_once(call, partial(forgettable, memory)))
    return "Forget this. It goes to history and can be restored.\n" + "\n\n".join(shown)


def each_once(call: Call, look_up: Callable[[str], Named]) -> list[Named]:
    """What each ID stands for. All are looked up before the caller changes any."""
    if not call.words:
        raise call.error("Give one ID or more")
    return list({each.id: each for each in map(look_up, call.words)}.values())


def reply_for_each(call: Call, results: Iterable[Entry]) -> None:
    """Print the `notes` of each result, also of those that were made before one failed."""
    done: list[Entry] = []
    try:
        done.extend(results)
    except (DogError, OSError) as error:
        if not done:
            raise
        ids = ", ".join(each["id"] for each in done)
        raise DogError(f"{explain(error)} It was done for {ids}, and for no other.") from None
    finally:
        if done:
            notes = [line for each in done for line in each["notes"]]
            call.reply(done if len(call.words) > 1 else done[0], notes)


def run_restore(call: Call) -> None:
    memory = call.memory()
    if call.words:
        with revising():
            restoring = Restoring(memory, call.one("ID"))
            restoring.run(memory)
        entry = restoring.entry
        return call.reply(
            entry, "\n  ".join([f"Restored {named(entry)}", *triggers_in_words(entry)])
        )
    past = [entry for _, entry in reversed(memory.history())]
    hows = (f"{e.get('retired', 'retired')} {clock.day(e.get('retired_ts'))}" for e in past)
    lines = (one_line(f"{each['id']} {how}: {each['title']}") for each, how in zip(past, hows))
    more = "{:,} older ones not shown; --json gives all."
    listed = fit(lines, most=_MOST_IN_HISTORY, total=len(past), more=more)
    return call.reply(past, listed or "History is empty: there is nothing to restore.")


def describe_restore(call: Call) -> str:
    """It needs approval where saving that version would."""
    if not call.words:
        return ""
    memory = call.memory()
    past = Restoring(memory, call.one("ID"))
    effects = weighty_effects(memory, past.entry, past.place.source, past.live)
    return question(["Restore this", *effects], past.entry) if effects else ""


def run_review(call: Call) -> None:
    from dog_memory.learnings.review import Review
    from dog_memory.recall.brief import rules_left_out

    call.expect_no_words()
    limit, memory = call.number("--limit", 10), call.memory()
    gc.disable()  # A review makes a great many small sets and no cycles to collect.
    review = Review(memory, rules_fit=not rules_left_out(memory))
    room = MAX_CHARACTERS - _ROOM_FOR_HEADINGS if in_client() else ANY
    call.reply(review.as_json() if call.has("--json") else None, review.as_text(limit, room))


def run_view(call: Call) -> None:
    from dog_memory.learnings import page

    call.expect_no_words()
    output = call.value("--output")
    path = cache_path("view", "memory.html") if output is None else _output_of(call)
    if os.path.exists(path) and not os.path.isfile(path):
        raise DogError(f"{path} is not a regular file. Give --output a name such as memory.html.")
    # Inside Claude Code, the approval hook has asked.
    if not (call.has("--force") or in_client()) and describe_view(call):
        raise DogError(
            f"{path} holds something other than dog's page, so it was left alone."
            " Give --output another name, or add --force to overwrite it."
        )
    cards = page.cards(call.memory(everywhere=True))
    write_atomically(path, encode(page.document(cards)))
    is_open = output is None and page.open_in_browser(path)
    lines = [f"Wrote {counted(len(cards), 'entry', 'entries')} to {with_tilde(path)}"]
    if output is not None:
        lines.append("It holds all your projects, and `forget --purge` does not reach this copy.")
    elif not is_open:
        lines.append("No browser could be started. Open that file yourself.")
    call.reply({"path": path, "entries": len(cards), "opened": is_open}, lines)


def describe_view(call: Call) -> str:
    """Only overwriting something other than an earlier page needs approval."""
    path = os.path.realpath(_output_of(call))
    if not (os.path.isfile(path) and os.path.getsize(path)):
        return ""
    start = read_start(path)[:1000]
    if start.startswith("<!doctype html>") and _TITLE in start:
        return ""
    return f"Overwrite {with_tilde(path)} with dog's page. What it holds now cannot be restored."


def _output_of(call: Call) -> str:
    return os.path.abspath(os.path.expanduser(call.value("--output") or ""))


PIN = Verb(PIN_USAGE, run_pin, describe=describe_pin)
UNPIN = Verb(UNPIN_USAGE, partial(run_pin, is_pinned=False))
FORGET = Verb(FORGET_USAGE, run_forget, switches=["--purge", "--json"], describe=describe_forget)
RESTORE = Verb(RESTORE_USAGE, run_restore, describe=describe_restore)
REVIEW = Verb(REVIEW_USAGE, run_review, options=["--limit"])
VIEW = Verb(
    VIEW_USAGE,
    run_view,
    switches=["--force", "--json"],
    options=["--output"],
    describe=describe_view,
)
