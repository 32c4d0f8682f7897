"""A table's times. Whether the day, the month or the year comes first is settled for all rows."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swaywatch.consumers.base.arrays import Bytes, Ints
from swaywatch.consumers.base.errors import UsageError, quote
from swaywatch.consumers.base.kernels import kernel
from swaywatch.consumers.base.times import LARGEST_IN_SECONDS, NO_TIME, SECOND
from swaywatch.consumers.formats.dates import IN_NUMBERS, Order, day_in, parse_date
from swaywatch.consumers.formats.tables import cells
from swaywatch.consumers.formats.tables.cells import TEXT, Cells
from swaywatch.consumers.formats.tables.sheets import Sheet

_ZERO, _COLON, _POINT = b"0:."
_SPREADSHEET_DAYS = re.compile(r"[345]\d{4}([.,]\d+)?")
_ZONE_IN_HEADING = re.compile(r"\(((?:UTC|GMT).*|[A-Z]{2,4}T)\)")
# Read the wrong way round, a few days become as many years.
_MUCH_SHORTER = 100


def times_of(sheet: Sheet, places: Sequence[int], order: Order | None, zone: tzinfo) -> Ints:
    """Return each row's time from these columns, joined, and reject the rows that have a bad one.

    An empty time is `NO_TIME`.
    """
    if len(places) == 1 and (times := _without_parsing(sheet, places[0], zone)) is not None:
        return times
    written = spelled(sheet, places)
    # Dates are slow to read, so each hour is read once.
    strings = cells.strings_of(written)
    past_the_hour = _take_minutes(strings.data, strings.offsets)
    texts, numbers = cells.each_distinct(cells.cells_of(strings), str)

    def where(text: str) -> str:
        row = int(np.argmax(numbers == texts.index(text)))
        return f"{sheet.place(row)}: the date {quote(written[row].as_py())}"

    for text in filter(_SPREADSHEET_DAYS.fullmatch, texts):
        raise UsageError(
            f"{where(text)} looks like a spreadsheet's count of days; format the column as a date, "
            "and save it again."
        )
    dates = {found[0]: found for text in texts if (found := IN_NUMBERS.search(text))}
    if dates and order is None:
        order = _order_of(list(dates.values()), where)
    hours, causes = np.full(len(texts), NO_TIME), {}
    for number, text in enumerate(texts):
        try:
            hours[number] = parse_date(text, order, zone).time if text else NO_TIME
        except ValueError as error:
            causes[number] = error
    sheet.reject(
        np.isin(numbers, list(causes)),
        lambda row: f"time {quote(written[row].as_py())} {causes[numbers[row]]}",
    )
    return np.where(hours[numbers] == NO_TIME, NO_TIME, hours[numbers] + past_the_hour)


def spelled(sheet: Sheet, places: Sequence[int]) -> Cells:
    """Return each row's time as one text. A zone in the heading, as in `Date (UTC)`, is added."""
    parts = [sheet.values(place) for place in places]
    zone = _ZONE_IN_HEADING.search(sheet.header.names[places[-1]])
    if zone and not any(
        re.search(r"[zZ]$|\d[ ]?[+-]\d\d:?\d\d$|^\d+$|T$|UTC", each)
        for each in sheet.sample(places[-1])
    ):
        parts.append(
            cells.only(pa.repeat(pa.scalar(zone[1], TEXT), len(sheet)), cells.filled(parts[0]))
        )
    if len(parts) == 1:
        return parts[0]
    return pc.utf8_trim_whitespace(pc.binary_join_element_wise(*parts, pa.scalar(" ", TEXT)))


def _without_parsing(sheet: Sheet, place: int, zone: tzinfo) -> Ints | None:
    """Take a column that is all Unix times or ISO 8601, or that the file holds as times."""
    column, start = sheet.typed(place), sheet.sample(place)[:1]
    if start and start[0].isdecimal():
        numbers = cells.strings_of(sheet.text(place)).whole_numbers()
        # With 12 or 14 digits they are dates such as 202403141000.
        digits = np.searchsorted(10 ** np.arange(18), numbers, side="right")
        if np.isin(digits, (9, 10, 13, 16)).all():
            unit = np.searchsorted(LARGEST_IN_SECONDS * np.array([1, 10**3]), numbers, side="right")
            times: Ints = numbers * np.array([SECOND, 1000, 1]).take(unit)
            return times
        return None
    is_utc = zone is UTC and not _ZONE_IN_HEADING.search(sheet.header.names[place])
    if pa.types.is_timestamp(column.type):
        kinds = [pa.timestamp("us", column.type.tz)] if column.type.tz or is_utc else []
    elif start and start[0][4:5] == "-":
        column = sheet.text(place)
        kinds = (
            [pa.timestamp("us", "UTC"), pa.timestamp("us")]
            if is_utc
            else [pa.timestamp("us", "UTC")]
        )
    else:
        return None
    for kind in kinds:
        with suppress(pa.ArrowInvalid):
            column[:1].cast(kind, safe=False)  # A cast that fails still goes through every row.
            return np.array(column.cast(kind, safe=False).cast(pa.int64()).fill_null(NO_TIME))
    return None


def _order_of(dates: list[re.Match[str]], where: Callable[[str], str]) -> Order:
    """Return the one order in which the dates make sense, or raise."""
    latest = datetime.now() + timedelta(days=2)
    days = {order: [day_in(each, order) for each in dates] for order in get_args(Order)}
    fits = {
        order: {
            each
            for each, day in zip(dates, own, strict=True)
            if day and day.year >= 1990 and day < latest
        }
        for order, own in days.items()
    }
    most = max(map(len, fits.values()))
    orders = [order for order in fits if len(fits[order]) == most]
    only_day, only_month = (
        [each for each in dates if int(each[at]) > 12 and each in fits[order]]
        for order, at in (("day-first", 1), ("month-first", 3))
    )
    if only_day and only_month and orders != ["year-first"]:
        raise UsageError(
            f"{where(only_month[0].string)} is month-first, but {quote(only_day[0][0])} is "
            "day-first; write all dates in one way, such as 2026-07-10."
        )
    if most and "year-first" in orders:
        spans = {
            order: max(filter(None, days[order])) - min(filter(None, days[order]))
            for order in orders
        }
        shortest = min(orders, key=spans.__getitem__)
        is_year_first = shortest == "year-first"
        orders = [
            order
            for order in orders
            if (order == "year-first") == is_year_first
            or spans[order] <= _MUCH_SHORTER * spans[shortest]
        ]
    if "day-first" in orders and all(each[2] == "." for each in dates):
        return "day-first"  # So it is wherever people write dates with dots.
    if most and any(days[order] != days[orders[0]] for order in orders):
        choices = " or ".join(f"--dates {order}" for order in orders)
        raise UsageError(
            f"{where(dates[0].string)} may be read in more than one way, and no other date tells: "
            f"give {choices}."
        )
    chosen: Order = orders[0]
    return chosen


@kernel
def _take_minutes(data: Bytes, offsets: Ints) -> Ints:
    """Return what follows the hour of each cell's first clock, and write zeros in its place."""
    past = np.zeros(len(offsets) - 1, np.int64)
    for row in range(len(past)):
        at, end, unit = offsets[row], offsets[row + 1], 60 * SECOND
        while at < end and data[at] != _COLON:
            at += 1
        while unit >= SECOND and at + 2 < end and data[at] == _COLON:
            tens, ones = np.int64(data[at + 1]) - _ZERO, np.int64(data[at + 2]) - _ZERO
            if not (0 <= tens < 6 and 0 <= ones < 10):
                break
            past[row] += (10 * tens + ones) * unit
            data[at + 1] = data[at + 2] = _ZERO
            at, unit = at + 3, unit // 60 if unit > SECOND else SECOND // 10
        if unit < SECOND and at < end and data[at] == _POINT:
            while (at := at + 1) < end and _ZERO <= data[at] < _ZERO + 10:
                past[row] += (np.int64(data[at]) - _ZERO) * unit
                data[at], unit = _ZERO, unit // 10
    return past
