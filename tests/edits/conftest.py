import pytest

from dog_memory.cli.edits import change_as_json
from dog_memory.core.project import find_project
from dog_memory.edits import apply as verbs
from dog_memory.store.memory import Memory


class Plans:
    """The three verbs for one project, called in this process."""

    def __init__(self, root):
        self.project = find_project(str(root))

    def preview(self, *changes):
        result = verbs.preview({"changes": list(changes)}, Memory(self.project))
        return [change_as_json(*each, self.project) for each in result.changes]

    def apply(self, *changes):
        return verbs.apply({"changes": list(changes)}, self.project)

    def undo(self, plan_id=None):
        return verbs.undo(plan_id, self.project)


@pytest.fixture
def plans(repo):
    return Plans(repo)
