"""hit@5 of `kb search` on the real notes, for the tests and the benchmark alike."""

import json
import shutil


def queries_in(path):
    lines = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [line for line in lines if line.get("relevant")]


def chinese_pages(tldr, target):
    for name in ("common", "linux"):
        shutil.copytree(tldr / "pages.zh" / name, target / name)
    return target


def hit_at_5(queries, search):
    """`search` gives the paths that it finds for a text, best first."""
    hits = [not set(search(each["query"])[:5]).isdisjoint(each["relevant"]) for each in queries]
    return sum(hits) / len(hits)
