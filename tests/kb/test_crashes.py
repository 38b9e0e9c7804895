"""A process that dies at any of its writes loses nothing, and the next command works."""

import itertools
import json
import shutil
import subprocess
import sys

import pytest

from tests.kb.library import answer_to, kept_at, stored
from tests.support.launcher import ROOT
from tests.support.repos import git

KILLED = 9
# Runs dog, and dies without any cleaning up just before the nth sync, rename or index commit.
DYING = f"""
import os, sys
sys.path.insert(0, {str(ROOT / "scripts")!r})
from dog_memory.cli.main import run
from dog_memory.search.index import Index

left = int(sys.argv[1])

def fatal(action):
    def act(*arguments):
        global left
        left -= 1
        return action(*arguments) if left else os._exit({KILLED})
    return act

os.fsync, os.replace, Index.commit = map(fatal, (os.fsync, os.replace, Index.commit))
sys.exit(run(sys.argv[2:]))
"""


def deaths(home, tmp_path, *arguments, stdin=""):
    """Yields after each death of the command, every time from the same state of `home`."""
    shutil.copytree(home, tmp_path / "before")
    for moment in itertools.count(1):
        command = [sys.executable, "-I", "-S", "-c", DYING, str(moment), "kb", *arguments]
        done = subprocess.run(command, input=stdin.encode(), capture_output=True)
        if done.returncode != KILLED:
            assert done.returncode == 0 and moment > 5, done.stderr
            return
        assert done.stdout == b""
        yield moment
        shutil.rmtree(home)
        shutil.copytree(tmp_path / "before", home)


@pytest.mark.slow
def test_record_can_be_killed_at_any_write(tracked, home, tmp_path):
    tracked("scan")
    first, *rest = tracked("next")["files"]
    tracked.record(**answer_to([first]))
    batch = answer_to([first, *rest])
    batch["memories"][0]["body"] = "Revised."

    for _ in deaths(home, tmp_path, "record", "-", stdin=json.dumps(batch)):
        waiting = tracked("next")["files"]
        assert waiting in (rest, []) and f"[Notes] {first['path']}" in tracked.memories()
        if waiting:
            tracked.record(**batch)
        assert tracked("report")["statistics"]["learned"] == 3
        assert len(stored("memory.jsonl")) == 4
        assert tracked.memories()[f"[Notes] {first['path']}"]["body"] == "Revised."
        assert kept_at("last-commit").exists()


@pytest.mark.slow
def test_a_scan_can_be_killed_at_any_write(tracked, home, tmp_path):
    tracked.learn()
    git(tracked.folder, "mv", "db/locks.md", "locking.md")
    git(tracked.folder, "rm", "--quiet", "garden.md")
    tracked.write({"new.md": "New\n"})

    for _ in deaths(home, tmp_path, "scan"):
        scan = tracked("scan")
        assert (scan["added"], scan["pending"]) == (["new.md"], 1)
        cited = sorted(each["files"] for each in tracked.memories().values())
        assert cited == [["db/vacuum.md"], ["locking.md"]]
        assert {each["path"] for each in stored("index.jsonl")} == {"db/vacuum.md", "locking.md"}


def test_a_record_that_was_cut_off_leaves_its_file_pending(notes):
    notes("scan")
    files = notes("next")["files"]
    notes.record(**answer_to(files[:2]))
    index = kept_at("index.jsonl")
    index.write_bytes(index.read_bytes()[:-20])
    assert notes("next")["files"] == files[1:]
    assert notes.record(**answer_to(files[1:]))["pending"] == notes("scan")["pending"] == 0
