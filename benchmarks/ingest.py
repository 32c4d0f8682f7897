"""`run --until-end` on a backlog, against a bare poll loop, VADER alone, and the embedded log."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from kafka import KafkaConsumer, TopicPartition

from benchmarks import generated
from benchmarks.report import compare, time_command
from benchmarks.scoring import time_vader, unique_tweets
from tests.support.command import COMMAND, swaywatch
from tests.support.data import AIRLINE, HIGGS, why_absent

_PARTITIONS = 6
_RUNS = 3


def main(cluster):
    hops = generated.hops_of_links(500_000, generated.HOPS, seed=1)
    # All in one hop, so that this times ingest alone.
    records = list(generated.records(0, np.concatenate(hops)))
    _fill(cluster, "plain", records)
    _against_bare_loop(cluster, "plain", len(records), "in one window")
    if reason := why_absent(HIGGS):
        print(f"Skipped ingest of Higgs: {reason}")
    else:
        swaywatch("feed", HIGGS, "--bootstrap", cluster.bootstrap, "--prefix", "higgs")
        count = len(cluster.read("higgs.events"))
        _against_bare_loop(cluster, "higgs.events", count, "of Higgs, publishing every hour")
    _against_vader(cluster)


def on_both_logs(cluster):
    """The same files are fed to each, and the embedded log's time includes its tidying."""
    with tempfile.TemporaryDirectory() as folder:
        hops = generated.hops_of_links(500_000, generated.HOPS, seed=1)
        one_window, many_hops = Path(folder, "one.jsonl"), Path(folder, "many.jsonl")
        one_window.write_bytes(b"\n".join(generated.records(0, np.concatenate(hops))))
        many_hops.write_bytes(b"\n".join(generated.stream(100_000, 4 * generated.HOPS)))
        files = {"one window": one_window, "96 windows": many_hops, "Higgs": HIGGS}
        for number, (name, path) in enumerate(files.items()):
            if reason := why_absent(path):
                print(f"Skipped {name} on both logs: {reason}")
            else:
                _compare_logs(cluster, name, path, f"logs{number}", Path(folder, f"fed{number}"))


def _compare_logs(cluster, name, path, prefix, fed):
    feed, topic = (COMMAND, "feed", path, "--prefix", prefix), f"{prefix}.events"
    embedded_s = time_command(*feed, "--state", fed)
    kafka_s = time_command(*feed, "--bootstrap", cluster.bootstrap)
    compare(f"Feeding {name} to the embedded log", embedded_s, "Kafka", kafka_s, goal=1)
    count = len(cluster.read(topic))
    embedded_s, kafka_s = _medians(
        lambda run: _time_daemon(None, topic, run, count, fed),
        lambda run: _time_daemon(cluster, topic, run, count),
    )
    compare(f"Ingest of {name} from the embedded log", embedded_s, "Kafka", kafka_s, goal=1)


def _against_bare_loop(cluster, topic, count, detail):
    ours_s, bare_s = _medians(
        lambda run: _time_daemon(cluster, topic, run, count),
        lambda _: _time_bare_loop(cluster, topic, count),
    )
    compare(f"Ingest of {count:,} events {detail}", ours_s, "bare poll loop", bare_s, goal=0.5)


def _against_vader(cluster):
    if reason := why_absent(AIRLINE):
        print(f"Skipped ingest with text: {reason}")
        return
    texts = unique_tweets(4)
    event = {"time": generated.START_S, "kind": "reply", "target": "airline"}
    _fill(cluster, "text", [{**event, "actor": f"u{n}", "text": t} for n, t in enumerate(texts)])
    ours_s, vader_s = _medians(
        lambda run: _time_daemon(cluster, "text", run, len(texts)), lambda _: time_vader(texts)
    )
    compare(f"Ingest of {len(texts):,} unique texts", ours_s, "VADER alone", vader_s, goal=0.8)


def _fill(cluster, topic, records):
    cluster.create(topic, _PARTITIONS)
    cluster.spread(topic, records)


def _medians(ours, peer):
    return map(median, zip(*((ours(run), peer(run)) for run in range(_RUNS)), strict=True))


def _time_daemon(cluster, topic, run, count, fed=None):
    """Time from the log line that reading starts to the summary, after the last window."""
    with tempfile.TemporaryDirectory() as state:
        if fed:
            shutil.copy(fed / "log.db", state)
            os.sync()  # Else the daemon's first commit would wait for the copy.
        broker = () if fed else ("--bootstrap", cluster.bootstrap)
        command = [
            *(COMMAND, "run", "--until-end", *broker, "--topics", topic),
            *("--prefix", f"{topic}{run}", "--state", state, "--listen", "127.0.0.1:0"),
            *("--window", "6h", "--hop", "1h", "--selectors", "celf"),
        ]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
            lines = [(time.perf_counter(), line) for line in daemon.stderr]
    assert f"{count:,} accepted" in lines[-1][1], lines
    return lines[-1][0] - next(at for at, line in lines if "Reading" in line)


def _time_bare_loop(cluster, topic, count):
    consumer = KafkaConsumer(
        bootstrap_servers=cluster.bootstrap,
        auto_offset_reset="earliest",
        max_poll_records=5000,
        metrics_enabled=False,
    )
    consumer.assign([TopicPartition(topic, number) for number in range(_PARTITIONS)])
    began = time.perf_counter()
    while count:
        count -= sum(map(len, consumer.poll(100).values()))
    elapsed = time.perf_counter() - began
    consumer.close()
    return elapsed
