"""A table's rows, a stretch at a time, turned into columns."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import StringIO
from itertools import chain, islice

import numpy as np

from swaywatch.consumers.arrays import Bools, Ints
from swaywatch.consumers.batch import Origin, Rejection
from swaywatch.consumers.errors import UsageError
from swaywatch.consumers.event import MAX_RECORD_BYTES, TOO_LARGE
from swaywatch.consumers.lines import Block
from swaywatch.consumers.tables.header import Header

_END = "\0\0"  # Follows the file, and is read only if a quotation mark is still open.
_MOST_ROWS = 50_000
_LIKE_A_TIME = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d{10}")


class Sheet:
    """Rows that do not fit the header are skipped or rejected, and are in no column."""

    def __init__(
        self, origin: Origin, header: Header, cells: list[str], ends: Ints, lines: Ints
    ) -> None:
        """Row i is `cells[ends[i]:ends[i + 1]]`, and starts on line `lines[i]`."""
        self.origin, self.header = origin, header
        self._cells = np.fromiter(chain(cells, [""]), object, len(cells) + 1)
        self._ends, self._lines = ends, lines
        self._causes: dict[int, str] = {}
        self._kept = np.arange(len(ends) - 1)
        self.skipped: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._kept)

    def column(self, place: int | None) -> list[str]:
        """A row that is too short has an empty cell, as some programs trim those off."""
        if place is None:
            return [""] * len(self)
        places = self._ends[self._kept] + place
        places[places >= self._ends[self._kept + 1]] = -1
        return list(map(str.strip, self._cells[places].tolist()))

    def reject(self, row: int, cause: str) -> None:
        self._causes.setdefault(int(self._kept[row]), cause)

    def sound(self) -> Bools:
        return ~np.isin(self._kept, list(self._causes))

    def place(self, row: int) -> str:
        return self.origin.place(self._lines[self._kept[row]])

    def rejections(self) -> list[Rejection]:
        join = self.header.delimiter.join
        return [
            Rejection.of(self.origin, int(self._lines[n]), cause, join(self._row(n)).encode())
            for n, cause in sorted(self._causes.items())
        ]

    def sort_out(self, faults: dict[int, str], cut_short: bool) -> None:
        """`faults` are of rows that could not be split. `cut_short`: the last has no newline."""
        names, actor = self.header.names, self.header.places["actor"]
        odd = (np.diff(self._ends) != len(names)) | (np.diff(self._lines) > 1)
        actors = self._cells[np.minimum(self._ends[:-1] + actor, len(self._cells) - 1)]
        odd |= (actors == "") | (actors == names[actor])
        odd[list(faults)] = True
        for index in np.flatnonzero(odd).tolist():
            row, is_last = self._row(index), index == len(odd) - 1
            if index in faults:
                self._causes[index] = faults[index]
            elif not "".join(row).strip():
                self.skipped["blank"] += 1
            elif self.header.line and [cell.strip() for cell in row] == names:
                self.skipped["header"] += 1
            elif cause := self._fault_in(row, cut_short and is_last):
                self._causes[index] = cause
            else:
                odd[index] = False
        self._kept = np.flatnonzero(~odd)

    def _row(self, index: int) -> list[str]:
        row: list[str] = self._cells[self._ends[index] : self._ends[index + 1]].tolist()
        return row

    def _fault_in(self, row: list[str], cut_short: bool) -> str | None:
        width, lines = len(self.header.names), "".join(row).split("\n")
        if lines[-1] == _END or any(
            line.count(self.header.delimiter) >= width - 1 and _LIKE_A_TIME.search(line)
            for line in lines[1:]
        ):
            lost = len(lines) - (lines[-1] == _END)
            return (
                f"a quotation mark is not closed where it should be, which loses {lost:,} line(s)"
            )
        if "".join(row[width:]).strip() or (cut_short and len(row) < width):
            return f"it has {len(row)} fields, but the header has {width}"
        return None


def sheets_of(blocks: Iterable[Block], origin: Origin, header: Header) -> Iterator[Sheet]:
    """Yield about a block's rows at a time, so that a live pipe is not kept waiting."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    blocks = _below(header.line, blocks)
    for block in blocks:
        data = block.data
        if b'"' in data or block.unfinished or data.count(b"\r") != data.count(b"\r\n"):
            yield from _parsed(block, blocks, origin, header)
        else:
            yield _split(block, origin, header)


def _below(line: int, blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if (above := line + 1 - block.first_line) > 0:
            block = replace(block, first_line=line + 1, data=block.data.split(b"\n", above)[-1])
        if block.data:
            yield block


def _split(block: Block, origin: Origin, header: Header) -> Sheet:
    """With no quotation marks, each delimiter ends a cell and each line is a row."""
    data, delimiter = np.frombuffer(block.data, np.uint8), header.delimiter
    marks = data[(data == ord(delimiter)) | (data == ord("\n"))]
    ends = np.append(0, np.flatnonzero(marks == ord("\n")) + 1)
    cells = _decode(block, origin).replace("\n", delimiter).split(delimiter)
    sheet = Sheet(origin, header, cells, ends, np.arange(len(ends)) + block.first_line)
    too_large = block.data.index(b"\n") > MAX_RECORD_BYTES
    sheet.sort_out({0: TOO_LARGE} if too_large else {}, cut_short=False)
    return sheet


def _parsed(
    block: Block, later: Iterator[Block], origin: Origin, header: Header
) -> Iterator[Sheet]:
    """Parse the block, and as many more as it takes for a row and a block to end together."""
    at_hand, cut_short = 0, False

    def texts() -> Iterator[Iterable[str]]:
        nonlocal at_hand, cut_short
        for each in chain([block], later):
            at_hand, cut_short = at_hand + each.data.count(b"\n"), each.unfinished
            yield StringIO(_decode(each, origin), newline="\n")
        yield [_END]

    reader = csv.reader(
        chain.from_iterable(texts()), delimiter=header.delimiter, skipinitialspace=True
    )
    while not 0 < at_hand <= reader.line_num:
        # One flat list, because a list for each row would keep the garbage collector busy.
        cells: list[str] = []
        ends, lines, faults = [0], [reader.line_num], {}
        try:
            for row in islice(reader, _MOST_ROWS):
                cells += row
                ends.append(len(cells))
                lines.append(line := reader.line_num)
                if line >= at_hand:
                    break
        except csv.Error as error:
            faults[len(ends) - 1] = (
                TOO_LARGE if "limit" in str(error) else "it is cut off, or holds a stray CR"
            )
            ends.append(len(cells))
            lines.append(reader.line_num)
        sheet = Sheet(origin, header, cells, np.array(ends), np.array(lines) + block.first_line)
        sheet.sort_out(faults, cut_short and reader.line_num >= at_hand)
        yield sheet


def _decode(block: Block, origin: Origin) -> str:
    try:
        return block.data.decode()
    except UnicodeDecodeError as error:
        if block.unfinished and error.end == len(block.data) - 1:
            # Cut off inside a character. A lone CR has the row rejected, and no other.
            return block.data[: error.start].decode() + "\r-\n"
        line = block.first_line + block.data.count(b"\n", 0, error.start)
        raise UsageError(
            f"{origin.place(line)} is not UTF-8: save the file as CSV UTF-8."
        ) from None
