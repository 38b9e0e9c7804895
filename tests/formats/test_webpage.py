import pytest

from dog_memory.formats.reader import text_from_bytes


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<H2><div>A <b>ti</b>tle</div></H2>R&amp;D\n  &#x41;", "## A title\nR&D A\n"),
        ("<script>a<b; '</div>'</SCRIPT ><style>p{}</style><!-- <p>x -->seen", "seen\n"),
        ("<template><p>x</p></template><svg><svg/><title>icon</title></svg>seen", "seen\n"),
        ("<p>use <del>yarn</del><ins>pnpm</ins><p><ruby>京<rt>きょう</ruby>都", "use pnpm\n京都\n"),
        ('<a title="a > b" href=x>link</a> 1 < 2', "link 1 < 2\n"),
        ("<ul><li><p>one<li>two<br>lines</ul>", "- one\n- two\nlines\n"),
        ("<table><tr><th>a<td><td><p>b<tr><td>c</table>d<p>e", "a\t\tb\nc\nd\ne\n"),
        ("<pre># note\n  <b>x</b> &lt; ```</pre>", "````\n# note\n  x < ```\n````\n"),
        ("<!DOCTYPE html><![if x]><![odd]>seen<script>cut off", "seen\n"),
        ("x" * 4095 + "&amp;" * 40, "x" * 4095 + "&" * 40 + "\n"),
    ],
    ids=lambda value: ascii(value[:16]),
)
def test_only_what_a_reader_sees_is_kept(page, expected):
    assert text_from_bytes("a.html", page.encode()) == expected


@pytest.mark.parametrize(
    ("declaration", "codec", "words"),
    [
        ('<meta charset="windows-1251">', "cp1251", "Привет"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=EUC-KR">', "cp949", "똠방"),
        ("<?xml version='1.0' encoding='gb2312'?>", "gbk", "喆"),
        ("<meta charset=iso-8859-1>", "cp1252", "“5 €”"),
        ("<meta charset=iso-8859-1>", "utf-8", "Größe"),
        ("<meta charset=utf-8>", "cp1252", "Größe"),
        ("<meta charset=unheard-of>", "utf-16", "Größe"),
    ],
)
def test_a_declared_charset_is_believed_where_it_fits(declaration, codec, words):
    assert text_from_bytes("a.htm", f"{declaration}<p>{words}".encode(codec)) == words + "\n"


@pytest.mark.parametrize("piece", ["<a ", "<!--", '<a b="', "<![", "</", "<a =", "<meta ", "<div>"])
def test_unclosed_markup_is_read_in_one_pass(piece):
    assert text_from_bytes("a.html", b"<p>seen</p>" + piece.encode() * 100_000).startswith("seen")
