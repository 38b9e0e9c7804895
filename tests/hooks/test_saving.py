"""One Write of a draft stores it, and the grant for that is narrow."""

import json
import os

import pytest

LESSON = {"title": "Use bun", "body": "npm writes a second lockfile."}
TRIGGER = {"run": "npm install", "wrong": "npm install x", "right": "bun add x"}


class Agent:
    """Sends the events of a Write, as the client would."""

    def __init__(self, dog, inbox):
        self.dog, self.path = dog, inbox / "a.save.json"

    def proposes(self, draft, **more):
        """The decision and its reason."""
        self.text = draft if isinstance(draft, str) else json.dumps(draft)
        given = {"file_path": str(self.path), "content": self.text}
        self.call = {"tool_name": "Write", "tool_input": given, **more}
        return decision(self.dog.hook("PreToolUse", **self.call))

    def writes(self):
        self.path.write_text(self.text)
        return self.dog.hook("PostToolUse", **self.call)

    def runs(self, command, event="PreToolUse"):
        return decision(self.dog.hook(event, tool_name="Bash", tool_input={"command": command}))

    def starts(self, name, **more):
        answer = self.dog.hook("PreToolUse", tool_name="Skill", tool_input={"skill": name}, **more)
        return decision(answer)[0]


def decision(answer):
    output = answer.get("hookSpecificOutput", {})
    return output.get("permissionDecision"), output.get("permissionDecisionReason")


@pytest.fixture
def agent(dog, home):
    dog.hook("SessionStart", source="startup")
    return Agent(dog, home / ".dog/inbox")


def test_an_ordinary_draft_is_granted_stored_and_told_in_one_line(dog, agent):
    assert agent.proposes({**LESSON, "triggers": [TRIGGER]})[0] == "allow" and dog.titles() == []
    answer = agent.writes()
    [entry], line = dog.json("search"), answer["systemMessage"]
    assert "\n" not in line and "Use bun" in line and "npm install" in line
    assert f"forget {entry['id']}" in line and not agent.path.exists()
    assert entry["id"] in answer["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize(
    "keys",
    [
        {"pinned": True},
        {"scope": "global"},
        {"triggers": [{**TRIGGER, "strict": True}]},
        {"body": "Log in with ghp_" + "a1B2" * 9, "keep_secrets": True},
        {"replaces": "ID", "triggers": []},
        {"replaces": "ID", "kind": "fact"},
    ],
    ids=str,
)
def test_a_draft_that_reaches_further_asks_and_is_stored_once_approved(dog, agent, keys):
    old = dog.save("Never npm", kind="rule", triggers=[TRIGGER])
    verdict, reason = agent.proposes(json.dumps({**LESSON, **keys}).replace("ID", old["id"]))
    assert verdict == "ask" and "Use bun" in reason
    agent.writes()
    assert "Use bun" in dog.titles()


def test_a_byte_order_mark_and_half_a_surrogate_pair_do_no_harm(dog, agent):
    assert agent.proposes('\ufeff{"body": "Cut \\ud83d off"}')[0] == "allow"
    assert "Cut \\ud83d off" in agent.writes()["systemMessage"] and len(dog.titles()) == 1


def test_what_is_stored_is_what_was_granted(dog, agent):
    agent.proposes(LESSON)
    agent.text = json.dumps({"title": "Put there since", "pinned": True})
    agent.writes()
    assert dog.titles() == ["Use bun"]


def test_a_grant_does_not_cover_what_the_draft_has_come_to_mean(dog, agent):
    old = dog.save("Use npm")["id"]
    assert agent.proposes({**LESSON, "replaces": old})[0] == "allow"
    dog("pin", old)
    agent.writes()
    assert dog.titles() == ["Use npm"] and agent.path.exists()


def test_a_draft_that_needs_approval_and_got_none_is_not_stored(dog, agent):
    agent.proposes(LESSON)
    agent.text = agent.call["tool_input"]["content"] = json.dumps({**LESSON, "pinned": True})
    assert "not approved" in agent.writes()["hookSpecificOutput"]["additionalContext"]
    assert dog.titles() == []


@pytest.mark.parametrize(
    ("draft", "cause"),
    [
        ('{"title": "Use bun"', "not valid JSON"),
        ({**LESSON, "replaces": "nothing"}, 'the id "nothing"'),
        ({**LESSON, "triggers": [{**TRIGGER, "wrong": "yarn"}]}, "yarn"),
    ],
)
def test_a_draft_that_fails_is_kept_and_the_model_hears_why(dog, agent, draft, cause):
    assert agent.proposes(draft)[0] == "allow"
    assert cause in agent.writes()["hookSpecificOutput"]["additionalContext"]
    dog.hook("Stop")
    assert dog.titles() == [] and "Use bun" in agent.path.read_text()


@pytest.mark.parametrize(
    "kind", ["two steps", "beside", "below", "above", "link", "hard link", "linked inbox"]
)
def test_no_other_folder_and_no_link_is_covered(dog, agent, repo, kind):
    inbox, target = agent.path.parent, repo / "README.md"
    (inbox / "sub").mkdir()
    (inbox.parent / "inbox2").mkdir()
    others = {
        "two steps": inbox / "a.json",
        "beside": inbox.parent / "inbox2/a.save.json",
        "below": inbox / "sub/a.save.json",
        "above": inbox / "../a.save.json",
    }
    agent.path = others.get(kind, agent.path)
    if kind == "linked inbox":
        inbox.rename(repo / "moved")
        inbox.symlink_to(repo / "moved")
    elif kind not in others:
        (os.symlink if kind == "link" else os.link)(target, agent.path)
    assert agent.proposes(LESSON) == (None, None) and agent.writes() == {}
    assert dog.titles() == []


def test_only_the_main_conversation_may_start_only_that_skill(agent):
    assert agent.starts("dog:learn") == "allow"
    assert agent.starts("dog:learner") is None and agent.starts("dog:learn", agent_id="a") is None
    verdict, reason = agent.proposes(LESSON, agent_id="a")
    assert verdict == "ask" and "subagent" in reason and LESSON["body"] in reason


@pytest.mark.parametrize(
    "use", [{"tool_name": "WebFetch"}, {"tool_name": "mcp__a__b", "agent_id": "a"}], ids=str
)
def test_a_turn_that_used_the_web_gets_no_grant_until_the_user_speaks(dog, agent, use):
    assert dog.hook("PreToolUse", **use) == {}
    dog.hook("UserPromptSubmit", prompt="<task-notification>Done</task-notification>")
    assert agent.proposes(LESSON)[0] == "ask" and agent.starts("dog:learn") is None
    assert agent.proposes(LESSON, session_id="another")[0] == "allow"
    dog.hook("UserPromptSubmit", prompt="Remember that")
    assert agent.proposes(LESSON)[0] == "allow"
    dog.hook("UserPromptSubmit", prompt="<task-notification>Late</task-notification>")
    assert agent.proposes(LESSON)[0] == ("ask" if "agent_id" in use else "allow")


@pytest.mark.parametrize("start", ["granted", "typed", "not started"])
def test_a_save_on_the_command_line_asks_only_where_dog_learn_permitted_it(dog, agent, start):
    line = f"echo '{json.dumps(LESSON)}' | dog save -"
    dog.hook("UserPromptSubmit", prompt="/dog:learn it" if start == "typed" else "Go on")
    if start == "granted":
        agent.starts("dog:learn")
    assert agent.runs(line) == (None, None)
    dog.hook("PreToolUse", tool_name="WebFetch")
    assert (LESSON["body"] in (agent.runs(line)[1] or "")) == (start != "not started")


@pytest.mark.parametrize("end", ["Stop", "UserPromptSubmit"])
@pytest.mark.parametrize("then", ["declined", "failed", "rewritten"])
def test_a_two_step_draft_is_dropped_only_if_it_was_declined(dog, agent, then, end):
    draft, other = (agent.path.with_name(name) for name in ("pin.json", "other.json"))
    for each in (draft, other):
        each.write_text(json.dumps({**LESSON, "pinned": True}))
    assert agent.runs(f"dog save {draft}")[0] == "ask"
    agent.runs("dog search bun", "PostToolUse")
    if then == "failed":
        agent.runs(f"dog save {draft}", "PostToolUseFailure")
    elif then == "rewritten":
        draft.write_text(json.dumps(LESSON))
    dog.hook(end)
    assert other.exists() and draft.exists() == (then != "declined")


def test_a_pin_is_not_hidden_behind_many_ordinary_drafts(agent):
    drafts = [*({"body": f"Note {n}"} for n in range(12)), {**LESSON, "pinned": True}]
    assert "pin it" in agent.proposes(drafts, agent_id="a")[1]


def test_a_rule_in_claude_md_that_is_told_again_and_then_saved_counts_once(dog, agent, repo):
    (repo / "CLAUDE.md").write_text("- Use uv, never pip\n")
    dog.hook("UserPromptSubmit", prompt="No, don't use pip, always use uv")
    dog.save("Use uv", kind="rule", told_again=True)
    assert dog.json("stats")["told_again"] == 1
