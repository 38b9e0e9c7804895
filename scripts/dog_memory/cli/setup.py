"""`setup codex`: dog's hooks and skill in Codex's files, and a launcher that outlasts updates."""

from __future__ import annotations

import json
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

from dog_memory.cli.verbs import Call, Verb
from dog_memory.core import jsonl
from dog_memory.core.errors import DogError, remedy
from dog_memory.core.files import remove, write_atomically
from dog_memory.core.paths import dog_home, state_path, with_tilde
from dog_memory.core.programs import run
from dog_memory.core.text import decode, encode

USAGE = """\
dog setup codex [--remove] [--json]

Adds dog's hooks, and a skill for saving and searching, to Codex, and keeps what is there.
  --remove   take exactly that out again"""
PLUGIN = Path(__file__).resolve().parents[3]
_PLUGINS_HOOKS = PLUGIN / "hooks/hooks.json"
_HOST = " hook --host codex"
_NOT_IN_CODEX = ("UserPromptExpansion", "PostToolUseFailure")
_END_OF_SKILL = b"<!-- `dog setup codex` wrote all above this line, and rewrites it. -->"
_SET_UP = """\
dog is set up in Codex. When it next starts, Codex will ask you to trust the hooks; until you do, \
they do not run."""
_LAUNCHER = """\
#!/bin/sh
# `dog setup codex` wrote this. It starts dog, or the version that an update put beside it.
folder={folder}
for other in {versions}; do
    [ -f "$other/scripts/dog" ] && ! [ -e "$other/.orphaned_at" ] || continue
    [ -f "$folder/scripts/dog" ] && ! [ -e "$folder/.orphaned_at" ] || folder=$other
    [ "$other" -nt "$folder" ] && folder=$other
done
[ -f "$folder/scripts/dog" ] && exec "$folder/scripts/dog" "$@"
echo "dog is no longer in $folder. Start Claude Code once, or run: dog setup codex" >&2
exit 1
"""

Files = dict[str, bytes]  # What each is to hold. One that is to hold nothing is removed.


def run_setup(call: Call) -> None:
    changes = _changes_for(call)
    _write(changes)
    done = "dog is out of Codex. Your memory is as it was." if call.has("--remove") else _SET_UP
    lines = [*_as_lines(changes, "Wrote", "Removed"), done]
    call.reply({"host": "codex", "changed": list(changes), "notes": lines}, lines)


def describe_setup(call: Call) -> str:
    aim = "Add dog's hooks and skill to Codex, and keep what is there."
    if call.has("--remove"):
        aim = "Take dog's hooks and skill out of Codex, and keep the rest."
    return "\n".join([aim, *_as_lines(_changes_for(call), "Writes", "Removes")])


def follow_update() -> None:
    """Point a launcher and a skill that were set up at this version. The hooks stay as trusted."""
    if _END_OF_SKILL in _read(_skill_path()) and os.path.exists(_launcher_path()):
        _write(_changed(_own_files()))


def state_in_codex() -> tuple[str, list[str]]:
    """How it is set up, and its faults."""
    if not os.path.exists(_launcher_path()) and encode(_HOST) not in _read(_hooks_path()):
        return "not set up", []
    present, wanted = jsonl.read_json(_hooks_path()), _own_files()
    faults = [f"{with_tilde(path)} is missing" for path in wanted if not os.path.exists(path)]
    if _PLUGINS_HOOKS.exists() and _with_hooks(present) != present:
        faults.append(f"{with_tilde(_hooks_path())} lacks some of dog's hooks")
    if not faults and run([_launcher_path(), "--version"], timeout=20)[0] != 0:
        faults.append(f"{with_tilde(_launcher_path())} does not start dog")
    mend = f"so dog does not fully work in Codex. Run {remedy('setup codex')}"
    return "incomplete" if faults else "set up", [f"{fault}, {mend}" for fault in faults]


def _changes_for(call: Call) -> Files:
    if call.one("host") != "codex":
        raise call.error(f'dog can be set up in codex, not in "{call.words[0]}"')
    if not _PLUGINS_HOOKS.exists():
        raise DogError("A dog that pip installed has no hooks. Run scripts/dog of a clone instead.")
    path, as_found = _hooks_path(), state_path("codex-hooks.json")
    before, present = _read(path), jsonl.read_json(path)
    others = _without_hooks(present)
    if not call.has("--remove"):
        wanted = _with_hooks(present)
        files = _own_files() | ({} if wanted == present else {path: _as_json(wanted, before)})
        return _changed(({as_found: before} if others == present else {}) | files)
    files = dict.fromkeys([*reversed(_own_files()), as_found], b"")
    files[_skill_path()] = _added_to_skill()
    if others != present:  # If nothing else has changed, the file gets its very bytes back.
        is_as_found = _with_hooks(jsonl.read_json(as_found)) == present
        files[path] = _read(as_found) if is_as_found else _as_json(others, before)
    return _changed(files)


def _own_files() -> Files:
    is_versioned = re.fullmatch(r"v?\d.*|[0-9a-f]{7,}", PLUGIN.name)
    versions = shlex.quote(str(PLUGIN.parent)) + "/*" if is_versioned else ""
    launcher = _LAUNCHER.format(folder=shlex.quote(str(PLUGIN)), versions=versions)
    skill = _read(PLUGIN / "references/codex-skill.md").replace(b"$DOG", encode(_launcher()))
    skill = skill.replace(b"$CUES", _read(PLUGIN / "references/cues.md").strip())
    return {
        _launcher_path(): encode(launcher),
        dog_home("bin", ".gitignore"): b"*\n",  # ~/.dog may be a repository.
        _skill_path(): skill + b"\n" + _END_OF_SKILL + b"\n" + _added_to_skill(),
        _skill_path("references/triggers.md"): _read(PLUGIN / "references/triggers.md"),
    }


def _added_to_skill() -> bytes:
    """What the user wrote below dog's part, or all that the file holds if it has none."""
    return _read(_skill_path()).rpartition(_END_OF_SKILL)[2].lstrip(b"\r\n")


def _launcher_path() -> str:
    return dog_home("bin", "dog")


def _launcher() -> str:
    return shlex.quote(_launcher_path())


def _skill_path(name: str = "SKILL.md") -> str:
    return str(Path.home() / ".agents/skills/dog-memory" / name)


def _hooks_path() -> str:
    folder = os.environ.get("CODEX_HOME") or os.path.join("~", ".codex")
    return os.path.join(os.path.abspath(os.path.expanduser(folder)), "hooks.json")


def _with_hooks(settings: dict[str, Any]) -> dict[str, Any]:
    """Claude Code's hooks serve. Codex trusts a hook by its place, so others keep theirs."""
    hooks = dict(_without_hooks(settings).get("hooks", {}))
    for event, [group] in jsonl.read_json(str(_PLUGINS_HOOKS))["hooks"].items():
        if "matcher" in group:
            group["matcher"] = group["matcher"].replace("(", "(apply_patch|web.*|read_mcp.*|", 1)
        for hook in group["hooks"]:
            flags = hook["command"].partition(" hook")[2]
            hook["command"] = _launcher() + _HOST + flags
        present = settings.get("hooks", {}).get(event, [])
        if event not in _NOT_IN_CODEX:
            hooks[event] = present if group in present else [*hooks.get(event, []), group]
    return settings | {"hooks": hooks}


def _without_hooks(settings: dict[str, Any]) -> dict[str, Any]:
    hooks = {}
    try:
        for event, groups in settings.get("hooks", {}).items():
            kept = []
            for group in groups:
                others = [hook for hook in group["hooks"] if _HOST not in hook.get("command", "")]
                if others or not group["hooks"]:
                    kept.append(group | {"hooks": others})
            if kept or not groups:
                hooks[event] = kept
    except (AttributeError, KeyError, TypeError):
        raise DogError(f"{_hooks_path()} does not list hooks as Codex does. Mend it.") from None
    return settings | {"hooks": hooks} if "hooks" in settings else settings


def _as_json(settings: dict[str, Any], before: bytes) -> bytes:
    indent = [*re.findall(r"\n([ \t]+)", decode(before)), "  "][0]
    return encode(json.dumps(settings, ensure_ascii=False, indent=indent) + "\n")


def _read(path: str | Path) -> bytes:
    return Path(path).read_bytes() if os.path.isfile(path) else b""


def _changed(files: Files) -> Files:
    return {path: data for path, data in files.items() if data != _read(path)}


def _write(changes: Files) -> None:
    for path, data in changes.items():
        if data:
            write_atomically(path, data, 0o700 if path == _launcher_path() else 0o600)
        elif remove(path):
            with suppress(OSError):  # Only a folder that is now empty goes.
                os.rmdir(os.path.dirname(path))


def _as_lines(changes: Files, writes: str, removes: str) -> list[str]:
    paths = (path for path in changes if not path.startswith(state_path()))
    return [f"{writes if changes[path] else removes} {with_tilde(path)}" for path in paths]


SETUP = Verb(USAGE, run_setup, switches=["--remove", "--json"], describe=describe_setup)
