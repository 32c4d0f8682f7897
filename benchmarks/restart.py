"""What saving costs at a million links, and a start from the store against one without it."""

import shutil
import tempfile
import time
from pathlib import Path

from benchmarks import generated
from benchmarks.report import compare
from tests.support.command import serving
from tests.support.kafka import wait_until

_PARTITIONS = 6


def main(cluster):
    records = generated.stream(1_000_000, generated.HOPS + 1)
    cluster.create("restart.events", _PARTITIONS)
    cluster.spread("restart.events", records)
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder, "state")
        options = ("--bootstrap", cluster.bootstrap, "--prefix", "restart", "--state", state)
        options += (*generated.WINDOW_OPTIONS, "--selectors", "celf")
        _, reading_s, saving_s = _until_current(options, len(records))
        megabytes = sum(path.stat().st_size for path in state.iterdir()) / 1e6
        print(
            f"Saving took {saving_s:.2f} s of {reading_s:.1f} s of ingest "
            f"({saving_s / reading_s:.1%}; goal under 10%). The store has {megabytes:.0f} MB."
        )
        stored_s, _, _ = _until_current(options, 0)
        shutil.rmtree(state)
        rebuilt_s, _, _ = _until_current(options, len(records))
    compare("Restart at 1,000,000 links", stored_s, "without the store", rebuilt_s, goal=5)


def _until_current(options, records):
    """Return the seconds from launch until all is read, those of reading, and those of saving."""
    began = time.perf_counter()
    with serving("run", *options) as daemon:
        ready = time.perf_counter()
        wait_until(lambda: daemon.metric("swaywatch_events_total") == records, "all is read")
        ended, saving_s = time.perf_counter(), daemon.metric("swaywatch_state_save_seconds_sum")
        assert daemon.metric("swaywatch_graph_links") >= 950_000
        assert daemon.stop() == 0
    return ended - began, ended - ready, saving_s
