"""A trigger as it is written: which keys it may have, and what they say in plain words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import islice, product, zip_longest

from dog_memory.core.errors import DogError
from dog_memory.core.jsonl import Record
from dog_memory.core.text import fit, one_line, printable, shorten
from dog_memory.triggers.matching import NO_MORE, Fields, words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# For each kind of trigger, its keys with their part of the sentence that tells what it does.
_KEYS = {
    "run": {
        "run": "Stops {}",
        "branch": " on the branch {}",
        "with": " with text {}",
        "without": ", unless it has text {}",
        "needs": " until {} has passed",
        "unless": ", except with {}",
    },
    "edit": {
        "edit": "Stops a change to {}",
        "adds": " that adds text {}",
        "unless": ", except in {}",
        "then": ", reminds the agent to run {}",
        "also": ", reminds the agent to change {} too",
    },
}
EXPRESSIONS = ("adds", "with", "without")
_EXAMPLES = ("wrong", "right")
_SHELL_OPERATORS = ("&&", "||", "|", "&", ";", ">", ">>", "<")
_LONGEST = 2000


def written_in(entry: Record) -> list[Any]:
    value = entry.get("triggers")
    return value if isinstance(value, list) else [value] if value else []


def readable_in(entry: Record) -> Iterator[Fields]:
    for written in written_in(entry):
        try:
            yield read(written)
        except DogError:
            continue


def read(written: object) -> Fields:
    """Raises a DogError that says which key cannot be read, and why."""
    if not isinstance(written, dict):
        raise DogError('it must be an object, such as {"run": "npm i", "wrong": "npm i zod"}')
    fields = {key: value for key, value in written.items() if value not in (None, [])}
    _require(("run" in fields) != ("edit" in fields), 'it needs either "run" or "edit", not both')
    kind = kind_of(fields)
    keys = [*_KEYS[kind], "strict", *_EXAMPLES]
    for key, value in fields.items():
        if key not in keys:
            raise DogError(f'"{key}" is not a key that goes with "{kind}": use {_either(keys[1:])}')
        takes_list = key not in ("branch", "strict")
        items = value if takes_list and isinstance(value, list) else [value]
        for item in items:
            try:
                _check(kind, key, item)
            except (DogError, re.error, ValueError, OverflowError, RecursionError) as error:
                raise DogError(f'"{key}" cannot be {shorten(repr(item), 80)}: {error}') from None
        fields[key] = items if takes_list else value
    return fields


def kind_of(fields: Fields) -> str:
    return "run" if "run" in fields else "edit"


def _is_command(kind: str, key: str) -> bool:
    return key in ("run", "needs", "then") or (kind, key) == ("run", "unless")


def _check(kind: str, key: str, value: Any) -> None:
    if key == "strict":
        return _require(isinstance(value, bool), "it is true or false")
    if key in _EXAMPLES and kind == "edit" and isinstance(value, dict):
        is_sound = "path" in value and value.keys() <= {"path", "text"}
        is_text = all(isinstance(each, str) for each in value.values())
        return _require(is_sound and is_text, "give a path and a text")
    _require(isinstance(value, str) and value.strip(), "it must be a text that is not empty")
    _require(key in _EXAMPLES or len(value) <= _LONGEST, f"it is over {_LONGEST:,} characters long")
    if key in EXPRESSIONS:
        re.compile(value)
    elif key == "branch":
        _require(len(value.split()) == 1, "it is one word, such as main|release/*")
    elif _is_command(kind, key):
        _check_command(words_of(value), has_program=key != "unless")
    elif key not in _EXAMPLES:
        _require(not value.startswith("!"), 'leave files out with "unless"')
        _require(not value.startswith(("~/", "../")), "only the project's own files are watched")
    return None


def _check_command(words: list[list[str]], has_program: bool) -> None:
    is_one = not any("|".join(word) in _SHELL_OPERATORS for word in words)
    _require(is_one, "a pattern is one command, with no `&&`, `>` or pipe")
    is_full = all(all(word) or word == [""] for word in words)
    _require(is_full, "an alternative is empty. Write `a|b` without spaces")
    _require(NO_MORE not in words[:-1], "`$` can only be the last word")
    _require(words[0] != ["dog"] or not has_program, "dog's own commands are never watched")
    is_named = not any(re.fullmatch(r"\**|\.\.\.|\$|-.*|\w+=.*", name) for name in words[0])
    _require(is_named or not has_program, "it must start with a program, and not with a bare `*`")


def _require(condition: object, reason: str) -> None:
    if not condition:
        raise DogError(reason)


def in_words(entry: Record) -> list[str]:
    """One sentence for each of the entry's triggers that can be read."""
    return [sentence_for(fields) for fields in readable_in(entry)]


def sentence_for(fields: Fields) -> str:
    clauses = _KEYS[kind_of(fields)].items()
    sentence = "".join(each.format(_named(fields, key)) for key, each in clauses if key in fields)
    if "then" in fields or "also" in fields:
        sentence = sentence.replace("Stops", "After", 1)
    return sentence + (". Only you can overrule it." if fields.get("strict") else ".")


def advice_for(fields: Fields) -> list[str]:
    """Lines that tell the agent what to do instead."""
    labels = {"needs": "First run, after your last edit", "then": "Run", "also": "Change too"}
    lines = [f"{label}: {_named(fields, key)}" for key, label in labels.items() if key in fields]
    if "right" in fields and not ("then" in fields or "also" in fields):
        right = fields["right"][0]
        text = ": ".join(right.values()) if isinstance(right, dict) else right
        lines.append(f"An example that is fine: {shorten(printable(text), 300)}")
    return lines


def _named(fields: Fields, key: str) -> str:
    if key in EXPRESSIONS:  # An example says more to a person than the expression does.
        example = fields.get("right" if key == "without" else "wrong", [""])[0]
        if key == "adds":
            example = example.get("text") if isinstance(example, dict) else ""
        return f"as in {_quoted([example])}" if example else f"matching {_quoted(fields[key])}"
    texts = fields[key].split("|") if key == "branch" else fields[key]
    if _is_command(kind_of(fields), key):  # Each pattern's first spelling comes before any second.
        texts = [text for row in zip_longest(*map(_spellings, texts)) for text in row if text]
    return _quoted(texts)


def _quoted(texts: list[str]) -> str:
    quoted = [shorten(f"`{one_line(text)}", 70) + "`" for text in texts]
    return _either(fit(quoted, most=4, total=len(quoted), more="the like"))


def _spellings(pattern: str) -> Iterable[str]:
    words = [word for word in words_of(pattern) if word != NO_MORE]
    return (" ".join(each).replace("...", "…") for each in islice(product(*words), 5))


def _either(texts: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))
