"""Recall for a real project's tasks. Run: python3 -m tests.benchmarks.tasks"""

import json
import re
import statistics

from tests.benchmarks import corpus
from tests.benchmarks.measuring import place, print_table
from tests.benchmarks.quality import told_by

WORDINGS = {"title": "Titles", "full": "Full texts"}
ALL = slice(None)


def recalled(here, prompt):
    """The lines of the data set that a prompt brings."""
    told = told_by(here, "UserPromptSubmit", prompt=prompt)
    return {int(line) for line in re.findall(r"\(id (\d+);", told)}


def remember(here, before="9999"):
    """Lets the store grow to the memories older than `before`. An id is a line's number."""
    here.store.parent.mkdir(parents=True, exist_ok=True)
    lines = [
        json.dumps({**memory, "id": f"{line:010}"}) + "\n"
        for line, memory in enumerate(corpus.project_memories())
        if memory["ts"] < before
    ]
    here.store.write_text("".join(lines), encoding="utf-8")
    here.dog("search", "--json")


def task_rates(here, half=ALL):
    """For each wording: the share of tasks helped, of those that can be, and of helpful items."""
    tasks = corpus.read_lines(corpus.DATA / "project-tasks.jsonl")[half]
    tasks.sort(key=lambda task: task["ts"])
    given = {wording: [] for wording in WORDINGS}
    for task in tasks:
        remember(here, before=task["ts"])
        for wording in WORDINGS:
            given[wording].append(recalled(here, task[wording]))
    rates = {}
    for wording, lines in given.items():
        helpful = [len(each.intersection(task["helps"])) for each, task in zip(lines, tasks)]
        helped = sum(map(bool, helpful)) / sum(bool(task["helps"]) for task in tasks)
        rates[wording] = helped, sum(helpful) / sum(map(len, lines))
    return rates


def silence(here, half=ALL):
    """The share of other projects' prompts that get nothing."""
    remember(here)
    prompts = corpus.read_lines(corpus.DATA / "other-prompts.jsonl")[half]
    return statistics.mean(not recalled(here, each["prompt"]) for each in prompts)


def rows():
    for name, half in {
        "Even lines": slice(0, None, 2),
        "Odd lines": slice(1, None, 2),
        "All": ALL,
    }.items():
        with place() as here:
            rates = [
                f"{helped:.2f} / {helpful:.2f}"
                for helped, helpful in task_rates(here, half).values()
            ]
            yield [name, *rates, f"{silence(here, half):.2f}"]


def main():
    print_table(
        ["Tasks helped / items that help", *WORDINGS.values(), "Silent on other prompts"], rows()
    )


if __name__ == "__main__":
    main()
