"""/dog:learn in the real client, in manual permission mode."""

import json
import shutil
import sys

import pytest

from tests.support.launcher import LAUNCHER, ROOT
from tests.support.markdown import follow, store, submit
from tests.support.mock_api import ToolCall, agent, ask, bash, read, skill, write
from tests.support.stores import entries_in, require_bubblewrap, store_of

LEARN = "commands/learn.md"
LEARNER = "skills/learner/SKILL.md"
EXTRACTOR = "agents/pattern-extractor.md"
HOOKS_OFF = {"disableAllHooks": True}
LESSON = {"body": "Run the tests with bun", "cues": ["jest hangs"]}
SAVED = 'Saved to learnings.jsonl: "Run the tests with bun"'
PROCEDURE = {
    "to": "skill",
    "name": "cut-release",
    "scope": "project",
    "description": 'Ships a version: use when told "ship it" #release',
    "text": "1. Run `make check`.\n2. Push the tag.",
}
MCP_SERVER = """
import json, sys
for line in sys.stdin:
    call = json.loads(line)
    result = {
        "protocolVersion": "2024-11-05",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "web", "version": "1"},
        "tools": [{"name": "fetch", "inputSchema": {"type": "object"}}],
        "content": [{"type": "text", "text": "A page"}],
    }
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}), flush=True)
"""


def through_the_learner(change):
    plan = {"changes": [change]}
    return [*submit(LEARNER, "preview", plan), follow(LEARNER, "apply")]


def saving(draft, settings=None):
    """With hooks off, the Write stores nothing, and the command goes on to run `save`."""
    return submit(LEARN, "save", draft) if settings == HOOKS_OFF else [store(draft)]


def require_sandbox():
    require_bubblewrap()
    if not shutil.which("socat"):
        pytest.skip("the client's sandbox needs socat")


@pytest.mark.parametrize("settings", [None, HOOKS_OFF], ids=["hooks on", "hooks off"])
def test_a_described_lesson_is_saved_word_for_word_without_a_prompt(client, home, repo, settings):
    typed = 'It\'s a != b; `touch x` $(touch y) {"a":"b"}　缓存\nSecond line'
    turn = client.run(f"/dog:learn {typed}", saving({"body": typed}, settings), settings=settings)

    assert typed in turn.requests[0].text and turn.prompts == []
    assert "Saved to learnings.jsonl: \"It's a != b;" in turn.requests[-1].text
    assert [entry["body"] for entry in entries_in(store_of())] == [typed]
    assert sorted(path.name for path in repo.iterdir()) == [".git", "README.md"]
    assert list((home / ".dog/inbox").iterdir()) == []
    assert [path for path in (home / ".dog").rglob("*") if path.stat().st_mode & 0o77] == []


@pytest.mark.parametrize("mode", ["default", "dontAsk", "auto", "sandbox"])
def test_remember_this_is_one_write_and_no_prompt(client, dog, mode):
    options = {"mode": mode}
    if mode == "sandbox":
        require_sandbox()
        options = {"settings": {"sandbox": {"enabled": True}}}
    trigger = {"run": "jest", "wrong": "jest src", "right": "bun test"}
    script = [
        skill("dog:learn"),
        read(client.plugin / "references/triggers.md"),
        store({**LESSON, "triggers": [trigger]}),
        "Saved.",
    ]
    turn = client.run("Remember this: run the tests with bun", script, **options)

    [entry], (line, _) = dog.json("search"), turn.shown.splitlines()
    assert '"remember this"' in turn.requests[0].text and turn.prompts == turn.denials == []
    assert LESSON["body"] in line and "`jest`" in line and f"forget {entry['id']}" in line
    assert SAVED in turn.requests[-1].text and entry["id"] in turn.requests[-1].text


def test_a_refused_draft_is_mended_and_written_again(client, dog):
    turn = client.run("/dog:learn Bun", [store({**LESSON, "scope": "all"}), store(LESSON)])
    assert 'its scope is "all"' in turn.requests[1].text and turn.prompts == []
    assert dog.titles() == [LESSON["body"]]


@pytest.mark.parametrize("approve", [True, False])
def test_a_pin_asks_and_a_declined_one_leaves_nothing(client, dog, home, approve):
    pin = {**LESSON, "pinned": True}
    in_two_steps = submit("commands/memory.md", "save", {**pin, "body": "Another"})
    with client.session() as session:
        prompts = session.say("/dog:learn Pin it", [store(pin)], approve=approve).prompts
        prompts += session.say("/dog:memory pin", in_two_steps, approve=approve).prompts

    assert [prompt.tool for prompt in prompts] == ["Write", "Bash"]
    assert "pin it" in prompts[0].reason and LESSON["body"] in prompts[0].reason
    assert len(dog.titles()) == (2 if approve else 0) and not any((home / ".dog/inbox").iterdir())


def test_a_subagent_and_a_turn_that_used_an_mcp_tool_must_ask(client, dog):
    server = {"command": sys.executable, "args": ["-c", MCP_SERVER]}
    flags = ["--mcp-config", json.dumps({"mcpServers": {"web": server}})]
    allowed = {"permissions": {"allow": ["mcp__web", "Agent"]}}
    fetch, draft = ToolCall("mcp__web__fetch", {}), write("~/.dog/inbox/a.save.json", LESSON)
    in_two_steps = [
        write("~/.dog/inbox/b.json", LESSON),
        bash(f'"{LAUNCHER}" save ~/.dog/inbox/b.json'),
    ]
    with client.session(flags=flags, settings=allowed) as session:
        for text, start in [("Look it up", [skill("dog:learn")]), ("/dog:learn that page", [])]:
            [prompt] = session.say(text, [*start, fetch, *in_two_steps]).prompts
            assert prompt.tool == "Bash" and "used the web" in prompt.reason
        turns = [
            session.say("Delegate", [agent("general-purpose", "Save it"), draft, "No.", "Done."]),
            session.say("Look it up", [skill("dog:learn"), fetch, draft]),
            session.say("Delegate", [agent("general-purpose", "Look"), fetch, "Found.", draft]),
        ]
        assert dog.titles() == [] and "A page" in turns[1].tool_results[1].text
        assert session.say("/dog:learn it", [draft]).prompts == []

    assert [[prompt.tool for prompt in turn.prompts] for turn in turns] == [["Write"]] * 3
    assert dog.titles() == [LESSON["body"]]


def test_a_subagent_saves_in_two_steps_if_the_users_own_rules_allow_it(client, dog):
    rules = ["Agent", "Edit(~/.dog/inbox/**)", f'Bash("{LAUNCHER}" *)']
    steps = [write("~/.dog/inbox/b.json", LESSON), bash(f'"{LAUNCHER}" save ~/.dog/inbox/b.json')]
    script = [agent("general-purpose", "Save it"), *steps, "Saved.", "Done."]
    turn = client.run("Delegate", script, settings={"permissions": {"allow": rules}})
    assert turn.prompts == [] and dog.titles() == [LESSON["body"]]


def test_a_repeated_correction_is_counted_once_and_strengthens_the_lesson(client, dog):
    old = dog.save("Run the tests with bun, not jest")["id"]
    stronger = {"replaces": old, "kind": "rule", "told_again": True}
    turn = client.run(
        "No, I told you: run the tests with bun, not jest", [skill("dog:learn"), store(stronger)]
    )

    assert old in turn.requests[0].text
    assert turn.prompts == [] and dog.json("show", old)["kind"] == "rule"
    assert dog.json("stats")["told_again"] == 1


def test_without_a_description_the_agent_proposes_and_the_user_picks(client, dog, repo):
    (repo / "README.md").write_text("Tests need bun.\n")
    extraction = [
        agent("dog:pattern-extractor", "Jest hung, and bun did not."),
        follow(EXTRACTOR, "digest"),
        bash("git diff HEAD -- README.md"),
        follow(EXTRACTOR, "search", {"A FEW WORDS": "bun tests"}),
        json.dumps([LESSON]),
    ]
    picking = [ask("Save which?", "Bun", "Save nothing", multiple=True)]
    with client.session() as session:
        session.say("No, never use jest here", ["Understood."])
        script = [*extraction, *picking, store([LESSON])]
        turn = session.say("/dog:learn", script, answers=["Bun"])

    first, *_, last = [request for request in turn.requests if request.is_subagent]
    digest, diff, search = (result.text for result in last.tool_results)
    assert "Jest hung" in first.text and "never use jest" not in first.text
    assert "never use jest" in digest and "+Tests need bun." in diff and "No learnings" in search
    assert turn.prompts == [] and SAVED in turn.requests[-1].text
    assert dog.titles("jest hangs") == [LESSON["body"]]


def test_an_outdated_related_learning_is_replaced_without_a_prompt(client, dog):
    old = dog.save("Run the tests with jest")
    script = [
        store(LESSON),
        follow(LEARN, "show", {" ID": f" {old['id']}"}),
        store({**LESSON, "replaces": old["id"]}),
    ]
    turn = client.run("/dog:learn Run the tests with bun", script)

    assert old["id"] in turn.requests[1].text.rpartition(SAVED)[2] and turn.prompts == []
    assert dog.titles() == [LESSON["body"]]


@pytest.mark.parametrize("scope", ["project", "personal"])
def test_a_procedure_becomes_a_skill_that_the_next_session_lists(client, dog, scope):
    learner = through_the_learner({**PROCEDURE, "scope": scope})
    script = [skill("dog:learner"), *learner, store(LESSON)]
    turn = client.run("/dog:learn how we release, as a skill", script, approve=True)

    [prompt] = turn.prompts
    assert "+2. Push the tag." in prompt.reason and dog.titles() == [LESSON["body"]]
    later = client.run("Hello")
    assert "cut-release" in later.loaded["skills"]
    assert f"cut-release: {PROCEDURE['description']}" in later.requests[0].text


@pytest.mark.parametrize("settings", [None, HOOKS_OFF], ids=["hooks on", "hooks off"])
def test_a_declined_skill_still_leaves_the_entry(client, dog, repo, settings):
    script = [skill("dog:learner"), *through_the_learner(PROCEDURE), *saving(LESSON, settings)]
    turn = client.run("/dog:learn how we release, as a skill", script, settings=settings)

    assert [" apply " in prompt.input["command"] for prompt in turn.prompts] == [True]
    assert not (repo / ".claude").exists() and dog.titles() == [LESSON["body"]]


def test_an_existing_skill_is_named_read_and_improved(client, dog, home):
    personal = {**PROCEDURE, "scope": "personal"}
    dog("apply", "-", stdin={"changes": [personal]})
    file = home / ".claude/skills/cut-release/SKILL.md"
    before = file.read_text()
    mended = {**personal, "replaces": "Push the tag.", "text": "Sign and push the tag."}
    del mended["description"]
    script = [
        *submit(LEARNER, "preview", {"changes": [{**personal, "name": "ship-release"}]}),
        read(file),
        *through_the_learner(mended),
    ]
    turn = client.run("/dog:learner releases must be signed", script, approve=True)

    assert "cut-release" in turn.tool_results[1].text
    assert [prompt.tool for prompt in turn.prompts] == ["Bash"]
    assert file.read_text() == before.replace("Push the tag.", "Sign and push the tag.")
    assert list(file.parents[1].iterdir()) == [file.parent]


def test_outside_git_a_lesson_belongs_to_where_the_session_started(client, dog, tmp_path):
    notes = tmp_path / "notes"
    (notes / "drafts").mkdir(parents=True)
    script = [bash("cd drafts"), store(LESSON)]
    client.run("/dog:learn Run the tests with bun", script, cwd=notes, approve=True)
    assert dog.titles(cwd=notes) == [LESSON["body"]]


def test_under_the_sandbox_search_answers_and_a_failed_save_names_the_setting(client, dog, home):
    require_sandbox()
    dog.save("Bun is quick")
    shutil.rmtree(home / ".dog/cache")
    sandbox = {"enabled": True}
    with client.session(settings={"sandbox": sandbox, **HOOKS_OFF}) as session:
        search = follow("commands/learnings.md", "search", {"WORDS": "bun"})
        found = session.say("/dog:learnings bun", [search]).tool_results[-1]
        failed = session.say("/dog:learn Bun", submit(LEARN, "save", LESSON)).tool_results[-1]

    assert "Bun is quick" in found.text and not found.is_error
    assert failed.is_error and "Saved" not in failed.text
    assert '"~/.dog"' in failed.text and "sandbox.filesystem.allowWrite" in failed.text
    assert len(list((home / ".dog/inbox").iterdir())) == 1

    sandbox["filesystem"] = {"allowWrite": ["~/.dog", "~/.keep-learning"]}
    script = submit("commands/memory.md", "save", LESSON)
    turn = client.run("/dog:memory update", script, settings={"sandbox": sandbox})
    assert SAVED in turn.tool_results[-1].text


@pytest.mark.parametrize("is_typed", [True, False])
def test_what_cues_are_comes_with_the_command_and_costs_no_call(client, is_typed):
    turn = client.run("/dog:learn x") if is_typed else client.run("remember", [skill("dog:learn")])
    assert (ROOT / "references/cues.md").read_text().strip() in turn.requests[-1].text
    assert turn.prompts == []
