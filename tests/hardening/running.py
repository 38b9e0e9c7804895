"""Two ways to run dog: many times in this process, or once in a child with capped resources."""

import contextlib
import json
import subprocess
from typing import NamedTuple

from dog_memory.core.failures import logged_failures
from tests.support.launcher import LAUNCHER, called

MEGABYTE = 1000 * 1000


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


class Result(NamedTuple):
    status: int
    out: str
    err: str


class InProcess:
    """Every call checks that dog either worked or refused in one line, and logged no failure."""

    def __init__(self, cwd):
        self.cwd = cwd

    def __call__(self, *arguments, stdin=b""):
        done = called(list(map(str, arguments)), stdin, self.cwd, {})
        result = Result(done.returncode, done.stdout, done.stderr)
        assert not logged_failures(), (logged_failures(), arguments, stdin)
        assert result.status in (0, 1, 2), result
        assert not result.status or result.err.splitlines()[-1].startswith("dog: "), result
        assert "\x1b" not in result.out + result.err, result
        return result

    def json(self, *arguments):
        result = self(*arguments, "--json")
        assert result.status == 0, result
        return json.loads(result.out)

    def hook(self, event, **fields):
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(self.cwd), **fields}
        return json.loads(self("hook", stdin=json.dumps(payload).encode()).out or "{}")


def capped(*arguments, cwd, megabytes=300, cpu_seconds=20, stdin=subprocess.DEVNULL):
    """Runs the launcher. `stdin` is bytes or an open file."""
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
        with contextlib.suppress(ValueError):  # macOS has no such limit.
            resource.setrlimit(resource.RLIMIT_AS, (megabytes * MEGABYTE,) * 2)

    command = list(map(str, [LAUNCHER, *arguments]))
    given = {"input": stdin} if isinstance(stdin, bytes) else {"stdin": stdin}
    done = subprocess.run(command, cwd=cwd, capture_output=True, preexec_fn=cap, **given)
    result = Result(done.returncode, done.stdout.decode(), done.stderr.decode())
    assert result.status >= 0, f"it used up its processor time at: {result.out[-200:]}"
    assert "Traceback" not in result.err and "Out of memory" not in result.err, result.err
    assert not logged_failures()
    return result
