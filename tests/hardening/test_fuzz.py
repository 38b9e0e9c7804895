"""Whatever dog is given, it answers or refuses in one line, and no hook logs a failure."""

import io
import json
import shutil

import pytest

from dog_memory.core import clock, jsonl
from dog_memory.core.secrets import redact
from dog_memory.core.shell import Line
from dog_memory.edits.markdown import parse_outline
from dog_memory.kb.note import PART_SIZE, cut, sections
from dog_memory.session.corrections import is_correction
from tests.hardening import samples
from tests.hardening.mutating import (
    odd_argument,
    odd_file,
    odd_json,
    odd_lines,
    odd_text,
    odd_value,
)
from tests.hardening.running import write
from tests.hardening.samples import ENTRY, FULL_ENTRY, MARKDOWN
from tests.kb.library import answer_to, kept_at
from tests.session.records import file_session
from tests.support.stores import line, store_of, write_store

PROMPT = "why does the pnpm frozen lockfile cache key drift in CI?"


def use_memory(run):
    run("search", "pnpm", "--since", "50y")
    run("show", FULL_ENTRY["id"])
    run("review")
    run.hook("SessionStart", source="clear")
    run.hook("UserPromptSubmit", prompt=PROMPT)
    run.hook("PreToolUse", tool_name="Read", tool_input={"file_path": "README.md"})


def test_records_account_for_every_byte(rounds):
    for chance in rounds("records"):
        data = odd_lines([ENTRY, FULL_ENTRY] * 2, chance)
        assert b"".join(raw for raw, _ in jsonl.records(io.BytesIO(data))) == data


def test_store_lines(run, tmp_path, rounds):
    draft = write(tmp_path / "draft.json", b'{"title": "Saved afterwards"}')
    for chance in rounds("store", 0.05):
        write(store_of(), odd_lines([ENTRY, FULL_ENTRY, FULL_ENTRY], chance))
        use_memory(run)
        run("view", "--output", tmp_path / "page.html")
        for entry in run.json("search"):
            update = {"replaces": entry["id"], "body": chance.choice(["", "New"])}
            run("save", write(tmp_path / "update.json", json.dumps(update).encode()))
        run.json("save", draft)
        assert "Saved afterwards" in [entry["title"] for entry in run.json("search")]


def test_team_files(run, repo, rounds):
    for chance in rounds("team", 0.05):
        for name in ("a", "b", FULL_ENTRY["id"]):
            write(repo / ".dog" / "learnings" / f"{name}.json", odd_json(FULL_ENTRY, chance))
        use_memory(run)
        assert all(entry["source"] == "team" for entry in run.json("search"))


def test_drafts(run, tmp_path, rounds):
    for chance in rounds("drafts", 0.2):
        write_store(line("Old", id="old"))
        draft = chance.choice([FULL_ENTRY, {"body": ENTRY["body"]}, {"replaces": "old", **ENTRY}])
        file = write(tmp_path / "draft.json", odd_json({**draft, "scope": "project"}, chance))
        run.hook("PreToolUse", tool_name="Bash", tool_input={"command": f"dog save {file}"})
        saved = json.loads(run("save", file, "--json").out or "[]")
        assert all(run.json("show", each["id"])["title"] == each["title"] for each in saved)


def test_imports(run, tmp_path, rounds):
    for chance in rounds("imports", 0.05):
        write_store()
        lines = odd_lines([ENTRY, FULL_ENTRY, samples.GSTACK, samples.GSTACK], chance)
        for name in ("MEMORY.md", "topic.md"):
            write(tmp_path / "memory" / name, odd_file(MARKDOWN, chance))
        for source in (write(tmp_path / "other.jsonl", lines), tmp_path / "memory"):
            run.hook("PreToolUse", tool_name="Bash", tool_input={"command": f"dog import {source}"})
            assert "Nothing was saved" not in run("import", source).err


def test_plans(run, repo, home, tmp_path, rounds):
    for chance in rounds("plans", 0.1):
        before = odd_file(MARKDOWN, chance)
        rules = write(repo / "CLAUDE.md", before)
        change = chance.choice(samples.CHANGES)
        plan = odd_json(change, chance) if chance.random() < 0.7 else json.dumps(change).encode()
        file = write(tmp_path / "plan.json", b'{"changes":[%s]}' % plan)
        run("preview", file, "--json")
        if run("apply", file).status == 0:
            run("undo")
        assert rules.read_bytes() == before


def test_queries_and_typed_arguments(run, rounds):
    write_store(line(**FULL_ENTRY))
    good = ["pnpm lockfile 缓存", "--tag", "ci", "--since", "2026-03-02", "--files", "README.md"]
    for chance in rounds("queries", 0.3):
        assert run("search", "--", odd_argument(good[0], chance)).status == 0
        run("search", *(odd_argument(w, chance) if chance.random() < 0.3 else w for w in good))
        typed = odd_text(" ".join([*good, '--tag "a b" --limit 3']), chance)
        assert run.hook("UserPromptExpansion", command_name="dog:learnings", command_args=typed)


def test_ids_and_paths_as_arguments(run, tmp_path, rounds):
    verbs = ("show", "forget", "restore", "share", "mute", "undo", "save", "import", "preview")
    verbs += ("digest --transcript", "kb remove", "kb read", "kb scan --base")
    for chance in rounds("arguments", 0.3):
        word = f"{tmp_path}/" * (chance.random() < 0.5) + odd_argument("0123456789", chance)
        if not word.startswith(("/", "~", "..", "-")) or word.startswith(f"{tmp_path}/0"):
            run(*chance.choice(verbs).split(), word)


def test_settings(run, home, rounds):
    write_store(line(**FULL_ENTRY))
    for chance in rounds("settings", 0.1):
        write(home / ".dog" / "config.json", odd_json(samples.SETTINGS, chance))
        run.hook("SessionStart", source="clear")
        run.hook("UserPromptSubmit", prompt=PROMPT)


def test_hook_events(run, repo, rounds):
    write_store(line(**FULL_ENTRY))
    events = [
        {"hook_event_name": "SessionStart", "source": "compact"},
        {"hook_event_name": "UserPromptSubmit", "prompt": PROMPT},
        {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"file_path": "~/a"}},
        {
            "hook_event_name": "PostToolUseFailure",
            "tool_input": {"command": "cd a && CI=1 pnpm install"},
            "error": "Exit code 1\nfrozen lockfile",
        },
    ]
    for chance in rounds("events", 0.5):
        folder = chance.choice([repo, repo, f"{repo}/a/b/c/d/{odd_argument('e', chance)}"])
        event = {**chance.choice(events), "session_id": "s", "agent_id": "a"}
        event = odd_value(odd_value(event, chance), chance)
        event = {**event, "cwd": str(folder)} if isinstance(event, dict) else event
        answer = run("hook", stdin=json.dumps(event).encode())
        assert answer.status == 0 and isinstance(json.loads(answer.out or "{}"), dict)


def test_shell_lines(run, repo, rounds):
    for chance in rounds("shell"):
        command = odd_text(chance.choice(samples.COMMANDS), chance)
        assert Line(f"dog undo\n{command}", str(repo)).commands[0].words == ["dog", "undo"]
    for chance in rounds("guard", 0.1):
        command = f"dog undo\n{odd_text(chance.choice(samples.COMMANDS), chance)}"
        answer = run.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
        assert answer["hookSpecificOutput"]["permissionDecision"] == "ask"


def test_transcripts(run, repo, home, rounds):
    transcript = file_session(home / ".claude", repo, "a", samples.TRANSCRIPT[0])
    opening = transcript.read_bytes()
    for chance in rounds("transcripts", 0.1):
        transcript.write_bytes(opening + odd_lines(samples.TRANSCRIPT, chance))
        assert run.json("digest", "--transcript", transcript)["prompts"][0]["correction"]
        assert run("digest", "--past").status == 0


def test_markdown_is_cut_without_loss(rounds):
    for chance in rounds("markdown"):
        text = odd_text(odd_text(MARKDOWN, chance), chance)
        outline = parse_outline(text)
        covered = [n for block in outline.blocks for n in range(block.start, block.end)]
        assert "".join(outline.lines) == text and covered == sorted(set(covered))
        assert not "".join(e for n, e in enumerate(outline.lines) if n not in covered).strip()
        long = text * chance.choice([1, 10, 100])
        assert "".join(cut(long, PART_SIZE)) == long
        assert "".join(section for _, _, section in sections(long, True)) == long


@pytest.mark.parametrize(
    "text",
    [
        "No, always use pnpm! 以后别用 npm。 We don't ever do that, only 'x' if you can",
        'password: "hunter22" https://a:b@c curl -u a:b API_KEY=abc123def456ghi789 token is a1b2c3',
    ],
)
def test_prose(text, rounds):
    for chance in rounds(text):
        odd = odd_text(text, chance)
        assert is_correction(odd) in (True, False)
        assert redact(odd)[0].count("\n") == odd.count("\n")


def test_dates(rounds):
    spellings = ["2026-03-02T09:15:00+01:00", "1772442900", "2 March 2026 9:15 pm", "3/25/2026"]
    for chance in rounds("dates"):
        day = clock.day(odd_text(chance.choice(spellings), chance))
        assert day == "undated" or clock.day(day) == day


def test_notes_and_what_is_recorded_of_them(run, tmp_path, rounds):
    notes = tmp_path / "notes"
    for chance in rounds("notes", 0.04):
        shutil.rmtree(kept_at(""), ignore_errors=True)
        for name in ("a.md", "b.txt"):
            write(notes / name, odd_file(MARKDOWN, chance))
        run.json("kb", "add", notes)
        scanned = run.json("kb", "scan")
        assert len(scanned["added"]) + len(scanned["skipped"]) == 2
        answer = json.loads(json.dumps(answer_to(run.json("kb", "next")["files"])))
        run("kb", "record", write(tmp_path / "batch.json", odd_json(answer, chance)))
        assert run("kb", "search", "--", odd_argument("yarn tag", chance)).status in (0, 2)
        assert run("kb", "report").status == 0


def test_knowledge_settings(run, tmp_path, rounds):
    write(tmp_path / "notes" / "a.md", MARKDOWN.encode())
    write(tmp_path / "notes" / "b.md", "Größe".encode("cp1252"))
    options = {"exclude": ["[a-z]*.log"], "pull": False, "encoding": "gbk", "projects": ["~/app"]}
    for chance in rounds("bases", 0.1):
        odd = odd_value(odd_value(options, chance), chance)
        base = {**(odd if isinstance(odd, dict) else {}), "path": str(tmp_path / "notes")}
        write(kept_at("config.json"), json.dumps({"bases": [base]}).encode())
        write(kept_at("last-commit"), odd_file("9f3c2ab\n", chance))
        run("kb", "scan")
        run("kb", "status")
        run("search", "yarn")
        run.hook("SessionStart", source="clear")
