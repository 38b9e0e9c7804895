"""What happened in one session or several: what was typed, what failed, what was edited."""

from __future__ import annotations

import math
import os
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Generic, TypeVar

from dog_memory.core import clock
from dog_memory.core.paths import inbox_path
from dog_memory.core.secrets import redact
from dog_memory.core.text import both_ends
from dog_memory.search.words import is_unspaced, terms
from dog_memory.session.corrections import is_correction
from dog_memory.session.prompts import own_sentences
from dog_memory.session.transcript import MAX_REMEMBERED, Said, Transcript, with_subagents

if TYPE_CHECKING:
    from dog_memory.edits.related import Passage
    from dog_memory.store.memory import Memory

SHELL_TOOLS = ("Bash", "PowerShell")
EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "")  # "" if only the result is left
MAX_PROMPT = 50_000
MAX_COMMAND = 2_000
MAX_ERROR = 2_000
LONGEST_SECRET = 4_096
MAX_FILES = 20_000
# Of each kind of thing a digest holds this many characters, and then lets the oldest go.
MAX_KEPT = 3_000_000
ITEM_OVERHEAD = 100
# A fix is looked for until this many other commands have worked.
FIX_WINDOW = 8
# Two corrections are one if this share of their subject words is common to both.
SAME_SUBJECT = 0.6
MAX_CHECKED_GROUPS = 50
# A word leads to this many groups at most, which keeps the grouping linear.
MAX_GROUPS_PER_WORD = 50
# How corrections are worded, whatever they are about.
_SCOLDING = frozenset(
    terms(
        "always never ever no not nope stop quit keep told tell said say ask asked already time "
        "times many last next now forward going future remember forgot use using used instead "
        "rather prefer want like need make sure run add put only every all any anything each "
        "before after first still ugh actually wrong project repo codebase second third twice dont"
    )
)
_SCOLDING_IN_CHINESE = (
    "多少次 跟你说 以后 今后 下次 不要 不是 说过 说了 记住 一律 每次 怎么 我们 使用 项目 之前 "
    "请 别 再 又 都 用 你 我 了 的 要 先"
)

T = TypeVar("T")
_is_correction = lru_cache(maxsize=64)(is_correction)


@dataclass
class Prompt:
    text: str
    correction: bool
    kind: str
    about: str
    ts: str
    session: str
    rules: list[Passage] = field(default_factory=list)  # those that should have made it needless


@dataclass
class Failure:
    command: str
    error: str
    then: str | None = None  # the next command that worked
    fix: str | None = None  # the next that worked and resembles the failed one


@dataclass
class Repeat:
    prompts: list[Prompt]
    subjects: list[frozenset[str]]

    @property
    def sessions(self) -> int:
        return len({prompt.session for prompt in self.prompts})

    @property
    def wordings(self) -> list[str]:
        """Newest first."""
        return list(dict.fromkeys(prompt.text for prompt in reversed(self.prompts)))


@dataclass
class Digest:
    prompts: list[Prompt] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    sessions: int = 0
    left_out: dict[str, int] = field(default_factory=dict)


def digest_of(transcripts: list[str]) -> Digest:
    """`transcripts` come oldest first. Secrets are redacted from all that is returned."""
    builder = _DigestBuilder()
    for transcript in transcripts:
        session = os.path.basename(transcript).removesuffix(".jsonl")
        for path in with_subagents(transcript):
            try:
                builder.read(path, session)
            except OSError:
                if transcripts == [path]:
                    raise
                builder.left_out["unreadable_files"] += 1
    return builder.digest(len(transcripts))


def corrections_in(prompts: list[Prompt]) -> list[Repeat]:
    """The corrections by subject: those given most often first, and then the newest."""
    groups = _grouped([each for each in prompts if each.correction or each.kind == "rejection"])
    return sorted(groups, key=lambda g: (len(g.prompts), g.prompts[-1].ts), reverse=True)


def find_failed_rules(groups: list[Repeat], memory: Memory) -> None:
    """Give the last prompt of each group the rules, and the older learnings, on its subject."""
    from dog_memory.edits.related import Guidance

    checked = groups[:MAX_CHECKED_GROUPS]
    texts = [min(group.wordings, key=len)[:MAX_COMMAND] for group in checked]
    guidance = Guidance(memory, texts, only_rules=True)
    for group, text in zip(checked, texts):
        counts = Counter(word for subject in group.subjects for word in subject)
        recurring = frozenset(word for word, n in counts.items() if 2 * n > len(group.subjects))
        last = group.prompts[-1]
        # A learning saved since then answers the correction, and has not failed.
        said = clock.parse(last.ts) or math.inf
        last.rules = [r for r in guidance.rules_on(text, recurring) if r.saved <= said]


class _Newest(Generic[T]):
    """The newest items that fit in MAX_KEPT characters."""

    def __init__(self) -> None:
        self._sized: deque[tuple[T, int]] = deque()
        self._size = 0
        self.dropped = 0

    def add(self, item: T, size: int) -> None:
        self._sized.append((item, size + ITEM_OVERHEAD))
        self._size += size + ITEM_OVERHEAD
        while self._size > MAX_KEPT:
            self._size -= self._sized.popleft()[1]
            self.dropped += 1

    def items(self) -> list[T]:
        return [item for item, _ in self._sized]


class _DigestBuilder:
    def __init__(self) -> None:
        self.left_out: Counter[str] = Counter()
        # Kept apart, so that no amount of ordinary talk pushes a correction out.
        self._corrections: _Newest[tuple[int, Prompt]] = _Newest()
        self._other_prompts: _Newest[tuple[int, Prompt]] = _Newest()
        self._prompt_count = 0
        self._seen: set[int] = set()
        self._failures: _Newest[Failure] = _Newest()
        self._unfollowed: deque[Failure] = deque(maxlen=1000)
        self._unfixed: deque[tuple[int, set[str], Failure]] = deque(maxlen=FIX_WINDOW)
        self._successes = 0
        self._files: dict[str, None] = {}

    def read(self, path: str, session: str) -> None:
        self._unfollowed.clear()
        self._unfixed.clear()
        transcript = Transcript(path)
        for event in transcript.events():
            if isinstance(event, Said):
                self._said(event, session)
            elif event.tool in SHELL_TOOLS and event.outcome == "failed":
                self._failed(event.subject, event.error)
            elif event.tool in SHELL_TOOLS and event.outcome == "worked" and self._unfixed:
                self._worked(event.subject)
            elif event.tool in EDIT_TOOLS and event.outcome == "worked" and event.subject:
                self._edited(event.subject)
        self.left_out["unreadable_lines"] += transcript.unreadable

    def _said(self, said: Said, session: str) -> None:
        # A forked or resumed session begins with a copy of the one before.
        identity = hash((said.id, said.ts, said.text, said.about))
        if said.id and identity in self._seen:
            return
        if len(self._seen) >= MAX_REMEMBERED:
            self._seen.clear()
        self._seen.add(identity)
        text, about = _trimmed(said.text, MAX_PROMPT), _trimmed(said.about, MAX_COMMAND)
        correction = _is_correction(said.text)
        self._prompt_count += 1
        prompt = Prompt(text, correction, said.kind, about, said.ts, session)
        kept = self._corrections if correction else self._other_prompts
        kept.add((self._prompt_count, prompt), len(text) + len(about))

    def _failed(self, command: str, error: str) -> None:
        command, error = _trimmed(command, MAX_COMMAND), _trimmed(error, MAX_ERROR)
        failure = Failure(command, error)
        # The commands that follow are held too, hence the allowance.
        self._failures.add(failure, 3 * len(command) + len(error))
        self._unfollowed.append(failure)
        self._unfixed.append((self._successes, _words_of(command), failure))

    def _worked(self, command: str) -> None:
        self._successes += 1
        command = _trimmed(command, MAX_COMMAND)
        while self._unfollowed:
            self._unfollowed.pop().then = command
        words = _words_of(command)
        for _ in range(len(self._unfixed)):
            since, failed_words, failure = waiting = self._unfixed.popleft()
            if 2 * len(words & failed_words) >= max(len(words), len(failed_words)):
                failure.fix = command
            elif self._successes - since < FIX_WINDOW:
                self._unfixed.append(waiting)

    def _edited(self, path: str) -> None:
        if path in self._files or len(self._files) < MAX_FILES:
            self._files[path[:MAX_COMMAND]] = None
        else:
            self.left_out["edits"] += 1

    def digest(self, sessions: int) -> Digest:
        numbered = self._corrections.items() + self._other_prompts.items()
        prompts = [prompt for _, prompt in sorted(numbered, key=lambda each: each[0])]
        for prompt in prompts:
            prompt.text = _clean(prompt.text, MAX_PROMPT)
            prompt.about = _clean(prompt.about, MAX_COMMAND)
        failures = self._failures.items()
        for failure in failures:
            failure.then = failure.then and _clean(failure.then, MAX_COMMAND)
            failure.fix = failure.fix and _clean(failure.fix, MAX_COMMAND)
            failure.command = _clean(failure.command, MAX_COMMAND)
            failure.error = _clean(failure.error, MAX_ERROR)
        self.left_out["prompts"] = self._corrections.dropped + self._other_prompts.dropped
        self.left_out["failures"] = self._failures.dropped
        drafts = inbox_path("")
        return Digest(
            prompts=prompts,
            failures=failures,
            files=[redact(path)[0] for path in self._files if not path.startswith(drafts)],
            sessions=sessions,
            left_out=dict(+self.left_out),
        )


def _trimmed(text: str, limit: int) -> str:
    """With a margin for `_clean` to cut, since half a secret would no longer be recognised."""
    return both_ends(text, limit + 2 * LONGEST_SECRET)


@lru_cache(maxsize=4)
def _clean(text: str, limit: int) -> str:
    return both_ends(redact(text)[0], limit) if text else ""


def _words_of(command: str) -> set[str]:
    return set(command[:MAX_COMMAND].split()) - {"cd", "&&", "|", "2>&1"}


def _grouped(prompts: list[Prompt]) -> list[Repeat]:
    groups: list[Repeat] = []
    groups_with: dict[str, list[int]] = defaultdict(list)
    for prompt in prompts:
        subject = _subject_of(prompt.text)
        candidates = {n for word in subject for n in groups_with[word][-MAX_GROUPS_PER_WORD:]}
        likeness, number = max(
            ((_likeness(subject, groups[n]), n) for n in candidates), default=(0, 0)
        )
        if likeness >= SAME_SUBJECT:
            groups[number].prompts.append(prompt)
            groups[number].subjects.append(subject)
        elif subject:
            for word in subject:
                groups_with[word].append(len(groups))
            groups.append(Repeat([prompt], [subject]))
    return groups


def _likeness(subject: frozenset[str], group: Repeat) -> float:
    """Measured against the first members only, so that a group cannot drift to another subject."""
    return max(2 * len(subject & each) / (len(subject) + len(each)) for each in group.subjects[:3])


def _subject_of(text: str) -> frozenset[str]:
    # Code spans and quotations often are the subject, so only their marks go.
    unfenced = "\n".join(text.split("```")[::2])
    words = " ".join(own_sentences(unfenced.replace("`", "").replace('"', "")))
    if not words.isascii():
        for scolding in _SCOLDING_IN_CHINESE.split():
            words = words.replace(scolding, " ")
    found = frozenset(terms(words)) - _SCOLDING
    return frozenset(term for term in found if len(term) > 1 or not is_unspaced(term))
