"""Greedy cover of direct audiences, for the selectors that look one hop ahead."""

import heapq

import numpy as np

from swaywatch.consumers.base.arrays import Floats, Ints
from swaywatch.consumers.base.kernels import kernel
from swaywatch.state.snapshot import Graph


def cover(graph: Graph, elsewhere: Floats, boost: Floats, k: int, count_self: bool = False) -> Ints:
    """Pick by boost × (`elsewhere` + the weight of links to listeners not yet covered).

    A link covers its listener with its weight as the chance. A boost of 0 rules a user out.
    With `count_self`, a seed also covers, and counts, themselves.
    """
    k = min(k, graph.users)
    own = float(count_self)
    return _cover(graph.offsets, graph.listeners, graph.weights, elsewhere, boost, k, own)


@kernel
def _cover(
    offsets: Ints,
    listeners: Ints,
    weights: Floats,
    elsewhere: Floats,
    boost: Floats,
    k: int,
    own: float,
) -> Ints:
    uncovered, scored_in = np.ones(len(boost)), np.full(len(boost), -1)
    heap = [(-np.inf, user) for user in range(len(boost)) if boost[user] > 0]
    seeds, count = np.empty(k, np.int64), 0
    while heap and count < k:
        loss, user = heapq.heappop(heap)
        if scored_in[user] < count:
            gain = elsewhere[user] + own * uncovered[user]
            for link in range(offsets[user], offsets[user + 1]):
                gain += weights[link] * uncovered[listeners[link]]
            scored_in[user] = count
            heapq.heappush(heap, (-gain * boost[user], user))
        elif loss < 0:
            seeds[count] = user
            count += 1
            uncovered[user] *= 1 - own
            for link in range(offsets[user], offsets[user + 1]):
                uncovered[listeners[link]] *= 1 - weights[link]
    return seeds[:count]
