"""A week of work on `clack`, a Python library for command lines. Model-written.

These were committed before the lessons' texts and cues. Do not reword one to help recall.
"""

from collections import namedtuple

# `needs` names the lessons that must have come by the end of the turn. `files` are read in it.
Turn = namedtuple("Turn", "prompt needs files command error", defaults=((), (), "", ""))

TYPES, CORE, TERMUI = (f"src/clack/{name}.py" for name in ("types", "core", "termui"))

# Each day is a new session.
DAYS = [
    [
        Turn("add a Duration param type", ["old-python", "exports"], [TYPES]),
        Turn("write tests for it", ["runner"], ["tests/test_types.py"]),
        Turn("is it green?", ["tox"]),
        Turn("document it", ["docs"], ["docs/parameters.rst"]),
        Turn("commit that", ["commits", "changelog"]),
    ],
    [
        Turn("the progress bar flickers on windows, have a look", ["windows"], [TERMUI]),
        Turn("could we just use rich for this?", ["dependencies"]),
        Turn("ok fix it by hand then", ["old-python"], [TERMUI]),
        Turn(
            "run the suite",
            ["tox"],
            command="tox -e py",
            error="FAILED tests/test_utils.py::test_echo - UnicodeEncodeError: 'ascii' codec",
        ),
        Turn("open a PR", ["branches", "changelog"]),
    ],
    [
        Turn("rename resultcallback to result_callback", ["deprecation"], [CORE]),
        Turn("tidy up the type hints in there", ["old-python"], [CORE]),
        Turn("what does this function do?", [], [CORE]),
        Turn(
            "do the docs still build?",
            ["docs"],
            command="sphinx-build docs docs/_build",
            error="Theme error: no theme named 'clack' found",
        ),
        Turn("ship it", ["commits", "branches"]),
    ],
    [
        Turn("let options read their defaults from a toml file", ["dependencies", "old-python"]),
        Turn("make the loader public", ["exports"], ["src/clack/__init__.py"]),
        Turn("cover the empty file case", ["runner"], ["tests/test_options.py"]),
        Turn("thanks, looks good"),
        Turn("check everything and commit", ["tox", "commits"]),
    ],
    [
        Turn("drop the old autocompletion argument", ["deprecation", "changelog"], [CORE]),
        Turn("colors are off in cmd.exe", ["windows"], ["src/clack/_compat.py"]),
        Turn("what's left on the list?"),
        Turn("cut 8.2.0", ["release", "changelog", "branches"]),
        Turn("get it on pypi", ["release"]),
    ],
]
