"""How well search ranks and the prompt hook recalls. Run: python3 -m tests.benchmarks.quality"""

import json
import statistics

from tests.benchmarks import corpus
from tests.benchmarks.measuring import place, print_table
from tests.benchmarks.peers import Bm25, Mulch, Pipeline

STORE_SIZES = (3, 30, 200, 1871)


def hit_rates(search, queries):
    """hit@5 and hit@1."""
    asked = [query for query in queries if query["relevant"]]
    found = [search(query["query"]) for query in asked]
    return [
        statistics.mean(
            not set(query["relevant"]).isdisjoint(notes[:depth])
            for query, notes in zip(asked, found)
        )
        for depth in (5, 1)
    ]


def searcher(here):
    def search(words):
        printed = here.dog("search", "--json", "--limit", "5", "--", words)
        return [entry["note"] for entry in json.loads(printed)]

    return search


def ranking_rows():
    def row(name, search):
        return [name, *(f"{rate:.3f}" for rate in hit_rates(search, corpus.queries()))]

    for name, entries in (
        ("dog", corpus.learnings()),
        ("dog, among 10,000 entries", corpus.padded(10_000)),
        ("dog, cues removed", corpus.learnings(with_cues=False)),
    ):
        with place() as here:
            here.save(entries)
            yield row(name, searcher(here))
    with place() as here:
        entries = corpus.learnings(with_cues=False)
        here.save(entries)
        yield row("Plain BM25, no cues", Bm25(entries).search)
        yield row("mulch, no cues", Mulch(here, entries).search)
        yield row("`grep -i` and `jq`, no cues", Pipeline(here).search)


def told_by(here, name, **fields):
    """What the model is told for an event."""
    answer = json.loads(here.dog("hook", stdin=here.event(name, **fields)) or "{}")
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def recall_rates(size, queries):
    """The share of prompts that get a relevant note, and of unrelated ones that get no note."""
    wanting = [query for query in queries if query["kind"] == "prompt"]
    silent = [query for query in queries if query["kind"] == "silent"]
    recalled, quiet = [], []
    for entries, asked in corpus.stores_of(size, wanting, silent):
        with place() as here:
            ids = {entry["note"]: entry["id"] for entry in here.save(entries)}
            for query in asked:
                told = told_by(here, "UserPromptSubmit", prompt=query["query"])
                if query["relevant"]:
                    recalled.append(any(f"(id {ids[name]};" in told for name in query["relevant"]))
                else:
                    quiet.append("<dog-memory>" not in told)
    return statistics.mean(recalled), statistics.mean(quiet)


def recall_rows():
    rates = {}
    for size in STORE_SIZES:
        rates[size] = recall_rates(size, corpus.queries())
        yield [f"{size:,}", *(f"{rate:.3f}" for rate in rates[size])]
    means = map(statistics.mean, zip(*(rates[size] for size in STORE_SIZES[1:])))
    yield ["Mean of the last three", *(f"{rate:.3f}" for rate in means)]


def main():
    print_table(["Search", "hit@5", "hit@1"], ranking_rows())
    print_table(["Learnings", "Prompt gets its note", "Unrelated prompt gets none"], recall_rows())


if __name__ == "__main__":
    main()
