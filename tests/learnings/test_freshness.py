import os
from pathlib import Path

import pytest

from dog_memory.store.freshness import MAX_HASHED_BYTES
from tests.learnings.stores import add_core_memory, add_lines, six_keys, store_in
from tests.support.repos import commit, git, make_repo

CODE = "".join(f"setting_{number} = {number}\n" for number in range(30))
TITLE = "The connection pool is small"


@pytest.fixture(params=["saved by dog", "six keys"])
def cited(request, dog, repo, home):
    """A file that one learning cites."""
    head = commit(repo, {"src/db.py": CODE})
    if request.param == "six keys":
        add_lines(store_in(home), six_keys(TITLE, files=["src/db.py"], commit_sha=head))
    else:
        dog.save(TITLE, files=["src/db.py"])
    return repo / "src/db.py"


def flags(dog, **options):
    (entry,) = dog.json("search", **options)
    return entry["flags"]


def test_a_touch_another_commit_and_other_line_ends_are_no_change(dog, repo, cited):
    os.utime(cited, (1, 1))
    commit(repo, {"other.py": "pass\n"})
    assert flags(dog) == []
    cited.write_bytes(CODE.replace("\n", "\r\n").encode())
    assert flags(dog) == []


def test_an_edit_of_the_same_size_and_time_is_a_change_until_it_is_reverted(dog, cited):
    before = cited.stat()
    cited.write_text(CODE.replace("= 1", "= 7"))
    os.utime(cited, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Since it was saved: src/db.py has changed." in dog("search").stdout
    cited.write_text(CODE)
    assert flags(dog) == []


@pytest.mark.parametrize("how", ["untracked", "committed", "edited and committed"])
def test_a_move_names_the_new_place(dog, repo, cited, how):
    cited.rename(repo / "data base.py")
    if "committed" in how:
        commit(repo, {"data base.py": CODE + "more = 1\n" * ("edited" in how)})
    assert flags(dog) == ["moved"]
    assert "src/db.py has moved to data base.py" in dog("search").stdout


def test_a_deleted_file_is_missing(dog, cited):
    cited.unlink()
    assert flags(dog) == ["missing"]


def test_every_way_of_showing_says_so(dog, cited):
    cited.write_text("rewritten\n")
    (entry,) = dog.json("search")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(cited)}}
    shown = [
        dog("show", entry["id"]).stdout,
        dog.context("SessionStart", source="startup"),
        dog.context("UserPromptSubmit", session_id="2", prompt="why is the connection pool small"),
        dog.context("PostToolUse", session_id="3", **read),
    ]
    assert ["src/db.py has changed" in text for text in shown] == [True] * 4


def test_confirming_takes_the_file_as_it_is_now(dog, cited):
    cited.write_text("rewritten\n")
    dog("save", "-", stdin={"replaces": dog.json("search")[0]["id"]})
    assert flags(dog) == []


def test_a_file_that_was_dirty_when_saved_is_compared_with_what_was_seen(dog, repo):
    (repo / "README.md").write_text("edited\n")
    dog.save(TITLE, files=["README.md"])
    commit(repo)
    assert flags(dog) == []


@pytest.mark.parametrize("commit_sha", ["", "0000000", "--output=x", "HEAD~1"])
def test_without_a_known_commit_only_absence_is_told(dog, repo, home, commit_sha):
    commit(repo, {"README.md": "edited\n"})
    add_lines(store_in(home), six_keys(TITLE, files=["README.md", "gone"], commit_sha=commit_sha))
    assert dog.json("search")[0]["notices"] == ["Since it was saved: gone is gone."]
    assert git(repo, "status", "--porcelain") == ""


def test_files_that_git_keeps_in_another_form_have_not_changed(dog, repo, home):
    git(repo, "config", "filter.shout.clean", "tr a-z A-Z")
    (repo / "CLAUDE.md").symlink_to("README.md")
    (repo / "run.bat").write_bytes(b"one\r\ntwo\r\n")
    head = commit(repo, {".gitattributes": "*.bin filter=shout\n", "model.bin": "weights\n"})
    files = ["CLAUDE.md", "./run.bat", "model.bin"]
    add_lines(store_in(home), six_keys(TITLE, files=files, commit_sha=head))
    assert flags(dog) == []
    for name in files:
        (repo / name).write_text("other\n")
    assert dog("search").stdout.count("has changed") == 3


def test_a_very_large_file_is_judged_by_its_size(dog, repo):
    (repo / "dump.sql").touch()
    os.truncate(repo / "dump.sql", MAX_HASHED_BYTES + 1)
    dog.save(TITLE, files=["dump.sql"])
    assert flags(dog) == []
    os.truncate(repo / "dump.sql", MAX_HASHED_BYTES + 2)
    assert flags(dog) == ["changed"]


def test_another_branch_is_named(dog, repo):
    git(repo, "switch", "--quiet", "-c", "feature/pool")
    dog.save(TITLE)
    assert "branch" not in dog("search").stdout
    git(repo, "switch", "--quiet", "main")
    assert "Saved on branch feature/pool." in dog("search").stdout
    assert "Saved on branch feature/pool." in dog.context("SessionStart", source="startup")


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
@pytest.mark.parametrize("afterwards", ["nothing", "deleted", "edited here", "continued"])
def test_a_merged_branch_is_not_named(dog, repo, how, afterwards):
    git(repo, "switch", "--quiet", "-c", "spike")
    commit(repo, {"fast.sh": "one\n"})
    dog.save(TITLE)
    git(repo, "switch", "--quiet", "main")
    commit(repo, {"other.txt": "meanwhile\n"})
    assert "Saved on branch spike." in dog("search").stdout
    steps = {"merge": ["merge"], "squash": ["merge", "--squash"], "rebase": ["cherry-pick"]}
    git(repo, *steps[how], "spike")
    commit(repo)
    if afterwards == "deleted":
        git(repo, "branch", "-D", "spike")
    elif afterwards == "edited here":
        commit(repo, {"fast.sh": "two\n"})
    elif afterwards == "continued":
        git(repo, "switch", "--quiet", "spike"), commit(repo, {"more.sh": "more\n"})
        git(repo, "switch", "--quiet", "main")
    assert "branch" not in dog("search").stdout


def test_what_was_saved_before_a_branchs_first_commit_waits_for_that(dog, repo):
    git(repo, "switch", "--quiet", "-c", "spike")
    dog.save(TITLE)
    commit(repo, {"fast.sh": "one\n"})
    git(repo, "switch", "--quiet", "main")
    assert "Saved on branch spike." in dog("search").stdout
    git(repo, "merge", "spike")
    assert "branch" not in dog("search").stdout


def test_what_lies_outside_a_sparse_checkout_is_not_gone(dog, repo):
    head = commit(repo, {"api/limits.py": CODE, "web/page.py": ""})
    add_lines(
        store_in(Path.home()), six_keys(TITLE, files=["api/limits.py", "api"], commit_sha=head)
    )
    git(repo, "sparse-checkout", "set", "web")
    assert flags(dog) == []


def test_a_folder_outside_git_is_checked_too(dog, tmp_path):
    folder = tmp_path / "plain"
    folder.mkdir()
    (folder / "db.py").write_text(CODE)
    dog.save(TITLE, files=["db.py"], cwd=folder)
    (folder / "db.py").rename(folder / "pool.py")
    assert flags(dog, cwd=folder) == ["moved"]


def test_a_global_learning_is_not_judged_by_another_projects_files(dog, tmp_path):
    dog.save(TITLE, files=["README.md"], scope="global")
    assert flags(dog, cwd=make_repo(tmp_path / "other")) == []


def test_a_core_memory_is_judged_by_its_note(dog, home):
    memory_id, note = add_core_memory(home, TITLE)["id"], home / "notes/ops.md"

    def notices():
        return "".join(dog.json("show", memory_id)["notices"])

    assert notices() == ""
    moved = note.rename(note.with_name("running.md"))
    assert "ops.md has moved to running.md" in notices()
    moved.unlink()
    assert "ops.md is gone" in notices()
    note.write_text("Rewritten\n")
    assert "ops.md has changed" in notices()
    dog("save", "-", stdin={"replaces": memory_id})
    assert notices() == ""
    note.parent.rename(home / "unmounted")
    assert notices() == ""


def test_a_core_memory_without_fingerprints_is_judged_from_its_bases_commit(dog, home):
    base = make_repo(home / "wiki") / "team"
    head = commit(base.parent, {"team/ops.md": CODE})
    keys = {"base": str(base), "commit_sha": head, "fingerprints": None}
    memory_id = add_core_memory(home, TITLE, **keys)["id"]
    assert dog.json("show", memory_id)["flags"] == []
    commit(base.parent, {"team/ops.md": CODE + "more\n"})
    assert dog.json("show", memory_id)["flags"] == ["changed"]
    git(base, "mv", "ops.md", "running.md")
    assert "ops.md has moved to running.md" in dog("show", memory_id).stdout
