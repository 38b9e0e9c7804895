"""Timestamps as dog writes them and as people spell them."""

from __future__ import annotations

import re
import time
from datetime import datetime, timezone

from dog_memory.core.errors import UsageError

_HOUR = 3600
_DAY = 24 * _HOUR
_UNITS = {
    **dict.fromkeys(("min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), _HOUR),
    **dict.fromkeys(("d", "day"), _DAY),
    **dict.fromkeys(("w", "wk", "week"), 7 * _DAY),
    **dict.fromkeys(("m", "mo", "month"), 30 * _DAY),
    **dict.fromkeys(("y", "yr", "year"), 365 * _DAY),
}
_MONTHS = """
JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER
""".split()
_WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_LAST_SECOND = 253402300799


def now() -> str:
    return timestamp(time.time())


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def day(spelled: object) -> str:
    seconds = parse(spelled)
    return "undated" if seconds is None else timestamp(seconds)[:10]


def parse(spelled: object) -> float | None:
    """Seconds since 1970, taking a time with no zone as UTC. None if unreadable or ambiguous."""
    text = str(spelled).strip().upper()
    if not 0 < len(text) <= 64:
        return None
    text = " ".join(text.split())
    if text.replace(".", "", 1).isdecimal() and float(text) > 99_999_999:
        seconds = float(text) / 1000 if float(text) > _LAST_SECOND else float(text)
    elif moment := _iso(text) or _loosely_iso(text) or _in_words(text):
        seconds = moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
    else:
        return None
    return seconds if 0 <= seconds <= _LAST_SECOND else None


def _iso(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        return None


def _loosely_iso(text: str) -> datetime | None:
    found = re.fullmatch(
        r"(\d{4})[-/.年]?(\d\d?)[-/.月]?(\d\d?)日?"
        r"(?:[T ]+(\d\d?):?(\d\d)(?::?(\d\d))?(?:[.,]\d+)?)?"
        r" ?(?:Z|UTC|GMT|([+-]\d\d):?(\d\d)?)?",
        text,
    )
    # A month or a day of one digit is clear only between separators: 2026-12 is not 2026-1-2.
    if not found or (found.end(2) == found.start(3) and found.end(3) != len("YYYYMMDD")):
        return None
    fields = [int(field or 0) for field in found.groups()[:6]]
    zone = f"{found[7] or '+00'}:{found[8] or '00'}"
    return _iso("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*fields) + zone)


def _in_words(text: str) -> datetime | None:
    """As people, `date`, mail and `git log` write it: a day, with a time anywhere in it."""
    clock = re.search(r"(?:AT )?(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?(?:([AP])\.?M\b\.?)?", text)
    hour, minute, second = (int(each or 0) for each in clock.groups()[:3]) if clock else (0, 0, 0)
    offset = "+00:00"
    if clock:
        hour = hour % 12 + 12 * (clock[4] == "P") if clock[4] and hour <= 12 else hour
        after = text[clock.end() :]
        if zone := re.search(r"([+-]\d\d):?(\d\d)$", after):
            offset, after = f"{zone[1]}:{zone[2]}", after[: zone.start()]
        text = f"{text[: clock.start()]} {after}"
    words = re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)(?:ST|ND|RD|TH|T)\b", "", text))
    date = _date_in([w for w in words if w not in ("UTC", "GMT", "Z") and w[:3] not in _WEEKDAYS])
    return _iso(f"{date}T{hour:02}:{minute:02}:{second:02}{offset}") if date else None


def _date_in(words: list[str]) -> str:
    """YYYY-MM-DD. With the year last and no month named, only a day past 12 tells the order."""
    long = [word for word in words if len(word) >= 3]
    named = [n for word in long for n, name in enumerate(_MONTHS, 1) if name.startswith(word)]
    years = [word for word in words if word.isdecimal() and len(word) == 4]
    others = [int(word) for word in words if word.isdecimal() and len(word) <= 2]
    if len(words) != 3 or len(years) != 1 or len(named + others) != 2 or not others:
        return ""
    month, day_of_month = named + others
    if not named and words[0] != years[0]:
        month, day_of_month = sorted(others)
        if month != day_of_month <= 12:
            return ""
    return f"{years[0]}-{month:02}-{day_of_month:02}"


def parse_since(spelled: str) -> float:
    """The moment that `--since` names: an age such as 7d, or a date."""
    text = spelled.strip().lower().removesuffix("ago").strip()
    if text in ("today", "yesterday"):
        return (time.time() // _DAY - (text == "yesterday")) * _DAY
    unit = text.lstrip("0123456789")
    amount = text[: len(text) - len(unit)]
    length = _UNITS.get(unit.strip().removesuffix("s"))
    if length and 0 < len(amount) < 10:
        return time.time() - int(amount) * length
    seconds = parse(f"{text}-01" if len(text) == len("YYYY-MM") and text[4] == "-" else text)
    if seconds is None:
        raise UsageError(
            f'--since cannot read "{spelled}". Give 24h, 7d, 2w, 3m or a date like 2026-03-02.'
        )
    return seconds
