"""Holds a call that a trigger fires on and answers with the lesson, unless it is sent again.

What a session has done is kept as checksums, one event a line: never a command or a path.
"""

from __future__ import annotations

import json
import os

from dog_memory.core.paths import name_for
from dog_memory.core.text import excerpt, fit, printable, shorten
from dog_memory.hooks.event import Answer, ConversationLog, Event
from dog_memory.triggers.active import Lesson, lessons_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.triggers.calls import Attempt
    from dog_memory.triggers.matching import Fired, History, Trigger

_ROOM, _MOST_ADVICE = 8000, 8
_HELD = """\
dog, the plugin that keeps the user's lessons, held this call because it goes against {0} above. \
No part of it ran, and nothing is broken. Follow {0}, and do not look for another way to do what \
is ruled out. Repeat the call only if the user asked for exactly this: if you send it again \
unchanged, {1}."""
_TO_CONFIRM = "dog asks because this call goes against {} above."
_OWED = """\
dog, the plugin that keeps the user's lessons, saw a change in this turn that falls under {} \
above, but not what must follow it. Do that now, or tell the user why not."""


def before_call(event: Event) -> Answer:
    lessons = lessons_for(event.project())
    if not lessons:
        return {}
    from dog_memory.triggers.matching import History, firing

    history = History(_history(event).keys())
    fired = firing(_triggers_of(lessons), _call_of(event), history)
    return _hold(event, lessons, fired, history) if fired else {}


def _hold(event: Event, lessons: list[Lesson], fired: Fired, history: History) -> Answer:
    from dog_memory.store import usage

    # A command is the same under another description or timeout.
    given = event.text("tool_input", "command").strip() or _member(event, "tool_input")
    past, call = set(event.turn().keys()), name_for(json.dumps(given, sort_keys=True))
    held, repeated, overruled, noted = [], [], set(), []
    for trigger, steps in fired.items():
        whose, fields = f"{event.agent_id} {trigger.entry_id}", trigger.fields
        is_about_files = "edit" in fields and "adds" not in fields and not fields.get("strict")
        freed = [f"free {name_for(f'{whose} {step.path}')}" for step in steps if is_about_files]
        # Once the agent has run what a call needs, sending that call again is no overruling.
        this = name_for(f"{whose} {call} {history.runs[trigger.key]}")
        if f"held {this}" not in past and not (freed and past.issuperset(freed)):
            held.append(trigger)
            noted.append(f"held {this}")
        elif fields.get("strict"):
            repeated.append(trigger)
        elif f"held {this}" in past and f"overruled {this}" not in past:
            overruled.add(trigger.entry_id)
            noted += [f"overruled {this}", *freed]
    is_noted = event.turn().append(noted)
    usage.note(usage.HELD, list({trigger.entry_id for trigger in held}))
    usage.note(usage.OVERRULED, list(overruled))
    if not held and not repeated:
        return {}
    # A hold that could not be noted could never be overruled, so the user decides.
    if not held or not is_noted or event.is_asked:
        return event.with_decision("ask", _told(lessons, held + repeated, _TO_CONFIRM)[0])
    is_strict = any(trigger.fields.get("strict") for trigger in held + repeated)
    outcome = "the user is asked" if is_strict else "it goes through"
    reason, titles = _told(lessons, held + repeated, _HELD.replace("{1}", outcome))
    return event.with_decision("deny", reason, f"dog held a call: {titles}")


def after_call(event: Event) -> None:
    """Note what `needs`, `then` and `also` wait for. A shell line that failed may have edited."""
    lessons = lessons_for(event.project())
    keys = {key for lesson in lessons for trigger in lesson["triggers"] for key in trigger}
    if keys.isdisjoint(("needs", "then", "also")):
        return
    from dog_memory.triggers.matching import events_of

    response = _member(event, "tool_response")
    has_succeeded = event.name == "PostToolUse" and not (
        event.tool == "Monitor"
        or _member(event, "tool_input").get("run_in_background")
        or response.get("backgroundTaskId")
        or response.get("interrupted")
    )
    call = _call_of(event, old=event.text("tool_response", "originalFile"))
    _history(event).append(events_of(call, _triggers_of(lessons), has_succeeded))


def on_stop(event: Event) -> Answer:
    events = _history(event).keys()
    if event.fields.get("stop_hook_active") or events[-1:] in ([], ["stopped"]):
        return {}
    from dog_memory.store import usage
    from dog_memory.triggers.matching import History

    owed, lessons = History(events).owed, lessons_for(event.project())
    due = [trigger for trigger in _triggers_of(lessons) if trigger.key in owed]
    if not (_history(event).append(["stopped"]) and due):
        return {}
    usage.note(usage.HELD, list({trigger.entry_id for trigger in due}))
    reason, titles = _told(lessons, due, _OWED)
    notice = f"dog reminded the agent: {titles}"
    return {"decision": "block", "reason": reason, "systemMessage": notice}


def _triggers_of(lessons: list[Lesson]) -> list[Trigger]:
    from dog_memory.triggers.matching import Trigger

    return [Trigger(each, lesson["id"]) for lesson in lessons for each in lesson["triggers"]]


def _call_of(event: Event, old: str | None = None) -> Attempt:
    from dog_memory.triggers.calls import Attempt

    given, cwd = _member(event, "tool_input"), event.text("cwd") or os.getcwd()
    return Attempt(event.project(), event.tool, given, cwd, old=old)


def _told(lessons: list[Lesson], triggers: list[Trigger], closing: str) -> tuple[str, str]:
    """The lessons of `triggers` for the model, and their titles in one line for the user."""
    from dog_memory.core.clock import day
    from dog_memory.recall.render import defused
    from dog_memory.triggers.trigger import advice_for

    advice: dict[str, list[str]] = {}
    for trigger in triggers:
        advice.setdefault(trigger.entry_id, []).extend(advice_for(trigger.fields))
    told = [lesson for lesson in lessons if lesson["id"] in advice]
    titles = [excerpt(lesson["title"], 200) for lesson in told]
    texts = []
    for title, lesson in zip(titles, told):
        body = shorten(printable(lesson["body"]).strip(), _ROOM // 2 // len(told))
        source = f"(id {lesson['id']}; {lesson['origin']}; {day(lesson['ts'])})"
        steps = list(dict.fromkeys(advice[lesson["id"]]))[:_MOST_ADVICE]
        lines = [title, "" if body == title else body, *steps, source]
        texts.append("\n".join(filter(None, lines)))
    text = "\n\n".join(fit(texts, _ROOM, total=len(texts), gap=2))
    closing = closing.format("the lessons" if len(told) > 1 else "the lesson")
    return f"{defused(text)}\n\n{closing}", shorten("; ".join(titles), 200)


def _member(event: Event, key: str) -> Answer:
    value = event.fields.get(key)
    return value if isinstance(value, dict) else {}


def _history(event: Event) -> ConversationLog:
    """Subagents share it, since they work in the same files."""
    return ConversationLog(event, "history", shared=True)
