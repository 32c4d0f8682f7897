"""Each user's interests and surroundings as short vectors, made by hashing."""

import numpy as np
from scipy.sparse import csr_array

from swaywatch.consumers.base.arrays import Hashes, Vectors, positions_in
from swaywatch.selection.inputs.ties import Ties
from swaywatch.state.snapshot import Graph
from swaywatch.state.window.pane import Remarks

_SMOOTHING_STEPS = 10


def interests_of(graph: Graph, keys: Hashes, remarks: Remarks) -> Vectors:
    """Count each user's hashtags or, for one who used none, the accounts they act on."""
    links = np.ones(graph.links, np.float32), graph.listeners, graph.offsets
    accounts = csr_array(links, shape=(graph.users, graph.users)).T @ _signs(keys)
    authors, known = positions_in(keys, remarks.author)
    hashtags = np.zeros_like(accounts)
    np.add.at(hashtags, authors[known], _bits(remarks.topics[known]))
    return _unit(np.where(hashtags.any(axis=1, keepdims=True), hashtags, accounts))


def profiles_of(ties: Ties, keys: Hashes, interests: Vectors) -> Vectors:
    """Return a row for each user of `ties`: their surroundings, and then their interests.

    Averaging random signs over neighbours, again and again, leaves them alike within a community.
    """
    degrees = ties.degrees()
    shares = np.repeat(1 / degrees, degrees).astype(np.float32)
    average = csr_array((shares, ties.others, ties.offsets), shape=(len(degrees), len(degrees)))
    surroundings = _signs(keys[ties.users])
    for _ in range(_SMOOTHING_STEPS):
        # A user keeps a part, or the two sides of a star would swap for ever.
        surroundings = 0.75 * (average @ surroundings) + 0.25 * surroundings
    own = interests[ties.users]
    shared = 0.75 * own + 0.25 * (average @ own)
    surroundings = _unit(surroundings - degrees @ surroundings / degrees.sum())
    return np.hstack([surroundings, shared - shared.mean(axis=0)]).astype(np.float32)


def _bits(words: Hashes) -> Vectors:
    return np.unpackbits(words.view(np.uint8)).reshape(-1, 64).astype(np.float32)


def _signs(keys: Hashes) -> Vectors:
    mixed = keys * np.uint64(0xD6E8FEB86659FD93)
    return 2 * _bits(mixed ^ (mixed >> np.uint64(32))) - 1


def _unit(rows: Vectors) -> Vectors:
    unit: Vectors = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    return unit
