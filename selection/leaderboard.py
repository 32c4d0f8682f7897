"""The baseline: the users with the largest audience."""

import numpy as np

from swaywatch.selection.scenarios import Network
from swaywatch.selection.spread import Ranking, rank_by_score


def leaderboard(network: Network, k: int) -> Ranking:
    """Rank by listeners, each counted by the scenario's factor on their link."""
    audiences = network.graph.audiences()
    scores = audiences.astype(np.float64)
    if network.relevance is not None:
        users = np.flatnonzero(audiences)
        scores[users] = np.add.reduceat(network.relevance, network.graph.offsets[users])
    return rank_by_score(network, scores, k)
