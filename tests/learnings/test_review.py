import json
import random

import pytest

from dog_memory.learnings.comparing import Texts, compare
from dog_memory.learnings.review import OFTEN
from dog_memory.store import usage
from tests.support.repos import commit, git

AT_ODDS = [
    ("The dev server port is 4000", "The dev server port is 4100"),
    ("Use yarn, not pnpm", "Use pnpm, not yarn"),
    ("Use yarn for installs", "Use pnpm for installs"),
    ("Use npm for installs", "Never use npm"),
    ("Always run migrations during deploy", "Never run migrations during deploy"),
    ("Mock the database in tests", "Don't mock the database in tests"),
    ("Enable the query cache in staging", "Disable the query cache in staging"),
    ("Run the linter before committing", "Run the linter after committing"),
    ("The build needs Node 18", "The build needs Node v20.11"),
    ("Staging deploys go to Heroku", "Staging deploys go to Fly"),
    ("The webhook handler is idempotent", "The webhook handler is not idempotent"),
    (
        "Retries | The mailer gives up after 3 attempts.",
        "Mail | The mailer gives up after 5 attempts.",
    ),
    ("Package manager | We use yarn here.", "Package manager | Install with pnpm instead of yarn."),
    ("发布前必须清理缓存目录", "发布前不要清理缓存目录"),
]
ALIKE = [
    ("CI needs a frozen lockfile", "CI needs the lockfile frozen"),
    ("Use pnpm, not yarn", "Always use pnpm and never yarn"),
    ("Never run migrations during deploy", "Do not run migrations during a deploy"),
    (
        "Seed script needs TZ=UTC | In other zones the seed script shifts due dates by a day.",
        "Set TZ=UTC for seeding | The seed script shifts due dates by a day in other time zones.",
    ),
    ("发布前必须清理缓存目录", "发布之前必须清理缓存目录"),
]
UNRELATED = [
    ("Redis listens on port 6379", "The admin panel is served from port 8080"),
    ("Use pnpm for installs", "Use vitest for unit tests"),
    ("Never log access tokens", "Access tokens expire after an hour"),
    ("Worker 1 reads queue 7", "Worker 2 reads queue 9"),
    ("Restart the worker if the queue is not draining", "The queue dashboard is in Grafana"),
]


def entries(*texts):
    parts = (text.partition(" | ") for text in texts)
    return [{"title": title, "body": body} for title, _, body in parts]


@pytest.fixture(scope="module")
def notes(shared_data):
    lines = (shared_data / "til-learnings.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize("pair", AT_ODDS + [pair[::-1] for pair in AT_ODDS])
def test_a_contradiction_is_found_and_is_no_duplicate(pair):
    contradictions, duplicates = compare(entries(*pair))
    assert len(contradictions) == 1 and duplicates == []


@pytest.mark.parametrize("pair", ALIKE)
def test_a_rewording_is_a_duplicate_and_no_contradiction(pair):
    contradictions, duplicates = compare(entries(*pair))
    assert contradictions == [] and len(duplicates) == 1


@pytest.mark.parametrize("pair", UNRELATED)
def test_entries_that_can_both_be_true_are_left_alone(pair):
    assert compare(entries(*pair)) == ([], [])


def test_pairs_are_found_across_real_notes_and_few_of_the_notes_are_flagged(notes):
    at_odds, alike = entries(*AT_ODDS[0], *AT_ODDS[4]), entries(*ALIKE[3])
    mixed = [*at_odds[::2], alike[0], *notes, *at_odds[1::2], alike[1]]
    contradictions, duplicates = compare(mixed)
    found = [[mixed[earlier], mixed[later]] for earlier, later, _ in contradictions]
    assert at_odds[:2] in found and at_odds[2:] in found and [2, len(mixed) - 1] in duplicates
    assert len(contradictions) + len(duplicates) < len(notes) / 50


@pytest.mark.parametrize("vocabulary", [1, 30, 5000])
def test_the_pairs_to_compare_grow_with_the_entries_alone(vocabulary):
    choose = random.Random(1).choices
    sets = [frozenset(map(str, choose(range(vocabulary), k=12))) for _ in range(2000)]
    pairs = list(Texts(sets).likely_pairs())
    assert 0 < len(pairs) <= 6 * len(sets)
    assert all(earlier < later for earlier, later in pairs)


def test_rewordings_of_one_lesson_make_one_group():
    texts = [*ALIKE[0], "Invoices round half up", "The CI needs its lockfile frozen"]
    assert compare(entries(*texts)) == ([], [[0, 1, 3]])


def test_review_lists_each_kind_and_changes_nothing(dog, repo, home):
    commit(repo, {"db.py": "pool = 5\n", "old.py": "a file that will move\n"})
    cues = {"cues": ["something to type"], "files": []}
    changed = dog.save("The pool is small", files=["db.py"], cues=["connections"])
    moved = dog.save("Legacy entry point", files=["old.py"], cues=["start"])
    commit(repo, {"db.py": "pool = 50\n"})
    git(repo, "mv", "old.py", "new.py")
    drafts = [{"title": title, "ts": "2026-01-05", **cues} for title in (*AT_ODDS[0], *ALIKE[0])]
    saved = dog.json("save", "-", stdin=drafts)
    bare = dog.save("Invoices round half up", ts="2026-01-05")
    usage.note(usage.RECALLED, [bare["id"]] * OFTEN + [changed["id"]])
    store = next(home.glob(".dog/projects/*/learnings.jsonl"))
    before = store.read_bytes()

    found, text = dog.json("review"), dog("review").stdout

    ids = [entry["id"] for entry in saved]
    stale = [(entry["id"], entry["flags"]) for entry in found["stale"]]
    assert stale == [(changed["id"], ["changed"]), (moved["id"], ["moved"])]
    assert [[e["id"] for e in each["entries"]] for each in found["contradictions"]] == [ids[:2]]
    assert [[e["id"] for e in each["entries"]] for each in found["duplicates"]] == [ids[2:]]
    assert [entry["id"] for entry in found["without_cues"]] == [bare["id"]]
    assert [(e["id"], e["recalls"]) for e in found["often_recalled"]] == [(bare["id"], OFTEN)]
    assert "old.py has moved to new.py" in text and "They differ: 4000 or 4100" in text
    assert store.read_bytes() == before


def test_review_names_the_files_to_check_but_no_guessed_ones(dog, repo):
    commit(repo, {"server.js": "port = 4100\n"})
    dog.save("The dev server port is 4000", files=["server.js"], cues=["cannot connect"])
    (repo / "scratch.txt").write_text("just edited\n")
    dog.save("The dev server port is 4100", cues=["cannot connect"])
    assert dog.json("search")[0]["files_guessed"]
    listed = {line.strip() for line in dog("review").stdout.splitlines() if "Files:" in line}
    assert listed == {"Files: server.js"}


def test_core_memories_are_reviewed_with_the_learnings(dog, home):
    memory = {"ts": "2026-01-05", "title": "Use yarn for installs", "category": "preference"}
    (home / ".keep-learning").mkdir()
    (home / ".keep-learning/memory.jsonl").write_text(json.dumps(memory) + "\n")
    dog.save("Use pnpm for installs")
    (pair,) = dog.json("review")["contradictions"]
    assert [entry["source"] for entry in pair["entries"]] == ["knowledge", "project"]


def test_with_nothing_saved_nothing_needs_attention(dog):
    assert dog("review").stdout == "Reviewed 0 entries. Nothing needs attention.\n"


def test_text_for_the_model_is_bounded_and_counts_what_it_left_out(dog):
    drafts = [{"title": f"Note {n} of {n + 500}", "body": f"word{n} " * 80} for n in range(400)]
    dog("save", "-", stdin=drafts)
    text = dog("review", "--limit", "400", env={"CLAUDECODE": "1"}).stdout
    section = text.partition("## Without cues (400)")[2]
    assert len(text) < 29_000
    assert f"{400 - section.count('(id: ')} more not shown." in section


def test_two_edits_that_a_sync_kept_are_listed_whatever_their_words(dog):
    first = dog.save("Use bun")
    second = dog.save("The office is in Leeds", conflicts_with=first["id"])
    [pair] = dog.json("review")["contradictions"]
    assert [entry["id"] for entry in pair["entries"]] == [first["id"], second["id"]]
