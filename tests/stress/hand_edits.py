"""A person, who takes no lock, edits the store while a command is rewriting it."""

import json
import os
from collections import Counter

from tests.stress.world import World, bodies_in

COMMANDS = ("forget", "update", "pin", "purge")


def race_often(folder, seed, races):
    """Each edit falls just before one of the command's syncs to disk, chosen at random."""
    world, counts = World(folder, seed), Counter()
    world.dog("save", "-", stdin=[world.draft() for _ in range(20)])
    for number in range(races):
        [entry] = world.json("save", "-", stdin=world.draft())
        later, by_hand = world.draft(), world.draft()
        kind, edit = COMMANDS[number % len(COMMANDS)], world.random.choice(EDITS)
        command, stdin = {
            "forget": (["forget", entry["id"]], ""),
            "update": (["save", "-"], later | {"replaces": entry["id"]}),
            "pin": (["pin", entry["id"]], ""),
            "purge": (["forget", entry["id"], "--purge"], ""),
        }[kind]
        expected = bodies_in(world.store) | {by_hand["title"]: by_hand["body"]}
        if kind != "pin":
            del expected[entry["title"]]
        if kind == "update":
            expected[later["title"]] = later["body"]
        race = _at_sync(world.random.randint(1, 3), edit, world.store, json.dumps(by_hand) + "\n")

        outcome = world.attempt(*command, stdin=stdin, in_child=race)

        assert outcome.status == 0, (kind, edit.__name__, outcome)
        assert world.listed() == bodies_in(world.store) == expected, (kind, edit.__name__)
        assert not world.litter()
        counts.update(["races", edit.__name__.replace("_", " ")])
    return counts


def appended(store, line):
    with store.open("a") as file:
        file.write(line)


def written_in_place(store, line):
    store.write_text(line + store.read_text())


def renamed_over(store, line):
    copy = store.with_name("buffer")
    copy.write_text(line + store.read_text())
    copy.replace(store)


EDITS = (appended, written_in_place, renamed_over)


def _at_sync(number, edit, *arguments):
    def arm():
        sync, calls = os.fsync, iter(range(1, 1000))

        def racing_sync(descriptor):
            if next(calls) == number:
                edit(*arguments)
            sync(descriptor)

        os.fsync = racing_sync

    return arm
