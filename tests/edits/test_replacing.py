import pytest

from dog_memory.core.errors import DogError
from dog_memory.edits.edit import with_replacement

CASES = {
    "rule": ("* Use yarn.\r\n* b\r\n", "Use yarn.", "Use pnpm.", "* Use pnpm.\r\n* b\r\n"),
    "quoted marker": ("2. Use yarn.\n", "- Use yarn.", "- Use pnpm.", "2. Use pnpm.\n"),
    "loose quote": ("- Use **yarn**\n", "use yarn.", "Use pnpm.", "- Use pnpm.\n"),
    "wrapped": ("- Use yarn\n  always.\n- b", "Use yarn always.", "New.", "- New.\n- b"),
    "children": ("- Old.\n  - child\n", "Old.", "New.", "- New.\n  - child\n"),
    "sentence": ("Be brief. Use yarn. Go.\n", "Use yarn.", "New.", "Be brief. New. Go.\n"),
    "word": ("- Port 4000, not 40001.\n", "4000", "4100", "- Port 4100, not 40001.\n"),
    "command": ("```\nyarn test\n```\n", "yarn test", "pnpm test", "```\npnpm test\n```\n"),
    "chinese": ("- 请使用纱线安装。\n", "纱线", "pnpm", "- 请使用pnpm安装。\n"),
    "new holds old": ("- Use yarn\n", "Use yarn", "Use yarn 4", "- Use yarn 4\n"),
    "new adds a sentence": ("- Use yarn.\n", "Use yarn.", "Use yarn. Pin.", "- Use yarn. Pin.\n"),
    "old holds new": ("- Use yarn. Pin.\n", "Use yarn. Pin.", "Use yarn.", "- Use yarn.\n"),
    "spelling only": ("- use yarn\n", "use yarn", "Use `yarn`.", "- Use `yarn`.\n"),
    "new is there": ("- Old.\n- New.\n", "Old.", "New.", "- New.\n"),
    "into two": ("* Old.\n", "Old.", "- Old.\n- More.", "* Old.\n* More.\n"),
    "two into one": ("- One.\n- Two.\n- c\n", "- One.\n- Two.", "Both.", "- Both.\n- c\n"),
    "two lines": ("- Old.\r\n", "Old.", "New\nlines.", "- New\r\n  lines.\r\n"),
    "rule over mention": ("- Old.\n```\nOld.\n```\n", "Old.", "New.", "- New.\n```\nOld.\n```\n"),
    "not a comment": ("<!-- a b -->\nSo a b.\n", "a b", "c", "<!-- a b -->\nSo c.\n"),
    "with context": ("## A\n- x\n## B\n- x\n", "## B\n- x", "## B\n- y", "## A\n- x\n## B\n- y\n"),
}


@pytest.mark.parametrize(("before", "old", "new", "after"), CASES.values(), ids=CASES)
def test_text_is_replaced_once(before, old, new, after):
    assert with_replacement(before, old, new) == after
    assert with_replacement(after, old, new) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- a\n- Old.\n- b\n", "- a\n- b\n"),
        ("a\n\nOld.\n\nb\n", "a\n\nb\n"),
        ("- a\n- Old.", "- a"),
        ("Keep. Old. Keep.\n", "Keep. Keep.\n"),
    ],
)
def test_an_empty_text_removes(before, after):
    assert with_replacement(before, "Old.", "") == after


@pytest.mark.parametrize("markdown", ["", "- Use yarns.\n", "<!-- Use yarn -->\n"])
def test_missing_text_gives_nothing(markdown):
    assert with_replacement(markdown, "Use yarn", "Use pnpm") is None


@pytest.mark.parametrize("markdown", ["- yarn\n- Yarn.\n", "- Use yarn.\n- Pin yarn.\n"])
def test_text_that_is_there_twice_is_refused_with_its_lines(markdown):
    with pytest.raises(DogError, match=r"ambiguous.*lines 1, 2"):
        with_replacement(markdown, "yarn", "pnpm")
