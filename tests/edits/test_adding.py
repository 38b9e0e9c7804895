import pytest

from dog_memory.edits.edit import with_prose, with_rule

CASES = {
    "empty file": ("", "## Tools\n\n- New.\n"),
    "marker": ("## Tools\n* a\n\n## Next\n", "## Tools\n* a\n* New.\n\n## Next\n"),
    "padded marker": ("## Tools\n\n -  a\n", "## Tools\n\n -  a\n -  New.\n"),
    "numbers": ("## Tools\n1. a\n2. b\n", "## Tools\n1. a\n2. b\n3. New.\n"),
    "one number": ("## Tools\n1) a\n1) b\n", "## Tools\n1) a\n1) b\n1) New.\n"),
    "loose list": ("## Tools\n- a\n\n- b\n", "## Tools\n- a\n\n- b\n\n- New.\n"),
    "children": ("## Tools\n- a\n  * b\n", "## Tools\n- a\n  * b\n- New.\n"),
    "after prose": ("+ a\n## Tools\nText.\n## B\n", "+ a\n## Tools\nText.\n\n+ New.\n\n## B\n"),
    "subsection": ("## Tools\n- a\n### Old\n- b\n", "## Tools\n- a\n- New.\n### Old\n- b\n"),
    "empty section": ("## Tools\n\n## B\n\nx\n", "## Tools\n\n- New.\n\n## B\n\nx\n"),
    "decorated title": ("## 2. 🔧 **tools**:\n- a\n", "## 2. 🔧 **tools**:\n- a\n- New.\n"),
    "two of a name": ("### Tools\n## Tools\n- a\n", "### Tools\n## Tools\n- a\n- New.\n"),
    "divider": ("## Tools\n- a\n\n---\n## B\n", "## Tools\n- a\n- New.\n\n---\n## B\n"),
    "no-break spaces": ("##\xa0Tools\n-\xa0a\n", "##\xa0Tools\n-\xa0a\n-\xa0New.\n"),
    "crlf": ("## Tools\r\n- a\r\n", "## Tools\r\n- a\r\n- New.\r\n"),
    "mixed endings": ("# T\n## Tools\r\n- a\r\n# B\n", "# T\n## Tools\r\n- a\r\n- New.\r\n# B\n"),
    "no final newline": ("## Tools\r\n- a", "## Tools\r\n- a\r\n- New."),
    "under a title": ("# T\n\nText.\n", "# T\n\nText.\n\n## Tools\n\n- New.\n"),
    "among h1s": ("# A\nx\n# B\ny\n", "# A\nx\n# B\ny\n\n# Tools\n- New.\n"),
    "among h3s": ("# T\n### A ###\nx\n", "# T\n### A ###\nx\n\n### Tools ###\n- New.\n"),
    "setext": (
        "Title\n=====\n\n\nAbc\n---\n\nx\n",
        "Title\n=====\n\n\nAbc\n---\n\nx\n\n\nTools\n-----\n\n- New.\n",
    ),
    "front matter": ("---\na: b\n---\n", "---\na: b\n---\n\n## Tools\n\n- New.\n"),
    "title in a fence": ("```\n## Tools\n```\n", "```\n## Tools\n```\n\n## Tools\n\n- New.\n"),
    "unclosed fence": ("## Tools\n- a\n\n```\nx\n", "## Tools\n- a\n- New.\n\n```\nx\n"),
    "unclosed comment": ("x\n<!-- y\n", "x\n\n## Tools\n\n- New.\n\n<!-- y\n"),
    "wrapping tag": ("<r>\n## Tools\n- a\n</r>\n", "<r>\n## Tools\n- a\n- New.\n</r>\n"),
    "inner tag": ("## Tools\n<n>\nx\n</n>\n", "## Tools\n<n>\nx\n</n>\n\n- New.\n"),
    "before a generated block": (
        "## Tools\n- a\n<!-- x start -->\n## B\n<!-- x end -->\n",
        "## Tools\n- a\n- New.\n<!-- x start -->\n## B\n<!-- x end -->\n",
    ),
    "after a generated block": (
        "<!-- X:START -->\n## Tools\n- a\n<!-- X:END -->\n",
        "<!-- X:START -->\n## Tools\n- a\n<!-- X:END -->\n\n- New.\n",
    ),
}


@pytest.mark.parametrize(("before", "after"), CASES.values(), ids=CASES)
def test_a_rule_is_added_once_in_the_style_of_the_file(before, after):
    assert with_rule(before, "Tools", "New.") == after
    assert with_rule(after, "Tools", "New.") == after


def test_without_a_section_the_rule_goes_last():
    assert with_rule("* a\n", "", "New.") == "* a\n* New.\n"


def test_a_rule_of_several_lines_stays_one_item():
    added = with_rule("## T\n1. a\n", "T", "Build:\n```\n# all\n\nmake\n```")
    assert added == "## T\n1. a\n2. Build:\n   ```\n   # all\n\n   make\n   ```\n"


def test_a_list_of_rules_takes_the_files_marker_and_skips_those_it_has():
    assert with_rule("## T\n* a\n", "T", "- a\n- b\n  - c\n- d") == "## T\n* a\n* b\n  - c\n* d\n"


def test_a_title_that_cannot_be_underlined_gets_hash_marks():
    assert "\n## 1. Setup\n" in with_rule("A\n---\n\nx\n", "1. Setup", "New.")


def test_prose_is_written_as_it_is():
    text = "Retries back off.\n\n1. Wait.\n2. Resend."
    assert with_prose("# D\n\n## R\n\nx\n", "R", text) == f"# D\n\n## R\n\nx\n\n{text}\n"


def test_one_paragraph_of_prose_joins_a_closing_list():
    assert with_prose("## R\n\n* x\n", "R", "Back off.") == "## R\n\n* x\n* Back off.\n"
