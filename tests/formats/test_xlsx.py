from xml.sax.saxutils import quoteattr

import pytest

from tests.formats.samples import links, text_of, xlsx


def cells(xml, **others):
    return text_of("a.xlsx", xlsx(f"<row>{xml}</row>", **others)).removeprefix("# Plan\n")


def shown(value, number_format, settings=""):
    custom = isinstance(number_format, str)
    styles = (
        f'<numFmt numFmtId="164" formatCode={quoteattr(str(number_format))}/>'
        '<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>'
        f'<cellXfs><xf/><xf numFmtId="{164 if custom else number_format}"/></cellXfs>'
    )
    return cells(f'<c s="1"><v>{value}</v></c>', settings=settings, styles=styles).strip()


def test_every_type_of_cell():
    strings = "<si><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></si>"
    xml = (
        '<c t="s"><v>0</v></c><c t="inlineStr"><is><t>two_x000D_\nlines</t></is></c>'
        '<c t="b"><v>1</v></c><c t="e"><v>#N/A</v></c><c><f>A1*2</f><v>4</v></c>'
        '<c><f>SUM(A:A)</f><v/></c><c t="d"><v>2024-05-06T00:00:00Z</v></c>'
    )
    expected = "東京\ttwo lines\tTRUE\t#N/A\t4\t=SUM(A:A)\t2024-05-06\n"
    assert cells(xml, sharedStrings=strings) == expected


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (45292, 14, "2024-01-01"),
        (45292, 31, "2024-01-01"),
        (45292.4375, 22, "2024-01-01 10:30:00"),
        (45292.99999999, "dd/mm/yyyy", "2024-01-02"),
        (45292, '[$-804]yyyy"年"m"月"d"日";@', "2024-01-01"),
        (45292, "mmm", "2024-01-01"),
        (1, 14, "1900-01-01"),
        (61, 14, "1900-03-01"),
        (0.75, "h:mm AM/PM", "18:00:00"),
        (1.5, "[h]:mm", "36:00:00"),
        (12, '0 "days"', "12 days"),
        (12.5, "_-[$€-407]* #,##0.00_-;-0", "€12.5"),
        (12000, '#,##0,"K"', "12000"),
        (12, "0.0\\m;[Red]0", "12m"),
        (12, "[$USD] 0.00E+00", "12"),
        (0.30000000000000004, "General", "0.3"),
        (12345678901234567, 0, "12345678901234567"),
        ("1e300", 14, "1e300"),
        (-5, 14, "-5"),
    ],
)
def test_the_number_format_decides_what_is_a_date(value, number_format, expected):
    assert shown(value, number_format) == expected


def test_dates_may_count_from_1904():
    assert shown(43830, 14, '<workbookPr date1904="1"/>') == "2024-01-01"


def test_cells_keep_their_columns_but_a_sparse_sheet_stays_small():
    rows = (
        '<row r="1"><c r="B1"><v>1</v></c><c r="C1"/><c r="D1"><v>2</v></c></row>'
        '<row r="1048576"><c r="XFD1048576"><v>3</v></c></row>'
    )
    _, first, last = text_of("a.xlsx", xlsx(rows)).splitlines()
    assert first == "\t1\t\t2"
    assert last.strip() == "3" and len(last) < 50


def test_comments_follow_their_sheet():
    parts = xlsx("<row><c><v>7</v></c></row>")
    parts["xl/_rels/s.xml.rels"] = links(("comments", "c.xml"))
    parts["xl/c.xml"] = '<comments><comment ref="A1"><t>Estimate</t></comment></comments>'
    assert text_of("a.xlsx", parts) == "# Plan\n7\n\n## Comments\nA1: Estimate\n"
