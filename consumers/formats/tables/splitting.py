"""Splits delimited text into columns, by the rules of RFC 4180.

Arrow reads a file that keeps to them. Python's slower parser takes one with a flaw.
"""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import StringIO
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from swaywatch.consumers.events.batch import Origin, Rejection
from swaywatch.consumers.events.validation import MAX_RECORD_BYTES, TOO_LARGE
from swaywatch.consumers.formats.lines import Block
from swaywatch.consumers.formats.tables.cells import TEXT, line_breaks
from swaywatch.consumers.formats.tables.header import Header
from swaywatch.consumers.formats.tables.sheets import Sheet

logger = logging.getLogger(__name__)

_ROWS_AT_A_TIME = 20_000


def split(blocks: Iterable[Block], origin: Origin, header: Header) -> Sheet:
    """Return the rows below the header. How the file came in blocks makes no difference."""
    blocks = list(blocks)
    is_cut = blocks[-1].unfinished
    body = b"".join(block.data for block in blocks).split(b"\n", header.line)[-1]
    del blocks
    if is_cut and body:
        logger.warning(
            "%s ends without a newline: if it was cut off, so may its last cell be.", origin
        )
    schema = pa.schema([(str(place), TEXT) for place in range(len(header.names))])
    with suppress(pa.ArrowInvalid):  # Such as a row of another length, or a byte that is not UTF-8.
        if b'"' not in body or _is_strictly_quoted(body, header.delimiter):
            return _split_flawless(body, schema, origin, header)
    return _split_flawed(body, schema, origin, header, is_cut)


def _is_strictly_quoted(body: bytes, delimiter: str) -> bool:
    """Arrow would let a stray quotation mark swallow rows."""
    mark = re.escape(delimiter)
    cell = rf'(?:"(?:[^"]|"")*"| *(?:[^" {mark}\n][^{mark}\n]*)?)'
    whole = pa.scalar(body, pa.large_binary())
    return bool(pc.match_substring_regex(whole, rf"\A(?:{cell}[{mark}\n])*\z").as_py())


def _split_flawless(body: bytes, schema: pa.Schema, origin: Origin, header: Header) -> Sheet:
    has_quotes = b'"' in body
    table = read_csv(
        pa.py_buffer(body),
        ReadOptions(column_names=schema.names),
        ParseOptions(
            delimiter=header.delimiter, newlines_in_values=has_quotes, ignore_empty_lines=False
        ),
        ConvertOptions(column_types=schema),
    )
    heights = np.ones(len(table), np.int64)
    for column in table.columns if has_quotes else ():
        heights += np.concatenate([line_breaks(each) for each in column.chunks])
    return Sheet(origin, header, table, header.line + 1 + np.cumsum(heights) - heights)


def _split_flawed(
    body: bytes, schema: pa.Schema, origin: Origin, header: Header, is_cut: bool
) -> Sheet:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    lines = StringIO(body.decode(errors="replace"), newline="\n").readlines()
    width, starts, unsplit = len(schema), [], []

    def fitting_rows() -> Iterator[list[str]]:
        for start, end, row in _rows(lines, header.delimiter, width):
            is_short = is_cut and end == len(lines) and len(row) < width
            if isinstance(row, list) and ("".join(row[width:]).strip() or is_short):
                row = f"it has {len(row)} fields, but the header has {width}"
            if isinstance(row, str):
                record = lines[start].rstrip().encode()
                unsplit.append(Rejection.of(origin, header.line + 1 + start, row, record))
            else:
                starts.append(header.line + 1 + start)
                yield row[:width] + [""] * (width - len(row))  # Some programs trim empty cells.

    rows, tables = fitting_rows(), [schema.empty_table()]
    while part := list(islice(rows, _ROWS_AT_A_TIME)):
        tables.append(pa.table(list(zip(*part, strict=True)), schema=schema))
    return Sheet(origin, header, pa.concat_tables(tables), np.array(starts, np.int64), unsplit)


def _rows(
    lines: list[str], delimiter: str, width: int
) -> Iterator[tuple[int, int, list[str] | str]]:
    """Yield the lines that each row spans, and its cells or what is wrong with it."""
    start = 0
    while start < len(lines):
        first = start
        rest = map(lines.__getitem__, range(first, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            for row in reader:
                end = first + reader.line_num
                if end > start + 1 and "".join(row[width:]).strip():
                    break  # Two stray marks have met.
                yield start, end, row
                start = end
        if start < len(lines):  # A stray mark costs at most this line.
            yield start, start + 1, _alone(lines[start], delimiter)
            start += 1


def _alone(line: str, delimiter: str) -> list[str] | str:
    """Read one line leniently, so that a quotation mark inside a quoted cell does no harm."""
    with suppress(csv.Error):
        row, *others = csv.reader([line, "\n"], delimiter=delimiter, skipinitialspace=True)
        return row if others else "it opens a quotation mark and does not close it"
    return TOO_LARGE
