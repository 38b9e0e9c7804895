"""The brief: what is pinned, about files being changed or new, and the knowledge overview."""

from __future__ import annotations

from dog_memory.core import git
from dog_memory.core.paths import name_for
from dog_memory.core.settings import Settings
from dog_memory.core.text import printable
from dog_memory.learnings.catalog import path_key
from dog_memory.learnings.citing import citing
from dog_memory.learnings.sources import KNOWLEDGE, TEAM
from dog_memory.recall import render
from dog_memory.recall.memory import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.learnings.catalog import Catalog, Stored
    from dog_memory.learnings.library import Library
    from dog_memory.recall.render import Note

OVERVIEW_SHARE = 1 / 3
_MOST_OF_A_KIND = 30
_MOST_NEWEST = 10
_LONGEST_NOTE = {"Pinned:": 900, "About files now being changed:": 600, "Newest:": 450}
_GIT_STATUS_SECONDS = 0.3
_FOOTER = "{:,} more not shown. To look further: /dog:learnings WORDS (skill dog:learnings)."
_FOOTER_OF_ALL = "To look further: /dog:learnings WORDS (skill dog:learnings)."


class Brief:
    def __init__(self, memory: Memory, characters: int) -> None:
        self.sections: dict[str, dict[Note, str]] = {}
        current = [
            each for each in memory.usable(memory.learnings + memory.core) if each.is_current()
        ]
        candidates, self.total = _candidates(memory, current)
        room = characters - render.FRAME_LENGTH - len(_FOOTER.format(self.total)) - 1
        self.overview = _overview(memory, current, min(int(characters * OVERVIEW_SHARE), room - 1))
        room -= len(self.overview) + 1
        for heading, entries in candidates.items():
            room = self._fill(memory, heading, entries, room)

    def notes(self) -> list[Note]:
        return [note for section in self.sections.values() for note in section]

    def text(self, leaving_out: frozenset[str] = frozenset()) -> str:
        parts = []
        for heading, section in self.sections.items():
            texts = [text for note, text in section.items() if note.key not in leaving_out]
            parts += [heading, *texts] if texts else []
        if self.overview and self.overview_key() not in leaving_out:
            parts.append(self.overview)
        if not parts:
            return ""
        left_out = self.total - self.learnings_given()
        return render.framed([*parts, _FOOTER.format(left_out) if left_out > 0 else _FOOTER_OF_ALL])

    def learnings_given(self) -> int:
        return sum(bool(n.stored and n.stored.source.kind != KNOWLEDGE) for n in self.notes())

    def overview_key(self) -> str:
        return name_for(self.overview)

    def _fill(self, memory: Memory, heading: str, entries: list[Stored], room: int) -> int:
        """Add a section with as many `entries` as fit, and return the room that is left."""
        taken = {note.key for note in self.notes()}
        left = room - len(heading) - 1
        likely = []
        expected = 0
        for note in map(render.note_of, entries):
            if note.key not in taken and expected < left:
                taken.add(note.key)
                likely.append(note)
                expected += len(note.text(_LONGEST_NOTE[heading]))
        memory.check_freshness(likely)
        section = {}
        for note in likely:
            text = note.text(min(_LONGEST_NOTE[heading], left - 1))
            if text:
                section[note] = text
                left -= len(text) + 1
        self.sections[heading] = section
        return left if section else room


def brief_text(library: Library, settings: Settings) -> str:
    """What a new session would be told."""
    return brief_for(Memory(library), settings).text() if settings.recalls("session_start") else ""


def brief_for(memory: Memory, settings: Settings) -> Brief:
    return memory.healing(lambda: Brief(memory, settings["recall.session_start.characters"]))


def _candidates(memory: Memory, current: list[Catalog]) -> tuple[dict[str, list[Stored]], int]:
    """The entries for each section, and how many learnings there are."""
    visible = {each: memory.visible(each, current) for each in current}
    learnings = {each: visible[each] for each in current if each in memory.learnings}
    latest = (
        "WHERE row IN (SELECT row FROM entries WHERE {} ORDER BY saved DESC, row DESC LIMIT {})"
    )
    pinned, newest, total = [], [], 0
    for catalog, condition in visible.items():
        pinned += catalog.select(latest.format(f"pinned AND {condition}", _MOST_OF_A_KIND))
    for catalog, condition in learnings.items():
        newest += catalog.select(latest.format(condition, _MOST_NEWEST))
        total += catalog.count(condition)
    for catalog in memory.learnings:
        if catalog not in current and catalog.source.kind != TEAM:
            from dog_memory.learnings.unindexed import skim

            skimmed, count = skim(catalog, _MOST_OF_A_KIND)
            pinned += [stored for stored in skimmed if stored.entry.get("pinned")]
            newest += skimmed
            total += count
    changing = citing(learnings, _changing_files(memory, list(learnings)), _MOST_NEWEST)
    sections = (_newest_first(pinned), changing, _newest_first(newest)[:_MOST_NEWEST])
    return dict(zip(_LONGEST_NOTE, sections)), total


def _newest_first(entries: list[Stored]) -> list[Stored]:
    return sorted(entries, key=lambda stored: (stored.saved, stored.row), reverse=True)


def _changing_files(memory: Memory, catalogs: list[Catalog]) -> list[str]:
    project = memory.library.project
    cites_any = any(each.index.db.execute("SELECT 1 FROM files").fetchone() for each in catalogs)
    if not (project.is_git and cites_any):
        return []
    return [path_key(path) for path in git.dirty_files(project.root, _GIT_STATUS_SECONDS)]


def _overview(memory: Memory, current: list[Catalog], characters: int) -> str:
    core = memory.library.core_memories()
    if not memory.bases or (memory.core and core not in current):
        return ""
    from dog_memory.kb.surface import overview

    return printable(overview(memory.library.project, core, characters))
