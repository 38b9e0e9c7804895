"""Today's times over those of a release. Run: python3 -m tests.benchmarks.releases [COMMIT]

Each has a home of its own with the same content, and they take turns at going first.
"""

import contextlib
import json
import statistics
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import corpus, digest, knowledge, speed
from tests.benchmarks.measuring import place, print_table
from tests.support.launcher import LAUNCHER
from tests.support.releases import RELEASES, launcher_of

ROUNDS = 3


def ratio(places, calls_of_each):
    """The median over pairs of calls."""
    ratios = []
    for turn, calls in enumerate(zip(*calls_of_each)):
        order = list(zip(places, calls))[:: -1 if turn % 2 else 1]
        seconds = {here: here.seconds(*call) for here, call in order}
        ratios.append(seconds[places[0]] / seconds[places[1]])
    return f"{statistics.median(ratios):.2f}"


def same_call(places, times, *arguments):
    return ratio(places, [[([here.launcher, *arguments],)] * times for here in places])


def reading_rows(places, wanted=""):
    rounds = [[dict(speed.reading_jobs(here)) for _ in range(ROUNDS)] for here in places]
    for name in (name for name in rounds[0][0] if name.startswith(wanted)):
        yield name, ratio(places, [[c for jobs in own for c in jobs[name]] for own in rounds])


def learning_rows(places, _):
    for here in places:
        speed.fill(here, corpus.padded(10_000))
    yield from reading_rows(places)
    drafts = speed.drafts(ROUNDS * speed.RUNS)
    saves = [[([here.launcher, "save", "-"], each) for each in drafts] for here in places]
    yield "Save", ratio(places, saves)


def rows_with_everything(places, _):
    for here in places:
        speed.fill_everything(here)
    for name, cell in reading_rows(places, "Hook"):
        yield f"{name}, with every kind of memory", cell


def knowledge_rows(places, scratch):
    tldr = knowledge.unpack("tldr", scratch)
    dogs = [knowledge.Dog(here, tldr) for here in places]
    scan = ["sh", "-c", 'rm -rf ~/.dog/cache; exec "$0" kb scan']
    yield "First scan", ratio(places, [[([*scan, here.launcher],)] * ROUNDS for here in places])
    yield "No-change scan", same_call(places, 3 * ROUNDS, "kb", "scan")
    searches = [[(dog.command(words),) for words in knowledge.SEARCHES * ROUNDS] for dog in dogs]
    yield "`kb search`", ratio(places, searches)
    waiting = json.loads(places[0].run(knowledge.WAITING))
    yield "`kb record`", ratio(places, [knowledge.timed_batches(dog, waiting) for dog in dogs])


def digest_rows(places, scratch):
    path = scratch / "session.jsonl"
    digest.write_transcript(path, 600, with_request_log=False)
    yield "`digest`", same_call(places, 3 * ROUNDS, "digest", "--json", "--transcript", path)


def rows(commit, groups):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        released = launcher_of(commit, scratch / "release")
        if not released:
            sys.exit(f"This clone has no commit {commit}.")
        for group in groups:
            with contextlib.ExitStack() as homes:
                places = [homes.enter_context(place(each)) for each in (LAUNCHER, released)]
                yield from group(places, scratch)


def main(commit=RELEASES[0]):
    groups = (learning_rows, rows_with_everything, knowledge_rows, digest_rows)
    print_table(["Job", f"Today / {commit}"], rows(commit, groups))


if __name__ == "__main__":
    main(*sys.argv[1:])
