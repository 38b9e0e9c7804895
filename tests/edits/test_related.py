import re

import pytest

from dog_memory.edits import related
from dog_memory.store.memory import Memory
from tests.edits.plans import put, rule

PLACES = [
    *["{home}/.claude/CLAUDE.md", "{home}/.claude/rules/js/tools.md", "{home}/imported.md"],
    *["{repo}/CLAUDE.md", "{repo}/.claude/CLAUDE.md", "{repo}/CLAUDE.local.md", "{repo}/AGENTS.md"],
    *["{repo}/.claude/rules/js.md", "{repo}/web/CLAUDE.md", "{above}/CLAUDE.md"],
    *["{repo}/notes/second.md", "{repo}/docs/guide/setup.md", "{repo}/.claude/skills/x/SKILL.md"],
    "{home}/.claude/projects/{filed}/memory/tools.md",
]


@pytest.fixture(params=PLACES)
def place(request, repo, home):
    put(home / ".claude/rules/imports.md", "See @~/imported.md.\n")
    put(repo / ".claude/rules/imports.md", "@../../notes/first.md\n")
    put(repo / "notes/first.md", "@second.md and @first.md\n")
    filed = re.sub("[^A-Za-z0-9]", "-", str(repo))
    return repo / request.param.format(home=home, repo=repo, above=repo.parent, filed=filed)


def texts(passages):
    return [passage["text"] for passage in passages]


def test_each_place_is_searched_and_an_opposite_is_related_not_a_duplicate(plans, place):
    put(place, "# Notes\n\n- Use yarn, not pnpm.\n- Use tabs.\n")
    opposite, same = plans.preview(rule("Use pnpm, not yarn."), rule("use tabs"))
    assert opposite["related"] == [{"path": str(place), "line": 3, "text": "Use yarn, not pnpm."}]
    assert not opposite["duplicate"]
    assert same["duplicate"] and same["duplicates"][0]["path"] == str(place)


def test_a_rule_that_an_import_has_is_not_written_again(plans, repo):
    put(repo / "CLAUDE.md", "@AGENTS.md\n")
    put(repo / "AGENTS.md", "- Use pnpm.\n")
    assert plans.apply(rule())["id"] is None


@pytest.mark.parametrize(
    ("name", "front"), [("CLAUDE.local.md", ""), (".claude/rules/a.md", "---\npaths: a\n---\n")]
)
def test_a_rule_that_only_some_sessions_load_can_be_written_for_all(plans, repo, name, front):
    put(repo / name, front + "- Use pnpm.\n")
    assert plans.preview(rule())[0]["duplicate"] and plans.apply(rule())["id"]


def test_commands_in_fences_and_chinese_are_related(plans, repo):
    put(repo / "CLAUDE.md", "```sh\nyarn install\n```\n\n- 发布前必须清理缓存目录\n")
    command, chinese = plans.preview(rule("Install with pnpm."), rule("不要清理缓存"))
    assert texts(command["related"]) == ["yarn install"]
    assert texts(chinese["related"]) == ["发布前必须清理缓存目录"]


def test_the_rest_of_the_section_is_shown_apart(plans, repo):
    put(repo / "CLAUDE.md", "## Tools\n- Use yarn.\n- pnpm is slow.\n## Style\n- Be brief.\n")
    [change] = plans.preview(rule())
    assert texts(change["related"]) == ["pnpm is slow."]
    assert texts(change["neighbours"]) == ["Use yarn."]


def test_an_import_in_code_or_of_another_kind_of_file_is_not_followed(plans, repo):
    put(repo / "CLAUDE.md", "`see @a.md` and @.env\n```\n@a.md\n```\n")
    put(repo / "a.md", "pnpm\n")
    put(repo / ".env", "pnpm\n")
    assert plans.preview(rule())[0]["related"] == []


def test_a_link_loop_in_docs_ends(plans, repo):
    put(repo / "docs/a/setup.md", "Install pnpm.\n")
    (repo / "docs/a/loop").symlink_to(repo)
    assert texts(plans.preview(rule())[0]["related"]) == ["Install pnpm."]


def test_files_past_the_reading_limit_are_named(plans, repo, monkeypatch):
    monkeypatch.setattr(related, "MAX_CHARACTERS", 5)
    put(repo / "CLAUDE.md", "- Use pnpm.\n")
    unread = put(repo / "docs/a.md", "Text.\n")
    assert related.Guidance(Memory(plans.project), []).unread == [str(unread)]
