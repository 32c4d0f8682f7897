"""A graph as lines of `u v` or `u v probability`. What could be read in two ways is refused."""

import logging
import re
from dataclasses import replace

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Floats
from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.formats.lines import Block
from swaywatch.consumers.formats.readers.rows import COMMENT_MARKS, faulty_ids
from swaywatch.consumers.formats.rounded_ids import first_clearly_rounded, why_rounded
from swaywatch.consumers.graphs.link_cells import Cells, LineError, cells_of, rows_of, separator_of
from swaywatch.consumers.graphs.link_header import Columns, named_columns
from swaywatch.consumers.graphs.links import Links, probability

log = logging.getLogger(__name__)

_TITLE_LINES = 5
_SAMPLE_LINES = 20
_STARTS_A_NUMBER = list(b"0123456789+-.")
_ARROW = re.compile(rb"<?[-=]+>|<[-=]+|--")


def read_link_list(blocks: list[Block], weighted: bool) -> Links:
    """Read an edge list, with or without a header. Raises `LineError` at a fault."""
    konect = re.match(rb"% *(sym|bip)\b", blocks[0].data) if blocks else None
    if konect and konect[1] == b"bip":
        raise LineError(1, "a bipartite list numbers its two sides apart, so its ids clash")
    sample = _first_lines(blocks)
    if headed := _under_header(blocks, sample):
        cells, listener = headed
        by_role = re.search(rb"(?i)follower|listener|actor", listener) is not None
    else:
        by_role = False
        separator = separator_of(sample[0].data if sample else b"")
        cells = _without_heading(cells_of(blocks, separator, Columns()))
        _refuse_other_layouts(cells)
    _refuse_rounded_ids(cells)
    _refuse_ids_taken_for_comments(cells, blocks)
    return replace(links_in(cells, weighted, undirected=bool(konect)), by_role=by_role)


def links_in(cells: Cells, weighted: bool, undirected: bool) -> Links:
    """Return a link for each row. Raises `LineError` at a missing or faulty id or weight."""
    count = len(cells)
    ids = Strings.concat([cells.influencer, cells.listener])
    incomplete = (ids.lengths() == 0).reshape(2, count).any(axis=0)
    if incomplete.any():
        row = int(incomplete.argmax())
        found = cells.influencer.cell(row) or cells.listener.cell(row)
        what = f"only {quote(found)}" if found else "none"
        raise LineError(cells.line[row], f"expected two ids, found {what}")
    if causes := faulty_ids(ids):
        row = next(iter(causes))
        raise LineError(cells.line[row % count], causes[row])
    weights = _probabilities(cells) if weighted else None
    return Links(ids, np.arange(count), np.arange(count, 2 * count), weights, undirected)


def _first_lines(blocks: list[Block]) -> list[Block]:
    """Return the first few lines that are neither empty nor comments, each as a block."""
    lines = []
    for block in blocks:
        for number, line in enumerate(block.data.split(b"\n"), block.first_line):
            bare = line.strip(b" \r\t,;")
            if bare and bare[0] not in COMMENT_MARKS:
                lines.append(Block(number, line))
                if len(lines) == _SAMPLE_LINES:
                    return lines
    return lines


def _under_header(blocks: list[Block], sample: list[Block]) -> tuple[Cells, bytes] | None:
    """Return the lines below a header near the top, and its word for the listener."""
    for place, header in enumerate(sample[:_TITLE_LINES]):
        separator = separator_of(header.data)
        names = [name for row in rows_of(header, separator)[1] for name in row]
        others = re.split(rb"[\s,;]+", b" ".join(line.data for line in sample if line != header))
        if columns := named_columns(names, others if sample[place + 1 :] else []):
            break
    else:
        return None
    influencer, listener = names[columns.influencer], names[columns.listener]
    log.info(
        "Took line %d for a header: %s influences %s.",
        header.first_line,
        quote(influencer),
        quote(listener),
    )
    cells = cells_of(blocks, separator, columns)
    # Files that were joined end to end repeat their header.
    first, second = Strings.of([influencer, listener]).hashes()
    repeated = (cells.influencer.hashes() == first) & (cells.listener.hashes() == second)
    cells = cells.where((cells.line > header.first_line) & ~repeated)
    too_wide = cells.width > len(names)
    if too_wide.any():
        row = too_wide.argmax()
        raise LineError(
            cells.line[row], f"it has {cells.width[row]} fields, but the header names {len(names)}"
        )
    return cells, listener


def _without_heading(cells: Cells) -> Cells:
    """Drop a first line that has words where every other line has numbers."""
    if len(cells) < 2 or not cells.listener.cell(0):
        return cells
    ids = np.array([cells.influencer.whole_numbers(), cells.listener.whole_numbers()]) >= 0
    weights = _is_number(cells.weight)
    over_ids = ids[:, 1:].all() and not ids[:, 0].any()
    over_weights = weights[1:].all() and cells.weight.cell(0).isalpha() and not ids[:, 0].any()
    if not (over_ids or over_weights):
        return cells
    log.info("Took line %d for a header: the first column influences the second.", cells.line[0])
    return cells.take(np.arange(1, len(cells)))


def _is_number(column: Strings) -> Bools:
    firsts = np.append(column.data, np.uint8(0))[column.offsets[:-1]]
    return np.isin(firsts, _STARTS_A_NUMBER) & (column.lengths() > 0)


def _refuse_other_layouts(cells: Cells) -> None:
    """Further columns are ignored only where they really are columns."""
    cells = cells.where(cells.width > 1)
    if not len(cells) or cells.width.max() == 2:
        return
    if np.ptp(cells.width):
        optional_weight = (cells.width == 2) | ((cells.width == 3) & _is_number(cells.weight))
        too_wide = ~optional_weight & (cells.width > cells.width.min())
        if too_wide.any():
            row = too_wide.argmax()
            raise LineError(
                cells.line[row],
                f"it has {cells.width[row]} fields where others have {cells.width.min()}; put one "
                "link on a line and, if ids hold spaces, commas or tabs between them",
            )
    middle = cells.listener.cell(0)
    line = cells.line[0]
    if not np.ptp(cells.listener.hashes()) and not _is_number(cells.weight).any():
        third_is_a_user = np.isin(cells.weight.hashes(), cells.influencer.hashes()).any()
        if third_is_a_user or _ARROW.fullmatch(middle):
            raise LineError(line, f"{quote(middle)} stands between the two ids; leave it out")
    if len(cells) == cells.width[0]:
        ids = {*cells.influencer.cells(), *cells.listener.cells()}
        if all(re.fullmatch(rb"1|0|[01]?\.[0-9e+-]+", each) for each in ids):
            raise LineError(line, "this is an adjacency matrix; list one link on each line")


def _refuse_rounded_ids(cells: Cells) -> None:
    for column in (cells.influencer, cells.listener):
        row = first_clearly_rounded(column)
        if row is not None:
            raise LineError(cells.line[row], why_rounded(column.cell(row)))


def _refuse_ids_taken_for_comments(cells: Cells, blocks: list[Block]) -> None:
    if not np.isin(cells.listener.data, list(COMMENT_MARKS)).any():
        return
    listeners = set(cells.listener.cells())
    for block in blocks:
        for start in re.finditer(rb"(?m)^[#%][^\s,;]+", block.data):
            if start[0] in listeners:
                raise LineError(
                    block.first_line + block.data.count(b"\n", 0, start.start()),
                    f"{quote(start[0])} is an id, but here it starts a comment; put it in quotes",
                )


def _probabilities(cells: Cells) -> Floats:
    weights = np.empty(len(cells))
    for row, cell in enumerate(cells.weight.cells()):
        try:
            weights[row] = probability(cell.decode(errors="replace"))
        except ValueError as error:
            raise LineError(cells.line[row], f"the link {error}") from None
    return weights
