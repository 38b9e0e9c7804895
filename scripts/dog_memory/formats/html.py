"""HTML and EPUB: the words that a reader sees.

It has a tokenizer of its own, because html.parser takes quadratic time on unclosed tags in some
versions of Python, and raises on odd declarations in others.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import unescape
from itertools import repeat

from dog_memory.core.text import decode
from dog_memory.formats.builder import (
    ENCRYPTED,
    GONE,
    LOWERED,
    MAX_COLUMNS,
    RAISED,
    STRUCK,
    TextBuilder,
    Unreadable,
    damaged,
    nested,
    plain_text,
    styled,
    without_pictures,
)
from dog_memory.formats.container import (
    MAX_DEPTH,
    Archive,
    Tag,
    equation,
    resolve,
    whole_number,
    within,
)

# Once begun, no branch can fail, so none backtracks. Text comes in pieces that split no entity.
TOKEN = re.compile(
    r"""<(?P<tag>/?[a-zA-Z][^\s/>]*) (?P<rest>(?:[^>=]+|=\s*"[^"]*"|=\s*'[^']*'|=){0,500}) >?
      | <!--(?:-?>|.*?(?:--!?>|\Z))
      | <!\[CDATA\[(?P<literal>.*?)(?:\]\]>|\Z)
      | <[!?/][^>]*>?
      | (?P<text>(?:<{1,4096}(?![a-zA-Z!?/])|.)[^<]{0,4096}[^<&]{0,64})""",
    re.VERBOSE | re.DOTALL,
)
# Only the attributes that bear on the text. The values of others are passed over.
ATTRIBUTE = re.compile(
    r"""(?i)\s(hidden|style|class|colspan|rowspan|alt|type|checked|open|close)(?![\w-])"""
    r"""(?:\s?=\s?(?:"([^"]*)"|'([^']*)'|(\S*)))?|="[^"]*"|='[^']*'"""
)
DECLARED_CHARSET = re.compile(
    rb"""<(?:meta|\?xml)\s[^<>]{0,200}?(?:charset|encoding)\s?=\s?["']?([\w-]{1,40})""", re.I
)
HEAD_BYTES = 8192
# Browsers read these labels as the wider codec that such pages were in fact written in.
WIDER_CODECS = {
    **dict.fromkeys(["iso-8859-1", "latin1", "us-ascii", "ascii"], "cp1252"),
    **dict.fromkeys(["gb2312", "gbk", "x-gbk"], "gb18030"),
    **dict.fromkeys(["shift_jis", "shift-jis", "sjis", "x-sjis", "windows-31j"], "cp932"),
    **dict.fromkeys(["euc-kr", "ks_c_5601-1987"], "cp949"),
    **dict.fromkeys(["tis-620", "windows-874"], "cp874"),
    "big5": "cp950",
}
UNSEEN = ("template", "svg", "xml", "del", "rt", "rp")  # the last two are readings over kanji
STYLES = dict(dict.fromkeys(UNSEEN, GONE), sup=RAISED, sub=LOWERED, s=STRUCK, strike=STRUCK)
APART = "apart"  # An inline element that CSS has made a block. Those inside it do not inherit this.
DECLARATIONS = {
    GONE: re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I),
    STRUCK: re.compile("line-through", re.I),
    RAISED: re.compile(r"vertical-align\s*:\s*super", re.I),
    LOWERED: re.compile(r"vertical-align\s*:\s*sub", re.I),
    APART: re.compile(r"display\s*:\s*(?:block|flex|grid|table)", re.I),
}
KNOWN_CLASSES = {"katex-html": GONE}  # it draws the equation that stands before it
HEADINGS = {"title": 1, "h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
BLOCK_NAMES = """
    address article aside blockquote body button caption center dd details dialog div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr legend li main nav ol
    option p pre section summary table textarea title ul
"""
BLOCKS = frozenset(BLOCK_NAMES.split())
LAYOUT = {end + name for name in (*BLOCKS, "br", "td", "th", "tr", "tbody") for end in ("", "/")}
VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())
# For a start tag, the open elements that it ends: HTML lets a page leave their end tags out.
ENDS = {
    **dict.fromkeys(BLOCKS, ("p",)),
    **dict.fromkeys(["td", "th"], ("p", "td", "th")),
    **dict.fromkeys(["li", "dd", "dt", "option"], ("p", "li", "dd", "dt", "option")),
    "tr": ("p", "td", "th", "tr"),
    "rt": ("rt", "rp"),
    "rp": ("rt", "rp"),
}


def read_page(data: bytes, encoding: str | None, classes: dict[str, str] | None = None) -> str:
    declared = DECLARED_CHARSET.search(data[:HEAD_BYTES])
    label = decode(declared[1]).lower() if declared else ""
    codec = None if label.startswith("utf") else WIDER_CODECS.get(label, label)
    return page_text(plain_text(data, codec or encoding), classes)


def page_text(html: str, classes: dict[str, str] | None = None) -> str:
    tags = _tags(html, bool(classes) or "<style" in html or "<STYLE" in html)
    return without_pictures(_Page({**KNOWN_CLASSES, **(classes or {})}).read(tags))


def read_epub(data: bytes, encoding: str | None) -> str:
    """The chapters, in the order of the book's spine."""
    archive = Archive(data)
    root = next(archive.elements("META-INF/container.xml", "rootfile"), {})
    package = root.get("full-path")
    if not package:
        raise damaged("it does not list its chapters")
    out = TextBuilder()
    pages: dict[str, str] = {}
    spine: dict[str, None] = {}
    for name, attributes, text in archive.tags(package):
        if name == "title":
            out.add_paragraph(text, 1)
        elif name == "creator":
            out.add_paragraph(text)
        elif name == "item" and not attributes.get("media-type", "").startswith("image/"):
            pages[attributes.get("id", "")] = resolve(package, attributes.get("href", ""))
        elif name == "itemref":
            spine[attributes.get("idref", "")] = None
    chapters = dict.fromkeys(pages[item] for item in spine if item in pages)
    # Books without DRM list their fonts here too, so only an encrypted chapter counts.
    for cipher in archive.elements("META-INF/encryption.xml", "CipherReference"):
        if resolve("", cipher.get("URI", "")) in chapters:
            raise Unreadable(ENCRYPTED)
    sheets = (page for page in pages.values() if page.endswith(".css") and page in archive)
    classes = _class_styles("".join(decode(archive.read(each), lossy=True) for each in sheets))
    for chapter in filter(archive.__contains__, chapters):
        out.add_block(read_page(archive.read(chapter), encoding, classes))
    return out.text()


class _Page:
    def __init__(self, classes: dict[str, str]) -> None:
        self._out = TextBuilder()
        self._classes = classes
        self._open, self._styles = [""], [""]  # of each open element, and of the page itself
        self._apart: list[int] = []  # the depths of those that are APART
        self._tables = [_Table()]
        self._heading_level = 0
        self._in_new_item = False

    def read(self, tags: Iterator[Tag]) -> str:
        code: list[str] | None = None
        for tag, attributes, text in tags:
            if tag == "style":
                self._classes.update(_class_styles(text))
                continue
            is_seen = self._follow(tag, attributes) if tag else self._styles[-1] != GONE
            if tag in ("math", "img", "input"):
                text = self._text_for(tag, attributes, tags)
            if not is_seen or not (text or tag in LAYOUT):
                continue
            if tag in ("pre", "/pre"):
                self._out.add_code("".join(code or ()))
                code = [] if tag == "pre" else None
            elif code is not None:
                style = self._styles[-1].removeprefix(STRUCK) or self._styles[-1]
                shown = styled(text, style, "", "") if text and style else text
                code.append("\n" if tag in ("br", "/div") else shown)
            elif text:
                self._add_text(text)
            else:
                self._add_tag(tag, attributes)
        self._out.add_code("".join(code or ()))
        return self._out.text()

    def _text_for(self, tag: str, attributes: dict[str, str], tags: Iterator[Tag]) -> str:
        """An equation, the source of one that is shown as a picture, or a box to tick."""
        if tag == "math":
            self._follow("/math", {})
            return f" {equation(within(tags, tag))} "
        if attributes.get("type") == "checkbox":
            return "☒ " if "checked" in attributes else "☐ "
        return attributes.get("alt", "") if "math" in attributes.get("class", "") else ""

    def _follow(self, tag: str, attributes: dict[str, str]) -> bool:
        """Keep track of the open elements. Gives whether the tag has a part in the layout."""
        names, styles = self._open, self._styles
        if tag[0] == "/":
            if tag[1:] in names:
                while names.pop() != tag[1:]:
                    pass
                del styles[len(names) :]
            while self._apart and self._apart[-1] >= len(names):
                self._apart.pop()
                self._out.write(" ")
            return styles[-1] != GONE
        while names[-1] in ENDS.get(tag, ()):
            del names[-1], styles[-1]
        own = self._style_in(attributes) if attributes else ""
        if own == APART:
            own = ""
            self._apart += [] if tag in VOID else [len(names)]
            self._out.write(" ", styles[-1])
        style = GONE if GONE in (styles[-1], own) else nested(styles[-1], STYLES.get(tag) or own)
        is_seen = style != GONE or (styles[-1] != GONE and tag in ("td", "th", "tr"))
        if len(names) > MAX_DEPTH:  # old pages leave tags open by the thousand
            del names[1], styles[1]
        if tag not in VOID:
            names.append(tag)
            styles.append("" if tag in ("html", "body") else style)  # hidden only while it loads
        return is_seen

    def _style_in(self, attributes: dict[str, str]) -> str:
        if attributes.get("hidden", "until-found") != "until-found":
            return GONE
        found = [_declared(attributes["style"])] if "style" in attributes else []
        found += map(self._classes.get, attributes.get("class", "").split(), repeat(""))
        return min(filter(None, found), key=APART.__eq__, default="")

    def _add_text(self, text: str) -> None:
        if not text.isspace():
            if self._heading_level:
                self._out.mark_heading(self._heading_level)
            elif self._in_new_item:
                self._out.mark_list_item()
            self._heading_level, self._in_new_item = 0, False
            text = re.sub(r"\s+", " ", text) if "  " in text or not text.isprintable() else text
        self._out.write(text, self._styles[-1])

    def _add_tag(self, tag: str, attributes: dict[str, str]) -> None:
        name, table = tag.lstrip("/"), self._tables[-1]
        if name in BLOCKS:
            self._out.end_paragraph()
        if name in HEADINGS:
            self._heading_level = HEADINGS.get(tag, 0)
        elif name == "li":
            self._in_new_item = tag == "li"
        elif name == "br":
            self._out.break_line()
        elif tag in ("td", "th"):
            self._out.start_cell(table.place(attributes))
        elif tag == "table":
            self._tables.append(_Table())
        elif tag in ("tr", "/tr", "/table"):
            if table.has_open_row:
                self._out.end_row()
            table.has_open_row = tag == "tr"
            if tag == "tr":
                self._out.start_row()
                table.row, table.column = table.row + 1, -1
            elif tag == "/table" and len(self._tables) > 1:
                self._tables.pop()
        elif tag == "/tbody":
            table.taken.clear()


class _Table:
    def __init__(self) -> None:
        self.has_open_row = False
        self.row = self.column = -1
        self.taken: dict[int, int] = {}  # for a column, the last row that a cell reaches into

    def place(self, cell: dict[str, str]) -> int:
        """Give the cell the next free column. Gives the number that merged cells made it pass."""
        start = self.column = self.column + 1
        while self.taken.get(self.column, -1) >= self.row >= 0:
            self.column += 1
        rows, columns = (
            whole_number(cell.get(each, "").strip(), 1) for each in ("rowspan", "colspan")
        )
        for column in range(self.column, min(self.column + columns, MAX_COLUMNS)):
            self.taken[column] = self.row + (rows or 1 << 30) - 1
        return self.column - start


def _declared(css: str) -> str:
    return next((style for style, sign in DECLARATIONS.items() if sign.search(css)), "")


def _class_styles(css: str) -> dict[str, str]:
    """What a class means by itself. One that another rule shows again, as a tab, is not hidden."""
    styles: dict[str, str] = {}
    shown: set[str] = set()
    depth = 0
    for rule in re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", css).split("}"):
        *heads, body = rule.split("{")
        depth, style = depth + len(heads) - 1, _declared(body)
        for selector in heads[-1].split(",") if heads else ():
            if style and depth <= 0 and (alone := re.fullmatch(r"\w*\.([\w-]+)", selector.strip())):
                styles[alone[1]] = styles.get(alone[1], style) if style == APART else style
            if style in ("", APART) and ("display" in body or "visibility" in body):
                shown.update(re.findall(r"\.([\w-]+)", selector))
    return {name: style for name, style in styles.items() if style != GONE or name not in shown}


def _tags(page: str, has_css: bool) -> Iterator[Tag]:
    """Text comes by itself, with no name. Scripts are left out, and a style has its text."""
    signs = "hidden|style|span|katex|math|checkbox|open|close" + ("|class" if has_css else "")
    is_telling = re.compile(f"{signs}|{signs.upper()}").search
    at = 0
    while token := TOKEN.match(page, at):
        at = token.end()
        tag, rest, literal, text = token.groups()
        if text or literal:
            yield "", {}, literal or unescape(text)
        elif tag:
            tag = re.sub(r"\bm(?:ml)?:", "", tag.lower()) if ":" in tag else tag.lower()
            found = ATTRIBUTE.findall(rest) if rest and is_telling(rest) else ()
            attributes = {name.lower(): a or b or c for name, a, b, c in found} if found else {}
            if rest.endswith("/") and tag not in VOID:
                yield from ((tag, attributes, ""), ("/" + tag, {}, ""))
            elif tag in ("script", "style"):
                end = re.compile(rf"</{tag}[\s/>]", re.I).search(page, at)
                start, at = at, end.start() if end else len(page)
                yield "style", {}, page[start:at] if tag == "style" else ""
            else:
                yield tag, attributes, ""
