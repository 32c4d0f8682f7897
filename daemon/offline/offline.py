"""Runs the engine on events that are all at hand, with no broker."""

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import closing

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.events.batch import UNSCORED, Events
from swaywatch.consumers.sources.memory import MemorySource
from swaywatch.daemon.backtest.scores import Scorekeeper
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.windows import fitted_to, flags_of, windowing_for
from swaywatch.daemon.engine.engine import Engine, Sink
from swaywatch.daemon.engine.shared_scorer import SharedScorer
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.offline.inputs import load, reader_for, standing_follows, total_size
from swaywatch.daemon.render.printer import Printer
from swaywatch.daemon.render.terminal import progress
from swaywatch.daemon.results.messages import SeedSet
from swaywatch.selection.choices import Scenario

log = logging.getLogger(__name__)


def load_files(files: Sequence[str], settings: Settings, status: Status) -> tuple[Events, Settings]:
    """Return the events, and the settings with a window that fits them if none was given."""
    # Wrong options and a missing file are named before a long read.
    windowing_for(settings := settings.with_only())
    if settings.follows:
        total_size([str(settings.follows)])
    events = load(files, reader_for(settings, files, SharedScorer()), status.count_unusable)
    if settings.leaves_window_open():
        settings = fitted_to(settings, events.time)
        log.info("Chose %s to fit the events.", flags_of(windowing_for(settings)))
    if (events.positive == UNSCORED).all() and set(settings.scenarios) != {Scenario.ANY}:
        log.info("No event has English text or a sentiment, so no one is an advocate or detractor.")
    return events, settings


def run_offline(
    events: Events,
    settings: Settings,
    status: Status,
    sink: Sink,
    scorekeeper: Scorekeeper | None = None,
    finds_shifts: bool = True,
) -> None:
    follows = standing_follows(settings)
    engine = Engine(
        settings, sink, status, scorekeeper=scorekeeper, follows=follows, finds_shifts=finds_shifts
    )
    json_on_screen = settings.as_json and sys.stdout.isatty()
    with (
        closing(engine),
        progress("Selecting", len(events), wanted=not json_on_screen) as advance,
    ):
        engine.run(MemorySource(events, advance))
    log.info(status.summary())
    if follows and not follows.were_met:
        log.warning(
            "No link had a follow from %s: check its ids and their order.", settings.follows
        )
    for campaign in (each for each in settings.campaign if each.name not in status.linked):
        if campaign.terms:
            log.warning("No event of the campaign %s links two accounts.", campaign.name)
        else:
            raise UsageError("No event links two accounts, so there are no seeds; see `inspect`.")


def show(
    events: Events,
    settings: Settings,
    status: Status,
    scorekeeper: Scorekeeper | None = None,
    avoid_lull: bool = False,
    is_shown: Callable[[SeedSet], bool] = lambda _: True,
) -> None:
    """Print every message as JSON, or the last window as tables."""
    printer = Printer(status, settings.as_json, avoid_lull)
    run_offline(events, settings, status, printer, scorekeeper)
    if settings.as_json:
        return
    from swaywatch.daemon.render.tables import print_legend, print_shifts, print_tables

    for campaign in (each.name for each in settings.campaign):
        print_tables(filter(is_shown, printer.worth_showing(campaign).sets), settings)
        print_shifts([each for each in printer.shifts if each.campaign == campaign])
    print_legend()
