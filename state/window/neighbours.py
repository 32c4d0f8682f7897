"""Common neighbours of linked users, kept current by visiting only the triangles that change."""

from dataclasses import dataclass, replace

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Int32s, Ints, locate, starts_run
from swaywatch.consumers.base.kernels import kernel
from swaywatch.consumers.base.table import Table
from swaywatch.state.store.codec import Tree
from swaywatch.state.window import pairs


@dataclass(frozen=True, eq=False)
class _Ties(Table):
    """The graph without direction: each tie stands twice, and rows are sorted by pair."""

    pair: Ints
    acts: Int32s
    common: Int32s


class Neighbours:
    """Counts, for each two users with a link either way, the users who are tied to both."""

    def __init__(self) -> None:
        self._ties = _Ties(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, np.int32))

    def saved(self) -> Tree:
        """Return the ties and their counts, for the store. The arrays are not copied."""
        return vars(self._ties)

    def restore(self, saved: Tree) -> None:
        """Replace all ties with those that `saved` returned."""
        self._ties = _Ties(**saved)

    def add(self, links: Ints, users: int) -> None:
        """Count one more act on each of these links."""
        tied, counts = _counted_both_ways(links)
        places, known = locate(self._ties.pair, tied)
        self._ties.acts[places[known]] += counts[known]
        new = _Ties(tied, counts, np.zeros_like(counts)).where(~known)
        self._ties = self._ties.insert(places[~known], new)
        self._recount(places[~known] + np.arange(len(new)), users, 1)

    def remove(self, links: Ints, users: int) -> None:
        """Count one act fewer on each of these links."""
        tied, counts = _counted_both_ways(links)
        places, _ = locate(self._ties.pair, tied)
        self._ties.acts[places] -= counts
        self._recount(places[self._ties.acts[places] == 0], users, -1)
        self._ties = self._ties.where(self._ties.acts > 0)

    def renumber(self, numbers: Ints) -> None:
        """Replace each user `u` by `numbers[u]`, which must keep the users' order."""
        self._ties = replace(self._ties, pair=pairs.renumbered(self._ties.pair, numbers))

    def common(self, links: Ints) -> Int32s:
        """Return the common neighbours of each of the sorted links."""
        return self._ties.common[pairs.places_of(links, self._ties.pair)]

    def tied_users(self, users: int) -> Bools:
        """Mark the users who are on at least one link."""
        return np.diff(pairs.row_offsets(self._ties.pair, users)) > 0

    def _recount(self, changed_rows: Ints, users: int, sign: int) -> None:
        """Add or take off each triangle that has a side among the changed rows."""
        if not len(changed_rows):
            return
        tied = self._ties.pair
        changed = np.zeros(len(tied), np.bool_)
        changed[changed_rows] = True
        triangles = np.zeros(len(tied), np.int32)
        offsets = pairs.row_offsets(tied, users)
        row_of = np.full(users, -1, np.int32)
        _count_triangles(tied, offsets, changed_rows, changed, row_of, triangles)
        # Each side was counted at only one of its two rows.
        rows = np.flatnonzero(triangles > 0)  # NumPy scans booleans several times faster.
        mirrors, _ = locate(tied, pairs.turned(tied[rows]))
        self._ties.common[rows] += sign * triangles[rows]
        self._ties.common[mirrors] += sign * triangles[rows]


def _counted_both_ways(links: Ints) -> tuple[Ints, Int32s]:
    tied = np.sort(np.concatenate([links, pairs.turned(links)]))
    starts = np.flatnonzero(starts_run(tied))
    return tied[starts], np.diff(starts, append=len(tied)).astype(np.int32)


@kernel
def _unordered(one: int, other: int) -> int:
    return (min(one, other) << 32) | max(one, other)


@kernel
def _count_triangles(
    tied: Ints, offsets: Ints, changed_rows: Ints, changed: Bools, row_of: Int32s, triangles: Int32s
) -> None:
    """For each changed tie, mark the busier end's neighbours and scan the other end's.

    A hub is marked once however many of its ties change. A triangle with several changed
    sides is counted from the one that sorts first.
    """
    marked = -1
    for row in changed_rows:
        hub, other = tied[row] >> 32, tied[row] & pairs.SECOND_BITS
        excess = (offsets[hub + 1] - offsets[hub]) - (offsets[other + 1] - offsets[other])
        if excess < 0 or (excess == 0 and hub < other):
            continue
        start, end = offsets[hub], offsets[hub + 1]
        if marked != hub:
            marked = hub
            for hub_row in range(start, end):
                row_of[tied[hub_row] & pairs.SECOND_BITS] = hub_row
        side = _unordered(hub, other)
        for other_row in range(offsets[other], offsets[other + 1]):
            third = tied[other_row] & pairs.SECOND_BITS
            hub_row = row_of[third]
            if hub_row < start:  # Unmarked, or marked for an earlier hub.
                continue
            if changed[hub_row] and _unordered(hub, third) < side:
                continue
            if changed[other_row] and _unordered(other, third) < side:
                continue
            triangles[row] += 1
            triangles[hub_row] += 1
            triangles[other_row] += 1
