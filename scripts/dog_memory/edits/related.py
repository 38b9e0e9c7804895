"""Finds what is already written on a change's subject. The model judges what is a conflict."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from dog_memory.core.frontmatter import field_of
from dog_memory.core.secrets import redact
from dog_memory.edits import targets
from dog_memory.edits.markdown import Kind, Outline, parse_outline
from dog_memory.edits.targets import read_text
from dog_memory.search.words import terms
from dog_memory.store.entries import TeamFolder
from dog_memory.store.memory import Memory

if TYPE_CHECKING:
    from dog_memory.edits.plan import Outcome

MAX_RELATED = 8
MAX_SKILLS = 3
MAX_RULES = 3
MAX_NEIGHBOURS = 12
MAX_CLAUSES = 10
MAX_CHARACTERS = 3 * 1000 * 1000
# How much of a lesson's weight a related line shares, in one word or in several.
SHARE_OF_ONE_WORD = 0.25
SHARE_OF_SEVERAL = 0.15
# What loads in every session outranks a page of docs, and a sentence outranks a line of code.
REFERENCE_WEIGHT = 0.7
CODE_WEIGHT = 0.4
_CLAUSE_END = re.compile(r"[.;!?]\s|[。；]")
# How rules are phrased, whatever their subject.
_DIRECTIVES = frozenset(
    terms("always avoid don't instead make must never please prefer rather run sure use using")
)


class Passage(NamedTuple):
    path: str
    line: int  # counted from 1; 0 where there is none
    text: str
    id: str = ""  # of a learning

    def as_json(self) -> dict[str, object]:
        fields = {"path": self.path, "line": self.line, "text": showable(self.text)}
        return {**fields, "id": self.id} if self.id else fields


class _Weighed(NamedTuple):
    passage: Passage
    terms: frozenset[str]
    weight: float


class Guidance:
    """Everything already written, read once for all the changes of a plan."""

    def __init__(self, memory: Memory, subjects: Iterable[str], only_rules: bool = False) -> None:
        """Of the learnings it takes those that a search for one of `subjects` finds."""
        project = memory.project
        self.unread: list[str] = []
        self._room = MAX_CHARACTERS
        self._files: dict[str, tuple[str, Outline, set[str]]] = {}  # by their real paths
        self._learnings = [_weighed(p, REFERENCE_WEIGHT) for p in _learnings(memory, subjects)]
        instructions = self._read(
            targets.instruction_files(project) + targets.memory_files(project)
        )
        self._rules = self._learnings + [each for each in instructions if each.weight > CODE_WEIGHT]
        self._skill_files = [] if only_rules else targets.skill_files(project)
        references = [] if only_rules else self._skill_files + targets.doc_files(project)
        self._entries = self._learnings + instructions + self._read(references, REFERENCE_WEIGHT)
        self._counts = Counter(term for entry in self._entries for term in entry.terms)

    def written_on(self, outcome: Outcome) -> dict[str, list[Passage]]:
        """By the keys that the JSON of `preview` has."""
        change, (path, before, _) = outcome.change, outcome.edit
        lesson = change.description or change.text
        subjects = [lesson, change.replaces, *_CLAUSE_END.split(lesson)[:MAX_CLAUSES]]
        related = self._best(self._entries, map(_terms, subjects))[:MAX_RELATED]
        written = {"duplicates": self._duplicates(change.text), "related": related}
        if change.to in ("user", "project") and not change.replaces:
            written["told_again"] = self.rules_on(_terms(change.text))
        if change.to == "skill" and not (change.replaces or change.section):
            subject = map(_terms, (change.name.replace("-", " "), change.description))
            written["skills"] = self._best(list(map(_skill, self._skill_files)), subject)[
                :MAX_SKILLS
            ]
        # "Indent with tabs" shares no word with "Two spaces", but they share a section.
        listed = {(each.path, each.line) for each in related + written["duplicates"]}
        written["neighbours"] = [
            Passage(path, block.start + 1, block.text)
            for block in parse_outline(targets.Document(before).text).section(change.section)
            if block.kind in (Kind.ITEM, Kind.PARAGRAPH) and (path, block.start + 1) not in listed
        ][:MAX_NEIGHBOURS]
        return written

    def rules_on(self, words: frozenset[str]) -> list[Passage]:
        """The rules and learnings that hold half of these words, and two if there are two."""
        needed = max(len(words) / 2, min(len(words), 2))
        holding = [entry for entry in self._rules if len(words & entry.terms) >= needed]
        return self._best(holding, [words])[:MAX_RULES]

    def _duplicates(self, text: str) -> list[Passage]:
        """The places that say `text` word for word."""
        wanted = {term for entry in _entries_of("", parse_outline(text), 1) for term in entry.terms}
        return [
            Passage(path, block.start + 1, block.text)
            for path, outline, words in self._files.values()
            if wanted <= words and (block := outline.find(text))
        ] + [
            learning
            for learning, words, _ in self._learnings
            if wanted <= words and parse_outline(learning.text).find(text)
        ]

    def _best(self, entries: list[_Weighed], subjects: Iterable[frozenset[str]]) -> list[Passage]:
        """The lines that share the rarer words of one of the subjects, best first."""
        scores: dict[Passage, float] = {}
        for wanted in dict.fromkeys(subjects):
            whole = self._weigh(wanted)
            for entry in entries:
                if not (shared := wanted & entry.terms):
                    continue
                weight = self._weigh(shared)
                if weight / whole >= (SHARE_OF_SEVERAL if len(shared) > 1 else SHARE_OF_ONE_WORD):
                    score = entry.weight * weight * math.sqrt(weight / self._weigh(entry.terms))
                    scores[entry.passage] = max(score, scores.get(entry.passage, 0))
        return sorted(scores, key=scores.__getitem__, reverse=True)

    def _weigh(self, words: frozenset[str]) -> float:
        """Rare words weigh most. One that is nowhere yet weighs no more than one seen once."""
        total = len(self._entries) + 1
        return sum(math.log(1 + total / max(self._counts[word], 1)) for word in sorted(words))

    def _read(self, paths: list[str], weight: float = 1) -> list[_Weighed]:
        entries = []
        for path in paths:
            if self._room <= 0:
                self.unread.append(path)
            elif (real := os.path.realpath(path)) not in self._files:
                outline = parse_outline(text := read_text(path))
                found = _entries_of(path, outline, weight)
                self._files[real] = path, outline, {term for each in found for term in each.terms}
                self._room -= len(text)
                entries += found
        return entries


def _entries_of(path: str, outline: Outline, weight: float) -> list[_Weighed]:
    """Each rule, and each line of code, since a command can contradict a rule too."""
    code = {
        line: Passage(path, number, line)
        for block in reversed(outline.of_kind(Kind.CODE))
        for number, line in enumerate(block.text.split("\n"), block.start + 1)
        if not line.startswith(("```", "~~~"))
    }
    return [
        _weighed(Passage(path, block.start + 1, block.text), weight)
        for block in outline.of_kind(Kind.ITEM, Kind.PARAGRAPH, Kind.ROW)
    ] + [_weighed(line, weight * CODE_WEIGHT) for line in code.values()]


def _weighed(passage: Passage, weight: float) -> _Weighed:
    return _Weighed(passage, _terms(passage.text), weight)


def _skill(path: str) -> _Weighed:
    description = field_of(read_text(path), "description")
    name = os.path.basename(os.path.dirname(path)).replace("-", " ")
    return _Weighed(Passage(path, 1, description), _terms(f"{name} {description}"), 1)


def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(text)) - _DIRECTIVES


def showable(text: str) -> str:
    """Without secrets, and with a question mark for each byte that could not be decoded."""
    return redact(text)[0].encode("utf-8", "replace").decode()


def _learnings(memory: Memory, subjects: Iterable[str]) -> Iterator[Passage]:
    found = {each.id: each for words in subjects if words for each in memory.search(words).found}
    numbers: dict[str, dict[bytes, int]] = {}
    for each in found.values():
        title, body, place = each.entry["title"], each.entry["body"], each.place
        text = body if body.startswith(title) else f"{title}\n\n{body}".strip()
        if isinstance(place, TeamFolder):
            yield Passage(place.file_of(each.id), 1, text, each.id)
            continue
        if place.path not in numbers:
            with place.open() as lines:
                numbers[place.path] = {line.strip(): n for n, line in enumerate(lines, 1)}
        line = numbers[place.path].get(each.raw.strip(), 0)
        yield Passage(place.path, line, text, each.id)
