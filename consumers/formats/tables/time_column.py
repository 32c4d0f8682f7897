"""A table's times. Whether the day or the month comes first is settled for the whole file."""

import re
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from typing import cast

import numpy as np

from swaywatch.consumers.base.arrays import Bytes, Ints
from swaywatch.consumers.base.errors import UsageError, quote
from swaywatch.consumers.base.kernels import kernel
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.base.times import LARGEST_IN_SECONDS, NO_TIME, SECOND
from swaywatch.consumers.formats.dates import AmbiguousDateError, Order, parse_date
from swaywatch.consumers.formats.tables.sheets import Sheet

_ZERO, _COLON, _POINT = b"0:."
_DOTTED = re.compile(r"\d\. ?\d\d?\. ?\d")
_CLOCK_ALONE = re.compile(r"\d\d?:\d\d[^/]{0,20}")
_SPREADSHEET_DAYS = re.compile(r"[345]\d{4}([.,]\d+)?")


class TimeColumn:
    """Reads one table's times, and remembers whether its dates have the day or the month first."""

    def __init__(self, order: Order | None, zone: tzinfo) -> None:
        self._order = order
        self._order_from = "--dates"
        self._zone = zone
        self._undecided: str | None = None
        self._dotted = True

    def parse_all(self, sheets: Iterable[Sheet]) -> Iterator[tuple[Sheet, Ints]]:
        """Yield each sheet with its times: Unix microseconds, or `NO_TIME` if empty or unreadable.

        Sheets are held back from the first date that could be either way until one that cannot.
        """
        waiting: list[Sheet] = []
        for sheet in sheets:
            times = self._times(sheet)
            if times is None or (waiting and self._order is None):
                waiting.append(sheet)
                continue
            yield from self._settled(waiting)
            waiting = []
            yield sheet, times
        if waiting and not self._dotted:
            raise UsageError(
                f"{self._undecided} may have the day or the month first, and no other date tells: "
                "give --dates day-first or --dates month-first."
            )
        self._order = "day-first"  # So it is wherever people write dates with dots.
        yield from self._settled(waiting)

    def _settled(self, sheets: list[Sheet]) -> Iterator[tuple[Sheet, Ints]]:
        return ((sheet, cast(Ints, self._times(sheet))) for sheet in sheets)

    def _times(self, sheet: Sheet) -> Ints | None:
        """Return the times, or None if they must wait for a date that shows the order."""
        places = sheet.header.places
        cells = sheet.column(places["time"])
        if "date" in places:
            days = zip(sheet.column(places["date"]), cells, strict=True)
            cells = [
                f"{day} {cell}" if not cell or _CLOCK_ALONE.fullmatch(cell) else cell
                for day, cell in days
            ]
        column = Strings.of(list(map(str.encode, cells)))
        numbers = column.whole_numbers()
        if (numbers >= 10**8).all() and not _is_compact(numbers):
            unit = np.searchsorted(LARGEST_IN_SECONDS * np.array([1, 10**3]), numbers, side="right")
            if numbers.max(initial=0) < LARGEST_IN_SECONDS * 10**6:
                numbers *= np.array([SECOND, 1000, 1]).take(unit)
                return numbers
        # Dates are slow to read, so each hour is read once.
        past_the_hour = _take_minutes(column.data, column.offsets)
        _, firsts, hour_of = np.unique(column.hashes(), return_index=True, return_inverse=True)
        hours = np.full(len(firsts), NO_TIME)
        failed = {}
        waiting = False
        for hour in np.argsort(firsts).tolist():
            row = int(firsts[hour])
            try:
                if cells[row].strip():
                    hours[hour] = self._parse(cells[row], sheet, row) - past_the_hour[row]
            except AmbiguousDateError:
                waiting = True
                self._dotted &= _DOTTED.search(cells[row]) is not None
                place = f"{sheet.place(row)}: the date {quote(cells[row])}"
                self._undecided = self._undecided or place
            except UsageError:
                raise
            except ValueError as error:
                failed[hour] = error
        if waiting:
            return self._times(sheet) if self._order else None
        for row in np.flatnonzero(np.isin(hour_of, list(failed))).tolist():
            sheet.reject(row, f"time {quote(cells[row])} {failed[hour_of[row]]}")
        return np.where(hours[hour_of] == NO_TIME, NO_TIME, hours[hour_of] + past_the_hour)

    def _parse(self, cell: str, sheet: Sheet, row: int) -> int:
        if _SPREADSHEET_DAYS.fullmatch(cell):
            raise UsageError(
                f"{sheet.place(row)}: the time {quote(cell)} looks like a spreadsheet's count of "
                "days; format the column as a date, and save it again."
            )
        time, shown = parse_date(cell, self._order, self._zone)
        if shown and self._order is None:
            self._order = shown
            self._order_from = f"the date {quote(cell)}"
        elif shown and shown != self._order:
            raise UsageError(
                f"{sheet.place(row)}: the date {quote(cell)} is {shown}, but {self._order_from} is "
                f"{self._order}; write all dates in one way, such as 2026-07-10."
            )
        return time


def _is_compact(numbers: Ints) -> bool:
    """202403141000 is a date, since as milliseconds it would be before 1990."""
    return bool(np.isin(np.log10(numbers).astype(int), (11, 13)).any())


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
