"""Do lessons come in time as the store grows? Run: python3 -m tests.benchmarks.week"""

import json
import random

from tests.benchmarks import corpus
from tests.benchmarks.measuring import place, print_table
from tests.benchmarks.quality import told_by
from tests.benchmarks.week_lessons import LESSONS, RULES
from tests.benchmarks.week_prompts import DAYS

TURNS = [turn for day in DAYS for turn in day]
MOMENTS = sum(len(turn.needs) for turn in TURNS)


def in_time(here):
    """How many of the week's moments had their lesson, by its title, when the turn ended."""
    count = 0
    for number, day in enumerate(DAYS):
        session = {"session_id": f"day-{number}"}
        told = told_by(here, "SessionStart", source="startup", **session)
        for turn in day:
            for name, fields in events_of(turn):
                told += told_by(here, name, **fields, **session)
            count += sum(LESSONS[name]["title"] in told for name in turn.needs)
    return count


def events_of(turn):
    yield "UserPromptSubmit", {"prompt": turn.prompt}
    for path in turn.files:
        yield "PostToolUse", {"tool_name": "Read", "tool_input": {"file_path": path}}
    if turn.command:
        call = {"tool_name": "Bash", "tool_input": {"command": turn.command}}
        yield "PostToolUseFailure", {**call, "error": f"Exit code 1\n{turn.error}"}


def teach(here, others, marks_rules, place_of_lessons, crowd):
    """Saves the twelve among `others` lessons of the `crowd`, an hour apart."""
    lessons = [
        {**lesson, "kind": "rule"} if marks_rules and name in RULES else lesson
        for name, lesson in LESSONS.items()
    ]
    unrelated = random.Random(others).sample(crowd(), others)
    entries = unrelated + lessons if place_of_lessons == "last" else lessons + unrelated
    if place_of_lessons == "scattered":
        random.Random(others).shuffle(entries)
    here.store.parent.mkdir(parents=True)
    with here.store.open("w", encoding="utf-8") as store:
        for hour, entry in enumerate(entries):
            when = f"2026-01-{1 + hour // 24:02}T{hour % 24:02}:00:00Z"
            print(json.dumps({**entry, "ts": when}), file=store)
    here.dog("search", "--json")


def learn_notes(here, count):
    """Developer notes, each with a summary, and a core memory for every tenth."""
    notes = random.Random(count).sample(corpus.learnings(), count)
    by_path = {note["note"].replace("/", "-"): note for note in notes}
    folder = here.home / "notes"
    folder.mkdir()
    for path, note in by_path.items():
        (folder / path).write_text(f"# {note['title']}\n\n{note['body']}\n", encoding="utf-8")
    here.dog("kb", "add", folder)
    here.dog("kb", "scan")
    while items := json.loads(here.dog("kb", "next", "--json"))["files"]:
        batch = {"files": [], "memories": []}
        for number, item in enumerate(items):
            note = by_path[item["path"]]
            gist = note["body"][:300]
            summary = {"theme": note["title"], "summary": gist, "keywords": note["cues"]}
            batch["files"].append({**item, "text": "", **summary})
            if number % 10 == 0:
                memory = {"title": note["title"], "body": gist, "category": "expert_experience"}
                batch["memories"].append({**memory, "files": [item["path"]]})
        here.dog("kb", "record", "-", stdin=json.dumps(batch))


def week(
    others, notes=0, marks_rules=False, place_of_lessons="first", crowd=corpus.project_memories
):
    with place() as here:
        teach(here, others, marks_rules, place_of_lessons, crowd)
        if notes:
            learn_notes(here, notes)
        return in_time(here)


def rows():
    large = {"others": 218, "notes": 370}
    for name, store in {
        "The 12 lessons": {"others": 0},
        "22 lessons": {"others": 10},
        "230 lessons and 370 notes": large,
        "The same, with 7 marked as rules": {**large, "marks_rules": True},
        "230 lessons, the others being tips": {"others": 218, "crowd": corpus.learnings},
        "230 lessons, the others being orders": {"others": 218, "crowd": corpus.instructions},
    }.items():
        places = ("first", "scattered", "last")
        yield [name, *(str(week(**store, place_of_lessons=each)) for each in places)]


def main():
    print_table([f"In time, of {MOMENTS}", "The 12 are oldest", "Scattered", "Newest"], rows())


if __name__ == "__main__":
    main()
