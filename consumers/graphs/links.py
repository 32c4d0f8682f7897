"""The links of a static graph, as a file or a networkx graph lists them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from swaywatch.consumers.base.arrays import Floats, Ints
from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.strings import Strings


@dataclass(frozen=True, eq=False)
class Links:
    """A graph's links, each from an influencer to a listener. Links may repeat, and so may ids."""

    ids: Strings
    influencers: Ints
    """Rows of `ids`."""
    listeners: Ints
    weights: Floats | None
    undirected: bool
    names: Mapping[str, str] = field(default_factory=dict)
    by_role: bool = False
    """A header said which end follows or listens, and not merely which comes first."""


def probability(value: object) -> float:
    """Return a link's weight, or raise a ValueError that says what is wrong with it."""
    if value is None or value == "":
        raise ValueError("has no weight")
    try:
        weight = float(str(value).replace(",", "."))
    except ValueError:
        weight = np.nan
    if not 0 <= weight <= 1:
        raise ValueError(f"has the weight {value!s:.40}, which is not a probability from 0 to 1")
    return weight


def id_of(node: object) -> str:
    """Return a networkx node as text, with escapes for what UTF-8 cannot hold."""
    return str(node).encode(errors="backslashreplace").decode()


def links_of(graph: Any, weighted: bool) -> Links:
    """Read any kind of networkx graph. An undirected one lists each link both ways."""
    adjacency = dict(graph.adjacency())
    ids = list(map(id_of, adjacency))
    if len(set(ids)) < len(ids):
        [(clash, _)] = Counter(ids).most_common(1)
        raise UsageError(f"Two nodes are both written {clash!r}: give each an id of its own.")
    numbers = {node: number for number, node in enumerate(adjacency)}
    sizes = np.fromiter(map(len, adjacency.values()), np.int64, len(ids))
    influencers = np.repeat(np.arange(len(ids)), sizes)
    listeners = np.fromiter(
        map(numbers.__getitem__, chain.from_iterable(adjacency.values())), np.int64, sizes.sum()
    )
    weights = None
    if weighted:
        edges = list(chain.from_iterable(row.values() for row in adjacency.values()))
        if graph.is_multigraph():
            repeats = np.fromiter(map(len, edges), np.int64, len(edges))
            influencers, listeners = influencers.repeat(repeats), listeners.repeat(repeats)
            edges = [edge for parallel in edges for edge in parallel.values()]
        weights = np.empty(len(edges))
        defaults = graph.graph.get("edge_default", {})
        for link, edge in enumerate(edges):
            try:
                facts = defaults | edge
                weights[link] = probability(facts.get("weight", facts.get("value")))
            except ValueError as error:
                ends = f"{ids[influencers[link]]} to {ids[listeners[link]]}"
                raise UsageError(f"The link from {ends} {error}.") from None
    return Links(Strings.encoded(ids), influencers, listeners, weights, False)
