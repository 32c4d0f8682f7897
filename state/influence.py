"""How much each link's influencer sways its listener: indicators, their masses, their fusion."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from swaywatch.consumers.arrays import Bytes, Floats, Int32s, Ints, sums_by
from swaywatch.consumers.event import ACTION_KINDS
from swaywatch.state.belief import fuse
from swaywatch.state.methods import Measure

HALF_LIVES_PER_WINDOW = 6
# Evidence of this size puts half of an indicator's mass on "unknown".
ACTION_PRIOR = 4.0
NEIGHBOUR_PRIOR = 16.0
# Attention paid elsewhere is weaker evidence against a link than attention paid to it is for.
PASSIVITY = 0.5
# Links are fused a slice at a time, so that the table of masses stays in the cache.
_LINKS_PER_SLICE = 16_384


@dataclass(frozen=True)
class Evidence:
    """What the window holds on its links."""

    users: int
    listener: Ints
    """Per link."""
    common: Int32s
    """Per link: common neighbours."""
    link: Ints
    """Per act, ascending: the index of its link."""
    kind: Bytes
    """Per act."""
    age: Ints
    """Per act: whole hops from the end of its own to the end of the window."""
    panes: int
    standing: Ints | None
    """Per link with a standing follow: how many accounts its listener follows. Else 0."""


Masses = Callable[[slice], tuple[Floats, Floats]]
"""Gives m(I) and m(P) for a slice of the links: a row per link, a column per indicator."""


def influence(evidence: Evidence, measure: Measure) -> Floats:
    """Return m(I) of each link."""
    weights = np.empty(len(evidence.listener))
    if len(weights):
        masses = _attention(evidence) if measure is Measure.ATTENTION else _paper(evidence)
        for start in range(0, len(weights), _LINKS_PER_SLICE):
            links = slice(start, start + _LINKS_PER_SLICE)
            weights[links] = fuse(*masses(links))
    return weights


def _attention(evidence: Evidence) -> Masses:
    """Ask what share of the listener's recent attention went to the influencer."""
    hops = np.arange(evidence.panes)
    worth = np.exp2(-HALF_LIVES_PER_WINDOW * hops / evidence.panes)[evidence.age]
    column, kinds = _columns(evidence.kind)
    paid = _sum_by(evidence.link, len(evidence.listener), column, kinds, worth)
    paid_to_anyone = _sum_by(evidence.listener[evidence.link], evidence.users, column, kinds, worth)
    common_into = np.bincount(evidence.listener, evidence.common, evidence.users)
    standing = evidence.standing

    def masses(links: slice) -> tuple[Floats, Floats]:
        listener, own = evidence.listener[links], paid[links]
        total = paid_to_anyone.take(listener, axis=0)
        yes, no = np.zeros((2, len(own), kinds + 1 + (standing is not None)))
        yes[:, :kinds] = own / (total + ACTION_PRIOR)
        no[:, :kinds] = PASSIVITY * (total - own) / (total + ACTION_PRIOR)
        share = evidence.common[links] / (common_into[listener] + NEIGHBOUR_PRIOR)
        yes[:, kinds] = np.minimum(1.0, sum(own.T)) * share
        if standing is not None:
            yes[:, -1] = (standing[links] > 0) / (standing[links] + ACTION_PRIOR)
        return yes, no

    return masses


def _paper(evidence: Evidence) -> Masses:
    """Scale each plain count between its extremes over all links (eq. 7 and 8)."""
    column, kinds = _columns(evidence.kind)
    counts = _sum_by(evidence.link, len(evidence.listener), column, kinds, None)
    follows = [] if evidence.standing is None else [np.sign(evidence.standing)]
    varying = [
        values for values in (*counts.T, evidence.common, *follows) if values.min() < values.max()
    ]
    lows = np.array([values.min() for values in varying])
    spans = np.array([values.max() for values in varying]) - lows

    def masses(links: slice) -> tuple[Floats, Floats]:
        table = np.empty((len(counts[links]), len(varying)))
        for index, values in enumerate(varying):
            table[:, index] = values[links]
        yes = (table - lows) / spans
        return yes, 1.0 - yes

    return masses


def _columns(kind: Bytes) -> tuple[Ints, int]:
    """Give a column to each kind that occurs. Return each act's column, and how many there are."""
    occurs = np.array([(kind == candidate).any() for candidate in range(ACTION_KINDS)])
    return (np.cumsum(occurs) - 1)[kind], int(occurs.sum())


def _sum_by(row: Ints, rows: int, column: Ints, columns: int, values: Floats | None) -> Floats:
    return sums_by(row * columns + column, values, rows * columns).reshape(rows, columns)
