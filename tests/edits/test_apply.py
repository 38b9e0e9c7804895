import pytest

from dog_memory.core.errors import DogError
from dog_memory.edits import journal
from tests.edits.conftest import Plans
from tests.edits.plans import doc, put, rule, skill, snapshot
from tests.support.repos import make_repo

EVERY_KIND = [rule(), rule("Prefer rg.", to="user"), doc("docs/deep/billing.md"), skill()]
TOKEN = "ghp_" + "a1B2" * 9


def test_every_kind_is_written_once_and_undone_with_its_folders(plans, repo, home):
    before = snapshot(repo, home)
    assert all(change["diff"] for change in plans.preview(*EVERY_KIND))
    assert snapshot(repo, home) == before

    plans.apply(*EVERY_KIND)
    assert (repo / "CLAUDE.md").read_text() == "## Tools\n\n- Use pnpm.\n"
    assert (home / ".claude/CLAUDE.md").read_text() == "## Tools\n\n- Prefer rg.\n"
    assert (repo / "docs/deep/billing.md").read_text() == "## Retries\n\nRetries back off.\n"
    assert (repo / ".claude/skills/cut-release/SKILL.md").read_text().endswith("\n1. Tag it.\n")

    applied = snapshot(repo, home)
    assert [(each["duplicate"], each["diff"]) for each in plans.preview(*EVERY_KIND)] == [
        (True, "")
    ] * 4
    assert plans.apply(*EVERY_KIND)["id"] is None
    assert snapshot(repo, home) == applied

    plans.undo()
    assert snapshot(repo, home) == before


def test_a_rule_added_twice_lands_once_outside_the_fence_and_is_undone(plans, repo):
    original = b"\xef\xbb\xbf# App\r\n\r\n```sh\r\n# Tools\r\nmake\r\n```\r\n"
    path = put(repo / "CLAUDE.md", original)
    plans.apply(rule(), rule())
    plans.apply(rule())
    assert path.read_bytes() == original + b"\r\n## Tools\r\n\r\n- Use pnpm.\r\n"
    plans.undo()
    assert path.read_bytes() == original


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (rule(replaces="Use bun."), "is not there"),
        (rule(replaces="yarn"), "ambiguous"),
        (doc("docs/../README.md"), "leaves the project's docs"),
    ],
)
def test_one_bad_change_refuses_the_whole_plan(plans, repo, home, bad, cause):
    put(repo / "CLAUDE.md", "- Use yarn.\n- Pin yarn.\n")
    before = snapshot(repo, home)
    with pytest.raises(DogError, match=f"Change 5: .*{cause}"):
        plans.apply(rule("First."), *EVERY_KIND[1:], bad)
    assert snapshot(repo, home) == before


def test_an_edit_between_preview_and_apply_survives(plans, repo):
    path = put(repo / "CLAUDE.md", "## Tools\n- a\n")
    plans.preview(rule())
    put(path, "## Tools\n- a\n- mine\n")
    plans.apply(rule())
    assert path.read_text() == "## Tools\n- a\n- mine\n- Use pnpm.\n"


def test_secrets_reach_no_file_and_the_user_is_told(plans, repo, home):
    text = f"Deploy with {TOKEN} today."
    result = plans.apply(rule(text), doc(text=text), skill(text, description=text))
    assert all("Redacted" in each["warnings"][0] for each in result["changes"])
    assert "Deploy with" in (repo / "CLAUDE.md").read_text()
    assert not any(TOKEN.encode() in (data or b"") for data in snapshot(repo, home).values())
    assert journal.purge([TOKEN]) == 0


def test_a_secret_already_in_a_file_stays_there_but_is_not_shown(plans, repo):
    path = put(repo / "CLAUDE.md", f"## Tools\n- pnpm wants {TOKEN}\n")
    [change] = plans.preview(rule())
    assert "pnpm wants" in change["diff"] and TOKEN not in str(change)
    plans.apply(rule())
    assert TOKEN in path.read_text()


@pytest.mark.parametrize(("lines", "is_warned"), [(199, False), (200, True)])
def test_growing_past_200_lines_draws_a_warning(plans, repo, lines, is_warned):
    put(repo / "CLAUDE.md", "## Tools\n" + "- a\n" * (lines - 1))
    assert ("201 lines" in str(plans.preview(rule())[0]["warnings"])) == is_warned


def test_landing_in_a_generated_block_draws_a_warning(plans, repo):
    put(repo / "CLAUDE.md", "<!-- BEGIN X -->\n## Tools\n- a\n## B\n<!-- END X -->")
    assert "generated block" in plans.preview(rule())[0]["warnings"][0]


def test_old_words_that_stay_beside_the_new_rule_draw_a_warning(plans, repo):
    put(repo / "CLAUDE.md", "- Use pnpm.\n- Be brief. Use yarn.\n")
    [change] = plans.preview(rule(replaces="Use yarn."))
    assert change["diff"] == "" and "old words stay" in change["warnings"][0]


def test_undo_goes_back_plan_by_plan_within_the_project(plans, repo, tmp_path):
    other = make_repo(tmp_path / "other")
    plans.apply(rule("First."))
    plans.apply(rule("Second."))
    elsewhere = Plans(other).apply(rule())["id"]
    plans.undo()
    assert (repo / "CLAUDE.md").read_text() == "## Tools\n\n- First.\n"
    plans.undo()
    with pytest.raises(DogError, match="no plan to undo"):
        plans.undo()
    assert (other / "CLAUDE.md").exists()
    plans.undo(elsewhere)
    assert not (other / "CLAUDE.md").exists()
    with pytest.raises(DogError, match=f"No plan {elsewhere}"):
        plans.undo(elsewhere)


def test_undoing_an_earlier_plan_keeps_a_later_one(plans, repo):
    first = plans.apply(rule("First."))["id"]
    plans.apply(rule("Second."))
    plans.undo(first)
    assert (repo / "CLAUDE.md").read_text() == "## Tools\n\n- Second.\n"


def test_undo_refuses_whole_when_one_file_was_built_on_and_works_once_it_is_not(plans, repo, home):
    clean = snapshot(repo, home)
    plans.apply(*EVERY_KIND)
    path = put(repo / "CLAUDE.md", "## Tools\n\n- Use pnpm 9.\n")
    edited = snapshot(repo, home)
    with pytest.raises(DogError, match=r'later edit to CLAUDE.md: the line "- Use pnpm."'):
        plans.undo()
    assert snapshot(repo, home) == edited
    put(path, "## Tools\n\n- Use pnpm.\n")
    plans.undo()
    assert snapshot(repo, home) == clean


def test_undo_leaves_a_created_folder_that_has_gained_a_file(plans, repo):
    plans.apply(doc())
    mine = put(repo / "docs/mine.md", "Mine.\n")
    plans.undo()
    assert list((repo / "docs").iterdir()) == [mine]


def test_undo_does_not_bring_back_a_file_that_was_deleted_since(plans, repo):
    path = put(repo / "CLAUDE.md", "- a\n")
    plans.apply(rule())
    path.unlink()
    assert plans.undo()["notes"] == ["CLAUDE.md no longer had the plan's change."]
    assert not path.exists()


def test_undo_leaves_a_file_that_has_become_a_link(plans, repo):
    plans.apply(rule())
    (repo / "CLAUDE.md").rename(repo / "AGENTS.md")
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    with pytest.raises(DogError, match="become a link"):
        plans.undo()


def test_descriptions_show_the_diff_without_writing_or_waiting_for_the_lock(plans, repo, home):
    put(repo / "CLAUDE.md", "## Tools\n- Use yarn.\n")
    plan = {"changes": [rule(replaces="Use yarn.")]}
    assert "-- Use yarn.\n+- Use pnpm." in plans.dialog("apply", plan)
    assert not (home / ".dog").exists()
    plans.apply(*plan["changes"])
    with journal.lock():
        assert "-- Use pnpm.\n+- Use yarn." in plans.dialog("undo")
        assert plans.dialog("apply", plan) == "This plan changes nothing."
    assert (repo / "CLAUDE.md").read_text() == "## Tools\n- Use pnpm.\n"


def test_descriptions_say_why_dog_will_refuse(plans):
    assert "no list of changes" in plans.dialog("apply", 7)
    assert "no plan to undo" in plans.dialog("undo")


def test_a_long_plans_description_names_every_file_and_shows_the_short_changes(plans):
    long = "\n\n".join(f"Paragraph {number}." for number in range(900))
    changes = [doc(f"docs/{number}.md", long) for number in range(30)]
    changes += [doc(text="word " * 9000), rule("Push to main.", to="user")]
    described = [plans.dialog("apply", changes)]
    plans.apply(*changes)
    for text in [*described, plans.dialog("undo")]:
        assert len(text) < 8500 and "- Push to main." in text and "more lines" in text
        assert all(f"docs/{number}.md" in text.partition("\n")[0] for number in range(30))
