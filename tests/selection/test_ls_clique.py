import math
import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import wilcoxon
from sklearn.metrics import adjusted_rand_score

from swaywatch.selection import select
from swaywatch.selection.choices import Scenario
from swaywatch.selection.inputs.history import History, Tallies
from swaywatch.selection.inputs.selector_input import SelectorInput
from swaywatch.selection.inputs.ties import Ties
from swaywatch.selection.ls_clique import cliques, features
from swaywatch.selection.ls_clique.communities import signed_rank_p
from swaywatch.selection.ls_clique.lstm import Lstm
from swaywatch.selection.ls_clique.selector import circles_of, ls_clique, predictor_in
from swaywatch.selection.options import LsCliqueOptions, SelectionOptions
from swaywatch.selection.reach.audiences import cover
from swaywatch.state.window import pairs
from tests.support.data import GRAPHS
from tests.support.events import event, snapshots, windowing
from tests.support.foresight import HEURISTICS, STREAMS, average_precisions
from tests.support.graphs import graph_of, static
from tests.support.judge import STUDIES


@pytest.mark.parametrize("slope", [0.25, None], ids=["parametric", "tanh"])
@settings(max_examples=10)
@given(seed=st.integers(0, 2**31))
def test_the_lstms_gradients_match_finite_differences(slope, seed):
    rng, network = np.random.default_rng(seed), Lstm(features=4, hidden=3, slope=slope)
    weights, inputs = 2 * network.start(rng).astype(float), rng.normal(size=(3, 4, 9))
    linked, shift = rng.integers(2, size=9), rng.normal(size=9)

    def loss(at):
        logits = network.logits(at, inputs) + shift
        return np.mean(np.logaddexp(0, logits) - linked * logits)

    slopes = [(loss(weights + h) - loss(weights - h)) / 2e-7 for h in 1e-7 * np.eye(len(weights))]
    assert network.gradient(weights, inputs, linked, shift) == pytest.approx(slopes, abs=1e-7)


def test_the_activation_of_equation_19():
    activated = Lstm(1, 1, slope=0.25).activate(np.array([-8.0, 0, 2]))
    assert activated == pytest.approx([-2, 0, math.tanh(2)])


def largest(graph):
    whole = static(graph)
    ties = Ties.of(whole.graph)
    users = map(int, whole.ids.take(ties.users).decode())
    return dict(zip(users, cliques.largest_cliques(ties), strict=True))


@given(st.integers(0, 2**31), st.integers(2, 24), st.sampled_from([0.1, 0.5, 0.8]))
def test_largest_cliques_equal_those_of_networkx(seed, users, density):
    graph = nx.Graph([(0, 1), *nx.gnp_random_graph(users, density, seed).edges])
    assert largest(graph) == nx.node_clique_number(graph)


def test_cliques_among_more_neighbours_than_one_word_holds():
    graph = nx.gnp_random_graph(260, 0.3, seed=0)
    assert largest(graph) == nx.node_clique_number(graph)


def test_a_search_that_runs_out_of_work_never_overstates(monkeypatch):
    graph = nx.gnp_random_graph(80, 0.6, seed=0)
    monkeypatch.setattr(cliques, "WORK_PER_TIE", 1)
    exact, found = nx.node_clique_number(graph), largest(graph)
    assert found != exact
    assert all(2 < found[user] <= exact[user] for user in graph)


def test_moon_and_mosers_graph_with_three_to_the_hundredth_cliques():
    graph = nx.complete_multipartite_graph(*[3] * 100)
    assert set(largest(graph).values()) == {100}
    assert len(set(select(graph, 10, "ls-clique").seeds)) == 10


def test_a_clique_counts_but_its_members_are_not_picked_over_and_over():
    graph = nx.complete_graph(4)
    graph.add_edges_from((hub, f"{hub}{fan}") for hub in "xy" for fan in range(2))
    chosen = select(graph, 3, "ls-clique").seeds
    assert chosen == [0, "x", "y"]


@given(st.integers(0, 2**31), st.integers(1, 12), st.booleans())
def test_covering_audiences_equals_plain_greedy(seed, k, count_self):
    rng = np.random.default_rng(seed)
    matrix = rng.random((10, 10)) * (rng.random((10, 10)) < 0.3) * (1 - np.eye(10))
    elsewhere, boost = rng.random((2, 10)) * (rng.random((2, 10)) < 0.8)
    expected, uncovered, left = [], np.ones(10), boost.copy()
    while len(expected) < k:
        gains = left * (elsewhere + count_self * uncovered + matrix @ uncovered)
        if not gains.any():
            break
        expected.append(best := gains.argmax())
        uncovered *= 1 - matrix[best]
        uncovered[best] *= not count_self
        left[best] = 0
    assert cover(graph_of(matrix), elsewhere, boost, k, count_self).tolist() == expected


@given(st.integers(0, 2**31))
def test_the_signed_rank_test_equals_scipys(seed):
    differences = np.random.default_rng(seed).normal(0.3, 1, 5 + seed % 50)
    theirs = wilcoxon(differences, alternative="greater", method="approx").pvalue
    assert signed_rank_p(differences) == pytest.approx(theirs)


@pytest.mark.parametrize("seed", [2, 3])
@pytest.mark.parametrize(
    ("sizes", "inside", "outside"),
    [([50] * 4, 0.3, 0.01), ([100] * 12, 0.08, 0.001), ([400, 200, 100, 40], 0.15, 0.003)],
)
def test_communities_are_recovered_from_too_many_clusters(sizes, inside, outside, seed):
    graph = nx.random_partition_graph(sizes, inside, outside, seed)
    chosen = select(graph, len(graph), "ls-clique", ls_clique={"communities": 40})
    planted = [graph.nodes[user]["block"] for user in chosen.seeds]
    assert len(planted) > 0.99 * len(graph)
    assert adjusted_rand_score(planted, chosen.communities) >= 0.9


def test_a_graph_without_communities_has_one():
    assert set(select(nx.gnm_random_graph(600, 4000, seed=0), 600, "ls-clique").communities) == {1}


def test_hashtags_divide_users_whom_links_do_not():
    graph = nx.gnm_random_graph(300, 2000, seed=0)
    events = [event(0, "like", u, v) for u, v in graph.edges]
    events += [event(1, "post", u, text=f"On #{('Tea', 'rust')[u % 2]}") for u in graph]
    [window] = snapshots(events)
    arguments = window.ids.hashes(), LsCliqueOptions(), np.random.default_rng(0)
    found = circles_of(SelectorInput.of(window, []), *arguments).community
    assert adjusted_rand_score([int(u) % 2 for u in window.ids.decode()], found) >= 0.9


def described(events, links):
    """Return the features of each (influencer, listener) by name."""
    [window] = snapshots(events, windowing(10, 10))
    history = History.of(window.ids.hashes(), window.activity)
    moment = features.Moment(history, Tallies.of(history))
    number = window.ids.decode().index
    wanted = pairs.pair(*np.array([(number(str(u)), number(str(v))) for u, v in links]).T)
    rows = moment.describe(wanted, moment.meet(wanted), np.zeros((2, len(links))))
    return dict(zip(features.NAMES, rows, strict=True))


def count_of(feature):
    return np.expm1(3 * feature) / 4


@given(st.integers(0, 2**31))
def test_topological_and_path_features_equal_those_of_networkx(seed):
    graph = nx.DiGraph(nx.gnm_random_graph(9, 1 + seed % 30, seed, directed=True).edges)
    plain, links = graph.to_undirected(), [(u, v) for u in graph for v in graph if u != v]
    ours = described([event(0, "like", v, u) for u, v in graph.edges], links)
    common = np.array([len(nx.common_neighbors(plain, u, v)) for u, v in links])
    products = np.array([p for *_, p in nx.preferential_attachment(plain, links)])
    distances = dict(nx.all_pairs_shortest_path_length(plain, cutoff=2))
    for name, expected in {
        "common neighbours": common,
        "Adamic-Adar": [index for *_, index in nx.adamic_adar_index(plain, links)],
        "paths": [len(graph.succ[u].keys() & graph.pred[v].keys()) for u, v in links],
        "acts, plain": [int(graph.has_edge(u, v)) for u, v in links],
        "acts back, plain": [int(graph.has_edge(v, u)) for u, v in links],
    }.items():
        assert count_of(ours[name]) == pytest.approx(expected, rel=1e-5)
    assert ours["cosine"] == pytest.approx(common / np.sqrt(products))
    assert np.expm1(4 * ours["preferential attachment"]) == pytest.approx(products)
    assert (ours["distance"] + 2).tolist() == [distances[u].get(v, 3) for u, v in links]


def test_link_importance_and_layers_worked_out_by_hand():
    acts = [("like", "a"), ("reply", "a"), ("repost", "a"), ("like", "b"), ("reply", "b")]
    events = [event(0, kind, "v", star) for kind, star in acts] + [event(0, "like", "w", "a")]
    ours = described(events, [("a", "v"), ("b", "w")])
    importance = np.sinh(2 * ours["link importance"]) / 6
    assert importance == pytest.approx([3 / 6 - 4 * 5 / 36, 0 - 2 * 1 / 36])
    assert (2 * ours["influencer's reach over layers"]).tolist() == [features.CORE, features.GLOBAL]
    assert (2 * ours["listener's reach over layers"]).tolist() == [features.CORE, features.LOCAL]
    assert ours["weighted activity ratio"] == pytest.approx([0.6, 0])


def test_the_observed_graph_stands_until_it_has_learned_who_answers():
    # Each hop, a caller greets 30 strangers, who all answer in the next. A star's fans come once.
    rng, events = random.Random(0), []
    for hop in range(12):
        events += [event(10 * hop, "like", f"fan{hop}-{n}", f"star{hop}") for n in range(20)]
        events.append(event(10 * hop, "like", f"fan{hop}", f"caller{hop}"))
        for n in range(30):
            ends = f"caller{hop}", f"guest{hop}-{n}"
            events.append(event(10 * hop + rng.randrange(10), "mention", *ends))
            events.append(event(10 * hop + 10, "reply", *ends[::-1]))
    model, leaders = {}, []
    for window in snapshots(sorted(events, key=lambda each: each["time"]), windowing(10, 10))[:12]:
        rankings, model = ls_clique(
            SelectorInput.of(window, [Scenario.ANY]), SelectionOptions(k=1), model
        )
        leaders.append(
            (predictor_in(model).has_learned, *window.ids.take(rankings["any"].users).decode())
        )
    assert leaders[0] == (False, "star0")
    assert leaders[-1] == (True, "caller11")


def test_a_set_is_filled_even_where_only_regulars_ever_return():
    events = [
        event(10 * hop, "like", f"fan{n}", f"star{n % 3}") for hop in range(20) for n in range(30)
    ]
    events += [
        event(10 * hop, "like", f"x{hop}", f"once{hop}-{n}") for hop in range(20) for n in range(9)
    ]
    model = {}
    for window in snapshots(sorted(events, key=lambda each: each["time"])):
        rankings, model = ls_clique(
            SelectorInput.of(window, [Scenario.ANY]), SelectionOptions(k=10), model
        )
    assert (predictor_in(model).has_learned, len(rankings["any"].users)) == (True, 10)


def test_links_are_predicted_better_than_by_any_heuristic():
    stream = STREAMS["CollegeMsg"]
    if reason := stream.why_absent():
        pytest.skip(reason)
    scores = average_precisions(stream.windows())
    for links in ("repeated", "new"):
        assert scores[links]["PPT-LSTM"] > max(scores[links][name] for name in HEURISTICS)


def test_on_six_graphs_it_comes_close_to_sampling(needs):
    shares = []
    for study in STUDIES.values():
        needs(GRAPHS / study.file)
        graph = study.graph()
        ours, best = (
            select(graph, study.k, name, model="lt", evaluate=True).simulated.mean
            for name in ("ls-clique", "ris")
        )
        shares.append(ours / best)
    assert np.mean(shares) >= 0.95
