"""Does a prompt correct the agent or state a standing preference?

Each language weighs what it finds: a wording that settles the matter counts 2, one that also
turns up in ordinary requests counts 1, and signs of a one-off request or a bug report count
against.
"""

from __future__ import annotations

from dog_memory.session import phrases as words
from dog_memory.session.phrases import Phrases, contains, spaced
from dog_memory.session.prompts import own_sentences

ENOUGH = 2
ENGLISH_MARKS = {"the", "this", "that", "it", "you", "to", "is", "and", "of", "for", "with", "we"}


def is_correction(text: str) -> bool:
    first_word = text[:200].lstrip().partition(" ")[0]
    if first_word.startswith("/") and first_word.count("/") == 1 and "." not in first_word:
        return False  # a slash command
    sentences = own_sentences(text)
    prose = " ".join(sentences)
    if _is_chinese(prose):
        return _weigh_chinese(sentences) >= ENOUGH or _weigh_english(sentences) >= ENOUGH
    may_be_foreign = not prose.isascii() or ENGLISH_MARKS.isdisjoint(prose.split())
    if may_be_foreign and any(map(_corrects_in_another_language, sentences)):
        return True
    return _weigh_english(sentences) >= ENOUGH


class Sentence:
    def __init__(self, sentence: str) -> None:
        text = spaced(sentence)
        for spelling, known in words.RESPELLINGS:
            text = text.replace(spelling, known)
        self.text = text
        parts = text.split(" , ")
        clauses = (words.FILLERS.stripped_from(f" {part.strip()} ") for part in parts)
        self.clauses = [clause for clause in clauses if clause.strip()] or [" "]
        asks = sentence.endswith("?") and not words.REQUESTS.within(spaced(sentence))
        self.is_question = asks or words.QUESTION_OPENERS.opens(self.clauses[0])
        self.gives_order = self.has_clause(words.VERBS)
        self.directs = self.has_clause(words.DIRECTIVES) or _is_curt_demand(self)

    def has_clause(self, opening: Phrases) -> bool:
        return any(map(opening.opens, self.clauses))


def _weigh_english(raw_sentences: list[str]) -> int:
    sentences = [Sentence(sentence) for sentence in raw_sentences]
    if not sentences or words.TEXT_TASKS.opens(sentences[0].clauses[0]):
        return 0
    everything = ",".join(sentence.text for sentence in sentences)
    if words.REPEATED.within(everything.replace(" can you keep ", " ")):
        return 2
    statements = [sentence for sentence in sentences if not sentence.is_question]
    if any(words.FROM_NOW_ON.within(sentence.text) for sentence in statements):
        return 2
    signs = sum(max(map(sign, statements), default=0) for sign in SIGNS)
    signs += len(sentences) <= 2 and any(map(_names_a_tool, statements))
    if not signs:
        return 0
    objects = words.OBJECTIONS.opens(everything) or words.BLAME.within(everything)
    directs = any(sentence.directs for sentence in statements)
    is_generic = directs and not words.POINTERS.within(everything)
    is_task = any(
        words.TASK_VERBS.opens(sentence.clauses[0]) for sentence in (sentences[0], sentences[-1])
    )
    is_bug_report = not directs and signs < 3 and words.TROUBLE.within(everything)
    is_bug_report = is_bug_report and not words.TASTES.within(everything)
    is_one_off = words.JUST_ONCE.within(everything)
    return signs + (objects or is_generic) - is_task - is_bug_report - 2 * is_one_off


def _standing_order(sentence: Sentence) -> int:
    """An order such as "always run the linter", unlike "always returns null" or "never seen it"."""
    for clause in sentence.clauses:
        second_word = "".join(clause.split()[1:2])
        if words.ALWAYS_OR_NEVER.opens(clause) and _is_base_verb(second_word):
            return 3
        if words.CEASE.opens(clause) and second_word.endswith("ing"):
            return 3
        if clause.startswith(" only "):
            return 2 if words.VERBS.opens(f" {second_word} ") or second_word in words.EDITS else 0
        if words.PREFERENCES.opens(clause) or words.ENOUGH_OF.opens(clause):
            return 0 if " errors " in clause else 2
        if clause in words.FOR_GOOD.known:
            return 2 if clause == " always " or len(sentence.clauses) > 1 else 0
    return int(any(map(_is_base_verb, words.ORDERED_ALWAYS.next_words(sentence.text))))


def _habit(sentence: Sentence) -> int:
    """An order tied to an occasion that recurs: "whenever you change X, update Y"."""
    for clause in sentence.clauses:
        if words.HABIT_OPENERS.opens(clause):
            rest = words.FILLERS.stripped_from(words.HABIT_OPENERS.stripped_from(clause))
            is_order = (
                sentence.gives_order or words.VERBS.opens(rest) or words.ADDRESSED.opens(rest)
            )
            return 3 if is_order else 0
        if words.HABIT_OPENERS.closes(clause) and " by default " not in clause:
            return 1 + sentence.gives_order
    if words.ONE_OCCASION.within(sentence.text):
        return 0
    opening = sentence.clauses[0]
    if words.RECURRING.opens(opening) and words.ADDRESSED.within(opening):
        return 1 + sentence.gives_order
    if opening.startswith((" if a ", " if an ", " when a ", " if something ")):
        return int(sentence.gives_order)
    if not sentence.gives_order or words.TROUBLE.within(sentence.text):
        return 0
    if words.EACH_TIME.within(sentence.text) or " whenever " in sentence.text:
        return 2
    followers = words.WHENEVER.next_words(sentence.text)
    return 2 if any(each in ("you", "you're") or each.endswith("ing") for each in followers) else 0


def _custom(sentence: Sentence) -> int:
    """How things are done here: "we use pnpm", "this repo follows semver"."""
    text = sentence.text
    if words.CUSTOMS.within(text) or any(map(_tells_what_we_do, sentence.clauses)):
        return 2
    if words.OUR_PLACE.within(text):
        if words.IN_OUR_PLACE.opens(text) or words.DESCRIBES.intersection(
            words.OUR_PLACE.next_words(text)
        ):
            return 2
        is_rule_like = sentence.has_clause(words.CHOICES) or " is " in text or " are " in text
        if is_rule_like:
            return 1 + (" in this " in text)
    return int(words.CIRCUMSTANCES.within(text))


def _tells_what_we_do(clause: str) -> bool:
    before, we, rest = clause.partition(" we ")
    if before.count(" ") > 5 and not before.endswith((" because", " since", " that", " here")):
        return False  # So deep in a clause it describes something: "the reports we run".
    verb = words.HABITUALLY.stripped_from(" " + rest).split()[:1]
    if not (we and verb) or words.SUBORDINATE.within(clause) or " keep getting " in clause:
        return False
    return _is_base_verb(verb[0]) and not words.NOT_A_CUSTOM.opens(f" {verb[0]} ")


def _norm(sentence: Sentence) -> int:
    """What holds for a class of things: "migrations go in db/", unlike "it should be blue"."""
    if words.BANS.within(sentence.text) and not words.TROUBLE.within(sentence.text):
        return 2
    for clause in sentence.clauses:
        if (
            words.SPECIFIC.opens(clause)
            or words.PROHIBITIONS.opens(clause)
            or words.CHOICES.opens(clause)
        ):
            continue
        subject = f" {' '.join(clause.split()[:3])} "
        is_about_work = words.WORK_PRODUCTS.within(subject)
        if words.NORMS.within(clause):
            return 1 + (words.WORK_PRODUCTS.within(clause) or " you " in clause)
        if words.STATES.within(clause) and (is_about_work or words.EVERYTHING.opens(clause)):
            return 1
    return 0


def _prohibition(sentence: Sentence) -> int:
    """A ban such as "don't edit it by hand", which reaches further than "don't rename it"."""
    for clause in sentence.clauses:
        if words.PROHIBITIONS.opens(clause) and not words.NOT_FORBIDDEN.within(clause):
            is_general = words.BY_HAND.within(clause) or not words.SPECIFIC.within(clause)
            return 1 + (is_general and clause.count(" ") > 3)
    return 2 if _is_bare_ban(sentence) else int(_is_curt_demand(sentence))


def _is_bare_ban(sentence: Sentence) -> bool:
    """A ban without a verb that says how far it reaches: "no jQuery in this project"."""
    for part in sentence.text.split(" , "):
        part = f" {part.strip()} ".removeprefix(" and").removeprefix(" please")
        thing = words.BAN_REACH.before(part)
        if thing.startswith(" no ") and 2 < thing.count(" ") < 7:
            is_report = words.REPORTS.within(part) or words.TROUBLE.within(sentence.text)
            return not (
                is_report or words.NOT_REFUSED.within(thing) or words.SPECIFIC.within(thing)
            )
    return False


def _names_a_tool(sentence: Sentence) -> bool:
    """All that is said is what to use: "use uv pip", unlike "use the second" or "use port 80"."""
    clause = sentence.clauses[0]
    named = words.USE.stripped_from(clause)
    if len(sentence.clauses) > 1 or named == clause or not 0 < len(named.split()) <= 3:
        return False
    is_particular = words.SPECIFIC.within(named) or words.ONE_THING.within(named)
    return not is_particular and not any(word[0] in "#0123456789" for word in named.split())


def _is_curt_demand(sentence: Sentence) -> bool:
    """A demand without a verb: "no semicolons", "less hedging", "tabs only"."""
    for part in sentence.text.split(" , "):
        found = [word for word in part.split() if word != "please"]
        if not 2 <= len(found) <= 6:
            continue
        is_plural = any(word.endswith(("s", "ing")) for word in found[1:3])
        if found[0] == "no" and is_plural and not words.NOT_REFUSED.within(f" {' '.join(found)} "):
            return True
        if found[0] in ("less", "fewer") or found[-1] == "only":
            return True
    return False


def _taste(sentence: Sentence) -> int:
    if words.TASTES.within(sentence.text):
        return 2
    if words.LIKES.within(sentence.text) and not words.POINTERS.within(sentence.text):
        return 2
    return int(words.LEANINGS.within(sentence.text))


def _manner(sentence: Sentence) -> int:
    """How the agent should talk is rarely a wish for one reply."""
    return 1 + words.ADJUSTS.within(sentence.text) if words.MANNER.within(sentence.text) else 0


def _reproach(sentence: Sentence) -> int:
    text = sentence.text
    if words.OVERSTEPPED.within(text):
        return 2
    recurs = " again " in text or " another " in text
    is_weary = words.EXASPERATION.within(text) or text.startswith((" again , ", " wrong again "))
    if recurs and is_weary and not words.RETRIES.within(text):
        return 2
    return int(words.BLAME.within(text) and not words.RETRIES.within(text))


def _contrast(sentence: Sentence) -> int:
    """One way chosen over another: "use rg, not grep"."""
    chooses = sentence.has_clause(words.CHOICES)
    if any(clause.startswith((" not ", " never ")) for clause in sentence.clauses[1:]):
        return 1 + chooses
    return int(chooses and words.CONTRASTS.within(sentence.text))


def _generality(sentence: Sentence) -> int:
    """A reminder, or an order about a whole class of things."""
    text = sentence.text
    if sentence.has_clause(words.REMINDERS) or words.REMINDERS.opens(text):
        return 1 + (words.FIRM.within(text) or text.startswith(" remember , "))
    is_general = words.EVERYTHING.within(text) or words.WORK_PRODUCTS.within(text)
    return int(is_general and sentence.has_clause(words.CHOICES) and " for the " not in text)


def _is_base_verb(word: str) -> bool:
    is_inflected = word.endswith(("s", "ed", "ing")) and not word.endswith(("ss", "eed", "bring"))
    return word not in ("", ",") and not is_inflected and not words.NOT_AN_ORDER.opens(f" {word} ")


SIGNS = (
    *(_standing_order, _habit, _custom, _norm, _prohibition),
    *(_taste, _manner, _reproach, _contrast, _generality),
)


def _is_chinese(prose: str) -> bool:
    letters = set() if prose.isascii() else set(prose)
    has_kana = any("\u3040" <= letter <= "\u30ff" for letter in letters)
    return not has_kana and any("\u4e00" <= letter <= "\u9fff" for letter in letters)


def _weigh_chinese(sentences: list[str]) -> int:
    sentences = [sentence.translate(words.SIMPLIFIED) for sentence in sentences]
    everything = "\n".join(sentences)
    if contains(everything.replace("听说过", ""), words.ZH_REPEATED):
        return 2
    statements = "\n".join(s for s in sentences if not _asks_in_chinese(s))
    if _looks_ahead(statements) or contains(
        statements.replace("记住密码", ""), words.ZH_FROM_NOW_ON
    ):
        return 0 if contains(statements, "可能 再说 再做 也许 实现一下") else 2
    signs = 2 * contains(statements, words.ZH_SETTLES) + sum(
        contains(statements, d) for d in words.ZH_DIRECTIVES
    )
    if not signs:
        return 0
    signs += sum(contains(statements, scope) for scope in words.ZH_SCOPES)
    is_generic = not contains(everything, words.ZH_POINTERS)
    against = 2 * contains(everything, words.ZH_JUST_ONCE) + contains(everything, words.ZH_TASKS)
    return signs + is_generic - against - contains(everything, words.ZH_TROUBLE)


def _asks_in_chinese(sentence: str) -> bool:
    is_request = contains(sentence, "能不能 可不可以 可以不 以后")
    return contains(sentence, words.ZH_QUESTIONS) and not is_request


def _looks_ahead(text: str) -> bool:
    """以后 opens a clause to mean "from now on"; after a verb it only means "after"."""
    clauses = text.translate(words.ZH_CLAUSE_BREAKS).splitlines()
    openings = ("以后", "往后", "下次", "下回", "之后都", "后续都", "后面都", "接下来都")
    return any(
        clause.lstrip(words.ZH_FILLERS).startswith(openings) for clause in clauses
    ) or contains(text, "以后都要 以后不要 以后别 以后请")


def _corrects_in_another_language(sentence: str) -> bool:
    asks_always = contains(sentence, words.OTHER_ALWAYS) and contains(sentence, words.OTHER_PLEASE)
    is_worded_so = words.OTHER_SPACED.within(spaced(sentence))
    is_worded_so = is_worded_so or contains(sentence, words.OTHER_UNSPACED)
    return (asks_always or is_worded_so) and not sentence.endswith(("?", "？", "か。"))
