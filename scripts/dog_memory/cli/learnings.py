"""`save` and `learn`."""

from __future__ import annotations

import os
import sys

from dog_memory.cli.output import warn
from dog_memory.cli.verbs import Call, Verb
from dog_memory.core.errors import DogError
from dog_memory.core.inbox import read_text
from dog_memory.core.text import excerpt
from dog_memory.learnings import display
from dog_memory.learnings.save import Saving, save, save_file, why_approval
from dog_memory.store.entry import GLOBAL, RULE, as_list
from dog_memory.store.memory import Memory

SAVE_USAGE = """\
dog save FILE [--json]

FILE, or - for stdin, holds a draft, an array of drafts, or one draft a line:
  {"title": "…", "body": "…", "tags": ["…"], "files": ["…"], "cues": ["…"]}
Only body or title is needed. A draft may add "kind": "rule", "triggers", "pinned": true,
"scope": "global", "keep_secrets": true, or "replaces": ID to update that entry; with no new text
it confirms or pins it. To save a plain sentence, use `dog learn`."""
LEARN_USAGE = """\
dog learn [TEXT…] [--tag T] [--file P] [--rule] [--pin] [--global] [--keep-secrets] [--json]

Saves TEXT, or without it what comes on stdin. Its first line is the title. After --, all is text.
  --tag T, --file P   a tag, or a file that it is about; each may be repeated
  --rule              it holds whatever the task, so every session starts with its title
  --pin               every session starts with all of it
  --global            it is for all your projects; the same as --scope global
  --keep-secrets      do not redact what looks like a secret"""
_OR_LEARN = 'To save a sentence, run: dog learn "TEXT"'
# What each switch of `learn` adds to the draft.
_SWITCHES: dict[str, dict[str, object]] = {
    "--rule": {"kind": RULE},
    "--pin": {"pinned": True},
    "--global": {"scope": GLOBAL},
    "--keep-secrets": {"keep_secrets": True},
}


def run_save(call: Call) -> None:
    source = " ".join(call.words)
    if source not in ("", "-") and not os.path.lexists(os.path.expanduser(source)):
        hint = f"There is no file {excerpt(source, 200)}. Write the JSON there first. {_OR_LEARN}"
        raise call.error(hint) if len(call.words) > 1 else DogError(hint)
    text = read_text(call.one("FILE"))
    if source == "-" and text[:1].isalpha():
        raise DogError(f"The input is not valid JSON. {_OR_LEARN}")
    memory = call.memory("Saving")
    _report(call, memory, save_file(memory, source, text))


def describe_save(call: Call) -> str:
    return why_approval(call.memory(), call.read_input(call.one("FILE")))


def run_learn(call: Call) -> None:
    text = " ".join(call.words)
    if text == "-" or not (text or sys.stdin.isatty()):
        text = read_text("-")
    if not text.strip():
        raise call.error("Give the TEXT to save")
    memory = call.memory("Saving")
    _report(call, memory, save(memory, _draft_of(call, text)))


def describe_learn(call: Call) -> str:
    text = " ".join(call.words).strip()
    is_input = text in ("", "-")
    effect = why_approval(call.memory(), _draft_of(call, "(its input)" if is_input else text))
    if is_input and call.has("--keep-secrets"):
        return f"Save its input as written, with any secret in it.\n{effect}".strip()
    return effect


def _draft_of(call: Call, text: str) -> dict[str, object]:
    tags = as_list(",".join(call.values("--tag") + call.values("--tags")))
    files = call.values("--file") + as_list(",".join(call.values("--files")))
    draft: dict[str, object] = {"body": text.strip(), "tags": tags, "files": files}
    draft["scope"] = call.value("--scope")
    for switch in filter(call.has, _SWITCHES):
        draft |= _SWITCHES[switch]
    return draft


def _report(call: Call, memory: Memory, savings: list[Saving]) -> None:
    call.reply(list(map(_as_json, savings)), display.saved_report(savings))
    secrets = display.secret_notices(savings) if call.has("--json") else []
    for notice in secrets + display.damage_notices(memory):
        warn(notice)


def _as_json(saving: Saving) -> dict[str, object]:
    reported = {
        "duplicate": saving.is_repeat,
        "related": [{"id": found.id, "title": found.entry["title"]} for found in saving.related],
        "replay": saving.replay and saving.replay.as_json(),
    }
    return saving.entry | {key: value for key, value in reported.items() if value}


SAVE = Verb(SAVE_USAGE, run_save, describe=describe_save)
LEARN = Verb(
    LEARN_USAGE,
    run_learn,
    switches=[*_SWITCHES, "--json"],
    options=["--tag", "--tags", "--file", "--files", "--scope"],
    describe=describe_learn,
)
