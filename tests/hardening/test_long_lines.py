"""Nothing is quadratic. Each reader has many times the processor time that linear work needs."""

import contextlib
import json
import signal

import pytest

from dog_memory.core.encodings import UnknownEncoding
from dog_memory.core.errors import DogError
from tests.hardening.long_lines import LENGTH, READERS
from tests.hardening.running import capped
from tests.support.stores import line, write_store


@pytest.mark.parametrize("name", READERS)
def test_a_long_line_is_read_in_linear_time(name):
    read, runs = READERS[name]
    handler = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail(f"{run!a} took too long"))
    try:
        for run in runs:
            signal.setitimer(signal.ITIMER_VIRTUAL, 3)
            with contextlib.suppress(DogError, UnknownEncoding):
                read(run * (LENGTH // len(run)))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)


def test_an_entry_that_is_never_closed_is_parsed_once(repo):
    write_store("{\n", f'"a": {{"b": {[0] * 2000}}},\n' * 1990, line("Whole"))
    assert "Whole" in capped("search", cwd=repo, cpu_seconds=6).out


@pytest.mark.slow
def test_a_file_of_repeated_lines_is_compared_in_linear_time(repo):
    repeated = "```\n" + "".join(f"{n}\n" for n in range(101)) * 1500 + "```\n"
    (repo / "CLAUDE.md").write_text(f"# A\n{repeated}# B\n- One\n# C\n{repeated}")
    plan = json.dumps({"to": "project", "section": "B", "text": "Two"}).encode()
    result = capped("preview", "-", "--json", cwd=repo, stdin=plan, megabytes=600)
    [change] = json.loads(result.out)["changes"]
    assert change["diff"].endswith("@@ -151504,4 +151504,5 @@\n # B\n - One\n+- Two\n # C\n ```")


def test_a_command_whose_variables_double_is_still_guarded(repo):
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": str(repo)}
    event["tool_input"] = {"command": "a=bb; " + "a=$a$a; " * 60 + "dog undo"}
    assert '"ask"' in capped("hook", cwd=repo, stdin=json.dumps(event).encode()).out
