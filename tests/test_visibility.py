"""Every reader, against every kind of entry that a project must not see."""

import json
import shutil

import pytest

from dog_memory.cli.verbs import VERBS
from tests.kb.library import Notes, memory, summary_of
from tests.support.repos import make_repo

WORD = "zebrafinch"
TITLE = f"The {WORD} quota is ninety"
ASKED = "what is the quota ninety"
DRAFT = {"files": ["README.md", "gone.md"], "pinned": True, "kind": "rule"}
TRIGGER = {"run": "make quota", "wrong": "make quota"}
# The verbs that `everything_read` leaves out: they change something, or print no stored entry.
NOT_READERS = """
learn, save, pin, unpin, forget, restore, share, mute, unmute, import, sync, setup, apply, undo,
digest, kb, kb inspect, kb add, kb remove, kb scan, kb next, kb record
"""


def saved(dog):
    return dog.save(TITLE, triggers=[TRIGGER], **DRAFT)["id"]


def learned(dog, tmp_path, *options):
    notes = Notes(dog, tmp_path / "notes").write({"pay.md": TITLE}).add(*options)
    notes("scan")
    files = [summary_of(item, theme=TITLE, summary=TITLE) for item in notes("next")["files"]]
    [stored] = notes.record(files, [memory(f"[{WORD}] {TITLE}", "pay.md")])["memories"]
    return notes, stored["id"]


def of_another_project(dog, tmp_path):
    entry_id = saved(dog)
    yield entry_id
    dog.cwd = make_repo(tmp_path / "other", origin="git@example.com:team/other.git")


def of_a_base_kept_for_another_project(dog, tmp_path):
    yield learned(dog, tmp_path, "--here")[1]
    dog.cwd = make_repo(tmp_path / "other", origin="git@example.com:team/other.git")


def excluded(dog, tmp_path):
    notes, entry_id = learned(dog, tmp_path)
    yield entry_id
    notes.add("--exclude", "pay.md")


def opted_out(dog, tmp_path):
    notes, entry_id = learned(dog, tmp_path)
    yield entry_id
    notes.write({"pay.md": f"---\ndog: false\n---\n{TITLE}"})


def muted(dog, _):
    file = dog.cwd / ".dog/learnings/abcd1234.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps({"title": TITLE, "triggers": [TRIGGER], **DRAFT}))
    yield "abcd1234"
    dog("mute", "abcd1234")


def forgotten(dog, _):
    entry_id = saved(dog)
    yield entry_id
    dog("forget", entry_id)


def replaced(dog, _):
    entry_id = saved(dog)
    yield entry_id
    dog.save("The quota is ninety no more", "It was lifted.", replaces=entry_id)


def everything_read(dog, entry_id, session_id, page):
    """What each reader says, inside Claude Code."""

    def verb(*arguments, stdin=None):
        result = dog(*arguments, stdin=stdin, env={"CLAUDECODE": "1"}, check=False)
        return result.stdout + result.stderr

    def hook(event, **fields):
        return json.dumps(dog.hook(event, session_id=f"{session_id} {event}", **fields))

    command = {"tool_name": "Bash", "tool_input": {"command": "make quota"}}
    file = {"tool_name": "Read", "tool_input": {"file_path": str(dog.cwd / "README.md")}}
    plan = [{"to": "project", "text": "The quota is ninety."}]
    verb("view", "--output", page)
    return {
        "view": page.read_text(),
        "start": verb("start", "--json"),
        "doctor": verb("doctor", "--json"),
        "kb status": verb("kb", "status", "--json"),
        "kb report": verb("kb", "report", "--json"),
        "kb read": verb("kb", "read", "pay.md"),
        "list": verb("search"),
        "search": verb("search", "--json", ASKED),
        "search --all": verb("search", "--all", ASKED),
        "search --kb": verb("search", "--kb", ASKED),
        "kb search": verb("kb", "search", "--json"),
        "show": verb("show", entry_id),
        "review": verb("review", "--json"),
        "preview": verb("preview", "-", stdin=plan),
        "stats": verb("stats"),
        "why": verb("why", ASKED),
        "brief": hook("SessionStart", source="startup"),
        "subagent": hook("SubagentStart", agent_id="a1", agent_type="general-purpose"),
        "prompt": hook("UserPromptSubmit", prompt=ASKED),
        "typed": hook("UserPromptExpansion", command_name="dog:learnings", command_args=ASKED),
        "call": hook("PreToolUse", **command),
        "file": hook("PostToolUse", **file),
        "failure": hook("PostToolUseFailure", **command, error=ASKED),
    }


OF_THIS_PROJECT = [excluded, opted_out, muted, forgotten, replaced]
OF_OTHERS = [of_another_project, of_a_base_kept_for_another_project]


@pytest.mark.parametrize("hide", OF_THIS_PROJECT + OF_OTHERS)
def test_no_reader_shows_what_is_hidden(dog, tmp_path, home, hide):
    def telling(session_id):
        said = everything_read(dog, entry_id, session_id, tmp_path / f"{session_id}.html")
        return {reader for reader, text in said.items() if WORD in text}

    steps = hide(dog, tmp_path)
    entry_id = next(steps)
    assert telling("before") >= {"show", "review", "brief", "prompt", "view"}
    next(steps, None)

    # The page is the user's own view of all their projects.
    expected = {"view"} if hide in OF_OTHERS else set()
    assert telling("after") == expected
    shutil.rmtree(home / ".dog/cache")
    assert telling("rebuilt") == expected


def test_every_verb_that_reads_is_tried(dog, tmp_path):
    tried = everything_read(dog, "abcd1234", "any", tmp_path / "page.html")
    assert VERBS.keys() - tried - {"hook"} == set(map(str.strip, NOT_READERS.split(",")))


def test_show_crosses_projects_only_in_a_terminal(dog, tmp_path):
    entry_id = saved(dog)
    other = make_repo(tmp_path / "other")
    assert WORD in dog("show", entry_id, cwd=other).stdout
    assert dog("show", entry_id, cwd=other, env={"CLAUDECODE": "1"}, check=False).returncode == 1


@pytest.mark.parametrize("option", ["--tag", "--since", "--files"])
def test_a_search_of_the_notes_refuses_the_filters_of_learnings(dog, tmp_path, option):
    learned(dog, tmp_path)
    result = dog("search", "--kb", option, "7d", "quota", check=False)
    assert result.returncode == 2 and option in result.stderr
