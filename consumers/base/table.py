"""Immutable tables of equally long columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Ints
from swaywatch.consumers.base.strings import Strings

_LONG_RUN = 10


@dataclass(frozen=True, eq=False)
class Table:
    """Equally long columns, whose rows are picked and stacked together.

    Subclass it as a dataclass whose fields are NumPy arrays or `Strings`.
    """

    @classmethod
    def concat(cls, tables: Sequence[Self]) -> Self:
        """Stack one or more tables."""
        filled = [table for table in tables if len(table)]
        if len(filled) < 2:
            return filled[0] if filled else tables[0]
        columns = zip(*(table._columns() for table in filled), strict=True)
        return cls(*map(_concat_column, columns))

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def take(self, rows: Ints) -> Self:
        """Return a copy of these rows, in this order. They may repeat."""
        return type(self)(*(_take_rows(column, rows) for column in self._columns()))

    def where(self, keep: Bools) -> Self:
        """Return the rows that `keep` marks, in order: this very table if it marks them all."""
        dropped = len(keep) - np.count_nonzero(keep)
        if not dropped:
            return self
        columns = self._columns()
        # A mask copies whole runs, which pays only if they are long.
        if dropped * _LONG_RUN < len(keep) and all(getattr(c, "ndim", 0) == 1 for c in columns):
            return type(self)(*(column[keep] for column in columns))
        return self.take(np.flatnonzero(keep))

    def insert(self, places: Ints, rows: Self) -> Self:
        """Put each of `rows` before the row at its place. Places must not descend."""
        landing = places + np.arange(len(rows))
        stays = np.ones(len(self) + len(rows), np.bool_)
        stays[landing] = False
        columns = []
        for old, new in zip(self._columns(), rows._columns(), strict=True):
            column = np.empty((len(stays), *old.shape[1:]), old.dtype)
            _whole_rows(column)[stays] = _whole_rows(old)
            column[landing] = new
            columns.append(column)
        return type(self)(*columns)

    def _columns(self) -> list[Any]:
        return list(vars(self).values())


def _whole_rows(column: Any) -> Any:
    """View each row of a matrix as one item. NumPy masks those several times faster."""
    if column.ndim == 1:
        return column
    return np.ascontiguousarray(column).view(f"V{column.shape[1] * column.itemsize}")[:, 0]


def _take_rows(column: Any, rows: Ints) -> Any:
    return column.take(rows) if isinstance(column, Strings) else column.take(rows, axis=0)


def _concat_column(parts: Sequence[Any]) -> Any:
    return Strings.concat(parts) if isinstance(parts[0], Strings) else np.concatenate(parts)
