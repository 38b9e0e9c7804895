import pytest

from dog_memory.cli import verbs
from dog_memory.core import jsonl
from dog_memory.core.project import find_project


class Plans:
    """The three verbs for one project, called in this process. Each gives what --json would."""

    def __init__(self, root):
        self.project = find_project(str(root))
        self._file = root / ".git/plan.json"

    def preview(self, *changes):
        return self._run("preview", self._written(changes))["changes"]

    def apply(self, *changes):
        return self._run("apply", self._written(changes))

    def undo(self, *plan_id):
        return self._run("undo", *plan_id)

    def dialog(self, verb, plan=None):
        call = self._call(verb, *([] if plan is None else ["-"]))
        call.read_input = lambda _: plan
        return call.verb.describe(call)

    def _written(self, changes):
        self._file.write_bytes(jsonl.line_for(changes))
        return str(self._file)

    def _call(self, *argv):
        call = verbs.parse(argv)
        call.known_project = self.project
        return call

    def _run(self, *argv):
        call, replies = self._call(*argv), []
        call.reply = lambda facts, _: replies.append(facts)
        call.verb.run(call)
        return replies[0]


@pytest.fixture
def plans(repo):
    return Plans(repo)
