import random

import pytest

from dog_memory.core.encodings import BinaryData, StrayBytes, UnknownEncoding, detect
from dog_memory.core.text import decode, decode_for_editing

SIMPLIFIED = "# 发布流程\n发布前必须清理缓存目录，否则旧的文件会被打包。\n"
TRADITIONAL = "# 發佈流程\n發佈前必須清理快取目錄，否則舊的檔案會被打包。\n"
JAPANESE = "# 手順\nリリースの前に、必ずキャッシュを削除してください。\n"
KOREAN = "# 배포 절차\n배포하기 전에 반드시 캐시 디렉터리를 지워야 합니다.\n"
RUSSIAN = "# Выпуск\nПеред выпуском обязательно очистите каталог кэша.\n"


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("text", ["plain words", "Größe 缓存 🐕\r\n", SIMPLIFIED, KOREAN, RUSSIAN])
def test_unicode_is_named_with_its_byte_order(codec, mark, text):
    data = (mark + text).encode(codec)
    assert decode(data) == decode(data, prose=True) == text
    assert decode_for_editing(data) == (mark + text, codec, True)


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", ["一、发布流程\n", "发布 流程", RUSSIAN[2:]])
def test_wide_prose_may_begin_in_any_script(codec, text):
    assert decode(text.encode(codec), prose=True) == text


@pytest.mark.parametrize("zeros", [1, 2, 3, 4, 512])
def test_zeros_that_a_crash_left_do_not_make_a_file_wide(zeros):
    assert decode(bytes(zeros) + b'{"title": "A"}') == "\0" * zeros + '{"title": "A"}'


def test_the_caller_says_how_much_damage_it_accepts():
    stray, unknown = "Größe".encode() + b" x\xff", RUSSIAN.encode("cp1251")
    assert decode(stray, prose=True) == decode(stray, lossy=True) == "Größe x\ufffd"
    assert decode(unknown, lossy=True).startswith("# \ufffd")
    assert decode("cut off".encode("utf-16")[:-1], lossy=True) == "cut of\ufffd"
    assert decode(unknown, "cp1251") == RUSSIAN
    for data, options in ((stray, {}), (unknown, {"prose": True}), (bytes(9), {"prose": True})):
        with pytest.raises((UnknownEncoding, BinaryData)):
            decode(data, **options)


def test_a_text_for_editing_keeps_bytes_that_cannot_be_read():
    for data, is_certain in (("Größe".encode() + b" x\xff", True), (KOREAN.encode("cp949"), False)):
        text, codec, certain = decode_for_editing(data)
        assert (text.encode(codec, "surrogateescape"), certain) == (data, is_certain)


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("", "utf-8"),
        ("\x1b[31mred\x1b[0m\x0c\n", "utf-8"),
        (SIMPLIFIED, "gbk"),
        (TRADITIONAL, "gbk"),
        (SIMPLIFIED + "🐕", "gb18030"),
        ("x = 1\n" * 5000 + "# 这里不能使用缓存\n", "gbk"),
        (TRADITIONAL, "cp950"),
        (JAPANESE, "cp932"),
        ("名前,住所\n山田太郎,東京\n", "cp932"),
        ("Die Größe der Tür ändert sich für 15 €.", "cp1252"),
        ("L’été, où il a « déjà » créé son œuvre à Noël.", "cp1252"),
        ("¿Qué pasó, señor? Você não tem permissão.", "cp1252"),
        ("I’m sure I’ll say “don’t” – it’s 20°C…", "cp1252"),
        ("café", "cp1252"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_supported_encodings_are_told_apart(text, codec):
    assert detect(text.encode(codec)) == codec


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        (KOREAN, "euc_kr"),
        (JAPANESE, "euc_jp"),
        *[(RUSSIAN, codec) for codec in ("cp1251", "koi8-r", "cp866", "iso8859-5")],
        ("Πριν από την έκδοση καθαρίστε τον φάκελο.", "cp1253"),
        ("ลบไฟล์ทั้งหมดก่อนการติดตั้ง", "cp874"),
        ("Przed wydaniem wyczyść pamięć podręczną, błąd zniknął.", "cp1250"),
        ("Před vydáním vyčistěte mezipaměť.", "cp1250"),
        ("Yayından önce önbelleği boşaltın.", "cp1254"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_other_encodings_are_undecided_until_named(text, codec):
    data = text.encode(codec)
    with pytest.raises(UnknownEncoding):
        detect(data)
    assert data.decode(detect(data, preferred=codec)) == text


def test_the_setting_does_not_apply_to_unicode():
    assert detect(SIMPLIFIED.encode(), "cp1251") == "utf-8"
    assert detect(SIMPLIFIED.encode("utf-16-be"), "cp1251") == "utf-16-be"


@pytest.mark.parametrize("setting", ["ascii", "no-such-codec", "hex", "utf-16"])
def test_a_setting_that_does_not_fit_falls_back_to_detection(setting):
    assert detect(SIMPLIFIED.encode("gbk"), setting) == "gbk"


@pytest.mark.parametrize(
    "data",
    [
        SIMPLIFIED.encode() + b"\xff" + SIMPLIFIED.encode(),
        SIMPLIFIED.encode()[:-2],
        "Größe: ".encode() + b"it\x92s fine",
        b"\xef\xbb\xbfcaf\xe9",
        b"word " * 100 + b"\x81 word",
    ],
    ids=["inserted", "cut", "pasted", "marked", "ascii"],
)
def test_a_stray_byte_does_not_make_utf8_a_legacy_text(data):
    with pytest.raises(StrayBytes):
        detect(data)


def test_cut_off_wide_and_legacy_texts_are_not_guessed_at():
    for data in (SIMPLIFIED.encode("utf-16")[:-1], SIMPLIFIED.encode("gbk")[:-2]):
        with pytest.raises(UnknownEncoding):
            detect(data)


@pytest.mark.parametrize(
    "data",
    [bytes(64), bytes(range(256)), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\1\2\3\4", b"hello\0world!"],
)
def test_binary_data_is_named_as_such(data):
    with pytest.raises(BinaryData):
        detect(data)


def test_random_bytes_are_never_text():
    chance = random.Random(1)
    for _ in range(300):
        with pytest.raises((BinaryData, UnknownEncoding)):
            detect(chance.randbytes(chance.choice([64, 200, 4000])))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "codec", "is_supported"),
    [
        ("zh", "gbk", True),
        ("zh_TW", "cp950", True),
        ("ja", "cp932", True),
        ("de", "cp1252", True),
        ("fr", "cp1252", True),
        ("es", "cp1252", True),
        ("ko", "cp949", False),
        ("ja", "euc_jp", False),
        ("ru", "cp1251", False),
        ("ru", "koi8-r", False),
    ],
)
def test_real_pages_are_never_misread(unpacked, language, codec, is_supported):
    paths = sorted((unpacked("tldr") / f"pages.{language}" / "common").glob("*.md"))
    pages = [path.read_text(encoding="utf-8").encode(codec, "ignore") for path in paths[:100]]
    pages = [page for page in pages if not page.isascii()]
    decided = 0
    for page in pages:
        try:
            found = detect(page)
        except UnknownEncoding:
            continue
        assert page.decode(found) == page.decode(codec)
        decided += 1
    assert pages
    assert decided >= 0.95 * len(pages) * is_supported
