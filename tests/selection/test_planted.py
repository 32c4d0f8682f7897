"""The generated network of the opinion paper's section 5.1.2, at its hardest setting.

1,010 users and about 6,900 links. The 108 with 15 listeners or more are the influencers, and
their links weigh at least 0.1. Half are advocates, and of those half have sceptical listeners.
"""

import numpy as np
import pytest

from swaywatch.selection.choices import Scenario
from swaywatch.selection.inputs.scenarios import network_for
from swaywatch.selection.reach.spread import celf
from swaywatch.state.methods import Measure
from tests.support.graphs import graph_of, opinions_of

USERS = 1010


def planted_network(seed):
    rng = np.random.default_rng(seed)
    stars = rng.permutation(USERS)[:108]
    groups = {
        "influencers": stars,
        "advocates": stars[:54],
        "heard by the friendly": stars[:27],
        "heard by sceptics": stars[27:54],
    }
    matrix = np.zeros((USERS, USERS))
    for user in range(USERS):
        count = rng.integers(15, 60) if user in stars else min(rng.geometric(0.3), 14)
        listeners = rng.choice(USERS, count, replace=False)
        matrix[user, listeners] = rng.uniform(0.1 if user in stars else 0, 1, count)
    np.fill_diagonal(matrix, 0)

    positive, negative, _ = rng.dirichlet([1, 1, 1], USERS).T
    for users, own, opposite, least in (
        (matrix[groups["heard by the friendly"]].any(axis=0), positive, negative, 0.3),
        (matrix[groups["heard by sceptics"]].any(axis=0), negative, positive, 0.8),
        (stars[54:], negative, positive, 0.3),  # Or chance would make some of these advocates.
        (groups["advocates"], positive, negative, 0.8),
    ):
        own[users] = rng.uniform(least, 1, len(own[users]))
        opposite[users] = (1 - own[users]) * rng.random(len(own[users]))
    return graph_of(matrix), opinions_of(positive, negative), groups


@pytest.fixture(scope="module")
def share_of_seeds():
    networks = [planted_network(seed) for seed in range(20)]

    def share(group, scenario, measure, k=50):
        return np.mean(
            [
                np.isin(
                    celf(network_for(scenario, graph, opinions, measure), k).users, groups[group]
                ).mean()
                for graph, opinions, groups in networks
            ]
        )

    return share


@pytest.mark.parametrize("measure", Measure)
@pytest.mark.parametrize("scenario", ["any", "positive", "positive-positive", "positive-negative"])
def test_four_in_five_seeds_are_planted_influencers(share_of_seeds, scenario, measure):
    assert share_of_seeds("influencers", Scenario(scenario), measure) >= 0.8


@pytest.mark.parametrize("measure", Measure)
def test_four_in_five_advocates_are_planted_ones(share_of_seeds, measure):
    assert share_of_seeds("advocates", Scenario.POSITIVE, measure) >= 0.8


@pytest.mark.parametrize("measure", Measure)
@pytest.mark.parametrize(
    ("group", "scenario"),
    [
        ("heard by the friendly", Scenario.POSITIVE_POSITIVE),
        ("heard by sceptics", Scenario.POSITIVE_NEGATIVE),
    ],
)
def test_each_variant_leans_to_its_own_audience(share_of_seeds, group, scenario, measure):
    baseline = share_of_seeds(group, Scenario.POSITIVE, measure, k=10)
    assert share_of_seeds(group, scenario, measure, k=10) > baseline
