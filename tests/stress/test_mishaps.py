"""Unlucky moments and crowded machines, each brought about on purpose."""

import json
import os
import resource
import shutil
import signal
import subprocess

import pytest

from dog_memory.core import files, paths, programs
from dog_memory.edits import journal
from dog_memory.kb.changes import Changes
from dog_memory.kb.fulltext import FullText
from dog_memory.learnings import save
from dog_memory.search.index import Index
from dog_memory.store.summaries import Summaries
from tests.stress.knowledge_operations import Scan
from tests.stress.world import World, bodies_in, contents
from tests.support.launcher import LAUNCHER


@pytest.fixture
def world(tmp_path):
    return World(tmp_path, seed=1)


def die(*_, **__):
    os.kill(os.getpid(), signal.SIGKILL)


def killed_in(world, owner, name, *arguments, stdin=""):
    outcome = world.attempt(*arguments, stdin=stdin, in_child=lambda: setattr(owner, name, die))
    assert outcome.status == -signal.SIGKILL


def test_undo_after_a_killed_apply_spares_the_plan_before_it(world):
    world.dog("apply", "-", stdin=[{"to": "project", "text": "Use pnpm."}])
    before = contents(world.repo)
    killed_in(world, journal, "commit", "apply", "-", stdin=[{"to": "project", "text": "Use rg."}])
    asked = world.hook("PreToolUse", tool_name="Bash", tool_input={"command": "dog undo"})
    assert "interrupted plan" in asked and "pnpm" not in asked
    world.dog("undo")
    assert contents(world.repo) == before


@pytest.mark.parametrize("then", [["search"], ["hook", "--background"]], ids=["command", "session"])
def test_whatever_runs_next_rolls_back_a_killed_plan(world, then):
    before = contents(world.repo)
    killed_in(world, journal, "commit", "apply", "-", stdin=[{"to": "project", "text": "Use rg."}])
    assert contents(world.repo) != before
    world.dog(*then, stdin={"hook_event_name": "SessionStart", "cwd": str(world.repo)})
    assert contents(world.repo) == before


def test_a_killed_plan_whose_folder_became_a_file_blocks_no_other(world):
    plan = [{"to": "docs", "path": "docs/a.md", "text": "Retry."}]
    killed_in(world, journal, "commit", "apply", "-", stdin=plan)
    shutil.rmtree(world.repo / "docs")
    (world.repo / "docs").write_text("A file now")
    assert world.json("apply", "-", stdin=[{"to": "project", "text": "Use rg."}])["id"]


@pytest.mark.parametrize("then", [[], ["--purge"]], ids=["share", "purge"])
def test_what_a_killed_share_left_in_the_repository_goes(world, then):
    first, second = world.json("save", "-", stdin=[world.draft(), world.draft()])
    killed_in(world, os, "replace", "share", first["id"])
    assert world.litter()
    world.dog(*(["forget", first["id"], *then] if then else ["share", second["id"]]))
    assert not world.litter()


@pytest.mark.parametrize(
    "step", [(FullText, "drop"), (Summaries, "compact"), (Summaries, "write_queue")]
)
def test_a_scan_that_is_killed_among_many_moves_is_simply_redone(world, step):
    for _ in range(4):
        scan = Scan(world)
        killed_in(world, *step, *scan.command)
        scan.verify(is_reported=False)


def test_a_scan_whose_index_could_not_be_written_is_simply_redone(world):
    def unwritable():
        follow = Changes.follow
        Changes.follow = lambda *arguments: follow(*arguments[:-1], lambda: None)

    for _ in range(4):
        scan = Scan(world)
        assert world.attempt(*scan.command, in_child=unwritable).status == 0
        scan.verify(is_reported=True)


def test_a_pin_does_not_bring_back_text_that_was_replaced_meanwhile(world):
    [entry] = world.json("save", "-", stdin={"title": "Port 4000"})
    draft = world.home / "draft.json"
    draft.write_text(json.dumps({"title": "Port 4100", "replaces": entry["id"]}))
    reader, writer = os.pipe()

    def start_the_other_half_way():
        store = save.store

        def late_store(*arguments):
            other = subprocess.Popen([LAUNCHER, "save", draft], pass_fds=[writer])
            try:
                other.wait(1)
            except subprocess.TimeoutExpired:
                pass  # It waits its turn.
            store(*arguments)

        save.store = late_store

    pin = {"replaces": entry["id"], "pinned": True}
    assert world.attempt("save", "-", stdin=pin, in_child=start_the_other_half_way).status == 0
    os.close(writer)
    os.read(reader, 1)  # Returns once the other has ended.
    os.close(reader)
    assert bodies_in(world.store) == {"Port 4100": ""}


def test_a_writer_whose_index_went_to_memory_still_waits_for_the_lock(world):
    [entry] = world.json("save", "-", stdin=world.draft())

    def with_the_lock_busy_at_first():
        create, try_lock, refusals = Index.__init__, files._try_lock, iter([True, False, False])

        def in_memory(index, *arguments):
            create(index, *arguments)
            index.move_to_memory()

        Index.__init__ = in_memory
        files._try_lock = lambda descriptor: next(refusals, True) and try_lock(descriptor)

    assert world.attempt("forget", entry["id"], in_child=with_the_lock_busy_at_first).status == 0


def test_a_last_line_with_no_end_can_be_forgotten_after_another_was_replaced(world):
    first, last = world.json("save", "-", stdin=[{"title": "First"}, {"title": "Last"}])
    world.store.write_bytes(world.store.read_bytes().rstrip())
    world.dog("save", "-", stdin={"title": "New", "replaces": first["id"]})
    world.dog("forget", last["id"])
    assert world.listed() == {"New": ""}


def test_restoring_a_line_written_by_hand_spares_its_namesake(world):
    world.store.parent.mkdir(parents=True)
    world.store.write_text('{"title": "Same", "body": "one"}\n{"title": "Same", "body": "two"}\n')
    first = world.json("search", "one")[0]["id"]
    world.dog("forget", first)
    shutil.rmtree(world.home / ".dog/cache")
    world.dog("restore", first)
    assert sorted(each["body"] for each in world.json("search")) == ["one", "two"]


def test_a_purge_leaves_readers_their_index(world):
    gone, kept = world.json("save", "-", stdin=[world.draft(), world.draft()])
    [index] = (world.home / ".dog/cache").iterdir()
    with index.open("rb") as held:
        world.dog("forget", gone["id"], "--purge")
        assert os.path.samestat(os.fstat(held.fileno()), index.stat())
    assert not world.holders_of(gone["body"].split()[0][3:])
    assert list(world.listed(kept["body"].split()[0])) == [kept["title"]]


def test_a_draft_is_redacted_even_with_no_room_for_a_copy(world):
    draft = world.home / ".dog/inbox/draft.json"
    draft.parent.mkdir(parents=True)
    draft.write_text(json.dumps({"body": "Set API_TOKEN=abc123def456"}))

    def no_room():
        def refuse(*_):
            raise OSError(28, "No space left on device")

        os.replace = refuse

    assert world.attempt("save", draft, in_child=no_room).status == 1
    assert json.loads(draft.read_text()) == {"body": "Set API_TOKEN=[REDACTED]"}


def test_git_answers_with_over_a_thousand_files_open(world):
    if 0 <= resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 2000:
        pytest.skip("this process may not open so many files")

    def open_many():
        files.allow_many_open_files()
        for _ in range(1100):
            os.dup(0)

    assert world.attempt("save", "-", stdin={"title": "Crowded"}, in_child=open_many).status == 0
    assert bodies_in(world.store) == {"Crowded": ""}


def test_every_way_to_a_store_leads_to_one_lock(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "app")
    ways = [str(tmp_path / name / "learnings.jsonl") for name in ("app", "App", "link")]
    for way in ways:
        with files.locked(way):
            assert len(paths.names_in(paths.state_path("locks"))) == 1


@pytest.mark.parametrize("name", ["a\0b", "\ud800"])
def test_a_name_that_no_file_can_have_is_inside_nothing(tmp_path, name):
    assert not paths.is_inside(f"{tmp_path}/{name}", str(tmp_path))


def test_no_program_is_taken_from_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "pdftotext").touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join(["", "."]))
    assert programs.find_program("pdftotext") is None
    monkeypatch.setenv("PATH", str(tmp_path))
    assert programs.find_program("pdftotext") == str(tmp_path / "pdftotext")
