import os

import pytest

from dog_memory.core import files


@pytest.mark.parametrize(
    ("mode", "written", "expected"),
    [("ab", b"c\n", b"b\nc\n"), ("wb", b"c\na\nb\n", b"c\nb\n")],
)
def test_an_edit_just_before_the_rename_is_kept(tmp_path, mode, written, expected):
    path = tmp_path / "lines"
    path.write_bytes(b"a\nb\n")

    def edit_then_replace(*paths):
        monkeypatch.undo()
        with path.open(mode) as file:
            file.write(written)
        os.replace(*paths)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(os, "replace", edit_then_replace)
        files.rewrite(str(path), lambda content: content.replace(b"a\n", b""))

    assert path.read_bytes() == expected
