"""Answers a typed /dog:learnings at once, with no call to the model."""

from __future__ import annotations

from dog_memory.cli import search
from dog_memory.core.errors import DogError, explain
from dog_memory.core.text import one_line, printable, shorten
from dog_memory.learnings.library import Library
from dog_memory.recall.render import defused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.cli.arguments import Arguments
    from dog_memory.hooks.event import Answer, Event

_LOCK_PATIENCE = 0.2


def on_typed_command(event: Event) -> Answer:
    if event.text("command_name").lstrip("/") != "dog:learnings":
        return {}
    arguments = search.parse_search(split_typed(event.text("command_args")))
    try:
        text = printable(_reply(event, arguments))
    except DogError as error:
        text = one_line(str(error)).replace("dog search", "/dog:learnings")
    except OSError as error:
        text = explain(error)
    if arguments.has("--all"):
        # The model sees a stop's reason later, but never a block's.
        quiet = {"hookEventName": event.name, "suppressOriginalPrompt": True}
        return {"decision": "block", "reason": text, "hookSpecificOutput": quiet}
    return {"continue": False, "stopReason": defused(text)}


def split_typed(text: str) -> list[str]:
    """Words as typed, quotes and all. Only an option's value may be quoted to hold spaces."""
    words: list[str] = []
    rest = text.split()[::-1]
    unclosed = ""
    while rest:
        word = rest.pop()
        quote = word[0] if word[0] in "\"'" and words and words[-1] in search.OPTIONS else ""
        if quote and quote not in unclosed:
            parts = [word[1:]]
            while rest and not parts[-1].endswith(quote):
                parts.append(rest.pop())
            if parts[-1].endswith(quote):
                word = " ".join(parts)[:-1]
            else:  # Nothing closes this kind of quote, so no later one is tried.
                unclosed += quote
                rest += parts[:0:-1]
        words.append(word)
    return words


def _reply(event: Event, arguments: Arguments) -> str:
    library = Library(event.project(), patience=_LOCK_PATIENCE)
    if arguments.has("--kb"):
        from dog_memory.cli.kb import search_text

        return search_text(arguments.words, arguments.number("--limit", 10))
    results, notices = search.search(library, arguments)
    words = shorten(one_line(" ".join(arguments.words)), 80)
    heading = f'Learnings matching "{words}"' if words else "Learnings, newest first"
    parts = [heading] * bool(results.found) + [search.answer(library, arguments, results)]
    return "\n\n".join(parts[:-1] + notices + parts[-1:] if results.found else parts + notices)
