"""Two ways to run dog: many times in this process, or once in a child with capped resources."""

import contextlib
import gc
import io
import json
import os
import subprocess
import sys
from typing import NamedTuple
from unittest import mock

from dog_memory.cli import main
from dog_memory.core.failures import logged_failures
from tests.support.launcher import LAUNCHER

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
        self._runs = 0

    def __call__(self, *arguments, stdin=b""):
        streams = [io.TextIOWrapper(io.BytesIO(data), "utf-8") for data in (stdin, b"", b"")]
        with mock.patch.multiple(sys, **dict(zip(("stdin", "stdout", "stderr"), streams))):
            status = main.run(list(map(str, arguments)))
        os.chdir(self.cwd)
        self._runs += 1
        if self._runs % 40 == 0:
            gc.collect()  # A verb leaves its indexes for the end of the process to close.
        result = Result(status, *(each.buffer.getvalue().decode() for each in streams[1:]))
        assert not logged_failures(), (logged_failures(), arguments, stdin)
        assert status in (0, 1, 2), result
        assert not status or result.err.splitlines()[-1].startswith("dog: "), result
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
