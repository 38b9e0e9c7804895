"""The plain file is the truth: under crowds, hand edits, damage and a read-only home."""

import json
import os
import resource
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from dog_memory.cli.main import run
from tests.support.launcher import LAUNCHER
from tests.support.repos import git
from tests.support.stores import entries_in, line, run_with_read_only, store_of, write_store


def test_sixteen_writers_and_one_forgetter_lose_nothing(dog):
    doomed = dog.json("save", "-", stdin=[{"title": f"Doomed {n}"} for n in range(4)])
    bodies = {f"Writer {n}": f"{n:02} 缓存 " * 600 for n in range(16)}
    with ThreadPoolExecutor(17) as pool:
        forgetting = pool.submit(lambda: [dog("forget", entry["id"]) for entry in doomed])
        list(pool.map(dog.save, bodies, bodies.values()))
        forgetting.result()
    stored = entries_in(store_of())
    assert len(stored) == 16 and {entry["title"]: entry["body"] for entry in stored} == bodies
    assert sorted(dog.titles()) == sorted(bodies)


def test_one_lesson_saved_by_many_at_once_is_stored_once(dog):
    with ThreadPoolExecutor(6) as pool:
        reports = pool.map(lambda _: dog("save", "-", stdin={"body": "Once"}).stdout, range(6))
        assert sum(report.startswith("Saved to") for report in reports) == 1
    assert len(entries_in(store_of())) == 1


def test_success_is_reported_only_after_the_line_is_synced(repo, monkeypatch, capfd):
    (repo / "draft.json").write_text('{"body": "Durable"}')
    monkeypatch.chdir(repo)
    sync, synced = os.fsync, []

    def watched_sync(descriptor):
        sync(descriptor)
        if store_of().exists() and os.path.samestat(os.fstat(descriptor), store_of().stat()):
            synced.append((entries_in(store_of())[0]["title"], capfd.readouterr().out))

    monkeypatch.setattr(os, "fsync", watched_sync)
    assert run(["save", "draft.json"]) == 0
    assert synced == [("Durable", "")]


@pytest.mark.parametrize("length", [1, 30, -33, -1])
def test_a_cut_off_last_line_is_kept_and_reported(dog, length):
    cut = line("Cut", "缓存").encode().rstrip()[:length]
    store = write_store(line("Whole"))
    store.write_bytes(store.read_bytes() + cut)
    assert "1 unreadable line" in dog("save", "-", stdin={"body": "New"}).stderr
    _, kept, new = store.read_bytes().splitlines()
    assert kept == cut and json.loads(new)["title"] == "New"
    assert dog.titles() == ["New", "Whole"]
    assert "1 unreadable line" in dog("search").stderr


def test_whatever_an_editor_leaves_is_read(dog):
    pretty = json.dumps(json.loads(line("Pretty", extra={"nested": [{}]})), indent=2)
    write_store(
        "\ufeff" + line("BOM").replace("\n", "\r\n"),
        "\r\n\n",
        pretty + "\n",
        line("Tags as text", tags="a, b"),
        '{"ts": "2026-03-02T09:15:00Z", "title": "No tags", "body": null}\n',
        line("Date only", ts="2026-03-03"),
        '{"body": "Only a body, and no line end"}',
    )
    result = dog("search", "--json")
    found = {entry["title"]: entry for entry in json.loads(result.stdout)}
    assert len(found) == 6 and result.stderr == ""
    assert (found["Tags as text"]["tags"], found["No tags"]["tags"]) == (["a", "b"], [])
    assert dog("search").stdout.startswith("1. [2026-03-03] Date only\n")
    dog.save("Next")
    assert len(dog.titles()) == 7


@pytest.mark.parametrize("codec", ["utf-16", "utf-16-be", "utf-32"])
def test_a_store_saved_in_a_wide_encoding_is_read_and_becomes_utf8_again(dog, codec):
    write_store().write_bytes(line("Größe").encode(codec))
    assert dog.titles() == ["Größe"]
    dog.save("Next")
    assert [entry["title"] for entry in entries_in(store_of())] == ["Größe", "Next"]


def test_a_rewrite_keeps_unknown_keys_unreadable_lines_and_a_link(dog, tmp_path):
    others = line("Mine", reviewer="me") + "<<<<<<< not JSON\n"
    write_store(others, line("Old")).rename(tmp_path / "synced.jsonl")
    store_of().symlink_to(tmp_path / "synced.jsonl")
    dog.save("New", replaces=dog.json("search", "old")[0]["id"])
    assert store_of().is_symlink() and store_of().read_text().startswith(others)
    assert dog.titles() == ["New", "Mine"]


def test_hand_edits_are_seen_at_once(dog):
    store = write_store(line("Uses redis"), line("Second"))
    [before] = dog.json("search", "second")
    times = store.stat()
    store.write_text(line("Uses kafka") + line("Second"))
    os.utime(store, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert (dog.titles("redis"), dog.titles("kafka")) == ([], ["Uses kafka"])
    store.write_text(line("Second", "with a body now") + line("Third"))
    assert dog.titles() == ["Third", "Second"]
    assert dog.json("search", "second")[0]["id"] == before["id"]
    store.unlink()
    assert dog.titles() == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: shutil.rmtree(path.parent),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"not a database" * 1000),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\xff")),
        lambda path: (path.unlink(), path.mkdir()),
    ],
    ids=["deleted", "emptied", "garbage", "cut", "overwritten", "folder"],
)
@pytest.mark.parametrize("first", ["search", "save"])
def test_a_damaged_index_is_rebuilt_unasked(dog, home, damage, first):
    dog.save("Use bun")
    damage(next((home / ".dog/cache").glob("entries-*.db")))
    if first == "search":
        assert dog.titles("bun") == ["Use bun"]
    dog.save("Bun is quick")
    assert sorted(dog.titles("bun")) == ["Bun is quick", "Use bun"]


@pytest.mark.parametrize("index", ["current", "stale", "missing"])
def test_in_a_read_only_home_search_answers_and_save_says_why_not(dog, home, repo, index):
    store = write_store(line("Use bun"))
    if index != "missing":
        dog("search")
    if index == "stale":
        store.write_text(line("Use bun") + line("Other"))
    draft = repo / "draft.json"
    draft.write_text('{"body": "Lost?"}')

    saving = run_with_read_only(home, "save", draft, cwd=repo)
    assert (saving.returncode, saving.stdout, saving.stderr.count("\n")) == (1, "", 1)
    assert "Read-only file system" in saving.stderr and f"kept in {draft}" in saving.stderr
    finding = run_with_read_only(home, "search", "bun", cwd=repo)
    assert finding.stdout.startswith("1. [2026-03-02] Use bun\n") and finding.stderr == ""


def test_when_only_the_store_is_read_only_the_draft_is_kept_redacted(dog, home, repo):
    dog.save("Use bun")
    draft = json.dumps({"body": "Set API_TOKEN=abc123def456"})
    saving = run_with_read_only(store_of().parent, "save", "-", stdin=draft, cwd=repo)
    [kept] = (home / ".dog/inbox").iterdir()
    assert (saving.returncode, saving.stdout) == (1, "") and kept.name in saving.stderr
    assert json.loads(kept.read_text()) == {"body": "Set API_TOKEN=[REDACTED]"}
    dog("save", kept)
    assert len(dog.titles()) == 2 and not kept.exists()


def test_a_write_that_runs_out_of_room_leaves_no_half_line(dog, repo):
    store = write_store(*(line(f"Entry {n}", "x" * 1000) for n in range(50)))
    before = store.read_bytes()
    room = len(before) + 100
    saving = subprocess.run(
        [LAUNCHER, "save", "-"],
        input=json.dumps({"body": "y" * 5000}),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        cwd=repo,
        capture_output=True,
        encoding="utf-8",
    )
    assert (saving.returncode, saving.stdout) == (1, "") and "disk space" in saving.stderr
    assert store.read_bytes() == before and len(dog.titles("--limit", 99)) == 50


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_something_else_in_the_stores_place_fails_the_save_but_not_the_search(dog, make):
    write_store().unlink()
    make(store_of())
    saving = dog("save", "-", stdin={"body": "New"}, check=False)
    assert (saving.returncode, saving.stdout) == (1, "") and "learnings.jsonl" in saving.stderr
    assert dog.titles() == []


class WithoutFts5(sqlite3.Connection):
    """Refuses FTS5 as a build that lacks it does, since none is at hand."""

    def execute(self, sql, *values):
        if "postings" in sql:
            raise sqlite3.OperationalError("no such module: fts5")
        return super().execute(sql, *values)


@pytest.mark.parametrize("is_indexed_with_fts5", [False, True])
def test_a_sqlite_without_fts5_saves_and_ranks(dog, repo, monkeypatch, capfd, is_indexed_with_fts5):
    write_store(line("Use bun"), line("Deploy", "The image has bun."), line("Upgrade Ubuntu"))
    if is_indexed_with_fts5:
        dog("search")
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=WithoutFts5))
    monkeypatch.chdir(repo)
    (repo / "draft.json").write_text('{"title": "CI", "body": "It caches the bundle."}')
    assert run(["save", "draft.json"]) == 0
    capfd.readouterr()
    assert run(["search", "bun", "--json"]) == 0
    titles = [entry["title"] for entry in json.loads(capfd.readouterr().out)]
    assert titles == dog.titles("bun") == ["Use bun", "Deploy", "CI", "Upgrade Ubuntu"]


@pytest.mark.parametrize(
    "env", [{"LANG": "C", "LC_ALL": "C"}, {"LC_ALL": "POSIX"}, {"PYTHONIOENCODING": "cp1252"}]
)
def test_text_comes_back_the_same_in_any_locale(dog, env):
    text = "Größe 缓存 🐕"
    saving = dog("save", "-", stdin=f'{{"body": "{text}"}}', env=env)
    assert saving.stdout.startswith(f'Saved to learnings.jsonl: "{text}"\n')
    assert text.encode() in store_of().read_bytes()
    assert dog.titles("缓存", env=env) == dog.titles("größe", env=env) == [text]


def test_everything_is_private_whatever_the_umask_and_the_repository_is_untouched(dog, home, repo):
    usual = os.umask(0)
    try:
        dog.save("New", replaces=dog.save("Old")["id"])
        dog.save("Everywhere", scope="global")
        dog("search", "new")
    finally:
        os.umask(usual)
    made = [home / ".dog", *(home / ".dog").rglob("*")]
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in made}
    assert modes == {(True, 0o700), (False, 0o600)}
    assert git(repo, "status", "--porcelain", "--ignored") == ""
