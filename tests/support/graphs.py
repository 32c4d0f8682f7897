"""Snapshot parts made straight from matrices."""

import numpy as np
from scipy.sparse import csr_array

from swaywatch.state.opinions import Opinions
from swaywatch.state.snapshot import Graph


def graph_of(matrix):
    rows = csr_array(matrix)
    return Graph(
        rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data.astype(float)
    )


def opinions_of(positive, negative):
    return Opinions(
        np.array(positive, float), np.array(negative, float), np.ones(len(positive), int)
    )
