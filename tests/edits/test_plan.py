import pytest

from dog_memory.core.errors import DogError
from dog_memory.edits.plan import Plan
from tests.edits.plans import rule, skill


@pytest.mark.parametrize(
    "plan",
    [
        {"changes": [rule()]},
        [rule()],
        rule(),
        {"To": " Project", "section": "## Tools ", "text": "\r\n  Use pnpm.\r\n", "replaces": None},
    ],
)
def test_spellings_of_one_plan(plans, plan):
    assert [edit.after for edit in Plan(plan, plans.project).edits] == [
        b"## Tools\n\n- Use pnpm.\n"
    ]


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"change": []}, "no list of changes"),
        (["text"], "Change 1: it is not an object"),
        ([rule(), rule(to="team")], 'Change 2: "to" must be one of'),
        ([rule(7)], '"text" must be a string'),
        ([rule(" ")], '"text" is missing'),
        ([rule(None, replaces="Old.")], '"text" is missing'),
        ([rule("<!-- hidden -->")], '"text" is missing'),
        ([rule("```\nmake")], "never closes"),
        ([rule("a\x1b[2Kb")], r"U\+001B"),
        ([rule("a" * 70_000)], "limit of 64 KB"),
        ([rule()] * 101, "limit of 100 changes"),
        ([skill(name="../up")], "lowercase letters"),
        ([skill(scope="team")], "project or personal"),
    ],
)
def test_a_bad_plan_is_refused_with_its_cause(plans, plan, cause):
    with pytest.raises(DogError, match=cause):
        Plan(plan, plans.project)


def test_a_misspelt_key_draws_a_warning(plans):
    assert '"replace" is unknown' in plans.preview(rule(replace="Old."))[0]["warnings"][0]
