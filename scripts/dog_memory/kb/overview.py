"""The overview of core memories that opens every session."""

from __future__ import annotations

from collections import Counter

from dog_memory.core.text import counted, fit, one_line, shorten
from dog_memory.store.entries import domain_of
from dog_memory.store.entry import KNOWLEDGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.store.memory import Memory

LOCATION = "project_environment_configuration"
NO_DOMAIN = "Other"

_LONGEST_TITLE = 100
_SHORTEST_LINE = 12


def describe(memory: Memory, characters: int) -> str:
    """Where the bases are, then the newest titles that fit, then the other titles' domains."""
    heading = one_line(f"Knowledge base: {', '.join(base.path for base in memory.bases)}")
    if not memory.bases or len(heading) > characters:
        return ""
    room = characters - len(heading)
    most = room // _SHORTEST_LINE + len(memory.bases)
    newest = memory.newest(most, sources=[KNOWLEDGE]).found
    titles = [each.entry["title"] for each in newest if each.entry.get("category") != LOCATION]
    lines = fit([f"\n- {shorten(one_line(each), _LONGEST_TITLE)}" for each in titles], room, gap=0)
    if len(lines) == len(titles) and len(newest) < most:
        return heading + "".join(lines)

    domains = Counter({name or NO_DOMAIN: count for name, count in memory.domains().items()})
    lines = fit(lines, room - len(_by_domain(domains, room // 2)), gap=0)
    domains -= Counter(domain_of(title) or NO_DOMAIN for title in titles[: len(lines)])
    listed = "".join(lines)
    return heading + listed + _by_domain(domains, room - len(listed))


def _by_domain(domains: Counter[str], room: int) -> str:
    opening = f"\n{counted(sum(domains.values()), 'more memory', 'more memories')}, on"
    closing = " and more."
    counts = [f" {one_line(name)} ({count:,})," for name, count in domains.most_common()]
    shown = fit(counts, room - len(opening) - len(closing), gap=0)
    if not shown:
        return ""
    return opening + "".join(shown)[:-1] + (closing if len(shown) < len(counts) else ".")
