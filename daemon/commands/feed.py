"""`swaywatch feed`: files into the events topic."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from kafka.partitioner.default import murmur2

from swaywatch.consumers.base.errors import UsageError, counted
from swaywatch.consumers.base.times import EARLIEST, NO_TIME, SECOND
from swaywatch.consumers.events.batch import Batch, Events
from swaywatch.consumers.events.canonical_json import records_of
from swaywatch.consumers.events.tabulation import Tabulator
from swaywatch.consumers.formats.lines import STANDARD_INPUT
from swaywatch.consumers.log.kafka.broker import Broker, abandon, confirm
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery.access import broker_for
from swaywatch.daemon.delivery.topics import ensure_outputs, send_rejection
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.offline.inputs import load, nothing_usable, reader_for, total_size
from swaywatch.daemon.render.terminal import progress

log = logging.getLogger(__name__)

# The producer buffers without limit, so each stretch is confirmed before the next.
_EVENTS_IN_FLIGHT = 5000


def main(settings: Settings, files: Sequence[str]) -> None:
    broker = broker_for(settings)
    total_size(files)
    with closing(_Feeder(broker, settings)) as feeder, broker.failures("take the events"):
        reader = replace(
            reader_for(settings, files, None),
            tabulator=Tabulator(passing_limit=feeder.largest_record()),
        )
        if list(files) == [STANDARD_INPUT]:
            # A live pipe has no end to wait for, so it goes out in the order it comes.
            for batch in reader.batches(STANDARD_INPUT):
                feeder.report(batch)
                for _ in feeder.send(batch.events):
                    pass
        else:
            events = load(files, reader, feeder.report)
            with progress("Feeding", len(events)) as advance:
                for count in feeder.send(events):
                    advance(count)
    if not (sent := feeder.status.outcomes["accepted"]):
        raise nothing_usable(files)
    log.info("%s Sent %s to %s.", feeder.status.summary(), counted(sent, "event"), feeder.topic)


class _Feeder:
    def __init__(self, broker: Broker, settings: Settings) -> None:
        self._broker = broker
        self._settings = settings
        linger_ms = 20 if settings.speed else 1000  # At full speed, confirming sends them.
        self._producer = broker.producer(linger_ms=linger_ms, batch_size=256 * 1024)
        self._made: set[str] = set()
        self._began: tuple[int, float] | None = None
        self.topic = settings.topic("events")
        self.status = Status()

    def close(self) -> None:
        abandon(self._producer)

    def largest_record(self) -> int:
        with closing(self._broker.admin()) as admin:
            return admin.largest_record(self.topic)

    def report(self, batch: Batch) -> None:
        self.status.count_unusable(batch)
        if batch.rejections:
            topic = self._ensure(self._settings.topic("rejected"))
            sent = [send_rejection(self._producer, topic, each, {}) for each in batch.rejections]
            confirm(self._producer, sent)

    def send(self, events: Events) -> Iterator[int]:
        """Send events keyed by actor. Yield the size of each stretch once it is confirmed."""
        if ((events.time != NO_TIME) & (events.time < EARLIEST)).any():
            raise UsageError(
                "These times count from zero, and the daemon takes only dates from 1990 on: "
                "use `replay`, or add a start date to them."
            )
        for start in range(0, len(events), _EVENTS_IN_FLIGHT):
            topic = self._ensure(self.topic)
            stretch = events.take(np.arange(start, min(start + _EVENTS_IN_FLIGHT, len(events))))
            sent: list[Any] = []
            partitions = len(self._producer.partitions_for(topic))
            for event_time, key, value in zip(
                stretch.time.tolist(), stretch.actor.cells(), records_of(stretch), strict=True
            ):
                self._pace(event_time)
                partition = _hash_of(key) % partitions if key else None
                sent.append(self._producer.send(topic, value, key or None, partition=partition))
            confirm(self._producer, sent)
            self.status.count({"accepted": len(sent)})
            yield len(sent)

    def _pace(self, event_time: int) -> None:
        if self._settings.speed and event_time != NO_TIME:
            self._began = first_time, began_s = self._began or (event_time, time.monotonic())
            due_s = began_s + (event_time - first_time) / SECOND / self._settings.speed
            if (wait_s := due_s - time.monotonic()) > 0:
                time.sleep(wait_s)

    def _ensure(self, topic: str) -> str:
        if topic not in self._made:
            with closing(self._broker.admin()) as admin:
                if topic == self.topic:
                    admin.ensure_topic(topic, self._settings.partitions, {})
                else:
                    ensure_outputs(admin, self._settings, "rejected")
            self._made.add(topic)
        return topic


@lru_cache(2**18)
def _hash_of(key: bytes) -> int:
    """As Kafka's default partitioner has it. Leaving that to the client costs a third of a send."""
    return int(murmur2(key)) & 0x7FFFFFFF
