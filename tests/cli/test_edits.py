import json
import os
import re
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.edits.plans import doc, put, rule, snapshot
from tests.support.launcher import LAUNCHER

TOKEN = "ghp_" + "a1B2" * 9


def plan(*changes):
    return {"changes": list(changes)}


def test_a_plan_in_the_inbox_is_kept_by_preview_and_removed_by_apply(dog, repo, home):
    path = put(home / ".dog/inbox/plan.json", json.dumps(plan(rule())))
    assert "+- Use pnpm." in dog("preview", path).stdout
    assert path.exists() and not (repo / "CLAUDE.md").exists()

    applied = dog("apply", path).stdout
    assert applied.startswith("Created CLAUDE.md\n") and not path.exists()

    [plan_id] = re.findall(r"dog undo (\w+)", applied)
    assert dog("undo", plan_id).stdout == f"Removed CLAUDE.md\nUndid plan {plan_id}.\n"


def test_json_names_the_path_the_diff_and_what_is_related(dog, repo):
    path = put(repo / "CLAUDE.md", "- Use yarn, not pnpm.\n")
    (repo / "web").mkdir()
    changes = plan(rule("Use pnpm, not yarn."))
    [change] = dog.json("preview", "-", stdin=changes, cwd=repo / "web")["changes"]
    assert change["path"] == str(path) and change["duplicate"] is False
    assert change["diff"].startswith("--- CLAUDE.md\n+++ CLAUDE.md\n")
    assert change["related"] == [{"path": str(path), "line": 1, "text": "Use yarn, not pnpm."}]
    applied = dog.json("apply", "-", stdin=changes)
    assert applied["files"] == [str(path)] and dog.json("undo")["id"] == applied["id"]


def test_preview_compares_with_the_projects_and_the_global_learnings(dog):
    dog.save("Ports", "The dev server listens on 4100.")
    opposite = dog.save("Package manager", "Use yarn, not pnpm.")
    same = dog.save("Searching", "Prefer rg to grep.", scope="global")
    changes = plan(rule("Use pnpm, not yarn."), rule("Prefer rg to grep."))
    first, second = dog.json("preview", "-", stdin=changes)["changes"]
    [related] = first["related"]
    assert (related["id"], related["line"], first["duplicate"]) == (opposite["id"], 2, False)
    assert related["path"].endswith("learnings.jsonl") and "Use yarn" in related["text"]
    assert second["duplicate"] and second["duplicates"][0]["id"] == same["id"]


def test_applying_nothing_says_so(dog, repo):
    put(repo / "CLAUDE.md", "- Use pnpm.\n")
    assert dog("apply", "-", stdin=plan()).stdout == "Nothing was changed.\n"
    assert "Change 1 was already there." in dog("apply", "-", stdin=plan(rule())).stdout


def test_a_redaction_is_reported(dog):
    result = dog("apply", "-", stdin=plan(rule(f"Push with {TOKEN}.")))
    assert "Redacted" in result.stderr and TOKEN not in result.stdout + result.stderr


def test_inside_the_client_undo_is_a_slash_command(dog):
    result = dog("apply", "-", stdin=plan(rule()), env={"CLAUDECODE": "1"})
    assert "/dog:memory undo " in result.stdout


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["apply", "-"], "{"),
        (["apply", "-"], "[" * 100_000),
        (["apply", "-"], plan(rule(replaces="Absent."))),
        (["apply", "-"], plan(doc("docs/a\nb.md"))),
        (["apply", "-"], plan(rule(path="a\n\0b"))),
        (["preview", "absent.json"], ""),
        (["undo"], ""),
        (["undo", "../../config"], ""),
    ],
    ids=range(8),
)
def test_a_refusal_is_one_line(dog, arguments, stdin):
    result = dog(*arguments, stdin=stdin, check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)


def test_any_locale_writes_the_same_text(dog, repo):
    env = {"LANG": "C", "LC_ALL": "C", "PYTHONIOENCODING": "cp1252"}
    changes = plan(rule("Größe 缓存 🐕"))
    assert "Größe 缓存 🐕" in dog("preview", "-", stdin=changes, env=env).stdout
    dog("apply", "-", stdin=changes, env=env)
    assert "Größe 缓存 🐕" in (repo / "CLAUDE.md").read_text(encoding="utf-8")


def test_plans_applied_at_once_all_land(dog, repo):
    rules = [f"Rule number {number}." for number in range(8)]
    with ThreadPoolExecutor(len(rules)) as pool:
        list(pool.map(lambda text: dog("apply", "-", stdin=plan(rule(text))), rules * 2))
    lines = (repo / "CLAUDE.md").read_text().splitlines()
    assert sorted(lines[2:]) == [f"- {text}" for text in rules]


def test_without_room_for_the_journal_nothing_is_written_and_the_plan_is_kept(dog, repo, home):
    put(repo / "docs/billing.md", "Text.\n" * 2000)
    path = put(home / ".dog/inbox/plan.json", json.dumps(plan(rule(), doc())))
    before = snapshot(repo)
    result = subprocess.run(
        [LAUNCHER, "apply", path],
        cwd=repo,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)),
    )
    assert result.returncode == 1 and "Free some disk space" in result.stderr
    assert snapshot(repo) == before
    assert "Applied plan" in dog("apply", path).stdout


def test_undo_lists_this_projects_plans_newest_first(dog, repo):
    assert dog("undo", "--list").stdout == "This project has no plan to undo.\n"
    first, second = (dog.json("apply", "-", stdin=plan(each))["id"] for each in (rule(), doc()))
    listed = dog.json("undo", "--list")["plans"]
    assert [(each["id"], each["files"]) for each in listed] == [
        (second, [str(repo / "docs/billing.md")]),
        (first, [str(repo / "CLAUDE.md")]),
    ]
    lines = dog("undo", "--list").stdout.splitlines()
    assert lines[0].startswith(second) and lines[2].startswith(first)
    assert lines[3] == "  CLAUDE.md: +## Tools +- Use pnpm."


@pytest.mark.parametrize(("answer", "is_undone"), [(b"y\n", True), (b"\n", False), (b"\4", False)])
def test_a_bare_undo_in_a_terminal_names_the_change_and_asks(dog, repo, answer, is_undone):
    dog("apply", "-", stdin=plan(rule()))
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    result = subprocess.run([LAUNCHER, "undo"], cwd=repo, stdin=terminal, capture_output=True)
    os.close(keyboard)
    os.close(terminal)
    assert b"CLAUDE.md" in result.stderr and b"-- Use pnpm." in result.stderr
    assert (repo / "CLAUDE.md").exists() != is_undone


def test_preview_names_the_rule_or_learning_that_failed(dog, repo):
    put(repo / "CLAUDE.md", "- Never push to main.\n")
    put(repo / "docs/a.md", "Never push to main.\n")
    saved = dog.save("Install with pnpm", "npm breaks the lockfile.")
    changes = plan(*map(rule, ["Do not push to main.", "Always use pnpm to install.", "Use tabs."]))
    in_file, learned, new = dog.json("preview", "-", stdin=changes)["changes"]
    assert [each["path"] for each in in_file["told_again"]] == [str(repo / "CLAUDE.md")]
    assert [each["id"] for each in learned["told_again"]] == [saved["id"]]
    assert new["told_again"] == []
    assert f"repeat what learning {saved['id']} says" in dog("preview", "-", stdin=changes).stdout
