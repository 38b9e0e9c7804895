"""dog digest"""

from __future__ import annotations

import os

from dog_memory.cli.verbs import Call, Verb
from dog_memory.session import report, transcript
from dog_memory.session.digest import corrections_in, digest_of, find_failed_rules

USAGE = """dog digest [--transcript FILE] [--past] [--json]

Shows what the user typed, which commands failed and what worked next, and the files edited.
  --transcript FILE  read this transcript instead of the running session's
  --past             read all this project's sessions, and group repeated corrections"""


def run_digest(call: Call) -> None:
    call.none()
    paths = [transcript.named_transcript(path) for path in call.values("--transcript")]
    if call.has("--past"):
        every = map(os.path.realpath, [*transcript.project_transcripts(call.project()), *paths])
        digest = digest_of(list(dict.fromkeys(every)))
    else:
        digest = digest_of(paths or [transcript.current_transcript()])
    if groups := corrections_in(digest.prompts):
        find_failed_rules(groups, call.memory())
    repeats = [each for each in groups if len(each.prompts) > 1] if call.has("--past") else None
    call.reply(report.as_json(digest, repeats), report.as_text(digest, repeats))


DIGEST = Verb(USAGE, run_digest, switches=("--past", "--json"), options=("--transcript",))
