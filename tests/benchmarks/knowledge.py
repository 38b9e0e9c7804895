"""A knowledge base of 38,404 notes, beside qmd. Run: python3 -m tests.benchmarks.knowledge

qmd needs Node 22, from PATH or else through micromamba.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from tests.benchmarks.corpus import DATA, read_lines
from tests.benchmarks.measuring import PEERS, place, print_table
from tests.kb.library import memory, summary_of
from tests.kb.quality import chinese_pages, hit_at_5
from tests.support.launcher import ROOT

QMD = "@tobilu/qmd@2.8.3"
QMD_FOLDER = PEERS / "qmd"
NODE_FOLDER = PEERS / "node-22"
SEARCHES = (
    "extract tar archive",
    "list files",
    "undo last git commit",
    "docker container logs",
    "convert video to gif",
    "ssh port forwarding",
    "disk usage of a directory",
    "删除未跟踪文件",
    "ffmpeg",
)
BATCHES = 11
BATCH_FILES = 10
FILES_PER_MEMORY = 20
# What the large base has learned when its batches are timed is set up through dog's own modules,
# since `kb next` hands over at most one Bash result at a time.
_WAITING = f"""
import json, sys
sys.path.insert(0, {str(ROOT / "scripts")!r})
from dog_memory.store.summaries import Summaries
from dog_memory.kb.note import read_note
from dog_memory.store import bases
base = bases.choose(None)
notes = (read_note(base, path) for path in Summaries().waiting(base))
print(json.dumps([{{"path": note.path, "hash": note.hash, "part": 1}} for note in notes]))
"""
WAITING = [sys.executable, "-c", _WAITING]


class Dog:
    def __init__(self, place, folder):
        self.place = place
        place.dog("kb", "add", folder)
        self.first_scan = self.scan = [place.launcher, "kb", "scan"]

    def command(self, words):
        return [self.place.launcher, "kb", "search", "--json", "--limit", "5", "--", words]

    def search(self, words):
        return [hit["path"] for hit in json.loads(self.place.run(self.command(words)))["files"]]


class Qmd:
    """In keyword mode, which needs no model."""

    def __init__(self, place, folder):
        self.place = place
        place.env["PATH"] = os.pathsep.join([*installed_qmd(), place.env["PATH"]])
        self.first_scan = ["qmd", "collection", "add", folder, "--name", "notes"]
        self.scan = ["qmd", "update"]

    def command(self, words):
        return ["qmd", "search", "--json", "-n", "5", "--", words]

    def search(self, words):
        hits = json.loads(self.place.run(self.command(words)))
        return [hit["file"].removeprefix("qmd://notes/") for hit in hits]


def installed_qmd():
    """The folders that put qmd and its Node on PATH."""
    node = shutil.which("node", path=NODE_FOLDER / "bin") or shutil.which("node")
    if not node or not subprocess.check_output([node, "--version"]).startswith(b"v22."):
        if not shutil.which("micromamba"):
            sys.exit("qmd needs Node 22. Put it, or micromamba, on PATH.")
        create = ["micromamba", "create", "-qy", "-p", NODE_FOLDER, "-c", "conda-forge"]
        subprocess.run([*create, "nodejs=22"], check=True, stdout=subprocess.DEVNULL)
        node = NODE_FOLDER / "bin" / "node"
    folders = [str(QMD_FOLDER / "node_modules" / ".bin"), os.path.dirname(node)]
    if not Path(folders[0], "qmd").exists():
        env = {**os.environ, "PATH": os.pathsep.join([*folders, os.environ["PATH"]])}
        quiet = ["--no-save", "--no-audit", "--no-fund", "--loglevel=error"]
        install = ["npm", "install", "--prefix", QMD_FOLDER, *quiet, QMD]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL, env=env)
    return folders


def unpack(name, parent):
    with tarfile.open(DATA / f"{name}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "tar_filter", None)
        archive.extractall(parent)
    return parent / name


def medians(tools, commands):
    """Each tool's median seconds. They take turns, so that a busy moment slows them alike."""
    rounds = [
        [tool.place.seconds(*call) for tool, call in zip(tools, calls)]
        for calls in zip(*map(commands, tools))
    ]
    return [statistics.median(times) for times in zip(*rounds)]


def first_scan(tool):
    start = time.perf_counter()
    megabytes = tool.place.megabytes(tool.first_scan)
    return time.perf_counter() - start, megabytes


def row(name, pair, unit, scale=1, digits=0):
    cells = [f"{scale * each:,.{digits}f} {unit}" for each in pair]
    return [name, *cells, f"{pair[1] / pair[0]:.1f}"]


def speed_rows(tools):
    seconds, megabytes = zip(*map(first_scan, tools))
    yield row("First scan", seconds, "s", digits=1)
    yield row("Its peak memory", megabytes, "MB")
    yield row("No-change scan", medians(tools, lambda tool: [[tool.scan]] * 3), "s", digits=2)
    assert all(tool.search(SEARCHES[0]) for tool in tools)
    searches = medians(tools, lambda tool: [[tool.command(words)] for words in SEARCHES * 2])
    yield row("Search", searches, "ms", scale=1000)


def batch_of(items, files_per_memory):
    """Summaries and memories of the usual length."""
    words = [item["path"].replace("/", " ") for item in items]
    files = [
        summary_of(item, summary=f"How to use {about}. " * 5) for item, about in zip(items, words)
    ]
    memories = [
        memory(f"[Tools] {about}", item["path"], body=f"When to reach for {about}. " * 6)
        for item, about in list(zip(items, words))[::files_per_memory]
    ]
    return json.dumps({"files": files, "memories": memories})


def timed_batches(dog, waiting=None):
    """Learns all but the last few batches, and gives the calls that record those."""
    waiting = waiting or json.loads(dog.place.run(WAITING))
    earlier, last = waiting[: -BATCHES * BATCH_FILES], waiting[-BATCHES * BATCH_FILES :]
    record = [dog.place.launcher, "kb", "record", "-"]
    dog.place.run(record, batch_of(earlier, FILES_PER_MEMORY))
    starts = range(0, len(last), BATCH_FILES)
    return [[record, batch_of(last[start : start + BATCH_FILES], 5)] for start in starts]


def record_row(large, tldr, scratch):
    folder = scratch / "small"
    folder.mkdir()
    for page in sorted((tldr / "pages.zh_TW/common").iterdir())[:120]:
        shutil.copy2(page, folder)
    with place() as small_place:
        small = Dog(small_place, folder)
        small_place.run(small.scan)
        return row("`kb record`", medians([small, large], timed_batches), "ms", scale=1000)


def quality_row(name, folder, queries):
    wanting = [query for query in read_lines(DATA / queries) if query.get("relevant")]
    cells = [f"{name}, {len(wanting)} queries"]
    for kind in (Dog, Qmd):
        with place() as own:
            tool = kind(own, folder)
            own.run(tool.first_scan)
            cells.append(f"{hit_at_5(wanting, tool.search):.2f}")
    return cells


def main():
    with tempfile.TemporaryDirectory() as folder, place() as ours, place() as theirs:
        scratch = Path(os.path.realpath(folder))
        tldr, til = unpack("tldr", scratch), unpack("til", scratch)
        tools = [Dog(ours, tldr), Qmd(theirs, tldr)]
        print_table(["tldr, 38,404 notes", "dog", "qmd 2.8.3", "qmd / dog"], speed_rows(tools))
        header = [f"A batch of {BATCH_FILES} files and 2 new memories", "120 notes", "38,404 notes"]
        print_table([*header, "Large / small"], [record_row(tools[0], tldr, scratch)])
        sets = [
            ("TIL notes", til, "til-queries.jsonl"),
            ("Chinese tldr pages", chinese_pages(tldr, scratch / "zh"), "zh-queries.jsonl"),
        ]
        header = ["hit@5 before any model has read the notes", "dog", "qmd 2.8.3, keywords"]
        print_table(header, (quality_row(*each) for each in sets))


if __name__ == "__main__":
    main()
