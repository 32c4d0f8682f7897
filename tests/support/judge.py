"""Public graphs as networkx and SciPy read them, and spread as cynetdiff simulates it."""

from typing import NamedTuple

import networkx as nx
import numpy as np
from cynetdiff.utils import networkx_to_ic_model, networkx_to_lt_model
from scipy.io import mmread

from tests.support.data import GRAPHS


class Study(NamedTuple):
    """A graph of the RbneIM paper, with the best LT spread in its Table 6."""

    file: str
    k: int
    papers_spread: float

    def graph(self):
        graph = read(self.file).to_undirected()
        if self.file == "ca-GrQc.txt":
            graph = graph.subgraph(max(nx.connected_components(graph), key=len)).copy()
        return graph


STUDIES = {
    "Dolphins": Study("dolphins.gml", 20, 51.92),
    "Caltech36": Study("socfb-Caltech36.mtx", 50, 585.4),
    "NetScience": Study("netscience.gml", 50, 317.2),
    "Cora": Study("cora.cites", 200, 1381.7),
    "GrQc": Study("ca-GrQc.txt", 200, 1202.3),
    "Government": Study("fb-pages-government.edges", 200, 3642.8),
}
SLASHDOT = "soc-Slashdot0902.txt.gz"


def read(file):
    """Return the file's directed links, with ids as text and no link to oneself."""
    path = GRAPHS / file
    if path.suffix == ".gml":
        links = nx.read_gml(path, label="id").to_directed().edges
    elif path.suffix == ".mtx":
        matrix = mmread(path)
        links = zip(matrix.row + 1, matrix.col + 1, strict=True)
    elif path.suffix == ".edges":
        links = np.loadtxt(path, int, delimiter=",", skiprows=1)
    else:
        links = nx.read_edgelist(path, create_using=nx.DiGraph).edges
    return nx.DiGraph((str(u), str(v)) for u, v in links if u != v)


def weighted_links(graph):
    """List (u, v, weight). A link without a weight gets 1 / the in-degree of v."""
    graph = graph.to_directed()
    return [(u, v, w or 1 / graph.in_degree(v)) for u, v, w in graph.edges(data="weight")]


class Judge:
    def __init__(self, graph, model):
        convert, key = {
            "ic": (networkx_to_ic_model, "activation_prob"),
            "lt": (networkx_to_lt_model, "influence"),
        }[model]
        directed = nx.DiGraph()
        # cynetdiff adds in single precision, and refuses a sum that rounds to above 1.
        directed.add_weighted_edges_from(
            ((u, v, weight * (1 - 1e-6)) for u, v, weight in weighted_links(graph)), key
        )
        self._model, self._numbers = convert(directed, rng=0)

    def spread(self, seeds, runs):
        numbers = [self._numbers[seed] for seed in seeds]
        return self._model.compute_marginal_gains(numbers, [], runs)[0]
