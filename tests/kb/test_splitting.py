import random

import pytest

from dog_memory.kb.note import PART_SIZE, cut, json_size, sections

PROSE = "Some words here. " * 30 + "\n\n"


@pytest.mark.parametrize(
    "fence",
    [
        "```sh\n# comment\n```\n",
        "~~~\n```\n# comment\n~~~\n",
        "````md\n```\n# comment\n```\n# comment\n````\n",
        "```inline``` is no fence\n",
    ],
)
def test_only_a_heading_outside_code_starts_a_section(fence):
    text = f"# One\n{PROSE}{fence}{PROSE}# Two\n{PROSE}"
    assert [heading for _, heading, _ in sections(text, has_headings=True)] == ["One", "Two"]


def test_a_part_does_not_end_inside_a_fence():
    code = "```sh\n" + "# comment\nls\n\n" * 400 + "```\n"
    assert list(cut(PROSE * 34 + code + PROSE, PART_SIZE)) == [PROSE * 34, code + PROSE]


@pytest.mark.parametrize("seed", range(10))
def test_parts_and_sections_add_up_with_true_line_numbers(seed):
    pieces = ["# Title\n", "```\n", "\n", PROSE, "x" * 9000, '"\\' * 3000, "🐕" * 5000]
    text = "".join(random.Random(seed).choices(pieces, k=40))
    parts = list(cut(text, PART_SIZE))
    assert max(map(json_size, parts)) <= PART_SIZE and "".join(parts) == text
    before = ""
    for line, _, section in sections(text, has_headings=True):
        assert line == before.count("\n") + 1
        before += section
    assert before == text
