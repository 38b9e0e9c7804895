import errno
import itertools
import os

import pytest

from dog_memory.core.errors import DogError
from dog_memory.edits import journal
from tests.edits.plans import doc, put, rule, skill, snapshot

PLAN = [rule(), rule("Prefer rg.", to="user"), doc("docs/deep/billing.md"), skill()]
STEPS = ("mkdir", "fsync", "replace", "remove", "rmdir")


@pytest.fixture
def everything(repo, home):
    """Sets up one plain and one hard-linked file, and gives a way to see all files."""
    put(repo / "CLAUDE.md", "# App\n")
    os.link(put(home / ".claude/CLAUDE.md", "## Tools\n- a\n## End\n"), home / "twin.md")
    return lambda: snapshot(repo, home)


def fail_from(step, failure, patch=setattr, names=STEPS):
    """Call `failure` in place of the `step`th system call that changes the disk, and later ones."""
    calls = itertools.count()

    def guarded(real):
        return lambda *arguments: failure() if next(calls) >= step else real(*arguments)

    for name in names:
        patch(os, name, guarded(getattr(os, name)))


def killed_at(step, action):
    """Run `action` in a process that dies at that step. False if it finished first."""
    child = os.fork()
    if not child:
        try:
            fail_from(step, lambda: os._exit(9))
            action()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, 9)
    return status == 9


def no_space():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("verb", ["apply", "undo"])
def test_killed_at_any_step_the_next_command_finds_all_or_nothing(plans, everything, verb):
    clean = everything()
    plans.apply(*PLAN)
    applied = everything()
    half_done = 0
    for step in itertools.count():
        if verb == "apply" and everything() == applied:
            plans.undo()
        if verb == "undo":
            plans.apply(*PLAN)
        if not killed_at(step, lambda: plans.apply(*PLAN) if verb == "apply" else plans.undo()):
            break
        half_done += everything() not in (clean, applied)
        plans.preview()
        assert everything() in (clean, applied), step
        assert len(list(journal.newest_first())) == (everything() == applied), step
    assert half_done > 5


def test_a_disk_that_fills_at_any_step_leaves_nothing_written(plans, everything, monkeypatch):
    clean = everything()
    for step in itertools.count():
        with monkeypatch.context() as patch:
            fail_from(step, no_space, patch.setattr, ("mkdir", "fsync", "replace"))
            try:
                plans.apply(*PLAN)
                break
            except DogError:
                pass
        journal.recover()
        assert everything() == clean, step
    assert step > 10


def test_a_failed_write_is_rolled_back_at_once(plans, repo, everything, monkeypatch):
    clean, write = everything(), journal.write
    monkeypatch.setattr(
        journal, "write", lambda edit: no_space() if "SKILL" in edit.path else write(edit)
    )
    with pytest.raises(DogError, match="No space"):
        plans.apply(*PLAN)
    assert everything() == clean and journal.pending() is None


def killed_before_commit(plans, *changes):
    def action():
        journal.commit = lambda _: os._exit(9)
        plans.apply(*changes)

    assert killed_at(10**6, action)


def test_a_write_in_place_that_was_torn_is_mended(plans, home, everything):
    clean = everything()
    killed_before_commit(plans, *PLAN)
    put(home / "twin.md", "## Tools\n- a\n- PEnd\n")
    assert "rolled back" in journal.recover()[0]
    assert everything() == clean


def test_recovery_keeps_an_edit_made_after_the_crash(plans, repo):
    path = put(repo / "CLAUDE.md", "## Tools\n- a\n")
    killed_before_commit(plans, rule())
    put(path, "Mine.\n" + path.read_text())
    journal.recover()
    assert path.read_text() == "Mine.\n## Tools\n- a\n"


def test_after_a_crash_the_description_shows_all_that_apply_will_write(plans):
    killed_before_commit(plans, rule())
    assert "+- Use pnpm." in plans.dialog("apply", [rule()])


def test_only_the_newest_records_are_kept(plans, monkeypatch):
    monkeypatch.setattr(journal, "MAX_RECORDS", 3)
    ids = [plans.apply(rule(f"Rule {number}."))["id"] for number in range(5)]
    assert [record.id for record in journal.newest_first()] == ids[:1:-1]
    monkeypatch.setattr(journal, "MAX_BYTES", 1)
    newest = plans.apply(rule())["id"]
    assert [record.id for record in journal.newest_first()] == [newest]


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"edits": [{"path": 1}]}', "[" * 100_000])
def test_a_damaged_record_stops_nothing(plans, repo, home, damage):
    plans.apply(rule())
    put(home / ".dog/state/journal/00000009-ffffffff.json", damage)
    put(home / ".dog/state/journal/pending.json", damage)
    plans.undo()
    assert not (repo / "CLAUDE.md").exists()


def test_purge_drops_each_record_that_holds_the_text_however_it_was_written(plans, repo):
    put(repo / "CLAUDE.md", "# App\r\n".encode("utf-16"))
    plans.apply(rule("Größe one\ntwo."))
    plans.apply(rule("Later."))
    kept = plans.apply(doc())["id"]
    assert journal.purge(["", "absent"]) == 0
    assert journal.purge(["Größe one\ntwo."]) == 2
    assert [record.id for record in journal.newest_first()] == [kept]


def test_purge_first_rolls_back_an_interrupted_plan(plans, repo, home):
    killed_before_commit(plans, rule())
    journal.purge(["Use pnpm."])
    assert not (repo / "CLAUDE.md").exists()
    assert list((home / ".dog/state/journal").iterdir()) == []


def by_rename(path, text):
    put(path.with_name("swap"), text).replace(path)


def by_appending(path, text):
    with path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize("verb", ["apply", "undo"])
@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize("by_hand", [put, by_rename, by_appending])
def test_a_hand_edit_at_any_step_is_kept(plans, repo, monkeypatch, verb, exists, by_hand):
    """Only an editor that renames or creates within the very last system call is too late."""
    path, mine = repo / "CLAUDE.md", "## Tools\n\n- Mine.\n"
    names = ["fsync"] if by_hand is by_rename or not exists else ["fsync", "replace"]
    refusals = 0
    for step in itertools.count():
        path.unlink(missing_ok=True)
        if exists:
            put(path, "## Tools\n\n- a\n")
        if verb == "undo":
            plans.apply(rule(), doc(text=f"Step {step}."))
        calls = itertools.count()

        def racing(real, calls=calls, step=step):
            return lambda *given: (next(calls) == step and by_hand(path, mine), real(*given))

        with monkeypatch.context() as patch:
            for name in names:
                patch.setattr(os, name, racing(getattr(os, name)))
            try:
                plans.undo() if verb == "undo" else plans.apply(rule())
            except DogError:
                refusals += 1
        if next(calls) <= step:
            break
        assert mine in path.read_text(), step
    assert refusals


def test_lines_appended_on_both_sides_of_the_rename_are_kept(plans, repo, monkeypatch):
    path, replace = put(repo / "CLAUDE.md", "## Tools\n- a\n"), os.replace

    def racing(source, target):
        if target == str(path):
            by_appending(path, "- early\n")
        replace(source, target)
        if target == str(path):
            by_appending(path, "- late\n")

    monkeypatch.setattr(os, "replace", racing)
    plans.apply(rule())
    assert sorted(path.read_text().splitlines()[1:]) == ["- Use pnpm.", "- a", "- early", "- late"]
