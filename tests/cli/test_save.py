import json
import os
import re

import pytest

from tests.support.repos import commit, git
from tests.support.stores import entries_in, is_kept_anywhere, line, store_of, write_store

FILES = ["src/db/pool.py", "docs/my notes.md", "app/[id]/page.tsx", "a/index.js", "b/index.js"]


def saved(dog, draft, **options):
    return dog.json("save", "-", stdin=draft, **options)[0]


@pytest.fixture
def inbox(home):
    """As the client's Write tool makes it when hooks are off."""
    (home / ".dog/inbox").mkdir(parents=True)
    return home / ".dog/inbox"


def test_a_bare_draft_becomes_a_whole_entry(dog, repo):
    body = "Run pytest in Docker\nREADME.md says why."
    result = dog("save", "-", stdin={"body": body})
    [entry] = entries_in(store_of())
    first_line = 'Saved to learnings.jsonl: "Run pytest in Docker"'
    assert (result.stdout, result.stderr) == (f"{first_line}\n  id: {entry['id']}\n", "")
    assert list(entry)[:6] == ["ts", "tags", "title", "body", "files", "commit_sha"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", entry["ts"])
    assert entry["tags"] == ["pytest", "docker"]
    assert (entry["body"], entry["files"]) == (body, ["README.md"])
    assert entry["commit_sha"] == git(repo, "rev-parse", "--short", "HEAD")


def test_what_a_draft_gives_is_kept(dog):
    given = {"title": "T", "body": "B", "files": ["x.md"], "commit_sha": "9f3c2ab", "ticket": 7}
    entry = saved(dog, {**given, "ts": "2026-03-02T10:15:00+01:00", "cues": ["why"]})
    assert entry.items() >= {**given, "ts": "2026-03-02T09:15:00Z", "cues": ["why"]}.items()


def test_without_a_commit_the_hash_is_empty(dog, tmp_path):
    assert dog.save("Outside git", cwd=tmp_path)["commit_sha"] == ""
    git(tmp_path, "init")
    assert dog.save("No commit yet", cwd=tmp_path)["commit_sha"] == ""


@pytest.mark.parametrize(
    ("draft", "tags"),
    [
        (
            {"body": "Postgres deadlock in Django", "tags": ["Django"]},
            "Django postgres",
        ),
        ({"body": "In Go, close the body"}, "go"),
        ({"body": "Go make tea, then let it go"}, ""),
        ({"body": "C++ and C# differ from Node.js"}, "c++ c# node"),
        ({"body": "Slow tests in app.ts, see http://x", "files": ["lib.rs"]}, ""),
        ({"body": "Run `just fmt` first, and `make pack`"}, "just make"),
        ({"body": "Just `return early`, and react to a stripe. Make each node prettier"}, ""),
        ({"body": "React needs Node 20, so format with prettier"}, "react node prettier"),
        ({"body": "发布前用Docker清理缓存目录"}, "docker"),
    ],
)
def test_tags_are_the_drafts_and_then_what_the_text_names(dog, draft, tags):
    assert saved(dog, draft)["tags"] == tags.split()


@pytest.mark.parametrize(
    ("body", "file"),
    [
        ("It leaks in src/db/pool.py:42.", FILES[0]),
        ("See @src/db/pool.py, e.g. at v1.2", FILES[0]),
        ("Mind **pool.py** but not index.js or gone.py", FILES[0]),
        ("修改pool.py之后要重启", FILES[0]),
        ("Read `docs/my notes.md` first", FILES[1]),
        ("The route (app/[id]/page.tsx) is cached", FILES[2]),
    ],
)
def test_without_given_files_the_mentioned_ones_are_cited(dog, repo, body, file):
    commit(repo, dict.fromkeys(FILES, ""))
    entry = saved(dog, {"body": body})
    assert entry["files"] == [file] and "files_guessed" not in entry


def test_given_files_become_relative_to_the_root(dog, repo):
    commit(repo, dict.fromkeys(FILES, ""))
    given = [str(repo / "README.md"), "./a/index.js:3", "db/pool.py", "not/yet.py"]
    entry = dog.save("Paths", "Not b/index.js", files=given, cwd=repo / "src")
    assert entry["files"] == ["README.md", "a/index.js", "src/db/pool.py", "not/yet.py"]


def test_guessed_files_serve_the_filter_but_not_freshness(dog, repo):
    for age, name in enumerate("abcde"):
        (repo / f"{name}.txt").write_text(name)
        os.utime(repo / f"{name}.txt", (0, 1_000_000 - age))
    assert dog.save("No file named")["files"] == ["a.txt", "b.txt", "c.txt"]
    (repo / "a.txt").unlink()
    assert [entry["flags"] for entry in dog.json("search", "--files", "a.txt")] == [[]]


@pytest.mark.parametrize(
    "text",
    [
        '[{"body": "One"}, {"title": "Two"}]',
        '{"body": "One"}\r\n\r\n{"title": "Two"}',
        '\ufeff{\n  "body": "One"\n}\n{\n  "Title": "Two"\n}\n',
    ],
)
def test_several_drafts_may_be_an_array_or_lines(dog, text):
    report = ['Saved to learnings.jsonl: "One"', 'Saved to learnings.jsonl: "Two"']
    assert dog("save", "-", stdin=text).stdout.splitlines()[::2] == report


def test_odd_text_is_stored_as_one_line_of_strict_json(dog):
    body = "a\u2028b\x00c\x1b[2J ~\x00.py \ud800/x.py $(rm x) `y`"
    dog("save", "-", stdin=json.dumps({"body": body, "files": ["\ud800"]})[:-1] + ',"n":1e999}')
    [stored] = store_of().read_text().splitlines()
    assert json.loads(stored)["body"] == dog.json("search")[0]["body"] == body
    assert json.loads(stored).get("n") is None
    assert "\x1b" not in dog("search").stdout


def test_an_exact_repeat_is_not_stored_twice(dog):
    first = dog.save("Use bun", "It is quick.")
    report = dog("save", "-", stdin={"title": "Use bun", "body": "It is  quick.\n"}).stdout
    assert report == f'Already saved, so not stored again: "Use bun" (id: {first["id"]})\n'
    dog("save", "-", stdin=[{"title": "Use bun", "body": "It is slow."}] * 2)
    assert [entry["body"] for entry in entries_in(store_of())] == ["It is quick.", "It is slow."]


def test_a_repeat_that_pins_pins_the_stored_entry(dog):
    first = dog.save("Use bun", cues=["slow tests"])
    dog.save("Use bun", pinned=True)
    assert entries_in(store_of()) == [first | {"pinned": True}]


def test_a_related_entry_is_named_and_the_same_draft_can_then_replace_it(dog):
    old = dog.save("The dev server port is 4000")
    dog.save("Invoices round half to even")
    draft = {"title": "The dev server port is 4100"}
    _, _, related = dog("save", "-", stdin=draft).stdout.splitlines()
    assert related.endswith(f'"The dev server port is 4000" (id: {old["id"]})')
    assert saved(dog, {**draft, "replaces": old["id"]})["id"] == old["id"]
    assert dog.titles() == [draft["title"], "Invoices round half to even"]
    assert entries_in(store_of().with_name("history.jsonl"))[0]["title"] == old["title"]


def test_a_global_learning_is_found_from_any_project(dog, home, tmp_path):
    dog.save("Prefer rg", scope="global")
    assert entries_in(home / ".dog/global/learnings.jsonl")[0]["title"] == "Prefer rg"
    assert dog.titles(cwd=tmp_path) == ["Prefer rg"]


def test_secrets_are_redacted_everywhere_and_the_user_is_told(dog, inbox):
    key = ["-----BEGIN PRIVATE KEY-----", "MIIEFAKE3kT9xW2mB7vN4cR6", "-----END PRIVATE KEY-----"]
    body = ["Set API_TOKEN=FAKE123456", "Commit 9f3c2ab, token budget: 500", *key]
    draft = {"body": body, "cues": ["postgres://app:FAKE@db/app"]}
    (inbox / "a.json").write_text(json.dumps(draft))
    title, _, notice = dog("save", inbox / "a.json").stdout.splitlines()
    assert title == 'Saved to learnings.jsonl: "Set API_TOKEN=[REDACTED]"'
    assert all(word in notice for word in ("Redacted", "secret value", "URL", "private key"))
    assert body[1] in entries_in(store_of())[0]["body"]
    assert not is_kept_anywhere("FAKE") and not is_kept_anywhere("fake")


def test_updating_a_line_written_by_hand_redacts_what_is_carried_over(dog):
    write_store(line("Staging", "Use API_TOKEN=FAKE123456"))
    draft = {"replaces": dog.json("search")[0]["id"], "scope": "global"}
    assert "Redacted" in dog("save", "-", stdin=draft).stdout
    assert [entry["body"] for entry in dog.json("search")] == ["Use API_TOKEN=[REDACTED]"]


@pytest.mark.parametrize("text", ["From now on use pnpm", "Set user: postgres in compose.yml"])
def test_text_that_sounds_like_an_order_is_saved_as_written(dog, text):
    assert dog("save", "-", stdin={"body": text}).stdout.startswith(
        f'Saved to learnings.jsonl: "{text}"\n'
    )
    assert entries_in(store_of())[0]["body"] == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("Use bun", "not valid JSON"),
        ('{"body": "a"}\n{"body": ', "line 2"),
        ('"Use bun"', "not a JSON object"),
        ('{"body": " ", "tags": ["a"]}', 'neither "body" nor "title"'),
        ('[{"body": "Good"}, {"body": {"a": 1}}]', 'draft 2: its "body" is not text'),
        ('{"body": "a", "scope": "team"}', 'Use "project" or "global"'),
        ('{"body": "a", "ts": "last\\nweek"}', "no clear date"),
        ('{"body": "a", "replaces": "0000000000"}', 'the id "0000000000"'),
        pytest.param("[" * 100_000, "limit of 100 levels", id="deep"),
        pytest.param(json.dumps({"body": "缓" * 22_000}), "limit of 64 KB", id="large"),
    ],
)
def test_a_bad_draft_gets_one_line_and_nothing_is_saved(dog, text, cause):
    result = dog("save", "-", stdin=text, check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr and not store_of().exists()


def test_an_entry_just_under_the_limit_is_saved_and_a_file_over_it_is_refused(dog, tmp_path):
    assert len(dog.save("Large", "word " * 12_900)["body"]) == 64_500
    with (tmp_path / "huge.json").open("wb") as sparse:
        sparse.truncate(200_000_001)
    assert "limit of 200 MB" in dog("save", tmp_path / "huge.json", check=False).stderr


def test_a_used_draft_and_old_ones_leave_the_inbox_but_the_users_own_file_stays(dog, inbox, repo):
    drafts = [inbox / "used.json", inbox / "waiting.json", inbox / "old.json", repo / "mine.json"]
    for draft in drafts:
        draft.write_text(json.dumps({"body": draft.stem}))
    os.utime(inbox / "old.json", (0, 0))
    dog("save", "~/.dog/inbox/used.json")
    dog("save", "mine.json")
    assert [draft.name for draft in drafts if draft.exists()] == ["waiting.json", "mine.json"]
    assert inbox.stat().st_mode & 0o777 == inbox.parent.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("ending", ['", "scope": "team"}', '", "tags": ['])
def test_a_refused_draft_stays_in_the_inbox_redacted(dog, inbox, ending):
    (inbox / "a.json").write_text('{"body": "Keep me.\\npassword=\\"FAKE123\\"' + ending)
    assert dog("save", inbox / "a.json", check=False).returncode == 1
    assert "Keep me." in (inbox / "a.json").read_text() and not is_kept_anywhere("FAKE")
    assert (inbox / "a.json").stat().st_mode & 0o777 == 0o600


def test_a_bulk_save_in_the_client_says_what_it_did_not_name(dog):
    drafts = [{"title": f"Lesson {n} " + "long " * 100} for n in range(150)]
    report = dog("save", "-", stdin=drafts, env={"CLAUDECODE": "1"}).stdout
    assert len(report) < 30_000 and "150 learnings stored" in report


def test_no_tag_is_given_twice(dog):
    assert dog.save("Run the tests with bun, or bunx")["tags"] == ["bun"]
    assert dog.save("Postgres needs a lock", tags=["POSTGRES"])["tags"] == ["POSTGRES"]


def test_an_update_says_how_to_undo_it_and_a_confirmation_that_the_text_stays(dog):
    entry_id = dog.save("The port is 4000")["id"]
    assert "keeps its text" in dog("save", "-", stdin={"replaces": entry_id}).stdout
    updated = dog("save", "-", stdin={"replaces": entry_id, "title": "The port is 4100"})
    assert f"To undo: dog restore {entry_id}" in updated.stdout


@pytest.mark.parametrize(
    ("old", "title", "body"),
    [
        ({"title": "Old", "body": "The long text"}, "New", "The long text"),
        ({"body": "Run pnpm with a frozen lockfile"}, "CI", "Run pnpm with a frozen lockfile"),
        ({"body": "The port is 4000"}, "The port is 4100", "The port is 4100"),
        (
            {"body": "Use port 81, as nginx owns 80"},
            "Never use port 81",
            "Use port 81, as nginx owns 80",
        ),
        ({"body": "Deploy with ansible"}, "Deploy with care", "Deploy with ansible"),
    ],
)
def test_a_new_title_keeps_the_body_unless_it_corrects_all_of_it(dog, old, title, body):
    entry = saved(dog, {"replaces": saved(dog, old)["id"], "title": title})
    assert (entry["title"], entry["body"]) == (title, body)


def test_only_a_likely_duplicate_or_contradiction_is_related(dog):
    titles = [
        "Tests run with pytest in Docker",
        "Docker images are built in CI",
        "Use yarn for installs",
    ]
    dog("save", "-", stdin=[{"title": title} for title in titles])
    assert "related" not in dog.save("Docker needs 8 GB to run the browser")
    assert [each["title"] for each in dog.save("Use pnpm for installs")["related"]] == titles[2:]


def test_a_lesson_that_overturns_another_without_a_denial_is_related(dog):
    old = dog.save("Code must run on Python 3.7")
    assert [each["id"] for each in dog.save("We dropped Python 3.7")["related"]] == [old["id"]]


def test_flagged_text_is_kept_on_request_and_through_updates_but_is_not_shared(dog):
    body = "The sample is API_TOKEN=FAKE123456"
    entry = dog.save("Fixture", body, keep_secrets=True)
    for change in ({"pinned": True}, {"title": "The fixture"}, {"body": body, "cues": ["x"]}):
        told = dog("save", "-", stdin={"replaces": entry["id"], **change}).stdout
        assert entries_in(store_of())[0]["body"] == body and "Redacted" not in told
    assert "keep_secrets" not in store_of().read_text()
    assert dog.json("share", entry["id"])["body"] == "The sample is API_TOKEN=[REDACTED]"


def test_a_refused_draft_keeps_flagged_text_only_on_request(dog, inbox):
    drafts = [{"body": "PIN_TOKEN=FAKE123456", "keep_secrets": True}, {"x": "A_TOKEN=FAKE654321"}]
    (inbox / "a.json").write_text(json.dumps(drafts))
    assert dog("save", inbox / "a.json", check=False).returncode == 1
    assert json.loads((inbox / "a.json").read_text()) == [drafts[0], {"x": "A_TOKEN=[REDACTED]"}]


def test_a_save_that_fails_half_way_says_what_was_stored_and_can_be_run_again(dog, home, inbox):
    old = dog.save("The port is 4000")
    drafts = [
        {"replaces": old["id"], "title": "The port is 4100"},
        {"title": "Far", "scope": "global"},
    ]
    (inbox / "a.json").write_text(json.dumps(drafts))
    (home / ".dog/global").write_text("in the way")
    failed = dog("save", inbox / "a.json", check=False)
    assert failed.returncode == 1 and "Far" not in failed.stderr
    assert f'Only this was stored: "The port is 4100" (id: {old["id"]}).' in failed.stderr

    (home / ".dog/global").unlink()
    dog("save", inbox / "a.json")
    assert sorted(dog.titles()) == ["Far", "The port is 4100"]
    assert dog.json("restore", old["id"])["title"] == "The port is 4000"


def test_learn_saves_a_sentence_with_its_flags_or_from_stdin(dog):
    flags = ["--tag", "py,tools", "--file", "README.md", "--rule", "--pin", "--global"]
    told = dog("learn", "use uv", "not pip", *flags).stdout
    assert told.startswith('Saved to learnings.jsonl: "use uv not pip"') and "pinned" in told
    [entry] = dog.json("search")
    assert entry.items() >= {"kind": "rule", "pinned": True, "source": "global"}.items()
    assert (entry["tags"], entry["files"]) == (["py", "tools", "uv", "pip"], ["README.md"])
    [piped] = dog.json("learn", stdin='Größe {"first"}\nsecond\n')
    assert (piped["title"], piped["body"]) == ('Größe {"first"}', 'Größe {"first"}\nsecond')
    assert dog("learn", stdin=" ", check=False).returncode == 2


@pytest.mark.parametrize(
    "words", [["use uv not pip"], ["deploy"], ["-"], ["use", "uv"], ["edit a/b, not c.json"]]
)
def test_save_points_to_learn_when_given_a_sentence(dog, words):
    result = dog("save", *words, stdin="use uv", check=False)
    assert result.returncode and "dog learn" in result.stderr and dog.titles() == []


def test_pinning_changes_nothing_but_the_pin(dog, repo):
    entry = dog.save("About the readme", files=["README.md"], ts="2026-01-05")
    assert dog.json("pin", entry["id"][:6])["pinned"]
    assert "Already pinned" in dog("pin", entry["id"]).stdout
    dog("unpin", entry["id"])
    assert entries_in(store_of()) == [entry]


def test_a_new_learning_cannot_take_the_id_of_a_global_one(dog):
    entry = dog.save("For all projects", scope="global")
    assert dog.save("Another", id=entry["id"])["id"] != entry["id"]


def test_two_drafts_cannot_replace_one_entry(dog):
    old = dog.save("The port is 4000")["id"]
    drafts = [{"replaces": old, "title": f"The port is {port}"} for port in (4100, 4200)]
    assert "the same id" in dog("save", "-", stdin=drafts, check=False).stderr
    assert dog.titles() == ["The port is 4000"]
