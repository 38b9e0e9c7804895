"""The brief: what is pinned, about files being changed or new, and the knowledge overview."""

from __future__ import annotations

from dog_memory.core import git
from dog_memory.core.paths import name_for
from dog_memory.core.settings import Settings
from dog_memory.core.text import printable
from dog_memory.recall import render
from dog_memory.store.entries import PINNED, Filter
from dog_memory.store.entry import KNOWLEDGE
from dog_memory.store.memory import ENTRIES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.recall.render import Note
    from dog_memory.store.entry import Found
    from dog_memory.store.memory import Memory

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
        candidates, self.total = _candidates(memory)
        room = characters - render.FRAME_LENGTH - len(_FOOTER.format(self.total)) - 1
        self.overview = _overview(memory, min(int(characters * OVERVIEW_SHARE), room - 1))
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
        return sum(bool(n.stored and n.stored.source != KNOWLEDGE) for n in self.notes())

    def overview_key(self) -> str:
        return name_for(self.overview)

    def _fill(self, memory: Memory, heading: str, entries: list[Found], room: int) -> int:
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
        render.check_freshness(memory, likely)
        section = {}
        for note in likely:
            text = note.text(min(_LONGEST_NOTE[heading], left - 1))
            if text:
                section[note] = text
                left -= len(text) + 1
        self.sections[heading] = section
        return left if section else room


def brief_text(memory: Memory, settings: Settings) -> str:
    """What a new session would be told."""
    return brief_for(memory, settings).text() if settings.recalls("session_start") else ""


def brief_for(memory: Memory, settings: Settings) -> Brief:
    return Brief(memory, settings["recall.session_start.characters"])


def _candidates(memory: Memory) -> tuple[dict[str, list[Found]], int]:
    """The entries for each section, and how many learnings there are."""
    pinned = memory.newest(_MOST_OF_A_KIND, Filter(mark=PINNED), ENTRIES).found
    newest = memory.newest(_MOST_NEWEST)
    project = memory.project
    may_be_cited = project.is_git and memory.cites_files()
    changing = git.dirty_files(project.root, _GIT_STATUS_SECONDS) if may_be_cited else []
    sections = (pinned, memory.citing(changing, _MOST_NEWEST), newest.found)
    return dict(zip(_LONGEST_NOTE, sections)), newest.total


def _overview(memory: Memory, characters: int) -> str:
    if not memory.bases:
        return ""
    from dog_memory.kb.overview import describe

    return printable(describe(memory, characters))
