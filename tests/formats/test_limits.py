"""Files that are too large, or small but made to expand, are refused under a memory cap."""

import struct
import subprocess
import sys
import zipfile

import pytest

from dog_memory.formats.builder import MEGABYTE, Unreadable
from dog_memory.formats.reader import text_from_bytes
from tests.formats.samples import docx, paragraph, xlsx, zipped
from tests.support.launcher import ROOT

READ_UNDER_CAP = """
import resource, sys
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))
from dog_memory.formats.builder import Unreadable
from dog_memory.formats.reader import read_bytes, text_from_bytes
try:
    text_from_bytes(sys.argv[1], read_bytes(sys.argv[1]))
except Unreadable as refusal:
    print(refusal)
"""
SIZE_FIELD, FLAGS_FIELD = 24, 8  # offsets in an entry of a zip file's directory


def refusal_under_cap(path):
    command = [sys.executable, "-S", "-c", READ_UNDER_CAP, str(path)]
    return subprocess.check_output(command, cwd=ROOT / "scripts", text=True)


def only(xml):
    return zipped({"word/document.xml": xml})


def with_field(data, offset, layout, value):
    patched = bytearray(data)
    struct.pack_into(layout, patched, data.rindex(b"PK\1\2") + offset, value)
    return bytes(patched)


def entities():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    return only(f'<!DOCTYPE d [<!ENTITY e0 "ha">{levels}]><t>&e9;</t>')


def repeated_string():
    rows = "<row>" + '<c t="s"><v>0</v></c>' * 5000 + "</row>"
    return zipped(xlsx(rows, sharedStrings=f"<si><t>{'x' * MEGABYTE}</t></si>"))


def repeated_part():
    return zipped(docx('<c:chart r:id="chart.xml"/>' * 5000, chart=" " * 4 * MEGABYTE))


CASES = {
    "gigabytes.docx": (lambda: with_field(only("<d/>"), SIZE_FIELD, "<I", 4 * 10**9), "100 MB"),
    "lying.docx": (lambda: with_field(only(" " * 30 * MEGABYTE), SIZE_FIELD, "<I", 9), "header"),
    "wordy.docx": (lambda: zipped(docx(paragraph("x" * MEGABYTE) * 21)), "20 MB"),
    "one-run.docx": (lambda: zipped(docx(paragraph("x" * 21 * MEGABYTE))), "20 MB"),
    "entities.docx": (entities, "entities"),
    "deep.docx": (lambda: only("<a>" * 10**6), "nested"),
    "long-tag.docx": (lambda: only(f'<a b="{"x" * 9 * MEGABYTE}"/>'), "XML tag"),
    "names.docx": (lambda: only("<d>" + "".join(f"<a{n}/>" for n in range(10**5))), "names"),
    "parts.docx": (lambda: b"PK\1\2" * 10**5, "parts"),
    "repeated.docx": (repeated_part, "100 MB"),
    "repeated.xlsx": (repeated_string, "20 MB"),
    "deep.ipynb": (lambda: b"[" * 10**6, "nested"),
    "wide.ipynb": (lambda: b"[" + b"[]," * 5 * 10**6 + b"0]", "JSON values"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_file_that_expands_is_refused(tmp_path, name):
    build, reason = CASES[name]
    (tmp_path / name).write_bytes(build())
    assert reason in refusal_under_cap(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "limit"), [("a.csv", "20 MB"), ("a.html", "20 MB"), ("a.pdf", "100 MB")]
)
def test_a_huge_file_is_refused_unread(tmp_path, name, limit):
    with open(tmp_path / name, "wb") as file:
        file.truncate(300 * MEGABYTE)
    assert limit in refusal_under_cap(tmp_path / name)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "damaged"),
        (only("<d/>")[:-30], "damaged"),
        (only("<d><p></d>"), "invalid XML"),
        (zipped({"other.txt": "x"}), "no 'word/document.xml'"),
        (zipped({"word/document.xml": "<d/>"}, zipfile.ZIP_BZIP2), "packed"),
        (with_field(only("<d/>"), FLAGS_FIELD, "<H", 1), "encrypted;"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted;"),
        (b"\xd0\xcf\x11\xe0", "old Office"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_encrypted_and_damaged_files_are_told_apart(data, reason):
    with pytest.raises(Unreadable, match=reason):
        text_from_bytes("a.docx", data)
