"""The baseline: the users with the largest audience."""

from swaywatch.consumers.base.arrays import Ints
from swaywatch.selection.inputs.scenarios import Network
from swaywatch.selection.reach.spread import Ranking, highest, rank_in_order


def leaders(network: Network, k: int) -> Ints:
    """Return up to k eligible users, by most listeners. Ties go to the id that sorts first."""
    return highest(network, network.listener_counts(), k)


def leaderboard(network: Network, k: int) -> Ranking:
    """Rank the `leaders`, each with what they add to the two-hop spread."""
    return rank_in_order(network, leaders(network, k))
