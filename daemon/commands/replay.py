"""`swaywatch replay`: files through the engine."""

import sys
from collections.abc import Sequence

from swaywatch.daemon.config.period import ALL
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.offline.offline import Replay
from swaywatch.daemon.render.printer import Printer
from swaywatch.daemon.render.terminal import print_json


def main(settings: Settings, files: Sequence[str]) -> None:
    """Print every message as JSON, or as tables the shifts and the whole period or last window."""
    replay = Replay.of_files(files, settings)
    if settings.as_json:
        _print_messages(replay, settings)
    else:
        _print_tables(replay, settings)


def _print_messages(replay: Replay, settings: Settings) -> None:
    if settings.window != ALL:
        replay.run_windows(Printer(as_json=True), shows_progress=not sys.stdout.isatty())
    if settings.wants_whole_period():
        print_json(replay.run_whole_period().sets)
    replay.conclude()


def _print_tables(replay: Replay, settings: Settings) -> None:
    from swaywatch.daemon.render.tables import print_campaigns

    printer = Printer()
    if settings.leaves_window_open():
        # Only the shifts of these windows are shown, and they are the first selector's.
        replay.run_windows(printer, selectors=settings.selectors[:1])
    if settings.wants_whole_period():
        answer = replay.run_whole_period()
    else:
        answer = replay.run_windows(printer)
    replay.conclude()
    if settings.wants_whole_period() and not answer.sets:
        return  # No campaign has an event, so a legend would explain nothing.
    print_campaigns(replay.campaigns, answer.sets, printer.shifts, settings.rows_shown())
