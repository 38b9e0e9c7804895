"""Sorts a project's learnings and the core memories into what a review should look at."""

from __future__ import annotations

import functools
from typing import NamedTuple

from dog_memory.learnings.catalog import Stored
from dog_memory.learnings.library import Library, existing
from dog_memory.learnings.recall_counts import recall_counts
from dog_memory.learnings.review.claims import Stance, clash, content_of
from dog_memory.learnings.review.pairs import Texts, grouped
from dog_memory.learnings.sources import TEAM
from dog_memory.store import freshness
from dog_memory.store.freshness import MISSING, Freshness

OFTEN = 10
_COMPARED_CHARACTERS = 800
_OPENING = 400
_MOST_TRACED = 30
# Shares of weighted words: of both texts together, and of the shorter text.
_SAME_WORDS, _WITHIN_THE_OTHER = 0.6, 0.85
_SAME_WORDS_UNDER_ONE_TITLE = 0.3
_SAME_SUBJECT = 0.3
_WORDED_ALIKE = 0.45


class Contradiction(NamedTuple):
    earlier: Stored
    later: Stored
    reason: str


class Findings(NamedTuple):
    """Each list has what is newest or most recalled first."""

    examined: int
    stale: list[Stored]
    contradictions: list[Contradiction]
    duplicates: list[list[Stored]]
    without_cues: list[Stored]
    often_recalled: list[Stored]
    recalls: dict[str, int]
    verdicts: dict[Stored, Freshness]


def review(library: Library) -> Findings:
    entries = library.entries([*library.learnings(), *existing([library.core_memories()])])
    recalls = recall_counts()
    by_use = sorted(entries, key=lambda stored: recalls.get(stored.id, 0))[::-1]
    verdicts = _freshness(library, by_use)
    contradictions, duplicates = compare(entries)
    return Findings(
        examined=len(entries),
        stale=[stored for stored in by_use if verdicts[stored].changes],
        contradictions=contradictions,
        duplicates=duplicates,
        without_cues=[s for s in by_use if not s.entry.get("cues") and s.source.kind != TEAM],
        often_recalled=[stored for stored in by_use if recalls.get(stored.id, 0) >= OFTEN],
        recalls=recalls,
        verdicts=verdicts,
    )


def compare(entries: list[Stored]) -> tuple[list[Contradiction], list[list[Stored]]]:
    """Likely contradictions, at most one for each later entry, and groups of near duplicates."""
    titles = [stored.entry["title"][:_OPENING] for stored in entries]
    bodies = [stored.entry["body"][:_COMPARED_CHARACTERS] for stored in entries]
    prose = [" ".join(body.split("```")[::2])[:_OPENING] for body in bodies]
    wholes = Texts(list(map(content_of, titles, bodies)))
    openings = Texts(list(map(content_of, titles, prose)))
    subjects = Texts(list(map(content_of, titles)))

    @functools.cache
    def stance(position: int) -> Stance:
        return Stance(titles[position], prose[position])

    clashes: dict[int, Contradiction] = {}
    alike = []
    for pair in dict.fromkeys([*openings.likely_pairs(), *subjects.likely_pairs()]):
        earlier, later = pair
        of_titles, (of_openings, of_shorter) = subjects.overlap(*pair)[0], openings.overlap(*pair)
        if max(of_titles, of_shorter) < _SAME_SUBJECT:
            continue
        if reason := clash(stance(earlier), stance(later), of_openings >= _WORDED_ALIKE):
            clashes.setdefault(later, Contradiction(entries[earlier], entries[later], reason))
        elif _is_near_duplicate(*wholes.overlap(*pair), of_titles):
            alike.append(pair)
    groups = sorted(grouped(alike), key=max, reverse=True)
    return (
        [clashes[later] for later in sorted(clashes, reverse=True)],
        [[entries[position] for position in group] for group in groups],
    )


def _is_near_duplicate(of_both: float, of_shorter: float, of_titles: float) -> bool:
    is_plausible = of_both >= _SAME_WORDS_UNDER_ONE_TITLE
    return of_both >= _SAME_WORDS or (
        is_plausible and (of_shorter >= _WITHIN_THE_OTHER or of_titles >= _SAME_WORDS)
    )


def _freshness(library: Library, entries: list[Stored]) -> dict[Stored, Freshness]:
    """Tracing a rename asks git once for each commit, so only the first few are traced."""
    verdicts = dict(zip(entries, freshness.check(library.project, entries)))
    lost = [stored for stored in entries if MISSING in verdicts[stored].flags()][:_MOST_TRACED]
    return verdicts | dict(zip(lost, freshness.check(library.project, lost, thorough=True)))
