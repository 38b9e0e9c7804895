import json

import pytest

from dog_memory.core.errors import DogError
from dog_memory.core.settings import memory_folders
from tests.edits.plans import doc, put, rule, skill, snapshot


@pytest.mark.parametrize(
    ("present", "chosen"),
    [
        (["AGENTS.md"], "AGENTS.md"),
        (["AGENTS.md", "CLAUDE.md"], "CLAUDE.md"),
        (["AGENTS.md", ".claude/CLAUDE.md"], ".claude/CLAUDE.md"),
    ],
)
def test_a_project_rule_goes_to_the_file_that_the_client_loads(plans, repo, present, chosen):
    for name in present:
        put(repo / name, "# App\n")
    assert plans.apply(rule())["files"] == [str(repo / chosen)]


def test_a_new_claude_md_imports_an_agents_md_that_a_local_file_hides(plans, repo):
    put(repo / "AGENTS.md", "# App\n")
    put(repo / "CLAUDE.local.md", "- Mine.\n")
    plans.apply(rule())
    assert (repo / "CLAUDE.md").read_text() == "@AGENTS.md\n\n## Tools\n\n- Use pnpm.\n"


def test_a_link_survives_and_its_target_gains_the_rule(plans, repo):
    target = put(repo / "AGENTS.md", "# App\n")
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    plans.apply(rule())
    assert (repo / "CLAUDE.md").is_symlink() and "Use pnpm." in target.read_text()
    plans.undo()
    assert (repo / "CLAUDE.md").is_symlink() and target.read_text() == "# App\n"


def test_a_link_out_of_the_project_is_followed_only_to_prose(plans, repo, home):
    link = repo / "CLAUDE.md"
    link.symlink_to(put(home / ".profile", "umask 022\n"))
    with pytest.raises(DogError, match="not an instruction file"):
        plans.apply(rule())
    link.unlink()
    link.symlink_to(put(home / "rules.md", ""))
    assert "out of the project, to ~/rules.md" in plans.preview(rule())[0]["warnings"][0]


def test_claude_config_dir_holds_user_rules_and_personal_skills(plans, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "config"))
    plans.apply(rule(to="user"), skill(scope="personal"))
    assert (home / "config/CLAUDE.md").is_file()
    assert (home / "config/skills/cut-release/SKILL.md").is_file()
    assert not (home / ".claude").exists()


@pytest.mark.parametrize(
    "path",
    [
        *["README.md", "../x.md", "docs/../x.md", "docs\\..\\x.md", "docs-old/x.md", "~/x.md"],
        *["docs/out/x.md", "docs/readme.md", "docs/conf.py", "docs", "docs/a\nb.md", ""],
    ],
)
def test_a_docs_change_reaches_only_prose_in_docs(plans, repo, home, path):
    (repo / "docs").mkdir()
    (repo / "docs/out").symlink_to(home)
    (repo / "docs/readme.md").symlink_to("../README.md")
    before = snapshot(repo.parent, home)
    with pytest.raises(DogError, match="Give"):
        plans.apply(doc(path))
    assert snapshot(repo.parent, home) == before


def test_a_docs_folder_that_links_out_of_the_project_is_refused(plans, repo, home):
    (repo / "docs").symlink_to(home)
    with pytest.raises(DogError, match="leaves the project's docs"):
        plans.apply(doc())


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.local.md", ".claude/rules/js.md"])
def test_a_rule_is_replaced_in_the_file_that_has_it(plans, repo, name):
    put(repo / "CLAUDE.md", "@AGENTS.md\n")
    path = put(repo / name, "- Use yarn.\n")
    plans.apply(rule(replaces="Use yarn."))
    assert path.read_text() == "- Use pnpm.\n"
    assert plans.apply(rule(replaces="Use yarn."))["id"] is None


def test_path_chooses_between_instruction_files_and_no_others(plans, repo):
    put(repo / ".claude/rules/a.md", "- Use yarn.\n")
    chosen = put(repo / ".claude/rules/b.md", "- Use yarn.\n")
    with pytest.raises(DogError, match=r"rules/a.md and .claude/rules/b.md"):
        plans.apply(rule(replaces="Use yarn."))
    with pytest.raises(DogError, match="not one of the project's instruction files"):
        plans.apply(rule(path="README.md"))
    plans.apply(rule(replaces="Use yarn.", path=".claude/rules/b.md"))
    assert chosen.read_text() == "- Use pnpm.\n"


def test_a_rule_in_two_files_is_replaced_in_the_main_one_only(plans, repo):
    main, copy = (put(repo / name, "- Use yarn.\n") for name in ("CLAUDE.md", "AGENTS.md"))
    plans.apply(rule(replaces="Use yarn."))
    with pytest.raises(DogError, match=r"is in AGENTS.md"):
        plans.apply(rule(replaces="Use yarn."))
    assert (main.read_text(), copy.read_text()) == ("- Use pnpm.\n", "- Use yarn.\n")


def test_the_clients_memory_is_where_the_nearest_settings_put_it(plans, repo, home):
    def folder_with(settings, folder):
        put(settings, json.dumps({"autoMemoryDirectory": folder}))
        return memory_folders(plans.project)[0]

    usual = memory_folders(plans.project)[0]
    for ignored in ("relative", "~", "/", 7):
        assert folder_with(home / ".claude/settings.json", ignored) == usual
    assert folder_with(home / ".claude/settings.json", "~/kept/") == str(home / "kept")
    assert folder_with(repo / ".claude/settings.local.json", "~/own") == str(home / "own")
