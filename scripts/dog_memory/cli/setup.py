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
_HOST = " hook --host codex"
_NOT_IN_CODEX = ("UserPromptExpansion", "PostToolUseFailure")
_END_OF_SKILL = "<!-- `dog setup codex` wrote all above this line, and rewrites it. -->\n"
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

Files = dict[str, "bytes | None"]  # What each is to hold; None if it is not to exist.


def run_setup(call: Call) -> None:
    changes = _changes_for(call)
    _write(changes)
    lines = _as_lines(changes, "Wrote", "Removed")
    if call.has("--remove"):
        lines.append("dog is out of Codex. Your memory is as it was.")
    else:
        lines.append(
            "dog is set up in Codex. When it next starts, Codex will ask you to trust the hooks;"
            " until you do, they do not run."
        )
    call.reply({"host": "codex", "changed": list(changes), "notes": lines}, lines)


def describe_setup(call: Call) -> str:
    aim = "Add dog's hooks and skill to Codex, and keep what is there."
    if call.has("--remove"):
        aim = "Take dog's hooks and skill out of Codex, and keep the rest."
    return "\n".join([aim, *_as_lines(_changes_for(call), "Writes", "Removes")])


def launcher_path() -> str:
    return dog_home("bin", "dog")


def follow_update() -> None:
    """Point a launcher and a skill that were set up at this version. The hooks stay as trusted."""
    if os.path.exists(_skill_path()) and os.path.exists(launcher_path()):
        _write(_changed(_own_files()))


def state_in_codex() -> tuple[str, list[str]]:
    """How it is set up, and its faults."""
    if not os.path.exists(launcher_path()) and encode(_HOST) not in _read(_hooks_path()):
        return "not set up", []
    present, wanted = jsonl.read_json(_hooks_path()), _own_files()
    faults = [f"{with_tilde(path)} is missing" for path in wanted if not os.path.exists(path)]
    if _with_hooks(present) != present:
        faults.append(f"{with_tilde(_hooks_path())} lacks some of dog's hooks")
    if not faults and run([launcher_path(), "--version"], timeout=20)[0] != 0:
        faults.append(f"{with_tilde(launcher_path())} does not start dog")
    mend = f"so dog does not fully work in Codex. Run {remedy('setup codex')}"
    return "incomplete" if faults else "set up", [f"{fault}, {mend}" for fault in faults]


def _changes_for(call: Call) -> Files:
    if call.one("host") != "codex":
        raise call.error(f'dog can be set up in codex, not in "{call.words[0]}"')
    path, as_found = _hooks_path(), state_path("codex-hooks.json")
    before, present = _read(path), jsonl.read_json(path)
    others = _without_hooks(present)
    if not call.has("--remove"):
        wanted = _with_hooks(present)
        files = _own_files() | ({} if wanted == present else {path: _as_json(wanted, before)})
        return _changed(({as_found: before or None} if others == present else {}) | files)
    files = dict.fromkeys([*reversed(_own_files()), as_found])
    files[_skill_path()] = encode(_added_to_skill()) or None
    if others != present:  # If nothing else has changed, the file gets its very bytes back.
        is_as_found = _with_hooks(jsonl.read_json(as_found)) == present
        files[path] = (_read(as_found) or None) if is_as_found else _as_json(others, before)
    return _changed(files)


def _own_files() -> Files:
    skill, is_versioned = _skill_path(), re.fullmatch(r"v?\d+\.\d.*|[0-9a-f]{7,}", PLUGIN.name)
    versions = shlex.quote(str(PLUGIN.parent)) + "/*" if is_versioned else ""
    launcher = _LAUNCHER.format(folder=shlex.quote(str(PLUGIN)), versions=versions)
    reference = "references/triggers.md"
    text = decode(_read(PLUGIN / "references/codex-skill.md")).replace(
        "$DOG", shlex.quote(launcher_path())
    )
    text = text.replace("name: dog", f"name: {Path(skill).parent.name}", 1)
    return {
        launcher_path(): encode(launcher),
        skill: encode(f"{text}\n{_END_OF_SKILL}{_added_to_skill()}"),
        str(Path(skill).parent / reference): _read(PLUGIN / reference),
    }


def _skill_path() -> str:
    """The one that dog wrote, or else a free one: a skill of the user's may be called dog."""
    paths = [Path.home() / ".agents/skills" / name / "SKILL.md" for name in ("dog", "dog-memory")]
    usable = [path for path in paths if encode(_END_OF_SKILL.strip()) in _read(path)]
    usable += [path for path in paths if not path.exists()]
    if not usable:
        raise DogError(f"{paths[0]} and {paths[1]} are not dog's. Rename one of those skills.")
    return str(usable[0])


def _added_to_skill() -> str:
    text = decode(_read(_skill_path()), lossy=True)
    return text.partition(_END_OF_SKILL.strip())[2].lstrip("\r\n")


def _hooks_path() -> str:
    folder = os.environ.get("CODEX_HOME") or os.path.join("~", ".codex")
    return os.path.join(os.path.abspath(os.path.expanduser(folder)), "hooks.json")


def _with_hooks(settings: dict[str, Any]) -> dict[str, Any]:
    """Claude Code's hooks serve. Codex trusts a hook by its place, so others keep theirs."""
    hooks = dict(_without_hooks(settings).get("hooks", {}))
    for event, [group] in jsonl.read_json(str(PLUGIN / "hooks/hooks.json"))["hooks"].items():
        if "matcher" in group:
            group["matcher"] = group["matcher"].replace("(", "(apply_patch|web.*|read_mcp.*|", 1)
        for hook in group["hooks"]:
            flags = hook["command"].partition(" hook")[2]
            hook["command"] = shlex.quote(launcher_path()) + _HOST + flags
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
    return {path: data for path, data in files.items() if (data or b"") != _read(path)}


def _write(changes: Files) -> None:
    for path, data in changes.items():
        if data is not None:
            write_atomically(path, data)
        elif remove(path):
            with suppress(OSError):  # Only a folder that is now empty goes.
                os.rmdir(os.path.dirname(path))
    if os.path.exists(launcher_path()):
        os.chmod(launcher_path(), 0o700)


def _as_lines(changes: Files, writes: str, removes: str) -> list[str]:
    paths = (path for path in changes if not path.startswith(state_path()))
    return [f"{removes if changes[path] is None else writes} {with_tilde(path)}" for path in paths]


SETUP = Verb(USAGE, run_setup, switches=["--remove", "--json"], describe=describe_setup)
