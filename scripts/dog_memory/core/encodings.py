"""What `text.decode` falls back on: guess a file's codec, or say that it cannot be told.

Most bytes decode without error under several legacy codecs, so decoding proves nothing. A reading
is accepted only when it also looks like language, and clearly more so than every other reading.
"""

from __future__ import annotations

import codecs
import re

from dog_memory.core.text import unicode_codec


class UnknownEncoding(ValueError):  # noqa: N818
    """The bytes may be text, but no reading of them is safe."""


class StrayBytes(UnknownEncoding):
    """UTF-8 but for a few bytes."""


class BinaryData(ValueError):  # noqa: N818
    """The bytes are not text."""


HEAD_BYTES = 8000
SAMPLE_BYTES = 6000
WINNING_MARGIN = 5
LONG_TEXT_BYTES = 200
CONTROL_BYTES = bytes([*range(7), *range(14, 26), *range(28, 32)])

# The most frequent characters of Chinese (both scripts), Japanese and Korean. They make up over
# half of any real text, and about a tenth of one that is read with the wrong codec.
COMMON_HAN = (
    "的一是不了在人有我他这个们中来上大为和国地到以说时要就出会可也你对生能而子那得于着下自之年"
    "过发后作里用道行所然家种事成方多经么去法学如都同现当没动面起看定天分还进好小部其些主样理心"
    "她本前开但因只从想实日军者意无力它与长把机十民第公此已工使情明性知全三又关点正业外将两高间"
    "由问很最重并物手应战向头文体政美相见被利什二等产或新己制身果加西斯月话合回特代内信表化老给"
    "世位次度门任常先海通教儿原东声提立及比员解水名真论处走义各入几口认条平系气题活尔更别打女变"
    "四神总何电数安少报才结反受目太量再感建务做接必场件计管期市直德资命山金指克许统区保至队形社"
    "便空决治展马科司五基眼书非则听白却界达光放强即像难且权思王象完设式色路记南品住告类求据程北"
    "边死张该交规万取拉格望觉术领共确传师观清今切院让识候带导争运请符标选置项效列示输错录存未器"
    "值号包误参型显模除引序失语支令配息组户称败库密码图需索查持读您版否创换写键改证操删印服复编"
    "软含默找态节单启移档转函执状串段检限容调网页连消备载装级源按链集试线端视析缺择注测缓功笔习"
    "這個們來為國說時會對於著過發後裡種經麼學現當沒動還進樣開從實軍無與長機關點業將兩間問並應戰"
    "頭體見產話內給門東聲員論處義幾認條氣題別變總電數報結務場計資許統區書則強難權設記類據該規確"
    "傳讓識導運請檔選項標輸錯稱號顯誤錄訊組語鍵預碼敗啟執寫參讀單態視編連圖換證庫裝刪準線製檢測"
    "試網頁級筆習効変値対実読続検発択画証録図気関広駅円様歳売働県私彼言京田川村藤井"
)
COMMON_HANGUL = (
    "이다니지을수에습는로를하시없자가스일의정기용파서음합사리할트인한어은오션위터않문있그대드제"
    "보상아으만값름부표치프작함해모실크입력데형전여버식명소고바설행면경된중업나도되요디들성세구"
    "목적개출록호과동변거비라조원야내장단미했현체우추마유타주화재간연무본분코안계선결최와당때었"
    "러게것람년국학생말"
)
CJK_PUNCTUATION = "，。、：；！？（）「」『』《》【】“”‘’…—・\u3000"
KANA = "".join(map(chr, [*range(0x3041, 0x3094), *range(0x30A1, 0x30F7), 0x30FC]))
CHINESE = COMMON_HAN + CJK_PUNCTUATION
JAPANESE = CHINESE + KANA
RUSSIAN = "оеаинтсрвлкмдпуяыі"

# For each codec: its most frequent characters, and the codes of its other everyday ones.
READINGS = {
    "gb18030": (CHINESE, (b"\xb0\xa1", b"\xd7\xf9")),
    "cp950": (CHINESE, (b"\xa4\x40", b"\xc6\x7e")),
    "cp932": (JAPANESE, (b"\x88\x9f", b"\x98\x72")),
    "euc_jp": (JAPANESE, (b"\xb0\xa1", b"\xcf\xd3")),
    "cp949": (COMMON_HANGUL, (b"\xb0\xa1", b"\xc8\xfe")),
    "cp1251": (RUSSIAN, (b"\xc0", b"\xff")),
    "koi8-r": (RUSSIAN, (b"\xc0", b"\xff")),
    "iso8859-5": (RUSSIAN, (b"\xb0", b"\xef")),
    "cp866": (RUSSIAN, (b"\x80", b"\xaf")),
    "cp1253": ("αοιετνσηυρπκμλςάέί", (b"\xc1", b"\xfe")),
    "cp1256": ("اليمونرتبدعهسفةك", (b"\xc1", b"\xed")),
    "cp874": ("านรอกเงม่้ยลัวดีทส", (b"\xa1", b"\xec")),
}
# The readings that can be chosen, as the codecs to try. The others only keep these honest.
SUPPORTED = {
    "gb18030": ("gbk", "gb18030"),
    "cp950": ("cp950", "big5hkscs"),
    "cp932": ("cp932",),
}

# What Western spelling does not do, but other code pages look like when read as cp1252.
UNWESTERN = r"""(?x)
    [^\0-\x7f\xa0«»“”‘’–—…•·°]{3}                               # a word of another script
  | (?<![A-Za-zÀ-ÿ]) (?!çà) [À-ÖØ-öø-ÿ]{2} (?![A-Za-zÀ-ÿ])
  | [a-zà-ÿ] [À-ÖØ-ÞŒ] | \b [À-ÖØ-Þ]{2} [a-z]                   # a capital inside a word
  | [A-Za-zÀ-ÿ] [¡-¬¯-³¶¸-¿„†‡‰‹›‚“”÷]+ [A-Za-zÀ-ÿ]             # a sign inside a word
  | [a-z] [¿¡±¾‚„] | [a-z]{2} [¹³º] | [¹³¾¥£º] [a-z]{2}         # a sign at a word's edge
  | [¢-ª¬-³¶-º¼-¾] [À-ÖØ-öø-ÿ] | [À-ÖØ-öø-ÿ] [¡-ª¬¯-±µ-º¼-¿]
  | [¤¦¨¬¯¸ˆ˜ƒšžŠŽÿŸ]                                           # all but unused
  | [èÈ] [aeiouáíý] | [ìù] [a-zà-ÿ] | [øØ] [aáíì] | æ [aeiou]   # a letter out of its place
  | œ (?![iulds]) | ñ (?![aeiouáéíóú]) | õ (?!e) | ê [bdgkwz] | iê (?!n)
  | [a-z]{5} ã (?![oes]) | ã [a-df-hj-np-rt-z]
"""
# Turkish, Baltic and Slavic letters turn into these, which otherwise only Icelandic has.
ICELANDIC_LETTERS = "[ðþýÐÞÝ]"


def detect(data: bytes, preferred: str | None = None) -> str:
    """The codec that decodes `data`; `preferred` is tried first when it is not Unicode.

    A byte order mark decodes to U+FEFF, so encoding the text again gives the same bytes, except
    for the few characters that have two codes in cp932 and cp950.
    """
    codec, head = unicode_codec(data), data[:HEAD_BYTES]
    if head.startswith("\ufeff".encode(codec)) and codec != "utf-8" and not _decodes(data, codec):
        raise UnknownEncoding(f"it begins as {codec.upper()} but is cut off or damaged")
    if codec != "utf-8" or _is_binary(head):
        return _wide_codec(data, codec)
    if _decodes(data, "utf-8"):
        return "utf-8"
    if data.startswith(codecs.BOM_UTF8) or _is_mostly_utf8(data):
        raise StrayBytes("it is UTF-8 with a few invalid bytes")
    named = codecs.lookup(preferred).name if preferred and _decodes(data, preferred) else codec
    return _legacy_codec(data) if named.startswith("utf") else named


def _decodes(data: bytes, codec: str) -> bool:
    try:
        data.decode(codec)
    except (ValueError, LookupError):
        return False
    return True


def _is_binary(head: bytes) -> bool:
    return 0 in head or len(head) - len(head.translate(None, CONTROL_BYTES)) > 1 + len(head) // 16


def _wide_codec(data: bytes, likely: str) -> str:
    """With no mark and no ASCII at the start, only white space shows the order of the bytes."""
    for codec in (likely, "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        head = data[:HEAD_BYTES].decode(codec, "ignore")
        is_plain = codec == likely and re.match("\ufeff|[\t-~]{2}|[\t-~]$", head)
        is_spaced = re.search("[ \n]", head) and "".join(head.split()).isprintable()
        if (is_plain or is_spaced) and not _is_binary(head.encode()) and _decodes(data, codec):
            return codec
    raise BinaryData("it holds binary data, not text")


def _is_mostly_utf8(data: bytes) -> bool:
    """Legacy text forms valid sequences by chance too, but few, and side by side with bad bytes."""
    text = data.decode("utf-8", "replace")
    invalid = text.count("\ufffd")
    valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
    if valid >= 6 * invalid + 6:
        return True
    return valid >= invalid and not re.search(r"[^\0-\x7f]\ufffd|\ufffd[^\0-\x7f]", text)


def _legacy_codec(data: bytes) -> str:
    long_ascii = rb"([\0-\x7f]{6})[\0-\x7f]+([\0-\x7f]{6})"  # only its two ends are evidence
    sample = re.sub(long_ascii, rb"\1\2", data, count=SAMPLE_BYTES // 12)[:SAMPLE_BYTES]
    scores = {codec: _evidence(sample, codec) for codec in READINGS}
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if scores[best] - max(scores[second], 0) >= WINNING_MARGIN and best in SUPPORTED:
        for codec in SUPPORTED[best]:
            if _decodes(data, codec):
                return codec
    elif _decodes(data, "cp1252") and _is_western(sample):
        return "cp1252"
    elif len(data) > LONG_TEXT_BYTES and len(data.decode("ascii", "ignore")) == len(data) - 1:
        raise StrayBytes("it is plain text with one invalid byte")
    raise UnknownEncoding("its encoding cannot be told")


def _evidence(data: bytes, codec: str) -> float:
    """Roughly, the bits by which this reading is likelier than chance. Negative for a jumble."""
    frequent, (first, last) = READINGS[codec]
    text = data.decode(codec, "replace")
    total = 0.0
    for run in re.finditer(r"[^\0-\x7f]+", text):
        # "I’m" in cp1252 is "I知" in Shift-JIS: a lone character on a Latin word is a bad sign.
        before, after = text[run.start() - 1 : run.start()], text[run.end() : run.end() + 1]
        if len(run[0]) == 1 and run[0].isalpha() and (before.isalpha() or after.isalpha()):
            total -= 3
            continue
        for char in run[0]:
            code = char.encode(codec, "ignore")
            if char == "\ufffd":
                total -= 10
            elif char in frequent:
                total += 2.5 * len(code)
            elif first <= code <= last and not _is_extension(code, codec):
                total += 0.5 * len(code)
            else:
                total -= 3 * len(code)
    return total


def _is_extension(code: bytes, codec: str) -> bool:
    """Windows put rare characters among the everyday ones, under low second bytes."""
    return codec in ("gb18030", "cp949") and code[-1] < 0xA1


def _is_western(data: bytes) -> bool:
    """Whether, read as cp1252, nearly all accents and signs stand where Western text has them."""
    words = [
        data[max(run.start() - 6, 0) : run.end() + 4].decode("cp1252")
        for run in re.finditer(rb"[\x80-\xff]{1,20}", data)
    ]
    letters = set("".join(words))
    is_icelandic = "ð" in letters and not letters.isdisjoint("íóú")
    odd = re.compile(UNWESTERN if is_icelandic else f"{UNWESTERN}|{ICELANDIC_LETTERS}")
    return sum(1 for word in words if odd.search(word)) <= len(words) // 25
