"""Opens a session with the brief, and opens it again after a clear or a compaction."""

from __future__ import annotations

import os

from dog_memory.core.files import append_quickly
from dog_memory.core.paths import inbox_path, knowledge_home, make_private_folder
from dog_memory.core.project import session_start_path
from dog_memory.core.settings import Settings
from dog_memory.core.text import counted
from dog_memory.hooks.ledger import Ledger
from dog_memory.recall.brief import brief_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.hooks.event import Answer, Event


def on_session_start(event: Event) -> Answer:
    _prepare_home(event)
    ledger = Ledger(event)
    if event.text("source") != "resume":
        ledger.clear()
    settings = Settings()
    if not settings.recalls("session_start"):
        return {}
    brief = brief_for(event.memory(), settings)
    text = brief.text(leaving_out=frozenset(ledger.keys()))
    if not text:
        return {}
    ledger.claim([brief.overview_key(), *(note.key for note in brief.notes())])
    parts = [f"{brief.learnings_given()} of {counted(brief.total, 'learning')}"] * bool(brief.total)
    parts += ["an overview of your knowledge base"] * bool(brief.overview)
    notice = f"dog recalled {' and '.join(parts) or 'what you pinned'}."
    return event.with_context(text, notice if settings["recall.notices"] else "")


def _prepare_home(event: Event) -> None:
    """Make dog's folders private before the Write tool, or the sandbox, needs them."""
    try:
        make_private_folder(inbox_path())
        make_private_folder(knowledge_home())
        started = session_start_path(event.session_id)
        if event.session_id and not os.path.exists(started):
            folder = os.environ.get("CLAUDE_PROJECT_DIR") or event.text("cwd")
            append_quickly(started, os.fsencode(folder) + b"\n")
    except OSError:
        return
