"""Registering and removing bases, and where they are shown."""

import json
import shutil

import pytest

from dog_memory.kb.registry import problems
from tests.kb.library import Notes, files_holding, kept_at, memory, stored, summary_of
from tests.support.launcher import LAUNCHER, Dog
from tests.support.repos import make_repo


def test_the_path_is_kept_in_the_config_and_shows_as_a_memory(notes):
    notes.add()
    assert json.loads(kept_at("config.json").read_text()) == {
        "bases": [{"path": str(notes.folder)}]
    }
    (entry,) = stored("memory.jsonl")
    assert entry["category"] == "project_environment_configuration"
    assert str(notes.folder) in entry["body"]
    notes.learn()
    assert {each.stat().st_mode & 0o077 for each in [kept_at(""), *kept_at("").rglob("*")]} == {0}


@pytest.mark.parametrize("verb", ["add", "inspect"])
@pytest.mark.parametrize("path", ["absent", "README.md", "", "~", "/"])
def test_what_is_no_folder_of_notes_is_refused(dog, verb, path):
    result = dog("kb", verb, path, check=False)
    assert result.returncode == 1 and "Give the" in result.stderr
    assert not kept_at("").exists()


def test_inspect_shows_top_folders_and_registers_nothing(dog, repo):
    Notes(dog, repo / "docs").write({"a/1.md": "x", "a/b/2.md": "x", "3.md": "x", "4.png": "x"})
    shown = dog("kb", "inspect", "docs").stdout
    assert "3 files to read, 1 left out" in shown and "  a: 2\n" in shown
    assert f"part of the larger repository {repo}" in shown
    assert "No knowledge base is registered" in dog("kb", "status").stdout


def test_settings_add_up_and_a_pattern_takes_effect_at_once(notes):
    notes("scan")
    notes.add("--exclude", notes.folder / "db", "--no-pull").add("--exclude", "*.csv")
    (state,) = notes("status")["bases"]
    assert (state["exclude"], state["pull"]) == (["/db", "*.csv"], False)
    assert [item["path"] for item in notes("next")["files"]] == ["garden.md"]
    assert notes.hits("autovacuum") == []
    assert len(notes.add("--include", "/db").learn()) == 3


def test_status_shows_an_unfinished_run_and_its_selection(notes):
    assert "Not scanned yet" in notes.text("status")
    notes("scan", "--only", "db")
    notes.record([summary_of(notes("next")["files"][0])])
    status = notes.text("status")
    assert (
        "1 of 3 files learned" in status and "unfinished: 1 file pending (selected: db)" in status
    )


def test_a_removed_base_is_put_away_and_returns_without_relearning(notes, dog):
    notes.learn()
    dog("kb", "remove", notes.folder)
    assert stored("memory.jsonl") == stored("index.jsonl") == files_holding("starves") == []
    assert dog.json("kb", "search", "garden") == {"memories": [], "files": []}
    assert notes.add().learn() == []
    assert len(notes.memories()) == 3


def test_a_purged_base_leaves_no_text_and_spares_the_others(notes, dog, tmp_path):
    other = Notes(dog, tmp_path / "work").write({"a.md": "Hedges\n"}).add()
    other.learn()
    notes.learn()
    shutil.rmtree(notes.folder)
    dog("kb", "remove", notes.folder, "--purge")
    assert files_holding("garden") == []
    assert len(other.memories()) == 1 and other("scan")["pending"] == 0


def test_a_private_base_is_shown_only_in_its_project(notes, dog, tmp_path):
    notes.add("--here").learn()
    elsewhere = Dog(make_repo(tmp_path / "other"))
    assert "[Notes] garden.md" in dog.context("SessionStart", source="startup")
    assert "knowledge base matches too" in dog("search", "tomatoes").stdout
    assert "garden.md:3" in dog("search", "--kb", "tomatoes").stdout

    assert "garden" not in elsewhere.context("SessionStart", source="startup", session_id="2")
    assert "knowledge base" not in elsewhere("search", "tomatoes").stdout
    assert elsewhere.json("kb", "search", "garden") == {"memories": [], "files": []}
    for verb in (["report"], ["read", "garden.md"]):
        refusal = elsewhere("kb", *verb, env={"CLAUDECODE": "1"}, check=False)
        assert "is for other projects" in refusal.stderr and elsewhere("kb", *verb).stdout
    notes.add("--everywhere")
    assert elsewhere.json("kb", "search", "garden")["memories"]


def test_the_overview_gives_titles_while_they_fit_and_then_domains(notes, dog):
    notes("scan")
    drafts = [memory(f"[{'Db' if n % 4 else 'Garden'}] Topic {n}", "garden.md") for n in range(400)]
    notes.record(memories=drafts)
    brief = dog.context("SessionStart", source="startup")
    assert len(brief) <= 3000 and "[Db] Topic 399" in brief
    assert "memories are on: Db (" in brief and "Garden (" in brief


@pytest.mark.parametrize(
    ("arguments", "effect"),
    [("add {} --exclude db --here", "Leaves out: db"), ("remove {} --purge", "erased for good")],
)
def test_add_and_remove_ask_with_their_effect(notes, dog, arguments, effect):
    before = kept_at("config.json").read_bytes()
    command = f'"{LAUNCHER}" kb {arguments.format(notes.folder)}'
    answer = dog.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
    assert effect in answer["hookSpecificOutput"]["permissionDecisionReason"]
    assert kept_at("config.json").read_bytes() == before


def test_a_config_written_by_hand_is_read_and_its_other_keys_survive(notes):
    kept_at("config.json").write_text(
        json.dumps({"knowledge_base_path": str(notes.folder), "x": 1})
    )
    assert notes.add("--no-pull")("scan")["pending"] == 3
    assert json.loads(kept_at("config.json").read_text())["x"] == 1


def test_problems_name_their_remedies(notes, dog):
    notes.learn()
    assert problems() == []
    with kept_at("index.jsonl").open("a") as index:
        index.write("not JSON\n")
    kept_at("config.json").write_text(json.dumps({"path": str(notes.folder), "encoding": "nope"}))
    shutil.rmtree(notes.folder)
    missing, encoding, line = problems()
    assert "Mount" in missing and "not an encoding" in encoding and "1 unreadable line" in line

    kept_at("config.json").write_text("{")
    assert "not valid JSON" in problems()[0]
    assert "not valid JSON" in dog("kb", "add", ".", check=False).stderr
    assert kept_at("config.json").read_text() == "{"
