"""How much each account draws now, and whether that is far from what it usually does."""

from typing import NamedTuple, Self, TypeVar

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Floats, Ints
from swaywatch.consumers.base.kernels import kernel
from swaywatch.state.measures.influence import ACTION_PRIOR, worth_by_age
from swaywatch.state.snapshot import Snapshot

Count = TypeVar("Count", float, Floats)

# An account has moved once it draws this many times, and this many deviations, from the expected.
_RATIO = 1.5
_DEVIATIONS = 4.5


class Draw(NamedTuple):
    """Each user's listeners. One who acts again counts for less each time, as for influence."""

    level: Floats
    """Acts fade as they do for influence, so this goes with the ranking."""
    fresh: Floats
    """Of the last few hops alone, so this shows a change sooner."""
    dispersion: float
    """The variance of a level, per unit of it, if listeners came one by one."""
    is_lively: bool
    """Whether anyone acted in the last hop."""

    @classmethod
    def of(cls, snapshot: Snapshot, fresh_hops: int) -> Self:
        """Count each user's listeners over the window, and over its last `fresh_hops` hops."""
        activity = snapshot.activity
        worth = worth_by_age((activity.end - activity.start) // activity.hop)
        level, fresh = np.zeros((2, snapshot.graph.users))
        links, times = activity.actions.link, activity.actions.time
        total, squares, youngest = _add_up(
            links, times, activity.end, activity.hop, worth, ACTION_PRIOR, fresh_hops, level, fresh
        )
        dispersion = squares / total if total else 0
        return cls(level, fresh, max(dispersion, 0.5), is_lively=youngest == 0)


def typical(values: Floats, sizes: Floats) -> float:
    """Return a median in which larger accounts weigh more, but none decides alone."""
    if not len(values):
        return 1.0
    return float(np.quantile(values, 0.5, weights=np.sqrt(sizes), method="inverted_cdf"))


def deviations(drawn: Count, expected: Count, noise: Count | float) -> Count:
    """Return how many standard deviations `drawn` is above `expected`, or below if negative.

    Square roots give counts of any size the same spread. Bursts count as single, large acts.
    """
    offset = 3 / 8 * noise
    result: Count = 2 * (np.sqrt(drawn + offset) - np.sqrt(expected + offset)) / np.sqrt(noise)
    return result


_deviations = kernel(deviations)


@kernel
def moves(drawn: Floats, expected: Floats, noise: Floats) -> tuple[Bools, Bools]:
    """Mark the accounts that rose, and those that fell.

    Bursts pile up more often than their variance says, so for a rise their part counts twice.
    """
    rose, fell = np.zeros(len(drawn), np.bool_), np.zeros(len(drawn), np.bool_)
    for row in range(len(drawn)):
        own, usual = drawn[row], expected[row]
        if abs(own - usual) < _DEVIATIONS * noise[row]:  # Too close, and most accounts are.
            continue
        if own >= _RATIO * usual:
            rose[row] = _deviations(own, usual, max(2 * noise[row] - 1, noise[row])) >= _DEVIATIONS
        elif usual >= _RATIO * own:
            fell[row] = _deviations(own, usual, noise[row]) <= -_DEVIATIONS
    return rose, fell


def scale_of(drawn: Floats, usual: Floats, unheld: float, regulars: Ints, noise: Floats) -> float:
    """Return today's volume against the usual one, of which `unheld` is in no account's row.

    It leaves out those who moved, or one viral post would make all others seem to have fallen.
    """
    if not len(regulars):
        return 0.0
    scale = typical(drawn[regulars] / usual[regulars], usual[regulars])
    for _ in range(2):
        rose, fell = moves(drawn, usual * scale, noise)
        steady = ~(rose | fell)
        rest = (usual * steady).sum() + unheld
        if rest > 0.05 * usual.sum():
            scale = float((drawn * steady).sum() / rest)
    return scale


def highest(values: Floats, count: int) -> Ints:
    """Return the rows of the `count` highest values, in no order. Only those above 0 count."""
    if len(values) <= count:
        return np.flatnonzero(values > 0)
    rows = np.argpartition(-values, count)[:count]
    return rows[values[rows] > 0]


@kernel
def _add_up(
    links: Ints,
    times: Ints,
    end: int,
    hop: int,
    worth: Floats,
    prior: float,
    fresh_hops: int,
    level: Floats,
    fresh: Floats,
) -> tuple[float, float, int]:
    """Return the sum of the acts' worths, that of their squares, and the lowest age."""
    total = squares = faded = recent = 0.0
    youngest = len(worth)
    for row in range(len(links)):
        age = (end - 1 - times[row]) // hop
        youngest = min(youngest, age)
        total += worth[age]
        squares += worth[age] ** 2
        faded += worth[age]
        recent += age < fresh_hops
        if row + 1 == len(links) or links[row + 1] != links[row]:
            level[links[row] >> 32] += (prior + 1) * faded / (prior + max(faded, 1))
            fresh[links[row] >> 32] += (prior + 1) * recent / (prior + recent)
            faded = recent = 0.0
    return total, squares, youngest
