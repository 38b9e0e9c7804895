"""A mangled document gives text or a one-line reason. DOG_FUZZ_ROUNDS makes the run longer."""

import os
import random
import re
import zipfile

import pytest

from dog_memory.formats.builder import Unreadable
from dog_memory.formats.reader import DOCUMENTS, READER_FAILED, text_from_bytes
from tests.formats import samples
from tests.formats.samples import paragraph, shape, zipped

ROUNDS = int(os.environ.get("DOG_FUZZ_ROUNDS", "300"))
ODD_VALUES = [b"", b"-1", b"1e999", b"nan", b"9" * 5000, b"\xff\0", b"../..", b"null", b"[]", b"{}"]
PAGE = "<meta charset=gbk><h1>T</h1><table><tr><td>&#65;<pre>x</pre></table><script>1</script>"
PAGE += '<style>.a{display:none}</style><td rowspan="2" class="a"><sup>2<math><mfrac><mn>1</math>'
EQUATION = '<oMath><nary><naryPr><chr val="+"/></naryPr><sub><t>1</t></sub></nary><rad/></oMath>'
HEADING = paragraph("a", '<w:outlineLvl w:val="1"/>')
PACKED = {
    "a.docx": samples.docx(
        f"<w:tr><w:tc><gridSpan val='2'/><sym char='F0B1'/>{HEADING}{EQUATION}</w:tc></w:tr>"
        "<mc:AlternateContent><mc:Choice><w:txbxContent><w:t>b</w:t></w:txbxContent></mc:Choice>"
        '<mc:Fallback/></mc:AlternateContent><w:footnoteReference w:id="1"/>',
        footnotes=f'<w:footnote w:id="1">{paragraph("c")}</w:footnote>',
    ),
    "a.xlsx": samples.xlsx(
        '<row><c r="B1" t="s"><v>0</v></c><c s="0"><v>45000</v></c></row>',
        sharedStrings="<si><t>a _xD800_</t></si>",
        styles='<numFmt numFmtId="164" formatCode="yyyy"/><xf numFmtId="164"/>',
    ),
    "a.pptx": samples.pptx({"s.xml": shape("a", "title") + shape("b") + EQUATION}),
    "a.odt": samples.odt(
        '<text:h text:outline-level="2">a<text:note><p>b</p></text:note></text:h>'
        '<style name="s"><text-properties text-position="sub"/></style><table-row>'
        '<table-cell><p style-name="s">c<frame><object href="o"/></frame></p>'
        "</table-cell></table-row>"
    ),
    "a.epub": samples.epub({"a.xhtml": PAGE}),
}
PLAIN = {
    "a.html": PAGE.encode(),
    "a.ipynb": samples.notebook(
        {"cell_type": "heading", "level": 1, "source": ["a"]},
        {"cell_type": "code", "source": "b", "outputs": [{"data": {"text/html": "c"}}]},
    ),
    "a.canvas": b'{"nodes": [{"id": "a", "text": "b", "y": 1}], "edges": [{"fromNode": "a"}]}',
    "a.txt": "发布前必须清理缓存目录。\r\n".encode("gbk"),
    "a.md": "Größe 🐕\n".encode("utf-16"),
}


def mangled(data, chance):
    """Swaps a byte, a value, a word or a tag for an odd value or for another of its kind."""
    pattern = chance.choice([rb"(?s).", rb'(?<==")[^"]*', rb"\w+", rb"<[^<>]*>|\"[^\"]*\""])
    pieces = list(re.finditer(pattern, data))
    if not pieces:
        return data
    target = chance.choice(pieces)
    new = chance.choice([chance.choice(ODD_VALUES), chance.choice(pieces)[0], chance.randbytes(1)])
    return data[: target.start()] + new + data[target.end() :]


def variant(name, chance):
    if name in PLAIN:
        return mangled(mangled(PLAIN[name], chance), chance)
    parts = PACKED[name]
    if chance.random() < 0.3:
        return mangled(zipped(parts), chance)
    part = chance.choice(list(parts))
    return zipped({**parts, part: mangled(parts[part].encode(), chance)}, zipfile.ZIP_STORED)


@pytest.mark.parametrize("name", [*PACKED, *PLAIN])
def test_a_mangled_file_gives_text_or_a_reason(name):
    chance = random.Random(name)
    texts, reasons = [], []
    for _ in range(ROUNDS):
        try:
            texts.append(text_from_bytes(name, variant(name, chance)))
        except Unreadable as refusal:
            reasons.append(str(refusal))
    assert texts and reasons
    assert not re.search(rb"[\0\r]", "".join(texts).encode())
    assert all(reason.isprintable() and READER_FAILED not in reason for reason in reasons)


def test_every_format_that_dog_parses_itself_has_a_sample():
    sampled = {name.partition(".")[2] for name in (*PACKED, *PLAIN)}
    assert [group for group in DOCUMENTS if sampled.isdisjoint(group.split())] == ["pdf"]
