"""The graph without direction or weight, on which structure is measured."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from swaywatch.consumers.base.arrays import Int32s, Ints
from swaywatch.state.snapshot import Graph
from swaywatch.state.window import pairs


class Ties(NamedTuple):
    """A symmetric CSR matrix of the users on links, numbered among themselves."""

    offsets: Ints
    others: Int32s
    users: Ints
    """The number that each has in the graph."""

    @classmethod
    def of(cls, graph: Graph) -> Ties:
        linked = graph.linked()
        links = pairs.renumbered(
            pairs.pair(graph.influencers(), graph.listeners), np.cumsum(linked) - 1
        )
        tied, users = pairs.both_ways(links), np.flatnonzero(linked)
        return cls(pairs.row_offsets(tied, len(users)), pairs.seconds(tied).astype(np.int32), users)

    def degrees(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]
