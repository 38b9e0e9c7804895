"""What `doctor` should say about the knowledge bases."""

from __future__ import annotations

from dog_memory.core.errors import DogError, explain
from dog_memory.core.paths import with_tilde
from dog_memory.core.text import counted
from dog_memory.kb.registry import codec
from dog_memory.store import bases
from dog_memory.store.mirror import Patience
from dog_memory.store.summaries import Summaries

_LOCK_PATIENCE = 5


def problems() -> list[str]:
    """Faults, each with its remedy."""
    try:
        registered = bases.registered()
    except (DogError, OSError) as error:
        return [explain(error)]
    found = [base.why_missing() for base in registered if base.is_missing()]
    for base in registered:
        try:
            codec(base.encoding or "utf-8")
        except DogError as error:
            found.append(f"In {with_tilde(bases.config_path())}, for {base.name}: {error}")
    summaries = Summaries(Patience(_LOCK_PATIENCE))
    if summaries.signature() and (count := summaries.unreadable_count()):
        found.append(
            f"{with_tilde(summaries.path)} has {counted(count, 'unreadable line')}."
            " Delete what is not a JSON object; a file that loses its summary is learned again."
        )
    return found
