from tests.formats.samples import links, pptx, shape, text_of


def test_slides_come_in_the_order_of_the_show_each_with_its_notes():
    parts = pptx({"s2.xml": shape("Opening", "title"), "s1.xml": shape("Closing")})
    parts["ppt/_rels/s2.xml.rels"] = links(("notesSlide", "n.xml"), ("slideLayout", "l.xml"))
    parts["ppt/n.xml"] = f"<p:notes>{shape('Smile', 'body')}{shape('1', 'sldNum')}</p:notes>"
    parts["ppt/l.xml"] = f"<p:layout>{shape('Click to edit')}</p:layout>"
    expected = "# Slide 1\n\n## Opening\n\n### Notes\nSmile\n\n# Slide 2\nClosing\n"
    assert text_of("a.pptx", parts) == expected


def test_groups_and_tables_are_read_in_place():
    group = f"<p:grpSp>{shape('outer')}<p:grpSp>{shape('inner')}</p:grpSp></p:grpSp>"
    cells = "".join(f"<a:tc><a:p><a:t>{text}</a:t></a:p></a:tc>" for text in "ab")
    slide = f"{group}<a:tbl><a:tr>{cells}</a:tr></a:tbl>{shape('last')}"
    assert text_of("a.pptx", pptx({"s.xml": slide})) == "# Slide 1\nouter\ninner\na\tb\nlast\n"
