"""Whatever is wrong, a hook exits 0, and recall comes back unasked."""

import fcntl
import json
import shutil
import sqlite3
import subprocess
import sys

import pytest

from tests.support.launcher import ROOT

PROMPT = "why does the Stripe webhook signature fail?"


@pytest.fixture
def store(dog, home):
    dog.save("Stripe webhooks need the raw body", "Or the signature check fails.")
    [path] = home.glob(".dog/projects/*/learnings.jsonl")
    return path


def recalls(dog, session_id="s"):
    return "raw body" in dog.context("UserPromptSubmit", prompt=PROMPT, session_id=session_id)


def filler(count):
    return "".join(json.dumps({"title": f"Item {n}", "body": "x y"}) + "\n" for n in range(count))


@pytest.mark.parametrize(
    "stdin",
    [
        "",
        "{",
        "[]",
        "null",
        "[" * 100_000,
        '{"hook_event_name": "Unheard"}',
        '{"hook_event_name": "UserPromptSubmit", "prompt": 5, "cwd": []}',
        '{"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": "x"}',
        '{"hook_event_name": "SessionStart", "cwd": "/no/such/folder"}',
    ],
    ids=lambda text: text[:40],
)
def test_bad_input_is_met_with_silence(dog, store, stdin):
    result = dog("hook", stdin=stdin)
    assert (result.stdout, result.stderr) == ("", "")


def test_a_failure_is_logged_for_doctor(dog):
    dog("hook", stdin="{")
    assert "JSONDecodeError" in dog("doctor", check=False).stdout


@pytest.mark.parametrize("damage", ["deleted", "garbage", "cut"])
def test_a_small_index_is_rebuilt_on_the_spot(dog, home, store, damage):
    [index] = home.glob(".dog/cache/*.db")
    if damage == "deleted":
        shutil.rmtree(index.parent)
    else:
        index.write_bytes(b"junk" * 5000 if damage == "garbage" else index.read_bytes()[:9000])
    assert recalls(dog)


def test_a_large_index_is_rebuilt_by_the_background_hook(dog, home, store):
    store.write_text(filler(30_000) + store.read_text())
    shutil.rmtree(home / ".dog/cache")
    assert not recalls(dog)
    assert dog.hook("UserPromptSubmit", "--background") == {}
    assert recalls(dog)


def test_a_line_deleted_by_hand_is_not_recalled(dog, store):
    store.write_text(filler(3))
    assert not recalls(dog)


def test_held_locks_do_not_stop_recall(dog, home, store):
    with store.open("a") as file:
        file.write(filler(1))
    locks = [path.open() for path in home.glob(".dog/state/locks/*")]
    for lock in locks:
        fcntl.flock(lock, fcntl.LOCK_EX)
    database = sqlite3.connect(next(home.glob(".dog/cache/*.db")))
    database.execute("BEGIN EXCLUSIVE")
    assert locks and recalls(dog)
    for each in (database, *locks):
        each.close()


def test_a_broken_settings_file_leaves_the_defaults(dog, home, store):
    (home / ".dog/config.json").write_text("{nonsense")
    assert recalls(dog)


def test_the_user_is_told_at_the_start_that_the_settings_cannot_be_read(dog, home, store):
    (home / ".dog/config.json").write_text('{"recall": false,}')
    answer = dog.hook("SessionStart", source="startup")
    assert "config.json is not valid JSON" in answer["systemMessage"].partition("\n")[0]
    assert "raw body" in answer["hookSpecificOutput"]["additionalContext"]


def test_the_user_is_told_of_settings_that_link_to_nothing(dog, home, store):
    (home / ".dog/config.json").symlink_to(home / "dotfiles/dog.json")
    assert "config.json" in dog.hook("SessionStart", source="startup")["systemMessage"]


def test_the_user_is_told_of_a_file_in_place_of_dogs_folder(dog, home):
    (home / ".dog").touch()
    assert ".dog must be a folder" in dog.hook("SessionStart", source="startup")["systemMessage"]


def test_a_handler_that_fails_silences_no_other(dog, store, monkeypatch):
    monkeypatch.setattr("dog_memory.hooks.saving.on_prompt", lambda event: 1 / 0)
    assert recalls(dog) and "ZeroDivisionError" in dog("doctor").stdout


def test_where_a_trigger_and_an_approval_both_speak_the_user_is_asked(dog):
    trigger = {"run": "git push -f", "wrong": "git push -f", "right": "git push"}
    entry = dog.save("Never force-push", triggers=[trigger])
    given = {"command": f"dog forget {entry['id']} && git push -f"}
    output = dog.hook("PreToolUse", tool_name="Bash", tool_input=given)["hookSpecificOutput"]
    reason = output["permissionDecisionReason"]
    assert output["permissionDecision"] == "ask" and "Forget this" in reason
    assert "goes against the lesson" in reason


@pytest.mark.parametrize("tool", ["Bash", "Write"])
def test_a_call_with_nothing_to_do_loads_next_to_nothing(dog, store, tool):
    given = {"command": "ls -l", "file_path": "a.txt", "content": "a"}
    event = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given}
    command = [sys.executable, "-I", "-S", "-X", "importtime", ROOT / "scripts/main.py", "hook"]
    for _ in range(2):
        done = subprocess.run(
            command, input=json.dumps(event), cwd=dog.cwd, capture_output=True, text=True
        )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "dog_memory.hooks.hold" in loaded
    assert not loaded & {"sqlite3", "dog_memory.core.shell", "dog_memory.store.memory"}
