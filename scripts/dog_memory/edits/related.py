"""Finds what is already written on a change's subject. The model judges what is a conflict."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from dog_memory.core.project import Project
from dog_memory.edits import skills, targets
from dog_memory.edits.files import read_text
from dog_memory.edits.markdown import Kind, Outline, parse_outline
from dog_memory.edits.plan import Change
from dog_memory.edits.wording import find_same
from dog_memory.search.words import terms

MAX_RELATED = 8
MAX_SKILLS = 3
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


@dataclass(frozen=True)
class Passage:
    path: str
    line: int  # counted from 1; 0 where there is none
    text: str
    id: str = ""  # of a learning


@dataclass(frozen=True)
class _Entry:
    passage: Passage
    terms: frozenset[str]
    weight: float


class Guidance:
    """Everything already written, read once for all the changes of a plan."""

    def __init__(self, project: Project, extra: Iterable[Passage] = ()) -> None:
        self.unread: list[str] = []
        self._ignored = frozenset(terms(_DIRECTIVES))
        self._files: dict[str, tuple[Outline, set[str]]] = {}
        self._entries: list[_Entry] = []
        self._room = MAX_CHARACTERS
        self._seen: set[str] = set()
        self._read(targets.instruction_files(project), 1.0)
        self._read(targets.memory_files(project), 1.0)
        skill_files = targets.skill_files(project)
        self._read(skill_files + targets.doc_files(project), REFERENCE_WEIGHT)
        self._extra = [self._entry(passage, REFERENCE_WEIGHT) for passage in extra]
        self._entries += self._extra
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
            for entry in self._extra
            if wanted <= entry.terms and find_same(parse_outline(entry.passage.text), text)
        ]

    def related(self, change: Change) -> list[Passage]:
        """Lines that share the rarer words of the change or of one of its clauses, best first."""
        lesson = change.description or change.text
        clauses = _CLAUSE_END.split(lesson)[:MAX_CLAUSES]
        return self._best(self._entries, [lesson, change.replaces, *clauses])[:MAX_RELATED]

    def skills_like(self, change: Change) -> list[Passage]:
        """Existing skills on the change's subject, each with its description."""
        subjects = (change.name.replace("-", " "), change.description)
        return self._best(self._skills, subjects)[:MAX_SKILLS]

    def _best(self, entries: list[_Entry], subjects: Iterable[str]) -> list[Passage]:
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

    def _entries_of(self, path: str, outline: Outline, weight: float) -> list[_Entry]:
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

    def _entry(self, passage: Passage, weight: float) -> _Entry:
        return _Entry(passage, self._terms(passage.text), weight)

    def _skill_entry(self, path: str) -> _Entry:
        description = skills.field_of(read_text(path), "description")
        name = os.path.basename(os.path.dirname(path)).replace("-", " ")
        return _Entry(Passage(path, 1, description), self._terms(f"{name} {description}"), 1.0)

    def _terms(self, text: str) -> frozenset[str]:
        return frozenset(terms(text)) - self._ignored


def _all_terms(entries: list[_Entry]) -> set[str]:
    return {term for entry in entries for term in entry.terms}
