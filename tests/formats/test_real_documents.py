import json
import unicodedata

import pytest

from tests.formats.samples import read_text
from tests.formats.test_pdf import needs_poppler


def faults(text, expected):
    """The phrases spell X² as X2, and struck text without its marks."""
    flat = " ".join(unicodedata.normalize("NFKC", text).replace("~~", "").split())
    found = [f"holds {phrase!r}" for phrase in expected["absent"] if phrase in flat]
    at = 0
    for phrase in expected["phrases"]:
        place = flat.find(" ".join(unicodedata.normalize("NFKC", phrase).split()), at)
        if place < 0:
            found.append(f"lacks {phrase!r} in its place")
        at = max(at, place + 1)
    return found


@pytest.mark.parametrize("is_pdf", [False, pytest.param(True, marks=needs_poppler)])
def test_every_real_document_gives_its_phrases_in_order(unpacked, is_pdf):
    folder = unpacked("documents")
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    names = [name for name in expected if name.endswith(".pdf") == is_pdf]
    results = {name: faults(read_text(str(folder / name)), expected[name]) for name in names}
    assert results
    assert {name: found for name, found in results.items() if found} == {}
