"""Snapshot parts made straight from matrices."""

import numpy as np
from scipy.sparse import csr_array

from swaywatch.consumers.graphs.links import links_of
from swaywatch.state.measures.opinions import Opinions
from swaywatch.state.snapshot import Graph
from swaywatch.state.static import StaticGraph


def graph_of(matrix):
    rows = csr_array(matrix)
    return Graph(
        rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data.astype(float)
    )


def opinions_of(positive, negative):
    return Opinions(
        np.array(positive, float), np.array(negative, float), np.ones(len(positive), int)
    )


def static(graph, weighted=False):
    return StaticGraph.of(links_of(graph, weighted))


def links(static_graph):
    """Return {(influencer, listener): weight}, by id."""
    graph, ids = static_graph.graph, static_graph.ids.decode()
    rows = zip(graph.influencers(), graph.listeners, graph.weights.tolist(), strict=True)
    return {(ids[u], ids[v]): weight for u, v, weight in rows}
