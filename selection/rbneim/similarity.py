"""From an embedding to the network on which seeds are chosen."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from swaywatch.consumers.arrays import Floats, Ints, Vectors, kernel
from swaywatch.selection.options import RbneimOptions
from swaywatch.state.snapshot import Graph

MAX_PERCOLATION_USERS = 5000
"""Percolation compares every pair of users."""


def directions(vectors: Vectors) -> Vectors:
    """Scale to length 1, so that a dot product is a cosine."""
    unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit


def similarity_network(graph: Graph, unit: Vectors, threshold: float) -> Graph:
    """Share out each listener's total weight anew, by weight × cosine cut at θ (eq. 3.16).

    `unit` has a row for each user. A listener who is like none of their influencers keeps the
    observed weights: the centre of a star is unlike its leaves, and sways them all the same.
    """
    cosines = _cosines(graph.offsets, graph.listeners, unit)
    alike = np.where(cosines > threshold, cosines * graph.weights, 0.0)
    totals = graph.incoming(alike)
    scale = np.divide(
        graph.incoming(graph.weights), totals, np.zeros_like(totals), where=totals > 0
    )
    shared_out = np.minimum(alike * scale[graph.listeners], 1.0)
    return graph.reweighted(np.where(totals[graph.listeners] > 0, shared_out, graph.weights))


def percolation_scores(unit: Vectors, options: RbneimOptions, chance: Generator) -> Floats:
    """Algorithm 5: drop similar pairs at random, and favour users left in large components."""
    cosines = np.triu(unit @ unit.T, 1)
    ones, others = np.nonzero(cosines > options.threshold)
    keeping = 1 - (1 - options.propagation) ** cosines[ones, others]
    scores = np.zeros(len(unit))
    for _ in range(options.rounds):
        kept = chance.random(len(ones), np.float32) < keeping
        pairs = coo_array((kept[kept], (ones[kept], others[kept])), shape=cosines.shape)
        _, components = connected_components(pairs, directed=False)
        scores -= 1 / np.sqrt(np.bincount(components)[components])
    return scores


@kernel
def _cosines(offsets: Ints, listeners: Ints, unit: Vectors) -> Floats:
    cosines = np.zeros(len(listeners))
    for user in range(len(unit)):
        for link in range(offsets[user], offsets[user + 1]):
            total = 0.0
            for axis in range(unit.shape[1]):
                total += unit[user, axis] * unit[listeners[link], axis]
            cosines[link] = total
    return cosines
