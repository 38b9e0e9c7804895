"""Imports point down the layers, and out only to the standard library."""

import ast
import importlib.util
import json
import re
import subprocess
import sys
from collections import Counter

import pytest

from tests.support.launcher import ROOT

SOURCE = ROOT / "scripts"
MODULES = sorted(SOURCE.glob("dog_memory/**/*.py"))

# Top first. Of two packages in one layer, only one may import the other.
LAYERS = [
    ("cli", "hooks"),
    ("sync",),
    ("recall",),
    ("kb",),
    ("formats",),
    ("learnings",),
    ("triggers",),
    ("session",),
    ("edits",),
    ("store",),
    ("search",),
    ("core",),
]
DEPTH = {package: depth for depth, packages in enumerate(LAYERS) for package in packages}
WINDOWS_ONLY = {"msvcrt"}


def imports_of(path):
    """The absolute names that a module imports, inside functions too."""
    package = ".".join(path.relative_to(SOURCE).parent.parts)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def packages_used_by(package):
    files = SOURCE.glob(f"dog_memory/{package}/**/*.py")
    names = {tuple(name.split(".")) for path in files for name in imports_of(path)}
    return {name[1] for name in names if name[0] == "dog_memory"} & set(DEPTH) - {package}


def test_every_package_has_a_place_in_the_layers():
    packages = {path.relative_to(SOURCE).parts[1] for path in MODULES}
    assert packages - {"__init__.py", "__main__.py"} == set(DEPTH)


@pytest.mark.parametrize("package", DEPTH)
def test_imports_point_down(package):
    for used in packages_used_by(package):
        assert DEPTH[used] >= DEPTH[package], f"{package} imports {used}, which is above it"
        assert package not in packages_used_by(used), f"{package} and {used} import each other"


def test_only_the_standard_library_is_imported():
    names = {name.partition(".")[0] for path in MODULES for name in imports_of(path)}
    assert "json" in names
    # With -I -S, as the launcher runs it, Python sees nothing but the standard library.
    unknown = (
        "import importlib.util as u, sys; print(*(n for n in sys.argv[1:] if not u.find_spec(n)))"
    )
    command = [sys.executable, "-I", "-S", "-c", unknown, *names - {"dog_memory", *WINDOWS_ONLY}]
    assert subprocess.check_output(command, text=True).split() == []


def test_package_init_files_hold_only_a_docstring():
    for folder in {path.parent for path in MODULES}:
        module = ast.parse((folder / "__init__.py").read_bytes())
        assert ast.get_docstring(module) and len(module.body) == 1, folder


def test_sql_stands_in_seven_files_at_most():
    statement = re.compile(
        r"\b(SELECT|INSERT|DELETE FROM|CREATE TABLE|PRAGMA|WHERE|ORDER BY)\b|\.db\."
    )
    with_sql = {
        path.relative_to(SOURCE / "dog_memory").as_posix()
        for path in MODULES
        if statement.search(path.read_text(encoding="utf-8"))
    }
    assert 0 < len(with_sql) <= 7
    assert {path for path in with_sql if not path.startswith(("store/", "search/"))} == {
        "kb/fulltext.py"
    }


def test_no_two_classes_have_one_name():
    trees = (ast.parse(path.read_bytes()) for path in MODULES)
    names = Counter(n.name for tree in trees for n in tree.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_hooks_searches_and_saves_load_no_costly_module(dog, repo):
    def loaded_by(*arguments, **fields):
        command = [sys.executable, "-I", "-S", "-X", "importtime", SOURCE / "main.py", *arguments]
        given = json.dumps({"session_id": "s", "cwd": str(repo), **fields})
        done = subprocess.run(command, input=given, cwd=repo, capture_output=True, text=True)
        assert done.returncode == 0 and "dog_memory" in done.stderr
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    dog.save("Never force-push", triggers=[{"run": "git push -f", "wrong": "git push -f"}])
    shell = {"tool_name": "Bash", "tool_input": {"command": "git status"}}
    saving = loaded_by("save", "-", title="The lockfile is frozen", files=["README.md"])
    loaded = loaded_by("search", "lockfile")
    loaded |= loaded_by("hook", hook_event_name="SessionStart", source="startup")
    loaded |= loaded_by("hook", hook_event_name="UserPromptSubmit", prompt="frozen lockfile")
    loaded |= loaded_by("hook", hook_event_name="PreToolUse", **shell)
    assert not (saving | loaded) & {"argparse", "dataclasses", "pathlib", "subprocess", "typing"}
    assert "contextlib" not in loaded
    assert "sqlite3" not in loaded_by("hook", hook_event_name="PreToolUse", **shell)
