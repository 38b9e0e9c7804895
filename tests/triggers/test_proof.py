"""Proof by examples, replay, plain words, and `dog start`."""

import json
import re

import pytest

from dog_memory.core.errors import DogError
from dog_memory.core.paths import filed_as
from dog_memory.core.project import Project, find_project
from dog_memory.core.shell import RUNNERS
from dog_memory.triggers.proof import problems_of, prove, replay
from dog_memory.triggers.trigger import in_words, read
from tests.support.launcher import ROOT
from tests.support.manual import blocks, text_of

OFFER = "dog can stop the agent before it breaks the rules that you already have: /dog:memory start"

PUSH = {"run": "git push -f", "wrong": "git push -f"}


@pytest.mark.parametrize(
    ("trigger", "reason"),
    [
        ("git push", "must be an object"),
        ({"run": "git push"}, 'no "wrong" example'),
        ({"wrong": "a"}, 'either "run" or "edit"'),
        (PUSH | {"edit": "a"}, 'either "run" or "edit"'),
        (PUSH | {"except": "a"}, '"except" is not a key'),
        (PUSH | {"adds": "a"}, '"adds" is not a key that goes with "run"'),
        (PUSH | {"run": "* push"}, "bare `*`"),
        (PUSH | {"run": "dog forget"}, "own commands"),
        (PUSH | {"run": "git add && git push"}, "one command"),
        (PUSH | {"run": "git push|"}, "empty"),
        (PUSH | {"run": "git 'push"}, "closing quotation"),
        (PUSH | {"run": "git $ push"}, "last word"),
        (PUSH | {"run": ["git push", 3]}, "must be a text"),
        (PUSH | {"with": "("}, '"with" cannot be'),
        (PUSH | {"branch": ["main"]}, '"branch" cannot be'),
        (PUSH | {"branch": "main master"}, "one word"),
        (PUSH | {"strict": "yes"}, "true or false"),
        (PUSH | {"wrong": ["git push -f", "git push --force"]}, '--force\', because "run"'),
        (PUSH | {"unless": "push"}, '"unless" lets it pass'),
        (
            PUSH | {"run": ["git push -f", "git push * $"], "right": "git push origin"},
            "'git push * $' fires on the \"right\" example 'git push origin'",
        ),
        ({"edit": "~/.zshrc", "wrong": "~/.zshrc"}, "the project's own files"),
        ({"run": "a", "with": "(b+)+$", "wrong": f"a {'b' * 60}c"}, "too long"),
        ({"edit": "*.py", "adds": "eval", "wrong": "a.py"}, "not in its text"),
        ({"edit": "!a", "wrong": "b"}, '"unless"'),
        ({"edit": "a", "wrong": {"file": "a"}}, "a path and a text"),
    ],
)
def test_a_trigger_is_refused_with_the_reason(tmp_path, trigger, reason):
    with pytest.raises(DogError, match=f"Trigger 2.*{re.escape(reason)}"):
        prove({"triggers": [PUSH, trigger]}, Project(str(tmp_path)))


def test_examples_are_judged_on_the_named_branch_and_not_against_the_disk(tmp_path):
    (tmp_path / "a.py").write_text("eval\n")
    triggers = [
        PUSH | {"branch": "release/*", "needs": "make", "right": "make && git push -f"},
        {"edit": "*.py", "adds": "eval", "wrong": {"path": "./a.py", "text": "eval"}},
        {"edit": "/api/*.proto", "then": "make", "wrong": "api/a.proto", "right": "a.proto"},
    ]
    prove({"triggers": triggers}, Project(str(tmp_path)))


def test_a_slow_expression_is_named_before_it_ever_ran():
    [problem] = problems_of({"triggers": [PUSH, {"edit": "*", "adds": r"^(\w+\s?)+$"}]})
    assert problem.startswith("trigger 2") and "too long" in problem


def test_in_words():
    triggers = [
        {"run": "git push --force|-f", "branch": "main", "strict": True},
        {"run": "git commit", "needs": "make check", "unless": "--amend"},
        {"edit": "*.proto", "then": "make proto\x1b"},
        {"run": 7},
    ]
    assert in_words({"triggers": triggers}) == [
        "Stops `git push --force` or `git push -f` on the branch `main`. Only you can overrule it.",
        "Stops `git commit` until `make check` has passed, except with `--amend`.",
        "After a change to `*.proto`, reminds the agent to run `make proto`.",
    ]


def write_session(home, repo, *steps):
    """Each step is a prompt, or a tool's name with its input and whether it failed."""
    records = []
    for number, step in enumerate(steps):
        if isinstance(step, str):
            records.append({"type": "user", "message": {"content": step}})
            continue
        call = {"type": "tool_use", "id": f"t{number}", "name": step[0], "input": step[1]}
        result = {"type": "tool_result", "tool_use_id": call["id"], "is_error": step[2:] == (True,)}
        records.append({"type": "assistant", "message": {"content": [call]}})
        records.append({"type": "user", "message": {"content": [result]}})
    path = home / ".claude/projects" / filed_as(str(repo)) / "session.jsonl"
    path.parent.mkdir(parents=True)
    common = {"cwd": str(repo), "gitBranch": "topic"}
    path.write_text("".join(json.dumps(each | common) + "\n" for each in records))


def test_replay_follows_each_past_conversation(home, repo):
    token = "ghp_" + "a1B2" * 9
    write_session(
        home,
        repo,
        ("Bash", {"command": "make check"}, True),
        ("Bash", {"command": f"TOKEN={token} git commit -m one"}),
        ("Bash", {"command": "make check"}),
        ("Bash", {"command": "git commit -m two"}),
        ("Read", {"file_path": str(repo / "a.proto")}),
        ("Write", {"file_path": str(repo / "a.proto"), "content": "a\n  required b\nc"}),
        ("Bash", {"command": "git commit -m three"}),
    )
    triggers = [
        {"run": "git commit", "needs": "make check"},
        {"run": "git commit", "branch": "main"},
        {"edit": "*.proto", "adds": "required"},
        {"edit": "*.proto", "then": "make proto"},
    ]
    entries = [{"triggers": [each]} for each in triggers]
    results = replay(entries, find_project(str(repo)))
    assert [each.held for each in results] == [2, 0, 1, 1]
    assert results[2].examples == ["Write a.proto: required b"]
    assert results[3].examples == ["(ended without what must follow) Write a.proto"]
    summary, first, second = results[0].lines()
    assert "would have held 2 of 6 calls" in summary
    assert token not in first and "-m one" in first and "-m three" in second
    assert not replay(entries, find_project(str(repo)), seconds=0)[0].is_whole


def test_start_shows_the_material_and_tries_drafts_without_saving(dog, home, repo, tmp_path):
    (repo / "CLAUDE.md").write_text("- Never force-push.\n")
    write_session(home, repo, ("Bash", {"command": "git push -f"}), "No, never use npm here.")
    said = dog("start").stdout
    assert "Never force-push." in said and "never use npm" in said
    draft = tmp_path / "draft.json"
    drafts = [{"title": "A", "triggers": [PUSH]}, {"title": "B", "triggers": [{"run": "npm"}]}]
    draft.write_text(json.dumps(drafts))
    good, bad = dog.json("start", draft)
    assert good["replay"]["held"] == 1 and '"wrong"' in bad["refused"]
    assert "held 1 of 1 call" in dog("start", draft).stdout
    assert draft.exists() and dog.titles() == []


def test_the_offer_comes_once_where_there_are_rules_and_no_learnings(dog, repo):
    def offered():
        return dog.hook("SessionStart", source="startup").get("systemMessage", "")

    assert offered() == ""
    (repo / "AGENTS.md").write_text("Use bun.\n")
    assert [offered(), offered()] == [OFFER, ""]


@pytest.mark.parametrize(
    ("said", "told"), [("No, never use npm here.", OFFER), ("Add a test.", "")]
)
def test_a_past_correction_brings_the_offer_too(dog, home, repo, said, told):
    write_session(home, repo, said)
    notices = [dog.hook("SessionStart", source="startup").get("systemMessage", "") for _ in "ab"]
    assert notices == [told, ""]


def test_the_manual_names_every_runner():
    named = set(re.findall(r"`([\w-]+)`", text_of("docs/reference.md")))
    assert set(" ".join(RUNNERS).split()) <= named


@pytest.mark.parametrize("page", ["docs/reference.md", "references/triggers.md"])
def test_the_documented_triggers_are_sound(page):
    prove(
        json.loads(next(each for each in blocks(page, "json") if '"wrong"' in each)),
        Project(str(ROOT)),
    )
    for written in re.findall(r'`(\{"(?:run|edit)".*?\})`', text_of(page)):
        read(json.loads(written.replace("\\|", "|")))


def test_an_expression_is_told_by_its_example():
    adds = {"edit": "*.py", "adds": r"print\(", "wrong": {"path": "a.py", "text": "print(x)"}}
    without = {"run": "git commit", "without": "^fix", "right": "git commit -m fix"}
    assert in_words({"triggers": [adds, without]}) == [
        "Stops a change to `*.py` that adds text as in `print(x)`.",
        "Stops `git commit`, unless it has text as in `git commit -m fix`.",
    ]
