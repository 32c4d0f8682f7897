"""Generated streams. A graph of m links has m / 5 users, and influencers follow rank^-0.7."""

import networkx as nx
import numpy as np

from tests.support import events

START_S = 1_700_006_400  # A whole number of days, so that hops line up with it.
HOP_S = 3600
HOPS = 24
WINDOW_OPTIONS = ("--window", "24h", "--hop", "1h")


def hops_of_links(links, hops, seed, users=None):
    """Return `hops` arrays of (influencer, listener) rows, all distinct, 24 to a graph."""
    rng, users = np.random.default_rng(seed), users or links // 5
    per_hop = -(-links // HOPS)
    weights = np.arange(1, users + 1) ** -0.7
    draws = int(per_hop * hops * (1.05 if users * 5 >= links else 1.2)) + 100
    influencers = rng.permutation(users)[rng.choice(users, draws, p=weights / weights.sum())]
    pairs = np.stack([influencers, rng.integers(users, size=draws)], axis=1)
    _, first = np.unique(pairs[:, 0] * users + pairs[:, 1], return_index=True)
    pairs = pairs[np.sort(first)]
    return np.split(pairs[pairs[:, 0] != pairs[:, 1]][: per_hop * hops], hops)


def stream(links, hops):
    """Return the records of so many hops, of which 24 hold that many links."""
    pairs = hops_of_links(links, hops, seed=1)
    return [row for hop, own in enumerate(pairs) for row in records(hop, own, opinions=True)]


def graph_of(hops):
    return nx.DiGraph((str(u), str(v)) for u, v in np.concatenate(hops).tolist())


def whole_windows(hops):
    """Return the snapshots that are past warming up, with opinions."""
    rows = [row for hop, pairs in enumerate(hops) for row in records(hop, pairs, opinions=True)]
    rows.append({"time": START_S + len(hops) * HOP_S, "kind": "post", "actor": "clock"})
    return events.snapshots(rows, events.windowing(HOPS * HOP_S, HOP_S))[HOPS - 1 : -1]


def records(hop, pairs, opinions=False):
    """Yield one event per link, with an id, in time order. A third may carry a sentiment."""
    for row, (influencer, listener) in enumerate(pairs.tolist()):
        time = START_S + hop * HOP_S + row * HOP_S // len(pairs)
        kind = (b"reply", b"repost", b"like")[row % 3]
        extra = (
            b',"sentiment":%.1f' % (listener % 19 / 10 - 0.9) if opinions and row % 3 == 0 else b""
        )
        yield b'{"id":"e%d-%d","time":%d,"kind":"%s","actor":"u%d","target":"u%d"%s}' % (
            *(hop, row, time, kind, listener, influencer, extra),
        )
