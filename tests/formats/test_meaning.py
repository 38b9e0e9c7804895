"""A document says what its author meant, in every reader."""

import json

import pytest

from dog_memory.formats.builder import Unreadable
from dog_memory.formats.reader import text_from_bytes
from tests.formats import samples
from tests.formats.samples import docx, epub, links, odt, paragraph, pptx, text_of, xlsx, zipped

# How each format spells raised, lowered, struck and hidden text.
WORD = {
    "^": '<w:vertAlign w:val="superscript"/>',
    "_": '<w:vertAlign w:val="subscript"/>',
    "~": "<w:strike/>",
    "": '<w:strike w:val="0"/><w:vertAlign w:val="baseline"/>',
}
SLIDE = {"^": 'baseline="30000"', "_": 'baseline="-25%"', "~": 'strike="dblStrike"'}
OPEN = {
    "^": 'style:text-position="super 58%"',
    "_": 'style:text-position="-33% 58%"',
    "~": 'style:text-line-through-style="solid"',
    "": 'style:text-position="0% 100%"',
}
TAGS = {"^": "sup", "_": "sub", "~": "s", "": "span"}
CSS = {"^": "vertical-align:super", "_": "vertical-align: sub", "~": "text-decoration:line-through"}


def joined(template, spellings, runs):
    return "".join(template.format(spellings.get(style, ""), text) for style, text in runs)


def word(runs):
    return text_of("a.docx", docx(joined("<r><rPr>{}</rPr><t>{}</t></r>", WORD, runs)))


def word_styles(runs):
    styles = joined('<style styleId="s{1}">{0}</style>', WORD, zip(WORD, WORD))
    body = "".join(f'<r><rPr><rStyle val="s{style}"/></rPr><t>{t}</t></r>' for style, t in runs)
    return text_of("a.docx", docx(body, styles=styles))


def slide(runs):
    return text_of("a.pptx", pptx({"s.xml": joined("<r><rPr {}/><t>{}</t></r>", SLIDE, runs)}))


def sheet(runs):
    strings = f"<si>{joined('<r><rPr>{}</rPr><t>{}</t></r>', WORD, runs)}</si>"
    return text_of("a.xlsx", xlsx('<row><c t="s"><v>0</v></c></row>', sharedStrings=strings))


def open_document(runs):
    styles = joined('<style name="s{1}"><text-properties {0}/></style>', OPEN, zip(OPEN, OPEN))
    spans = "".join(f'<span style-name="s{style}">{text}</span>' for style, text in runs)
    return text_of("a.odt", odt(f"{styles}<p>{spans}</p>"))


def html(markup):
    return text_from_bytes("a.html", markup.encode())


def page(runs):
    return html(joined("<{0}>{1}</{0}>", TAGS, runs))


def styled_page(runs):
    return html(joined('<span style="{}">{}</span>', CSS, runs))


def book(runs):
    spans = "".join(f'<i class="x c{ord(style or "a")}">{text}</i>' for style, text in runs)
    parts = epub({"a.xhtml": spans})
    parts["book/a.css"] = "".join(f"i.c{ord(style)} {{ {rule} }}" for style, rule in CSS.items())
    parts["book/book.opf"] = parts["book/book.opf"].replace("<item ", '<item href="a.css"/><item ')
    return text_of("a.epub", parts)


def notebook(runs):
    output = {"data": {"text/html": joined("<{0}>{1}</{0}>", TAGS, runs)}}
    return text_from_bytes("a.ipynb", samples.notebook({"cell_type": "code", "outputs": [output]}))


@pytest.mark.parametrize(
    "read", [word, word_styles, slide, sheet, open_document, page, styled_page, book, notebook]
)
def test_raised_lowered_and_struck_text_does_not_fuse(read):
    meanings = {
        "10|^-|^3| m|^2| of H|_2|O": "10^-3 m² of H₂O",
        "2|^n+1| and x|_max|, 2|^k|y": "2^(n+1) and x_max, 2^(k)y",
        "the 1|^st| Acme|^®|, 101|_2": "the 1st Acme®, 101_2",
        "add 2|^1|/|_4| cups": "add 2 1/4 cups",
        "port |~8|~0|443": "port ~~80~~443",
    }
    for spelled, meant in meanings.items():
        runs = [(run[0], run[1:]) if run[0] in "^_~" else ("", run) for run in spelled.split("|")]
        assert read(runs).splitlines()[-1] == meant


def test_a_power_stays_one_when_it_is_struck_raised_by_hand_or_in_code():
    spellings = {"~": WORD["~"], "both": WORD["~"] + WORD["^"], "up": '<w:position w:val="8"/>'}
    runs = [("~", 10), ("both", 6), ("", " 10"), ("up", 9)]
    body = joined("<r><rPr>{}</rPr><t>{}</t></r>", spellings, runs)
    markup = "<s>10<sup>6</sup></s> 10<sup>9</sup>"
    assert text_of("a.docx", docx(body)) == html(markup) == "~~10^6~~ 10^9\n"
    assert html("<pre>10<sup>6</sup> <s>80</s>443</pre>") == "```\n10^6 ~~80~~443\n```\n"


def omml(element, **parts):
    inside = "".join(f"<m:{name}>{xml}</m:{name}>" for name, xml in parts.items())
    return f"<m:{element}>{inside}</m:{element}>"


def t(text):
    return f'<m:r><w:rPr><w:sz w:val="2"/></w:rPr><m:t>{text}</m:t></m:r>'


@pytest.mark.parametrize(
    ("markup", "meant"),
    [
        (t(2) + omml("f", fPr="", num=t(1), den=t(4)), "2 1/4"),
        (omml("f", num=t("a+b"), den=omml("sSup", e=t("x"), sup=t(2))), "(a+b)/(x^2)"),
        (omml("sSubSup", e=t("x"), sub=t("i"), sup=t(10)) + t(5), "x_i^10 5"),
        (omml("rad", deg="", e=t(16)) + omml("rad", deg=t(3), e=t(8)), "√16 8^(1/3)"),
        (
            omml("nary", naryPr='<m:chr m:val="∑"/>', sub=t("i=1"), sup=t("n"), e=t("i")),
            "∑_(i=1)^n i",
        ),
        (omml("nary", sub="", sup="", e=t("x")), "∫ x"),
        (omml("d", dPr='<m:begChr m:val="["/>', e=t("0,1")), "[0,1)"),
        (omml("m", mr=f"<m:e>{t(1)}</m:e><m:e>{t(2)}</m:e>"), "1, 2"),
    ],
)
def test_an_office_equation_keeps_its_structure(markup, meant):
    equation = f"<m:oMath>{markup}</m:oMath>"
    assert text_of("a.docx", docx(f"<w:p>{equation}</w:p>")) == meant + "\n"
    forms = f"<Choice><a:p>{equation}</a:p></Choice><Fallback><a:t>again</a:t></Fallback>"
    parts = pptx({"s.xml": f"<AlternateContent>{forms}</AlternateContent>"})
    assert text_of("a.pptx", parts) == f"# Slide 1\n{meant}\n"


def test_mathml_keeps_its_structure_and_comes_once():
    math = (
        "<math><semantics><mrow><mfrac><mn>1</mn> <msup><mn>10</mn><mn>6</mn></msup></mfrac>"
        "<mo>+</mo><msqrt><mn>2</mn></msqrt></mrow><annotation>tex</annotation></semantics></math>"
    )
    meant = "Keep 1/(10^6) +√2 free\n"
    assert html(f'<p>Keep {math}<span class="katex-html">1106</span> free') == meant
    frame = '<frame anchor-type="as-char"><object href="./Object 1"/></frame>'
    parts = {**odt(f"<p>Keep {frame} free</p>"), "Object 1/content.xml": math}
    assert text_of("a.odt", parts) == meant


def test_a_cell_after_a_merged_one_stands_under_its_heading():
    def cell(text, properties=""):
        return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(text)}</w:tc>"

    meant = "a\t\tb\n\t\tc\n"
    wide, before = '<w:gridSpan w:val="2"/>', '<w:gridBefore w:val="1"/>'
    rows = f"<tr>{cell('a', wide)}{cell('b')}</tr><tr>{before}{cell('')}{cell('c')}</tr>"
    assert text_of("a.docx", docx(rows)) == meant
    assert html("<table><tr><td colspan=2 rowspan=' 2'>a<td>b<tr><td>c</table>") == meant
    covered = '<covered-table-cell number-columns-repeated="{}"><p>old</p></covered-table-cell>'
    a, b, c = (f"<table-cell><p>{text}</p></table-cell>" for text in "abc")
    rows = f"<table-row>{a}{covered.format(1)}{b}</table-row><table-row>{covered.format(2)}{c}"
    assert text_of("a.odt", odt(rows + "</table-row>")) == meant
    rows = '<tr><tc gridSpan="2"><t>a</t></tc><tc hMerge="1"><t>old</t></tc><tc><t>b</t></tc></tr>'
    assert text_of("a.pptx", pptx({"s.xml": rows})).endswith("\na\t\tb\n")


def test_a_cell_keeps_its_column_after_a_long_one_and_in_a_wide_table():
    assert html(f"<table><tr><td>a<td><p>{'b' * 500}<td>c").endswith("b\n\t\tc\n")
    lines = html(f"<table><tr>{'<td>h' * 50}<tr>{'<td>' * 50}last").splitlines()
    assert lines[1].split("\t").index("last") == 49


@pytest.mark.parametrize(
    "markup",
    [
        "<p hidden>old<p>seen",
        "<font>" * 300 + "<del>old</del>seen",
        "<ul><li style='DISPLAY: none'><b>old</b></ul>seen",
        "<div hidden><div>old</div>old</div><img hidden><i title='is hidden here'>seen",
        "<style>/* a */ .x, .y{display:none}</style><p class='y'>old</p>seen",
        "<style>.tab{display:none}.tab.on{display:block}</style><p class=tab>seen",
        "<style>@media print{.a{color:red}.b{display:none}}</style><p class=b>seen",
        "<body style='visibility:hidden'>se&shy;en",
    ],
    ids=lambda markup: markup[:24],
)
def test_what_a_page_hides_is_left_out(markup):
    assert html(markup) == "seen\n"


def test_what_a_document_hides_is_left_out_or_named():
    mark = "<w:rPr><w:vanish/></w:rPr>"
    body = f"<w:p><w:pPr>{mark}</w:pPr><w:r>{mark}<w:t>old</w:t></w:r>{samples.run('seen')}</w:p>"
    assert text_of("a.docx", docx(body)) == "(1 hidden word:) old seen\n"
    style = '<style name="h"><text-properties display="none"/></style>'
    body = '<section display="none"><p>old</p></section><p><span style-name="h">old</span>seen</p>'
    assert text_of("a.odt", odt(style + body)) == "(1 hidden word:) old seen\n"
    parts = pptx({"s.xml": ""})
    parts["ppt/s.xml"] = '<sld show="0"><sp><cNvPr hidden="1"/><t>old</t></sp><t>seen</t></sld>'
    assert text_of("a.pptx", parts) == "# Slide 1\n(hidden slide)\nseen\n"
    parts = xlsx('<row hidden="1"><c><v>7</v></c></row>')
    parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace("name=", 'state="hidden" name=')
    assert text_of("a.xlsx", parts) == "# Plan (hidden sheet)\n7 (hidden row)\n"


def test_symbols_and_boxes_to_tick_are_characters():
    box = "<w:checkBox><w:default w:val='0'/><w:checked/></w:checkBox>"
    body = f"{box}<w:t>5</w:t><w:sym w:font='Symbol' w:char='F0B1'/><w:t>2</w:t>"
    assert text_of("a.docx", docx(body)) == "☒ 5±2\n"
    assert html("<input type=checkbox checked>done <input type='checkbox'>not") == "☒ done ☐ not\n"


def test_a_cell_shows_its_percent_sign_its_zeros_and_its_stroke():
    styles = (
        '<numFmt numFmtId="164" formatCode="00000"/><font/><font><strike/></font>'
        '<xf numFmtId="9"/><xf numFmtId="164"/><xf fontId="1"/>'
    )
    cells = "".join(f'<c s="{n}"><v>{value}</v></c>' for n, value in enumerate([0.07, 501, 80]))
    text = text_of("a.xlsx", xlsx(f"<row>{cells}</row>", styles=styles))
    assert text == "# Plan\n7%\t00501\t~~80~~\n"


BLOB = "QUJD+/k9" * 10
EXCALIDRAW_NOTE = "==⚠ Switch views\n# Text Elements\nQueue ^aB3dE6gH\n"
DRAWING = '{\n"type": "excalidraw",\n"elements": [{"x": 1, "text": "Drain it"}]\n}'


@pytest.mark.parametrize(
    ("note", "words"),
    [
        (f"![a](data:image/png;base64,{BLOB}==) b", "![a]() b"),
        (f"[a]: <data:image/jpeg;name=a.jpg;base64,{BLOB}>\nNext", "[a]: <> Next"),
        (f'<img src="data:image/gif;base64,{BLOB}\n  {BLOB}\nQQ==">\nb', '<img src=" "> b'),
        (f"![](data:image/svg+xml;utf8,%3Csvg{'%20x' * 20}) b", "![]() b"),
        (f'a <svg>\n<path d="{"M1 2 " * 300}"/>\n<text>Queue</text></svg> b', "a Queue b"),
        (
            f"{EXCALIDRAW_NOTE}```compressed-json\n{BLOB}\n\n{BLOB}\n```\nb",
            "# Text Elements Queue b",
        ),
        (f"a\n```json\n{DRAWING}\n```\nb", "a Drain it b"),
        (DRAWING, "Drain it"),
        (
            '{:blocks ({:block/content "a"\n:logseq.tldraw.shape {:point [1.5 2] :text "b"}})}',
            "a b",
        ),
        ('a\n```handdrawn-ink\n{"x": 1}\n```\nKon\xadfig', "a Konfig"),
    ],
    ids=range(10),
)
def test_pictures_and_drawing_data_are_not_words(note, words):
    text = text_from_bytes("a.md", note.encode())
    assert " ".join(text.split()) == words and text.count("\n") == note.count("\n")


def test_a_note_about_pictures_stays_as_it_is():
    note = 'Put "data:image/png;base64," first, as excalidraw does.\n```json\n{}\n```\n<svg></svg>'
    assert text_from_bytes("a.mdc", note.encode()) == note


def test_a_picture_in_the_text_of_a_page_is_not_words_either():
    assert html(f"<pre>url(data:image/png;base64,{BLOB})</pre>") == "```\nurl()\n```\n"


def test_a_canvas_gives_its_cards_from_the_top_and_then_its_arrows():
    nodes = [
        {"id": "b", "type": "file", "file": "Ops/Queue.md", "x": 0, "y": 90},
        {"id": "a", "type": "text", "text": "## Drain\nfirst", "x": 0, "y": 10},
        {"id": "g", "type": "group", "label": "Deploy", "x": 0, "y": 0},
    ]
    edges = [{"fromNode": "a", "toNode": "b", "label": "empties"}]
    assert text_from_bytes("a.canvas", json.dumps({"nodes": nodes, "edges": edges}).encode()) == (
        "# Deploy\n\n## Drain\nfirst\nOps/Queue.md\n"
        "\n# Connections\nDrain --> Ops/Queue.md: empties\n"
    )
    assert text_from_bytes("new.canvas", b"") == ""


@pytest.mark.parametrize("name", ["a.pdf", "a.xlsx", "a.csv"])
def test_an_lfs_pointer_is_skipped_with_its_remedy(name):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    with pytest.raises(Unreadable, match="git lfs pull"):
        text_from_bytes(name, pointer.encode())


def test_a_long_attribute_late_in_a_document_is_no_damage():
    body = f'{" " * 5_000_000}<v:shape gfxdata="{"A" * 3_000_000}"/>{paragraph("End")}'
    assert text_of("a.docx", docx(body)) == "End\n"


def test_a_chapter_is_found_by_a_name_that_is_not_flagged_as_utf8():
    parts = epub({"章.xhtml": ""})
    parts["book/XXX.xhtml"] = parts.pop("book/章.xhtml") + "<p>Words"
    data = zipped(parts).replace(b"XXX.xhtml", "章.xhtml".encode())
    assert text_from_bytes("a.epub", data).endswith("Words\n")


def test_a_chart_that_links_to_itself_is_read_once():
    parts = docx('<c:chart r:id="chart.xml"/>', chart='<t>Sales</t><c:chart r:id="chart.xml"/>')
    parts["word/_rels/chart.xml.rels"] = links(("chart", "chart.xml"))
    assert text_of("a.docx", parts) == "Sales\n"


def test_a_span_that_css_makes_a_block_does_not_fuse():
    css = "<style>.row { display: block } .off { display: none }</style>"
    assert html(f"{css}1<span class=row>2</span>3<b class='row off'>4</b>") == "1 2 3\n"
