"""A consumer that reads the partitions it is told to, and knows how far it has come."""

from collections.abc import Collection
from typing import Any

from kafka import TopicPartition
from kafka.errors import OffsetOutOfRangeError

from swaywatch.consumers.base.errors import DroppedError
from swaywatch.consumers.log.kafka.broker import POLL_MS, Broker
from swaywatch.consumers.log.kafka.unpacking import read_values_only
from swaywatch.consumers.log.protocol import Offsets, Partition, Record


class KafkaReader:
    """The `Reader` of a Kafka cluster. It is in no consumer group."""

    def __init__(self, broker: Broker, values_only: bool) -> None:
        self._broker = broker
        self._consumer = broker.consumer()
        self._values_only = values_only
        if values_only:
            read_values_only(self._consumer)
        self.positions: Offsets = {}

    def close(self) -> None:
        """Let go of the cluster."""
        self._consumer.close(timeout_ms=1000)

    def add(self, starts: Offsets) -> None:
        """Also read these partitions, from these offsets on."""
        self.positions = {**self.positions, **starts}
        self._consumer.assign([TopicPartition(*each) for each in self.positions])
        for partition, offset in self.positions.items():
            self._consumer.seek(TopicPartition(*partition), offset)

    def poll(self, wanted: Collection[Partition]) -> dict[Partition, list[Record]]:
        """Return the next records of the wanted partitions. The others are paused."""
        consumer = self._consumer
        paused = consumer.paused()
        consumer.resume(*(each for each in paused if each in wanted))
        unwanted = self.positions.keys() - wanted - paused
        consumer.pause(*(TopicPartition(*each) for each in unwanted))
        with self._broker.failures("deliver records"):
            try:
                polled = consumer.poll(POLL_MS)
            except OffsetOutOfRangeError as error:
                raise DroppedError(
                    f"Kafka dropped records before they were read ({error}): raise the topic's "
                    "retention, and start once with --rebuild to go on from what is left."
                ) from None
            # Positions also move past transaction markers and aborted records.
            self.positions = {each: self._position(each) for each in self.positions}
        return {Partition(*each): self._records(records) for each, records in polled.items()}

    def _position(self, partition: Partition) -> int:
        position: int | None = self._consumer.position(TopicPartition(*partition), timeout_ms=0)
        return self.positions[partition] if position is None else position

    def _records(self, polled: list[Any]) -> list[Record]:
        if self._values_only:
            return polled
        return [
            Record(each.offset, each.timestamp, each.value or b"", each.key, each.headers)
            for each in polled
        ]
