"""`kb next`, `kb record` and `kb report`."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.kb.library import (
    Notes,
    answer_to,
    contents_of,
    files_holding,
    kept_at,
    memory,
    stored,
    summary_of,
)
from tests.support.repos import commit, git

LONG = "".join(f"## 第 {n} 节\n\n" + '说 "🐕" ' * 90 + "\n\n" for n in range(70))


@pytest.fixture
def batch(notes):
    notes("scan")
    return notes("next")["files"]


def test_next_changes_nothing(notes, batch):
    before = contents_of(kept_at(""))
    assert notes("next")["files"] == batch
    assert contents_of(kept_at("")) == before


def test_next_before_a_scan_says_so(notes):
    assert "Run `kb scan` first" in notes("next")["notes"][0]


def test_batches_recorded_at_once_are_all_kept(notes):
    notes.write({f"many/{n}.md": f"Note {n}\n" for n in range(5)})("scan")
    files = notes("next")["files"]

    def record(item):
        notes.record([summary_of(item)], [memory("[All] Shared", item["path"])])

    with ThreadPoolExecutor(len(files)) as pool:
        list(pool.map(record, files))
    assert sorted(notes.memories()["[All] Shared"]["files"]) == [item["path"] for item in files]
    assert notes("report")["finished"] and len(stored("index.jsonl")) == len(files)


def test_the_commit_is_noted_when_the_last_batch_is_recorded(tracked):
    tracked("scan")
    first, *rest = tracked("next")["files"]
    assert tracked.record([summary_of(first)])["pending"] == 2
    assert not kept_at("last-commit").exists()
    assert tracked("next")["files"] == rest
    assert tracked.record(map(summary_of, rest))["pending"] == 0
    assert kept_at("last-commit").read_text() == git(tracked.folder, "rev-parse", "HEAD") + "\n"


def test_a_file_that_changes_between_next_and_record_stays_pending(notes, batch):
    notes.write({"garden.md": "Rewritten\n"})
    receipt = notes.record(**answer_to(batch))
    assert (receipt["changed"], receipt["pending"]) == (["garden.md"], 1)
    again = notes("next")
    assert [item["text"] for item in again["files"]] == ["Rewritten\n"]
    assert (again["related"][0]["title"], again["related"][0]["revise"]) == (
        "[Notes] garden.md",
        True,
    )
    assert notes("scan")["pending"] == 1


@pytest.mark.parametrize("text", [None, "---\ndog: false\n---\n"])
def test_a_file_that_goes_during_a_run_leaves_nothing_and_stalls_nothing(notes, batch, text):
    (notes.folder / "garden.md").unlink()
    notes.write({"garden.md": text} if text else {})
    assert notes("next")["pending"] == 2
    assert notes.record(**answer_to(batch))["pending"] == 0
    assert len(notes.memories()) == len(stored("index.jsonl")) == 2


def test_a_large_file_is_learned_in_parts_across_scans_and_within_the_limit(notes):
    notes.write({"a.md": LONG})
    texts = []
    while "a.md" in (scan := notes("scan"))["added"] + scan["changed"]:
        printed = notes.text("next", "--limit", 1)
        assert len(printed.encode("utf-16-le")) // 2 < 30_000
        (item,) = json.loads(printed)["files"]
        texts.append(item["text"])
        receipt = notes.record([summary_of(item, summary="Zebras." * (item["part"] == 2))])
        assert receipt["pending"] == 3 + (item["part"] < item["parts"])
    assert "".join(texts) == LONG and len(texts) == len(stored("index.jsonl")) > 2
    (hit,) = notes("search", "zebras")["files"]
    assert hit["line"] == texts[0].count("\n") + 1


@pytest.mark.parametrize("summarised", [0, 1])
def test_skipping_a_part_skips_the_rest_and_is_reported(notes, summarised):
    notes.write({"a.md": LONG})("scan")
    for _ in range(summarised):
        notes.record([summary_of(notes("next")["files"][0])])
    assert notes.record([notes("next")["files"][0] | {"skip": "generated"}])["pending"] == 3
    assert "Skipped a.md: passed over by the model: generated" in notes.text("report")
    assert notes("scan")["pending"] == 3


def test_an_equal_title_updates_and_a_repeated_batch_changes_nothing(notes, batch):
    notes.record(**answer_to(batch))
    before = kept_at("memory.jsonl").read_bytes()
    assert notes.record(**answer_to(batch))["memories"] == []
    assert kept_at("memory.jsonl").read_bytes() == before

    old = notes.memories()["[Notes] garden.md"]
    notes.record(memories=[memory("[notes]  Garden.md", "db/locks.md", body="Newer.")])
    (new,) = (each for each in notes.memories().values() if each["id"] == old["id"])
    assert (new["body"], new["files"]) == ("Newer.", ["garden.md", "db/locks.md"])
    assert len(notes.memories()) == 3 and stored("history.jsonl")[-1]["body"] == old["body"]


def test_next_hands_over_similar_memories(notes, batch):
    notes.record(map(summary_of, batch), [memory("[Garden] Water tomatoes deeply", "garden.md")])
    notes.write({"summer.md": "Tomatoes split when the watering is uneven.\n"})("scan")
    (related,) = notes("next")["related"]
    assert related["title"] == "[Garden] Water tomatoes deeply" and "revise" not in related


def test_memories_of_a_changed_source_are_confirmed_rewritten_or_withdrawn(notes, batch):
    drafts = [memory(f"[Garden] {name}", "garden.md") for name in ("Holds", "Wrong")]
    notes.record(
        map(summary_of, batch), [*drafts, memory("[Mix] Both", "garden.md", "db/locks.md")]
    )
    notes.write({"garden.md": "Rewritten\n"})("scan")
    again = notes("next")
    ids = {each["title"].split()[1]: each["id"] for each in again["related"] if each["revise"]}

    notes.record(
        map(summary_of, again["files"]),
        [{"replaces": ids["Holds"]}, memory("[Db] One", "db/locks.md", replaces=ids["Both"])],
        withdraw=[ids["Wrong"]],
    )

    live = {title: each["files"] for title, each in notes.memories().items()}
    assert live == {"[Garden] Holds": ["garden.md"], "[Db] One": ["db/locks.md"]}
    assert notes("search", "holds")["memories"][0]["flags"] == []


def test_many_long_memories_do_not_overflow_a_batch(notes, batch):
    drafts = [memory(f"[Garden] {n}", "garden.md", body="word " * 900) for n in range(300)]
    notes.record(map(summary_of, batch), drafts)
    notes.write({"garden.md": LONG})("scan")
    printed = notes.text("next")
    assert len(printed.encode("utf-16-le")) // 2 < 30_000
    assert "more memories cite these files" in json.loads(printed)["notes"][0]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"files": [{"path": "garden.md"}]}, '"hash"'),
        ({"files": [{"path": "garden.md", "hash": "1"}]}, '"summary"'),
        ({"files": [{"path": "garden.md", "hash": "1", "skip": True}]}, "no reason"),
        ({"files": ["garden.md"]}, '"path"'),
        ({"memories": [memory("[A] B", "../outside.md")]}, "not a scanned file"),
        ({"memories": [memory("[A] B", "typo.md")]}, "not a scanned file"),
        ({"memories": [memory("[A] B")]}, '"files"'),
        ({"memories": [memory("[A] B", "garden.md", category="misc")]}, "expert_experience"),
        ({"memories": [memory("[A] B", "garden.md", body="x" * 70_000)]}, "64 KB"),
        ({"memories": [{"replaces": "0123456789"}]}, "no memory with the id"),
        ({"withdraw": ["0123456789"]}, "no memory with the id"),
    ],
)
def test_a_faulty_batch_is_refused_whole_and_its_draft_kept(notes, batch, home, fault, cause):
    good = answer_to(batch)
    draft = home / ".dog/inbox/batch.json"
    draft.parent.mkdir(exist_ok=True)
    draft.write_text(json.dumps(good | {key: good.get(key, []) + fault[key] for key in fault}))
    (line,) = notes.text("record", draft, check=False).splitlines()
    assert "Nothing was recorded" in line and cause in line
    assert draft.exists() and notes.memories() == {} and stored("index.jsonl") == []


def test_a_batch_cannot_pin_a_memory(notes, batch):
    notes.record(memories=[memory("[A] B", "garden.md", pinned=True, scope="global")])
    assert "pinned" not in notes.memories()["[A] B"]


def test_with_several_bases_a_batch_says_which_it_is_of(notes, dog, tmp_path):
    Notes(dog, tmp_path / "work").add()
    notes("scan")
    assert dog.json("kb", "record", "-", stdin=answer_to(notes("next")["files"]))["pending"] == 0


def test_a_selection_lasts_until_its_run_ends(tracked):
    assert tracked("scan", "--only", "db/")["unselected"] == 1
    tracked.record([summary_of(tracked("next")["files"][0])])
    assert tracked.learn() == ["db/vacuum.md"]
    assert not kept_at("last-commit").exists()
    assert tracked.learn() == ["garden.md"]
    assert kept_at("last-commit").exists()
    assert "no folder" in tracked.text("scan", "--only", "absent", check=False)


def test_newest_goes_by_commit_time_and_does_not_refill(tracked, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")
    commit(tracked.folder, {"db/vacuum.md": "Later\n", "z.md": "Later too\n"})
    os.utime(tracked.folder / "db/vacuum.md", (1, 1))
    assert sorted(tracked("scan", "--newest", 2)["added"]) == ["db/vacuum.md", "z.md"]
    tracked.record([summary_of(tracked("next")["files"][0])])
    assert tracked("scan")["pending"] == 1


@pytest.mark.parametrize("goes_on_by", ["choosing", "recording"])
def test_the_size_of_a_large_run_is_asked_once(notes, goes_on_by):
    notes.write({f"many/{n}.md": f"Note {n:03} " * 100 for n in range(60)})
    tokens = notes("scan")["folders"]["many"]["tokens"]
    assert f"  many: 60 files, {tokens:,} tokens" in notes.text("scan")
    assert notes("scan")["ask_size"]
    if goes_on_by == "choosing":
        notes("scan", "--all")
    else:
        notes.record(map(summary_of, notes("next", "--limit", 1)["files"]))
    assert not notes("scan")["ask_size"]


def test_a_run_survives_the_loss_or_damage_of_the_cache(notes, batch, home):
    notes.record(**answer_to(batch[:1]))
    shutil.rmtree(home / ".dog/cache")
    assert notes.record(**answer_to(batch[1:2]))["pending"] == 1
    for index in (home / ".dog/cache").glob("*.db"):
        index.write_bytes(b"garbage" * 999)
    assert notes("next")["files"] == batch[2:]
    assert notes.record(**answer_to(batch[2:]))["pending"] == 0


def test_the_report_spans_batches_and_a_second_run_finds_nothing(notes):
    notes.write({"talk.mp4": "x"})("scan")
    for item in notes("next")["files"]:
        notes.record(**answer_to([item]))
        notes("scan")
    assert "Nothing to learn." in notes.text("scan")
    report = notes.text("report")
    assert "3 in the base; 3 learned, 0 renamed, 0 removed, 1 skipped, 0 pending" in report
    assert "- Created: [Notes] garden.md (expert_experience" in report
    assert "- db, 2 files: About db/locks.md; About db/vacuum.md" in report
    assert "- Skipped talk.mp4: video is not read" in report

    notes.write({"garden.md": "Rewritten\n"}).learn()
    report = notes("report")
    assert report["statistics"]["learned"] == 1
    assert [each["outcome"] for each in report["memories"]] == ["updated"]


def test_a_purged_memory_is_in_no_file(notes, batch, dog):
    for body in ("Xylophones first.", "Xylophones again."):
        notes.record(map(summary_of, batch), [memory("[Zither] Tuning", "garden.md", body=body)])
    dog("forget", notes.memories()["[Zither] Tuning"]["id"], "--purge")
    assert notes("report")["memories"] == []
    assert files_holding("xylophon") == files_holding("zither") == []


def test_without_pdftotext_the_model_is_told_to_open_a_pdf_itself(notes, monkeypatch):
    monkeypatch.setattr("dog_memory.formats.others.find_program", lambda _: None)
    notes.write({"paper.pdf": b"%PDF-1.4"})("scan")
    [item] = [each for each in notes("next")["files"] if each["path"] == "paper.pdf"]
    assert item["open"] == str(notes.folder / "paper.pdf") and "Read tool" in item["text"]
    assert notes.record([summary_of(item)])["recorded"] == ["paper.pdf"]


def test_a_batch_that_is_no_object_or_names_two_bases_is_refused(notes, dog, tmp_path):
    other = Notes(dog, tmp_path / "other").add()
    assert "JSON object" in notes.text("record", "-", stdin=[], check=False)
    batch = {"base": str(other.folder), "files": []}
    assert "several bases" in notes.text("record", "-", stdin=batch, check=False)
