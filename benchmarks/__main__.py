import sys

from benchmarks import (
    backtest,
    commands,
    embedding,
    hubs,
    ingest,
    lookahead,
    memory,
    opinion,
    quality,
    readers,
    replay,
    restart,
    routes,
    scoring,
    shifts,
    sizing,
    sliding,
    static,
    window,
)
from tests.support.kafka import running_broker, why_no_broker

ON_FILES = {
    "opinion": opinion.main,
    "replay": replay.main,
    "readers": readers.main,
    "select": static.main,
    "quality": quality.main,
    "embedding": embedding.main,
    "lookahead": lookahead.main,
    "backtest": backtest.main,
    "hubs": hubs.main,
    "shifts": shifts.main,
    "scoring": scoring.main,
    "sliding": sliding.main,
}
ON_KAFKA = {
    "window": window.main,
    "large": window.ten_times,
    "ingest": ingest.main,
    "logs": ingest.on_both_logs,
    "restart": restart.main,
    "memory": memory.main,
    "routes": routes.main,
    "commands": commands.main,
    "sizing": sizing.main,
}
KNOWN = [*ON_FILES, *ON_KAFKA]


def main():
    names = sys.argv[1:] or KNOWN
    if unknown := set(names) - set(KNOWN):
        sys.exit(f"No benchmark is named {unknown.pop()}: choose from {', '.join(KNOWN)}.")
    for name in filter(ON_FILES.__contains__, names):
        ON_FILES[name]()
    if chosen := [ON_KAFKA[name] for name in names if name in ON_KAFKA]:
        if reason := why_no_broker():
            sys.exit(f"Cannot run the rest: {reason}.")
        with running_broker() as cluster:
            for benchmark in chosen:
                benchmark(cluster)


if __name__ == "__main__":
    main()
