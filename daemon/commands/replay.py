"""`swaywatch replay`: files through the engine."""

import logging
from collections.abc import Sequence

from swaywatch.consumers.batch import UNSCORED
from swaywatch.consumers.sentiment import TextScorer
from swaywatch.consumers.times import format_duration
from swaywatch.daemon.inputs import load, reader_for
from swaywatch.daemon.offline import run_offline
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.status import Status
from swaywatch.daemon.windows import fitted_to, windowing_for
from swaywatch.selection.choices import Scenario

log = logging.getLogger(__name__)


def main(settings: Settings, files: Sequence[str]) -> None:
    windowing_for(settings)  # A wrong window is reported before a long read.
    status = Status()
    events = load(files, reader_for(settings, TextScorer()), status.count_unusable)
    if settings.window is None and settings.hop is None:
        settings = fitted_to(settings, events.time)
        chosen = windowing_for(settings)
        window, hop = format_duration(chosen.window), format_duration(chosen.hop)
        log.info("Chose --window %s --hop %s to fit the events.", window, hop)
    if (events.positive == UNSCORED).all() and set(settings.scenarios) != {Scenario.ANY}:
        log.info("No event has English text or a sentiment, so no one is an advocate or detractor.")
    run_offline(events, settings, status)
