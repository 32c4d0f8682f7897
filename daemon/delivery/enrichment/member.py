"""One member of the group. It commits only what is safe on the enriched topic."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress

from kafka import TopicPartition, errors

from swaywatch.consumers.base.clock import SYSTEM_CLOCK
from swaywatch.consumers.events.batch import Batch, Events, Origin, Rejection
from swaywatch.consumers.events.validation import MAX_RECORD_BYTES
from swaywatch.consumers.formats.readers.json_records import JsonReader
from swaywatch.consumers.log.kafka.broker import (
    TIMEOUT_S,
    abandon,
    confirm,
    marks_of,
    poll_as_member,
)
from swaywatch.consumers.log.kafka.cluster import KafkaLog
from swaywatch.consumers.log.kafka.unpacking import read_values_only
from swaywatch.consumers.log.protocol import Offsets, Partition, Record
from swaywatch.consumers.log.reading import check_same_topics
from swaywatch.consumers.sources.log_source import parse
from swaywatch.daemon.delivery.enrichment.enriched_record import Label, packed
from swaywatch.daemon.delivery.topics import Topics
from swaywatch.daemon.engine.outcomes import Outcomes

# A dead member holds its partitions this long, and new partitions go unseen for the other.
_SESSION_MS = 10_000
_NOTICE_MS = 5000
_LABEL_BYTES = 2048


class Member:
    """Parses and scores the partitions that the group gives it. It raises the client's errors."""

    def __init__(
        self,
        kafka: KafkaLog,
        topics: Topics,
        signatures: Sequence[str],
        topic_ids: Mapping[str, str],
        parser: JsonReader,
        outcomes: Outcomes,
    ) -> None:
        """`signatures` are those of the campaigns that `parser` matches."""
        self._kafka = kafka
        self._topics = topics
        self._topic_ids = topic_ids
        self._parser = parser
        self._outcomes = outcomes
        self._signatures = signatures
        self._reached: Offsets = {}
        self._limits: dict[str, int] = {}
        with ExitStack() as clients:
            self._producer = kafka.broker.producer(metadata_max_age_ms=_NOTICE_MS)
            clients.callback(abandon, self._producer)
            self._consumer = kafka.broker.consumer(
                group_id=topics.of("enrich"),
                auto_offset_reset="earliest",  # Labels show `run` any gap that this leaves.
                session_timeout_ms=_SESSION_MS,
                heartbeat_interval_ms=_SESSION_MS // 10,
                metadata_max_age_ms=_NOTICE_MS,
            )
            clients.callback(self._consumer.close, autocommit=False, timeout_ms=2000)
            read_values_only(self._consumer)
            self._consumer.topics()  # Else it joins once before it knows the partitions.
            self._consumer.subscribe(list(topic_ids))
            self.close = clients.pop_all().close

    def step(self) -> bool:
        """Enrich what one poll gives. Return whether there was any."""
        polled = poll_as_member(self._consumer)
        sent, reached = [], {}
        for assigned in polled.keys() | self._consumer.assignment():
            raw, records = Partition(*assigned), polled.get(assigned, [])
            # With no record, the position may still have passed markers and aborted records.
            end = records[-1].offset + 1 if records else self._position(raw)
            start = self._start(raw, records[0].offset if records else end)
            if start < end:
                topic = self._topics.enriched(raw.topic)
                reached[raw] = end
                for label, value in self._enriched(raw, records, start, end):
                    headers = label.headers()
                    sent.append(self._producer.send(topic, value, None, headers, raw.partition))
        if sent:
            check_same_topics(self._topic_ids, self._kafka.topics(self._topic_ids))
            confirm(self._producer, sent)
            self._reached |= reached
            # If the partition has moved on, its new member sends these again, which does no harm.
            with suppress(errors.CommitFailedError, errors.RebalanceInProgressError):
                self._consumer.commit(marks_of(reached), TIMEOUT_S * 1000)
        return bool(sent)

    def group_has_reached(self, ends: Offsets) -> bool:
        """Say whether the members together have committed up to these offsets."""
        return all(self._committed(raw) >= end for raw, end in ends.items())

    def _committed(self, raw: Partition) -> int:
        return int(self._consumer.committed(TopicPartition(*raw), timeout_ms=TIMEOUT_S * 1000) or 0)

    def _position(self, raw: Partition) -> int:
        with suppress(errors.IllegalStateError, KeyError, ValueError):  # It was just revoked.
            return int(self._consumer.position(TopicPartition(*raw), timeout_ms=0) or 0)
        return 0

    def _start(self, raw: Partition, next_offset: int) -> int:
        """Return from where on nothing is missing before that offset."""
        if raw not in self._reached:
            topic = self._topics.enriched(raw.topic)
            self._kafka.ensure_partitions(topic, raw.partition + 1)
            self._limits[raw.topic] = min(self._kafka.largest_record(topic), MAX_RECORD_BYTES)
            self._reached[raw] = self._committed(raw)
        if (reached := self._reached[raw]) >= next_offset:
            return next_offset
        reached = max(reached, self._committed(raw))  # Another member may have had it meanwhile.
        return min(max(reached, self._kafka.first_offsets([raw])[raw]), next_offset)

    def _enriched(
        self, raw: Partition, records: list[Record], start: int, end: int
    ) -> Iterator[tuple[Label, bytes]]:
        """Yield one record, or several if that would be too large."""
        batch = parse(self._parser, raw, records, SYSTEM_CLOCK)
        value = packed(batch)
        if len(value) > self._limits[raw.topic] - _LABEL_BYTES:
            if half := len(records) // 2:
                middle = records[half].offset
                yield from self._enriched(raw, records[:half], start, middle)
                yield from self._enriched(raw, records[half:], middle, end)
                return
            [record] = records
            cause = "its events are too large for the enriched topic"
            rejection = Rejection.of(Origin(*raw), record.offset, cause, record.value)
            batch = Batch(Events.empty(), [rejection])
            value = packed(batch)
        self._outcomes.count_unusable(batch)
        self._outcomes.count({"accepted": len(batch.events)})
        yield Label(self._topic_ids[raw.topic], start, end, self._signatures), value
