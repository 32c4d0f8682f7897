"""`swaywatch backtest`: scores selectors by what happened after each window."""

import os
from collections.abc import Sequence

from swaywatch.consumers.base.errors import UsageError
from swaywatch.daemon.backtest.scores import Scorekeeper
from swaywatch.daemon.backtest.verdicts import Marks
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.windows import windowing_for
from swaywatch.daemon.offline.offline import Replay
from swaywatch.daemon.render.printer import Printer
from swaywatch.daemon.render.tables import print_verdicts
from swaywatch.daemon.render.terminal import print_json
from swaywatch.selection.choices import SelectorName


def main(settings: Settings, files: Sequence[str]) -> None:
    """Print how each selector did against the leaderboard, and perhaps draw it."""
    if settings.chart and (
        settings.chart.is_dir() or not os.access(settings.chart.parent, os.W_OK)
    ):
        raise UsageError(
            f"Cannot write {settings.chart}: its folder is missing or read-only, or it is one."
        )
    windowing_for(settings)  # Refuses --window all, which no hop follows.
    replay, marks = Replay.of_files(files, settings), Marks()
    selectors = list(dict.fromkeys([*settings.selectors, SelectorName.LEADERBOARD]))
    scorekeeper = Scorekeeper(settings.k, marks.add, hindsight=True)
    replay.run_windows(Printer(), selectors=selectors, scorekeeper=scorekeeper, finds_shifts=False)
    replay.conclude()

    if not (verdicts := marks.verdicts()):
        raise UsageError(
            "No whole window with seeds is followed by another hop, so there is nothing to score: "
            "give more events, a shorter --window, or other --scenarios."
        )
    if settings.as_json:
        print_json(verdicts)
    else:
        print_verdicts(verdicts)
    if settings.chart:
        from swaywatch.daemon.render.chart import draw

        draw(verdicts, settings.chart)
