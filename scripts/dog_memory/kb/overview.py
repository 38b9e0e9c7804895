"""The overview of core memories that opens every session."""

from __future__ import annotations

from collections import Counter

from dog_memory.core.text import counted, encode, one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from dog_memory.learnings.catalog import Catalog
    from dog_memory.store.bases import Base

LOCATION = "project_environment_configuration"
NO_DOMAIN = "Other"

_LONGEST_TITLE = 100
_SHORTEST_LINE = 12
# Reads the domain off each stored line, because parsing thousands of them would slow the hook.
_DOMAINS = """
SELECT substr(opening, 1, instr(opening, X'5D')), count(*) FROM (
    SELECT substr(raw, instr(raw, CAST('"title"' AS BLOB)) + 8, 80) AS opening
    FROM entries CROSS JOIN lines USING (row) WHERE {}
) GROUP BY 1
"""


def domain_of(title: str) -> str:
    """Of a title in the form "[Domain] Topic"; else empty."""
    domain, bracket, _ = title[1:].partition("]")
    return domain.strip() if title.startswith("[") and bracket else ""


def describe(bases: Sequence[Base], memories: Catalog, characters: int) -> str:
    """Where the bases are, then the newest titles that fit, then the other titles' domains."""
    heading = one_line(f"Knowledge base: {', '.join(base.path for base in bases)}")
    if len(heading) > characters:
        return ""
    if not memories.source.signature():
        return heading
    condition = f"base IN ({','.join('?' * len(bases))})"
    paths = [encode(base.path) for base in bases]
    room = characters - len(heading)
    latest = f"SELECT row FROM entries WHERE +{condition} ORDER BY saved DESC, row DESC LIMIT ?"
    most = room // _SHORTEST_LINE + len(bases)
    newest = memories.select(
        f"WHERE row IN ({latest}) ORDER BY saved DESC, row DESC", [*paths, most]
    )
    titles = [each.entry["title"] for each in newest if each.entry.get("category") != LOCATION]
    lines = _fitting([f"\n- {shorten(one_line(each), _LONGEST_TITLE)}" for each in titles], room)
    if len(lines) == len(titles) and len(newest) < most:
        return heading + "".join(lines)

    domains: Counter[str] = Counter()
    for opening, count in memories.index.db.execute(_DOMAINS.format(condition), paths):
        domains[domain_of(opening.decode("utf-8", "replace").lstrip(' :"')) or NO_DOMAIN] += count
    lines = _fitting(lines, room - len(_by_domain(domains, room // 2)))
    domains -= Counter(domain_of(title) or NO_DOMAIN for title in titles[: len(lines)])
    listed = "".join(lines)
    return heading + listed + _by_domain(domains, room - len(listed))


def _by_domain(domains: Counter[str], room: int) -> str:
    opening = f"\n{counted(sum(domains.values()), 'more memory', 'more memories')}, on"
    closing = " and more."
    counts = [f" {one_line(name)} ({count:,})," for name, count in domains.most_common()]
    shown = _fitting(counts, room - len(opening) - len(closing))
    if not shown:
        return ""
    return opening + "".join(shown)[:-1] + (closing if len(shown) < len(counts) else ".")


def _fitting(pieces: list[str], room: int) -> list[str]:
    for count, piece in enumerate(pieces):
        room -= len(piece)
        if room < 0:
            return pieces[:count]
    return pieces
