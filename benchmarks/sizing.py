"""Processor time per event of each stage, for the sizing page. A third of the events have text."""

import json
import resource
import subprocess
import tempfile

from benchmarks import generated
from benchmarks.scoring import unique_tweets
from tests.support.command import COMMAND
from tests.support.data import AIRLINE, why_absent

_SIZES = (3000, 600_000)


def main(cluster):
    if reason := why_absent(AIRLINE):
        print(f"Skipped sizing: {reason}")
        return
    (few, small), (many, large) = (_costs(cluster, links) for links in _SIZES)
    for stage, cost_s in large.items():
        each_s = (cost_s - small[stage]) / (many - few)  # Takes off the start.
        print(f"{stage}: {each_s * 1e6:.1f} µs an event, {1 / each_s:,.0f} a second on one core")


def _costs(cluster, links):
    texts, records = iter(unique_tweets(15)), []
    for record in map(json.loads, generated.stream(links, generated.HOPS)):
        has_text = record.pop("sentiment", None) is not None
        records.append({**record, "text": next(texts)} if has_text else record)
    topic = f"sizing{links}.events"
    cluster.create(topic, 6)
    cluster.spread(topic, records)
    kafka = "--until-end", "--bootstrap", cluster.bootstrap, "--topics", topic

    def run(prefix, *more):
        with tempfile.TemporaryDirectory() as state:
            options = "--state", state, "--listen", "127.0.0.1:0", "--selectors", "celf"
            return _cost(
                "run", *kafka, "--prefix", prefix, *options, *generated.WINDOW_OPTIONS, *more
            )

    return len(records), {
        "run": run(f"alone{links}"),
        "enrich": _cost("enrich", *kafka, "--prefix", f"sizing{links}"),
        "run --enriched": run(f"sizing{links}", "--enriched"),
    }


def _cost(*arguments):
    def used_s():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before_s = used_s()
    subprocess.run([COMMAND, *arguments], check=True, capture_output=True)
    return used_s() - before_s
