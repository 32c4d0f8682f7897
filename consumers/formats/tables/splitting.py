"""Splits a table's lines into cells."""

import csv
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from io import StringIO
from itertools import chain

import numpy as np

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.times import EARLIEST, now
from swaywatch.consumers.events.batch import Origin
from swaywatch.consumers.events.validation import MAX_RECORD_BYTES, TOO_LARGE
from swaywatch.consumers.formats.dates import parse_date
from swaywatch.consumers.formats.lines import Block
from swaywatch.consumers.formats.tables.header import Header
from swaywatch.consumers.formats.tables.sheets import Sheet

log = logging.getLogger(__name__)

_OPEN_QUOTE = "it opens a quotation mark and does not close it"


def sheets_of(blocks: Iterable[Block], origin: Origin, header: Header) -> Iterator[Sheet]:
    """Yield about a block's rows at a time, so that a live pipe is not kept waiting."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    blocks = _below(header.line, blocks)
    for block in blocks:
        data = block.data
        if b'"' in data or block.unfinished or data.count(b"\r") != data.count(b"\r\n"):
            yield _parsed(block, blocks, origin, header)
        else:
            yield _split(block, origin, header)


def _below(line: int, blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        above = line + 1 - block.first_line
        if above > 0:
            block = replace(block, first_line=line + 1, data=block.data.split(b"\n", above)[-1])
        if block.data:
            yield block


def _split(block: Block, origin: Origin, header: Header) -> Sheet:
    """With no quotation marks, each delimiter ends a cell and each line is a row."""
    data = np.frombuffer(block.data, np.uint8)
    delimiter = header.delimiter
    marks = data[(data == ord(delimiter)) | (data == ord("\n"))]
    ends = np.append(0, np.flatnonzero(marks == ord("\n")) + 1)
    cells = _decode(block, origin).replace("\n", delimiter).split(delimiter)
    sheet = Sheet(origin, header, cells, ends, np.arange(len(ends)) + block.first_line)
    too_large = block.data.index(b"\n") > MAX_RECORD_BYTES
    sheet.sort_out({0: TOO_LARGE} if too_large else {}, cut_short=False)
    return sheet


def _parsed(block: Block, later: Iterator[Block], origin: Origin, header: Header) -> Sheet:
    """Parse the block, and as many more as it takes for a row and a block to end together."""
    source: list[str] = []
    cut_short = False

    def take(each: Block) -> list[str]:
        nonlocal cut_short
        cut_short = each.unfinished
        lines = StringIO(_decode(each, origin), newline="\n").readlines()
        source.extend(lines)
        return lines

    take(block)
    # One flat list, because a list for each row would keep the garbage collector busy.
    cells: list[str] = []
    ends = [0]
    starts = [0]
    faults = {}
    while starts[-1] < len(source):
        first = line = starts[-1]
        at_hand = map(source.__getitem__, range(first, len(source)))
        lines = chain(at_hand, chain.from_iterable(map(take, later)), ["\n"])
        reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
        fault = _OPEN_QUOTE
        try:
            for row in reader:
                end = first + reader.line_num
                if end > line + 1 and (
                    end > len(source) or _holds_a_row(source[line + 1 : end], header)
                ):
                    break
                cells += row
                ends.append(len(cells))
                starts.append(end)
                line = end
                if end == len(source):
                    break
        except csv.Error as error:
            if first + reader.line_num == line + 1:
                fault = TOO_LARGE if "limit" in str(error) else "it is cut off, or holds a stray CR"
        if line < len(source):  # Only this line is lost. Parsing starts anew below it.
            faults[len(ends) - 1] = fault
            cells.append(source[line].rstrip())
            ends.append(len(cells))
            starts.append(line + 1)
    if cut_short:
        log.warning(
            "%s ends without a newline: if it was cut off, so may its last cell be.", origin
        )
    sheet = Sheet(origin, header, cells, np.array(ends), np.array(starts) + block.first_line)
    sheet.sort_out(faults, cut_short)
    return sheet


def _holds_a_row(lines: list[str], header: Header) -> bool:
    """Say whether a cell's further lines are really rows, which a stray quotation mark took in."""
    place = header.places.get("date", header.places["time"])
    for line in lines:
        cells = line.split(header.delimiter)
        if len(cells) >= len(header.names):
            # A text column on either side may hold more delimiters.
            for cell in {cells[place], cells[place - len(header.names)]}:
                with suppress(ValueError):
                    if EARLIEST < parse_date(cell.strip(' "\r\n'), "day-first", UTC)[0] < now():
                        return True
    return False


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
