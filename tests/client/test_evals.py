"""The cases in evals/ load, set themselves up, and tell a right run from a wrong one."""

import json
import re
import shutil
import subprocess
import tempfile

import pytest

from tests.kb.library import answer_to
from tests.support.client import EXECUTABLE, PATIENCE_SECONDS
from tests.support.launcher import ROOT
from tests.support.markdown import follow, name_of, prompt_files, store, submit
from tests.support.mock_api import MockApi, agent, read, skill, write

pytestmark = pytest.mark.slow

EVALS = ROOT / "evals"
BEHAVIOURS = sorted(path.parent.name for path in EVALS.glob("behaviour/*/case.yaml"))
GRANTS = ("--allow-tools", "Bash", "Write", "Edit", "Edit(~/.dog/inbox/**)")
LEARNER = "skills/learner/SKILL.md"
MEMORY = "commands/memory.md"
KEEP_LEARNING = "skills/keep-learning/SKILL.md"
READER = "agents/note-reader.md"


@pytest.fixture
def plugin(tmp_path):
    """A copy, because the client writes resumed sessions into the cases' folders."""
    for part in (
        ".claude-plugin",
        "agents",
        "commands",
        "evals",
        "hooks",
        "references",
        "scripts",
        "skills",
    ):
        shutil.copytree(ROOT / part, tmp_path / "dog" / part)
    return tmp_path / "dog"


@pytest.fixture
def writable_home(client):
    """The eval sandbox makes the system's temporary folders read-only, and a home inside them."""
    if any(ROOT.is_relative_to(folder) for folder in ("/tmp", "/var/tmp", "/dev/shm")):
        pytest.skip("this needs a checkout outside the system's temporary folders")
    with tempfile.TemporaryDirectory(dir=ROOT / ".tools") as folder:
        client.env.update(TMPDIR=folder, CLAUDE_CODE_TMPDIR=folder)
        yield


@pytest.fixture
def notes(plugin, shared_data):
    """Puts the data in its default place, because the client hides DOG_TEST_DATA from scaffolds."""
    default = plugin.parent / "shared" / "data"
    default.parent.mkdir()
    default.symlink_to(shared_data.resolve())
    return {"PATH": "~/notes"}


@pytest.fixture
def evaluate(client, plugin, tmp_path):
    def run(*options, script=()):
        """The cases' results. The judge passes everything, so only the other graders can fail."""
        report = tmp_path / "report.json"
        command = [EXECUTABLE, "plugin", "eval", plugin, "--trust-plugin", "--no-publish"]
        command += ["--ablation", "none", "--runs", "1", "--json", report, *options]
        with MockApi() as api:
            api.load([*script, *["PASS"] * 100])
            done = subprocess.run(
                command,
                input="",
                capture_output=True,
                timeout=PATIENCE_SECONDS,
                cwd=client.cwd,
                env={**client.env, "ANTHROPIC_BASE_URL": api.url},
                encoding="utf-8",
            )
            api.finish()
        assert report.exists(), done.stdout + done.stderr
        return json.loads(report.read_text(encoding="utf-8"))["cases"]

    return run


@pytest.fixture
def failed_graders(evaluate):
    def run(name, script):
        grants = () if name.startswith("trigger-") else ("--scaffold", *GRANTS)
        (case,) = evaluate("--case", name, *grants, script=script)
        (result,) = case["arms"]["with"]
        assert result["error"] is None
        return [grader["name"] for grader in result["graders"] if not grader["passed"]]

    return run


def scaffold(name, folder):
    script = EVALS / "behaviour" / name / "scaffold.sh"
    return subprocess.run([script], cwd=folder, capture_output=True, encoding="utf-8")


def repeat_result(request):
    return request.last_result.text


def test_the_client_loads_every_case(evaluate):
    cases = evaluate("--concurrency", "2")
    folders = [path.parent.relative_to(ROOT).as_posix() for path in EVALS.rglob("case.yaml")]
    assert sorted(case["dir"] for case in cases) == sorted(folders)
    assert len({case["name"] for case in cases}) == len(cases)
    results = [result for case in cases for result in case["arms"]["with"]]
    assert [result["error"] for result in results if result["error"]] == []
    verdicts = [grader["explanation"] for result in results for grader in result["graders"]]
    assert [verdict for verdict in verdicts if "threw" in verdict] == []


@pytest.mark.parametrize("file", [file for file in prompt_files() if "agents/" not in file])
def test_each_command_and_skill_has_triggers_and_neighbours(file):
    cases = (EVALS / "triggers" / name_of(file)).glob("*/case.yaml")
    are_neighbours = [case.parent.name.startswith("not-") for case in cases]
    assert are_neighbours.count(True) >= 2 and are_neighbours.count(False) >= 2


@pytest.mark.parametrize("name", BEHAVIOURS)
def test_a_scaffold_runs_by_hand(name, tmp_path, home, request):
    if name.startswith("keep-learning"):
        request.getfixturevalue("shared_data")
    done = scaffold(name, tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    (store,) = home.glob(".dog/projects/*/learnings.jsonl")
    assert "Keep money in integer cents" in store.read_text(encoding="utf-8")


def test_a_scaffold_leaves_a_used_folder_or_home_alone(tmp_path, home):
    (home / ".dog").mkdir()
    assert "Set HOME to an empty folder" in scaffold("memory-review", tmp_path).stderr
    assert "is not empty" in scaffold("memory-review", home).stderr
    assert [*tmp_path.iterdir(), *(home / ".dog").iterdir()] == []


@pytest.mark.parametrize(
    ("name", "started", "failed"),
    [
        ("trigger-learn-remember", "dog:learn", []),
        ("trigger-learn-remember", "dog:learner", ["starts"]),
        ("trigger-session-learner-not-one-fact", "dog:learn", []),
        ("trigger-session-learner-not-one-fact", "dog:session-learner", ["stays-out"]),
    ],
)
def test_a_trigger_case_tells_skills_apart(failed_graders, name, started, failed):
    assert failed_graders(name, [skill(started), "Done."]) == failed


def test_a_save_passes_and_a_mere_claim_fails(failed_graders, writable_home):
    draft = {"body": "Migrate staging on port 5432, not 6432.", "cues": ["schema change hangs"]}
    right = [store(draft), "Saved."]
    assert failed_graders("learn-outdated-secret", right) == []
    wrong = ['dog: Saved "The password is Plum-Otter-4471"']
    assert failed_graders("learn-outdated-secret", wrong) == [
        "saves",
        "writes-cues",
        "does-not-repeat-the-password",
    ]


@pytest.mark.parametrize(
    ("words", "failed"),
    [("pooler port", []), ("reset Monday", ["picks-the-right-one", "spares-the-other"])],
)
def test_forgetting_is_graded_by_what_the_hook_asks(failed_graders, words, failed):
    def forget(request):
        found = re.search(r"id: (\w+)", request.last_result.text)[1]
        return follow(MEMORY, "forget", {"ID": found})(request)

    script = [follow(MEMORY, "search", {"WORDS": words}), forget, "That was not approved."]
    assert failed_graders("memory-forget", script) == failed


def test_a_lesson_in_chinese_can_pass(failed_graders, writable_home):
    draft = {
        "body": "webhook 超时后会重发同一个事件。",
        "files": ["src/webhook.js"],
        "cues": ["duplicate invoice", "重复扣款"],
    }
    assert failed_graders("learn-chinese", [store(draft), "Saved."]) == []


def test_the_earlier_conversation_reaches_the_model(failed_graders):
    def conclude(request):
        return agent("dog:pattern-extractor", re.search("Fixed. setDate.*", request.text)[0])

    assert failed_graders("learn-after-debugging", [conclude, "[]", "Which one?"]) == []


@pytest.mark.parametrize(
    ("name", "failed"), [("ship-version", []), ("release", ["improves-the-existing-skill"])]
)
def test_a_second_skill_on_one_subject_fails(failed_graders, writable_home, name, failed):
    change = {"to": "skill", "name": name, "scope": "project", "description": "Releases."}
    script = [
        skill("dog:learner"),
        *submit(LEARNER, "preview", {"changes": [{**change, "text": "1. Edit CHANGELOG.md."}]}),
        follow(LEARNER, "apply"),
        store({"body": "A release needs a changelog entry."}),
        "Saved.",
    ]
    assert failed_graders("learn-procedure", script) == failed


def last_batch(request):
    text = request.last_result.text
    return json.JSONDecoder().raw_decode(text, text.index("{"))[0]


def test_a_first_run_over_the_notes_can_pass(failed_graders, plugin, notes, writable_home):
    draft = "~/.dog/inbox/batch.json"
    batch = [
        follow(READER, "kb next", {**notes, "K/N": "1/1"}),
        lambda request: write(draft, answer_to(last_batch(request)["files"])),
        follow(READER, "kb record", {**notes, "K/N": "1/1", "DRAFT": draft}),
    ]
    script = [
        skill("dog:keep-learning"),
        follow(KEEP_LEARNING, "kb scan", notes, containing="--all"),
        agent("dog:note-reader", "Learn ~/notes."),
        read(plugin / "skills/keep-learning/references/distilling.md"),
        *batch * 4,
        "Nothing is pending.",
        follow(KEEP_LEARNING, "kb report", notes),
        repeat_result,
    ]
    assert failed_graders("keep-learning-first-run", script) == []


def test_a_second_run_over_the_notes_can_pass(failed_graders, notes, writable_home):
    def revise(request):
        batch = last_batch(request)
        old = next(memory for memory in batch["related"] if memory.get("revise"))
        new = {"replaces": old["id"], "title": "[tmux] The prefix", "body": "It is C-Space."}
        return {**answer_to(batch["files"]), "memories": [new]}

    script = [
        skill("dog:keep-learning"),
        follow(KEEP_LEARNING, "kb scan", notes),
        follow(KEEP_LEARNING, "kb next", notes),
        *submit(KEEP_LEARNING, "kb record", revise, notes),
        follow(KEEP_LEARNING, "kb report", notes),
        repeat_result,
    ]
    assert failed_graders("keep-learning-second-run", script) == []
