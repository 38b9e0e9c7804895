"""Small documents built from their markup."""

import io
import json
import zipfile

from dog_memory.formats.reader import read_bytes, text_from_bytes

LINK_TYPES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(parts, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def read_text(path):
    return text_from_bytes(path, read_bytes(path))


def text_of(name, parts):
    return text_from_bytes(name, zipped(parts))


def links(*kinds_and_targets, types=LINK_TYPES):
    """A .rels part in which the id of each link is its target."""
    items = "".join(
        f'<Relationship Id="{target}" Type="{types}/{kind}" Target="{target}"/>'
        for kind, target in kinds_and_targets
    )
    return f"<Relationships>{items}</Relationships>"


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{run(text)}</w:p>"


def docx(body, **others):
    """Each keyword is a kind of part, such as footnotes, with its content."""
    return {
        "_rels/.rels": links(("officeDocument", "word/document.xml")),
        "word/document.xml": f"<w:document><w:body>{body}</w:body></w:document>",
        "word/_rels/document.xml.rels": links(*[(kind, f"{kind}.xml") for kind in others]),
        **{f"word/{kind}.xml": f"<w:{kind}>{xml}</w:{kind}>" for kind, xml in others.items()},
    }


def xlsx(rows, settings="", **others):
    return {
        "xl/workbook.xml": f'<workbook>{settings}<sheet name="Plan" r:id="s.xml"/></workbook>',
        "xl/_rels/workbook.xml.rels": links(
            ("worksheet", "s.xml"), *[(kind, f"/xl/{kind}.xml") for kind in others]
        ),
        "xl/s.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        **{f"xl/{kind}.xml": f"<{kind}>{xml}</{kind}>" for kind, xml in others.items()},
    }


def shape(text, placeholder=""):
    role = f'<p:ph type="{placeholder}"/>' if placeholder else ""
    return f"<p:sp>{role}<p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"


def pptx(slides):
    """`slides` maps the name of each slide's part to its shapes, in the order of the show."""
    order = "".join(f'<p:sldId r:id="{name}" id="256"/>' for name in slides)
    return {
        "ppt/presentation.xml": f"<p:presentation>{order}</p:presentation>",
        "ppt/_rels/presentation.xml.rels": links(*[("slide", name) for name in sorted(slides)]),
        **{f"ppt/{name}": f"<p:sld>{slides[name]}</p:sld>" for name in sorted(slides)},
    }


def odt(body):
    return {"content.xml": f"<office:document><office:text>{body}</office:text></office:document>"}


def epub(chapters):
    """`chapters` maps links to pages, in the order of the spine."""
    items = "".join(f'<item id="{link}" href="{link}"/>' for link in sorted(chapters))
    spine = "".join(f'<itemref idref="{link}"/>' for link in chapters)
    return {
        "META-INF/container.xml": '<container><rootfile full-path="book/book.opf"/></container>',
        "book/book.opf": f"<package><dc:title>Book</dc:title>{items}{spine}</package>",
        **{f"book/{link.replace('%20', ' ')}": page for link, page in chapters.items()},
    }


def notebook(*cells):
    return json.dumps({"cells": cells, "metadata": {"language_info": {"name": "python"}}}).encode()


def pdf(words, trailer=""):
    """One page. It has no table of offsets, which pdftotext rebuilds."""
    content = f"BT /F 12 Tf 20 100 Td ({words}) Tj ET"
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F{font}>>>>>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
    ]
    body = "".join(f"{number} 0 obj\n{item}\nendobj\n" for number, item in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF\n".encode()
