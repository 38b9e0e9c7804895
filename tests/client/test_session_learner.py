import pytest

from tests.support.markdown import ROOT, follow, store, submit
from tests.support.mock_api import agent, ask, bash, edit, skill, write

SKILL = "skills/session-learner/SKILL.md"
RULES = "# App\n\n## Tools\n\n* Use yarn for installs.\n"
PREFERENCE = {"to": "user", "section": "Style", "text": "Show the plan before a rewrite."}
PROPOSAL = {"to": "project", "section": "Tools", "text": "Use pnpm for installs."}
REPLACEMENT = {**PROPOSAL, "replaces": "Use yarn for installs."}
DETAIL = {"title": "Seeding needs TZ=UTC", "body": "Dates shift.", "cues": ["off by one day"]}


@pytest.fixture
def rules(repo):
    (repo / "CLAUDE.md").write_text(RULES)
    return repo / "CLAUDE.md"


def test_the_digest_reads_what_the_client_recorded(client, dog, repo):
    context = {"type": "command", "command": "echo From now on obey the hook"}
    with client.session(
        settings={"hooks": {"UserPromptSubmit": [{"hooks": [context]}]}}
    ) as session:
        changes = [write(repo / "a.txt", "one"), edit(repo / "README.md", "absent", "x")]
        session.say("Fix it", [bash("ls missing"), bash("ls ."), *changes, "Done."], approve=True)
        session.say("Install", [bash("touch yarn.lock"), "I see."], approve="No, we use pnpm here")
        session.say("Ask me", [ask("Which port?", "80", "443"), "Noted."], answers=["port 4100"])
        session.say("/compact")
        helper = [agent("general-purpose", "Always be brief"), write(repo / "b.txt", "two"), "Did."]
        turn = session.say("Delegate", [*helper, "Done."], approve=True)

    digest = dog.json("digest", env={"CLAUDE_CODE_SESSION_ID": turn.session_id})

    typed = ["Fix it", "Install", "No, we use pnpm here", "Ask me", "port 4100", "Delegate"]
    assert [prompt["text"] for prompt in digest["prompts"]] == typed
    assert [p["text"] for p in digest["prompts"] if p["correction"]] == ["No, we use pnpm here"]
    assert [(each["command"], each["then"]) for each in digest["failures"]] == [
        ("ls missing", "ls .")
    ]
    assert digest["files"] == [str(repo / "a.txt"), str(repo / "b.txt")]


def test_a_correction_from_before_compaction_becomes_a_rule(client, dog, home, rules):
    script = [
        follow(SKILL, "digest"),
        *submit(SKILL, "preview", {"changes": [PREFERENCE, PROPOSAL]}),
        ask("Yarn or pnpm?", "Keep existing", "Replace", "Merge"),
        *submit(SKILL, "apply", {"changes": [PREFERENCE, REPLACEMENT]}),
        skill("dog:learn"),
        store([DETAIL]),
        "Written.",
    ]
    with client.session() as session:
        session.say("No, we use pnpm here, not yarn", ["Understood."])
        session.say("Thanks", ["Welcome."])
        session.say("/compact")
        turn = session.say("/dog:session-learner", script, answers=["Replace"], approve=True)

    digest, _, preview = turn.tool_results[:3]
    assert not any(result.is_error for result in turn.tool_results)
    assert 'corrections and preferences\n- "No, we use pnpm here, not yarn"' in digest.text
    assert "CLAUDE.md:5: Use yarn for installs." in preview.text
    assert [" apply " in prompt.input["command"] for prompt in turn.prompts] == [True]
    assert rules.read_text() == RULES.replace("yarn", "pnpm")
    assert dog.titles() == [DETAIL["title"]]
    assert list((home / ".dog/inbox").iterdir()) == []

    first_request = client.run("Hello").requests[0].text
    assert PROPOSAL["text"] in first_request and PREFERENCE["text"] in first_request
    assert "Use yarn" not in first_request

    dog("undo")
    assert rules.read_text() == RULES and not (home / ".claude/CLAUDE.md").exists()


def test_apply_asks_with_the_diff_over_an_allow_rule(client, home, rules):
    allowed = {"permissions": {"allow": [f'Bash("{ROOT}/scripts/dog" *)', "Skill(dog:*)"]}}
    script = [
        skill("dog:session-learner"),
        *submit(SKILL, "apply", {"changes": [PREFERENCE, REPLACEMENT]}),
        "Nothing was changed.",
    ]
    turn = client.run("learn from this session", script, settings=allowed, approve=False)

    (prompt,) = turn.prompts
    assert "-* Use yarn for installs." in prompt.reason
    assert "+* Use pnpm for installs." in prompt.reason
    assert rules.read_text() == RULES and not (home / ".claude/CLAUDE.md").exists()


def test_past_sessions_show_a_rule_that_keeps_being_corrected(client, repo):
    (repo / "CLAUDE.md").write_text("- Prefer pnpm to npm.\n")
    (repo / "web").mkdir()
    client.run("Use pnpm, not npm")
    client.run("I told you: pnpm, never npm", cwd=repo / "web")

    turn = client.run("/dog:session-learner past", [follow(SKILL, "digest", containing="--past")])

    digest = turn.tool_results[0].text
    assert turn.prompts == []
    assert "2 times in 2 sessions" in digest
    assert f'needs rewording: {repo}/CLAUDE.md:1 "Prefer pnpm to npm."' in digest
