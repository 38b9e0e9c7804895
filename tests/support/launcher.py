"""Runs dog as a user or the client would."""

import functools
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import threading
import traceback
from pathlib import Path
from tempfile import TemporaryFile

import dog_memory
from dog_memory.cli.main import main

ROOT = Path(__file__).resolve().parents[2]
LAUNCHER = ROOT / "scripts" / "dog"


_READ_AT_START = {"DOG_PYTHON", "LANG", "LC_ALL", "PATH", "PYTHONIOENCODING", "PYTHONPATH", "TZ"}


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


def forked(argv, stdin, cwd, env):
    """Calls `main` in a fork of this process, which has imported dog already."""
    _import_everything()
    with TemporaryFile() as source, TemporaryFile() as output, TemporaryFile() as errors:
        source.write(stdin.encode())
        source.seek(0)
        child = os.fork()
        if not child:
            _become_dog(argv, (source, output, errors), cwd, env)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(
            argv, status, output.read().decode(), errors.read().decode()
        )


@functools.cache
def _import_everything():
    for module in pkgutil.walk_packages(dog_memory.__path__, "dog_memory."):
        importlib.import_module(module.name)


def _become_dog(argv, streams, cwd, env):
    try:
        signal.alarm(300)
        for number, (name, stream) in enumerate(zip(("stdin", "stdout", "stderr"), streams)):
            os.dup2(stream.fileno(), number)
            setattr(sys, name, os.fdopen(number, "w" if number else "r", encoding="utf-8"))
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        sys.argv = ["dog", *argv]
        main()
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(3)


class Dog:
    def __init__(self, cwd, launches=False):
        """With `launches`, every call starts scripts/dog, for tests in which that is the point."""
        self.cwd = cwd
        self.launches = launches

    def __call__(self, *arguments, stdin=None, cwd=None, env=None, check=True):
        """`stdin` is text, or a value to send as JSON. With `check`, a failure fails the test."""
        text = stdin if isinstance(stdin, str) else "" if stdin is None else json.dumps(stdin)
        call = (list(map(str, arguments)), text, cwd or self.cwd, {**os.environ, **(env or {})})
        # What an interpreter reads as it starts needs a real start, and threads must not fork.
        is_start = not _READ_AT_START.isdisjoint(env or ())
        is_main = threading.current_thread() is threading.main_thread()
        result = (forked if is_main and not (self.launches or is_start) else launched)(*call)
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
