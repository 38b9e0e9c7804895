"""Stores drafts. All are checked before any is written."""

from __future__ import annotations

import contextlib
import time
from functools import partial

from dog_memory.core import clock, inbox, jsonl
from dog_memory.core.errors import BusyError, DogError, explain
from dog_memory.core.text import fit
from dog_memory.learnings import display
from dog_memory.learnings.draft import Completer, Draft, check_size
from dog_memory.store.entries import Entries
from dog_memory.store.entry import (
    ADDABLE,
    GLOBAL,
    KNOWLEDGE,
    PROJECT,
    TEAM,
    Entry,
    Found,
    derive_id,
    is_rule,
    keys_with,
    lesson_of,
)
from dog_memory.store.memory import Memory, revising

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.triggers.proof import Replay

_MOST_COMPARED = 10
# What was counted as told again this recently was counted by the prompt hook, for this correction.
_ONE_CORRECTION_SECONDS = 600


class Saving:
    """One draft on its way into a store, as an update of `old` if that is given."""

    def __init__(self, draft: Draft, completer: Completer, old: Found | None = None) -> None:
        self.draft, self.old = draft, old
        self.scope = draft.scope or (GLOBAL if old and old.source == GLOBAL else PROJECT)
        if old and old.source == KNOWLEDGE:
            self.scope = KNOWLEDGE
        self.entry = completer.entry_for(draft, old, self.scope)
        self.is_repeat = False  # If so, nothing is written, and `entry` is the one already stored.
        self.related: list[Found] = []
        self.replay: Replay | None = None
        if old and old.source == self.scope and (draft.fields or draft.scope):
            was, now = (each | {"ts": clock.day(each["ts"])} for each in (old.entry, self.entry))
            if was == now:  # The same update, sent again, must not bury the version before it.
                self.entry, self.is_repeat = old.entry, True


def save_file(memory: Memory, source: str, text: str | None = None) -> list[Saving]:
    """Store the drafts in the file `source`, which is known to hold `text` if that is given."""
    done: list[Saving] = []
    try:
        with inbox.using(source, text=text) as drafts:
            return save(memory, drafts, done)
    except (DogError, OSError) as error:
        if not done:
            raise
        named = fit((display.named(saving.entry) for saving in done), 5000, total=len(done))
        raise DogError(
            f"Stopped half way. {explain(error)} Only this was stored: {', '.join(named)}."
            " Save the same drafts again to finish: nothing is stored twice."
        ) from None


def save(memory: Memory, drafts: object, done: list[Saving] | None = None) -> list[Saving]:
    """When this returns, the drafts are on disk. If it fails, those in `done` are."""
    values = drafts if isinstance(drafts, list) else [drafts]
    revises = any("replaces" in key.lower() for v in values if isinstance(v, dict) for key in v)
    with revising() if revises else contextlib.nullcontext():
        savings = _prepare(memory, drafts)
        store(memory, savings, [] if done is None else done)
    with contextlib.suppress(BusyError, OSError):  # They are saved, and must be reported so.
        _follow_up(memory, savings)
    return savings


def store(memory: Memory, savings: list[Saving], done: list[Saving]) -> None:
    """Write them file by file, and add to `done` what is on disk."""
    for scope in (PROJECT, GLOBAL, KNOWLEDGE):
        if not (some := [saving for saving in savings if saving.scope == scope]):
            continue
        target = memory.place_for(scope)
        _mark_repeats([each for each in memory.places([scope]) if each is not target], some)
        with target:
            replaced = target.read(partial(_settle, target, some))
            new = [saving for saving in some if not saving.is_repeat]
            memory.save([saving.entry for saving in new], target, replaced)
        done += some
        for old in (saving.old for saving in new):
            if old and old.place is not target and old.source != TEAM:
                memory.retire(old.id, sparing=target)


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
    for saving in _prepare(memory, drafts):
        reasons = weighty_effects(memory, saving.entry, saving.scope, saving.old)
        if is_granting and saving.scope == KNOWLEDGE:
            reasons.append("change a core memory of your notes")
        if saving.draft.kept:
            reasons.append(f"keep what looks like a secret ({', '.join(saving.draft.kept)})")
        if reasons or always:
            effects.append(display.question(["Save this", *reasons], saving.entry))
    effects.sort(key=lambda each: each.startswith("Save this."))  # The ordinary ones go last.
    return "\n\n".join(fit(effects, most=_MOST_COMPARED, total=len(effects)))


def weighty_effects(memory: Memory, entry: Entry, scope: str, old: Found | None) -> list[str]:
    """What storing `entry` in place of `old` would do that only the user may decide."""
    from dog_memory.triggers.trigger import readable_in

    hidden = [old]
    if memory.team.signature():  # The user's entry hides a teammate's that has its id or its text.
        hidden += [memory.team.with_id(entry["id"]), memory.team.with_lesson(entry)]
    before = {found.id: found.entry for found in hidden[::-1] if found}.values()
    lost = [sentence for each in before for sentence in _lost_triggers(each, entry)]
    rewords_pin = old and old.entry.get("pinned") and lesson_of(old.entry) != lesson_of(entry)
    effects = {
        "pin it, so that every session starts with it": entry.get("pinned"),
        "replace a pinned learning": rewords_pin and not entry.get("pinned"),
        "keep it for all your projects": scope == GLOBAL,
        "take it from your other projects": old and old.source == GLOBAL != scope,
        "let only you overrule it": any(each.get("strict") for each in readable_in(entry)),
        "no longer treat it as a rule": any(map(is_rule, before)) and not is_rule(entry),
        f"take away or weaken this trigger: {' '.join(lost).rstrip('.')}": lost,
    }
    return [words for words, applies in effects.items() if applies]


def _prepare(memory: Memory, drafts: object) -> list[Saving]:
    values = drafts if isinstance(drafts, list) else [drafts]
    completer, savings = Completer(memory.project), []
    for number, value in enumerate(values, 1):
        try:
            draft = Draft(value, may_keep_secrets=True)
            old = memory.require(draft.replaces) if draft.replaces else None
            namesake = "id" in draft.fields and not old and memory.get(str(draft.fields["id"]))
            if namesake and namesake.source in (GLOBAL, KNOWLEDGE):  # It would be hidden.
                del draft.fields["id"]
            if draft.fields.get("triggers"):
                draft.prove(memory.project, old.entry if old else {})
            savings.append(Saving(draft, completer, old))
        except DogError as error:
            which = f"draft {number}" if len(values) > 1 else "the draft"
            raise type(error)(f"Nothing was saved, because of {which}: {error}") from None
        if memory.patience.progress:
            memory.patience.progress(number, len(values))
    replaced = [saving.old.id for saving in savings if saving.old]
    if len(set(replaced)) < len(replaced):
        raise DogError("Nothing was saved, because two drafts replace the same id. Merge them.")
    return savings


def _follow_up(memory: Memory, savings: list[Saving]) -> None:
    """Count what was told again, replay new triggers, and find what each may clash with."""
    from dog_memory.learnings.comparing import related_to

    stored = [saving for saving in savings if not saving.is_repeat]
    if told := [saving for saving in savings if saving.draft.is_told_again]:
        from dog_memory.store.usage import TOLD_AGAIN, counts, id_of_instructions, note

        recent = counts(time.time() - _ONE_CORRECTION_SECONDS)
        counted = {each for each in recent if recent[each].get(TOLD_AGAIN)}
        if id_of_instructions(memory.project.main_root) in counted:
            told = [saving for saving in told if saving.old]
        note(TOLD_AGAIN, sorted({saving.entry["id"] for saving in told} - counted))
    if tried := [saving for saving in stored if saving.draft.fields.get("triggers")]:
        from dog_memory.triggers.proof import replay

        for saving, result in zip(tried, replay([each.entry for each in tried], memory.project)):
            saving.replay = result
    for saving in stored if len(savings) <= _MOST_COMPARED else ():
        saving.related = related_to(memory, saving.entry)


def _lost_triggers(old: Entry, new: Entry) -> list[str]:
    """In words, the triggers of `old` that hold something which those of `new` might let pass."""
    if not old.get("triggers"):
        return []
    from dog_memory.triggers.trigger import readable_in, sentence_for

    def covers(now: Entry, was: Entry) -> bool:
        conditions = now.keys() - {"wrong", "right", "strict"}
        return now.get("strict", False) >= was.get("strict", False) and all(
            key in was and _is_as_wide(key, now[key], was[key]) for key in conditions
        )

    kept = list(readable_in(new))
    return [sentence_for(was) for was in readable_in(old) if not any(covers(k, was) for k in kept)]


def _is_as_wide(key: str, new: list[str], old: list[str]) -> bool:
    """Whether a key is the same, or differs only by alternatives that make it hold more calls."""
    if key != "run":
        return set(new) >= set(old) if key in ("edit", "with", "adds") else new == old
    ours, theirs = ([[set(w.split("|")) for w in each.split()] for each in p] for p in (new, old))
    return all(
        any(len(now) == len(was) and all(map(set.issuperset, now, was)) for now in ours)
        for was in theirs
    )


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
    """The keys by which `entry` would gain the pin and the optional keys of its twin."""
    lacking = (key for key in ("pinned", *keys_with(ADDABLE)) if not entry.get(key))
    added = {key: twin[key] for key in lacking if twin.get(key)}
    if is_rule(twin) and not is_rule(entry):
        added["kind"] = twin["kind"]
    if _lost_triggers(twin, entry):
        from dog_memory.triggers.trigger import written_in

        both = (*written_in(entry), *written_in(twin))
        added["triggers"] = list({jsonl.line_for(each): each for each in both}.values())
        check_size(entry | added)
    return added


def _settle(target: Entries, savings: list[Saving]) -> list[str]:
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
