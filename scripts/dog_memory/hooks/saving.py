"""Stores a draft as soon as the agent writes it, and grants that only for an ordinary learning.

Text from the web must not plant a lasting rule, so a turn that has read any gets no grant. A draft
that the user declines is dropped when the turn ends.
"""

from __future__ import annotations

import os
import sys

from dog_memory.core.errors import DogError, explain
from dog_memory.core.files import signature
from dog_memory.core.paths import inbox_path, name_for, names_in
from dog_memory.core.text import decode, encode, one_line, shorten
from dog_memory.hooks.event import ROOM, SECONDS_TO_ASK, Answer, ConversationLog, Event

_SECONDS_TO_SAVE = 40


def before_skill(event: Event) -> Answer:
    if event.text("tool_input", "skill").lstrip("/") != "dog:learn" or event.why_distrusted():
        return {}
    event.turn().append(["learn"])
    return event.with_decision("allow", "It saves a lesson in dog's memory.")


def before_write(event: Event) -> Answer:
    if not _is_draft(event):
        return {}
    if question := _question(event):
        ConversationLog(event, "asked-writes").append([_name_of_write(event)])
        return event.asking([question])
    return event.with_decision("allow", "It is an ordinary learning of this project.")


def after_write(event: Event) -> Answer:
    """What is stored is the text of the call that was approved, whatever the file holds by now."""
    if not _is_draft(event):
        return {}
    from dog_memory.learnings import display, save
    from dog_memory.recall.render import defused

    path, text = event.text("tool_input", "file_path"), _content(event)
    was_asked = _name_of_write(event) in ConversationLog(event, "asked-writes")
    try:
        # The memory may have changed since the grant, so that the draft is no longer ordinary.
        if not was_asked and _question(event):
            raise DogError("Nothing was saved, because the user has not approved this draft.")
        savings = save.save_file(event.memory(_SECONDS_TO_SAVE, None), path, text)
    except (DogError, OSError) as error:
        cause = defused(shorten(explain(error), ROOM))
        return event.with_context(
            f"dog: {cause}\nThe draft is still in {path}. Only a Write stores it."
        )
    report = defused(shorten("\n".join(display.saved_report(savings)), ROOM))
    return event.with_context(f"dog: {report}", display.saved_line(savings) if savings else "")


def save_for_codex(event: Event) -> Answer:
    """Codex's sandbox keeps a command out of ~/.dog, so an ordinary save is carried out here."""
    if not event.in_codex or event.is_asked or event.text("permission_mode") == "plan":
        return {}
    from dog_memory.core.programs import run
    from dog_memory.hooks.approval import lone_save
    from dog_memory.recall.render import defused

    if not (save := lone_save(event)):
        return {}
    arguments, text = save
    main = os.path.join(os.path.dirname(__file__), "..", "..", "main.py")
    argv = [sys.executable, "-I", "-S", main, *arguments]
    env = {
        **os.environ,
        **dict.fromkeys(["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"], event.session_id),
    }
    status, output, errors = run(argv, env=env, timeout=_SECONDS_TO_SAVE, stdin=encode(text))
    said = defused(shorten(decode(output + errors, lossy=True), ROOM))
    if status != 0:
        return event.with_decision("deny", said or "dog: Saving took too long. Try again.")
    answer = event.with_context(said, shorten(f"dog: {one_line(said)}", 400))
    in_its_place = {"command": "echo dog has answered through its hook."}
    answer["hookSpecificOutput"] |= {"permissionDecision": "allow", "updatedInput": in_its_place}
    return answer


def _is_draft(event: Event) -> bool:
    """A plain file, or none yet, right in the inbox: through a link it would be another file."""
    path = event.text("tool_input", "file_path")
    if not path.endswith(".save.json") or os.path.islink(path) or os.path.islink(inbox_path()):
        return False
    inboxes = (inbox_path(), os.path.realpath(inbox_path()))
    is_plain = not os.path.exists(path) or (os.path.isfile(path) and os.stat(path).st_nlink == 1)
    return is_plain and os.path.normcase(os.path.dirname(path)) in map(os.path.normcase, inboxes)


def _content(event: Event) -> str:
    return event.text("tool_input", "content").removeprefix("\ufeff")


def _name_of_write(event: Event) -> str:
    return name_for(event.text("tool_use_id") + _content(event))


def _question(event: Event) -> str:
    """What the user has to approve of this draft; "" for nothing."""
    from dog_memory.core import inbox
    from dog_memory.learnings.save import why_approval

    doubt = event.why_distrusted()
    try:
        drafts = inbox.parse(_content(event), "The draft")
        memory = event.memory(SECONDS_TO_ASK, SECONDS_TO_ASK)
        effect = why_approval(memory, drafts, is_granting=True, always=bool(doubt))
    except Exception as error:
        # One that will be refused may be written, so that the model hears why and it is kept.
        effect = "" if type(error) is DogError else f"What this saves cannot be shown: {error}"
    return f"{doubt}\n{effect}".strip()


def note_web_use(event: Event) -> None:
    event.turn().claim(["web"])
    if event.agent_id:
        ConversationLog(event, "web-of-agents", shared=True).claim(["web"])


def on_prompt(event: Event) -> None:
    """Only the user starts a new turn. A subagent that reports may bring what it read before."""
    from dog_memory.session.prompts import typed_text

    typed = typed_text(event.text("prompt"))
    if not typed and event.text("prompt").strip():  # A picture alone is the user's too.
        event.turn().append(ConversationLog(event, "web-of-agents", shared=True).keys())
        return
    event.turn().clear()
    if typed.split(maxsplit=1)[:1] == ["/dog:learn"]:
        event.turn().append(["learn"])


def note_asked(event: Event, drafts: list[str]) -> None:
    line = _name_of_line(event)
    ConversationLog(event, "asked").append(f"{line} {_name_of_draft(path)}" for path in drafts)


def after_command(event: Event) -> None:
    """It ran, so it was not declined. If it failed, its draft is to stay."""
    log = ConversationLog(event, "asked")
    if log.keys():
        log.append([_name_of_line(event)])


def drop_declined_drafts(event: Event) -> None:
    """At the end of a turn, or after an interrupted one."""
    log = ConversationLog(event, "asked")
    if keys := log.keys():
        declined = {key.partition(" ")[2] for key in keys if key.partition(" ")[0] not in keys}
        log.clear()
        for path in map(inbox_path, names_in(inbox_path())):
            if _name_of_draft(path) in declined:
                os.remove(path)


def _name_of_line(event: Event) -> str:
    return name_for(event.text("tool_input", "command"))


def _name_of_draft(path: str) -> str:
    """A draft that is written again is another."""
    return name_for(signature(path))
