"""Runs dog as a user or the client would."""

import contextlib
import gc
import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from tempfile import TemporaryFile
from unittest import mock

from dog_memory.cli.main import run
from dog_memory.triggers.calls import checkout_at

ROOT = Path(__file__).resolve().parents[2]
LAUNCHER = ROOT / "scripts" / "dog"


_READ_ONCE = {"BROWSER", "DOG_PYTHON", "LANG", "LC_ALL", "PATH", "TZ"}
_READ_ONCE |= {"PYTHONIOENCODING", "PYTHONPATH"}


def launched(argv, stdin, cwd, env):
    return subprocess.run(
        [str(LAUNCHER), *argv],
        input=stdin,
        cwd=cwd,
        env=env,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )


def called(argv, stdin, cwd, env):
    """Runs dog in this process. As at a real exit, output that was not flushed is lost."""
    with TemporaryFile() as source, TemporaryFile() as output, TemporaryFile() as errors:
        source.write(stdin if isinstance(stdin, bytes) else stdin.encode())
        source.seek(0)
        with _like_a_new_process((source, output, errors), cwd, env):
            status = run(argv)
            sizes = [os.fstat(each.fileno()).st_size for each in (output, errors)]
        printed = (os.pread(f.fileno(), n, 0).decode() for f, n in zip((output, errors), sizes))
        return subprocess.CompletedProcess(argv, status, *printed)


@contextlib.contextmanager
def _like_a_new_process(files, cwd, env):
    with contextlib.ExitStack() as undo:
        for name, file in zip(("stdin", "stdout", "stderr"), files):
            mode = "r" if name == "stdin" else "w"
            stream = undo.enter_context(open(os.dup(file.fileno()), mode, encoding="utf-8"))
            undo.enter_context(mock.patch.object(sys, name, stream))
        undo.enter_context(mock.patch.dict(os.environ, env))
        undo.callback(os.chdir, os.getcwd())
        os.chdir(cwd)
        checkout_at.cache_clear()
        gc.freeze()  # So that collecting, which closes dog's databases, need not look at the rest.
        for step in (gc.enable, gc.unfreeze, gc.collect):
            undo.callback(step)
        undo.callback(gc.set_threshold, *gc.get_threshold())
        yield


class Dog:
    def __init__(self, cwd, launches=False):
        """With `launches`, every call starts scripts/dog, for tests in which that is the point."""
        self.cwd = cwd
        self.launches = launches

    def __call__(self, *arguments, stdin=None, cwd=None, env=None, check=True):
        """`stdin` is text, or a value to send as JSON. With `check`, a failure fails the test."""
        text = stdin if isinstance(stdin, str) else "" if stdin is None else json.dumps(stdin)
        call = (list(map(str, arguments)), text, cwd or self.cwd, {**os.environ, **(env or {})})
        # What an interpreter reads only once needs a real start, and threads would share streams.
        is_start = not _READ_ONCE.isdisjoint(env or ())
        is_main = threading.current_thread() is threading.main_thread()
        result = (called if is_main and not (self.launches or is_start) else launched)(*call)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode != 3, result.stderr
        assert not check or result.returncode == 0, result.stderr
        return result

    def json(self, *arguments, **options):
        arguments = list(arguments)
        arguments.insert(arguments.index("--") if "--" in arguments else len(arguments), "--json")
        return json.loads(self(*arguments, **options).stdout)

    def save(self, title, body="", cwd=None, **keys):
        return self.json("save", "-", stdin={"title": title, "body": body, **keys}, cwd=cwd)[0]

    def titles(self, *arguments, **options):
        return [entry["title"] for entry in self.json("search", *arguments, **options)]

    def hook(self, event, *arguments, session_id="session-1", **fields):
        """The hook's answer to an event; {} if it printed nothing."""
        payload = {"hook_event_name": event, "session_id": session_id, "cwd": str(self.cwd)}
        output = self("hook", *arguments, stdin={**payload, **fields}).stdout
        return json.loads(output) if output else {}

    def context(self, event, **fields):
        """What the model is told at an event."""
        return self.hook(event, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")
