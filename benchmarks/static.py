"""`select` against pynetim's IMM, in time and in IC spread as cynetdiff simulates it."""

import json
import tempfile
import time
from pathlib import Path
from statistics import median

import networkx as nx

from benchmarks import generated
from benchmarks.peer import imm
from benchmarks.report import compare
from swaywatch.selection import select
from tests.support import judge
from tests.support.command import swaywatch
from tests.support.data import GRAPHS, why_absent

_K = 50
_RUNS = 2000
# Selector: the goals for spread and for speed.
_GOALS = {"celf": (0.97, 50), "ris": (0.99, 5)}


def main():
    if reason := why_absent(GRAPHS / judge.SLASHDOT):
        print(f"Skipped Slashdot: {reason}")
    else:
        _race("Slashdot", judge.read(judge.SLASHDOT), GRAPHS / judge.SLASHDOT)
    for links in (100_000, 1_000_000):
        graph = generated.graph_of(generated.hops_of_links(links, generated.HOPS, seed=links))
        with tempfile.TemporaryDirectory() as folder:
            nx.write_edgelist(graph, Path(folder, "graph"), data=False)
            _race(f"{links:,} links", graph, Path(folder, "graph"))


def _race(name, graph, path):
    seeds, imm_s = imm(graph, _K, "ic")
    simulator = judge.Judge(graph, "ic")
    imm_spread = simulator.spread(seeds, _RUNS)
    for selector, (spread_goal, speed_goal) in _GOALS.items():
        runs = [_timed(swaywatch, "select", path, "--json", "--selectors", selector) for _ in "abc"]
        results = [json.loads(done.stdout) for done, _ in runs]
        select_s = median(each["seconds"]["select"] for each in results)
        compare(f"{selector}, {name}", select_s, "IMM", imm_s, speed_goal)
        share = simulator.spread([each["user"] for each in results[0]["seeds"]], _RUNS) / imm_spread
        verdict = "met" if share >= spread_goal else "MISSED"
        command_s = median(seconds for _, seconds in runs)
        python_s = median(_timed(select, graph, _K, selector)[1] for _ in "abc")
        print(
            f"  spread {share:.1%} of IMM's {imm_spread:,.0f} (goal {spread_goal:.0%}, {verdict}); "
            f"whole command {command_s:.2f} s; from networkx {python_s:.2f} s",
            flush=True,
        )


def _timed(work, *arguments):
    began = time.perf_counter()
    return work(*arguments), time.perf_counter() - began
