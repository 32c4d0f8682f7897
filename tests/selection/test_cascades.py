"""Simulation and reverse sampling, against every possible cascade and against cynetdiff."""

import math
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swaywatch.selection import ris, select
from swaywatch.selection.choices import Cascade
from swaywatch.selection.reach.cascades import ReverseSampler, Samples, simulate
from tests.support.graphs import graph_of
from tests.support.judge import Judge


def small_matrix(seed, model):
    rng = np.random.default_rng(seed)
    matrix = np.zeros((6, 6))
    for user in range(6):  # A ring, so that everyone is on a link.
        matrix[user - 1, user] = 1
    matrix[tuple(rng.integers(6, size=(2, 4)))] = 1
    np.fill_diagonal(matrix, 0)
    matrix *= rng.choice([[0.4], [0.05, 0.3, 1.0]][seed % 2], matrix.shape)
    return matrix / np.maximum(matrix.sum(axis=0), 1) if model == "lt" else matrix


def exact_spreads(matrix, model, seed_sets):
    """Add up every way in which the links can fire."""
    size = len(matrix)
    if model == "ic":
        choices = [
            [((u, v), matrix[u, v]), ((0, 0), 1 - matrix[u, v])] for u, v in np.argwhere(matrix)
        ]
    else:
        choices = [
            [*(((u, v), w) for u, w in enumerate(column) if w), ((0, 0), 1 - column.sum())]
            for v, column in enumerate(matrix.T)
        ]
    totals = np.zeros(len(seed_sets))
    for world in product(*choices):
        fired = np.eye(size)
        for link, _ in world:
            fired[link] = 1
        reach = np.linalg.matrix_power(fired, size) > 0
        likelihood = math.prod(rng for _, rng in world)
        totals += likelihood * reach[np.array(seed_sets)].any(axis=1).sum(axis=1)
    return totals


@pytest.mark.parametrize("model", Cascade)
@settings(max_examples=20)
@given(seed=st.integers(0, 2**31))
def test_forward_and_reverse_estimates_agree_with_the_exact_spread(model, seed):
    matrix, seeds, rng = small_matrix(seed, model), np.array([0, 2]), np.random.default_rng(seed)
    [exact] = exact_spreads(matrix, model, [seeds])
    forward = simulate(graph_of(matrix), seeds, model, 40_000, rng)
    assert abs(forward.mean - exact) <= 4.5 * forward.error + 1e-9
    assert forward.error < 0.01

    sampler = ReverseSampler(graph_of(matrix), model, rng)
    worth = sampler.weight / 100_000
    reverse = sampler.alone[seeds].sum() + worth * sampler.hits(seeds, 100_000)
    assert reverse == pytest.approx(exact, abs=0.045)
    members = np.concatenate([part.members for part in sampler.draw(100_000)])
    singles = exact_spreads(matrix, model, [[user] for user in range(6)])
    assert sampler.alone + worth * np.bincount(members) == pytest.approx(singles, abs=0.045)


@pytest.mark.parametrize("model", Cascade)
@pytest.mark.parametrize("weighted", [False, True])
def test_simulation_agrees_with_cynetdiff(model, weighted):
    graph, rng = nx.barabasi_albert_graph(500, 3, seed=0).to_directed(), np.random.default_rng(0)
    for u, v in graph.edges if weighted else ():
        graph[u][v]["weight"] = rng.uniform(0.01, 1) / graph.in_degree(v)
    chosen = select(graph, 10, model=model, weighted=weighted, evaluate=True, runs=20_000)
    theirs = Judge(graph, model).spread(chosen.seeds, 20_000)
    assert abs(chosen.simulated.mean - theirs) < 6 * chosen.simulated.error < 0.02 * theirs


@pytest.mark.parametrize("model", Cascade)
@settings(max_examples=20)
@given(seed=st.integers(0, 2**31), k=st.integers(1, 3))
def test_ris_certifies_no_more_than_is_true(model, seed, k):
    matrix = small_matrix(seed, model)
    chosen = select(nx.DiGraph(matrix), k, "ris", model=model, weighted=True, random_seed=seed)
    [spread] = exact_spreads(matrix, model, [chosen.seeds])
    best = exact_spreads(matrix, model, list(combinations(range(6), k))).max()
    assert 1 - 1 / math.e - 0.015 <= chosen.guarantee <= spread / best + 1e-9


@given(st.integers(0, 2**31), st.integers(1, 12))
def test_covering_equals_plain_greedy_and_its_cap_holds(seed, k):
    rng = np.random.default_rng(seed)
    table = rng.random((30, 12)) < rng.uniform(0.02, 0.4)
    eligible = rng.random(12) < 0.8
    samples = Samples(table.sum(axis=1).astype(np.int32), np.nonzero(table)[1].astype(np.int32))
    seeds, covered, cap = ris.cover(samples, eligible, np.zeros(12), k)

    table = table & eligible
    expected, left = [], table
    while len(expected) < k and left.any():
        expected.append(left.sum(axis=0).argmax())
        left = left[~left[:, expected[-1]]]
    assert (seeds.tolist(), covered) == (expected, 30 - len(left))
    assert cap >= max(table[:, users].any(axis=1).sum() for users in combinations(range(12), k))


def test_ris_sees_past_two_hops():
    graph = nx.DiGraph([*nx.path_graph(30).edges, *(("star", f"fan{n}") for n in range(10))])
    assert (select(graph, 1).seeds, select(graph, 1, "ris").seeds) == (["star"], [0])


def test_ris_does_not_mistake_noise_for_influence_where_links_are_weak():
    graph = nx.gnm_random_graph(40_000, 20_000, seed=0, directed=True)
    nx.set_edge_attributes(graph, 0.01, "weight")
    sampled, greedy = (select(graph, 50, name, weighted=True) for name in ("ris", "celf"))
    assert sampled.spread > 0.99 * greedy.spread
    assert sampled.guarantee > 0.9


def test_ris_stops_at_its_memory_limit_and_certifies_less(monkeypatch):
    graph = nx.barabasi_albert_graph(2000, 3, seed=0)
    unlimited = select(graph, 10, "ris")
    monkeypatch.setattr(ris, "MAX_MEMBERS", 5000)
    assert 0 < select(graph, 10, "ris").guarantee < 0.5 < unlimited.guarantee


def test_weights_above_one_into_a_listener_are_scaled_for_thresholds():
    graph = graph_of([[0, 0, 0.9], [0, 0, 0.6], [0, 0, 0]])
    result = simulate(graph, np.array([0]), Cascade("lt"), 20_000, np.random.default_rng(0))
    assert result.mean == pytest.approx(1.6, abs=0.02)
