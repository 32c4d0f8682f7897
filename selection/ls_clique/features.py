"""The three families of features of a pair u → v, in one snapshot."""

from dataclasses import dataclass

import numpy as np

from swaywatch.consumers.arrays import (
    Floats,
    Int32s,
    Ints,
    Vectors,
    kernel,
    locate,
    starts_run,
    sums_by,
)
from swaywatch.selection.history import IN_A_HOP, PLAIN, History, Tallies, decayed
from swaywatch.state import pairs

_RATES = ("16th of a hop", "quarter hop", "hop", "4 hops", "plain")
TOPOLOGICAL = ("common neighbours", "Adamic-Adar", "cosine", "preferential attachment", "distance")
PATH = (
    "linked",
    *(f"acts, {rate}" for rate in _RATES[1:]),
    *(f"acts back, {rate}" for rate in _RATES[1:]),
    "recency",
    "recency back",
    "awaits an answer",
    "layers of the link",
    "link importance",
    "paths",
    "normalised paths",
    "weighted activity ratio",
    "symmetric activity ratio",
)
_OF_A_USER = (
    *(f"audience, {rate}" for rate in _RATES),
    *(f"acts, {rate}" for rate in _RATES[1:]),
    "posts",
    "time since first seen",
    "reach over layers",
)
CONTEXT = (
    "interests",
    "same community",
    *(f"{end}'s {name}" for end in ("influencer", "listener") for name in _OF_A_USER),
)
NAMES = (*TOPOLOGICAL, *PATH, *CONTEXT)

LOCAL, GLOBAL, CORE = range(3)
_FORWARD, _BACKWARD = 1, 2


@dataclass(frozen=True, eq=False)
class Circles:
    """What stage 2 found out about each user of a window."""

    community: Ints
    interests: Vectors

    def of_pairs(self, links: Ints) -> Vectors:
        u, v = pairs.firsts(links), pairs.seconds(links)
        cosines = np.einsum("ij,ij->i", self.interests[u], self.interests[v])
        return np.array([cosines, self.community[u] == self.community[v]], np.float32)


class Moment:
    """One snapshot, ready to describe any pair of its users."""

    def __init__(self, history: History) -> None:
        self.tallies = tallies = Tallies.of(history)
        influencer, listener = pairs.firsts(tallies.link), pairs.seconds(tallies.link)
        self._received = sums_by(influencer, tallies.worth[PLAIN], history.users)
        self._given = history.per_user(listener, tallies.worth)
        self._acts = max(len(history.link), 1)

        # Each tie stands at both ends, with a bit for each way in which it is a link.
        marked = np.concatenate(
            [4 * tallies.link + _FORWARD, 4 * pairs.turned(tallies.link) + _BACKWARD]
        )
        marked.sort()
        starts = np.flatnonzero(starts_run(marked >> 2))
        tied = marked[starts] >> 2
        self.offsets = pairs.row_offsets(tied, history.users)
        self.others = pairs.seconds(tied).astype(np.int32)
        self._ways = np.bitwise_or.reduceat(marked & 3, starts).astype(np.int32)
        self._degrees = np.diff(self.offsets)
        self._rarity = 1 / np.log(np.maximum(self._degrees, 2))

        audience = history.per_user(influencer, decayed(tallies.newest))
        self._fan = audience[PLAIN], np.bincount(listener, minlength=history.users)
        first_seen = np.zeros(history.users)
        for end in (influencer, listener):
            np.maximum.at(first_seen, end, tallies.oldest)
        counts = [*audience, *self._given[1:], history.posts()[IN_A_HOP], first_seen]
        reach = reach_over_layers(tallies, history.users)
        self._of_user = np.array([*map(_squash, counts), reach / 2], np.float32).T.copy()
        self._of_link = np.zeros((len(tallies.link) + 1, 6), np.float32)
        layers, recency = np.bitwise_count(tallies.layers), _squash(1 / (tallies.newest + 0.02))
        self._of_link[:-1] = np.array([*tallies.worth[1:], layers, recency]).T

    def describe(self, links: Ints, circles: Vectors) -> list[Vectors | Floats]:
        """Return a row for each of `NAMES`. The links are sorted."""
        u, v = pairs.firsts(links), pairs.seconds(links)
        ahead, back = self._link_rows(links), self._link_rows(pairs.turned(links))
        acts, acts_back = ahead[3], back[3]
        common, adamic_adar, paths = _meet(
            self.offsets, self.others, self._ways, self._rarity, u, v
        )
        product = self._degrees[u] * self._degrees[v]
        distance = np.where(acts + acts_back > 0, 1, np.where(common > 0, 2, 3))
        importance = link_importance(acts, self._received[u], self._given[PLAIN, v], self._acts)
        return [
            _squash(common),
            _squash(adamic_adar),
            common / np.sqrt(np.maximum(product, 1)),
            np.log1p(product) / 4,
            distance - 2.0,
            np.sign(acts),
            *_squash(ahead[:4]),
            *_squash(back[:4]),
            ahead[5],
            back[5],
            np.sign(back[5] - ahead[5]),
            ahead[4] / 2,
            np.arcsinh(importance * self._acts) / 2,
            _squash(paths),
            2 * paths / np.maximum(self._fan[0][u] + self._fan[1][v], 1),
            acts / np.maximum(self._given[PLAIN, v], 1),
            np.minimum(acts, acts_back) / np.maximum(np.maximum(acts, acts_back), 1),
            *circles,
            *self._of_user.take(u, axis=0).T,
            *self._of_user.take(v, axis=0).T,
        ]

    def _link_rows(self, links: Ints) -> Vectors:
        places, found = locate(self.tallies.link, links)
        return self._of_link.take(np.where(found, places, -1), axis=0).T


def link_importance(acts: Vectors, received: Floats, given: Floats, all_acts: int) -> Floats:
    """Eq. 11: the link's share of all acts, less the share that its ends would have by chance."""
    importance: Floats = acts / all_acts - received * given / all_acts**2
    return importance


def reach_over_layers(tallies: Tallies, users: int) -> Ints:
    """Call each user local (in one layer), global (in several) or core (in all of several)."""
    layers = np.zeros(users, np.uint8)
    for end in (pairs.firsts, pairs.seconds):
        np.bitwise_or.at(layers, end(tallies.link), tallies.layers)
    in_all = layers == np.bitwise_or.reduce(layers)
    return np.where(np.bitwise_count(layers) <= 1, LOCAL, np.where(in_all, CORE, GLOBAL))


def _squash(counts: Vectors | Floats) -> Vectors:
    """Bring counts near the range of the gates, and keep small ones apart."""
    squashed: Vectors = np.log1p(4 * counts, dtype=np.float32)
    squashed /= 3
    return squashed


@kernel
def _meet(
    offsets: Ints, others: Int32s, ways: Int32s, rarity: Floats, firsts: Ints, seconds: Ints
) -> Floats:
    """Return each pair's common neighbours, their summed rarity, and the paths u → w → v.

    An influencer's neighbours are marked once. Beside a far busier listener, they are looked up.
    """
    met, marks, marked = np.zeros((3, len(firsts))), np.zeros(len(rarity), np.uint8), -1
    for pair in range(len(firsts)):
        u, v = firsts[pair], seconds[pair]
        if u != marked:
            if marked >= 0:
                marks[others[offsets[marked] : offsets[marked + 1]]] = 0
            for place in range(offsets[u], offsets[u + 1]):
                marks[others[place]] = ways[place]
            marked = u
        start, end = offsets[v], offsets[v + 1]
        look_up = end - start > 16 * (offsets[u + 1] - offsets[u])
        for place in range(offsets[u], offsets[u + 1]) if look_up else range(start, end):
            other, at_v = others[place], place
            if look_up:
                at_v = min(start + np.searchsorted(others[start:end], other), end - 1)
            if marks[other] and others[at_v] == other:
                met[0, pair] += 1
                met[1, pair] += rarity[other]
                met[2, pair] += (marks[other] & _FORWARD) and (ways[at_v] & _BACKWARD) > 0
    return met
