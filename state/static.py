"""A static graph in the form of a window's."""

from dataclasses import dataclass

import numpy as np

from swaywatch.consumers.base.arrays import Floats, Ints, locate, starts_run
from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.graphs.links import Links
from swaywatch.state.snapshot import Graph
from swaywatch.state.window import pairs
from swaywatch.state.window.users import renumber


@dataclass(frozen=True, eq=False)
class StaticGraph:
    """A weighted graph that has no times or opinions, with its users' ids sorted as text."""

    ids: Strings
    graph: Graph

    @classmethod
    def of(cls, links: Links, undirected: bool = False) -> "StaticGraph":
        """Number the users and weigh the links. Repeats count once, and self-links not at all.

        A link without a weight gets 1 / the in-degree of its listener.
        """
        ids, _, numbers = renumber(Strings.blank(0), np.empty(0, np.bool_), links.ids)
        influencers, listeners = numbers[links.influencers], numbers[links.listeners]
        proper = influencers != listeners
        linked = pairs.pair(influencers, listeners)[proper]
        undirected |= links.undirected
        if links.weights is None:
            linked = np.sort(np.append(linked, pairs.turned(linked)) if undirected else linked)
            linked = linked[starts_run(linked)]
            listeners = pairs.seconds(linked)
            weights = 1 / np.bincount(listeners)[listeners]
        else:
            linked, weights = _distinct(ids, linked, links.weights[proper])
            if undirected:  # A reverse link that is listed keeps its own weight.
                lacking = ~locate(linked, pairs.turned(linked))[1]
                linked = np.append(linked, pairs.turned(linked[lacking]))
                linked, weights = _distinct(ids, linked, np.append(weights, weights[lacking]))
        return cls(ids, Graph.of_links(linked, len(ids), weights))


def _distinct(ids: Strings, linked: Ints, weights: Floats) -> tuple[Ints, Floats]:
    order = np.argsort(linked)
    linked, weights = linked[order], weights[order]
    first = starts_run(linked)
    conflicts = np.flatnonzero(starts_run(weights) & ~first)
    if len(conflicts):
        row = conflicts[0]
        link = linked[row : row + 1]
        one, other = ids.take(np.append(pairs.firsts(link), pairs.seconds(link))).decode()
        low, high = sorted(weights[row - 1 : row + 1])
        raise UsageError(
            f"The link from {one} to {other} is listed with the weights {low} and {high}: keep one."
        )
    return linked[first], weights[first]
