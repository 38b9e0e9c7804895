import pytest

from dog_memory.edits.markdown import parse_outline


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("* use  PNPM\n", "Use pnpm."),
        ("3. **Use** `pnpm`!\n", "- Use pnpm."),
        ("- Use pnpm for\n  all installs.\n", "Use pnpm for all installs."),
        ("Be brief. Use pnpm. Test first.\n", "Use pnpm."),
        ("- 先测试。使用 pnpm。\n", "使用 pnpm"),
        ("- Don’t push.\n", "Don't push."),
        ("- Build:\n  ```\n  make\n  ```\n", "Build:\n```\nmake\n```"),
    ],
)
def test_the_same_words_are_held(markdown, text):
    assert parse_outline(markdown).find(text)


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("- Use yarn, not pnpm.\n", "Use pnpm, not yarn."),
        ("- Never use pnpm.\n", "Use pnpm."),
        ("- Use pnpm only in CI.\n", "Use pnpm."),
        ("- Use C++.\n", "Use C#."),
        ("- Pass -v.\n", "Pass -V."),
        ("- Never run `git add .`\n", "Never run `git add`"),
        ("```\nUse pnpm.\n```\n", "Use pnpm."),
        ("<!-- Use pnpm. -->\n", "Use pnpm."),
        ("## Use pnpm\n", "Use pnpm."),
    ],
)
def test_other_words_or_words_that_are_no_rule_are_not_held(markdown, text):
    assert not parse_outline(markdown).find(text)
