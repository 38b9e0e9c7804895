"""Reads JSON Lines as people leave them, accounting for every byte."""

from __future__ import annotations

import io
import json
from collections.abc import Iterable, Iterator

from dog_memory.core.errors import DogError
from dog_memory.core.files import write_atomically
from dog_memory.core.text import decode, encode, unicode_codec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

Record = dict[str, "Any"]  # A JSON object.
Parsed = tuple[bytes, "Record | None"]  # None for a blank or unreadable line.

MAX_DEPTH = 100
MAX_RECORD_BYTES = 20 * 1000 * 1000
SNIFFED_BYTES = 1 << 17
# A parsed value takes up to 200 bytes, so their number is bounded by the size of their text.
_FREE_VALUES, _CHARACTERS_A_VALUE = 250_000, 8
_MAX_SPREAD_LINES = 2000
_TOO_MANY = "over the limit of {:,} values for its size"
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
# NaN and infinity become null, because JSON has no way to write them back.
_DECODER = json.JSONDecoder(
    strict=False,
    parse_constant=lambda _: None,
    parse_float=lambda text: float(text) if abs(float(text)) < float("inf") else None,
)
_AROUND_A_RECORD = "\ufeff\u00a0\x00\x1a \t\r\n,"
_SLIPS = (
    ("```", "leave out the code fence"),
    (("//", "/*", "#"), "JSON has no comments"),
    (("'", "“", "”"), "use straight double quotes"),
    ("\\", "write each backslash twice"),
    (("\u00a0", "\u3000"), "that is not a plain space"),
)


def line_for(value: object) -> bytes:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    # Some readers split lines at these three.
    for separator in "\x85\u2028\u2029":
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return encode(text) + b"\n"


def loads(text: str) -> Any:
    """Like json.loads, but line breaks may stand in strings and there are limits: ValueError."""
    if len(text) > _FREE_VALUES:
        _check_values(text)
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise ValueError(f"{error}{_likely_cause(text, error.pos)}") from None
    if text.count("[") + text.count("{") > MAX_DEPTH:
        _check_depth(value)
    return value


def _likely_cause(text: str, at: int) -> str:
    """What JSON lacks that people and models often write."""
    before, after = text[max(at - 200, 0) : at].rstrip(), text[at : at + 200]
    closing = after.lstrip(", \t\r\n").startswith(("}", "]"))
    if closing and (before.endswith(",") or after.startswith(",")):
        return "; no comma may follow the last item"
    return next((f"; {cause}" for start, cause in _SLIPS if after.startswith(start)), "")


def _check_values(text: str) -> None:
    limit = _FREE_VALUES + len(text) // _CHARACTERS_A_VALUE
    if sum(map(text.count, "[{,")) <= limit:
        return
    text = text.replace("\\\\", "").replace('\\"', "")
    values = quotes = 0
    for start in range(0, len(text), SNIFFED_BYTES):
        pieces = text[start : start + SNIFFED_BYTES].split('"')
        count = "".join(pieces[quotes % 2 :: 2]).count
        values, quotes = values + sum(map(count, "[{,")), quotes + len(pieces) - 1
        if values > limit:
            is_deep = count("[") + count("{") > count("]") + count("}") + MAX_DEPTH
            raise ValueError(_TOO_DEEP if is_deep else _TOO_MANY.format(limit))


def _check_depth(value: Any) -> None:
    level = [value] if isinstance(value, (dict, list)) else []
    for _ in range(MAX_DEPTH):
        groups = (each.values() if isinstance(each, dict) else each for each in level)
        level = [each for group in groups for each in group if isinstance(each, (dict, list))]
    if level:
        raise ValueError(_TOO_DEEP)


def parse_object(raw: bytes) -> Record | None:
    raw = raw.lstrip(b"\0")
    if len(raw) > MAX_RECORD_BYTES:
        return None
    try:
        value = loads(decode(raw).strip(_AROUND_A_RECORD))
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def is_blank(raw: bytes) -> bool:
    return not raw.strip(b"\xef\xbb\xbf\x1a \t\r\n")


def is_foreign(start: bytes) -> bool:
    """Whether a file that begins so must be converted before lines can be read or appended."""
    return unicode_codec(start) != "utf-8" or (b"}\r{" in start and b"\n" not in start.rstrip())


def open_lines(path: str) -> BinaryIO:
    """The file as UTF-8 lines. A missing file is an empty one."""
    try:
        handle = open(path, "rb", buffering=SNIFFED_BYTES)  # noqa: SIM115
    except (FileNotFoundError, NotADirectoryError):
        return io.BytesIO()
    start = handle.read(SNIFFED_BYTES)
    handle.seek(0)
    if not is_foreign(start):
        return handle
    with handle:
        text = decode(handle.read(), lossy=True)
    return io.BytesIO(encode(text.replace("\r\n", "\n").replace("\r", "\n")))


def records(lines: Iterable[bytes]) -> Iterator[Parsed]:
    """Each object, also one spread over several lines. The records' bytes add up to the input."""
    spread: list[bytes] = []  # of an open object, whose braces are counted so it is parsed once
    depth = quotes = 0
    for line in lines:
        if spread and (line.startswith(b"{") or depth <= 0 or len(spread) >= _MAX_SPREAD_LINES):
            yield from _spread_records(spread)
            spread, depth, quotes = [], 0, 0
        if not spread:
            value = parse_object(line)
            if value is not None or not line[:200].lstrip(b"\xef\xbb\xbf \t").startswith(b"{"):
                yield line, value
                continue
            if joined := _joined_records(line):
                yield from joined
                continue
        spread.append(line)
        if len(line) > MAX_RECORD_BYTES:
            depth = 0
            continue
        pieces = line.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"')
        count = b"".join(pieces[quotes % 2 :: 2]).count
        depth, quotes = depth + count(b"{") - count(b"}"), quotes + len(pieces) - 1
    yield from _spread_records(spread)


def _spread_records(lines: list[bytes]) -> list[Parsed]:
    whole = b"".join(lines)
    value = parse_object(whole) if len(lines) > 1 else None
    return [(line, parse_object(line)) for line in lines] if value is None else [(whole, value)]


def _joined_records(line: bytes) -> list[Parsed]:
    """The parts of a line on which a shell's `>>` added an entry after an unfinished one."""
    at = max(line.rfind(b'{"ts":'), line.rfind(b'}{"') + 1)
    last = parse_object(line[at:]) if at > len(line) - len(line.lstrip()) else None
    return [(line[:at], parse_object(line[:at])), (line[at:], last)] if last else []


def read_objects(path: str) -> Iterator[Record]:
    """The readable objects of a file that is only being looked at, never rewritten from this."""
    with open_lines(path) as handle:
        yield from (value for _, value in records(handle) if value is not None)


def read_json(path: str) -> Record:
    """The object in a JSON file: empty if the file is missing or blank, DogError if damaged."""
    try:
        with open(path, "rb") as handle:
            text = decode(handle.read())
        value = loads(text) if text.strip() else {}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except ValueError as error:
        raise DogError(f"{path} is not valid JSON ({error}). Mend or remove it.") from None
    if not isinstance(value, dict):
        raise DogError(f"{path} must hold a JSON object. Mend or remove it.")
    return value


def read_json_if_sound(path: str) -> Record:
    """Empty if the file cannot be read or is damaged."""
    try:
        return read_json(path)
    except (DogError, OSError):
        return {}


def write_json(path: str, value: object, mode: int = 0o600) -> None:
    write_atomically(path, encode(json.dumps(value, ensure_ascii=False, indent=2) + "\n"), mode)


def write_cache(path: str, value: object) -> None:
    """For what is simply worked out again if it cannot be written."""
    try:
        write_json(path, value)
    except OSError:
        return


# JSON from elsewhere is not sure to have the expected shape, so these give an empty value instead.
def text_at(holder: Record, key: str) -> str:
    return value if isinstance(value := holder.get(key), str) else ""


def list_at(holder: Record, key: str) -> list[Any]:
    return value if isinstance(value := holder.get(key), list) else []


def object_at(holder: Record, key: str) -> Record:
    return value if isinstance(value := holder.get(key), dict) else {}


def objects_at(holder: Record, key: str) -> list[Record]:
    return [each for each in list_at(holder, key) if isinstance(each, dict)]
