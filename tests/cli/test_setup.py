import json
import shutil
import subprocess

import pytest

from tests.support.launcher import ROOT

THEIRS = {"type": "command", "command": "notify-send café"}
SKILL = ".agents/skills/dog-memory/SKILL.md"


def files_in(home):
    found = (path for path in home.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in found}


def commands_in(path):
    hooks = json.loads(path.read_text())["hooks"]
    return {
        event: [hook["command"] for group in groups for hook in group["hooks"]]
        for event, groups in hooks.items()
    }


@pytest.fixture
def hooks(home):
    (home / ".codex").mkdir()
    return home / ".codex/hooks.json"


def test_it_adds_hooks_and_a_skill_once_and_takes_them_out_again(dog, home, hooks):
    before = files_in(home)
    assert "trust the hooks" in dog("setup", "codex").stdout
    added = commands_in(hooks)
    assert {"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"} <= set(added)
    assert added["PreToolUse"] == [f"{home}/.dog/bin/dog hook --host codex"]
    assert f"{home}/.dog/bin/dog save - <<" in (home / SKILL).read_text()
    assert dog.json("setup", "codex")["changed"] == []
    dog("setup", "codex", "--remove")
    assert files_in(home) == before and not (home / SKILL).parent.exists()
    assert dog.json("setup", "codex", "--remove")["changed"] == []


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"about": 1, "hooks": {"Stop": [{"hooks": [THEIRS]}], "PreCompact": []}}),
        '{\r\n\t"hooks": {"Stop": []}\r\n}',
        "{}",
    ],
)
def test_what_was_there_is_kept_and_comes_back_byte_for_byte(dog, hooks, content):
    hooks.write_bytes(content.encode())
    dog("setup", "codex")
    assert (THEIRS["command"] == commands_in(hooks)["Stop"][0]) == ("notify" in content)
    dog("setup", "codex", "--remove")
    assert hooks.read_bytes() == content.encode()


def test_what_was_added_since_is_kept_too(dog, home, hooks):
    dog("setup", "codex")
    settings = json.loads(hooks.read_text())
    settings["hooks"]["Stop"].append({"hooks": [THEIRS]})
    hooks.write_text(json.dumps(settings))
    (home / SKILL).write_text((home / SKILL).read_text() + "Tag it in French.\n")
    assert dog.json("setup", "codex")["changed"] == []
    dog("setup", "codex", "--remove")
    assert commands_in(hooks) == {"Stop": [THEIRS["command"]]}
    assert (home / SKILL).read_text() == "Tag it in French.\n"


def test_what_the_skills_file_held_is_kept(dog, home):
    (home / SKILL).parent.mkdir(parents=True)
    (home / SKILL).write_text("Walk the dog.")
    dog("setup", "codex")
    assert (home / SKILL).read_text().endswith("-->\nWalk the dog.")
    dog("setup", "codex", "--remove")
    assert list(files_in(home / ".agents").values()) == [b"Walk the dog."]


@pytest.mark.parametrize("content", ["{", "[]", '{"hooks": []}', '{"hooks": {"Stop": [1]}}'])
def test_a_file_that_it_cannot_read_is_named_and_nothing_changes(dog, home, hooks, content):
    hooks.write_text(content)
    before = files_in(home)
    done = dog("setup", "codex", check=False)
    assert done.returncode == 1 and str(hooks) in done.stderr and files_in(home) == before


def test_codex_home_is_honoured_and_another_host_is_refused(dog, tmp_path):
    dog("setup", "codex", env={"CODEX_HOME": str(tmp_path / "else")})
    assert "Stop" in commands_in(tmp_path / "else/hooks.json")
    assert dog("setup", "cursor", check=False).returncode == 2


def test_inside_claude_code_the_user_is_asked_first(dog, hooks):
    answer = dog.hook("PreToolUse", tool_name="Bash", tool_input={"command": "dog setup codex"})
    assert "~/.codex/hooks.json" in answer["hookSpecificOutput"]["permissionDecisionReason"]
    assert not hooks.exists()


def test_the_hooks_reach_dog_after_an_update_or_a_move(dog, home, hooks, tmp_path):
    def install(name):
        for part in ("scripts", "hooks", "references"):
            shutil.copytree(ROOT / part, tmp_path / name / part)
        return tmp_path / name

    def briefs():
        event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(dog.cwd)})
        command = commands_in(hooks)["SessionStart"][0]
        done = subprocess.run(command, shell=True, input=event, capture_output=True, text=True)
        return "Use bun" in done.stdout

    dog.save("Use bun")
    old = install("it's a cache/0.1.0")
    subprocess.run([old / "scripts/dog", "setup", "codex"], check=True)
    trusted = hooks.read_bytes()
    new = install("it's a cache/0.2.0")
    (old / ".orphaned_at").touch()
    (old / "scripts/main.py").write_text("")
    assert briefs()
    shutil.rmtree(old)
    assert briefs()
    shutil.rmtree(new)
    assert "does not start dog" in dog("doctor", check=False).stdout
    dog.hook("SessionStart", "--background")
    assert briefs() and hooks.read_bytes() == trusted


def test_doctor_checks_it(dog, home, hooks):
    assert dog.json("doctor")["codex"] == "not set up"
    dog("setup", "codex")
    assert dog.json("doctor")["codex"] == "set up"
    hooks.write_text("{}")
    (home / SKILL).unlink()
    skill, wiring = dog.json("doctor", check=False)["faults"]
    assert "SKILL.md is missing" in skill and "lacks" in wiring and "dog setup codex" in wiring
