"""Dates as people, spreadsheets and older APIs spell them. dateutil reads them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Literal, NamedTuple, cast, get_args

from swaywatch.consumers.base.times import microseconds_of, parse_time

Order = Literal["day-first", "month-first", "year-first"]

IN_NUMBERS = re.compile(r"(?<![\d:.])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?![\d:])")
"""A date such as 03/04/26, which needs an order."""
CLOCK_AFTER_DATE = r"[ T]\d\d?:\d\d.*"
_UNIX = re.compile(r"(?!(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?$)\d+([.,]\d*)?")
_TWITTER = re.compile(r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}")
_YEAR_ONE = re.compile(r"(?<![\d:.+-])0001\b")  # Databases write it for none.
# With the year at the wrong end, a few days become as many years.
_MUCH_LONGER = 100
_MENDS = {
    r"([+-]\d\d:?\d\d) +(\([^()]*\)|[A-Z]{3,5})$": r"\1",  # A name that only repeats the offset.
    r"[()\[\]·]| - ": " ",
    r"(?i)(utc|gmt) ?(?=[+-]\d)": " ",  # dateutil takes GMT-5 for five hours ahead, as POSIX does.
    r"(?<=\d:\d\d):60": ":59",  # Unix time has no leap seconds.
}
_NOT_A_DATE = "is not a real date with a year, a month and a day, nor a Unix time"


class Moment(NamedTuple):
    """A time in Unix microseconds, and whether its text left no doubt about the zone."""

    time: int
    has_zone: bool


def parse_spelled_time(value: object) -> int:
    """Return Unix microseconds for a number, or a date such as `Wed Nov 15 00:00:01 2023`.

    No zone means UTC.
    """
    if not isinstance(value, str):
        return parse_time(value)
    return parse_date(value, None, UTC).time


@lru_cache(1024)
def parse_date(text: str, order: Order | None, zone: tzinfo) -> Moment:
    """Read a time. `order` is for dates such as 03/04/2026, and `zone` for those that name none."""
    if re.fullmatch(r"\d[.,]\d+E\+\d\d", text):
        raise ValueError("was rounded by a spreadsheet; export times as text")
    if _UNIX.fullmatch(text):
        return Moment(parse_time(text.replace(",", ".")), has_zone=True)
    if len(text) > 100 or _YEAR_ONE.search(text):
        raise ValueError(_NOT_A_DATE)
    if numbers := IN_NUMBERS.search(text):
        day = _day_in(numbers, order or order_of([numbers]))
        if day is None:
            raise ValueError(_NOT_A_DATE)
        text = text.replace(numbers[0], day.date().isoformat())
    moment = _read(text, zone)
    in_zone = moment.replace(tzinfo=moment.tzinfo or zone)
    return Moment(microseconds_of(in_zone), has_zone=moment.tzinfo is not None)


def order_of(dates: Sequence[re.Match[str]]) -> Order:
    """Return the one order in which these matches of `IN_NUMBERS` make sense, or raise."""
    latest = datetime.now() + timedelta(days=2)
    real: dict[Order, dict[int, datetime]] = {}
    for order in get_args(Order):
        days = enumerate(_day_in(each, order) for each in dates)
        real[order] = {at: day for at, day in days if day and day.year >= 1990 and day < latest}
    best = max(real, key=lambda order: len(real[order]))
    others = real["month-first" if best == "day-first" else "day-first"]
    if best != "year-first" and others.keys() - real[best].keys():
        raise ValueError("is among dates of both orders; write them in one way, such as 2026-07-10")
    orders = [order for order in real if len(real[order]) == len(real[best])]
    if real[best] and "year-first" in orders:
        spans = {order: max(real[order].values()) - min(real[order].values()) for order in orders}
        orders = [order for order in orders if spans[order] <= _MUCH_LONGER * min(spans.values())]
    # Wherever people write dates with dots, the day comes first.
    has_dots = orders[0] == "day-first" and all(each[2] == "." for each in dates)
    if not has_dots and any(real[order] != real[orders[0]] for order in orders):
        choices = " or ".join(f"--dates {order}" for order in orders)
        raise ValueError(
            f"may be read in more than one way, and no other date tells: give {choices}"
        )
    return orders[0]


def _day_in(numbers: re.Match[str], order: Order) -> datetime | None:
    first, _, second, third = numbers.groups()
    year, month, day = {
        "day-first": (third, second, first),
        "month-first": (third, first, second),
        "year-first": (first, second, third),
    }[order]
    with suppress(ValueError):
        return datetime.strptime(f"{year} {month} {day}", "%Y %m %d" if year[2:] else "%y %m %d")
    return None


def _read(text: str, zone: tzinfo) -> datetime:
    # These two are many times quicker than dateutil, and most exports use one of them.
    with suppress(ValueError):
        if text[4:5] == "-" and text[10:11] in " T":
            return datetime.fromisoformat(text)
        if _TWITTER.fullmatch(text):
            return parsedate_to_datetime(text)
    from dateutil import parser

    names = []

    def zone_for(name: str | None, offset_s: int | None) -> tzinfo | None:
        if offset_s is not None:
            return timezone(timedelta(seconds=offset_s))
        if name:
            names.append(name)
        return zone if name else None

    for pattern, mended in _MENDS.items():
        text = re.sub(pattern, mended, text)
    try:
        # dateutil fills in what is missing from a default, so two defaults show that up.
        moment, other = (
            parser.parse(text, default=default, tzinfos=zone_for)
            for default in (datetime(4, 1, 1), datetime(8, 3, 3))
        )
    except (ValueError, OverflowError):
        raise ValueError(_NOT_A_DATE) from None
    if moment.date() != other.date():
        raise ValueError(_NOT_A_DATE)
    if names and names[0] != moment.tzname():
        raise ValueError(
            f"has the zone {names[0]}, which is ambiguous; name the place with --timezone"
        )
    return cast(datetime, moment)
