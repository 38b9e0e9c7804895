import json
import subprocess
import sys
from pathlib import Path

import pytest

from dog_memory.session.corrections import is_correction
from tests.support.launcher import ROOT

# Model-labelled prompts, one a line. The word lists were developed against them.
PROMPTS = Path(__file__).parent / "prompts"


def prompts_in(name):
    lines = (PROMPTS / name).read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines]


def precision_and_recall(lasting, passing):
    found, false_alarms = sum(map(is_correction, lasting)), sum(map(is_correction, passing))
    return found / (found + false_alarms), found / len(lasting)


def test_the_development_prompts_are_told_apart():
    precision, recall = precision_and_recall(prompts_in("lasting.txt"), prompts_in("passing.txt"))
    assert precision >= 0.95
    assert recall >= 0.85


def test_held_out_prompts_are_told_apart(shared_data):
    lines = (shared_data / "corrections.jsonl").read_text(encoding="utf-8").splitlines()
    held_out = [json.loads(line) for line in lines[1::2]]
    precision, recall = precision_and_recall(
        [row["text"] for row in held_out if row["lasting"]],
        [row["text"] for row in held_out if not row["lasting"]],
    )
    assert precision >= 0.80
    assert recall >= 0.60


@pytest.mark.parametrize(
    ("lasting", "passing"),
    [
        ("Always squash before merging", "Always fails before merging"),
        ("stop adding comments", "stop the server"),
        ("we use pnpm", "do we use pnpm?"),
        ("Don't write tests for getters", "Don't write tests for now"),
        ("no jQuery in this project", "no matches found in this project"),
        ("no default exports, ever", "no errors in this repo"),
        ("No lodash anywhere", "no, put it in this folder"),
        ("Tabs for indentation, period.", "best fix ever"),
        ("Use poetry run", "Use the second"),
        ("use `just test`!", "use port 8080"),
        ("No. Use bun.", "Add a login page. Use tailwind."),
        ("以后先跑测试", "部署以后先跑测试挂了"),
    ],
)
def test_near_neighbours_are_told_apart(lasting, passing):
    assert is_correction(lasting)
    assert not is_correction(passing)


@pytest.mark.parametrize(
    "frame",
    [
        *("```\n{}\n```", "> {}", "look:\n    {}", "# {}", "warning: {}", 'it prints "{}"'),
        *("/review {}", '<pasted_content id="1">\n{}\n</pasted_content id="1">\nsee above'),
    ],
)
def test_pasted_words_are_not_the_users_own(frame):
    rule = "From now on always use pnpm"
    assert is_correction(rule)
    assert not is_correction(frame.format(rule))


@pytest.mark.parametrize("layout", ["{rule}\n{log}", "{log}\n{rule}"])
def test_a_rule_beside_a_huge_paste_is_found(layout):
    log = "12:00:01 worker started\n" * 200_000
    assert is_correction(layout.format(rule="Never restart the workers yourself.", log=log))


@pytest.mark.parametrize(
    "text", ["", " \n", "`" * 99_999, '"' * 99_999, "no, " * 99_999, "\ud800"], ids=len
)
def test_odd_text_is_no_correction(text):
    assert is_correction(text) is False


def test_an_english_prompt_loads_no_costly_module():
    code = (
        f"import sys; sys.path.insert(0, {str(ROOT / 'scripts')!r});"
        "from dog_memory.session.corrections import is_correction;"
        "is_correction('always use pnpm'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-I", "-S", "-c", code], text=True).split()
    assert "dog_memory.session.corrections" in loaded
    assert not {"re", "typing", "dataclasses"} & set(loaded)
