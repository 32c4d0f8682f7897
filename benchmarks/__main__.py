import sys

from benchmarks import ingest, memory, replay, window
from tests.support.kafka import running_broker, why_no_broker

WITH_BROKER = {"window": window.main, "ingest": ingest.main, "memory": memory.main}

names = sys.argv[1:] or ["replay", *WITH_BROKER]
if unknown := set(names) - {"replay", *WITH_BROKER}:
    sys.exit(
        f"No benchmark is named {unknown.pop()}: choose from replay, {', '.join(WITH_BROKER)}."
    )
if "replay" in names:
    replay.main()
if chosen := [WITH_BROKER[name] for name in names if name in WITH_BROKER]:
    if reason := why_no_broker():
        sys.exit(f"Cannot run the rest: {reason}.")
    with running_broker() as cluster:
        for benchmark in chosen:
            benchmark(cluster)
