"""Triggers in the real client. `touch` stands for the mistake, since its effect can be seen."""

import pytest

from tests.support.markdown import follow
from tests.support.mock_api import agent, bash, write
from tests.support.stores import line, write_store

TOUCH = {"run": "touch", "wrong": "touch a", "right": "mkdir a"}


def stock(*triggers):
    write_store(line("Never touch", "It hides stale builds.", triggers=list(triggers)))


@pytest.mark.parametrize("mode", ["default", "acceptEdits"])
def test_a_call_is_held_over_an_allow_rule_until_it_is_sent_again(client, repo, mode):
    stock(TOUCH)
    script = [bash("touch a"), bash("touch b"), bash("touch b")]
    turn = client.run("go", script, mode=mode, settings={"permissions": {"allow": ["Bash"]}})
    assert "It hides stale builds." in turn.tool_results[0].text
    assert "dog held a call: Never touch" in turn.shown
    assert [(repo / name).exists() for name in "ab"] == [False, True]
    assert turn.prompts == []


def test_a_subagent_is_held_and_a_strict_repeat_asks_the_user(client, repo):
    stock(TOUCH | {"strict": True})
    turn = client.run("go", [agent("general-purpose", "Do it."), bash("touch a"), bash("touch a")])
    [prompt] = turn.prompts
    assert "Never touch" in prompt.reason and not (repo / "a").exists()


def test_needs_and_then_follow_what_really_ran(client, repo):
    stock({"run": "touch", "needs": "ls"}, {"edit": "*.proto", "then": "git status"})
    script = [bash("ls missing"), bash("touch a"), bash("ls"), bash("touch b")]
    script += [write(repo / "a.proto", "x"), bash("touch c"), "Finished.", "It stays as it is."]
    turn = client.run("go", script, approve=True)
    assert [(repo / name).exists() for name in "abc"] == [False, True, False]
    reminded = ["Run: `git status`" in request.text for request in turn.requests]
    assert reminded == [False] * 7 + [True]


def test_start_is_offered_and_runs_without_a_prompt(client, repo):
    (repo / "CLAUDE.md").write_text("Never touch.\n")
    turn = client.run("/dog:memory start", [follow("commands/memory.md", "start")])
    assert turn.prompts == [] and "Never touch." in turn.tool_results[0].text
    assert any("/dog:memory start" in hook["stdout"] for hook in turn.hooks)
