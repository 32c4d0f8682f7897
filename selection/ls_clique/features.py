"""The three families of features of a pair u → v, in one snapshot."""

from dataclasses import dataclass

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Floats, Int32s, Ints, Vectors, sums_by
from swaywatch.consumers.base.kernels import kernel
from swaywatch.consumers.base.table import Table
from swaywatch.selection.inputs.history import IN_A_HOP, PLAIN, History, Tallies, decayed
from swaywatch.state.window import pairs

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
_AHEAD, _BACK = 0, 1


@dataclass(frozen=True, eq=False)
class Circles:
    """Each user's community (0 if they are on no link) and interests, in one window."""

    community: Ints
    interests: Vectors

    def of_pairs(self, links: Ints) -> Vectors:
        """Return two rows: the cosine of each pair's interests, and 1 if in one community."""
        u, v = pairs.firsts(links), pairs.seconds(links)
        cosines = np.einsum("ij,ij->i", self.interests[u], self.interests[v])
        return np.array([cosines, self.community[u] == self.community[v]], np.float32)


@dataclass(frozen=True, eq=False)
class Meetings(Table):
    """One row for each pair u → v: the links between the two, and the neighbours they share."""

    rows: Int32s
    """The row of the link u → v and of v → u, or -1."""
    shared: Vectors
    """Common neighbours, their Adamic-Adar sum, and the paths u → w → v."""


class Moment:
    """One snapshot, ready to describe any pair of its users."""

    def __init__(self, history: History, tallies: Tallies) -> None:
        influencer, listener = pairs.firsts(tallies.link), pairs.seconds(tallies.link)
        self._received = sums_by(influencer, tallies.worth[PLAIN], history.users)
        self._given = history.per_user(listener, tallies.worth)
        self._acts = max(len(history.link), 1)

        # Each tie stands at both ends, with the row of its link in each direction, or -1.
        turned = pairs.turned(tallies.link)
        back = np.argsort(turned)
        tied = pairs.both_ways(tallies.link)
        self.offsets = pairs.row_offsets(tied, history.users)
        self.others = pairs.seconds(tied).astype(np.int32)
        self._rows = np.full((len(tied) + 1, 2), -1, np.int32)
        self._rows[pairs.places_of(tallies.link, tied), _AHEAD] = np.arange(len(back))
        self._rows[pairs.places_of(turned[back], tied), _BACK] = back
        self._degrees = np.diff(self.offsets)
        self._rarity = 1 / np.log(np.maximum(self._degrees, 2))

        audience = history.per_user(influencer, decayed(tallies.newest))
        self._fan_out = audience[PLAIN]
        self._fan_in = np.bincount(listener, minlength=history.users)
        first_seen = np.zeros(history.users)
        for end in (influencer, listener):
            np.maximum.at(first_seen, end, tallies.oldest)
        counts = [*audience, *self._given[1:], history.posts()[IN_A_HOP], first_seen]
        reach = reach_over_layers(tallies, history.users)
        self._of_user = np.array([*map(_squash, counts), reach / 2], np.float32).T.copy()
        self._of_link = np.zeros((len(tallies.link) + 1, 7), np.float32)
        self._of_link[:-1, :4] = _squash(tallies.worth[1:]).T
        self._of_link[:-1, 4] = _squash(1 / (tallies.newest + 0.02))
        self._of_link[:-1, 5] = np.bitwise_count(tallies.layers) / 2
        self._of_link[:-1, 6] = tallies.worth[PLAIN]

    def meet(self, links: Ints) -> Meetings:
        """Find what each pair shares, from its busier end, so that a hub is gone through once."""
        turned = self._degrees[pairs.seconds(links)] > self._degrees[pairs.firsts(links)]
        from_busier = np.where(turned, pairs.turned(links), links)
        order = np.argsort(from_busier)
        back_in_order = np.empty_like(order)
        back_in_order[order] = np.arange(len(order))
        rows, shared = _meet(
            self.offsets, self.others, self._rows, self._rarity, turned[order], from_busier[order]
        )
        return Meetings(rows, shared).take(back_in_order)

    def describe(self, links: Ints, met: Meetings, circles: Vectors) -> list[Vectors | Floats]:
        """Return a row for each of `NAMES`."""
        u, v = pairs.firsts(links), pairs.seconds(links)
        common, adamic_adar, paths = met.shared.T
        ahead, back = self._of_link.take(met.rows, axis=0).transpose(1, 2, 0)
        acts, acts_back = ahead[6], back[6]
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
            *ahead[:4],
            *back[:4],
            ahead[4],
            back[4],
            np.sign(back[4] - ahead[4]),
            ahead[5],
            np.arcsinh(importance * self._acts) / 2,
            _squash(paths),
            2 * paths / np.maximum(self._fan_out[u] + self._fan_in[v], 1),
            acts / np.maximum(self._given[PLAIN, v], 1),
            np.minimum(acts, acts_back) / np.maximum(np.maximum(acts, acts_back), 1),
            *circles,
            *self._of_user.take(u, axis=0).T,
            *self._of_user.take(v, axis=0).T,
        ]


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
    offsets: Ints, others: Int32s, rows: Int32s, rarity: Floats, turned: Bools, ordered: Ints
) -> tuple[Int32s, Vectors]:
    """Mark the neighbours of each pair's first user once, and go through those of its second."""
    links, met = np.empty((len(ordered), 2), np.int32), np.empty((len(ordered), 3), np.float32)
    tie_to = np.zeros(len(rarity), np.int32)  # One more than the place in the marked user's row.
    marked = others[:0]
    for pair in range(len(ordered)):
        busier, quieter = ordered[pair] >> 32, ordered[pair] & pairs.SECOND_BITS
        ahead, back = (_BACK, _AHEAD) if turned[pair] else (_AHEAD, _BACK)
        if pair == 0 or busier != ordered[pair - 1] >> 32:
            for other in marked:
                tie_to[other] = 0
            marked = others[offsets[busier] : offsets[busier + 1]]
            for place, other in enumerate(marked):
                tie_to[other] = offsets[busier] + place + 1
        common, rare, paths = 0, 0.0, 0
        for place in range(offsets[quieter], offsets[quieter + 1]):
            tie = tie_to[others[place]] - 1
            if tie >= 0:
                common += 1
                rare += rarity[others[place]]
                paths += min(rows[tie, ahead], rows[place, back]) >= 0
        tie = tie_to[quieter] - 1
        links[pair, _AHEAD], links[pair, _BACK] = rows[tie, ahead], rows[tie, back]
        met[pair, 0], met[pair, 1], met[pair, 2] = common, rare, paths
    return links, met
