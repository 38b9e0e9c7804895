import pytest

from dog_memory.core.errors import DogError
from dog_memory.edits.diffs import without_edit

ADDED = ("## T\n- a\n", "## T\n- a\n- New.\n")
SECTION = ("# T\n- a\n", "# T\n- a\n\n## S\n\n- New.\n")
REPLACED = ("- a\n- Old.\n- b\n", "- a\n- New.\n- b\n")
REMOVED = ("- a\n- Old.\n- b\n", "- a\n- b\n")
SKILL = ("", "---\nname: x\n---\n\nStep.\n")
FENCE = ("x\n", "x\n\n```\nmake\n```\n")

KEPT = {
    "line above": (ADDED, "Mine.\n## T\n- a\n- New.\n", "Mine.\n## T\n- a\n"),
    "line below": (ADDED, "## T\n- a\n- New.\n- mine\n", "## T\n- a\n- mine\n"),
    "neighbour edited": (ADDED, "## T\n- A!\n- New.\n", "## T\n- A!\n"),
    "endings converted": (ADDED, "## T\r\n- a\r\n- New.\r\n", "## T\r\n- a\r\n"),
    "removed by hand": (ADDED, "Mine.\n## T\n- a\n", "Mine.\n## T\n- a\n"),
    "section unused": (SECTION, "Mine\n# T\n- a\n\n## S\n\n- New.\n", "Mine\n# T\n- a\n"),
    "section in use": (SECTION, SECTION[1] + "- mine\n", "# T\n- a\n\n## S\n\n- mine\n"),
    "section follows": (SECTION, SECTION[1] + "\n## U\nx\n", "# T\n- a\n\n## U\nx\n"),
    "replacement": (REPLACED, "- z\n- a\n- New.\n", "- z\n- a\n- Old.\n"),
    "put back by hand": (REPLACED, "- a\n- Old.\n- b\n- c\n", "- a\n- Old.\n- b\n- c\n"),
    "removal": (REMOVED, "- z\n- a\n- b\n", "- z\n- a\n- Old.\n- b\n"),
    "no final newline": (("- a", "- a\n- New."), "- z\n- a\n- New.", "- z\n- a"),
}
REFUSED = {
    "rule reworded": (ADDED, "## T\n- a\n- New, and mine.\n"),
    "rule has a child": (ADDED, ADDED[1] + "  - mine\n"),
    "rule continued": (ADDED, ADDED[1] + "  Mine.\n"),
    "replacement reworded": (REPLACED, "- a\n- Newer.\n- b\n"),
    "skill extended": (SKILL, SKILL[1] + "\nMy step.\n"),
    "fence extended": (FENCE, "x\n\n```\nmake\nmine\n```\n"),
}


@pytest.mark.parametrize(("edit", "current", "expected"), KEPT.values(), ids=KEPT)
def test_only_the_edit_is_taken_out(edit, current, expected):
    assert without_edit(*edit, current) == expected


@pytest.mark.parametrize(("edit", "current"), REFUSED.values(), ids=REFUSED)
def test_an_edit_that_was_built_on_stays(edit, current):
    with pytest.raises(DogError, match="since"):
        without_edit(*edit, current)
