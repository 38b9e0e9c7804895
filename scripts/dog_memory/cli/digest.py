"""dog digest"""

from __future__ import annotations

import os

from dog_memory.cli.verbs import Call, Verb
from dog_memory.session import locating, report
from dog_memory.session.digest import digest_of

USAGE = """dog digest [--transcript FILE] [--past] [--json]

Shows what the user typed, which commands failed and what worked next, and the files edited.
  --transcript FILE  read this transcript instead of the running session's
  --past             read all this project's sessions, and group repeated corrections"""


def run_digest(call: Call) -> None:
    call.none()
    named = [locating.named_transcript(path) for path in call.values("--transcript")]
    if call.has("--past"):
        from dog_memory.session.repeats import repeats_in

        project = call.project()
        transcripts = map(os.path.realpath, [*locating.project_transcripts(project), *named])
        digest = digest_of(list(dict.fromkeys(transcripts)))
        repeats = repeats_in(digest.prompts, project)
    else:
        digest, repeats = digest_of(named or [locating.current_transcript()]), None
    call.reply(report.as_json(digest, repeats), report.as_text(digest, repeats))


DIGEST = Verb(USAGE, run_digest, switches=("--past", "--json"), options=("--transcript",))
