"""scripts/dog finds a Python that works, wherever it is installed and however it is called."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.launcher import LAUNCHER

DRAFT = '{"body": "Use bun", "id": "3f9a1c07be"}'
SAVED = 'Saved to learnings.jsonl: "Use bun"\n  id: 3f9a1c07be\n'
WORKING = f'exec "{sys.executable}" "$@"'


@pytest.fixture
def path(tmp_path):
    """The only folder on PATH. It has no Python."""
    (tmp_path / "bin").mkdir()
    for program in ("git", "readlink", "dirname"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    return tmp_path / "bin"


@pytest.fixture
def launch(path, repo, home):
    def run(*arguments, launcher=LAUNCHER, stdin=DRAFT, **variables):
        env = {"HOME": str(home), "PATH": str(path), **variables}
        options = {"input": stdin, "capture_output": True, "encoding": "utf-8"}
        return subprocess.run([launcher, *arguments], cwd=repo, env=env, **options)

    return run


def install(program, script):
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)


@pytest.mark.parametrize("status", [1, 2, 49, 127])
def test_a_path_with_spaces_and_a_failing_python3(launch, path, tmp_path, status):
    scripts = shutil.copytree(LAUNCHER.parent, tmp_path / "Test User/plug ins/scripts")
    install(path / "python3", f"exit {status}")
    install(path / "python", WORKING)
    done = launch("save", "-", launcher=scripts / "dog")
    assert (done.returncode, done.stdout, done.stderr) == (0, SAVED, "")


def test_the_windows_launcher_is_asked_for_python_3(launch, path):
    install(path / "py", f'[ "$1" = -3 ] && shift && {WORKING}')
    assert launch("save", "-").stdout == SAVED


def test_dog_python_names_the_interpreter(launch):
    assert launch("save", "-", DOG_PYTHON=sys.executable).stdout == SAVED


def test_a_failure_of_dog_is_not_run_again_with_the_next_python(launch, path):
    install(path / "python3", WORKING)
    install(path / "python", WORKING)
    done = launch("serach")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_without_python_a_verb_says_so_and_a_hook_lets_the_prompt_through(launch):
    verb, hook = launch("search"), launch("hook")
    assert verb.returncode == 127 and "no Python 3.9 or newer" in verb.stderr
    assert (hook.returncode, hook.stdout) == (0, "")


def test_a_chain_of_links_under_another_name(launch, path, tmp_path):
    install(path / "python3", WORKING)
    (tmp_path / "first link").symlink_to(LAUNCHER)
    (path / "memory").symlink_to("../first link")
    assert launch("save", "-", launcher="memory").stdout == SAVED


def test_the_projects_own_python_files_are_never_run(launch, path, repo):
    install(path / "python3", WORKING)
    for name in ("main.py", "json.py", "sitecustomize.py"):
        (repo / name).write_text("print('the project ran')")
    assert launch("save", "-", PYTHONPATH=str(repo)).stdout == SAVED
    assert launch("search", launcher=shutil.copy(LAUNCHER, path / "copy")).stdout == ""


@pytest.mark.parametrize("name", ["later/python3", "bin/python3.9", "later/python3.14"])
def test_an_old_python_first_on_path_is_passed_over(launch, path, tmp_path, name):
    (tmp_path / "later").mkdir()
    install(path / "python3", "exit 1")
    install(path / "python3.12", "echo pyenv: not installed >&2; exit 127")
    install(tmp_path / name, WORKING)
    done = launch("save", "-", PATH=f"{path}:{tmp_path / 'later'}")
    assert (done.stdout, done.stderr) == (SAVED, "")


def test_the_usual_call_starts_python_once(launch, path, tmp_path):
    install(path / "python3", f'echo >> "{tmp_path}/starts"; {WORKING}')
    assert launch("save", "-").stdout == SAVED
    assert (tmp_path / "starts").read_text() == "\n"


def test_a_hook_passes_over_a_python_without_sqlite(launch, path, repo, dog):
    dog.save("Use bun")
    without = (
        "import runpy, sys; sys.builtin_module_names = (); del sys.argv[:3];"
        " sys.path = [each for each in sys.path if 'dynload' not in each];"
        " sys.argv[0] == '-c' and sys.exit(1); runpy.run_path(sys.argv[0])"
    )
    install(path / "python3", f'exec "{sys.executable}" -I -S -c "{without}" "$@"')
    install(path / "python", WORKING)
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(repo)})
    assert "Use bun" in launch("hook", stdin=event).stdout


def test_a_missing_python_is_told_only_as_a_session_starts(launch):
    def answer(*flags, **event):
        done = launch("hook", *flags, stdin=json.dumps(event, indent=1))
        assert done.returncode == 0
        return done.stdout

    start = {"hook_event_name": "SessionStart", "source": "startup"}
    assert "no Python 3.9" in json.loads(answer(**start))["systemMessage"]
    assert answer("--background", **start) == answer(**start | {"source": "compact"}) == ""
    assert answer(hook_event_name="UserPromptSubmit", prompt=json.dumps(start)) == ""


@pytest.mark.parametrize("has_tools", [False, True])
def test_apples_python_is_run_only_with_the_developer_tools(launch, path, tmp_path, has_tools):
    install(path / "xcode-select", "exit 0" if has_tools else "exit 2")
    install(path / "python3", f'echo > "{tmp_path}/ran"; {WORKING}')
    assert launch("save", "-").returncode == (0 if has_tools else 127)
    assert (tmp_path / "ran").exists() == has_tools
