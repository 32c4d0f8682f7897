"""Kafka topics as a source."""

from collections.abc import Collection, Mapping
from typing import Any, Protocol

import numpy as np
from kafka import TopicPartition

from swaywatch.consumers.base.times import now
from swaywatch.consumers.events.batch import Batch, Origin
from swaywatch.consumers.formats.readers.json_records import JsonReader
from swaywatch.consumers.log.kafka.broker import Broker, Offsets, check_same_topics
from swaywatch.consumers.log.kafka.cursor import Cursor
from swaywatch.consumers.log.kafka.probe import Probe, Reading
from swaywatch.consumers.sources.source import Poll


class Fetcher(Protocol):
    positions: Offsets
    """All before these offsets has been handed over. Replaced, never changed."""

    def add(self, starts: Offsets) -> None: ...

    def fetch(self, wanted: Collection[TopicPartition]) -> dict[Origin, Batch]: ...

    def close(self) -> None: ...


class KafkaSource:
    """Reads every partition itself, because a window needs them all."""

    def __init__(
        self,
        broker: Broker,
        topic_ids: Mapping[str, str],
        group: str,
        fetcher: Fetcher,
        ends: Offsets | None,
    ) -> None:
        """With `ends`, the source is finite and stops before those offsets."""
        self._topic_ids = topic_ids
        self._fetcher = fetcher
        self._ends = ends
        self._used: Reading | None = None
        self._probe = Probe(broker, list(topic_ids), group)
        self._probe.start()

    @property
    def broker_up(self) -> bool:
        return self._probe.broker_up

    @property
    def lag(self) -> int:
        """Count the records that are yet to be read. Safe to call from any thread."""
        reading, positions = self._probe.latest, self._fetcher.positions
        ends = self._ends or (reading.ends if reading else {})
        return sum(max(end - positions.get(partition, 0), 0) for partition, end in ends.items())

    def close(self) -> None:
        self._probe.close()

    def poll(self, ahead: Collection[Origin]) -> Poll | None:
        reading = self._probe.latest
        if reading is self._used:
            reading = None
        elif reading:
            self._used = reading
            self._follow_changes(reading)

        unfinished = [
            partition
            for partition, position in self._fetcher.positions.items()
            if self._ends is None or position < self._ends[partition]
        ]
        if not unfinished:
            return None
        batches = self._fetcher.fetch({p for p in unfinished if Origin(*p) not in ahead})
        self._probe.positions = positions = self._fetcher.positions
        partitions = [Origin(*partition) for partition in unfinished]
        if reading is None or self._ends is not None:
            return Poll(partitions, batches)
        drained = {Origin(*p) for p, end in reading.ends.items() if positions[p] >= end}
        return Poll(partitions, batches, drained, reading.asked_at_s, reading.up_since_s)

    def _follow_changes(self, reading: Reading) -> None:
        check_same_topics(self._topic_ids, reading.topics)
        added = reading.ends.keys() - self._fetcher.positions.keys()
        if added and self._ends is None:
            self._fetcher.add(dict.fromkeys(added, 0))


class RawFetcher:
    def __init__(self, broker: Broker, reader: JsonReader, ends: Offsets | None) -> None:
        self._cursor = Cursor(broker, values_only=True)
        self._reader = reader
        self._ends = ends
        self.positions: Offsets = {}

    def close(self) -> None:
        self._cursor.close()

    def add(self, starts: Offsets) -> None:
        self._cursor.add(starts)
        self.positions = {**self.positions, **starts}

    def fetch(self, wanted: Collection[TopicPartition]) -> dict[Origin, Batch]:
        polled, ends = self._cursor.poll(wanted), self._ends or self._cursor.positions
        # A fetch can run past the end, and a later run must read those records.
        self.positions = {p: min(at, ends[p]) for p, at in self._cursor.positions.items()}
        for partition, records in polled.items():
            while self._ends and records and records[-1].offset >= ends[partition]:
                records.pop()
        return {Origin(*p): read_records(self._reader, p, rows) for p, rows in polled.items()}


def read_records(reader: JsonReader, partition: TopicPartition, records: list[Any]) -> Batch:
    written = np.array([record.timestamp for record in records], np.int64) * 1000
    written[written <= 0] = now()
    values = [record.value or b"" for record in records]
    offsets = [record.offset for record in records]
    return reader.read(values, Origin(*partition), offsets, written)
