"""Sums a backtest's scores up for each selector."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import mean

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from swaywatch.consumers.base.arrays import Ints
from swaywatch.daemon.backtest.scores import Score
from swaywatch.daemon.results.reports import Verdict, WindowScore

_RESAMPLES = 2000
_FEWEST_WINDOWS = 8
_DECIMALS = 4


class Marks:
    """Collects a backtest's scores. It keeps a few numbers of each, and lets the seed sets go."""

    def __init__(self) -> None:
        self._windows: dict[tuple[str, str, str], list[WindowScore]] = defaultdict(list)
        self._turnovers: dict[tuple[str, str, str], list[float]] = defaultdict(list)

    def add(self, scores: Sequence[Score]) -> None:
        """Record each score, and the share of its seeds that are new since the set before."""
        for each, reached, leaderboard, hindsight in scores:
            key = each.campaign, each.scenario, each.selector
            self._windows[key].append(
                WindowScore(
                    end=each.window.end,
                    reached=reached,
                    leaderboard=leaderboard,
                    hindsight=hindsight or 0,
                )
            )
            if each.shift and each.seeds:
                self._turnovers[key].append(len(each.shift.entered) / len(each.seeds))

    def verdicts(self) -> list[Verdict]:
        """Return a verdict for each selector, by campaign and scenario, the best first."""
        verdicts = [self._verdict(key) for key in self._windows]
        return sorted(
            verdicts, key=lambda v: (v.campaign, v.scenario != "any", v.scenario, -v.reached)
        )

    def _verdict(self, key: tuple[str, str, str]) -> Verdict:
        windows, turnovers = self._windows[key], self._turnovers[key]
        counts = np.array([(each.reached, each.leaderboard, each.hindsight) for each in windows])
        reached, leaderboard, hindsight = counts.sum(axis=0).tolist()
        campaign, scenario, selector = key
        return Verdict(
            campaign=campaign,
            scenario=scenario,
            selector=selector,
            windows=len(windows),
            reached=reached,
            leaderboard=leaderboard,
            hindsight=hindsight,
            ratio=round(reached / leaderboard, _DECIMALS) if leaderboard else None,
            interval=ratio_interval(counts[:, 0], counts[:, 1]),
            of_hindsight=round(reached / hindsight, _DECIMALS) if hindsight else None,
            turnover=round(mean(turnovers), _DECIMALS) if turnovers else None,
            by_window=windows,
        )


def ratio_interval(reached: Ints, leaderboard: Ints) -> tuple[float, float] | None:
    """Return a 95% interval for the ratio of the sums, or None if too little happened.

    Neighbouring windows are alike, so the bootstrap draws runs of them, round a circle.
    """
    if np.count_nonzero(leaderboard) < _FEWEST_WINDOWS:
        return None
    counts = np.array([reached, leaderboard])
    run = math.ceil(len(reached) ** (1 / 3))
    runs = sliding_window_view(np.hstack([counts, counts[:, : run - 1]]), run, axis=1).sum(axis=2)
    draws = np.random.default_rng(0).integers(len(reached), size=(_RESAMPLES, len(reached) // run))
    ours, theirs = runs[:, draws].sum(axis=2)
    low, high = np.quantile(ours / np.maximum(theirs, 1), [0.025, 0.975]).round(_DECIMALS).tolist()
    return low, high
