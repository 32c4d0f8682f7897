"""Random cascades, forward from seeds or backward from a listener.

Independent cascade: each link fires once, with its weight as the chance. Linear threshold: a
user joins when the weights from active users pass a uniform threshold, which is the same as
each user heeding at most one link (Kempe, Kleinberg and Tardos).
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from swaywatch.consumers.base.arrays import Bools, Floats, Int32s, Ints, offsets_of
from swaywatch.consumers.base.kernels import kernel
from swaywatch.consumers.base.threads import in_threads
from swaywatch.selection.choices import Cascade
from swaywatch.state.snapshot import Graph

Result = TypeVar("Result")

# Work is cut into the same parts on any machine, so that results do not depend on its cores.
_PARTS = 8
_LINKS_PER_PART = 10**8  # Ctrl-C waits for the parts in hand.
_WORTH_PARTS = 20_000
_CERTAIN = 40.0  # The hazard of a link of weight 1, which then fails once in e**40 times.


class Simulation(NamedTuple):
    """The mean size of a number of random cascades from one seed set."""

    model: Cascade
    runs: int
    mean: float
    """Users active at the end of a cascade, seeds included."""
    error: float
    """The standard error of that mean."""


class Samples(NamedTuple):
    """Reverse reachable sets. Each holds the users who would have reached one random user."""

    sizes: Int32s
    members: Int32s


class _Paths(NamedTuple):
    """Each user's links, laid end to end on a line so that one draw skips to the next to fire."""

    offsets: Ints
    ends: Int32s
    marks: Floats
    """Where each link's stretch of its user's line ends."""
    step: Floats
    """The length of a user's stretches if all are equal, or else 0."""
    one_link: bool


def simulate(graph: Graph, seeds: Ints, model: Cascade, runs: int, rng: Generator) -> Simulation:
    """Run cascades from the seeds, `runs` times. Raise `IndexError` for an unknown seed."""
    seeds = np.unique(seeds)
    if len(seeds) and not 0 <= seeds[0] <= seeds[-1] < graph.users:
        raise IndexError(f"a seed is outside a graph of {graph.users} users")
    if model is Cascade.INDEPENDENT:
        paths = _paths(graph.offsets, graph.listeners, graph.weights, model)
        work = partial(_fire, paths, seeds)
    else:
        work = partial(_tip, graph.offsets, graph.listeners, _within_one(graph), seeds)
    parts = max(_PARTS, runs * graph.links // _LINKS_PER_PART)
    sizes = np.concatenate(_in_parts(graph, runs, parts, rng, work))
    return Simulation(model, runs, float(sizes.mean()), float(sizes.std(ddof=1) / math.sqrt(runs)))


class ReverseSampler:
    """Draws reverse reachable sets, on a graph in which some link has weight.

    Where links are weak, most sets would hold only the user they start from. Those are counted
    exactly instead, so a seed set's spread is its `alone` plus `weight` × its share of the samples.
    """

    def __init__(self, graph: Graph, model: Cascade, rng: Generator) -> None:
        weights = graph.weights if model is Cascade.INDEPENDENT else _within_one(graph)
        offsets = offsets_of(np.bincount(graph.listeners, minlength=graph.users))
        influencers, turned = _turn(graph.offsets, graph.listeners, weights, offsets[:-1].copy())
        paths = _paths(offsets, influencers, turned, model)
        self._paths = paths
        self._graph = graph
        self._rng = rng
        lengths = np.where(np.diff(offsets) > 0, paths.marks[offsets[1:] - 1], 0)
        # The chance that some link into each user fires.
        heeds = np.minimum(lengths, 1) if paths.one_link else -np.expm1(-lengths)
        self._heeds = heeds
        self._running_total = np.cumsum(heeds)
        self.alone: Floats = 1 - heeds
        self.weight = float(heeds.sum())

    def draw(self, count: int) -> list[Samples]:
        """Return `count` fresh sets in all, in the parts in which they were drawn."""
        parts = self._from_roots(count, partial(_draw, self._paths, self._heeds))
        return [Samples(*part) for part in parts]

    def hits(self, seeds: Ints, count: int) -> int:
        """Return how many of `count` fresh sets hold a seed. Each is left at its first seed."""
        is_seed = np.zeros(self._graph.users, np.bool_)
        is_seed[seeds] = True
        return sum(self._from_roots(count, partial(_hits, self._paths, self._heeds, is_seed)))

    def _from_roots(self, count: int, work: Callable[[Ints, Generator], Result]) -> list[Result]:
        def part(size: int, rng: Generator) -> Result:
            # The order of samples is free, and sorted roots spare most cache misses.
            places = np.sort(1 - rng.random(size)) * self._running_total[-1]
            return work(np.searchsorted(self._running_total, places), rng)

        return _in_parts(self._graph, count, _PARTS, self._rng, part)


def _in_parts(
    graph: Graph,
    count: int,
    parts: int,
    rng: Generator,
    work: Callable[[int, Generator], Result],
) -> list[Result]:
    if graph.links + count < _WORTH_PARTS:
        return [work(count, rng)]
    counts = [(count + part) // parts for part in range(parts)]
    return in_threads(work, counts, rng.spawn(parts))


def _within_one(graph: Graph) -> Floats:
    """Scale down the weights into a listener where they add up to more than a threshold can be."""
    return graph.weights / np.maximum(graph.incoming(graph.weights), 1)[graph.listeners]


def _paths(offsets: Ints, ends: Ints, weights: Floats, model: Cascade) -> _Paths:
    one_link = model is Cascade.LINEAR_THRESHOLD
    with np.errstate(divide="ignore"):
        lengths = weights.copy() if one_link else np.minimum(-np.log1p(-weights), _CERTAIN)
    offsets = offsets.copy()  # Writable either way, so that the kernels are compiled once.
    step = _lay_out(offsets, lengths)
    return _Paths(offsets, ends.astype(np.int32), lengths, step, one_link)


@kernel
def _turn(offsets: Ints, listeners: Ints, weights: Floats, free: Ints) -> tuple[Ints, Floats]:
    """Return the influencer and weight of each link, in order of listener."""
    influencers, turned = np.empty(len(listeners), np.int64), np.empty(len(listeners))
    for user in range(len(offsets) - 1):
        for link in range(offsets[user], offsets[user + 1]):
            place = free[listeners[link]]
            influencers[place], turned[place] = user, weights[link]
            free[listeners[link]] += 1
    return influencers, turned


@kernel
def _lay_out(offsets: Ints, lengths: Floats) -> Floats:
    """Turn lengths into marks in place, and return each user's step."""
    step = np.zeros(len(offsets) - 1)
    for user in range(len(step)):
        start = offsets[user]
        if start < offsets[user + 1]:
            step[user] = lengths[start]
        for link in range(start + 1, offsets[user + 1]):
            if lengths[link] != lengths[start]:
                step[user] = 0.0
            lengths[link] += lengths[link - 1]
    return step


@kernel
def _spread(
    paths: _Paths,
    queue: Int32s,
    size: int,
    seen: Bools,
    stop_at: Bools,
    heeds: float,
    rng: Generator,
) -> tuple[int, bool]:
    """Grow the queue along the links that fire. Return its size, and whether it was stopped.

    An exponential draw along the summed hazards is SUBSIM's geometric skip, for any weights.
    If `heeds`, the chance that a link of the first user fires, is above 0, then one does.
    """
    offsets, ends, marks, steps, one_link = paths
    for index in range(size):
        seen[queue[index]] = True
    done, stopped = 0, False
    while done < size:
        user = queue[done]
        if len(stop_at) and stop_at[user]:
            stopped = True
            break
        done += 1
        link, end, step, passed = offsets[user], offsets[user + 1], steps[user], 0.0
        while link < end:
            if heeds > 0:
                share, heeds = heeds * rng.random(), 0.0
                distance = share if one_link else -math.log1p(-share)
            else:
                distance = rng.random() if one_link else rng.standard_exponential()
            if step > 0:
                link += int(min(distance / step, end - link))
            else:
                high = end
                while link < high:
                    middle = (link + high) >> 1
                    if marks[middle] <= passed + distance:
                        link = middle + 1
                    else:
                        high = middle
                passed = marks[min(link, end - 1)]
            if link < end and not seen[ends[link]]:
                seen[ends[link]] = True
                queue[size] = ends[link]
                size += 1
            link = end if one_link else link + 1
    for index in range(size):
        seen[queue[index]] = False
    return size, stopped


@kernel
def _fire(paths: _Paths, seeds: Ints, runs: int, rng: Generator) -> Ints:
    users, sizes = len(paths.step), np.empty(runs, np.int64)
    queue, seen = np.empty(users, np.int32), np.zeros(users, np.bool_)
    for index in range(len(seeds)):
        queue[index] = seeds[index]
    for run in range(runs):
        sizes[run], _ = _spread(paths, queue, len(seeds), seen, seen[:0], 0.0, rng)
    return sizes


@kernel
def _draw(paths: _Paths, heeds: Floats, roots: Ints, rng: Generator) -> tuple[Int32s, Int32s]:
    users, sizes, used = len(paths.step), np.empty(len(roots), np.int32), 0
    queue, seen = np.empty(users, np.int32), np.zeros(users, np.bool_)
    members, nobody = np.empty(4 * len(roots), np.int32), seen[:0]
    one = len(queue[:1])  # A literal 1 would compile `_spread` again.
    for sample, root in enumerate(roots):
        queue[0] = root
        size, _ = _spread(paths, queue, one, seen, nobody, heeds[root], rng)
        if used + size > len(members):
            members = np.concatenate((members, np.empty(used + size, np.int32)))
        for index in range(size):
            members[used + index] = queue[index]
        sizes[sample] = size
        used += size
    return sizes, members[:used].copy()


@kernel
def _hits(paths: _Paths, heeds: Floats, is_seed: Bools, roots: Ints, rng: Generator) -> int:
    queue, seen, hits = np.empty(len(is_seed), np.int32), np.zeros(len(is_seed), np.bool_), 0
    one = len(queue[:1])
    for root in roots:
        queue[0] = root
        hits += _spread(paths, queue, one, seen, is_seed, heeds[root], rng)[1]
    return hits


@kernel
def _tip(
    offsets: Ints, listeners: Ints, weights: Floats, seeds: Ints, runs: int, rng: Generator
) -> Ints:
    """Run linear threshold cascades. A user's threshold is drawn when a link first reaches them."""
    users, sizes = len(offsets) - 1, np.empty(runs, np.int64)
    queue, drawn_in, wanting = np.empty(users, np.int64), np.full(users, -1), np.empty(users)
    for run in range(runs):
        done, size = 0, len(seeds)
        for index, seed in enumerate(seeds):
            queue[index], drawn_in[seed], wanting[seed] = seed, run, np.inf
        while done < size:
            for link in range(offsets[queue[done]], offsets[queue[done] + 1]):
                listener = listeners[link]
                if drawn_in[listener] != run:
                    drawn_in[listener], wanting[listener] = run, rng.random()
                wanting[listener] -= weights[link]
                if wanting[listener] < 0:
                    queue[size], wanting[listener] = listener, np.inf
                    size += 1
            done += 1
        sizes[run] = size
    return sizes
