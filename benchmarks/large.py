"""Closing a window at a million links and at ten million: the engine alone, with CELF.

It leaves out Kafka, through which ten million events take many minutes to send.
"""

import os
import time
from multiprocessing import get_context
from statistics import median

import numpy as np

from benchmarks import generated
from benchmarks.memory import peak_megabytes
from swaywatch.consumers.batch import UNSCORED, Batch, Events, Origin
from swaywatch.consumers.event import Kind
from swaywatch.consumers.source import Poll
from swaywatch.consumers.strings import Strings
from swaywatch.consumers.times import SECOND
from swaywatch.daemon.engine import Engine
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.status import Status

_TIMED_HOPS = 3
_ORIGIN = Origin("generated")


def main():
    figures = []
    for links in (1_000_000, 10_000_000):
        with get_context("spawn").Pool(1) as pool:
            figures.append(pool.apply(_measure, [links]))
        print("Closing {:,} links: {:.2f} s, {:,.0f} MB".format(links, *figures[-1]), flush=True)
    time_ratio, memory_ratio = (large / small for small, large in zip(*figures, strict=True))
    print(f"{time_ratio:.1f} times the time (goal 20), {memory_ratio:.1f} the memory (goal 12)")


class _Ends:
    """Both ends of the engine. Each poll gives a hop, and so closes the one before."""

    def __init__(self, links):
        hops = generated.hops_of_links(links, generated.HOPS + _TIMED_HOPS, seed=links)
        self._hops = enumerate(hops)
        self._users = Strings.encoded(f"u{n}" for n in range(links // 5))
        self.latencies = []

    def poll(self, ahead):
        hop, pairs = next(self._hops, (None, None))
        if pairs is None:
            return None
        rows = np.arange(len(pairs))
        times = (generated.START_S + (hop + rows / len(rows)) * generated.HOP_S) * SECOND
        stances = (pairs[:, 1] % 19 - 9) * 100_000
        shares = (np.where(rows % 3, UNSCORED, side.clip(0)) for side in (stances, -stances))
        events = Events.of(
            times.astype(np.int64),
            np.uint8([Kind.REPLY, Kind.REPOST, Kind.LIKE])[rows % 3],
            self._users.take(pairs[:, 1].copy()),
            target=self._users.take(pairs[:, 0].copy()),
            id=np.random.default_rng(hop).integers(1, 2**63, len(rows), np.uint64),
            **{
                n: s.astype(np.int32) for n, s in zip(("positive", "negative"), shares, strict=True)
            },
        )
        self._began = time.perf_counter()
        return Poll([_ORIGIN], {_ORIGIN: Batch(events)})

    def publish(self, sets, shifts):
        if not sets[0].partial:
            self.latencies.append(time.perf_counter() - self._began)


def _measure(links):
    ends = _Ends(links)
    Engine(Settings(window="24h", hop="1h"), ends, Status()).run(ends)
    return median(ends.latencies[-_TIMED_HOPS:]), peak_megabytes(os.getpid())
