import os
import subprocess
import sys

import pytest

from dog_memory.formats.builder import Unreadable
from dog_memory.formats.reader import kind_of, text_from_bytes, why_unsupported
from tests.formats.samples import read_text
from tests.support.launcher import ROOT


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("text", ["a.md", "A.MARKDOWN", "x/学习.Txt", "a.hpp", "a.zsh", "x.y/Makefile", ".zshrc"]),
        ("document", ["a.docx", "a.XLSX", "a.pptx", "a.odt", "a.epub", "a.ipynb", "a.Html"]),
        ("pdf", ["a.pdf", "A.PDF"]),
        ("unsupported", ["a.key", "a.md.zip", "md", "x.md/data", ".env", "id_rsa", "a."]),
    ],
)
def test_the_name_gives_the_kind(kind, names):
    assert {kind_of(name) for name in names} == {kind}


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("a.key", "Keynote"),
        ("a.MP3", "audio"),
        ("a.mov", "video"),
        ("a.doc", ".docx"),
        ("a.q", ".q"),
    ],
)
def test_each_unsupported_kind_has_its_reason(name, word):
    assert word in why_unsupported(name)
    with pytest.raises(Unreadable, match=word):
        text_from_bytes(name, b"words")


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gbk"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_every_spelling_of_a_note_gives_the_same_lines(tmp_path, codec, line_end):
    note = "\n# 缓存\n\n发布前必须清理缓存目录。\n"
    (tmp_path / "a.md").write_bytes(note.replace("\n", line_end).encode(codec))
    assert read_text(str(tmp_path / "a.md")) == note


def test_a_lone_carriage_return_does_not_shift_line_numbers():
    assert text_from_bytes("a.txt", b"10%\r99%\ndone\n") == "10% 99%\ndone\n"


def test_a_stray_byte_is_marked_and_the_rest_is_read():
    assert text_from_bytes("a.md", "Größe".encode() + b" x\xff") == "Größe x\ufffd"


def test_an_undecided_encoding_names_the_setting_that_mends_it():
    data = "Очистите кэш".encode("cp1251")
    with pytest.raises(Unreadable, match="kb add PATH --encoding NAME"):
        text_from_bytes("a.md", data)
    assert text_from_bytes("a.md", data, "cp1251") == "Очистите кэш"


def test_what_is_not_a_text_file_is_refused_with_its_reason(tmp_path):
    os.mkfifo(tmp_path / "pipe.md")
    (tmp_path / "binary.txt").write_bytes(bytes(range(256)))
    reasons = {"pipe.md": "not a regular file", "binary.txt": "binary", "gone.md": "No such file"}
    for name, reason in reasons.items():
        with pytest.raises(Unreadable, match=reason):
            read_text(str(tmp_path / name))


def test_reading_text_loads_no_document_parser():
    program = (
        "import sys; from dog_memory.formats.reader import text_from_bytes;"
        "text_from_bytes('a.md', b'x'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-S", "-c", program], cwd=ROOT / "scripts")
    assert not {"zipfile", "pyexpat", "subprocess", "tempfile"} & set(loaded.decode().split())
