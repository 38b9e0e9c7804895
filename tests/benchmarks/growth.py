"""Time and memory at two sizes of a job. Run: python3 -m tests.benchmarks.growth"""

import json
import statistics

from tests.benchmarks.measuring import FLOOR, place, print_table
from tests.support.launcher import LAUNCHER

# Succeeds only if dog refuses, so that the same measuring serves for a refusal.
REFUSED = ["sh", "-c", '"$@"; [ $? = 1 ]', "sh", LAUNCHER]


def flood(megabytes):
    return '{"title": "A", "tags": [' + "[]," * (megabytes * 1_000_000 // 3) + "[]]}\n"


def flooded_calls(here, text):
    """Yields what is flooded, and the command that meets it. The cache is cold each time."""
    draft, team = here.home / "flood.json", here.project / ".dog/learnings/flood.json"
    search = ["sh", "-c", 'rm -rf ~/.dog/cache; exec "$0" search pnpm', LAUNCHER]
    here.save([{"title": "Use pnpm"}])
    team.parent.mkdir(parents=True)
    for name, path, command in (
        ("A draft", draft, [*REFUSED, "save", draft]),
        ("A plan", draft, [*REFUSED, "preview", draft]),
        ("A team file", team, search),
        ("A line of a store", here.store, search),
    ):
        path.write_text(text + (json.dumps({"title": "Use pnpm"}) if path == here.store else ""))
        yield name, command
        path.unlink()


def flood_rows():
    for megabytes in (3, 30):
        with place() as here:
            for name, command in flooded_calls(here, flood(megabytes)):
                times = [here.seconds(command) / here.seconds(FLOOR) for _ in range(3)]
                floors, peak = statistics.median(times), here.megabytes(command)
                yield name, f"{megabytes} MB", f"{floors:.1f}", f"{peak:.0f} MB"


def main():
    print_table(("Refusing `[[],[],…]` as", "Size", "Floors", "Peak memory"), flood_rows())


if __name__ == "__main__":
    main()
