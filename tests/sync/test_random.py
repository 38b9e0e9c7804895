"""Three machines and random saves, edits, forgets, purges, kills and cut-off files.

The remote is a dict and the verbs are imitated on the files, so that a round takes a second.
"""

import contextlib
import itertools
import json
import os
import random
import shutil

import pytest

from dog_memory.core import clock, jsonl
from dog_memory.learnings.forget import erase
from dog_memory.sync import exchange

FIRST_SEED = int(os.environ.get("DOG_FUZZ_SEED", "0"))
ROUNDS = int(os.environ.get("DOG_FUZZ_ROUNDS", "3"))
ACTIONS = ["sync"] * 8 + ["save", "edit"] * 4 + ["forget", "restore", "kill"] * 2
ACTIONS += ["pin", "move", "edit_by_hand", "purge", "cut"]


class Killed(BaseException):
    pass


class World:
    def __init__(self, folder, monkeypatch, seed):
        self.chance, self.patch, self.folder = random.Random(seed), monkeypatch, folder
        self.url, self.files, self.numbers = "remote", {}, itertools.count()
        self.origin = {}  # For each title, the id under which it was written.
        self.retired, self.forgotten, self.revived = set(), set(), set()
        self.purged, self.erased, self.lost, self.cut_off = set(), set(), set(), set()
        monkeypatch.setattr(exchange, "Remote", lambda *_: self)
        monkeypatch.setattr(os, "fsync", lambda _: None)
        monkeypatch.setattr(clock, "now", lambda: clock.timestamp(next(self.numbers)))

    def fetch(self):
        return dict(self.files)

    def push(self, files):
        self.files = {path: data for path, data in files.items() if data}
        return True

    def go_to(self, machine):
        self.home = self.folder / machine
        self.patch.setenv("HOME", str(self.home))

    def read(self, name):
        stores = [self.home / ".dog" / each / name for each in ("projects/app", "global")]
        return [(path.parent, each) for path in stores for each in jsonl.read_objects(str(path))]

    def titles(self, name="learnings.jsonl"):
        return {entry["title"] for _, entry in self.read(name)}

    def add(self, path, value):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as handle:
            handle.write(b"\n" + jsonl.line_for(value))

    def take_out(self, store, entry, reason=None):
        if reason:
            self.add(
                store / "history.jsonl", entry | {"retired": reason, "retired_ts": clock.now()}
            )
        lines = (store / "learnings.jsonl").read_bytes().splitlines(True)
        kept = (each for each in lines if jsonl.parse_object(each) != entry)
        (store / "learnings.jsonl").write_bytes(b"".join(kept))

    def write(self, store, entry):
        title = f"Lesson {next(self.numbers)}."
        self.origin[title] = self.origin.get(entry.get("title"), entry["id"])
        self.add(store / "learnings.jsonl", entry | {"title": title, "ts": clock.now()})

    def step(self):
        action = self.chance.choice(ACTIONS)
        if live := self.read("learnings.jsonl"):
            getattr(self, action)(*self.chance.choice(live))
        else:
            self.save()

    def sync(self, *_):
        exchange.sync(self.url)

    def kill(self, *_):
        def replace(*paths):
            if next(allowed, None) is None:
                raise Killed
            real(*paths)

        allowed, real = iter(range(self.chance.randrange(5))), os.replace
        with self.patch.context() as patch, contextlib.suppress(Killed):
            patch.setattr(os, "replace", replace)
            self.sync()

    def save(self, *_):
        self.write(self.home / ".dog/projects/app", {"id": f"id{next(self.numbers)}"})

    def edit(self, store, entry, reason="replaced"):
        self.take_out(store, entry, reason)
        self.retired.add(entry["title"])
        self.lost |= set() if reason else {entry["title"]}
        self.write(store, {"id": entry["id"], "title": entry["title"]})

    def edit_by_hand(self, store, entry):
        self.edit(store, entry, reason=None)

    def pin(self, store, entry):
        self.take_out(store, entry, "replaced")
        self.add(store / "learnings.jsonl", entry | {"pinned": not entry.get("pinned")})

    def move(self, store, entry):
        self.take_out(store, entry, "replaced")
        self.add(self.home / ".dog/global/learnings.jsonl", entry | {"ts": clock.now()})

    def forget(self, _, entry):
        for store, each in self.read("learnings.jsonl"):
            if each["id"] == entry["id"]:
                self.take_out(store, each, "forgotten")
                self.retired.add(each["title"])
                self.forgotten.add(each["title"])
        self.revived |= self.titles() & {entry["title"]}  # A conflict can hold one text twice.

    def restore(self, *_):
        for store, past in self.chance.sample(history := self.read("history.jsonl"), bool(history)):
            for place, entry in self.read("learnings.jsonl"):
                if entry["id"] == past["id"]:
                    self.take_out(place, entry, "replaced")
                    self.retired.add(entry["title"])
            self.revived.add(past["title"])
            self.retired |= {t for t, i in self.cut_off if i == past["id"]}
            entry = {key: past[key] for key in past if not key.startswith("retired")}
            self.add(store / "learnings.jsonl", entry)

    def purge(self, _, entry):
        self.add(self.home / ".dog/purged.jsonl", {"id": entry["id"], "ts": clock.now()})
        erase({"id": entry["id"]})
        self.purged.add(self.origin[entry["title"]])
        self.erased.add(entry["id"])

    def cut(self, store, _):
        path = store / self.chance.choice(["learnings.jsonl", "history.jsonl"])
        before = [self.titles(name) for name in ("learnings.jsonl", "history.jsonl")]
        entries = {(entry["title"], entry["id"]) for _, entry in self.read("learnings.jsonl")}
        if path.exists():
            os.truncate(path, self.chance.randrange(path.stat().st_size + 1))
        self.cut_off |= entries - {(e["title"], e["id"]) for _, e in self.read("learnings.jsonl")}
        sent = b"".join(self.files.values()).decode()
        cut_off = (before[0] - self.titles()) | (before[1] - self.titles("history.jsonl"))
        self.lost |= {title for title in cut_off if title not in sent}
        # What the cut took may have been a forget, a restore, or the successor of a version.
        touched = {self.origin[title] for title in cut_off}
        self.revived |= {title for title in self.origin if self.origin[title] in touched}


@pytest.mark.parametrize("seed", [*range(FIRST_SEED, FIRST_SEED + ROUNDS), 595])
def test_all_end_equal_and_nothing_is_lost(tmp_path, monkeypatch, seed):
    world, machines = World(tmp_path, monkeypatch, seed), ("north", "south", "west")
    for _ in range(120):
        world.go_to(world.chance.choice(machines))
        world.step()
    ends = []
    for machine in machines * 2:
        world.go_to(machine)
        world.sync()
        ends.append(json.dumps([each for _, each in world.read("learnings.jsonl")]))
    assert len(set(ends[2:])) == 1
    live, past = world.titles(), world.titles("history.jsonl")
    spared = {title for title, first in world.origin.items() if first not in world.purged}
    assert spared - world.lost - world.retired <= live
    assert spared - world.lost <= live | past
    assert live.isdisjoint(world.forgotten - world.revived)
    ids = [entry["id"] for _, entry in world.read("learnings.jsonl")]
    assert len(set(ids)) == len(ids)
    assert world.erased.isdisjoint(ids + [entry["id"] for _, entry in world.read("history.jsonl")])
    # Only a forget or a purge ends an entry.
    ended = {world.origin[title] for title in world.forgotten | world.lost} | world.purged
    assert set(world.origin.values()) - ended <= {world.origin[title] for title in live}
    shutil.rmtree(tmp_path)
