"""Prints the tables of docs/benchmarks.md. Run: python3 -m tests.benchmarks"""

from tests.benchmarks import (
    digest,
    growth,
    knowledge,
    learning,
    page,
    quality,
    releases,
    speed,
    tasks,
    triggers,
    week,
)

for benchmark in (quality, tasks, week, triggers, speed, knowledge, learning, growth, digest, page):
    benchmark.main()
releases.main()
