"""Groups a correction that was given more than once, and finds the rule that failed to stop it."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from dog_memory.core.project import Project
from dog_memory.core.secrets import redact
from dog_memory.edits import targets
from dog_memory.edits.plan import Change
from dog_memory.edits.related import Guidance, Passage
from dog_memory.search.words import is_unspaced, terms
from dog_memory.session.digest import Prompt
from dog_memory.session.prompts import own_sentences

# Two corrections are one if this share of their subject words is common to both.
SAME_SUBJECT = 0.6
MAX_RULES = 3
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


@dataclass
class Repeat:
    prompts: list[Prompt]
    subjects: list[frozenset[str]]
    rules: list[Passage] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.prompts[-1].text

    @property
    def sessions(self) -> int:
        return len({prompt.session for prompt in self.prompts})

    @property
    def wordings(self) -> list[str]:
        """Newest first."""
        return list(dict.fromkeys(prompt.text for prompt in reversed(self.prompts)))


def repeats_in(prompts: list[Prompt], project: Project) -> list[Repeat]:
    """Most often given first, each with the existing rules on its subject."""
    corrections = [each for each in prompts if each.correction or each.kind == "rejection"]
    repeats = [group for group in _grouped(corrections) if len(group.prompts) > 1]
    repeats.sort(key=lambda group: (len(group.prompts), group.prompts[-1].ts), reverse=True)
    if repeats:
        guidance = Guidance(project)
        loaded = {*targets.instruction_files(project), *targets.memory_files(project)}
        for repeat in repeats[:MAX_CHECKED_GROUPS]:
            repeat.rules = _rules_for(repeat, guidance, loaded)
    return repeats


def _grouped(prompts: list[Prompt]) -> list[Repeat]:
    groups: list[Repeat] = []
    groups_with: dict[str, list[int]] = defaultdict(list)
    for prompt in prompts:
        subject = _subject_of(prompt.text)
        candidates = {n for word in subject for n in groups_with[word][-MAX_GROUPS_PER_WORD:]}
        likeness, number = max(((_fit(subject, groups[n]), n) for n in candidates), default=(0, 0))
        if likeness >= SAME_SUBJECT:
            groups[number].prompts.append(prompt)
            groups[number].subjects.append(subject)
        elif subject:
            for word in subject:
                groups_with[word].append(len(groups))
            groups.append(Repeat([prompt], [subject]))
    return groups


def _fit(subject: frozenset[str], group: Repeat) -> float:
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


def _rules_for(repeat: Repeat, guidance: Guidance, loaded: set[str]) -> list[Passage]:
    counts = Counter(word for subject in repeat.subjects for word in subject)
    recurring = {word for word, count in counts.items() if 2 * count > len(repeat.subjects)}
    related = guidance.related(Change(to="project", text=min(repeat.wordings, key=len)))
    return [
        Passage(rule.path, rule.line, redact(rule.text)[0])
        for rule in related
        if rule.path in loaded
        and 2 * len(recurring.intersection(terms(rule.text))) >= max(len(recurring), 1)
    ][:MAX_RULES]
