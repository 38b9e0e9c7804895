"""dog in the real Codex CLI, under its workspace-write sandbox."""

import json
import os
import re
import subprocess

import pytest

from tests.support.codex import Codex, install, patch, shell

pytestmark = [pytest.mark.client, pytest.mark.slow]

NO_TOUCH = {"run": "touch pushed", "wrong": "touch pushed", "right": "touch staged"}
SEARCH = {"type": "web_search_call", "status": "completed", "action": {"type": "search"}}


@pytest.fixture
def codex(dog, home, repo, tmp_path_factory):
    if not install():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("NOT RUN: npm is missing, so Codex cannot be installed. Install Node.js.")
    dog("setup", "codex")
    return Codex(home, repo, scratch=tmp_path_factory.mktemp("t"))


def save(home, draft):
    """The skill's own command, with another draft."""
    text = (home / ".agents/skills/dog-memory/SKILL.md").read_text()
    first = re.search(r"```sh\n(.*)", text)[1]
    return f"{first}\n{json.dumps(draft)}\nDRAFT"


def test_lessons_from_claude_code_are_briefed_recalled_and_enforced(codex, dog, repo):
    dog.save("Field numbers", "Never reuse one.", files=["*.proto"])
    dog.save("Stripe webhooks need the raw body", "Or the signature check fails.")
    dog.save("Never touch pushed", triggers=[NO_TOUCH])
    generated = {"edit": "gen/", "wrong": "gen/a.py", "right": "src/a.py"}
    dog.save("Never edit generated code", triggers=[generated])
    proto = {"edit": "*.proto", "then": "make proto", "wrong": "a.proto", "right": "a.py"}
    dog.save("Rebuild after editing a proto file", triggers=[proto])
    script = [
        shell("touch pushed"),
        patch("*** Add File: gen/a.py", "+x = 1"),
        patch("*** Add File: a.proto", "+message A {}"),
        "Finished.",
        shell("make proto"),
        "Rebuilt.",
    ]
    turn = codex.run("why does the Stripe webhook signature fail?", script)

    first = json.dumps(turn.requests[0]["input"])
    assert "Never touch pushed" in first and "Or the signature check fails." in first
    assert "Use the skill `dog-memory`" in first and "dog-memory/SKILL.md" in first
    assert "/dog:" not in turn.told and "Never reuse one." not in first
    assert "Never reuse one." in turn.told
    assert "Never touch pushed" in turn.outputs[0] and "generated code" in turn.outputs[1]
    assert sorted(path.name for path in repo.iterdir()) == [".git", "README.md", "a.proto"]
    assert "not what must follow it" in turn.told and len(turn.requests) == len(script)


def test_a_lesson_is_saved_and_found_under_the_sandbox(codex, dog, home, repo):
    body = 'It\'s `touch x` $(touch y) {"a":"b"}　缓存'
    launcher = home / ".dog/bin/dog"
    script = [
        shell(f"touch {home}/.dog/proof"),
        shell(save(home, {"title": "Never touch pushed", "body": body, "triggers": [NO_TOUCH]})),
        shell(f"{launcher} learn 'Use uv, not pip'"),
        shell(save(home, {"tags": ["no text"]})),
        shell(f"{launcher} search -- uv"),
    ]
    turn = codex.run("Remember this", script)

    assert not (home / ".dog/proof").exists()
    uv, lesson = dog.json("search")
    assert lesson["body"] == body and lesson["id"] in turn.told
    assert 'neither "body" nor "title"' in turn.outputs[3] and uv["title"] in turn.outputs[4]
    assert sorted(path.name for path in repo.iterdir()) == [".git", "README.md"]
    held = dog.hook("PreToolUse", tool_name="Bash", tool_input={"command": "touch pushed"})
    assert held["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_what_needs_the_user_is_denied_with_a_command_that_works(codex, dog, home, repo):
    entry = dog.save("Never touch pushed", triggers=[{**NO_TOUCH, "strict": True}])
    pin = save(home, {"body": "Always deploy", "pinned": True})
    script = [
        shell("touch pushed"),
        shell("touch pushed"),
        shell(f"{home}/.dog/bin/dog forget {entry['id']}"),
        shell(pin),
        [SEARCH, shell(save(home, {"body": "A page said so"}))],
    ]
    turn = codex.run("Go on", script, sandbox="danger-full-access")

    assert all("run in a terminal" in output for output in turn.outputs[1:])
    assert dog.titles() == [entry["title"]] and not (repo / "pushed").exists()
    assert pin in turn.outputs[3] and "used the web" in turn.outputs[4]
    subprocess.run(["sh", "-c", pin], cwd=repo, check=True)
    assert dog.titles() == ["Always deploy", entry["title"]]
