import re

import pytest

from tests.learnings.stores import (
    add_core_memory,
    add_lines,
    add_team_file,
    files_holding,
    six_keys,
)
from tests.support.markdown import ROOT, follow, submit
from tests.support.mock_api import ToolCall, ask, bash, read, write
from tests.support.repos import commit

COMMAND = "commands/memory.md"
TITLE, BODY = "The zebrafax port is 4000", "It is set in the compose file."


@pytest.fixture
def entry_id(dog):
    return dog.save(TITLE, BODY)["id"]


def run(client, words, *steps, **options):
    """Types the command, follows its lines, and gives the turn. No step may fail."""
    turn = client.run(f"/dog:memory {words}", [*steps, "Done."], **options)
    assert [result.text for result in turn.tool_results if result.is_error] == []
    return turn


def on_what_was_found(verb):
    """A step that runs `verb` on the first id in the last result."""

    def step(request):
        found = re.search(r"\b[0-9a-f]{10}\b", request.last_result.text)[0]
        return follow(COMMAND, verb, {"ID": found})(request)

    return step


def test_with_no_arguments_the_model_has_the_list_of_actions(client):
    listed = re.findall(r"^/dog:memory (\w+)", run(client, "").requests[0].text, re.MULTILINE)
    actions = "forget restore pin share undo review view import doctor"
    assert set(listed) >= set(actions.split())


def test_forget_by_words_shows_what_would_go_and_restore_brings_it_back(client, dog, entry_id):
    search = follow(COMMAND, "search", {"WORDS": "zebrafax port"})
    turn = run(client, "forget the port", search, on_what_was_found("forget"), approve=True)
    (prompt,) = turn.prompts
    assert TITLE in prompt.reason and BODY in prompt.reason and dog.titles() == []
    assert f"/dog:memory restore {entry_id}" in turn.tool_results[-1].text

    listing = follow(COMMAND, "restore", {" ID": ""})
    assert run(client, "restore the port", listing, on_what_was_found("restore")).prompts == []
    assert dog.titles() == [TITLE]


@pytest.mark.parametrize("tool", ["Bash", "Monitor"])
def test_a_rule_that_allows_every_command_does_not_cover_forget(client, dog, entry_id, tool):
    given = {
        "command": f'# It\'s stale\n"{ROOT}/scripts/dog" forget {entry_id}',
        "description": "x",
    }
    given |= {"timeout_ms": 5000} if tool == "Monitor" else {}
    allowed = {"permissions": {"allow": ["Bash", "Monitor"]}}
    [prompt] = client.run("Tidy up", [ToolCall(tool, given)], settings=allowed).prompts
    assert TITLE in prompt.reason and dog.titles() == [TITLE]


def test_a_core_memory_is_forgotten_by_words(client, dog, home):
    memory_id = add_core_memory(home, TITLE, BODY)["id"]
    searches = [follow(COMMAND, verb, {"WORDS": "zebrafax"}) for verb in ("search", "kb search")]
    turn = run(client, "forget zebrafax", *searches, on_what_was_found("forget"), approve=True)
    assert "knowledge base matches too" in turn.tool_results[0].text
    assert [TITLE in prompt.reason for prompt in turn.prompts] == [True]
    assert [each["id"] for each in dog.json("restore")] == [memory_id]


@pytest.mark.parametrize("verb", ["forget", "share"])
def test_a_refusal_changes_nothing(client, dog, repo, entry_id, verb):
    script = [follow(COMMAND, verb, {"ID": entry_id}), "Left as it is."]
    turn = client.run(f"/dog:memory {verb} {entry_id}", script, approve=False)
    assert len(turn.denials) == 1 and dog.titles() == [TITLE] and not (repo / ".dog").exists()


def test_a_purge_says_that_it_is_for_good(client, home, entry_id):
    purge = follow(COMMAND, "forget", {"ID": entry_id}, containing="--purge")
    (prompt,) = run(client, f"forget --purge {entry_id}", purge, approve=True).prompts
    assert "cannot be restored" in prompt.reason and files_holding(home / ".dog", "zebrafax") == []


def test_an_update_needs_no_approval_and_a_pin_does(client, entry_id):
    show = follow(COMMAND, "show", {"ID": entry_id})
    update = submit(COMMAND, "save", {"replaces": entry_id, "title": "The zebrafax port is 4100"})
    assert run(client, f"update {entry_id}", show, *update).prompts == []

    pin = submit(COMMAND, "save", {"replaces": entry_id, "pinned": True})
    (prompt,) = run(client, f"pin {entry_id}", *pin, approve=True).prompts
    assert "every session" in prompt.reason and "is 4100" in prompt.reason
    told = client.run("Hello").requests[0].text
    assert "is 4100" in told.partition("Pinned:")[2] and "is 4000" not in told


def test_share_shows_the_file_before_it_is_written(client, repo, entry_id):
    share = follow(COMMAND, "share", {"ID": entry_id})
    (prompt,) = run(client, f"share {entry_id}", share, approve=True).prompts
    assert (repo / f".dog/learnings/{entry_id}.json").read_text().strip() in prompt.reason


def test_a_teams_learning_is_recalled_until_it_is_muted(client, repo):
    add_team_file(repo, "theirs", six_keys(TITLE, author="North"))
    assert "team, by North" in client.run("Which port does zebrafax use?").requests[0].text
    assert run(client, "mute theirs", follow(COMMAND, "mute", {"ID": "theirs"})).prompts == []
    turn = run(client, "unmute theirs", follow(COMMAND, "unmute", {"ID": "theirs"}))
    assert TITLE not in turn.requests[0].text and "Unmuted" in turn.tool_results[0].text


def test_a_review_is_one_turn_and_its_promotion_can_be_undone(client, dog, repo):
    stale = dog.save("The README is one line", files=["README.md"], cues=["docs"])["id"]
    yarn, pnpm = (dog.save(f"Use {tool} for installs")["id"] for tool in ("yarn", "pnpm"))
    commit(repo, {"README.md": "One\nTwo\n"})
    plan = {"changes": [{"to": "project", "section": "Tools", "text": "Use pnpm for installs."}]}
    plan_file = "~/.dog/inbox/review-plan.json"
    steps = [
        follow(COMMAND, "review"),
        ask("Apply these?", "All", "Let me choose", "None"),
        *submit(COMMAND, "save", [{"replaces": stale, "title": "The README has two lines"}]),
        follow(COMMAND, "forget", {"ID": yarn}),
        read(ROOT / "references/review.md"),
        write(plan_file, plan),
        bash(f'"{ROOT}/scripts/dog" preview {plan_file}'),
        bash(f'"{ROOT}/scripts/dog" apply {plan_file}'),
        follow(COMMAND, "forget", {"ID": pnpm}),
    ]
    turn = run(client, "review", *steps, answers=["All"], approve=True)

    findings = turn.tool_results[0].text
    assert "README.md has changed" in findings and "They differ: yarn or pnpm" in findings
    assert [each.input["command"].split('" ')[1].split()[0] for each in turn.prompts] == [
        "forget",
        "apply",
        "forget",
    ]
    assert "Use pnpm for installs." in (repo / "CLAUDE.md").read_text()
    assert [(e["title"], e["flags"]) for e in dog.json("search")] == [
        ("The README has two lines", [])
    ]

    (prompt,) = run(client, "undo", follow(COMMAND, "undo"), approve=True).prompts
    assert "-- Use pnpm for installs." in prompt.reason and not (repo / "CLAUDE.md").exists()


def test_view_opens_the_page_with_no_prompt(client, tmp_path, entry_id):
    opener = tmp_path / "browser"
    opener.write_text(f'#!/bin/sh\ncp "${{1#file://}}" "{tmp_path}/seen.html"\n')
    opener.chmod(0o755)
    client.env["BROWSER"] = str(opener)
    assert run(client, "view", follow(COMMAND, "view")).prompts == []
    assert TITLE in (tmp_path / "seen.html").read_text()


def test_doctor_finds_a_store_and_import_shows_what_it_would_take(client, dog, home):
    path = add_lines(home / ".dog/projects/learnings.jsonl", six_keys(TITLE))
    steps = [
        follow(COMMAND, "doctor"),
        follow(COMMAND, "import", {"PATH": f"~/{path.relative_to(home)}"}),
    ]
    turn = run(client, "import", *steps, approve=True)
    assert "/dog:memory import ~/.dog/projects/learnings.jsonl" in turn.tool_results[0].text
    (prompt,) = turn.prompts
    assert "Import 1 learning into app" in prompt.reason and TITLE in prompt.reason
    assert dog.titles() == [TITLE]
