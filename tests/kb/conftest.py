import pytest

from tests.kb.library import Notes
from tests.support.repos import commit, git

THREE_NOTES = {
    "db/locks.md": "# Locks\n\nSet lock_timeout before ALTER TABLE.\n",
    "db/vacuum.md": "# Vacuum\n\nAutovacuum starves on hot tables.\n",
    "garden.md": "# Garden\n\nTomatoes want deep watering.\n",
}


@pytest.fixture
def notes(dog, tmp_path):
    """A registered plain folder with three notes."""
    return Notes(dog, tmp_path / "notes").write(THREE_NOTES).add()


@pytest.fixture
def tracked(notes):
    """The same, as a repository with one commit."""
    git(notes.folder, "init", "--quiet")
    commit(notes.folder)
    return notes
