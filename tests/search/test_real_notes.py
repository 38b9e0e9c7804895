"""Quality on real notes does not fall below what docs/benchmarks.md reports."""

import pytest

from tests.benchmarks import corpus, tasks, week
from tests.benchmarks.measuring import place
from tests.benchmarks.quality import hit_rates, recall_rates, searcher

pytestmark = [pytest.mark.usefixtures("shared_data"), pytest.mark.slow]


@pytest.mark.parametrize(("with_cues", "floors"), [(True, (0.97, 0.85)), (False, (0.87, 0.7))])
def test_search_finds_the_wanted_note(with_cues, floors):
    with place() as here:
        here.save(corpus.learnings(with_cues))
        rates = hit_rates(searcher(here), corpus.queries())
    assert all(rate >= floor for rate, floor in zip(rates, floors)), rates


def test_the_prompt_hook_recalls_and_otherwise_stays_silent():
    recalled, quiet = recall_rates(200, corpus.queries())
    assert recalled >= 0.90 and quiet >= 0.95


def test_real_tasks_are_helped_and_other_projects_prompts_get_nothing():
    with place() as here:
        rates = tasks.task_rates(here)
        assert rates["title"][0] >= 0.60 and rates["full"][0] >= 0.75, rates
        assert min(helpful for _, helpful in rates.values()) >= 0.40, rates
        assert tasks.silence(here) >= 0.92


def test_lessons_come_in_time_however_much_else_is_saved():
    assert week.week(others=10) >= 30
    assert week.week(218, notes=370, marks_rules=True, place_of_lessons="scattered") >= 26
