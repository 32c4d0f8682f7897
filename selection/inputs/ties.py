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
        """Tie each two users who have a link either way. Users on no link are left out."""
        linked = graph.linked()
        links = pairs.renumbered(
            pairs.pair(graph.influencers(), graph.listeners), np.cumsum(linked) - 1
        )
        tied = pairs.both_ways(links)
        users = np.flatnonzero(linked)
        return cls(pairs.row_offsets(tied, len(users)), pairs.seconds(tied).astype(np.int32), users)

    def degrees(self) -> Ints:
        """Return each user's number of neighbours, which is at least 1."""
        return self.offsets[1:] - self.offsets[:-1]
