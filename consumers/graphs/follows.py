"""A standing follower graph, from a file of `follower followed` lines."""

from collections.abc import Callable

import numpy as np

from swaywatch.consumers.base.arrays import Hashes
from swaywatch.consumers.graphs.graph_files import read_graph


def read_follows(path: str, on_progress: Callable[[int], None]) -> tuple[Hashes, Hashes]:
    """Return the hashed ids of those who are followed, and of their followers."""
    links = read_graph(path, weighted=False, on_progress=on_progress)
    keys = links.ids.handle_hashes()
    first, second = keys[links.influencers], keys[links.listeners]
    if links.undirected:
        return np.concatenate([first, second]), np.concatenate([second, first])
    return (first, second) if links.by_role else (second, first)
