from tests.formats.samples import docx, links, paragraph, run, text_of


def text(body, **others):
    return text_of("a.docx", docx(body, **others))


def row(*cells):
    return "<w:tr>" + "".join(f"<w:tc>{cell}</w:tc>" for cell in cells) + "</w:tr>"


def test_runs_join_and_field_codes_stay_out():
    field = "<w:r><w:instrText>HYPERLINK x</w:instrText></w:r>"
    body = f"<w:p>{run('Ca')}{field}{run('che')}<w:r><w:tab/></w:r>{run('R&amp;D')}</w:p>"
    assert text(body) == "Cache R&D\n"


def test_headings_come_from_style_names_inheritance_and_outline_levels():
    styles = (
        '<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>'
        '<w:style w:styleId="Mine"><w:basedOn w:val="berschrift2"/></w:style>'
    )
    body = (
        paragraph("Named", '<w:pStyle w:val="berschrift2"/>')
        + paragraph("Inherited", '<w:pStyle w:val="Mine"/>')
        + paragraph("Direct", '<w:outlineLvl w:val="2"/>')
        + paragraph("Item", '<w:numPr><w:numId w:val="3"/></w:numPr>')
        + paragraph("# of users")
    )
    expected = "## Named\n\n## Inherited\n\n### Direct\n- Item\n\\# of users\n"
    assert text(body, styles=styles) == expected


def test_a_table_row_is_a_line_that_keeps_its_columns():
    rows = row(paragraph("a"), paragraph(""), paragraph("b") + paragraph("c")) + row(
        paragraph(""), paragraph("d"), paragraph("")
    )
    assert text(f"<w:tbl>{rows}</w:tbl>{paragraph('after')}") == "a\t\tb c\n\td\nafter\n"


def test_tracked_changes_are_accepted():
    old_style = '<w:pPrChange><w:pPr><w:pStyle w:val="Heading1"/></w:pPr></w:pPrChange>'
    body = (
        f"<w:p><w:pPr>{old_style}</w:pPr>{run('Use ')}<w:del>{run('yarn')}</w:del>"
        f"<w:ins>{run('pnpm')}</w:ins><w:moveFrom>{run(' now')}</w:moveFrom>"
        f"<w:moveTo>{run(' now')}</w:moveTo></w:p>"
    )
    assert text(body) == "Use pnpm now\n"


def test_a_text_box_comes_once_after_its_paragraph():
    box = f"<w:txbxContent>{paragraph('Box')}</w:txbxContent>"
    forms = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    body = f"<w:p><mc:AlternateContent>{forms}</mc:AlternateContent>{run('Anchor')}</w:p>"
    assert text(body + paragraph("Next")) == "Anchor\nBox\nNext\n"


def test_the_fallback_is_read_when_only_it_has_text():
    forms = f"<mc:Choice><w16se:symEx/></mc:Choice><mc:Fallback>{run('🐕')}</mc:Fallback>"
    assert text(f"<w:p><mc:AlternateContent>{forms}</mc:AlternateContent></w:p>") == "🐕\n"


def test_notes_follow_the_body_unless_their_reference_was_deleted():
    body = (
        f'<w:p>{run("Body")}<w:footnoteReference w:id="1"/><w:endnoteReference w:id="1"/>'
        '<w:commentReference w:id="0"/><w:del><w:footnoteReference w:id="2"/></w:del></w:p>'
    )
    assert text(
        body,
        footnotes=f'<w:footnote w:id="1">{paragraph("Foot")}</w:footnote>'
        f'<w:footnote w:id="2">{paragraph("Gone")}</w:footnote>',
        endnotes=f'<w:endnote w:id="1">{paragraph("End")}</w:endnote>',
        comments=f'<w:comment w:id="0">{paragraph("Why?")}</w:comment>',
        header=paragraph("Draft"),
        footer=paragraph("Draft"),
    ) == (
        "Body\n\n# Footnotes\nFoot\n\n# Endnotes\nEnd\n\n# Comments\nWhy?\n"
        "\n# Headers and footers\nDraft\n"
    )


def test_smartart_is_read_from_its_own_part():
    body = f'<w:p>{run("Steps")}<dgm:relIds r:dm="diagramData.xml"/></w:p>'
    assert text(body, diagramData="<a:p><a:t>Plan</a:t></a:p>") == "Steps\nPlan\n"


def test_a_strict_document_with_an_unusual_main_part_in_utf16():
    strict = "http://purl.oclc.org/ooxml"
    xml = f'<document xmlns="{strict}/wordprocessingml/main"><p><r><t>Strict</t></r></p></document>'
    parts = {
        "_rels/.rels": links(("officeDocument", "/Word/Main.xml"), types=strict),
        "word/main.xml": xml.encode("utf-16"),
    }
    assert text_of("A.DOCX", parts) == "Strict\n"
