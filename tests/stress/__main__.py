"""python3 -m tests.stress [PART…]: the long run, on Linux with bubblewrap."""

import argparse
import json
import tempfile
from pathlib import Path

from tests.stress.crowd import run_crowd
from tests.stress.full_disk import fill_often, on_a_small_disk
from tests.stress.hand_edits import race_often
from tests.stress.kills import kill_often
from tests.stress.operations import OPERATIONS

PARTS = [*OPERATIONS, "crowd", "hand-edits"]


def main():
    parser = argparse.ArgumentParser(prog="python3 -m tests.stress")
    parser.add_argument("parts", nargs="*", help=f"{', '.join(PARTS)}; by default all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=200, help="for each operation")
    parser.add_argument("--saves", type=int, default=20, help="for each of the crowd's writers")
    parser.add_argument("--races", type=int, default=200, help="of a hand edit with a command")
    parser.add_argument("--rooms", type=int, nargs="+", default=range(32), help="free 4 KB blocks")
    parser.add_argument("--disk", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    parts = options.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown part: {', '.join(unknown)}")
    if options.disk:
        given = (options.disk, options.seed, options.rooms)
        print(json.dumps({part: fill_often(OPERATIONS[part], *given) for part in parts}))
        return
    for part in parts:
        with tempfile.TemporaryDirectory() as name:
            counts = run_part(part, Path(name).resolve(), options)
        print(f"{part:<12}", ", ".join(f"{n:,} {what}" for what, n in counts.items()), flush=True)


def run_part(part, folder, options):
    if part == "crowd":
        return run_crowd(folder, options.seed, options.saves)
    if part == "hand-edits":
        return race_often(folder, options.seed, options.races)
    killed = kill_often(OPERATIONS[part], folder, options.seed, options.kills)
    filled = on_a_small_disk([part], folder / "disk", options.seed, options.rooms)[part]
    return {**killed, "runs on a full disk": filled["runs"], "refused": filled["refused"]}


main()
