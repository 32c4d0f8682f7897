"""Kafka topics as a source."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from kafka import TopicPartition
from kafka.errors import OffsetOutOfRangeError

from swaywatch.consumers.batch import Batch, Origin
from swaywatch.consumers.broker import POLL_MS, Broker, Offsets, Topic, assign
from swaywatch.consumers.errors import BrokerError
from swaywatch.consumers.probe import Probe, Reading
from swaywatch.consumers.readers.json_records import JsonReader
from swaywatch.consumers.source import Poll
from swaywatch.consumers.times import now


class KafkaSource:
    """Reads every partition itself, because a window needs them all."""

    def __init__(
        self,
        broker: Broker,
        topics: Mapping[str, Topic],
        group: str,
        starts: Offsets,
        ends: Offsets | None,
        reader: JsonReader,
    ) -> None:
        """With `ends`, the source is finite and stops before those offsets."""
        self._broker = broker
        self._topic_ids = {name: topic.id for name, topic in topics.items()}
        self._ends = ends
        self._reader = reader
        self.positions = dict(starts)
        """All before these offsets has been handed over."""
        self._used: Reading | None = None
        self._consumer = broker.consumer()
        assign(self._consumer, starts)
        self._probe = Probe(broker, list(topics), group)
        self._probe.start()

    @property
    def broker_up(self) -> bool:
        return self._probe.broker_up

    @property
    def lag(self) -> int:
        """Count the records that are yet to be read. Safe to call from any thread."""
        reading, positions = self._probe.latest, self.positions
        ends = self._ends or (reading.ends if reading else {})
        return sum(max(end - positions.get(partition, 0), 0) for partition, end in ends.items())

    def close(self) -> None:
        self._probe.close()
        self._consumer.close(timeout_ms=1000)

    def poll(self, ahead: Collection[Origin]) -> Poll | None:
        reading = self._probe.latest
        if reading is self._used:
            reading = None
        elif reading:
            self._used = reading
            self._follow_changes(reading)

        unfinished = [
            partition
            for partition, position in self.positions.items()
            if self._ends is None or position < self._ends[partition]
        ]
        if not unfinished:
            return None
        batches = self._fetch({p for p in unfinished if Origin(*p) not in ahead})
        partitions = [Origin(*partition) for partition in unfinished]
        if reading is None or self._ends is not None:
            return Poll(partitions, batches)
        drained = {Origin(*p) for p, end in reading.ends.items() if self.positions[p] >= end}
        return Poll(partitions, batches, drained, reading.asked_at_s, reading.up_since_s)

    def _follow_changes(self, reading: Reading) -> None:
        for name, topic_id in self._topic_ids.items():
            if reading.topic_ids.get(name) != topic_id:
                raise BrokerError(f"The topic {name} was deleted while it was being read.")
        added = reading.ends.keys() - self.positions.keys()
        if added and self._ends is None:
            self.positions = {**self.positions, **dict.fromkeys(added, 0)}
            assign(self._consumer, self.positions)

    def _fetch(self, wanted: set[TopicPartition]) -> dict[Origin, Batch]:
        consumer = self._consumer
        paused = consumer.paused()
        consumer.resume(*paused & wanted)
        consumer.pause(*self.positions.keys() - wanted - paused)
        with self._broker.failures("deliver events"):
            try:
                polled = consumer.poll(POLL_MS)
            except OffsetOutOfRangeError as error:
                raise BrokerError(
                    f"Kafka dropped events before they were read ({error}): raise the topic's "
                    "retention, and start once with --rebuild to go on from what is left."
                ) from None
            # Positions also move past transaction markers and aborted records.
            moved = {p: consumer.position(p, timeout_ms=0) for p in self.positions}
        self.positions = {
            p: self.positions[p] if position is None else self._within_ends(p, position)
            for p, position in moved.items()
        }
        self._probe.positions = self.positions
        return {Origin(*p): self._read(p, records) for p, records in polled.items()}

    def _within_ends(self, partition: TopicPartition, position: int) -> int:
        """A fetch can run past the end, and a later run must read those records."""
        return position if self._ends is None else min(position, self._ends[partition])

    def _read(self, partition: TopicPartition, records: list[Any]) -> Batch:
        if self._ends is not None and records[-1].offset >= (end := self._ends[partition]):
            records = [record for record in records if record.offset < end]
        written = np.array([record.timestamp for record in records], np.int64) * 1000
        written[written <= 0] = now()
        values = [record.value or b"" for record in records]
        offsets = [record.offset for record in records]
        return self._reader.read(values, Origin(*partition), offsets, written)
