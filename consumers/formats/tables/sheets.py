"""A table's rows as columns, with the account of those that are left out."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swaywatch.consumers.base.arrays import Bools, Ints
from swaywatch.consumers.events.batch import Origin, Rejection
from swaywatch.consumers.formats.tables import cells
from swaywatch.consumers.formats.tables.cells import NO_VALUE, TEXT, Cells
from swaywatch.consumers.formats.tables.header import Header

_SAMPLE_CELLS = 200


class Sheet:
    """All the rows below a header. Blank ones and repeats of the header are taken out at once."""

    def __init__(
        self,
        origin: Origin,
        header: Header,
        table: pa.Table,
        lines: Ints,
        unsplit: Sequence[Rejection] = (),
    ) -> None:
        """Row `i` starts on line `lines[i]`. `unsplit` are the lines that gave no row."""
        self.origin = origin
        self.header = header
        self.skipped = +Counter(title=header.line - 1)
        self._table = table
        self._lines = lines
        self._unsplit = unsplit
        self._texts: dict[int, Cells] = {}
        self._samples: dict[int, list[str]] = {}
        self._causes: dict[int, str] = {}
        self._drop_filler()
        self.sound: Bools = np.ones(len(self), np.bool_)
        """The rows that are neither rejected nor skipped."""

    def __len__(self) -> int:
        return len(self._lines)

    def typed(self, place: int) -> Any:
        """Return a column as the file has it, which for CSV is text."""
        return self._table.column(place)

    def text(self, place: int | None) -> Cells:
        """Return a column as text without blank space around it. None gives empty cells."""
        if place is None:
            return cells.blank(len(self))
        if place not in self._texts:
            self._texts[place] = _as_text(self.typed(place).combine_chunks())
        return self._texts[place]

    def values(self, place: int | None) -> Cells:
        """Like `text`, with cells such as `NA` empty."""
        column = self.text(place)
        if not cells.holds_any(column, *NO_VALUE):
            return column
        return cells.only(column, ~cells.among(column, list(NO_VALUE)))

    def sample(self, place: int) -> list[str]:
        """Return up to 200 of a column's values, from all over the table."""
        if place not in self._samples:
            found = _spread(self.typed(place))
            if len(found) < min(_SAMPLE_CELLS, len(self)) / 2:  # The column is sparse.
                column = self.values(place)
                found = _spread(column.filter(pa.array(cells.filled(column))))
            self._samples[place] = found
        return self._samples[place]

    def reject(self, marks: Bools, cause: Callable[[int], str]) -> None:
        """Reject the marked rows that are still sound. `cause` words it for a row."""
        for row in np.flatnonzero(marks & self.sound).tolist():
            self._causes[row] = cause(row)
        self.sound &= ~marks

    def skip(self, marks: Bools, reason: str) -> None:
        """Leave out the marked rows that are still sound, and count them under `reason`."""
        self.skipped += Counter({reason: int(np.count_nonzero(marks & self.sound))})
        self.sound &= ~marks

    def place(self, row: int) -> str:
        """Name the file and the line on which a row starts, for a message."""
        return self.origin.place(self._lines[row])

    def rejections(self) -> list[Rejection]:
        """Return all that was rejected, in file order, with each row's cells joined again."""
        found = list(self._unsplit)
        if self._causes:
            columns = [_as_text(each).to_pylist() for each in self._rows(list(self._causes))]
            for (row, cause), own in zip(
                self._causes.items(), zip(*columns, strict=True), strict=True
            ):
                record = self.header.delimiter.join(own).encode()
                found.append(Rejection.of(self.origin, int(self._lines[row]), cause, record))
        return sorted(found, key=lambda each: each.number)

    def _rows(self, rows: Sequence[int] | Ints) -> list[Any]:
        return [column.combine_chunks() for column in self._table.take(rows).columns]

    def _drop_filler(self) -> None:
        place = self.header.candidates("actor")[0]
        actors = self.text(place)
        rows = np.flatnonzero(cells.among(actors, ["", self.header.names[place]]))
        if not len(rows):
            return
        columns = list(map(_as_text, self._rows(rows)))
        is_blank = ~np.any([cells.filled(each) for each in columns], axis=0)
        headed = zip(columns, self.header.names, strict=True)
        is_header = np.all([cells.among(each, [name]) for each, name in headed], axis=0)
        is_header &= self.header.line > 0
        self.skipped += Counter(blank=int(is_blank.sum()), header=int(is_header.sum()))
        if len(filler := rows[is_blank | is_header]):
            kept = np.delete(np.arange(len(self)), filler)
            self._table, self._lines, self._texts = self._table.take(kept), self._lines[kept], {}


def _spread(column: Any) -> list[str]:
    rows = np.linspace(0, len(column) - 1, min(len(column), _SAMPLE_CELLS), dtype=np.int64)
    # Taking rows from a column in chunks would first join all of it.
    if isinstance(column, pa.ChunkedArray):
        pieces = [chunk for row in rows.tolist() for chunk in column.slice(row, 1).chunks]
        taken = pa.chunked_array(pieces, column.type).combine_chunks()
    else:
        taken = column.take(rows)
    return [cell for cell in _as_text(taken).to_pylist() if cell and cell not in NO_VALUE]


def _as_text(column: Any) -> Cells:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_floating(column.type):  # Data frames hold integers with gaps as floats.
        column = pa.array(map(number_as_text, column.to_pylist()), TEXT)
    elif pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
        column = pa.array(map(_cell_as_text, column.to_pylist()), TEXT)
    try:
        column = column.cast(TEXT)
    except pa.ArrowException:  # Such as bytes that are not UTF-8.
        column = pa.array(map(_cell_as_text, column.to_pylist()), TEXT)
    return pc.utf8_trim_whitespace(column.fill_null(""))


def _cell_as_text(cell: object) -> str:
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell or "")


def number_as_text(number: float | None) -> str:
    """Return 12.0 as `12`. One of over 15 digits keeps the form that shows that it is rounded."""
    if number is None:
        return ""
    return str(int(number)) if number.is_integer() and abs(number) < 1e15 else repr(number)
