"""How well and how quickly the page searches, in Chromium. Run: python3 -m tests.benchmarks.page"""

import itertools
import json
import statistics

from tests.benchmarks import corpus
from tests.benchmarks.measuring import place, print_table
from tests.benchmarks.quality import hit_rates
from tests.learnings.browser import chromium
from tests.learnings.stores import add_lines

# Milliseconds from a change of the search box until the new list is laid out.
KEYSTROKES = """(text => [...text].map((_, at) => {
    const box = document.getElementById('search'), start = performance.now();
    box.value = text.slice(0, at + 1);
    box.dispatchEvent(new Event('input'));
    document.body.getBoundingClientRect();
    return performance.now() - start;
}))"""


def opened(here, browser, entries):
    here.store.unlink(missing_ok=True)
    add_lines(here.store, *entries)
    here.dog("view", "--output", "page.html")
    return browser.open(here.project / "page.html")


def quality_row(name, page, entries):
    notes = {entry["title"].replace("`", ""): entry["note"] for entry in entries}
    rates = hit_rates(lambda words: list(map(notes.get, page.search(words))), corpus.queries())
    return [name, *(f"{rate:.3f}" for rate in rates)]


def speed_row(page):
    loaded = page.value("performance.getEntriesByType('navigation')[0].loadEventStart")
    queries = [each["query"] for each in corpus.queries()[::15]]
    times = sorted(ms for text in queries for ms in page.value(f"{KEYSTROKES}({json.dumps(text)})"))
    figures = (loaded, statistics.median(times), times[len(times) * 95 // 100], times[-1])
    return [f"{ms:.0f} ms" for ms in figures]


def main():
    stores = {"The page": corpus.learnings(), "Cues removed": corpus.learnings(with_cues=False)}
    rounds = (
        {**each, "title": f"{each['title']} {n}"} for n in range(6) for each in corpus.learnings()
    )
    with place() as here, chromium(here.home / "profile") as browser:
        rows = (quality_row(name, opened(here, browser, e), e) for name, e in stores.items())
        print_table(["Search", "hit@5", "hit@1"], rows)
        page = opened(here, browser, itertools.islice(rounds, 10_000))
        header = ["Opening 10,000 learnings", "Median keystroke", "95th percentile", "Slowest"]
        print_table(header, [speed_row(page)])


if __name__ == "__main__":
    main()
