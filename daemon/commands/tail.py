"""`swaywatch tail`: follows the seed topic."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import takewhile
from typing import Any

from pydantic import ValidationError

from swaywatch.consumers.errors import UsageError
from swaywatch.daemon.access import broker_for
from swaywatch.daemon.messages import SeedSet
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.tables import print_tables
from swaywatch.daemon.terminal import stop_on_signals

log = logging.getLogger(__name__)


def main(settings: Settings) -> None:
    broker, name, stop = broker_for(settings), settings.topic("seeds"), stop_on_signals()
    with closing(broker.admin()) as admin, broker.failures(f"describe {name}"):
        if not (topic := admin.topics([name]).get(name)):
            raise UsageError(
                f"The topic {name} does not exist: start `swaywatch run` first, or check --prefix."
            )
        ends = admin.end_offsets(topic.partitions, committed=True)
        starts = ends if settings.start == "now" else admin.first_offsets(topic.partitions)

    history = (
        record
        for records in takewhile(lambda _: not stop.is_set(), broker.read(starts, ends))
        for record in records
    )
    # People want the present; programs may want the past as well.
    _show(history if settings.as_json else {each.key: each for each in history}.values(), settings)
    if not settings.until_end:
        log.info("Following %s. Ctrl-C stops.", name)
        for records in takewhile(lambda _: not stop.is_set(), broker.read(ends, None)):
            _show(records, settings)


def _show(records: Iterable[Any], settings: Settings) -> None:
    filled = (record for record in records if record.value)
    if settings.as_json:
        sys.stdout.buffer.writelines(record.value + b"\n" for record in filled)
    else:
        print_tables(_seed_sets(filled), settings)
    sys.stdout.flush()


def _seed_sets(records: Iterable[Any]) -> Iterator[SeedSet]:
    for record in records:
        try:
            yield SeedSet.model_validate_json(record.value)
        except ValidationError:
            log.warning("Offset %d of %s is not a seed set.", record.offset, record.topic)
