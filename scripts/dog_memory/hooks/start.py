"""Opens a conversation: a session with the brief, a subagent with the rules and its task's part."""

from __future__ import annotations

import os
import time
from itertools import takewhile, zip_longest

from dog_memory.core import paths
from dog_memory.core.files import append_quickly, remove
from dog_memory.core.project import Project, session_start_path
from dog_memory.core.settings import Settings
from dog_memory.core.text import counted
from dog_memory.hooks.event import Answer, ConversationLog, Event
from dog_memory.recall import render, select
from dog_memory.recall.brief import Brief, brief_for
from dog_memory.store import folders
from dog_memory.store.memory import Memory
from dog_memory.store.mirror import Patience

# A subagent that has not started by then was refused.
_TASK_SECONDS = 60
# Long enough to outwait a hook. Whoever holds a lock for longer is bringing that index up to date.
_LOCK_PATIENCE = 2.0
_SESSION_EXPIRY_DAYS = 30
_OFFER = (
    "dog can stop the agent before it breaks the rules that you already have: /dog:memory start"
)
_SECONDS_TO_OFFER = 0.3
_INTRODUCTION = """\
dog is your lasting memory. Use the skill `dog-memory` when the user asks you to remember \
something, or asks what was learned before or what their notes say."""
_AT_ONCE = " When they correct you in a way that will last, use it at once, without asking."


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
        brief = brief_for(memory, settings, event.in_codex)
        if text := brief.text(known=log.keys()):
            log.claim(brief.keys())
            context.append(text)
            notices.append(brief.notice() if settings["recall.notices"] else "")
        if brief.rules_left_out and event.text("source") != "compact":
            rules = counted(brief.rules_left_out, "rule")
            notices.append(f"dog had no room for {rules}. To merge some: {brief.commands.review}")
    # The skill's description says to save a correction at once, and is loaded whatever is set.
    may_offer = settings["correction_hints"] and settings["recall.enabled"]
    if not (may_offer and settings["corrections.save"]) and log.claim(["saving"]):
        context.append(render.ONLY_OFFER if may_offer else render.ONLY_WHEN_ASKED)
    if event.text("source") == "startup" and not memory.folders and not event.in_codex:
        notices.append(_offer(memory.project) if settings["recall.enabled"] else "")
    return event.with_context("\n".join(context), "\n".join(filter(None, notices)))


def introduce_skill(event: Event) -> Answer:
    """Codex shows the model only the names of skills."""
    if not event.in_codex or event.text("source") == "resume":
        return {}
    settings, needed = Settings(), ("corrections.save", "correction_hints", "recall.enabled")
    at_once = _AT_ONCE if all(settings[name] for name in needed) else ""
    return event.with_context(_INTRODUCTION + at_once)


def _offer(project: Project) -> str:
    """The line that offers `start`: once, in a project that has rules and no learnings yet."""
    offered = paths.state_path("offered", project.key)
    if os.path.exists(offered):
        return ""
    from dog_memory.edits.targets import memory_files, project_files

    try:
        sizes = map(os.path.getsize, [*project_files(project), *memory_files(project)])
        if not (any(sizes) or _was_corrected(project.root, f"{offered}.searched")):
            return ""
        append_quickly(offered, b"")
    except OSError:
        return ""
    return _OFFER


def _was_corrected(root: str, searched: str) -> bool:
    """A session's start waits for this, so past sessions are searched briefly, and only once."""
    folder = paths.claude_home("projects", paths.filed_as(root))
    past = [
        os.path.join(folder, name) for name in paths.names_in(folder) if name.endswith(".jsonl")
    ]
    if not past or os.path.exists(searched):
        return False
    from dog_memory.session.corrections import is_correction
    from dog_memory.session.transcript import Said, Transcript

    append_quickly(searched, b"")
    deadline = time.monotonic() + _SECONDS_TO_OFFER
    past.sort(key=os.path.getmtime, reverse=True)
    events = (event for path in past for event in Transcript(path).events())
    in_time = takewhile(lambda _: time.monotonic() < deadline, events)
    return any(isinstance(each, Said) and is_correction(each.text) for each in in_time)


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
    brief = Brief(event.memory(), settings, event.in_codex)
    if text := brief.text():
        ConversationLog(event).claim(brief.keys())
    return event.with_context(text)


def on_task(event: Event) -> Answer:
    """Nothing tells apart subagents of one kind that start together, so they share what waits."""
    from dog_memory.hooks.recall import recall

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
    return ConversationLog(event, f"tasks-{paths.name_for(kind)}", shared=True)


def keep_up(event: Event) -> None:
    """The async hook: the slow work that no prompt should wait for."""
    Memory(event.project(), Patience(_LOCK_PATIENCE)).catch_up()
    if event.name == "SessionStart":
        _tidy(event)


def _tidy(event: Event) -> None:
    from dog_memory.core import inbox

    if os.path.exists(paths.unfinished_plan_path()):
        from dog_memory.edits.journal import recover

        recover()
    inbox.prepare()
    if not event.in_codex and os.path.exists(paths.dog_home("bin")):
        from dog_memory.cli.setup import follow_update

        follow_update()
    folders.refresh(event.project())
    for name in paths.names_in(paths.cache_path()):
        # Indexes of an earlier version hold text that may be purged. A scan still needs the notes'.
        if ".v1.db" in name and not name.startswith("notes-"):
            remove(paths.cache_path(name))
    oldest = time.time() - _SESSION_EXPIRY_DAYS * 86400
    for name in paths.names_in(paths.state_path("sessions")):
        path = paths.state_path("sessions", name)
        if os.path.isfile(path) and os.path.getmtime(path) < oldest:
            remove(path)


def _prepare_home(event: Event) -> None:
    """Make dog's folders private before the Write tool, or the sandbox, needs them."""
    paths.make_private_folder(paths.inbox_path())
    paths.make_private_folder(paths.knowledge_home())
    started = session_start_path(event.session_id)
    if event.session_id and not os.path.exists(started):
        folder = os.environ.get("CLAUDE_PROJECT_DIR") or event.text("cwd")
        append_quickly(started, os.fsencode(folder) + b"\n")
