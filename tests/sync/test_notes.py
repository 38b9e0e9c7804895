"""What was learned from notes travels, though the notes lie at another path."""

import shutil

import pytest

from tests.kb.library import Notes
from tests.support.repos import git

TEXTS = {f"{name}.md": f"# {name}\n\nAll about {name}.\n" for name in ("locks", "vacuum", "roses")}
ALL = sorted(f"[Notes] {path}" for path in TEXTS)


@pytest.fixture
def learned(north):
    notes = Notes(north, north.home / "notes").write(TEXTS).add()
    notes.learn()
    north.sync()
    return notes


@pytest.fixture
def copy(south):
    return Notes(south, south.home / "elsewhere/wiki").write(TEXTS)


def memories(notes):
    found = notes("search", "--limit", "20", "conclusion")["memories"]
    return sorted(entry["title"] for entry in found)


@pytest.mark.parametrize("order", ["add sync", "sync add"])
def test_notes_are_not_paid_for_twice(north, south, learned, copy, remote, order):
    for step in order.split():
        copy.add() if step == "add" else south.sync()
    assert copy("scan")["pending"] == 0 and memories(copy) == ALL
    assert south.sync()["sent"] == 0
    for notes in (learned, copy):
        notes.write({"locks.md": "# locks\n\nRewritten.\n", "bees.md": "# bees\n"})
    assert sorted(copy.learn()) == ["bees.md", "locks.md"]
    south.sync(), north.sync()
    assert learned("scan")["pending"] == 0
    assert memories(learned) == memories(copy) == ["[Notes] bees.md", *ALL]
    assert str(north.home.parent.parent) not in git(remote, "log", "--patch", "main")
    assert not north.holds(str(copy.folder)) and not south.holds(str(learned.folder))


def test_notes_that_a_sync_brings_after_the_scan_are_not_offered(south, learned, copy):
    copy.write({"locks.md": "# locks\n\nRewritten.\n"}).add()
    assert copy("scan")["pending"] == 3
    south.sync()
    batch = copy("next")
    assert ([each["path"] for each in batch["files"]], batch["pending"]) == (["locks.md"], 1)


def test_a_note_that_one_machine_lacks_is_withdrawn_only_there(north, south, learned, copy):
    copy.add(), south.sync()
    (copy.folder / "roses.md").unlink()
    copy("scan", "--confirm-removals")
    south.sync(), north.sync()
    assert (memories(learned), memories(copy)) == (ALL, [ALL[0], ALL[2]])
    assert copy("scan")["removed"] == []
    assert copy.write(TEXTS)("scan")["pending"] == 0
    south.sync(), north.sync()
    assert memories(learned) == memories(copy) == ALL


def test_an_edit_and_a_move_that_arrive_late_are_not_paid_for(north, south, learned, copy):
    def change(notes):
        (notes.folder / "roses.md").rename(notes.folder / "garden.md")
        return notes.write({"locks.md": "# locks\n\nRewritten.\n"})

    copy.add(), south.sync(), copy("scan")
    assert change(learned).learn() == ["locks.md"]
    for _ in range(2):
        north.sync(), south.sync()
        assert copy("scan")["pending"] == learned("scan")["pending"] == 0
    assert change(copy)("scan")["pending"] == 0
    assert memories(copy) == memories(learned) == ALL


def test_a_base_that_is_removed_here_stays_there(north, south, learned, copy):
    copy.add(), south.sync()
    south("kb", "remove", copy.folder, "--purge")
    south.sync(), north.sync()
    assert memories(learned) == ALL and not south.holds("A conclusion")


def test_what_was_left_out_before_it_travelled_stays_here(north, remote):
    notes = Notes(north, north.home / "notes").write(TEXTS).add()
    notes.learn()
    notes.write({"roses.md": "---\ndog: false\n---\n"})
    north.sync()
    sent = git(remote, "log", "--patch", "main")
    assert "locks.md" in sent and "roses.md" not in sent


def test_two_clones_of_a_base_keep_their_memories(north, learned):
    clone = Notes(north, north.home / "clone").write(TEXTS).add()
    clone("scan")
    before = (north.home / ".keep-learning/memory.jsonl").read_text().count("[Notes]")
    north.sync()
    assert (north.home / ".keep-learning/memory.jsonl").read_text().count("[Notes]") == before == 6


def test_other_notes_are_another_base(north, south, learned):
    other = Notes(south, south.home / "notes").write({"locks.md": "# Doors\n"}).add()
    south.sync()
    assert other.learn() == ["locks.md"]
    south.sync(), north.sync()
    assert learned("scan")["pending"] == 0 and memories(learned) == ALL


@pytest.mark.parametrize("order", ["add sync", "sync add"])
def test_a_lost_knowledge_folder_comes_back(north, learned, order):
    shutil.rmtree(north.home / ".keep-learning")
    for step in order.split():
        learned.add() if step == "add" else north.sync()
    assert learned("scan")["pending"] == 0 and memories(learned) == ALL
