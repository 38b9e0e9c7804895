"""What is left out stays out, and what is read differently is learned again."""

import json
import random
import sqlite3
import unicodedata
from pathlib import Path

import pytest

from dog_memory.kb.walk import Listing
from dog_memory.store.bases import Base
from tests.formats import samples
from tests.kb.library import Notes, kept_at, memory, stored, summary_of
from tests.support.repos import commit, git, make_repo

WAYS = {
    "pattern": lambda notes: notes.add("--exclude", "pay.md"),
    "front matter": lambda notes: notes.write({"pay.md": "---\ndog: false\n---\nZebrafinch"}),
    "gitignore": lambda notes: notes.write({".gitignore": "pay.*\n"}),
    "global ignore": lambda notes: ignore_everywhere(notes, "pay.*\n"),
}
PICTURE = f"Drain it. ![](data:image/png;base64,{'iVBORw0KGgo' * 200})\n"


def ignore_everywhere(notes, lines):
    Path.home().joinpath("my ignores").write_text(lines)
    git(
        notes.folder,
        "config",
        "--file",
        Path.home() / ".gitconfig",
        "core.excludesFile",
        "~/my ignores",
    )


def rewrite(name, change):
    kept_at(name).write_text("".join(json.dumps(change(each)) + "\n" for each in stored(name)))


@pytest.fixture
def learned(tracked):
    """One memory comes from pay.md and garden.md together."""
    tracked.write({"pay.md": "Zebrafinch tomatoes\n"})("scan")
    files = [summary_of(each, theme=each["text"]) for each in tracked("next")["files"]]
    tracked.record(files, [memory("[Pay] Zebrafinch tomatoes", "pay.md", "garden.md")])
    return tracked


@pytest.mark.parametrize("way", WAYS)
def test_a_note_is_hidden_at_once_and_its_memory_goes_with_the_next_scan(learned, dog, way):
    def shown():
        verbs = (["search", "tomatoes"], ["next"], ["report"], ["read", "pay.md"])
        texts = [learned.text(*verb, check=False) for verb in verbs]
        return "".join([*texts, dog.context("SessionStart", source="startup")]).lower()

    learned.write({"more.md": "Tomatoes\n"})("scan")
    assert "zebrafinch" in learned.text("next").lower()
    WAYS[way](learned)
    assert "zebrafinch" not in shown()
    scan = learned("scan")
    assert (scan["removed"], scan["changed"], learned.memories()) == (["pay.md"], ["garden.md"], {})
    assert "zebrafinch" not in shown()
    learned.learn()
    assert learned("scan")["pending"] == 0 and "1 memory was withdrawn" in learned.text("report")


def test_the_memory_returns_whole_when_the_pattern_is_taken_back(learned):
    learned.add("--exclude", "pay.md")("scan")
    learned.add("--include", "pay.md")("scan")
    assert sorted(learned.memories()["[Pay] Zebrafinch tomatoes"]["files"]) == [
        "garden.md",
        "pay.md",
    ]


def test_a_memory_that_only_lost_its_excluded_source_is_withdrawn_too(learned):
    (learned.folder / "pay.md").rename(learned.folder.parent / "pay.md")
    learned("scan")
    assert learned.memories()["[Pay] Zebrafinch tomatoes"]["lost_files"] == ["pay.md"]
    assert learned.add("--exclude", "pay.md")("scan")["changed"] == ["garden.md"]
    assert learned.memories() == {}


def test_a_draft_is_dropped_if_one_source_was_left_out_meanwhile(learned):
    learned.add("--exclude", "pay.md")
    assert learned.record(memories=[memory("[A] B", "garden.md", "pay.md")])["memories"] == []


def test_a_pattern_that_matches_nothing_draws_a_warning(notes, dog):
    options = [word for each in ("dairy", "db", "d[a-c]") for word in ("--exclude", each)]
    (warning,) = dog.json("kb", "add", notes.folder, *options)["notes"]
    assert '"dairy" matches nothing' in warning and notes("scan")["notes"] == [warning]
    refusal = dog("kb", "add", notes.folder, "--exclude", "C:/Program Files/Git/db", check=False)
    assert "./ instead" in refusal.stderr


@pytest.mark.parametrize(
    ("patterns", "out", "kept"),
    [
        (["20[[:digit:]][0-9]"], "a/2026/x.md", "a/20x6/x.md"),
        (["[^a]1.md"], "b1.md", "a1.md"),
        ([r"\#a\*.md"], "#a*.md", "#ab.md"),
        (["[old] notes"], "[OLD] Notes/a.md", "old notes/a.md"),
        (["/work/*.csv"], "work/deep/a.csv", "home/work/a.csv"),
        (["./work"], "work/a.md", "home/work/a.md"),
        (["**/a/**/b.md"], "a/x/b.md", "a/xb.md"),
        (["diary/**"], "old/diary/a.md", "diary2/a.md"),
        ([r"jobs\old"], "jobs/old/a.md", "jobs/new/a.md"),
        (["!inbox"], "!inbox/a.md", "inbox/a.md"),
        (["*/"], "a/b.md", "b.md"),
        (["[^a]*.md"], "docs/b.md", "docs/a.md"),
        (["*", "!*/", "!*.md"], "a/b.txt", "a/b.md"),
        (["a/**", "!a/b/"], "a/b/c.md", "c.md"),
        (["*.csv", "!keep.csv"], "a.csv", "x/keep.csv"),
        (["Größe", "日记"], unicodedata.normalize("NFD", "größe/a.md"), "日/a.md"),
    ],
)
def test_patterns(tmp_path, patterns, out, kept):
    base = Base({"path": str(tmp_path), "exclude": patterns})
    assert base.leaves_out(out) and not base.leaves_out(kept)


def test_backups_and_bins_are_left_out_but_not_folders_that_sound_so(notes):
    copies = ["logseq/bak/pages/a/1.md", "logseq/version-files/base/a.md", ".Trash-1000/a.md"]
    copies += ["g/logseq/.recycle/a.md", ".stversions/a.md", ".history/a_2026.md", "._a.md"]
    copies += [".obsidian.mobile/app.json", "logseq/metadata.edn"]
    live = ["bak/a.md", "history/a.md", "logseq/tips.md", "trash/a.md", "Todayâ\x80\x99s.md"]
    added = notes.write({path: path for path in copies + live})("scan")["added"]
    assert set(added) >= set(live) and set(added).isdisjoint(copies)


@pytest.mark.parametrize("seed", range(8))
def test_gitignore_is_read_as_git_reads_it(repo, seed):
    lines = """* !*/ !*.md a /a b/ !b/ a/* !a/b a/**/x.md **/b !**/b *.txt !x.* /b/*.md [ab]/y.txt
        /** !a/** **/**/?.*""".split()
    paths = [
        f"{a}{b}{c}" for a in ("a/", "b/", "") for b in ("a/", "b/", "") for c in ("x.md", "y.txt")
    ]
    choose = random.Random(seed).sample
    rules = {name: "\n".join(choose(lines, 3)) for name in (".gitignore", "a/.gitignore")}
    Notes(None, repo).write(dict.fromkeys(paths, "x") | rules)
    kept = set(git(repo, "ls-files", "--others", "--exclude-standard").splitlines())
    base = Base({"path": str(repo)})
    assert {path for path in paths if not base.leaves_out(path)} == kept & set(paths), rules


def test_a_folder_that_is_let_back_in_does_not_bring_its_ignored_files(tmp_path):
    Notes(None, tmp_path).write({".gitignore": "*.pay.md\n!**/work\n"})
    assert Base({"path": str(tmp_path)}).leaves_out("work/a.pay.md")


def test_a_tracked_note_is_not_ignored(tracked):
    tracked.write({".gitignore": "*.md\n", "new.md": "New"})
    assert len(tracked.learn()) == 3 and tracked.hits("tomatoes") == ["garden.md"]


@pytest.mark.parametrize("where", ["ignored folder", "another owner", "no repository"])
def test_gitignore_counts_where_git_does_not_say(repo, tmp_path, monkeypatch, where):
    folder = (tmp_path if where == "no repository" else repo) / "out/notes"
    commit(repo, {".gitignore": "out/\n" if where == "ignored folder" else "*.pay.md\n"})
    Notes(None, folder).write({".gitignore": "privé/\n", "a.md": "x", "b.pay.md": "x"})
    Notes(None, folder).write({unicodedata.normalize("NFD", "privé/a.md"): "x"})
    if where == "another owner":
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    expected = {"a.md"} if where == "another owner" else {"a.md", "b.pay.md"}
    assert Listing(Base({"path": str(folder)})).walk().stamps.keys() == expected


def test_only_what_is_read_differently_is_queued_again(notes):
    notes.write({"queue.md": PICTURE + "More words.\n" * 3000}).learn()
    rewrite("index.jsonl", lambda record: {k: v for k, v in record.items() if k != "read_as"})
    assert notes("scan")["changed"] == ["queue.md"]
    assert notes("next")["related"][0]["revise"]
    assert notes.learn() == ["queue.md"] * 2 and notes("scan")["pending"] == 0
    assert "1 file that dog may now read differently" in notes.text("report")


def test_the_index_of_the_first_release_shows_which_files_are_read_as_before(notes, home):
    document = samples.zipped(samples.docx(samples.paragraph("Plain words")))
    notes.write({"a.docx": document, "b.docx": document}).learn()
    rewrite("index.jsonl", lambda record: {k: v for k, v in record.items() if k != "read_as"})
    (index,) = (home / ".dog/cache").glob("notes-*.db")
    older = index.with_name(index.name.partition(".")[0] + ".v1.db")
    older.write_bytes(index.read_bytes())
    db = sqlite3.connect(older)
    db.execute("UPDATE sections SET text = '106' WHERE path IN ('b.docx', 'garden.md')")
    db.commit()
    db.close()
    assert notes("scan")["changed"] == notes("scan")["changed"] == ["b.docx", "garden.md"]
    assert not older.exists()


def test_what_was_learned_from_a_file_that_now_gives_no_text_is_withdrawn(notes):
    notes.write({"ru.txt": "Привет, это заметка о погоде.\n".encode("cp1251")})
    notes.add("--encoding", "cp1251").learn()
    assert notes.add("--encoding", "koi8-r")("scan")["changed"] == ["ru.txt"]
    assert notes.add("--encoding", "auto")("scan")["removed"] == ["ru.txt"]
    assert "[Notes] ru.txt" not in notes.memories()


def test_a_repository_inside_a_base_obeys_its_own_ignore_rules(notes):
    inner = make_repo(notes.folder / "tool")
    notes.write({"tool/.gitignore": "*.md\n", "tool/private.md": "The zeppelin budget."})
    assert notes.skipped()["tool/private.md"] == "ignored by git"
    assert notes.hits("zeppelin") == [] and "tool/README.md" in notes.learn()
    (inner / ".git/HEAD").unlink()
    assert "cannot read the repository" in notes.text("scan") and notes.hits("zeppelin") == []


def test_a_note_that_became_a_link_since_the_scan_is_not_read(notes, tmp_path):
    notes("scan")
    (tmp_path / "outside.md").write_text("The zeppelin budget.")
    (notes.folder / "garden.md").unlink()
    (notes.folder / "garden.md").symlink_to(tmp_path / "outside.md")
    batch = notes.text("next")
    assert "zeppelin" not in batch and "can no longer be read" in batch
