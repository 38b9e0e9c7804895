"""Finds what is already written on a change's subject. The model judges what is a conflict."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dog_memory.core.frontmatter import field_of
from dog_memory.core.secrets import redact
from dog_memory.edits import targets
from dog_memory.edits.markdown import Kind, Outline, find_same, parse_outline
from dog_memory.edits.targets import read_text
from dog_memory.search.words import terms
from dog_memory.store.entries import TeamFolder
from dog_memory.store.memory import Memory

MAX_RELATED = 8
MAX_SKILLS = 3
MAX_RULES = 3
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
_DIRECTIVES = "always avoid don't instead make must never please prefer rather run sure use using"
STRENGTHEN = (
    "A rule or learning that the user had to repeat has failed. Do not drop the correction as"
    ' already written: save it with a trigger or "kind": "rule", and "replaces" for a learning.'
)


class Passage(NamedTuple):
    path: str
    line: int  # counted from 1; 0 where there is none
    text: str
    id: str = ""  # of a learning
    saved: float = 0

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
        self._ignored = frozenset(terms(_DIRECTIVES))
        self._files: dict[str, tuple[Outline, set[str]]] = {}
        self._learnings = [self._entry(p, REFERENCE_WEIGHT) for p in _learnings(memory, subjects)]
        self._entries = self._learnings[:]
        self._room = MAX_CHARACTERS
        self._seen: set[str] = set()
        self._read(targets.instruction_files(project) + targets.memory_files(project), 1.0)
        self._rules = [entry for entry in self._entries if entry.weight > CODE_WEIGHT]
        skill_files = [] if only_rules else targets.skill_files(project)
        self._read([] if only_rules else skill_files + targets.doc_files(project), REFERENCE_WEIGHT)
        self._skills = [self._skill_entry(path) for path in skill_files]
        self._counts = Counter(term for entry in self._entries for term in entry.terms)

    def duplicates(self, text: str) -> list[Passage]:
        """The places that say `text` word for word."""
        wanted = _all_terms(self._entries_of("", parse_outline(text), 1.0))
        found = [
            Passage(path, block.start + 1, block.text)
            for path, (outline, words) in self._files.items()
            if wanted <= words and (block := find_same(outline, text))
        ]
        return found + [
            entry.passage
            for entry in self._learnings
            if wanted <= entry.terms and find_same(parse_outline(entry.passage.text), text)
        ]

    def related(self, lesson: str, replaced: str = "") -> list[Passage]:
        """Lines that share the rarer words of the lesson or of one of its clauses, best first."""
        clauses = _CLAUSE_END.split(lesson)[:MAX_CLAUSES]
        return self._best(self._entries, [lesson, replaced, *clauses])[:MAX_RELATED]

    def rules_on(self, text: str, subject: frozenset[str] | None = None) -> list[Passage]:
        """The rules and learnings that hold half of the words that `text` is about."""
        words = self._terms(text) if subject is None else subject
        needed = max(len(words), min(2 * len(words), 4), 1) / 2  # and both of two
        holding = [entry for entry in self._rules if len(words & entry.terms) >= needed]
        return self._best(holding, [text])[:MAX_RULES]

    def skills_like(self, name: str, description: str) -> list[Passage]:
        """Existing skills on the same subject, each with its description."""
        return self._best(self._skills, (name.replace("-", " "), description))[:MAX_SKILLS]

    def _best(self, entries: list[_Weighed], subjects: Iterable[str]) -> list[Passage]:
        scores: dict[Passage, float] = {}
        for wanted in dict.fromkeys(map(self._terms, subjects)):
            whole = self._weigh(wanted)
            for entry in entries:
                if not (shared := wanted & entry.terms):
                    continue
                weight = self._weigh(shared)
                share = weight / whole
                if share >= (SHARE_OF_SEVERAL if len(shared) > 1 else SHARE_OF_ONE_WORD):
                    focus = math.sqrt(weight / self._weigh(entry.terms))
                    score = entry.weight * weight * focus
                    scores[entry.passage] = max(score, scores.get(entry.passage, 0))
        return sorted(scores, key=scores.__getitem__, reverse=True)

    def _weigh(self, words: frozenset[str]) -> float:
        """Rare words weigh most. One that is nowhere yet weighs no more than one seen once."""
        total = len(self._entries) + 1
        return sum(math.log(1 + total / max(self._counts[word], 1)) for word in sorted(words))

    def _read(self, paths: list[str], weight: float) -> None:
        for path in paths:
            if os.path.realpath(path) in self._seen:
                continue
            self._seen.add(os.path.realpath(path))
            text = read_text(path) if self._room > 0 else None
            if text is None:
                self.unread.append(path)
                continue
            self._room -= len(text)
            outline = parse_outline(text)
            entries = self._entries_of(path, outline, weight)
            self._files[path] = outline, _all_terms(entries)
            self._entries += entries

    def _entries_of(self, path: str, outline: Outline, weight: float) -> list[_Weighed]:
        """Each rule, and each line of code, since a command can contradict a rule too."""
        entries = [
            self._entry(Passage(path, block.start + 1, block.text), weight)
            for block in outline.of_kind(Kind.ITEM, Kind.PARAGRAPH, Kind.ROW)
        ]
        code = {
            line: block.start + offset + 1
            for block in reversed(outline.of_kind(Kind.CODE))
            for offset, line in enumerate(block.text.split("\n"))
            if not line.startswith(("```", "~~~"))
        }
        passages = (Passage(path, number, line) for line, number in code.items())
        return entries + [self._entry(passage, weight * CODE_WEIGHT) for passage in passages]

    def _entry(self, passage: Passage, weight: float) -> _Weighed:
        return _Weighed(passage, self._terms(passage.text), weight)

    def _skill_entry(self, path: str) -> _Weighed:
        description = field_of(read_text(path), "description")
        name = os.path.basename(os.path.dirname(path)).replace("-", " ")
        return _Weighed(Passage(path, 1, description), self._terms(f"{name} {description}"), 1.0)

    def _terms(self, text: str) -> frozenset[str]:
        return frozenset(terms(text)) - self._ignored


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
            yield Passage(place.file_of(each.id), 1, text, each.id, each.saved)
            continue
        if place.path not in numbers:
            with place.open() as lines:
                numbers[place.path] = {line.strip(): n for n, line in enumerate(lines, 1)}
        line = numbers[place.path].get(each.raw.strip(), 0)
        yield Passage(place.path, line, text, each.id, each.saved)


def _all_terms(entries: list[_Weighed]) -> set[str]:
    return {term for entry in entries for term in entry.terms}
