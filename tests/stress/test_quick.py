"""A short, seeded share of `python3 -m tests.stress`."""

import pytest

from tests.stress.crowd import WRITERS, run_crowd
from tests.stress.full_disk import on_a_small_disk
from tests.stress.hand_edits import race_often
from tests.stress.kills import kill_often
from tests.stress.operations import OPERATIONS
from tests.support.stores import require_bubblewrap


def test_a_hand_edit_that_races_a_command_is_kept(tmp_path):
    assert race_often(tmp_path, seed=1, races=4)["races"] == 4


@pytest.mark.slow
@pytest.mark.parametrize("name", OPERATIONS)
def test_a_kill_loses_nothing(tmp_path, name):
    kills = 1 if name == "index" else 5
    assert kill_often(OPERATIONS[name], tmp_path, seed=1, kills=kills)["kills"] == kills


@pytest.mark.slow
def test_a_full_disk_loses_nothing(tmp_path):
    require_bubblewrap()
    counts = on_a_small_disk(OPERATIONS, tmp_path / "disk", seed=1, rooms=[0, 3])
    never_refused = {name for name in OPERATIONS if not counts[name]["refused"]}
    # An index is then built in memory, and a purge may free the room that it needs.
    assert never_refused <= {"index", "purge"}


@pytest.mark.slow
def test_a_crowd_loses_nothing(tmp_path):
    assert run_crowd(tmp_path, seed=1, saves=2)["saves"] == 2 * WRITERS
