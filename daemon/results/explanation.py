"""Why an account is, or is not, a seed."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from pydantic import BaseModel

from swaywatch.consumers.base.arrays import Bools, Ints
from swaywatch.consumers.base.times import format_time
from swaywatch.consumers.events.event import Kind
from swaywatch.daemon.results.messages import Opinion, SeedSet, Span
from swaywatch.daemon.results.seed_sets import DECIMALS, opinion_of
from swaywatch.selection.choices import Scenario
from swaywatch.selection.inputs.scenarios import network_for
from swaywatch.state.measures.belief import reliabilities
from swaywatch.state.measures.influence import masses_of
from swaywatch.state.resolve.accounts import listed
from swaywatch.state.snapshot import Snapshot
from swaywatch.state.window import pairs

_COVERS_SHOWN = 3


class Indicator(BaseModel):
    name: str
    influence: float
    passivity: float
    unknown: float
    reliability: float


class Listener(BaseModel):
    user: str
    name: str | None
    weight: float
    actions: dict[str, int]
    indicators: list[Indicator]


class Cover(BaseModel):
    rank: int
    user: str
    name: str | None
    shared: int


class SetReason(BaseModel):
    selector: str
    scenario: str
    rank: int | None
    reason: str
    covered: int
    """Listeners who also listen to a higher seed."""
    covered_by: list[Cover]


class Explanation(BaseModel):
    campaign: str
    window: Span
    user: str
    name: str | None
    audience: int
    actions: dict[str, int]
    messages: int
    opinion: Opinion | None
    sets: list[SetReason]
    listeners: list[Listener]
    """The most swayed."""


def explain(
    account: str, snapshot: Snapshot, sets: Iterable[SeedSet], listeners: int
) -> Explanation | None:
    """Return None if the window holds nobody of this id or handle."""
    if (user := _find(account, snapshot)) is None:
        return None
    graph, opinions = snapshot.graph, snapshot.opinions
    links = np.arange(graph.offsets[user], graph.offsets[user + 1])
    listens = np.zeros(graph.users, np.bool_)
    listens[graph.listeners[links]] = True
    strongest = links[np.argsort(-graph.weights[links], kind="stable")[:listeners]]
    own = np.array([user])
    return Explanation(
        campaign=snapshot.campaign,
        window=Span(start=format_time(snapshot.start), end=format_time(snapshot.end)),
        user=snapshot.ids.take(own).decode()[0],
        name=snapshot.names_of(own)[0],
        audience=len(links),
        actions=_actions(snapshot, pairs.pair(own, own * 0), pairs.pair(own + 1, own * 0)),
        messages=opinions.messages[user],
        opinion=opinion_of(
            opinions.positive[user], opinions.negative[user], opinions.messages[user]
        ),
        sets=[
            _set_reason(user, listens, snapshot, each)
            for each in sets
            if each.campaign == snapshot.campaign
        ],
        listeners=_listeners(user, strongest, snapshot),
    )


def _find(account: str, snapshot: Snapshot) -> int | None:
    """An exact id comes first. Of several with one handle, the most heard is meant."""
    if (user := snapshot.number_of(account)) is not None:
        return user
    marks = listed([account], snapshot.ids, snapshot.names)
    found = np.flatnonzero(marks if marks is not None else [])
    return int(found[snapshot.graph.audiences()[found].argmax()]) if len(found) else None


def _actions(snapshot: Snapshot, first_link: Ints, next_link: Ints) -> dict[str, int]:
    actions = snapshot.activity.actions
    start, end = np.searchsorted(actions.link, np.concatenate([first_link, next_link]))
    counts = Counter(dict(enumerate(np.bincount(actions.kind[start:end]).tolist())))
    return {Kind(kind).name.lower(): count for kind, count in counts.most_common() if count}


def _listeners(user: int, links: Ints, snapshot: Snapshot) -> list[Listener]:
    if not len(links):
        return []
    masses, numbers = (
        masses_of(snapshot.indicators(), snapshot.measure),
        snapshot.graph.listeners[links],
    )
    people = zip(snapshot.ids.take(numbers).decode(), snapshot.names_of(numbers), strict=True)
    listeners = []
    for link, (id_, name) in zip(links.tolist(), people, strict=True):
        yes, no = masses.of_links(slice(link, link + 1))
        rows = np.hstack([yes, no, 1 - yes - no, reliabilities(yes, no)]).round(DECIMALS)
        pair = pairs.pair(np.array([user]), snapshot.graph.listeners[[link]])
        indicators = [
            Indicator(name=label, influence=i, passivity=p, unknown=u, reliability=trust)
            for label, (i, p, u, trust) in zip(masses.names, rows.tolist(), strict=True)
            if i or p
        ]
        listeners.append(
            Listener(
                user=id_,
                name=name,
                weight=round(float(snapshot.graph.weights[link]), DECIMALS),
                actions=_actions(snapshot, pair, pair + 1),
                indicators=indicators,
            )
        )
    return listeners


def _set_reason(user: int, listens: Bools, snapshot: Snapshot, seed_set: SeedSet) -> SetReason:
    covers, covered, own = [], np.zeros_like(listens), None
    for seed in seed_set.seeds:
        if (number := snapshot.number_of(seed.user)) == user:
            own = seed
            break
        if number is not None:
            theirs = snapshot.graph.listeners_of(number)
            if len(shared := theirs[listens[theirs]]):
                covered[shared] = True
                covers.append(
                    Cover(rank=seed.rank, user=seed.user, name=seed.name, shared=len(shared))
                )
    covers.sort(key=lambda each: -each.shared)
    return SetReason(
        selector=seed_set.selector,
        scenario=seed_set.scenario,
        rank=own.rank if own else None,
        reason=f"Seed #{own.rank}: adds {own.gain:,.2f} to the spread."
        if own
        else _why_not(user, snapshot, seed_set),
        covered=int(covered.sum()),
        covered_by=covers[:_COVERS_SHOWN],
    )


def _why_not(user: int, snapshot: Snapshot, seed_set: SeedSet) -> str:
    graph, scenario = snapshot.graph, Scenario(seed_set.scenario)
    if not len(graph.listeners_of(user)):
        return "Not a seed: nobody acted on this account."
    if snapshot.barred is not None and snapshot.barred[user]:
        return "Not a seed: it is in exclude_accounts."
    if not graph.sways_someone()[user]:
        return "Not a seed: the evidence on its links gives no influence."
    if not network_for(scenario, graph, snapshot.opinions, snapshot.measure).eligible()[user]:
        whose = "it and its listeners hold" if "-" in scenario else "it holds"
        return f"Not a seed: the opinion {whose} is not clearly {scenario}."
    return f"Not a seed: the {len(seed_set.seeds):,} chosen were judged to add more."
