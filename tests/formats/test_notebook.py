import json

from dog_memory.formats.reader import text_from_bytes
from tests.formats.samples import notebook


def test_prose_stays_markdown_and_code_is_fenced():
    data = notebook(
        {"cell_type": "markdown", "source": ["# Title\n", "![plot](data:image/png;base64,iVBO)"]},
        {"cell_type": "code", "source": "# comment\nx = 1"},
    )
    expected = "# Title\n![plot]()\n```python\n# comment\nx = 1\n```\n"
    assert text_from_bytes("a.ipynb", data) == expected


def test_outputs_are_kept_where_they_are_text():
    outputs = [
        {"output_type": "stream", "text": ["\x1b[32mok\x1b[0m\n"]},
        {"data": {"text/plain": "<Figure size 640x480>", "image/png": "iVBO"}},
        {"data": {"text/plain": "<HTML object>", "text/html": "<script>x</script><b>bold</b>"}},
        {"data": {"text/plain": ["42"], "text/html": "<i>42</i>"}},
        {"ename": "KeyError", "evalue": "'id'", "traceback": ["long"]},
    ]
    text = text_from_bytes("a.ipynb", notebook({"cell_type": "code", "outputs": outputs}))
    lines = [line for line in text.splitlines() if not line.startswith("```")]
    assert lines == ["ok", "bold", "42", "KeyError: 'id'"]


def test_format_3_has_worksheets_and_heading_cells():
    cells = [
        {"cell_type": "heading", "level": 2, "source": ["Old"]},
        {"cell_type": "code", "input": ["1 + 1"], "outputs": [{"text": ["2"]}]},
    ]
    data = json.dumps({"worksheets": [{"cells": cells}]}).encode()
    assert text_from_bytes("a.ipynb", data) == "## Old\n```\n1 + 1\n```\n```output\n2\n```\n"


def test_half_a_surrogate_pair_cannot_reach_the_index():
    assert text_from_bytes("a.ipynb", notebook({"source": "a\ud83db"})) == "a?b\n"
