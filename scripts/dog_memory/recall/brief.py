"""The brief that opens a conversation: the pins, the rules, and an index of the other learnings.

Search cannot tell that "add a param type" calls for "must run on 3.7". The model can, from a title.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence

from dog_memory.core import git
from dog_memory.core.paths import name_for
from dog_memory.core.settings import Settings
from dog_memory.core.text import ANY, counted, fit, one_line, printable, shorten
from dog_memory.recall import render
from dog_memory.recall.render import Commands, Item, with_later
from dog_memory.recall.select import LESSONS, OWN, attach_later, by_turns, citing_fairly
from dog_memory.store import usage
from dog_memory.store.entries import ORDERS, PINNED, RULES, Filter
from dog_memory.store.entry import KNOWLEDGE, TEAM, Found, is_rule
from dog_memory.store.memory import Memory

PINS, OWN_RULES, TEAM_RULES = "Pinned:", "The user's rules:", "The team's conventions:"
CHANGING, NEWEST, OTHERS = "About files now being changed:", "Newest:", "Also saved:"

_LONGEST_PIN, _LONGEST_NEW, _LEAST_NEW, _LONGEST_RULE, _LONGEST_OTHER = 900, 450, 200, 300, 120
_NEWEST, _MOST_CHANGING, _MOST_USED = 3, 5, 10
_SHORTEST_LINE, _USUAL_LINE = 12, 40
_GIT_STATUS_SECONDS = 0.3
_LEFT_OUT = "{:,} more not shown. "
_SEARCH_NOTES = "\nIf the user's own notes may answer a question, search them all: add --kb."


class Brief:
    """Holds the pins and rules. `add_index` fills the rest of its room."""

    def __init__(self, memory: Memory, settings: Settings, in_codex: bool = False) -> None:
        self.memory = memory
        self.commands = Commands(in_codex)
        self.overview = ""
        self.total = 0
        # For each heading, its texts by their keys. A title alone has another key than its entry,
        # so that the full text still comes when it is called for.
        self._sections: dict[str, dict[str, str]] = {
            heading: {} for heading in (PINS, OWN_RULES, TEAM_RULES, CHANGING, NEWEST, OTHERS)
        }
        self._listed: dict[str, Found] = {}
        self._footer = f"For a title's full text, or to look further: {self.commands.search}."
        self._footer += _SEARCH_NOTES if memory.bases else ""
        characters = settings["recall.session_start.characters"]
        self._room = characters - render.FRAME_LENGTH - len(_LEFT_OUT + self._footer) - 4

        # The oldest come first, so that saving a rule never pushes out an earlier one.
        most = characters // _SHORTEST_LINE
        pins = memory.newest(most, Filter(mark=PINNED), (*OWN, KNOWLEDGE))
        own = memory.newest(most, Filter(mark=RULES), OWN, oldest_first=True)
        team = memory.newest(most, Filter(mark=RULES), [TEAM], oldest_first=True)
        pinned, rules = self._items(pins.found, OWN), self._items(own.found, OWN)
        for_rules = _length(OWN_RULES, (item.line(_LONGEST_RULE) for item in rules))
        for_pins = max(self._room - for_rules, self._room // 2)
        self._give(PINS, pinned[: most // 8], for_pins, _LONGEST_PIN)
        self._list(PINS, pinned, _LONGEST_RULE)
        self._list(OWN_RULES, rules, _LONGEST_RULE)
        self._list(TEAM_RULES, self._items(team.found, LESSONS), _LONGEST_RULE, characters // 3)
        shown = sum(each.id in self._listed for each in own.found + team.found)
        self.rules_left_out = own.total + team.total - shown

    def add_index(self, changed_files: Callable[[], list[str]]) -> None:
        memory = self.memory
        most = max(self._room, 0) // _USUAL_LINE + len(self._listed) + _NEWEST
        own = memory.newest(most // 2, sources=OWN)
        team = memory.newest(max(most - own.total, _NEWEST), sources=[TEAM])
        self.total = own.total + team.total
        # However many files a teammate adds, the user's own keep two of the three places.
        recent = sorted(own.found + team.found[:1], key=lambda each: each.saved, reverse=True)
        newest = list(map(Item, self._unlisted(recent + team.found)[:_NEWEST]))
        # Search seldom finds a standing order, and the first lessons are often the basic ones.
        orders = memory.newest(most // 3, Filter(mark=ORDERS), OWN, oldest_first=True)
        oldest = memory.newest(most // 2, sources=OWN, oldest_first=True)
        in_order = by_turns(orders.found, oldest.found, own.found)
        most_used = self._most_used()
        changing = citing_fairly(memory, changed_files(), _MOST_CHANGING)
        changing = self._unlisted(changing)[:_MOST_CHANGING]
        others = self._unlisted([*changing, *most_used, *in_order, *team.found])
        likely = fit((Item(each).line(_LONGEST_OTHER) for each in others), self._room)
        titles = list(map(Item, others[: len(likely)]))
        # What could overturn one of the latest in a long list is listed before it.
        latest = set(own.found if own.total > most else ())
        attach_later(memory, [item for item in titles if item.found not in latest], OWN)

        # The newest are cut short before a title is left out.
        spare = self._room - _length(CHANGING + OTHERS, likely)
        self._give(NEWEST, newest, max(spare, _NEWEST * _LEAST_NEW), _LONGEST_NEW)
        self._list(NEWEST, newest, _LONGEST_OTHER)
        self._list(CHANGING, titles[: len(changing)], _LONGEST_OTHER)
        self._list(OTHERS, titles, _LONGEST_OTHER)
        if memory.bases:
            self.overview = printable(_overview(memory, self._room - 1))

    def text(self, known: Collection[str] = ()) -> str:
        """Without the parts whose `keys` the conversation holds already."""
        parts = []
        for heading, section in self._sections.items():
            texts = [text for key, text in section.items() if key not in known]
            parts += [heading, *texts] if texts else []
        if self.overview and name_for(self.overview) not in known:
            parts.append(self.overview)
        left_out = self.total - self._learnings_given()
        footer = _LEFT_OUT.format(left_out) + self._footer if left_out > 0 else self._footer
        return render.framed([*parts, footer]) if parts else ""

    def keys(self) -> list[str]:
        return [name_for(self.overview), *(key for each in self._sections.values() for key in each)]

    def notice(self) -> str:
        parts = []
        if self.total:
            parts.append(f"{self._learnings_given()} of {counted(self.total, 'learning')}")
        if self.overview:
            parts.append("an overview of your knowledge base")
        return f"dog recalled {' and '.join(parts) or 'what you pinned'}."

    def _learnings_given(self) -> int:
        return sum(found.source != KNOWLEDGE for found in self._listed.values())

    def _unlisted(self, found: Iterable[Found]) -> list[Found]:
        """Each once, and no rule: those stand among the rules, where the team's room is limited."""
        unique: dict[str, Found] = {}
        for each in found:
            if each.id not in self._listed and not is_rule(each.entry):
                unique.setdefault(each.id, each)
        return list(unique.values())

    def _items(self, found: Iterable[Found], later_from: Sequence[str]) -> list[Item]:
        items = list(map(Item, found))
        attach_later(self.memory, items, later_from)
        return items

    def _give(self, heading: str, items: list[Item], room: int, longest: int) -> None:
        """In full, as far as `room` allows."""
        self.memory.check([item.found for item in items])
        room = min(room, self._room) - len(heading) - 1
        for item, text in render.shared_out(items, room, self.commands, longest).items():
            self._add(heading, item, item.key, text)

    def _list(self, heading: str, items: list[Item], longest: int, room: float = ANY) -> None:
        """By title, until one does not fit."""
        kept_free = max(self._room - room, 0)
        for item in items:
            if item.found.id not in self._listed:
                line = item.line(longest)
                if _length(heading, [line]) > self._room - kept_free:
                    return
                self._add(heading, item, name_for(item.found.id + line), line)

    def _add(self, heading: str, item: Item, key: str, text: str) -> None:
        self._room -= len(text) + 1 if self._sections[heading] else _length(heading, [text])
        self._sections[heading][key] = text
        self._listed.update((each.found.id, each.found) for each in with_later([item]))

    def _most_used(self) -> list[Found]:
        scores = usage.usefulness()
        ids = sorted(scores, key=scores.__getitem__, reverse=True)[: 2 * _MOST_USED]
        found = self.memory.newest(-1, Filter(ids=ids), OWN).found if ids else []
        return self._unlisted(sorted(found, key=lambda each: -scores[each.id]))[:_MOST_USED]


def _length(heading: str, texts: Iterable[str]) -> int:
    return sum(len(text) + 1 for text in (heading, *texts))


def brief_for(memory: Memory, settings: Settings, in_codex: bool = False) -> Brief:
    changed_files: Callable[[], list[str]] = list
    if memory.project.is_git and memory.cites_files():  # git works while the memory is read.
        changed_files = git.start_listing_changes(memory.project.root, _GIT_STATUS_SECONDS)
    brief = Brief(memory, settings, in_codex)
    brief.add_index(changed_files)
    return brief


def rules_left_out(memory: Memory) -> int:
    return Brief(memory, Settings()).rules_left_out


def brief_text(memory: Memory, settings: Settings) -> str:
    """What a new session would be told."""
    return brief_for(memory, settings).text() if settings.recalls("session_start") else ""


def _overview(memory: Memory, characters: int) -> str:
    """Where the bases are, and the newest titles. If not all fit, half goes to their domains."""
    from dog_memory.store.bases import LOCATION

    heading = one_line(f"Knowledge base: {', '.join(base.path for base in memory.bases)}")
    room = characters - len(heading)
    if room < _LONGEST_OTHER:
        return heading if room >= 0 else ""
    newest = memory.newest(room // _SHORTEST_LINE + len(memory.bases), sources=[KNOWLEDGE])
    entries = [each for each in newest.found if each.entry.get("category") != LOCATION]
    lines = list(dict.fromkeys(Item(each).line(_LONGEST_OTHER) for each in entries))
    ending = ""
    if _length("", lines) > room or len(newest.found) < newest.total:
        domains = sorted(memory.domains().items(), key=lambda domain: -domain[1])
        counts = ", ".join(f"{one_line(name) or 'Other'} ({count:,})" for name, count in domains)
        ending = shorten(f"\nIts memories are on: {counts}", room // 2)
    return "\n".join([heading, *fit(lines, room - len(ending))]) + ending
