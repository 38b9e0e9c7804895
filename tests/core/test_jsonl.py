import json

import pytest

from dog_memory.core import jsonl


@pytest.mark.parametrize("item", ["[]", "{}", "0", '""', '{"a":1}', '["\\\\"]', '["\\""]'])
def test_a_flood_of_tiny_values_is_refused_before_it_is_parsed(item):
    flood = "[" + f"{item}," * 1_000_000
    with pytest.raises(ValueError, match="values for its size"):
        jsonl.loads(flood)
    assert jsonl.parse_object(f'{{"tags":{flood}0]}}'.encode()) is None


def test_many_short_drafts_and_brackets_in_text_are_no_flood():
    drafts = [{"title": f"Lesson {n}", "body": "Use pnpm.", "tags": ["ci"]} for n in range(100_000)]
    for value in (drafts, {"body": '"[],\\' * 500_000}):
        assert jsonl.loads(json.dumps(value)) == value
