"""`select` from Python."""

import doctest

import networkx as nx
import pytest

from swaywatch.selection import select, static
from swaywatch.selection.choices import SelectorName
from swaywatch.selection.pagerank import scores_of
from tests.support import graphs
from tests.support.data import SOAK

every_selector = pytest.mark.parametrize(
    "selector", [each for each in SelectorName if each != "forecast"]
)


def test_the_example_in_the_docstring():
    assert doctest.testmod(static) == (0, 2)


@every_selector
@pytest.mark.parametrize("graph", [nx.Graph(), nx.empty_graph(3), nx.DiGraph([(1, 1)])])
def test_a_graph_without_links_has_no_seeds(selector, graph):
    chosen = select(graph, 3, selector, evaluate=True)
    assert (chosen.seeds, chosen.spread, chosen.simulated.mean) == ([], 0, 0)


@every_selector
@pytest.mark.parametrize("roles", ["fine", "coarse"])
def test_one_link_has_one_seed_however_large_k_is(selector, roles):
    graph = nx.DiGraph([(("z", 1), 0)])
    chosen = select(graph, 10**30, selector, evaluate=True, rbneim={"roles": roles})
    assert (chosen.seeds, chosen.gains, chosen.simulated.mean) == ([("z", 1)], [2], 2)


@every_selector
@pytest.mark.parametrize("shape", ["outward", "undirected", "inward"])
def test_a_star_of_100_000(selector, shape):
    star = nx.DiGraph(("hub", leaf) for leaf in range(100_000))
    graph = star.reverse(copy=False) if shape == "inward" else star
    # RbneIM's full training takes ten seconds here.
    settings = {} if SOAK else {"walks": 1, "length": 2}
    chosen = select(graph, 3, selector, undirected=shape == "undirected", rbneim=settings)
    if shape == "inward":
        assert "hub" not in chosen.seeds
        assert chosen.gains == pytest.approx([1.00001] * 3)
    else:
        assert chosen.seeds[0] == "hub"
        assert chosen.spread == pytest.approx(100_001)


@every_selector
def test_the_order_of_nodes_and_edges_changes_nothing(selector):
    graph = nx.les_miserables_graph()
    shuffled = nx.Graph(sorted(graph.edges, key=lambda edge: edge[1], reverse=True))
    assert select(graph, 8, selector) == select(shuffled, 8, selector)


def test_pagerank_equals_that_of_networkx_with_the_links_turned():
    graph = nx.gnm_random_graph(60, 150, seed=1, directed=True)
    whole, theirs = graphs.static(graph), nx.pagerank(graph.reverse(), tol=1e-13, max_iter=500)
    scores = scores_of(whole.graph)
    assert scores / scores.sum() == pytest.approx([theirs[int(u)] for u in whole.ids.decode()])
    assert select(graph, 5, "pagerank").seeds == sorted(theirs, key=theirs.get, reverse=True)[:5]


def test_weights_are_read_only_when_asked_for():
    graph = nx.MultiDiGraph()
    graph.add_weighted_edges_from([("a", "x", 0.1), ("a", "y", 0.1), *[("b", "z", 0.9)] * 2])
    assert select(graph, 1).seeds == ["a"]
    assert select(graph, 2, weighted=True).gains == pytest.approx([1.9, 1.2])


@pytest.mark.parametrize(
    ("edges", "options", "words"),
    [
        ([], {"k": 0}, "k 0 should be greater than or equal to 1"),
        ([], {"selector": "magic"}, "'magic' is not one of celf, rbneim"),
        ([], {"modle": "lt"}, "unknown key 'modle'; the nearest known one is 'model'"),
        ([], {"rbneim": {"walks": 0}}, "rbneim walks 0 should be greater"),
        ([(1, "1", 1)], {}, "Two nodes are both written '1'"),
        ([(1, 2, 3)], {"weighted": True}, "from 1 to 2 has the weight 3, which is not a prob"),
        ([(1, 2, None)], {"weighted": True}, "from 1 to 2 has no weight"),
        ([(1, 2, 0.1), (1, 2, 0.2)], {"weighted": True}, "the weights 0.1 and 0.2"),
        ([(1, 3, 0.9), (2, 3, 0.9)], {"weighted": True, "model": "lt"}, "into 3 add up to 1.8"),
    ],
)
def test_a_mistake_names_its_cause(edges, options, words):
    graph = nx.MultiDiGraph()
    graph.add_weighted_edges_from(edges)
    with pytest.raises(ValueError, match=words):
        select(graph, **options)
