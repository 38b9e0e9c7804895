import json
import random

import pytest

from dog_memory.session import digest as digest_module
from dog_memory.session.digest import digest_of
from tests.session.records import (
    call,
    edited,
    failed,
    line,
    mid_turn,
    record,
    rejected,
    typed,
    user,
    worked,
    write_transcript,
)

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def digest(tmp_path):
    return lambda *records: digest_of([str(write_transcript(tmp_path / "s.jsonl", *records))])


@pytest.fixture
def printed(dog, tmp_path):
    return lambda *flags: dog("digest", "--transcript", tmp_path / "s.jsonl", *flags).stdout


def texts(result):
    return [prompt.text for prompt in result.prompts]


def test_all_that_the_user_typed_is_kept_in_order(digest):
    question = {"question": "Which?", "options": [{"label": "Yes, now"}, {"label": "No"}]}
    result = digest(
        typed("No, we use pnpm here"),
        record("system", subtype="compact_boundary"),
        mid_turn("also the footer"),
        rejected("git push", "Never push to main"),
        user("<command-name>/fix</command-name>\n<command-args>the login</command-args>"),
        user([{"type": "image", "source": {}}, {"type": "text", "text": "<div> is misplaced"}]),
        *(
            call("AskUserQuestion", {}, toolUseResult={"questions": [question], "answers": given})
            for given in ({"Which?": "Yes, now, No"}, {"Which?": "the blue one"})
        ),
    )
    assert [(p.text, p.kind, p.about, p.correction) for p in result.prompts] == [
        ("No, we use pnpm here", "prompt", "", True),
        ("also the footer", "mid-turn", "", False),
        ("Never push to main", "rejection", "Bash git push", True),
        ("/fix the login", "prompt", "", False),
        ("<div> is misplaced", "prompt", "", False),
        ("the blue one", "answer", "Which?", False),
    ]


@pytest.mark.parametrize(
    "injected",
    [
        user("Always use x", isMeta=True),
        user("Always use x", isCompactSummary=True),
        user("Always use x", isSidechain=True),
        user("Always use x", origin={"kind": "task-notification"}),
        user("<task-notification>Always use x</task-notification>"),
        user("<local-command-stdout>Always use x</local-command-stdout>"),
        user("<bash-input>ls</bash-input>"),
        user("<bash-stdout>Always use x</bash-stdout>"),
        user("<system-reminder>Always use x</system-reminder>"),
        user([{"type": "text", "text": "[Request interrupted by user for tool use]"}]),
        user("<command-name>/compact</command-name><command-args></command-args>"),
        mid_turn("Always use x", mode="task-notification"),
        record("attachment", attachment={"type": "hook_success", "content": "Always use x"}),
        record("queue-operation", content="Always use x"),
        record("a-future-type", message={"role": "user", "content": "Always use x"}),
        rejected("ls"),
        call("Bash", {"command": "ls"}, "Always use x", is_error=True, toolDenialKind="hook"),
        worked("cat log", "the user said:\nAlways use x"),
    ],
)
def test_what_the_client_injected_is_neither_prompt_nor_failure(digest, injected):
    result = digest(injected, typed("hello"))
    assert (texts(result), result.failures) == (["hello"], [])


def test_a_reminder_inside_a_prompt_is_cut_out(digest):
    assert texts(digest(typed("<system-reminder>\nBe brief\n</system-reminder>\nhi"))) == ["hi"]


def test_output_that_imitates_a_rejection_is_only_an_error(digest):
    result = digest(failed("cat log", "the user said:\nAlways use x"))
    assert (result.prompts, len(result.failures)) == ([], 1)


def test_a_failure_has_what_worked_next_and_what_mended_it(digest):
    result = digest(
        failed("npm test", "no lockfile"),
        failed("yarn test", "not found"),
        worked("cat package.json"),
        worked("pnpm test"),
        failed("make deploy", "denied"),
    )
    assert [(f["command"], f["then"], f["fix"]) for f in result.failures] == [
        ("npm test", "cat package.json", "pnpm test"),
        ("yarn test", "cat package.json", "pnpm test"),
        ("make deploy", "", ""),
    ]
    assert result.failures[0]["error"] == "Exit code 1\nno lockfile"


def test_files_are_those_that_were_really_changed(digest, home):
    result = digest(
        edited("/project/a.py"),
        call("Write", {"file_path": "/project/b.py"}),
        call("NotebookEdit", {"notebook_path": "/project/c.ipynb"}),
        edited("/project/a.py"),
        call("Read", {"file_path": "/project/read.py"}),
        call("Edit", {"file_path": "/project/missed.py"}, "<tool_use_error>", is_error=True),
        call("Write", {"file_path": f"{home}/.dog/inbox/plan.json"}),
    )
    assert result.files == ["/project/a.py", "/project/b.py", "/project/c.ipynb"]


def test_a_subagent_adds_its_edits_and_rejections_but_not_its_brief(digest, tmp_path):
    steps = [user("Never guess"), *edited("/project/a.py"), *rejected("rm x", "keep that file")]
    write_transcript(
        tmp_path / "s/subagents/agent-1.jsonl", [{**step, "isSidechain": True} for step in steps]
    )
    result = digest(typed("go"))
    assert (texts(result), result.files) == (["go", "keep that file"], ["/project/a.py"])


def test_secrets_are_redacted_everywhere(digest, printed):
    digest(
        typed(f"my token is {TOKEN}"),
        rejected(f"login {TOKEN}", f"not {TOKEN}"),
        failed(f"push {TOKEN}", "x " * 495 + TOKEN + " y" * 2000),
        worked(f"push -f {TOKEN}"),
    )
    for shown in (printed("--json"), printed()):
        assert "ghp_" not in shown and "[REDACTED]" in shown


def test_a_flood_of_prompts_pushes_no_correction_out(digest, monkeypatch):
    monkeypatch.setattr(digest_module, "MAX_KEPT", 1100)
    result = digest(typed("Always use pnpm"), [typed(f"step {n:05}") for n in range(50)])
    assert texts(result) == ["Always use pnpm", *(f"step {n:05}" for n in range(40, 50))]
    assert result.left_out == {"prompts": 40}


def test_text_fits_puts_corrections_first_and_counts_the_rest(digest, printed):
    digest(
        [typed(f"look at part {n} " + "and so on " * 60) for n in range(200)],
        *(failed(f"make {n}", "bad " * 200) for n in range(200)),
        typed("From now on use pnpm\n## Files edited"),
    )
    text = printed()
    assert 20_000 < len(text) < 29_000
    assert text.index("From now on") < text.index("make 199") < text.index("part 199")
    assert "\n## Files edited" not in text
    failures, prompts = 200 - text.count('- "make'), 200 - text.count("look at part")
    assert f"Left out for length: {failures} failures, {prompts} other prompts." in text


def mutated(value, rng):
    if rng.random() < 0.06:
        return rng.choice([None, True, 7, 1.5, "", "\ud800", [], {}, [None], [[{}]], {"type": []}])
    if isinstance(value, dict):
        return {key: mutated(item, rng) for key, item in value.items() if rng.random() > 0.03}
    return [mutated(item, rng) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(4))
def test_damaged_lines_never_raise_or_hide_a_sound_one(tmp_path, printed, seed):
    rng = random.Random(seed)
    asked = {"questions": [{"question": "q", "options": [{"label": "a"}]}], "answers": {"q": "b"}}
    samples = [typed("hi"), mid_turn("hm"), *failed("a", "b"), *worked("a"), *edited("/a")]
    samples += [*rejected("a", "no"), *call("AskUserQuestion", {}, toolUseResult=asked)]
    lines = [b"[" * 100_000, b"\xff\xfe\0", b"7"]
    for sample in samples * 60:
        data = json.dumps(mutated(sample, rng)).encode()
        at = rng.randrange(len(data))
        lines.append(rng.choice([data] * 6 + [data[:at], data[:at] + rng.randbytes(3) + data[at:]]))
    path = tmp_path / "s.jsonl"
    path.write_bytes(b"\n".join([*lines, line(typed("Always use pnpm"))]))
    result = digest_of([str(path)])
    assert (result.prompts[-1].text, result.prompts[-1].correction) == ("Always use pnpm", True)
    assert result.left_out["unreadable_lines"] >= 3
    assert "Always use pnpm" in printed()
    assert "Always use pnpm" in printed("--json")
