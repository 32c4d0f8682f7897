"""From the event that closes a window to its published CELF sets, against pynetim's IMM."""

import json
import time
from itertools import islice
from statistics import median

from benchmarks import generated
from benchmarks.memory import peak_megabytes
from benchmarks.peer import imm
from benchmarks.report import compare
from tests.support.command import serving
from tests.support.kafka import wait_until

_TIMED_HOPS = 5
_PARTITIONS = 6


def main(cluster):
    for links in (100_000, 1_000_000):
        hops = generated.hops_of_links(links, generated.HOPS + _TIMED_HOPS, seed=links)
        latency_s, live_links, megabytes = _time_daemon(cluster, f"window{links}", hops)
        _, imm_s = imm(generated.graph_of(hops[-generated.HOPS :]), 50, "ic")
        compare(
            f"Close to publish, {live_links:,} links",
            latency_s,
            "IMM",
            imm_s,
            goal=20 if links > 100_000 else 10,
        )
        print("Peak MB of that daemon, and of each worker:", *map(round, megabytes), flush=True)


def ten_times(cluster):
    """With CELF alone, since the slow selectors' workers would take twice its memory again."""
    figures = []
    for links in (1_000_000, 10_000_000):
        hops = generated.hops_of_links(links, generated.HOPS + _TIMED_HOPS, seed=links)
        latency_s, _, megabytes = _time_daemon(
            cluster, f"large{links}", hops, "--selectors", "celf"
        )
        figures.append((latency_s, sum(megabytes)))
        print("Closing {:,} links: {:.2f} s, {:,.0f} MB".format(links, *figures[-1]), flush=True)
    time_ratio, memory_ratio = (large / small for small, large in zip(*figures, strict=True))
    print(f"{time_ratio:.1f} times the time (goal 20), {memory_ratio:.1f} the memory (goal 12)")


def _time_daemon(cluster, prefix, hops, *selectors):
    topic, latencies, sent = f"{prefix}.events", [], 0
    cluster.create(topic, _PARTITIONS)
    options = ("--bootstrap", cluster.bootstrap, "--prefix", prefix, *generated.WINDOW_OPTIONS)
    with (
        serving("run", *options, *selectors) as daemon,
        cluster.consumer(f"{prefix}.seeds") as seeds,
    ):
        closer = cluster.producer(**{"linger.ms": 1})
        closer.list_topics(topic, timeout=30)
        for hop, pairs in enumerate(hops):
            records = list(generated.records(hop, pairs, opinions=True))
            cluster.spread(topic, records)
            sent += len(records)
            wait_until(lambda n=sent: daemon.metric("swaywatch_events_total") >= n, "all is read")

            closing_time = generated.START_S + (hop + 1) * generated.HOP_S + 30
            post = json.dumps({"time": closing_time, "kind": "post", "actor": "clock"})
            began = time.perf_counter()
            for partition in [*range(_PARTITIONS)] * 3:
                closer.produce(topic, post, partition=partition)
                sent += 1
            closer.flush(30)
            sets = list(islice(_celf_messages(seeds), 3))
            latencies.append(time.perf_counter() - began)
            published = [json.loads(each.value()) for each in sets]
        assert all(len(each["seeds"]) == 50 for each in published)
        links = published[0]["graph"]["links"]
        assert links == generated.HOPS * len(hops[0])
        return (
            median(latencies[-_TIMED_HOPS:]),
            links,
            [peak_megabytes(pid) for pid in (daemon.process.pid, *daemon.workers())],
        )


def _celf_messages(consumer):
    """RbneIM's come in between."""
    while True:
        message = consumer.poll(120)
        if b"/celf/" in message.key():
            yield message
