"""The hour, day, month or year of a cell that holds a time."""

import re

PERIODS = {"hour": 13, "day": 10, "month": 7, "year": 4}  # the characters that each keeps

_MONTHS = "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"
_ISO = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d):\d\d[\d:.,]* ?(?:Z|UTC|[-+][\d:]+)?)?")
_TWITTER = re.compile(rf"\w{{3}} ({'|'.join(_MONTHS)}) (\d\d) (\d\d):\d\d:\d\d \S+ (\d{{4}})")


def period_of(cell: str, period: str | None) -> str | None:
    """By default its day, on the clock that it is written in. None if it is no date or time.

    Forms such as 5/6/2024 are left alone, since they do not show which number is the month.
    """
    if found := _ISO.fullmatch(cell):
        day, hour = found.groups("00")
    elif found := _TWITTER.fullmatch(cell):
        day, hour = f"{found[4]}-{1 + _MONTHS.index(found[1]):02}-{found[2]}", found[3]
    else:
        return None
    return f"{day} {hour}"[: PERIODS[period or "day"]] + ":00" * (period == "hour")
