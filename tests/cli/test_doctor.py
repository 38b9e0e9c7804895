import platform
import sqlite3

import pytest

from dog_memory.core.failures import log_failure
from dog_memory.edits import journal
from dog_memory.edits.journal import Edit
from tests.learnings.stores import add_core_memory, add_lines, add_team_file, six_keys, store_in
from tests.support.repos import git


def faults(dog):
    """What a failing doctor finds."""
    assert dog("doctor", check=False).returncode == 1
    return dog.json("doctor", check=False)["faults"]


def test_a_new_user_has_no_faults(dog):
    told = dog("doctor").stdout
    assert "known by its remote example.com/team/app" in told
    assert "~/.dog/projects/git@example-com-team-app-git/learnings.jsonl: named after the" in told
    assert told.endswith("No faults found.\n")


def test_it_counts_entries_and_the_brief_and_names_its_programs(dog, home, repo):
    dog.save("One"), dog.save("Two"), dog.save("Everywhere", scope="global")
    add_team_file(repo, "theirs", six_keys("Theirs"))
    add_core_memory(home, "From the notes")
    dog("mute", "theirs")
    found = dog.json("doctor")
    assert found["counts"] == {"project": 2, "team": 1, "global": 1, "knowledge": 1, "muted": 1}
    assert found["brief"]["characters"] == len(dog.context("SessionStart", source="startup")) > 0
    assert found["python"]["version"] == platform.python_version()
    assert found["sqlite"]["version"] == sqlite3.sqlite_version


def test_it_says_why_a_folder_is_read(dog, repo, tmp_path):
    dog.save("One")
    git(repo, "remote", "set-url", "origin", "https://example.com/team/app")
    git(repo, "worktree", "add", "--quiet", tmp_path / "tree")
    told = dog("doctor", cwd=tmp_path / "tree").stdout
    assert f"a worktree of {repo}" in told and "git@example-com-team-app-git: same remote" in told


def test_a_password_in_an_old_folders_name_is_not_printed(dog, home):
    store = store_in(home, "https---bot-FAKE@example-com-team-app")
    add_lines(store, six_keys("Old"), "unreadable")
    told = dog("doctor", check=False).stdout + dog("doctor", "--json", check=False).stdout
    assert "*@example-com-team-app" in told and "FAKE" not in told


def test_unreadable_lines_are_a_fault_with_their_numbers(dog, home):
    add_lines(store_in(home), six_keys("One"), "text", six_keys("Two"), {"no": "title"})
    (fault,) = faults(dog)
    assert "2 unreadable lines: 2, 4. Make each a UTF-8 JSON object" in fault


def test_a_damaged_index_is_rebuilt_and_is_no_fault(dog, home):
    dog.save("One")
    next(home.glob(".dog/cache/entries-*")).write_bytes(b"garbage" * 1000)
    states = [dog.json("doctor")["indexes"][0]["state"] for _ in range(2)]
    assert states == ["was damaged, rebuilt", "up to date"]


def test_a_waiting_draft_is_named(dog, home):
    add_lines(home / ".dog/inbox/draft.json", {"title": "Not yet"})
    assert "Not stored yet: ~/.dog/inbox/draft.json" in dog("doctor").stdout


def test_one_hook_failure_is_shown_and_several_are_a_fault(dog):
    log_failure("SessionStart", ValueError("no luck"))
    assert "SessionStart: ValueError: no luck" in dog("doctor").stdout
    for _ in range(2):
        log_failure("SessionStart", ValueError("no luck"))
    assert "3 failures in the last day" in faults(dog)[0]


@pytest.mark.parametrize(
    ("path", "content", "remedy"),
    [
        (".dog/config.json", "{", "Mend or remove it."),
        (".dog/config.json", '{"recal": false}', "Rename or remove it."),
        (".dog/inbox", "", "Move it out of the way."),
        (".dog", "", "Move it out of the way."),
        (".keep-learning/config.json", "{", "Mend or remove it."),
        (".keep-learning/config.json", '{"path": "~/unmounted"}', "Mount or restore it"),
    ],
)
def test_a_fault_names_its_remedy(dog, home, path, content, remedy):
    (home / path).parent.mkdir(exist_ok=True)
    (home / path).write_text(content)
    assert any(remedy in fault for fault in faults(dog))


def test_a_store_that_is_a_folder_is_a_fault(dog, home):
    store_in(home).mkdir(parents=True)
    assert "learnings.jsonl is not a file" in faults(dog)[0]


@pytest.mark.parametrize(
    ("is_committed", "outcome", "content"),
    [(False, "was rolled back", b"old\n"), (True, "is now finished", b"old\nnew\n")],
)
def test_an_interrupted_apply_is_settled(dog, repo, is_committed, outcome, content):
    edit = Edit(str(repo / "CLAUDE.md"), b"old\n", b"old\nnew\n")
    record = journal.AppliedPlan("abcd1234", 1, "2026-01-05", str(repo), str(repo), [edit], [])
    journal.begin(record)
    (repo / "CLAUDE.md").write_bytes(edit.after)
    if is_committed:
        journal.commit(record)
    assert outcome in dog("doctor").stdout
    assert (repo / "CLAUDE.md").read_bytes() == content
    assert dog.json("doctor")["recovered"] == []


def test_a_broken_trigger_is_named(dog, home):
    add_lines(store_in(home), six_keys("No logs", triggers=[{"edit": "*.ts", "adds": "log("}]))
    (note,) = [each for each in dog.json("doctor")["notes"] if '"No logs"' in each]
    assert "trigger 1" in note and "dog forget " in note


def test_a_conflict_copy_is_named(dog, home):
    dog.save("One")
    add_lines(store_in(home).with_name("learnings (conflicted copy).jsonl"), six_keys("Two"))
    (home / ".dog/projects (conflicted copy)").mkdir()
    told = dog("doctor").stdout
    assert "learnings (conflicted copy).jsonl" in told and "projects (conflicted copy) is" in told


def test_a_team_folder_outside_a_sparse_checkout_is_named(dog, repo):
    add_team_file(repo, "theirs", six_keys("Theirs"))
    git(repo, "add", ".")
    git(repo, "commit", "--quiet", "-m", "Share")
    git(repo, "sparse-checkout", "set", "--cone", "web")
    assert "git sparse-checkout add .dog" in dog("doctor").stdout
    git(repo, "sparse-checkout", "add", ".dog")
    assert "sparse-checkout" not in dog("doctor").stdout and dog.titles() == ["Theirs"]
