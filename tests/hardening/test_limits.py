"""Past each limit comes a refusal that names it, with too little memory to do anything else."""

import json
import subprocess

import pytest

from dog_memory.store.entry import MAX_ENTRY_BYTES
from tests.formats.test_limits import CASES
from tests.hardening.running import MEGABYTE, capped, write
from tests.support.stores import entries_in, line, store_of, write_store


def sparse(path, megabytes):
    with open(path, "wb") as file:
        file.truncate(megabytes * MEGABYTE)
    return path


def hook(repo, event, **fields):
    fields = {"tool_name": "Bash", **fields} if "tool_input" in fields else fields
    payload = {"hook_event_name": event, "session_id": "s", "cwd": str(repo), **fields}
    return capped("hook", cwd=repo, stdin=json.dumps(payload).encode()).out


@pytest.mark.parametrize(
    ("text", "times"), [("x", MAX_ENTRY_BYTES), ("缓", 22_000), ("token=a1 ", 4 * MEGABYTE)]
)
def test_an_entry(repo, text, times):
    draft = json.dumps({"body": text * times}).encode()
    result = capped("save", "-", cwd=repo, stdin=draft, megabytes=200)
    assert result.status == 1 and "limit of 64 KB" in result.err
    assert not store_of().exists()


@pytest.mark.parametrize("verb", ["save", "preview", "import"])
def test_a_file_of_drafts_is_refused_unread(repo, tmp_path, verb):
    result = capped(verb, sparse(tmp_path / "big.jsonl", 201), cwd=repo, megabytes=100)
    assert result.status == 1 and "limit of 200 MB" in result.err


def test_drafts_that_never_end(repo):
    with subprocess.Popen(["yes", '{"title": "A"}'], stdout=subprocess.PIPE) as endless:
        result = capped("save", "-", cwd=repo, stdin=endless.stdout, megabytes=400)
    assert result.status == 1 and "limit of 200 MB" in result.err


def test_the_guard_does_not_read_a_file_that_is_too_large(repo, tmp_path):
    file = sparse(tmp_path / "big.json", 2000)
    assert not hook(repo, "PreToolUse", tool_input={"command": f"dog save {file}"})
    for verb in ("apply", "import"):
        assert "200 MB" in hook(repo, "PreToolUse", tool_input={"command": f"dog {verb} {file}"})


@pytest.mark.parametrize("verb", ["save", "preview"])
@pytest.mark.parametrize(
    "text", ["[" * MEGABYTE, '{"a":' * 101 + "1" + "}" * 101], ids=["open", "closed"]
)
def test_deeply_nested_json(repo, verb, text):
    result = capped(verb, "-", cwd=repo, stdin=text.encode())
    assert result.status == 1 and "limit of 100 levels" in result.err


@pytest.mark.parametrize("verb", ["save", "preview"])
def test_a_flood_of_empty_lists(repo, verb):
    result = capped(verb, "-", cwd=repo, stdin=b"[" + b"[]," * 10 * MEGABYTE, megabytes=150)
    assert result.status == 1 and "values for its size" in result.err


def test_a_flood_of_empty_lists_in_a_store_and_a_team_file(repo):
    flood = '{"title": "Flood", "tags": [' + "[]," * 6 * MEGABYTE + "[]]}\n"
    write_store(flood, line("Whole"))
    write(repo / ".dog" / "learnings" / "flood.json", flood.encode())
    found = json.loads(capped("search", "--json", cwd=repo, megabytes=200).out)
    assert [entry["title"] for entry in found] == ["Whole"]


def test_deeply_nested_json_in_kept_files(repo, home, tmp_path):
    deep = '{"a":' * 100_000
    write_store(deep + "\n", line("Whole"))
    (home / ".dog" / "config.json").write_text(deep)
    assert "Whole" in hook(repo, "SessionStart", source="startup")
    report = capped("doctor", cwd=repo).out
    assert "limit of 100 levels" in report and "unreadable line" in report
    result = capped("digest", "--transcript", store_of(), "--json", cwd=repo)
    assert json.loads(result.out)["left_out"] == {"unreadable_lines": 1}


def test_knowledge_files_are_skipped_and_the_scan_goes_on(repo, tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    (folder / "small.md").write_text("Set lock_timeout.\n")
    reasons = {sparse(folder / "big.csv", 200).name: "20 MB"}
    for name in ("gigabytes.docx", "entities.docx", "deep.docx", "deep.ipynb"):
        build, reasons[name] = CASES[name]
        (folder / name).write_bytes(build())
    capped("kb", "add", folder, cwd=repo)
    scanned = json.loads(capped("kb", "scan", "--json", cwd=repo, megabytes=200).out)
    assert scanned["added"] == ["small.md"] and len(scanned["skipped"]) == len(reasons)
    assert all(reasons[each["path"]] in each["reason"] for each in scanned["skipped"])


def test_a_huge_prompt_is_trimmed(repo):
    prompt = "pasted log line\n" * MEGABYTE + "From now on, always use pnpm."
    assert "/dog:learn" in hook(repo, "UserPromptSubmit", prompt=prompt)


def test_a_huge_line_in_a_store_is_kept_unread(repo):
    store = write_store(line("Before"), line("Huge", "a b " * 10 * MEGABYTE), line("After"))
    assert capped("save", "-", cwd=repo, stdin=b'{"title": "New"}').status == 0
    result = capped("search", "--json", cwd=repo)
    assert {entry["title"] for entry in json.loads(result.out)} == {"Before", "After", "New"}
    assert "1 unreadable line" in result.err
    assert len(entries_in(store)) == 4
