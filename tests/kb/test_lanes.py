"""Readers that work side by side, and what a run costs."""

import json

import pytest

from tests.kb.library import contents_of, kept_at, memory, stored, summary_of

LOCKS = memory(
    "[Postgres] Set lock_timeout before ALTER TABLE",
    "db/locks.md",
    body="A waiting ALTER TABLE blocks all later queries. Set lock_timeout first, then retry.",
)


@pytest.fixture
def many(notes):
    notes.write({f"many/{n}.md": f"Note {n} " * (5 + n % 7 * 9) for n in range(117)})("scan")
    return notes


def lane(notes, number, lanes, limit=500):
    return notes("next", "--lane", f"{number}/{lanes}", "--limit", limit)["files"]


def by_ref(item):
    return {"ref": item["ref"], "theme": "Theme", "summary": "A summary.", "keywords": "a, b"}


def test_lanes_are_disjoint_and_equal_and_change_nothing(many):
    before = contents_of(kept_at(""))
    lanes = [lane(many, number, 4) for number in (1, 2, 3, 4)]
    assert len({item["path"] for each in lanes for item in each}) == sum(map(len, lanes)) == 120
    sizes = [len(json.dumps(each)) for each in lanes]
    assert max(sizes) < 1.1 * min(sizes)
    assert contents_of(kept_at("")) == before


def test_a_long_note_is_weighed_against_short_ones(notes):
    notes.write({"long.md": "Some words. " * 1500} | {f"{n}.md": f"{n}" for n in range(20)})("scan")
    assert [item["path"] for item in lane(notes, 1, 2)] == ["long.md"]


def test_a_file_keeps_its_lane_while_others_are_recorded_or_lost(many):
    first, second, third = (lane(many, number, 3) for number in (1, 2, 3))
    many.record(map(by_ref, first))
    many("scan")
    (many.folder / min(item["path"] for item in second + third)).unlink()
    many.record([by_ref(second[-1])])
    left = [item for item in second[:-1] + third if (many.folder / item["path"]).exists()]
    assert lane(many, 1, 3) + lane(many, 2, 3) + lane(many, 3, 3) == left
    assert many.record(map(by_ref, left))["pending"] == 0


def test_what_one_number_of_lanes_left_is_shared_by_another(many):
    while files := lane(many, 1, 2):
        many.record(map(by_ref, files))
    sizes = [len(lane(many, number, 4)) for number in (1, 2, 3, 4)]
    assert sum(sizes) == many("status")["pending"] and min(sizes) >= 8


@pytest.mark.parametrize("spelled", ["0/2", "3/2", "2", "a/b", "1/0", ""])
def test_a_lane_that_does_not_exist_is_refused(notes, spelled):
    assert "such as 2/4" in notes.text("next", "--lane", spelled, check=False)


def test_record_takes_refs_and_gives_the_next_batch(many):
    files = lane(many, 2, 2, limit=3)
    draft = {"files": list(map(by_ref, files)), "memories": [memory("[A] B", files[0]["ref"])]}
    many.write({files[2]["path"]: "Rewritten"})
    batch = many("record", "-", "--lane", "2/2", "--next", "--limit", 3, stdin=draft)
    assert batch["files"] == lane(many, 2, 2, limit=3) and batch["files"][0]["text"] == "Rewritten"
    assert batch["notes"][0] == "Recorded 2 files." and "stays pending" in batch["notes"][1]
    assert many.memories()["[A] B"]["files"] == [files[0]["path"]]
    assert [each["hash"] for each in stored("index.jsonl")] == [each["hash"] for each in files[:2]]
    assert many("record", "-", stdin=draft)["memories"] == []
    wrong = {"files": [by_ref({"ref": "0123456789"})]}
    assert "no file has the ref" in many.text("record", "-", stdin=wrong, check=False)


def test_a_long_note_is_learned_by_refs_from_one_reading(notes, monkeypatch):
    text = "".join(f"Line {n} of a long note.\n" for n in range(4000))
    notes.write({"a.md": text})("scan")
    monkeypatch.setattr("dog_memory.formats.reader.read_bytes", None)
    texts = []
    for _ in range(notes("next", "--limit", 1)["files"][0]["parts"] - 1):
        (item,) = notes("next", "--limit", 1)["files"]
        texts.append(item["text"])
        notes.record([by_ref(item)])
    assert "".join(texts) + notes("next", "--limit", 1)["files"][0]["text"] == text


@pytest.mark.parametrize("at", [0, 20, -20])
def test_a_damaged_copy_of_a_long_note_is_not_believed(notes, home, at):
    text = "".join(f"Line {n} of a long note.\n" for n in range(4000))
    notes.write({"a.md": text})("scan")
    (copy,) = (home / ".dog/cache").glob("extracts-*/*")
    damaged = bytearray(copy.read_bytes())
    damaged[at] ^= 1
    copy.write_bytes(damaged)
    assert notes("read", "a.md", "--whole")["text"] == text


def test_one_conclusion_in_other_words_is_one_memory_that_loses_nothing(notes):
    body = (
        "Later queries are blocked by a waiting ALTER TABLE, so set a lock_timeout. Log each retry."
    )
    other = memory("[PostgreSQL] lock_timeout before altering tables", "garden.md", body=body)
    notes("scan")
    notes.record(memories=[LOCKS])
    assert "was added to" in notes.record(memories=[other])["notes"][0]
    (kept,) = notes.memories().values()
    assert kept["files"] == ["db/locks.md", "garden.md"] and other["title"] in kept["cues"]
    assert LOCKS["body"] in kept["body"] and body in kept["body"]
    assert notes.record(memories=[other])["memories"] == []


@pytest.mark.parametrize(
    "body",
    [
        "A waiting ALTER TABLE spares all later queries. Set lock_timeout first, then retry.",
        "A waiting ALTER TABLE blocks all later queries. Set lock_timeout first, then stop.",
        "A waiting ALTER TABLE blocks all later queries. Set lock_timeout first. Do not retry.",
        "A waiting ALTER TABLE blocks all later queries. Set lock_timeout last, then retry.",
    ],
)
def test_another_conclusion_in_much_the_same_words_is_not_joined(notes, body):
    other = memory("[Postgres] Before ALTER TABLE, set lock_timeout", "garden.md", body=body)
    notes("scan")
    notes.record(memories=[LOCKS])
    assert "is much like" in notes.record(memories=[other])["notes"][0]
    assert "was added" in notes.record(memories=[LOCKS | {"title": "[Postgres] ALTER"}])["notes"][0]
    assert len(notes.memories()) == 2


@pytest.mark.parametrize(
    "change", [("Set", "Never set"), ("lock_timeout", "statement_timeout"), ("Postgres", "Oracle")]
)
def test_memories_that_only_sound_alike_are_left_for_the_model_to_merge(notes, change):
    title, body = (LOCKS[key].replace(*change) for key in ("title", "body"))
    notes("scan")
    (first,) = notes.record(memories=[LOCKS])["memories"]
    other = memory(title, "garden.md", body=f"{body} Mind that.")
    assert f"is much like the memory {first['id']}" in notes.record(memories=[other])["notes"][0]
    assert len(notes.memories()) == 2
    notes.record(memories=[other | {"replaces": first["id"]}])
    assert notes.memories().keys() == {title}


def test_a_reader_hears_what_its_title_took_the_place_of(notes):
    notes("scan")
    notes.record(memories=[LOCKS])
    assert LOCKS["body"] in notes.record(memories=[memory(LOCKS["title"], "garden.md")])["notes"][0]


def test_the_quote_counts_the_batches_and_their_answers(notes):
    notes.write({f"many/{n}.md": f'Note {n} says "so".\n' * 60 for n in range(80)})
    quote, batches, read = notes("scan"), 0, 0
    while (batch := notes("next", "--lane", "1/1"))["files"]:
        batches, read = batches + 1, read + len(json.dumps(batch["files"])) / 4
        notes.record(map(summary_of, batch["files"]))
    assert (quote["batches"], quote["lanes"]) == (batches, 3)
    assert read < quote["tokens_read"] < read + 1500 * batches
    assert quote["tokens"] == quote["tokens_read"] + quote["tokens_written"] > 1.3 * read


def test_a_scan_says_that_the_notes_are_searchable_already(notes):
    assert "searchable already" in notes.text("scan") and notes("scan")["lanes"] == 0
