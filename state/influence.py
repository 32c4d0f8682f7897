"""How much each link's influencer sways its listener: indicators, their masses, their fusion."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from swaywatch.consumers.arrays import Bytes, Floats, Int32s, Ints, starts_run, sums_by
from swaywatch.consumers.event import ACTION_KINDS, Kind
from swaywatch.consumers.kernels import kernel
from swaywatch.consumers.threads import in_threads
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
_LINKS_PER_THREAD = 4 * _LINKS_PER_SLICE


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
    if not (links := len(evidence.listener)):
        return np.empty(0)
    masses, weights = masses_of(evidence, measure).of_links, np.empty(links)

    def weigh(first: int) -> None:
        for start in range(first, min(first + _LINKS_PER_THREAD, links), _LINKS_PER_SLICE):
            part = slice(start, start + _LINKS_PER_SLICE)
            weights[part] = fuse(*masses(part))

    in_threads(weigh, range(0, links, _LINKS_PER_THREAD))
    return weights


def worth_by_age(panes: int) -> Floats:
    return np.exp2(-HALF_LIVES_PER_WINDOW * np.arange(panes) / panes)


def _attention(evidence: Evidence) -> Masses:
    """Ask what share of the listener's recent attention went to the influencer."""
    column, names = _columns(evidence)
    standing, listener, common = evidence.standing, evidence.listener, evidence.common
    kinds = len(names) - 1 - (standing is not None)
    paid, paid_to_anyone = np.zeros((len(listener), kinds)), np.zeros((evidence.users, kinds))
    acts = evidence.link, column, evidence.age, worth_by_age(evidence.panes)
    _add_attention(*acts, listener, paid, paid_to_anyone)
    common_into = sums_by(listener, common, evidence.users)

    def masses(links: slice) -> tuple[Floats, Floats]:
        yes, no = np.zeros((2, len(paid[links]), len(names)))
        _share_attention(
            listener[links], paid[links], paid_to_anyone, common[links], common_into, yes, no
        )
        if standing is not None:
            yes[:, -1] = (standing[links] > 0) / (standing[links] + ACTION_PRIOR)
        return yes, no

    return Masses(names, masses)


@kernel
def _add_attention(
    link: Ints, column: Ints, age: Ints, worth: Floats, listener: Ints, paid: Floats, total: Floats
) -> None:
    for act in range(len(link)):
        paid[link[act], column[act]] += worth[age[act]]
        total[listener[link[act]], column[act]] += worth[age[act]]


@kernel
def _share_attention(
    listener: Ints,
    paid: Floats,
    paid_to_anyone: Floats,
    common: Int32s,
    common_into: Floats,
    yes: Floats,
    no: Floats,
) -> None:
    kinds = paid.shape[1]
    for row in range(len(listener)):
        of_all_kinds = 0.0
        for kind in range(kinds):
            own, total = paid[row, kind], paid_to_anyone[listener[row], kind]
            yes[row, kind] = own / (total + ACTION_PRIOR)
            no[row, kind] = PASSIVITY * (total - own) / (total + ACTION_PRIOR)
            of_all_kinds += own
        share = common[row] / (common_into[listener[row]] + NEIGHBOUR_PRIOR)
        yes[row, kinds] = min(1.0, of_all_kinds) * share


def _paper(evidence: Evidence) -> Masses:
    """Scale each plain count between its extremes over all links (eq. 7 and 8)."""
    column, names = _columns(evidence)
    shape = len(evidence.listener), int(column.max()) + 1
    counts = sums_by(evidence.link * shape[1] + column, None, shape[0] * shape[1]).reshape(shape)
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
