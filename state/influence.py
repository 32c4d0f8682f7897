"""How much each link's influencer sways its listener: indicators, their masses, their fusion."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from swaywatch.consumers.arrays import Bytes, Floats, Int32s, Ints, starts_run, sums_by
from swaywatch.consumers.event import ACTION_KINDS, Kind
from swaywatch.state import pairs
from swaywatch.state.activity import Activity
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

    @classmethod
    def of(cls, activity: Activity, users: int, common: Int32s, standing: Ints | None) -> Self:
        actions, hop = activity.actions, activity.hop
        opens_link = starts_run(actions.link)
        return cls(
            users,
            listener=pairs.seconds(actions.link[opens_link]),
            common=common,
            link=np.cumsum(opens_link) - 1,
            kind=actions.kind,
            age=(activity.end - 1 - actions.time) // hop,
            panes=(activity.end - activity.start) // hop,
            standing=standing,
        )


class Masses(NamedTuple):
    names: list[str]
    of_links: Callable[[slice], tuple[Floats, Floats]]
    """Gives m(I) and m(P) for a slice of the links: a row per link, a column per indicator."""


def masses_of(evidence: Evidence, measure: Measure) -> Masses:
    return _attention(evidence) if measure is Measure.ATTENTION else _paper(evidence)


def influence(evidence: Evidence, measure: Measure) -> Floats:
    """Return m(I) of each link."""
    weights = np.empty(len(evidence.listener))
    if len(weights):
        masses = masses_of(evidence, measure).of_links
        for start in range(0, len(weights), _LINKS_PER_SLICE):
            links = slice(start, start + _LINKS_PER_SLICE)
            weights[links] = fuse(*masses(links))
    return weights


def worth_by_age(panes: int) -> Floats:
    return np.exp2(-HALF_LIVES_PER_WINDOW * np.arange(panes) / panes)


def _attention(evidence: Evidence) -> Masses:
    """Ask what share of the listener's recent attention went to the influencer."""
    worth = worth_by_age(evidence.panes)[evidence.age]
    column, names = _columns(evidence)
    kinds = len(names) - 1 - (evidence.standing is not None)
    paid = _sum_by(evidence.link, len(evidence.listener), column, kinds, worth)
    paid_to_anyone = _sum_by(evidence.listener[evidence.link], evidence.users, column, kinds, worth)
    common_into = np.bincount(evidence.listener, evidence.common, evidence.users)
    standing = evidence.standing

    def masses(links: slice) -> tuple[Floats, Floats]:
        listener, own = evidence.listener[links], paid[links]
        total = paid_to_anyone.take(listener, axis=0)
        yes, no = np.zeros((2, len(own), len(names)))
        yes[:, :kinds] = own / (total + ACTION_PRIOR)
        no[:, :kinds] = PASSIVITY * (total - own) / (total + ACTION_PRIOR)
        share = evidence.common[links] / (common_into[listener] + NEIGHBOUR_PRIOR)
        yes[:, kinds] = np.minimum(1.0, sum(own.T)) * share
        if standing is not None:
            yes[:, -1] = (standing[links] > 0) / (standing[links] + ACTION_PRIOR)
        return yes, no

    return Masses(names, masses)


def _paper(evidence: Evidence) -> Masses:
    """Scale each plain count between its extremes over all links (eq. 7 and 8)."""
    column, names = _columns(evidence)
    counts = _sum_by(evidence.link, len(evidence.listener), column, column.max() + 1, None)
    follows = [] if evidence.standing is None else [np.sign(evidence.standing)]
    named = zip(names, (*counts.T, evidence.common, *follows), strict=True)
    by_name = {name: values for name, values in named if values.min() < values.max()}
    varying = list(by_name.values())
    lows = np.array([values.min() for values in varying])
    spans = np.array([values.max() for values in varying]) - lows

    def masses(links: slice) -> tuple[Floats, Floats]:
        table = np.empty((len(counts[links]), len(varying)))
        for index, values in enumerate(varying):
            table[:, index] = values[links]
        yes = (table - lows) / spans
        return yes, 1.0 - yes

    return Masses(list(by_name), masses)


def _columns(evidence: Evidence) -> tuple[Ints, list[str]]:
    """Give a column to each kind that occurs. Return each act's, and all indicators' names."""
    occurs = np.array([(evidence.kind == kind).any() for kind in range(ACTION_KINDS)])
    names = [Kind(kind).name.lower() for kind in np.flatnonzero(occurs).tolist()]
    names += ["common neighbours", *["standing follow"] * (evidence.standing is not None)]
    return (np.cumsum(occurs) - 1)[evidence.kind], names


def _sum_by(row: Ints, rows: int, column: Ints, columns: int, values: Floats | None) -> Floats:
    return sums_by(row * columns + column, values, rows * columns).reshape(rows, columns)
