"""Turns text into the terms that are indexed and searched.

Changing what this gives for any text needs a new `index.VERSION`.
"""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import groupby

from dog_memory.core.text import normalized

STOP_WORDS = frozenset(
    """
    a about again also am an and any are as at be because been being but by can cannot could d did
    didn do does doesn doing don for from had has hasn have haven having he her here him his how i
    if in into is isn it its itself just ll m me might must my myself of on or our ours please re
    s shall she should shouldn so some such t than that the their theirs them then there these they
    this those to too us ve very was wasn we were what when where whether which while who whom
    whose why will with won would wouldn you your yours
    """.split()
)
MAX_TERM_LENGTH = 64

# These are compiled only if a text has more than plain words.
_WORD = r"[a-zA-Z0-9_]+(?:(?<=\d)(?:\.\d+)+|\+\+|(?<=[cCfF])#)?"
_PART = r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+"
_compiled = lru_cache(None)(re.compile)
_WORDS_OF_AN_ORDER = frozenset(
    "always avoid don't every instead must never no not only prefer should".split()
)
_LONGEST_ORDER = 120
_UNACCENTED = dict(zip("øØłŁđĐıæÆœŒ’", [*"oOlLdDi", "ae", "AE", "oe", "OE", "'"]))
_ACCENT = f"[\u0300-\u036f{''.join(_UNACCENTED)}]"
# Scripts that put no spaces between words.
_UNSPACED = (
    *((0x4E00, 0x9FFF), (0x3400, 0x4DBF), (0x20000, 0x323AF)),  # Han
    (0x3041, 0x30FF),  # Kana
    (0xAC00, 0xD7A3),  # Hangul, which joins particles to its words
    *((0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF)),  # Thai and Lao, Myanmar, Khmer
)
_MAX_REMEMBERED = 40_000


def terms(text: str) -> list[str]:
    """Stems without stop words; identifiers whole and in parts; CJK in pairs and singly."""
    found: list[str] = []
    for chunk in text.split():
        found += _short_terms(chunk) if len(chunk) < 40 else [term for _, term in words(chunk)]
    return found


@lru_cache(_MAX_REMEMBERED)
def _short_terms(chunk: str) -> tuple[str, ...]:
    return tuple(term for _, term in _chunk_words(chunk))


def words(text: str) -> list[tuple[str, str]]:
    """Each of `terms(text)` as (the word as it was spelled, in lower case; the term)."""
    return [pair for chunk in text.split() for pair in _chunk_words(chunk)]


def fold(text: str) -> str:
    """`text` as substring search compares it: no case, no accents, single spaces."""
    return " ".join(_without_accents(text).casefold().replace("\0", " ").split())


def reads_as_an_order(title: str) -> bool:
    """Whether a title could be obeyed alone: it is short, and says must, never or the like."""
    said = fold(title).replace(",", " ").split() if len(title) <= _LONGEST_ORDER else []
    in_chinese = any(word in title for word in ("必须", "不要", "禁止", "一律"))
    return bool(said) and (in_chinese or not _WORDS_OF_AN_ORDER.isdisjoint(said))


def is_unspaced(character: str) -> bool:
    return character >= "\u0e00" and _kind(character) == "unspaced"


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    text = normalized("NFKD", text.encode("utf-8", "replace").decode())
    text = _compiled(_ACCENT).sub(lambda found: _UNACCENTED.get(found[0], ""), text)
    return normalized("NFC", text)


def _chunk_words(chunk: str) -> list[tuple[str, str]]:
    chunk = _without_accents(chunk)
    if chunk.isascii():
        return _ascii_words(chunk)
    found: list[tuple[str, str]] = []
    for kind, characters in groupby(chunk.replace("ß", "ss"), _kind):
        run = "".join(characters)
        if kind == "ascii":
            found += _ascii_words(run)
        elif kind == "letter":
            found.append((run.casefold(), run.casefold()[:MAX_TERM_LENGTH]))
        elif kind == "unspaced":
            found += [(run[at : at + 2],) * 2 for at in range(len(run) - 1)]
            found += [(character, character) for character in run]
    return found


@lru_cache(None)
def _kind(character: str) -> str:
    import unicodedata

    if character.isascii():
        return "ascii"
    if unicodedata.category(character)[0] not in "LMN" or "\ufe00" <= character <= "\ufe0f":
        return "other"
    is_listed = any(first <= ord(character) <= last for first, last in _UNSPACED)
    return "unspaced" if is_listed else "letter"


def _ascii_words(chunk: str) -> list[tuple[str, str]]:
    spelled = []
    bare = chunk.strip(",.:;?!()`'\"")
    for word in [bare] if bare.isalpha() else _compiled(_WORD).findall(chunk):
        if word.isalpha() and (word.islower() or word.istitle()):
            spelled.append(word.lower())
            continue
        parts = [part.lower() for part in _compiled(_PART).findall(word)]
        whole = word.replace("_", "").lower()
        spelled += [part for part in parts if len(part) > 1 and part != whole]
        spelled += [whole] if whole else []
    return [(word, _term_of(word)) for word in spelled if word not in STOP_WORDS]


@lru_cache(_MAX_REMEMBERED)
def _term_of(word: str) -> str:
    return stem(word)[:MAX_TERM_LENGTH]


_IRREGULAR = dict(
    pair.split(">")
    for pair in """
    ran>run wrote>write written>write built>build broke>break broken>break made>make found>find
    hid>hide hidden>hide kept>keep lost>lose sent>send shown>show took>take taken>take gave>give
    given>give threw>throw thrown>throw caught>catch froze>freeze frozen>freeze hung>hang
    chose>choose chosen>choose began>begin begun>begin bought>buy paid>pay held>hold grew>grow
    grown>grow drew>draw drawn>draw forgot>forget forgotten>forget rebuilt>rebuild slept>sleep
    rewrote>rewrite rewritten>rewrite overwrote>overwrite overwritten>overwrite spent>spend
    overridden>override children>child people>person indices>index matrices>matrix mice>mouse
    vertices>vertex women>woman men>man feet>foot teeth>tooth aliases>alias aliased>alias
    aliasing>alias statuses>status viruses>virus added>add adding>add failure>fail failures>fail
    deployment>deploy deployments>deploy
    """.split()
)
_COMPOUND_SUFFIXES = dict(
    pair.split(">")
    for pair in """
    ational>ate ization>ize isation>ize iveness>ive fulness>ful ousness>ous tional>tion biliti>ble
    entli>ent ousli>ous ation>ate alism>al aliti>al iviti>ive enci>ence anci>ance izer>ize alli>al
    ator>ate logi>log bli>ble eli>e
    """.split()
)
_SIMPLE_SUFFIXES = dict(
    pair.split(">") for pair in "icate>ic ative> alize>al iciti>ic ical>ic ness> ful>".split()
)
_LAST_SUFFIXES = tuple(
    "ement ance ence able ible ment sion tion ant ent ism ate iti ous ive ize ise al er ic".split()
)
_REPLACEMENTS = [(tuple(each), each) for each in (_COMPOUND_SUFFIXES, _SIMPLE_SUFFIXES)]
_LETTER_KINDS = str.maketrans("abcdefghijklmnopqrstuvwxz", "vcccvcccvcccccvcccccvcccc")


def stem(word: str) -> str:
    """After Porter, for a lower-case word. Anything but plain English letters is left alone."""
    if not 2 < len(word) < 40 or not (word.isascii() and word.isalpha()):
        return word
    word = _IRREGULAR.get(word) or _without_verb_ending(_singular(word))
    if word[-1] == "y" and "v" in _shape(word[:-1]):
        word = word[:-1] + "i"
    for suffixes, replacements in _REPLACEMENTS:
        if word.endswith(suffixes):
            suffix = next(filter(word.endswith, suffixes))
            rest = word.removesuffix(suffix)
            word = rest + replacements[suffix] if _syllables(rest) else word
    if word.endswith(_LAST_SUFFIXES):
        suffix = next(filter(word.endswith, _LAST_SUFFIXES))
        rest = word[: -3 if suffix in ("sion", "tion") else -len(suffix)]
        word = rest if _syllables(rest) > 1 else word
    if word[-1] == "e" and _syllables(word[:-1]) > _ends_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _syllables(word) > 1 else word


def _singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("sses"):
        return word[:-2]
    is_plural = word[-1] == "s" and len(word) > 3 and not word.endswith(("ss", "us"))
    return word[:-1] if is_plural and word not in ("alias", "news", "redis") else word


def _without_verb_ending(word: str) -> str:
    if word.endswith("eed"):
        return word[:-1] if _syllables(word[:-3]) else word
    if word.endswith("ied") and len(word) > 4:
        return word[:-3] + "y"
    rest = word[:-2] if word.endswith("ed") else word.removesuffix("ing")
    if rest == word or "v" not in _shape(rest):
        return word
    if rest.endswith(("at", "bl", "iz")) or rest == "us":
        return rest + "e"
    if rest[-1] == rest[-2:-1] and rest[-1] not in "aeioulszf":
        return rest[:-1]
    return rest + "e" if _syllables(rest) == 1 and _ends_short(rest) else rest


def _shape(word: str) -> str:
    """A c for each consonant and a v for each vowel; y is a vowel after a consonant."""
    return word.translate(_LETTER_KINDS).replace("cy", "cv").replace("y", "c")


def _syllables(word: str) -> int:
    return _shape(word).count("vc")


def _ends_short(word: str) -> bool:
    return word == "us" or (_shape(word).endswith("cvc") and word[-1] not in "wxy")
