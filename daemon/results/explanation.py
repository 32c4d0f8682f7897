"""Why an account is, or is not, a seed."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from pydantic import BaseModel

from swaywatch.consumers.base.arrays import Bools, Ints
from swaywatch.consumers.base.times import format_time
from swaywatch.consumers.events.event import Kind
from swaywatch.daemon.results.messages import Omissible, Opinion, SeedSet, Span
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
    """One sign of influence on a link: three masses that add up to 1, and the trust in them."""

    name: str
    influence: float
    passivity: float
    unknown: float
    reliability: float


class Listener(BaseModel):
    """Someone who acted on the account, with the link's weight and what it was derived from."""

    user: str
    name: str | None
    weight: float
    actions: dict[str, int]
    indicators: list[Indicator]


class Cover(BaseModel):
    """A higher seed, and how many of the account's listeners it shares."""

    rank: int
    user: str
    name: str | None
    shared: int


class SetReason(BaseModel):
    """The account's rank in one seed set, if it has one, and the reason in a sentence."""

    selector: str
    scenario: str
    rank: int | None
    reason: str
    covered: int
    """Listeners who also listen to a higher seed."""
    covered_by: list[Cover]


class Explanation(BaseModel):
    """What `explain` prints about one account in one window."""

    campaign: str
    window: Span
    whole: Omissible[bool] = None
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
    """Explain an account's place in each set, and list up to `listeners` of its audience.

    Return None if the window holds nobody of this id or handle.
    """
    user = _find(account, snapshot)
    if user is None:
        return None
    graph, opinions = snapshot.graph, snapshot.opinions
    links = np.arange(graph.offsets[user], graph.offsets[user + 1])
    listens = np.zeros(graph.users, np.bool_)
    listens[graph.listeners[links]] = True
    strongest = links[np.argsort(-graph.weights[links], kind="stable")[:listeners]]
    own = np.array([user])
    lowest = np.array([0])  # The user's links lie from (user, 0) up to (user + 1, 0).
    return Explanation(
        campaign=snapshot.campaign,
        window=Span(start=format_time(snapshot.start), end=format_time(snapshot.end)),
        whole=snapshot.whole or None,
        user=snapshot.ids.take(own).decode()[0],
        name=snapshot.names_of(own)[0],
        audience=len(links),
        actions=_actions(snapshot, pairs.pair(own, lowest), pairs.pair(own + 1, lowest)),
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
    user = snapshot.number_of(account)
    if user is not None:
        return user
    marks = listed([account], snapshot.ids, snapshot.names)
    if marks is None or not marks.any():
        return None
    found = np.flatnonzero(marks)
    return int(found[snapshot.graph.audiences()[found].argmax()])


def _actions(snapshot: Snapshot, first_link: Ints, next_link: Ints) -> dict[str, int]:
    actions = snapshot.activity.actions
    start, end = np.searchsorted(actions.link, np.concatenate([first_link, next_link]))
    counts = Counter(dict(enumerate(np.bincount(actions.kind[start:end]).tolist())))
    return {Kind(kind).name.lower(): count for kind, count in counts.most_common() if count}


def _listeners(user: int, links: Ints, snapshot: Snapshot) -> list[Listener]:
    if not len(links):
        return []
    masses = masses_of(snapshot.indicators(), snapshot.measure)
    numbers = snapshot.graph.listeners[links]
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
    covers = []
    covered = np.zeros_like(listens)
    own = None
    for seed in seed_set.seeds:
        number = snapshot.number_of(seed.user)
        if number == user:
            own = seed
            break
        if number is not None:
            theirs = snapshot.graph.listeners_of(number)
            shared = theirs[listens[theirs]]
            if len(shared):
                covered[shared] = True
                covers.append(
                    Cover(rank=seed.rank, user=seed.user, name=seed.name, shared=len(shared))
                )
    covers.sort(key=lambda each: -each.shared)
    if own:
        reason = f"Seed #{own.rank}: adds {own.gain:,.2f} to the spread."
    else:
        reason = _why_not(user, snapshot, seed_set)
    return SetReason(
        selector=seed_set.selector,
        scenario=seed_set.scenario,
        rank=own.rank if own else None,
        reason=reason,
        covered=int(covered.sum()),
        covered_by=covers[:_COVERS_SHOWN],
    )


def _why_not(user: int, snapshot: Snapshot, seed_set: SeedSet) -> str:
    graph = snapshot.graph
    scenario = Scenario(seed_set.scenario)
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
