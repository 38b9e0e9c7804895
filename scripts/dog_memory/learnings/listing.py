"""The answer to `/dog:learnings` and `dog search`, which the hook and the verb share."""

from __future__ import annotations

from dog_memory.core.errors import remedy
from dog_memory.core.text import counted, fit, one_line, shorten
from dog_memory.learnings import display
from dog_memory.store.entry import TEAM
from dog_memory.store.memory import LEARNINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.store.memory import Memory, Results


def as_text(memory: Memory, results: Results, asked: str, room: float) -> str:
    """The numbered list, or what was not found. `asked` is the query, or else the filters."""
    if not results.found:
        miss = [f'No learnings matching "{shorten(one_line(asked), 1000)}".'] if asked else []
        if not memory.newest(1).found:
            miss.append("No learnings found for this project.")
        return "\n".join(miss)
    listed = (display.listed(number, found) for number, found in enumerate(results.found, 1))
    items = fit(listed, room, gap=2)
    if len(items) < results.total:
        items.append(left_out_notice(results, len(items)))
    return "\n\n".join(items)


def left_out_notice(results: Results, shown: int) -> str:
    left_out = results.total - shown
    amount = f"{left_out:,}" if results.is_exact else f"At least {left_out:,}"
    advice = ", or raise --limit" if shown == len(results.found) else "; no more fit in one answer"
    return f"{amount} more not shown. Narrow the search{advice}."


def damage_notices(memory: Memory) -> list[str]:
    notices = []
    for place in memory.places(LEARNINGS):
        unit = "unreadable file" if place.source == TEAM else "unreadable line"
        if count := place.unreadable_count():
            notices.append(
                f"The {place.name} store has {counted(count, unit)}, kept as found."
                f" `{remedy('doctor')}` shows where."
            )
    return notices
