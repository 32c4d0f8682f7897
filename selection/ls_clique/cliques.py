"""The largest clique that each user is in."""

import numpy as np

from swaywatch.consumers.base.arrays import Hashes, Int32s, Ints
from swaywatch.consumers.base.kernels import kernel
from swaywatch.selection.inputs.ties import Ties

WORK_PER_TIE = 2000
"""The search stops after this many steps for each tie, so it always ends, and at the same point."""
_WIDEST = 4096  # Only so many of a user's later neighbours are searched.


def largest_cliques(ties: Ties) -> Ints:
    """Return the size of the largest clique that each user of `ties` is in.

    Where the work runs out, a size may be too small, but it is always that of a real clique. Every
    clique is sought from its member with the fewest ties, among that member's neighbours with more.
    Those are few, even beside a hub.
    """
    order = np.argsort(ties.degrees(), kind="stable")
    ranks = np.argsort(order)
    offsets, later = _later_neighbours(ties.offsets, ties.others, order, ranks)
    widest = min(int(np.diff(offsets).max(initial=0)), _WIDEST)
    return _search_all(offsets, later, widest, WORK_PER_TIE)[ranks]


@kernel
def _later_neighbours(
    offsets: Ints, others: Int32s, order: Ints, ranks: Ints
) -> tuple[Ints, Int32s]:
    """Renumber users by rank, and keep each tie at its lower end."""
    starts, later = np.zeros(len(offsets), np.int64), np.empty(len(others) // 2 + 1, np.int32)
    count = 0
    for rank, user in enumerate(order):
        for place in range(offsets[user], offsets[user + 1]):
            later[count] = ranks[others[place]]
            count += later[count] > rank
        starts[rank + 1] = count
    return starts, later


@kernel
def _search_all(offsets: Ints, later: Int32s, widest: int, work_per_tie: int) -> Ints:
    users, words = len(offsets) - 1, (widest + 63) // 64
    best, local = np.full(users, 2), np.full(users, -1, np.int32)
    adjacent = np.zeros((widest, words), np.uint64)
    candidates = np.zeros((widest + 1, words), np.uint64)
    branches, chosen = np.zeros_like(candidates), np.empty(widest + 1, np.int64)
    work = 0
    for root in range(users - 1, -1, -1):
        members = later[offsets[root] : offsets[root + 1]][:widest]
        work += work_per_tie * len(members)  # What one user leaves unspent goes to the next.
        used, tied = (len(members) + 63) // 64, False
        for index, member in enumerate(members):
            local[member] = index
            adjacent[index, :used] = 0
        for index, member in enumerate(members):
            for place in range(offsets[member], offsets[member + 1]):
                other = local[later[place]]
                if other >= 0:
                    adjacent[index, other >> 6] |= _bit(other)
                    adjacent[other, index >> 6] |= _bit(index)
                    tied = True
        for member in members:
            local[member] = -1
        if tied:
            work = _search(root, members, adjacent, candidates, branches, chosen, best, work)
    return best


@kernel
def _search(
    root: int,
    members: Int32s,
    adjacent: Hashes,
    candidates: Hashes,
    branches: Hashes,
    chosen: Ints,
    best: Ints,
    work: int,
) -> int:
    """Bron and Kerbosch's search with pivots, on bit sets. Return the work that is left.

    A branch is dropped once it cannot raise anyone's best. The first dive always ends.
    """
    words = (len(members) + 63) // 64
    candidates[0, :words] = 0
    for index in range(len(members)):
        candidates[0, index >> 6] |= _bit(index)
    depth, entering, dived = 0, True, False
    while depth >= 0 and (work > 0 or not dived):
        if entering:
            entering = False
            lowest, count, pivot, most = best[root], 0, -1, -1
            for level in range(depth):
                lowest = min(lowest, best[chosen[level]])
            for word in range(words):
                left = candidates[depth, word]
                while left:
                    index = 64 * word + _lowest_index(left)
                    left &= left - np.uint64(1)
                    degree = 0
                    for other in range(words):
                        degree += _ones(candidates[depth, other] & adjacent[index, other])
                    if degree > most:
                        pivot, most = index, degree
                    lowest = min(lowest, best[members[index]])
                    count += 1
            work -= 1 + depth + count * words
            if count == 0:
                best[root] = max(best[root], depth + 1)
                for level in range(depth):
                    best[chosen[level]] = max(best[chosen[level]], depth + 1)
            promising = count > 0 and depth + 2 + most > lowest
            dived |= not promising
            for word in range(words):
                open_ = candidates[depth, word] & ~adjacent[pivot, word]
                branches[depth, word] = open_ if promising else np.uint64(0)

        # Those with the smallest clique so far go first, in case the work runs out.
        index = -1
        for word in range(words):
            left = branches[depth, word]
            while left:
                other = 64 * word + _lowest_index(left)
                left &= left - np.uint64(1)
                if index < 0 or best[members[other]] < best[members[index]]:
                    index = other
                work -= 1
        if index < 0:
            depth -= 1
            continue
        branches[depth, index >> 6] ^= _bit(index)
        candidates[depth, index >> 6] ^= _bit(index)
        for word in range(words):
            candidates[depth + 1, word] = candidates[depth, word] & adjacent[index, word]
        chosen[depth], depth, entering = members[index], depth + 1, True
    return max(work, 0)


@kernel
def _bit(index: int) -> np.uint64:
    return np.uint64(1) << np.uint64(index & 63)


@kernel
def _ones(bits: np.uint64) -> int:
    """The compiler turns this loop into one instruction."""
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count


@kernel
def _lowest_index(bits: np.uint64) -> int:
    return _ones(~bits & (bits - np.uint64(1)))
