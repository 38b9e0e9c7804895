"""`hook`: answers the event on stdin. It never fails, and is silent with nothing to say."""

from __future__ import annotations

import json
import sys

from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.text import decode, one_line
from dog_memory.hooks.event import EDIT_TOOLS, SHELL_TOOLS, Answer, Event

_ANY = ("",)
_WEB_TOOLS = ("Web", "web", "mcp__", "ReadMcpResource", "ListMcpResources", "read_mcp_resource")
# event: (how the names of its tools start, a function in this folder from Event to Answer).
# hooks/hooks.json must name the event and the tools too. A module is loaded only when it is called.
HANDLERS: dict[str, list[tuple[tuple[str, ...], str]]] = {
    "SessionStart": [
        (_ANY, "dispatch.report_faults"),
        (_ANY, "start.on_session_start"),
        (_ANY, "start.introduce_skill"),
    ],
    "UserPromptSubmit": [
        (_ANY, "saving.on_prompt"),
        (_ANY, "saving.drop_declined_drafts"),
        (_ANY, "recall.on_prompt"),
    ],
    "UserPromptExpansion": [
        (_ANY, "typed.on_typed_command"),
    ],
    "PreToolUse": [
        (SHELL_TOOLS, "approval.before_command"),
        (SHELL_TOOLS, "saving.save_for_codex"),
        (("Write",), "saving.before_write"),
        (("Skill",), "saving.before_skill"),
        (_WEB_TOOLS, "saving.note_web_use"),
        ((*SHELL_TOOLS, *EDIT_TOOLS), "hold.before_call"),
        (("Agent",), "start.before_subagent"),
    ],
    "PostToolUse": [
        (SHELL_TOOLS, "saving.after_command"),
        (("Write",), "saving.after_write"),
        ((*SHELL_TOOLS, *EDIT_TOOLS), "hold.after_call"),
        (("Read", *EDIT_TOOLS), "recall.on_file"),
        (SHELL_TOOLS, "recall.on_command"),
    ],
    "PostToolUseFailure": [
        (SHELL_TOOLS, "saving.after_command"),
        (SHELL_TOOLS, "hold.after_call"),
        (SHELL_TOOLS, "recall.on_failure"),
    ],
    "Stop": [
        (_ANY, "saving.drop_declined_drafts"),
        (_ANY, "hold.on_stop"),
    ],
    "SubagentStart": [
        (_ANY, "start.on_subagent_start"),
        (_ANY, "start.on_task"),
    ],
}
# The last that anyone gives stands. Where a lesson holds a call that needs approval, the user sees
# both, and decides.
_DECISIONS = ("allow", "deny", "ask")


def run_hook(call: Call) -> None:
    try:
        text = decode(sys.stdin.buffer.read())
        fields = json.loads(text) if text.strip() else None
    except Exception as error:
        return _log("hook", error)
    if not isinstance(fields, dict):
        return None
    event = Event(fields, in_codex=call.value("--host") == "codex")
    rows = [(_ANY, "start.keep_up")] if call.has("--background") else HANDLERS.get(event.name, [])
    answer: Answer = {}
    for tools, handler in rows:
        if event.tool.startswith(tools):
            module, _, function = handler.partition(".")
            try:
                found = getattr(__import__(f"dog_memory.hooks.{module}", fromlist=["*"]), function)
                answer = _merged(answer, found(event) or {})
            except Exception as error:
                _log(event.name, error)
    if event.in_codex:
        answer = _without_asking(event, answer)
    if answer:
        sys.stdout.write(json.dumps(answer) + "\n")
    return None


def report_faults(event: Event) -> Answer:
    """It stands here because the other handlers may not even load."""
    from dog_memory.core.settings import Settings

    cause = one_line(Settings().why_unreadable)
    notice = f"dog is using its default settings: {cause}" if cause else ""
    try:
        import sqlite3  # noqa: F401
    except ImportError as error:
        notice = f"dog is off: Python cannot load SQLite ({error}). Name another in DOG_PYTHON."
    return event.with_context("", "" if event.text("source") == "compact" else notice)


def _merged(first: Answer, second: Answer) -> Answer:
    merged = first | second
    for key in first.keys() & second.keys():
        if key == "hookSpecificOutput":
            merged[key] = _merged(first[key], second[key])
        elif key == "permissionDecision":
            merged[key] = max(first[key], second[key], key=_DECISIONS.index)
        elif isinstance(first[key], str) and first[key] != second[key]:
            merged[key] = first[key] + ("\n" if key == "systemMessage" else "\n\n") + second[key]
    return merged


def _without_asking(event: Event, answer: Answer) -> Answer:
    """Codex lets a call go on if a hook asks, so it is denied, for the user to make instead."""
    output = answer.get("hookSpecificOutput", {})
    if output.get("permissionDecision") != "ask":
        return answer
    remedy = "tell the user what to change, so that they can do it themselves."
    if event.tool in SHELL_TOOLS:
        command = event.text("tool_input", "command")
        remedy = f"give the user this to run in a terminal, in {event.text('cwd')}:\n{command}"
    reason = f"This needs the user's approval, which Codex cannot ask for. Do not retry; {remedy}"
    output["permissionDecision"] = "deny"
    output["permissionDecisionReason"] += f"\n\n{reason}"
    return answer


def _log(event_name: str, error: Exception) -> None:
    from dog_memory.core.failures import log_failure

    if "sqlite3" in sys.modules:
        from dog_memory.search.index import is_busy

        if is_busy(error):
            return
    log_failure(event_name, error)


HOOK = Verb(
    "dog hook [--background] [--host codex] < EVENT.json",
    run_hook,
    switches=["--background"],
    options=["--host"],
    takes_any_text=True,
)
