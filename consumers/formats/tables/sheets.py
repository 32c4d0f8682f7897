"""A stretch of a table's rows, as columns, with the account of those that are left out."""

from collections import Counter
from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Ints
from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.events.batch import Origin, Rejection
from swaywatch.consumers.formats.tables.header import Header


class Sheet:
    """Consecutive rows of a table, to be read a column at a time.

    After `sort_out`, rows that do not fit the header are skipped or rejected, and are in no column.
    """

    def __init__(
        self, origin: Origin, header: Header, cells: list[str], ends: Ints, lines: Ints
    ) -> None:
        """Row i is `cells[ends[i]:ends[i + 1]]`, and starts on line `lines[i]`."""
        self.origin = origin
        self.header = header
        self._cells = np.fromiter(chain(cells, [""]), object, len(cells) + 1)
        self._ends = ends
        self._lines = lines
        self._causes: dict[int, str] = {}
        self._passed_over: set[int] = set()
        self._kept = np.arange(len(ends) - 1)
        self.skipped: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._kept)

    def column(self, place: int | None) -> list[str]:
        """Return each row's cell at `place`, stripped of blank space. None gives empty cells.

        A row that is too short has an empty cell, as some programs trim those off.
        """
        if place is None:
            return [""] * len(self)
        places = self._ends[self._kept] + place
        places[places >= self._ends[self._kept + 1]] = -1
        return list(map(str.strip, self._cells[places].tolist()))

    def reject(self, row: int, cause: str) -> None:
        """Mark a row as faulty, unless it is skipped. Its first cause is the one reported."""
        index = int(self._kept[row])
        if index not in self._passed_over:
            self._causes.setdefault(index, cause)

    def skip(self, row: int, reason: str) -> None:
        """Leave a row out and count it under `reason`, unless it is rejected already."""
        index = int(self._kept[row])
        if index not in self._causes:
            self._passed_over.add(index)
            self.skipped[reason] += 1

    def converted(self, place: int, field: str, convert: Callable[[str], Any]) -> list[Any]:
        """Convert each distinct cell once, and reject the rows whose cell cannot be."""
        cells = self.column(place)
        values = {}
        causes = {}
        for cell in set(cells):
            try:
                values[cell] = convert(cell)
            except ValueError as error:
                causes[cell] = f"{field} {quote(cell)} {error}"
        if causes:
            for row, cell in enumerate(cells):
                if cell in causes:
                    self.reject(row, causes[cell])
        return list(map(values.get, cells))

    def sound(self) -> Bools:
        """Mark the rows that are neither rejected nor skipped."""
        return ~np.isin(self._kept, [*self._causes, *self._passed_over])

    def place(self, row: int) -> str:
        """Name the file and the line on which a row starts, for a message."""
        return self.origin.place(self._lines[self._kept[row]])

    def rejections(self) -> list[Rejection]:
        """Return the rows rejected so far, in file order, with their cells joined again."""
        join = self.header.delimiter.join
        return [
            Rejection.of(self.origin, int(self._lines[n]), cause, join(self._row(n)).encode())
            for n, cause in sorted(self._causes.items())
        ]

    def sort_out(self, faults: dict[int, str], cut_short: bool) -> None:
        """Take blank rows, repeated headers and rows that do not fit out of the columns.

        `faults` has the cause for each row that could not be split. `cut_short` says that the last
        row has no newline.
        """
        names = self.header.names
        actor = self.header.places["actor"]
        odd = (np.diff(self._ends) != len(names)) | (np.diff(self._lines) > 1)
        actors = self._cells[np.minimum(self._ends[:-1] + actor, len(self._cells) - 1)]
        odd |= (actors == "") | (actors == names[actor])
        odd[list(faults)] = True
        for index in np.flatnonzero(odd).tolist():
            row = self._row(index)
            is_last = index == len(odd) - 1
            if index in faults:
                self._causes[index] = faults[index]
            elif not "".join(row).strip():
                self.skipped["blank"] += 1
            elif self.header.line and [cell.strip() for cell in row] == names:
                self.skipped["header"] += 1
            elif "".join(row[len(names) :]).strip() or (
                cut_short and is_last and len(row) < len(names)
            ):
                self._causes[index] = f"it has {len(row)} fields, but the header has {len(names)}"
            else:
                odd[index] = False
        self._kept = np.flatnonzero(~odd)

    def _row(self, index: int) -> list[str]:
        row: list[str] = self._cells[self._ends[index] : self._ends[index + 1]].tolist()
        return row
