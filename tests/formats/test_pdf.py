import shutil

import pytest

from dog_memory.formats.builder import NeedsPdfReader, Unreadable
from dog_memory.formats.reader import text_from_bytes
from tests.formats.samples import pdf

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not installed")
LOCK = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>"


@needs_poppler
def test_text_is_extracted():
    assert text_from_bytes("-a.PDF", pdf("Hello there")) == "Hello there\n"


@needs_poppler
def test_a_scan_is_left_to_the_model():
    with pytest.raises(NeedsPdfReader, match="images"):
        text_from_bytes("a.pdf", pdf(""))


@needs_poppler
@pytest.mark.parametrize(
    ("data", "reason"), [(pdf("x", LOCK), "encrypted"), (pdf("x")[:40], "damaged")]
)
def test_what_nobody_can_open_is_skipped(data, reason):
    with pytest.raises(Unreadable, match=reason) as refusal:
        text_from_bytes("a.pdf", data)
    assert refusal.type is Unreadable


def test_without_pdftotext_only_a_real_pdf_is_left_to_the_model(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NeedsPdfReader, match="Read tool"):
        text_from_bytes("a.pdf", pdf("Hello"))
    with pytest.raises(Unreadable, match="not a PDF"):
        text_from_bytes("a.pdf", b"<html>404</html>")


def placed(rows, width):
    """A page whose cells are drawn column by column."""
    moves = [
        f") Tj ET BT /F 8 Tf {20 + width * x} {700 - 12 * y} Td ({text}"
        for x, column in enumerate(zip(*rows))
        for y, text in enumerate(column)
    ]
    return text_from_bytes("a.pdf", pdf("".join(moves)))


@needs_poppler
def test_a_table_comes_row_by_row_with_cells_under_their_headings():
    text = placed([("Host", "Disk", "Zone"), ("ada", "", "west"), ("bob", "40", "east")], 120)
    head, first, second = text.splitlines()
    assert second.split() == ["bob", "40", "east"] and first.index("west") == head.index("Zone")


@needs_poppler
def test_a_power_does_not_fuse_and_the_same_digits_elsewhere_stay():
    def shifted(text, rise):
        return f") Tj /F 8 Tf {rise} Ts ({text}) Tj /F 12 Tf 0 Ts ("

    words = f"Room 106 takes 10{shifted(6, 4)} l of H{shifted(2, -2)}O"
    assert text_from_bytes("a.pdf", pdf(words)) == "Room 106 takes 10^6 l of H₂O\n"


@needs_poppler
def test_columns_of_prose_come_one_after_the_other():
    line = "this is line {} of the {} column of the page"
    text = placed([(line.format(n, "left"), line.format(n, "right")) for n in range(8)], 280)
    assert text.rindex("left") < text.index("right")


@needs_poppler
def test_text_on_its_side_stays_out_of_the_rows():
    stamp = "Body of the text) Tj 0 1 -1 0 20 400 Tm (Old draft"
    assert text_from_bytes("a.pdf", pdf(stamp)) == "Body of the text\nOld draft\n"
    on_its_head = ") Tj -1 0 0 -1 300 400 Tm (First line) Tj 0 -14 Td (Second line"
    assert text_from_bytes("a.pdf", pdf(on_its_head)) == "First line\nSecond line\n"


@needs_poppler
def test_hebrew_is_not_spelled_backwards():
    letters = b"/Encoding<</Differences[97/afii57664/afii57665/afii57666]>>/BaseFont"
    assert "אבג" in text_from_bytes("a.pdf", pdf("cba").replace(b"/BaseFont", letters))
