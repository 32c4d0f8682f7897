"""The whole Higgs replay against a networkx script. Both are timed as whole processes."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.report import compare
from tests.support.command import COMMAND
from tests.support.data import HIGGS, why_absent


def main():
    if reason := why_absent(HIGGS):
        print(f"Skipped the replay: {reason}")
        return
    ours = [COMMAND, "replay", HIGGS, "--window", "6h", "--hop", "1h", "--json"]
    peer = [sys.executable, Path(__file__).with_name("networkx_script.py"), HIGGS]
    _time(ours)  # The first run ever compiles.
    ours_s, peer_s = map(median, zip(*((_time(ours), _time(peer)) for _ in range(3)), strict=True))
    compare("Higgs replay", ours_s, "networkx and PageRank", peer_s, goal=5)


def _time(command):
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began
