import pytest

from dog_memory.formats.builder import Unreadable
from tests.formats.samples import odt, text_of


def test_headings_lists_and_tables():
    cell = '<table:table-cell table:number-columns-repeated="{}"><text:p>{}</text:p>'
    body = (
        '<text:h text:outline-level="2">Title</text:h>\n'
        '<text:list-item> <text:p>a<text:s text:c="999999999"/><text:span>b</text:span>c</text:p>'
        f"</text:list-item><table:table-row>{cell.format(1, 1)}</table:table-cell>"
        f"{cell.format(999999999, 2)}</table:table-cell></table:table-row>"
    )
    assert text_of("a.odt", odt(body)) == "## Title\n- a bc\n1\t2\n"


def test_what_is_anchored_in_a_sentence_does_not_cut_it():
    body = (
        "<text:tracked-changes><text:p>deleted</text:p></text:tracked-changes>"
        "<text:p>One<text:note><text:note-citation>1</text:note-citation><text:p>Foot</text:p>"
        "</text:note> whole<draw:frame><text:p>Box</text:p></draw:frame> sentence"
        "<office:annotation><dc:date>2024</dc:date><text:p>Why?</text:p></office:annotation>."
        "</text:p>"
    )
    expected = "One whole sentence.\nBox\n\n# Notes\nFoot\n\n# Comments\nWhy?\n"
    assert text_of("a.odt", odt(body)) == expected


def test_a_password_is_named_as_the_reason():
    parts = {"content.xml": b"\x93\x07", "META-INF/manifest.xml": "<m><m:encryption-data/></m>"}
    with pytest.raises(Unreadable, match="encrypted"):
        text_of("a.odt", parts)
