"""What triggers catch, hold wrongly and cost. Run: python3 -m tests.benchmarks.triggers [--hits]"""

import json
import sys
import time

from tests.benchmarks import corpus
from tests.benchmarks.measuring import place, print_table
from tests.support.launcher import LAUNCHER, ROOT

sys.path.insert(0, str(ROOT / "scripts"))

from dog_memory.core.project import find_project
from dog_memory.triggers.calls import Attempt
from dog_memory.triggers.matching import History, Trigger, events_of, firing
from dog_memory.triggers.trigger import readable_in

RUNS = 30
# The data has no triggers for the rules about what must follow an edit. These are model-written,
# by a model that had seen the calls, so they are counted apart.
FOLLOW_UPS = {
    "vocab-codegen": [
        {"edit": "/packages/vocab/src/**/*.{yaml,yml}", "then": "mise run|r codegen"}
    ],
    "php-pint": [{"edit": "*.php", "then": "pint"}],
    "readme-index": [{"edit": "/README.md", "also": "/docs/index.md"}],
    "locales": [{"edit": "/src/i18n/locales/en/", "also": "/src/i18n/locales/zh-CN/"}],
    "up-down": [{"edit": "/migrations/*.up.sql", "also": "/migrations/*.down.sql"}],
    "three-scripts": [
        {"edit": "/scripts/{bash,powershell,python}/", "also": f"/scripts/{twin}/"}
        for twin in ("bash", "powershell", "python")
    ],
}


def triggers_of(rule):
    written = rule.get("triggers") or FOLLOW_UPS[rule["id"]]
    return [Trigger(fields) for fields in readable_in({"triggers": written})]


def is_caught(triggers, call):
    """In a fresh conversation: held, or still owed when the turn ends."""
    return bool(firing(triggers, call, History()) or History(events_of(call, triggers, True)).owed)


def quality_rows(project, rules):
    def share(some, kind):
        caught = [
            is_caught(triggers_of(rule), call_in(project, each["tool_name"], each["tool_input"]))
            for rule in some
            for each in rule[kind]
        ]
        return f"{sum(caught) / len(caught):.3f} ({sum(caught)} of {len(caught)})"

    for name, has_triggers in (
        ("from the lesson alone", True),
        ("for what follows an edit", False),
    ):
        some = [rule for rule in rules if ("triggers" in rule) == has_triggers]
        yield f"{len(some)} rules, triggers {name}", share(some, "breaks"), share(some, "fine")


def call_in(project, tool, given):
    return Attempt(project, tool, given, project.root, "main")


def real_command_rows(project, rules):
    lines = [each["command"] for each in corpus.read_lines(corpus.DATA / "agent-commands.jsonl")]
    triggers = {rule["id"]: triggers_of(rule) for rule in rules if "triggers" in rule}
    hits, slowest = {name: [] for name in triggers}, 0
    for line in lines:
        start = time.process_time()
        call = call_in(project, "Bash", {"command": line})
        for name, some in triggers.items():
            if is_caught(some, call):
                hits[name].append(line)
        slowest = max(slowest, time.process_time() - start)
    for name, held in hits.items():
        for line in held if "--hits" in sys.argv else ():
            print(name, json.dumps(line), file=sys.stderr)
    held = {line for some in hits.values() for line in some}
    yield f"{len(lines):,}", f"{len(held):,}", f"{slowest * 1000:.0f} ms"


def speed_rows(here, rules):
    def floors(tool, runs=RUNS, **given):
        events = (here.event("PreToolUse", tool_name=tool, tool_input=given) for _ in range(runs))
        return f"{here.floors([([LAUNCHER, 'hook'], event) for event in events]):.2f}"

    def row(name):
        here.dog("search", "git")
        floors("Bash", 1, command="ls")
        edit = {"file_path": str(here.project / "src/a.ts"), "old_string": "a", "new_string": "b"}
        passing = floors("Bash", command="git status && npm test 2>&1 | tail -5")
        return name, passing, floors("Edit", **edit), floors("Bash", command="npm install")

    notes = corpus.learnings()
    entries = [{**notes[n % len(notes)], "id": f"note{n}"} for n in range(10_000)]
    here.store.parent.mkdir(parents=True)
    here.store.write_text("".join(json.dumps(each) + "\n" for each in entries))
    yield row("No triggers")
    written = [rule for rule in rules if "triggers" in rule]
    with here.store.open("a") as store:
        for n, rule in enumerate((written * 3)[:80]):
            lesson = {"id": f"rule{n}", "title": f"Rule {n}", "body": rule["lesson"]}
            store.write(json.dumps({**lesson, "triggers": rule["triggers"]}) + "\n")
    yield row("80 rules")


def size_rows(here):
    code = "const value = compute(1, 2);\n"
    calls = {
        "A heredoc": lambda n: ("Bash", {"command": f"cat > src/a.ts <<E\n{code * (n // 29)}E"}),
        "Many commands": lambda n: ("Bash", {"command": "git status; " * (n // 12)}),
        "A Write": lambda n: ("Write", {"file_path": "src/a.ts", "content": code * (n // 29)}),
    }
    for name, call in calls.items():
        events = (
            here.event("PreToolUse", tool_name=tool, tool_input=given)
            for tool, given in map(call, (1_000_000, 10_000_000))
        )
        yield name, *(f"{here.seconds([LAUNCHER, 'hook'], event):.2f} s" for event in events)


def main():
    rules = corpus.read_lines(corpus.DATA / "rules.jsonl")
    with place() as here:
        project = find_project(str(here.project))
        print_table(["Rules", "Breaks caught", "Near misses held"], quality_rows(project, rules))
        print_table(["Real commands", "Held", "Slowest"], real_command_rows(project, rules))
        header = ["Floors, 10,000 learnings", "A command", "An edit", "`npm install`"]
        print_table(header, speed_rows(here, rules))
        print_table(["With 80 rules", "1 MB", "10 MB"], size_rows(here))


if __name__ == "__main__":
    main()
