"""XML as a flat stream of tags, read in bounded memory.

Names lose their prefix, so strict and transitional Office files read alike.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from xml.parsers import expat

from dog_memory.formats.errors import MAX_TEXT, MEGABYTE, damaged, too_much_text

# The name ("p", or "/p" where it ends), the attributes, and the text up to the next tag.
Tag = tuple[str, dict[str, str], str]

MAX_DEPTH = 256
MAX_NAMES = 5000
MAX_TAG_BYTES = 4 * MEGABYTE


def stream_tags(chunks: Iterable[bytes], hollow: Collection[str] = ()) -> Iterator[Tag]:
    """Every tag in order. Elements named in `hollow` are reported without their content."""
    collector = _Collector(hollow)
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = collector.start
    parser.EndElementHandler = collector.end
    parser.CharacterDataHandler = collector.add_text
    parser.StartDoctypeDeclHandler = _refuse_definitions
    fed = 0
    try:
        for chunk in chunks:
            parser.Parse(chunk, False)
            fed += len(chunk)
            if fed - parser.CurrentByteIndex > MAX_TAG_BYTES:
                raise damaged(f"an XML tag is over {MAX_TAG_BYTES // MEGABYTE} MB long")
            if len(parser.intern) > MAX_NAMES:
                raise damaged(f"its XML has over {MAX_NAMES} different names")
            yield from collector.take()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise damaged(f"invalid XML: {expat.ErrorString(error.code)}") from None
    collector.begin("", {})
    yield from collector.take()


def whole_number(text: str | None, default: int = 0) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


def _refuse_definitions(_name: str, _system: str | None, _public: str | None, inline: int) -> None:
    if inline:
        raise damaged("its XML defines entities, which could expand without limit")


def _local_attributes(attributes: dict[str, str]) -> dict[str, str]:
    """Prefixed names win: where a tag has both `id` and `r:id`, the link is the one wanted."""
    for name in [name for name in attributes if ":" in name and not name.startswith("xmlns")]:
        attributes[name.rpartition(":")[2]] = attributes.pop(name)
    return attributes


class _Collector:
    """Holds each tag back until the text after it is complete."""

    def __init__(self, hollow: Collection[str]) -> None:
        self._hollow = hollow
        self._ready: list[Tag] = []
        self._name = ""
        self._attributes: dict[str, str] = {}
        self._text: list[str] = []
        self._text_size = 0
        self._depth = 0
        self._hollow_depth = 0  # that of the hollow element being passed over, if any

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise damaged(f"its XML is nested over {MAX_DEPTH} levels deep")
        if not self._hollow_depth:
            self.begin(name.rpartition(":")[2], attributes and _local_attributes(attributes))
            if self._name in self._hollow:
                self._hollow_depth = self._depth

    def end(self, name: str) -> None:
        if self._hollow_depth == self._depth:
            self._hollow_depth = 0
        self._depth -= 1
        if not self._hollow_depth:
            self.begin("/" + name.rpartition(":")[2], {})

    def add_text(self, text: str) -> None:
        if not self._hollow_depth:
            self._text.append(text)
            self._text_size += len(text)
            if self._text_size > MAX_TEXT:
                raise too_much_text()

    def begin(self, name: str, attributes: dict[str, str]) -> None:
        if self._name:
            self._ready.append((self._name, self._attributes, "".join(self._text)))
        self._name, self._attributes, self._text, self._text_size = name, attributes, [], 0

    def take(self) -> list[Tag]:
        ready, self._ready = self._ready, []
        return ready
