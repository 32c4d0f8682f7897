"""A table's times. Whether the day, the month or the year comes first is settled for all rows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, tzinfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swaywatch.consumers.base.arrays import Ints
from swaywatch.consumers.base.errors import UsageError, quote
from swaywatch.consumers.base.times import NO_TIME, SECOND
from swaywatch.consumers.formats.dates import (
    CLOCK_AFTER_DATE,
    IN_NUMBERS,
    Order,
    order_of,
    parse_date,
)
from swaywatch.consumers.formats.tables import cells
from swaywatch.consumers.formats.tables.cells import TEXT, Cells
from swaywatch.consumers.formats.tables.sheets import Sheet

_SPREADSHEET_DAYS = r"^[345]\d{4}([.,]\d+)?$"
_ZONE_IN_HEADING = re.compile(r"\(((?:UTC|GMT).*|[A-Z]{2,4}T)\)")
_NEEDS_NO_ZONE = re.compile(r"[zZT]$|\d ?[+-]\d\d:?\d\d$|^\d+$|UTC")
_PAST_THE_HOUR = r"^(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d{1,6})?)\d*)?"


def times_of(sheet: Sheet, places: Sequence[int], order: Order | None, zone: tzinfo) -> Ints:
    """Return each row's time from these columns, joined, and reject the rows that have a bad one.

    An empty time is `NO_TIME`.
    """
    named_zone = _ZONE_IN_HEADING.search(sheet.header.names[places[-1]])
    if len(places) == 1:
        with suppress(pa.ArrowInvalid):
            return _cast(sheet, places[0], is_utc=zone is UTC and not named_zone)
    parts = [sheet.values(place) for place in places]
    if len(parts) > 1:  # A spreadsheet writes midnight after a date.
        parts[0] = pc.replace_substring_regex(parts[0], CLOCK_AFTER_DATE, "")
    if named_zone and not any(map(_NEEDS_NO_ZONE.search, sheet.sample(places[-1]))):
        zones = pa.repeat(pa.scalar(named_zone[1], TEXT), len(sheet))
        parts.append(cells.only(zones, cells.filled(parts[0])))
    joined = pc.binary_join_element_wise(*parts, pa.scalar(" ", TEXT))
    return _parse(sheet, pc.utf8_trim_whitespace(joined), order, zone)


def _cast(sheet: Sheet, place: int, is_utc: bool) -> Ints:
    """Take a column that is all Unix times, ISO 8601 or typed times, or raise `ArrowInvalid`."""
    column = sheet.typed(place)
    if pa.types.is_timestamp(column.type):
        has_zone = column.type.tz is not None
    else:
        column, first = sheet.text(place), "".join(sheet.sample(place)[:1])
        digits = cells.lengths(column)
        if first.isdecimal() and np.isin(digits, (10, 13, 16)).all():
            times: Ints = column.cast(pa.int64()).to_numpy() * 10 ** (16 - digits)
            return times
        if first[-6:-4] in (" +", " -"):
            column = pc.replace_substring(pc.replace_substring(column, " +", "+"), " -", "-")
        has_zone = _NEEDS_NO_ZONE.search(first) is not None
    if not (has_zone or is_utc):
        raise pa.ArrowInvalid("The times are local.")
    kind = pa.timestamp("us", "UTC" if has_zone else None)
    column[:1].cast(kind, safe=False)  # A cast that fails would still go through every row.
    return np.array(column.cast(kind, safe=False).cast(pa.int64()).fill_null(NO_TIME))


def _parse(sheet: Sheet, written: Cells, order: Order | None, zone: tzinfo) -> Ints:
    """Dates are slow to read, so each hour is read once."""
    on_the_hour, past = _split_at_the_hour(written)
    texts, numbers = cells.each_distinct(on_the_hour, str)

    def refusal(text: str, complaint: object) -> UsageError:
        row = int(np.argmax(numbers == texts.index(text)))
        return UsageError(
            f"{sheet.place(row)}: the date {quote(written[row].as_py())} {complaint}."
        )

    days = [text for text in texts if re.match(_SPREADSHEET_DAYS, text)]
    if 2 * len(days) > len(texts):
        raise refusal(days[0], "is a spreadsheet's count of days; format the column as a date")
    dates = list({found[0]: found for text in texts if (found := IN_NUMBERS.search(text))}.values())
    try:
        order = order or order_of(dates)
    except ValueError as error:
        raise refusal(dates[0].string, error) from None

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
    return np.where(hours[numbers] == NO_TIME, NO_TIME, hours[numbers] + past)


def _split_at_the_hour(written: Cells) -> tuple[Cells, Ints]:
    """Return each time on its full hour, and the microseconds past that."""
    parts = pc.split_pattern(written, ":", max_splits=1)
    parts = pc.list_slice(parts, 0, 2, return_fixed_size_list=True)
    ends = pc.list_element(parts, 1).dictionary_encode(null_encoding="encode")
    minutes, seconds = pc.extract_regex(ends.dictionary, _PAST_THE_HOUR).flatten()
    past = np.rint((60 * cells.numbers_of(minutes) + cells.numbers_of(seconds)) * SECOND)
    zeroed = pc.replace_substring_regex(ends.dictionary, _PAST_THE_HOUR, "00", max_replacements=1)
    pieces = pc.list_element(parts, 0), zeroed.take(ends.indices), pa.scalar(":", TEXT)
    on_the_hour = pc.binary_join_element_wise(*pieces, null_handling="skip")
    return on_the_hour, past.astype(np.int64)[ends.indices.to_numpy()]
