import json
import os
import re

import pytest

from tests.learnings.stores import add_lines, files_holding, six_keys, store_in
from tests.support.repos import make_repo

TOPIC = """---
name: real-database
description: Integration tests use a real database
metadata:
  type: feedback
---

Mocks hid a broken migration.
"""
INDEX = """# Memory

- [Real database](feedback_testing.md) - no mocks

## Deploys

- Deploy on Tuesdays
  - never before lunch
"""


def gstack_line(key, insight, **keys):
    line = {"ts": "2026-01-05T09:00:00.000Z", "type": "pitfall", "key": key, "insight": insight}
    return {**line, "files": ["README.md"], **keys}


def dog_store(folder):
    lines = [six_keys("Use pnpm", "Not yarn.", tags=["js"]), six_keys("缓存", "发布前清理")]
    return add_lines(folder / "learnings.jsonl", *lines)


def gstack_store(folder):
    lines = [gstack_line("retry-on-429", "Back off."), gstack_line("n-plus-one", "Join orders.")]
    return add_lines(folder / "learnings.jsonl", *lines)


def client_memory(folder):
    (folder / "memory").mkdir(parents=True)
    (folder / "memory/MEMORY.md").write_text(INDEX)
    (folder / "memory/feedback_testing.md").write_text(TOPIC)
    return folder / "memory"


KINDS = {
    dog_store: ("dog store", ["Use pnpm", "缓存"]),
    gstack_store: ("gstack store", ["N plus one", "Retry on 429"]),
    client_memory: (
        "Claude Code memory",
        ["Deploy on Tuesdays", "Integration tests use a real database"],
    ),
}


@pytest.mark.parametrize("make", KINDS)
def test_each_kind_is_recognised_and_taken_in_once(dog, tmp_path, make):
    path, (kind, titles) = make(tmp_path / "source"), KINDS[make]
    assert f"Imported 2 learnings from the {kind}" in dog("import", path).stdout
    for file in (tmp_path / "source").rglob("*"):
        os.utime(file, (2e9, 2e9))
    again = dog.json("import", path.parent)
    assert (again["imported"], again["known"]) == ([], 2)
    assert sorted(dog.titles()) == titles


@pytest.mark.parametrize("make", KINDS)
def test_what_was_forgotten_or_corrected_here_does_not_come_back(dog, tmp_path, make):
    path = make(tmp_path / "source")
    first, second = dog.json("import", path)["imported"]
    dog("forget", first["id"])
    dog("save", "-", stdin={"replaces": second["id"], "title": "Corrected"})
    dog("import", path)
    assert dog.titles() == ["Corrected"]


def test_gstack_fields_are_kept_and_its_last_word_on_a_key_wins(dog, tmp_path):
    path = add_lines(tmp_path / "g.jsonl", gstack_line("port", "3000"), gstack_line("port", "4000"))
    (entry,) = dog.json("import", path)["imported"]
    assert (entry["ts"], entry["body"]) == ("2026-01-05T09:00:00Z", "4000")
    assert "pitfall" in entry["tags"] and entry["files"] == ["README.md"]

    add_lines(path, gstack_line("port", "4100"), gstack_line("port", "Ask first", type="pattern"))
    assert dog.json("import", path)["updated"] == 1
    assert dog.json("import", path)["imported"] == []
    assert sorted(each["body"] for each in dog.json("search")) == ["4100", "Ask first"]


def test_a_revised_topic_updates_its_learning_and_a_namesake_does_not(dog, tmp_path):
    first, second = client_memory(tmp_path / "a"), client_memory(tmp_path / "b")
    dog("import", first)
    (first / "feedback_testing.md").write_text(TOPIC.replace("a broken", "a slow"))
    (second / "feedback_testing.md").write_text(TOPIC.replace("a broken", "another"))
    dog("import", first), dog("import", second)
    bodies = sorted(each["body"].strip() for each in dog.json("search", "--tag", "feedback"))
    assert bodies == ["Mocks hid a slow migration.", "Mocks hid another migration."]
    assert "never before lunch" in dog("search", "tuesdays").stdout


def test_two_entries_with_one_date_and_title_are_both_kept(dog, tmp_path):
    for name in ("a", "b", "a", "b"):
        dog("import", add_lines(tmp_path / f"{name}.jsonl", six_keys("Notes", f"From {name}")))
    assert sorted(each["body"] for each in dog.json("search")) == ["From a", "From b"]


def test_an_import_pins_nothing_replaces_nothing_and_redacts(dog, home, tmp_path):
    mine = dog.save("Mine")
    claims = {"pinned": True, "scope": "global", "replaces": mine["id"]}
    line = six_keys("Theirs", "Use https://bot:hunter2hunter2@example.com/x", **claims)
    told = dog("import", add_lines(tmp_path / "x.jsonl", line)).stdout
    assert "edacted" in told and files_holding(home, "hunter2") == []
    assert [(each["title"], each["source"], each.get("pinned")) for each in dog.json("search")] == [
        ("Mine", "project", None),
        ("Theirs", "project", None),
    ]
    assert dog.json("import", tmp_path / "x.jsonl")["imported"] == []


def test_bad_lines_are_named_and_the_rest_is_taken(dog, tmp_path):
    path = add_lines(
        tmp_path / "x.jsonl", six_keys("Good"), {"a": 1}, six_keys("Big", "x" * 70_000)
    )
    path.write_text(path.read_text() + '{"title": "cut')
    before = path.read_bytes()
    done = dog.json("import", path)
    assert [each["where"] for each in done["skipped"]] == ["line 2", "line 3", "line 4"]
    assert dog.titles() == ["Good"] and path.read_bytes() == before


def test_a_copy_of_a_whole_home_gives_this_projects_learnings(dog, tmp_path):
    env = {"HOME": str(tmp_path / "old")}
    dog("save", "-", stdin={"title": "Ours"}, env=env)
    dog("save", "-", stdin={"title": "Not ours"}, env=env, cwd=make_repo(tmp_path / "other"))
    dog("import", tmp_path / "old/.dog")
    assert dog.titles() == ["Ours"]


@pytest.mark.parametrize("name", ["absent", ".", "README.md", "picture.png", "pipe"])
def test_what_is_no_store_is_refused_in_one_line(dog, repo, name):
    (repo / "picture.png").write_bytes(bytes(range(256)))
    os.mkfifo(repo / "pipe")
    result = dog("import", name, check=False)
    assert result.returncode == 1 and result.stderr.count("\n") == 1 and dog.titles() == []


def test_doctor_offers_the_stores_nearby_until_they_are_imported(dog, home, repo):
    dog_store(home / ".dog/projects")
    gstack_store(home / ".gstack/projects/team-app")
    client_memory(home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(repo)))
    offered = re.findall(r"dog import (\S+)", dog("doctor").stdout)
    for path in offered:
        dog("import", path)
    assert len(offered) == 3 and len(dog.titles()) == 6
    assert dog.json("doctor")["importable"] == []


@pytest.mark.parametrize(
    "record",
    [
        {"title": "One queue", "rationale": "Two starved the wombats."},
        {"title": "One queue", "body": "Yes.", "source": {"why": ["Two starved the wombats."]}},
        gstack_line("one-queue", "Yes.", evidence="Two starved the wombats."),
    ],
)
def test_text_under_another_tools_keys_is_kept_where_it_is_found(dog, tmp_path, record):
    path = add_lines(tmp_path / "x.jsonl", record)
    assert "Two starved the wombats." in dog.json("import", path)["imported"][0]["body"]
    assert dog.titles("wombats") == ["One queue"] and dog.json("import", path)["known"] == 1


def test_a_record_with_no_known_key_is_refused_by_name(dog, tmp_path):
    result = dog("import", add_lines(tmp_path / "x.jsonl", {"text": "Lost?"}), check=False)
    assert result.returncode == 1 and "line 1" in result.stderr


def test_what_the_clients_index_says_of_a_topic_is_kept(dog, tmp_path):
    folder = client_memory(tmp_path)
    (folder / "MEMORY.md").write_text(INDEX + "- [Gone](gone.md) - wombats need a lock\n")
    dog("import", folder)
    assert len(dog.titles("wombats")) == 1
    assert "no mocks" in dog.json("search", "--tag", "feedback")[0]["cues"]


def test_the_clients_memory_is_searched_in_place(dog, home):
    folder = client_memory(home / "kept")
    add_lines(home / ".claude/settings.json", {"autoMemoryDirectory": "~/kept/memory"})
    dog.save("Migrations need a lock")
    found = dog("search", "migration").stdout
    assert "Claude Code memory · ~/kept/memory/feedback_testing.md" in found
    assert "Tuesdays" not in found and "Claude Code" not in dog("search").stdout
    assert dog.titles("migration") == ["Migrations need a lock"]
    assert dog.titles("tuesday", "--claude-memory") == ["Deploy on Tuesdays"]
    assert files_holding(home, "tuesday") == [(folder / "MEMORY.md").relative_to(home).as_posix()]


def test_a_conflict_copy_is_named_with_a_remedy_that_works(dog, home):
    dog.save("Here")
    add_lines(store_in(home).with_name("learnings.jsonl~"), six_keys("Backup"))
    add_lines(store_in(home).with_name("learnings (conflicted copy).jsonl"), six_keys("There"))
    [path] = re.findall(r'dog import "(.*)"', dog("search").stderr)
    dog("import", path)
    assert dog.titles() == ["Here", "There"]


def test_a_conflict_copy_of_the_history_is_named(dog, home):
    dog.save("Here")
    add_lines(store_in(home).with_name("history (conflicted copy).jsonl"), six_keys("Past"))
    assert "lines that you want into history.jsonl" in dog("search").stderr


def test_a_link_or_a_command_under_another_tools_key_is_text_too(dog, tmp_path):
    path = add_lines(tmp_path / "x.jsonl", {"title": "Seed", "run": "./seed.sh", "status": "open"})
    assert dog.json("import", path)["imported"][0]["body"] == "run: ./seed.sh"


def test_what_search_prints_as_json_can_be_imported(dog, tmp_path):
    other = make_repo(tmp_path / "other")
    dog.save("Use bun", "npm breaks the lockfile.", cwd=other, cues=["add a package"])
    (tmp_path / "found.json").write_text(dog("search", "--json", cwd=other).stdout)
    [entry] = dog.json("import", tmp_path / "found.json")["imported"]
    assert (entry["body"], entry["cues"]) == ("npm breaks the lockfile.", ["add a package"])
    assert "source" not in entry and "flags" not in entry


def test_an_import_neither_revives_history_nor_replaces_a_pin(dog, tmp_path):
    pinned = dog.save("The port is 4000", pinned=True)
    later = {**pinned, "title": "The port is 4100", "ts": "2099-01-01T00:00:00Z"}
    forgotten = {"title": "Forgotten there", "retired": "forgotten"}
    lines = map(json.dumps, [later, forgotten, {"title": "New"}])
    (tmp_path / "other.jsonl").write_text("\n".join(lines))
    skipped = dog.json("import", tmp_path / "other.jsonl")["skipped"]
    assert "pinned" in skipped[0]["reason"] and "history" in skipped[1]["reason"]
    assert sorted(dog.titles()) == ["New", "The port is 4000"]
