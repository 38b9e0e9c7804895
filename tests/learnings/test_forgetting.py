import errno
import json
from types import SimpleNamespace

import pytest

from dog_memory.core.failures import log_failure
from dog_memory.edits import journal
from dog_memory.learnings.forget import erase
from dog_memory.store.memory import Memory
from tests.learnings.stores import (
    add_core_memory,
    add_lines,
    add_team_file,
    files_holding,
    six_keys,
    store_in,
)
from tests.support.repos import commit, git, make_repo
from tests.support.stores import line, write_store

# Words that no stemmer shortens, so that they are also found among an index's terms.
TITLE, BODY = "The zebrafax port is 4000", 'Ask "quokkamux" for the Größe.\nIt is not written down.'
LATER = {"title": "The zebrafax port is 4100", "body": "Now wombatix knows it."}


@pytest.fixture(params=["project", "global", "six keys", "core memory"])
def entry(request, dog, home):
    """One entry of each kind, beside a learning that nothing should touch."""
    dog.save("Invoices round half up")
    if request.param == "core memory":
        entry_id = add_core_memory(home, TITLE, BODY)["id"]
        return SimpleNamespace(id=entry_id, store=home / ".keep-learning/memory.jsonl")
    if request.param == "six keys":
        add_lines(store_in(home), six_keys(TITLE, BODY))
    else:
        dog.save(TITLE, BODY, scope=request.param)
    store = home / ".dog/global/learnings.jsonl" if request.param == "global" else store_in(home)
    return SimpleNamespace(id=dog.json("search", "zebrafax")[0]["id"], store=store)


def recalled(dog, session_id):
    prompt = "which port does zebrafax use"
    return dog.context("UserPromptSubmit", session_id=session_id, prompt=prompt)


def test_an_update_keeps_the_id_and_the_old_text_is_only_in_history(dog, entry):
    dog("save", "-", stdin={"replaces": entry.id, **LATER})
    shown = [dog("show", entry.id).stdout, recalled(dog, "1"), entry.store.read_text()]
    assert [("is 4100" in text, "is 4000" in text) for text in shown] == [(True, False)] * 3
    assert TITLE in entry.store.with_name("history.jsonl").read_text()

    dog("restore", entry.id)
    assert dog.json("show", entry.id)["body"] == BODY and "is 4100" not in recalled(dog, "2")


def test_confirming_and_pinning_keep_the_text(dog, entry):
    dog("save", "-", stdin={"replaces": entry.id, "pinned": True})
    dog("save", "-", stdin={"replaces": entry.id})
    pinned = dog.json("show", entry.id)
    assert (pinned["title"], pinned["body"], pinned["pinned"]) == (TITLE, BODY, True)
    assert entry.store.read_text().count(TITLE) == 1
    assert TITLE in dog.context("SessionStart", source="startup").partition("Newest:")[0]

    dog("save", "-", stdin={"replaces": entry.id, "pinned": False})
    assert "Pinned:" not in dog.context("SessionStart", source="startup")


def test_what_is_forgotten_is_shown_nowhere_until_it_is_restored(dog, entry):
    before = dog.json("show", entry.id)
    assert f"dog restore {entry.id}" in dog("forget", entry.id).stdout
    assert dog.titles() == ["Invoices round half up"] and recalled(dog, "1") == ""
    assert dog("show", entry.id, check=False).returncode == 1
    assert f"{entry.id} forgotten" in dog("restore").stdout

    dog("restore", entry.id[:6])
    assert dog.json("show", entry.id) == before and TITLE in recalled(dog, "2")
    assert "has no earlier version" in dog("restore", entry.id, check=False).stderr


def test_restoring_does_not_double_what_was_saved_again(dog):
    first = dog.save(TITLE, ts="2026-01-05")
    dog("forget", first["id"])
    again = dog.save(TITLE)
    assert again["id"] in dog("restore", first["id"], check=False).stderr
    assert dog.titles() == [TITLE]


@pytest.mark.parametrize("verb", [["forget"], ["forget", "--purge"], ["restore"]])
@pytest.mark.parametrize("word", ["zebrafax", "", "a", "../x", "缓存"])
def test_what_is_no_id_changes_nothing(dog, home, verb, word):
    dog("forget", dog.save("Gone for now", id="abc1")["id"])
    dog.save(TITLE, id="abc2")
    result = dog(*verb, word, check=False)
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert dog.titles() == [TITLE] and len(dog.json("restore")) == 1


def test_another_projects_learning_cannot_be_forgotten_from_here(dog, tmp_path):
    other = make_repo(tmp_path / "other")
    theirs = dog.save(TITLE, cwd=other)
    assert dog("forget", theirs["id"], "--purge", check=False).returncode == 1
    assert dog.titles(cwd=other) == [TITLE]


@pytest.mark.parametrize("forgotten_first", [False, True])
def test_a_purge_leaves_the_text_in_no_byte_of_the_home(dog, home, entry, forgotten_first):
    assert TITLE in recalled(dog, "1")
    dog("save", "-", stdin={"replaces": entry.id, **LATER, "cues": ["numbatix"]})
    dog("view", env={"BROWSER": "true"})
    dog("apply", "-", stdin={"changes": [{"to": "project", "section": "Ports", "text": TITLE}]})
    inbox = home / ".dog/inbox"
    add_lines(inbox / "whole.json", LATER)
    add_lines(inbox / "folder/cues.json", {"replaces": entry.id, "cues": ["numbatix"]})
    add_lines(inbox / "short.json", {"replaces": entry.id[:5], "cues": ["numbatix"]})
    (inbox / "escaped.json").write_text(json.dumps({"body": BODY}))
    entry.store.with_name(f".{entry.store.name}.1.dog-tmp").write_text(TITLE)
    with entry.store.open("a") as store:
        store.write(f'{{"id": "{entry.id}", "title": "{TITLE}", "body": "cut o\n')
    log_failure("SessionStart", ValueError(TITLE))
    if forgotten_first:
        dog("forget", entry.id)
    places = {name.rpartition(".")[2] for name in files_holding(home, "zebrafax")}
    assert places >= {"jsonl", "db", "html", "json", "log"}

    told = dog("forget", entry.id, "--purge").stdout

    for word in ("zebrafax", "quokkamux", "wombatix", "numbatix"):
        assert files_holding(home, word) == [] and word not in told
    assert list(journal.newest_first()) == [], "the journal holds whole files, in base64"
    assert "No file of dog's holds its text" in told and "can no longer be undone" in told
    assert dog("restore", entry.id, check=False).returncode == 1
    assert dog.titles() == ["Invoices round half up"]


def test_a_purge_keeps_everything_else(dog, home, repo):
    doomed, other = dog.save(TITLE, BODY), {"title": "Another draft"}
    dog("forget", dog.save("Forgotten for other reasons")["id"])
    dog("apply", "-", stdin={"changes": [{"to": "project", "section": "A", "text": "Use pnpm."}]})
    drafts = add_lines(home / ".dog/inbox/drafts.json", [{"title": TITLE}, other])
    kept = 'not JSON\n{"title": "By hand",  "mine": 1}\n'
    with store_in(home).open("a") as store:
        store.write(kept)

    dog("forget", doomed["id"], "--purge")

    assert store_in(home).read_text() == kept and json.loads(drafts.read_text()) == [other]
    assert [each["title"] for each in dog.json("restore")] == ["Forgotten for other reasons"]
    dog("undo")
    assert not (repo / "CLAUDE.md").exists()


def test_a_purge_follows_a_global_learning_to_the_project_it_came_from(dog, home, tmp_path):
    entry_id = dog.save(TITLE, BODY)["id"]
    dog("save", "-", stdin={"replaces": entry_id, "scope": "global"})
    dog("forget", entry_id, "--purge", cwd=make_repo(tmp_path / "other"))
    assert files_holding(home, "zebrafax") == []


def test_a_purge_takes_the_index_of_a_store_that_has_moved(dog, home):
    entry_id = dog.save(TITLE, BODY)["id"]
    store_in(home).parent.rename(home / ".dog/projects/renamed")
    dog("forget", entry_id, "--purge")
    assert files_holding(home, "zebrafax") == []


def test_a_purge_takes_the_indexes_that_an_earlier_version_left(dog, home):
    entry_id = dog.save(TITLE, BODY)["id"]
    [index] = home.glob(".dog/cache/entries-*.db")
    index.with_name(index.name.partition(".")[0] + ".v1.db").write_bytes(index.read_bytes())
    dog("forget", entry_id, "--purge")
    assert files_holding(home, "zebrafax") == []


@pytest.mark.parametrize(
    ("earlier", "later", "reason"),
    [
        ({"pinned": True}, {"pinned": False}, "pin it"),
        ({"scope": "global"}, {"scope": "project"}, "all your projects"),
        ({}, {"kind": "rule"}, "no longer treat it as a rule"),
        ({}, {"triggers": [{"run": "npm i", "wrong": "npm i x"}]}, "Stops `npm i`"),
        ({}, LATER, ""),
    ],
)
def test_restoring_needs_approval_where_saving_that_version_would(dog, earlier, later, reason):
    entry_id = dog.save(TITLE, **earlier)["id"]
    dog("save", "-", stdin={"replaces": entry_id, **later})
    call = {"tool_name": "Bash", "tool_input": {"command": f"dog restore {entry_id}"}}
    answer = json.dumps(dog.hook("PreToolUse", **call))
    assert reason in answer and ('"ask"' in answer) == bool(reason)


def test_a_purge_names_other_entries_that_say_the_same_and_leaves_them(dog, repo, tmp_path):
    other = make_repo(tmp_path / "other")
    doomed, elsewhere = dog.save(TITLE, BODY), dog.save(TITLE, BODY, cwd=other)
    quoting = dog.save("Ports", f"Remember: {TITLE}")
    add_team_file(repo, "theirs", six_keys(TITLE, BODY))

    told = dog("forget", doomed["id"], "--purge").stdout

    assert "No file of dog's" not in told
    assert all(each in told for each in (elsewhere["id"], quoting["id"], "theirs.json"))
    assert dog.titles(cwd=other) == [TITLE] and dog.titles() == ["Ports", TITLE]


def test_a_memory_that_a_run_made_is_purged_and_its_note_is_named(dog, home):
    (home / "notes").mkdir()
    (home / "notes/ops.md").write_text("# Operations\n\nHow things are run.\n")
    dog("kb", "add", home / "notes"), dog("kb", "scan")
    (file,) = dog.json("kb", "next")["files"]
    summary = {"theme": "Operations", "summary": "How things run.", "keywords": ["ops"]}
    memory = {"title": f"[Ops] {TITLE}", "body": BODY, "category": "expert_experience"}
    batch = {"files": [file | summary], "memories": [memory | {"files": ["ops.md"]}]}
    dog("kb", "record", "-", stdin=batch), dog("kb", "report")
    (found,) = dog.json("kb", "search", "zebrafax")["memories"]

    told = dog("forget", found["id"], "--purge").stdout

    assert "It was learned from ~/notes/ops.md" in told
    assert files_holding(home, "zebrafax") == [] == files_holding(home, "quokkamux")
    assert dog.json("kb", "scan")["pending"] == 0 and "zebrafax" not in dog("kb", "report").stdout


@pytest.mark.parametrize("still_there", [True, False])
def test_purging_a_shared_learning_says_that_git_history_has_it(dog, home, repo, still_there):
    entry_id = dog.save(TITLE, BODY)["id"]
    dog("share", entry_id)
    commit(repo)
    dog("search")
    if not still_there:
        git(repo, "rm", "-r", "--quiet", ".dog")
    head = git(repo, "rev-parse", "HEAD")

    assert "git history still has the text" in dog("forget", entry_id, "--purge").stdout
    assert files_holding(home, "zebrafax") == [] == list(repo.glob(".dog/learnings/*"))
    assert git(repo, "rev-parse", "HEAD") == head


def test_showing_a_forgotten_entry_says_how_to_get_it_back(dog):
    entry_id = dog.save("Use bun")["id"]
    dog("forget", entry_id)
    assert (
        f"was forgotten. To bring it back: dog restore {entry_id}"
        in dog("show", entry_id, check=False).stderr
    )


@pytest.mark.parametrize("verb", [["forget"], ["forget", "--purge"], ["share"], ["pin"]])
def test_several_ids_are_all_checked_before_any_is_changed(dog, home, repo, verb):
    ids = [dog.save(title)["id"] for title in ("One", "Two")]
    before = store_in(home).read_bytes()
    assert "nope" in dog(*verb, *ids, "nope", check=False).stderr
    assert store_in(home).read_bytes() == before and not (repo / ".dog").exists()
    assert [each["id"] for each in dog.json(*verb, *ids, ids[0][:6])] == ids


def test_a_purge_spares_and_names_what_only_holds_the_same_words(dog, home):
    doomed = dog.save(TITLE, BODY)
    add_lines(store_in(home), six_keys(TITLE, BODY, id="twin"))
    add_lines(store_in(home).with_name("history.jsonl"), six_keys(TITLE, BODY, id="past"))
    draft = add_lines(home / ".dog/inbox/a.json", {"title": TITLE, "body": "Something else"})
    cut = draft.with_name("b.json")
    cut.write_text(f'{{"title": "{TITLE}", "bo')
    broken = (
        f'{{"title": "{TITLE}", "body": oops}}\n{{"title": "{TITLE}", "body": "Other words, cut\n'
    )
    store_in(home).write_text(store_in(home).read_text() + broken)

    told = dog("forget", doomed["id"], "--purge").stdout

    named = ("learnings.jsonl: twin, an unreadable line", "history.jsonl: past", "a.json", "b.json")
    assert all(name in told for name in named)
    assert draft.exists() and cut.exists() and store_in(home).read_text().endswith(broken)
    assert [entry["id"] for entry in dog.json("search") + dog.json("restore")] == ["twin", "past"]


def test_a_purge_takes_second_lines_with_its_id_and_its_lines_in_copies(dog, home):
    other, doomed, store = dog.save("Stays"), dog.save(TITLE, BODY), store_in(home)
    add_lines(store, doomed | LATER)
    names = ("learnings.jsonl~", "learnings (conflicted copy).jsonl", "history.jsonl.bak")
    for name in names:
        store.with_name(name).write_bytes(store.read_bytes())

    assert "No file of dog's" in dog("forget", doomed["id"], "--purge").stdout

    assert files_holding(home, "zebrafax") == [] and dog.titles() == ["Stays"]
    assert all(json.loads(store.with_name(name).read_text()) == other for name in names)
    assert json.loads((home / ".dog/purged.jsonl").read_text()).keys() <= {"id", "ts", "remotes"}


def test_a_purge_names_copies_in_places_that_it_does_not_change(dog, home, repo):
    doomed = dog.save(TITLE, BODY)
    add_lines(home / ".dog/before-upgrade/learnings.jsonl", doomed)
    add_lines(repo / f".dog/learnings/{doomed['id']}.json.orig", doomed)
    told = dog("forget", doomed["id"], "--purge").stdout
    assert "before-upgrade" in told and ".json.orig" in told


def test_a_purge_from_another_machine_needs_no_project(dog, home):
    doomed = dog.save(TITLE, BODY)
    dog(
        "save",
        "-",
        stdin=[{"replaces": doomed["id"], **LATER, "scope": "global"}, {"body": "Stays"}],
    )
    erase({"id": "unknown"}), erase({"id": doomed["id"]})
    assert files_holding(home, "zebrafax") == [] and dog.titles() == ["Stays"]


def test_the_start_of_an_id_must_tell_it_from_the_others(dog):
    dog.save("One", id="abcd1"), dog.save("Two", id="abcd2")
    assert "More than one id" in dog("forget", "abcd", check=False).stderr
    dog("forget", "abcd1", "abcd2")
    assert "More than one id" in dog("restore", "abcd", check=False).stderr
    assert dog.titles() == []


def test_restoring_takes_back_a_move_to_all_projects(dog):
    entry = dog.save("Use bun")
    dog("save", "-", stdin={"replaces": entry["id"], "scope": "global", "title": "Use bun always"})
    dog("restore", entry["id"])
    assert [(e["title"], e["source"]) for e in dog.json("search")] == [("Use bun", "project")]


def test_of_two_lines_written_by_hand_with_one_title_either_can_be_restored(dog):
    write_store(line("Ports", "The API has 4000."), line("Ports", "The database has 5432."))
    first = next(each for each in dog.json("search") if "API" in each["body"])
    dog("forget", first["id"])
    dog("restore", first["id"])
    assert len({each["body"] for each in dog.json("search")}) == 2


def test_a_forget_that_fails_half_way_says_what_it_did(dog, monkeypatch):
    def retire(memory, entry_id, reason):
        if entry_id == "second":
            raise OSError(errno.ENOSPC, "No space left on device")
        real(memory, entry_id, reason)

    dog.save("One", id="first"), dog.save("Two", id="second")
    real = Memory.retire
    monkeypatch.setattr(Memory, "retire", retire)
    result = dog("forget", "first", "second", check=False)
    assert result.returncode == 1 and "done for first, and for no other" in result.stderr
    assert dog.titles() == ["Two"]
