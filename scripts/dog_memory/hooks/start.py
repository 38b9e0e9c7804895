"""Opens a conversation: a session with the brief, a subagent with the rules and its task's part."""

from __future__ import annotations

import os
import time
from itertools import zip_longest

from dog_memory.core.files import append_quickly, remove
from dog_memory.core.paths import (
    cache_path,
    dog_home,
    inbox_path,
    knowledge_home,
    make_private_folder,
    name_for,
    names_in,
    state_path,
    unfinished_plan_path,
)
from dog_memory.core.project import session_start_path
from dog_memory.core.settings import Settings
from dog_memory.core.text import counted
from dog_memory.hooks.event import ConversationLog
from dog_memory.hooks.recall import recall
from dog_memory.recall import render, select
from dog_memory.recall.brief import Brief, brief_for
from dog_memory.store import folders
from dog_memory.store.memory import Memory
from dog_memory.store.mirror import Patience

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.hooks.event import Answer, Event

# A subagent that has not started by then was refused.
_TASK_SECONDS = 60
# Long enough to outwait a hook. Whoever holds a lock for longer is bringing that index up to date.
_LOCK_PATIENCE = 2.0
_SESSION_EXPIRY_DAYS = 30


def on_session_start(event: Event) -> Answer:
    context, notices = [], []
    try:
        _prepare_home(event)
    except FileExistsError as error:
        notices.append(f"dog cannot save: {error.filename} must be a folder.")
    except OSError:
        pass  # A memory that cannot be written is still read.
    log, settings, memory = ConversationLog(event), Settings(), event.memory()
    if event.text("source") != "resume":
        log.clear()
    if settings.recalls("session_start"):
        brief = brief_for(memory, settings)
        if text := brief.text(known=log.keys()):
            log.claim(brief.keys())
            context.append(text)
            notices.append(brief.notice() if settings["recall.notices"] else "")
        if brief.rules_left_out and event.text("source") != "compact":
            rules = counted(brief.rules_left_out, "rule")
            notices.append(f"dog had no room for {rules}. To merge some: /dog:memory review")
    # The skill's description says to save a correction at once, and is loaded whatever is set.
    may_offer = settings["correction_hints"] and settings["recall.enabled"]
    if not (may_offer and settings["corrections.save"]) and log.claim(["saving"]):
        context.append(render.ONLY_OFFER if may_offer else render.ONLY_WHEN_ASKED)
    if event.text("source") == "startup" and not memory.folders and not event.in_codex:
        from dog_memory.cli.start import offer

        notices.append(offer(memory) if settings["recall.enabled"] else "")
    told = (render.for_host("\n".join(filter(None, x)), event.in_codex) for x in (context, notices))
    return event.with_context(*told)


def before_subagent(event: Event) -> None:
    """Only this event has the task, so the ids of what bears on it wait for the subagent."""
    if Settings().recalls("prompt"):
        found = select.about_prompt(event.memory(), event.text("tool_input", "prompt"))
        kind = event.text("tool_input", "subagent_type") or "general-purpose"
        ids = ",".join(each.id for each in found)
        _tasks_of(event, kind).append([f"{time.time()}:task:{ids}"])


def on_subagent_start(event: Event) -> Answer:
    settings = Settings()
    if not settings.recalls("session_start"):
        return {}
    brief = Brief(event.memory(), settings["recall.session_start.characters"])
    if text := brief.text():
        ConversationLog(event).claim(brief.keys())
    return event.with_context(render.for_host(text, event.in_codex))


def on_task(event: Event) -> Answer:
    """Nothing tells apart subagents of one kind that start together, so they share what waits."""
    log = _tasks_of(event, event.text("agent_type"))
    tasks: list[list[str]] = []
    started = 0
    for moment, step, listed in (each.split(":") for each in log if each.count(":") == 2):
        if step == "start":
            started += 1
        elif float(moment) > time.time() - _TASK_SECONDS:
            tasks.append(listed.split(","))
        if started >= len(tasks):
            tasks, started = [], 0
    log.append([f"{time.time()}:start:"])
    ids = [each for alike in zip_longest(*tasks) for each in alike if each]
    return recall(event, "prompt", lambda each: filter(None, map(each.get, ids))) if ids else {}


def _tasks_of(event: Event, kind: str) -> ConversationLog:
    return ConversationLog(event, f"tasks-{name_for(kind)}", shared=True)


def keep_up(event: Event) -> None:
    """The async hook: the slow work that no prompt should wait for."""
    Memory(event.project(), Patience(_LOCK_PATIENCE)).catch_up()
    if event.name == "SessionStart":
        _tidy(event)


def _tidy(event: Event) -> None:
    from dog_memory.core import inbox

    if os.path.exists(unfinished_plan_path()):
        from dog_memory.edits.journal import recover

        recover()
    inbox.prepare()
    if not event.in_codex and os.path.exists(dog_home("bin")):
        from dog_memory.cli.setup import follow_update

        follow_update()
    folders.refresh(event.project())
    for name in names_in(cache_path()):
        # Indexes of an earlier version hold text that may be purged. A scan still needs the notes'.
        if ".v1.db" in name and not name.startswith("notes-"):
            remove(cache_path(name))
    oldest = time.time() - _SESSION_EXPIRY_DAYS * 86400
    for name in names_in(state_path("sessions")):
        path = state_path("sessions", name)
        if os.path.isfile(path) and os.path.getmtime(path) < oldest:
            remove(path)


def _prepare_home(event: Event) -> None:
    """Make dog's folders private before the Write tool, or the sandbox, needs them."""
    make_private_folder(inbox_path())
    make_private_folder(knowledge_home())
    started = session_start_path(event.session_id)
    if event.session_id and not os.path.exists(started):
        folder = os.environ.get("CLAUDE_PROJECT_DIR") or event.text("cwd")
        append_quickly(started, os.fsencode(folder) + b"\n")
