"""Command patterns, such as `git push --force|-f`."""

from __future__ import annotations

from functools import cache

from dog_memory.core.errors import DogError
from dog_memory.core.patterns import wildcard
from dog_memory.core.runners import is_assignment, program_name
from dog_memory.triggers.calls import short_options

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
            words = shlex.split(pattern.replace("\\", "\\\\") if "'" not in pattern else pattern)
        except ValueError:
            raise DogError("a quote is not closed") from None
    if any(word in _SHELL_OPERATORS for word in words):
        raise DogError(
            "a pattern is one command, with no `&&`, `;`, `>` or pipe; `a|b` has no spaces"
        )
    at = next((n for n, word in enumerate(words) if not is_assignment(word)), 0)
    return [word.split("|") for word in (*words[at : at + 1], *words[:at], *words[at + 1 :])]


def check(pattern: str, has_program: bool = True) -> None:
    words = words_of(pattern)
    if not words or any("" in word and len(word) > 1 for word in words):
        raise DogError("a word or one of its alternatives is empty")
    if _NO_MORE in words[:-1]:
        raise DogError("`$` can only be the last word")
    for name in words[0] if has_program else ():
        if not name.strip("*.$") or _is_option(name):
            raise DogError("the first word must name a program, and cannot be a bare `*`")


def could_match(pattern: str, programs: set[str]) -> bool:
    """A quick first look, which spares most patterns a closer one."""
    return any("*" in name or program_name(name) in programs for name in words_of(pattern)[0])


def matches(pattern: str, command: Command) -> bool:
    programs, *words = words_of(pattern)
    if not any(_is_program(name, command) for name in programs):
        return False
    arguments = command.words[1:]
    if _asks_only(arguments, words):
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
    plain += [each.program for each in commands]

    def is_there(name: str) -> bool:
        if _is_option(name):
            return _has_option(name, present)
        return (
            any(_is_operand(name, word) for word in plain) or name.rstrip("3") == "python" in plain
        )

    return all(any(map(is_there, word)) for word in words_of(words) if word != _ANY_OPERANDS)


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


def hides_text(command: Command) -> bool:
    """Whether an argument, after a subcommand and its options, is wholly a `$…` or in backticks."""
    words = command.words[1:]
    first = next((n for n, word in enumerate(words) if word[:1].isalpha()), -1)
    return any(
        word.removeprefix(word.head if word.startswith("-") else "").startswith(("$", "`"))
        and (word != word.value or not word.is_known)
        for word in words[first + 1 :]
    )


def _is_program(name: str, command: Command) -> bool:
    if "*" in name and "/" in name:
        return wildcard(f"*/{name.removeprefix('./')}", f"/{command.words[0]}")
    # `python3` stands for every Python, but `python2` and `python3.8` only for themselves.
    written = name.rpartition("/")[2]
    if (
        written != program_name(name)
        and written[-1:].isdigit()
        and written[-2:] not in ("n3", "p3")
    ):
        return "@" in written or command.words[0].rpartition("/")[2].startswith(written)
    return wildcard(program_name(name), command.program)


def _asks_only(arguments: list[Word], words: list[list[str]]) -> bool:
    """`--version 2` chooses a version. A pattern that names either option is about it."""
    return any(
        (word == "--help" or (word == "--version" and following.startswith("-")))
        and not any(word in each for each in words)
        for word, following in zip(arguments, [*arguments[1:], "-"])
    )


def _is_option(word: str) -> bool:
    return (word.startswith("-") and word != "-") or is_assignment(word)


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
    groups = [
        each for each in map(short_options, words) if len(name) == 2 or len(each) <= _MOST_JOINED
    ]
    return (
        name[1:].isalnum()
        and len(name) <= _MOST_JOINED + 1
        and set(name[1:]) <= set("".join(groups))
    )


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
