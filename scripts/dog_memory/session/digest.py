"""What happened in one session or several: what was typed, what failed, what was edited."""

from __future__ import annotations

import os
from collections import Counter, defaultdict, deque
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from dog_memory.core.paths import inbox_path
from dog_memory.core.secrets import redact
from dog_memory.core.text import both_ends
from dog_memory.session.corrections import is_correction, subject_of
from dog_memory.session.transcript import MAX_REMEMBERED, Said, Transcript, with_subagents

SHELL_TOOLS = ("Bash", "PowerShell")
EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "")  # "" if only the result is left
MAX_PROMPT = 50_000
MAX_COMMAND = 2_000  # and of an error or a path
# Text is cut with this margin until it is redacted, since half a secret would not be recognised.
SECRET_MARGIN = 8_192
MAX_FILES = 20_000
# Of each kind of thing a digest holds this many characters, and then lets the oldest go.
MAX_KEPT = 3_000_000
ITEM_OVERHEAD = 100
# A fix is looked for until this many other commands have worked.
FIX_WINDOW = 8
# Two corrections are one if this share of their subject words is common to both.
SAME_SUBJECT = 0.6
# A word leads to this many groups at most, which keeps the grouping linear.
MAX_GROUPS_PER_WORD = 50

T = TypeVar("T")
# The `command` and its `error`; `then`, the next command that worked; and `fix`, the next that
# worked and resembles it. The last two are "" if there was none.
Failure = dict[str, str]
_is_correction = lru_cache(maxsize=64)(is_correction)


class Prompt(NamedTuple):
    text: str
    correction: bool
    kind: str
    about: str
    ts: str
    session: str


class Digest(NamedTuple):
    prompts: list[Prompt]
    failures: list[Failure]
    files: list[str]
    sessions: int
    left_out: dict[str, int]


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


class _Newest(Generic[T]):
    """The newest items that fit in MAX_KEPT characters."""

    def __init__(self) -> None:
        self.items: deque[T] = deque()
        self.dropped = 0
        self._sizes: deque[int] = deque()
        self._total = 0

    def add(self, item: T, size: int) -> None:
        self.items.append(item)
        self._sizes.append(size + ITEM_OVERHEAD)
        self._total += size + ITEM_OVERHEAD
        while self._total > MAX_KEPT:
            self.items.popleft()
            self._total -= self._sizes.popleft()
            self.dropped += 1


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
        self._files: dict[str, None] = {}

    def read(self, path: str, session: str) -> None:
        self._unfollowed.clear()
        self._unfixed.clear()
        transcript = Transcript(path)
        for event in transcript.events():
            if isinstance(event, Said):
                self._said(event, session)
            elif event.tool in SHELL_TOOLS and event.outcome == "failed":
                self._failed(_cut(event.subject), _cut(event.error))
            elif event.tool in SHELL_TOOLS and event.outcome == "worked" and self._unfixed:
                self._worked(_cut(event.subject))
            elif event.tool in EDIT_TOOLS and event.outcome == "worked" and event.subject:
                self._edited(event.subject[:MAX_COMMAND])
        self.left_out["unreadable_lines"] += transcript.unreadable

    def _said(self, said: Said, session: str) -> None:
        # A forked or resumed session begins with a copy of the one before.
        if said.id and hash(said) in self._seen:
            return
        if len(self._seen) >= MAX_REMEMBERED:
            self._seen.clear()
        self._seen.add(hash(said))
        self._prompt_count += 1
        text, about = _cut(said.text, MAX_PROMPT), _cut(said.about)
        prompt = Prompt(text, _is_correction(said.text), said.kind, about, said.ts, session)
        kept = self._corrections if prompt.correction else self._other_prompts
        kept.add((self._prompt_count, prompt), len(text) + len(about))

    def _failed(self, command: str, error: str) -> None:
        failure = {"command": command, "error": error, "then": "", "fix": ""}
        self._failures.add(failure, 3 * len(command) + len(error))  # with `then` and `fix`
        self._unfollowed.append(failure)
        self._unfixed.append((FIX_WINDOW, _words_of(command), failure))

    def _worked(self, command: str) -> None:
        while self._unfollowed:
            self._unfollowed.pop()["then"] = command
        words = _words_of(command)
        for _ in range(len(self._unfixed)):
            chances, failed_words, failure = self._unfixed.popleft()
            if 2 * len(words & failed_words) >= max(len(words), len(failed_words)):
                failure["fix"] = command
            elif chances > 1:
                self._unfixed.append((chances - 1, failed_words, failure))

    def _edited(self, path: str) -> None:
        if path in self._files or len(self._files) < MAX_FILES:
            self._files[path] = None
        else:
            self.left_out["edits"] += 1

    def digest(self, sessions: int) -> Digest:
        prompts = [
            each._replace(text=_redacted(each.text, MAX_PROMPT), about=_redacted(each.about))
            for _, each in sorted(self._corrections.items + self._other_prompts.items)
        ]
        failures = [{key: _redacted(each[key]) for key in each} for each in self._failures.items]
        drafts = inbox_path("")
        files = [_redacted(path) for path in self._files if not path.startswith(drafts)]
        self.left_out["prompts"] = self._corrections.dropped + self._other_prompts.dropped
        self.left_out["failures"] = self._failures.dropped
        return Digest(prompts, failures, files, sessions, dict(+self.left_out))


def _cut(text: str, limit: int = MAX_COMMAND) -> str:
    return both_ends(text, limit + SECRET_MARGIN)


@lru_cache(maxsize=4)
def _redacted(text: str, limit: int = MAX_COMMAND) -> str:
    return text and both_ends(redact(text)[0], limit)


def _words_of(command: str) -> set[str]:
    return set(command[:MAX_COMMAND].split()) - {"cd", "&&", "|", "2>&1"}


class Repeat(NamedTuple):
    """The corrections on one subject, oldest first."""

    prompts: list[Prompt]
    subjects: list[frozenset[str]]

    def likeness(self, subject: frozenset[str]) -> float:
        """Measured against the first members only, so that a group cannot drift elsewhere."""
        first = self.subjects[:3]
        return max(2 * len(subject & each) / (len(subject) + len(each)) for each in first)

    def recurring_words(self) -> frozenset[str]:
        counts = Counter(word for subject in self.subjects for word in subject)
        return frozenset(word for word, times in counts.items() if 2 * times > len(self.subjects))


def repeats_in(prompts: list[Prompt]) -> list[Repeat]:
    """The corrections that were given more than once: the most frequent first, then the newest."""
    groups: list[Repeat] = []
    groups_with: dict[str, list[int]] = defaultdict(list)
    for prompt in (each for each in prompts if each.correction or each.kind == "rejection"):
        subject = subject_of(prompt.text)
        near = {n for word in subject for n in groups_with[word][-MAX_GROUPS_PER_WORD:]}
        likeness, number = max(((groups[n].likeness(subject), n) for n in near), default=(0, 0))
        if likeness >= SAME_SUBJECT:
            groups[number].prompts.append(prompt)
            groups[number].subjects.append(subject)
        else:
            for word in subject:
                groups_with[word].append(len(groups))
            groups.append(Repeat([prompt], [subject]))
    repeats = (group for group in groups if len(group.prompts) > 1)
    return sorted(repeats, key=lambda each: (len(each.prompts), each.prompts[-1].ts), reverse=True)
