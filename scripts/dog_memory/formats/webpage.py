"""HTML: the words that a reader sees.

It has a tokenizer of its own, because html.parser takes quadratic time on unclosed tags in some
versions of Python, and raises on odd declarations in others.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from html import unescape

from dog_memory.formats.builder import TextBuilder
from dog_memory.formats.plain import decode_text

# Once begun, no branch can fail, so none backtracks. Text comes in pieces that split no entity.
TOKEN = re.compile(
    r"""<(?P<tag>/?[a-zA-Z][^\s/>]*) (?:[^>=]+|=\s*"[^"]*"|=\s*'[^']*'|=){0,500} >?
      | <!--(?:-?>|.*?(?:--!?>|\Z))
      | <!\[CDATA\[(?P<literal>.*?)(?:\]\]>|\Z)
      | <[!?/][^>]*>?
      | (?P<text>(?:<{1,4096}(?![a-zA-Z!?/])|.)[^<]{0,4096}[^<&]{0,64})""",
    re.VERBOSE | re.DOTALL,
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

NOT_MARKUP = {"script", "style"}
UNSEEN = {"template", "svg", "xml", "annotation"}
UNSEEN_INLINE = {"del", "rt", "rp"}  # deleted words, and readings over kanji
HEADINGS = {"title": 1, "h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
BLOCK_NAMES = """
    address article aside blockquote body button caption center dd details dialog div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr legend li main nav ol
    option p pre section summary table textarea title ul
"""
BLOCKS = frozenset(BLOCK_NAMES.split())


def extract(data: bytes, encoding: str | None = None) -> str:
    return page_text(decode_text(data, _declared_codec(data) or encoding))


def page_text(html: str) -> str:
    out = TextBuilder()
    tokens = _visible(_tokens(html))
    page = _Page(out)
    for tag, text in tokens:
        if tag == "pre":
            out.add_code(_preformatted(tokens))
        elif tag:
            page.add_tag(tag)
        else:
            page.add_text(text)
    return out.text()


class _Page:
    """Turns tags into layout, allowing for the end tags that HTML lets a page leave out."""

    def __init__(self, out: TextBuilder) -> None:
        self._out = out
        self._row_is_open = [False]  # for each open table, and for the page itself
        self._heading_level = 0
        self._in_new_item = False

    def add_text(self, text: str) -> None:
        if text.isspace():
            self._out.write(" ")
            return
        if self._heading_level:
            self._out.mark_heading(self._heading_level)
        elif self._in_new_item:
            self._out.mark_list_item()
        self._out.write(re.sub(r"\s+", " ", text))
        self._heading_level, self._in_new_item = 0, False

    def add_tag(self, tag: str) -> None:
        name = tag.lstrip("/")
        if name in BLOCKS:
            self._out.end_paragraph()
        if name in HEADINGS:
            self._heading_level = HEADINGS.get(tag, 0)
        elif name == "li":
            self._in_new_item = tag == "li"
        elif name == "br":
            self._out.break_line()
        elif tag in ("td", "th"):
            self._out.start_cell()
        elif tag == "table":
            self._row_is_open.append(False)
        elif tag in ("tr", "/tr", "/table"):
            self._change_row(tag)

    def _change_row(self, tag: str) -> None:
        if self._row_is_open[-1]:
            self._out.end_row()
        self._row_is_open[-1] = tag == "tr"
        if tag == "tr":
            self._out.start_row()
        elif tag == "/table" and len(self._row_is_open) > 1:
            self._row_is_open.pop()


def _declared_codec(data: bytes) -> str | None:
    declared = DECLARED_CHARSET.search(data[:HEAD_BYTES])
    label = declared[1].decode().lower() if declared else ""
    return None if label.startswith("utf") else WIDER_CODECS.get(label, label)


def _tokens(page: str) -> Iterator[tuple[str, str]]:
    """Pairs of a tag ("p" or "/p") and text, one of them empty. Scripts and styles are left out."""
    at = 0
    while token := TOKEN.match(page, at):
        at = token.end()
        tag = (token["tag"] or "").lower()
        if token["text"]:
            yield "", unescape(token["text"])
        elif token["literal"]:
            yield "", token["literal"]
        elif tag and page.endswith("/>", 0, at):
            yield from ((tag, ""), ("/" + tag, ""))
        elif tag in NOT_MARKUP:
            end = re.compile(rf"</{tag}[\s/>]", re.I).search(page, at)
            at = end.start() if end else len(page)
        elif tag:
            yield tag, ""


def _visible(tokens: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    hidden_by, depth = "", 0
    for tag, text in tokens:
        if not depth and (tag in UNSEEN or tag in UNSEEN_INLINE):
            hidden_by, depth = tag, 1
        elif depth and tag.lstrip("/") == hidden_by:
            depth += 1 if tag == hidden_by else -1
        elif not depth or (hidden_by in UNSEEN_INLINE and tag in ("/ruby", "/p", "/li", "/td")):
            depth = 0
            yield tag, text


def _preformatted(tokens: Iterator[tuple[str, str]]) -> str:
    code = io.StringIO()
    for tag, text in tokens:
        if tag == "/pre":
            break
        code.write("\n" if tag in ("br", "/div") else text)
    return code.getvalue()
