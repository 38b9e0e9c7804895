import json
import random
import tracemalloc

import pytest

from dog_memory.session import transcript
from dog_memory.session.digest import digest_of
from dog_memory.session.transcript import Transcript, tool_calls
from tests.session.records import (
    call,
    edited,
    failed,
    line,
    rejected,
    typed,
    worked,
    write_transcript,
)


def test_a_mark_crlf_blank_lines_and_a_cut_off_end_are_tolerated(tmp_path):
    path = tmp_path / "s.jsonl"
    path.write_bytes(b'\xef\xbb\xbf{"n":1}\r\n\r\n{"n": 2}\n{"n":"cut')
    read = Transcript(str(path))
    assert (list(read.records()), read.unreadable) == ([{"n": 1}, {"n": 2}], 1)


@pytest.mark.parametrize("seed", range(20))
def test_shrinking_keeps_the_structure_and_both_ends_of_each_string(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(transcript, "CHUNK_BYTES", rng.randrange(5, 60))
    monkeypatch.setattr(transcript, "STRING_END_BYTES", 200)
    written = [
        {key: "".join(rng.choices('\\\\"\na缓🐕', k=rng.choice([0, 9, 25, 900]))) for key in "abc"}
        for _ in range(20)
    ]
    path = tmp_path / "s.jsonl"
    path.write_text("\n".join(json.dumps(each, ensure_ascii=seed % 2) for each in written), "utf-8")
    read = list(Transcript(str(path)).records())
    assert len(read) == len(written)
    for before, after in zip(written, read):
        for key, text in before.items():
            if len(text) < 900:
                assert after[key] == text
            else:
                assert (after[key][:10], after[key][-10:]) == (text[:10], text[-10:])
                assert len(after[key]) < 500


def test_a_20_mb_prompt_is_judged_in_little_memory(tmp_path):
    huge = "Never edit the logs by hand 🐕\n" + '12:00 "GET /" ok\n' * 1_000_000 + "thanks"
    path = tmp_path / "s.jsonl"
    path.write_bytes(line(typed(huge)) + line(typed("next")) + line(typed(huge))[:3_000_000])
    tracemalloc.start()
    result = digest_of([str(path)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    first, second = result.prompts
    assert first.correction and first.text.endswith("thanks") and second.text == "next"
    assert result.left_out == {"unreadable_lines": 1}
    assert peak < 20_000_000


def test_long_results_read_like_short_ones(tmp_path):
    def digest_with(output):
        answered = {"questions": [{"question": "q"}], "answers": {"q": "mine"}}
        stopped = call("Bash", {"command": "sleep"}, output, toolUseResult={"interrupted": True})
        records = [failed("a", output), stopped, worked("b", output), edited("/c", old=output)]
        records.append(call("AskUserQuestion", {}, output, toolUseResult=answered))
        result = digest_of([str(write_transcript(tmp_path / "s.jsonl", *records))])
        failures = [(each["command"], each["then"]) for each in result.failures]
        return failures, result.files, [each.text for each in result.prompts]

    output = '{"is_error":true}'
    assert digest_with(output) == digest_with(output * 500) == ([("a", "b")], ["/c"], ["mine"])


def test_long_answers_to_questions_asked_together_are_all_read(tmp_path):
    details = [{"questions": [{"question": "q"}], "answers": {"q": own}} for own in ("a", "b")]
    calls = [call("AskUserQuestion", {}, "x" * 5000, toolUseResult=each) for each in details]
    asked, answered = map(list, zip(*calls))
    path = write_transcript(tmp_path / "s.jsonl", asked, answered)
    assert [each.text for each in digest_of([str(path)]).prompts] == ["a", "b"]


def test_an_edit_with_a_huge_patch_is_still_listed(tmp_path):
    path = write_transcript(tmp_path / "s.jsonl", edited("/a.csv", lines=["+1,2"] * 600_000))
    assert digest_of([str(path)]).files == ["/a.csv"]


def test_tool_calls_come_once_each_with_their_place_and_outcome(tmp_path):
    first = worked("make", "x" * 5000)
    first[0]["gitBranch"] = "main"
    unanswered = worked("sleep 9")[0]
    old = write_transcript(tmp_path / "a.jsonl", first, failed("b", "no"), rejected("c"), cwd="/p")
    helper = write_transcript(tmp_path / "a/subagents/agent-1.jsonl", edited("/p/d"))
    fork = write_transcript(tmp_path / "b.jsonl", first, unanswered)
    calls = list(tool_calls(map(str, [old, tmp_path / "gone.jsonl", fork])))
    assert [(each.subject, each.outcome, each.transcript) for each in calls] == [
        ("make", "worked", str(old)),
        ("b", "failed", str(old)),
        ("c", "stopped", str(old)),
        ("/p/d", "worked", str(helper)),
        ("sleep 9", "stopped", str(fork)),
    ]
    assert (calls[0].tool, calls[0].cwd, calls[0].branch) == ("Bash", "/p", "main")


@pytest.mark.parametrize(
    "opening",
    [
        *('<cross-session-message from="a">', '<teammate-message id="b">', "<task-notification>"),
        *(
            "Stop hook feedback:",
            "SubagentStop hook feedback:",
            "[SYSTEM NOTIFICATION - automated]",
        ),
        "Another Claude session sent a message while you were working:",
        "The review plugin sent a message:",
        "<system-reminder>x</system-reminder>\n<task-notification>",
    ],
)
def test_what_a_program_sent_is_no_prompt(tmp_path, opening):
    sent, own = f"{opening}\nNever use npm", f"Why did I get {opening[-12:]}?"
    path = write_transcript(tmp_path / "s.jsonl", typed(sent), typed(own))
    assert [each.text for each in digest_of([str(path)]).prompts] == [own]
