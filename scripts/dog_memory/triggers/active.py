"""The project's learnings that have triggers, from a small file that is derived from them.

The hook before every call reads only that file, and looks whether its sources have changed.
"""

from __future__ import annotations

import json
import os

from dog_memory.core.files import signature
from dog_memory.core.paths import cache_path, dog_home, name_for
from dog_memory.core.text import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dog_memory.core.project import Project

# A learning's id, title, body, ts and origin, and those of its `triggers` that can be read.
Lesson = dict[str, "Any"]

_VERSION = 1
_LONGEST_TEXT = 2000
_LOCK_SECONDS, _INDEXING_SECONDS = 0.2, 0.5


def lessons_for(project: Project) -> list[Lesson]:
    """The user's own before the team's; none while the setting `triggers.enabled` is off."""
    path = cache_path("triggers", name_for(project.root) + ".json")
    identity = [_VERSION, project.root, project.git_dir]
    try:
        with open(path, "rb") as handle:
            derived = json.load(handle)
        sources = derived["sources"].items()
        if derived["of"] == identity and all(signature(each) == was for each, was in sources):
            return list(derived["lessons"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        pass
    return _derive(project, path, identity)


def _derive(project: Project, path: str, identity: list[object]) -> list[Lesson]:
    from dog_memory.core.jsonl import write_json
    from dog_memory.core.settings import Settings
    from dog_memory.store.memory import LEARNINGS, Memory
    from dog_memory.store.mirror import Patience
    from dog_memory.triggers.trigger import readable_in

    # Each signature is taken before what it stands for is read.
    git_config = os.path.join(project.common_dir, "config")
    first = (dog_home("config.json"), dog_home("projects"), git_config)
    sources = {each: signature(each) for each in first if os.path.isabs(each)}
    memory = Memory(project, Patience(_LOCK_SECONDS, _INDEXING_SECONDS))
    sources = {each: signature(each) for each in memory.watched_paths()} | sources
    is_on = Settings()["triggers.enabled"]
    lessons = [
        {key: shorten(found.entry[key], _LONGEST_TEXT) for key in ("id", "title", "body", "ts")}
        | {"origin": found.origin(), "triggers": triggers}
        for found in (memory.with_triggers() if is_on else [])
        if (triggers := list(readable_in(found.entry)))
    ]
    try:
        # While an index is still being built, the answer may lack something.
        if not is_on or all(place.is_current() for place in memory.places(LEARNINGS)):
            write_json(path, {"of": identity, "sources": sources, "lessons": lessons})
    except Exception:
        return lessons  # They are derived again for the next call.
    return lessons
