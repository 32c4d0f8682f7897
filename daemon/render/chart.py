"""A backtest as a picture."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from swaywatch.daemon.results.reports import Verdict
from swaywatch.selection.choices import SelectorName

_COLOURS = {name.value: f"C{number}" for number, name in enumerate(SelectorName)}


def draw(verdicts: Sequence[Verdict], path: Path) -> None:
    """Save a chart with a row per campaign and scenario: the ratios, and how the lead grew."""
    rows = [list(group) for _, group in groupby(verdicts, lambda v: (v.campaign, v.scenario))]
    figure = Figure(figsize=(11, 3.4 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), 2, squeeze=False, width_ratios=(2, 3))
    for row, (left, right) in zip(rows, grid, strict=True):
        rivals = [each for each in row if each.selector != SelectorName.LEADERBOARD]
        left.set_title(f"{row[0].campaign}/{row[0].scenario}", loc="left", parse_math=False)
        _draw_ratios(left, rivals)
        _draw_leads(right, rivals)
        for axes in (left, right):
            axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=120)


def _draw_ratios(axes: Axes, verdicts: Sequence[Verdict]) -> None:
    axes.axvline(1, color="grey", linewidth=1)
    for place, verdict in enumerate(verdicts):
        colour = _COLOURS[verdict.selector]
        if verdict.interval:
            axes.hlines(-place, *verdict.interval, color=colour, linewidth=2)
        if verdict.ratio is not None:
            axes.plot(verdict.ratio, -place, "o", color=colour)
    axes.set_yticks(-np.arange(len(verdicts)), [each.selector for each in verdicts])
    axes.margins(0.1, 0.2)
    axes.set_xlabel("People reached, over the leaderboard's (95% interval)")


def _draw_leads(axes: Axes, verdicts: Sequence[Verdict]) -> None:
    axes.axhline(0, color="grey", linewidth=1)
    for verdict in verdicts:
        ends = np.array([each.end.removesuffix("Z") for each in verdict.by_window], "M8[ms]")
        leads = np.cumsum([each.reached - each.leaderboard for each in verdict.by_window])
        axes.plot(ends, leads, color=_COLOURS[verdict.selector])
    locator = AutoDateLocator()  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    axes.set_ylabel("More than the leaderboard, so far")
