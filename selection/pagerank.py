"""A second baseline: PageRank, in which listeners vote for those who sway them."""

import numpy as np

from swaywatch.consumers.base.arrays import Floats, Ints
from swaywatch.consumers.base.kernels import kernel
from swaywatch.selection.inputs.scenarios import Network
from swaywatch.selection.reach.spread import Ranking, rank_by_score
from swaywatch.state.snapshot import Graph

DAMPING = 0.85
_TOLERANCE = 1e-10


def pagerank(network: Network, whole: Graph, k: int) -> Ranking:
    """Rank up to k users by their PageRank in the scenario's network.

    Each vote is split as in the `whole` graph. The part that the scenario takes off is lost.
    """
    graph = network.graph
    totals = whole.incoming(whole.weights)
    shares = graph.weights / np.where(totals > 0, totals, 1)[graph.listeners]
    return rank_by_score(network, scores_of(graph.reweighted(shares)), k)


def scores_of(votes: Graph) -> Floats:
    """Return PageRank up to a factor: votes that go nowhere would lift all users alike."""
    scores = np.ones(votes.users)
    while _sweep(votes.offsets, votes.listeners, votes.weights, scores) > _TOLERANCE:
        pass
    return scores


@kernel
def _sweep(offsets: Ints, listeners: Ints, shares: Floats, scores: Floats) -> float:
    """Take one Gauss-Seidel step, and return the largest relative change."""
    change = 0.0
    for user in range(len(scores)):
        votes = 0.0
        for link in range(offsets[user], offsets[user + 1]):
            votes += shares[link] * scores[listeners[link]]
        score = 1.0 + DAMPING * votes
        change = max(change, abs(score - scores[user]) / score)
        scores[user] = score
    return change
