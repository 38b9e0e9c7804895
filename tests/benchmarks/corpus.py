"""The notes and queries that the benchmarks use."""

import functools
import itertools
import json
import os
import random
import re
import sys
import tarfile
from pathlib import Path

from tests.support.launcher import ROOT

DATA = Path(os.environ.get("DOG_TEST_DATA", ROOT.parent / "shared" / "data"))
_WANTED_IN_A_STORE = 20


def read_lines(path):
    if not path.exists():
        sys.exit(f"{path} is absent. Set DOG_TEST_DATA to the folder with the data sets.")
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def learnings(with_cues=True):
    """The 1,871 TIL notes. `note` is the name by which queries refer to one."""
    notes = read_lines(DATA / "til-learnings.jsonl")
    return notes if with_cues else [{k: v for k, v in n.items() if k != "cues"} for n in notes]


def queries():
    return read_lines(DATA / "til-queries.jsonl")


@functools.cache
def project_memories():
    """A real project's memories, oldest first. They have no cues."""
    return read_lines(DATA / "project-memories.jsonl")


@functools.cache
def instructions():
    """The bullets of real CLAUDE.md and AGENTS.md files, each as a learning."""
    with tarfile.open(DATA / "instruction-files.tar.xz") as archive:
        files = [archive.extractfile(each).read() for each in archive if each.name.endswith(".md")]
    bullets = re.findall(r"(?m)^[-*] (.{30,})", b"\n".join(files).decode(errors="replace"))
    return [{"title": each} for each in dict.fromkeys(bullets)]


@functools.cache
def _pages():
    """The tldr pages as learnings, the English ones first."""
    pages = []
    with tarfile.open(DATA / "tldr.tar.xz") as archive:
        for member in archive:
            parts = member.name.split("/")
            if member.isfile() and len(parts) == 4:
                title, _, body = archive.extractfile(member).read().decode().partition("\n")
                page = {"title": title.lstrip("# "), "body": body.strip(), "tags": [parts[2]]}
                pages.append({**page, "note": member.name})
    return sorted(
        pages, key=lambda page: (not page["note"].startswith("tldr/pages/"), page["note"])
    )


def padded(size):
    """The TIL notes among tldr pages, which are repeated under new titles once they run out."""
    notes = learnings()
    rounds = (
        {**page, "title": f"{page['title']} {number}" if number else page["title"]}
        for number in itertools.count()
        for page in _pages()
    )
    entries = notes + list(itertools.islice(rounds, size - len(notes)))
    random.Random(size).shuffle(entries)
    return entries


def stores_of(size, wanting, silent):
    """Stores of the wanted notes and random others, each with its share of the queries."""
    notes = learnings()
    if size >= len(notes):
        yield notes, wanting + silent
        return
    rng = random.Random(size)
    count = -(-len(wanting) // min(_WANTED_IN_A_STORE, size // 2))
    for number in range(count):
        asked = wanting[number::count]
        names = {name for query in asked for name in query["relevant"]}
        wanted = [note for note in notes if note["note"] in names]
        others = [note for note in notes if note["note"] not in names]
        yield wanted + rng.sample(others, max(size - len(wanted), 0)), asked + silent
