"""The baseline: the users with the largest audience."""

import numpy as np

from swaywatch.selection.scenarios import Network
from swaywatch.selection.spread import Ranking, rank_in_order


def leaderboard(network: Network, k: int) -> Ranking:
    """Rank by listeners, each counted by the scenario's factor on their link."""
    audiences = network.graph.audiences()
    users = np.flatnonzero(audiences)
    scores = audiences[users].astype(np.float64)
    if network.relevance is not None:
        scores = np.add.reduceat(network.relevance, network.graph.offsets[users]).round(9)
    sways_someone = np.maximum.reduceat(network.graph.weights, network.graph.offsets[users]) > 0
    users, scores = users[sways_someone], scores[sways_someone]
    return rank_in_order(network, users[np.argsort(-scores, kind="stable")[:k]])
