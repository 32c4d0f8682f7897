"""From an embedding to the network on which seeds are chosen."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from swaywatch.consumers.base.arrays import Floats, Ints, Vectors
from swaywatch.consumers.base.kernels import kernel
from swaywatch.selection.options import RbneimOptions
from swaywatch.state.snapshot import Graph

MAX_PERCOLATION_USERS = 5000
"""Percolation compares every pair of users."""


def directions(vectors: Vectors) -> Vectors:
    """Scale to length 1, so that a dot product is a cosine."""
    unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit


def similarity_network(graph: Graph, unit: Vectors, options: RbneimOptions) -> Graph:
    """Share out part of each listener's weight anew, by weight × cosine cut at θ (eq. 3.16).

    Not all of it: walks within roles make leaders unlike the ordinary users whom they sway.
    `unit` has a row for each user.
    """
    cosines = _cosines(graph.offsets, graph.listeners, unit)
    alike = np.where(cosines > options.threshold, cosines * graph.weights, 0.0)
    totals = graph.incoming(alike)[graph.listeners]
    shared_out = alike * graph.incoming(graph.weights)[graph.listeners]
    # A listener who is like none of their influencers keeps the observed weights.
    shared_out = np.divide(shared_out, totals, graph.weights.copy(), where=totals > 0)
    weights = graph.weights + options.blend * (shared_out - graph.weights)
    return graph.reweighted(np.minimum(weights, 1.0))


def percolation_scores(unit: Vectors, options: RbneimOptions, rng: Generator) -> Floats:
    """Algorithm 5: drop similar pairs at random, and favour users left in large components."""
    cosines = np.triu(unit @ unit.T, 1)
    ones, others = np.nonzero(cosines > options.threshold)
    keeping = 1 - (1 - options.propagation) ** cosines[ones, others]
    scores = np.zeros(len(unit))
    for _ in range(options.rounds):
        kept = rng.random(len(ones), np.float32) < keeping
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
