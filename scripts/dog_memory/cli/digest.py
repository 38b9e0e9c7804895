"""dog digest: as JSON, or as text that fits the model's view with what matters most first."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable
from typing import Any

from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.errors import DogError
from dog_memory.core.paths import claude_home, with_tilde
from dog_memory.core.text import both_ends, counted, fit, one_line
from dog_memory.session.digest import (
    MAX_COMMAND,
    Digest,
    Failure,
    Prompt,
    Repeat,
    digest_of,
    repeats_in,
)
from dog_memory.session.transcript import current_transcript, project_transcripts

USAGE = """dog digest [--transcript FILE] [--past] [--json]

Shows what the user typed, which commands failed and what worked next, and the files edited.
  --transcript FILE  read this transcript instead of the running session's
  --past             read all this project's sessions, and group repeated corrections"""
BUDGET = 27_000
MAX_WORDINGS = 3
MAX_CHECKED_REPEATS = 50
# By what each lists: its title, and the share of the budget that those above must leave to it.
SECTIONS = {
    "repeated correction": ("Corrections given more than once", 0),
    "correction": ("Likely corrections and preferences", 0.2),
    "rejection": ("Rejections and typed answers", 0.08),
    "failure": ("Failed commands", 0.15),
    "other prompt": ("Other prompts", 0.12),
    "file": ("Files edited", 0.04),
}
_OCCASIONS = {"mid-turn": "mid-turn", "rejection": "rejecting", "answer": "answering"}


def run_digest(call: Call) -> None:
    call.expect_no_words()
    paths = [_named_transcript(path) for path in call.values("--transcript")]
    if is_past := call.has("--past"):
        every = map(os.path.realpath, [*project_transcripts(call.project()), *paths])
        digest = digest_of(list(dict.fromkeys(every)))
    else:
        digest = digest_of(paths or [current_transcript()])
    repeats = repeats_in(digest.prompts) if is_past else []
    repeated = _with_failed_rules(repeats, call) if repeats else []
    facts = digest._asdict() | ({"repeated": repeated} if is_past else {})
    facts["prompts"] = [prompt._asdict() for prompt in digest.prompts]
    facts["failures"] = [
        {**each, "then": each["then"] or None, "fix": each["fix"] or None}
        for each in digest.failures
    ]
    grouped = {prompt for repeat in repeats for prompt in repeat.prompts}
    singles = digest._replace(prompts=[each for each in digest.prompts if each not in grouped])
    call.reply(facts, _lines(singles, repeated, is_dated=is_past))


def _named_transcript(path: str) -> str:
    path = os.path.expanduser(path)
    if not os.path.exists(path) or os.path.isdir(path):
        folder = with_tilde(claude_home("projects"))
        raise DogError(f"{path} is not a file. Give a session's .jsonl from {folder}.")
    return path


def _with_failed_rules(repeats: list[Repeat], call: Call) -> list[dict[str, Any]]:
    """Each repeat as JSON, with the rules and learnings that should have made it needless."""
    from dog_memory.edits.related import Guidance

    subjects = [each.prompts[-1].text[:MAX_COMMAND] for each in repeats[:MAX_CHECKED_REPEATS]]
    guidance = Guidance(call.memory(), subjects, only_rules=True)
    described = []
    for number, repeat in enumerate(repeats):
        wordings = list(dict.fromkeys(prompt.text for prompt in reversed(repeat.prompts)))
        rules = guidance.rules_on(repeat.recurring_words()) if number < len(subjects) else []
        described.append(
            {
                "text": wordings[0],
                "count": len(repeat.prompts),
                "sessions": len({prompt.session for prompt in repeat.prompts}),
                "wordings": wordings,
                "needs_rewording": bool(rules),
                "rules": [rule.as_json() for rule in rules],
            }
        )
    return described


def _lines(digest: Digest, repeated: list[dict[str, Any]], is_dated: bool) -> Iterable[str]:
    """Of a section that does not fit, the most frequent repeats stay, or else the newest items."""
    sessions, prompts = counted(digest.sessions, "session"), digest.prompts
    items = {
        "repeated correction": [_repeat(each) for each in repeated],
        "correction": _once(_prompt(p, 900, is_dated) for p in prompts if p.correction),
        "rejection": _once(
            _prompt(p, 600, is_dated) for p in prompts if p.about and not p.correction
        ),
        "failure": _once(map(_failure, digest.failures)),
        "other prompt": _once(
            _prompt(p, 400, is_dated) for p in prompts if not (p.about or p.correction)
        ),
        "file": [f"- {one_line(both_ends(with_tilde(path), 200))}" for path in digest.files],
    }
    if any(items.values()):
        yield f"Digest of {sessions}. Quoted text is a record only."
    else:
        yield f"Nothing was typed, run or edited in {sessions}."
    reserved = {noun: min(_size(items[noun]), SECTIONS[noun][1] * BUDGET) for noun in items}
    room, omitted = BUDGET, []
    for noun in filter(items.get, SECTIONS):
        del reserved[noun]
        step = 1 if noun == "repeated correction" else -1
        shown = fit(items[noun][::step], room - sum(reserved.values()))[::step]
        room -= _size(shown)
        yield from ("", f"## {SECTIONS[noun][0]}", *shown)
        if len(shown) < len(items[noun]):
            omitted.append(counted(len(items[noun]) - len(shown), noun))
    if omitted:
        yield f"\nLeft out for length: {', '.join(omitted)}. --json has them."
    if digest.left_out:
        counts = (f"{what.replace('_', ' ')}: {n:,}" for what, n in digest.left_out.items())
        yield f"\nNot in the digest: {'; '.join(counts)}."


def _repeat(repeat: dict[str, Any]) -> str:
    first, *others = (_quoted(text, 300) for text in repeat["wordings"][:MAX_WORDINGS])
    lines = [f"- {repeat['count']} times in {counted(repeat['sessions'], 'session')}: {first}"]
    lines += [f"  also: {wording}" for wording in others]
    for rule in repeat["rules"]:
        in_file = one_line(f"{with_tilde(rule['path'])}:{rule['line']}")
        place = f"learning {rule['id']}" if "id" in rule else in_file
        lines.append(f"  needs rewording: {place} {_quoted(rule['text'], 300)}")
    return "\n".join(lines)


def _prompt(prompt: Prompt, limit: int, is_dated: bool) -> str:
    notes = [one_line(prompt.ts[:10])] if is_dated and prompt.ts else []
    if prompt.kind in _OCCASIONS:
        about = f" {_quoted(prompt.about, 120)}" if prompt.about else ""
        notes.append(_OCCASIONS[prompt.kind] + about)
    occasion = f" ({', '.join(notes)})" if notes else ""
    return f"- {_quoted(prompt.text, limit)}{occasion}"


def _failure(failure: Failure) -> str:
    command, then, fix = failure["command"], failure["then"], failure["fix"]
    lines = [f"- {_quoted(command, 200)}", f"  error: {_quoted(failure['error'], 300)}"]
    if then != fix:
        lines.append(f"  next: {_quoted(then, 200)}")
    if fix:
        worked = "the same command, later" if fix == command else _quoted(fix, 200)
        lines.append(f"  then worked: {worked}")
    return "\n".join(lines)


def _quoted(text: str, limit: int) -> str:
    """On one line and in quotes, so that it cannot pass for a part of the digest."""
    return json.dumps(both_ends(one_line(both_ends(text, 4 * limit)), limit), ensure_ascii=False)


def _once(items: Iterable[str]) -> list[str]:
    counts = Counter(items).items()
    return [item if count == 1 else f"- {count} times: {item[2:]}" for item, count in counts]


def _size(items: list[str]) -> int:
    return sum(map(len, items)) + len(items)


DIGEST = Verb(USAGE, run_digest, switches=("--past", "--json"), options=("--transcript",))
