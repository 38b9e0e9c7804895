"""Runs each release, taken from git, beside today's code.

Whatever a program could rely on must still be there, and whatever was stored must open whole.
"""

import json
import re
import subprocess

import pytest

from tests.kb.library import answer_to
from tests.support.launcher import Dog
from tests.support.releases import RELEASES, launcher_of
from tests.support.repos import commit, make_repo

LESSON = {"title": "Use bun", "body": "npm breaks the lockfile.", "files": ["a.txt"], "id": "aaaa"}
PLAN = {"changes": [{"to": "project", "section": "Tools", "text": "Use bun, never npm."}]}


@pytest.fixture(
    scope="module",
    params=[*(pytest.param(each, marks=pytest.mark.slow) for each in RELEASES[:-1]), RELEASES[-1]],
)
def launcher(request, tmp_path_factory):
    found = launcher_of(request.param, tmp_path_factory.mktemp("release"))
    return found or pytest.skip(f"this clone lacks the release {request.param}")


def released(launcher, cwd):
    def run(*arguments, stdin="", check=False):
        text = stdin if isinstance(stdin, str) else json.dumps(stdin)
        command = [launcher, *arguments]
        return subprocess.run(command, input=text, cwd=cwd, capture_output=True, encoding="utf-8")

    return run


def use_every_verb(run, repo):
    """Each call's exit status and JSON, by its arguments."""
    answers = {}

    def ask(*arguments, stdin=""):
        result = run(*arguments, "--json", stdin=stdin, check=False)
        value = json.loads(result.stdout or "null")
        answers[(len(answers), *arguments)] = (result.returncode, value)
        return value

    (repo / "a.txt").write_text("a")
    (repo / "notes").mkdir()
    (repo / "notes/roses.md").write_text("# Roses\n\nPrune roses in March.\n")
    (repo / "other.jsonl").write_text('{"title": "Imported"}\nnot JSON\n')
    typed = {"type": "user", "message": {"content": "No, always use bun, never npm"}}
    (repo / "session.jsonl").write_text(json.dumps(typed) + "\n")
    (repo / ".dog/learnings").mkdir(parents=True)
    (repo / ".dog/learnings/tttt.json").write_text('{"title": "Of the team", "author": "A"}')
    commit(repo)
    odd = {"title": "Odd keys", "kind": {"a": 1}, "triggers": "on deploy", "id": "oooo"}
    (store := repo.parent / "home/.dog/global").mkdir(parents=True)
    (store / "learnings.jsonl").write_text(json.dumps(odd) + "\n")
    others = [{"title": "Port 4000", "id": "bbbb", "pinned": True}, {"title": "Goes", "id": "cccc"}]
    ask("save", "-", stdin=[LESSON, *others, {"title": "Erased", "id": "dddd", "scope": "global"}])
    ask("save", "-", stdin=[LESSON, {"replaces": "bbbb", "title": "Port 4100", "body": "Moved."}])
    ask("save", "-", stdin={"replaces": "oooo", "cues": ["strange"]})
    (repo / "a.txt").write_text("changed")
    for line in """
        search|search bun --tag bun --since 7d --files a --limit 5 --all|show aaaa|review --limit 3
        forget cccc|restore|restore cccc|forget cccc|forget dddd --purge|share aaaa
        mute tttt|unmute|unmute tttt|mute tttt|import other.jsonl|view --output page.html
        digest --transcript session.jsonl|digest --past --transcript session.jsonl
        kb inspect notes|kb add notes --no-pull --exclude drafts|kb scan --all|kb status
        show nothing|search --since never|forget|kb nonsense
    """.strip().splitlines():
        for call in line.split("|"):
            ask(*call.split())
    ask("kb", "record", "-", stdin=answer_to(ask("kb", "next")["files"]))
    for call in ("kb report", "kb search roses", "search --kb roses", "kb read roses.md", "doctor"):
        ask(*call.split())
    ask("preview", "-", stdin=PLAN)
    ask("apply", "-", stdin=PLAN)
    ask("undo")
    ask("apply", "-", stdin=PLAN)
    return answers


def shape_of(value, path=""):
    """Every path of keys, with the type of what is there."""
    if isinstance(value, dict):
        inner = (shape_of(member, f"{path}.{key}") for key, member in value.items())
    else:
        inner = (
            (shape_of(item, f"{path}[]") for item in value if item) if type(value) is list else ()
        )
    return {f"{path}: {type(value).__name__}"}.union(*inner)


def in_a_new_home(monkeypatch, home, folder):
    (folder / "home").mkdir(parents=True)
    (folder / "home/.gitconfig").write_text((home / ".gitconfig").read_text())
    monkeypatch.setenv("HOME", str(folder / "home"))
    return make_repo(folder / "app", origin="git@example.com:team/app.git")


def test_released_verbs_and_flags_are_still_there(launcher, dog, repo):
    old = released(launcher, repo)
    verbs = [
        [*group, verb]
        for group in ([], ["kb"])
        for verb in re.findall(r"(?m)^  (\w+)", old(*group, "--help").stdout)
    ]
    assert len(verbs) >= 28
    for verb in verbs:
        before, now = (run(*verb, "--help").stdout for run in (old, dog))
        assert set(re.findall(r"--[a-z-]+", before)) <= set(re.findall(r"--[a-z-]+", now)), verb


def test_released_answers_keep_their_keys_and_stores_open_whole(
    launcher, home, tmp_path, monkeypatch
):
    repo = in_a_new_home(monkeypatch, home, tmp_path / "today")
    now = use_every_verb(Dog(repo), repo)
    repo = in_a_new_home(monkeypatch, home, tmp_path / "released")
    old, dog = released(launcher, repo), Dog(repo)
    for call, (status, value) in use_every_verb(old, repo).items():
        assert now[call][0] == status, call
        assert shape_of(value) - shape_of(now[call][1]) == set(), call

    for call in (["search"], ["restore"], ["unmute"], ["kb", "search"]):
        before, after = json.loads(old(*call, "--json").stdout), dog.json(*call)
        if "kb" in call:
            before, after = before["memories"], after["memories"]
        assert before and len(before) == len(after)
        assert all(any(each.items() <= other.items() for other in after) for each in before), call
    assert dog.json("kb", "scan")["pending"] == 0
    dog("undo")
    assert not (repo / "CLAUDE.md").exists()
