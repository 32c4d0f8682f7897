"""The script that a user would write: a networkx graph and PageRank for each window of Higgs."""

import gzip
import json
import sys
from bisect import bisect_left
from heapq import nlargest

import networkx as nx

WINDOW_S, HOP_S, K = 6 * 3600, 3600, 50

with gzip.open(sys.argv[1], "rt") as lines:
    rows = sorted((int(time), actor, target) for actor, target, time, _ in map(str.split, lines))
times = [row[0] for row in rows]
for end in range((times[0] // HOP_S + 1) * HOP_S, times[-1] + HOP_S + 1, HOP_S):
    window = rows[bisect_left(times, end - WINDOW_S) : bisect_left(times, end)]
    graph = nx.DiGraph()
    graph.add_edges_from((actor, target) for _, actor, target in window if actor != target)
    ranks = nx.pagerank(graph)
    print(json.dumps({"end": end, "seeds": nlargest(K, ranks, key=ranks.get)}))
