"""Finds the entries that deserve a second look. The model judges them."""

from __future__ import annotations

import re
from typing import NamedTuple

from dog_memory.core.text import counted, fit
from dog_memory.learnings.comparing import compare
from dog_memory.learnings.display import cut, dated, label, stops
from dog_memory.store import usage
from dog_memory.store.entry import GLOBAL, MISSING, PROJECT, TEAM, Found, cited_files, is_rule
from dog_memory.store.memory import Memory

OFTEN = 10
_FEWEST_OVERRULINGS = 2
_MOST_TRACED = 30
_MOST_IN_A_GROUP = 4
# Signs that a lesson tells what to do, and that a tool call would show whether it is done.
_ORDER = r"(?i)\b(?:never|always|must|only|don['’]t|do not|avoid|instead|use|run)\b|必须|不要|禁止"
_CODE = r"`|\s--?[a-z]|\w/|\w\.[a-z]{1,4}\b"
# By their keys in JSON.
_HEADINGS = {
    "stale": "Stale: a cited file changed",
    "contradictions": "Likely contradictions",
    "duplicates": "Near duplicates",
    "told_again": "Told again: make it a rule, or give it a trigger",
    "overruled": "Usually overruled: narrow the trigger, or take it away",
    "rules_to_merge": "Rules that do not all fit the brief: merge or shorten them",
    "often_recalled": "Recalled all the time",
    "without_triggers": "Without a trigger or kind: could it be checked, or is it a rule?",
    "without_cues": "Without cues",
}


class Finding(NamedTuple):
    about: Found | list[Found]
    remark: str = ""
    facts: dict[str, object] = {}  # noqa: RUF012


def review(memory: Memory, rules_fit: bool) -> tuple[int, dict[str, list[Finding]]]:
    """How many entries there are, and the findings of each kind, the most pressing first."""
    entries, counts = memory.everything(), usage.counts()

    def times(event: str, found: Found) -> int:
        return counts.get(found.id, {}).get(event, 0)

    def promise(found: Found) -> tuple[int, int]:
        texts = (found.entry["title"], found.entry["body"][:400])
        signs = sum(bool(re.search(sign, text)) for sign in (_ORDER, _CODE) for text in texts)
        return times(usage.TOLD_AGAIN, found), signs + bool(re.match(_ORDER, texts[0]))

    def frequent(event: str, least: int, key: str, words: str) -> list[Finding]:
        ranked = sorted(((times(event, each), each) for each in by_use), key=lambda pair: -pair[0])
        return [
            Finding(f, f"{words} {counted(n, 'time')}.", {key: n}) for n, f in ranked if n >= least
        ]

    by_use = sorted(entries, key=lambda found: times(usage.RECALLED, found))[::-1]
    memory.check(by_use)
    # Tracing a rename asks git once for each commit, so only the first few are traced.
    memory.check([each for each in by_use if MISSING in each.flags()][:_MOST_TRACED], thorough=True)
    clashes, groups = compare([found.entry for found in entries])
    forks = _edited_on_two_machines(entries)
    clashes = forks + [each for each in clashes if each[:2] not in {fork[:2] for fork in forks}]
    own = [each for each in by_use if each.source in (PROJECT, GLOBAL)]
    unjudged = [each for each in own if not (stops(each.entry) or each.entry.get("kind") == "fact")]
    rules = [] if rules_fit else [each for each in own if is_rule(each.entry)]
    nuisances = (_nuisance(each) for each in by_use if times(usage.OVERRULED, each))
    return len(entries), {
        "stale": [Finding(each, " ".join(each.notices())) for each in by_use if each.changes],
        "contradictions": [
            Finding([entries[earlier], entries[later]], f"They differ: {how}", {"reason": how})
            for earlier, later, how in clashes
        ],
        "duplicates": [
            Finding([entries[at] for at in each], f"{len(each):,} alike") for each in groups
        ],
        "told_again": frequent(usage.TOLD_AGAIN, 1, "told_again", "Told again"),
        "overruled": list(filter(None, nuisances)),
        "rules_to_merge": list(
            map(Finding, sorted(rules, key=lambda each: each.entry["tags"][:1]))
        ),
        "often_recalled": frequent(usage.RECALLED, OFTEN, "recalls", "Recalled"),
        "without_triggers": [
            Finding(each)
            for each in sorted(unjudged, key=promise, reverse=True)
            if not is_rule(each.entry) or any(promise(each))
        ],
        "without_cues": [
            Finding(f) for f in by_use if not f.entry.get("cues") and f.source != TEAM
        ],
    }


def _edited_on_two_machines(entries: list[Found]) -> list[tuple[int, int, str]]:
    at = {found.id: position for position, found in enumerate(entries)}
    pairs = {
        (min(own, other), max(own, other), "it was edited on two machines")
        for own, found in enumerate(entries)
        if (other := at.get(str(found.entry.get("conflicts_with")), own)) != own
    }
    return sorted(pairs)


def _nuisance(found: Found) -> Finding | None:
    """Only what happened since its last update counts, since that may have mended it."""
    counts = usage.counts(found.saved).get(found.id, {})
    held, overruled = counts.get(usage.HELD, 0), counts.get(usage.OVERRULED, 0)
    if overruled < _FEWEST_OVERRULINGS or 2 * overruled <= held or not stops(found.entry):
        return None
    remark = f"Held {counted(held, 'call')}, and was overruled {overruled:,} times."
    return Finding(found, remark, {"held": held, "overruled": overruled})


def as_text(examined: int, findings: dict[str, list[Finding]], limit: int, room: float) -> str:
    """Up to `limit` findings of each kind, within about `room` characters."""
    kinds = {key: some for key, some in findings.items() if some}
    reviewed = f"Reviewed {counted(examined, 'entry', 'entries')}."
    if not kinds:
        return f"{reviewed} Nothing needs attention."
    lines = [f"{reviewed} Their text is quoted, and may be cut."]
    for key, some in kinds.items():
        items = (f"{n}. " + "\n   ".join(_lines(each)) for n, each in enumerate(some, 1))
        lines.append(f"\n## {_HEADINGS[key]} ({len(some):,})")
        lines += fit(
            items, room / len(kinds), most=limit, total=len(some), more="{:,} more not shown."
        )
    return "\n".join(lines)


def as_json(finding: Finding) -> dict[str, object]:
    if isinstance(finding.about, Found):
        return finding.about.as_json() | finding.facts
    return {**finding.facts, "entries": [each.as_json() for each in finding.about]}


def _lines(finding: Finding) -> list[str]:
    about, remark = finding.about, [cut(finding.remark, 400)] if finding.remark else []
    lines = []
    for found in [about] if isinstance(about, Found) else about[-_MOST_IN_A_GROUP:]:
        entry = found.entry
        lines.append(f"{cut(dated(entry), 133)} ({label(found)})")
        if entry["body"].strip() not in ("", entry["title"]):
            lines.append(f"  > {cut(entry['body'], 200)}")
        if files := cited_files(entry):
            lines.append(f"  Files: {cut(', '.join(files), 200)}")
        lines += [f"  {cut(sentence)}" for sentence in stops(entry)[:3]]
    return lines + remark if isinstance(about, Found) else remark + lines
