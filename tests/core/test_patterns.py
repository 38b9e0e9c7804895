import subprocess

import pytest

from dog_memory.core.patterns import FilePattern, alternatives, wildcard

LINES = [
    *(
        "a",
        "/a",
        "a/",
        "a/b",
        "/a/b/",
        "*.md",
        "/*.md",
        "a/*.md",
        "a/**",
        "**/b",
        "a/**/c.md",
        "**",
    ),
    *(
        "**",
        "*",
        "a/**/",
        "?.md",
        "[a-c].md",
        "[!a].md",
        "[^a].md",
        "[]x].md",
        "[a-].md",
    ),
    "\\[id\\].md", "[id].md", "[[:digit:]]*", "\\*.md", "\\!x", "a**b", "*/b", "x ", "x\\ ", "A",
    "*b*[c.]*d", "[[:upper:]x].md",
]  # fmt: skip
PATHS = [
    "a/b/c.md", "a/c.md", "a/x/y/c.md", "x/a", "y/a/b", "c.md", "a.md", "z.md", "].md", "-.md",
    "[id].md", "i.md", "7up", "*.md", "!x", "axb", "q/x", "q/x ", "abc.md", "B.md", "b",
]  # fmt: skip


def test_a_pattern_matches_what_git_ignores(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    for line in LINES:
        (tmp_path / ".gitignore").write_text(line + "\n")
        asked = subprocess.run(
            ["git", "-c", "core.ignoreCase=false", "check-ignore", "--stdin", "-z"],
            cwd=tmp_path,
            input="\0".join(PATHS),
            capture_output=True,
            text=True,
        )
        assert list(filter(FilePattern(line).matches, PATHS)) == asked.stdout.split("\0")[:-1], line


def test_a_trailing_slash_names_only_folders():
    assert FilePattern("dist/").matches("web/dist", is_folder=True)
    assert not FilePattern("dist/").matches("web/dist")


def test_a_range_that_runs_backwards_is_no_error():
    assert not FilePattern("[z-a].md").matches("b.md")


def test_braces_are_optional_and_accents_match_however_they_are_spelled():
    assert FilePattern("{src,lib/{a,b}}/*.{ts,tsx}", braces=True).matches("lib/b/x.tsx")
    assert not FilePattern("*.{ts,tsx}").matches("x.ts")
    assert FilePattern("Privé/").matches("Prive\u0301/a.md")
    assert alternatives("a{b,c}{d}") == ["ab{d}", "ac{d}"]


@pytest.mark.parametrize(
    "line", ["*a" * 40 + "b", "*[a]" * 40 + "b", "**/" * 60 + "b", "{a,b}" * 60]
)
def test_no_pattern_takes_exponential_time(line):
    assert not FilePattern(line, braces=True).matches("/".join(["a" * 200] * 30))


def test_a_wildcard_does_not_use_a_character_twice():
    assert wildcard("ab*ba", "abba") and not wildcard("ab*ba", "aba")
