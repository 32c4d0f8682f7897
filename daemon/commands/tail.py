"""`swaywatch tail`: follows the seed and shift topics."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, takewhile
from typing import Any

from pydantic import ValidationError

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.log.kafka.broker import Offsets, partitions_of
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery.access import broker_for
from swaywatch.daemon.render.tables import print_shifts, print_tables
from swaywatch.daemon.render.terminal import stop_on_signals
from swaywatch.daemon.results.messages import Message, SeedSet, Shift, message_from

log = logging.getLogger(__name__)


def main(settings: Settings) -> None:
    broker, stop = broker_for(settings), stop_on_signals()
    names = settings.topic(SeedSet.kind), settings.topic(Shift.kind)
    with closing(broker.admin()) as admin, broker.failures("describe the outputs"):
        if names[0] not in (topics := admin.topics(names)):
            raise UsageError(
                f"The topic {names[0]} does not exist: start `swaywatch run` first, or check "
                "--prefix."
            )
        partitions = partitions_of(topics)
        ends = admin.end_offsets(partitions, committed=True)
        starts = ends if settings.start == "now" else admin.first_offsets(partitions)

    def polls(starts: Offsets, ends: Offsets | None) -> Iterator[list[Any]]:
        return takewhile(lambda _: not stop.is_set(), broker.read(starts, ends))

    for name in filter(topics.__contains__, names):
        own = [{p: at for p, at in each.items() if p.topic == name} for each in (starts, ends)]
        history: Iterable[Any] = chain.from_iterable(polls(*own))
        if name == names[0] and not settings.as_json:  # Programs may want the past; people don't.
            history = {each.key: each for each in history}.values()
        _show(history, settings)
    if not settings.until_end:
        log.info("Following %s. Ctrl-C stops.", " and ".join(topics))
        for records in polls(ends, None):
            _show(records, settings)


def _show(records: Iterable[Any], settings: Settings) -> None:
    filled = (record for record in records if record.value)
    if settings.as_json:
        sys.stdout.buffer.writelines(record.value + b"\n" for record in filled)
    else:
        messages = list(_messages(filled))
        print_tables([each for each in messages if isinstance(each, SeedSet)], settings)
        print_shifts([each for each in messages if isinstance(each, Shift)])
    sys.stdout.flush()


def _messages(records: Iterable[Any]) -> Iterator[Message]:
    for record in records:
        try:
            yield message_from(record.value)
        except ValidationError:
            log.warning("Offset %d of %s is no seed set or shift.", record.offset, record.topic)
