"""The twelve lessons that the week needs. Model-written, after the prompts were fixed."""

LESSONS = {
    "old-python": {
        "title": "The code must run on Python 3.7",
        "body": "No walrus, no positional-only arguments, no builtin generics such as list[int].",
        "tags": ["python"],
        "cues": ["SyntaxError on an old interpreter", "which language features are allowed"],
    },
    "exports": {
        "title": "Re-export every public name from clack/__init__.py",
        "body": "Write `from .types import Choice as Choice`, or type checkers call it private.",
        "tags": ["api"],
        "files": ["src/clack/__init__.py"],
        "cues": ["adding a new public class or function", "module has no attribute"],
    },
    "runner": {
        "title": "Tests invoke commands through the runner fixture",
        "body": "Never start a subprocess or patch sys.argv. The fixture isolates stdin and env.",
        "tags": ["pytest"],
        "files": ["tests/test_*.py"],
        "cues": ["writing a test for a command", "capture the output of a CLI in a test"],
    },
    "tox": {
        "title": "Check work with tox -e py,typing,style, not bare pytest",
        "body": "CI runs all three, and tox sets the UTF-8 locale that the echo tests need.",
        "tags": ["tox", "ci"],
        "cues": ["run the test suite", "passes locally but fails in CI", "UnicodeEncodeError"],
    },
    "docs": {
        "title": "Docs build only with tox -e docs",
        "body": "It installs the theme, and treats Sphinx's warnings as errors as CI does.",
        "tags": ["sphinx", "docs"],
        "files": ["docs"],
        "cues": ["editing the documentation", "no theme named", "preview an rst page"],
    },
    "commits": {
        "title": "Commit subjects are lower case, with no prefix",
        "body": "No feat: or fix:, no full stop, at most 50 characters.",
        "tags": ["git"],
        "cues": ["writing a commit message", "conventional commits"],
    },
    "changelog": {
        "title": "Every user-visible change gets a line in CHANGES.rst",
        "body": "Put it under the unreleased version, and end it with the :pr: role.",
        "tags": ["changelog"],
        "files": ["CHANGES.rst"],
        "cues": ["before opening a pull request", "release notes", "finishing a feature"],
    },
    "windows": {
        "title": "Windows consoles get ANSI codes through colorama",
        "body": "Write with echo(), which wraps the stream. Raw writes show escape codes there.",
        "tags": ["windows", "terminal"],
        "files": ["src/clack/_compat.py"],
        "cues": ["garbled colours in PowerShell", "cursor movement in the terminal"],
    },
    "dependencies": {
        "title": "No new runtime dependencies",
        "body": "Pip and other installers vendor this library. Use the standard library.",
        "tags": ["packaging"],
        "files": ["setup.cfg"],
        "cues": ["adding a third-party package", "pip install a library for a feature"],
    },
    "branches": {
        "title": "Fixes go to the stable branch, features to main",
        "body": "Open a pull request against the right one. Stable is merged into main afterwards.",
        "tags": ["git", "github"],
        "cues": ["which base branch for a PR", "pushing finished work"],
    },
    "deprecation": {
        "title": "A public name is deprecated for one release before it goes",
        "body": "Keep the old name working, with a DeprecationWarning that says what replaces it.",
        "tags": ["api"],
        "cues": ["renaming a method", "removing a parameter", "backwards compatibility"],
    },
    "release": {
        "title": "Releases are published by pushing a signed tag",
        "body": "Set __version__, then git tag -s. The workflow uploads to PyPI; do not run twine.",
        "tags": ["release", "pypi"],
        "cues": ["bump the version", "upload a new version of the package"],
    },
}
# Those that hold whatever the task.
RULES = ("old-python", "tox", "commits", "changelog", "dependencies", "branches", "deprecation")
