"""Splits delimited text into columns, by the rules of RFC 4180.

Arrow reads the stretches that keep to them. Python's slower parser takes those with a flaw.
"""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from io import StringIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from swaywatch.consumers.base.arrays import Ints
from swaywatch.consumers.events.batch import Origin, Rejection
from swaywatch.consumers.events.validation import MAX_RECORD_BYTES, TOO_LARGE
from swaywatch.consumers.formats.lines import Block
from swaywatch.consumers.formats.tables.cells import TEXT, line_breaks
from swaywatch.consumers.formats.tables.header import Header
from swaywatch.consumers.formats.tables.sheets import Sheet

logger = logging.getLogger(__name__)

STRETCH_BYTES = 4 * 2**20


def split(blocks: Iterable[Block], origin: Origin, header: Header) -> Sheet:
    """Return the rows below the header. How the file came in blocks makes no difference."""
    splitter = _Splitter(origin, header)
    rest, unfinished = b"", False
    for block in blocks:
        above = max(header.line + 1 - block.first_line, 0)
        rest += block.data.split(b"\n", above)[-1]
        unfinished = block.unfinished
        if len(rest) >= STRETCH_BYTES and not unfinished:
            rest = splitter.take(rest)
    if unfinished and rest:
        logger.warning(
            "%s ends without a newline: if it was cut off, so may its last cell be.", origin
        )
    splitter.finish(rest, unfinished)
    return splitter.sheet()


class _Splitter:
    def __init__(self, origin: Origin, header: Header) -> None:
        self._origin = origin
        self._header = header
        self._schema = pa.schema([(str(place), TEXT) for place in range(len(header.names))])
        self._line = header.line + 1
        self._tables = [self._schema.empty_table()]
        self._lines: list[Ints] = [np.empty(0, np.int64)]
        self._unsplit: list[Rejection] = []

    def sheet(self) -> Sheet:
        table, lines = pa.concat_tables(self._tables), np.concatenate(self._lines)
        return Sheet(self._origin, self._header, table, lines, self._unsplit)

    def take(self, data: bytes) -> bytes:
        """Split the rows that are whole, and return the rest."""
        end, quotes = len(data), data.count(b'"') if b'"' in data else 0
        while quotes % 2:  # It ends inside a quoted cell.
            start = data.rfind(b"\n", 0, end - 1) + 1
            quotes -= data.count(b'"', start, end)
            end = start
        return data[end:] if self._take_flawless(data[:end]) else self._take_flawed(data)

    def finish(self, data: bytes, unfinished: bool) -> None:
        if not self._take_flawless(data):
            self._take_flawed(data, is_last=True, unfinished=unfinished)

    def _take_flawless(self, data: bytes) -> bool:
        delimiter, has_quotes = self._header.delimiter, b'"' in data
        # Arrow lets a stray quotation mark swallow rows, so the grammar is checked first.
        mark = re.escape(delimiter)
        cell = rf'(?:"(?:[^"]|"")*"| *(?:[^" {mark}\n][^{mark}\n]*)?)'
        grammar = rf"\A(?:{cell}[{mark}\n])*\z"
        if has_quotes and not pc.match_substring_regex(pa.scalar(data), grammar).as_py():
            return False
        try:
            table = read_csv(
                pa.py_buffer(data),
                ReadOptions(column_names=self._schema.names),
                ParseOptions(
                    delimiter=delimiter, newlines_in_values=has_quotes, ignore_empty_lines=False
                ),
                ConvertOptions(column_types=self._schema),
            )
        except pa.ArrowInvalid:  # Such as a row of another length, or a byte that is not UTF-8.
            return False
        heights = np.ones(len(table), np.int64)
        for column in table.columns if has_quotes else ():
            heights += np.concatenate([line_breaks(each) for each in column.chunks])
        self._tables.append(table)
        self._lines.append(self._line + np.cumsum(heights) - heights)
        self._line += int(heights.sum())
        return True

    def _take_flawed(self, data: bytes, is_last: bool = False, unfinished: bool = False) -> bytes:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
        lines = StringIO(data.decode(errors="replace"), newline="\n").readlines()
        width, rows, starts, start = len(self._header.names), [], [], 0
        for end, row in self._rows(lines, is_last):
            is_cut = unfinished and end == len(lines)
            if isinstance(row, str):
                cause = row
            elif "".join(row[width:]).strip() or (is_cut and len(row) < width):
                cause = f"it has {len(row)} fields, but the header has {width}"
            else:  # Some programs trim empty cells off the end.
                cause = ""
                rows.append(row[:width] + [""] * (width - len(row)))
                starts.append(self._line + start)
            if cause:
                record = "".join(lines[start:end]).rstrip().encode()
                self._unsplit.append(Rejection.of(self._origin, self._line + start, cause, record))
            start = end
        if rows:
            self._tables.append(pa.table(list(zip(*rows, strict=True)), schema=self._schema))
            self._lines.append(np.array(starts))
        self._line += start
        return "".join(lines[start:]).encode()

    def _rows(self, lines: list[str], is_last: bool) -> Iterator[tuple[int, list[str] | str]]:
        """Yield each row's cells, or what is wrong with it, with the line past its end."""
        delimiter = self._header.delimiter
        start = 0
        while start < len(lines):
            first = start
            rest = map(lines.__getitem__, range(first, len(lines)))
            reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                for row in reader:
                    end = first + reader.line_num
                    is_too_long = "".join(row[len(self._header.names) :]).strip()
                    if end > start + 1 and is_too_long:
                        break  # Two stray marks have met.
                    start = end
                    yield end, row
            except csv.Error as error:
                if "end of data" in str(error) and not is_last:
                    return
            if start < len(lines):  # A stray mark costs at most this line.
                start += 1
                yield start, _alone(lines[start - 1], delimiter)


def _alone(line: str, delimiter: str) -> list[str] | str:
    """Read one line leniently, so that a quotation mark inside a quoted cell does no harm."""
    try:
        row, *others = csv.reader([line, "\n"], delimiter=delimiter, skipinitialspace=True)
    except csv.Error:
        return TOO_LARGE
    return row if others else "it opens a quotation mark and does not close it"
