"""`backtest` on public streams, and the link predictor beside simpler ones."""

import json
import time
from itertools import pairwise
from statistics import geometric_mean

import numpy as np

from swaywatch.selection.inputs.history import History, Tallies
from swaywatch.selection.reach.hindsight import LastHop
from swaywatch.state.window import pairs
from tests.support.command import swaywatch
from tests.support.data import USER_2018, USER_2019
from tests.support.foresight import STREAMS, PublicStream, average_precisions

_SELECTORS = ("forecast", "ls-clique", "celf", "rbneim")
_HELD_OUT = {
    name: PublicStream([path], {"window": "1d", "hop": "6h", "k": 20})
    for name, path in (("useR! 2018", USER_2018), ("useR! 2019", USER_2019))
}


def main():
    print("| stream |", " | ".join(_SELECTORS), "| fading count | hindsight | seconds |")
    streams = _present(STREAMS)
    ratios = [_print_row(*each) for each in streams.items()]
    for each in _present(_HELD_OUT).items():
        _print_row(*each)
    if ratios:
        print(f"forecast's geometric mean, but for useR!: {geometric_mean(ratios):.3f} (goal 1.08)")

    for name, stream in streams.items():
        for links, scores in average_precisions(stream.windows(), rivals=True).items():
            cells = ", ".join(f"{method} {score:.4f}" for method, score in scores.items())
            print(f"{name}, {links} links: {cells}", flush=True)


def _present(streams):
    for name, stream in streams.items():
        if reason := stream.why_absent():
            print(f"Skipped {name}: {reason}")
    return {name: each for name, each in streams.items() if not each.why_absent()}


def _print_row(name, stream):
    """Return the ratio of `forecast`."""
    began = time.perf_counter()
    done = swaywatch("backtest", *stream.arguments(), "--scenarios", "any", "--json")
    seconds = time.perf_counter() - began
    verdicts = {each["selector"]: each for each in map(json.loads, done.stdout.splitlines())}
    cells = [
        "{:.3f} ({:.2f} to {:.2f})".format(verdicts[each]["ratio"], *verdicts[each]["interval"])
        for each in _SELECTORS
    ]
    hindsight = verdicts["celf"]["hindsight"] / verdicts["celf"]["leaderboard"]
    cells.append(f"{_fading_count(stream) / verdicts['celf']['leaderboard']:.3f}")
    print(f"| {name} | {' | '.join(cells)} | {hindsight:.2f} | {seconds:.0f} |", flush=True)
    return verdicts["forecast"]["ratio"]


def _fading_count(stream):
    """A harder rival: the leaderboard, with each listener halved for every hop since they acted."""
    reached = 0
    for window, later in pairwise(stream.windows()):
        if window.graph.links and not window.warming_up:
            tallies = Tallies.of(History.of(window.ids.hashes(), window.activity))
            counts = np.bincount(pairs.firsts(tallies.link), np.exp2(-tallies.newest))
            users = np.argsort(-counts, kind="stable")[: stream.options["k"]]
            reached += LastHop(later).reached([window.ids.take(users[counts[users] > 0])])[0]
    return reached
