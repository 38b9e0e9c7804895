"""What each guarded verb would do, in words for the client's permission dialog."""

from __future__ import annotations

import os

from dog_memory.core import inbox
from dog_memory.core.errors import DogError
from dog_memory.core.text import counted, one_line, shorten
from dog_memory.hooks.shell import commands_in
from dog_memory.store.entry import as_text, is_true, with_known_keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.core.project import Project
    from dog_memory.learnings.library import Library
    from dog_memory.store.entry import Entry

_LOCK_PATIENCE = 0.2
_SECONDS_TO_INDEX = 5
_MOST_SHOWN = 10
_CLUES_OF_REACH = ("pinned", "global", "replaces", "\\u")


def effect_of(verb: str, arguments: list[str], project: Project, command: str) -> str:
    """Empty if the call needs no approval, which is so only for an ordinary `save`."""
    words = [word for word in arguments if not word.startswith("--")]
    first = words[0] if words else ""
    if verb == "save":
        return _of_save(first, project, command)
    if verb in ("apply", "undo"):
        from dog_memory.edits import apply

        if verb == "undo":
            return apply.describe_undo(first or None, project)
        return apply.describe_plan(_read_input(first, command), project)
    if verb.startswith("kb "):
        from dog_memory.cli import kb

        return kb.describe_add(arguments) if verb == "kb add" else kb.describe_remove(arguments)
    if verb == "share":
        from dog_memory.learnings.share import describe_share

        return describe_share(_library(project), first)
    if verb == "import":
        from dog_memory.learnings.importing import describe_import

        return describe_import(_library(project), first)
    return _of_forget(_library(project), first, "--purge" in arguments)


def _library(project: Project) -> Library:
    """A library that is ready in time: a hook that times out would let the call through."""
    import time

    from dog_memory.learnings.library import Library

    deadline = time.monotonic() + _SECONDS_TO_INDEX

    def give_up_when_late(_done: int, _total: int) -> None:
        if time.monotonic() > deadline:
            raise DogError("the index is still being built.")

    return Library(project, give_up_when_late, _LOCK_PATIENCE)


def _read_input(source: str, command: str) -> object:
    if source in ("", "-"):
        raise DogError("it comes from standard input.")
    if _may_write(command, source):
        raise DogError("the same command may write the file.")
    return inbox.read(source)


def _may_write(command: str, source: str) -> bool:
    return command.count(os.path.basename(source)) > 1 + command.count("preview")


def _of_forget(library: Library, entry_id: str, is_purge: bool) -> str:
    if not is_purge:
        entry = library.require(entry_id).entry
        return f"Forget this. It goes to history and can be restored.\n{_shown(entry)}"
    from dog_memory.learnings.forget import all_versions

    entry, *earlier = all_versions(library, entry_id)
    also = f", with {counted(len(earlier), 'earlier version')}" if earlier else ""
    is_shared = entry["id"] in library.team_folder.ids()
    shared = "\nIts file in .dog/learnings is deleted too; git history keeps it." * is_shared
    return f"Erase this for good{also}. It cannot be restored.\n{_shown(entry)}{shared}"


def _of_save(source: str, project: Project, command: str) -> str:
    if source == "-" or _may_write(command, source):
        programs = {words[0] for words in commands_in(command.partition("<<")[0])}
        is_inline = "<<" in command or bool(programs & {"echo", "printf"})
        if is_inline and not any(clue in command.lower() for clue in _CLUES_OF_REACH):
            return ""
        return "This save may pin a learning, or keep it for all your projects."
    try:
        value = inbox.read(source)
    except DogError:
        if len(commands_in(command)) > 1 or any(sign in source for sign in "$*?["):
            raise
        return ""  # The save will fail for the same reason, and say so.
    drafts = [
        each for each in (value if isinstance(value, list) else [value]) if type(each) is dict
    ]
    effects = [each for draft in drafts if (each := _reach_of(with_known_keys(draft), project))]
    more = [f"… and {len(effects) - _MOST_SHOWN:,} more."] * (len(effects) > _MOST_SHOWN)
    return "\n\n".join(effects[:_MOST_SHOWN] + more)


def _reach_of(draft: Entry, project: Project) -> str:
    """What to ask about a draft that would be in every session, or in every project."""
    if draft.get("replaces"):
        old = _library(project).look_up(as_text(draft["replaces"]).strip())
        if old:
            text = {} if draft.get("title") or draft.get("body") else old.entry
            inherited = {"pinned": old.entry.get("pinned"), "scope": old.source.kind}
            draft = {**text, **inherited, **{k: v for k, v in draft.items() if v not in (None, "")}}
    reaches = ["pin it, so that every session starts with it"] * is_true(draft.get("pinned"))
    if as_text(draft.get("scope")).strip().lower() == "global":
        reaches.append("keep it for all your projects")
    return f"Save this and {', and '.join(reaches)}.\n{_shown(draft)}" if reaches else ""


def _shown(entry: Entry) -> str:
    from dog_memory.core.secrets import redact

    texts = (one_line(redact(as_text(entry.get(key))[:10_000])[0]) for key in ("title", "body"))
    return "\n".join(f"  {shorten(text, 600)}" for text in dict.fromkeys(texts) if text)
