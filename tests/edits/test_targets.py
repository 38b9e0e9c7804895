import pytest

from dog_memory.core.errors import DogError
from tests.edits.plans import doc, put, rule, skill, snapshot


@pytest.mark.parametrize(
    ("present", "chosen"),
    [
        (["AGENTS.md"], "AGENTS.md"),
        (["AGENTS.md", "CLAUDE.md"], "CLAUDE.md"),
        (["AGENTS.md", ".claude/CLAUDE.md"], ".claude/CLAUDE.md"),
    ],
)
def test_a_project_rule_goes_to_the_file_that_the_client_loads(door, repo, present, chosen):
    for name in present:
        put(repo / name, "# App\n")
    assert [edit.path for edit in door.apply(rule()).edits] == [str(repo / chosen)]


def test_a_new_claude_md_imports_an_agents_md_that_a_local_file_hides(door, repo):
    put(repo / "AGENTS.md", "# App\n")
    put(repo / "CLAUDE.local.md", "- Mine.\n")
    door.apply(rule())
    assert (repo / "CLAUDE.md").read_text() == "@AGENTS.md\n\n## Tools\n\n- Use pnpm.\n"


def test_a_link_survives_and_its_target_gains_the_rule(door, repo):
    target = put(repo / "AGENTS.md", "# App\n")
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    door.apply(rule())
    assert (repo / "CLAUDE.md").is_symlink() and "Use pnpm." in target.read_text()
    door.undo()
    assert (repo / "CLAUDE.md").is_symlink() and target.read_text() == "# App\n"


def test_a_link_out_of_the_project_is_followed_only_to_prose(door, repo, home):
    link = repo / "CLAUDE.md"
    link.symlink_to(put(home / ".profile", "umask 022\n"))
    with pytest.raises(DogError, match="not an instruction file"):
        door.apply(rule())
    link.unlink()
    link.symlink_to(put(home / "rules.md", ""))
    assert "out of the project, to ~/rules.md" in door.preview(rule())[0]["warnings"][0]


def test_claude_config_dir_holds_user_rules_and_personal_skills(door, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "config"))
    door.apply(rule(to="user"), skill(scope="personal"))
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
def test_a_docs_change_reaches_only_prose_in_docs(door, repo, home, path):
    (repo / "docs").mkdir()
    (repo / "docs/out").symlink_to(home)
    (repo / "docs/readme.md").symlink_to("../README.md")
    before = snapshot(repo.parent, home)
    with pytest.raises(DogError, match="Give"):
        door.apply(doc(path))
    assert snapshot(repo.parent, home) == before


def test_a_docs_folder_that_links_out_of_the_project_is_refused(door, repo, home):
    (repo / "docs").symlink_to(home)
    with pytest.raises(DogError, match="leaves the project's docs"):
        door.apply(doc())


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.local.md", ".claude/rules/js.md"])
def test_a_rule_is_replaced_in_the_file_that_has_it(door, repo, name):
    put(repo / "CLAUDE.md", "@AGENTS.md\n")
    path = put(repo / name, "- Use yarn.\n")
    door.apply(rule(replaces="Use yarn."))
    assert path.read_text() == "- Use pnpm.\n"
    assert door.apply(rule(replaces="Use yarn.")).id is None


def test_path_chooses_between_instruction_files_and_no_others(door, repo):
    put(repo / ".claude/rules/a.md", "- Use yarn.\n")
    chosen = put(repo / ".claude/rules/b.md", "- Use yarn.\n")
    with pytest.raises(DogError, match=r"rules/a.md and .claude/rules/b.md"):
        door.apply(rule(replaces="Use yarn."))
    with pytest.raises(DogError, match="not one of the project's instruction files"):
        door.apply(rule(path="README.md"))
    door.apply(rule(replaces="Use yarn.", path=".claude/rules/b.md"))
    assert chosen.read_text() == "- Use pnpm.\n"


def test_a_rule_in_two_files_is_replaced_in_the_main_one_only(door, repo):
    main, copy = (put(repo / name, "- Use yarn.\n") for name in ("CLAUDE.md", "AGENTS.md"))
    door.apply(rule(replaces="Use yarn."))
    with pytest.raises(DogError, match=r"is in AGENTS.md"):
        door.apply(rule(replaces="Use yarn."))
    assert (main.read_text(), copy.read_text()) == ("- Use pnpm.\n", "- Use yarn.\n")
