"""The answer to `/dog:learnings` and `dog search`, which the hook and the verb share."""

from __future__ import annotations

from dog_memory.core.errors import remedy
from dog_memory.core.text import counted, one_line, shorten
from dog_memory.learnings import display
from dog_memory.learnings.sources import TEAM
from dog_memory.store import freshness

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from dog_memory.learnings.catalog import Catalog
    from dog_memory.learnings.finding import Results
    from dog_memory.learnings.library import Library


def as_text(library: Library, results: Results, asked: str, characters: int | None) -> str:
    """The numbered list, or what was not found. `asked` is the query, or else the filters."""
    if not results.found:
        miss = [f'No learnings matching "{shorten(one_line(asked), 1000)}".'] if asked else []
        return "\n".join(miss + ["No learnings found for this project."] * results.is_from_nothing)
    verdicts = freshness.check(library.project, results.found)
    items: list[str] = []
    length = 0
    for stored, verdict in zip(results.found, verdicts):
        item = display.listed(len(items) + 1, stored, verdict)
        length += len(item) + 2
        if characters is not None and length > characters:
            break
        items.append(item)
    if results.left_out or len(items) < len(results.found):
        items.append(left_out_notice(results, len(items)))
    return "\n\n".join(items)


def left_out_notice(results: Results, shown: int) -> str:
    left_out = results.left_out + len(results.found) - shown
    amount = f"{left_out:,}" if results.is_exact else f"At least {left_out:,}"
    advice = ", or raise --limit" if shown == len(results.found) else "; no more fit in one answer"
    return f"{amount} more not shown. Narrow the search{advice}."


def damage_notices(catalogs: Sequence[Catalog]) -> list[str]:
    notices = []
    for catalog in catalogs:
        unit = "unreadable file" if catalog.source.kind == TEAM else "unreadable line"
        if count := catalog.unreadable_lines():
            notices.append(
                f"The {catalog.source.name} store has {counted(count, unit)}, kept as found."
                f" `{remedy('doctor')}` shows where."
            )
    return notices
