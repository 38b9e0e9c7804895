"""Every way of installing dog ends with the main job working: save a lesson, find it later."""

import json
import os
import re
import subprocess
import sys
import venv
import zipfile

import pytest

from tests.support.launcher import ROOT
from tests.support.manual import block
from tests.support.markdown import name_of, prompt_files, store, submit
from tests.support.mock_api import skill
from tests.support.repos import git

pytestmark = pytest.mark.slow

LESSON = {"title": "Run the tests with bun", "body": "Jest hangs on ESM.", "tags": ["bun"]}
SAVED = 'Saved to learnings.jsonl: "Run the tests with bun"'
LISTED = re.compile(
    r"^1\. \[\d{4}-\d\d-\d\d\] Run the tests with bun\n   Tags: bun.*\n   Jest hangs on ESM\.$",
    re.MULTILINE,
)

# Taken before the throwaway home is set, which would hide the index that pip is configured for.
PIP_ENVIRONMENT = {**os.environ, "PIP_NO_CACHE_DIR": "1", "PYTHONPATH": ""}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(*arguments):
    return run(sys.executable, "-m", "pip", *arguments, env=PIP_ENVIRONMENT)


@pytest.fixture
def origin(tmp_path):
    """A repository whose one commit is this working tree, without the ignored files."""
    origin = tmp_path / "dog.git"
    git(tmp_path, "init", "--bare", origin)
    this_tree = [ROOT, "--git-dir", origin, "--work-tree", ROOT]
    git(*this_tree, "add", "--all")
    git(*this_tree, "commit", "--message", "Release")
    return origin


@pytest.fixture
def clone(origin, tmp_path):
    folder = tmp_path / "plug ins" / "checkout"
    git(tmp_path, "clone", origin, folder)
    return folder


@pytest.fixture
def environment(tmp_path):
    """A virtual environment with nothing in it, not even pip."""
    venv.create(tmp_path / "venv", symlinks=True)
    return tmp_path / "venv"


def assert_the_plugin_saves_and_finds(client):
    saving = client.run("/dog:learn Use bun", [store(LESSON)])
    assert SAVED in saving.requests[-1].text and saving.prompts == []
    assert str(ROOT / "scripts") not in saving.requests[0].text

    finding = client.run("/dog:learnings bun")
    assert LISTED.search(finding.shown), finding.shown
    assert finding.requests == []


def readme_commands(holding):
    """The arguments of each call to `claude` in that example."""
    return [each.split()[1:] for each in block("README.md", "sh", holding).split("&&")]


def assert_the_readmes_rules_leave_only_the_guards_prompt(client, plugin_path):
    rules = block("README.md", "json", "permissions").replace("/path/to/dog", str(plugin_path))
    with client.session(settings=json.loads(rules)) as session:
        assert session.say("remember something", [skill("dog:memory"), "What?"]).prompts == []
        # The skill's own grants ended with that turn.
        later = session.say("Use tabs", submit("commands/memory.md", "save", {"body": "Use tabs"}))
        assert later.prompts == [] and "Saved" in later.tool_results[-1].text
        pin = submit("commands/memory.md", "save", {"body": "Be brief", "pinned": True})
        [prompt] = session.say("And pin this", pin).prompts
        assert "pin it" in prompt.reason


def assert_the_command_saves_and_finds(environment, repo):
    dog = environment / "bin" / "dog"
    assert SAVED in run(dog, "save", "-", input=json.dumps(LESSON), cwd=repo)
    assert LISTED.search(run(dog, "search", "bun", cwd=repo))
    refused = subprocess.run([dog, "setup", "codex"], capture_output=True, encoding="utf-8")
    assert refused.returncode == 1 and "pip installed" in refused.stderr
    installed = json.loads(pip("--python", environment, "list", "--format", "json"))
    assert [package["name"] for package in installed] == ["dog-memory"]


def test_strict_validation_passes(client, clone):
    assert "Validation passed" in client.command("plugin", "validate", "--strict", clone)


def test_the_client_loads_every_command_skill_and_agent(client):
    loaded = client.run("Hello").loaded
    offered = loaded["slash_commands"] + loaded["skills"] + loaded["agents"]
    expected = {f"dog:{name_of(file)}" for file in prompt_files()}
    assert {name for name in offered if name.startswith("dog:")} == expected


def test_the_readme_installs_and_uninstalls_from_a_clone(client, clone, repo, dog):
    client.plugin = None
    client.cwd = clone
    client.command(*readme_commands("plugin install")[0])
    client.cwd = repo
    assert_the_plugin_saves_and_finds(client)
    assert_the_readmes_rules_leave_only_the_guards_prompt(client, clone)

    for command in readme_commands("plugin uninstall"):
        client.command(*command)
    assert "dog:learn" not in client.run("Hello").loaded["slash_commands"]
    assert LESSON["title"] in dog.titles()


def test_the_plugin_runs_from_a_zip(client, origin, tmp_path):
    client.plugin = tmp_path / "release.zip"
    git(origin, "archive", "--output", client.plugin, "HEAD")
    assert_the_plugin_saves_and_finds(client)


def test_the_plugin_installs_from_a_git_url(client, origin, tmp_path, home):
    entry = {"name": "dog", "source": {"source": "url", "url": origin.as_uri()}}
    catalogue = tmp_path / "market" / ".claude-plugin" / "marketplace.json"
    catalogue.parent.mkdir(parents=True)
    catalogue.write_text(json.dumps({"name": "team", "owner": {"name": "A"}, "plugins": [entry]}))
    client.plugin = None
    client.command("plugin", "install", "dog", "--marketplace", tmp_path / "market")
    assert_the_plugin_saves_and_finds(client)
    any_version = home / ".claude/plugins/cache/team/dog/*"
    assert_the_readmes_rules_leave_only_the_guards_prompt(client, any_version)


def test_a_wheel_holds_the_whole_package_and_gives_a_working_command(
    clone, environment, repo, tmp_path
):
    tracked = git(clone / "scripts", "ls-files", "dog_memory").splitlines()
    pip("wheel", "--wheel-dir", tmp_path / "wheels", clone)
    [wheel] = (tmp_path / "wheels").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == set(tracked)

    pip("--python", environment, "install", "--no-index", wheel)
    assert_the_command_saves_and_finds(environment, repo)


def test_pip_installs_a_working_command_from_a_git_url(origin, environment, repo):
    pip("--python", environment, "install", f"git+{origin.as_uri()}")
    assert_the_command_saves_and_finds(environment, repo)
