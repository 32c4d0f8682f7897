"""The baseline: the users with the largest audience."""

from swaywatch.consumers.base.arrays import Ints
from swaywatch.selection.inputs.scenarios import Network
from swaywatch.selection.reach.spread import Ranking, highest, rank_in_order


def leaders(network: Network, k: int) -> Ints:
    return highest(network, network.listener_counts(), k)


def leaderboard(network: Network, k: int) -> Ranking:
    return rank_in_order(network, leaders(network, k))
