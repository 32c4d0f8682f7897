"""LS-Clique at 70,000 users and a million links, and forecast beside it."""

import os
import time
from statistics import median

import networkx as nx
import numpy as np

from benchmarks import generated
from benchmarks.memory import peak_megabytes
from benchmarks.peer import imm
from benchmarks.report import compare
from swaywatch.daemon.engine.lanes import timed_selection
from swaywatch.daemon.engine.workers import Worker
from swaywatch.selection.choices import Scenario, SelectorName
from swaywatch.selection.inputs.rehearsal import rehearse
from swaywatch.selection.inputs.selector_input import SelectorInput
from swaywatch.selection.ls_clique.selector import clique_scores, predictor_in
from swaywatch.selection.options import SelectionOptions

_USERS, _LINKS = 70_000, 1_000_000
_TAUGHT_WINDOWS, _TIMED_WINDOWS = 3, 3
_SCENARIOS = [Scenario.ANY, Scenario.POSITIVE, Scenario.NEGATIVE]


def main():
    windows = stream()
    graph = windows[-1].graph
    plain = nx.DiGraph(zip(graph.influencers().tolist(), graph.listeners.tolist(), strict=True))
    size = f"{windows[-1].linked_users:,} users and {graph.links:,} links"
    _time_cliques(graph, plain.to_undirected(), size)
    _, imm_s = imm(plain, 50, "ic")
    for name in (SelectorName.LS_CLIQUE, SelectorName.FORECAST):
        with Worker() as worker:
            options, model, timings = SelectionOptions(), {}, []
            worker.submit(rehearse, name, options).result()
            for window in windows:
                began = time.perf_counter()
                job = worker.submit(
                    timed_selection, name, SelectorInput.of(window, _SCENARIOS), options, model
                )
                model = job.result()[0].model
                timings.append(time.perf_counter() - began)
                if name is SelectorName.LS_CLIQUE and len(timings) > _TAUGHT_WINDOWS:
                    assert predictor_in(model).has_learned, "or the costly stages would not run"
            megabytes = peak_megabytes(worker.submit(os.getpid).result())
        compare(f"A window of {name}", median(timings[_TAUGHT_WINDOWS:]), "IMM", imm_s, goal=0.5)
        print(f"Peak memory of its worker: {megabytes:.0f} MB")


def stream():
    """Each hop also repeats a tenth of the hop before, so that there is something to learn."""
    count = generated.HOPS + _TAUGHT_WINDOWS + _TIMED_WINDOWS - 1
    hops = generated.hops_of_links(_LINKS, count, seed=_USERS, users=_USERS)
    repeats = [np.empty((0, 2), int), *(pairs[::10] for pairs in hops[:-1])]
    return generated.whole_windows(
        [np.concatenate(both) for both in zip(hops, repeats, strict=True)]
    )


def _time_cliques(graph, undirected, size):
    timings = []
    for _ in range(4):  # The first loads the kernels.
        began = time.perf_counter()
        clique_scores(graph)
        timings.append(time.perf_counter() - began)
    began = time.perf_counter()
    for _ in nx.find_cliques(undirected):
        pass
    peer_s = time.perf_counter() - began
    compare(f"Cliques of {size}", median(timings[1:]), "find_cliques", peer_s, goal=10)
