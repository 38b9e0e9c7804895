import json

import pytest

from tests.formats import samples
from tests.kb.library import Notes, answer_to, kept_at, summary_of
from tests.kb.scripted_run import CUES, GUIDE, READER, SKILL, ScriptedRun
from tests.support.markdown import follow, submit
from tests.support.mock_api import agent, ask, read, skill, write
from tests.support.repos import commit, git

START = [skill("dog:keep-learning"), follow(SKILL, "kb status")]


@pytest.fixture
def notes(dog, tmp_path):
    notes = Notes(dog, tmp_path / "my 笔记")
    git(notes.folder, "init", "--quiet")
    commit(
        notes.folder, {f"db/{n:02}.md": f"# Note {n}\n" for n in range(22)} | {"diary/a.md": "x"}
    )
    return notes


def step(notes, verb, file=SKILL, **options):
    return follow(file, verb, {"PATH": notes.folder}, **options)


def answer(request):
    batch = next(each for each in request.tool_results[::-1] if '"related"' in each.text)
    return answer_to(json.JSONDecoder().raw_decode(batch.text)[0]["files"])


def batch(notes):
    """The draft and the call that records it, in one message."""
    steps = submit(SKILL, "kb record", answer, {"PATH": notes.folder})
    return lambda request: [each(request) for each in steps]


def assert_no_errors(turn):
    assert [result.text for result in turn.tool_results if result.is_error] == []


def test_from_the_phrase_to_the_report_with_the_path_typed_as_a_reply(client, notes, home):
    script = [
        *START,
        step(notes, "kb inspect"),
        ask("What should be left out?", "Nothing", "diary"),
        follow(SKILL, "kb add", {"'PATH'": f"'{notes.folder}' --exclude 'diary'"}),
        step(notes, "kb scan"),
        lambda request: [read(GUIDE), read(CUES), step(notes, "kb next")(request)],
        batch(notes),
        batch(notes),
        step(notes, "kb report"),
        lambda request: request.last_result.text,
    ]
    with client.session() as session:
        asked = session.say("keep learning", [*START, "Where are your notes?"], approve=True)
        turn = session.say(str(notes.folder), script, answers=["diary"], approve=True)

    assert "持续学习知识" in asked.requests[0].text
    assert "No knowledge base is registered" in asked.tool_results[-1].text
    assert_no_errors(turn)
    assert [prompt.tool for prompt in turn.prompts] == ["Skill", "Bash"]
    assert "Leaves out: diary" in turn.prompts[1].reason
    assert "22 learned" in turn.shown and "Created: [Notes] db/21.md" in turn.shown
    assert 'Skipped diary: excluded by the pattern "diary"' in turn.shown
    assert kept_at("last-commit").read_text().strip() == git(notes.folder, "rev-parse", "HEAD")
    assert list((home / ".dog/inbox").iterdir()) == []

    script = [START[1], ask("This base?", "Yes", "Another folder"), step(notes, "kb scan")]
    second = client.run("/dog:keep-learning", script, answers=["Yes"])
    assert "- [Notes] db/21.md" in second.requests[0].text
    assert second.prompts == [] and "Nothing to learn." in second.tool_results[-1].text


def test_a_selection_goes_through_an_agent_and_resumes_in_another_session(client, notes):
    notes.write({f"more/{n}.md": f"More {n}\n" for n in range(40)}).add()
    draft = "~/.dog/inbox/a-batch.json"
    delegated = [
        agent("dog:note-reader", f"Base {notes.folder}, English, draft {draft}"),
        read(GUIDE),
        follow(READER, "kb next", {"PATH": notes.folder, "K/N": "1/1 --limit 20"}),
        lambda request: write(draft, answer(request)),
        follow(
            READER, "kb record", {"PATH": notes.folder, "DRAFT": draft, " --lane K/N --next": ""}
        ),
        lambda request: request.last_result.text.splitlines()[-1],
    ]
    script = [
        step(notes, "kb scan"),
        ask("63 files. How much?", "All", "db", "Newest 50"),
        follow(SKILL, "kb scan", {"PATH": notes.folder, "FOLDER": "db"}, containing="--only"),
        *delegated,
    ]
    first = client.run("/dog:keep-learning", script, answers=["db"])
    assert_no_errors(first)
    assert first.prompts == [] and "This is a large run" in first.tool_results[0].text
    assert "# Note 7" not in first.requests[-1].text
    assert "Pending: 2 files." in first.requests[-1].text

    script = [*START, step(notes, "kb scan"), *delegated, step(notes, "kb report")]
    second = client.run("继续学习", script, settings={"permissions": {"allow": ["Skill(dog:*)"]}})
    assert_no_errors(second)
    _, status, scan, *_, report = (result.text for result in second.tool_results)
    assert second.prompts == [] and "unfinished: 2 files pending" in status
    assert "large run" not in scan and "22 learned" in report


def test_readers_work_side_by_side_with_one_call_for_a_batch(client, notes):
    notes.write({f"more/{n}.md": f"More {n}. " * 1000 for n in range(8)}).add()
    run = ScriptedRun(notes.folder, answer_to).carry_out(client)
    assert run.turn.prompts == [] and "31 learned" in run.turn.shown
    assert run.calls == {0: 5, 1: 4, 2: 4}


def test_a_pdf_with_no_text_is_opened_without_a_prompt(client, dog, tmp_path):
    notes = Notes(dog, tmp_path / "papers").write({"scan.pdf": samples.pdf("")}).add()
    notes("scan")
    (item,) = notes("next")["files"]
    fill = {"PATH": notes.folder}
    script = [read(item["open"]), *submit(SKILL, "kb record", {"files": [summary_of(item)]}, fill)]
    turn = client.run("/dog:keep-learning", script)
    assert_no_errors(turn)
    assert turn.prompts == [] and '"pending": 0' in turn.tool_results[-1].text


def test_the_guide_shows_a_draft_that_record_takes(dog, tmp_path):
    draft = json.loads(GUIDE.read_text(encoding="utf-8").split("```json")[1].split("```")[0])
    notes = Notes(dog, tmp_path / "notes")
    notes.write({"a.md": "Locks", "b.csv": "Rows"}).add()("scan")
    text = json.dumps(draft)
    for shown, given in zip(draft["files"], notes("next")["files"]):
        text = text.replace(shown["ref"], given["ref"])
    assert notes.record(**json.loads(text))["pending"] == 0
    assert len(notes.memories()) == 1
