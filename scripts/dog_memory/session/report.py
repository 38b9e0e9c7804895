"""A digest as JSON, and as text that fits the model's view with what matters most first."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from dog_memory.core.paths import with_tilde
from dog_memory.core.text import both_ends, counted, fit, one_line
from dog_memory.session.digest import Digest, Failure, Prompt, Repeat

BUDGET = 27_000
MAX_WORDINGS = 3
_OCCASIONS = {"mid-turn": "mid-turn", "rejection": "rejecting", "answer": "answering"}


class _Section(NamedTuple):
    title: str
    noun: str
    items: list[str]
    share: float  # of the budget, held back for this section from those above it
    is_ranked: bool = False  # then its first items are kept; otherwise its newest


def as_json(digest: Digest, repeats: list[Repeat] | None) -> dict[str, object]:
    result: dict[str, object] = {
        "prompts": [{**vars(each), "rules": _rules_as_json(each)} for each in digest.prompts],
        "failures": [vars(failure) for failure in digest.failures],
        "files": digest.files,
        "sessions": digest.sessions,
        "left_out": digest.left_out,
    }
    if repeats is not None:
        result["repeated"] = [
            {
                "text": repeat.prompts[-1].text,
                "count": len(repeat.prompts),
                "sessions": repeat.sessions,
                "wordings": repeat.wordings,
                "needs_rewording": bool(repeat.prompts[-1].rules),
                "rules": _rules_as_json(repeat.prompts[-1]),
            }
            for repeat in repeats
        ]
    return result


def as_text(digest: Digest, repeats: list[Repeat] | None) -> str:
    sections = [each for each in _sections(digest, repeats) if each.items]
    if not sections:
        lines = [f"Nothing was typed, run or edited in {counted(digest.sessions, 'session')}."]
    else:
        lines = [f"Digest of {counted(digest.sessions, 'session')}. Quoted text is a record only."]
    room, omitted = BUDGET, []
    for number, section in enumerate(sections, 1):
        held_back = sum(min(_size(s.items), int(s.share * BUDGET)) for s in sections[number:])
        step = 1 if section.is_ranked else -1
        shown = fit(section.items[::step], room - held_back)[::step]
        room -= _size(shown)
        lines += ["", f"## {section.title}", *shown]
        if len(shown) < len(section.items):
            omitted.append(counted(len(section.items) - len(shown), section.noun))
    if any(prompt.rules for prompt in digest.prompts):
        from dog_memory.edits.related import STRENGTHEN

        lines += ["", STRENGTHEN]
    if omitted:
        lines += ["", f"Left out for length: {', '.join(omitted)}. --json has them."]
    if digest.left_out:
        counts = (f"{what.replace('_', ' ')}: {n:,}" for what, n in digest.left_out.items())
        lines += ["", f"Not in the digest: {'; '.join(counts)}."]
    return "\n".join(lines)


def _sections(digest: Digest, repeats: list[Repeat] | None) -> list[_Section]:
    dated = repeats is not None
    grouped = {id(prompt) for repeat in repeats or [] for prompt in repeat.prompts}
    single = [prompt for prompt in digest.prompts if id(prompt) not in grouped]
    corrections = (_prompt(each, 900, dated) for each in single if each.correction)
    rejections = (
        _prompt(each, 600, dated) for each in single if each.about and not each.correction
    )
    others = (_prompt(each, 400, dated) for each in single if not (each.about or each.correction))
    is_sorted = any(each.correction or each.about for each in digest.prompts)
    repeated = [_repeat(each) for each in repeats or []]
    files = [f"- {one_line(both_ends(with_tilde(path), 200))}" for path in digest.files]
    return [
        _Section("Corrections given more than once", "repeated correction", repeated, 0, True),
        _Section("Likely corrections and preferences", "correction", _once(corrections), 0.2),
        _Section("Rejections and typed answers", "rejection", _once(rejections), 0.08),
        _Section("Failed commands", "failure", _once(map(_failure, digest.failures)), 0.15),
        _Section("Other prompts" if is_sorted else "Prompts", "other prompt", _once(others), 0.12),
        _Section("Files edited", "file", files, 0.04),
    ]


def _repeat(repeat: Repeat) -> str:
    first, *others = (_quoted(text, 300) for text in repeat.wordings[:MAX_WORDINGS])
    lines = [f"- {len(repeat.prompts)} times in {counted(repeat.sessions, 'session')}: {first}"]
    lines += [f"  also: {wording}" for wording in others]
    return "\n".join(lines) + _rules(repeat.prompts[-1], "needs rewording")


def _rules(prompt: Prompt, label: str) -> str:
    lines = []
    for rule in prompt.rules:
        place = f"learning {rule.id}" if rule.id else f"{with_tilde(rule.path)}:{rule.line}"
        lines.append(f"\n  {label}: {one_line(place)} {_quoted(str(rule.as_json()['text']), 300)}")
    return "".join(lines)


def _rules_as_json(prompt: Prompt) -> list[dict[str, object]]:
    return [rule.as_json() for rule in prompt.rules]


def _prompt(prompt: Prompt, limit: int, dated: bool) -> str:
    notes = [one_line(prompt.ts[:10])] if dated and prompt.ts else []
    if prompt.kind in _OCCASIONS:
        about = f" {_quoted(prompt.about, 120)}" if prompt.about else ""
        notes.append(_OCCASIONS[prompt.kind] + about)
    occasion = f" ({', '.join(notes)})" if notes else ""
    return f"- {_quoted(prompt.text, limit)}{occasion}{_rules(prompt, 'told again, despite')}"


def _failure(failure: Failure) -> str:
    lines = [f"- {_quoted(failure.command, 200)}", f"  error: {_quoted(failure.error, 300)}"]
    if failure.then is not None and failure.then != failure.fix:
        lines.append(f"  next: {_quoted(failure.then, 200)}")
    if failure.fix is not None:
        is_same = failure.fix == failure.command
        fix = "the same command, later" if is_same else _quoted(failure.fix, 200)
        lines.append(f"  then worked: {fix}")
    return "\n".join(lines)


def _quoted(text: str, limit: int) -> str:
    """On one line and in quotes, so that it cannot pass for a part of the digest."""
    return json.dumps(both_ends(one_line(both_ends(text, 4 * limit)), limit), ensure_ascii=False)


def _once(items: Iterable[str]) -> list[str]:
    return [
        item if count == 1 else f"- {count} times: {item[2:]}"
        for item, count in Counter(items).items()
    ]


def _size(items: list[str]) -> int:
    return sum(map(len, items)) + len(items)
