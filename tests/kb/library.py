"""A knowledge base for tests, and a scripted model that learns it."""

import json
import os
from pathlib import Path


class Notes:
    """A folder of notes. Calling it runs a `kb` verb on it and gives the JSON."""

    def __init__(self, dog, folder):
        self.dog = dog
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def __call__(self, verb, *arguments, **options):
        return self.dog.json("kb", verb, "--base", self.folder, *arguments, **options)

    def text(self, verb, *arguments, **options):
        result = self.dog("kb", verb, "--base", self.folder, *arguments, **options)
        return result.stdout + result.stderr

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else content.encode()
            (self.folder / name).write_bytes(data)
        return self

    def add(self, *options):
        self.dog("kb", "add", self.folder, *options)
        return self

    def record(self, files=(), memories=(), **others):
        batch = {"files": list(files), "memories": list(memories), **others}
        return self("record", "-", stdin=batch)

    def learn(self, *options):
        """Scans, then records a summary and a memory for each file. Gives the paths in order."""
        self("scan", *options)
        learned = []
        while files := self("next")["files"]:
            self.record(**answer_to(files))
            learned += [item["path"] for item in files]
            assert len(learned) < 500
        return learned

    def memories(self):
        """The live ones of this base by title, without the one that says where it is."""
        return {
            entry["title"]: entry
            for entry in stored("memory.jsonl")
            if entry["base"] == str(self.folder) and entry["files"]
        }

    def hits(self, words):
        return [hit["path"] for hit in self("search", "--", words)["files"]]

    def skipped(self):
        return {each["path"]: each["reason"] for each in self("scan")["skipped"]}


def summary_of(item, **changes):
    kept = {key: value for key, value in item.items() if key != "text"}
    about = {"theme": f"About {item['path']}", "summary": "A summary.", "keywords": ["studied"]}
    return {**kept, **about, **changes}


def memory(title, *files, body="A conclusion.", **keys):
    return {"title": title, "body": body, "category": "expert_experience", "files": files, **keys}


def answer_to(files):
    return {
        "files": [summary_of(item) for item in files],
        "memories": [memory(f"[Notes] {item['path']}", item["path"]) for item in files],
    }


def kept_at(name):
    return Path(os.environ["HOME"], ".keep-learning", name)


def stored(name):
    path = kept_at(name)
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def files_holding(text):
    """Which of dog's own files have `text` in them."""
    folders = (kept_at(""), Path(os.environ["HOME"], ".dog"))
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path.name for path in files if text.lower().encode() in path.read_bytes().lower()]


def contents_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}
