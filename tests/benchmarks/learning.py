"""What learning a base costs in model calls, tokens and time.

Run: python3 -m tests.benchmarks.learning
"""

import json
import resource
import tempfile
from pathlib import Path

from tests.benchmarks.corpus import DATA, read_lines
from tests.benchmarks.knowledge import WAITING, batch_of, unpack
from tests.benchmarks.measuring import place, print_table
from tests.kb.library import memory, summary_of
from tests.kb.scripted_run import ScriptedRun
from tests.support import client

NOTES_PER_MEMORY = 3


def drafting(learnings):
    """Drafts of the length that the guide asks for, in the notes' own words."""

    def answer(items):
        files, memories = [], []
        for number, item in enumerate(items):
            about = learnings.get(item["path"], {"title": item["path"], "tags": [], "cues": []})
            words, keywords = item["text"].split(), ", ".join(about["cues"][:2])
            summary = " ".join(words[:30])
            files.append(
                {
                    "ref": item["ref"],
                    "theme": about["title"],
                    "summary": summary,
                    "keywords": keywords,
                }
            )
            if number % NOTES_PER_MEMORY == 0:
                title = f"[{item['path'].partition('/')[0]}] {about['title']}"
                found_by = {key: about[key] for key in ("tags", "cues")}
                memories.append(memory(title, item["ref"], body=" ".join(words[5:65]), **found_by))
        return {"files": files, "memories": memories}

    return answer


def run_rows(folder, learnings):
    client.PATIENCE_SECONDS = 900
    with place() as here, tempfile.TemporaryDirectory() as scratch:
        here.dog("kb", "add", folder)
        quote = json.loads(here.dog("kb", "scan", "--all", "--json"))
        run = ScriptedRun(folder, drafting(learnings))
        run.carry_out(client.Client(here.home, here.project, scratch))
        report = json.loads(here.dog("kb", "report", "--json"))
    assert not run.turn.prompts and not report["statistics"]["pending"]
    yield "Notes learned", f"{report['statistics']['learned']:,}", f"{quote['pending']:,}"
    yield "Model calls", str(sum(run.calls.values())), ""
    yield "Those of the main conversation", str(run.calls.pop(0)), ""
    yield "Those of each lane", ", ".join(map(str, run.calls.values())), ""
    for way in ("read", "written"):
        yield f"Tokens {way}", f"{run.characters[way] // 4:,}", f"{quote[f'tokens_{way}']:,}"
    yield "Tokens in all", f"{sum(run.characters.values()) // 4:,}", f"{quote['tokens']:,}"


def cpu_seconds(action):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    action()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def scanned(here, texts):
    folder = here.home / "notes"
    folder.mkdir()
    for number, text in enumerate(texts):
        (folder / f"{number}.md").write_text(text, encoding="utf-8")
    here.dog("kb", "add", folder)
    here.dog("kb", "scan")


def batch_in_a_long_note(bodies, size):
    def learn_a_part():
        (item,) = json.loads(here.dog("kb", "next"))["files"]
        here.dog("kb", "record", "-", stdin=json.dumps({"files": [summary_of(item)]}))

    prose = "\n".join(bodies)
    with place() as here:
        scanned(here, [(prose * (size // len(prose) + 1))[:size]])
        return min(cpu_seconds(learn_a_part) for _ in range(3))


def one_record(bodies, size):
    with place() as here:
        scanned(here, (f"{n}\n{bodies[n % len(bodies)][:200]}" for n in range(size)))
        batch = batch_of(json.loads(here.run(WAITING)), NOTES_PER_MEMORY)
        return cpu_seconds(lambda: here.dog("kb", "record", "-", stdin=batch))


def growth_rows(bodies):
    for name, job, sizes in (
        ("One batch of a note of {:,} characters", batch_in_a_long_note, (190_000, 19_000_000)),
        ("One `kb record` of {:,} files", one_record, (2000, 20_000)),
    ):
        for size in sizes:
            yield name.format(size), f"{job(bodies, size):.2f} s"


def main():
    learnings = {each["note"]: each for each in read_lines(DATA / "til-learnings.jsonl")}
    print_table(["Job", "CPU time"], growth_rows([each["body"] for each in learnings.values()]))
    if client.install():
        with tempfile.TemporaryDirectory() as scratch:
            rows = run_rows(unpack("til", Path(scratch).resolve()), learnings)
            print_table(["A scripted run in the real client", "Measured", "Quoted"], rows)


if __name__ == "__main__":
    main()
