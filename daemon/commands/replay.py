"""`swaywatch replay`: files through the engine."""

import sys
from collections.abc import Sequence

from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.offline.offline import load_files, run_offline
from swaywatch.daemon.render.printer import Printer
from swaywatch.daemon.results.current import Results


def main(settings: Settings, files: Sequence[str]) -> None:
    """Print every message as JSON, or the last window and the shifts as tables."""
    status = Status()
    events, options = load_files(files, settings, status)
    results = Results(options)
    printer = Printer(results, settings.as_json, avoids_lull=settings.leaves_window_open())
    json_on_screen = settings.as_json and sys.stdout.isatty()
    run_offline(events, options, printer, results, status, shows_progress=not json_on_screen)
    if settings.as_json:
        return
    from swaywatch.daemon.render.tables import print_campaigns

    sets = [each for name in results.campaigns for each in printer.worth_showing(name).sets]
    print_campaigns(results.campaigns, sets, printer.shifts, settings.rows_shown())
