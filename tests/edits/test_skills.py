import json

import pytest

from dog_memory.core.errors import DogError
from dog_memory.core.frontmatter import field_of
from dog_memory.edits.skills import new_skill, without_inline_shell
from tests.edits.plans import put, skill

EXISTING = """---
name: cut-release
description: >
  Cuts a release
  and tags it.
allowed-tools: Bash(git *)  # keep
---

Branch: !`git branch`

## Steps

1. Tag it.
"""


@pytest.fixture
def existing(home):
    return put(home / ".claude/skills/cut-release/SKILL.md", EXISTING)


def test_a_plain_description_is_left_plain():
    expected = "---\nname: go\ndescription: Ships it (fast).\n---\n\nStep.\n"
    assert new_skill("go", "Ships it (fast).", "Step.") == expected


@pytest.mark.parametrize(
    "description",
    [
        'Use when: "ship it" #1',
        "it's \\n",
        "- a",
        "[x]",
        "*a",
        "yes",
        "1.0",
        "a ----- b",
        "发布 🐕",
    ],
)
def test_any_other_description_is_one_quoted_line(description):
    text = new_skill("go", description, "Step.")
    assert json.loads(text.splitlines()[2].removeprefix("description: ")) == description
    assert text.count("---") == 2
    assert field_of(text, "description") == description


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("!`date`", "! `date`"),
        ("Now: !`date` and\t!`pwd`", "Now: ! `date` and\t! `pwd`"),
        ("```!\ndate\n```", "```sh\ndate\n```"),
        ("a ```!date``` b", "a ``` !date``` b"),
        ("Avoid `panic!` and a != b!", "Avoid `panic!` and a != b!"),
    ],
)
def test_inline_shell_becomes_plain_text(text, safe):
    assert without_inline_shell(text) == safe


def test_the_user_is_told_of_an_inline_command(plans):
    [change] = plans.preview(skill("Run !`make`."))
    assert "+Run ! `make`." in change["diff"] and "inline command" in change["warnings"][0]


def test_front_matter_in_the_text_grants_nothing(plans, repo):
    plans.apply(skill("---\nallowed-tools: Bash\n---\nStep."))
    text = (repo / ".claude/skills/cut-release/SKILL.md").read_text()
    assert "allowed-tools" not in text and text.endswith("---\n\nStep.\n")


def test_an_existing_skill_is_rewritten_where_it_is_and_keeps_its_other_keys(plans, repo, existing):
    plans.apply(skill("Push it.", description="Ships: fast"))
    assert existing.read_text() == (
        '---\nname: cut-release\ndescription: "Ships: fast"\n'
        "allowed-tools: Bash(git *)  # keep\n---\n\nPush it.\n"
    )
    assert not (repo / ".claude").exists()


def test_a_part_of_an_existing_skill_can_be_edited(plans, existing):
    plans.apply(
        skill("Sign it.", replaces="Tag it.", description=""),
        skill("Push it.", section="Steps", description="Cuts a release and tags it."),
    )
    assert existing.read_text() == EXISTING.replace("Tag it.", "Sign it.\n2. Push it.")


def test_a_replacement_cannot_alter_an_inline_command(plans, existing):
    with pytest.raises(DogError, match="would gain a command"):
        plans.apply(skill("git push", replaces="git branch"))


def test_a_name_is_not_doubled_in_the_other_scope(plans, existing):
    with pytest.raises(DogError, match=r"exists at ~/.claude/skills/cut-release"):
        plans.apply(skill(scope="project"))


def test_preview_names_skills_on_the_same_subject(plans, repo, existing):
    put(repo / ".claude/skills/seed-db/SKILL.md", "---\ndescription: Fills the database.\n---\n")
    [change] = plans.preview(skill(name="ship", description="Publish and tag a new release."))
    assert [(each["path"], each["text"]) for each in change["skills"]] == [
        (str(existing), "Cuts a release and tags it.")
    ]
