"""What the launcher runs. Any Python can parse this, so one that will not do leaves quietly."""

import os
import sys

OLDEST_PYTHON = (3, 9)

if sys.version_info[:2] < OLDEST_PYTHON:
    sys.exit(1)
try:
    # Most hooks never need SQLite, so for them it is only looked for.
    is_hook = sys.argv[1:2] == ["hook"]
    for name in ("sqlite3", "_sqlite3"):
        if not (is_hook and any(finder.find_spec(name, None) for finder in sys.meta_path)):
            __import__(name)
except ImportError:
    sys.exit(1)

# Isolated mode leaves this folder off the path. At its end, it does not slow every other import.
sys.path.append(os.path.dirname(os.path.abspath(__file__)))

from dog_memory.cli.main import main  # noqa: E402

main()
