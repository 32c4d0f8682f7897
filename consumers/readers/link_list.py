"""A graph as lines of `u v` or `u v probability`, with blanks, tabs, commas or semicolons."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from swaywatch.consumers.arrays import Floats, Ints
from swaywatch.consumers.event import quote
from swaywatch.consumers.lines import Block
from swaywatch.consumers.links import Links, probability
from swaywatch.consumers.readers.rows import COMMENT_MARKS, Fields, faulty_ids
from swaywatch.consumers.strings import Strings
from swaywatch.consumers.table import Table

_FROM = rb"(source|src|from|influencer|start|(node|user|id|(end)?vertex)1)(node)?(id)?"
_TO = rb"(target|dst|dest|destination|to|listener|end|(node|user|id|(end)?vertex)2)(node)?(id)?"
# What can follow two ids: a number, networkx's attributes, or a comment.
_STARTS_A_THIRD_FIELD = list(b"0123456789+-.{#")
_ROUNDED = re.compile(rb"[0-9][.,][0-9]+E\+[0-9][0-9]")


@dataclass(frozen=True, eq=False)
class Cells(Table):
    """The first three fields of each line that has any. A missing one is empty."""

    line: Ints
    first: Strings
    second: Strings
    third: Strings


class LineError(Exception):
    def __init__(self, line: int | np.integer, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


def read_link_list(blocks: list[Block], weighted: bool) -> tuple[Links, bytes | None]:
    """Return the links, and the header that was passed over."""
    separator = _separator(blocks)
    cells, header = split(blocks, separator), None
    if len(cells) and _starts_with_header(cells):
        first, second = cells.first.cell(0), cells.second.cell(0)
        cells, header = cells.take(np.arange(1, len(cells))), first + b" " + second
        if _is_word(_TO, first) and _is_word(_FROM, second):
            cells = Cells(cells.line, cells.second, cells.first, cells.third)
    if separator is None:
        _refuse_ids_with_blanks(cells)
    else:
        _refuse_rounded_ids(cells)
    return links_in(cells, weighted, undirected=False), header


def split(blocks: list[Block], separator: bytes | None) -> Cells:
    parts = [_split_at(block, separator) if separator else _split(block) for block in blocks]
    return Cells.concat(parts or [_split(Block(1, b"\n"))])


def links_in(cells: Cells, weighted: bool, undirected: bool) -> Links:
    count, ids = len(cells), Strings.concat([cells.first, cells.second])
    for row in np.flatnonzero((cells.first.lengths() == 0) | (cells.second.lengths() == 0))[:1]:
        found = cells.first.cell(row) or cells.second.cell(row)
        raise LineError(cells.line[row], f"expected two ids, found only {quote(found)}")
    for row, cause in faulty_ids(ids).items():
        raise LineError(cells.line[row % count], cause)
    weights = _probabilities(cells) if weighted else None
    return Links(ids, np.arange(count), np.arange(count, 2 * count), weights, undirected)


def _separator(blocks: list[Block]) -> bytes | None:
    """Go by the first line. None stands for any blank space."""
    line = next(_records(blocks), b"")
    unquoted = re.sub(rb'"[^"]*"|\{.*|\s#.*', b'""', line)
    if b"\t" in unquoted:
        plain = not any(re.search(rb'(?m)^[^#%\n][^\n]*?[ "]|^"|\t\t|^\t', b.data) for b in blocks)
        return None if plain else b"\t"
    if re.match(rb"[^\s,;]+ +[^\s,;]+ +[0-9]+,[0-9]+$", unquoted):  # A decimal comma.
        return None
    if line.startswith(b'"') and not re.search(b"[,;]", unquoted):
        return b" "
    return next((mark for mark in (b";", b",") if mark in unquoted), None)


def _records(blocks: Iterable[Block]) -> Iterator[bytes]:
    for block in blocks:
        lines = (line.strip(b" \r\t,;") for line in block.data.split(b"\n"))
        yield from (line for line in lines if line and line[0] not in COMMENT_MARKS)


def _split(block: Block) -> Cells:
    fields = Fields(block)
    return Cells(fields.line_numbers, *map(fields.column, range(3)))


def _split_at(block: Block, separator: bytes) -> Cells:
    # Latin-1 keeps each byte, and ids are checked as UTF-8 later.
    lines = block.data.decode("latin-1").split("\n")
    lines = ["" if line.lstrip(" \t")[:1] in ("#", "%") else line for line in lines]
    reader = csv.reader(lines, delimiter=separator.decode(), skipinitialspace=True)
    numbers, cells = [], []
    try:
        for number, row in enumerate(reader, block.first_line):
            if reader.line_num != number - block.first_line + 1:
                raise LineError(number, "a quotation mark is never closed")
            if len(row) == 1 and separator == b"\t":
                row = row[0].split()
            if "".join(row).strip():
                numbers.append(number)
                cells += [*row, "", ""][:3]
    except csv.Error as error:
        raise LineError(block.first_line + reader.line_num - 1, str(error)) from None
    trimmed = [cell.encode("latin-1").strip() for cell in cells]
    return Cells(np.array(numbers, np.int64), *(Strings.of(trimmed[n::3]) for n in range(3)))


def _starts_with_header(cells: Cells) -> bool:
    """A header has the usual words, or has words where every other line has numbers."""
    first, second = cells.first.cell(0), cells.second.cell(0)
    for one, other in ((first, second), (second, first)):
        if _is_word(_FROM, one) and _is_word(_TO, other):
            return True
    numeric = np.array([cells.first.whole_numbers(), cells.second.whole_numbers()]) >= 0
    return bool(second and len(cells) > 1 and numeric[:, 1:].all() and not numeric[:, 0].any())


def _is_word(pattern: bytes, cell: bytes) -> bool:
    return re.fullmatch(pattern, re.sub(rb"[\W_]", b"", cell.lower())) is not None


def _refuse_ids_with_blanks(cells: Cells) -> None:
    """A third word on only some lines is more likely the rest of a name than a column."""
    rows = np.flatnonzero(cells.third.lengths())
    if len(rows) < len(cells):
        starts = cells.third.data[cells.third.offsets[rows]]
        for row in rows[~np.isin(starts, _STARTS_A_THIRD_FIELD)][:1]:
            raise LineError(
                cells.line[row],
                f"expected two ids, and then found {quote(cells.third.cell(row))}; "
                "if ids hold spaces, put commas or tabs between them",
            )


def _refuse_rounded_ids(cells: Cells) -> None:
    for column in (cells.first, cells.second):
        if match := _ROUNDED.search(column.data.tobytes()):
            row = int(np.searchsorted(column.offsets, match.start(), side="right")) - 1
            if column.cell(row) == match[0]:
                raise LineError(
                    cells.line[row],
                    f"a spreadsheet has rounded the id {quote(match[0])}; export ids as text",
                )


def _probabilities(cells: Cells) -> Floats:
    weights = np.empty(len(cells))
    for row, cell in enumerate(cells.third.cells()):
        try:
            weights[row] = probability(cell.decode(errors="replace"))
        except ValueError as error:
            raise LineError(cells.line[row], f"the link {error}") from None
    return weights
