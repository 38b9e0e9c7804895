"""A base that is moved or cloned is known by its content."""

import json
import shutil

import pytest

from tests.kb.library import Notes, files_holding, kept_at, stored
from tests.support.launcher import LAUNCHER


def moved(notes):
    return Notes(notes.dog, notes.folder.rename(notes.folder.with_name("elsewhere")))


def ids(notes):
    return {title: (each["id"], each["ts"]) for title, each in notes.memories().items()}


def test_a_moved_base_keeps_its_memories_and_settings(notes, dog):
    notes.write({"diary.md": "Private"}).add("--exclude", "diary.md", "--here").learn()
    before, new = ids(notes), moved(notes).write({"garden.md": "Rewritten"})
    assert "memories were moved here" in dog("kb", "add", new.folder).stdout
    (state,) = dog.json("kb", "status")["bases"]
    assert (state["path"], state["exclude"]) == (str(new.folder), ["diary.md"]) and state[
        "projects"
    ]
    assert ids(new) == before and new("scan")["changed"] == ["garden.md"]
    assert new.learn() == ["garden.md"] and len(new.memories()) == 3
    assert all(name.endswith(".db") for name in files_holding(str(notes.folder)))


def test_a_base_that_was_removed_returns_in_another_place(notes, dog):
    notes.learn()
    before, new = ids(notes), moved(notes)
    dog("kb", "remove", notes.folder)
    assert new.add().learn() == [] and ids(new) == before


def test_a_path_that_was_changed_by_hand_is_followed_by_the_scan(notes):
    notes.learn()
    new = moved(notes)
    kept_at("config.json").write_text(json.dumps({"path": str(new.folder)}))
    assert new("scan")["pending"] == 0 and len(new.memories()) == 3


def test_lines_from_another_machine_change_in_nothing_but_their_base(notes):
    notes.learn()
    before = stored("index.jsonl"), notes.memories()
    for name in ("index.jsonl", "memory.jsonl"):
        lines = (each | {"base": "synced:0123456789"} for each in stored(name))
        kept_at(name).write_text("".join(json.dumps(each) + "\n" for each in lines))
    assert notes("scan")["pending"] == 0
    assert (stored("index.jsonl"), notes.memories()) == before


def test_a_clone_is_not_learned_again_and_then_goes_its_own_way(notes, dog, tmp_path):
    notes.learn()
    clone = Notes(dog, shutil.copytree(notes.folder, tmp_path / "clone")).add()
    assert clone.learn() == notes.learn() == []
    (clone.folder / "garden.md").unlink()
    assert clone.learn() == clone.learn() == []
    assert (len(clone.memories()), len(notes.memories())) == (2, 3)


def test_a_clone_does_not_learn_what_the_user_had_forgotten(notes, dog, tmp_path):
    notes.learn()
    dog("forget", notes.memories()["[Notes] garden.md"]["id"])
    clone = Notes(dog, shutil.copytree(notes.folder, tmp_path / "clone")).add()
    assert clone.write({"garden.md": "Rewritten"}).learn() == ["garden.md"]
    assert len(clone.memories()) == 2


@pytest.mark.parametrize("others", [{}, {"db/locks.md": "Other", "db/vacuum.md": "Other"}])
def test_another_folder_takes_nothing_from_a_missing_base(notes, dog, tmp_path, others):
    notes.write({"README.md": "# Notes"}).learn()
    shutil.rmtree(notes.folder)
    other = Notes(dog, tmp_path / "work").write({"README.md": "# Notes", **others}).add()
    assert other("scan")["pending"] == 1 + len(others) and len(notes.memories()) == 4


def test_the_approval_names_the_settings_that_a_moved_base_keeps(notes, dog):
    notes.add("--exclude", "db").learn()
    command = f'"{LAUNCHER}" kb add {moved(notes).folder}'
    answer = dog.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
    assert "Leaves out: db" in answer["hookSpecificOutput"]["permissionDecisionReason"]


def test_a_moved_clone_takes_its_own_memories_and_a_removed_one_keeps_them(notes, dog, tmp_path):
    notes.learn()
    clone = Notes(dog, shutil.copytree(notes.folder, tmp_path / "clone")).add()
    before, clone = ids(clone), moved(clone).add()
    assert ids(clone) == before and len(dog.json("kb", "status")["bases"]) == 2
    dog("kb", "remove", clone.folder)
    assert notes("scan")["notes"] == []
    assert clone.add().learn() == [] and ids(clone) == before
