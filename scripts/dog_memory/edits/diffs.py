"""The difference between two texts: shown, or taken back out of a text that was edited again."""

from __future__ import annotations

from difflib import SequenceMatcher, unified_diff
from itertools import count, islice

from dog_memory.core.errors import DogError
from dog_memory.edits.edit import line_ending
from dog_memory.edits.markdown import Kind, Outline, bare, indent_of, parse_outline, split_lines

_CONTEXT_LINES = 2


def diff(before: str, after: str, old_name: str, new_name: str) -> str:
    old, new = _comparable(_lines(before), _lines(after))
    lines = unified_diff(old, new, old_name, new_name, n=_CONTEXT_LINES, lineterm="")
    return "\n".join(line.partition("\n")[0] for line in lines)


def without_edit(before: str, after: str, current: str) -> str:
    """`current` less the edit from `before` to `after`. Refuses if a later edit builds on it."""
    old, new, now = _lines(before), _lines(after), _lines(current)
    places: dict[int, int] = {}  # where each line of `new` that survived is now
    rewritten: set[int] = set()  # the lines of `new` that gave way to others
    for is_equal, then, since in _stretches(new, now):
        if is_equal:
            places.update(zip(then, since))
        elif any(now[at].strip() for at in since):
            rewritten.update(then)
    present = set(now)
    dropped: set[int] = set()
    restored: dict[int, list[str]] = {}
    for is_equal, removed, added in _stretches(old, new):
        gone = [old[at] for at in removed]
        is_back = "".join(gone).strip() and present.issuperset(gone)
        if is_equal or (is_back and not any(new[at] in present for at in added if new[at].strip())):
            continue
        for at in added:
            is_lost = at not in places and new[at].strip()
            if is_lost and (at in rewritten or gone or new[at] in present):
                raise DogError(f'the line "{new[at].strip():.60}" was edited since')
        survivors = [places[at] for at in added if at in places]
        dropped.update(survivors)
        if gone:
            at = survivors[0] if survivors else _gap(added.start, places) if new else 0
            restored.setdefault(at, []).extend(gone)
    outline, later = parse_outline(current), set(range(len(now))) - set(places.values())
    _require_independent(outline, dropped - set(restored), later)
    dropped -= _headings_in_use(outline, dropped, later)
    return _rebuilt(outline.lines, dropped - _separators(now, dropped, later), restored)


def _lines(text: str) -> list[str]:
    return [bare(line) for line in split_lines(text)]


def _comparable(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Numbers the lines before and after the change: difflib is quadratic in repeated ones."""
    old, new = old[:], new[:]
    for positions in (count(), count(-1, -1)):
        for at in islice(positions, min(len(old), len(new))):
            if old[at] != new[at] or "\n" in old[at]:
                break
            old[at] = new[at] = f"{old[at]}\n{at}"
    return old, new


def _stretches(old: list[str], new: list[str]) -> list[tuple[bool, range, range]]:
    """Each run of lines in `old` with its counterpart in `new`, after whether they are equal."""
    steps = SequenceMatcher(None, *_comparable(old, new)).get_opcodes()
    return [(tag == "equal", range(a, b), range(c, d)) for tag, a, b, c, d in steps]


def _gap(at: int, places: dict[int, int]) -> int:
    """Where lines that were removed above line `at` belong."""
    if at - 1 not in places and at not in places:
        raise DogError("the lines around the removed text were edited since")
    return places[at - 1] + 1 if at - 1 in places else places[at]


def _require_independent(outline: Outline, dropped: set[int], later: set[int]) -> None:
    """Refuses when taking lines out would leave later ones broken or with another parent."""
    parent_is_dropped = False
    for block in outline.blocks:
        added, is_dropped = (
            later.intersection(range(block.start, block.end)),
            block.start in dropped,
        )
        if not block.nested:
            parent_is_dropped = is_dropped and block.kind is Kind.ITEM
        hangs_on = parent_is_dropped and any(indent_of(outline.lines[at]) for at in added)
        if hangs_on or (is_dropped and added and block.kind in (Kind.CODE, Kind.COMMENT)):
            raise DogError(f"line {min(added) + 1} was added to that text since")
        if is_dropped and block.kind is Kind.FRONT_MATTER and later:
            raise DogError("it was edited since, and would be left without its front matter")


def _headings_in_use(outline: Outline, dropped: set[int], later: set[int]) -> set[int]:
    """Each dropped heading under which something was added since, with the blanks around it."""
    needed: set[int] = set()
    heading_lines = range(0)
    for at, block in enumerate(outline.blocks[:-1]):
        following = outline.blocks[at + 1]
        if block.kind is Kind.HEADING:
            start = outline.blocks[at - 1].end if at else 0
            heading_lines = range(start, following.start if block.start in dropped else start)
        is_later = not later.isdisjoint(range(following.start, following.end))
        if is_later and following.kind is not Kind.HEADING:
            needed.update(heading_lines)
    return needed


def _separators(lines: list[str], dropped: set[int], later: set[int]) -> set[int]:
    """The blank lines without which a later line would run into the text above."""
    separators = set()
    for at in later:
        above = at - 1
        while above in dropped:
            above -= 1
        if above >= 0 and lines[above].strip() and lines[at].strip():
            separators.update([n for n in range(above + 1, at) if not lines[n].strip()][:1])
    return separators


def _rebuilt(lines: list[str], dropped: set[int], restored: dict[int, list[str]]) -> str:
    result: list[str] = []
    for at, line in enumerate([*lines, ""]):
        ending = line_ending(lines, at)
        result += [old + ending for old in restored.get(at, [])]
        if line and at not in dropped:
            result.append(line if line != bare(line) else line + ending)
    if result and lines and lines[-1] == bare(lines[-1]):
        result[-1] = bare(result[-1])
    return "".join(result)
