import pytest

from tests.session.records import file_session, rejected, typed


@pytest.fixture
def past(dog, home, repo):
    def digest_of_sessions(*records):
        for number, each in enumerate(records):
            file_session(home / ".claude", repo, f"s{number}", each)
        return dog.json("digest", "--past")["repeated"]

    return digest_of_sessions


def test_a_correction_in_several_wordings_is_one_group(past):
    repeated = past(
        typed("No, use `pnpm`, not npm"),
        typed("以后都用中文回复我"),
        typed("I told you: pnpm, never npm"),
        rejected("npm i", "we use pnpm here"),
        typed("说了多少次了，用中文回复"),
    )
    assert [(group["count"], group["sessions"]) for group in repeated] == [(3, 3), (2, 2)]
    assert all("pnpm" in wording for wording in repeated[0]["wordings"])
    assert not any(group["needs_rewording"] for group in repeated)


def test_different_corrections_and_repeated_chatter_are_not_grouped(past):
    said = ["Always run the linter before committing", "Always run the tests before committing"]
    said += ["以后不要加注释", "以后不要改配置", "fix the build", "fix the build"]
    assert past(*map(typed, said)) == []


def test_a_forked_session_does_not_count_twice(past):
    once = typed("Always use pnpm")
    assert past(once, once) == []


def test_a_rule_that_keeps_being_corrected_needs_rewording(past, dog, repo):
    (repo / "CLAUDE.md").write_text("# Rules\n- Keep commits small.\n- Prefer pnpm to npm.\n")
    (repo / "docs").mkdir()
    (repo / "docs/history.md").write_text("The move from npm to pnpm took a week.\n")
    (group,) = past(typed("Use pnpm, not npm"), typed("Stop using npm, we use pnpm"))
    assert group["needs_rewording"]
    rule = {"path": str(repo / "CLAUDE.md"), "line": 3, "text": "Prefer pnpm to npm."}
    assert group["rules"] == [rule]
    text = dog("digest", "--past").stdout
    assert "- 2 times in 2 sessions:" in text
    assert f'needs rewording: {repo}/CLAUDE.md:3 "Prefer pnpm to npm."' in text


def test_a_learning_that_keeps_being_corrected_is_named(past, dog):
    saved = dog.save("Install with pnpm, never npm", "npm breaks the lockfile.")
    dog.save("pnpm keeps its store in ~/.pnpm", "It is safe to delete.")
    (group,) = past(typed("Use pnpm, not npm"), typed("Stop using npm, we use pnpm"))
    assert [rule["id"] for rule in group["rules"]] == [saved["id"]]
    assert f"needs rewording: learning {saved['id']}" in dog("digest", "--past").stdout
