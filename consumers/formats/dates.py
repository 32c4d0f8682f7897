"""Dates as people, spreadsheets and older APIs spell them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Literal

from swaywatch.consumers.base.times import microseconds_of, parse_time

Order = Literal["day-first", "month-first"]

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: number
    for number, month in enumerate(_MONTHS.split(), 1)
    for spelling in (month, month[:3], month[:4])
}
_CLOCK = re.compile(
    r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*(?:([ap])\.?m\b\.?)?"
    r"\s*(z\b|utc|gmt)?\s*(?:([+-]\d\d?)(?::?(\d\d))?\b)?"
)
_FILLER = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|at|of|t|st|nd|rd|th")
_NOT_A_DATE = "is not a date with a year, a month and a day, nor a Unix time"


class AmbiguousDateError(ValueError):
    """A date such as 03/04/2026 may have the day or the month first, and no order is given."""


def parse_spelled_time(value: object) -> int:
    """Return Unix microseconds for a number, or a date such as `Wed Nov 15 00:00:01 2023`.

    No zone means UTC.
    """
    if not isinstance(value, str):
        return parse_time(value)
    return parse_date(value, None, UTC)[0]


@lru_cache(1024)
def parse_date(text: str, order: Order | None, zone: tzinfo) -> tuple[int, Order | None]:
    """Return Unix microseconds and, if the date can be read only one way round, which way.

    `order` is for dates such as 03/04/2026, and `zone` for those that name none.
    """
    if len(text) > 100:
        raise ValueError(_NOT_A_DATE)
    if re.fullmatch(r"\d[.,]\d+E\+\d\d", text):
        raise ValueError("was rounded by a spreadsheet; export times as text")
    text = re.sub(r"^((?:19|20)\d{6})(\d{4}|\d{6})$", r"\1T\2", text.partition(" (")[0])
    if re.fullmatch(r"(19|20)\d{6}(T\d{4,6}Z?)?", text):
        moment = datetime.fromisoformat(text)
        return microseconds_of(moment.replace(tzinfo=moment.tzinfo or zone)), None
    if re.fullmatch(r"\d+([.,]\d*)?", text):
        return parse_time(text.replace(",", ".")), None
    lowered = text.lower()
    clock = _CLOCK.search(lowered)
    rest = lowered.replace(clock[0], " ") if clock else lowered
    year, month, day, shown = _calendar(rest, order)
    hour, minute, second, fraction, half, utc, hours_off, minutes_off = (
        clock.groups("") if clock else [""] * 8
    )
    try:
        if utc or hours_off:
            offset = timedelta(hours=abs(int(hours_off or 0)), minutes=int(minutes_off or 0))
            zone = timezone(-offset if hours_off.startswith("-") else offset)
        hours = int(hour or 0)
        if half:
            hours = hours % 12 + (12 if half == "p" else 0)
        minutes = int(minute or 0)
        seconds = min(int(second or 0), 59)
        microseconds = int(fraction[:6].ljust(6, "0"))
        moment = datetime(year, month, day, hours, minutes, seconds, microseconds, tzinfo=zone)
        return microseconds_of(moment), shown
    except (ValueError, OverflowError) as error:
        raise ValueError(f"is no real time ({error})") from None


def _calendar(text: str, order: Order | None) -> tuple[int, int, int, Order | None]:
    words = [word for word in re.findall(r"[^\W\d]+", text) if not _FILLER.fullmatch(word)]
    numbers = re.findall(r"[0-9]+", text)
    shown: Order | None = None
    for word in words:
        if word not in _MONTH_NUMBERS:
            raise ValueError(
                f"holds {word!r}, which is neither an English month nor a zone such as +01:00"
            )
    if (len(words), len(numbers)) == (1, 2):
        month = _MONTH_NUMBERS[words[0]]
        year, day = map(int, numbers if len(numbers[0]) == 4 else numbers[::-1])
    elif words or len(numbers) != 3:
        raise ValueError(_NOT_A_DATE)
    elif len(numbers[0]) == 4:
        year, month, day = map(int, numbers)
    else:
        day, month, year = map(int, numbers)
        if day > 12 >= month:
            shown = "day-first"
        elif month > 12 >= day:
            shown = "month-first"
        order = shown or order
        # The order makes no difference if both numbers are the same, or neither is a month.
        if order is None and day != month and day <= 12:
            raise AmbiguousDateError
        if order == "month-first":
            day, month = month, day
    if max(map(len, numbers)) <= 2:  # Not 0001, which databases write for no date.
        year += 1900 if year >= 90 else 2000
    return year, month, day, shown
