"""Finds what bears on a prompt, a failed command or a file, and what a correction repeats."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest

from dog_memory.core.text import both_ends, one_line
from dog_memory.recall.render import Item, defused, with_later
from dog_memory.search.index import Candidate, Selection, frequencies
from dog_memory.search.words import stem, terms, words
from dog_memory.store.entries import path_key
from dog_memory.store.entry import GLOBAL, KNOWLEDGE, PROJECT, SUMMARY, TEAM, Found, lesson_of
from dog_memory.store.memory import Memory
from dog_memory.store.usage import id_of_instructions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.search.rank import Hit

OWN, LESSONS, NOTES = (PROJECT, GLOBAL), (PROJECT, GLOBAL, TEAM), (KNOWLEDGE, SUMMARY)

_MOST_CITING, _LONGEST_ERROR = 50, 1200
# Their failures are about what they were given, not about them.
_EVERYDAY_PROGRAMS = """
    awk bash cat cd chmod cp curl cut diff echo exit false find grep head java ls mkdir mv node perl
    php printf python rg rm ruby sed sh sleep sort tail tee test touch true wc which xargs
    """.split()
_MOST_COMMANDS, _MOST_WORDS_OF_A_NAME, _MOST_NAMING = 2, 3, 4
_MOST_ON_A_SUBJECT = 8  # A word that more entries hold is too wide to be a lesson's subject.
_OPENING_TERMS, _OPENING_OF_A_BODY = 12, 150
_WORDS_OF_CHANGE = """
    abandoned anymore deprecated dropped ended gone left longer migrated moved now obsolete raised
    removed replaced retired reverted stopped switched unsupported upgraded 不再 改用 改为 弃用
    """.split()
_MOST_OWN_LINES, _LONGEST_CORRECTION, _SHARE_OF_A_REPEAT = 5, 1000, 0.6


def about_prompt(memory: Memory, prompt: str) -> Iterator[Found]:
    from dog_memory.search.rank import clearly_relevant

    return _searched(memory, lambda among: clearly_relevant(among, prompt))


def about_failure(memory: Memory, command: str, error: str, powershell: bool) -> Iterator[Found]:
    """What explains the failure as a whole, then what names the command."""
    from dog_memory.search.rank import CAUTION, clearly_relevant

    text = f"{command}\n{both_ends(error, _LONGEST_ERROR)}".strip()
    names = names_of(command, powershell)

    def search(among: list[Selection]) -> list[Hit]:
        naming = [hit for name in names for hit in _naming(among, name)]
        return clearly_relevant(among, text, CAUTION) + naming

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


def _naming(among: list[Selection], name: str) -> list[Hit]:
    """The entries that hold these very words, if they are few. A lone word must be in the title."""
    from dog_memory.search.query import Query
    from dog_memory.search.rank import rank

    query = Query(f'"{name}"', [selection.index for selection in among], is_literal=True)
    hits = [hit for hit in rank(among, query, _MOST_NAMING + 1, pool=0) if hit.has_phrase]
    if not query.sequence or len(hits) > _MOST_NAMING:
        return []
    return [hit for hit in hits if " " in name or query.sequence[-1] in hit.title]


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
    found = citing_fairly(memory, paths + around, _MOST_CITING)
    if around and len(found) > 1:
        return _fairly(citing_fairly(memory, paths, _MOST_CITING) + found)
    return found


def citing_fairly(memory: Memory, paths: Sequence[str], most: int) -> list[Found]:
    found = memory.citing(paths, most)
    if len(found) == most and any(each.source == TEAM for each in found):
        found = memory.citing(paths, most, OWN) + [each for each in found if each.source == TEAM]
    return _fairly(found)


def _searched(memory: Memory, search: Callable[[list[Selection]], list[Hit]]) -> Iterator[Found]:
    """Lessons are judged apart from notes and come first, so no number of notes displaces one."""
    yield from _fairly(memory.relevant(search, LESSONS))
    taken: set[tuple[object, str]] = set()
    for found in memory.relevant(search, NOTES) if memory.bases else ():
        notes = {(found.entry.get("base"), path) for path in found.entry["files"]}
        notes.add((None, lesson_of(found.entry)))  # A base and its clone hold equal ones.
        if taken.isdisjoint(notes):
            taken |= notes
            yield found


def _fairly(found: list[Found]) -> list[Found]:
    """The user's own and the team's by turns, so that no number of team files takes every place."""
    return by_turns([f for f in found if f.source != TEAM], [f for f in found if f.source == TEAM])


def by_turns(*lists: list[Found]) -> list[Found]:
    return [each for turn in zip_longest(*lists) for each in turn if each]


def to_give(memory: Memory, found: Iterable[Found], most: int, known: list[str]) -> list[Item]:
    """The first that are not `known` by their keys: `most` of them, with their later ones."""
    items: dict[str, Item] = {}
    for item in map(Item, found):
        if item.key not in known:
            items.setdefault(item.key, item)
        if len(items) >= most:
            break
    attach_later(memory, list(items.values()))
    chosen: list[Item] = []
    for item in items.values():
        given = [each.key for each in with_later(chosen)]
        if item.later and item.later.key in (*known, *given):
            item.later = None
        if item.key not in given and len(given) < most:
            chosen.append(item.later if item.later and len(given) + 1 == most else item)
    memory.check([item.found for item in with_later(chosen) if item.found.source != SUMMARY])
    return chosen


def attach_later(memory: Memory, items: Sequence[Item], sources: Sequence[str] = LESSONS) -> None:
    """Give each lesson the newest one on its subject that may overturn it."""
    lessons = {(i.found.place.index, i.found.row): i for i in items if i.found.source in sources}
    change = set(map(stem, _WORDS_OF_CHANGE if lessons else ()))
    rivals: dict[tuple[object, int], list[Item]] = {}

    def choose(among: list[Selection]) -> Iterator[Candidate]:
        """Those that share a rare word with a title, and say the same or tell of a change."""
        indexes = [each.index for each in among]
        titles = {
            lessons[index, row]: set(title.split())
            for index in indexes
            for row, title, *_ in index.documents([row for of, row in lessons if of is index])
        }
        holders = frequencies(indexes, set().union(*titles.values()))
        rare = {term for term, count in holders.items() if 1 < count <= _MOST_ON_A_SUBJECT}
        about = {term: [item for item in titles if term in titles[item]] for term in rare}
        for selection in among:
            for row, title, _, _, body in selection.index.documents(selection.holding(rare)):
                heading = set(title.split())
                opening = heading.union(body.split(None, _OPENING_TERMS)[:_OPENING_TERMS])
                for item in {item for term in opening & rare for item in about[term]}:
                    if item is lessons.get((selection.index, row)):
                        continue
                    is_alike = 4 * len(titles[item] & heading) >= len(titles[item]) + len(heading)
                    if is_alike or (
                        opening & change and _is_about(item, heading - change, opening)
                    ):
                        rivals.setdefault((selection.index, row), []).append(item)
                        yield Candidate(selection, row)

    found = memory.relevant(lambda among: list(choose(among)), sources) if lessons else []
    for rival in sorted(found, key=lambda each: (each.saved, each.row)):
        for item in rivals[rival.place.index, rival.row]:
            if (rival.saved, rival.row) > (item.found.saved, item.found.row):
                item.later = Item(rival)


def _is_about(item: Item, heading: set[str], opening: set[str]) -> bool:
    """Whether another entry opens with half of the item's subject, or has it as half its title."""
    from dog_memory.search.lexicon import TELLING, kind_of

    said = words(item.title())
    subject = {term for word, term in said if kind_of(word) == TELLING} or set(dict(said).values())
    is_its_title = 2 * len(subject & heading) >= len(heading) > 0
    return is_its_title or 2 * len(subject & opening) >= len(subject)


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
