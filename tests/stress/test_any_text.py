"""Random text survives saving, can be found by any part of it, and is a query that works."""

import random
import unicodedata

import pytest

from dog_memory.core.project import find_project
from dog_memory.store.entries import Filter
from dog_memory.store.memory import Memory
from tests.stress.world import WORDS
from tests.support.stores import entries_in, store_of

PIECES = [
    *WORDS,
    *"\"'`\\/*?%_-+^:;,.(){}[]<>|&$#@!~= \t\n\r\0\x1b\x7f\x85\xa0\u2028\u200d\u202e\ufeff",
    *"OR AND NOT NEAR title: --force arr[0] can't the İ ı ß ẞ Σ ς ǅ ﬁ Ａ ｶﾞ ½ é e\u0301".split(),
    *'한국어 がぎ ไทย عربي हिन्दी Привет \\u0041 \\n }{" {"ts": \U0010ffff'.split(),
]


def any_text(chance, most):
    def piece():
        if chance.random() < 0.85:
            return chance.choice(PIECES) + " " * (chance.random() < 0.3)
        return chr(chance.choice([chance.randrange(0x3400), chance.randrange(0xE000, 0x20000)]))

    return "".join(piece() for _ in range(chance.randint(1, most)))


def holds(text, part):
    """Half of a letter that is written as two characters does not count."""
    whole_text, whole_part = (unicodedata.normalize("NFKC", each) for each in (text, part))
    return part.lower() in text.lower() and whole_part.lower() in whole_text.lower()


@pytest.fixture(params=range(2))
def chance(request):
    return random.Random(request.param)


@pytest.fixture
def drafts(chance):
    return [
        {
            "title": f"{number} {any_text(chance, 6)}".strip(),
            "body": any_text(chance, 30),
            "tags": [f"t{any_text(chance, 2)}g"],
            "files": [f"src/{chance.choice(WORDS)}_{chance.choice(WORDS)}.py"],
        }
        for number in range(100)
    ]


@pytest.fixture
def search(dog, repo, drafts):
    dog("save", "-", stdin=drafts)
    memory = Memory(find_project(str(repo)))

    def titles(words, **filters):
        results = memory.search(words, Filter(**filters), 1000, counts=True)
        return {stored.entry["title"] for stored in results.found}

    return titles


def test_any_text_comes_back_as_it_was_saved(dog, drafts):
    def texts(entries):
        return sorted((each["title"], each["body"]) for each in entries)

    assert texts(dog.json("save", "-", stdin=drafts)) == texts(drafts)
    assert texts(entries_in(store_of())) == texts(drafts)
    assert texts(dog.json("search", "--limit", 1000)) == texts(drafts)


def test_what_a_case_blind_substring_search_finds_is_found(chance, search):
    texts = {
        each["title"]: [each["title"], each["body"], *each["tags"], *each["files"]]
        for each in entries_in(store_of())
    }
    for _ in range(300):
        text = chance.choice(chance.choice(list(texts.values())))
        start = chance.randrange(len(text))
        part = chance.choice([str, str.upper, str.lower])(
            text[start : start + chance.randint(1, 12)]
        )
        holders = {title for title in texts if any(holds(each, part) for each in texts[title])}
        assert holders <= search(part), ascii(part)


def test_no_query_raises(chance, drafts, search):
    for _ in range(300):
        words, other = (any_text(chance, n) + "\udc80" * (chance.random() < 0.1) for n in (12, 2))
        filters = chance.choice([{}, {}, {"tags": [other]}, {"files": [other]}])
        assert search(words, **filters) <= {each["title"] for each in drafts}
