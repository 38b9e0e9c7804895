"""Takes one edit back out of a text that was edited again afterwards."""

from __future__ import annotations

from difflib import SequenceMatcher
from typing import NamedTuple

from dog_memory.core.errors import DogError
from dog_memory.edits.edit import line_ending
from dog_memory.edits.markdown import Kind, Outline, bare, indent_of, parse_outline


class Hunk(NamedTuple):
    old: range
    new: range


def without_edit(before: str, after: str, current: str) -> str:
    """`current` less the edit from `before` to `after`. Refuses if a later edit builds on it."""
    old, new, now = ([*map(bare, parse_outline(text).lines)] for text in (before, after, current))
    outline = parse_outline(current)
    places, rewritten = _follow(new, now)
    present = set(now)
    dropped: set[int] = set()
    restored: dict[int, list[str]] = {}
    for hunk in _hunks(old, new):
        if _was_taken_back(hunk, old, new, present):
            continue
        for index in hunk.new:
            is_lost = index not in places and new[index].strip()
            if is_lost and (index in rewritten or hunk.old or new[index] in present):
                raise DogError(f'the line "{new[index].strip():.60}" was edited since')
        survivors = [places[index] for index in hunk.new if index in places]
        dropped.update(survivors)
        if hunk.old:
            at = survivors[0] if survivors else _gap(hunk.new.start, places, len(new))
            restored.setdefault(at, []).extend(old[hunk.old.start : hunk.old.stop])
    later = set(range(len(now))) - set(places.values())
    _require_independent(outline, dropped, later, set(restored))
    dropped -= _still_needed(outline, dropped, later)
    return _rebuild(outline.lines, dropped, restored)


def _hunks(old: list[str], new: list[str]) -> list[Hunk]:
    """Where two lists of lines differ. Their common start and end are set aside, for speed."""
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[~n] != new[~n]), shortest - head)
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    return [
        Hunk(range(head + i, head + j), range(head + k, head + m))
        for tag, i, j, k, m in matcher.get_opcodes()
        if tag != "equal"
    ]


def _follow(then: list[str], now: list[str]) -> tuple[dict[int, int], set[int]]:
    """Where each line that survived is, and which lines gave way to others."""
    places: dict[int, int] = {}
    rewritten: set[int] = set()
    at = to = 0
    for hunk in _hunks(then, now):
        places.update(zip(range(at, hunk.old.start), range(to, hunk.new.start)))
        if any(now[index].strip() for index in hunk.new):
            rewritten.update(hunk.old)
        at, to = hunk.old.stop, hunk.new.stop
    places.update(zip(range(at, len(then)), range(to, len(now))))
    return places, rewritten


def _was_taken_back(hunk: Hunk, old: list[str], new: list[str], now: set[str]) -> bool:
    """Whether a replacement was reversed by hand."""
    return (
        any(old[index].strip() for index in hunk.old)
        and all(old[index] in now for index in hunk.old)
        and not any(new[index] in now for index in hunk.new if new[index].strip())
    )


def _gap(index: int, places: dict[int, int], length: int) -> int:
    """Where lines that were removed above line `index` belong."""
    if index - 1 in places:
        return places[index - 1] + 1
    if index in places:
        return places[index]
    if length == 0:
        return 0
    raise DogError("the lines around the removed text were edited since")


def _require_independent(
    outline: Outline, dropped: set[int], later: set[int], restored: set[int]
) -> None:
    """Refuses when taking lines out would leave later ones broken or with another parent."""
    parent_is_dropped = False
    for block in outline.blocks:
        lines = set(range(block.start, block.end))
        is_dropped = block.start in dropped and block.start not in restored
        if not block.nested:
            parent_is_dropped = is_dropped and block.kind is Kind.ITEM
        holds_more = len(lines) > 1 and block.kind in (Kind.CODE, Kind.COMMENT)
        hangs_on = any(indent_of(outline.lines[at]) for at in lines & later)
        if (parent_is_dropped and hangs_on) or (is_dropped and holds_more and lines & later):
            raise DogError(f"line {min(lines & later) + 1} was added to that text since")
        if is_dropped and block.kind is Kind.FRONT_MATTER and later:
            raise DogError("it was edited since, and would be left without its front matter")


def _still_needed(outline: Outline, dropped: set[int], later: set[int]) -> set[int]:
    """Each heading under which something was added since, with the blank lines around it."""
    needed: set[int] = set()
    is_in_use = False
    for block in reversed(outline.blocks):
        if block.kind is not Kind.HEADING:
            is_in_use = is_in_use or not later.isdisjoint(range(block.start, block.end))
            continue
        if is_in_use and block.start in dropped:
            start, end = block.start, block.end
            while start and not outline.lines[start - 1].strip():
                start -= 1
            while end < len(outline.lines) and not outline.lines[end].strip():
                end += 1
            needed.update(range(start, end))
        is_in_use = False
    return needed | _separators(outline, dropped - needed, later)


def _separators(outline: Outline, dropped: set[int], later: set[int]) -> set[int]:
    """The blank lines without which a later line would run into the text above."""
    separators = set()
    for at in later:
        above = at - 1
        while above in dropped:
            above -= 1
        if above >= 0 and outline.lines[above].strip() and outline.lines[at].strip():
            blanks = [n for n in range(above + 1, at) if not outline.lines[n].strip()]
            separators.update(blanks[:1])
    return separators


def _rebuild(lines: list[str], dropped: set[int], restored: dict[int, list[str]]) -> str:
    result: list[str] = []
    for at, line in enumerate([*lines, ""]):
        ending = line_ending(lines, at)
        result += [old + ending for old in restored.get(at, [])]
        if line and at not in dropped:
            result.append(line if line != bare(line) else line + ending)
    if result and lines and lines[-1] == bare(lines[-1]):
        result[-1] = bare(result[-1])
    return "".join(result)
