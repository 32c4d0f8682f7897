"""Reverse influence sampling, with a certificate of how close the seeds are to the best.

The bounds are those of OPIM-C, from "Online processing algorithms for influence maximization".
"""

import heapq
import math

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Floats, Int32s, Ints, offsets_of
from swaywatch.consumers.base.kernels import kernel
from swaywatch.selection.inputs.scenarios import Network
from swaywatch.selection.options import SelectionOptions
from swaywatch.selection.reach.cascades import ReverseSampler, Samples
from swaywatch.selection.reach.spread import NOBODY, Ranking, rank_in_order

GREEDY_RATIO = 1 - 1 / math.e
FAILURE_CHANCE = 1e-3
"""How often a certificate may be wrong."""
MAX_MEMBERS = 2**25
"""Sampling ends at about this many users in all sets, with whatever ratio is certified by then."""

_FIRST_SAMPLES = 64
_GROWTH = 2
# The chance of failure is split over two bounds in each round that could come.
_CONFIDENCE = math.log(2 * math.log2(MAX_MEMBERS) / FAILURE_CHANCE)


def ris(network: Network, options: SelectionOptions) -> Ranking:
    """Choose seeds on one batch of samples and test them on fresh ones; double until they pass.

    OPIM-C's rule alone stops while the seeds still fit their own samples' noise. So they must
    also do as well on the fresh samples, to within ε.
    """
    graph, epsilon = network.graph, options.epsilon
    eligible = network.eligible()
    if not eligible.any():
        return NOBODY._replace(guarantee=1.0)
    sampler = ReverseSampler(graph, options.model, np.random.default_rng(options.random_seed))
    k = min(options.k, int(eligible.sum()))
    samples = Samples(np.empty(0, np.int32), np.empty(0, np.int32))
    count = _FIRST_SAMPLES
    while True:
        parts = [samples, *sampler.draw(count - len(samples.sizes))]
        samples = Samples(
            sizes=np.concatenate([part.sizes for part in parts]),
            members=np.concatenate([part.members for part in parts]),
        )
        # All is counted in samples. A seed's own part is exact, and only its hits are in doubt.
        own = np.where(eligible, sampler.alone * count / max(sampler.weight, 1e-100), 0)
        seeds, covered, cap = cover(samples, eligible, own, k)
        sure = float(own[seeds].sum())
        tolerance = epsilon * (sure + covered)
        full = len(samples.members) * _GROWTH > MAX_MEMBERS
        # With fewer samples, noise would hide a difference of ε.
        if full or math.sqrt(2 * (covered + _CONFIDENCE)) <= tolerance:
            hits = sampler.hits(seeds, count)
            doubt = _at_most(min(cap, count)) - min(cap, count)
            ratio = min((sure + _at_least(hits)) / (cap + doubt), 1.0)
            if full or (ratio >= GREEDY_RATIO - epsilon and covered - hits <= tolerance):
                return rank_in_order(network, seeds)._replace(guarantee=ratio)
        count *= _GROWTH


def cover(samples: Samples, eligible: Bools, own: Floats, k: int) -> tuple[Ints, int, float]:
    """Return the greedy seeds, the sets that they hit, and a cap on what any k users are worth.

    Users are worth the sets that they hit, plus their `own`.
    """
    starts = offsets_of(samples.sizes)
    own = own.copy()
    gains = _count(samples.members, eligible)
    offsets = offsets_of(gains)
    sets = _sets_by_user(starts, samples.members, eligible, offsets[:-1].copy(), offsets[-1])
    hit = np.zeros(len(samples.sizes), np.bool_)
    seeds = np.empty(0, np.int64)
    covered = 0
    sure = 0.0
    cap = math.inf
    while True:
        # No k users add more than the k largest gains. Checked whenever the seeds have doubled.
        largest = float(np.partition(gains + own, -k)[-k:].sum())
        cap = min(cap, sure + covered + largest)
        if len(seeds) == k or not largest:
            return seeds, covered, min(cap, (sure + covered) / GREEDY_RATIO)
        wanted = min(max(len(seeds), 4), k - len(seeds))
        more = _pick(starts, samples.members, offsets, sets, gains, own, hit, wanted)
        seeds = np.concatenate([seeds, more])
        covered = int(np.count_nonzero(hit))
        sure += own[more].sum()
        own[more] = 0


def _at_least(hits: float) -> float:
    """Bound the expected hits from below."""
    root = math.sqrt(hits + 2 * _CONFIDENCE / 9) - math.sqrt(_CONFIDENCE / 2)
    return max(max(root, 0) ** 2 - _CONFIDENCE / 18, 0)


def _at_most(hits: float) -> float:
    return (math.sqrt(hits + _CONFIDENCE / 2) + math.sqrt(_CONFIDENCE / 2)) ** 2


@kernel
def _count(members: Int32s, eligible: Bools) -> Ints:
    counts = np.zeros(len(eligible), np.int64)
    for user in members:
        counts[user] += eligible[user]
    return counts


@kernel
def _sets_by_user(starts: Ints, members: Int32s, eligible: Bools, free: Ints, total: int) -> Int32s:
    sets = np.empty(total, np.int32)
    for sample in range(len(starts) - 1):
        for place in range(starts[sample], starts[sample + 1]):
            user = members[place]
            if eligible[user]:
                sets[free[user]] = sample
                free[user] += 1
    return sets


@kernel
def _pick(
    starts: Ints,
    members: Int32s,
    offsets: Ints,
    sets: Int32s,
    gains: Ints,
    own: Floats,
    hit: Bools,
    wanted: int,
) -> Ints:
    """Add up to `wanted` seeds, and keep `gains` and `hit` current."""
    heap = [(-gains[u] - own[u], u) for u in range(len(gains)) if gains[u] + own[u] > 0]
    heapq.heapify(heap)
    seeds, count = np.empty(wanted, np.int64), 0
    while count < wanted and heap:
        stale, user = heapq.heappop(heap)
        fresh = -gains[user] - own[user]
        if fresh == stale:
            seeds[count] = user
            count += 1
            for sample in sets[offsets[user] : offsets[user + 1]]:
                if not hit[sample]:
                    hit[sample] = True
                    for place in range(starts[sample], starts[sample + 1]):
                        gains[members[place]] -= gains[members[place]] > 0
        elif fresh < 0:
            heapq.heappush(heap, (fresh, user))
    return seeds[:count]
