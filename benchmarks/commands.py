"""Each command as a whole process, on streams of three sizes."""

import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import generated
from benchmarks.report import time_command
from tests.support.command import COMMAND

_SIZES = (1000, 100_000, 1_000_000)
_GRAPH_FILES = ("gexf", "graphml")
_STATIC = ("celf", "leaderboard", "pagerank", "ris", "rbneim", "ls-clique")


def main(cluster):
    helps = [
        (time_command(COMMAND, "--help"), time_command(sys.executable, "-c", "import numpy"))
        for _ in range(9)
    ]
    help_s, numpy_s = map(median, zip(*helps, strict=True))
    print(
        f"--help: {help_s:.2f} s; import numpy: {numpy_s:.2f} s; "
        f"{help_s / numpy_s:.1f} times (goal 3)"
    )
    with tempfile.TemporaryDirectory() as folder:
        _time_all(cluster, Path(folder), 500)  # Compiles.
        columns = [_time_all(cluster, Path(folder), links) for links in _SIZES]
    print("| seconds |", " | ".join(f"{links:,} events" for links in _SIZES), "|")
    for name in columns[0]:
        print(f"| `{name}` |", " | ".join(f"{each[name]:.1f}" for each in columns), "|")


def _time_all(cluster, folder, links):
    path, records = folder / f"{links}.jsonl", generated.stream(links, generated.HOPS)
    path.write_bytes(b"\n".join(records))
    graph = folder / f"{links}.txt"
    np.savetxt(graph, np.concatenate(generated.hops_of_links(links, generated.HOPS, seed=2)), "%d")
    user = records[-1].split(b'"target":"')[1].split(b'"')[0].decode()
    kafka = "--bootstrap", cluster.bootstrap, "--prefix", f"commands{links}"
    state, window = ("--state", folder / f"state{links}"), generated.WINDOW_OPTIONS
    celf = "--selectors", "celf", "--window", "12h", "--hop", "1h"
    run = "run", "--until-end", "--listen", "127.0.0.1:0", "--selectors", "celf", *window, *kafka
    apart = (
        "--prefix",
        f"raw{links}",
        "--topics",
        f"commands{links}.events",
        "--state",
        folder / f"raw{links}",
    )
    commands = {
        "inspect": ("inspect", path),
        "inspect --json": ("inspect", path, "--json"),
        "replay": ("replay", path, *window),
        "backtest": ("backtest", path, *celf),
        "feed": ("feed", path, *kafka),
        "run --until-end": (*run, *apart),
        "enrich --until-end": ("enrich", "--until-end", *kafka),
        "run --until-end --enriched": (*run, *state, "--enriched"),
        "tail --until-end": ("tail", "--until-end", *kafka),
        "explain --state": ("explain", user, *state),
        "export --state": ("export", *state),
        **{f"export --state --to {to}": ("export", *state, "--to", to) for to in _GRAPH_FILES},
        **{f"select --selectors {s}": ("select", graph, "--selectors", s) for s in _STATIC},
    }
    return {name: time_command(COMMAND, *arguments) for name, arguments in commands.items()}
