"""The best static tool: pynetim's IMM, with ε = 0.1 and weights 1 / in-degree."""

import time
from statistics import median

from tests.support.judge import weighted_links

_TOO_SLOW_TO_REPEAT_S = 30


def imm(graph, k, model):
    """Return the seeds of the first run, and the median seconds of three without loading."""
    import pynetim

    nodes, links = list(graph), weighted_links(graph)
    numbers = {node: number for number, node in enumerate(nodes)}
    loaded = pynetim.IMGraph(
        [(numbers[u], numbers[v]) for u, v, _ in links], [w for *_, w in links], renumber=False
    )
    chosen, timings = [], []
    while len(timings) < 3 and sum(timings) < _TOO_SLOW_TO_REPEAT_S:
        algorithm = pynetim.IMMAlgorithm(
            loaded, model.upper(), epsilon=0.1, random_seed=len(chosen)
        )
        began = time.perf_counter()
        chosen.append(algorithm.run(k))
        timings.append(time.perf_counter() - began)
    return [nodes[number] for number in chosen[0]], median(timings)
