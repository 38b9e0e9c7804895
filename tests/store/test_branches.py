"""Marks that depend on the checkout: other branches, and files outside a sparse one."""

import pytest

from tests.support.repos import commit, git

MARK = "Saved on branch spike."


@pytest.fixture
def spike(dog, repo):
    git(repo, "checkout", "-qb", "spike")
    (repo / "fast.sh").write_text("make\n")
    commit(repo)
    dog.save("Build with the fast script")
    git(repo, "checkout", "-q", "main")
    (repo / "other.txt").write_text("Main moved on\n")
    commit(repo)


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize("how", [["merge", "--no-edit"], ["merge", "--squash"], ["cherry-pick"]])
def test_a_merged_branch_is_not_named(dog, repo, spike, how, is_deleted):
    assert MARK in dog("search").stdout
    git(repo, *how, "spike")
    commit(repo)
    if is_deleted:
        git(repo, "branch", "-D", "spike")
    assert MARK not in dog("search").stdout


def test_an_abandoned_branch_is_still_named(dog, repo, spike):
    git(repo, "branch", "-D", "spike")
    assert MARK in dog("search").stdout


def test_a_file_outside_a_sparse_checkout_is_not_gone(dog, repo):
    for folder in ("web", "api"):
        (repo / folder).mkdir()
        (repo / folder / "main.py").write_text(folder)
    commit(repo)
    dog.save("The rate limit lives there", files=["api/main.py"])
    git(repo, "sparse-checkout", "set", "web")
    assert dog.json("search")[0]["flags"] == []


def test_a_rule_outlives_a_change_to_its_file(dog, repo):
    (repo / "setup.cfg").write_text("a")
    dog.save("A fact", files=["setup.cfg"])
    dog.save("A rule", files=["setup.cfg", "tests/test_*.py"], kind="rule")
    (repo / "setup.cfg").write_text("b")
    assert [each["flags"] for each in dog.json("search")] == [[], ["changed"]]
