"""Remotes that will not do, kills, saves in between, and the recipe that came before `sync`."""

import http.server
import multiprocessing
import os
import threading

import pytest

from dog_memory.sync import exchange
from dog_memory.sync import remote as remotes
from tests.support.launcher import LAUNCHER
from tests.support.repos import commit, git, make_repo

RECIPE_SET_UP = r"""
mkdir -p ~/.dog && cd ~/.dog
git init --quiet --initial-branch=main
git remote add origin "$REMOTE"
printf '%s\n' /cache /inbox /state project.json muted.json '*.dog-tmp' > .gitignore
echo '*.jsonl merge=lines' > .gitattributes
git config merge.lines.driver '{ grep -aFxf %B %A; grep -aFxvf %O %A; grep -aFxvf %O %B; } |
  awk "!seen[\$0]++" > %A.new && mv %A.new %A'
"""
RECIPE_SYNC = """
cd ~/.dog
git add --all
git diff --cached --quiet || git commit --quiet --message "Update memory"
git fetch --quiet origin
if git show-ref --quiet origin/main; then git rebase --quiet origin/main; fi
git push --quiet origin main
"""


def refused(machine, *arguments):
    before = machine.files()
    done = machine("sync", *arguments, check=False)
    assert (done.returncode, done.stderr.count("\n"), machine.files()) == (1, 1, before)
    return done.stderr


def test_a_remote_must_be_named_there_and_dogs(north, remote, tmp_path):
    north.save("Private")
    assert "dog sync REMOTE" in refused(north)
    assert "Not synced" in refused(north, tmp_path / "nowhere.git")
    git(make_repo(tmp_path / "code"), "push", "--quiet", remote, "main:trunk")
    assert "neither empty nor dog's" in refused(north, remote)
    git(remote, "branch", "--move", "trunk", "main")
    assert "neither empty nor dog's" in refused(north, remote)
    assert git(remote, "rev-list", "--all", "--count") == "1"


def test_a_remote_that_refuses_the_push_changes_nothing(north, south, remote):
    south.save("Theirs"), south.sync(), north.save("Mine")
    (remote / "hooks/pre-receive").write_text("#!/bin/sh\necho over quota; exit 1\n")
    (remote / "hooks/pre-receive").chmod(0o755)
    assert "over quota" in refused(north, remote)


def test_a_remote_that_wants_a_password_is_not_waited_for(north):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

    north.launches = True
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            for login in ("", "me:FAKE@", "FAKE@"):
                said = refused(north, f"http://{login}127.0.0.1:{server.server_port}/memory.git")
                assert "FAKE" not in said and ("no password" in said or "Authentication" in said)
        finally:
            server.shutdown()
            thread.join()


def test_inside_the_client_it_asks_first(north):
    command = {"command": f'"{LAUNCHER}" sync https://me:FAKE@example.com/memory.git'}
    answer = north.hook("PreToolUse", tool_name="Bash", tool_input=command)["hookSpecificOutput"]
    assert answer["permissionDecision"] == "ask"
    assert "to https://example.com/memory.git" in answer["permissionDecisionReason"]


def test_what_happens_during_a_sync_is_kept(north, south, in_step):
    def push(self, files):
        monkeypatch.undo()
        north.save("Saved meanwhile"), north("forget", doomed["id"])
        south.save("Pushed meanwhile"), south.sync()
        monkeypatch.setattr(remotes.Remote, "push", push_then_save)
        monkeypatch.setenv("HOME", str(north.home))
        return real(self, files)

    def push_then_save(self, files):
        north.save("Saved last")
        return real(self, files)

    doomed, real, monkeypatch = north.save("Doomed"), remotes.Remote.push, pytest.MonkeyPatch()
    try:
        monkeypatch.setenv("HOME", str(north.home))
        monkeypatch.setattr(remotes.Remote, "push", push)
        exchange.sync(str(north.remote))
    finally:
        monkeypatch.undo()
    assert north.live() == in_step() == ["Pushed meanwhile", "Saved last", "Saved meanwhile"]


def test_a_purge_during_a_sync_is_not_pushed_nor_a_repository_around_used(
    north, remote, monkeypatch
):
    def push(self, files):
        monkeypatch.setattr(remotes.Remote, "push", real)
        north("forget", doomed["id"], "--purge")
        return real(self, files)

    git(north.home, "init", "--quiet")
    doomed, real = north.save("The word is zorkmid"), remotes.Remote.push
    monkeypatch.setenv("HOME", str(north.home))
    monkeypatch.setattr(remotes.Remote, "push", push)
    exchange.sync(str(remote))
    assert "zorkmid" not in git(remote, "log", "--patch", "main")
    assert not git(north.home, "for-each-ref")


@pytest.mark.parametrize("writes", range(3))
def test_a_sync_that_is_killed_is_finished_by_the_next(north, south, in_step, monkeypatch, writes):
    gone, back = north.save("Gone"), north.save("Back")
    north.sync(), south.sync()
    south("forget", gone["id"]), south("forget", back["id"]), south("restore", back["id"])
    south.save("New"), south.sync(), north.save("Mine")

    def replace(*paths):
        next(allowed, None) is None and os._exit(9)
        real(*paths)

    allowed, real = iter(range(writes)), os.replace
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace)
        child = multiprocessing.get_context("fork").Process(target=north, args=["sync"])
        child.start(), child.join()
    assert child.exitcode == 9
    assert {"Back", "Mine"} <= set(north.live())
    assert in_step() == ["Back", "Mine", "New"]


def test_the_recipe_keeps_working_and_is_adopted(north, south):
    port, wrong = north.save("The port is 4000"), south.save("Wrong")
    for machine in (north, south):
        machine.shell(RECIPE_SET_UP + RECIPE_SYNC)
    south("forget", wrong["id"]), north.shell(RECIPE_SYNC), south.shell(RECIPE_SYNC)
    north.edit(port["id"], title="The port is 4100")
    north("sync")
    south.save("Still by hand"), south.shell(RECIPE_SYNC), north("sync")
    assert north.live() == south.live() == ["Still by hand", "The port is 4100"]
    north.shell(RECIPE_SYNC), south("sync")
    assert north.live() == south.live() == ["Still by hand", "The port is 4100"]


def test_odd_files_in_the_remote_go_nowhere(north, south, remote, tmp_path):
    north.save("Kept"), north.sync()
    git(tmp_path, "clone", "--quiet", remote, "clone")
    odd = {
        "config.json": "{}",
        "global/learnings.jsonl": "<<<<<<<\n[]\n",
        "state/x.jsonl": "{}",
    }
    commit(tmp_path / "clone", odd | {"purged.jsonl": "{", "knowledge/index.jsonl": '{"base": 1}'})
    git(tmp_path / "clone", "push", "--quiet")
    south.sync()
    assert south.live() == ["Kept"] and south.json("doctor")["ok"]
    assert not list(south.home.rglob("config.json")) + list(south.home.rglob("x.jsonl"))


def test_a_login_that_the_recipe_pushed_in_a_folders_name_leaves_the_remote(north, remote):
    folder = north.home / ".dog/projects/https---me-hunter2@example-com-team-lib-git"
    folder.mkdir(parents=True)
    (folder / "learnings.jsonl").write_text('{"title": "Kept"}\n')
    north.shell(RECIPE_SET_UP + RECIPE_SYNC)
    north("sync")
    assert "hunter2" not in git(remote, "ls-tree", "-r", "main")
    assert git(remote, "grep", "Kept", "main") and north.titles("--all") == ["Kept"]
