"""A spreadsheet stores a date as a count of days; only the cell's number format says it is one."""

from __future__ import annotations

import re
from datetime import datetime, timedelta

EPOCH_1900 = datetime(1899, 12, 30)
EPOCH_1904 = datetime(1904, 1, 1)
SECONDS_A_DAY = 24 * 60 * 60
MAX_FORMAT_LENGTH = 255

# The formats that Excel knows by number. From 27 on they are East Asian and Thai, but for 45 to 47.
BUILT_IN_KINDS = {
    **dict.fromkeys([*range(14, 18), 22, *range(27, 37), *range(50, 59), *range(71, 82)], "date"),
    **dict.fromkeys([*range(18, 22), 32, 33, 45, 47, 75, 76, 78, 80], "time"),
    **dict.fromkeys([46, 79], "duration"),
}


def kind_of_format(code: str) -> str:
    """One of "date", "time", "duration" and "number"."""
    code = re.sub(r'"[^"]*"|[\\_*].', "", code[:MAX_FORMAT_LENGTH].lower()).partition(";")[0]
    if re.search(r"\[(h+|m+|s+)\]", code):
        return "duration"
    code = re.sub(r"\[[^\]]*\]|general|standard|am/pm", "", code)
    if re.search("[yd]|mmm", code):
        return "date"
    if re.search("[hs]", code):
        return "time"
    return "date" if "m" in code else "number"


def show_number(value: str, kind: str, epoch: datetime) -> str:
    """Dates and times in ISO form, other numbers to the 15 digits that Excel keeps."""
    try:
        number = float(value)
        if kind == "number" or number < 0:
            return value if value.isdecimal() else f"{number:.15g}"
        return _show_moment(round(number * SECONDS_A_DAY), kind, epoch)
    except (ValueError, OverflowError):
        return value


def _show_moment(seconds: int, kind: str, epoch: datetime) -> str:
    has_no_day = seconds < SECONDS_A_DAY and (kind == "time" or epoch == EPOCH_1900)
    if kind == "duration" or has_no_day:
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    if epoch == EPOCH_1900 and seconds < 60 * SECONDS_A_DAY:
        seconds += SECONDS_A_DAY  # Excel counts a 29 February 1900 that never was
    return (epoch + timedelta(seconds=seconds)).isoformat(" ").removesuffix(" 00:00:00")
