"""Runs other programs, away from the terminal and within a time limit."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Mapping, Sequence

_PIPE_CAPACITY = 4096
_APPLES_GITS = (
    "/Library/Developer/CommandLineTools/usr/bin/git",
    "/var/db/xcode_select_link/usr/bin/git",
)


def find_program(name: str) -> str | None:
    """Where PATH has it. Windows would look in the working directory, a stranger's clone, first."""
    file = f"{name}.exe" if sys.platform == "win32" else name
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    paths = (os.path.join(each, file) for each in folders if os.path.isabs(each))
    found = (each for each in paths if os.path.isfile(each) and os.access(each, os.X_OK))
    return next((each for each in found if name != "git" or not _is_apples_stub(each)), None)


def _is_apples_stub(git: str) -> bool:
    """Without the developer tools, the git that macOS ships only opens a dialog."""
    select = os.path.join(os.path.dirname(os.path.realpath(git)), "xcode-select")
    if not os.path.exists(select) or any(map(os.path.exists, _APPLES_GITS)):
        return False
    return start([select, "-p"], os.environ, 5)() is None


def start(
    argv: Sequence[str], env: Mapping[str, str], timeout: float, stdin: bytes = b""
) -> Callable[[], bytes | None]:
    """Start a program, sooner than `run` would, and return what waits for its output.

    That gives None unless the program succeeds in time.
    """
    import select

    if sys.platform == "win32" or not hasattr(select, "poll") or len(stdin) > _PIPE_CAPACITY:
        status, output, _ = run(argv, env=env, timeout=timeout, stdin=stdin)
        return lambda: output if status == 0 else None
    question, asker = os.pipe()
    os.write(asker, stdin)
    os.close(asker)
    reader, writer = os.pipe()
    streams: list[tuple[int, ...] | tuple[int, int, str, int, int]] = [
        (os.POSIX_SPAWN_DUP2, writer, 1),
        (os.POSIX_SPAWN_DUP2, question, 0),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    try:
        process = os.posix_spawnp(argv[0], list(argv), env, file_actions=streams)
    except (OSError, ValueError):
        os.close(reader)
        return lambda: None
    finally:
        os.close(writer)
        os.close(question)

    def wait() -> bytes | None:
        chunks, deadline, waiting = [], time.monotonic() + timeout, select.poll()
        with open(reader, "rb", buffering=0) as pipe:
            waiting.register(pipe, select.POLLIN)
            while waiting.poll(max(0.0, deadline - time.monotonic()) * 1000):
                chunks.append(pipe.read(1 << 16))
                if not chunks[-1]:
                    break
            else:
                os.kill(process, 9)
        return b"".join(chunks) if os.waitpid(process, 0)[1] == 0 else None

    return wait


def run(
    argv: Sequence[str],
    *,
    env: Mapping[str, str] | None = None,
    timeout: float = 60.0,
    stdin: bytes = b"",
) -> tuple[int | None, bytes, bytes]:
    """Run a program away from the terminal, so that it cannot prompt: (status, stdout, stderr).

    The status is 127 if it could not start, and None if it was stopped for taking too long.
    """
    import contextlib
    import signal
    import subprocess

    pipe, flags = subprocess.PIPE, 0
    if sys.platform == "win32":
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"  # Never a clone's own git.exe.
        flags = subprocess.CREATE_NO_WINDOW
    try:
        process = subprocess.Popen(
            argv,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=env,
            start_new_session=True,
            creationflags=flags,
        )
    except (OSError, ValueError) as error:
        return 127, b"", str(error).encode("utf-8", "replace")
    try:
        output, errors = process.communicate(stdin, timeout=timeout)
    except BaseException as error:
        if sys.platform == "win32":
            run(["taskkill", "/F", "/T", "/PID", str(process.pid)])
        else:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGTERM)  # Lets git remove its lock files.
                time.sleep(0.2)
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        if isinstance(error, subprocess.TimeoutExpired):
            return None, b"", b""
        raise
    return process.returncode, output, errors
