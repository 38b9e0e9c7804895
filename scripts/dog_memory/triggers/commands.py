"""Command patterns, such as `git push --force|-f`."""

from __future__ import annotations

from functools import cache, lru_cache
from itertools import dropwhile

from dog_memory.core.errors import DogError
from dog_memory.core.patterns import wildcard
from dog_memory.core.runners import is_assignment, program_name
from dog_memory.triggers.calls import Attempt, short_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.core.shell import Command, Word

_ANY_OPERANDS, _NO_MORE = ["..."], ["$"]
_SHELL_OPERATORS = ("&&", "||", "|", ";", "&", ">", ">>", "<")
# Up to this many letters after one dash are read as options that were joined, as in `-rf`.
_MOST_JOINED = 4


@cache
def words_of(pattern: str) -> list[list[str]]:
    """Each word as its alternatives. Leading variables are moved behind the program."""
    words = pattern.split()
    if "'" in pattern or '"' in pattern:
        import shlex

        try:
            words = shlex.split(pattern)
        except ValueError:
            raise DogError("a quote is not closed") from None
    if any(word in _SHELL_OPERATORS for word in words):
        raise DogError("a pattern is one command, with no `&&`, `>` or pipe; `a|b` has no spaces")
    at = next((n for n, word in enumerate(words) if not is_assignment(word)), 0)
    return [word.split("|") for word in (*words[at : at + 1], *words[:at], *words[at + 1 :])]


def check(pattern: str, has_program: bool = True) -> None:
    words = words_of(pattern)
    if not words or any("" in word and len(word) > 1 for word in words):
        raise DogError("a word or one of its alternatives is empty")
    if _NO_MORE in words[:-1]:
        raise DogError("`$` can only be the last word")
    for name in words[0] if has_program else ():
        if name.strip("*") in ("", "...", "$") or _is_option(name):
            raise DogError("the first word must name a program, and cannot be a bare `*`")


def could_match(pattern: str, call: Attempt) -> bool:
    """A quick first look, which spares most patterns a closer one at each command."""
    (names, *words), known = words_of(pattern), _vocabulary(call)
    return any("*" in name or program_name(name) in known for name in names) and all(
        any(not each.isalpha() or each in known for each in word) for word in words
    )


@lru_cache(maxsize=1)
def _vocabulary(call: Attempt) -> set[str]:
    words = [word for command in call.commands for word in (command.program, *command.words)]
    return {_bare(word.rpartition("=")[2]) for word in words}


def matches(pattern: str, command: Command) -> bool:
    (programs, *words), arguments = words_of(pattern), command.words[1:]
    if not any(_is_program(name, command) for name in programs) or _asks_only(arguments, words):
        return False
    present = [*arguments, *command.variables]
    is_closed = words[-1:] == [_NO_MORE]
    words = words[:-1] if is_closed else words
    # An option that is present is settled, wherever it stands. What is left must be operands.
    wanted = [word for word in words if not any(_has_option(each, present) for each in word)]
    named = {each for word in words for each in word}
    return _has_operands(wanted, is_closed, _operands(arguments, named))


def has_all(words: str, command: Command) -> bool:
    """Whether each of `words` is somewhere in the command, its wrappers or its variables."""
    commands = command.with_wrappers()
    present = [word for each in commands for word in each.words] + command.variables
    plain = [*present, *(word.partition("=")[2] for word in present if word.startswith("-"))]

    def is_there(name: str) -> bool:
        if _is_option(name):
            return _has_option(name, present)
        is_program = "/" not in name and any(_is_program(name, each) for each in commands)
        return is_program or any(_is_operand(name, word) for word in plain)

    wanted = (word for word in words_of(words) if word not in (_ANY_OPERANDS, _NO_MORE))
    return all(any(map(is_there, word)) for word in wanted)


def texts_of(command: Command) -> list[str]:
    """Its arguments as `with` and `without` see them."""
    texts = []
    for word in command.words[1:]:
        if word.startswith("--") and "=" in word:
            texts.append(word.partition("=")[2])
        elif short_options(word) and word.head not in ("", word):
            texts += [word.head, word[len(word.head) :]]
        else:
            texts.append(word)
    heredoc = command.input_text()
    return texts if heredoc is None else [*texts, heredoc]


def hides_text(command: Command, patterns: list[str]) -> bool:
    """Whether an option's value is a `$…` or in backticks, so that its text cannot be seen.

    Only the options that the patterns name count; if they name none, all after the subcommand.
    """
    named = [
        each for text in patterns for word in words_of(text) for each in word if each[:1] == "-"
    ]
    words = list(dropwhile(lambda word: not (named or word[:1].isalpha()), command.words[1:]))
    for before, word in zip([*words[:1], *words], words):
        option, value = (word, word[len(word.head) :]) if word[:1] == "-" else (before, word)
        is_unseen = value.startswith(("$", "`")) and (word != word.value or not word.is_known)
        if is_unseen and any(_has_option(each, [option]) for each in named or ["-*"]):
            return True
    return False


def _is_program(name: str, command: Command) -> bool:
    folder, _, last = name.rpartition("/")
    if folder and "*" in last:
        return wildcard(f"*/{name.removeprefix('./')}", f"/{command.words[0]}")
    # `python3` stands for every Python, but `python2` and `python3.8` only for themselves.
    version = last.removeprefix(program_name(last))
    if version[:1].isdigit() and version != "3":
        return command.words[0].rpartition("/")[2].startswith(last)
    return wildcard(program_name(last), command.program)


def _asks_only(arguments: list[Word], words: list[list[str]]) -> bool:
    """`--version 2` chooses a version. A pattern that names either option is about it."""
    first = arguments[0] if arguments else None
    return any(
        (word == "--help" or (word == "--version" and (following[:1] == "-" or word is first)))
        and not any(word in each for each in words)
        for word, following in zip(arguments, [*arguments[1:], "-"])
    )


def _is_option(word: str) -> bool:
    return (word.startswith("-") and word != "-") or is_assignment(word.replace("*", "x"))


def _has_option(option: str, words: list[Word]) -> bool:
    if not _is_option(option):
        return False
    if any(wildcard(option, word) for word in words):
        return True
    name, equals, value = option.partition("=")
    if not name.startswith("-"):
        return False
    if equals:
        given = [after for word, after in zip(words, words[1:]) if wildcard(name, word)]
        return any(_is_operand(value, each) for each in given) or (
            len(name) == 2 and any(wildcard(name + value, word) for word in words)
        )
    if any(wildcard(name, word.partition("=")[0]) for word in words):
        return True
    letters, groups = name[1:], map(short_options, words)
    found = "".join(each for each in groups if len(letters) == 1 or len(each) <= _MOST_JOINED)
    return 0 < len(letters) <= _MOST_JOINED and set(letters) <= set(found)


def _operands(arguments: list[Word], named: set[str]) -> list[tuple[str, bool]]:
    """Each with whether it is surely one, and not an option's value or a variable."""
    operands, follows_option = [], False
    for word in arguments:
        name, equals, value = word.partition("=")
        if not word.startswith("-") or word == "-":
            operands.append((str(word), not (follows_option or is_assignment(word))))
        elif equals and name in named:
            operands.append((value, False))
        follows_option = word.startswith("-") and word not in ("-", "--") and not equals
    return operands


def _has_operands(
    wanted: list[list[str]], is_closed: bool, operands: list[tuple[str, bool]]
) -> bool:
    words = wanted if is_closed else [*wanted, _ANY_OPERANDS]

    def past_gaps(places: set[int]) -> set[int]:
        for at, word in enumerate(words):
            if word == _ANY_OPERANDS and at in places:
                places.add(at + 1)
        return places

    places = past_gaps({0})  # How many of the words may have been matched so far.
    for text, is_sure in operands:
        waiting = [at for at in places if at < len(words)]
        kept = {at for at in waiting if words[at] == _ANY_OPERANDS} if is_sure else places
        taken = {at + 1 for at in waiting if any(_is_operand(each, text) for each in words[at])}
        places = past_gaps(kept | taken)
    return len(words) in places


def _is_operand(name: str, text: str) -> bool:
    return wildcard(name, text) or (_bare(name) != "*" and wildcard(_bare(name), _bare(text)))


def _bare(path: str) -> str:
    return path.removeprefix("./").rstrip("/") or path[:1]
