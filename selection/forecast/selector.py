"""Predicts how many will act on each user in the next hop, and who; then covers them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from swaywatch.consumers.base.arrays import (
    Floats,
    Hashes,
    Ints,
    Vectors,
    locate,
    positions_in,
    sums_by,
)
from swaywatch.consumers.base.errors import UsageError
from swaywatch.selection.choices import Scenario
from swaywatch.selection.forecast.features import HABIT_HALF_LIVES, PAIR_PRIOR, USER_PRIOR, Features
from swaywatch.selection.forecast.regression import Regression
from swaywatch.selection.inputs import models
from swaywatch.selection.inputs.history import History, NextHop, next_hop_of
from swaywatch.selection.inputs.selector_input import Model, Outcome, SelectorInput
from swaywatch.selection.options import SelectionOptions
from swaywatch.selection.reach.audiences import cover
from swaywatch.selection.reach.spread import NOBODY, rank_in_order
from swaywatch.state.snapshot import Graph
from swaywatch.state.window import pairs

# Listeners are predicted one by one only for this many times k users.
_SHORTLIST = 6


class _Skill(NamedTuple):
    audience: Regression
    pair: Regression


@dataclass(frozen=True, eq=False)
class _Forecast:
    """What was known at a window's end, and what was chosen for the scenario `any`."""

    end: Ints
    key: Hashes
    habits: Floats
    users: Ints
    user_signs: Vectors
    """The features of `users`, as `pair_signs` are of `links`. The store knows these names."""
    links: Ints
    pair_signs: Vectors
    seeds: Ints


def forecast(given: SelectorInput, options: SelectionOptions, model: Model) -> Outcome:
    """Learn from the hop since the last call, then choose seeds for the next hop's audience.

    Raises `UsageError` on a static graph, which has no past to learn from.
    """
    activity = given.activity
    if activity is None:
        raise UsageError("forecast needs events over time, which a graph lacks: try `replay`.")
    keys = given.ids.hashes()
    last = models.part(model, "last", _Forecast)
    skill = _skill_in(model)
    with threadpool_limits(1):
        if last and skill:
            next_hop = next_hop_of(last.key, int(last.end), keys, activity)
            if next_hop:
                skill = _learn(skill, last, next_hop)
        if not given.graph.links:
            kept = models.pack(**skill._asdict()) if skill else {}
            return Outcome(dict.fromkeys(given.scenarios, NOBODY), kept)

        features = Features.of(History.of(keys, activity))
        habits = np.zeros((len(HABIT_HALF_LIVES), len(keys)))
        hops_since = np.inf
        if last:
            rows, stayed = positions_in(last.key, keys)
            habits[:, stayed] = last.habits[:, rows[stayed]]
            hops_since = (activity.end - int(last.end)) / activity.hop
        habits = features.habits(habits, hops_since)
        users = np.flatnonzero(given.graph.audiences())
        user_features = features.of_users(users, habits)
        if skill is None:
            skill = _untaught(user_features, features.of_pairs(features.tallies.link[:1]))
        rates = np.zeros(len(keys))
        rates[users] = skill.audience.rates(user_features)

        rankings = {}
        for each in dict.fromkeys([Scenario.ANY, *given.scenarios]):
            network = given.network(each)
            relevance = network.mean_relevance(given.graph)
            links, pair_features, seeds = _choose(features, rates, relevance, skill.pair, options.k)
            rankings[each] = rank_in_order(network, seeds)
            if each is Scenario.ANY:
                made = _Forecast(
                    end=np.array(activity.end),
                    key=keys,
                    habits=habits,
                    users=users,
                    user_signs=user_features,
                    links=links,
                    pair_signs=pair_features,
                    seeds=seeds,
                )
    asked = {each: rankings[each] for each in given.scenarios}
    return Outcome(asked, models.pack(last=made, **skill._asdict()))


def _choose(
    features: Features, rates: Floats, relevance: Floats, regression: Regression, k: int
) -> tuple[Ints, Vectors, Ints]:
    """Return the pairs that were weighed, their features, and the seeds."""
    shortlist = np.argsort(-rates * relevance, kind="stable")[: _SHORTLIST * min(k, len(rates))]
    boost = np.zeros(len(rates))
    boost[shortlist] = relevance[shortlist]
    links = features.pairs_of(np.flatnonzero(boost))
    pair_features = features.of_pairs(links)
    chances = np.minimum(regression.rates(pair_features), 1)
    # The first regression says how many will come, and the second only which of them are known.
    known = sums_by(pairs.firsts(links), chances, len(rates))
    chances *= np.minimum(rates / np.maximum(known, 1e-300), 1)[pairs.firsts(links)]
    likely = Graph.of_links(links, len(rates), chances)
    return links, pair_features, cover(likely, np.maximum(rates - known, 0), boost, k)


def _learn(skill: _Skill, last: _Forecast, next_hop: NextHop) -> _Skill:
    """Where the cover could not foresee an overlap, a person is split among the seeds they chose.

    So the first regression learns to favour users who draw people that other seeds do not.
    """
    places, foreseen = locate(last.links, next_hop.links())
    linked = np.zeros(len(last.links))
    linked[places[foreseen]] = 1
    on_seed = np.isin(next_hop.influencer, last.seeds)
    other_seeds = np.bincount(next_hop.person, on_seed)[next_hop.person] - on_seed
    credit = np.where(foreseen, 1, 1 / (1 + other_seeds))
    audiences = sums_by(next_hop.influencer, credit, len(last.key))[last.users]
    return _Skill(
        skill.audience.after(last.user_signs, audiences), skill.pair.after(last.pair_signs, linked)
    )


def _skill_in(model: Model) -> _Skill | None:
    audience = models.part(model, "audience", Regression)
    pair = models.part(model, "pair", Regression)
    return _Skill(audience, pair) if audience and pair else None


def _untaught(user_features: Vectors, pair_features: Vectors) -> _Skill:
    def start(rows: Vectors, prior: dict[int, float], level: float) -> Regression:
        weights = np.array([prior.get(column, 0.0) for column in range(rows.shape[1])])
        return Regression.starting_from(weights, level)

    return _Skill(start(user_features, USER_PRIOR, 0.0), start(pair_features, PAIR_PRIOR, -3.0))
