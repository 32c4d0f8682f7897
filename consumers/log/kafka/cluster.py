"""A Kafka cluster as a `Log`."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from itertools import islice
from typing import Self

from kafka import KafkaAdminClient, KafkaProducer, TopicPartition, errors
from kafka.admin import ConfigResource, OffsetSpec
from kafka.partitioner.default import murmur2

from swaywatch.consumers.base.errors import SwaywatchError
from swaywatch.consumers.base.times import DAY
from swaywatch.consumers.log.kafka.broker import (
    MAX_MESSAGE_BYTES,
    TIMEOUT_S,
    Broker,
    abandon,
    confirm,
    marks_of,
)
from swaywatch.consumers.log.kafka.reader import KafkaReader
from swaywatch.consumers.log.kafka.writer import KafkaWriter
from swaywatch.consumers.log.protocol import POLL_S, Entry, Offsets, Partition, Topic

# Compaction keeps each key's latest record for good, and its lag keeps a week of the others.
_COMPACTION = {"cleanup.policy": "compact", "min.compaction.lag.ms": str(7 * DAY // 1000)}
# A record's key, and the headers of its batch.
_RECORD_OVERHEAD_BYTES = 2048
# The producer buffers without limit, so each stretch is confirmed before the next.
_ENTRIES_IN_FLIGHT = 5000


class KafkaLog:
    """Keeps the contract of `Log`, and adds what `enrich` needs of consumer groups."""

    outage = "the Kafka broker does not answer"

    def __init__(self, broker: Broker) -> None:
        """Raises `OutageError` if no broker answers."""
        self.broker = broker
        self.place = f"on {broker.bootstrap}"
        self._client: KafkaAdminClient | None = broker.admin()
        self._producer: KafkaProducer | None = None

    def reopened(self) -> Self:
        """Return another connection to the cluster."""
        return type(self)(self.broker)

    def close(self) -> None:
        """Let go of the cluster."""
        if self._producer:
            abandon(self._producer)
        self._drop_admin()

    def topics(self, names: Iterable[str]) -> dict[str, Topic]:
        """Describe those of the topics that exist."""
        found = {}
        with self._admin("describe topics") as admin:
            for topic in admin.describe_topics(list(names)):
                name = topic["name"]
                error = errors.for_code(topic["error_code"])
                if error is errors.NoError:
                    numbers = sorted(each["partition_index"] for each in topic["partitions"])
                    partitions = [Partition(name, number) for number in numbers]
                    found[name] = Topic(str(topic.get("topic_id")), partitions)
                elif error is not errors.UnknownTopicOrPartitionError:
                    raise error(name)
        return found

    def ensure_topic(self, name: str, partitions: int = 1, compacted: bool = False) -> Topic:
        """Create the topic, with the cluster's own replication factor, unless it exists."""
        if name not in self.topics([name]):
            configs = {"max.message.bytes": str(MAX_MESSAGE_BYTES)}
            if compacted:
                configs |= _COMPACTION
            with self._admin(f"create {name}") as admin:
                with suppress(errors.TopicAlreadyExistsError):
                    admin.create_topics({name: {"num_partitions": partitions, "configs": configs}})
                admin.wait_for_topics([name])
        return self.topics([name])[name]

    def ensure_partitions(self, name: str, partitions: int) -> Topic:
        """Create the topic, or grow it, so that it has so many partitions at least."""
        topic = self.ensure_topic(name, partitions)
        if len(topic.partitions) < partitions:
            deadline_s = time.monotonic() + TIMEOUT_S
            with self._admin(f"grow {name}") as admin:
                with suppress(errors.InvalidPartitionsError):  # Someone else was quicker.
                    admin.create_partitions({name: partitions})
                while len(topic.partitions) < partitions and time.monotonic() < deadline_s:
                    time.sleep(POLL_S)
                    topic = self.topics([name])[name]
                admin.wait_for_topics([name])
        return topic

    def largest_record(self, topic: str) -> int:
        """Return how large a value the topic takes, as far as we may see its settings."""
        limit = MAX_MESSAGE_BYTES
        asked = ConfigResource("topic", topic, ["max.message.bytes"])
        with (
            self._admin(f"describe {topic}") as admin,
            suppress(errors.BrokerResponseError, KeyError),
        ):
            described = admin.describe_configs([asked], config_filter="all")
            limit = int(described["topic"][topic]["max.message.bytes"]["value"])
        return limit - _RECORD_OVERHEAD_BYTES

    def first_offsets(self, partitions: Iterable[Partition]) -> Offsets:
        """Return where each partition begins."""
        return self._offsets(partitions, OffsetSpec.EARLIEST, "read_uncommitted")

    def end_offsets(self, partitions: Iterable[Partition], committed: bool) -> Offsets:
        """Return where each partition ends or, with `committed`, its open transactions start."""
        isolation = "read_committed" if committed else "read_uncommitted"
        return self._offsets(partitions, OffsetSpec.LATEST, isolation)

    def append(self, entries: Iterable[Entry]) -> None:
        """Send the entries, each to the partition of its key. A failure may leave some sent."""
        if self._producer is None:
            # Confirming sends a stretch at once, so the long linger only fills the batches.
            self._producer = self.broker.producer(linger_ms=1000, batch_size=256 * 1024)
        producer = self._producer
        partition_count = cache(lambda topic: len(producer.partitions_for(topic)))
        remaining = iter(entries)
        with self.broker.failures("take the records"):
            while stretch := list(islice(remaining, _ENTRIES_IN_FLIGHT)):
                sent = []
                for topic, value, key, headers, *_ in stretch:
                    partition = _hash_of(key) % partition_count(topic) if key else None
                    sent.append(producer.send(topic, value, key, list(headers), partition))
                confirm(producer, sent)

    def reader(self, values_only: bool = False) -> KafkaReader:
        """Return a reader with no partitions yet."""
        return KafkaReader(self.broker, values_only)

    def writer(self, name: str) -> KafkaWriter:
        """Fence every earlier producer with this transactional id, and return the new one."""
        writer = KafkaWriter(self.broker, name)
        try:
            writer.take_over()
        except SwaywatchError:
            writer.close()
            raise
        return writer

    def report_progress(self, group: str, positions: Mapping[Partition, int]) -> None:
        """Commit the positions to a consumer group, for lag monitors."""
        with self._admin("commit offsets") as admin:
            admin.alter_group_offsets(group, marks_of(positions))

    def committed(self, group: str) -> Offsets:
        """Return how far a consumer group has come."""
        with self._admin("list a group's offsets") as admin:
            marks = admin.list_group_offsets(group)[group]
        return {Partition(*partition): mark.offset for partition, mark in marks.items()}

    def _offsets(self, partitions: Iterable[Partition], spec: int, isolation: str) -> Offsets:
        asked = {TopicPartition(*partition): spec for partition in partitions}
        with self._admin("list offsets") as admin:
            answers = admin.list_partition_offsets(asked, isolation)
        return {Partition(*partition): answer.offset for partition, answer in answers.items()}

    @contextmanager
    def _admin(self, action: str) -> Iterator[KafkaAdminClient]:
        """After a failure, the next call gets a new client: the old may be stuck on a dead node."""
        if self._client is None:
            self._client = self.broker.admin()
        with self.broker.failures(action):
            try:
                yield self._client
            except errors.KafkaError:
                self._drop_admin()
                raise

    def _drop_admin(self) -> None:
        if self._client:
            self._client.close()
            self._client = None


@lru_cache(2**18)
def _hash_of(key: bytes) -> int:
    """As Kafka's default partitioner has it. Leaving that to the client costs a third of a send."""
    return int(murmur2(key)) & 0x7FFFFFFF
