import fcntl
import json
import os
import re
import shutil
import subprocess

import pytest

from tests.hooks.spellings import FORGETTING, HARMLESS, PIN, PINNING, PLAIN
from tests.support.launcher import LAUNCHER

DOG = f'"{LAUNCHER}"'
TITLE = "The port is 4000"


def question(dog, command, tool="Bash"):
    """What the client would ask about; None if the hook leaves it to the client."""
    answer = dog.hook("PreToolUse", tool_name=tool, tool_input={"command": command})
    if not answer:
        return None
    assert answer["hookSpecificOutput"]["permissionDecision"] == "ask"
    return answer["hookSpecificOutput"]["permissionDecisionReason"]


@pytest.fixture
def draft(tmp_path):
    def write(value):
        (tmp_path / "draft.json").write_text(json.dumps(value))
        return tmp_path / "draft.json"

    return write


@pytest.fixture
def spell(dog, repo):
    """Fills in a line of spellings.py, for a project with one learning and two drafts."""
    (repo / "pin.json").write_text(PIN)
    (repo / "plain.json").write_text(PLAIN)
    values = {"@DOG": DOG, "@SCRIPTS": f'"{LAUNCHER.parent}"', "@ID": dog.save(TITLE)["id"]}
    return lambda line: re.sub("|".join(values), lambda match: values[match[0]], line)


def test_every_spelling_of_a_guarded_call_is_asked_about(dog, spell):
    assert [line for line in FORGETTING + PINNING if not question(dog, spell(line))] == []
    assert dog.titles() == [TITLE]


@pytest.mark.slow
@pytest.mark.parametrize("line", FORGETTING + PINNING, ids=lambda line: line[:40])
def test_those_spellings_really_work(dog, repo, spell, line):
    if not all(shutil.which(each) for each in ("chrt", "flock", "setsid", "stdbuf", "timeout")):
        pytest.skip("the spellings use programs of Linux")
    env = {**os.environ, "PATH": f"{LAUNCHER.parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["bash", "-c", spell(line)], cwd=repo, env=env, input=b"", timeout=60)
    pins = [entry.get("pinned", False) for entry in dog.json("search")]
    assert pins == ([] if line in FORGETTING else [True, False])


def test_other_lines_are_left_alone(dog, spell):
    assert [line for line in HARMLESS if question(dog, spell(line))] == []


@pytest.mark.parametrize(
    ("tool", "line"),
    [
        ("Bash", "cd . && @DOG forget @ID 2>&1 | head"),
        ("Bash", 'D=@DOG; sh -c "$D forget --purge @ID"'),
        ("Bash", "uv run dog share @ID"),
        ("Monitor", "while sleep 1; do @DOG forget @ID; done"),
        ("PowerShell", "& @DOG forget @ID"),
        ("PowerShell", "$out = & sh @DOG forget @ID; Write-Output $out"),
        ("PowerShell", "if ($true) { dog.exe forget `\n @ID }"),
        ("PowerShell", "bash.exe C:\\Users\\me\\plug\\scripts\\dog forget @ID"),
        ("PowerShell", '\'{"replaces": "@ID", "pinned": true}\' | dog save -'),
    ],
)
def test_the_entry_is_shown(dog, spell, tool, line):
    assert TITLE in question(dog, spell(line), tool)


def test_powershell_is_read_as_powershell(dog, spell):
    assert question(dog, f"@'\n{PLAIN}\n'@ | & {DOG} save -", "PowerShell") is None
    assert question(dog, "Write-Host 'dog forget x'; dir C:\\dog\\", "PowerShell") is None
    assert question(dog, spell("Start-Process dog -ArgumentList 'forget @ID'"), "PowerShell")


@pytest.mark.parametrize("verb", ["undo", "import x", "kb add .", "kb remove .", "apply -", "$V"])
def test_it_asks_even_when_the_effect_cannot_be_shown(dog, verb):
    assert question(dog, f"{DOG} {verb}")


def test_apply_shows_the_diff_and_writes_nothing(dog, repo, draft):
    plan = draft({"changes": [{"to": "project", "section": "Tools", "text": "Use pnpm."}]})
    assert "+- Use pnpm." in question(dog, f"{DOG} preview {plan} && {DOG} apply {plan}")
    assert not (repo / "CLAUDE.md").exists()


@pytest.mark.parametrize(
    ("keys", "effect"),
    [
        ({"pinned": True}, "pin it"),
        ({"Pinned": "yes"}, "pin it"),
        ({"scope": "global"}, "all your"),
    ],
)
def test_a_save_is_asked_about_if_it_pins_or_goes_global(dog, draft, keys, effect):
    assert effect in question(dog, f"{DOG} save {draft([{'body': 'Use bun', **keys}])}")


def test_rewording_a_pinned_learning_is_asked_about(dog, draft):
    entry = dog.save("Use bun", pinned=True)
    path = draft({"replaces": entry["id"], "title": "Use deno"})
    assert "Use deno" in question(dog, f"{DOG} save {path}")


def test_it_asks_when_the_index_is_not_ready_to_say(dog, home, draft):
    entry = dog.save("Use bun", pinned=True)
    [store] = home.glob(".dog/projects/*/learnings.jsonl")
    filler = "".join(json.dumps({"body": f"Item {n} " * 12}) + "\n" for n in range(5000))
    store.write_text(filler + store.read_text())
    locks = [path.open() for path in home.glob(".dog/state/locks/*")]
    for lock in locks:
        fcntl.flock(lock, fcntl.LOCK_EX)
    assert question(dog, f"{DOG} save {draft({'replaces': entry['id'], 'title': 'Use deno'})}")
    for lock in locks:
        lock.close()


def test_a_long_effect_leaves_room_for_the_next(dog, spell):
    long = dog.save("A long one", "word " * 5000)["id"]
    reason = question(dog, spell(f"dog share {long}; dog forget @ID"))
    assert "A long one" in reason and TITLE in reason and len(reason) < 10_000


@pytest.mark.parametrize("line", ["dog save x;" * 9000, "true;" * 60_000 + "dog undo"], ids=len)
def test_more_than_can_be_examined_is_asked_about(dog, line):
    assert question(dog, line)


@pytest.mark.parametrize(
    "line", ["cat key | dog learn --keep-secrets", "dog learn x --scope global"]
)
def test_learn_asks_however_it_is_told_to_reach_further(dog, line):
    assert question(dog, line)


@pytest.mark.parametrize("verb", ["forget", "forget --purge", "pin"])
def test_a_question_about_many_entries_names_the_last_too(dog, verb):
    drafts = [{"title": f"Lesson {n}.", "body": "long " * 200} for n in range(25)]
    ids = [entry["id"] for entry in dog.json("save", "-", stdin=drafts)]
    assert "Lesson 24." in question(dog, f"dog {verb} {' '.join(ids)}")
