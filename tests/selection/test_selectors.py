import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array

from swaywatch.selection.choices import Scenario
from swaywatch.selection.inputs.scenarios import Network, network_for
from swaywatch.selection.leaderboard import leaderboard
from swaywatch.selection.reach.overlap import rank_biased_overlap
from swaywatch.selection.reach.spread import celf, rank_in_order
from swaywatch.state.methods import Measure
from swaywatch.state.snapshot import Graph
from tests.support import reference
from tests.support.graphs import graph_of, opinions_of


def plain(matrix, measure=Measure.ATTENTION):
    return Network(graph_of(matrix), None, measure)


def random_matrix(rng):
    size = rng.integers(1, 13)
    # Few distinct weights make ties, and heavy ones make the cap bite.
    values = [[0.5], [0.1, 0.2, 1.0], [0.3, 0.3 + 2e-11], rng.random(50)][rng.integers(4)]
    matrix = rng.choice(values, (size, size)) * (rng.random((size, size)) < rng.random())
    np.fill_diagonal(matrix, 0)
    return matrix


def factors(scenario, measure, positive, negative):
    paper, one = measure is Measure.PAPER, np.ones(len(positive))
    advocate = positive * (paper | (positive - negative >= 0.2))
    return {
        "any": (one, one),
        "positive": (advocate, one),
        "negative": (negative * (paper | (negative - positive >= 0.2)), one),
        "positive-positive": (advocate, 1 - negative if paper else positive),
        "positive-negative": (advocate, 1 - positive if paper else negative),
    }[scenario]


@pytest.mark.parametrize("measure", Measure)
@pytest.mark.parametrize("scenario", Scenario)
@given(seed=st.integers(0, 2**32), k=st.integers(1, 14))
def test_celf_equals_plain_greedy(measure, scenario, seed, k):
    rng = np.random.default_rng(seed)
    matrix = random_matrix(rng)
    positive, negative, _ = rng.dirichlet([1, 1, 0.5], len(matrix)).T * (
        rng.random(len(matrix)) < 0.8
    )
    network = network_for(scenario, graph_of(matrix), opinions_of(positive, negative), measure)

    seen = matrix * np.outer(*factors(scenario, measure, positive, negative))
    users, gains = reference.greedy(seen, k, measure)
    ranking = celf(network, k)
    assert ranking.users.tolist() == users
    assert ranking.gains == pytest.approx(gains, abs=1e-9)


@given(st.integers(0, 2**32), st.sampled_from(Measure))
def test_the_leaderboard_ranks_by_audience_and_reports_the_same_spread(seed, measure):
    matrix = random_matrix(np.random.default_rng(seed))
    audiences = (matrix > 0).sum(axis=1)
    expected = sorted(np.flatnonzero(audiences), key=lambda user: -audiences[user])[:4]
    ranking = leaderboard(plain(matrix, measure), 4)
    assert ranking.users.tolist() == expected
    assert ranking.gains.sum() == pytest.approx(reference.spread(matrix, expected, measure))


def test_the_leaderboard_of_a_scenario_weighs_each_listener():
    matrix = np.zeros((5, 5))
    matrix[0, [2, 3, 4]] = matrix[1, [3, 4]] = matrix[2, [0, 1, 3, 4]] = 0.1
    opinions = opinions_of([0.3, 0.9, 0.1, 0, 0], [0] * 5)
    network = network_for(Scenario.POSITIVE, graph_of(matrix), opinions, Measure.ATTENTION)
    assert leaderboard(network, 5).users.tolist() == [1, 0]


@pytest.mark.parametrize("selector", [celf, leaderboard])
def test_a_user_whose_links_all_weigh_nothing_is_no_seed(selector):
    graph = Graph(np.array([0, 2, 3, 3]), np.array([1, 2, 2]), np.array([0, 0, 0.5]))
    assert selector(Network(graph, None, Measure.PAPER), 3).users.tolist() == [1]


def test_the_papers_spread_counts_a_listener_twice_and_is_not_monotone():
    network = plain([[0, 0.9], [0, 0]], Measure.PAPER)
    assert np.cumsum(rank_in_order(network, np.array([0, 1])).gains) == pytest.approx([2.8, 2.0])


def test_a_support_account_that_answers_everyone_costs_no_more_than_its_links():
    # Lazy evaluation without the one-hop bound would take 10**11 steps here.
    crowd = np.arange(1, 100_001)
    hub = np.zeros_like(crowd)
    weights = np.concatenate([np.full(len(crowd), 0.2), np.full(len(crowd), 1 / (len(crowd) + 4))])
    matrix = coo_array((weights, (np.concatenate([hub, crowd]), np.concatenate([crowd, hub]))))
    assert celf(plain(matrix), 10).users.tolist() == list(range(10))


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("abc", "abc", 1),
        ("", "", 1),
        ("ab", "cd", 0),
        ("ab", "", 0),
        ("ab", "ba", 0.9 / 1.9),
        ("a", "ab", (1 + 0.9 / 2) / 1.9),
    ],
)
def test_rank_biased_overlap(one, other, expected):
    assert rank_biased_overlap(one, other) == pytest.approx(expected)
