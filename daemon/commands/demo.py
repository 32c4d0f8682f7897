"""`swaywatch demo`: the real daemon on a generated campaign, in a throwaway state folder."""

import logging
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from swaywatch.consumers.base.times import now
from swaywatch.consumers.events.batch import Origin
from swaywatch.consumers.events.tabulation import Tabulator
from swaywatch.consumers.formats.readers.json_records import JsonReader
from swaywatch.consumers.log.embedded.log import EmbeddedLog
from swaywatch.consumers.log.protocol import Log
from swaywatch.consumers.log.reading import read_all
from swaywatch.consumers.text.sentiment import TextScorer
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery import pipeline as daemon
from swaywatch.daemon.delivery import publisher
from swaywatch.daemon.delivery.feeder import Feeder
from swaywatch.daemon.delivery.inputs import Input, record_parser
from swaywatch.daemon.delivery.topics import Topics
from swaywatch.daemon.offline import demo_data
from swaywatch.daemon.render.terminal import print_json, progress, stop_on_signals
from swaywatch.daemon.results.current import Results
from swaywatch.daemon.results.messages import SeedSet, Shift
from swaywatch.daemon.web.server import serving
from swaywatch.state.store.store import opened

logger = logging.getLogger(__name__)


def main(settings: Settings) -> None:
    """Feed the events to an embedded log, run the daemon to their end, and show its messages."""
    if settings.events:
        sys.stdout.buffer.writelines(record + b"\n" for record in demo_data.records())
        return
    fixed = {"window": demo_data.WINDOW, "hop": demo_data.HOP, "until_end": True}
    settings = settings.model_copy(update=fixed)
    for module in (daemon, publisher):  # Their line for each step would bury the tables.
        module.logger.setLevel(logging.WARNING)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="swaywatch-demo-")))
        log = stack.enter_context(closing(EmbeddedLog(folder)))
        parser = record_parser(None, settings.campaign, TextScorer())
        pipeline = daemon.Pipeline(settings, log, parser)
        url = None
        if settings.serve:
            url = stack.enter_context(serving(settings.listen, pipeline.results, pipeline.status))
        _introduce()
        topics = Topics(settings.prefix)
        source = _feed(log, topics)
        pipeline.ensure_outputs()
        with opened(folder, writing=True) as store, closing(pipeline), progress("Running", None):
            pipeline.start(store, source)
            pipeline.run()
        logger.info(pipeline.status.outcomes.summary())
        _show(log, topics, pipeline.results, settings)
        if url:
            stop = stop_on_signals()
            pipeline.status.started = True
            logger.info("The page is at %s, and metrics at /metrics. Ctrl-C stops.", url)
            stop.wait()


def _introduce() -> None:
    logger.info(
        "A generated day of talk about a kettle. Planted in the crowd are %d advocates, "
        "%d detractors, %d neutral news desks, and %s, who appears in the last hour.",
        len(demo_data.ADVOCATES),
        len(demo_data.DETRACTORS),
        len(demo_data.REPORTERS),
        demo_data.LATECOMER.user,
    )


def _feed(log: Log, topics: Topics) -> Input:
    records = demo_data.records()
    written = np.full(len(records), now())
    batch = JsonReader(Tabulator()).read(records, Origin("demo"), range(len(records)), written)
    feeder = Feeder(log, topics)
    feeder.send(batch.events)
    return Input.of(log, log.topics([feeder.topic]))


def _show(log: Log, topics: Topics, results: Results, settings: Settings) -> None:
    sets = [
        SeedSet.model_validate_json(each.value) for each in read_all(log, topics.of(SeedSet.kind))
    ]
    shifts = [
        Shift.model_validate_json(each.value) for each in read_all(log, topics.of(Shift.kind))
    ]
    if settings.as_json:
        _print_as_published(sets, shifts)
        return
    from swaywatch.daemon.render.tables import print_campaigns

    # The selectors agree on these events, so one table of each further one will do.
    shown = [
        each
        for each in results.latest.values()
        if each.selector == settings.selectors[0] or each.scenario == settings.scenarios[0]
    ]
    print_campaigns(results.campaigns, shown, shifts, settings.rows_shown())


def _print_as_published(sets: Sequence[SeedSet], shifts: Sequence[Shift]) -> None:
    """Put each shift after the sets that it came with, as `replay --json` does."""
    for turn, own_sets in groupby(sets, attrgetter("end", "selector")):
        print_json(own_sets)
        print_json(each for each in shifts if (each.end, each.selector) == turn)
