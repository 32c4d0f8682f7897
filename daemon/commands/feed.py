"""`swaywatch feed`: files into the events topic."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from swaywatch.consumers.base.errors import counted
from swaywatch.consumers.events.tabulation import Tabulator
from swaywatch.consumers.formats.lines import STANDARD_INPUT
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery.access import open_log
from swaywatch.daemon.delivery.feeder import Feeder
from swaywatch.daemon.delivery.topics import Topics
from swaywatch.daemon.offline.inputs import load, nothing_usable, reader_for, total_size
from swaywatch.daemon.render.terminal import progress

logger = logging.getLogger(__name__)


def main(settings: Settings, files: Sequence[str]) -> None:
    """Send the files' events in time order, or those of a lone pipe as they come."""
    total_size(files)
    reader = reader_for(settings, files, None)
    with closing(open_log(settings)) as log:
        feeder = Feeder(log, Topics(settings.prefix), settings.partitions, settings.speed)
        limit = log.largest_record(feeder.topic)
        reader = replace(reader, tabulator=Tabulator(passing_limit=limit))
        if list(files) == [STANDARD_INPUT] and not settings.period():
            # A live pipe has no end to wait for, so it goes out in the order it comes.
            for batch in reader.batches(STANDARD_INPUT):
                feeder.report(batch)
                feeder.send(batch.events)
        else:
            events = load(files, reader, feeder.report, settings.period())
            with progress("Feeding", len(events)) as advance:
                feeder.send(events, advance)
    sent = feeder.outcomes.counts["accepted"]
    if not sent:
        raise nothing_usable(files)
    summary = feeder.outcomes.summary()
    logger.info("%s Sent %s to %s %s.", summary, counted(sent, "event"), feeder.topic, log.place)
