"""Lines of fields with blank space between them, split without a Python object per field."""

from collections import Counter

import numpy as np

from swaywatch.consumers.base.arrays import Ints
from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.events.validation import ID_TOO_LONG, MAX_ID_BYTES
from swaywatch.consumers.formats.lines import Block

COMMENT_MARKS = b"#%"


class SplitLines:
    """A block's lines that are neither blank nor comments, as rows."""

    def __init__(self, block: Block) -> None:
        self._data = data = np.frombuffer(bytearray(block.data), np.uint8)
        edges = np.flatnonzero(np.diff(data > ord(" "), prepend=False))
        self._starts, self._ends = edges[::2], edges[1::2]
        line_offsets = np.concatenate([[0], np.flatnonzero(data == ord("\n")) + 1])

        first_fields = np.searchsorted(self._starts, line_offsets)
        counts = np.diff(first_fields)
        filled = np.flatnonzero(counts)
        comment = np.isin(data[self._starts[first_fields[filled]]], list(COMMENT_MARKS))
        self.skipped = Counter(blank=len(counts) - len(filled), comment=int(comment.sum()))

        lines = filled[~comment]
        self._first_fields = first_fields[lines]
        self._line_starts = line_offsets[lines]
        self.line_numbers: Ints = block.first_line + lines
        self.line_lengths: Ints = line_offsets[lines + 1] - 1 - self._line_starts
        self.counts: Ints = counts[lines]

    def column(self, field: int, rows: Ints | slice = slice(None)) -> Strings:
        """Return one field of each row, empty where the row is too short."""
        present = self.counts[rows] > field
        fields = self._first_fields[rows] + np.where(present, field, 0)
        starts = self._starts[fields]
        return Strings.cut(self._data, starts, np.where(present, self._ends[fields], starts))

    def line(self, row: int) -> bytes:
        """Return a row's whole line as it was written, without the final LF."""
        return self._data[self._line_starts[row] :][: self.line_lengths[row]].tobytes()


def faulty_ids(ids: Strings) -> dict[int, str]:
    """Return the cause for each row that cannot be an id."""
    too_long = np.flatnonzero(ids.lengths() > MAX_ID_BYTES).tolist()
    causes = dict.fromkeys(too_long, f"an id {ID_TOO_LONG}")
    if ids.data.max(initial=0) > 127:
        for row, cell in enumerate(ids.cells()):
            try:
                cell.decode()
            except UnicodeDecodeError:
                causes.setdefault(row, f"the id {quote(cell)} is not UTF-8 text")
    return causes
