import pytest

from dog_memory.core.errors import DogError
from dog_memory.edits import journal
from dog_memory.edits.apply import describe_plan, describe_undo
from tests.edits.conftest import Door
from tests.edits.plans import doc, put, rule, skill, snapshot
from tests.support.repos import make_repo

EVERY_KIND = [rule(), rule("Prefer rg.", to="user"), doc("docs/deep/billing.md"), skill()]
TOKEN = "ghp_" + "a1B2" * 9


def test_every_kind_is_written_once_and_undone_with_its_folders(door, repo, home):
    before = snapshot(repo, home)
    assert all(change["diff"] for change in door.preview(*EVERY_KIND))
    assert snapshot(repo, home) == before

    door.apply(*EVERY_KIND)
    assert (repo / "CLAUDE.md").read_text() == "## Tools\n\n- Use pnpm.\n"
    assert (home / ".claude/CLAUDE.md").read_text() == "## Tools\n\n- Prefer rg.\n"
    assert (repo / "docs/deep/billing.md").read_text() == "## Retries\n\nRetries back off.\n"
    assert (repo / ".claude/skills/cut-release/SKILL.md").read_text().endswith("\n1. Tag it.\n")

    applied = snapshot(repo, home)
    assert [(each["duplicate"], each["diff"]) for each in door.preview(*EVERY_KIND)] == [
        (True, "")
    ] * 4
    assert door.apply(*EVERY_KIND).id is None
    assert snapshot(repo, home) == applied

    door.undo()
    assert snapshot(repo, home) == before


def test_a_rule_added_twice_lands_once_outside_the_fence_and_is_undone(door, repo):
    original = b"\xef\xbb\xbf# App\r\n\r\n```sh\r\n# Tools\r\nmake\r\n```\r\n"
    path = put(repo / "CLAUDE.md", original)
    door.apply(rule(), rule())
    door.apply(rule())
    assert path.read_bytes() == original + b"\r\n## Tools\r\n\r\n- Use pnpm.\r\n"
    door.undo()
    assert path.read_bytes() == original


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (rule(replaces="Use bun."), "is not there"),
        (rule(replaces="yarn"), "ambiguous"),
        (doc("docs/../README.md"), "leaves the project's docs"),
    ],
)
def test_one_bad_change_refuses_the_whole_plan(door, repo, home, bad, cause):
    put(repo / "CLAUDE.md", "- Use yarn.\n- Pin yarn.\n")
    before = snapshot(repo, home)
    with pytest.raises(DogError, match=f"Change 5: .*{cause}"):
        door.apply(rule("First."), *EVERY_KIND[1:], bad)
    assert snapshot(repo, home) == before


def test_an_edit_between_preview_and_apply_survives(door, repo):
    path = put(repo / "CLAUDE.md", "## Tools\n- a\n")
    door.preview(rule())
    put(path, "## Tools\n- a\n- mine\n")
    door.apply(rule())
    assert path.read_text() == "## Tools\n- a\n- mine\n- Use pnpm.\n"


def test_secrets_reach_no_file_and_the_user_is_told(door, repo, home):
    text = f"Deploy with {TOKEN} today."
    result = door.apply(rule(text), doc(text=text), skill(text, description=text))
    assert all("Redacted" in each.outcome.warnings[0] for each in result.findings)
    assert "Deploy with" in (repo / "CLAUDE.md").read_text()
    assert not any(TOKEN.encode() in (data or b"") for data in snapshot(repo, home).values())
    assert journal.purge([TOKEN]) == 0


def test_a_secret_already_in_a_file_stays_there_but_is_not_shown(door, repo):
    path = put(repo / "CLAUDE.md", f"## Tools\n- pnpm wants {TOKEN}\n")
    [change] = door.preview(rule())
    assert "pnpm wants" in change["diff"] and TOKEN not in str(change)
    door.apply(rule())
    assert TOKEN in path.read_text()


@pytest.mark.parametrize(("lines", "is_warned"), [(199, False), (200, True)])
def test_growing_past_200_lines_draws_a_warning(door, repo, lines, is_warned):
    put(repo / "CLAUDE.md", "## Tools\n" + "- a\n" * (lines - 1))
    assert ("201 lines" in str(door.preview(rule())[0]["warnings"])) == is_warned


def test_landing_in_a_generated_block_draws_a_warning(door, repo):
    put(repo / "CLAUDE.md", "<!-- BEGIN X -->\n## Tools\n- a\n## B\n<!-- END X -->\n")
    assert "generated block" in door.preview(rule())[0]["warnings"][0]


def test_old_words_that_stay_beside_the_new_rule_draw_a_warning(door, repo):
    put(repo / "CLAUDE.md", "- Use pnpm.\n- Be brief. Use yarn.\n")
    [change] = door.preview(rule(replaces="Use yarn."))
    assert change["diff"] == "" and "old words stay" in change["warnings"][0]


def test_undo_goes_back_plan_by_plan_within_the_project(door, repo, tmp_path):
    other = make_repo(tmp_path / "other")
    door.apply(rule("First."))
    door.apply(rule("Second."))
    elsewhere = Door(other).apply(rule()).id
    door.undo()
    assert (repo / "CLAUDE.md").read_text() == "## Tools\n\n- First.\n"
    door.undo()
    with pytest.raises(DogError, match="no plan to undo"):
        door.undo()
    assert (other / "CLAUDE.md").exists()
    door.undo(elsewhere)
    assert not (other / "CLAUDE.md").exists()
    with pytest.raises(DogError, match=f"No plan {elsewhere}"):
        door.undo(elsewhere)


def test_undoing_an_earlier_plan_keeps_a_later_one(door, repo):
    first = door.apply(rule("First.")).id
    door.apply(rule("Second."))
    door.undo(first)
    assert (repo / "CLAUDE.md").read_text() == "## Tools\n\n- Second.\n"


def test_undo_refuses_whole_when_one_file_was_built_on_and_works_once_it_is_not(door, repo, home):
    clean = snapshot(repo, home)
    door.apply(*EVERY_KIND)
    path = put(repo / "CLAUDE.md", "## Tools\n\n- Use pnpm 9.\n")
    edited = snapshot(repo, home)
    with pytest.raises(DogError, match=r'later edit to CLAUDE.md: the line "- Use pnpm."'):
        door.undo()
    assert snapshot(repo, home) == edited
    put(path, "## Tools\n\n- Use pnpm.\n")
    door.undo()
    assert snapshot(repo, home) == clean


def test_undo_leaves_a_created_folder_that_has_gained_a_file(door, repo):
    door.apply(doc())
    mine = put(repo / "docs/mine.md", "Mine.\n")
    door.undo()
    assert list((repo / "docs").iterdir()) == [mine]


def test_undo_does_not_bring_back_a_file_that_was_deleted_since(door, repo):
    path = put(repo / "CLAUDE.md", "- a\n")
    door.apply(rule())
    path.unlink()
    assert door.undo().notes == ["CLAUDE.md no longer had the plan's change."]
    assert not path.exists()


def test_undo_leaves_a_file_that_has_become_a_link(door, repo):
    door.apply(rule())
    (repo / "CLAUDE.md").rename(repo / "AGENTS.md")
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    with pytest.raises(DogError, match="become a link"):
        door.undo()


def test_descriptions_show_the_diff_without_writing_or_waiting_for_the_lock(door, repo, home):
    put(repo / "CLAUDE.md", "## Tools\n- Use yarn.\n")
    plan = {"changes": [rule(replaces="Use yarn.")]}
    assert "-- Use yarn.\n+- Use pnpm." in describe_plan(plan, door.project)
    assert not (home / ".dog").exists()
    door.apply(*plan["changes"])
    with journal.lock():
        assert "-- Use pnpm.\n+- Use yarn." in describe_undo(None, door.project)
        assert describe_plan(plan, door.project) == "This plan changes nothing."
    assert (repo / "CLAUDE.md").read_text() == "## Tools\n- Use pnpm.\n"


def test_descriptions_say_why_dog_will_refuse(door):
    assert "no list of changes" in describe_plan(7, door.project)
    assert "no plan to undo" in describe_undo(None, door.project)
