"""Stores drafts. All are checked before any is written."""

from __future__ import annotations

import contextlib
import time

from dog_memory.core import clock, inbox, jsonl
from dog_memory.core.errors import BusyError, DogError, explain
from dog_memory.core.text import fit, one_line, shorten
from dog_memory.learnings import display
from dog_memory.learnings.draft import Completer, Draft, check_size, redacted
from dog_memory.store import usage
from dog_memory.store.entry import (
    GLOBAL,
    KNOWLEDGE,
    PROJECT,
    RULE,
    TEAM,
    derive_id,
    is_rule,
    lesson_of,
    with_known_keys,
)
from dog_memory.store.memory import revising

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.store.entries import Entries
    from dog_memory.store.entry import Entry, Found
    from dog_memory.store.memory import Memory
    from dog_memory.triggers.proof import Replay

MOST_COMPARED = 10
# What was counted as told again this recently was counted by the prompt hook, for this correction.
_ONE_CORRECTION_SECONDS = 600


class Saving:
    """One draft on its way into a store."""

    def __init__(self, draft: Draft, entry: Entry, scope: str, old: Found | None) -> None:
        self.draft = draft
        self.entry = entry
        self.scope = scope
        self.old = old
        # If so, nothing was written, and `entry` is the one already stored.
        self.is_repeat = False
        self.related: list[Found] = []
        self.replay: Replay | None = None


def prepare(memory: Memory, drafts: object, *, proves: bool = True) -> list[Saving]:
    """What saving `drafts`, one object or a list, would store. Writes nothing."""
    values = drafts if isinstance(drafts, list) else [drafts]
    completer = Completer(memory.project)
    savings = []
    for number, each in enumerate(values, 1):
        try:
            savings.append(_prepare(memory, completer, Draft(each, may_keep_secrets=True), proves))
        except DogError as error:
            which = f"draft {number}" if len(values) > 1 else "the draft"
            raise type(error)(f"Nothing was saved, because of {which}: {error}") from None
        if memory.patience.progress:
            memory.patience.progress(number, len(values))
    replaced = [saving.old.id for saving in savings if saving.old]
    if len(set(replaced)) < len(replaced):
        raise DogError("Nothing was saved, because two drafts replace the same id. Merge them.")
    return savings


def why_approval(
    memory: Memory, drafts: object, *, is_granting: bool = False, always: bool = False
) -> str:
    """What the user must approve of `drafts`; empty if they are ordinary, unless `always` is set.

    A hook that `is_granting` a save may do so only for a learning of this project.
    """
    memory.newest(1)
    if memory.patience.in_a_hurry and not all(place.is_current() for place in memory.places()):
        return "Save learnings. What they would replace cannot be told while the index is built."
    effects = []
    for saving in prepare(memory, drafts):
        said = ", and ".join(_reasons(memory, saving, is_granting))
        if said or always:
            heading = f"Save this and {said}." if said else "Save this."
            effects.append(f"{heading}\n{display.quoted(saving.entry)}")
    return "\n\n".join(fit(effects, most=MOST_COMPARED, total=len(effects)))


def save_file(memory: Memory, source: str, text: str | None = None) -> list[Saving]:
    """Store the drafts in the file `source`, which is known to hold `text` if that is given."""
    done: list[Saving] = []
    try:
        with inbox.using(source, text=text, redact=redacted) as drafts:
            savings = save(memory, drafts, done)
    except (DogError, OSError) as error:
        if not done:
            raise
        named = (f'"{shorten(one_line(s.entry["title"]), 80)}" (id: {s.entry["id"]})' for s in done)
        raise DogError(
            f"Stopped half way. {explain(error)} Only this was stored:"
            f" {', '.join(fit(named, 5000, total=len(done)))}."
            " Save the same drafts again to finish: nothing is stored twice."
        ) from None
    return followed_up(memory, savings)


def save(
    memory: Memory, drafts: object, done: list[Saving] | None = None, *, proves: bool = True
) -> list[Saving]:
    """When this returns, the drafts are on disk. If it fails, those in `done` are."""
    values = drafts if isinstance(drafts, list) else [drafts]
    revises = any(isinstance(each, dict) and "replaces" in with_known_keys(each) for each in values)
    with revising() if revises else contextlib.nullcontext():
        savings = prepare(memory, drafts, proves=proves)
        for scope in (PROJECT, GLOBAL, KNOWLEDGE):
            if in_scope := [saving for saving in savings if saving.scope == scope]:
                _store(memory, memory.place_for(scope), in_scope, [] if done is None else done)
    if told := [saving.entry["id"] for saving in savings if saving.draft.is_told_again]:
        recent = usage.counts(time.time() - _ONE_CORRECTION_SECONDS)
        uncounted = [each for each in told if not recent.get(each, {}).get(usage.TOLD_AGAIN)]
        usage.note(usage.TOLD_AGAIN, uncounted)
    return savings


def followed_up(memory: Memory, savings: list[Saving]) -> list[Saving]:
    """Give each what it may clash with, and what its triggers would have held in past sessions."""
    stored = [saving for saving in savings if not saving.is_repeat]
    with contextlib.suppress(BusyError, OSError):  # They are saved, and must be reported so.
        if tried := [each for each in stored if each.draft.fields.get("triggers")]:
            from dog_memory.triggers.proof import replay

            for saving, result in zip(tried, replay([s.entry for s in tried], memory.project)):
                saving.replay = result
        if len(savings) <= MOST_COMPARED:
            from dog_memory.learnings.comparing import related_to

            for saving in stored:
                saving.related = related_to(memory, saving.entry)
    return savings


def _prepare(memory: Memory, completer: Completer, draft: Draft, proves: bool) -> Saving:
    old = memory.require(draft.replaces) if draft.replaces else None
    if proves and draft.fields.get("triggers"):
        draft.prove(memory.project, old.entry if old else {})
    if old and old.source == KNOWLEDGE:
        saving = Saving(draft, completer.core_memory(draft, old), KNOWLEDGE, old)
    else:
        scope = draft.scope or (GLOBAL if old and old.source == GLOBAL else PROJECT)
        saving = Saving(draft, completer.learning(draft, old, scope), scope, old)
    if old and old.source == saving.scope and (draft.fields or draft.scope):
        was, now = (each | {"ts": clock.day(each["ts"])} for each in (old.entry, saving.entry))
        if was == now:  # The same update, sent again, must not bury the version before it.
            saving.entry, saving.is_repeat = old.entry, True
    return saving


def _reasons(memory: Memory, saving: Saving, is_granting: bool) -> list[str]:
    from dog_memory.triggers.trigger import readable_in

    entry, old = saving.entry, saving.old
    # The user's entry hides a teammate's that has its id or its text.
    hidden = [old]
    if memory.team.signature():
        hidden += [memory.team.with_id(entry["id"]), memory.team.with_lesson(entry)]
    before = {found.id: found.entry for found in hidden[::-1] if found}.values()
    lost = [sentence for each in before for sentence in _lost_triggers(each, entry)]
    rewords_pin = old and old.entry.get("pinned") and lesson_of(old.entry) != lesson_of(entry)
    reasons = {
        "pin it, so that every session starts with it": entry.get("pinned"),
        "replace a pinned learning": rewords_pin and not entry.get("pinned"),
        "keep it for all your projects": saving.scope == GLOBAL,
        "take it from your other projects": old and old.source == GLOBAL != saving.scope,
        "change a core memory of your notes": is_granting and saving.scope == KNOWLEDGE,
        "let only you overrule it": any(each.get("strict") for each in readable_in(entry)),
        f"keep what looks like a secret ({', '.join(saving.draft.kept)})": saving.draft.kept,
        "no longer treat it as a rule": any(map(is_rule, before)) and not is_rule(entry),
        f"take away or weaken this trigger: {' '.join(lost).rstrip('.')}": lost,
    }
    return [words for words, applies in reasons.items() if applies]


def _lost_triggers(old: Entry, new: Entry) -> list[str]:
    """In words, the triggers of `old` that hold something which those of `new` might let pass."""
    if not old.get("triggers"):
        return []
    from dog_memory.triggers.trigger import readable_in, sentence_for

    def covers(now: Entry, was: Entry) -> bool:
        conditions = now.keys() - {"wrong", "right", "strict"}
        widened = {key for key in conditions & was.keys() if key in ("run", "edit", "with", "adds")}
        return (
            now.get("strict", False) >= was.get("strict", False)
            and all(
                any(_is_as_wide(key, n, w) for n in now[key]) for key in widened for w in was[key]
            )
            and all(now[key] == was.get(key) for key in conditions - widened)
        )

    kept = list(readable_in(new))
    lost = (was for was in readable_in(old) if not any(covers(now, was) for now in kept))
    return list(map(sentence_for, lost))


def _is_as_wide(key: str, new: str, old: str) -> bool:
    """Whether a pattern is the same, or for a command differs only by more alternatives."""
    ours, theirs = ([set(word.split("|")) for word in each.split()] for each in (new, old))
    is_wider = len(ours) == len(theirs) and all(map(set.issuperset, ours, theirs))
    return new == old or (key == "run" and is_wider)


def _store(memory: Memory, target: Entries, savings: list[Saving], done: list[Saving]) -> None:
    if target.source == PROJECT:
        _mark_repeats([each for each in memory.places([PROJECT]) if each is not target], savings)
    with target:
        replaced = target.read(lambda: _settled(target, savings))
        new = [saving for saving in savings if not saving.is_repeat]
        memory.save([saving.entry for saving in new], target, replaced)
    done += savings
    for old in (saving.old for saving in new):
        if old and old.place is not target and old.source != TEAM:
            memory.retire(old.id, sparing=target)


def _mark_repeats(places: list[Entries], savings: list[Saving]) -> None:
    """A lesson is stored once. Saving it again can still pin it, or add a kind or triggers."""
    first_with: dict[str, Saving] = {}
    for saving in savings:
        if saving.old or saving.is_repeat:
            continue
        first = first_with.setdefault(lesson_of(saving.entry), saving)
        stored = next(filter(None, (each.with_lesson(saving.entry) for each in places)), None)
        if first is not saving:
            first.entry.update(_additions(first.entry, saving.entry))
            saving.entry, saving.is_repeat = first.entry, True
        elif stored and (added := _additions(stored.entry, saving.entry)):
            saving.entry, saving.old = stored.entry | added, stored
        elif stored:
            saving.entry, saving.is_repeat = stored.entry, True


def _additions(entry: Entry, twin: Entry) -> Entry:
    """The keys by which `entry` would gain the pin, the kind and the triggers of its twin."""
    added: Entry = {"pinned": True} if twin.get("pinned") and not entry.get("pinned") else {}
    if is_rule(twin) and not is_rule(entry):
        added["kind"] = RULE
    if _lost_triggers(twin, entry):
        from dog_memory.triggers.trigger import written_in

        both = (*written_in(entry), *written_in(twin))
        added["triggers"] = list({jsonl.line_for(each): each for each in both}.values())
        check_size(entry | added)
    return added


def _settled(target: Entries, savings: list[Saving]) -> list[str]:
    """Give each new entry an id that is free, and return the ids of what others replace."""
    _mark_repeats([target], savings)
    retire = []
    replaced = {saving.old.id for saving in savings if saving.old}
    taken: set[str] = set()
    for saving in savings:
        if saving.is_repeat:
            continue
        entry = saving.entry
        if saving.old:
            retire.append(entry["id"])
            # The new text may have been saved on its own before the outdated entry was noticed.
            twin = target.with_lesson(entry)
            is_reworded = lesson_of(entry) != lesson_of(saving.old.entry)
            if twin and is_reworded and twin.id not in replaced:
                retire.append(twin.id)
                entry.update(_additions(entry, twin.entry))
        while not saving.old and (entry["id"] in taken or target.with_id(entry["id"])):
            entry["id"] = derive_id(entry["id"], lesson_of(entry))
        taken.add(entry["id"])
    return retire
