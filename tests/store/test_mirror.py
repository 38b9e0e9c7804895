"""The file is the truth, whoever changes it and whenever."""

import json
import os
import random
import shutil

import pytest

from dog_memory.core import files
from dog_memory.store.entries import FORGOTTEN, Entries
from tests.support.stores import entries_in, line, write_store


def opened(path):
    return Entries(str(path), "project")


def listed(path):
    place = opened(path)
    return {found.id: found.entry["title"] for found in place.newest(place.selection())}


def forget(path, entry_id):
    place = opened(path)
    with place:
        place.write(retire=[place.with_id(entry_id)], reason=FORGOTTEN)


def by_appending(path):
    with path.open("a") as handle:
        handle.write(line("By hand"))


def in_place(path):
    path.write_text(line("By hand") + path.read_text())


def by_renaming(path):
    path.with_name("draft").write_text(path.read_text() + line("By hand"))
    path.with_name("draft").replace(path)


@pytest.mark.parametrize("edit", [by_appending, in_place, by_renaming])
@pytest.mark.parametrize("sync", [1, 2, 3, 4], ids="sync {}".format)
def test_a_hand_edit_during_a_forget_is_kept_and_found(monkeypatch, edit, sync):
    path = write_store(line("Goes", id="a"), line("Stays", id="b"))
    fsync, calls = os.fsync, iter(range(1, 99))

    def interrupted(descriptor):
        fsync(descriptor)
        if next(calls) == sync:
            edit(path)

    monkeypatch.setattr(os, "fsync", interrupted)
    forget(path, "a")
    assert {each["title"] for each in entries_in(path)} == {"Stays", "By hand"}
    assert set(listed(path).values()) == {"Stays", "By hand"}


def test_a_hand_edit_during_a_save_is_found(monkeypatch):
    path = write_store(line("Port 3000"))
    place = opened(path)
    monkeypatch.setattr(os, "fsync", lambda _: path.write_text(path.read_text().replace("3", "44")))
    with place:
        place.write([json.loads(line("New"))])
    assert set(listed(path).values()) == {"Port 44000", "New"}


def test_a_forget_that_fails_leaves_no_history(monkeypatch):
    path = write_store(line("Stays", id="a"))

    def full(*_):
        raise OSError(28, "full")

    monkeypatch.setattr(files, "replace", full)
    with pytest.raises(OSError, match="full"):
        forget(path, "a")
    assert (opened(path).history(), listed(path)) == ([], {"a": "Stays"})


def test_ids_never_depend_on_what_the_cache_has_seen(home):
    chance, path = random.Random(1), write_store()
    for step in range(60):
        lines = path.read_text().splitlines(keepends=True)
        before = listed(path)
        if before and step % 3 == 0:
            forget(path, gone := chance.choice(sorted(before)))
            assert listed(path) == {key: before[key] for key in before if key != gone}
            continue
        lines.append(line(f"Line {step}", id=chance.choice("ab")))
        chance.shuffle(lines)
        path.write_text("".join(lines))
        followed = listed(path)
        shutil.rmtree(home / ".dog/cache")
        assert listed(path) == followed


def test_history_is_in_the_order_of_its_lines_whatever_the_clock_said(dog):
    path = write_store()
    stamps = {"First": "2099-01-01T00:00:00Z", "Second": "2020-01-01T00:00:00Z"}
    past = (
        line(title, id="abcd", retired="forgotten", retired_ts=ts) for title, ts in stamps.items()
    )
    path.with_name("history.jsonl").write_text("".join(past))
    assert dog.json("restore", "abcd")["title"] == "Second"


def test_an_entry_is_forgotten_after_it_has_moved_whatever_the_clock_said(dog, home):
    entry = dog.save("Before the move", scope="global")
    dog.save("After the move", replaces=entry["id"], scope="project")
    dog("forget", entry["id"])
    history = home / ".dog/global/history.jsonl"
    history.write_text(history.read_text().replace('"retired_ts":"2', '"retired_ts":"3'))
    assert dog.json("restore", entry["id"])["title"] == "After the move"


@pytest.mark.parametrize(("scope", "mark"), [("project", " (conflicted copy)"), ("global", "-PC7")])
def test_a_conflict_copy_of_a_folder_adds_only_what_is_new(dog, home, scope, mark):
    both = dog.save("On both machines", scope=scope)
    [store] = (home / ".dog").rglob("learnings.jsonl")
    copy = shutil.copytree(store.parent, f"{store.parent}{mark}")
    with open(f"{copy}/learnings.jsonl", "a") as handle:
        handle.write(line("On the laptop"))
    assert dog.titles() == ["On both machines", "On the laptop"]
    dog("forget", both["id"])
    assert dog.titles() == ["On the laptop"]


def test_what_was_forgotten_does_not_return_in_a_late_conflict_copy(dog, home, tmp_path):
    forgotten, _ = dog.save("Forgotten here"), dog.save("Kept")
    [store] = (home / ".dog").rglob("learnings.jsonl")
    copy = shutil.copytree(store.parent, tmp_path / "copy")
    dog("forget", forgotten["id"])
    copy.rename(f"{store.parent} (conflicted copy 2026-03-02)")
    assert dog.titles() == ["Kept"]
