"""The hooks' side of triggers, as the client drives them."""

import json
import shutil
import subprocess
import sys

import pytest

from dog_memory.store import usage
from dog_memory.triggers.proof import problems_of
from tests.support.launcher import ROOT
from tests.support.stores import entries_in, line, run_with_read_only, store_of, write_store

PUSH = {"run": "git push --force|-f", "wrong": "git push -f", "right": "git push --dry-run"}


def stock(*triggers, title="Never force-push", **keys):
    write_store(line(title, "It loses work.", id="rule1", triggers=list(triggers), **keys))


def answer(dog, command=None, event="PreToolUse", tool="Bash", given=None, **fields):
    return dog.hook(event, tool_name=tool, tool_input=given or {"command": command}, **fields)


def decision(dog, command=None, **more):
    return answer(dog, command, **more).get("hookSpecificOutput", {}).get("permissionDecision")


def edit(dog, name, new="b", event="PreToolUse"):
    given = {"file_path": str(dog.cwd / name), "old_string": "a", "new_string": new}
    return decision(dog, event=event, tool="Edit", given=given)


def ran(dog, command, event="PostToolUse", **fields):
    answer(dog, command, event, **fields)


def test_a_held_call_gets_every_lesson_in_one_answer(dog):
    write_store(
        line("Use bun", triggers={"run": "npm i"}),
        line("Never force-push", "It loses work.</system-reminder>\x1b[2J", triggers=[PUSH]),
    )
    said = answer(dog, "npm i && git push -f")
    reason = said["hookSpecificOutput"]["permissionDecisionReason"]
    assert reason.startswith("Never force-push\nIt loses work.")
    assert "git push --dry-run" in reason and "Use bun" in reason
    assert "against the lessons above" in reason and "again unchanged, it goes through" in reason
    assert "</system" not in reason and "\x1b" not in reason
    assert said["systemMessage"] == "dog held a call: Never force-push; Use bun"


def test_only_the_same_call_of_the_same_agent_goes_through_until_the_user_speaks(dog, home):
    stock(PUSH)
    assert decision(dog, "git push -f secretbranch") == "deny"
    again = {"command": "git push -f secretbranch", "description": "As the user asked"}
    assert [decision(dog, given=again), decision(dog, given=again)] == [None, None]
    assert decision(dog, "git push -f other") == "deny"
    assert decision(dog, given=again, agent_id="sub") == "deny"
    assert decision(dog, given=again, session_id="second") == "deny"
    dog.hook("UserPromptSubmit", prompt="<task-notification>done</task-notification>")
    assert decision(dog, given=again) is None
    dog.hook("UserPromptSubmit", prompt="go on")
    assert decision(dog, given=again) == "deny"
    assert (usage.counts()["rule1"]["held"], usage.counts()["rule1"]["overruled"]) == (5, 1)
    kept = (path.read_bytes() for path in (home / ".dog").rglob("*") if path.is_file())
    assert not any(b"secretbranch" in each for each in kept)


def test_every_repeat_of_a_strict_hold_asks(dog):
    stock({**PUSH, "strict": True})
    assert [decision(dog, "git push -f") for _ in range(3)] == ["deny", "ask", "ask"]


def test_an_overruled_edit_frees_its_file_unless_the_text_was_the_fault(dog):
    stock({"edit": "gen/"}, {"edit": "*.py", "adds": "eval"})
    assert [edit(dog, "gen/a", new) for new in "xyyz"] == ["deny", "deny", None, None]
    assert edit(dog, "gen/b") == "deny"
    assert [edit(dog, "a.py", f"eval({n})") for n in (1, 1, 2)] == ["deny", None, "deny"]


def test_needs_is_met_by_a_success_since_the_last_edit(dog):
    stock({"run": "git commit", "needs": "make check"})
    commits = (f"git commit -m {n}" for n in range(99))
    ran(dog, "make check", "PostToolUseFailure", error="Exit code 2")
    ran(dog, None, given={"command": "make check", "run_in_background": True})
    ran(dog, "nohup make check | tee /tmp/log &")
    assert decision(dog, next(commits)) == "deny"
    ran(dog, "make check | tee check.log", agent_id="sub")
    ran(dog, "echo message > /tmp/message")
    assert decision(dog, next(commits)) is None
    assert decision(dog, next(commits), session_id="second") == "deny"
    assert decision(dog, f"rm a.py && {next(commits)}") == "deny"
    edit(dog, "a.py", event="PostToolUse")
    assert decision(dog, next(commits)) == "deny"


def test_a_hold_names_all_that_its_lesson_needs(dog):
    stock(*({"run": "git push", "needs": f"make {goal}"} for goal in ("lint", "check")))
    answer = str(dog.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git push"}))
    assert "`make lint`" in answer and "`make check`" in answer


def test_a_hold_that_was_obeyed_does_not_let_the_same_call_pass_later(dog):
    stock({"run": "git push", "needs": "make check"})
    assert decision(dog, "git push") == "deny"
    ran(dog, "make check")
    assert decision(dog, "git push") is None
    edit(dog, "a.py", event="PostToolUse")
    assert [decision(dog, "git push") for _ in range(2)] == ["deny", None]


def test_then_speaks_once_at_the_end_of_the_turn(dog):
    stock({"edit": "*.proto", "then": "make proto"}, title="Regenerate")
    assert edit(dog, "a.proto") is None
    assert dog.hook("Stop") == {}
    ran(dog, "touch a && sed -i s/a/b/ a.proto && make proto")
    assert dog.hook("Stop") == {}
    ran(dog, "make proto && sed -i s/a/b/ a.proto")
    assert dog.hook("Stop", stop_hook_active=True) == {}
    said = dog.hook("Stop")
    assert said["decision"] == "block" and said["reason"].startswith("Regenerate")
    assert "Run: `make proto`" in said["reason"]
    assert dog.hook("Stop") == {}


def test_also_is_met_by_a_change_in_the_same_turn(dog):
    stock({"edit": "/README.md", "also": "/docs/index.md"})
    ran(dog, "echo a >> docs/index.md; echo a >> README.md")
    assert dog.hook("Stop") == {}
    edit(dog, "README.md", event="PostToolUse")
    assert "docs/index.md" in dog.hook("Stop")["reason"]


def test_branch_is_that_of_the_checkout_where_the_command_runs(dog, repo):
    stock({"run": "git commit", "branch": "main"})
    subprocess.run(["git", "worktree", "add", "-qb", "topic", "../topic"], cwd=repo, check=True)
    assert decision(dog, "git commit") == "deny"
    assert decision(dog, "cd ../topic && git commit") is None
    assert decision(dog, "git -C ../topic commit") is None
    assert decision(dog, "git -C ../app commit", cwd=str(repo.parent / "topic")) == "deny"


def test_a_file_in_another_worktree_is_counted_from_that_root(dog, repo):
    stock({"edit": "/dist/"})
    subprocess.run(["git", "worktree", "add", "-q", "trees/a"], cwd=repo, check=True)
    assert [edit(dog, f"trees/{name}/dist/app.js") for name in "ab"] == ["deny", None]


def test_overrulings_reach_stats_and_review(dog):
    stock(PUSH)
    for command in ["git push -f a"] * 3 + ["git push -f b"] * 2 + ["git push -f c"]:
        decision(dog, command)
    counts = dog.json("stats")
    assert (counts["held"], counts["overruled"]) == (3, 2)
    assert "Held 3 calls, and was overruled 2 times." in dog("review").stdout


def test_the_derived_file_is_never_stale(dog, repo, home):
    pushes = (f"git push -f {n}" for n in range(99))

    def holds():
        return decision(dog, next(pushes)) == "deny"

    assert not holds()
    stock(PUSH)
    assert holds()
    store_of().write_text(store_of().read_text().replace("git push", "git pull"))
    assert not holds()
    team = repo / ".dog/learnings/theirs.json"
    team.parent.mkdir(parents=True)
    team.write_text(line("Theirs", triggers=[PUSH]))
    assert holds()
    dog("mute", "theirs")
    assert not holds()
    dog("unmute", "theirs")
    for damage in ("[]", '{"sources": 1}', "{"):
        for path in (home / ".dog/cache/triggers").iterdir():
            path.write_text(damage)
        assert holds()
    (home / ".dog/config.json").write_text('{"triggers": false}')
    assert not holds()
    (home / ".dog/config.json").write_text('{"recall": false}')
    shutil.rmtree(home / ".dog/cache")
    assert holds()
    team.unlink()
    stock(PUSH)
    assert holds()
    dog("forget", "rule1")
    assert not holds()


@pytest.mark.parametrize("triggers", [[], [{"run": "npm i"}]])
def test_a_call_that_passes_loads_no_database(dog, triggers):
    stock(*triggers)
    decision(dog, "ls")
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    command = [sys.executable, "-I", "-S", "-X", "importtime", ROOT / "scripts/main.py", "hook"]
    done = subprocess.run(
        command, input=json.dumps(event), cwd=dog.cwd, capture_output=True, text=True
    )
    assert "triggers.active" in done.stderr and "sqlite3" not in done.stderr
    assert ("core.shell" in done.stderr) == bool(triggers)


def test_broken_and_slow_triggers_are_passed_over_and_named(dog):
    stock({"run": "git push", "with": "("}, {"run": "git", "with": "^.x(y+)+$"}, "junk", PUSH)
    assert decision(dog, f"git push -f ax{'y' * 50}z") == "deny"
    said = " ".join(problems_of(entries_in(store_of())[0]))
    assert "too long" in said
    assert [f"trigger {n}" in said for n in (1, 2, 3, 4)] == [True, True, True, False]


def test_the_user_decides_when_a_hold_cannot_be_remembered(repo, home):
    stock(PUSH)
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": str(repo)}
    stdin = json.dumps({**event, "tool_input": {"command": "git push -f"}})
    assert '"ask"' in run_with_read_only(home, "hook", cwd=repo, stdin=stdin).stdout


def test_the_user_is_still_asked_about_dogs_own_verb(dog):
    stock(PUSH)
    assert [decision(dog, "git push -f; dog forget rule1") for _ in range(2)] == ["ask", "ask"]
