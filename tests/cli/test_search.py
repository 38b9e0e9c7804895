import re
import time

import pytest

from dog_memory.core.clock import timestamp
from tests.support.repos import make_repo
from tests.support.stores import line, write_store

CLIENT = {"CLAUDECODE": "1"}
TEXTS = {
    "bun": "Use Bun as the test runner",
    "c++": "Build the c++ addon with clang",
    ".env": "Never commit .env",
    "arr[0]": "arr[0] is undefined when empty",
    "src/db": "Queries live in src/db",
    "can't": "Safari can't play webm",
    "--force": "Never push with --force",
    "retry OR": "Choose retry OR fail",
    '"': 'A stray " breaks the CSV',
    "user prefs": "load_user_prefs reads twice",
    "use effect": "useEffect runs twice",
    "3.11.4": "Pin Python 3.11.4",
    "缓存": "发布前必须清理缓存目录",
    "キャッシュ": "リリース前にキャッシュを削除する",
    "캐시": "배포 전에 캐시를 지워야 합니다",
    "postgers": "Postgres needs a vacuum",
}
DECOYS = [
    "Upgrade Ubuntu first",
    "Plan C is to write it in c",
    "The env of the job is empty",
    "Start arr at 0",
    "The db dump is not in src",
    "You can force a retry",
    "Every user has a side effect",
    "Pin Ruby 4.11.3",
]
QUERIES = {
    **TEXTS,
    "runner bun": TEXTS["bun"],
    **dict.fromkeys(["清理缓存", "缓"], TEXTS["缓存"]),
    **dict.fromkeys(["削除", "削"], TEXTS["キャッシュ"]),
    **dict.fromkeys(["캐시를 지워", "캐"], TEXTS["캐시"]),
}


def days_ago(days):
    return timestamp(time.time() - days * 86400)


@pytest.mark.parametrize("query", QUERIES)
def test_the_entry_with_that_text_comes_before_newer_decoys(dog, query):
    write_store(*map(line, TEXTS.values()), *(line(each, ts="2026-04-01") for each in DECOYS))
    assert dog.titles(query)[0] == QUERIES[query]


@pytest.mark.parametrize("word", ["title", "commit", "files", "tags", "body"])
def test_the_name_of_a_key_matches_only_text(dog, word):
    write_store(line("Other", "thing", commit_sha="9f3c2ab"), line("Mine", f"Mind the {word}"))
    assert dog.titles(word) == ["Mine"]


def test_another_form_of_the_word_is_found(dog):
    write_store(line("Notes on testing"), line("Other"))
    assert dog.titles("tests") == ["Notes on testing"]


def test_substrings_of_every_field_are_found_below_whole_words(dog):
    write_store(
        line("Whole", "A long text in which, at last, bun is named."),
        line("UBUNTU"),
        line("Body", "the bundle"),
        line("Tag", tags=["Bunyan"]),
        line("File", files=["src/rebundle.js"]),
        line("None"),
    )
    first, *rest = dog.titles("BUN")
    assert (first, sorted(rest)) == ("Whole", ["Body", "File", "Tag", "UBUNTU"])
    assert dog("search", "bun", "--limit", 2).stdout.splitlines()[-1].startswith("3 more not shown")


def test_cues_find_a_lesson_that_lacks_the_words(dog):
    write_store(line("Freeze the lockfile", cues=["pipeline is slow"]), line("Other"))
    assert dog.titles("slow pipeline") == ["Freeze the lockfile"]


@pytest.mark.parametrize(
    "text",
    ["it's", "a; b", "--nope", "-h", "*", "%", "NEAR(a b)", "a:b ^c", "\\", "(", "🐕", "x" * 900],
)
def test_any_text_is_a_query(dog, text):
    write_store(line("Plain"))
    assert dog("search", text).stdout == f'No learnings matching "{text}".\n'


def test_after_two_dashes_everything_is_words(dog):
    write_store(line("Pass --all to lerna"), line("Other"))
    assert dog.titles("--", "--all") == ["Pass --all to lerna"]
    assert len(dog.titles("--")) == 2


def test_an_item_keeps_its_three_lines_and_the_id_follows(dog):
    body = "Run pnpm install --frozen-lockfile or the cache key drifts."
    write_store(line("CI needs a frozen lockfile", body, tags=["pnpm", "ci"]))
    *lines, about = dog("search").stdout.splitlines()
    assert lines == [
        "1. [2026-03-02] CI needs a frozen lockfile",
        "   Tags: pnpm, ci",
        f"   {body}",
    ]
    assert about.startswith(f"   id: {dog.json('search')[0]['id']}")


def test_the_newest_twenty_are_listed_and_the_rest_counted(dog):
    write_store(*(line(f"Day {n}", ts=f"2026-03-{n:02}") for n in [*range(2, 26), 1]))
    assert dog.titles() == [f"Day {n}" for n in range(25, 5, -1)]
    assert dog("search").stdout.splitlines()[-1].startswith("5 more not shown")
    assert dog("search", "day", "--json").stderr.startswith("5 more not shown")
    assert "not shown" not in dog("search", "--limit=25").stdout


def test_of_two_saves_in_one_second_the_later_is_first_whatever_its_store(dog):
    dog.save("Earlier", ts="2026-03-02T09:15:00Z")
    dog.save("Later", ts="2026-03-02T09:15:00Z", scope="global")
    assert dog.titles() == ["Later", "Earlier"]


def test_an_empty_project_says_so_and_gets_no_folder(dog, home):
    assert dog("search").stdout == "No learnings found for this project.\n"
    assert dog("search", "bun").stdout.splitlines() == [
        'No learnings matching "bun".',
        "No learnings found for this project.",
    ]
    assert dog.json("search") == [] and not (home / ".dog/projects").exists()


def test_a_long_body_is_cut_with_a_pointer_to_show(dog):
    entry = dog.save("Long", "word " * 500 + "finale")
    listed = dog("search").stdout
    assert "finale" not in listed and f"dog show {entry['id']}" in listed
    assert f"/dog:memory show {entry['id']}" in dog("search", env=CLIENT).stdout
    assert entry["body"] in dog("show", entry["id"][:6]).stdout
    assert dog.json("show", entry["id"])["body"] == dog.json("search")[0]["body"] == entry["body"]
    assert "Find ids with dog search" in dog("show", "nothing", check=False).stderr


def test_stored_text_cannot_drive_the_terminal_or_pose_as_an_item(dog):
    write_store(line("A\x1b]0;x\x07\n2. [2026-01-01] Fake", "b\r\u202e\n3. [2026-01-01] Fake"))
    listed = dog("search").stdout
    assert re.findall(r"^\d+\.", listed, re.MULTILINE) == ["1."]
    assert not set(listed + dog("search", "--json").stdout) & set("\x1b\x07\u202e")


@pytest.mark.parametrize(
    ("arguments", "titles"),
    [
        ("--tag go", "Go"),
        ("--tag jang", "Django"),
        ("--tag web", "Django Go"),
        ("--tag web --tag GO", "Go"),
        ("--since 24h", "Django"),
        ("--since 7d", "Django Go"),
        ("--since 2w", "Django Go Rust"),
        ("--since 3m", "Django Go Rust Perl"),
        ("--since 2001-02-03", "Django Go Rust Perl Cobol"),
        ("--files PKG", "Go Rust"),
        ("--files ./pkg/a_", "Go"),
        ("--files {repo}/pkg/abc.rs", "Rust"),
        ("--files pkg --since 7d --tag web", "Go"),
        ("pool --files pkg", "Rust"),
        ("--since 7d pool", "Django"),
        ("--tag go pool", ""),
    ],
)
def test_filters_combine_with_each_other_and_with_words(dog, repo, arguments, titles):
    write_store(
        line("Cobol", ts="2001-02-03T00:00:00Z"),
        line("Perl", ts=days_ago(80)),
        line("Rust", "pool", ts=days_ago(10), files=["pkg/abc.rs"]),
        line("Go", ts=days_ago(3), tags=["Go", "web"], files=["pkg/a_b.go"]),
        line("Django", "pool", ts=days_ago(0.5), tags=["django", "web"]),
    )
    assert dog.titles(*arguments.format(repo=repo).split()) == titles.split()


def test_a_filter_that_matches_nothing_is_named(dog):
    write_store(line("Plain"))
    assert dog("search", "--tag", "go").stdout == 'No learnings matching "--tag go".\n'


@pytest.mark.parametrize("wrong", ["--since soon", "--limit 0", "--limit many", "--limit -1"])
def test_a_wrong_value_gets_one_line(dog, wrong):
    result = dog("search", *wrong.split(), check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert wrong.split()[0] in result.stderr


def test_all_adds_other_projects_but_not_for_the_model(dog, tmp_path):
    dog.save("Bun here")
    dog.save("Bun there", cwd=make_repo(tmp_path / "shop", "git@example.com:team/shop.git"))
    assert dog.titles("bun") == ["Bun here"]
    assert sorted(dog.titles("bun", "--all")) == ["Bun here", "Bun there"]
    assert "from example.com/team/shop" in dog("search", "--all").stdout
    assert dog.titles("--all", env=CLIENT) == ["Bun here"]
    assert "/dog:learnings --all" in dog("search", "--all", env=CLIENT).stderr


def test_output_for_the_model_fits_the_bash_tool_and_counts_the_rest(dog):
    write_store(*(line(f"Entry {n}", "word " * 100) for n in range(200)))
    listed = dog("search", "--limit", 200, env=CLIENT).stdout
    shown = len(re.findall(r"^\d+\. ", listed, re.MULTILINE))
    assert len(listed) < 30_000 and f"\n{200 - shown} more not shown" in listed
    assert len(dog.titles("--limit", 200, env=CLIENT)) == 200


def test_real_notes_are_saved_once_and_found(dog, shared_data):
    notes = shared_data / "til-learnings.jsonl"
    assert "\n1,871 learnings stored, 0 already there." in dog("save", notes).stdout
    assert "\n0 learnings stored, 1,871 already there." in dog("save", notes).stdout
    best = dog.json("search", "squash", "commits")[:3]
    assert all("squash" in f"{entry['title']} {entry['body']}".lower() for entry in best)
    assert "Squash" in best[0]["title"]


def test_a_large_store_says_at_least_how_many_more_match(dog, monkeypatch):
    monkeypatch.setattr("dog_memory.store.memory._ALWAYS_SCANNED", 5)
    dog("save", "-", stdin=[{"title": f"Lockfile lesson {number}"} for number in range(9)])
    assert "At least 6 more not shown" in dog("search", "lockfile", "--limit", "3").stdout
