"""The lines of an edge list, split at blanks, tabs, commas or semicolons."""

import csv
import re
from dataclasses import dataclass, replace

import numpy as np

from swaywatch.consumers.base.arrays import Ints
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.base.table import Table
from swaywatch.consumers.formats.lines import Block
from swaywatch.consumers.formats.readers.rows import SplitLines
from swaywatch.consumers.graphs.link_header import Columns

BLANKS = b" "
_ATTRIBUTES = re.compile(rb"(?m)(?<=[ \t,;])\{(?:'[^{}\n]*)?\}(?=\r?$)")
_WEIGHT_ATTRIBUTE = re.compile(rb"'weight': (?:np\.float\d+\()?([^,})]+)")
_TRAILING_COMMENT = re.compile(rb'(?m)[ \t]#[ \t][^"#\n]*$')


class LineError(Exception):
    """A fault on one line of a graph file. `read_graph` adds the file's name."""

    def __init__(self, line: int | np.integer, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


@dataclass(frozen=True, eq=False)
class Cells(Table):
    """One row for each line that is neither empty nor a comment. A missing cell is empty."""

    line: Ints
    width: Ints
    influencer: Strings
    listener: Strings
    weight: Strings


def separator_of(line: bytes) -> bytes:
    """Return what separates a line's cells: a tab, else a semicolon, a comma or `BLANKS`."""
    bare = re.sub(rb'"[^"]*"|\{.*|\s#\s.*', b"x", line)
    if re.fullmatch(rb"[^\s,;]+ +[^\s,;]+ +[0-9]+,[0-9]+\s*", bare):  # A decimal comma.
        return BLANKS
    return next((mark for mark in (b"\t", b";", b",") if mark in bare), BLANKS)


def cells_of(blocks: list[Block], separator: bytes, columns: Columns) -> Cells:
    """Split every line, and keep the three cells that `columns` picks."""
    parts = []
    for block in blocks or [Block(1, b"\n")]:
        block = _without_tails(block, separator)
        if _is_plain(block.data, separator):
            fields = SplitLines(block)
            lines, widths = fields.line_numbers, fields.counts
            influencer, listener, weight = map(fields.column, columns)
        else:
            numbers, rows = rows_of(block, separator)
            lines = np.array(numbers, np.int64)
            widths = np.array(list(map(len, rows)), np.int64)
            influencer, listener, weight = (_column(rows, place) for place in columns)
        parts.append(Cells(lines, widths, influencer, listener, weight))
    return Cells.concat(parts)


def _column(rows: list[list[bytes]], place: int) -> Strings:
    return Strings.of([row[place] if place < len(row) else b"" for row in rows])


def rows_of(block: Block, separator: bytes) -> tuple[list[int], list[list[bytes]]]:
    """Return line numbers, and each line's cells without the empty ones at its end."""
    # Latin-1 keeps each byte, and ids are checked as UTF-8 later.
    text = block.data.decode("latin-1")
    lines = (text.replace("\t", " ") if separator == BLANKS else text).split("\n")
    lines = ["" if line.lstrip(" \t")[:1] in ("#", "%") else line for line in lines]
    reader = csv.reader(lines, delimiter=separator.decode(), skipinitialspace=True)
    numbers, rows = [], []
    try:
        for number, row in enumerate(reader, block.first_line):
            if reader.line_num != number - block.first_line + 1:
                raise LineError(number, "a quotation mark is never closed")
            cells = [cell.encode("latin-1").strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                numbers.append(number)
                rows.append(cells[0].split() if len(cells) == 1 and separator == b"\t" else cells)
    except csv.Error as error:
        raise LineError(block.first_line + reader.line_num - 1, str(error)) from None
    return numbers, rows


def _without_tails(block: Block, separator: bytes) -> Block:
    """Cut networkx's attributes down to the weight, and drop comments after blank-separated ids."""

    def weight(attributes: re.Match[bytes]) -> bytes:
        found = _WEIGHT_ATTRIBUTE.search(attributes[0])
        return found[1] if found else b""

    data = _ATTRIBUTES.sub(weight, block.data) if b"{" in block.data else block.data
    if separator == BLANKS and b"#" in data:
        data = _TRAILING_COMMENT.sub(b"", data)
    return replace(block, data=data)


def _is_plain(data: bytes, separator: bytes) -> bool:
    """Say whether splitting at any blank space, which is quicker, gives the same cells."""
    if b'"' in data or separator not in (BLANKS, b"\t"):
        return False
    return separator == BLANKS or not any(mark in b"\n" + data for mark in (b" ", b"\t\t", b"\n\t"))
