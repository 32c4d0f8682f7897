"""The two-hop spread of a seed set, and lazy greedy selection on it.

With W the link weights, user u reaches user v with

    attention   M = min(1, W + W²)    and v counts 1 - Π (1 - M[u, v]) over the seeds u
    paper       M = 2W + W²           and v counts Σ M[u, v]            (eq. 16 and 17)

A seed counts 1. W² is never built, because one hub makes it quadratic.

The search lives here too, because its kernels call these and numba tracks one file at a time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Floats, Ints
from swaywatch.consumers.base.kernels import kernel
from swaywatch.selection.inputs.scenarios import Network
from swaywatch.state.methods import Measure

TIE = 1e-9
"""Gains this close are equal, and go to the user whose id sorts first."""


class Ranking(NamedTuple):
    """Seeds by their numbers, best first, with whatever else the selector knows of them."""

    users: Ints
    gains: Floats
    """What each user adds to the spread of those before them."""
    roles: Sequence[str] | None = None
    communities: Sequence[int] | None = None
    guarantee: float | None = None
    """The share of the best possible cascade that these users are certified to reach."""


NOBODY = Ranking(np.empty(0, np.int64), np.empty(0))


class _Cover(NamedTuple):
    """How far the seeds so far reach each user."""

    offsets: Ints
    listeners: Ints
    weights: Floats
    saturates: bool
    direct: float
    """How many times a direct link counts."""
    own: Floats
    """What a user adds as a seed, before their listeners."""
    open: Floats
    """What reaching a user in full would add."""
    onward: Floats
    """Each user's sum of weight × open over their listeners, as of round `onward_round`."""
    onward_round: Ints
    reach: Floats
    """Scratch: one row of M, all zero between uses."""
    reached: Ints
    """Scratch: where `reach` is not zero."""


def rank_in_order(network: Network, users: Ints) -> Ranking:
    """Return the gain of each user when they join in the order given."""
    if len(users) and not 0 <= users.min() <= users.max() < network.graph.users:
        raise IndexError(f"a seed is outside a graph of {network.graph.users} users")
    gains = np.empty(len(users))
    _gains_in_order(_cover(network), users, gains)
    return Ranking(users, gains)


def highest(network: Network, scores: Floats, k: int) -> Ints:
    """Return the k users with the highest scores, of those who can be seeds."""
    users = np.flatnonzero(network.eligible())
    scores = scores[users].round(9)
    if len(users) > k:
        contenders = scores >= np.partition(scores, -k)[-k]
        users, scores = users[contenders], scores[contenders]
    return users[np.argsort(-scores, kind="stable")[:k]]


def rank_by_score(network: Network, scores: Floats, k: int) -> Ranking:
    """Rank the k `highest` users. Their gains are in the two-hop spread, not the scores."""
    return rank_in_order(network, highest(network, scores, k))


def celf(network: Network, k: int) -> Ranking:
    """Return exactly what plain greedy would: the largest gain each round, while one is positive.

    Leskovec's lazy evaluation, with a bound that costs one hop in between a stale gain and a
    fresh one. It stays linear when a hub puts all its listeners two hops from each other.
    """
    size = network.graph.users
    users = np.empty(min(k, size), np.int64)
    gains = np.empty(min(k, size))
    count = 0
    if network.graph.links:
        tree = np.full(2 << (size - 1).bit_length(), -np.inf)
        barred = np.zeros(size, np.bool_) if network.barred is None else network.barred
        count = _lazy_greedy(_cover(network), barred, tree, users, gains)
    return Ranking(users[:count], gains[:count])


def _cover(network: Network) -> _Cover:
    graph = network.graph
    attention = network.measure is Measure.ATTENTION
    return _Cover(
        graph.offsets,
        graph.listeners,
        graph.weights,
        saturates=attention,
        direct=1.0 if attention else 2.0,
        own=np.ones(graph.users),
        open=np.ones(graph.users),
        onward=np.empty(graph.users),
        onward_round=np.full(graph.users, -1),
        reach=np.zeros(graph.users),
        reached=np.empty(graph.users, np.int64),
    )


@kernel
def _onward(cover: _Cover, user: int) -> float:
    total = 0.0
    for link in range(cover.offsets[user], cover.offsets[user + 1]):
        total += cover.weights[link] * cover.open[cover.listeners[link]]
    return total


@kernel
def _uncapped_gain(cover: _Cover, user: int, round_: int) -> float:
    """Return the gain as if M had no cap of 1, which is exact unless the cap bites."""
    offsets, listeners, weights = cover.offsets, cover.listeners, cover.weights
    total = 0.0
    for link in range(offsets[user], offsets[user + 1]):
        listener = listeners[link]
        if cover.onward_round[listener] != round_:
            cover.onward[listener] = _onward(cover, listener)
            cover.onward_round[listener] = round_
        onward = cover.onward[listener]
        # Take off the path back to the user.
        low, high = offsets[listener], offsets[listener + 1]
        while high - low > 1:
            middle = (low + high) >> 1
            low, high = (middle, high) if listeners[middle] <= user else (low, middle)
        if low < high and listeners[low] == user:
            onward -= weights[low] * cover.open[user]
        total += weights[link] * (cover.direct * cover.open[listener] + onward)
    return float(cover.own[user] + total)


@kernel
def _expand(cover: _Cover, user: int) -> int:
    """Fill the scratch row with the user's uncapped M. Return how many it reaches."""
    offsets, listeners, weights, reach = cover.offsets, cover.listeners, cover.weights, cover.reach
    count = 0
    for link in range(offsets[user], offsets[user + 1]):
        listener = listeners[link]
        # One step past the listener's own links stands for the direct link.
        for onward in range(offsets[listener], offsets[listener + 1] + 1):
            if onward < offsets[listener + 1]:
                other, amount = listeners[onward], weights[link] * weights[onward]
            else:
                other, amount = listener, weights[link] * cover.direct
            if amount > 0 and other != user:
                if reach[other] == 0:
                    cover.reached[count] = other
                    count += 1
                reach[other] += amount
    return count


@kernel
def _over_cap(cover: _Cover, user: int) -> float:
    """Return how much the cap takes off the user's gain."""
    excess = 0.0
    if cover.saturates:
        for index in range(_expand(cover, user)):
            other = cover.reached[index]
            excess += max(cover.reach[other] - 1.0, 0.0) * cover.open[other]
            cover.reach[other] = 0.0
    return excess


@kernel
def _add_seed(cover: _Cover, user: int) -> None:
    for index in range(_expand(cover, user)):
        other = cover.reached[index]
        if cover.saturates:
            cover.open[other] *= max(1.0 - cover.reach[other], 0.0)
            cover.own[other] = cover.open[other]
        else:
            cover.own[other] -= cover.reach[other]
        cover.reach[other] = 0.0
    cover.open[user] = 0.0


@kernel
def _gains_in_order(cover: _Cover, users: Ints, gains: Floats) -> None:
    for round_ in range(len(users)):
        user = users[round_]
        gains[round_] = _uncapped_gain(cover, user, round_) - _over_cap(cover, user)
        _add_seed(cover, user)


@kernel
def _set_leaf(tree: Floats, user: int, value: float) -> None:
    node = len(tree) // 2 + user
    tree[node] = value
    while node > 1:
        node >>= 1
        tree[node] = max(tree[2 * node], tree[2 * node + 1])


@kernel
def _first_at_least(tree: Floats, threshold: float) -> int:
    node = 1
    while node < len(tree) // 2:
        node = 2 * node + (0 if tree[2 * node] >= threshold else 1)
    return node - len(tree) // 2


@kernel
def _lazy_greedy(cover: _Cover, barred: Bools, tree: Floats, users: Ints, gains: Floats) -> int:
    """Keep an upper bound on each gain in a tournament tree, whose root is their maximum.

    In round r, a bound at `stage` 2r + 1 is the fresh uncapped gain, and at 2r + 2 exact.
    """
    leaves, stage = len(tree) // 2, np.zeros(len(barred), np.int64)
    for user in range(len(stage)):
        cover.onward[user] = _onward(cover, user)
        cover.onward_round[user] = 0
    for user in range(len(stage)):
        if cover.onward[user] > 0 and not barred[user]:
            bound = 1.0 + cover.direct * cover.onward[user]
            for link in range(cover.offsets[user], cover.offsets[user + 1]):
                bound += cover.weights[link] * cover.onward[cover.listeners[link]]
            tree[leaves + user] = bound
    for node in range(leaves - 1, 0, -1):
        tree[node] = max(tree[2 * node], tree[2 * node + 1])

    for round_ in range(len(users)):
        user, best = 0, -np.inf
        # First find the best gain, and then the first user who ties with it.
        while True:
            if tree[1] <= TIE and best == -np.inf:
                return round_
            user = _first_at_least(tree, tree[1] if best == -np.inf else best - TIE)
            if stage[user] <= 2 * round_:
                stage[user] = 2 * round_ + 1
                _set_leaf(tree, user, _uncapped_gain(cover, user, round_))
            elif stage[user] == 2 * round_ + 1:
                stage[user] += 1
                _set_leaf(tree, user, tree[leaves + user] - _over_cap(cover, user))
            elif best == -np.inf:
                best = tree[1]
            else:
                break
        users[round_], gains[round_] = user, tree[leaves + user]
        _set_leaf(tree, user, -np.inf)
        _add_seed(cover, user)
    return len(users)
