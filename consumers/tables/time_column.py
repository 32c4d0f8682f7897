"""A table's times. Whether the day or the month comes first is settled for the whole file."""

import re
from datetime import UTC, tzinfo

import numpy as np

from swaywatch.consumers.arrays import Ints
from swaywatch.consumers.dates import AmbiguousDateError, Order, parse_date
from swaywatch.consumers.errors import UsageError
from swaywatch.consumers.event import quote
from swaywatch.consumers.tables.sheets import Sheet
from swaywatch.consumers.times import NO_TIME, SECOND

_ISO = re.compile(r"(?:\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,6})?Z?\n)++", re.ASCII)
_UNIX_SECONDS = re.compile(r"(?:\d{9,10}\n)++", re.ASCII)
_CLOCK_ALONE = re.compile(r"\d\d?:\d\d[^/]{0,20}")
_SPREADSHEET_DAYS = re.compile(r"[345]\d{4}([.,]\d+)?")


class TimeColumn:
    def __init__(self, order: Order | None, zone: tzinfo) -> None:
        self._order = order
        self._order_from = "--dates"
        self._zone = zone
        self._undecided: str | None = None

    @property
    def is_settled(self) -> bool:
        return self._order is not None or self._undecided is None

    def parse(self, sheet: Sheet) -> Ints | None:
        """Return the times, or None if they must wait for a date that shows the order."""
        places = sheet.header.places
        cells = sheet.column(places["time"])
        if "date" in places:
            days = zip(sheet.column(places["date"]), cells, strict=True)
            cells = [
                f"{day} {cell}" if not cell or _CLOCK_ALONE.fullmatch(cell) else cell
                for day, cell in days
            ]
        if (times := self._all_at_once(cells)) is not None:
            return times
        times, waiting = np.full(len(cells), NO_TIME), False
        for row, cell in enumerate(cells):
            try:
                times[row] = self._parse(cell, sheet, row) if cell.strip() else NO_TIME
            except AmbiguousDateError:
                waiting = True
                self._undecided = self._undecided or f"{sheet.place(row)}: the date {quote(cell)}"
            except UsageError:
                raise
            except ValueError as error:
                sheet.reject(row, f"time {quote(cell)} {error}")
        if waiting:
            return self.parse(sheet) if self._order else None
        return times

    def refusal(self) -> UsageError:
        return UsageError(
            f"{self._undecided} may have the day or the month first, and no other date tells: "
            "give --dates day-first or --dates month-first."
        )

    def _all_at_once(self, cells: list[str]) -> Ints | None:
        joined = "\n".join([*cells, ""])
        if joined.count("\n") != len(cells):
            return None
        if _UNIX_SECONDS.fullmatch(joined):
            return np.fromiter(map(int, cells), np.int64, len(cells)) * SECOND
        if self._zone is UTC and _ISO.fullmatch(joined):
            try:
                return np.array(joined.replace("Z", "").split("\n")[:-1], "M8[us]").view(np.int64)
            except ValueError:
                return None
        return None

    def _parse(self, cell: str, sheet: Sheet, row: int) -> int:
        if _SPREADSHEET_DAYS.fullmatch(cell):
            raise UsageError(
                f"{sheet.place(row)}: the time {quote(cell)} looks like a spreadsheet's count of "
                "days; format the column as a date, and save it again."
            )
        time, shown = parse_date(cell, self._order, self._zone)
        if shown and self._order is None:
            self._order, self._order_from = shown, f"the date {quote(cell)}"
        elif shown and shown != self._order:
            raise UsageError(
                f"{sheet.place(row)}: the date {quote(cell)} is {shown}, but {self._order_from} is "
                f"{self._order}; write all dates in one way, such as 2026-07-10."
            )
        return time
