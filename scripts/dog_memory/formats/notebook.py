"""Jupyter notebooks, formats 3 and 4: prose, code, and the outputs that are text."""

from __future__ import annotations

import json
import re

from dog_memory.formats import webpage
from dog_memory.formats.builder import TextBuilder
from dog_memory.formats.errors import Unreadable, damaged
from dog_memory.formats.plain import decode_text, with_plain_newlines

MAX_VALUES = 2_000_000  # json builds an object for each, many times the size of its text
EMBEDDED_FILE = re.compile(r"data:[\w/+.-]{0,80};base64,[A-Za-z0-9+/=]*")
TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]{0,40}[A-Za-z]")
OBJECT_STAND_IN = re.compile(r"<[^<>\n]*>")  # "<Figure size 640x480 with 1 Axes>"


def extract(data: bytes) -> str:
    notebook = _parse(data)
    metadata = _object(notebook.get("metadata"))
    language = _text(_object(metadata.get("language_info")).get("name"))
    out = TextBuilder()
    for sheet in _objects(notebook.get("worksheets")) or [notebook]:
        for cell in _objects(sheet.get("cells")):
            _add_cell(out, cell, language if language.isalnum() else "")
    return out.text()


def _parse(data: bytes) -> dict[str, object]:
    if sum(map(data.count, (b",", b"[", b"{"))) > MAX_VALUES:
        raise Unreadable(f"over the limit of {MAX_VALUES:,} JSON values; clear its outputs")
    try:
        notebook = _object(json.loads(decode_text(data, None), strict=False))
    except RecursionError:
        raise damaged("its JSON is nested too deep") from None
    except ValueError:
        raise damaged("invalid JSON") from None
    if "cells" not in notebook and "worksheets" not in notebook:
        raise damaged("it has no cells")
    return notebook


def _add_cell(out: TextBuilder, cell: dict[str, object], language: str) -> None:
    source = _text(cell.get("source") or cell.get("input"))
    if cell.get("cell_type") == "code":
        out.add_code(source, language)
        for output in _objects(cell.get("outputs")):
            _add_output(out, output)
    elif cell.get("cell_type") == "heading":
        level = cell.get("level")
        out.add_heading(level if isinstance(level, int) else 1, source)
    else:
        out.add_block(source)


def _add_output(out: TextBuilder, output: dict[str, object]) -> None:
    forms = _object(output.get("data")) or output
    plain = _text(forms.get("text/plain") or forms.get("text"))
    if "ename" in output:
        out.add_code(f"{_text(output['ename'])}: {_text(output.get('evalue'))}", "output")
    elif markdown := _text(forms.get("text/markdown")):
        out.add_block(markdown)
    elif plain and (output.get("output_type") == "stream" or not OBJECT_STAND_IN.fullmatch(plain)):
        out.add_code(plain, "output")
    elif html := _text(forms.get("text/html") or forms.get("html")):
        out.add_block(webpage.page_text(html))
    else:
        out.add_code(_text(forms.get("text/latex") or forms.get("latex")), "output")


def _text(value: object) -> str:
    """A notebook holds text as a string or as a list of lines."""
    lines = value if isinstance(value, list) else [value]
    text = "".join(line for line in lines if isinstance(line, str))
    return with_plain_newlines(TERMINAL_COLOUR.sub("", EMBEDDED_FILE.sub("", text)))


def _object(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[dict[str, object]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
