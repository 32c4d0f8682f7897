"""Kafka clients with settings that lose nothing."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition, errors
from kafka.structs import OffsetAndMetadata

from swaywatch.consumers.base.errors import OutageError
from swaywatch.consumers.events.validation import MAX_RECORD_BYTES
from swaywatch.consumers.log.kafka.failures import failures
from swaywatch.consumers.log.kafka.security import Security, connection_failures
from swaywatch.consumers.log.protocol import POLL_S, Partition

TIMEOUT_S = 10
MAX_MESSAGE_BYTES = MAX_RECORD_BYTES + 2**20
POLL_MS = round(POLL_S * 1000)
_BOOTSTRAP_TIMEOUT_MS = 5000
# kafka-python 3.0 takes this option but does not pass it on, so it is set where it is read.
_NO_AUTO_CREATE = {"allow_auto_create_topics": False}


@dataclass(frozen=True)
class Broker:
    """The way into a cluster. Each method connects a new client."""

    bootstrap: str
    security: Security = field(default_factory=Security)

    def admin(self) -> KafkaAdminClient:
        """Return a client that describes and creates topics."""
        return self._connect(KafkaAdminClient)

    def consumer(self, **options: object) -> KafkaConsumer:
        """Return a consumer of committed records, which commits no offsets by itself."""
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
        """Return a producer that creates no topics."""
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

    def failures(self, action: str) -> AbstractContextManager[None]:
        """Word the client's errors as this cluster's failure to do `action`."""
        return failures(self.bootstrap, action)

    def _connect(self, client: Any, **options: object) -> Any:
        with connection_failures() as logged:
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
                if refusal := self.security.why_refused("\n".join(logged)):
                    raise OutageError(f"Kafka at {self.bootstrap} {refusal}.") from None
                raise OutageError(
                    f"No Kafka broker answers at {self.bootstrap}: check --bootstrap, "
                    "and that the broker is running."
                ) from error


def poll_as_member(consumer: KafkaConsumer) -> dict[TopicPartition, list[Any]]:
    """Poll a consumer that is in a group.

    If a change of metadata starts a rejoin that outlasts one poll, the client no longer sees a
    need for it, and spins for good with no partitions. So the need is renewed until it is met.
    """
    if consumer._coordinator.rejoining:
        consumer._coordinator.request_rejoin()
    polled: dict[TopicPartition, list[Any]] = consumer.poll(POLL_MS)
    return polled


def marks_of(offsets: Mapping[Partition, int]) -> dict[TopicPartition, OffsetAndMetadata]:
    """Return offsets in the form in which a group commits them."""
    return {
        TopicPartition(*partition): OffsetAndMetadata(offset, "", -1)
        for partition, offset in offsets.items()
    }


def confirm(producer: KafkaProducer, sent: Iterable[Any]) -> None:
    """Wait until each send is acknowledged. A flush alone would hide the ones that failed."""
    producer.flush(6 * TIMEOUT_S)
    for future in sent:
        if not future.succeeded():
            future.get(TIMEOUT_S)


def transaction_error(producer: KafkaProducer) -> Exception | None:
    """Return what spoilt the transaction. The client raises only a plain error that names it."""
    error: Exception | None = producer._transaction_manager.last_error
    return error


def abandon(producer: KafkaProducer) -> None:
    """Close at once, dropping what is unsent."""
    try:
        producer.close(timeout=0)
    except errors.KafkaError:
        # `close` gives up at its own flush, and would leave the sender thread retrying.
        producer._sender.force_close()
        producer._closed = True
