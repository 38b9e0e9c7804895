import random

import pytest

from dog_memory.edits.markdown import Kind, parse_outline
from tests.edits.generated import markdown, scraps


def titles(text):
    return [heading.text for heading in parse_outline(text).of_kind(Kind.HEADING)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# One\n##  Two ##\n### C#\n#hashtag\n    # code\n", ["One", "Two", "C#"]),
        ("One\n===\n\nTwo\n---\n\n---\n- item\n---\n", ["One", "Two"]),
        ("```\n# no\n```\n# Yes\n", ["Yes"]),
        ("````\n```\n# no\n```\n````\n# Yes\n", ["Yes"]),
        ("~~~\n```\n# no\n~~~\n# Yes\n", ["Yes"]),
        ("```inline``` code\n# Yes\n", ["Yes"]),
        ("1. Step\n   ```\n   # no\n   ```\n# Yes\n", ["Yes"]),
        ("1. Step\n   ```\n# no\n   ```\n# Yes\n", ["Yes"]),
        ("- ```\n  # no\n  ```\n# Yes\n", ["Yes"]),
        ("- Step\n  ```\n  never closed\n# Yes\n```\n# no\n```\n", ["Yes"]),
        ("<!--\n# no\n-->\n# Yes\n", ["Yes"]),
        ("---\ntitle: no\n# no\n---\n# Yes\n", ["Yes"]),
        ("---\n# Yes\n\nprose\n\n---\n", ["Yes"]),
        ("# One\r# Two\r\n# Three", ["One", "Two", "Three"]),
        ("a\u2028# no\f# no\n", []),
    ],
)
def test_headings(text, expected):
    assert titles(text) == expected


def test_an_item_is_its_first_paragraph_and_its_children_are_nested():
    blocks = parse_outline("- one\n  two\n  - child\n\n  more\n\nafter\n").blocks
    assert [(block.text, block.nested) for block in blocks] == [
        ("one\ntwo", False),
        ("child", True),
        ("more", True),
        ("after", False),
    ]


def test_generated_markdown_has_the_headings_it_was_made_with():
    for seed in range(300):
        made = markdown(random.Random(seed))
        assert [title for title in titles(made.text) if title != "Title"] == made.titles, seed


def test_any_text_is_covered_by_blocks_in_order_and_loses_nothing():
    for seed in range(3000):
        text = scraps(random.Random(seed))
        outline = parse_outline(text)
        assert "".join(outline.lines) == text
        covered = [at for block in outline.blocks for at in range(block.start, block.end)]
        assert covered == sorted(set(covered)), seed
        assert {at for at, line in enumerate(outline.lines) if line.strip()} <= set(covered), seed
