import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from dog_memory.kb import pull
from dog_memory.store.bases import Base
from tests.kb.library import Notes
from tests.support.repos import commit, git, make_repo


@pytest.fixture
def origin(tmp_path):
    origin = make_repo(tmp_path / "origin")
    commit(origin, {"docs/a.md": "First\n"})
    git(tmp_path, "clone", "--quiet", origin, "clone")
    commit(origin, {"docs/a.md": "Second\n"})
    return origin


@pytest.fixture
def clone(dog, origin, tmp_path):
    return Notes(dog, tmp_path / "clone").add()


def assert_left_alone(clone, cause):
    head, text = git(clone.folder, "rev-parse", "HEAD"), (clone.folder / "docs/a.md").read_text()
    scan = clone("scan")
    assert scan["notes"][0].startswith("Not pulled") and cause in scan["notes"][0]
    assert "docs/a.md" in scan["added"]
    assert git(clone.folder, "rev-parse", "HEAD") == head
    assert (clone.folder / "docs/a.md").read_text() == text
    assert git(clone.folder, "stash", "list") == ""
    clone("scan", "--no-pull")
    assert clone("report")["notes"] == scan["notes"]


def test_a_pull_brings_new_commits_unless_it_is_turned_off(clone):
    assert clone("scan", "--no-pull")["notes"] == []
    assert clone.add("--no-pull")("scan")["notes"] == []
    assert clone.add("--pull")("scan")["notes"] == ["Pulled 1 commit."]
    assert clone.hits("second") == ["docs/a.md"]


def test_local_edits_are_kept_even_with_autostash(clone):
    git(clone.folder, "config", "merge.autoStash", "true")
    assert_left_alone(clone.write({"docs/a.md": "Mine\n"}), "local changes")


def test_diverged_history_is_neither_merged_nor_rebased(clone):
    git(clone.folder, "config", "pull.rebase", "true")
    commit(clone.folder, {"b.md": "Mine\n"})
    assert_left_alone(clone, "fast-forward")


def test_no_upstream_is_a_note(clone):
    git(clone.folder, "branch", "--unset-upstream")
    assert_left_alone(clone, "no upstream")


def test_a_server_that_wants_a_password_is_a_note(clone, monkeypatch):
    class Refusal(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="notes"')
            self.end_headers()

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Refusal) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        git(clone.folder, "remote", "set-url", "origin", f"http://127.0.0.1:{server.server_port}/n")
        try:
            assert_left_alone(clone, "asks for no password")
        finally:
            server.shutdown()


def test_a_remote_that_never_answers_is_given_up(clone, monkeypatch):
    git(clone.folder, "config", "remote.origin.uploadpack", "sleep 60; true")
    monkeypatch.setattr(pull, "PULL_SECONDS", 0.2)
    note = pull.Repository(Base({"path": os.fspath(clone.folder)})).pull()
    assert "git did not finish" in note


def test_a_larger_repository_is_pulled_only_once_the_user_agrees(dog, origin, tmp_path):
    docs = Notes(dog, tmp_path / "clone/docs").add()
    assert "Ask the user" in docs("scan")["notes"][0]
    assert (docs.folder / "a.md").read_text() == "First\n"
    assert docs.add("--pull")("scan")["notes"] == ["Pulled 1 commit."]


@pytest.fixture
def blobless(dog, origin, tmp_path):
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--quiet", "--filter=blob:none", origin.as_uri(), "partial")
    git(origin, "mv", "docs/a.md", "docs/b.md")
    commit(origin, {"docs/b.md": "Reworded\n"})
    return Notes(dog, tmp_path / "partial").add()


def test_a_partial_clone_fetches_what_it_lacks(blobless):
    assert blobless("scan")["notes"] == ["Pulled 1 commit."]
    assert blobless.hits("reworded") == ["docs/b.md"]


def test_a_partial_clone_that_cannot_fetch_content_is_left_alone(blobless, origin):
    blob = git(origin, "rev-parse", "HEAD:docs/b.md")
    git(blobless.folder, "fetch", "--quiet")
    (origin / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert_left_alone(blobless, "")
    assert git(blobless.folder, "status", "--short") == ""


def test_notes_that_a_failed_checkout_deleted_are_put_back(blobless):
    blobless.write({".git/info/attributes": "b.md filter=broken\n"})
    git(blobless.folder, "config", "filter.broken.smudge", "false")
    git(blobless.folder, "config", "filter.broken.required", "true")
    (blobless.folder / "README.md").unlink()
    assert_left_alone(blobless, "filter")
    assert git(blobless.folder, "status", "--short").split() == ["D", "README.md"]
