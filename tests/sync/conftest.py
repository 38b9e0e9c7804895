import os
import subprocess

import pytest

from tests.support.launcher import Dog
from tests.support.repos import GIT_CONFIG, git, make_repo
from tests.support.stores import entries_in

SLUG = "git@example-com-team-app-git"


class Machine(Dog):
    """A home of its own, with a checkout of the one project."""

    def __init__(self, folder, remote):
        super().__init__(make_repo(folder / "app", "git@example.com:team/app.git"))
        self.home = folder / "home"
        self.home.mkdir()
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        self.store = self.home / ".dog/projects" / SLUG / "learnings.jsonl"
        self.history = self.store.with_name("history.jsonl")
        self.remote = remote

    def __call__(self, *arguments, env=None, **options):
        return super().__call__(*arguments, env={"HOME": str(self.home), **(env or {})}, **options)

    def sync(self):
        return self.json("sync", self.remote)

    def edit(self, entry_id, **keys):
        self("save", "-", stdin={"replaces": entry_id, **keys})

    def live(self):
        return sorted(self.titles("--limit", "1000"))

    def entries(self):
        return entries_in(self.store) if self.store.exists() else []

    def files(self):
        """What dog keeps, less what it can do without."""
        found = (path for path in self.home.glob(".*/**/*") if path.is_file())
        return {p: p.read_bytes() for p in found if {"cache", "locks"}.isdisjoint(p.parts)}

    def holds(self, text):
        found = (path for path in self.home.rglob("*") if path.is_file())
        return [path for path in found if text.encode() in path.read_bytes()]

    def shell(self, script):
        env = {**os.environ, "HOME": str(self.home), "REMOTE": str(self.remote)}
        subprocess.run(["sh", "-ec", script], cwd=self.cwd, env=env, check=True)


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--quiet", "--bare", "memory.git")
    return tmp_path / "memory.git"


@pytest.fixture
def north(tmp_path, remote):
    return Machine(tmp_path / "north", remote)


@pytest.fixture
def south(tmp_path, remote):
    return Machine(tmp_path / "south", remote)


@pytest.fixture
def west(tmp_path, remote):
    return Machine(tmp_path / "west", remote)


@pytest.fixture
def in_step(north, south):
    """Syncs both until they agree, and gives their titles."""

    def titles():
        for machine in (north, south, north):
            machine.sync()
        assert north.live() == south.live()
        return north.live()

    return titles
