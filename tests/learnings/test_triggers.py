"""Triggers and kinds on their way through saving, sharing, importing and review."""

import json

import pytest

from dog_memory.core.project import find_project
from dog_memory.learnings import display
from dog_memory.learnings.save import save_file, why_approval
from dog_memory.store import usage
from dog_memory.store.memory import Memory
from dog_memory.store.mirror import Patience
from tests.learnings.stores import (
    add_core_memory,
    add_lines,
    add_team_file,
    files_holding,
    six_keys,
    store_in,
)
from tests.support.repos import make_repo

NPM = {"run": "npm install", "wrong": "npm install lodash", "right": "bun add lodash"}
PUSH = {"run": "git push -f", "wrong": "git push -f origin main"}
TOKEN = "ghp_" + "Zq81MadeUp77" * 3


def update(dog, entry, **keys):
    return dog.json("save", "-", stdin={"replaces": entry["id"], **keys})[0]


def approval(repo, draft, **options):
    return why_approval(Memory(find_project(str(repo))), draft, **options)


def test_what_will_be_stopped_is_said_wherever_the_learning_is_shown(dog):
    told = dog("save", "-", stdin={"title": "Install with bun", "triggers": [NPM]}).stdout
    [entry] = dog.json("search")
    assert entry["triggers"] == [NPM] and "no past calls" in told
    texts = [told, dog("search", "bun").stdout, dog("show", entry["id"]).stdout]
    assert all("Stops `npm install`" in text for text in texts)


@pytest.mark.parametrize(
    ("trigger", "cause"),
    [
        ({"run": "npm install"}, 'no "wrong" example'),
        (NPM | {"wrong": "yarn add x"}, "misses"),
        (NPM | {"right": "npm install"}, "fires on"),
        ("npm install", "must be an object"),
        ({"run": f"gh login {TOKEN}", "wrong": f"gh login {TOKEN}"}, "holds a secret"),
    ],
)
def test_a_bad_trigger_is_refused_and_nothing_is_stored(dog, trigger, cause):
    drafts = [{"title": "Fine"}, {"title": "Bad", "triggers": [PUSH, trigger]}]
    result = dog("save", "-", stdin=drafts, check=False)
    assert result.returncode == 1 and cause in result.stderr and dog.titles() == []


def test_a_pattern_is_kept_as_written_and_a_secret_in_its_example_is_not(dog, home, repo):
    triggers = [
        {"run": "mysql|mysqldump -p*|--password=*", "wrong": "mysql -pZq81madeup77"},
        {"edit": "*.py", "adds": r"ghp_\w{30}", "wrong": {"path": "a.py", "text": TOKEN}},
    ]
    entry = dog.save("No secrets in the open", triggers=triggers)
    kept = update(dog, entry, cues=["leak"], triggers=[*entry["triggers"], NPM])["triggers"]
    shared = dog.json("share", entry["id"])["triggers"]
    assert shared == kept and (kept[0]["run"], kept[1]["adds"]) == (
        triggers[0]["run"],
        r"ghp_\w{30}",
    )
    assert files_holding(home, "zq81madeup") == [] == files_holding(repo, "zq81madeup")


def test_a_refused_draft_keeps_its_patterns(dog, home):
    trigger = {"run": "mysql|mysqldump -p*|--password=*"}
    draft = add_lines(home / ".dog/inbox/a.json", {"body": TOKEN, "triggers": [trigger]})
    assert dog("save", draft, check=False).returncode == 1
    assert json.loads(draft.read_text()) == {"body": "[REDACTED]", "triggers": [trigger]}


def test_triggers_and_kind_travel(dog, repo, tmp_path):
    trigger = NPM | {"right": f"bun add {repo}/lib"}
    entry = dog.save("Install with bun", kind="rule", triggers=[trigger])
    assert update(dog, entry, body="npm writes a second lockfile")["triggers"] == [trigger]
    bare = update(dog, entry, triggers=[], kind=None)
    assert "triggers" not in bare and "kind" not in bare
    assert dog.json("restore", entry["id"])["triggers"] == [trigger]

    shared = dog.json("share", entry["id"])
    assert (shared["kind"], shared["triggers"]) == ("rule", [NPM | {"right": "bun add ./lib"}])
    other = make_repo(tmp_path / "other")
    [imported] = dog.json("import", shared["path"], cwd=other)["imported"]
    assert (imported["kind"], imported["triggers"]) == ("rule", shared["triggers"])


def test_the_same_text_saved_again_gains_triggers_and_loses_none(dog):
    first = dog.save("Be careful", triggers=[NPM])
    again = dog.save("Be careful", triggers=[PUSH], kind="rule")
    assert (again["id"], again["triggers"], again["kind"]) == (first["id"], [NPM, PUSH], "rule")
    assert dog.save("Be careful", triggers=[PUSH])["duplicate"]
    merged = update(dog, dog.save("Outdated"), title="Be careful")
    assert dog.titles() == ["Be careful"] and merged["triggers"] == [NPM, PUSH]


@pytest.mark.parametrize("value", ["on deploy", 7, ["a", None], {"when": "x"}, [{"run": 5}], True])
def test_any_value_that_an_earlier_version_stored_opens_updates_and_imports(
    dog, home, tmp_path, value
):
    store = add_lines(
        store_in(home), six_keys("Old", "Text", id="old1", kind=value, triggers=value)
    )
    dog("show", "old1"), dog("search"), dog("review")
    assert update(dog, {"id": "old1"}, body="New text")["triggers"] == value
    assert not {"kind", "triggers"} & dog.json("share", "old1").keys()
    done = dog.json("import", store, cwd=make_repo(tmp_path / "other"))
    assert done["imported"][0]["kind"] == value and done["broken_triggers"][0]["where"] == "line 1"


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"pinned": True}, "pin it"),
        ({"scope": "global"}, "all your projects"),
        ({"triggers": [NPM, PUSH | {"strict": True}]}, "only you"),
        ({"body": TOKEN, "keep_secrets": True}, "looks like a secret"),
        ({"kind": "fact"}, "no longer treat it as a rule"),
        ({"triggers": []}, "weaken this trigger: Stops `npm install`"),
        ({"triggers": [NPM | {"unless": "-g"}]}, "weaken"),
        ({"triggers": [NPM | {"branch": "main"}]}, "weaken"),
        ({"triggers": [NPM | {"run": "npm install lodash"}]}, "weaken"),
        ({"triggers": [NPM | {"run": ["npm install", "yarn add"]}, PUSH]}, ""),
        ({"triggers": [NPM | {"run": "npm install|i|add", "wrong": "npm i x"}]}, ""),
        ({"body": TOKEN}, ""),
        ({"body": "Plain", "keep_secrets": True}, ""),
    ],
)
def test_approval_is_needed_for_what_reaches_further_or_takes_away(dog, repo, home, keys, reason):
    store = add_lines(store_in(home), six_keys("Use bun", id="bun1", kind="rule", triggers=[NPM]))
    before, asked = store.read_bytes(), approval(repo, {"replaces": "bun1", **keys})
    assert reason in asked and bool(asked) == bool(reason) and TOKEN not in asked
    assert store.read_bytes() == before


@pytest.mark.parametrize("draft", [{"title": "Use bun"}, {"title": "Anything", "id": "team1"}])
def test_hiding_a_teammates_trigger_behind_ones_own_entry_needs_approval(repo, draft):
    add_team_file(repo, "team1", six_keys("Use bun", triggers=[NPM]))
    assert "take away" in approval(repo, draft)


def test_a_hook_grants_no_change_of_a_core_memory_and_nothing_on_half_an_index(repo, home):
    draft = {"replaces": add_core_memory(home, "[Ops] Ports")["id"], "body": "New"}
    assert approval(repo, draft) == "" and "core memory" in approval(repo, draft, is_granting=True)
    add_lines(store_in(home), *(six_keys(f"Note {n}") for n in range(5)))
    hurried = Memory(find_project(str(repo)), Patience(indexing=0))
    assert "cannot be told" in why_approval(hurried, {"title": "Plain"})


def test_the_users_one_line_has_the_title_what_is_stopped_the_id_and_the_way_back(repo, home):
    draft = add_lines(home / ".dog/inbox/a.save.json", {"title": "Use bun", "triggers": [NPM]})
    [saving] = save_file(Memory(find_project(str(repo))), str(draft))
    entry_id = saving.entry["id"]
    said = f'Saved "Use bun" (id: {entry_id}). Stops `npm install`. To undo: dog forget {entry_id}'
    assert display.saved_line([saving]) == f"dog: {said}" and not draft.exists()


def test_a_lesson_that_was_told_again_is_counted_once_and_reviewed(dog):
    entry = dog.save("Use bun")
    assert "told_again" not in update(dog, entry, told_again=True, kind="rule")
    update(dog, entry, told_again=True, triggers=[NPM])
    assert [(e["id"], e["told_again"]) for e in dog.json("review")["told_again"]] == [
        (entry["id"], 1)
    ]


def test_review_offers_triggers_for_the_most_promising_first(dog):
    drafts = [
        {"title": "Never run `git push --force`"},
        {"title": "The office is in Leeds"},
        {"title": "Judged already", "kind": "fact"},
        {"title": "Answer briefly", "kind": "rule"},
        {"title": "Install with bun", "triggers": [NPM]},
    ]
    dog("save", "-", stdin=drafts)
    offered = [entry["title"] for entry in dog.json("review")["without_triggers"]]
    assert offered == [draft["title"] for draft in drafts[:2]]


def test_review_lists_a_trigger_that_is_usually_overruled(dog):
    nuisance, useful = dog.save("Use bun", triggers=[NPM]), dog.save("No force", triggers=[PUSH])
    usage.note(usage.HELD, [nuisance["id"]] * 4 + [useful["id"]] * 9)
    usage.note(usage.OVERRULED, [nuisance["id"], useful["id"]] * 3)
    [found] = dog.json("review")["overruled"]
    assert (found["id"], found["held"], found["overruled"]) == (nuisance["id"], 4, 3)


def test_review_lists_the_rules_only_when_they_do_not_fit_the_brief(dog):
    rules = [{"title": f"Rule {n} " + "is long " * 10, "kind": "rule"} for n in range(60)]
    dog("save", "-", stdin=rules[:5])
    assert dog.json("review")["rules_to_merge"] == []
    dog("save", "-", stdin=rules)
    assert len(dog.json("review")["rules_to_merge"]) == 60
