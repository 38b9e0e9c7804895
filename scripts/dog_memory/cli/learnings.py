"""`save`, `learn`, `pin`, `unpin`, `forget`, `restore` and `review`."""

from __future__ import annotations

import gc
import os
import sys
from functools import partial

from dog_memory.cli.output import MAX_CHARACTERS, say, say_json, warn
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import clock
from dog_memory.core.errors import DogError, explain, in_client, remedy
from dog_memory.core.text import ANY, decode, fit, one_line
from dog_memory.learnings import display
from dog_memory.learnings.save import Saving, followed_up, save, save_file, why_approval
from dog_memory.store.entries import FORGOTTEN, Entries
from dog_memory.store.entry import GLOBAL, MAX_ENTRY_BYTES, RULE, TEAM, as_list
from dog_memory.store.memory import Memory, revising

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TypeVar

    from dog_memory.learnings.forget import Purge
    from dog_memory.learnings.share import Share
    from dog_memory.store.entry import Entry, Found

    Named = TypeVar("Named", Found, Purge, Share)

SAVE_USAGE = """\
dog save FILE [--json]

FILE, or - for stdin, holds a draft, an array of drafts, or one draft a line:
  {"title": "…", "body": "…", "tags": ["…"], "files": ["…"], "cues": ["…"]}
Only body or title is needed. A draft may add "kind": "rule", "triggers", "pinned": true,
"scope": "global", "keep_secrets": true, or "replaces": ID to update that entry; with no new text
it confirms or pins it. To save a plain sentence, use `dog learn`."""
LEARN_USAGE = """\
dog learn [TEXT…] [--tag T] [--file P] [--rule] [--pin] [--global] [--keep-secrets] [--json]

Saves TEXT, or without it what comes on stdin. Its first line is the title. After --, all is text.
  --tag T, --file P   a tag, or a file that it is about; each may be repeated
  --rule              it holds whatever the task, so every session starts with its title
  --pin               every session starts with all of it
  --global            it is for all your projects
  --keep-secrets      do not redact what looks like a secret"""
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
# What each switch of `learn` adds to the draft.
_SWITCHES: dict[str, Entry] = {
    "--rule": {"kind": RULE},
    "--pin": {"pinned": True},
    "--global": {"scope": GLOBAL},
    "--keep-secrets": {"keep_secrets": True},
}
_MOST_IN_HISTORY = 50
_ROOM_FOR_HEADINGS = 1500


def run_save(call: Call) -> None:
    source = " ".join(call.words)
    is_sentence = len(source.split()) > 1 or not source.isascii()
    is_file = os.path.lexists(os.path.expanduser(source)) or source.startswith(("/", "~/", "./"))
    if is_sentence and not is_file:
        hint = 'save takes a JSON file, and found none. To save a sentence, run: dog learn "TEXT"'
        raise call.error(hint) if len(call.words) > 1 else DogError(hint)
    memory = call.memory("Saving")
    _report(call, memory, save_file(memory, call.one("FILE")))


def describe_save(call: Call) -> str:
    return why_approval(call.memory(), call.peek(call.one("FILE")))


def run_learn(call: Call) -> None:
    text = " ".join(call.words)
    if text == "-" or not (text or sys.stdin.isatty()):
        try:
            text = decode(sys.stdin.buffer.read(4 * MAX_ENTRY_BYTES + 4), prose=True)
        except ValueError:
            raise DogError("The input is not text that dog can read. Give it as UTF-8.") from None
    if not text.strip():
        raise call.error("Give the TEXT to save")
    memory = call.memory("Saving")
    _report(call, memory, followed_up(memory, save(memory, _draft_of(call, text))))


def describe_learn(call: Call) -> str:
    text = " ".join(call.words).strip()
    return why_approval(
        call.memory(), _draft_of(call, "(its input)" if text in ("", "-") else text)
    )


def _draft_of(call: Call, text: str) -> Entry:
    tags = as_list(",".join(call.values("--tag") + call.values("--tags")))
    files = call.values("--file") + call.values("--files")
    draft = {"body": text.strip(), "tags": tags, "files": files}
    for switch in filter(call.has, _SWITCHES):
        draft |= _SWITCHES[switch]
    return draft


def _report(call: Call, memory: Memory, savings: list[Saving]) -> None:
    call.reply(list(map(_as_json, savings)), display.saved_report(savings))
    secrets = display.secret_notices(savings) if call.has("--json") else []
    for notice in secrets + display.damage_notices(memory):
        warn(notice)


def _as_json(saving: Saving) -> Entry:
    reported = {
        "duplicate": saving.is_repeat,
        "related": [{"id": found.id, "title": found.entry["title"]} for found in saving.related],
        "replay": saving.replay and saving.replay.as_json(),
    }
    return saving.entry | {key: value for key, value in reported.items() if value}


def run_pin(call: Call, is_pinned: bool = True) -> None:
    def change(found: Found) -> Entry:
        entry = {key: each for key, each in found.entry.items() if key != "pinned"}
        entry |= {"pinned": True} if is_pinned else {}
        did = "Already pinned:" if is_pinned else "Was not pinned:"
        if bool(found.entry.get("pinned")) != is_pinned:
            did = "Pinned" if is_pinned else "Unpinned"
            if found.source == TEAM:  # It becomes the user's own.
                entry = save(memory, {"replaces": found.id, "pinned": True})[0].entry
            elif isinstance(found.place, Entries):  # An update would vouch for its files.
                memory.save([entry], found.place, [found.id])
        return {**entry, "notes": [f'{did} "{one_line(entry["title"])}" (id: {found.id})']}

    memory = call.memory()
    with revising():
        reply_for_each(call, map(change, each_once(call, memory.require)))


def describe_pin(call: Call) -> str:
    shown = (display.quoted(found.entry) for found in each_once(call, call.memory().require))
    return "Pin this, so that every session starts with it.\n" + "\n\n".join(shown)


def run_forget(call: Call) -> None:
    from dog_memory.learnings.forget import forgettable, purgeable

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
    from dog_memory.learnings.forget import forgettable, purgeable

    memory = call.memory()
    if call.has("--purge"):
        return "\n".join(p.describe(memory) for p in each_once(call, partial(purgeable, memory)))
    shown = (display.quoted(f.entry) for f in each_once(call, partial(forgettable, memory)))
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
    from dog_memory.learnings.forget import restore

    memory = call.memory()
    if call.words:
        entry = restore(memory, call.one("ID"))
        restored = f'Restored "{one_line(entry["title"])}" (id: {entry["id"]})'
        return call.reply(entry, "\n  ".join([restored, *display.stops(entry)]))
    past = [entry for _, entry in reversed(memory.history())]
    hows = (f"{e.get('retired', 'retired')} {clock.day(e.get('retired_ts'))}" for e in past)
    lines = (one_line(f"{each['id']} {how}: {each['title']}") for each, how in zip(past, hows))
    more = "{:,} older ones not shown; --json gives all."
    listed = fit(lines, most=_MOST_IN_HISTORY, total=len(past), more=more)
    return call.reply(past, listed or "History is empty: there is nothing to restore.")


def run_review(call: Call) -> None:
    from dog_memory.learnings import review
    from dog_memory.recall.brief import rules_left_out

    call.none()
    limit, memory = call.number("--limit", 10), call.memory()
    gc.disable()  # A review makes a great many small sets and no cycles to collect.
    examined, findings = review.review(memory, rules_fit=not rules_left_out(memory))
    if call.has("--json"):
        lists = {key: list(map(review.as_json, some)) for key, some in findings.items()}
        say_json({"examined": examined, **lists})
    else:
        room = MAX_CHARACTERS - _ROOM_FOR_HEADINGS if in_client() else ANY
        say(review.as_text(examined, findings, limit, room))


SAVE = Verb(SAVE_USAGE, run_save, describe=describe_save)
LEARN = Verb(
    LEARN_USAGE,
    run_learn,
    switches=[*_SWITCHES, "--json"],
    options=["--tag", "--tags", "--file", "--files"],
    describe=describe_learn,
)
PIN = Verb(PIN_USAGE, run_pin, describe=describe_pin)
UNPIN = Verb(UNPIN_USAGE, partial(run_pin, is_pinned=False))
FORGET = Verb(FORGET_USAGE, run_forget, switches=["--purge", "--json"], describe=describe_forget)
RESTORE = Verb(RESTORE_USAGE, run_restore)
REVIEW = Verb(REVIEW_USAGE, run_review, options=["--limit"])
