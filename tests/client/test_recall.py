"""Each kind of recall reaches the model through the real client."""

import pytest

from tests.support.mock_api import agent, bash, read
from tests.support.repos import commit

LESSON = "Mount express.raw() before the JSON parser, or signature verification fails."
ASKING = "the Stripe webhook signature check keeps failing, fix it"


@pytest.fixture(autouse=True)
def an_old_learning(dog, repo):
    """The brief has only its title, so only a recall can bring its text."""
    commit(repo, {"webhooks.js": "// handlers\n"})
    dog.save("Stripe webhooks need the raw body", LESSON, ts="2020-01-01", files=["webhooks.js"])
    dog("save", "-", stdin=[{"title": f"Filler number {number}"} for number in range(12)])


def times_told(turn):
    return [request.text.count(LESSON) for request in turn.requests]


def test_the_first_request_holds_the_brief_and_an_unrelated_prompt_adds_nothing(client):
    turn = client.run("make the footer links grey")
    [request] = turn.requests
    assert "Filler number 11" in request.text and "need the raw body" in request.text
    assert request.text.count("<dog-memory>") == 1 and LESSON not in request.text


def test_a_prompt_recalls_once_and_again_after_a_compaction(client):
    with client.session() as session:
        first = session.say(ASKING)
        assert times_told(first) == times_told(session.say(ASKING)) == [1]
        assert "dog recalled: Stripe webhooks need the raw body" in first.shown
        session.say("/compact")
        after = session.say("hello")
        assert times_told(after) == [0] and "Filler number 11" in after.requests[0].text
        assert times_told(session.say(ASKING)) == [1]


def test_reading_a_file_recalls(client, repo):
    assert times_told(client.run("look around", [read(repo / "webhooks.js")])) == [0, 1]


def test_a_failed_command_recalls(client):
    failing = bash("echo 'StripeSignatureVerificationError: webhook payload mismatch' >&2; false")
    assert times_told(client.run("try it", [failing], approve=True)) == [0, 1]


def test_a_subagents_recall_leaves_one_for_the_main_conversation(client, repo):
    step = read(repo / "webhooks.js")
    turn = client.run("look around", [agent("general-purpose", "Look."), step, "Seen.", step])
    assert times_told(turn) == [0, 0, 1, 0, 1]


def test_subagents_that_start_together_get_the_rules_and_their_tasks_lesson(client, dog):
    dog.save("Sign every tag", kind="rule")
    tasks = [agent("general-purpose", task) for task in ("Count the files.", ASKING, "Say hi.")]
    turn = client.run("look around", [tasks, "Done.", "Done.", "Done."])
    told = [request.text for request in turn.requests if request.is_subagent]
    assert len(told) == 3 and all("Sign every tag" in text for text in told)
    assert [LESSON in text for text in told if ASKING in text] == [True]


def test_a_file_read_with_cat_recalls(client):
    assert times_told(client.run("look around", [bash("cat webhooks.js")], approve=True)) == [0, 1]
