"""A model that follows the keep-learning skill and its note-reader to the letter, and its costs."""

import json
import re
from collections import Counter

from tests.support.launcher import ROOT
from tests.support.markdown import as_received, follow
from tests.support.mock_api import agent, read, write

SKILL = "skills/keep-learning/SKILL.md"
READER = "agents/note-reader.md"
GUIDE = ROOT / "skills/keep-learning/references/distilling.md"
CUES = ROOT / "references/cues.md"
DRAFT = "~/.dog/inbox/${CLAUDE_SESSION_ID}-lane-K.json"
MOST_CALLS = 1000


def batches_in(request):
    texts = (each.text for each in request.tool_results if each.text.startswith('{"base"'))
    return [json.JSONDecoder().raw_decode(text)[0] for text in texts]


class ScriptedRun:
    """`answer` makes a draft of a batch's files."""

    def __init__(self, folder, answer):
        self.folder, self.answer = folder, answer
        # By lane; the main conversation is lane 0.
        self.calls = Counter()
        self.characters = Counter()

    def carry_out(self, client):
        with client.session() as session:
            self._steps_left = lambda: session._api.steps
            self.turn = session.say("/dog:keep-learning", [self._step] * MOST_CALLS)
        return self

    def _step(self, request):
        reply = self._read(request) if request.is_subagent else self._lead(request)
        blocks = reply if isinstance(reply, list) else [reply]
        written = ("".join(map(str, b.input.values())) for b in blocks if not isinstance(b, str))
        self.characters["written"] += sum(map(len, written))
        return reply

    def _run(self, request, file, verb, **fill):
        return follow(file, verb, {"PATH": self.folder, **fill})(request)

    def _lead(self, request):
        self.calls[0] += 1
        results = request.tool_results
        if not results:
            return follow(SKILL, "kb status")(request)
        if len(results) == 1:
            return self._run(request, SKILL, "kb scan")
        if "# Learning report" in results[-1].text:
            self._steps_left().clear()
            return results[-1].text
        lanes, each = re.search(r"Lanes: (\d+).*reader: (\d+)", results[1].text).groups()
        finished = re.findall(r"Lane (\d+) is finished", request.text)
        draft = as_received(DRAFT, request)
        readers = [
            agent(
                "dog:note-reader",
                f"Lane {k}/{lanes}, {each} batches, {draft.replace('-K.', f'-{k}.')}",
            )
            for k in range(1, int(lanes) + 1)
            if str(k) not in finished
        ]
        return readers or self._run(request, SKILL, "kb report")

    def _read(self, request):
        task = re.search(r"Lane ((\d+)/\d+), (\d+) batches, (\S+\.json)", request.text)
        lane, number, most, draft = task.groups()
        self.calls[int(number)] += 1
        results, batches = request.tool_results, batches_in(request)
        assert not [each.text for each in results if each.is_error]
        if not results:
            return [read(GUIDE), read(CUES), self._run(request, READER, "kb next", **{"K/N": lane})]
        is_done = results[-1].text.startswith("Recorded")
        if is_done or not batches[-1]["files"]:
            self.characters["read"] += sum(len(each.text) for each in results)
            return "More waits." if is_done else f"Lane {number} is finished."
        record = self._run(request, READER, "kb record", DRAFT=draft, **{"K/N": lane})
        if len(batches) == int(most):
            record.input["command"] = record.input["command"].partition(" --lane")[0]
        return [write(draft, self.answer(batches[-1]["files"])), record]
