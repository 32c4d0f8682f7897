"""LT spread on the six graphs of the RbneIM paper, as cynetdiff simulates it."""

from statistics import mean

from benchmarks.peer import imm
from swaywatch.selection import select
from tests.support.data import GRAPHS, why_absent
from tests.support.judge import STUDIES, Judge

_RUNS = 5000
_CONTESTANTS = {
    "rbneim": ("rbneim", {}),
    "equal weights (blend=0)": ("rbneim", {"blend": 0}),
    "similarity alone (blend=1)": ("rbneim", {"blend": 1}),
    "roles=coarse": ("rbneim", {"roles": "coarse"}),
    "ls-clique": ("ls-clique", {}),
    "ris": ("ris", {}),
    "pagerank": ("pagerank", {}),
    "leaderboard": ("leaderboard", {}),
}


def main():
    for study in STUDIES.values():
        if reason := why_absent(GRAPHS / study.file):
            return print(f"Skipped the six graphs: {reason}")
    columns = [_spreads(study) for study in STUDIES.values()]
    print("| |", " | ".join(f"{name}, {s.k}" for name, s in STUDIES.items()), "| of IMM | worst |")
    for row in columns[0]:
        shares = [column[row] / column["IMM"] for column in columns]
        cells = " | ".join(f"{column[row]:,.1f}" for column in columns)
        print(f"| {row} | {cells} | {mean(shares):.1%} | {min(shares):.1%} |", flush=True)
    return None


def _spreads(study):
    graph = study.graph()
    seeds = {"IMM": imm(graph, study.k, "lt")[0]}
    for name, (selector, settings) in _CONTESTANTS.items():
        seeds[name] = select(graph, study.k, selector, model="lt", rbneim=settings).seeds
    judge = Judge(graph, "lt")
    spreads = {name: judge.spread(chosen, _RUNS) for name, chosen in seeds.items()}
    return {**spreads, "the paper's Table 6": study.papers_spread}
