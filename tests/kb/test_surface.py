"""What hooks ask of the knowledge bases."""

import shutil

from dog_memory.core.project import find_project
from dog_memory.kb import surface
from dog_memory.kb.ledger import Ledger
from dog_memory.search.query import Query
from dog_memory.search.rank import rank
from tests.kb.library import kept_at


def test_summaries_are_offered_only_while_their_index_is_current(notes, repo, home):
    notes.learn()
    project = find_project(str(repo))
    shutil.rmtree(home / ".dog/cache")
    assert surface.summary_scope(project) is None
    assert not surface.has_match(project, "tomatoes")

    surface.refresh_summaries()

    scope = surface.summary_scope(project)
    (hit,) = rank([scope], Query("garden", [scope.index]), 5)
    assert surface.summary_at(scope, hit.row)["path"] == "garden.md"


def test_an_index_that_is_being_written_is_passed_over(notes, repo):
    notes.learn()
    writer = Ledger().index
    writer.db.execute("BEGIN EXCLUSIVE")
    project = find_project(str(repo))
    assert surface.summary_scope(project) is None
    assert surface.has_match(project, "tomatoes")
    writer.close()


def test_a_damaged_config_surfaces_nothing(notes, repo):
    kept_at("config.json").write_text("{")
    assert surface.visible_bases(find_project(str(repo))) == []
