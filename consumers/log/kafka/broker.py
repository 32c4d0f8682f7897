"""Kafka clients with settings that lose nothing, and what the cluster says about its topics."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition, errors
from kafka.admin import ConfigResource, OffsetSpec
from kafka.structs import OffsetAndMetadata

from swaywatch.consumers.base.errors import BrokerError
from swaywatch.consumers.events.validation import MAX_RECORD_BYTES
from swaywatch.consumers.log.kafka.security import Security, forget_failures

TIMEOUT_S = 10
MAX_MESSAGE_BYTES = MAX_RECORD_BYTES + 2**20
POLL_MS = 100
_BOOTSTRAP_TIMEOUT_MS = 5000
# kafka-python 3.0 takes this option but does not pass it on, so it is set where it is read.
_NO_AUTO_CREATE = {"allow_auto_create_topics": False}
# A record's key, and the headers of its batch.
_RECORD_OVERHEAD_BYTES = 2048

Offsets = dict[TopicPartition, int]


class Topic(NamedTuple):
    id: str
    """Tells a topic from an earlier one of the same name."""
    partitions: list[TopicPartition]


@dataclass(frozen=True)
class Broker:
    bootstrap: str
    security: Security = field(default_factory=Security)

    def admin(self) -> "Admin":
        return Admin(self._connect(KafkaAdminClient))

    def consumer(self, **options: object) -> KafkaConsumer:
        defaults = {
            "enable_auto_commit": False,
            "isolation_level": "read_committed",
            "auto_offset_reset": "none",  # Offsets lost to retention must be seen, not skipped.
            "fetch_max_wait_ms": POLL_MS,
            "max_poll_records": 5000,
            "max_partition_fetch_bytes": 4 * 2**20,
            "metrics_enabled": False,
        }
        consumer = self._connect(KafkaConsumer, **defaults | options)
        consumer._cluster.config.update(_NO_AUTO_CREATE)
        return consumer

    def producer(self, **options: object) -> KafkaProducer:
        producer = self._connect(
            KafkaProducer,
            max_request_size=MAX_MESSAGE_BYTES,
            max_block_ms=3 * TIMEOUT_S * 1000,
            compression_type="lz4",
            metrics_enabled=False,
            **options,
        )
        producer._metadata.config.update(_NO_AUTO_CREATE)
        return producer

    def read(
        self, starts: Offsets, ends: Offsets | None, patience_s: float = TIMEOUT_S
    ) -> Iterator[list[Any]]:
        """Yield the committed records of each poll, perhaps none, up to `ends` or for ever."""
        with closing(self.consumer()) as consumer, self.failures("read"):
            assign(consumer, starts)
            heard_s = time.monotonic()
            while ends is None or any(consumer.position(p, 0) < end for p, end in ends.items()):
                if polled := consumer.poll(POLL_MS):
                    heard_s = time.monotonic()
                elif ends is not None and time.monotonic() - heard_s > patience_s:
                    raise errors.KafkaTimeoutError(f"no record in {patience_s} s")
                yield [
                    record
                    for partition, records in polled.items()
                    for record in records
                    if ends is None or record.offset < ends[partition]
                ]

    @contextmanager
    def failures(self, action: str) -> Iterator[None]:
        """Turn the client's errors into one sentence."""
        try:
            yield
        except errors.KafkaError as error:
            message = f"Kafka at {self.bootstrap} failed to {action}: {describe(error)}."
            raise BrokerError(message) from error

    def _connect(self, client: Any, **options: object) -> Any:
        forget_failures()
        try:
            return client(
                bootstrap_servers=self.bootstrap.split(","),
                client_id="swaywatch",
                bootstrap_timeout_ms=_BOOTSTRAP_TIMEOUT_MS,
                request_timeout_ms=TIMEOUT_S * 1000,
                reconnect_backoff_max_ms=2000,
                **self.security.client_options(),
                **options,
            )
        except (errors.KafkaError, OSError) as error:
            if refusal := self.security.why_refused():
                raise BrokerError(f"Kafka at {self.bootstrap} {refusal}.") from None
            raise BrokerError(
                f"No Kafka broker answers at {self.bootstrap}: check --bootstrap, "
                "and that the broker is running."
            ) from error


class Admin:
    def __init__(self, client: KafkaAdminClient) -> None:
        self._client = client

    def close(self) -> None:
        self._client.close()

    def topics(self, names: Iterable[str]) -> dict[str, Topic]:
        """Describe those of the topics that exist."""
        found = {}
        for topic in self._client.describe_topics(list(names)):
            name, error = topic["name"], errors.for_code(topic["error_code"])
            if error is errors.NoError:
                numbers = sorted(partition["partition_index"] for partition in topic["partitions"])
                partitions = [TopicPartition(name, number) for number in numbers]
                found[name] = Topic(str(topic.get("topic_id")), partitions)
            elif error is not errors.UnknownTopicOrPartitionError:
                raise error(name)
        return found

    def ensure_topic(self, name: str, partitions: int, configs: Mapping[str, str]) -> Topic:
        """Create the topic, with the cluster's own replication factor, unless it exists."""
        if name not in self.topics([name]):
            settings = {"max.message.bytes": str(MAX_MESSAGE_BYTES), **configs}
            with suppress(errors.TopicAlreadyExistsError):
                self._client.create_topics(
                    {name: {"num_partitions": partitions, "configs": settings}}
                )
            self._client.wait_for_topics([name])
        return self.topics([name])[name]

    def ensure_partitions(self, name: str, partitions: int) -> Topic:
        """Create the topic, or grow it, so that it has so many partitions at least."""
        topic, deadline_s = self.ensure_topic(name, partitions, {}), time.monotonic() + TIMEOUT_S
        if len(topic.partitions) < partitions:
            with suppress(errors.InvalidPartitionsError):  # Someone else was quicker.
                self._client.create_partitions({name: partitions})
            while len(topic.partitions) < partitions and time.monotonic() < deadline_s:
                time.sleep(POLL_MS / 1000)
                topic = self.topics([name])[name]
            self._client.wait_for_topics([name])
        return topic

    def largest_record(self, name: str) -> int:
        """Return how large a value the topic takes, as far as we may see its settings."""
        limit = MAX_MESSAGE_BYTES
        with suppress(errors.BrokerResponseError, KeyError):
            asked = ConfigResource("topic", name, ["max.message.bytes"])
            described = self._client.describe_configs([asked], config_filter="all")
            limit = int(described["topic"][name]["max.message.bytes"]["value"])
        return limit - _RECORD_OVERHEAD_BYTES

    def first_offsets(self, partitions: Iterable[TopicPartition]) -> Offsets:
        return self._offsets(partitions, OffsetSpec.EARLIEST, "read_uncommitted")

    def end_offsets(self, partitions: Iterable[TopicPartition], committed: bool) -> Offsets:
        """With `committed`, each partition ends where its first open transaction starts."""
        isolation = "read_committed" if committed else "read_uncommitted"
        return self._offsets(partitions, OffsetSpec.LATEST, isolation)

    def commit(self, group: str, offsets: Offsets) -> None:
        self._client.alter_group_offsets(group, marks_of(offsets))

    def committed(self, group: str) -> Offsets:
        marks = self._client.list_group_offsets(group)[group]
        return {partition: mark.offset for partition, mark in marks.items()}

    def _offsets(self, partitions: Iterable[TopicPartition], spec: int, isolation: str) -> Offsets:
        answers = self._client.list_partition_offsets(dict.fromkeys(partitions, spec), isolation)
        return {partition: answer.offset for partition, answer in answers.items()}


def partitions_of(topics: Mapping[str, Topic]) -> list[TopicPartition]:
    return [partition for topic in topics.values() for partition in topic.partitions]


def check_same_topics(expected: Mapping[str, str], found: Mapping[str, Topic]) -> None:
    """A consumer would read on in a new topic of the same name, so their ids are compared."""
    for name, id_ in expected.items():
        if name not in found or found[name].id != id_:
            raise BrokerError(f"The topic {name} was deleted while it was being read.")


def poll_as_member(consumer: KafkaConsumer) -> dict[TopicPartition, list[Any]]:
    """Poll a consumer that is in a group.

    If a change of metadata starts a rejoin that outlasts one poll, the client no longer sees a
    need for it, and spins for good with no partitions. So the need is renewed until it is met.
    """
    if consumer._coordinator.rejoining:
        consumer._coordinator.request_rejoin()
    polled: dict[TopicPartition, list[Any]] = consumer.poll(POLL_MS)
    return polled


def marks_of(offsets: Offsets) -> dict[TopicPartition, OffsetAndMetadata]:
    return {partition: OffsetAndMetadata(at, "", -1) for partition, at in offsets.items()}


def assign(consumer: KafkaConsumer, positions: Offsets) -> None:
    consumer.assign(list(positions))
    for partition, offset in positions.items():
        consumer.seek(partition, offset)


def confirm(producer: KafkaProducer, sent: Iterable[Any]) -> None:
    """Wait until each send is acknowledged. A flush alone would hide the ones that failed."""
    producer.flush(6 * TIMEOUT_S)
    for future in sent:
        if not future.succeeded():
            future.get(TIMEOUT_S)


def abandon(producer: KafkaProducer) -> None:
    """Close at once, dropping what is unsent."""
    try:
        producer.close(timeout=0)
    except errors.KafkaError:
        # `close` gives up at its own flush, and would leave the sender thread retrying.
        producer._sender.force_close()
        producer._closed = True


def is_refusal(error: BaseException) -> bool:
    """Tell what no retry can mend. The client wraps many errors, and keeps only their name."""
    return bool(
        re.search("Authorization|Authentication|TooLarge|InvalidRecord|Unsupported", repr(error))
    )


def describe(error: BaseException) -> str:
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__
