"""Belief functions on a frame of two hypotheses.

A mass function is its masses `yes` and `no`; the rest is on the whole frame. Equation numbers
are those of "A reliability-based approach for influence maximization using the evidence theory".
"""

import math
from typing import TypeVar

import numpy as np

from swaywatch.consumers.arrays import Floats, Ints
from swaywatch.consumers.kernels import kernel

Mass = TypeVar("Mass", float, Floats)

NEGLIGIBLE = 1e-9
# The coefficients of (1 - x) ** (1 / 5), highest power first.
_FIFTH_ROOT_SERIES = tuple(
    math.prod((step - 0.2) / (step + 1) for step in range(power)) * 1.0
    for power in range(7, -1, -1)
)


def dempster(yes: Mass, no: Mass, other_yes: Mass, other_no: Mass) -> tuple[Mass, Mass]:
    """Combine two mass functions, or two columns of them (eq. 5). Undefined in total conflict."""
    unknown, other_unknown = 1.0 - yes - no, 1.0 - other_yes - other_no
    both_yes = yes * (other_yes + other_unknown) + unknown * other_yes
    both_no = no * (other_no + other_unknown) + unknown * other_no
    agreement = both_yes + both_no + unknown * other_unknown
    return both_yes / agreement, both_no / agreement


_dempster = kernel(dempster)


@kernel
def jousselme(yes: float, no: float, other_yes: float, other_no: float) -> float:
    """Return the distance between two mass functions (eq. 10), from 0 to 1."""
    return math.sqrt(((yes - other_yes) ** 2 + (no - other_no) ** 2) / 2)


@kernel
def reliability(mean_distance: float) -> float:
    """Return how far to trust an indicator that is this far from the others (eq. 13, λ = 5)."""
    doubt = mean_distance**5
    if doubt > 0.01:
        return math.pow(max(1.0 - doubt, 0.0), 0.2)
    # The usual case. The binomial series is as exact here as `pow`, and several times faster.
    total = 0.0
    for coefficient in _FIFTH_ROOT_SERIES:
        total = total * doubt + coefficient
    return total


def fuse(yes: Floats, no: Floats) -> Floats:
    """Fuse each row's indicators, each discounted by its reliability, into a mass on `yes`."""
    if yes.shape != no.shape or yes.ndim != 2:
        raise ValueError(f"masses of shapes {yes.shape} and {no.shape} do not form one table")
    fused = np.empty(len(yes))
    _fuse(yes, no, fused, np.empty(yes.shape[1], np.int64), np.empty(yes.shape[1]))
    return fused


def reliabilities(yes: Floats, no: Floats) -> Floats:
    """Return how far `fuse` trusts each of one row's indicators."""
    trusts = np.ones(len(yes))
    _fuse(yes[np.newaxis], no[np.newaxis], np.empty(1), np.empty(len(yes), np.int64), trusts)
    return trusts


@kernel
def _fuse(yes: Floats, no: Floats, fused: Floats, informative: Ints, trusts: Floats) -> None:
    for row in range(len(fused)):
        count = 0
        for column in range(yes.shape[1]):
            if yes[row, column] > 0 or no[row, column] > 0:
                informative[count] = column
                count += 1
        all_yes = all_no = 0.0
        for index in range(count):
            own_yes, own_no = yes[row, informative[index]], no[row, informative[index]]
            if count == 1:
                all_yes = own_yes
                break
            distance = 0.0
            for other in range(count):
                column = informative[other]
                distance += jousselme(own_yes, own_no, yes[row, column], no[row, column])
            trust = trusts[informative[index]] = reliability(distance / (count - 1))
            all_yes, all_no = _dempster(all_yes, all_no, trust * own_yes, trust * own_no)
        # Total conflict gives NaN, which fails this comparison too.
        fused[row] = min(all_yes, 1.0) if all_yes >= NEGLIGIBLE else 0.0
