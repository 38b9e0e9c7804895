"""Whole-process times as multiples of the floor. Run: python3 -m tests.benchmarks.speed [SIZE…]"""

import json
import statistics
import sys

from tests.benchmarks import corpus
from tests.benchmarks.measuring import FLOOR, place, print_table
from tests.benchmarks.peers import Mulch, Pipeline
from tests.benchmarks.week import learn_notes

RUNS = 30
SIZES = (10_000, 100_000)
ERROR = "Exit code 1\nfatal: refusing to merge unrelated histories"


def texts(*kinds):
    return [query["query"] for query in corpus.queries() if query["kind"] in kinds]


def reading_jobs(here):
    """Each job's name, and its calls as (command, stdin)."""

    def hooks(name, field_sets):
        return [([here.launcher, "hook"], here.event(name, **fields)) for fields in field_sets]

    def searches(argument_lists):
        return [([here.launcher, "search", *arguments], "") for arguments in argument_lists]

    read = {"tool_name": "Read", "tool_input": {"file_path": str(here.project / "README.md")}}
    pull = {"tool_name": "Bash", "tool_input": {"command": "git pull origin main"}}
    typed = [{"command_name": "dog:learnings", "command_args": each} for each in texts("keyword")]
    yield "Hook: session start", hooks("SessionStart", [{"source": "startup"}] * RUNS)
    for kind, name in (("prompt", "recalls"), ("silent", "stays silent")):
        prompts = [{"prompt": each} for each in texts(kind)]
        yield f"Hook: a prompt, {name}", hooks("UserPromptSubmit", prompts)
    yield "Hook: a cited file is read", hooks("PostToolUse", [read] * RUNS)
    yield "Hook: before a command", hooks("PreToolUse", [pull] * RUNS)
    yield "Hook: a command fails", hooks("PostToolUseFailure", [{**pull, "error": ERROR}] * RUNS)
    yield "Hook: `/dog:learnings WORDS`", hooks("UserPromptExpansion", typed)
    yield "Search: keywords", searches(["--", each] for each in texts("keyword"))
    yield "Search: a sentence", searches(["--", each] for each in texts("prompt"))
    yield "Search: typos", searches(["--", each] for each in texts("typo"))
    yield "List", searches([[]] * RUNS)
    yield "Filter: `--tag`", searches([["--tag", "git"]] * RUNS)
    yield "Filter: `--since`", searches([["--since", "7d"]] * RUNS)
    yield "Filter: `--files`", searches([["--files", "readme"]] * RUNS)


def drafts(count):
    notes = corpus.learnings()[:count]
    return [json.dumps({"title": f"{n['title']}, again", "body": n["body"]}) for n in notes]


def fill(here, entries):
    here.save(entries)
    here.save([{"title": "The README is generated", "files": ["README.md"]}])
    (here.project / "README.md").write_text("# app, edited\n")


def saving_rows(here):
    times = []
    for note, draft in zip(corpus.learnings(), drafts(RUNS)):
        times.append(
            (
                here.seconds(FLOOR),
                here.seconds([here.launcher, "save", "-"], draft),
                here.seconds([here.launcher, "search", "--", note["title"]]),
            )
        )
    floor, save, search = map(statistics.median, zip(*times))
    return {"Save": f"{save / floor:.2f}", "First search after a save": f"{search / floor:.2f}"}


def column(size):
    cells = {}
    entries = corpus.padded(size)
    with place() as here:
        fill(here, entries)
        peak = 0
        for name, calls in reading_jobs(here):
            peak = max(peak, *(here.megabytes(*call) for call in calls[:3]))
            cells[name] = f"{here.floors(calls[3:]):.2f}"
        cells.update(saving_rows(here))
        for name, peer in (("`grep -i` and `jq`", Pipeline(here)), ("mulch", Mulch(here, entries))):
            calls = [(peer.command(words), "") for words in texts("keyword")[:7]]
            cells[f"{name}: keywords"] = f"{here.floors(calls):.2f}"
        cells["Peak memory of a search or hook"] = f"{peak:.0f} MB"
        floor = statistics.median(here.seconds(FLOOR) for _ in range(RUNS))
        cells["The floor"] = f"{floor * 1000:.0f} ms"
    return cells


def fill_everything(here):
    """10,000 learnings, the user's global ones, a team's, notes, and 300 other projects."""
    here.save(corpus.padded(10_000))
    memories = corpus.project_memories()
    here.save([{**each, "scope": "global"} for each in memories[:100]])
    team = here.project / ".dog/learnings"
    team.mkdir(parents=True)
    for number, memory in enumerate(memories[100:200]):
        (team / f"t{number}.json").write_text(json.dumps(memory))
    learn_notes(here, 370)
    for number, memory in enumerate(memories[200:500]):
        folder = here.home / f".dog/projects/git@example-com-team-other{number}-git"
        folder.mkdir()
        (folder / "learnings.jsonl").write_text(json.dumps(memory) + "\n")
    here.dog("hook", "--background", stdin=here.event("SessionStart"))


def rows_with_everything():
    with place() as here:
        fill_everything(here)
        for name, calls in reading_jobs(here):
            if name.startswith("Hook"):
                yield [name, f"{here.floors(calls):.2f}"]


def main(sizes=SIZES):
    columns = [column(size) for size in sizes]
    rows = ([name, *(each[name] for each in columns)] for name in columns[0])
    print_table(["Times the floor", *(f"{size:,} learnings" for size in sizes)], rows)
    print_table(["Times the floor", "With every kind of memory"], rows_with_everything())


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or SIZES)
