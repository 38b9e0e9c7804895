"""Sorts a project's learnings and the core memories into what a review should look at."""

from __future__ import annotations

import functools
from typing import NamedTuple

from dog_memory.learnings.review.claims import Stance, clash, content_of
from dog_memory.learnings.review.pairs import Texts, grouped
from dog_memory.store import usage
from dog_memory.store.entry import MISSING, TEAM, Found
from dog_memory.store.memory import Memory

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
    earlier: Found
    later: Found
    reason: str


class Findings(NamedTuple):
    """Each list has what is newest or most recalled first."""

    examined: int
    stale: list[Found]
    contradictions: list[Contradiction]
    duplicates: list[list[Found]]
    without_cues: list[Found]
    often_recalled: list[Found]
    recalls: dict[str, int]


def review(memory: Memory) -> Findings:
    entries = memory.everything()
    recalls = {key: events[usage.RECALLED] for key, events in usage.counts().items()}
    by_use = sorted(entries, key=lambda stored: recalls.get(stored.id, 0))[::-1]
    memory.check(by_use)
    # Tracing a rename asks git once for each commit, so only the first few are traced.
    memory.check([each for each in by_use if MISSING in each.flags()][:_MOST_TRACED], thorough=True)
    contradictions, duplicates = compare(entries)
    return Findings(
        examined=len(entries),
        stale=[stored for stored in by_use if stored.changes],
        contradictions=contradictions,
        duplicates=duplicates,
        without_cues=[s for s in by_use if not s.entry.get("cues") and s.source != TEAM],
        often_recalled=[stored for stored in by_use if recalls.get(stored.id, 0) >= OFTEN],
        recalls=recalls,
    )


def compare(entries: list[Found]) -> tuple[list[Contradiction], list[list[Found]]]:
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
