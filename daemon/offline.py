"""Runs the engine on events that are all at hand, with no broker."""

import logging
import sys
from collections.abc import Sequence
from contextlib import closing

from swaywatch.consumers.batch import UNSCORED, Events, Rejection
from swaywatch.consumers.memory import MemorySource
from swaywatch.consumers.sentiment import TextScorer
from swaywatch.consumers.times import format_duration
from swaywatch.daemon.engine import Engine
from swaywatch.daemon.inputs import load, reader_for
from swaywatch.daemon.messages import SeedSet
from swaywatch.daemon.scores import Scorekeeper
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.status import Status
from swaywatch.daemon.terminal import progress
from swaywatch.daemon.windows import fitted_to, windowing_for
from swaywatch.selection.choices import Scenario

log = logging.getLogger(__name__)


class Printer:
    """A sink that prints each set as a line of JSON, or nothing."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json

    def publish(self, sets: Sequence[SeedSet]) -> None:
        if self.as_json:
            sys.stdout.buffer.writelines(f"{each.model_dump_json()}\n".encode() for each in sets)

    def reject(self, rejections: Sequence[Rejection]) -> None:
        """Their file keeps them."""


def load_files(files: Sequence[str], settings: Settings, status: Status) -> tuple[Events, Settings]:
    """Return the events, and the settings with a window that fits them if none was given."""
    windowing_for(settings)  # A wrong window is reported before a long read.
    events = load(files, reader_for(settings, files, TextScorer()), status.count_unusable)
    if settings.window is None and settings.hop is None:
        settings = fitted_to(settings, events.time)
        chosen = windowing_for(settings)
        window, hop = format_duration(chosen.window), format_duration(chosen.hop)
        log.info("Chose --window %s --hop %s to fit the events.", window, hop)
    if (events.positive == UNSCORED).all() and set(settings.scenarios) != {Scenario.ANY}:
        log.info("No event has English text or a sentiment, so no one is an advocate or detractor.")
    return events, settings


def run_offline(
    events: Events,
    settings: Settings,
    status: Status,
    printer: Printer,
    scorekeeper: Scorekeeper | None = None,
) -> None:
    json_on_screen = printer.as_json and sys.stdout.isatty()
    with (
        progress("Selecting", len(events), wanted=not json_on_screen) as advance,
        closing(Engine(settings, printer, status, scorekeeper=scorekeeper)) as engine,
    ):
        engine.run(MemorySource(events, advance))
    log.info(status.summary())


def show(
    events: Events, settings: Settings, status: Status, scorekeeper: Scorekeeper | None = None
) -> None:
    """Print every message as JSON, or the last window as tables."""
    run_offline(events, settings, status, Printer(settings.as_json), scorekeeper)
    if not settings.as_json:
        from swaywatch.daemon.tables import print_tables

        print_tables(status.latest.values(), settings)
