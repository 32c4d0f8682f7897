"""One account with very many ties, at two sizes."""

import tempfile
from pathlib import Path

from benchmarks.report import time_command
from tests.support.command import COMMAND
from tests.support.hubs import SHAPES, hub_rows

_SELECTORS = ("celf", "ris,leaderboard,pagerank", "rbneim", "ls-clique", "forecast")


def main():
    with tempfile.TemporaryDirectory() as folder:
        _time(Path(folder), SHAPES[-1], 1000, ",".join(_SELECTORS))  # Compiles.
        for shape in SHAPES:
            for selectors in _SELECTORS:
                small, large = (_time(Path(folder), shape, n, selectors) for n in (50_000, 500_000))
                print(
                    f"{shape}, {selectors}: {small:.1f} s for 50,000 and {large:.1f} s for "
                    f"500,000; {large / small:.1f} times",
                    flush=True,
                )


def _time(folder, shape, size, selectors):
    path = folder / "links.txt"
    path.write_text("".join(hub_rows(shape, size)))
    command = [COMMAND, "replay", path, "--window", "2h", "--hop", "1h", "--selectors", selectors]
    return time_command(*command)
