"""Runs the engine on events that are all at hand, with no broker."""

import logging
import sys
from collections.abc import Sequence
from contextlib import closing

from swaywatch.consumers.batch import Events, Rejection
from swaywatch.consumers.memory import MemorySource
from swaywatch.daemon.engine import Engine
from swaywatch.daemon.messages import SeedSet
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.status import Status
from swaywatch.daemon.terminal import progress

log = logging.getLogger(__name__)


class Printer:
    """A sink that prints each set as a line of JSON, or nothing."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json

    def publish(self, sets: Sequence[SeedSet]) -> None:
        if self._as_json:
            sys.stdout.buffer.writelines(f"{each.model_dump_json()}\n".encode() for each in sets)

    def reject(self, rejections: Sequence[Rejection]) -> None:
        """Their file keeps them."""


def run_offline(events: Events, settings: Settings, status: Status) -> None:
    """Print every message as JSON, or the last window as tables."""
    json_on_screen = settings.as_json and sys.stdout.isatty()
    with (
        progress("Selecting", len(events), wanted=not json_on_screen) as advance,
        closing(Engine(settings, Printer(settings.as_json), status)) as engine,
    ):
        engine.run(MemorySource(events, advance))
    log.info(status.summary())
    if not settings.as_json:
        from swaywatch.daemon.tables import print_tables

        print_tables(status.latest.values(), settings)
