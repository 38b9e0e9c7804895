"""Finds the entries that deserve a second look. The model judges them."""

from __future__ import annotations

import re

from dog_memory.core.text import counted, excerpt, fit
from dog_memory.learnings.comparing import compare
from dog_memory.learnings.display import cut, dated, label, triggers_in_words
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


class Review:
    """The findings of each kind, the most pressing first."""

    def __init__(self, memory: Memory, rules_fit: bool) -> None:
        # Each has its entries, a remark on them, and what JSON says in place of the remark.
        self._findings: dict[str, list[tuple[list[Found], str, dict[str, object]]]] = {
            kind: [] for kind in _HEADINGS
        }
        self._entries, self._counts = memory.everything(), usage.counts()
        by_use = sorted(self._entries, key=lambda each: self._times(usage.RECALLED, each))[::-1]
        memory.check(by_use)
        # Tracing a rename asks git once for each commit, so only the first few are traced.
        memory.check([f for f in by_use if MISSING in f.flags()][:_MOST_TRACED], thorough=True)
        self._compare()
        for found in by_use:
            self._examine(found)
        self._findings["told_again"].sort(key=lambda f: -self._times(usage.TOLD_AGAIN, f[0][0]))
        own = [each for each in by_use if each.source in (PROJECT, GLOBAL)]
        for found in sorted(own, key=lambda each: each.entry["tags"][:1]):
            if is_rule(found.entry) and not rules_fit:
                self._add("rules_to_merge", [found])
        for found in sorted(own, key=self._promise, reverse=True):
            is_judged = triggers_in_words(found.entry) or found.entry.get("kind") == "fact"
            if not is_judged and (not is_rule(found.entry) or any(self._promise(found))):
                self._add("without_triggers", [found])

    def as_text(self, limit: int, room: float) -> str:
        """Up to `limit` findings of each kind, within about `room` characters."""
        kinds = {kind: some for kind, some in self._findings.items() if some}
        outcome = "Their text is quoted, and may be cut." if kinds else "Nothing needs attention."
        lines = [f"Reviewed {counted(len(self._entries), 'entry', 'entries')}. {outcome}"]
        for kind, some in kinds.items():
            items = (f"{n}. {_as_text(found, said)}" for n, (found, said, _) in enumerate(some, 1))
            more = "{:,} more not shown."
            lines.append(f"\n## {_HEADINGS[kind]} ({len(some):,})")
            lines += fit(items, room / len(kinds), most=limit, total=len(some), more=more)
        return "\n".join(lines)

    def as_json(self) -> dict[str, object]:
        answer: dict[str, object] = {"examined": len(self._entries)}
        for kind, some in self._findings.items():
            listed = (([each.as_json() for each in found], facts) for found, _, facts in some)
            answer[kind] = [(e[0] if len(e) == 1 else {"entries": e}) | more for e, more in listed]
        return answer

    def _add(self, kind: str, entries: list[Found], remark: str = "", **facts: object) -> None:
        self._findings[kind].append((entries, remark, facts))

    def _times(self, event: str, found: Found) -> int:
        return self._counts.get(found.id, {}).get(event, 0)

    def _compare(self) -> None:
        entries, at = self._entries, {each.id: n for n, each in enumerate(self._entries)}
        clashes, groups = compare([found.entry for found in entries])
        reasons = {
            (min(own, other), max(own, other)): "it was edited on two machines"
            for own, found in enumerate(entries)
            if (other := at.get(str(found.entry.get("conflicts_with")), own)) != own
        }
        reasons |= {(one, other): how for one, other, how in clashes if (one, other) not in reasons}
        for pair, how in reasons.items():
            self._add(
                "contradictions", [entries[n] for n in pair], f"They differ: {how}", reason=how
            )
        for group in groups:
            self._add("duplicates", [entries[n] for n in group], f"{len(group):,} alike")

    def _examine(self, found: Found) -> None:
        if found.changes:
            self._add("stale", [found], " ".join(found.notices()))
        if told := self._times(usage.TOLD_AGAIN, found):
            self._add(
                "told_again", [found], f"Told again {counted(told, 'time')}.", told_again=told
            )
        if (recalls := self._times(usage.RECALLED, found)) >= OFTEN:
            self._add("often_recalled", [found], f"Recalled {recalls:,} times.", recalls=recalls)
        if not found.entry.get("cues") and found.source != TEAM:
            self._add("without_cues", [found])
        if self._times(usage.OVERRULED, found) and triggers_in_words(found.entry):
            since = usage.counts(found.saved).get(found.id, {})  # An update may have mended it.
            held, overruled = since.get(usage.HELD, 0), since.get(usage.OVERRULED, 0)
            if overruled >= _FEWEST_OVERRULINGS and 2 * overruled > held:
                remark = f"Held {counted(held, 'call')}, and was overruled {overruled:,} times."
                self._add("overruled", [found], remark, held=held, overruled=overruled)

    def _promise(self, found: Found) -> tuple[int, int]:
        """How likely a trigger or a kind would help."""
        texts = (found.entry["title"], found.entry["body"][:400])
        signs = sum(bool(re.search(sign, text)) for sign in (_ORDER, _CODE) for text in texts)
        return self._times(usage.TOLD_AGAIN, found), signs + bool(re.match(_ORDER, texts[0]))


def _as_text(entries: list[Found], remark: str) -> str:
    lines = []
    for found in entries[-_MOST_IN_A_GROUP:]:
        entry = found.entry
        lines.append(f"{excerpt(dated(entry), 133)} ({label(found)})")
        if entry["body"].strip() not in ("", entry["title"]):
            lines.append(f"  > {excerpt(entry['body'], 200)}")
        if files := cited_files(entry):
            lines.append(f"  Files: {excerpt(', '.join(files), 200)}")
        lines += [f"  {cut(sentence)}" for sentence in triggers_in_words(entry)[:3]]
    lines.insert(0 if len(entries) > 1 else len(lines), excerpt(remark, 400))
    return "\n   ".join(filter(None, lines))
