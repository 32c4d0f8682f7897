"""Each user's place in the network: what the opinion-leader score and the roles are made of."""

from typing import NamedTuple

import numpy as np

from swaywatch.consumers.base.arrays import Floats, Hashes, Int32s, Ints
from swaywatch.consumers.base.kernels import kernel
from swaywatch.selection.inputs.ties import Ties

# Betweenness is exact while a search from every user visits no more ties than this in all.
_SEARCH_BUDGET = 10**7
_FEWEST_SOURCES = 16
_MOST_PATHS = 1e300  # A large grid has more shortest paths than a float can count.


class Structure(NamedTuple):
    """Four measures of each user's place in the network, in the order of `Ties.users`."""

    degree: Ints
    jaccard: Floats
    """The mean over a user's neighbours of the share of neighbours that the two have in common."""
    betweenness: Floats
    """The share of shortest paths between other users that pass through this one."""
    constraint: Floats
    """Burt's: low for a user whose neighbours do not know each other (eq. 3.10)."""

    def leader_scores(self, degree_share: float, local_share: float) -> Floats:
        """Return the opinion-leader influence, OLI (eq. 3.5 to 3.9)."""
        local = degree_share * self.degree / self.degree.sum() + (1 - degree_share) * self.jaccard
        scores: Floats = local_share * local + (1 - local_share) * self.betweenness
        return scores


def structure_of(ties: Ties, keys: Hashes) -> Structure:
    """Measure each user of `ties`. On a large graph, betweenness is estimated from a sample.

    Sampled searches start from the lowest keys, which change little from window to window.
    """
    degree = ties.degrees()
    users = len(keys)
    jaccard, constraint = _sum_over_ties(ties.offsets, ties.others, 1 / degree)
    sources = np.argsort(keys)[: max(_SEARCH_BUDGET // len(ties.others), _FEWEST_SOURCES)]
    passing = _passing_paths(ties.offsets, ties.others, sources) * users / len(sources)
    betweenness = passing / max((users - 1) * (users - 2), 1)
    return Structure(degree, jaccard / degree, betweenness, constraint / degree**2)


@kernel
def _sum_over_ties(offsets: Ints, others: Int32s, attention: Floats) -> tuple[Floats, Floats]:
    """Visit each tie from its busier end, whose neighbours are marked once."""
    users = len(attention)
    jaccard, constraint, marked_by = np.zeros(users), np.zeros(users), np.full(users, -1, np.int32)
    for user in range(users):
        neighbours = others[offsets[user] : offsets[user + 1]]
        marked_by[neighbours] = user
        for other in neighbours:
            degree = offsets[other + 1] - offsets[other]
            if (degree, other) >= (len(neighbours), user):
                continue
            common, indirect = 0, 0.0
            for place in range(offsets[other], offsets[other + 1]):
                if marked_by[others[place]] == user:
                    common += 1
                    indirect += attention[others[place]]
            for end in (user, np.int64(other)):
                jaccard[end] += common / (len(neighbours) + degree - common)
                constraint[end] += (1 + indirect) ** 2
    return jaccard, constraint


@kernel
def _passing_paths(offsets: Ints, others: Int32s, sources: Ints) -> Floats:
    """Brandes's sums, with each path credited by how far along it the user stands.

    That is exact over all sources, and in a sample it does not overrate a source's neighbours
    (Geisberger, Sanders and Schultes).
    """
    users = len(offsets) - 1
    passing, paths, owed = np.zeros(users), np.empty(users), np.empty(users)
    order, depth = np.empty(users, np.int32), np.full(users, -1, np.int32)
    # The steps that lie on shortest paths, so that the way back need not look for them again.
    onward, onward_start = np.empty(len(others) // 2 + 1, np.int32), np.zeros(users + 1, np.int64)
    for source in sources:
        order[0], depth[source], paths[source] = source, 0, 1.0
        done, size, steps = 0, 1, 0
        while done < size:
            user = order[done]
            further, count = depth[user] + 1, min(paths[user], _MOST_PATHS)
            for place in range(offsets[user], offsets[user + 1]):
                other = others[place]
                if depth[other] < 0:
                    order[size], depth[other], paths[other] = other, further, 0.0
                    size += 1
                onward[steps] = other
                steps += depth[other] == further
            for step in range(onward_start[done], steps):
                paths[onward[step]] += count
            done += 1
            onward_start[done] = steps
        for index in range(size - 1, 0, -1):
            user, beyond = order[index], 0.0
            for step in range(onward_start[index], onward_start[index + 1]):
                beyond += owed[onward[step]]
            beyond *= min(paths[user], _MOST_PATHS)
            passing[user] += 2 * depth[user] * beyond
            owed[user] = (1 / depth[user] + beyond) / paths[user]
        depth[order[:size]] = -1
    return passing
