"""The brief that opens a conversation: the pins, the rules, and an index of the other learnings.

Search cannot tell that "add a param type" calls for "must run on 3.7". The model can, from a title.
"""

from __future__ import annotations

from collections import Counter
from itertools import zip_longest

from dog_memory.core import git
from dog_memory.core.paths import name_for
from dog_memory.core.settings import Settings
from dog_memory.core.text import counted, fit, one_line, printable, shorten
from dog_memory.recall import render
from dog_memory.recall.render import Item
from dog_memory.recall.select import LESSONS, attach_later
from dog_memory.store import usage
from dog_memory.store.entries import PINNED, RULES, Filter, domain_of
from dog_memory.store.entry import GLOBAL, KNOWLEDGE, PROJECT, TEAM, is_rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from dog_memory.store.entry import Found
    from dog_memory.store.memory import Memory

PINS, OWN_RULES, TEAM_RULES = "Pinned:", "The user's rules:", "The team's conventions:"
CHANGING, NEWEST, OTHERS = "About files now being changed:", "Newest:", "Also saved:"

_OWN = (PROJECT, GLOBAL)
_LONGEST_PIN, _LONGEST_NEW, _LEAST_NEW, _LONGEST_RULE, _LONGEST_OTHER = 900, 450, 200, 300, 120
_NEWEST, _MOST_CHANGING, _MOST_USED = 3, 5, 10
_SHORTEST_LINE, _USUAL_LINE = 12, 40
_LONGEST_MEMORY, _NO_DOMAIN = 100, "Other"
_GIT_STATUS_SECONDS = 0.3
_LEFT_OUT = "{:,} more not shown. "
_LOOK_FURTHER = f"For a title's full text, or to look further: {render.SEARCHING}."
_SEARCH_NOTES = "\nIf the user's own notes may answer a question, search them all: add --kb."


class Brief:
    """Holds the pins and rules. `add_index` fills the rest of its room."""

    def __init__(self, memory: Memory, characters: int) -> None:
        self.memory = memory
        self.sections: dict[str, dict[Item, str]] = {
            heading: {} for heading in (PINS, OWN_RULES, TEAM_RULES, CHANGING, NEWEST, OTHERS)
        }
        self.in_full: list[Item] = []  # A title alone does not count as recalled.
        self.overview = ""
        self.total = 0
        self._footer = _LOOK_FURTHER + (_SEARCH_NOTES if memory.bases else "")
        self._room = characters - render.FRAME_LENGTH - len(_LEFT_OUT + self._footer) - 4
        self._listed: set[str] = set()

        # The oldest come first, so that saving a rule never pushes out an earlier one.
        most = characters // _SHORTEST_LINE
        pins = memory.newest(most, Filter(mark=PINNED), (*_OWN, KNOWLEDGE))
        own = memory.newest(most, Filter(mark=RULES), _OWN, oldest_first=True)
        team = memory.newest(most, Filter(mark=RULES), [TEAM], oldest_first=True)
        for_rules = _length(OWN_RULES, (Item(each).line(_LONGEST_RULE) for each in own.found))
        for_pins = max(self._room - for_rules, self._room // 2)
        self._give(PINS, self._items(pins.found[: most // 8], _OWN), for_pins, _LONGEST_PIN)
        self._list(PINS, self._items(pins.found, _OWN), self._room, _LONGEST_RULE)
        self._list(OWN_RULES, self._items(own.found, _OWN), self._room, _LONGEST_RULE)
        self._list(TEAM_RULES, self._items(team.found, LESSONS), characters // 3, _LONGEST_RULE)
        shown = sum(each.id in self._listed for each in own.found + team.found)
        self.rules_left_out = own.total + team.total - shown

    def add_index(self) -> None:
        memory = self.memory
        half = max(self._room, 0) // (2 * _USUAL_LINE) + len(self._listed) + _NEWEST
        own = memory.newest(half, sources=_OWN)
        team = memory.newest(max(2 * half - own.total, _NEWEST), sources=[TEAM])
        self.total = own.total + team.total
        # However many files a teammate adds, the user's own keep two of the three places.
        recent = sorted(own.found + team.found[:1], key=lambda each: each.saved, reverse=True)
        newest = self._items(filter(self._may_list, recent + team.found))[:_NEWEST]
        oldest = own.found[::-1]
        if own.total > half:
            oldest = memory.newest(half, sources=_OWN, oldest_first=True).found
        by_turns = [each for pair in zip_longest(oldest, own.found) for each in pair if each]
        changing = [*filter(self._may_list, self._about_changing_files())]
        others = [*changing, *self._most_used(), *by_turns, *team.found]
        titles = self._items(filter(self._may_list, others))
        del titles[len(fit((each.line(_LONGEST_OTHER) for each in titles), self._room)) :]
        # What could overturn one of the latest in a long list is listed before it.
        latest = {each.id for each in own.found if own.total > 2 * half}
        attach_later(memory, [each for each in titles if each.found.id not in latest], _OWN)

        # The newest are cut short before a title is left out.
        wanted = _length(CHANGING + OTHERS, (note.line(_LONGEST_OTHER) for note in titles))
        self._give(NEWEST, newest, max(self._room - wanted, _NEWEST * _LEAST_NEW), _LONGEST_NEW)
        self._list(NEWEST, newest, self._room, _LONGEST_OTHER)
        self._list(CHANGING, titles[: len(changing)], self._room, _LONGEST_OTHER)
        self._list(OTHERS, titles, self._room, _LONGEST_OTHER)
        if memory.bases:
            self.overview = printable(_overview(memory, self._room - 1))

    def text(self, known: Collection[str] = ()) -> str:
        """Without the parts whose `keys` the conversation holds already."""
        parts = []
        for heading, section in self.sections.items():
            texts = [text for note, text in section.items() if self._key(note) not in known]
            parts += [heading, *texts] if texts else []
        if self.overview and name_for(self.overview) not in known:
            parts.append(self.overview)
        left_out = self.total - self.learnings_given()
        footer = _LEFT_OUT.format(left_out) + self._footer if left_out > 0 else self._footer
        return render.framed([*parts, footer]) if parts else ""

    def keys(self) -> list[str]:
        return [name_for(self.overview), *map(self._key, self._given())]

    def learnings_given(self) -> int:
        return len({note.found.id for note in self._given() if note.found.source != KNOWLEDGE})

    def notice(self) -> str:
        parts = []
        if self.total:
            parts.append(f"{self.learnings_given()} of {counted(self.total, 'learning')}")
        if self.overview:
            parts.append("an overview of your knowledge base")
        return f"dog recalled {' and '.join(parts) or 'what you pinned'}."

    def _given(self) -> list[Item]:
        return render.with_later([note for section in self.sections.values() for note in section])

    def _key(self, note: Item) -> str:
        return (
            note.key
            if note in self.in_full
            else name_for(note.found.id + note.found.entry["title"])
        )

    def _may_list(self, found: Found) -> bool:
        """A rule stands among the rules, whose room is limited for the team's."""
        return found.id not in self._listed and not is_rule(found.entry)

    def _items(self, found: Iterable[Found], later_from: Sequence[str] = ()) -> list[Item]:
        unique = {each.id: each for each in found if each.id not in self._listed}
        items = list(map(Item, unique.values()))
        attach_later(self.memory, items if later_from else [], later_from)
        return items

    def _give(self, heading: str, notes: list[Item], room: int, longest: int) -> None:
        self.memory.check([note.found for note in notes])
        texts = render.shared_out(notes, min(room, self._room) - len(heading) - 1, longest)
        self.in_full += texts
        self._add(heading, texts)

    def _list(self, heading: str, notes: list[Item], room: int, longest: int) -> None:
        lines, listed = {}, set(self._listed)
        for note in notes:
            if note.found.id not in listed:
                lines[note] = note.line(longest)
                listed.update(each.found.id for each in render.with_later([note]))
        kept = fit(lines.values(), min(room, self._room) - len(heading) - 1)
        self._add(heading, dict(zip(lines, kept)))

    def _add(self, heading: str, texts: dict[Item, str]) -> None:
        if texts:
            self._room -= _length("" if self.sections[heading] else heading, texts.values())
            self.sections[heading].update(texts)
            self._listed.update(note.found.id for note in render.with_later(list(texts)))

    def _about_changing_files(self) -> list[Found]:
        project = self.memory.project
        if not (project.is_git and self.memory.cites_files()):
            return []
        changing = git.dirty_files(project.root, _GIT_STATUS_SECONDS)
        return self.memory.citing(changing, _MOST_CHANGING)

    def _most_used(self) -> list[Found]:
        scores = usage.usefulness()
        ids = sorted(scores, key=scores.__getitem__, reverse=True)
        found = (
            self.memory.newest(-1, Filter(ids=ids[: 4 * _MOST_USED]), LESSONS).found if ids else []
        )
        found.sort(key=lambda each: scores[each.id], reverse=True)
        return [*filter(self._may_list, found)][:_MOST_USED]


def _length(heading: str, texts: Iterable[str]) -> int:
    return sum(len(text) + 1 for text in (heading, *texts))


def brief_for(memory: Memory, settings: Settings) -> Brief:
    brief = Brief(memory, settings["recall.session_start.characters"])
    brief.add_index()
    return brief


def rules_left_out(memory: Memory) -> int:
    return Brief(memory, Settings()["recall.session_start.characters"]).rules_left_out


def brief_text(memory: Memory, settings: Settings) -> str:
    """What a new session would be told."""
    return brief_for(memory, settings).text() if settings.recalls("session_start") else ""


def _overview(memory: Memory, characters: int) -> str:
    """Where the bases are, then the newest titles that fit, then the other titles' domains."""
    from dog_memory.store.bases import LOCATION

    heading = one_line(f"Knowledge base: {', '.join(base.path for base in memory.bases)}")
    if len(heading) > characters:
        return ""
    room = characters - len(heading)
    most = room // _SHORTEST_LINE + len(memory.bases)
    newest = memory.newest(most, sources=[KNOWLEDGE]).found
    titles = [each.entry["title"] for each in newest if each.entry.get("category") != LOCATION]
    lines = fit([f"\n- {shorten(one_line(each), _LONGEST_MEMORY)}" for each in titles], room, gap=0)
    if len(lines) == len(titles) and len(newest) < most:
        return heading + "".join(lines)

    domains = Counter({name or _NO_DOMAIN: count for name, count in memory.domains().items()})
    lines = fit(lines, room - len(_by_domain(domains, room // 2)), gap=0)
    domains -= Counter(domain_of(title) or _NO_DOMAIN for title in titles[: len(lines)])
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
