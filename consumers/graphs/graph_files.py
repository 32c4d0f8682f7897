"""A static graph from a file: an edge list, Matrix Market, GML or GraphML, told by its content."""

import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.events.validation import MAX_RECORD_BYTES, TOO_LARGE
from swaywatch.consumers.formats.lines import Block, DamagedFileError, name_of, read_blocks
from swaywatch.consumers.graphs.link_cells import BLANKS, LineError, cells_of
from swaywatch.consumers.graphs.link_header import Columns
from swaywatch.consumers.graphs.link_list import links_in, read_link_list
from swaywatch.consumers.graphs.links import Links, id_of, links_of
from swaywatch.consumers.graphs.unreadable import refuse_unreadable

_MATRIX_MARKET = re.compile(rb"(?i)\s*%+\s*MatrixMarket([^\n]*)")
_GRAPHML = re.compile(rb"\s*<(\?xml|graphml|!--)")
_GML_OPENING = re.compile(r'(?m)(^|"|\d)[ \t]{0,80}graph\s*\[')
# networkx reads 1e-05 as 1. Strings and comments are matched only to be passed over.
_GML_REPAIRS = re.compile(r'"[^"]*"|#.*|(?<![\w.])(\d+)(?=[eE][+-]?\d)|(\bmultigraph[ \t]+[01])')
_OTHER_FORMATS = {
    rb"\s*(\{\s*\"|\[\s*[{\[])": "JSON",
    rb"(?i)\s*\*(vertices|network)": "a Pajek file",
    rb"\s*(strict\s+)?(di)?graph[^\n]*\{": "a DOT file",
    rb"(?s).*<gexf": "GEXF",
}


def read_graph(path: str, weighted: bool, on_progress: Callable[[int], None]) -> Links:
    """Return the links in a file of any known format, with their probabilities if `weighted`.

    A fault refuses the whole file, because seeds of part of a graph would mislead.
    """
    name = name_of(path)
    try:
        blocks = list(read_blocks(path, on_progress))
    except DamagedFileError as error:
        raise UsageError(f"{name}, line {error.line}: {error}.") from None
    try:
        return _read(blocks, name, weighted)
    except LineError as error:
        raise UsageError(f"{name}, {error}.") from None


def _read(blocks: list[Block], name: str, weighted: bool) -> Links:
    _refuse_cut_lines(blocks)
    # A pipe may deliver the first lines in small blocks.
    start = b"".join(block.data[:4096] for block in blocks[:64])[:4096]
    if banner := _MATRIX_MARKET.match(start):
        return _read_matrix_market(blocks, banner[1].lower().split(), weighted)
    if _GRAPHML.match(start) and b"<gexf" not in start:
        return _read_with_networkx(blocks, name, "GraphML", weighted)
    if _GML_OPENING.search(start.decode("latin-1")):
        return _read_with_networkx(blocks, name, "GML", weighted)
    for pattern, kind in _OTHER_FORMATS.items():
        if re.match(pattern, start):
            raise UsageError(
                f"{name} is {kind}: expected an edge list, Matrix Market, GML or GraphML, in "
                "UTF-8 with LF or CRLF."
            )
    refuse_unreadable(start, name)
    return read_link_list(blocks, weighted)


def _refuse_cut_lines(blocks: list[Block]) -> None:
    for block in blocks:
        if block.data.index(b"\n") > MAX_RECORD_BYTES:
            raise LineError(block.first_line, TOO_LARGE)


def _read_matrix_market(blocks: list[Block], banner: list[bytes], weighted: bool) -> Links:
    """Row i, column j is a link from i to j. Ids are those numbers as written, from 1."""
    if b"coordinate" not in banner:
        raise LineError(1, "only Matrix Market's coordinate layout lists links")
    cells = cells_of(blocks, BLANKS, Columns())
    numbers = np.array(
        [part.whole_numbers() for part in (cells.influencer, cells.listener, cells.weight)]
    )
    if not len(cells) or numbers[:, 0].min() < 0:
        raise LineError(cells.line[0] if len(cells) else 1, "expected `rows columns entries`")
    rows, columns, entries = numbers[:, 0]
    if rows != columns:
        raise LineError(cells.line[0], f"a graph's matrix is square, not {rows} by {columns}")
    ends = numbers[:2, 1:]
    outside = ((ends < 1) | (ends > rows)).any(axis=0)
    if outside.any():
        raise LineError(cells.line[outside.argmax() + 1], f"expected two numbers from 1 to {rows}")
    if entries != len(cells) - 1:
        raise LineError(
            cells.line[0], f"{entries} entries are promised, but {len(cells) - 1} follow"
        )
    undirected = any(word.endswith((b"symmetric", b"hermitian")) for word in banner)
    return links_in(cells.take(np.arange(1, len(cells))), weighted, undirected)


def _read_with_networkx(blocks: list[Block], name: str, format_: str, weighted: bool) -> Links:
    import networkx as nx

    data = b"".join(block.data for block in blocks)
    graph: Any
    try:
        with warnings.catch_warnings(action="ignore"):
            if format_ == "GML":
                text = _GML_REPAIRS.sub(_repaired, data.decode())
                # Without this key, networkx refuses a link that is listed twice.
                graph = nx.parse_gml(_GML_OPENING.sub(r"\g<0> multigraph 1 ", text, 1), label=None)
            else:
                graph = nx.read_graphml(BytesIO(data.lstrip()))
    except Exception as error:  # networkx lets many kinds through on a malformed file.
        raise UsageError(f"{name} is not valid {format_}: {error!s:.200}.") from None
    names = {}
    for node, facts in graph.nodes(data=True):
        label = facts.get("label", facts.get("name"))
        if label is not None:
            written, shown = id_of(node), id_of(label)
            if shown != written:
                names[written] = shown
    return replace(links_of(graph, weighted), names=names)


def _repaired(match: re.Match[str]) -> str:
    mantissa, multigraph_key = match.groups()
    if mantissa:
        return f"{mantissa}.0"
    return "" if multigraph_key else match[0]
