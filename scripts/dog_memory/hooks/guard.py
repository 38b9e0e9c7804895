"""Makes the client ask, showing the effect, before a verb that changes what the user owns.

The answer is `ask` or nothing: no hook grants a permission. When the effect cannot be worked
out, it still asks.
"""

from __future__ import annotations

import os

from dog_memory.core.text import printable, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.hooks.event import Answer, Event
    from dog_memory.hooks.shell import Call

GUARDED = ("apply", "undo", "share", "forget", "import", "kb add", "kb remove", "save")
_MAX_REASON = 9000
# Past these, working out the effect could outlast the hook, and the call would go through.
_MAX_PARSED_COMMAND = 100_000
_MOST_CALLS = 20


def before_command(event: Event) -> Answer:
    command = event.text("tool_input", "command")
    if "dog" not in command:
        return {}
    from dog_memory.hooks.shell import calls_in

    if not any(verb.split()[-1] in command for verb in GUARDED) and "$" not in command:
        return {}
    if len(command) > _MAX_PARSED_COMMAND:
        is_ours = "scripts/dog" in command or any(f"dog {verb}" in command for verb in GUARDED)
        effects = ["This long command may change dog's memory or your files."] * is_ours
    else:
        calls = calls_in(command, event.text("cwd") or os.getcwd())
        if len(calls) > _MOST_CALLS:
            effects = [f"This command runs dog {len(calls):,} times, too many to show."]
        else:
            effects = [effect for call in calls if (effect := _effect(event, call, command))]
    if not effects:
        return {}
    reason = printable("\n\n".join(dict.fromkeys(effects)))
    if len(reason) > _MAX_REASON:
        reason = f"{shorten(reason, _MAX_REASON)}\n({len(reason) - _MAX_REASON:,} characters more)"
    # The client appends the plugin's name, which would pass for part of a diff's last line.
    reason += "\n\nNothing changes unless this is approved."
    decision = {"permissionDecision": "ask", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event.name, **decision}}


def _effect(event: Event, call: Call, command: str) -> str:
    if "$" in " ".join(call.argv[: 2 if call.argv[:1] == ["kb"] else 1]):
        return "This command runs dog with a verb that cannot be told beforehand."
    from dog_memory.cli import verbs
    from dog_memory.core import inbox
    from dog_memory.core.errors import DogError, UsageError
    from dog_memory.core.project import find_project
    from dog_memory.store.mirror import Patience

    def peek(source: str) -> object:
        if source == "-":
            raise DogError("it comes from standard input.")
        if command.count(os.path.basename(source)) > 1 + command.count("preview"):
            raise DogError("the same command may write the file.")
        return inbox.read(source)

    try:
        parsed = verbs.parse(call.argv)
        if not parsed.verb.describe:
            return ""
        os.chdir(call.cwd)
        parsed.known_project, parsed.peek = find_project(call.cwd, event.session_id), peek
        parsed.patience = Patience(lock=0.2, indexing=5)
        return parsed.verb.describe(parsed)
    except (verbs.HelpRequest, UsageError):
        return ""
    except Exception as error:
        return f"dog {' '.join(call.argv)}\nIts effect cannot be shown beforehand: {error}"
