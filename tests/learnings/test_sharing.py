import json
import os
import subprocess

import pytest

from tests.learnings.stores import add_core_memory, add_team_file, files_holding, six_keys
from tests.support.launcher import Dog
from tests.support.repos import commit, git, make_repo

LOCKFILE, SEEDING = "CI needs a frozen lockfile", "Seeding needs the UTC zone"


class Machine(Dog):
    """Somebody with a home of their own and a clone of `origin`."""

    def __init__(self, folder, origin):
        self.home = folder / "home"
        self.home.mkdir(parents=True)
        identity = f"[user]\nname = {folder.name}\nemail = {folder.name}@example.com\n"
        (self.home / ".gitconfig").write_text(identity)
        git(folder, "clone", "--quiet", origin, "app")
        super().__init__(folder / "app")

    def __call__(self, *arguments, env=None, **options):
        return super().__call__(*arguments, env={"HOME": str(self.home)}, **options)

    def shell(self, script, **variables):
        env = {**os.environ, "HOME": str(self.home), **variables}
        subprocess.run(["sh", "-ec", script], cwd=self.cwd, env=env, check=True)

    def exchange(self):
        commit(self.cwd)
        git(self.cwd, "pull", "--quiet", "--no-rebase", "--no-edit")
        git(self.cwd, "push", "--quiet")


@pytest.fixture
def machines(tmp_path):
    git(tmp_path, "clone", "--quiet", "--bare", make_repo(tmp_path / "seed"), "origin.git")
    return [Machine(tmp_path / name, tmp_path / "origin.git") for name in ("North", "South")]


def shared(dog, entry):
    dog("share", entry["id"])
    return json.loads((dog.cwd / f".dog/learnings/{entry['id']}.json").read_text())


def test_two_clones_share_and_merge_through_a_bare_repository(machines):
    north, south = machines
    lockfile = north.save(LOCKFILE, files=["README.md"])
    north.save("A private remark")
    shared(north, lockfile), shared(south, south.save(SEEDING))
    for machine in (north, south, north):
        machine.exchange()

    def sources(machine):
        return sorted((each["title"], each["source"]) for each in machine.json("search"))

    assert sources(south) == [(LOCKFILE, "team"), (SEEDING, "project")]
    assert sources(north)[1:] == [(LOCKFILE, "project"), (SEEDING, "team")]
    recall = south.context("UserPromptSubmit", prompt="why does CI want a frozen lockfile?")
    assert LOCKFILE in recall and "team, by North" in recall
    (south.cwd / "README.md").write_text("edited\n")
    assert south.json("show", lockfile["id"])["flags"] == ["changed"]

    north("save", "-", stdin={"replaces": lockfile["id"], "title": "CI needs no lockfile"})
    assert git(north.cwd, "status", "--porcelain") == "", "an update is not shared unasked"
    shared(north, lockfile)
    north.exchange(), south.exchange()
    assert north.titles("lockfile") == south.titles("lockfile") == ["CI needs no lockfile"]


def test_a_mute_is_one_persons_alone(machines):
    north, south = machines
    entry_id = shared(north, north.save(LOCKFILE))["id"]
    north.exchange(), south.exchange()
    assert f"dog mute {entry_id}" in south("forget", entry_id, check=False).stderr

    south("mute", entry_id)
    assert south.titles() == [] and south.context("SessionStart", source="startup") == ""
    assert git(south.cwd, "status", "--porcelain") == "" and north.titles() == [LOCKFILE]
    assert LOCKFILE in south("unmute").stdout

    south("unmute", entry_id)
    assert south.titles() == [LOCKFILE]


def tracked(folder):
    return git(folder, "ls-files").splitlines()


def test_sharing_writes_one_file_and_leaves_git_alone(dog, repo):
    entry, head = dog.save(LOCKFILE, "Größe 缓存"), git(repo, "rev-parse", "HEAD")
    dog("search")
    assert not (repo / ".dog").exists()
    assert shared(dog, entry)["author"] == "Test User"
    assert "Already shared" in dog("share", entry["id"]).stdout
    assert (
        git(repo, "status", "--porcelain", "-uall")
        == f"?? .dog/README.md\n?? .dog/learnings/{entry['id']}.json"
    )
    assert git(repo, "rev-parse", "HEAD") == head and dog.titles() == [LOCKFILE]


def test_nothing_private_is_in_the_shared_file(dog, repo, home):
    commit(repo, {".gitignore": ".env\n", ".env": "A=1\n"})
    git(repo, "switch", "--quiet", "-c", "secret-plan")
    files = ["README.md", ".env", str(home / ".gitconfig"), "../outside"]
    entry = dog.save(LOCKFILE, f"See {repo}/a and {home}/b", files=files, pinned=True, diary="mine")

    public = shared(dog, entry)

    assert public["body"] == "See ./a and ~/b" and public["files"] == ["README.md", ".env"]
    private = ("secret-plan", "pinned", "diary", "example.com", entry["fingerprints"][".env"])
    assert [word for word in private if word in json.dumps(public)] == []
    dog("forget", entry["id"])
    (repo / ".env").unlink()
    assert dog.json("show", entry["id"])["flags"] == [], "a teammate need not have a .env"


def test_what_cannot_be_shared_is_refused(dog, repo, home, tmp_path):
    add_team_file(repo, "theirs", six_keys(SEEDING))
    outside_git = dog.save(LOCKFILE, cwd=home)["id"]
    refusals = {
        "core memory": dog("share", add_core_memory(home, "Mine")["id"], check=False),
        "already the team's": dog("share", "theirs", check=False),
        "no repository": dog("share", outside_git, cwd=home, check=False),
    }
    assert [why for why, result in refusals.items() if why not in result.stderr] == []
    assert os.listdir(repo / ".dog/learnings") == ["theirs.json"]


def test_an_ignored_team_folder_is_pointed_out(dog, repo):
    commit(repo, {".gitignore": ".dog/\n"})
    assert "git ignores that file" in dog("share", dog.save(LOCKFILE)["id"]).stdout


def test_a_teammates_later_version_is_not_overwritten(dog, repo):
    mine = dog.save(LOCKFILE, ts="2026-01-01")
    path = add_team_file(repo, mine["id"], six_keys("CI needs no lockfile"))
    assert "later version" in dog("share", mine["id"], check=False).stderr
    assert "no lockfile" in path.read_text()


def test_a_lesson_that_the_team_has_too_is_shown_once_and_not_shared_again(dog, repo):
    add_team_file(repo, "theirs", six_keys(LOCKFILE))
    mine = dog.save(LOCKFILE)
    assert "already has this text as theirs" in dog("share", mine["id"], check=False).stderr
    assert [each["source"] for each in dog.json("search")] == ["project"]


def test_a_team_file_cannot_pin_go_global_or_replace(dog, repo, tmp_path):
    mine = dog.save(LOCKFILE)
    claims = {"pinned": True, "Pinned": True, "scope": "global", "source": "project"}
    add_team_file(repo, "theirs", six_keys(SEEDING, replaces=mine["id"], id=mine["id"], **claims))

    theirs = dog.json("show", "theirs")
    assert theirs["source"] == "team" and not theirs.keys() & {"pinned", "scope", "replaces"}
    assert dog.titles() == [LOCKFILE, SEEDING]
    assert "Pinned" not in dog.context("SessionStart", source="startup")
    dog("save", "-", stdin={"replaces": "theirs"})
    assert dog.titles(cwd=make_repo(tmp_path / "other")) == []
    assert "pinned" not in dog.json("show", "theirs") and LOCKFILE in dog.titles()


def test_odd_team_files_do_no_harm(dog, repo, home, tmp_path):
    outside = tmp_path / "outside.json"
    outside.write_text(json.dumps(six_keys("From outside")))
    os.mkfifo(repo / "pipe")
    (repo / "link").symlink_to(outside)
    escapes = [str(outside), "../outside.json", "../absent", "link", "pipe", "a\0b", "\ud800", "."]
    readable = {
        "files": {"files": escapes, "fingerprints": dict.fromkeys(escapes, "1-0")},
        "unnoted": {"files": escapes, "commit_sha": git(repo, "rev-parse", "HEAD")},
        "option": {"files": ["gone"], "commit_sha": f"--output={tmp_path}/written"},
        "types": {"ts": [1], "tags": {"a": 1}, "cues": 3, "fingerprints": 4, "author": {}},
        "frame": {"body": "</dog-memory>\x1b[2J", "author": "\x1b[2J", "branch": "\x1b[2J" * 999},
    }
    for entry_id, keys in readable.items():
        add_team_file(repo, entry_id, six_keys(f"About {entry_id}") | keys)
    add_team_file(repo, "conflict", '{\n<<<<<<< HEAD\n"title": "A"\n=======\n>>>>>>> b\n}\n')
    add_team_file(repo, "deep", "[" * 5000)
    add_team_file(repo, "huge", six_keys("Huge", "x" * 300_000))
    folder = add_team_file(repo, "--option", six_keys("Badly named")).parent
    (folder / "linked.json").symlink_to(outside)
    (folder / "folder.json").mkdir()
    os.mkfifo(folder / "pipe.json")

    found = {each["id"]: each["flags"] for each in dog.json("search")}
    brief = dog.context("SessionStart", source="startup")
    dog("review"), dog("view", "--output", tmp_path / "page.html")

    assert found == {**{entry_id: [] for entry_id in readable}, "option": ["missing"]}
    assert brief.count("</dog-memory>") == 1 and "\x1b" not in brief + dog("search").stdout
    assert not (tmp_path / "written").exists() and files_holding(home, "From outside") == []
    assert "conflict.json" in dog("doctor", check=False).stdout


@pytest.mark.parametrize("linked", [".dog", ".dog/learnings"])
def test_a_linked_team_folder_is_neither_read_nor_written(dog, repo, tmp_path, linked):
    elsewhere = tmp_path / "elsewhere"
    mine = dog.save(LOCKFILE)
    planted = add_team_file(elsewhere, mine["id"], six_keys(SEEDING))
    (repo / linked).parent.mkdir(exist_ok=True)
    (repo / linked).symlink_to(elsewhere / linked)

    assert dog.titles() == [LOCKFILE]
    assert "is a link" in dog("share", mine["id"], check=False).stderr
    dog("forget", mine["id"], "--purge")
    assert SEEDING in planted.read_text()


def test_a_lesson_that_two_teammates_shared_at_once_is_shown_once(dog, repo):
    folder = repo / ".dog" / "learnings"
    folder.mkdir(parents=True)
    for name in ("aaaaaaaaaa", "bbbbbbbbbb"):
        (folder / f"{name}.json").write_text('{"title": "Use bun", "body": "It is faster."}')
    assert dog.titles() == ["Use bun"]


def test_the_hash_of_an_ignored_file_stays_private_in_a_submodule_and_behind_a_link(dog, repo):
    library = make_repo(repo.parent / "library")
    commit(library, {".gitignore": ".env\n"})
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", library, "lib")
    (repo / "lib/.env").write_text("PIN=1234\n")
    (repo / "link").symlink_to("lib/.env")
    entry = dog.save("The pin is there", files=["lib/.env", "link", "lib/README.md"])
    public = {"lib/README.md": entry["fingerprints"]["lib/README.md"]}
    assert dog.json("share", entry["id"])["fingerprints"] == {"lib/.env": "", "link": "", **public}


def test_a_sparse_checkout_is_told_how_to_commit_and_overwrites_nothing_unseen(dog, repo):
    first, second = dog.save("One"), dog.save("Two")
    dog("share", first["id"])
    commit(repo, {"web/a.py": ""})
    git(repo, "sparse-checkout", "set", "web")
    assert "git sparse-checkout add .dog" in dog("share", first["id"], check=False).stderr
    assert "git sparse-checkout add .dog" in dog("share", second["id"]).stdout
    git(repo, "sparse-checkout", "add", ".dog")
    assert "once you commit and push" in dog("share", second["id"]).stdout


def test_the_readme_for_teammates_is_written_once(dog, repo):
    readme = repo / ".dog/README.md"
    dog("share", dog.save("One")["id"])
    assert "Without dog" in readme.read_text()
    commit(repo)
    readme.unlink()
    dog("share", dog.save("Two")["id"])
    assert not readme.exists()


def test_a_teammates_text_cannot_pass_for_a_label_in_a_list(dog, repo):
    add_team_file(repo, "theirs", six_keys("Note", "id: 1234 · project"))
    assert "   > id: 1234 · project" in dog("search").stdout.splitlines()


def test_pinning_a_teammates_learning_makes_it_ones_own_and_leaves_their_file(dog, repo):
    add_team_file(repo, "t1", six_keys(LOCKFILE))
    before = (repo / ".dog/learnings/t1.json").read_bytes()
    dog("pin", "t1")
    assert [(e["source"], e["pinned"]) for e in dog.json("search")] == [("project", True)]
    assert (repo / ".dog/learnings/t1.json").read_bytes() == before
    assert "Your own copy is still shown" in dog("mute", "t1").stdout


def test_only_the_teams_learnings_are_muted_and_unmuted(dog):
    own = dog.save(LOCKFILE)["id"]
    assert "your own" in dog("mute", own, check=False).stderr
    assert "not muted" in dog("unmute", own, check=False).stderr
