"""Seed history as CSV, and a window's graph as GEXF or GraphML."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TextIO
from xml.sax.saxutils import quoteattr

import numpy as np

from swaywatch.daemon.results.messages import SeedSet
from swaywatch.daemon.results.seed_sets import DECIMALS
from swaywatch.state.snapshot import Snapshot

_COLUMNS = """campaign selector scenario window_start window_end partial rank user name gain
    audience positive negative unknown""".split()
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n']")
# What XML cannot hold, and the mark that stands in for it.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffd-\uffff]")


def write_csv(history: Iterable[SeedSet], file: TextIO) -> None:
    """Write a header and a row for each seed of each set. No cell can run as a formula."""
    writer = csv.writer(file)
    writer.writerow(_COLUMNS)
    for each in history:
        key = _cell(each.campaign), each.selector, each.scenario
        window = each.window.start, each.window.end, str(each.partial).lower()
        for seed in each.seeds:
            opinion = [share for _, share in seed.opinion] if seed.opinion else [None] * 3
            account = _cell(seed.user), _cell(seed.name or "")
            writer.writerow(
                [*key, *window, seed.rank, *account, seed.gain, seed.audience, *opinion]
            )


def _cell(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


class _Dialect(NamedTuple):
    """Templates for each part of a file."""

    head: str
    attribute: str
    before_nodes: str
    node: str
    value: str
    before_edges: str
    edge: str
    tail: str


_DIALECTS = {
    "gexf": _Dialect(
        '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
        '<graph defaultedgetype="directed">\n<attributes class="node">\n',
        '<attribute id="{name}" title="{name}" type="{type}"/>\n',
        "</attributes>\n<nodes>\n",
        '<node id="{id}" label="{label}"><attvalues>{values}</attvalues></node>\n',
        '<attvalue for="{}" value="{}"/>',
        "</nodes>\n<edges>\n",
        '<edge id="{}" source="{}" target="{}" weight="{}"/>\n',
        "</edges>\n</graph>\n</gexf>\n",
    ),
    "graphml": _Dialect(
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        '<key id="label" for="node" attr.name="label" attr.type="string"/>\n'
        '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n',
        '<key id="{name}" for="node" attr.name="{name}" attr.type="{type}"/>\n',
        '<graph edgedefault="directed">\n',
        '<node id="{id}"><data key="label">{label}</data>{values}</node>\n',
        '<data key="{}">{}</data>',
        "",
        '<edge id="e{}" source="{}" target="{}"><data key="weight">{}</data></edge>\n',
        "</graph>\n</graphml>\n",
    ),
}


def write_graph(snapshot: Snapshot, sets: Sequence[SeedSet], dialect: str, file: TextIO) -> None:
    """Write a window's graph as `gexf` or `graphml`, with each seed's ranks on its node.

    The file is written as it goes: networkx would hold a gigabyte for a million links.
    """
    templates = _DIALECTS[dialect]
    graph = snapshot.graph
    ids = list(map(_xml, snapshot.ids.decode()))
    ranks = {}
    for each in sets:
        attribute = f"rank_{each.selector}_{each.scenario}"
        ranks[attribute] = {_xml(seed.user): seed.rank for seed in each.seeds}
    types = {"audience": "long", "positive": "double", "negative": "double"}
    file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{templates.head}')
    for name, type_ in (types | dict.fromkeys(ranks, "long")).items():
        file.write(templates.attribute.format(name=name, type=type_))
    file.write(templates.before_nodes)
    for id_, label, values in _nodes(snapshot, ids):
        values |= {name: ranked[id_] for name, ranked in ranks.items() if id_ in ranked}
        cells = "".join(templates.value.format(*each) for each in values.items())
        file.write(templates.node.format(id=id_, label=label, values=cells))
    file.write(templates.before_edges)
    sources = map(ids.__getitem__, graph.influencers().tolist())
    targets = map(ids.__getitem__, graph.listeners.tolist())
    weights = graph.weights.round(DECIMALS).tolist()
    file.writelines(map(templates.edge.format, range(graph.links), sources, targets, weights))
    file.write(templates.tail)


def _nodes(snapshot: Snapshot, ids: list[str]) -> Iterator[tuple[str, str, dict[str, float]]]:
    users = np.flatnonzero(snapshot.graph.linked())
    opinions = snapshot.opinions.take(users)
    for user, name, audience, messages, positive, negative in zip(
        users.tolist(),
        snapshot.names_of(users),
        snapshot.graph.audiences()[users].tolist(),
        opinions.messages.tolist(),
        opinions.positive.round(DECIMALS).tolist(),
        opinions.negative.round(DECIMALS).tolist(),
        strict=True,
    ):
        opinion = {"positive": positive, "negative": negative} if messages else {}
        label = _xml(name) if name else ids[user]
        yield ids[user], label, {"audience": audience, **opinion}


def _xml(text: str) -> str:
    """Escape for an attribute or an element. Distinct texts stay distinct."""
    text = _NOT_XML.sub(lambda char: f"\ufffd{ord(char[0]):04x}", text)
    return quoteattr(text, {'"': "&quot;"})[1:-1]
