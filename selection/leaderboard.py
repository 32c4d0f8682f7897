"""The baseline: the users with the largest audience."""

import numpy as np

from swaywatch.selection.scenarios import Network
from swaywatch.selection.spread import Ranking, rank_by_score


def leaderboard(network: Network, k: int) -> Ranking:
    """Rank by listeners, each counted by the scenario's factor on their link."""
    return rank_by_score(network, network.listener_counts(), k)
