"""The corpus: random walks along ties, and walks among users of one role (Algorithm 4)."""

import numpy as np
from numpy.random import Generator

from swaywatch.consumers.base.arrays import Hashes, Int32s, Ints, offsets_of
from swaywatch.consumers.base.kernels import kernel
from swaywatch.selection.inputs.ties import Ties


def first_steps(ties: Ties, keys: Hashes, walks: int) -> Int32s:
    """Return a random neighbour for each walk of each user, by min-wise hashing.

    So a first step changes between windows as often as the user's neighbours do.
    """
    return _lowest_neighbours(ties.offsets, ties.others, keys, walks)


def along_ties(ties: Ties, starts: Ints, seconds: Int32s, length: int, rng: Generator) -> Ints:
    """Return a row of `length` users per walk: its start, its second, then random neighbours."""
    walks = np.empty((len(starts), length), np.int64)
    walks[:, 0], walks[:, 1] = starts, seconds
    degrees = ties.degrees()
    for step in range(2, length):
        here = walks[:, step - 1]
        walks[:, step] = ties.others[ties.offsets[here] + rng.integers(degrees[here])]
    return walks


def within_roles(roles: Ints, starts: Ints, length: int, rng: Generator) -> Ints:
    """Jump from each start to random users of the same role."""
    sizes = np.bincount(roles)
    by_role = np.argsort(roles, kind="stable")
    role = roles[starts, np.newaxis]
    places = offsets_of(sizes)[role] + rng.integers(sizes[role], size=(len(role), length))
    walks: Ints = by_role[places]
    walks[:, 0] = starts
    return walks


@kernel
def _lowest_neighbours(offsets: Ints, others: Int32s, keys: Hashes, walks: int) -> Int32s:
    lowest = np.empty((len(keys), walks), np.int32)
    for user in range(len(keys)):
        for walk in range(walks):
            salt = (keys[user] + np.uint64(walk)) * np.uint64(0xD6E8FEB86659FD93)
            least = ~np.uint64(0)
            for other in others[offsets[user] : offsets[user + 1]]:
                mixed = (keys[other] ^ salt) * np.uint64(0x9E3779B97F4A7C15)
                mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
                if mixed <= least:
                    least, lowest[user, walk] = mixed, other
    return lowest
