"""The test of a seed set: how many distinct people act on its seeds in the next hop."""

import numpy as np

from swaywatch.consumers.base.arrays import Ints, offsets_of
from swaywatch.consumers.base.strings import Strings
from swaywatch.selection.reach.audiences import cover
from swaywatch.state.snapshot import Graph, Snapshot
from swaywatch.state.window import pairs
from swaywatch.state.window.users import GONE, number_of


class LastHop:
    """The last hop of a window, which is the next hop of the window before."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._ids = snapshot.ids
        activity = snapshot.activity
        self._links = activity.links_in_hop(activity.end - activity.hop)

    def reached(self, seed_sets: list[Strings]) -> list[int]:
        """Count, for each set of ids, the distinct people who acted on any of them in the hop."""
        numbers = number_of(self._ids, Strings.concat(seed_sets))
        starts = offsets_of(np.array([len(each) for each in seed_sets]))
        return [self._reached(seeds) for seeds in np.split(numbers, starts[1:-1])]

    def best(self, candidates: Strings, k: int) -> int:
        """Return the people that k of the candidates reach if chosen greedily with hindsight."""
        users, links = len(self._ids), self._links
        numbers = number_of(self._ids, candidates)
        allowed = np.zeros(users)
        allowed[numbers[numbers != GONE]] = 1
        graph = Graph.of_links(links, users, np.ones(len(links)))
        return self._reached(cover(graph, np.zeros(users), allowed, k))

    def _reached(self, seeds: Ints) -> int:
        is_seed = np.zeros(len(self._ids), np.bool_)
        is_seed[seeds[seeds != GONE]] = True
        from_seeds = self._links[is_seed[pairs.firsts(self._links)]]
        return len(np.unique(pairs.seconds(from_seeds)))
