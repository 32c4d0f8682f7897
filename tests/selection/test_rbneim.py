import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from swaywatch.selection import select
from swaywatch.selection.choices import Scenario
from swaywatch.selection.inputs.selector_input import SelectorInput
from swaywatch.selection.inputs.ties import Ties
from swaywatch.selection.options import RbneimOptions, SelectionOptions
from swaywatch.selection.rbneim import similarity, walks
from swaywatch.selection.rbneim.roles import divide
from swaywatch.selection.rbneim.selector import rbneim
from swaywatch.selection.rbneim.structure import structure_of
from swaywatch.selection.static import input_of
from swaywatch.state.methods import Measure
from tests.support.data import GRAPHS
from tests.support.graphs import graph_of, opinions_of, static
from tests.support.judge import STUDIES, Judge

FIGURE_1 = nx.Graph(
    {1: [2, 5, 6, 7, 10, 11, 12], 4: [2, 8, 9, 13, 14, 15], 5: [6, 10], 11: [12], 3: [7, 13]}
    | {9: [15], 13: [14]}
)
# User: betweenness and OLI.
TABLE_2 = {
    1: (0.604, 0.383),
    2: (0.385, 0.212),
    3: (0.0769, 0.0585),
    4: (0.511, 0.325),
    5: (0.0055, 0.0577),
    6: (0, 0.0388),
    7: (0.104, 0.0722),
    8: (0, 0.0100),
    9: (0, 0.0438),
    10: (0, 0.0388),
    11: (0, 0.0429),
    12: (0, 0.0429),
    13: (0.0934, 0.0892),
    14: (0, 0.0396),
    15: (0, 0.0438),
}


def measured(graph):
    """Return the linked users, which must be integers, and their structure."""
    whole = static(graph)
    ties = Ties.of(whole.graph)
    ids = whole.ids.take(ties.users)
    return list(map(int, ids.decode())), structure_of(ties, ids.hashes())


def trained(graph, model=None):
    options = SelectionOptions()
    return rbneim(input_of(static(graph), options), options, model or {}).model


def rows_by_user(graph, model, column):
    ids = static(graph).ids
    rows = dict(zip(model["key"], model[column], strict=True))
    return {int(user): rows[key] for user, key in zip(ids.decode(), ids.hashes(), strict=True)}


def planted(seed=0):
    """Eight villages of 60. Each has two chiefs, and three envoys who know every other village."""
    rng = np.random.default_rng(seed)
    graph = nx.planted_partition_graph(8, 60, 0.1, 0, seed=seed)
    chiefs = {60 * village + place for village in range(8) for place in (0, 1)}
    envoys = {60 * village + place for village in range(8) for place in (2, 3, 4)}
    for chief in chiefs:
        graph.add_edges_from((chief, chief // 60 * 60 + each) for each in range(5, 60))
    for envoy in envoys:
        graph.add_edges_from((envoy, 60 * each + int(rng.integers(5, 60))) for each in range(8))
    return graph, chiefs, envoys


def separation(graph, model, label):
    """Return the chance that a pair with one label is more alike than a pair with two."""
    vectors = rows_by_user(graph, model, "vector")
    unit = similarity.directions(np.array(list(vectors.values())))
    labels = np.array([label(user) for user in vectors])
    pairs = np.triu_indices(len(unit), 1)
    return roc_auc_score((labels[:, None] == labels)[pairs], (unit @ unit.T)[pairs])


def test_table_2_of_the_paper():
    users, structure = measured(FIGURE_1)
    scores = structure.leader_scores(degree_share=0.8, local_share=0.5)
    for user, betweenness, score in zip(users, structure.betweenness, scores, strict=True):
        assert betweenness == pytest.approx(TABLE_2[user][0], rel=5e-3)
        assert score == pytest.approx(TABLE_2[user][1], abs=5.1e-4 if score > 0.1 else 5.1e-5)


@given(st.integers(0, 2**31), st.integers(2, 14), st.booleans())
def test_structure_equals_that_of_networkx(seed, users, directed):
    graph = nx.gnm_random_graph(users, 1 + seed % (3 * users), seed, directed)
    order, structure = measured(graph)
    plain = nx.Graph(graph.edges)
    jaccard = {
        u: np.mean([j for *_, j in nx.jaccard_coefficient(plain, plain.edges(u))]) for u in plain
    }
    for ours, theirs in (
        (structure.betweenness, nx.betweenness_centrality(plain)),
        (structure.constraint, nx.constraint(plain)),
        (structure.jaccard, jaccard),
    ):
        assert ours == pytest.approx([theirs[user] for user in order])


def test_sampled_betweenness_is_close_on_a_path_where_it_is_known():
    users, structure = measured(nx.path_graph(10_001))
    exact = np.array([user * (10_000 - user) for user in users]) / (10_000 * 9_999 / 2)
    assert 0 < np.abs(structure.betweenness - exact).max() < 0.05


def test_more_shortest_paths_than_a_float_can_count_spoil_nothing():
    layers = nx.Graph(
        (2 * n + a, 2 * n + 2 + b) for n in range(1100) for a in (0, 1) for b in (0, 1)
    )
    assert measured(layers)[1].betweenness.max() == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_fine_roles_find_the_planted_chiefs_and_envoys(seed):
    graph, chiefs, envoys = planted(seed)
    users, structure = measured(graph)
    roles = divide(structure, RbneimOptions(leaders=16 / 480, bridges=24 / 480), 0)
    named = dict(zip(users, (roles.names[role] for role in roles.of_user), strict=True))
    assert np.mean([named[user] == "leader" for user in chiefs]) >= 0.85
    assert np.mean([named[user] == "bridge" for user in envoys]) >= 0.85


def test_coarse_roles_put_chiefs_envoys_and_villagers_in_three_groups():
    graph, chiefs, envoys = planted()
    users, structure = measured(graph)
    roles = divide(structure, RbneimOptions(roles="coarse"), 0)
    group = dict(zip(users, roles.of_user, strict=True))
    assert {roles.names[group[user]] for user in chiefs} == {"group-1"}
    assert len({group[user] for user in envoys}) == 1
    assert np.mean([group[user] == 0 for user in set(users) - chiefs - envoys]) < 0.1


def test_the_embedding_finds_the_planted_villages_and_the_roles():
    graph, *_ = planted()
    users, structure = measured(graph)
    role = dict(zip(users, divide(structure, RbneimOptions(), 0).of_user, strict=True))
    model = trained(graph)
    assert separation(graph, model, lambda user: user // 60) > 0.85
    assert separation(graph, model, role.get) > 0.7


def test_walks_keep_to_ties_and_to_roles_and_first_steps_are_uniform():
    whole, rng = static(FIGURE_1), np.random.default_rng(0)
    ties, names = Ties.of(whole.graph), np.array(whole.ids.decode(), int)
    steps = walks.first_steps(ties, whole.ids.hashes(), 7000)
    assert np.unique(steps[0], return_counts=True)[1] == pytest.approx([1000] * 7, rel=0.1)
    for walk in names[walks.along_ties(ties, np.arange(15), steps[:, 0], 30, rng)]:
        assert nx.is_path(FIGURE_1, walk.tolist())
    walked = walks.within_roles(names % 3, np.arange(15), 100, rng)
    assert [set(walk) for walk in names[walked]] == [set(names[names % 3 == n % 3]) for n in names]


def test_the_embedding_is_kept_and_forgets_those_who_leave():
    graph, *_ = planted()
    first = trained(graph)
    before = first["vector"].copy()
    assert (trained(graph, first)["vector"] == before).all()

    later = graph.subgraph(range(420)).copy()
    later.add_edges_from((1000, villager) for villager in range(10, 20))
    second = trained(later, first)
    assert sorted(second["key"]) == sorted(static(later).ids.hashes())
    assert {len(column) for column in second.values()} == {421}
    assert (first["vector"] == before).all()
    old, new = rows_by_user(graph, first, "vector"), rows_by_user(later, second, "vector")
    unit = [similarity.directions(np.array([each[u] for u in range(420)])) for each in (old, new)]
    assert np.mean(np.sum(unit[0] * unit[1], axis=1)) > 0.8
    likeness = (unit[1] @ new[1000]).reshape(7, 60).mean(axis=1)
    assert likeness.argmax() == 0


def test_the_embedding_follows_a_graph_that_changes_bit_by_bit():
    old, new = (list(planted(seed)[0].edges) for seed in (0, 1))
    rng = np.random.default_rng(0)
    moved = rng.permutation(480).tolist()
    old = rng.permutation(old).tolist()
    new = rng.permutation([(moved[u], moved[v]) for u, v in new]).tolist()
    model = None
    for step in range(25):
        graph = nx.Graph(old[len(old) * step // 24 :] + new[: len(new) * step // 24])
        model = trained(graph, model)
    assert separation(graph, model, lambda user: moved.index(user) // 60) > 0.8


def test_similarity_shares_out_a_listeners_weight():
    matrix = np.zeros((5, 5))
    matrix[[0, 1, 2], 3], matrix[2, 4] = 0.2, 0.7
    unit = np.array([[1, 0], [0.6, 0.8], [0, 1], [1, 0], [1, 0]], np.float32)
    whole, half = (
        similarity.similarity_network(graph_of(matrix), unit, RbneimOptions(threshold=0.5, blend=b))
        for b in (1, 0.5)
    )
    assert whole.weights == pytest.approx([0.6 / 1.6, 0.6 * 0.6 / 1.6, 0, 0.7])
    assert half.weights == pytest.approx([0.2875, 0.2125, 0.1, 0.7])


def test_percolation_favours_large_components_and_refuses_large_graphs():
    unit = np.eye(3, dtype=np.float32)[[0, 0, 0, 0, 1, 2]]
    options = RbneimOptions(propagation=1, rounds=2)
    scores = similarity.percolation_scores(unit, options, np.random.default_rng(0))
    assert scores.tolist() == [-1, -1, -1, -1, -2, -2]
    assert len(select(FIGURE_1, 3, "rbneim", rbneim={"rule": "percolation"}).seeds) == 3
    with pytest.raises(ValueError, match="5,000 users at most"):
        select(nx.path_graph(5001), 3, "rbneim", rbneim={"rule": "percolation"})


def test_each_scenario_gets_its_own_seeds_with_their_roles():
    whole = static(nx.DiGraph((star, f"{star}{fan}") for star in "abc" for fan in range(5)))
    ids = whole.ids.decode()
    opinions = opinions_of(*([0.9 * (user == star) for user in ids] for star in "bc"))
    scenarios = [Scenario.ANY, Scenario.POSITIVE, Scenario.NEGATIVE]
    selector_input = SelectorInput(whole.ids, whole.graph, opinions, Measure.ATTENTION, scenarios)
    rankings = rbneim(selector_input, SelectionOptions(), {}).rankings.values()
    assert ["".join(ids[user] for user in each.users) for each in rankings] == ["abc", "b", "c"]
    assert [each.gains[0] for each in rankings] == pytest.approx([6, 5.5, 5.5])
    assert {role for each in rankings for role in each.roles} == {"leader"}


def test_on_the_papers_graphs_it_beats_the_paper_and_comes_close_to_sampling(needs):
    """`make bench` compares with IMM, which takes too long to build here."""
    shares = []
    for study in STUDIES.values():
        needs(GRAPHS / study.file)
        graph = study.graph()
        judge = Judge(graph, "lt")
        ours, best = (
            judge.spread(select(graph, study.k, name, model="lt").seeds, 500)
            for name in ("rbneim", "ris")
        )
        assert ours > study.papers_spread
        shares.append(ours / best)
    assert min(shares) >= 0.95
    assert np.mean(shares) >= 0.98
