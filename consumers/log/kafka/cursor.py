"""A consumer that reads the partitions it is told to, and knows how far it has come."""

from collections.abc import Collection
from typing import Any

from kafka import TopicPartition
from kafka.errors import OffsetOutOfRangeError

from swaywatch.consumers.base.errors import BrokerError
from swaywatch.consumers.log.kafka.broker import POLL_MS, Broker, Offsets, assign
from swaywatch.consumers.log.kafka.unpacking import read_values_only


class Cursor:
    def __init__(self, broker: Broker, values_only: bool = False) -> None:
        self._broker = broker
        self._consumer = broker.consumer()
        if values_only:
            read_values_only(self._consumer)
        self.positions: Offsets = {}

    def close(self) -> None:
        self._consumer.close(timeout_ms=1000)

    def add(self, starts: Offsets) -> None:
        self.positions = {**self.positions, **starts}
        assign(self._consumer, self.positions)

    def poll(self, wanted: Collection[TopicPartition]) -> dict[TopicPartition, list[Any]]:
        consumer = self._consumer
        paused = consumer.paused()
        consumer.resume(*paused.intersection(wanted))
        consumer.pause(*self.positions.keys() - wanted - paused)
        with self._broker.failures("deliver events"):
            try:
                polled: dict[TopicPartition, list[Any]] = consumer.poll(POLL_MS)
            except OffsetOutOfRangeError as error:
                raise BrokerError(
                    f"Kafka dropped events before they were read ({error}): raise the topic's "
                    "retention, and start once with --rebuild to go on from what is left."
                ) from None
            # Positions also move past transaction markers and aborted records.
            moved = {p: consumer.position(p, timeout_ms=0) for p in self.positions}
        self.positions = {p: self.positions[p] if at is None else at for p, at in moved.items()}
        return polled
