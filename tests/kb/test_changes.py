"""What a scan finds changed, and what becomes of memories when their sources move or go."""

import shutil
import unicodedata

import pytest

from tests.kb.library import Notes, contents_of, kept_at, memory, stored, summary_of
from tests.support.repos import commit, git

ALL = ["db/locks.md", "db/vacuum.md", "garden.md"]


def test_every_file_is_pending_in_a_clean_repository(tracked):
    scan = tracked("scan")
    assert (scan["added"], scan["changed"], scan["pending"]) == (ALL, [], 3)
    assert not kept_at("last-commit").exists()


def test_every_file_is_pending_in_a_repository_with_no_commits(notes):
    git(notes.folder, "init", "--quiet")
    assert notes.learn() == ALL
    assert not kept_at("last-commit").exists()


def test_odd_names_come_back_as_paths_that_open(tracked):
    names = ["学习.md", "my notes.md", "[.md", unicodedata.normalize("NFD", "café.md"), "-a, b.MD"]
    commit(tracked.folder, {name: f"Note number {n}\n" for n, name in enumerate(names)})
    assert set(tracked.learn()) == {*names, *ALL}
    assert all((tracked.folder / each["files"][0]).exists() for each in tracked.memories().values())
    assert tracked("read", "café.md")["text"] == "Note number 3\n"


def test_a_rename_is_followed_a_removal_withdrawn_and_a_new_folder_listed(tracked):
    tracked.learn()
    git(tracked.folder, "mv", "db/locks.md", "locking.md")
    git(tracked.folder, "rm", "--quiet", "garden.md")
    tracked.write({"new/a.md": "One\n", "new/deep/b.md": "Two\n"})

    scan = tracked("scan")

    assert scan["renamed"] == [["db/locks.md", "locking.md"]]
    assert (scan["removed"], scan["added"]) == (["garden.md"], ["new/a.md", "new/deep/b.md"])
    cited = [each["files"] for each in tracked.memories().values()]
    assert sorted(cited) == [["db/vacuum.md"], ["locking.md"]]
    assert {each["path"] for each in stored("index.jsonl")} == {"db/vacuum.md", "locking.md"}
    assert (tracked.hits("lock_timeout"), tracked.hits("tomatoes")) == (["locking.md"], [])
    again = tracked("scan")
    assert (again["renamed"], again["removed"], again["pending"]) == ([], [], 2)


def test_a_dirty_file_is_learned_once_and_again_when_reverted(tracked):
    tracked.learn()
    tracked.write({"garden.md": "# Garden\n\nMulch.\n"})
    assert tracked.learn() == ["garden.md"]
    assert tracked("scan")["pending"] == 0
    git(tracked.folder, "checkout", "garden.md")
    assert tracked("scan")["changed"] == ["garden.md"]


def test_a_touch_other_line_ends_and_a_lost_cache_are_no_change(notes, home):
    notes.learn()
    (notes.folder / "garden.md").touch()
    locks = notes.folder / "db/locks.md"
    locks.write_bytes(locks.read_bytes().replace(b"\n", b"\r\n"))
    assert notes("scan")["pending"] == 0
    shutil.rmtree(home / ".dog/cache")
    assert notes("scan")["pending"] == 0


def test_two_files_that_swap_names_are_both_still_known(notes):
    notes.learn()
    one, other = notes.folder / "db/locks.md", notes.folder / "db/vacuum.md"
    notes.write({"db/locks.md": other.read_text(), "db/vacuum.md": one.read_text()})
    assert notes("scan")["changed"] == ["db/locks.md", "db/vacuum.md"]
    assert len(notes.memories()) == 3


def test_a_memory_goes_with_its_last_source_and_returns_with_the_content(notes):
    notes("scan")
    shared = memory("[Postgres] Upkeep", "db/locks.md", "db/vacuum.md")
    notes.record(map(summary_of, notes("next")["files"]), [shared])
    text = (notes.folder / "db/vacuum.md").read_text()
    (notes.folder / "db/locks.md").unlink()
    notes("scan")
    assert notes.memories()["[Postgres] Upkeep"]["files"] == ["db/vacuum.md"]
    (notes.folder / "db/vacuum.md").unlink()
    notes("scan")
    assert notes.memories() == {}
    assert stored("history.jsonl")[-1]["retired"] == "withdrawn"

    scan = notes.write({"moved.md": text})("scan")

    assert (scan["returned"], scan["pending"]) == (["moved.md"], 0)
    assert notes.memories()["[Postgres] Upkeep"]["files"] == ["moved.md"]
    assert "Restored: [Postgres] Upkeep" in notes.text("report")


def test_a_forgotten_memory_does_not_come_back_by_itself(notes, dog):
    notes.learn()
    dog("forget", notes.memories()["[Notes] garden.md"]["id"])
    garden = notes.folder / "garden.md"
    text = garden.read_text()
    garden.unlink()
    notes("scan")
    garden.write_text(text)
    notes("scan")
    garden.write_text(text + "More.\n")
    assert notes.learn() == ["garden.md"]
    assert "[Notes] garden.md" not in notes.memories()


def test_a_note_that_turns_private_takes_its_memory_along(notes):
    notes.learn()
    notes.write({"garden.md": "---\ndog: false\n---\nTomatoes want deep watering.\n"})
    assert notes.hits("tomatoes") == []
    assert notes("scan")["removed"] == ["garden.md"]
    assert "[Notes] garden.md" not in notes.memories()


def test_a_file_that_is_damaged_for_a_while_keeps_its_memory(notes):
    notes.learn()
    assert "garden.md" in notes.write({"garden.md": b"\0\1\2\3" * 99}).skipped()
    assert len(notes.memories()) == 3


@pytest.mark.parametrize("leaves_a_mount_point", [False, True])
def test_an_unmounted_folder_withdraws_nothing(notes, tmp_path, leaves_a_mount_point):
    notes.learn()
    notes.folder.rename(tmp_path / "away")
    if leaves_a_mount_point:
        notes.folder.mkdir()
    scan = notes("scan")
    assert scan["removed"] == [] and "ount" in scan["notes"][0]
    assert len(notes.memories()) == 3
    (tmp_path / "away").replace(notes.folder)
    assert notes("scan")["pending"] == 0


def test_a_half_finished_sync_withdraws_nothing_until_it_is_confirmed(notes):
    notes.write({f"sync/{n}.md": f"Note {n}\n" for n in range(9)}).learn()
    shutil.rmtree(notes.folder / "sync")
    scan = notes("scan")
    assert scan["removed"] == [] and "9 of 12 files have vanished" in scan["notes"][0]
    assert len(notes.memories()) == 12
    assert len(notes("scan", "--confirm-removals")["removed"]) == 9
    assert len(notes.memories()) == 3


def test_many_files_deleted_through_git_need_no_confirmation(tracked):
    commit(tracked.folder, {f"old/{n}.md": f"Note {n}\n" for n in range(9)})
    tracked.learn()
    git(tracked.folder, "rm", "-r", "--quiet", "old")
    commit(tracked.folder)
    assert len(tracked("scan")["removed"]) == 9


def test_learning_leaves_the_folder_and_its_repository_as_they_were(tracked):
    tracked.write({"draft.md": "Untracked\n"})
    before = contents_of(tracked.folder)
    assert len(tracked.learn("--newest", 9)) == 4
    tracked("report")
    assert contents_of(tracked.folder) == before


def test_two_bases_with_the_same_paths_and_titles_stay_apart(notes, dog, tmp_path):
    other = Notes(dog, tmp_path / "work").write({"garden.md": "Hedges\n", "b.md": "B\n"}).add()
    assert (other.learn(), notes.learn()) == (["b.md", "garden.md"], ALL)
    (other.folder / "garden.md").unlink()
    other("scan")
    assert (len(other.memories()), len(notes.memories())) == (1, 3)
    assert notes("scan")["pending"] == 0
    assert "Give --base" in dog("kb", "scan", check=False).stderr


def test_a_subfolder_of_a_repository_has_its_own_paths_and_ignores(dog, repo):
    commit(repo, {"docs/a.md": "A\n", "src/b.py": "b = 1\n", ".gitignore": "*.gen.md\n"})
    docs = Notes(dog, repo / "docs").write({"x.gen.md": "Generated\n"}).add()
    assert docs.learn() == ["a.md"]
    commit(repo, {"src/b.py": "b = 2\n"})
    assert docs("scan")["pending"] == 0
    assert kept_at("last-commit").read_text().strip() == git(repo, "rev-parse", "HEAD")


def test_a_fresh_clone_of_rewritten_history_relearns_only_what_differs(tracked):
    tracked.learn()
    shutil.rmtree(tracked.folder / ".git")
    git(tracked.folder, "init", "--quiet")
    commit(tracked.folder, {"garden.md": "Rewritten\n"}, "Squash")
    assert tracked.learn() == ["garden.md"]
    assert kept_at("last-commit").read_text().strip() == git(tracked.folder, "rev-parse", "HEAD")


def test_with_only_a_last_commit_its_diff_and_the_dirty_files_come_first(tracked):
    kept_at("last-commit").write_text(git(tracked.folder, "rev-parse", "HEAD") + "\n")
    commit(tracked.folder, {"garden.md": "Committed\n"})
    tracked.write({"zebra.md": "Untracked\n"})
    assert tracked.learn() == ["garden.md", "zebra.md", "db/locks.md", "db/vacuum.md"]


def test_a_conflict_copy_of_the_summaries_is_named(notes):
    notes.learn()
    for name in ("index (1).jsonl", "index.jsonl.bak"):
        shutil.copy(kept_at("index.jsonl"), kept_at(name))
    (note,) = notes("scan")["notes"]
    assert "index (1).jsonl is a copy that dog does not read" in note


@pytest.mark.parametrize("ending", [b"", b"\nnot a record", b"\nnot a record\n"])
def test_a_rename_keeps_what_was_added_to_the_summaries_by_hand(notes, ending):
    notes.learn()
    lines = kept_at("index.jsonl").read_bytes()
    kept_at("index.jsonl").write_bytes(lines + b"a remark\n" + lines.rstrip() + ending)
    (notes.folder / "db/locks.md").rename(notes.folder / "locks.md")
    assert notes("scan")["renamed"] == [["db/locks.md", "locks.md"]]
    after = kept_at("index.jsonl").read_bytes().splitlines()
    others = [line for line in after if not line.startswith(b"{")]
    assert (others, len(after) - len(others)) == ([b"a remark", *ending.splitlines()[1:]], 3)
    assert notes("scan")["pending"] == 0
