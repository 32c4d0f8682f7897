"""The whole Higgs replay against a networkx script. Both are timed as whole processes."""

import sys
from pathlib import Path
from statistics import median

from benchmarks.report import compare, time_command
from tests.support.command import COMMAND
from tests.support.data import HIGGS, why_absent


def main():
    if reason := why_absent(HIGGS):
        print(f"Skipped the replay: {reason}")
        return
    ours = [COMMAND, "replay", HIGGS, "--window", "6h", "--hop", "1h", "--json"]
    peer = [sys.executable, Path(__file__).with_name("networkx_script.py"), HIGGS]
    time_command(*ours)  # The first run ever compiles.
    ours_s, peer_s = map(
        median, zip(*((time_command(*ours), time_command(*peer)) for _ in range(3)), strict=True)
    )
    compare("Higgs replay", ours_s, "networkx and PageRank", peer_s, goal=5)
