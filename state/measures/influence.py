"""How much each link's influencer sways its listener: indicators, their masses, their fusion."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from swaywatch.consumers.base.arrays import Bytes, Floats, Int32s, Ints, starts_run, sums_by
from swaywatch.consumers.base.kernels import kernel
from swaywatch.consumers.base.threads import in_threads
from swaywatch.consumers.events.event import ACTION_KINDS, Kind
from swaywatch.state.measures.belief import fuse
from swaywatch.state.methods import Measure
from swaywatch.state.time.windowing import HALF_LIVES_PER_WINDOW
from swaywatch.state.window import pairs
from swaywatch.state.window.activity import Activity

# Evidence of this size puts half of an indicator's mass on "unknown".
ACTION_PRIOR = 4.0
NEIGHBOUR_PRIOR = 16.0
# Attention paid elsewhere is weaker evidence against a link than attention paid to it is for.
PASSIVITY = 0.5
# Links are fused a slice at a time, so that the table of masses stays in the cache.
_LINKS_PER_SLICE = 8192
_LINKS_PER_THREAD = 8 * _LINKS_PER_SLICE


@dataclass(frozen=True)
class LinkIndicators:
    """The raw signs of influence on a window's links: acts, common neighbours and follows."""

    users: int
    listener: Ints
    """Per link."""
    common: Int32s
    """Per link: common neighbours."""
    first_act: Ints
    """Per link: where its acts start. One more entry ends the last."""
    kind: Bytes
    """Per act."""
    age: Ints
    """Per act: whole hops from the end of its own to the end of the window."""
    panes: int
    standing: Ints | None
    """Per link with a standing follow: how many accounts its listener follows. Else 0."""

    @classmethod
    def of(cls, activity: Activity, users: int, common: Int32s, standing: Ints | None) -> Self:
        """Group a window's acts by link. `common` and `standing` follow the sorted links."""
        actions, hop = activity.actions, activity.hop
        first_act = np.flatnonzero(np.append(starts_run(actions.link), True))
        return cls(
            users,
            listener=pairs.seconds(actions.link[first_act[:-1]]),
            common=common,
            first_act=first_act,
            kind=actions.kind,
            age=(activity.end - 1 - actions.time) // hop,
            panes=(activity.end - activity.start) // hop,
            standing=standing,
        )


class Masses(NamedTuple):
    """Each indicator's belief that a link is influence, m(I), or passivity, m(P)."""

    names: list[str]
    of_links: Callable[[slice], tuple[Floats, Floats]]
    """Gives m(I) and m(P) for a slice of the links: a row per indicator, a column per link."""


def masses_of(indicators: LinkIndicators, measure: Measure) -> Masses:
    """Turn the indicators into masses, by the measure's rule. They are computed on demand."""
    return _attention(indicators) if measure is Measure.ATTENTION else _paper(indicators)


def influence(indicators: LinkIndicators, measure: Measure) -> Floats:
    """Return each link's weight, from 0 to 1: the mass m(I) of its indicators, fused."""
    links = len(indicators.listener)
    if not links:
        return np.empty(0)
    masses = masses_of(indicators, measure).of_links
    weights = np.empty(links)

    def weigh(first: int) -> None:
        for start in range(first, min(first + _LINKS_PER_THREAD, links), _LINKS_PER_SLICE):
            part = slice(start, start + _LINKS_PER_SLICE)
            weights[part] = fuse(*masses(part))

    in_threads(weigh, range(0, links, _LINKS_PER_THREAD))
    return weights


def worth_by_age(panes: int) -> Floats:
    """Return what an act counts for at each age in hops: 1 at age 0, then ever less."""
    return np.exp2(-HALF_LIVES_PER_WINDOW * np.arange(panes) / panes)


class _Acts(NamedTuple):
    """The acts as the kernels take them, with the tables by kind and by age."""

    first: Ints
    kind: Bytes
    age: Ints
    row_of_kind: Ints
    worth: Floats


def _attention(indicators: LinkIndicators) -> Masses:
    """Ask what share of the listener's recent attention went to the influencer."""
    row_of_kind, names = _rows_and_names(indicators)
    standing = indicators.standing
    listener = indicators.listener
    common = indicators.common
    worth = worth_by_age(indicators.panes)
    acts = _Acts(indicators.first_act, indicators.kind, indicators.age, row_of_kind, worth)
    summed = len(names) if standing is None else len(names) - 1  # Standing follows need no total.
    # A listener's totals lie together, since links reach them in no order.
    totals = np.zeros((indicators.users, summed))
    _add_attention(acts, listener, common, totals)

    def masses(links: slice) -> tuple[Floats, Floats]:
        yes, no = np.zeros((2, len(names), len(listener[links])))
        own = acts._replace(first=acts.first[links.start :])
        _share_attention(own, listener[links], common[links], totals, yes, no)
        if standing is not None:
            yes[-1] = (standing[links] > 0) / (standing[links] + ACTION_PRIOR)
        return yes, no

    return Masses(names, masses)


@kernel
def _add_attention(acts: _Acts, listener: Ints, common: Int32s, totals: Floats) -> None:
    first, kind, age, row_of_kind, worth = acts
    for link in range(len(listener)):
        if common[link]:
            totals[listener[link], totals.shape[1] - 1] += common[link]
    link = 0
    for act in range(len(kind)):
        link += act == first[link + 1]
        totals[listener[link], row_of_kind[kind[act]]] += worth[age[act]]


@kernel
def _share_attention(
    acts: _Acts, listener: Ints, common: Int32s, totals: Floats, yes: Floats, no: Floats
) -> None:
    """First put each link's own attention into `yes`, and its listener's whole into `no`."""
    first, kind, age, row_of_kind, worth = acts
    kinds = totals.shape[1] - 1
    for link in range(len(listener)):
        for act in range(first[link], first[link + 1]):
            yes[row_of_kind[kind[act]], link] += worth[age[act]]
    for row in range(kinds + 1):
        for link in range(len(listener)):
            no[row, link] = totals[listener[link], row]
    of_all_kinds, common_into = yes[kinds], no[kinds]
    for row in range(kinds):
        paid, paid_to_anyone = yes[row], no[row]
        for link in range(len(listener)):
            own, total = paid[link], paid_to_anyone[link]
            of_all_kinds[link] += own
            paid[link] = own / (total + ACTION_PRIOR)
            paid_to_anyone[link] = PASSIVITY * (total - own) / (total + ACTION_PRIOR)
    for link in range(len(listener)):
        share = common[link] / (common_into[link] + NEIGHBOUR_PRIOR)
        yes[kinds, link], no[kinds, link] = min(1.0, of_all_kinds[link]) * share, 0.0


def _paper(indicators: LinkIndicators) -> Masses:
    """Scale each plain count between its extremes over all links (eq. 7 and 8)."""
    row_of_kind, names = _rows_and_names(indicators)
    kinds = row_of_kind[-1] + 1
    links = len(indicators.listener)
    link = np.repeat(np.arange(links), np.diff(indicators.first_act))
    counts = sums_by(row_of_kind[indicators.kind] * links + link, None, kinds * links)
    rows = [*counts.reshape(kinds, links), indicators.common]
    if indicators.standing is not None:
        rows.append(np.sign(indicators.standing))
    named = zip(names, rows, strict=True)
    by_name = {name: values for name, values in named if values.min() < values.max()}
    varying = list(by_name.values())
    lows = np.array([values.min() for values in varying])
    spans = np.array([values.max() for values in varying]) - lows

    def masses(links: slice) -> tuple[Floats, Floats]:
        yes = np.empty((len(varying), len(indicators.listener[links])))
        for row, values in enumerate(varying):
            yes[row] = (values[links] - lows[row]) / spans[row]
        return yes, 1.0 - yes

    return Masses(list(by_name), masses)


def _rows_and_names(indicators: LinkIndicators) -> tuple[Ints, list[str]]:
    """Give a row to each kind that occurs. Return the row by kind, and all indicators' names."""
    occurs = np.array([(indicators.kind == kind).any() for kind in range(ACTION_KINDS)])
    names = [Kind(kind).name.lower() for kind in np.flatnonzero(occurs).tolist()]
    names.append("common neighbours")
    if indicators.standing is not None:
        names.append("standing follow")
    return np.cumsum(occurs) - 1, names
