"""format1/ is a home as version 0.1.0 left it in /home/you. Every later version opens it whole.

Never write those files again: a new format gets a folder of its own.
"""

import json
import os
import re
from pathlib import Path

import pytest

from dog_memory.core.failures import logged_failures
from dog_memory.core.paths import name_for
from dog_memory.core.project import find_project
from dog_memory.core.settings import Settings
from dog_memory.kb import runs
from dog_memory.store import bases, usage
from tests.kb.library import Notes
from tests.support.launcher import ROOT, Dog
from tests.support.repos import commit, git
from tests.support.stores import entries_in, store_of

FIXTURE = Path(__file__).with_name("format1")
FILES = sorted(path.relative_to(FIXTURE) for path in FIXTURE.rglob("*") if path.is_file())


@pytest.fixture
def dog(home):
    """In the fixture, moved to the throwaway home."""
    for path in FILES:
        name = str(path).replace(name_for("/home/you/notes"), name_for(str(home / "notes")))
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes((FIXTURE / path).read_bytes().replace(b"/home/you", bytes(home)))
    for name in ("app", "notes"):
        git(home / name, "init", "--quiet")
        commit(home / name)
    # Another spelling, so that only project.json leads to the folder.
    git(home / "app", "remote", "add", "origin", "ssh://git@example.com:2222/team/app")
    return Dog(home / "app")


def is_whole(stored, shown):
    return any(stored.items() <= each.items() for each in shown)


def test_learnings_team_files_and_mutes(dog, home):
    result = dog("search", "--json")
    found = json.loads(result.stdout)
    stored = entries_in(store_of()) + entries_in(home / ".dog/global/learnings.jsonl")
    stored.append(json.loads((home / "app/.dog/learnings/0cb6fb7725.json").read_text()))
    assert len(found) == len(stored)
    assert result.stderr == "An interrupted apply of plan 7ab38f72 was rolled back.\n"
    assert all(is_whole(entry, found) for entry in stored)
    assert dog.json("show", "4f786f62f7")["title"] == "Written by a shell script"
    assert dog.json("show", "e56de8fd08")["flags"] == []
    dog("unmute", "24493022a8")
    assert "Staging sleeps at night" in dog.titles()


def test_history(dog, home):
    stored = entries_in(store_of().with_name("history.jsonl"))
    stored += entries_in(home / ".keep-learning/history.jsonl")
    listed = dog.json("restore")
    assert len(listed) == len(stored) and all(is_whole(entry, listed) for entry in stored)
    assert dog.json("restore", "2af30de297")["title"] == "The port is 4000"


def test_the_journal_rolls_back_the_pending_plan_and_undoes_the_applied_one(dog, home):
    dog("undo", "b6229267")
    assert os.listdir(home / "app/docs") == ["billing.md"]
    assert (home / "app/docs/billing.md").read_text() == "# Billing\n"


def test_settings_drafts_and_state(dog, home, tmp_path):
    settings = Settings()
    assert (settings["recall.prompt.items"], settings.problems) == (2, [])
    assert {key: each["recalled"] for key, each in usage.counts().items()} == {"e56de8fd08": 1}
    assert logged_failures() == entries_in(home / ".dog/state/hooks.log")
    assert find_project(str(tmp_path), "session-1").root == str(home / "app")
    for prompt in ("why does the frozen lockfile cache key drift", "No, always use bun, never npm"):
        assert dog.context("UserPromptSubmit", prompt=prompt, session_id="session-1") == ""
        assert dog.context("UserPromptSubmit", prompt=prompt, session_id="another")
    assert "A draft that waits" in dog("save", home / ".dog/inbox/learn-session-1.json").stdout


def test_a_knowledge_base_resumes_its_run_and_learns_nothing_twice(dog, home):
    notes = Notes(dog, home / "notes")
    for entry in entries_in(home / ".keep-learning/memory.jsonl"):
        assert is_whole(entry, [dog.json("show", entry["id"])])
    assert [item["path"] for item in notes("next")["files"]] == ["locks.md"]
    assert "[Garden] Prune roses in March" in notes.text("report")
    assert runs.last_commit(bases.choose(None)).startswith("33df39e")

    notes.write({"roses.md": "# Garden\n\nPrune roses in March.\n", "diary/today.md": "Private"})
    scan = notes("scan")
    assert (scan["added"], scan["changed"], scan["returned"]) == (["locks.md"], [], ["roses.md"])
    assert notes.memories()["[Garden] Prune roses in March"]["files"] == ["roses.md"]
    assert (notes.hits("bloat"), notes.hits("pruning")) == (["vacuum.md"], ["roses.md"])


def test_the_manual_names_every_file_and_key():
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    words = {
        word for span in re.findall(r"`([^`\n]+)`", page) for word in re.split(r"[^\w-]", span)
    }
    for path in (each for each in FILES if {".dog", ".keep-learning"} & set(each.parts)):
        assert re.fullmatch(r"[\d-]*[0-9a-f]+|learn-.*", path.stem) or path.stem in words, path
        if path.suffix == ".jsonl" and path.stem != "run":
            assert {key for each in entries_in(FIXTURE / path) for key in each} <= words, path
        elif path.suffix == ".json" and path.stem != "config":
            assert json.loads((FIXTURE / path).read_bytes()).keys() <= words, path
