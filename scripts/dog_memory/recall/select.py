"""Finds what bears on a prompt, a failed command or a file, and what a correction repeats."""

from __future__ import annotations

import os

from dog_memory.core.text import one_line
from dog_memory.recall.render import Item, defused, with_later
from dog_memory.search.words import terms, words
from dog_memory.store.entries import path_key
from dog_memory.store.entry import GLOBAL, KNOWLEDGE, PROJECT, SUMMARY, TEAM, lesson_of
from dog_memory.store.usage import id_of_instructions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from dog_memory.search.candidates import Selection
    from dog_memory.search.rank import Hit
    from dog_memory.store.entry import Found
    from dog_memory.store.memory import Memory

LESSONS, NOTES = (PROJECT, GLOBAL, TEAM), (KNOWLEDGE, SUMMARY)

_MOST_CITING = 50
_ERROR_ENDS = 600
# Their failures are about what they were given, not about them.
_EVERYDAY_PROGRAMS = """
    awk bash cat cd chmod cp curl cut diff echo exit false find grep head java ls mkdir mv node perl
    php printf python rg rm ruby sed sh sleep sort tail tee test touch true wc which xargs
    """.split()
_MOST_COMMANDS, _MOST_WORDS_OF_A_NAME = 2, 3
# A word that more entries hold is too wide to be a lesson's subject.
_MOST_ON_A_SUBJECT = 8
_OPENING_TERMS, _OPENING_OF_A_BODY = 12, 150
_WORDS_OF_CHANGE = """
    abandoned anymore deprecated dropped gone left longer migrated moved now obsolete removed
    replaced retired reverted stopped switched upgraded 不再 改用 改为 弃用
    """
_MOST_OWN_LINES, _LONGEST_CORRECTION, _SHARE_OF_A_REPEAT = 5, 1000, 0.6


def about_prompt(memory: Memory, prompt: str) -> Iterator[Found]:
    from dog_memory.search.relevance import clearly_relevant

    return _searched(memory, lambda among: clearly_relevant(among, prompt))


def about_failure(memory: Memory, command: str, error: str, powershell: bool) -> Iterator[Found]:
    """What explains the failure as a whole, then what names the command."""
    from dog_memory.search.relevance import clearly_relevant, naming

    if len(error) > 2 * _ERROR_ENDS:
        error = f"{error[:_ERROR_ENDS]} {error[-_ERROR_ENDS:]}"
    names = names_of(command, powershell)

    def search(among: list[Selection]) -> list[Hit]:
        explaining = clearly_relevant(among, f"{command}\n{error}".strip(), is_error=True)
        return explaining + [hit for name in names for hit in naming(among, name)]

    return _searched(memory, search)


def names_of(line: str, powershell: bool = False) -> list[str]:
    """Each program with its subcommands: `pnpm install` for `cd web && CI=1 pnpm install -r`."""
    from dog_memory.core.shell import Line

    commands = Line(line[:2000], "", powershell).commands
    wrappers = [command.wrapper for command in commands]
    names = []
    for command in commands:
        is_script = "." in command.program or not command.program[:1].isalpha()
        if command in wrappers or is_script or command.program in _EVERYDAY_PROGRAMS:
            continue
        name = [command.program]
        for word in command.words[1:_MOST_WORDS_OF_A_NAME]:
            if not (word[:1].isalpha() and word.replace("-", "").replace(":", "").isalnum()):
                break
            name.append(word)
        names.append(" ".join(name))
    return list(dict.fromkeys(names))[:_MOST_COMMANDS]


def about_files(memory: Memory, full_paths: Sequence[str]) -> list[Found]:
    """Learnings that cite one of the files, then those that cite a folder around it."""
    spellings = [each for path in full_paths for each in (path, os.path.realpath(path))]
    paths = list(dict.fromkeys(filter(None, map(memory.project.relative, spellings))))
    around = [
        "/".join(parts[:end]) + slash
        for parts in (path_key(path).split("/") for path in paths)
        for end in range(1, len(parts))
        for slash in ("", "/")
    ]
    found = memory.citing(paths + around, _MOST_CITING)
    return memory.citing(paths, _MOST_CITING) + found if around and len(found) > 1 else found


def _searched(memory: Memory, search: Callable[[list[Selection]], list[Hit]]) -> Iterator[Found]:
    """Lessons are judged apart from notes and come first, so no number of notes displaces one."""
    yield from memory.relevant(search, LESSONS)
    taken: set[tuple[object, str]] = set()
    for found in memory.relevant(search, NOTES) if memory.bases else ():
        notes = {(found.entry.get("base"), path) for path in found.entry["files"]}
        notes.add((None, lesson_of(found.entry)))  # A base and its clone hold equal ones.
        if taken.isdisjoint(notes):
            taken |= notes
            yield found


def to_give(memory: Memory, found: Iterable[Found], most: int, known: list[str]) -> list[Item]:
    """The first that are not `known` by their keys: `most` of them, with their later ones."""
    notes: list[Item] = []
    for note in map(Item, found):
        if note.key not in (*known, *(each.key for each in notes)):
            notes.append(note)
        if len(notes) >= most:
            break
    attach_later(memory, notes)
    chosen: list[Item] = []
    for note in notes:
        given = [each.key for each in with_later(chosen)]
        if note.later and note.later.key in (*known, *given):
            note.later = None
        if note.key not in given and len(given) < most:
            chosen.append(note.later if note.later and len(given) + 1 == most else note)
    memory.check([note.found for note in with_later(chosen) if note.found.source != SUMMARY])
    return chosen


def attach_later(memory: Memory, notes: Sequence[Item], sources: Sequence[str] = LESSONS) -> None:
    """Give each lesson the newest one on its subject that may overturn it."""
    lessons = [note for note in notes if note.found.source in LESSONS]
    rivals: dict[tuple[object, int], list[Item]] = {}

    def choose(among: list[Selection]) -> list[Hit]:
        pairs = _on_the_same_subject(among, lessons)
        for hit, note in pairs:
            rivals.setdefault((hit.selection.index, hit.row), []).append(note)
        return list(dict.fromkeys(hit for hit, _ in pairs))

    for found in sorted(memory.relevant(choose, sources) if lessons else (), key=_age):
        for note in rivals[found.place.index, found.row]:
            if _age(found) > _age(note.found):
                note.later = Item(found)


def _age(found: Found) -> tuple[float, int]:
    return found.saved, found.row


def _on_the_same_subject(among: list[Selection], notes: list[Item]) -> list[tuple[Hit, Item]]:
    """Entries that share a rare word with a title, and say nearly the same or tell of a change."""
    from dog_memory.search.candidates import matching_rows
    from dog_memory.search.lexicon import TELLING
    from dog_memory.search.query import Query
    from dog_memory.search.rank import Hit

    indexes = [selection.index for selection in among]
    query = Query(" ".join(note.title() for note in notes), indexes, is_literal=True)
    telling = {each.term for each in query.all_concepts if each.kind == TELLING}
    query.concepts = [each for each in query.all_concepts if 1 < each.holders <= _MOST_ON_A_SUBJECT]
    rare, of_change = query.terms(), set(terms(_WORDS_OF_CHANGE))
    titles = {note: set(terms(note.title())) for note in notes}
    pairs = []
    for selection in among:
        for row, *fields in selection.index.documents(matching_rows(selection, query)):
            hit, heading = Hit(selection, row, fields), set(fields[0].split())
            opening = heading.union(fields[3].split(None, _OPENING_TERMS)[:_OPENING_TERMS])
            shared = opening & rare
            for note in [note for note, title in titles.items() if not shared.isdisjoint(title)]:
                title = titles[note]
                is_alike = 4 * len(title & heading) >= len(title) + len(heading)
                subject = title & telling or title
                is_changed = 2 * len(subject & opening) >= len(subject) and opening & of_change
                if is_alike or (is_changed and shared & subject):
                    pairs.append((hit, note))
    return pairs


def corrects(prompt: str) -> bool:
    from dog_memory.session.corrections import is_correction

    if prompt.count("\n") >= _MOST_OWN_LINES:
        # A wrong hint is noise, so what was likely pasted in between is not judged.
        prompt = prompt.partition("\n")[0] + "\n" + prompt.rpartition("\n")[2]
    return is_correction(prompt)


def repeated_by(memory: Memory, correction: str) -> tuple[str, str]:
    """The lesson or instruction that a correction repeats: its id, and how to name it. Else ""."""
    said = _main_terms(correction)
    for found in memory.search(correction[:_LONGEST_CORRECTION], limit=3, sources=LESSONS).found:
        if _repeats(said, found.entry["title"], found.entry["body"]):
            return found.id, f"the saved lesson with id {found.id}"
    from dog_memory.edits.targets import read_text, shown, team_files, user_files

    project = memory.project
    for path in [
        *team_files(project),
        os.path.join(project.root, "CLAUDE.local.md"),
        *user_files(),
    ]:
        for number, line in enumerate(read_text(path).split("\n"), 1):
            if not said.isdisjoint(terms(line)) and _repeats(said, line):
                where = defused(one_line(f"{shown(path, project)}:{number}"))
                return id_of_instructions(project.main_root), f"the rule at {where} (not saved yet)"
    return "", ""


def _repeats(said: set[str], rule: str, detail: str = "") -> bool:
    """Whether most of what was said is in the rule, or most of the rule in what was said."""
    main = _main_terms(rule)
    shared = said & main.union(terms(detail[:_OPENING_OF_A_BODY]))
    if len(shared) < 2 or said.isdisjoint(main):
        return bool(said) and said <= main
    return max(len(shared) / len(said), len(said & main) / len(main)) >= _SHARE_OF_A_REPEAT


def _main_terms(text: str) -> set[str]:
    from dog_memory.search.lexicon import FILLER, kind_of

    return {term for word, term in words(text[:_LONGEST_CORRECTION]) if kind_of(word) != FILLER}
