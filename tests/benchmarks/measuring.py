"""Runs whole processes in a throwaway home, and prints what was measured."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.launcher import LAUNCHER

# Outside the repository, all of which a local install of the plugin copies.
PEERS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "dog-benchmarks")
FLOOR = [sys.executable, "-I", "-S", "-c", "import json, sqlite3"]
# A child's peak memory counts its parent's, so a small parent stands between.
_PEAK = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
sys.exit(bool(status))
"""


class Place:
    """A home of its own, and a git repository with one commit."""

    def __init__(self, folder, launcher=LAUNCHER):
        self.launcher = launcher
        self.home = Path(folder)
        self.project = self.home / "app"
        self.store = self.home / ".dog/projects/git@example-com-team-app-git/learnings.jsonl"
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        self.env = {"HOME": str(self.home), "PATH": path, "LANG": "C.UTF-8"}
        self._sessions = 0
        self.project.mkdir()
        (self.project / "README.md").write_text("# app\n")
        author = ["-c", "user.name=Test User", "-c", "user.email=test@example.com"]
        self.run(["git", "init", "-q"])
        self.run(["git", "remote", "add", "origin", "git@example.com:team/app.git"])
        self.run(["git", "add", "."])
        self.run(["git", *author, "commit", "-qm", "Start"])

    def run(self, command, stdin=""):
        done = subprocess.run(
            command, input=stdin.encode(), capture_output=True, cwd=self.project, env=self.env
        )
        assert done.returncode == 0, (command, done.stderr)
        return done.stdout.decode()

    def dog(self, *arguments, stdin=""):
        return self.run([self.launcher, *arguments], stdin)

    def save(self, entries):
        lines = "\n".join(map(json.dumps, entries))
        return json.loads(self.dog("save", "--json", "-", stdin=lines))

    def event(self, name, **fields):
        """A hook's input, in a session that has been shown nothing yet."""
        self._sessions += 1
        common = {"session_id": f"session-{self._sessions}", "cwd": str(self.project)}
        return json.dumps({"hook_event_name": name, **common, **fields})

    def seconds(self, command, stdin=""):
        start = time.perf_counter()
        self.run(command, stdin)
        return time.perf_counter() - start

    def floors(self, calls):
        """The median time of (command, stdin) pairs over that of the floor, run between them."""
        times = [(self.seconds(FLOOR), self.seconds(*call)) for call in calls]
        floor, own = map(statistics.median, zip(*times))
        return own / floor

    def megabytes(self, command, stdin=""):
        return float(self.run([sys.executable, "-I", "-S", "-c", _PEAK, *command], stdin))


@contextlib.contextmanager
def place(launcher=LAUNCHER):
    with tempfile.TemporaryDirectory() as folder:
        yield Place(os.path.realpath(folder), launcher)


def print_table(header, rows):
    """As Markdown, each row as soon as it is measured."""
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
