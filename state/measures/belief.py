"""Belief functions on a frame of two hypotheses.

A mass function is its masses `yes` and `no`; the rest is on the whole frame. Equation numbers
are those of "A reliability-based approach for influence maximization using the evidence theory".
"""

import math
from typing import TypeVar

import numpy as np

from swaywatch.consumers.base.arrays import Floats
from swaywatch.consumers.base.kernels import kernel

Mass = TypeVar("Mass", float, Floats)

NEGLIGIBLE = 1e-9
# The coefficients of (1 - x) ** (1 / 5), highest power first.
_FIFTH_ROOT_SERIES = tuple(
    math.prod(((step - 0.2) / (step + 1) for step in range(power)), start=1.0)
    for power in range(7, -1, -1)
)
_SERIES_REACH = 0.4


def dempster(yes: Mass, no: Mass, other_yes: Mass, other_no: Mass) -> tuple[Mass, Mass]:
    """Combine two mass functions, or two columns of them (eq. 5). Undefined in total conflict."""
    unknown = 1.0 - yes - no
    other_unknown = 1.0 - other_yes - other_no
    both_yes = yes * (other_yes + other_unknown) + unknown * other_yes
    both_no = no * (other_no + other_unknown) + unknown * other_no
    agreement = both_yes + both_no + unknown * other_unknown
    return both_yes / agreement, both_no / agreement


_dempster = kernel(dempster)


@kernel
def jousselme(yes: float, no: float, other_yes: float, other_no: float) -> float:
    """Return the distance between two mass functions (eq. 10), from 0 to 1."""
    return math.sqrt(((yes - other_yes) ** 2 + (no - other_no) ** 2) / 2)


def fuse(yes: Floats, no: Floats) -> Floats:
    """Fuse each link's indicators, each discounted by its reliability, into a mass on `yes`.

    The tables have a row per indicator, so that the kernels work on several links at once.
    """
    trusts = reliabilities(yes, no)
    all_yes, all_no = np.zeros((2, yes.shape[1]))
    for own_yes, own_no, trust in zip(yes, no, trusts, strict=True):
        _combine(own_yes, own_no, trust, all_yes, all_no)
    # Total conflict gives NaN, which fails this comparison too.
    return np.where(all_yes >= NEGLIGIBLE, all_yes.clip(max=1.0), 0.0)


def reliabilities(yes: Floats, no: Floats) -> Floats:
    """Return how far to trust each indicator. Those without any mass have no say in that."""
    if yes.shape != no.shape or yes.ndim != 2:
        raise ValueError(f"masses of shapes {yes.shape} and {no.shape} do not form one table")
    distances = np.zeros(yes.shape)
    _mean_distances(yes, no, np.full(yes.shape[1], -1.0), distances)
    return reliability(distances.ravel()).reshape(yes.shape)


def reliability(mean_distances: Floats) -> Floats:
    """Return how far to trust indicators that are this far from the others (eq. 13, λ = 5)."""
    trusts = np.empty_like(mean_distances)
    _trust(mean_distances, trusts)
    return trusts


@kernel
def _has_mass(yes: float, no: float) -> bool:
    return (yes > 0) | (no > 0)


@kernel
def _mean_distances(yes: Floats, no: Floats, others: Floats, distances: Floats) -> None:
    for one in range(len(yes)):
        own_yes, own_no, own = yes[one], no[one], distances[one]
        for link in range(len(others)):
            others[link] += _has_mass(own_yes[link], own_no[link])
        for other in range(one):
            their_yes, their_no, their = yes[other], no[other], distances[other]
            for link in range(len(others)):
                masses = own_yes[link], own_no[link], their_yes[link], their_no[link]
                apart = jousselme(*masses) * (_has_mass(*masses[:2]) & _has_mass(*masses[2:]))
                own[link] += apart
                their[link] += apart
    for one in range(len(yes)):
        own = distances[one]
        for link in range(len(others)):
            own[link] /= max(others[link], 1.0)


@kernel
def _trust(distances: Floats, trusts: Floats) -> None:
    # For the usual, small doubt the binomial series is as exact as `pow`, and many times faster.
    for place in range(len(trusts)):
        doubt, total = distances[place] ** 5, 0.0
        for coefficient in _FIFTH_ROOT_SERIES:
            total = total * doubt + coefficient
        trusts[place] = total
    for place in range(len(trusts)):
        if distances[place] > _SERIES_REACH:
            trusts[place] = math.pow(max(1.0 - distances[place] ** 5, 0.0), 0.2)


@kernel
def _combine(yes: Floats, no: Floats, trusts: Floats, all_yes: Floats, all_no: Floats) -> None:
    for link in range(len(yes)):
        before, trust = (all_yes[link], all_no[link]), trusts[link]
        after = _dempster(*before, trust * yes[link], trust * no[link])
        all_yes[link], all_no[link] = after if _has_mass(yes[link], no[link]) else before
