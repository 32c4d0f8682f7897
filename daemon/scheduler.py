"""Runs the selectors on each snapshot, and words their rankings as seed sets."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

from prometheus_client import Histogram

from swaywatch.consumers.times import NO_TIME, format_time
from swaywatch.daemon.messages import Change, GraphSize, Opinion, Seed, SeedSet, Span, key_of
from swaywatch.selection.choices import Scenario, SelectorName
from swaywatch.selection.overlap import rank_biased_overlap
from swaywatch.selection.scenarios import Network, network_for
from swaywatch.selection.selectors import SELECTORS
from swaywatch.selection.spread import Ranking
from swaywatch.state.snapshot import Snapshot

_DECIMALS = 6


class Scheduler:
    def __init__(
        self,
        selectors: Sequence[SelectorName],
        scenarios: Sequence[Scenario],
        k: int,
        durations: Histogram,
    ) -> None:
        self._selectors = sorted(selectors, key=lambda name: name is not SelectorName.CELF)
        self._scenarios = scenarios
        self._k = k
        self._durations = durations
        self._previous: dict[str, list[str]] = {}
        self._published_until: dict[str, int] = {}

    def resume(self, published: Sequence[SeedSet]) -> None:
        """Go on from the sets that an earlier run published last.

        A rebuilt window can differ from the published one, and subscribers saw the latter.
        """
        for seed_set in published:
            self._previous[seed_set.key] = [seed.user for seed in seed_set.seeds]
            self._published_until[seed_set.key] = seed_set.end

    def keys(self, campaign: str) -> set[str]:
        return {key_of(campaign, *each) for each in product(self._selectors, self._scenarios)}

    def select(self, snapshot: Snapshot) -> Iterator[list[SeedSet]]:
        """Yield each selector's sets as soon as they are ready, CELF's first."""
        if forgotten := set(snapshot.forgotten.decode()):
            for users in self._previous.values():
                users[:] = [user for user in users if user not in forgotten]

        # The past is not filled in for a selector or scenario that is new in this run.
        if snapshot.end < max(self._published_until.values(), default=NO_TIME):
            return

        @cache
        def network(scenario: Scenario) -> Network:
            return network_for(scenario, snapshot.graph, snapshot.opinions, snapshot.measure)

        for name in self._selectors:
            due = [
                scenario
                for scenario in self._scenarios
                if self._published_until.get(key_of(snapshot.campaign, name, scenario))
                != snapshot.end
            ]
            if not due:
                continue
            with self._durations.labels(name).time():
                rankings = {each: SELECTORS[name](network(each), self._k) for each in due}
            yield [self._seed_set(snapshot, name, *ranked) for ranked in rankings.items()]

    def _seed_set(
        self, snapshot: Snapshot, selector: str, scenario: str, ranking: Ranking
    ) -> SeedSet:
        key, end = key_of(snapshot.campaign, selector, scenario), format_time(snapshot.end)
        seeds = _seeds(snapshot, ranking)
        users = [seed.user for seed in seeds]
        previous, self._previous[key] = self._previous.get(key), users
        return SeedSet(
            id=f"{key}/{end}/partial" if snapshot.partial else f"{key}/{end}",
            campaign=snapshot.campaign,
            selector=selector,
            scenario=scenario,
            measure=snapshot.measure,
            window=Span(start=format_time(snapshot.start), end=end),
            warming_up=snapshot.warming_up,
            partial=snapshot.partial,
            graph=GraphSize(
                users=snapshot.linked_users, links=snapshot.graph.links, events=snapshot.events
            ),
            spread=round(float(ranking.gains.sum()), _DECIMALS),
            seeds=seeds,
            shift=None if previous is None else _change(previous, users),
        )


def _seeds(snapshot: Snapshot, ranking: Ranking) -> list[Seed]:
    users, offsets = ranking.users, snapshot.graph.offsets
    opinions = snapshot.opinions.take(users)
    rows = zip(
        snapshot.ids.take(users).decode(),
        snapshot.names_of(users),
        ranking.gains.round(_DECIMALS).tolist(),
        (offsets[users + 1] - offsets[users]).tolist(),
        map(_opinion, opinions.positive.tolist(), opinions.negative.tolist(), opinions.messages),
        strict=True,
    )
    return [
        Seed(rank=rank, user=user, name=name, gain=gain, audience=audience, opinion=opinion)
        for rank, (user, name, gain, audience, opinion) in enumerate(rows, start=1)
    ]


def _opinion(positive: float, negative: float, messages: int) -> Opinion | None:
    if not messages:
        return None
    positive, negative = round(positive, _DECIMALS), round(negative, _DECIMALS)
    unknown = round(max(0.0, 1.0 - positive - negative), _DECIMALS)
    return Opinion(positive=positive, negative=negative, unknown=unknown)


def _change(before: list[str], after: list[str]) -> Change:
    stayed = set(before) & set(after)
    return Change(
        entered=[user for user in after if user not in stayed],
        exited=[user for user in before if user not in stayed],
        overlap=round(rank_biased_overlap(before, after), _DECIMALS),
    )
