import random

import pytest

from dog_memory.kb.note import PART_SIZE, json_size, sections, spans


def parts(text):
    return [(line, text[start:end]) for line, start, end in spans(text)]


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
    first, second = parts(PROSE * 34 + code + PROSE)
    assert (first[1], second[1]) == (PROSE * 34, code + PROSE)


@pytest.mark.parametrize("seed", range(10))
def test_parts_and_sections_add_up_with_true_line_numbers(seed):
    pieces = ["# Title\n", "```\n", "\n", PROSE, "x" * 9000, '"\\' * 3000, "🐕" * 5000]
    text = "".join(random.Random(seed).choices(pieces, k=40))
    assert all(json_size(part) <= PART_SIZE for _, part in parts(text))
    for cut in (parts(text), [(line, body) for line, _, body in sections(text, True)]):
        before = ""
        for line, piece in cut:
            assert line == before.count("\n") + 1
            before += piece
        assert before == text
