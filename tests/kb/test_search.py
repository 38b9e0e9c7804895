import json
import shutil
import sqlite3
from functools import partial

import pytest

from dog_memory.cli.main import run
from tests.kb.library import Notes, memory, summary_of
from tests.kb.quality import chinese_pages, hit_at_5, queries_in


@pytest.fixture
def search(capfd):
    """`kb search` in this process."""

    def paths(words):
        assert run(["kb", "search", "--json", "--limit", "5", "--", words]) == 0
        return [hit["path"] for hit in json.loads(capfd.readouterr().out)["files"]]

    return paths


def test_a_hit_gives_path_line_and_snippet_before_anything_is_learned(notes):
    (hit,) = notes("search", "starving autovacuum")["files"]
    assert (hit["path"], hit["line"]) == ("db/vacuum.md", 3)
    assert hit["snippet"] == "Autovacuum starves on hot tables."


def test_summaries_and_cues_find_what_the_text_does_not_say(notes):
    notes("scan")
    item = notes("next")["files"][2]
    draft = memory("[Garden] Water deeply", "garden.md", cues=["番茄浇水"])
    notes.record([summary_of(item, keywords=["irrigation"])], [draft])
    assert notes.hits("irrigation") == ["garden.md"]
    assert [each["title"] for each in notes("search", "浇水")["memories"]] == [draft["title"]]
    assert notes.text("search").startswith("Core memories\n1. [Garden] Water deeply")


def test_one_long_file_does_not_crowd_out_the_others(notes):
    notes.write({"long.md": ("# Tomatoes\n\n" + "Tomatoes again. " * 40 + "\n\n") * 80})
    assert notes.hits("tomatoes") == ["long.md", "garden.md"]


@pytest.mark.parametrize("words", ['"', "--force", "retry OR", "*", "c++ (", "can't"])
def test_any_text_is_a_query(notes, dog, words):
    notes.write({"odd.md": f"Type {words} here\n"})
    assert dog.json("kb", "search", words)["files"][0]["path"] == "odd.md"


def test_a_typed_search_answers_from_the_hook(notes, dog):
    typed = {"command_name": "dog:learnings", "command_args": "--kb tomatoes"}
    assert "garden.md:3" in dog.hook("UserPromptExpansion", **typed)["stopReason"]


@pytest.mark.parametrize("state", ["damaged", "deleted", "no folder"])
def test_search_answers_whatever_became_of_the_cache(notes, home, state):
    notes.learn()
    cache = home / ".dog/cache"
    if state == "damaged":
        for index in cache.glob("*.db"):
            index.write_bytes(b"garbage" * 999)
    else:
        shutil.rmtree(cache)
    if state == "no folder":
        cache.write_text("")
    found = notes("search", "garden")
    assert found["memories"] and found["files"][0]["theme"] == "About garden.md"


@pytest.mark.parametrize("is_built", [True, False])
def test_search_answers_when_the_cache_is_read_only(notes, search, monkeypatch, is_built):
    if is_built:
        notes.learn()
    connect = sqlite3.connect

    def read_only(path, **options):
        # File modes would not stop root.
        return connect(path if path == ":memory:" else f"file:{path}?mode=ro", uri=True, **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    assert search("tomatoes") == ["garden.md"]


def test_search_answers_without_fts5(notes, search, home, monkeypatch):
    notes.learn()
    shutil.rmtree(home / ".dog/cache")

    class WithoutFts5(sqlite3.Connection):
        def execute(self, sql, *values):
            return super().execute(sql.replace("USING fts5", "USING fts5_absent"), *values)

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=WithoutFts5))
    assert search("watering tomatoes") == ["garden.md"]
    assert len(search("studied")) == 3


@pytest.mark.slow
def test_real_notes_are_found_before_any_model_has_read_them(dog, search, unpacked, shared_data):
    Notes(dog, unpacked("til")).add()("scan")
    assert hit_at_5(queries_in(shared_data / "til-queries.jsonl"), search) >= 0.85


@pytest.mark.slow
def test_chinese_notes_are_found(dog, search, unpacked, shared_data, tmp_path):
    Notes(dog, chinese_pages(unpacked("tldr"), tmp_path / "zh")).add()("scan")
    assert hit_at_5(queries_in(shared_data / "zh-queries.jsonl"), search) >= 0.90
