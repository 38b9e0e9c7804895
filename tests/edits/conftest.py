import pytest

from dog_memory.core.project import find_project
from dog_memory.edits import apply as verbs
from dog_memory.edits.report import finding_as_json


class Door:
    """The three verbs for one project, called in this process."""

    def __init__(self, root):
        self.project = find_project(str(root))

    def preview(self, *changes, extra=()):
        result = verbs.preview({"changes": list(changes)}, self.project, extra)
        return [finding_as_json(finding, self.project) for finding in result.findings]

    def apply(self, *changes):
        return verbs.apply({"changes": list(changes)}, self.project)

    def undo(self, plan_id=None):
        return verbs.undo(plan_id, self.project)


@pytest.fixture
def door(repo):
    return Door(repo)
