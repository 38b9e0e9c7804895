"""Which files a scan takes, and how their text reaches the model."""

import json
import os
import shutil
import sys

import pytest

from tests.formats import samples
from tests.formats.test_real_documents import faults
from tests.kb.library import Notes, files_holding, memory, stored, summary_of

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def test_tools_ignored_files_locks_patterns_and_private_notes_are_left_out(tracked):
    reasons = {
        "node_modules/x/a.js": "tool",
        ".obsidian/app.json": "tool",
        "src/__pycache__/a.py": "tool",
        ".venv/a.py": "tool",
        "build/out.md": "ignored by git",
        "package-lock.json": "lock file",
        "Diary/monday.md": 'pattern "diary"',
        "db/a.draft.md": 'pattern "*.draft.md"',
        "talk.key": "Keynote",
        "talk.mp3": "audio",
        "broken.docx": "damaged",
    }
    tracked.write(dict.fromkeys(reasons, "hidden words\n") | {".gitignore": "build/\n"})
    tracked.write({"secret.md": "---\ndog: false\n---\nhidden words\n"})
    skipped = tracked.add("--exclude", "diary", "--exclude", "*.draft.md").skipped()

    for path, reason in (reasons | {"secret.md": "dog: false"}).items():
        (given,) = (skipped[each] for each in skipped if f"{path}/".startswith(f"{each}/"))
        assert reason in given
        assert reason in tracked.text("read", path, check=False)
        assert given in tracked.text("report")
    assert len(tracked.learn()) == 3
    assert files_holding("hidden words") == []


def test_links_pipes_binaries_and_huge_files_are_skipped_with_a_reason(notes, tmp_path):
    (tmp_path / "outside.md").write_text("Elsewhere\n")
    links = {"linked": "db", "db/loop": "..", "self.md": "self.md", "dangling.md": "nowhere"}
    for name, target in (links | {"out.md": tmp_path / "outside.md"}).items():
        (notes.folder / name).symlink_to(target)
    os.mkfifo(notes.folder / "pipe.md")
    notes.write({"binary.txt": bytes(range(256)) * 20, "huge.csv": "a,b\n"})
    os.truncate(notes.folder / "huge.csv", 200_000_000)

    skipped = notes.skipped()

    assert skipped.keys() == {*links, "out.md", "pipe.md", "binary.txt", "huge.csv"}
    assert "20 MB" in skipped["huge.csv"] and "out of the base" in skipped["out.md"]
    assert notes.learn() == ["db/locks.md", "db/vacuum.md", "garden.md"]
    for path in ("out.md", "../outside.md", tmp_path / "outside.md", "pipe.md"):
        assert notes.text("read", path, check=False).startswith("dog: ")


def test_secrets_reach_nothing_that_dog_prints_or_stores(notes):
    notes.write({"deploy.md": f"# Deploy\n\nGITHUB_TOKEN={TOKEN}\n"})
    notes.write({"deploy.docx": samples.zipped(samples.docx(samples.paragraph(f"Deploy {TOKEN}")))})
    notes("scan")
    batch = notes("next")
    shown = [json.dumps(batch), notes.text("search", "deploy"), notes.text("read", "deploy.docx")]
    assert all("[REDACTED]" in text and TOKEN not in text for text in shown)

    receipt = notes.record(
        [summary_of(item, summary=f"Uses {TOKEN}", keywords=[TOKEN]) for item in batch["files"]],
        [memory("[CI] Deploy", "deploy.md", body=f"Use {TOKEN}", cues=[TOKEN])],
    )
    assert "Redacted" in receipt["notes"][-1]
    assert files_holding(TOKEN[4:]) == []


def test_obsidian_tags_and_aliases_are_keywords(notes):
    front = "---\ntags: [horticulture]\naliases:\n  - Allotment plan\n---\n"
    notes.write({"garden.md": front + "Beans #legumes\n"}).learn()
    (record,) = (each for each in stored("index.jsonl") if each["path"] == "garden.md")
    assert record["keywords"] == ["studied", "horticulture", "Allotment plan", "legumes"]
    assert notes.hits("allotment") == ["garden.md"]


def test_an_encoding_that_cannot_be_told_is_noted_and_can_be_set(notes, dog):
    notes.write({"ru.txt": "Привет, это заметка о погоде и огороде.\n".encode("cp1251")})
    assert "--encoding" in notes.skipped()["ru.txt"]
    for wrong in ("klingon", "base64", "", "undefined"):
        refusal = dog("kb", "add", notes.folder, "--encoding", wrong, check=False)
        assert "is not an encoding" in refusal.stderr
    assert notes.add("--encoding", "cp1251").skipped() == {}
    assert notes.hits("погоде") == ["ru.txt"]
    assert "ru.txt" in notes.add("--encoding", "auto").skipped()


@pytest.fixture
def bare_path(tmp_path):
    """A PATH with no pdftotext."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "python3").symlink_to(sys.executable)
    for program in ("git", "dirname"):
        (folder / program).symlink_to(shutil.which(program))
    return {"PATH": str(folder)}


def test_without_pdftotext_the_model_is_told_to_open_the_pdf(notes, bare_path):
    notes.write({"a.pdf": samples.pdf("Quarterly figures")})
    assert notes("scan", env=bare_path)["skipped"] == []
    item = notes("next", env=bare_path)["files"][0]
    assert item["open"] == str(notes.folder / "a.pdf") and "Read tool" in item["text"]
    notes("record", "-", stdin={"files": [summary_of(item, summary="Revenue.")]}, env=bare_path)
    assert notes("search", "revenue", env=bare_path)["files"][0]["path"] == "a.pdf"


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not installed")
def test_a_document_is_unpacked_once_and_its_text_goes_with_it(notes, bare_path):
    notes.write({"a.pdf": samples.pdf("Quarterly figures")})("scan")
    assert "Quarterly figures" in notes("next", env=bare_path)["files"][0]["text"]
    (notes.folder / "a.pdf").unlink()
    notes("scan")
    assert not any(name.endswith(".txt") for name in files_holding("Quarterly figures"))


def test_a_long_file_is_read_in_parts_that_add_up(notes):
    text = "".join(f"## Step {n}\n\n{'Some words here. ' * 30}\n\n" for n in range(100))
    notes.write({"long.md": text + "Zeppelin\n"})("scan")
    pieces = [notes("read", "long.md", "--part", n) for n in (1, 2, 3)]
    assert "".join(each["text"] for each in pieces) == notes.text("read", "long.md", "--whole")
    assert "[Part 1 of 3" in notes.text("read", notes.folder / "long.md")
    (hit,) = notes("search", "zeppelin")["files"]
    assert hit["line"] == 401 and notes("read", "long.md", "--line", 401) == pieces[2]
    assert "ends with part 3" in notes.text("read", "long.md", "--part", 4, check=False)


@pytest.mark.slow
def test_every_real_document_is_taken_and_keeps_its_phrases(dog, unpacked):
    documents = Notes(dog, unpacked("documents")).add()
    expected = json.loads((documents.folder / "expected.json").read_text(encoding="utf-8"))
    assert documents.skipped() == {}
    texts = {name: documents("read", name, "--whole")["text"] for name in expected}
    assert {name: found for name in texts if (found := faults(texts[name], expected[name]))} == {}


@pytest.mark.parametrize("fault", [RecursionError, TypeError, AttributeError])
def test_a_bug_in_one_reader_does_not_end_the_scan(notes, monkeypatch, fault):
    def read_canvas(*_):
        raise fault

    monkeypatch.setattr("dog_memory.formats.others.read_canvas", read_canvas)
    notes.write({"a.canvas": "{}", "b.md": "The quota is ninety."}).add()
    scanned = json.dumps(notes("scan"))
    assert "a.canvas" in scanned and fault.__name__ in scanned
    assert "b.md" in [item["path"] for item in notes("next")["files"]]
