import os

import pytest

from dog_memory.core.errors import DogError
from tests.edits.plans import doc, put, rule

CHINESE = "发布前必须清理缓存目录，然后运行全部测试。"
JAPANESE = "リリースの前に必ずキャッシュを削除してください。"


@pytest.mark.parametrize(
    ("mark", "codec", "text"),
    [
        *[("\ufeff", codec, "Größe 🐕") for codec in ("utf-8", "utf-16-le", "utf-16-be")],
        ("", "utf-16-le", "Größe"),
        ("", "cp1252", "Prüfe die Größe der Datei."),
        ("", "gbk", CHINESE),
        ("", "cp932", JAPANESE),
    ],
)
def test_a_file_keeps_its_encoding(plans, repo, mark, codec, text):
    original = f"{mark}## Tools\r\n- {text}\r\n".encode(codec)
    path = put(repo / "CLAUDE.md", original)
    assert plans.preview(rule(text))[0]["duplicate"]
    plans.apply(rule(f"Also {text}"))
    assert path.read_bytes() == original + f"- Also {text}\r\n".encode(codec)
    plans.undo()
    assert path.read_bytes() == original


def test_a_character_with_two_codes_keeps_the_one_it_had(plans, repo):
    original = f"## Tools\n- {JAPANESE}".encode("cp932") + b"\xfa\x4a\n"
    assert original.decode("cp932").encode("cp932") != original
    path = put(repo / "CLAUDE.md", original)
    plans.apply(rule())
    assert path.read_bytes() == original + b"- Use pnpm.\n"


def test_text_that_the_encoding_lacks_is_refused(plans, repo):
    put(repo / "CLAUDE.md", "- Prüfe die Größe.\n".encode("cp1252"))
    with pytest.raises(DogError, match='cp1252, has no "缓"'):
        plans.apply(rule("缓存"))


def test_a_file_of_unknown_encoding_takes_ascii_only(plans, repo):
    original = "## Tools\n- Всегда запускай тесты перед отправкой.\n".encode("koi8-r")
    path = put(repo / "CLAUDE.md", original)
    with pytest.raises(DogError, match="only ASCII"):
        plans.apply(rule("Größe."))
    plans.apply(rule())
    assert path.read_bytes() == original + b"- Use pnpm.\n"


def test_stray_bytes_in_utf8_survive(plans, repo):
    original = f"## Tools\n- {CHINESE}".encode() + b"\xff\n"
    path = put(repo / "CLAUDE.md", original)
    plans.apply(rule("Größe."))
    assert path.read_bytes() == original + "- Größe.\n".encode()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_bytes(bytes(range(256))), "binary data"),
        (lambda path: path.write_bytes(b"a" * 2_000_001), "limit of 2 MB"),
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "not a regular file"),
    ],
)
def test_what_is_no_instruction_file_is_refused(plans, repo, make, cause):
    make(repo / "CLAUDE.md")
    with pytest.raises(DogError, match=cause):
        plans.apply(rule())


def test_modes_stay_and_new_files_are_private_only_outside_the_project(plans, repo, home):
    kept, usual = put(repo / "CLAUDE.md", "# App\n"), put(repo / "usual", "")
    kept.chmod(0o640)
    plans.apply(rule(), doc(), rule(to="user"))
    assert (repo / "docs/billing.md").stat().st_mode == usual.stat().st_mode
    assert (home / ".claude/CLAUDE.md").stat().st_mode & 0o777 == 0o600
    plans.undo()
    assert kept.stat().st_mode & 0o777 == 0o640


def test_hard_links_stay_one_file_even_when_a_plan_writes_to_both_names(plans, repo):
    first = put(repo / "CLAUDE.md", "# App\n")
    (repo / "docs").mkdir()
    os.link(first, repo / "docs/billing.md")
    plans.apply(rule(), doc())
    assert "Use pnpm." in first.read_text() and "Retries back off." in first.read_text()
    plans.undo()
    assert first.samefile(repo / "docs/billing.md") and first.read_text() == "# App\n"
