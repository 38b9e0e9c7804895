import os
import shutil

import pytest

from dog_memory.core.programs import find_program
from dog_memory.core.project import find_project
from tests.support.repos import git, make_repo


def test_outside_git_the_project_is_where_the_session_started(tmp_path, monkeypatch):
    (tmp_path / "notes" / "drafts").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "notes" / "drafts")
    assert find_project().name == "drafts"
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "notes"))
    assert find_project().name == "notes"
    assert find_project(str(tmp_path), "session-1").name == "notes"


def test_with_hooks_off_the_transcript_tells_where_it_started(tmp_path, home, monkeypatch):
    (tmp_path / "notes" / "drafts").mkdir(parents=True)
    filed_as = "".join(each if each.isalnum() else "-" for each in str(tmp_path / "notes"))
    (home / ".claude/projects" / filed_as).mkdir(parents=True)
    (home / ".claude/projects" / filed_as / "session-1.jsonl").touch()
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "session-1")
    monkeypatch.chdir(tmp_path / "notes" / "drafts")
    assert find_project().name == "notes"


def test_a_folder_named_without_a_session_is_its_own_project(tmp_path, repo, monkeypatch):
    (tmp_path / "unrelated").mkdir()
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo))
    assert find_project(str(tmp_path / "unrelated")).name == "unrelated"


def test_a_nested_repository_is_a_part_of_the_sessions_project(repo, tmp_path, monkeypatch):
    lib = make_repo(repo / "vendor" / "lib", origin="git@example.com:team/lib.git")
    monkeypatch.chdir(lib)
    monkeypatch.setenv("GIT_DIR", str(repo / ".git"))
    assert find_project().slug == "git@example-com-team-lib-git"
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo))
    assert find_project().root == str(repo)
    assert find_project(str(lib)).root == str(lib)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(lib))
    assert find_project().root == str(lib)


def test_a_worktree_or_a_neighbour_is_not_nested(repo, tmp_path, home, monkeypatch):
    git(repo, "worktree", "add", repo / "trees/spike")
    lib, neighbour = make_repo(repo / "trees/spike/lib"), make_repo(home / "neighbour")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo))
    assert find_project(str(lib), "session-1").root == str(repo / "trees/spike")
    assert find_project(str(neighbour), "session-1").root == str(neighbour)
    git(home, "init")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(home))
    assert find_project(str(neighbour), "session-1").root == str(neighbour)


@pytest.mark.parametrize(
    "config",
    [
        '[remote "origin"]\nURL=host:a\nurl=host:b',
        '[remote "origin"]\n url = "host:a b" ; why',
        '[remote "origin"] url = host:a',
        "[remote.origin]\nurl = host:a",
        '[remote "origin"]\nurl = host:a\\\nb',
        '[remote "origin"]\nurl = short:a\n[url "host:"]\ninsteadOf = short: # why',
        '[remote "origin"]\nurl = short:a\n[include]\npath = more',
    ],
)
def test_the_origin_is_the_one_that_git_uses(tmp_path, config):
    repo = make_repo(tmp_path / "app")
    (repo / ".git/more").write_text('[url "host:"]\ninsteadOf = "short:"\n')
    with open(repo / ".git/config", "a") as handle:
        handle.write(config + "\n")
    assert find_project(str(repo)).origins[0] == git(repo, "remote", "get-url", "origin")


def test_git_is_not_started_for_a_plain_origin(repo, home, monkeypatch):
    monkeypatch.setattr("dog_memory.core.git.git", None)
    assert find_project(str(repo)).remote == "example.com/team/app"


@pytest.mark.parametrize("status", [0, 2])
def test_apples_git_is_run_only_with_the_developer_tools(tmp_path, monkeypatch, status):
    for name in ("git", "xcode-select"):
        (tmp_path / name).write_text(f"#!/bin/sh\nexit {status}\n")
        (tmp_path / name).chmod(0o755)
    other = shutil.which("git")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert find_program("git") == (other if status else str(tmp_path / "git"))
