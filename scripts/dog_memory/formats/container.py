"""What documents are made of: a zip file of parts, and XML as a flat stream of tags.

Both are read a piece at a time, in bounded memory. Names in XML lose their prefix, so strict and
transitional Office files read alike.
"""

from __future__ import annotations

import functools
import io
import posixpath
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from urllib.parse import unquote
from xml.parsers import expat

from dog_memory.core.text import decode, normalized
from dog_memory.formats.builder import (
    ENCRYPTED,
    MEGABYTE,
    Unreadable,
    check_text_size,
    check_unpacked_size,
    damaged,
    operand,
)

# The name ("p", or "/p" where it ends), the attributes, and the text up to the next tag.
Tag = tuple[str, dict[str, str], str]

MAX_DEPTH = 256
MAX_NAMES = 5000
MAX_TAG_BYTES = 4 * MEGABYTE
CHUNK_BYTES = 64 * 1024
MAX_PARTS = 50_000
DIRECTORY_ENTRY = b"PK\x01\x02"
OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # also the wrapper of a document with a password
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)
UTF8_NAME = 0x800
# How each element of an equation, in Office's markup or in MathML, joins its operands.
FORMULAS = {
    **dict.fromkeys(["f", "mfrac"], " {0}/{1} "),
    **dict.fromkeys(["sSup", "limUpp", "msup", "mover"], "{0}^{1} "),
    **dict.fromkeys(["sSub", "limLow", "msub", "munder"], "{0}_{1} "),
    **dict.fromkeys(["sSubSup", "msubsup", "munderover"], "{0}_{1}^{2} "),
    "sPre": " _{0}^{1} {2}",
    "nary": " {chr}_{0}^{1} {2} ",
    "rad": " {1}^(1/{0}) ",
    "mroot": " {0}^(1/{1}) ",
    "func": " {0} {1} ",
}
SEPARATORS = {"m": "; ", "eqArr": "; ", "mtable": "; ", "mr": ", ", "mtr": ", ", "mfenced": ", "}
NOT_IN_FORMULAS = {"annotation", "annotation-xml", "mphantom", "phant", "del"}


class Archive:
    def __init__(self, data: bytes) -> None:
        if data.startswith(OLD_OFFICE_SIGNATURE):
            if "EncryptedPackage".encode("utf-16-le") in data:
                raise Unreadable(ENCRYPTED)
            raise Unreadable("encrypted, or an old Office file renamed; save a plain, current copy")
        if data.count(DIRECTORY_ENTRY) > MAX_PARTS:
            raise Unreadable(f"over the limit of {MAX_PARTS:,} parts; split it")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except ZIP_ERRORS:
            raise damaged("not a whole zip file") from None
        check_unpacked_size(sum(part.file_size for part in self._zip.infolist()))
        self._parts = {_key(_name_of(part)): part for part in self._zip.infolist()}
        self._unpacked = 0

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._parts

    def tags(self, name: str, skipped: Collection[str] = ()) -> Iterator[Tag]:
        return _stream_tags(self._chunks(name), skipped)

    def elements(self, name: str, wanted: str) -> Iterator[dict[str, str]]:
        """The attributes of each `wanted` element of a part; nothing if there is no such part."""
        if name in self:
            yield from (attributes for tag, attributes, _ in self.tags(name) if tag == wanted)

    def read(self, name: str) -> bytes:
        check_text_size(self._part(name).file_size)
        return b"".join(self._chunks(name))

    def _part(self, name: str) -> zipfile.ZipInfo:
        part = self._parts.get(_key(name))
        if part is None:
            raise damaged(f"it has no {name[:80]!r}")
        if part.flag_bits & 1:
            raise Unreadable(ENCRYPTED)
        # zipfile bounds what one read may unpack for these two methods only.
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged("it is packed in a way that its format does not allow")
        return part

    def _chunks(self, name: str) -> Iterator[bytes]:
        """Counts every read against the limit, since one part can be linked many times over."""
        part = self._part(name)
        try:
            with self._zip.open(part) as file:
                while chunk := file.read(CHUNK_BYTES):
                    self._unpacked += len(chunk)
                    check_unpacked_size(self._unpacked)
                    yield chunk
        except ZIP_ERRORS:
            raise damaged("a part does not unpack as its header says") from None


def resolve(source: str, link: str) -> str:
    """The name of the part that `link`, found in the part `source`, points to."""
    path = posixpath.join("/", posixpath.dirname(source), link.partition("#")[0])
    return posixpath.normpath(path).lstrip("/")


def _name_of(part: zipfile.ZipInfo) -> str:
    """Many writers leave out the flag for UTF-8, and zipfile then takes the name for cp437."""
    is_known = part.flag_bits & UTF8_NAME or part.filename.isascii()
    return part.filename if is_known else decode(part.filename.encode("cp437"), lossy=True)


def _key(name: str) -> str:
    """A link and its part may differ in letter case, slashes, accents and percent escapes."""
    return normalized("NFC", unquote(name)).replace("\\", "/").lstrip("/").lower()


def _stream_tags(chunks: Iterable[bytes], skipped: Collection[str] = ()) -> Iterator[Tag]:
    """Every tag in order. Elements named in `skipped` are reported without their content."""
    collector, fed, parsed = _Collector(skipped), 0, 0
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = collector.start, collector.end
    parser.CharacterDataHandler = collector.add_text
    parser.StartDoctypeDeclHandler = _refuse_definitions
    try:
        for chunk in chunks:
            parser.Parse(chunk, False)
            fed += len(chunk)
            # From 2.6 on, expat lets a long tag wait for as much again, and then gives no index.
            parsed = max(parsed, parser.CurrentByteIndex)
            if fed - parsed > 2 * MAX_TAG_BYTES:
                raise damaged(f"an XML tag is over {MAX_TAG_BYTES // MEGABYTE} MB long")
            if len(parser.intern) > MAX_NAMES:
                raise damaged(f"its XML has over {MAX_NAMES} different names")
            check_text_size(collector.text.tell())
            yield from collector.tags[:-1]
            del collector.tags[:-1]
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise damaged(f"invalid XML: {expat.ErrorString(error.code)}") from None
    yield from collector.tags


class _Collector:
    """Gathers tags. The last one is not complete, since more text may follow it."""

    def __init__(self, skipped: Collection[str]) -> None:
        self.tags: list[Tag] = []
        self.text = io.StringIO()
        self._skipped = skipped
        self._depth = self._skipped_depth = 0  # the second of a skipped element that is open

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise damaged(f"its XML is nested over {MAX_DEPTH} levels deep")
        if not self._skipped_depth:
            name, local = _local(name), {}
            for key, value in attributes.items():
                if ":" in key or key not in local:  # of `id` and `r:id`, the link is wanted
                    local[_local(key)] = value
            self._add((name, local, ""))
            self._skipped_depth = self._depth if name in self._skipped else 0

    def end(self, name: str) -> None:
        if self._skipped_depth in (0, self._depth):
            self._skipped_depth = 0
            self._add(("/" + _local(name), {}, ""))
        self._depth -= 1

    def add_text(self, text: str) -> None:
        if not self._skipped_depth:
            self.text.write(text)

    def _add(self, tag: Tag) -> None:
        if self.text.tell():
            self.tags[-1], self.text = (*self.tags[-1][:2], self.text.getvalue()), io.StringIO()
        self.tags.append(tag)


@functools.lru_cache(MAX_NAMES)
def _local(name: str) -> str:
    return name if name.startswith("xmlns") else name.rpartition(":")[2]


def whole_number(text: str | None, default: int = 0) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


def within(tags: Iterator[Tag], element: str) -> Iterator[Tag]:
    """The tags in the element that has just begun. Its end is consumed too."""
    depth, end = 1, "/" + element
    for tag in tags:
        depth += (tag[0] == element) - (tag[0] == end)
        if not depth:
            return
        yield tag


def skip(tags: Iterator[Tag], element: str) -> None:
    for _ in within(tags, element):
        pass


def equation(tags: Iterable[Tag]) -> str:
    """The tags in an equation as one line, such as "(a+b)/2" or "x_i^2"."""
    # For each open element: its operands so far, and its settings.
    open_elements: list[tuple[list[str], dict[str, str]]] = [([], {})]
    for name, attributes, text in tags:
        if name and name[0] != "/" and len(open_elements) < MAX_DEPTH:
            open_elements.append(([], dict(attributes)))
        elif name.startswith("/") and len(open_elements) > 1:
            operands, settings = open_elements.pop()
            if name.endswith("Pr"):
                open_elements[-1][1].update(settings)
            elif "val" in settings:
                open_elements[-1][1][name[1:]] = settings["val"][:1]  # such as a bracket
            elif name[1:] not in NOT_IN_FORMULAS:
                open_elements[-1][0].append(_formula(name[1:], operands, settings))
        if text.strip() or name in ("t", "mtext", "mspace"):
            open_elements[-1][0].append(text or " ")
    return " ".join("".join(each for operands, _ in open_elements for each in operands).split())


def _formula(name: str, operands: list[str], settings: dict[str, str]) -> str:
    if name == "msqrt" or (name == "rad" and not "".join(operands[:-1])):
        return "√" + operand("".join(operands))
    if name in FORMULAS:
        parts = [operand(each) for each in operands[:3]] + ["", "", ""]
        text = FORMULAS[name].format(*parts, chr=settings.get("chr", "∫"))
        return text.replace("_^", "^").replace("^ ", " ")  # a sum or an integral with no limits
    if name in ("d", "mfenced"):
        inside = settings.get("sepChr", SEPARATORS.get(name, "|")).join(operands).strip()
        opening = settings.get("begChr", settings.get("open", "("))
        return opening + inside + settings.get("endChr", settings.get("close", ")"))
    accent = settings.get("chr", "\u0302") if name == "acc" else "\u0305" if name == "bar" else ""
    return SEPARATORS.get(name, "").join(operands) + accent


def _refuse_definitions(_name: str, _system: str | None, _public: str | None, inline: int) -> None:
    if inline:
        raise damaged("its XML defines entities, which could expand without limit")
