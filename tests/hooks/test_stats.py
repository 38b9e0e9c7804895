import time

import pytest

from dog_memory.store import usage
from tests.support.launcher import Dog
from tests.support.repos import make_repo

BUN = {
    "title": "Install with bun, never npm",
    "triggers": [{"run": "npm install", "wrong": "npm install lodash"}],
}
WEBHOOKS = {"title": "Stripe webhooks need the raw body", "files": ["hooks.js"]}
ZELLIJ = {"title": "Zellij eats ctrl-p"}


@pytest.fixture
def ids(dog):
    return [entry["id"] for entry in dog.json("save", "-", stdin=[BUN, WEBHOOKS, ZELLIJ])]


def test_stats_counts_by_learning_and_names_what_never_came_up(dog, home, ids, tmp_path):
    dog.context("UserPromptSubmit", prompt="add a Stripe webhook for zyzzyvas")
    usage.note(usage.HELD, [ids[0]] * 2)
    usage.note(usage.OVERRULED, [ids[0]])
    stats, text = dog.json("stats"), dog("stats").stdout
    assert [stats[event] for event in usage.EVENTS] == [1, 2, 1, 0]
    assert {row["id"]: row["held"] for row in stats["learnings"]} == dict(zip(ids, (2, 0, 0)))
    assert stats["never_came_up"] == [ids[2]]
    assert "held 2, overruled 1" in text and "Never came up:\n- Zellij" in text
    assert not any(b"zyzzyva" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert Dog(make_repo(tmp_path / "other")).json("stats")["held"] == 0


def test_since_leaves_out_what_is_older(dog, ids, monkeypatch):
    with monkeypatch.context() as earlier:
        long_ago = time.time() - 9 * 86400
        earlier.setattr(time, "time", lambda: long_ago)
        usage.note(usage.RECALLED, ids)
    usage.note(usage.RECALLED, ids[:1])
    assert (dog.json("stats")["recalled"], dog.json("stats", "--since", "7d")["recalled"]) == (4, 1)


def test_the_log_is_bounded_and_adds_up_what_it_can(home):
    usage.note(usage.RECALLED, ["often"] * 30_000)
    assert usage.counts(time.time() - 60)["often"]["recalled"] == 30_000
    usage.note(usage.HELD, [f"id{number}" for number in range(30_000)])
    [log] = home.rglob("recalls.txt")
    assert log.stat().st_size <= usage.MOST_BYTES


def test_why_explains_a_recall_and_a_near_miss_and_counts_neither(dog, ids):
    [recalled] = dog.json("why", "add a Stripe webhook")["recalled"]
    assert recalled["id"] == ids[1] and "stripe" in recalled["has"]
    text = dog("why", "port the kafka zookeeper sharding from the zellij laptop").stdout
    assert "brings back nothing" in text and "outranked:\n- Zellij" in text and "kafka" in text
    assert "No entry shares" in dog("why", "thanks, go on").stdout
    assert dog.json("stats")["recalled"] == 0


def test_why_names_the_trigger_of_a_command_and_what_cites_a_file(dog, ids):
    assert [each["id"] for each in dog.json("why", "npm install -D x")["triggers"]] == ids[:1]
    assert dog.json("why", "bun add x")["triggers"] == []
    assert [each["id"] for each in dog.json("why", "hooks.js")["on_file"]] == [ids[1]]
