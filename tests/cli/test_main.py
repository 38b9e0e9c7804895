import os
import subprocess

import pytest

from dog_memory.cli import main
from dog_memory.cli.verbs import VERBS
from dog_memory.core import project
from dog_memory.core.failures import logged_failures
from tests.support.launcher import LAUNCHER
from tests.support.stores import line, write_store


def test_help_lists_every_verb(dog):
    assert [row.split()[0] for row in dog().stdout.splitlines()[2:]] == [
        v for v in VERBS if " " not in v
    ]


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_explains_itself(dog, verb):
    assert f"dog {verb}" in dog(*verb.split(), "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("serach", 2, 'Unknown verb "serach". Use one of: learn, save, search'),
        ("save", 2, "Give one FILE. Usage: dog save FILE"),
        ("save use uv", 2, "dog learn"),
        ("save - --jsn", 2, 'Unknown option "--jsn"'),
        ("save absent.json", 1, "There is no file absent.json"),
        ("save .", 1, "Is a directory"),
    ],
)
def test_an_expected_failure_is_one_line(dog, arguments, status, cause):
    result = dog(*arguments.split(), check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert cause in result.stderr


def test_a_sentence_that_starts_like_an_option_is_text(dog):
    dog("learn", "--force is banned")
    assert dog.titles() == ["--force is banned"]


def test_a_deleted_working_directory_is_named_as_the_cause(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    tmp_path.rmdir()
    assert main.run(["search"]) == 1
    assert "working directory is gone" in capfd.readouterr().err


def test_a_bug_gets_its_own_status_and_is_logged(monkeypatch, capfd):
    monkeypatch.setattr(project, "find_project", lambda: 1 / 0)
    assert main.run(["search"]) == 3
    assert "`dog doctor` has the details" in capfd.readouterr().err
    assert logged_failures()[0]["error"].startswith("ZeroDivisionError")


def test_a_save_with_its_output_closed_still_succeeds(dog, repo):
    script = """echo '{"body": "Quiet"}' | "$0" save - >&- 2>&-"""
    assert subprocess.run(["sh", "-c", script, LAUNCHER], cwd=repo).returncode == 0
    assert dog.titles() == ["Quiet"]


def test_a_reader_that_left_is_no_error(repo):
    write_store(line("Entry"))
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([LAUNCHER, "search"], cwd=repo, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
